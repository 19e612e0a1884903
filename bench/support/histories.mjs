import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inChild } from "./child.mjs";
import { copyStore } from "./files.mjs";

/** A copy of a session of `length` steps, up to its measured stretch. Each length is built once, in `run.keep`. */
export async function historyOf(run, length, name) {
  const [folder, notes] = [join(run.keep, String(length)), join(run.keep, `${length}.json`)];
  if (!existsSync(notes)) {
    rmSync(folder, { recursive: true, force: true });
    writeFileSync(notes, JSON.stringify(await inChild("build", "history", folder, length)));
    run.progress(`built ${length} steps`);
  }
  return { ...JSON.parse(readFileSync(notes, "utf8")), folder: copyStore(folder, join(run.scratch, name)) };
}
