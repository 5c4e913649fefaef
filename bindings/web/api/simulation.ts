import { Remote } from "./remote.js";
import { adapterName, asInput } from "./runtime.js";
import type { About, Backend, Particle, Scene, State, Vector } from "./types.js";

/**
 * A scene in motion, for a page that draws it itself. It needs no WebGPU unless the backend is `gpu`. Calls are carried
 * out in the order in which they are made. Ropes and colliders are numbered from 0, in the scene's order.
 */
export class Simulation {
  readonly #remote: Remote;
  readonly about: About;

  private constructor(remote: Remote, about: About) {
    this.#remote = remote;
    this.about = about;
  }

  static async create(scene: Scene, { backend = "auto" }: { backend?: Backend } = {}): Promise<Simulation> {
    const remote = new Remote();
    try {
      return new Simulation(remote, await remote.call("simulate", [asInput(scene), backend, await adapterName()]));
    } catch (error) {
      remote.end();
      throw error;
    }
  }

  async step(frames = 1): Promise<void> {
    if (frames !== frames >>> 0) throw new RangeError(`frames must be a whole number from 0, and is ${frames}`);
    return this.#remote.call("step", [frames]);
  }

  read(): Promise<State> {
    return this.#remote.call("read");
  }

  reset(): Promise<void> {
    return this.#remote.call("reset");
  }

  /** The pin gets there over the next frame. Calls in successive frames make one smooth motion. */
  movePin(particle: Particle, position: Vector): Promise<void> {
    return this.#control({ type: "movePin", particle, position });
  }

  moveCollider(collider: number, center: Vector): Promise<void> {
    return this.#control({ type: "moveCollider", collider, center });
  }

  /** In N, all through the next frame. */
  applyForce(particle: Particle, force: Vector): Promise<void> {
    return this.#control({ type: "applyForce", particle, force });
  }

  /** In N·s. */
  applyImpulse(particle: Particle, impulse: Vector): Promise<void> {
    return this.#control({ type: "applyImpulse", particle, impulse });
  }

  setPinned(particle: Particle, pinned: boolean): Promise<void> {
    return this.#control({ type: "setPinned", particle, pinned });
  }

  /** The rope has this length at the end of the next frame. */
  winch(rope: number, length: number): Promise<void> {
    return this.#control({ type: "winch", rope, length });
  }

  cut(rope: number, segment: number): Promise<void> {
    return this.#control({ type: "cut", rope, segment });
  }

  setGravity(gravity: Vector): Promise<void> {
    return this.#control({ type: "setGravity", gravity });
  }

  /** Null is a vacuum. */
  setWind(velocity: Vector | null): Promise<void> {
    return this.#control({ type: "setWind", velocity });
  }

  /** Frees its worker and its memory. */
  close(): void {
    this.#remote.end();
  }

  #control(control: object): Promise<void> {
    return this.#remote.call("control", [control]);
  }
}
