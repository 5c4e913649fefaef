/** The scene and the kernel that are being edited. Each change is kept, and is played if it is sound. */

import { announce, byId, input, make, say, select, wasStopped, wordsOf } from "./dom.js";
import { Editor } from "./editor.js";
import type { Stage } from "./stage.js";
import { draft, draftNames, keep, keepDraft, keepMesh, recall } from "./storage.js";
import { type Backend, type Catalog, check, type SceneText, TautlineError } from "./tautline.js";

export const FIRST = "rope-sphere";
const KERNEL = "kernel.wgsl";
/** In ms: a change is played once the typing has paused for this long. */
const PAUSE = 350;

export class Workspace {
  name = FIRST;
  /** As the user has chosen it in the panel. */
  backend: Backend = "auto";
  readonly sceneEditor = new Editor("scene", () => this.#edited());
  readonly kernelEditor = new Editor("kernel", () => this.useKernel(true));
  readonly #catalog: Catalog;
  readonly #stage: Stage | undefined;
  readonly #meshes: Record<string, Uint8Array>;
  #playing: { name: string; text: string } | undefined;
  #timer: number | undefined;
  #turn: Promise<void> = Promise.resolve();
  #asked = 0;

  /** There is no stage without WebGPU. */
  constructor(catalog: Catalog, stage: Stage | undefined, meshes: Record<string, Uint8Array>) {
    [this.#catalog, this.#stage, this.#meshes] = [catalog, stage, meshes];
    this.kernelEditor.open(recall("kernel") ?? catalog.kernel);
    input("use-kernel").checked = recall("use-kernel") !== undefined;
  }

  get scene(): SceneText {
    const kernel = input("use-kernel").checked ? this.kernelEditor.text : undefined;
    return { name: this.name, text: this.sceneEditor.text, files: this.#meshes, kernel };
  }

  /** For the names of downloads. */
  get stem(): string {
    return this.name.replace(/\.\w+$/, "");
  }

  /** A name that is not known opens the first scene. */
  open(name: string | undefined, backend = this.backend): Promise<void> {
    const textOf = (it: string) => draft(it) ?? this.#builtIn(it)?.text;
    this.name = name !== undefined && textOf(name) !== undefined ? name : FIRST;
    this.sceneEditor.open(textOf(this.name) ?? "");
    this.#keep();
    return this.#play(backend, false);
  }

  /** A scene from elsewhere. It never replaces one that has been edited here. */
  add(name: string, text: string): Promise<void> {
    const [stem, ending] = /^(.*?)(\.\w+)?$/s.exec(name)?.slice(1) ?? [];
    const own = text.replace(/\r\n?/g, "\n");
    let free = name;
    for (let count = 2; (draft(free) ?? this.#builtIn(free)?.text ?? own) !== own; count++) {
      free = `${stem} (${count})${ending ?? ""}`;
    }
    keepDraft(free, own);
    return this.open(free);
  }

  async addMesh(file: File): Promise<void> {
    const bytes = new Uint8Array(await file.arrayBuffer());
    this.#meshes[file.name] = bytes;
    await keepMesh(file.name, bytes);
    this.#edited();
  }

  /** A built-in scene goes back to its own text, which can be undone. Any other is removed. */
  discard(): void {
    const original = this.#builtIn(this.name)?.text;
    if (original !== undefined) {
      this.sceneEditor.text = original;
      this.#edited();
    } else if (confirm(`Remove ${this.name} from this browser?`)) {
      keepDraft(this.name, undefined);
      this.open(FIRST);
    }
  }

  useKernel(isUsed: boolean): void {
    input("use-kernel").checked = isUsed;
    this.#edited();
  }

  /** Takes what the panel has made of the scene that is playing, unless the editor has gone on from that. */
  takeText(name: string, text: string): void {
    if (name !== this.name || this.#playing?.text !== this.sceneEditor.text) return;
    this.sceneEditor.text = text;
    this.#playing = { name, text: this.sceneEditor.text };
    this.#keep();
  }

  #builtIn(name: string) {
    return this.#catalog.scenes.find((scene) => scene.name === name);
  }

  #edited(): void {
    this.#keep();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#play(undefined, this.#playing?.name === this.name), PAUSE);
  }

  #keep(): void {
    const [text, kernel, builtIn] = [this.sceneEditor.text, this.kernelEditor.text, this.#builtIn(this.name)];
    keepDraft(this.name, text === builtIn?.text ? undefined : text);
    keep("name", this.name === FIRST ? undefined : this.name);
    keep("kernel", kernel === this.#catalog.kernel ? undefined : kernel);
    keep("use-kernel", input("use-kernel").checked ? "" : undefined);

    const option = (name: string, isEdited: boolean) => new Option(isEdited ? `${name} (edited)` : name, name);
    const own = draftNames().flatMap((name) => (this.#builtIn(name) ? [] : [option(name, false)]));
    const others = this.#catalog.scenes.map(({ name }) => option(name, draft(name) !== undefined));
    const groups = [make("optgroup", { label: "Yours" }, ...own), make("optgroup", { label: "Built in" }, ...others)];
    select("gallery").replaceChildren(...groups.filter((group) => group.childElementCount));
    select("gallery").value = this.name;
    say("summary", builtIn?.summary);
    say("discard", builtIn ? "Discard my changes" : "Remove this scene");
    const meshes = Object.keys(this.#meshes).join(", ");
    say("meshes", meshes && `Files that a scene can name: ${meshes}`);
  }

  /** One at a time, and of those that wait only the last. */
  #play(backend: Backend | undefined, keepView: boolean): Promise<void> {
    clearTimeout(this.#timer);
    const asked = ++this.#asked;
    this.#turn = this.#turn.then(() => (asked === this.#asked ? this.#attempt(backend, keepView) : undefined));
    return this.#turn;
  }

  async #attempt(backend: Backend | undefined, keepView: boolean): Promise<void> {
    const { scene, name } = this;
    try {
      await (this.#stage?.show(scene, scene.kernel === undefined ? backend : "gpu", keepView) ?? check(scene));
      this.#playing = { name, text: scene.text };
      this.#complain(name);
    } catch (error) {
      if (wasStopped(error)) return;
      if (!keepView && wordsOf(error).startsWith(`${KERNEL}: `)) {
        announce(`Your kernel is switched off. ${wordsOf(error)}`);
        input("use-kernel").checked = false;
        this.#keep();
        return this.#attempt(backend, keepView);
      }
      this.#complain(name, error);
      await this.#stage?.showSomething();
    }
  }

  #complain(name: string, error?: unknown): void {
    const message = error ? wordsOf(error) : "";
    const place = (file: string) => (error instanceof TautlineError ? error.placeIn(file) : undefined);
    const isInKernel = message.startsWith(KERNEL);
    this.sceneEditor.mark(isInKernel ? "" : message, place(name));
    this.kernelEditor.mark(isInKernel ? message : "", place(KERNEL));
    const isBeside = !byId(isInKernel ? "kernel" : "scene").hidden;
    say("problem", message && (isBeside ? `The ${isInKernel ? "kernel" : "scene"} has an error.` : message));
  }
}
