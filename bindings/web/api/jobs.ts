/** Long work, which tells its progress and can be stopped. */

import { Remote } from "./remote.js";
import { adapterName, asInput, charts } from "./runtime.js";
import type { Backend, Benchmark, Grade, JobOptions, Scene, Verification } from "./types.js";

type Uncharted<T> = Omit<T, "svg"> & { chart: unknown };

async function run<T>(call: string, given: unknown[], options: JobOptions, soFar?: (result: T) => void): Promise<T> {
  options.signal?.throwIfAborted();
  const remote = new Remote();
  const stop = () => remote.end(options.signal?.reason);
  options.signal?.addEventListener("abort", stop);
  remote.onNews = (share: number, result: T | null) => {
    options.onProgress?.(share);
    if (result) soFar?.(result);
  };
  try {
    return await remote.call<T>(call, given);
  } finally {
    options.signal?.removeEventListener("abort", stop);
    remote.end();
  }
}

/** Checks a scene and any kernel without running them. */
export function check(
  scene: Scene,
  options: JobOptions = {},
): Promise<{ particles: number; frames: number; warnings: string[] }> {
  return run("check", [asInput(scene)], options);
}

/** Holds a backend against the f64 reference: the GPU if there is one, or else the CPU. */
export async function verify(
  scene: Scene,
  options: JobOptions & { backend?: "gpu" | "cpu" } = {},
): Promise<Verification> {
  const adapter = await adapterName();
  return run("verify", [asInput(scene), options.backend ?? (adapter ? "gpu" : "cpu"), adapter], options);
}

/** Times each backend on ever larger copies of a scene, for about so many seconds. `onResult` hears after each size. */
export async function bench(
  scene: Scene,
  options: JobOptions & { seconds?: number; onResult?: (soFar: Benchmark) => void } = {},
): Promise<Benchmark> {
  const draw = await charts();
  const charted = ({ chart, ...rest }: Uncharted<Benchmark>) => ({ ...rest, svg: draw(chart) });
  const given = [asInput(scene), options.seconds ?? 40, await adapterName(), `WebAssembly in ${navigator.userAgent}`];
  return charted(
    await run<Uncharted<Benchmark>>("bench", given, options, (soFar) => options.onResult?.(charted(soFar))),
  );
}

/** Grades a trajectory that another program wrote: a table of text, or a .npy array. */
export async function grade(scene: Scene, file: File, options: JobOptions = {}): Promise<Grade> {
  const given = [asInput(scene), file.name, new Uint8Array(await file.arrayBuffer())];
  const { chart, ...rest } = await run<Uncharted<Grade>>("grade", given, options);
  return chart ? { ...rest, svg: (await charts())(chart) } : rest;
}

/** A scene's whole motion, as CSV. */
export async function trajectory(scene: Scene, options: JobOptions & { backend?: Backend } = {}): Promise<Blob> {
  const given = [asInput(scene), options.backend ?? "auto", await adapterName()];
  return new Blob(await run<BlobPart[]>("trajectory", given, options), { type: "text/csv" });
}
