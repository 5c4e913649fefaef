/** Times `cpu` in the browser beside one thread of the command, which TAUTLINE names if it is not on the path. */

import { execFileSync } from "node:child_process";
import { start } from "./support.js";

const SCENES = [
  ["rope-sphere", 1, 100_000],
  ["heavy-rope", 200],
  ["long-rope", 10],
  ["rope-field", 2],
  ["drape", 2],
  ["hang", 2],
  ["flag", 4],
  ["knot", 3],
  ["tablecloth", 1.5],
  ["heap", 1.5],
];
const RUNS = 3;

/** In ms a frame. A run of no frames says what starting takes. */
function native(name, seconds, particles, environment) {
  const time = (duration) => {
    const flags = `--backend cpu --threads 1 --duration ${duration}${particles ? ` --particles ${particles}` : ""}`;
    const began = performance.now();
    execFileSync(process.env.TAUTLINE ?? "tautline", ["run", name, ...flags.split(" ")], {
      env: { ...process.env, ...environment },
      stdio: "ignore",
    });
    return performance.now() - began;
  };
  const best = (duration) => Math.min(...Array.from({ length: RUNS }, () => time(duration)));
  return (best(seconds) - best(0)) / (60 * seconds);
}

async function inBrowser({ catalog, Simulation }, [name, seconds, particles, runs]) {
  const { text } = (await catalog()).scenes.find((it) => it.name === name);
  const set = { "run.duration": String(seconds), ...(particles && { "run.particles": String(particles) }) };
  const [simulation, times] = [await Simulation.create({ text, set }, { backend: "cpu" }), []];
  for (let run = 0; run < runs; run++) {
    await simulation.reset();
    const began = performance.now();
    // A browser takes up its optimised code only between calls.
    for (let part = 0; part < 10; part++) await simulation.step(6 * seconds);
    times.push(performance.now() - began);
  }
  return Math.min(...times) / (60 * seconds);
}

const { withApi, stop } = await start({ webgpu: false });
console.log("| scene | browser, ms a frame | over native | over native with AVX2 |\n|---|---:|---:|---:|");
for (const [name, seconds, particles] of SCENES) {
  const own = await withApi(inBrowser, [name, seconds, particles, RUNS]);
  const ratios = [{}, { TAUTLINE_AVX2: "1" }].map(
    (it) => `${(own / native(name, seconds, particles, it)).toFixed(1)}×`,
  );
  console.log(`| \`${name}\` | ${own.toPrecision(3)} | ${ratios.join(" | ")} |`);
}
await stop();
