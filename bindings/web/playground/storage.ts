/** What survives a reload: each scene that has been edited, the kernel, and the meshes that have been opened. */

import { createStore, entries, set } from "idb-keyval";
import { announce } from "./dom.js";

const TEXTS = "tautline:";
const DRAFTS = "draft:";
const meshStore = createStore("tautline", "meshes");

/** The page goes on from this where the browser keeps nothing. */
const texts = new Map<string, string>();

function cannotKeep(): void {
  announce("The browser will not store this, so a reload would lose it. Download it to keep it.");
}

try {
  for (const [key, text] of Object.entries(localStorage)) {
    if (key.startsWith(TEXTS)) texts.set(key.slice(TEXTS.length), text);
  }
} catch {
  // That is said once there is something to keep.
}

export const recall = (key: string): string | undefined => texts.get(key);

/** With no text, it forgets the key. */
export function keep(key: string, text: string | undefined): void {
  if (text === texts.get(key)) return;
  if (text === undefined) texts.delete(key);
  else texts.set(key, text);
  try {
    if (text === undefined) localStorage.removeItem(TEXTS + key);
    else localStorage.setItem(TEXTS + key, text);
  } catch {
    cannotKeep();
  }
}

export const draft = (name: string): string | undefined => recall(DRAFTS + name);
export const keepDraft = (name: string, text: string | undefined): void => keep(DRAFTS + name, text);

export function draftNames(): string[] {
  return [...texts.keys()].flatMap((key) => (key.startsWith(DRAFTS) ? [key.slice(DRAFTS.length)] : [])).sort();
}

export async function recallMeshes(): Promise<Record<string, Uint8Array>> {
  try {
    return Object.fromEntries(await entries<string, Uint8Array>(meshStore));
  } catch {
    return {};
  }
}

export async function keepMesh(name: string, bytes: Uint8Array): Promise<void> {
  try {
    await set(name, bytes, meshStore);
  } catch {
    cannotKeep();
  }
}
