/** The toolbar, the panel and the marks over the scene. They send commands, and show the status. */

import { byId, figure, input, say, select } from "./dom.js";
import { showGraphs } from "./graphs.js";
import { showSliders } from "./sliders.js";
import type { Backend, Catalog, Command, Status, Tool } from "./tautline.js";

const SWITCHES = ["wireframe", "trails", "ground", "shadows"] as const;

function showMarks({ stroke, marked, legend }: Status): void {
  byId("stroke").setAttribute("points", stroke.join(" "));
  byId("marked").setAttribute("visibility", marked ? "visible" : "hidden");
  byId("marked").setAttribute("transform", `translate(${marked ?? 0})`);
  byId("legend").hidden = !legend;
  if (!legend) return;
  say("gauge", `${legend.gauge} (${legend.unit})`);
  say("top", figure(legend.top));
  byId("colours").style.background = `linear-gradient(to right, ${legend.colours.map((it) => `rgb(${it})`)})`;
}

/** Returns what shows a status. */
export function connectPanel({ integrators, gauges }: Catalog, send: (command: Command) => Promise<void>) {
  let paused = false;
  // A status that was sent before a command would put its control back.
  let unanswered = 0;
  const order = async (command: Command) => {
    unanswered++;
    await send(command);
    unanswered--;
  };
  const on = (event: string, id: string, command: () => Command | false) =>
    byId(id).addEventListener(event, () => {
      const made = command();
      if (made) order(made);
    });
  const options = (names: string[]) => names.map((name) => new Option(name));
  select("integrator").append(...options(integrators));
  select("overlay").append(...options(integrators.slice(1)));
  select("colour-by").append(...options(gauges));
  const tools = [...byId("tools").querySelectorAll("input")];

  on("click", "pause", () => ({ type: "pause", paused: !paused }));
  on("click", "step", () => ({ type: "step" }));
  on("click", "reset", () => ({ type: "reset" }));
  on("click", "slower", () => ({ type: "speed", factor: 0.5 }));
  on("click", "faster", () => ({ type: "speed", factor: 2 }));
  on("click", "fit", () => ({ type: "key", key: "F", repeat: false }));
  on("change", "tools", () => ({ type: "tool", tool: tools.find((it) => it.checked)?.value as Tool }));
  on("change", "backend", () => ({ type: "backend", backend: select("backend").value as Backend }));
  on("change", "integrator", () => ({ type: "set", key: "run.integrator", value: select("integrator").value }));
  on("change", "overlay", () => ({ type: "overlay", rival: select("overlay").value || null }));
  on("change", "graphed", () => ({ type: "graphs", wanted: input("graphed").checked }));
  on("change", "particles", () => {
    const field = input("particles");
    return field.reportValidity() && { type: "set", key: "run.particles", value: String(field.valueAsNumber) };
  });
  for (const id of ["colour-by", ...SWITCHES]) {
    on("change", id, () => {
      const [wireframe = false, trails = false, ground = false, shadows = false] = SWITCHES.map(
        (it) => input(it).checked,
      );
      return { type: "look", colourBy: select("colour-by").value || null, wireframe, trails, ground, shadows };
    });
  }

  const showControls = (status: Status) => {
    const { backend, integrator, overlay, look } = status;
    for (const [id, value] of Object.entries({ backend, integrator, overlay, "colour-by": look.colourBy })) {
      if (select(id).value !== (value ?? "")) select(id).value = value ?? "";
    }
    for (const id of SWITCHES) input(id).checked = look[id];
    for (const tool of tools) tool.checked = tool.value === status.tool;
    if (document.activeElement !== input("particles")) input("particles").valueAsNumber = status.particles;
    if (status.graphs !== undefined) input("graphed").checked = status.graphs !== null;
    showSliders(status.settings, (key, value) => order({ type: "slide", key, value }));
  };

  return (status: Status) => {
    paused = status.paused;
    say("pause", paused ? "Play" : "Pause");
    say("speed", `×${status.speed}`);
    say("clock", `t = ${status.time.toFixed(2)} s`);
    const time = status.frameTime === null ? "" : `${status.frameTime.toFixed(1)} ms a frame, in `;
    say("hardware", `${time}${status.substeps} substeps on ${status.hardware}`);
    say("islands", status.islands.join("\n"));
    say(
      "alarm",
      status.blowUp ? `Paused: ${status.blowUp}\nReset, or change a setting, to start again.` : status.error,
    );
    say("difference", status.difference);
    say("notice", status.notice);
    showMarks(status);
    if (!unanswered) showControls(status);
    if (status.graphs !== undefined) showGraphs(status.graphs ?? []);
  };
}
