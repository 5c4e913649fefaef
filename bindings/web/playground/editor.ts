/** An editor for a scene or a kernel, which marks an error at its line. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, type StreamParser, syntaxHighlighting } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { byId, say } from "./dom.js";

const set = (words: string) => Object.fromEntries(words.split(" ").map((word) => [word, true]));
const wgsl = clike({
  name: "wgsl",
  keywords: set("fn let var const struct return if else for while loop break continue switch case default"),
  types: set("f32 u32 i32 bool vec2f vec3f vec4f ptr array"),
});
const LANGUAGES: Record<"scene" | "kernel", StreamParser<unknown>> = { scene: toml, kernel: wgsl };

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "#8f98ab" },
  { tag: [tags.keyword, tags.atom, tags.bool], color: "#f2b45c" },
  { tag: [tags.number, tags.typeName], color: "#96beeb" },
  { tag: tags.string, color: "#6ed6a0" },
]);
const theme = EditorView.theme(
  {
    "&": { height: "100%", fontSize: "0.87rem" },
    ".cm-gutters": { backgroundColor: "#1d2028" },
    "@media (pointer: coarse)": { "&": { fontSize: "1rem" } },
  },
  { dark: true },
);

export class Editor {
  readonly #kind: string;
  readonly #view: EditorView;
  readonly #extensions: Extension;

  /** `onEdit` hears what the user types, and not what is put in by a call. */
  constructor(kind: "scene" | "kernel", onEdit: () => void) {
    this.#kind = kind;
    this.#extensions = [
      [lineNumbers(), lintGutter(), history(), theme, keymap.of([...defaultKeymap, ...historyKeymap])],
      [StreamLanguage.define(LANGUAGES[kind]), syntaxHighlighting(colours)],
      EditorView.contentAttributes.of({ "aria-label": `The ${kind}'s text`, "aria-describedby": `${kind}-error` }),
      EditorView.updateListener.of(({ transactions }) => {
        if (transactions.some((it) => it.docChanged && !it.annotation(Transaction.remote))) onEdit();
      }),
    ];
    this.#view = new EditorView({ parent: byId(`${kind}-editor`) });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Changes the text in a way that can be undone. */
  set text(insert: string) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, annotations: Transaction.remote.of(true) });
  }

  /** Takes another file's text, with no history. */
  open(doc: string): void {
    this.#view.setState(EditorState.create({ doc, extensions: this.#extensions }));
  }

  /** Shows an error, or with no message clears the last. */
  mark(message = "", place?: { line: number; column: number }): void {
    const { state } = this.#view;
    const diagnostics = (place ? [place] : []).map(({ line, column }) => {
      const { from, to } = state.doc.line(Math.min(line, state.doc.lines));
      return { from: Math.min(from + column - 1, to), to, severity: "error" as const, message };
    });
    this.#view.dispatch(setDiagnostics(state, diagnostics));
    say(`${this.#kind}-error`, message);
  }
}
