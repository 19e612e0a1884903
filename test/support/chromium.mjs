import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const CLI = join(import.meta.dirname, "../../dist/cli.js");
const NAMES = ["chromium", "chromium-browser", "google-chrome"];
/** With these it makes no connection of its own. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function chromiumPath() {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

export function launchChromium() {
  const executablePath = chromiumPath();
  if (!executablePath) throw new Error("There is no Chromium on the PATH.");
  return chromium.launch({ executablePath, args: QUIET });
}

/** The built command, serving a store to the browser until it is killed. */
export async function startServer(store, { port = 0, flags = [], cli = CLI } = {}) {
  const args = [cli, "serve", "--json", "--port", String(port), "--store", store, ...flags];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  const closed = once(child, "close");
  const { url, inspector, token } = JSON.parse(
    await Promise.race([once(child.stdout, "data"), closed.then(() => "{}")]),
  );
  if (!url) throw new Error(`runledger serve exited with ${child.exitCode}.`);
  const kill = async () => {
    child.kill("SIGKILL");
    await closed;
  };
  return { url, inspector, token, port: Number(new URL(url).port), kill };
}
