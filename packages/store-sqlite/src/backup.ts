import { randomUUID } from "node:crypto";
import { open, readdir, rename, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { RunledgerError } from "@runledger/events";
import type { Database } from "better-sqlite3";
import { type Driver, openFile, startReading } from "./connection.ts";
import type { DatabaseFile } from "./database-file.ts";
import { storeFailed } from "./errors.ts";
import { createOwnerOnly, removeDatabase } from "./files.ts";

const PAGES_AT_ONCE = 256;
const MAX_TRIES = 5;

/** A connection in a read transaction. `isSound` is false once it has lost the locks that protect what it reads. */
interface Snapshot {
  source: Database;
  isSound(): boolean;
}

/** Copies a database a few pages at a time, while writers go on. `take` calls `begin` once opening is safe. */
export async function copySnapshot(
  Driver: Driver,
  path: string,
  target: string,
  take: (begin: () => Database) => Promise<Snapshot>,
): Promise<void> {
  // Outside a transaction, the copy would start over at each commit of another connection.
  const begin = (): Database => openFile(Driver, path, true, (db) => startReading(db.exec("BEGIN")));
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { source, isSound } = await take(begin);
    try {
      await source.backup(target, { progress: () => PAGES_AT_ONCE });
      if (isSound()) return;
    } catch (error) {
      if (isSound()) throw error;
    } finally {
      source.close();
    }
  }
  throw storeFailed(path, "this process keeps reading its files during the backup. Run `runledger backup` instead");
}

/** Writes a copy of the file at `target`, which appears only once it is whole and synced. It gives the copy's size. */
export async function backUp(file: DatabaseFile, target: string): Promise<number> {
  // SQLite would apply an existing WAL to the copy, and existing projections would belong to another ledger.
  const folder = dirname(target);
  if ((await readdir(folder).catch(() => [])).some((name) => /^(ledger|projections)\.db/.test(name)))
    throw new RunledgerError("invalid_input", `${folder} holds a store already. Back up into a new folder.`);
  const partial = join(folder, `partial-${randomUUID()}.db`);
  createOwnerOnly(partial);
  try {
    await file.copyTo(partial);
    await sync(partial, "r+");
    const { size } = await stat(partial);
    await rename(partial, target);
    if (process.platform !== "win32") await sync(folder, "r");
    return size;
  } finally {
    removeDatabase(partial);
  }
}

async function sync(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}
