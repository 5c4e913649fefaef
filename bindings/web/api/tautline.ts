/** Tautline in a page. Units are SI, and y is up. All stepping is done by workers, so the page never waits for it. */

export { TautlineError } from "./error.js";
export { bench, check, grade, trajectory, verify } from "./jobs.js";
export { adapter, catalog, decode } from "./runtime.js";
export { Simulation } from "./simulation.js";
export type * from "./types.js";
export { Viewer } from "./viewer.js";
