// Times how long each screen takes to open in a new tab: from asking for its address until its data is drawn.
// Its arguments are the rounds, a job's path, an instance's ID and the arguments of tranche ui. It prints JSON.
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

async function open(address: string, drawn: string) {
  const page = await context.newPage();
  await page.goto(address, { waitUntil: "commit" });
  const time = await page.waitForFunction((selector) => document.querySelector(selector) && performance.now(), drawn);
  const ms = Number(await time.jsonValue());
  await page.close();
  return ms;
}

await (await context.newPage()).goto("about:blank");
const view = await serve(required("TRANCHE"), ["ui", "--no-browser", ...args]);
try {
  const started = performance.now();
  const times: Record<string, number[]> = { first: [await open(view.address, ".jobs")] };
  await open(view.address, ".jobs .strip .mark");
  times.complete = [performance.now() - started];
  for (const [name, [path, drawn = ""]] of Object.entries(screens)) {
    times[name] = [];
    for (let i = 0; i < Number(rounds); i++) times[name].push(await open(view.origin + path, drawn));
  }
  console.log(JSON.stringify(times));
} finally {
  await browser.close();
  await view.stop();
}
