/** A static server for the built site, and Chromium with a software WebGPU adapter. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";

export const SITE = process.env.SITE;
/** The site must work from any path, and from a server that has never heard of WebAssembly. */
const FOLDER = "/some/course/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const WEBGPU = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];
/** In ms. Compiling shaders takes a software adapter long. */
const PATIENCE = 120_000;
export const PHONE = { viewport: { width: 390, height: 760 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true };

export async function start({ webgpu = true } = {}) {
  const server = createServer(async ({ url }, response) => {
    const name = url.slice(FOLDER.length) || "index.html";
    const content =
      name === "blank.html" ? "<link rel=icon href=data:,>" : await readFile(join(SITE, name)).catch(() => {});
    response.writeHead(content && url.startsWith(FOLDER) ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "" });
    response.end(content);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const address = `http://127.0.0.1:${server.address().port}${FOLDER}`;
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: webgpu ? WEBGPU : ["--disable-gpu"] });

  /** Runs `use` on a fresh profile. Any error on the page, or any request to another site, fails it. */
  async function visit(path, use, options = {}) {
    const context = await browser.newContext({ viewport: { width: 900, height: 520 }, ...options });
    const [page, faults] = [await context.newPage(), []];
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => {
      const isFault = line.type() === "error" || (webgpu && line.type() === "warning");
      if (isFault) faults.push(line.text());
    });
    context.on(
      "request",
      (it) => it.url().startsWith(address) || /^(blob|data):/.test(it.url()) || faults.push(it.url()),
    );
    try {
      await page.goto(new URL(path, address).href);
      const result = await use(page);
      assert.deepEqual(faults, []);
      return result;
    } catch (error) {
      if (faults.length) console.error(faults.slice(0, 5));
      throw error;
    } finally {
      await context.close();
    }
  }

  /** Runs a function in an empty page. It gets the API, and `given`. */
  const withApi = (use, given) =>
    visit("blank.html", (page) =>
      page.evaluate(`import("./tautline.js").then((api) => (${use})(api, ${JSON.stringify(given)}))`),
    );
  return { visit, withApi, stop: () => browser.close().then(() => server.close()) };
}

/** Waits until a function gives something true, and returns that. */
export async function until(probe, what = String(probe)) {
  for (let tries = 0; tries < PATIENCE / 100; tries++) {
    const found = await probe();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  assert.fail(`waited in vain for ${what}`);
}

export const shows = (page, selector, pattern) =>
  until(async () => pattern.test(await page.textContent(selector)), `${pattern} in ${selector}`);

export async function downloaded(page, button) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: button }).click(),
  ]);
  return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
}

export const file = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });

/** Gives the red, green and blue at a place in a PNG. */
export function pixels(bytes) {
  const { width, height, data } = PNG.sync.read(bytes);
  const at = (x, y) => [...data.subarray(4 * (Math.round(y) * width + Math.round(x))).subarray(0, 3)];
  return { width, height, at };
}
