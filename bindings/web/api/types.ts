export type Vector = readonly [x: number, y: number, z: number];
export type Backend = "auto" | "gpu" | "cpu" | "reference";
/** A particle's number, or a name such as `load` or `cord[-1]`. */
export type Particle = number | string;

/** A rope, a body or a collider: its number among its kind, its name, or both kind and number, as in `body.3`. */
export type Part = number | string;
/** A quaternion, for a turn since the start. */
export type Turn = readonly [x: number, y: number, z: number, w: number];

/** A built-in scene's name, an object with the keys of a scene file, or such a file's text. */
export type Scene = string | SceneText | { readonly text?: never; readonly [table: string]: unknown };

export interface SceneText {
  text: string;
  /** What stands for it in messages. */
  name?: string;
  /** Keys to override, such as `rope.0.particles`, each with a value written as in TOML. */
  set?: Record<string, string>;
  /** The meshes and animations that it names, by their file names. Nothing is ever fetched. */
  files?: Record<string, Uint8Array>;
  /** WGSL of your own for the spring force or the integration step. Errors call it `kernel.wgsl`. */
  kernel?: string;
  /** A scene with more particles is refused. */
  mostParticles?: number;
}

export interface Catalog {
  scenes: { name: string; summary: string; text: string }[];
  integrators: string[];
  /** What a viewer can colour by. */
  gauges: string[];
  /** A commented kernel to start from. */
  kernel: string;
}

export interface State {
  frame: number;
  /** In s. */
  time: number;
  /** x, y and z for each particle in turn, in m and m/s. */
  positions: Float64Array;
  velocities: Float64Array;
  bodies: Body[];
}

/** The position and the velocity are those of its centre of mass. Its spin is in rad/s. */
export interface Body {
  name: string;
  position: Vector;
  turn: Turn;
  velocity: Vector;
  spin: Vector;
}

export interface Hit {
  part: string;
  distance: number;
  point: Vector;
  normal: Vector;
  /** The nearest one, unless the part is a body or a collider. */
  particle: number | null;
}

export interface ContactEvent {
  kind: "began" | "ended";
  /** The second is a body or a collider. */
  parts: [string, string];
  /** On the first, in N. */
  force: Vector;
}

export interface About {
  particles: number;
  fps: number;
  backend: Exclude<Backend, "auto">;
  hardware: string;
  warnings: string[];
}

export interface JobOptions {
  /** Stops the work at once. */
  signal?: AbortSignal;
  /** Hears what share of it is done. */
  onProgress?: (share: number) => void;
}

/** It has the keys of `tautline verify --json`. */
export interface Verification {
  scene: string;
  backend: string;
  hardware: string;
  passed: boolean;
  checks: { name: string; error: number; tolerance: number; passed: boolean }[];
  /** The report as the command prints it. */
  text: string;
}

export interface Benchmark {
  headings: string[];
  cells: string[][];
  findings: string[];
  /** Whether every backend kept within the tolerance of the reference. */
  agrees: boolean;
  /** The files that `tautline bench` writes: chart.svg, report.md and bench.json. */
  svg: string;
  markdown: string;
  json: { rows: { label: string; particles: number; ms_per_frame: number; error: number }[] };
}

/** It has the keys of `tautline compare --json`. Those that may be missing are for a file that differs. */
export interface Grade {
  file: string;
  verdict: "match" | "differs" | "unreadable";
  detail: string;
  cause?: string;
  frame?: number;
  time?: number;
  particle?: number;
  /** The result as the command prints it. */
  text: string;
  /** A chart of where it departs. */
  svg?: string;
}

export type Tool = "grab" | "cut" | "pin";

export interface Look {
  colourBy: string | null;
  wireframe: boolean;
  trails: boolean;
  ground: boolean;
  shadows: boolean;
}

/** A number in the scene that suits a slider. */
export interface Setting {
  part: string;
  label: string;
  key: string;
  unit: string;
  value: number;
  range: { start: number; end: number };
  logarithmic: boolean;
}

export interface Graph {
  title: string;
  curves: [name: string, points: [number, number][]][];
}

/** What a viewer shows. Places are in CSS pixels from its top left. */
export interface Status {
  name: string;
  time: number;
  paused: boolean;
  speed: number;
  particles: number;
  backend: Exclude<Backend, "auto">;
  hardware: string;
  integrator: string;
  substeps: number;
  islands: string[];
  /** To step a frame, in ms. */
  frameTime: number | null;
  settings: Setting[];
  look: Look;
  legend: { gauge: string; unit: string; top: number; colours: Vector[] } | null;
  /** What runs beside the scene, and how far off it is. */
  overlay: string | null;
  difference: string | null;
  tool: Tool;
  stroke: [number, number][];
  /** What is held or followed. */
  marked: [number, number] | null;
  notice: string | null;
  /** Why the last command was not carried out. */
  error: string | null;
  blowUp: string | null;
  /** They come a few times a second, and are null if they are switched off. */
  graphs?: Graph[] | null;
  /** The scene's text, when a command has changed it. */
  text?: string;
}

export type Command =
  | { type: "step" | "reset" }
  | { type: "pause"; paused: boolean }
  | { type: "speed"; factor: number }
  | { type: "tool"; tool: Tool }
  | { type: "backend"; backend: Backend }
  /** A key of the scene, with a value written as in TOML. The motion goes on from where it is. */
  | { type: "set"; key: string; value: string }
  /** The same for one of the status's settings. */
  | { type: "slide"; key: string; value: number }
  | ({ type: "look" } & Look)
  /** `reference`, an integrator, or none. */
  | { type: "overlay"; rival: string | null }
  | { type: "graphs"; wanted: boolean }
  /** As in the window: a capital letter, or a name such as `Space`. */
  | { type: "key"; key: string; repeat: boolean };
