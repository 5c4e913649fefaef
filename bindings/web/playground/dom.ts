/** Elements are made here, and text goes in only as text. */

type Tags = HTMLElementTagNameMap;

export function byId<T extends Element = HTMLElement>(id: string): T {
  return document.getElementById(id) as unknown as T;
}

export const input = byId<HTMLInputElement>;
export const select = byId<HTMLSelectElement>;

export function make<T extends keyof Tags>(tag: T, own: Partial<Tags[T]>, ...children: (Node | string)[]): Tags[T] {
  const element = Object.assign(document.createElement(tag), own);
  element.append(...children);
  return element;
}

/** A screen reader would say it again if it were set again. */
export function say(id: string, text: string | null | undefined): void {
  if (byId(id).textContent !== (text ?? "")) byId(id).textContent = text ?? "";
}

export function figure(value: number): string {
  return String(Number(value.toPrecision(3)));
}

export function wordsOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function wasStopped(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}

export function download(name: string, content: Blob | string): void {
  const href = URL.createObjectURL(new Blob([content]));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function chart(svg: string, alt: string): HTMLImageElement {
  return make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt });
}

let fading: number | undefined;

/** Says something over the scene for a while. */
export function announce(text: string): void {
  say("news", text);
  clearTimeout(fading);
  fading = setTimeout(() => say("news", ""), 12_000);
}
