// Builds what the Go program embeds into the folder that the argument names, with the licences of the libraries in it.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const outdir = process.argv[2] ?? "../internal/web/assets";
rmSync(outdir, { recursive: true, force: true });
buildSync({
  entryPoints: { app: "src/app.tsx", style: "src/style/index.css" },
  outdir,
  bundle: true,
  minify: true,
  loader: { ".woff2": "file" },
  format: "esm",
  target: ["chrome123", "firefox124", "safari17.5"],
  legalComments: "none",
  banner: { js: "/* Built from web/src by `make web`. LICENSES.txt has the notices of the libraries in this file. */" },
});
for (const name of ["index.html", "icon.svg"]) copyFileSync(join("src", name), join(outdir, name));

const lock: { packages: Record<string, { version?: string; dev?: boolean }> } = JSON.parse(readFileSync("package-lock.json", "utf8"));
const notices = Object.entries(lock.packages)
  .filter(([folder, library]) => folder && !library.dev)
  .map(([folder, library]) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence`);
    return `${folder.replace("node_modules/", "")} ${library.version}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
writeFileSync(join(outdir, "LICENSES.txt"), notices.join(`\n${"-".repeat(80)}\n\n`));
