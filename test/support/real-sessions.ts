import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "vitest";

const FOLDER = resolve(import.meta.dirname, "../../../shared/sessions");

/** The paths of some real transcripts, or `undefined` if they are not beside the checkout. */
export function realSessions(...paths) {
  const files = paths.map((path) => join(FOLDER, path));
  return files.every((file) => existsSync(file)) ? files : undefined;
}

/** The paths of the long real transcripts, which are gzipped, or `undefined` if they are not beside the checkout. */
export function longSessions() {
  const manifest = join(FOLDER, "../long-sessions/manifest.json");
  if (!existsSync(manifest)) return undefined;
  return JSON.parse(readFileSync(manifest, "utf8")).map(({ path }) => join(manifest, "..", path));
}

/** Runs `body` for each real transcript in the manifest beside the checkout, or says that there is none and skips. */
export function forEachRealSession(title, body) {
  const manifest = join(FOLDER, "manifest.json");
  if (!existsSync(manifest)) {
    console.warn(`Skipping the tests on real transcripts: there is no ${manifest}.`);
    test.skip(`each real transcript ${title}`, () => {});
    return;
  }
  for (const file of JSON.parse(readFileSync(manifest, "utf8"))) {
    test(`${file.path} ${title}`, () => body({ ...file, file: join(FOLDER, file.path) }), 600_000);
  }
}
