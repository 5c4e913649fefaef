/** Verifying, timing, grading and exporting: one at a time, with a bar and a button that stops it. */

import { announce, byId, chart, download, input, make, say, wasStopped, wordsOf } from "./dom.js";
import * as tautline from "./tautline.js";
import type { Workspace } from "./workspace.js";

/** A short run for each solver, and one for cloth that collides with itself. */
const SAMPLES: [what: string, scene: string, set: Record<string, string>][] = [
  ["Springs", "rope-sphere", { "run.duration": "1.5" }],
  ["Ropes", "heavy-rope", { "run.duration": "0.5" }],
  ["Cloth", "drape", { "run.duration": "0.5", "run.particles": "256" }],
  ["Collision", "heap", { "run.duration": "0.3", "run.particles": "64" }],
];

let running: AbortController | undefined;

/** Its result or its failure goes into `out`. It replaces any that is running. */
export async function job(doing: string, out: HTMLElement | null, work: (it: tautline.JobOptions) => Promise<void>) {
  running?.abort();
  const own = new AbortController();
  const bar = byId<HTMLProgressElement>("progress");
  running = own;
  say("doing", doing);
  bar.removeAttribute("value");
  byId("stop").onclick = () => own.abort();
  byId("job").hidden = false;
  out?.replaceChildren();
  try {
    await work({ signal: own.signal, onProgress: (share) => Object.assign(bar, { value: share }) });
  } catch (error) {
    const words = wasStopped(error) ? "Stopped." : wordsOf(error);
    if (!out) announce(words);
    else if (running === own) out.append(make("p", { className: wasStopped(error) ? "" : "bad" }, words));
  }
  if (running === own) byId("job").hidden = true;
}

const verdict = (isGood: boolean, text: string) => make("p", { className: isGood ? "good" : "bad" }, text);

function verifyEach(scenes: [what: string, scene: tautline.Scene][]): Promise<void> {
  const out = byId("verified");
  return job("Verifying", out, async ({ signal, onProgress }) => {
    const reports = [];
    for (const [at, [what, scene]] of scenes.entries()) {
      const report = await tautline.verify(scene, {
        signal,
        onProgress: (it) => onProgress?.((at + it) / scenes.length),
      });
      const summary = make("summary", {}, `${what}: ${report.passed ? "passes" : "FAILS"}`);
      out.append(make("details", { open: !report.passed }, summary, make("pre", { tabIndex: 0 }, report.text)));
      reports.push(report);
    }
    const passed = reports.every((report) => report.passed);
    const subject = `${reports[0]?.backend} (${reports[0]?.hardware})`;
    out.append(verdict(passed, `${subject} ${passed ? "agrees with" : "differs from"} the reference.`));
  });
}

function showTimes({ headings, cells, findings, agrees, svg, markdown, json }: tautline.Benchmark): void {
  const row = (tag: "th" | "td", texts: string[]) => make("tr", {}, ...texts.map((text) => make(tag, {}, text)));
  const files = Object.entries({ "report.md": markdown, "chart.svg": svg, "bench.json": JSON.stringify(json) });
  const buttons = files.map(([name, text]) =>
    make("button", { onclick: () => download(name, text) }, `Download ${name}`),
  );
  byId("timed").replaceChildren(
    agrees ? "" : verdict(false, "A backend differs from the reference, so its times mean nothing."),
    chart(svg, "The time for a frame against the number of particles, for each backend"),
    make("p", { className: "row" }, ...buttons),
    ...findings.map((finding, at) => make("p", { className: at ? "faint" : "" }, finding)),
    make("table", { tabIndex: 0 }, row("th", headings), ...cells.map((texts) => row("td", texts))),
  );
}

export function gradeEach(workspace: Workspace, files: File[]): Promise<void> {
  const [out, scene] = [byId("graded"), { ...workspace.scene, kernel: undefined }];
  return job("Grading", out, async ({ signal }) => {
    for (const file of files) {
      const grade = await tautline.grade(scene, file, { signal });
      const outcome = { match: "matches", differs: "differs from", unreadable: "cannot be graded against" }[
        grade.verdict
      ];
      const cause = grade.cause ? ` Cause: ${grade.cause}.` : "";
      const where = grade.cause ? `\nIt departs at frame ${grade.frame}, particle ${grade.particle}.` : "";
      const detail = grade.detail && `\n${grade.detail.charAt(0).toUpperCase()}${grade.detail.slice(1)}.`;
      out.append(verdict(grade.verdict === "match", `${file.name} ${outcome} ${scene.name}.${cause}${detail}${where}`));
      if (grade.cause) out.append(make("pre", { tabIndex: 0 }, grade.text));
      if (grade.svg) out.append(chart(grade.svg, "How far each step of the file misses the scene, against time"));
    }
  });
}

export function connectWork(workspace: Workspace, { scenes }: tautline.Catalog, pause: () => void): void {
  const textOf = (name: string) => scenes.find((scene) => scene.name === name)?.text ?? "";
  // The scene would take the device from them.
  const alone = (work: () => Promise<void>) => () => {
    pause();
    work();
  };
  const samples = SAMPLES.map(([what, name, set]): [string, tautline.Scene] => [
    what,
    { name, text: textOf(name), set },
  ]);
  byId("verify-all").onclick = alone(() => verifyEach(samples));
  byId("verify-this").onclick = alone(() => verifyEach([[workspace.name, workspace.scene]]));
  byId("race").onclick = alone(() =>
    job("Timing", byId("timed"), async (options) => {
      showTimes(await tautline.bench(workspace.scene, { ...options, onResult: showTimes }));
    }),
  );
  byId("trajectory").onclick = () =>
    job("Simulating", null, async (options) => {
      const [name, { scene, backend }] = [`${workspace.stem}.csv`, workspace];
      download(name, await tautline.trajectory(scene, { ...options, backend: scene.kernel ? "gpu" : backend }));
    });
  input("homework").onchange = () => {
    gradeEach(workspace, [...(input("homework").files ?? [])]);
    // So that the same file can be chosen again, once it has been mended.
    input("homework").value = "";
  };
}
