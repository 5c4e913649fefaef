/** The playground. It uses the JavaScript API alone. */

import { announce, byId, download, input, say, select, wordsOf } from "./dom.js";
import { linkTo } from "./link.js";
import { connectOpening, openLink } from "./opening.js";
import { connectPanel } from "./panel.js";
import { Stage } from "./stage.js";
import { recall, recallMeshes } from "./storage.js";
import { showTab } from "./tabs.js";
import { adapter, type Backend, catalog } from "./tautline.js";
import { connectWork } from "./work.js";
import { Workspace } from "./workspace.js";

function onClick(id: string, act: () => unknown): void {
  byId(id).onclick = () => Promise.resolve(act()).catch((error) => announce(wordsOf(error)));
}

async function start(): Promise<void> {
  const [choices, gpu, meshes] = await Promise.all([catalog(), adapter(), recallMeshes()]);
  const stage = gpu ? new Stage() : undefined;
  const workspace = new Workspace(choices, stage, meshes);
  if (stage) {
    const show = connectPanel(choices, (command) => stage.send(command));
    stage.onStatus = (status) => {
      show(status);
      if (status.text !== undefined) workspace.takeText(status.name, status.text);
    };
  } else {
    byId("no-webgpu").hidden = false;
    say("verify-all", "Verify my CPU");
    say("race", "Time my CPU");
    showTab("scene");
  }
  connectWork(workspace, choices, () => stage?.send({ type: "pause", paused: true }));
  connectOpening(workspace);
  select("gallery").onchange = () => workspace.open(select("gallery").value);
  select("backend").onchange = () => Object.assign(workspace, { backend: select("backend").value as Backend });
  input("use-kernel").onchange = () => workspace.useKernel(input("use-kernel").checked);
  onClick("discard", () => workspace.discard());
  onClick("template", () => {
    workspace.kernelEditor.text = choices.kernel;
    workspace.useKernel(input("use-kernel").checked);
  });
  onClick("save-scene", () => {
    download(workspace.stem + (workspace.name.endsWith(".json") ? ".json" : ".toml"), workspace.sceneEditor.text);
  });
  onClick("save-kernel", () => download("kernel.wgsl", workspace.kernelEditor.text));
  onClick("picture", async () => stage?.viewer && download(`${workspace.stem}.png`, await stage.viewer.picture()));
  onClick("share", async () => {
    input("link").value = await linkTo(workspace.sceneEditor.text);
    byId<HTMLDialogElement>("sharing").showModal();
    input("link").select();
  });
  onClick("copy", async () => {
    await navigator.clipboard.writeText(input("link").value);
    byId<HTMLDialogElement>("sharing").close();
    announce("The link is copied.");
  });
  say("loading", "");
  // The first scene shows the shaders at work, if there is hardware to run them. Any other goes wherever it is faster.
  const backend = recall("name") || gpu?.isSoftware ? "auto" : "gpu";
  if (!(await openLink(workspace))) await workspace.open(recall("name"), backend);
}

start().catch((error) => say("loading", `The playground could not start: ${wordsOf(error)}`));
