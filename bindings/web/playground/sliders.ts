/** A slider and a field for each of a scene's settings. */

import { byId, figure, make } from "./dom.js";
import type { Setting } from "./tautline.js";

type Slide = (key: string, value: number) => void;

let layout = "";
let rows: ((value: number) => void)[] = [];

function row({ part, label, key, unit, range, logarithmic }: Setting, slide: Slide) {
  const [scale, unscale] = logarithmic ? [Math.log, Math.exp] : [Number, Number];
  const [start, length] = [scale(range.start), scale(range.end) - scale(range.start)];
  const name = unit ? `${label} (${unit})` : label;
  const slider = make("input", { type: "range", min: "0", max: "1", step: "0.005", ariaLabel: `${part} ${name}` });
  const field = make("input", { type: "number", step: "any", required: true, ariaLabel: `${part} ${name}` });
  let shown: number | undefined;
  const show = (value: number, ...controls: HTMLInputElement[]) => {
    if (controls.includes(slider)) slider.valueAsNumber = Math.max(0, (scale(value) - start) / length || 0);
    if (controls.includes(field)) field.value = figure(value);
    slider.ariaValueText = figure(value);
  };
  slider.oninput = () => {
    show(unscale(start + length * slider.valueAsNumber), field);
    slide(key, field.valueAsNumber);
  };
  field.onchange = () => field.reportValidity() && slide(key, field.valueAsNumber);
  // The scene lags behind the control that is in use, so that one is set only when it is left.
  slider.onblur = field.onblur = () => {
    shown = undefined;
  };
  const update = (value: number) => {
    if (value !== shown) show(value, ...[slider, field].filter((it) => it !== document.activeElement));
    shown = value;
  };
  return { element: make("div", { className: "slider" }, name, slider, field), update };
}

export function showSliders(settings: Setting[], slide: Slide): void {
  const wanted = JSON.stringify(settings.map(({ value: _, ...rest }) => rest));
  if (wanted !== layout) {
    const made = settings.map((setting) => row(setting, slide));
    const heading = ({ part }: Setting, at: number) => (part === settings[at - 1]?.part ? [] : [make("h3", {}, part)]);
    byId("sliders").replaceChildren(...settings.flatMap((it, at) => [...heading(it, at), made[at]?.element ?? ""]));
    [layout, rows] = [wanted, made.map(({ update }) => update)];
  }
  for (const [at, { value }] of settings.entries()) rows[at]?.(value);
}
