import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { scratch } from "../ledger/support.ts";
import { CLI } from "./cli.ts";

/** The dist folder of a copy of the built package that has its dependencies and none of its optional peers. */
export function withoutPeers() {
  const [root, folder] = [dirname(dirname(CLI)), scratch()];
  for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(folder, name), { recursive: true });
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(join(root, "node_modules", name), join(folder, "node_modules", name));
  }
  return join(folder, "dist");
}
