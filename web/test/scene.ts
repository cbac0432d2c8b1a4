// What the tests share: a browser whose pages must stay clean, and the command.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { after, before, test } from "node:test";
import type { Browser, Locator, Page } from "playwright-core";
import { launch, required } from "./browser";

// A file's tests share one page, since a new window takes the browser longer than most of them do.
let browser: Browser;
let page: Page;
const faults: string[] = [];

async function open() {
  browser = await launch();
  page = await browser.newPage({ reducedMotion: "reduce" });
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && faults.push(request.url()));
}

/** prepare starts the browser and the scene before the tests, and ends both after them. */
export function prepare(start: () => Promise<void>, end: () => Promise<unknown>) {
  before(() => Promise.all([open(), start()]));
  after(() => Promise.all([browser?.close(), end()]));
}

interface Visitor {
  /** token is the one that a team's proxy would add. */
  token?: string;
  phone?: boolean;
}

/** scene is a test that also fails if a script throws, breaks the policy, or asks another host for anything. */
export function scene(name: string, work: (page: Page) => Promise<void>, { token, phone }: Visitor = {}) {
  test(name, async () => {
    await page.setExtraHTTPHeaders(token ? { Authorization: `Bearer ${token}` } : {});
    await page.setViewportSize(phone ? { width: 360, height: 740 } : { width: 1100, height: 700 });
    await page.emulateMedia({ colorScheme: phone ? "dark" : "light" });
    try {
      await work(page);
      assert.deepEqual(faults.splice(0), []);
    } catch (error) {
      console.log(page.url(), faults.splice(0), await page.locator("body").innerText());
      throw error;
    } finally {
      await page.evaluate(() => localStorage.clear());
    }
  });
}

/** shows waits until a text is in a part of the page. */
export const shows = (where: Locator, text: string | RegExp) => where.filter({ hasText: text }).first().waitFor();

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const link = (page: Page | Locator, name: string) => page.getByRole("link", { name, exact: true });
export const becomes = (page: Page, result: string) => shows(page.locator(".title .badge"), new RegExp(`^${result}$`));
export const offers = (page: Page) => page.locator(".heading .actions a").allInnerTexts();

/** act does what a run offers, once its dialog has said this of the data. */
export async function act(page: Page, verb: string, effect: string | RegExp) {
  await link(page, verb).click();
  await shows(page.getByRole("list", { name: "What it does to the data" }), effect);
  await page.getByRole("button", { name: verb, exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

export function tranche(exit: number, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(required("TRANCHE"), args, { encoding: "utf8" });
  assert.equal(status, exit, stderr);
  return stdout;
}

/** value asks an SQLite file for one, past the view. */
export function value(file: string, query: string) {
  const reader = { sql: { connection: "db", query: `SELECT 1 AS k, CAST((${query}) AS TEXT) AS v`, keys: ["k"] } };
  const spec = { connections: [{ name: "db", url: `sqlite:${file}` }], steps: [{ name: "ask", reader, writers: [{ log: {} }] }] };
  writeFileSync("ask.json", JSON.stringify({ apiVersion: "tranche.dev/v1alpha1", kind: "BatchJob", metadata: { name: "ask" }, spec }));
  const line: { item: { v: string } } = JSON.parse(tranche(0, "run", "-f", "ask.json", "--dry-run", "-o", "jsonl"));
  return line.item.v;
}
