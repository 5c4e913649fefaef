/** Draws a viewer's live graphs. */

import { byId, figure, make } from "./dom.js";
import type { Graph } from "./tautline.js";

const COLOURS = ["#ff7a6e", "#6ed6a0", "#96beeb", "#ebebeb"];

function shape(tag: string, attributes: Record<string, string>): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function drawn({ title, curves }: Graph): HTMLElement {
  const span = (side: 0 | 1) => {
    const all = curves.flatMap(([, points]) => points.map((point) => point[side]));
    const [low, high] = all.length ? [Math.min(...all), Math.max(...all)] : [0, 0];
    return { words: `${figure(low)} to ${figure(high)}`, share: (it: number) => (it - low) / (high - low || 1) };
  };
  const [x, y] = [span(0), span(1)];
  const svg = shape("svg", { viewBox: "0 -0.05 1 1.1", preserveAspectRatio: "none", role: "img", "aria-label": title });
  const names = curves.map(([name, all], at) => {
    const points = all.map((point) => `${x.share(point[0])},${1 - y.share(point[1])}`).join(" ");
    const label = make("span", {}, name);
    label.style.color = COLOURS[at] ?? "";
    svg.append(shape("polyline", { points, stroke: label.style.color }));
    return label;
  });
  return make("div", { className: "graph" }, make("h3", {}, `${title}: ${y.words}, over ${x.words}`), ...names, svg);
}

export function showGraphs(graphs: Graph[]): void {
  if (!byId("panel").hidden) byId("graphs").replaceChildren(...graphs.map(drawn));
}
