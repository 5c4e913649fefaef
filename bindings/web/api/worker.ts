/** A worker that holds one viewer or one simulation, or does one job. */

import initialise, * as wasm from "../generated/wasm.js";
import type { Reply, Request } from "./remote.js";

/** In ms. */
const BETWEEN_GRAPHS = 250;

const send = (reply: Reply) => postMessage(reply);
const words = (error: unknown) => (error instanceof Error ? error.message : String(error));

let held: wasm.Viewer | wasm.Simulation | undefined;
let provide: (module: WebAssembly.Module) => void;
let queue: Promise<unknown> = new Promise<WebAssembly.Module>((resolve) => {
  provide = resolve;
}).then((module) => initialise({ module_or_path: module }));

/** A slider asks for more changes than there is time for, so only the last for each key is made. */
const lastSlides = new Map<string, number>();

function enqueue(work: () => Promise<void>): void {
  queue = queue.then(work).catch((error) => send({ failure: words(error) }));
}

function play(viewer: wasm.Viewer, graphed = 0): void {
  requestAnimationFrame((now) =>
    enqueue(async () => {
      const status = await viewer.frame(now - graphed > BETWEEN_GRAPHS);
      if (status) send({ news: [status] });
      play(viewer, status && "graphs" in status ? now : graphed);
    }),
  );
}

function withProgress<Given extends unknown[]>(job: (...given: [...Given, (...news: unknown[]) => void]) => unknown) {
  let told = 0;
  const tell = (share: unknown, soFar: unknown) => {
    if (!soFar && performance.now() - told < 50) return;
    told = performance.now();
    send({ news: [share, soFar] });
  };
  return (...given: Given) => job(...given, tell);
}

const calls: Record<string, (...given: never[]) => unknown> = {
  async view(...given: Parameters<typeof wasm.Viewer.create>) {
    held = await wasm.Viewer.create(...given);
  },
  play: () => play(held as wasm.Viewer),
  async simulate(...given: Parameters<typeof wasm.Simulation.create>) {
    held = await wasm.Simulation.create(...given);
    return held.about();
  },
  idle() {},
  check: wasm.check,
  grade: wasm.grade,
  verify: withProgress(wasm.verify),
  bench: withProgress(wasm.bench),
  trajectory: withProgress(wasm.trajectory),
};

self.onmessage = ({ data }: MessageEvent<Request>) => {
  if ("module" in data) return provide(data.module);
  const { id, call, given } = data;
  const event = given[0] as { type?: string; key: string } | undefined;
  const slid = call === "take" && event?.type === "slide" ? event.key : undefined;
  if (slid) lastSlides.set(slid, id);
  enqueue(async () => {
    try {
      const method = calls[call] ?? Reflect.get(held ?? {}, call);
      const isOvertaken = slid && lastSlides.get(slid) !== id;
      send({ id, result: isOvertaken ? undefined : await Reflect.apply(method, held, given) });
    } catch (error) {
      // A trap leaves the module's memory in no state to go on from.
      if (error instanceof WebAssembly.RuntimeError) reportError(error);
      else send({ id, error: words(error) });
    }
  });
};
