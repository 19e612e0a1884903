import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./files.mjs";

const FOLDER = join(ROOT, "bench/peers");
const WAL_NORMAL = "no (WAL, NORMAL)";

export const PEERS = [
  { name: "pi", module: "peers/pi", synced: "no (appended file)" },
  { name: "Mastra", module: "peers/mastra", synced: WAL_NORMAL },
  { name: "LangGraph, delta", module: "peers/langgraph", options: { delta: true }, synced: WAL_NORMAL },
  { name: "LangGraph, default", module: "peers/langgraph", options: { delta: false }, synced: WAL_NORMAL },
];

const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

/** Installs the peers unless their lockfile is as it was last time, and gives their versions. No install script runs. */
export function installPeers() {
  const [lock, installed] = [read(join(FOLDER, "package-lock.json")), join(FOLDER, "node_modules/.installed")];
  if (read(installed) !== lock) {
    execSync("npm ci --ignore-scripts --no-audit --no-fund --loglevel=error", { cwd: FOLDER, stdio: ["ignore", 2, 2] });
    writeFileSync(installed, lock);
  }
  const { zod: _, ...versions } = JSON.parse(read(join(FOLDER, "package.json"))).dependencies;
  return versions;
}
