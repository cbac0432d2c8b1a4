// People with different roles, on the API server that test/web has set up with the operator and real runners.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { addDays } from "../src/format";
import { required, serve, type View } from "./browser";
import { act, becomes, link, offers, prepare, region, scene, shows, tranche, value } from "./scene";

const [namespace, other] = [required("NAMESPACE"), required("OTHER_NAMESPACE")];
const today = new Date().toISOString().slice(0, 10);
const ago = (days: number) => addDays(today, -days);
const deliver = (days: number, ...prices: string[]) =>
  writeFileSync(join(required("DATA"), `${ago(days)}.csv`), `id,price\n${prices.map((price, i) => `${days}${i},${price}\n`).join("")}`);
const orders = (days: number) => value(join(required("DATA"), "shop.db"), `SELECT total(price) FROM orders WHERE id / 10 = ${days}`);
const admin = ["--kubeconfig", required("ADMIN_KUBECONFIG")];

let [admins, editors, team]: View[] = [];

prepare(
  async () => {
    const ui = (...args: string[]) => serve(required("TRANCHE"), ["ui", "--no-browser", ...args]);
    deliver(5, "1", "2");
    deliver(3, "1", "two", "three", "four");
    tranche(0, "start", "orders", "-p", `day=${ago(5)}`, "--wait", ...admin);
    tranche(1, "start", "orders", "-p", `day=${ago(3)}`, "--wait", ...admin);
    [admins, editors, team] = await Promise.all([
      ui(...admin),
      ui("--kubeconfig", required("EDITOR_KUBECONFIG")),
      ui("--team", "127.0.0.1", "--namespaces", namespace, ...admin),
    ]);
  },
  () => Promise.all([admins, editors, team].map((view) => view?.stop())),
);

const as = (role: string) => ({ token: required(`${role}_TOKEN`) });
const teams = (job: string) => `${team?.origin}/jobs/${namespace}/${job}`;

scene("an administrator sees every namespace, and what each job waits for", async (page) => {
  await page.goto(`${admins?.address}`);
  await shows(region(page, "Needs a person"), /Failed.*orders.*Stuck.*broken.*Late.*payroll/);
  await shows(page.getByRole("row", { name: /^report/ }), /After orders, slow.*slow/);
  await shows(page.getByRole("row", { name: /^slow/ }), /in \d+ (days|h|min)|within a minute/);
  await page.getByLabel("Namespace").selectOption(other);
  await link(page, "orders").waitFor({ state: "detached" });
  assert.deepEqual(await page.locator(".jobs a.name").allInnerTexts(), ["broken", "payroll"]);
});

scene(
  "a viewer sees the days of pruned runs and why one failed, and is offered nothing",
  async (page) => {
    await page.goto(teams("orders"));
    await page.getByText("lets you look, but not start or change runs").waitFor();
    assert.deepEqual(await offers(page), []);
    while (tranche(0, "__complete", "watch", ...admin, "orders-").split("\n").length > 3) await page.reload();
    await page.getByRole("link", { name: `${ago(4)}: Missing` }).waitFor();
    await page.getByRole("link", { name: `${ago(5)}: Loaded, 2 records` }).click();
    await shows(region(page, "Records"), /2 read = 2 written/);
    await page.goBack();
    await page.getByRole("link", { name: `${ago(3)}: Failed` }).click();
    await shows(region(page, "Failure"), /Line5Cause.*four/);
    assert.deepEqual(await offers(page), []);
    assert.equal(await region(page, "Log").count(), 0);
  },
  as("VIEWER"),
);

scene(
  "someone from another namespace sees only theirs",
  async (page) => {
    await page.goto(teams("orders"));
    await page.getByRole("heading", { name: "You may not see this" }).waitFor();
    await link(page, "Go to the overview").click();
    await page.getByLabel("Another namespace").fill(other);
    await page.keyboard.press("Enter");
    await link(page, "payroll").waitFor();
    assert.equal(await link(page, "orders").count(), 0);
  },
  as("STRANGER"),
);

scene("an editor finds why a run failed, restarts it, mends two rejects, and sees the day turn green", async (page) => {
  await page.goto(`${editors?.address}`);
  await region(page, "Needs a person").getByRole("link").click();
  await shows(region(page, "Failure"), "raise the step's skip.limit");
  await shows(region(page, "Log"), "ERROR");
  deliver(3, "1", "two", "three", "4");
  await act(page, "Restart", "from its last commit");
  await becomes(page, "Loaded with rejects");
  await link(page, "Mend the rejects").click();
  await page.getByRole("group", { name: ".csv:3" }).getByRole("textbox").fill("31,2");
  await page.getByRole("group", { name: ".csv:4" }).getByRole("textbox").fill("32,3");
  await page.getByRole("button", { name: "Replay 2 records" }).click();
  await link(page, "Back to orders").click();
  await page.getByRole("link", { name: `${ago(3)}: Loaded, ` }).waitFor();
  await shows(page.getByRole("row", { name: ago(3) }), "2 mended");
  assert.equal(orders(3), "10.0");
});

scene("an editor rehearses a day, backfills it, and undoes another whose run is gone", async (page) => {
  deliver(4, "7");
  await page.goto(`${editors?.address}`);
  await page.getByRole("link", { name: `${ago(4)}: Missing` }).click();
  await link(page, "Rehearse").click();
  await page.getByRole("button", { name: "Rehearse" }).click();
  await becomes(page, "Rehearsed");
  await shows(region(page, "Findings"), '"id":40');
  assert.equal(orders(4), "0.0");
  await page.goBack();
  await link(page, "Backfill").click();
  await page.getByRole("button", { name: "Create 1 run" }).click();
  await page.getByRole("link", { name: `${ago(4)}: Loaded` }).waitFor();
  await page.getByRole("link", { name: `${ago(5)}: Loaded` }).click();
  await act(page, "Undo", "It has written 2 records");
  await becomes(page, "Undone");
  assert.deepEqual([orders(4), orders(5)], ["7.0", "0.0"]);
  await act(page, "Restart", "from the beginning");
  await becomes(page, "Loaded");
  assert.equal(orders(5), "3.0");
});

let started = "";

scene(
  "a launcher starts a run, and is not offered to stop it",
  async (page) => {
    await page.goto(teams("slow"));
    await link(page, "Start").click();
    await page.getByRole("button", { name: "Start" }).click();
    await becomes(page, "Running");
    await shows(page.locator(".heading"), /:launcher.*lets you start runs, but not change them/);
    assert.deepEqual(await offers(page), []);
    started = page.url();
  },
  as("LAUNCHER"),
);

scene(
  "an editor opens the launcher's link, stops that run and abandons it",
  async (page) => {
    await page.goto(started);
    await act(page, "Stop", "Nothing has been written");
    await becomes(page, "Stopped");
    await act(page, "Abandon", "given up for good");
    await becomes(page, "Abandoned");
  },
  as("EDITOR"),
);
