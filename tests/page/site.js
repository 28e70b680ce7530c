/** The real binary on a store of its own, and Chromium to look at it. */

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

const project = (path) => join(import.meta.dirname, "../..", path);
const BINARY = process.env.SPONDEO_BINARY ?? project("target/debug/spondeo");

export const FREIGHT = [project("examples/freight/freight.conv"), project("tests/page/trouble.conv")];

export class Site {
  #folder = mkdtempSync(join(tmpdir(), "spondeo-"));
  #listen = "127.0.0.1:0";
  #service;
  #browser;
  /** Whatever a page has thrown, or has tried against its policy. */
  faults = [];

  path(name) {
    return join(this.#folder, name);
  }

  run(...words) {
    return execFileSync(BINARY, words, { cwd: this.#folder, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** After a stop, it has the same address again. */
  async serve(...options) {
    const words = ["serve", "--listen", this.#listen, ...options];
    this.#service = spawn(BINARY, words, { cwd: this.#folder, stdio: ["ignore", "pipe", "ignore"] });
    const [line] = await once(this.#service.stdout, "data");
    this.url = String(line).trim().replace("listening on ", "");
    this.#listen = new URL(this.url).host;
  }

  async stop() {
    if (this.#service?.kill("SIGKILL")) await once(this.#service, "exit");
    this.#service = null;
  }

  async call(path, body) {
    const response = await fetch(`${this.url}/v1/${path}`, body && { method: "POST", body });
    assert.equal(response.status, 200, await response.clone().text());
    return response.text();
  }

  say(conversation, speaker, addressee, point) {
    return this.call("utterances", JSON.stringify({ conversation, speaker, addressee, points: [point] }));
  }

  async open(address = "", options = {}) {
    this.#browser ??= await chromium.launch({ executablePath: "/usr/bin/chromium" });
    const page = await this.#browser.newPage({ locale: "en-GB", timezoneId: "UTC", ...options });
    page.on("pageerror", (error) => this.faults.push(error.message));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && this.faults.push(line.text()));
    page.on(
      "request",
      (it) => it.url().startsWith(this.url) || it.url().startsWith("data:") || this.faults.push(it.url()),
    );
    await page.goto(`${this.url}/${address}`);
    await page.locator("h1").waitFor();
    return page;
  }

  async close() {
    await this.#browser?.close();
    await this.stop();
    rmSync(this.#folder, { recursive: true });
    assert.deepEqual(this.faults, []);
  }
}

/** A site with these logs in its store, which closes with the test. */
export async function siteOf(test, logs, ...options) {
  const site = new Site();
  test.after(() => site.close());
  for (const log of logs) site.run("import", log);
  await site.serve(...options);
  return site;
}

/** Waits until some part of a page has this text. */
export const sees = (within, text) => within.getByText(text).first().waitFor();

export const sectionOf = (page, title) => page.locator("section", { has: page.locator("> h2", { hasText: title }) });

export async function assertAccessible(page, label) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ preload: false })");
  assert.deepEqual(
    violations.map((it) => `${label}: ${it.id} at ${it.nodes[0].html}`),
    [],
  );
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${label} scrolls sideways`);
}
