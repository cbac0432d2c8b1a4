// Local runs that are at work, die, or hold what must not be shown as it is.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addDays } from "../src/format";
import { required, serve, type View } from "./browser";
import { act, becomes, link, offers, prepare, region, scene, shows, tranche, value } from "./scene";

const secret = "hunter2-s3cret";
const markup = "<img src=x onerror=alert(1)>";
const job = (name: string, spec: string) =>
  `---\n{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: ${name}}, spec: {${spec}}}\n`;

// It dawdles over each chunk until the file "hurry" is there.
const dawdle = `[sh, -c, 'while read -r chunk; do [ -e hurry ] || sleep 0.1; echo "$chunk"; done']`;
const jobs = [
  job(
    "slow",
    `connections: [{name: db, url: "sqlite:slow.db"}], steps: [{name: load, chunkSize: 100, reader: {csv: {path: many.csv}},
     processors: [{exec: {command: ${dawdle}}}], writers: [{sql: {connection: db, table: many, create: true}}]}]`,
  ),
  job(
    "typed",
    `parameters: [{name: size, type: int}, {name: region, enum: [north, south], default: north}],
     steps: [{name: check, exec: {command: [test, "$(params.size)", -lt, "10"]}}]`,
  ),
  job(
    "nasty",
    `parameters: [{name: note}], connections: [{name: own, url: "postgres://app:${secret}-own@127.0.0.1/a"}, {name: given, url: "sqlite:unused.db"}],
     pod: {env: [{name: KEY, valueFrom: {secretKeyRef: {name: key, key: key}}}]},
     steps: [{name: load, reader: {csv: {path: nasty.csv, fields: [{name: id, type: int}]}}, writers: [{log: {}}], skip: {limit: 1, rejects: {path: r.jsonl}}},
       {name: blab, exec: {command: [sh, -c, 'echo "$1 $KEY" >&2; exit 1', sh, "$(params.note)"]}}]`,
  ),
  `---\n{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: ${secret}-key}}\n`,
];
const given = `postgres://app:${secret}-given@127.0.0.1/b`;
let view: View;

prepare(
  async () => {
    writeFileSync("jobs.yaml", jobs.join(""));
    view = await serve(required("TRANCHE"), ["ui", "--state", ".tranche", "--no-browser"], { env: { ...process.env, GIVEN_URL: given } });
  },
  () => view.stop(),
);

scene("it says when there is nothing to show, and why", async (page) => {
  assert.equal((await page.goto(view.origin))?.status(), 401);
  await page.goto(view.address);
  await page.getByRole("heading", { name: "Nothing has run here yet" }).waitFor();
  await page.goto(`${view.origin}/jobs/local/absent`);
  await page.getByRole("heading", { name: "This is not here" }).waitFor();
  await page.goto(`${view.origin}/nowhere`);
  await page.getByRole("heading", { name: "There is no such page" }).waitFor();
});

scene("a run is followed live, loses its process, is stopped, and ends with every record once", async (page) => {
  const records = 50_000;
  writeFileSync("many.csv", `id\n${Array.from({ length: records }, (_, i) => `${i}\n`).join("")}`);
  await page.goto(view.address);
  const run = spawn(required("TRANCHE"), ["run", "slow", "-f", "jobs.yaml"], { stdio: "ignore" });
  try {
    await page.getByRole("row", { name: "slow" }).locator("a.plain").click();
    await shows(region(page, "Flow"), /\d+% · [\d,]+ records a second · .+ left/);
    assert.deepEqual(await offers(page), ["Stop"]);
  } finally {
    run.kill("SIGKILL");
    await once(run, "exit");
  }
  await becomes(page, "Stuck");
  await act(page, "Restart", /What is committed stays where it is: [\d,]+ records/);
  await becomes(page, "Running");
  await act(page, "Stop", "at its next commit");
  await becomes(page, "Stopped");
  writeFileSync("hurry", "");
  await act(page, "Restart", "from its last commit");
  await becomes(page, "Loaded");
  await shows(region(page, "Attempts"), /Launch Stuck · its process was lost.*Recovery Stopped.*Restart Completed/);
  assert.equal(value("slow.db", "SELECT count(*) || ' ' || count(DISTINCT id) FROM many"), `${records} ${records}`);
});

scene("the form checks its parameters, and a failed run can be abandoned", async (page) => {
  tranche(0, "run", "typed", "-f", "jobs.yaml", "-p", "size=1");
  await page.goto(view.address);
  await link(page, "typed").click();
  await link(page, "Start").click();
  const form = page.getByRole("dialog");
  await form.getByLabel("size").fill("many");
  await shows(form.getByRole("alert"), "many");
  assert.ok(await form.getByRole("button", { name: "Start" }).isDisabled());
  await form.getByLabel("size").fill("1");
  await shows(form.getByRole("list", { name: "Planned runs" }), "Loaded");
  await form.getByLabel("size").fill("12");
  await form.getByLabel("region").selectOption("south");
  await shows(form.getByRole("list", { name: "Planned runs" }), /region=south.*New/);
  await page.keyboard.press("Escape");
  await form.waitFor({ state: "detached" });
  await link(page, "Start").click();
  await form.getByLabel("size").fill("12");
  await page.keyboard.press("Enter");
  await becomes(page, "Failed");
  await act(page, "Abandon", "given up for good");
  await becomes(page, "Abandoned");
});

scene("names, errors and records are text, and no answer or stored file has a secret", async (page) => {
  writeFileSync("nasty.csv", `id\n1\n${markup}\n`);
  tranche(1, "run", "nasty", "-f", "jobs.yaml", "-p", `note=${markup}`, "--connection", `given=${given}`);
  const answers: Promise<string>[] = [];
  page.on("response", (response) => answers.push(response.text().catch(() => "")));
  const isText = async (where: string) => {
    await shows(page.locator(where), markup);
    assert.equal(await page.locator("main img").count(), 0);
  };
  await page.goto(view.address);
  await isText(".concern");
  await link(page, "nasty").click();
  await link(page, "Manifest").click();
  await shows(region(page, "Manifest"), "postgres://app:***@");
  await link(page, "History").click();
  await region(page, "Needs a person").getByRole("link").click();
  for (const where of ["h1", ".failure", ".log"]) await isText(where);
  await link(page, "Mend the rejects").click();
  await isText(".reject");
  const stored = readdirSync(".tranche", { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const text of [
    ...(await Promise.all(answers)),
    ...stored.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8")),
  ]) {
    assert.ok(!text.includes(secret), text);
  }
});

scene("a backfill is for the day that was chosen, and one that cannot begin says why", async (page) => {
  const nightly = job(
    "nightly",
    `schedule: {cron: "0 0 * * *"}, parameters: [{name: day, type: date, default: "$(date(run.time - duration('24h')))"}],
     connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: url}}}], steps: [{name: ask, sql: {connection: db, statements: [{text: SELECT 1}]}}]`,
  );
  const missing = addDays(new Date().toISOString(), -3);
  writeFileSync("nightly.yaml", `${nightly}---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {url: "sqlite:n.db"}}\n`);
  tranche(0, "run", "-f", "nightly.yaml", "-p", `day=${addDays(missing, -1)}`);
  writeFileSync("nightly.yaml", nightly);
  await page.goto(view.address);
  await link(page, "nightly").click();
  await page.getByRole("link", { name: `${missing}: Missing` }).click();
  await link(page, "Backfill").click();
  await shows(page.getByRole("list", { name: "Planned runs" }), `day=${missing}`);
  await page.getByRole("button", { name: "Create 1 run" }).click();
  await page.getByRole("link", { name: `${missing}: Failed` }).click();
  await shows(region(page, "Failure"), /secret/i);
});

scene("an edit keeps digits and line ends, and stays with its own instance and database", async (page) => {
  const notes = job(
    "notes",
    `parameters: [{name: batch}], connections: [{name: db, url: "sqlite:notes.db"}], steps: [{name: load, reader: {jsonl: {path: notes.jsonl}},
     processors: [{validate: {rule: "item.note.endsWith('.')", message: unfinished}}], writers: [{sql: {connection: db, table: notes, create: true}}],
     skip: {limit: 1, rejects: {path: "notes-$(params.batch).jsonl"}}}]`,
  );
  writeFileSync("notes.yaml", notes);
  writeFileSync("notes.jsonl", `{"id":1,"note":"."}\n{"id":9007199254740993,"note":"a\\r\\nb"}\n`);
  for (const batch of ["a", "b"]) tranche(0, "run", "-f", "notes.yaml", "-p", `batch=${batch}`);
  const note = page.getByLabel("note", { exact: true });
  const mend = async (batch: string) => {
    for (const name of ["Tranche", "notes", `batch=${batch}`, "Mend the rejects"]) await link(page, name).click();
  };
  await page.goto(view.address);
  await mend("a");
  await note.fill("a\nb.");
  await page.getByRole("button", { name: "Replay 1 record" }).click();
  await page.getByRole("heading", { name: "No rejects remain" }).waitFor();
  assert.equal(value("notes.db", "SELECT id || note FROM notes WHERE id > 1"), "9007199254740993a\r\nb.");
  await mend("b");
  assert.equal(await note.inputValue(), "a\nb");

  tranche(0, "run", "-f", "notes.yaml", "-p", "batch=c", "--connection", "db=sqlite:scratch.db");
  await page.goto(`${view.origin}/jobs/local/notes`);
  await link(page, "batch=a").waitFor();
  assert.equal(await link(page, "batch=c").count(), 0);
  await page.goto(`${view.origin}/jobs/local.2/notes`);
  await link(page, "batch=c").waitFor();
  await link(page, "Start").click();
  await page.getByRole("dialog").getByLabel("batch").fill("a");
  await shows(page.getByRole("list", { name: "Planned runs" }), /batch=a New/);
});
