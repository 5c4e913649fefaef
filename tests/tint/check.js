// Usage: node check.js LIST
// LIST holds JSON: for each module, its `code` and the names of its `kernels`. This prints, for each, what Tint and
// Dawn have against it at WebGPU's default limits.

import { readFileSync } from "node:fs";
import { create } from "webgpu";

// Dawn stops if this is collected, so it stays in the module's scope.
const dawn = create(["backend=null"]);
const device = await (await dawn.requestAdapter()).requestDevice();

const complaints = [];
for (const { code, kernels } of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  for (const entryPoint of kernels) {
    device.createComputePipeline({ layout: "auto", compute: { module, entryPoint } });
  }
  complaints.push((await device.popErrorScope())?.message ?? "");
}
process.stdout.write(JSON.stringify(complaints), () => process.exit(0));
