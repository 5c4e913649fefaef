/** The WebAssembly module, and the little that the page's own thread does with it. */

import initialise, * as wasm from "../generated/wasm.js";
import { TautlineError } from "./error.js";
import type { Catalog, Scene } from "./types.js";

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

// It is not streamed, since that needs a server that knows its media type.
export const compiled = once(async () => {
  const response = await fetch(new URL("tautline.wasm", import.meta.url));
  if (!response.ok) throw new TautlineError(`${response.url}: the server answered ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
});

const ready = once(async () => initialise({ module_or_path: await compiled() }));

/** The browser's GPU; undefined if it offers no WebGPU. A software one runs the shaders on the CPU. */
export const adapter = once(async (): Promise<{ name: string; isSoftware: boolean } | undefined> => {
  const info = (await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" }))?.info;
  if (!info) return undefined;
  const name = info.description || `${info.vendor} ${info.architecture}`.trim() || "an unnamed adapter";
  return { name, isSoftware: info.isFallbackAdapter };
});

export const adapterName = async (): Promise<string | undefined> => (await adapter())?.name;

/** The built-in scenes, and the names of other choices. */
export async function catalog(): Promise<Catalog> {
  await ready();
  return wasm.catalog();
}

/** The text of a file in UTF-8, or in UTF-16 with a byte-order mark. */
export async function decode(file: Blob): Promise<string> {
  await ready();
  return wasm.decode(new Uint8Array(await file.arrayBuffer()));
}

/** Gives the function that draws a chart as SVG. */
export async function charts(): Promise<(chart: unknown) => string> {
  await ready();
  return (chart) => {
    // It measures its text in the page's body, where a long title would wrap.
    const { style } = document.body;
    const earlier = style.whiteSpace;
    style.whiteSpace = "nowrap";
    try {
      return wasm.draw(chart, 640, 420);
    } finally {
      style.whiteSpace = earlier;
    }
  };
}

export function asInput(scene: Scene): object {
  if (typeof scene === "string") return { name: scene };
  return typeof scene.text === "string" ? scene : { table: asTable(scene) };
}

/** The keys of a scene file, with typed arrays as lists. */
export function asTable(keys: object): object {
  const plain = (_: string, value: unknown) => (ArrayBuffer.isView(value) ? Array.from(value as Uint8Array) : value);
  // A number that is not finite becomes text, which is refused by its key.
  const finite = (value: unknown) => (typeof value === "number" && !Number.isFinite(value) ? String(value) : value);
  return JSON.parse(JSON.stringify(keys, (key, value) => finite(plain(key, value)) ?? undefined));
}
