// Takes the pictures of the manual, from the real runs of examples/week.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch, required, serve } from "./test/browser";

const into = process.argv[2] ?? "../docs/images";
const dir = mkdtempSync(join(tmpdir(), "week-"));
const view = await serve(required("WEEK"), ["-dir", join(dir, "demo"), "-tranche", required("TRANCHE"), "-no-browser"]);
const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 1180, height: 610 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(120_000);
  await page.goto(view.address);
  await page.getByRole("heading", { name: "1 thing needs a person" }).waitFor();
  for (const result of ["Loaded with rejects, ", "Nothing to do", "Missing"])
    await page.getByRole("link", { name: result }).first().waitFor();
  await page.evaluate(() => document.fonts.ready);
  await page.screenshot({ path: join(into, "overview.png") });
  await page.locator(".concern").click();
  await page.setViewportSize({ width: 1180, height: 760 });
  await page.getByText("job ended").waitFor();
  await page.screenshot({ path: join(into, "run.png") });
  await page.goBack();
  await page.getByRole("link", { name: "load-orders", exact: true }).click();
  await page.mouse.move(0, 0);
  await page.setViewportSize({ width: 1180, height: 640 });
  await page.getByRole("img", { name: "Duration" }).waitFor();
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
  await page.screenshot({ path: join(into, "job.png") });
} finally {
  await browser.close();
  await view.stop();
  rmSync(dir, { recursive: true });
}
