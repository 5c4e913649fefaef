/** What comes in from outside: files that are chosen or dropped, and links. */

import { announce, byId, input, wasStopped, wordsOf } from "./dom.js";
import { MARK, MOST_PARTICLES, textIn } from "./link.js";
import { showTab } from "./tabs.js";
import { check, decode } from "./tautline.js";
import { gradeEach, job } from "./work.js";
import type { Workspace } from "./workspace.js";

/** Each kind of file's endings, and its most bytes. A file with any other ending is taken for a trajectory. */
const KINDS = {
  mesh: [/\.(obj|stl|ply|gltf|glb|bin|pc2)$/i, 300e6],
  kernel: [/\.wgsl$/i, 1e6],
  scene: [/\.(toml|json)(\.txt)?$/i, 2e6],
  trajectory: [/./, 300e6],
} as const;

async function openFiles(workspace: Workspace, files: File[]): Promise<void> {
  const kindOf = (file: File) => Object.entries(KINDS).find(([, [endings]]) => endings.test(file.name));
  const ofKind = (kind: keyof typeof KINDS) => files.filter((file) => kindOf(file)?.[0] === kind);
  for (const file of files) {
    const [kind, [, most]] = kindOf(file) ?? ["trajectory", KINDS.trajectory];
    if (file.size > most)
      throw new Error(`${file.name}: is larger than ${most / 1e6} MB, the limit for a ${kind} here`);
  }
  for (const file of ofKind("mesh")) {
    await workspace.addMesh(file);
    announce(`A scene can now use it, as in: mesh = ${JSON.stringify(file.name)}`);
  }
  for (const file of ofKind("kernel")) {
    workspace.kernelEditor.text = await decode(file);
    workspace.useKernel(true);
    showTab("kernel");
  }
  for (const file of ofKind("scene")) {
    showTab("scene");
    announce("");
    await workspace.add(file.name, await decode(file));
  }
  if (ofKind("trajectory").length) {
    showTab("grade");
    await gradeEach(workspace, ofKind("trajectory"));
  }
}

/** Returns whether the address held a scene that is now open. */
export async function openLink(workspace: Workspace): Promise<boolean> {
  const fragment = location.hash;
  if (!fragment.startsWith(MARK)) return false;
  // From here on it is a draft, so that a reload keeps what is typed into it.
  history.replaceState(null, "", location.pathname + location.search);
  let text: string | undefined;
  await job("Reading the link", null, async ({ signal }) => {
    const own = await textIn(fragment);
    await check({ name: "the link", text: own, mostParticles: MOST_PARTICLES }, { signal }).catch((error) => {
      // Other errors are for the editor to show.
      if (wasStopped(error) || /too large|memory/.test(wordsOf(error))) throw error;
    });
    text = own;
  });
  if (text !== undefined) await workspace.add("shared.toml", text);
  return text !== undefined;
}

export function connectOpening(workspace: Workspace): void {
  const take = (files: FileList | null | undefined) =>
    openFiles(workspace, [...(files ?? [])]).catch((error) => announce(wordsOf(error)));
  byId("open").onclick = () => input("files").click();
  input("files").onchange = () => {
    take(input("files").files);
    input("files").value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  const onDrop = (event: DragEvent) => {
    if (!event.dataTransfer?.files.length) return;
    // An editor would paste it.
    event.stopPropagation();
    event.preventDefault();
    take(event.dataTransfer.files);
  };
  addEventListener("drop", onDrop, { capture: true });
  addEventListener("hashchange", () => openLink(workspace));
}
