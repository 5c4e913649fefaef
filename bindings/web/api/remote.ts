/** Calls to a worker of one's own. It makes them one at a time, in order. */

import { TautlineError } from "./error.js";
import { compiled } from "./runtime.js";

export type Request = { module: WebAssembly.Module } | { id: number; call: string; given: unknown[] };
export type Reply =
  { id: number; result: unknown } | { id: number; error: string } | { news: unknown[] } | { failure: string };

export class Remote {
  /** Hears a job's progress, or a viewer's status. */
  onNews: (...news: never[]) => void = () => {};
  /** Hears that the worker has ended by itself. */
  onFailure: (error: TautlineError) => void = () => {};
  readonly #worker = new Worker(new URL("tautline-worker.js", import.meta.url), { type: "module" });
  readonly #waiting = new Map<number, { resolve: (result: never) => void; reject: (reason: unknown) => void }>();
  #calls = 0;
  #ending: unknown;

  constructor() {
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => this.#hear(data);
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.#fail(`the solver stopped, perhaps for want of memory: ${event.message ?? "it could not be loaded"}`);
    };
    compiled().then(
      (module) => this.#worker.postMessage({ module } satisfies Request),
      (error: Error) => this.#fail(error.message),
    );
  }

  call<T = void>(call: string, given: unknown[] = [], transfer: Transferable[] = []): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#ending) return reject(this.#ending);
      const id = this.#calls++;
      this.#worker.postMessage({ id, call, given } satisfies Request, transfer);
      this.#waiting.set(id, { resolve, reject });
    });
  }

  /** Stops it wherever it is, and frees its memory. */
  end(reason: unknown = new DOMException("it was stopped", "AbortError")): void {
    this.#ending ??= reason;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    for (const { reject } of this.#waiting.values()) reject(reason);
    this.#waiting.clear();
  }

  #hear(reply: Reply): void {
    if ("news" in reply) this.onNews(...(reply.news as never[]));
    else if ("failure" in reply) this.#fail(reply.failure);
    else {
      const waiting = this.#waiting.get(reply.id);
      this.#waiting.delete(reply.id);
      if ("error" in reply) waiting?.reject(new TautlineError(reply.error));
      else waiting?.resolve(reply.result as never);
    }
  }

  #fail(message: string): void {
    const error = new TautlineError(message);
    this.end(error);
    this.onFailure(error);
  }
}
