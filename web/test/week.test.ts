// A person's work on the runs that the README's command makes.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { addDays } from "../src/format";
import { required, serve, type View } from "./browser";
import { act, becomes, link, offers, prepare, region, scene, shows, value } from "./scene";

let view: View;
let ago: (days: number) => string;

prepare(
  async () => {
    view = await serve(required("WEEK"), ["-tranche", required("TRANCHE"), "-no-browser"]);
    const today = readdirSync("demo/in").sort().at(-1)?.slice("stock-".length, -".csv".length) ?? "";
    ago = (days) => addDays(today, -days);
  },
  () => view.stop(),
);

const at = (path: string) => view.address.replace("/?", `${path}${path.includes("?") ? "&" : "?"}`);

scene("the overview puts the failure first, and its search and filters have addresses", async (page) => {
  await page.goto(view.address);
  await shows(page.locator("main > section").first(), /Needs a person.*Failed.*load-payments.*12\.5O/);
  assert.equal(page.url(), `${view.origin}/`, "the token leaves the address");
  const names = page.locator(".jobs a.name");
  assert.deepEqual(await names.allInnerTexts(), ["load-orders", "load-payments", "load-stock", "report-sales"]);
  await shows(page.getByRole("row", { name: "report-sales" }), "After load-orders");

  await page.getByRole("link", { name: /^With rejects/ }).click();
  await page.reload();
  await names.waitFor();
  assert.equal(await names.innerText(), "load-orders");
  await page.goBack();
  await names.nth(3).waitFor();
  await page.getByRole("searchbox").fill("nothing");
  await page.getByRole("heading", { name: "No job matches" }).waitFor();
});

scene("the keyboard alone finds a job and one of its days", async (page) => {
  await page.goto(view.address);
  await region(page, "Jobs").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("stock");
  await link(page, "load-orders").waitFor({ state: "detached" });
  for (const key of ["Tab", "j", "Enter"]) await page.keyboard.press(key);
  await page.locator(`#day-${ago(0)}`).focus();
  for (const key of ["ArrowLeft", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: `day=${ago(1)}` }).waitFor();
  await shows(region(page, "Parts of count"), "6 of 6 completed");
  await page.keyboard.press("u");
  await page.getByRole("heading", { name: "load-stock" }).waitFor();
});

scene("results differ in shape as well as in colour", async (page) => {
  await page.goto(view.address);
  const shapes = new Set<string>();
  for (const word of ["Loaded, ", "Loaded with rejects, ", "Nothing to do", "Failed", "Missing"]) {
    const day = page.locator(".strip").getByRole("link", { name: word });
    shapes.add(await day.first().locator("svg").innerHTML());
  }
  assert.equal(shapes.size, 5);
});

scene("a job shows its charts, flow, neighbours and manifest", async (page) => {
  await page.goto(at("/jobs/local/report-sales"));
  for (const name of ["Records", "Duration"]) await region(page, name).locator("canvas[width]").waitFor();
  await page.getByLabel("Result", { exact: true }).selectOption("noop");
  await region(page, "Instances").getByRole("row").nth(2).waitFor({ state: "detached" });
  await shows(region(page, "Instances").getByRole("row").nth(1), ago(4));
  await link(page, "Flow").click();
  await shows(region(page, "Steps"), /OPEN.*is-open.*large-orders.*cancelled/);
  await link(region(page, "Jobs before it"), "load-orders").click();
  await link(page, "Flow").click();
  await shows(region(page, "Jobs after it"), "report-sales");
  await link(page, "Manifest").click();
  await shows(region(page, "Manifest"), "keep: item.quantity > 0");
});

scene(
  "every screen holds on a phone, in the dark",
  async (page) => {
    const holds = async (name: string) => {
      await page.getByRole("region", { name }).first().waitFor();
      const beyond = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
      assert.ok(beyond <= 0, page.url());
    };
    await page.goto(view.address);
    await holds("Jobs");
    await link(page, "load-orders").click();
    await holds("Days");
    await link(page, `day=${ago(1)}`).click();
    await holds("Log");
    await page.goBack();
    await page.waitForFunction(() => document.querySelector(".instances") && scrollY > 0);
    await page.goForward();
    await link(page, "Mend the rejects").click();
    await holds("must be positive");
    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const dark = await background();
    await page.getByRole("button", { name: "Use the light theme" }).click();
    await page.reload();
    await page.getByRole("button", { name: "Use the dark theme" }).waitFor();
    assert.notEqual(await background(), dark);
  },
  { phone: true },
);

scene("a failure names its line, and a restart loads the mended file", async (page) => {
  await page.goto(view.address);
  await region(page, "Needs a person").getByRole("link", { name: "Failed" }).click();
  const file = `in/payments-${ago(0)}.csv`;
  await shows(region(page, "Failure"), new RegExp(`File.*${file}Line213Cause.*12\\.5O.*Way onMend the record`));
  await shows(region(page, "Log"), "ERROR");
  const text = readFileSync(`demo/${file}`, "utf8");
  writeFileSync(`demo/${file}`, text.replace("12.5O", "12.50"));
  await act(page, "Restart", "No record is written twice");
  await becomes(page, "Loaded");
  await shows(region(page, "Attempts"), /Launch Failed.*Restart Completed/);
  assert.equal(value("demo/bank.db", "SELECT count(*) FROM payments WHERE id >= 700000"), String(text.split("\n").length - 2));
  await link(page, "Tranche").click();
  await shows(page.getByRole("row", { name: "load-payments" }).locator(".badge"), "Loaded");
  assert.equal(await page.locator(".concern", { hasText: "Failed" }).count(), 0);
});

scene("rejects are grouped, edited in place and replayed", async (page) => {
  await page.goto(at("/jobs/local/load-orders"));
  await page.locator(`#day-${ago(1)}`).click();
  await shows(region(page, "Records").locator(".sum"), /read = .* written \+ .* filtered \+ 5 rejected/);
  await link(page, "Mend the rejects").click();
  await shows(page.getByRole("region", { name: "must be positive" }), "3 records");
  const reject = (line: number) => page.getByRole("group", { name: `.csv:${line}` });
  await reject(3018).getByLabel("price").fill("12.10");
  await reject(5121).getByLabel("price").fill("-1");
  await reject(89).getByRole("textbox").fill("600087,Whisk,2,6.10");

  // Neither a lost connection nor the updates after it take away what was typed, or the place of typing.
  await page.context().setOffline(true);
  await shows(page.getByRole("alert"), "The connection is lost");
  await page.context().setOffline(false);
  await page.getByRole("alert").waitFor({ state: "detached" });
  assert.equal(await page.locator(":focus").inputValue(), "600087,Whisk,2,6.10");

  await page.getByRole("button", { name: "Replay 3 records" }).click();
  await page.getByText("3 remaining · 2 mended").waitFor();
  assert.equal(await reject(5121).getByLabel("price").inputValue(), "-1", "one that is still bad stays, with its edit");
  for (const line of [5121, 7765]) await reject(line).getByLabel("price").fill("8.25");
  await reject(1241).getByRole("textbox").fill("601239,Kettle,1,34.90");
  await page.getByRole("button", { name: "Replay 3 records" }).click();
  await page.getByRole("heading", { name: "No rejects remain" }).waitFor();
  assert.equal(value("demo/shop.db", "SELECT group_concat(price + 0) FROM orders WHERE id IN (603016, 605119)"), "12.1,8.25");
  await link(page, "Back to load-orders").click();
  await page.getByRole("link", { name: `${ago(1)}: Loaded, ` }).waitFor();
});

scene("a missing day is rehearsed, and then backfilled", async (page) => {
  await page.goto(at("/jobs/local/load-stock"));
  await page.getByRole("link", { name: `${ago(3)}: Missing` }).click();
  await link(page, "Rehearse").click();
  assert.equal(await page.getByRole("dialog").getByLabel("day").inputValue(), ago(3));
  await page.getByLabel("Limit").fill("100");
  await page.getByRole("button", { name: "Rehearse" }).click();
  await becomes(page, "Rehearsed");
  await shows(region(page, "Findings"), "shelf");
  await page.goBack();
  await page.getByRole("link", { name: `${ago(3)}: Missing` }).waitFor();
  await link(page, "Backfill").click();
  await page.getByLabel("From").fill(ago(4));
  await shows(page.getByRole("list", { name: "Planned runs" }), new RegExp(`${ago(4)} Loaded.*${ago(3)} New`));
  await page.getByRole("button", { name: "Create 2 runs" }).click();
  await page.getByRole("link", { name: `${ago(3)}: Loaded` }).waitFor();
});

scene("an undo asks about what it cannot take back, deletes one day's rows, and lets it run again", async (page) => {
  const rows = () => value("demo/shop.db", "SELECT count(*) || ' ' || count(CASE WHEN id / 100000 = 5 THEN 1 END) FROM orders");
  const before = rows();
  const [all = 0, own = 0] = before.split(" ").map(Number);
  await page.goto(at("/jobs/local/load-orders"));
  await page.locator(`#day-${ago(2)}`).click();
  await act(page, "Undo", `are deleted. It has written ${own.toLocaleString("en")} records`);
  const refusal = page.getByRole("status").filter({ hasText: 'step "tidy" has run SQL statements' });
  const code = /confirm: (\w+)/.exec(await refusal.innerText())?.[1] ?? "";
  assert.equal(rows(), before);
  await link(page, "Confirm").click();
  await page.getByLabel("Confirmation code").fill(code);
  await page.getByRole("button", { name: "Undo" }).click();
  await becomes(page, "Undone");
  assert.equal(rows(), `${all - own} 0`);
  await link(page, "Restart").waitFor();
  assert.deepEqual(await offers(page), ["Restart"]);
  await act(page, "Restart", "from the beginning");
  await becomes(page, "Loaded");
  assert.equal(rows(), before);
});
