// Starts the view and a browser, for the tests, the benchmark and the screenshot.
import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export function required(name: string) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; docs/development.md names the make targets that run this`);
  return value;
}

export function launch() {
  const folders = required("PATH").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("install Chromium, or name it in CHROMIUM");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

// A signal would otherwise end this without the "exit" event, and leave the view running.
process.once("SIGTERM", () => process.exit(1));

export interface View {
  /** address is the one that it has printed. */
  address: string;
  origin: string;
  stop(): Promise<void>;
}

/** serve runs a program that prints the view's address on its first line. */
export async function serve(program: string, args: string[], options: SpawnOptions = {}): Promise<View> {
  const child = spawn(program, args, { ...options, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  const interrupt = () => child.pid && child.exitCode === null && child.signalCode === null && process.kill(-child.pid, "SIGINT");
  process.on("exit", interrupt);
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  const address = /http:\S+/.exec(String(line))?.[0];
  if (!address) throw new Error(`${program} printed no address`);
  return {
    address,
    origin: new URL(address).origin,
    async stop() {
      interrupt();
      await ended;
      process.off("exit", interrupt);
    },
  };
}
