// Times how long each screen takes to open in a new tab: from asking for its address until its data is drawn.
// Its arguments are the rounds, a job's path, an instance's ID and the arguments of tranche ui. It prints JSON.
import { setTimeout } from "node:timers/promises";
import type { Page } from "playwright-core";
import { launch, required, serve } from "./test/browser";

const [rounds, job, id, ...args] = process.argv.slice(2);
const screens = {
  overview: ["/", ".jobs .strip .mark"],
  job: [`${job}`, ".chart canvas[width]"],
  run: [`${job}/runs/${id}`, ".graph .node .mark"],
  ...(args.includes("--state") ? { rejects: [`${job}/runs/${id}/rejects`, ".reject"] } : {}),
};
const browser = await launch();
const context = await browser.newContext();
context.setDefaultTimeout(300_000);

const processes = await browser.newBrowserCDPSession();

/** settle waits until the browser has done opening and closing tabs, which is no work of the view's. */
async function settle() {
  const used = async () => (await processes.send("SystemInfo.getProcessInfo")).processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
  for (let tries = 0; tries < 50; tries++) {
    const before = await used();
    await setTimeout(150);
    if (Math.abs((await used()) - before) < 0.015) return;
  }
}

async function newTab() {
  const page = await context.newPage();
  await settle();
  return page;
}

async function open(page: Page, address: string, drawn: string) {
  await page.goto(address, { waitUntil: "commit" });
  const time = await page.waitForFunction((selector) => document.querySelector(selector) && performance.now(), drawn);
  return Number(await time.jsonValue());
}

const first = await newTab();
const view = await serve(required("TRANCHE"), ["ui", "--no-browser", ...args]);
try {
  const started = performance.now();
  const times: Record<string, number[]> = { first: [await open(first, view.address, ".jobs")] };
  await first.locator(".jobs .strip .mark").first().waitFor();
  times.complete = [performance.now() - started];
  await first.goto("about:blank");
  for (const [name, [path, drawn = ""]] of Object.entries(screens)) {
    times[name] = [];
    for (let i = 0; i < Number(rounds); i++) {
      const tab = await newTab();
      times[name].push(await open(tab, view.origin + path, drawn));
      await tab.close();
    }
  }
  console.log(JSON.stringify(times));
} finally {
  await browser.close();
  await view.stop();
}
