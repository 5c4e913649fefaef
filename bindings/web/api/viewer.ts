import { TautlineError } from "./error.js";
import { listen } from "./gestures.js";
import { Remote } from "./remote.js";
import { adapterName, asInput } from "./runtime.js";
import type { Backend, Command, Particle, Scene, State, Status } from "./types.js";

/** A scene that plays on a canvas, to be grabbed, cut and pinned as in Tautline's window. It needs WebGPU. */
export class Viewer {
  /** Hears of each frame that is drawn. */
  onStatus: (status: Status) => void = () => {};
  /** Hears that the device was lost, or the memory ran out. The viewer has then closed. */
  onFailure: (error: TautlineError) => void = reportError;
  readonly canvas = document.createElement("canvas");
  readonly #remote = new Remote();
  readonly #observer = new ResizeObserver(() => this.#resize());

  private constructor() {}

  /** Adds a canvas that fills an element, which must have a height of its own. `signal` closes the viewer. */
  static async create(
    parent: HTMLElement,
    scene: Scene,
    { backend = "auto", paused = false, signal }: { backend?: Backend; paused?: boolean; signal?: AbortSignal } = {},
  ): Promise<Viewer> {
    const adapter = await adapterName();
    if (!adapter) throw new TautlineError("drawing needs WebGPU, which this browser does not offer");
    signal?.throwIfAborted();
    const viewer = new Viewer();
    const [canvas, remote] = [viewer.canvas, viewer.#remote];
    signal?.addEventListener("abort", () => viewer.close());
    Object.assign(canvas.style, {
      display: "block",
      width: "100%",
      height: "100%",
      touchAction: "none",
      contain: "size",
    });
    Object.assign(canvas, {
      tabIndex: 0,
      role: "application",
      ariaLabel: "The scene. Space pauses it, S steps and R resets.",
    });
    const surface = parent.appendChild(canvas).transferControlToOffscreen();
    try {
      await remote.call("view", [surface, asInput(scene), backend, paused, adapter], [surface]);
    } catch (error) {
      viewer.close();
      throw error;
    }
    remote.onNews = (status: Status) => viewer.onStatus(status);
    remote.onFailure = (error) => {
      viewer.close();
      viewer.onFailure(error);
    };
    viewer.#resize();
    viewer.#observer.observe(canvas);
    listen(canvas, (event) => viewer.#take(event));
    await remote.call("play");
    return viewer;
  }

  /** Starts another scene. If that fails, the last one goes on. */
  load(scene: Scene, { backend, keepView = false }: { backend?: Backend; keepView?: boolean } = {}): Promise<void> {
    return this.#remote.call("load", [asInput(scene), backend, !keepView]);
  }

  send(command: Command): Promise<void> {
    return this.#remote.call("take", [command]);
  }

  read(): Promise<State> {
    return this.#remote.call("read");
  }

  /** Where a particle is drawn, in CSS pixels from the top left; null if it is behind the camera. */
  locate(particle: Particle): Promise<[x: number, y: number] | null> {
    return this.#remote.call("locate", [particle]);
  }

  /** The present frame, as a PNG. */
  async picture(width = 1280, height = 720): Promise<Blob> {
    return new Blob([await this.#remote.call<BlobPart>("picture", [width, height])], { type: "image/png" });
  }

  /** Settles once all that has been asked for is done. */
  idle(): Promise<void> {
    return this.#remote.call("idle");
  }

  /** Stops it at once, whatever it is doing, and removes its canvas. */
  close(): void {
    this.#observer.disconnect();
    this.#remote.end();
    this.canvas.remove();
  }

  #resize(): void {
    const extent = [this.canvas.clientWidth || 1, this.canvas.clientHeight || 1];
    this.#take({ type: "resize", extent, pixelsAPoint: devicePixelRatio });
  }

  /** Only a failed device refuses a gesture, and the next frame reports that. */
  #take(event: object): void {
    this.#remote.call("take", [event]).catch(() => {});
  }
}
