import { fsync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import type { Remnant } from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { checkpoint, emptyWal, pageBytesOf } from "./checkpoint.ts";
import type { DatabaseFile } from "./database-file.ts";
import { busy, isBusy, whenUnlocked } from "./errors.ts";
import { stalePagesInFile } from "./free-space.ts";
import { SCRUBS_TABLE } from "./layout.ts";

const PAGES_AT_ONCE = 512;

/**
 * Release 0.1.0 did not zero what it freed, so its files are vacuumed once. The format version stays the same, and the
 * `scrubs` table shows that this was done.
 */
export function rewriteIfOld(db: Database): void {
  if (hasScrubsTable(db)) return;
  db.exec("VACUUM");
  db.transaction(() => hasScrubsTable(db) || db.exec(SCRUBS_TABLE)).immediate();
}

export function hasScrubsTable(db: Database): boolean {
  return db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'scrubs'").get() !== undefined;
}

/** How many scrubs were asked for and are not done. */
export function scrubsDue(db: Database): number {
  return hasScrubsTable(db) ? (db.prepare<[], number>("SELECT due FROM scrubs").pluck().get() ?? 0) : 0;
}

/**
 * Leaves no byte of deleted content in the file, whose descriptor is `fd`, or in its WAL. It reads the whole file, and
 * writes only over stale bytes. It gives `false` if a reader holds on to an older state for longer than `waitMs`.
 */
export async function scrub(file: DatabaseFile, fd: number, waitMs: number): Promise<boolean> {
  const flush = (pages: number[]): Promise<void> =>
    whenUnlocked(waitMs, async () => {
      if (!(await file.write((db) => checkpoint(db, fd, pages) && emptyWal(db)))) throw busy("it is being read");
    });
  const [due, pageBytes] = await file.read((db) => [scrubsDue(db), pageBytesOf(db)] as const);
  try {
    await flush([]);
    const stale = await stalePagesInFile(fd, pageBytes);
    // Flush at least once: a writer may have moved stale bytes into the WAL, where the scan did not see them.
    do {
      await flush(stale.splice(0, PAGES_AT_ONCE));
      await setImmediate();
    } while (stale.length > 0);
  } catch (error) {
    if (isBusy(error)) return false;
    throw error;
  }
  await promisify(fsync)(fd);
  if (due > 0) await file.write((db) => db.prepare("UPDATE scrubs SET due = 0 WHERE due = ?").run(due));
  return true;
}

/** Records that a scrub is due. Any process that has the file open does it once the readers have left. */
export function postponeScrub(db: Database): void {
  db.exec("UPDATE scrubs SET due = due + 1");
}

export function pinnedWal(name: string): Remnant {
  return {
    code: "pinned-wal",
    message:
      `Another connection is reading an older state of ${name}, so the old bytes are still in that file or its WAL. ` +
      "Once it has finished, any process that has the store open, or the next to open it, removes them.",
  };
}
