/** The playground, used as a student would. */

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { deflateSync } from "node:zlib";
import { downloaded, file, PHONE, pixels, shows, start, until } from "./support.js";

const { visit, stop } = await start();
after(stop);

const SCENE = `# A weight on a rope, <b>not bold</b>.
[run]
duration = 0.5

[world]
gravity = [0.0, -9.81, 0.0]  # m/s²

[[rope]]
from = [0.0, 0.0, 0.0]
to = [2.0, 0.0, 0.0]
particles = 7
linear_density = 0.1
pin = [0]
`;
const linkTo = (text) => `#scene=${deflateSync(text).toString("base64url")}`;

const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
const tab = (page, name) => page.getByRole("tab", { name }).click();
const editor = (page, kind) => page.getByRole("textbox", { name: `The ${kind}'s text` });
const moving = (page) => shows(page, "#clock", /t = (?!0\.00)/);
const particles = (page, count) => until(async () => (await page.inputValue("#particles")) === String(count));
const heights = (page) =>
  page.evaluate(async () => [...(await viewer.read()).positions].filter((_, at) => at % 3 === 1));
const steps = (page, count) =>
  page.evaluate((length) => Promise.all(Array.from({ length }, () => viewer.send({ type: "step" }))), count);

/** Pauses at frame 0. */
async function rewind(page, backend = "gpu") {
  await moving(page);
  await click(page, "Pause");
  await page.selectOption("#backend", backend);
  await shows(page, "#hardware", backend === "gpu" ? /software adapter/ : /WASMSIMD128/);
  await click(page, "Reset");
  await shows(page, "#clock", /t = 0\.00/);
}

/** Where a particle is drawn on the page. */
async function placeOf(page, particle) {
  const [[x, y], box] = [
    await page.evaluate((it) => viewer.locate(it), particle),
    await page.locator("canvas").boundingBox(),
  ];
  return [box.x + x, box.y + y];
}

/** Writes a screenshot to the folder that SCREENSHOTS names, if it names one. */
async function photograph(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) mkdirSync(folder, { recursive: true });
  return pixels(await page.screenshot({ scale: "css", path: folder && join(folder, `${name}.png`) }));
}

const isOrange = ([red, green, blue]) => red > 140 && red > green && green > blue + 30;
const isBlue = ([red, , blue]) => blue > 110 && blue > red + 40;

/** Grabs, pins and cuts the first scene's rope. `stroke` goes through some places, and waits for `meanwhile` at the last. */
async function handle(page, backend, stroke) {
  await rewind(page, backend);
  const [x, y] = await placeOf(page, 10);
  await stroke(
    [
      [x, y],
      [x, y - 15],
      [x, y - 30],
    ],
    () => until(async () => (await heights(page))[10] > 0.4),
  );
  await page.getByLabel("Pin", { exact: true }).check();
  await stroke([await placeOf(page, 4)]);
  await page.getByLabel("Cut", { exact: true }).check();
  const [[left, top], [right]] = [await placeOf(page, 15), await placeOf(page, 16)];
  await stroke([-25, 0, 25].map((down) => [(left + right) / 2, top + down]));
  await shows(page, "#notice", /cut 1 link/);
  const before = await heights(page);
  await steps(page, 20);
  const later = await heights(page);
  assert.equal(later[4], before[4]);
  assert.ok(later[17] < before[17] - 0.2, `${later}`);
}

test("it opens on the rope and the sphere, moving, and on the GPU the rope comes to lie on the sphere", () =>
  visit("", async (page) => {
    await rewind(page);
    const [x, y] = await placeOf(page, 10);
    await steps(page, 90);
    const [top, middle] = [(await heights(page))[10], await placeOf(page, 10)];
    assert.ok(Math.abs(top - (-3 + Math.sqrt(1.61 ** 2 - 0.3 ** 2))) < 0.02, `${top}`);
    await until(async () => {
      const { at } = await photograph(page, "desktop");
      return isOrange(at(...middle)) && isBlue(at(middle[0], middle[1] + 50)) && !isOrange(at(x, y));
    });
    const { name, bytes } = await downloaded(page, "Download a picture");
    const { width, height, at } = pixels(bytes);
    assert.deepEqual([name, width, height], ["rope-sphere.png", 1280, 720]);
    assert.ok(isBlue(at(640, 450)) && !isBlue(at(20, 20)));
  }));

test("the mouse grabs, pins and cuts", () =>
  visit("", (page) =>
    handle(page, "gpu", async ([first, ...rest], meanwhile) => {
      await page.mouse.move(...first);
      await page.mouse.down();
      for (const place of rest) await page.mouse.move(...place);
      await meanwhile?.();
      await page.mouse.up();
    }),
  ));

test("on a phone a finger does too, two fingers zoom, and no tab is wider than the screen", () =>
  visit(
    "",
    async (page) => {
      const browser = await page.context().newCDPSession(page);
      const touch = (type, ...places) =>
        browser.send("Input.dispatchTouchEvent", { type, touchPoints: places.map(([x, y], id) => ({ x, y, id })) });
      await handle(page, "cpu", async ([first, ...rest], meanwhile) => {
        await touch("touchStart", first);
        for (const place of rest) await touch("touchMove", place);
        await meanwhile?.();
        await touch("touchEnd");
      });
      await photograph(page, "phone");
      const span = async () => (await placeOf(page, 20))[0] - (await placeOf(page, 0))[0];
      const before = await span();
      await touch("touchStart", [100, 150], [300, 150]);
      await touch("touchMove", [150, 150], [250, 150]);
      await touch("touchEnd");
      await until(async () => Math.abs((await span()) / before - 0.5) < 0.05);
      for (const name of ["Scene", "Kernel", "Verify", "Speed", "Grade", "Panel"]) {
        await tab(page, name);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
      }
    },
    PHONE,
  ));

test("an error is marked at its line while the last good scene goes on, and edits survive a reload", () =>
  visit("", async (page) => {
    await moving(page);
    await tab(page, "Scene");
    await editor(page, "scene").fill(SCENE);
    await particles(page, 7);
    await editor(page, "scene").fill(SCENE.replace("particles", "partcles"));
    await shows(page, "#scene-error", /rope-sphere:11:1: .*unknown key\n.*`particles`/);
    assert.equal(await page.textContent(".cm-lintRange-error >> xpath=ancestor::div[1]"), "partcles = 7");
    await photograph(page, "editor");
    const time = await page.textContent("#clock");
    await until(async () => (await page.textContent("#clock")) !== time);
    await particles(page, 7);
    await page.reload();
    await shows(page, "#problem", /unknown key/);
    await tab(page, "Scene");
    await click(page, "Discard my changes");
    await shows(page, "#scene-error", /^$/);
    assert.doesNotMatch(await page.textContent("#gallery"), /edited/);
  }));

test("the keyboard alone chooses a scene, pauses it and changes a setting, which a link then carries", async () => {
  const link = await visit("", async (page) => {
    await moving(page);
    await page.keyboard.press("Tab");
    await page.keyboard.type("spring");
    await particles(page, 2);
    for (let count = 0; count < 3; count++) await page.keyboard.press("Tab");
    await page.keyboard.press("Space");
    await shows(page, "#pause", /Play/);
    const gravity = page.getByRole("spinbutton", { name: "world gravity" });
    await gravity.fill("1.62");
    await gravity.press("Enter");
    await shows(page, "#gallery", /spring \(edited\)/);
    await page.getByRole("tab", { name: "Panel" }).press("ArrowRight");
    assert.ok(await editor(page, "scene").isVisible());
    await page.getByRole("button", { name: "Share" }).press("Enter");
    return until(() => page.inputValue("#link"));
  });
  await visit(link, async (page) => {
    await particles(page, 2);
    assert.equal(await page.getByRole("spinbutton", { name: "world gravity" }).inputValue(), "1.62");
    await tab(page, "Scene");
    assert.match(String((await downloaded(page, "Download the scene")).bytes), /^# A weight bobs[\s\S]*-1\.62/);
  });
});

test("a link is only data, and one that is too large or damaged is refused", () =>
  visit(linkTo(`${SCENE}name = "<img src=x onerror=alert(1)>"\n`), async (page) => {
    await shows(page, "#sliders", /<img src=x/);
    assert.equal(await page.locator("img, b").count(), 0);
    for (const [fragment, words] of [
      [linkTo(`${SCENE}#${" ".repeat(5e7)}`), /too large for a link/],
      [linkTo(SCENE.replace("0.5", "0.5\nparticles = 2100000")), /2,100,000 particles/],
      [linkTo(SCENE).slice(0, -20), /damaged/],
    ]) {
      await page.evaluate((hash) => Object.assign(location, { hash }).hash, fragment);
      await shows(page, "#news", words);
      await particles(page, 7);
    }
  }));

test("a scene opens from disk with its mesh, however it was saved, and both survive a reload", () =>
  visit("", async (page) => {
    await moving(page);
    const scene = "\ufeff[[cloth]]\r\nmesh = 'meshes\\patch.obj'\r\narea_density = 0.2\r\npin = [0, 1]\r\n";
    const mesh = "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 0 0 1\nf 1 2 3 4\n";
    await page.setInputFiles("#files", [file("mine.toml", Buffer.from(scene, "utf16le")), file("patch.obj", mesh)]);
    await particles(page, 4);
    await page.reload();
    await particles(page, 4);
    assert.equal(await page.inputValue("#gallery"), "mine.toml");
  }));

test("a kernel's error is marked at its line, and verify finds a mistake in its physics", () =>
  visit("", async (page) => {
    await rewind(page);
    await tab(page, "Kernel");
    const kernel = (force) => `fn spring_force(spring: Spring) -> vec3f {\n    return ${force};\n}\n`;
    await editor(page, "kernel").fill(kernel("nothing"));
    await shows(page, "#kernel-error", /^kernel.wgsl:2:12: /);
    await editor(page, "kernel").fill(kernel("vec3f(0.0)"));
    await shows(page, "#kernel-error", /^$/);
    await steps(page, 15);
    const all = await heights(page);
    assert.ok(all[1] < -0.25 && Math.abs(all[1] - all[10]) < 1e-5, `with no springs, all fall alike: ${all}`);
    await tab(page, "Verify");
    await click(page, "Verify this scene");
    await shows(page, "#verified", /stage `springs`[\s\S]*differs from the reference/);
  }));

test("Verify my GPU passes for each solver", () =>
  visit("", async (page) => {
    await moving(page);
    await tab(page, "Verify");
    await click(page, "Verify my GPU");
    await page.locator("#verified .good, #verified .bad").waitFor({ timeout: 300_000 });
    const text = await page.textContent("#verified");
    assert.match(
      text,
      /Springs: passes[\s\S]*Ropes: passes[\s\S]*implicit[\s\S]*Cloth: passes[\s\S]*xpbd[\s\S]*Collision: passes/,
    );
    assert.match(text, /gpu \(software adapter .*\) agrees with the reference/);
    await photograph(page, "verify");
  }));

test("GPU against CPU shows its chart as it goes, can be stopped, and gives a report", () =>
  visit("", async (page) => {
    await moving(page);
    await tab(page, "Speed");
    await click(page, "GPU against CPU");
    await shows(page, "#timed", /1,008/);
    await click(page, "Stop");
    await shows(page, "#timed", /Stopped/);
    assert.ok(await page.locator("#timed img").evaluate((it) => it.decode().then(() => it.naturalWidth === 640)));
    await photograph(page, "speed");
    assert.match(String((await downloaded(page, "Download report.md")).bytes), /say nothing about a real GPU/);
    const { rows } = JSON.parse((await downloaded(page, "Download bench.json")).bytes);
    assert.deepEqual(
      rows.slice(0, 3).map((row) => row.label),
      ["reference", "cpu, 1 thread", "gpu (software)"],
    );
    assert.ok(rows.every((row) => row.ms_per_frame > 0 && row.error < 1e-4));
  }));

test("a scene that would never finish a frame can be stopped, and another then plays", () =>
  visit("", async (page) => {
    await moving(page);
    await page.selectOption("#backend", "reference");
    await tab(page, "Scene");
    await editor(page, "scene").fill(SCENE.replace("= 7", "= 20000").replace("0.5", "0.5\nsubsteps = 50000"));
    await click(page, "Stop");
    await shows(page, "#news", /Stopped/);
    await page.selectOption("#gallery", "spring");
    await particles(page, 2);
  }));

test("without WebGPU it says so, and a trajectory is still made, and graded when it is dropped", async (context) => {
  const plain = await start({ webgpu: false });
  context.after(plain.stop);
  await plain.visit("", async (page) => {
    await page.getByText("This browser offers no WebGPU").waitFor();
    const scene = SCENE.replace("linear_density = 0.1", "particle_mass = 0.7\nspring_stiffness = 90.0");
    await editor(page, "scene").fill(scene.replace("0.5", "soon"));
    await shows(page, "#scene-error", /rope-sphere:3:/);
    await editor(page, "scene").fill(scene.replace("9.81", "9.8"));
    const wrong = await downloaded(page, "Download its trajectory");
    await editor(page, "scene").fill(scene);
    const right = await downloaded(page, "Download its trajectory");
    assert.equal(String(right.bytes).trim().split("\n").length, 1 + 31 * 7);
    const dataTransfer = await page.evaluateHandle(
      (files) => {
        const all = new DataTransfer();
        for (const [name, text] of Object.entries(files)) all.items.add(new File([text], name));
        return all;
      },
      { "right.csv": String(right.bytes), "wrong.csv": String(wrong.bytes), "empty.csv": "" },
    );
    await editor(page, "scene").dispatchEvent("drop", { dataTransfer });
    await shows(page, "#graded", /empty.csv cannot be graded/);
    assert.match(
      await page.textContent("#graded"),
      /right.csv matches[\s\S]*Cause: gravity.\nGravity is 9.8 m.*\nIt departs at frame 1,/,
    );
    assert.equal(await page.locator("#graded img").count(), 2);
    await photograph(page, "grade");
    await tab(page, "Verify");
    await click(page, "Verify this scene");
    await shows(page, "#verified", /cpu .* agrees with the reference/);
  });
});
