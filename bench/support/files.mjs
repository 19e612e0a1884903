import { closeSync, cpSync, fsyncSync, openSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/cli.js");

const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));

export const bytesIn = (folder) => filesIn(folder).reduce((bytes, path) => bytes + statSync(path).size, 0);

/** Writes a folder's files out, or their write-back would slow the syncs that are measured next. */
export function flush(folder) {
  for (const path of filesIn(folder)) {
    const file = openSync(path, "r+");
    fsyncSync(file);
    closeSync(file);
  }
}

export function copyStore(from, to) {
  cpSync(from, to, { recursive: true });
  flush(to);
  return to;
}
