/** Keeps a viewer on the page: it offers to stop one that is slow, and replaces one that has failed. */

import { announce, byId, input, wasStopped, wordsOf } from "./dom.js";
import { type Backend, type Command, type Scene, type Status, Viewer } from "./tautline.js";

/** In ms. A viewer that has not answered for this long can be stopped. */
const PATIENCE = 1500;
/** It is light enough for any device. */
const FALLBACK = "rope-sphere";

export class Stage {
  viewer: Viewer | undefined;
  onStatus: (status: Status) => void = () => {};
  #life = new AbortController();
  #answered = performance.now();
  #isAsking = false;

  constructor() {
    byId("halt").onclick = () => {
      this.#end();
      announce("Stopped. Change the scene or choose another to go on.");
    };
    setInterval(() => this.#watch(), PATIENCE / 4);
  }

  /** If that fails, the last scene goes on. */
  async show(scene: Scene, backend: Backend | undefined, keepView: boolean): Promise<void> {
    if (this.viewer) return this.viewer.load(scene, { backend, keepView });
    this.#isAsking = true;
    try {
      this.#adopt(await Viewer.create(byId("canvas"), scene, { backend, signal: this.#life.signal }));
    } finally {
      this.#isAsking = false;
    }
  }

  /** For a page that has opened on a scene with an error in it. */
  async showSomething(): Promise<void> {
    if (!this.viewer) await this.show(FALLBACK, "auto", false).catch(() => {});
  }

  async send(command: Command): Promise<void> {
    await this.viewer?.send(command).catch((error) => wasStopped(error) || announce(wordsOf(error)));
  }

  #adopt(viewer: Viewer): void {
    this.#set(viewer);
    viewer.onStatus = (status) => this.onStatus(status);
    viewer.onFailure = (error) => {
      this.#end();
      byId("alarm").textContent = `${error.message}\nChange the scene or choose another to start again.`;
    };
  }

  #end(): void {
    this.#life.abort();
    this.#life = new AbortController();
    this.#set(undefined);
  }

  #set(viewer: Viewer | undefined): void {
    this.viewer = viewer;
    // For the browser's console.
    Object.assign(window, { viewer });
    input("toolbar").disabled = input("controls").disabled = !viewer;
  }

  async #watch(): Promise<void> {
    if (!this.#isAsking) this.#answered = performance.now();
    byId("busy").hidden = performance.now() - this.#answered < PATIENCE;
    if (this.#isAsking || !this.viewer) return;
    this.#isAsking = true;
    await this.viewer.idle().catch(() => {});
    this.#isAsking = false;
  }
}
