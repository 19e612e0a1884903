import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RunledgerError } from "@runledger/events";
import type { Database } from "better-sqlite3";
import { loadDriver } from "./driver.ts";
import { type Layout, migrate, versionOf } from "./layout.ts";

/** In place of a path: a database that is gone once it is closed. */
export const IN_MEMORY = ":memory:";

// SQLite's own waiting blocks the event loop, so it gets a moment and the rest is waited out here.
const BUSY_TIMEOUT_MS = 25;

function sqliteCode(error: unknown): string {
  const code: unknown = error instanceof Error && "code" in error ? error.code : undefined;
  return typeof code === "string" && code.startsWith("SQLITE_") ? code : "";
}

/** Whether SQLite found the file itself damaged. */
export function isCorruption(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(sqliteCode(error));
}

/** Whether the error came from SQLite, and not from our code or the caller's. */
export function isSqliteError(error: unknown): boolean {
  return sqliteCode(error) !== "";
}

/** Whether the error, or its cause, is that another connection holds a lock. */
export function isBusy(error: unknown): boolean {
  return sqliteCode(error instanceof RunledgerError ? error.cause : error).startsWith("SQLITE_BUSY");
}

/** Runs `work`, and again while another connection holds the lock that it needs. */
export async function whenUnlocked<T>({ lockWaitMs }: Layout, work: () => T): Promise<T> {
  for (let deadline: number | undefined; ; await sleep(Math.random() * 4)) {
    try {
      return work();
    } catch (error) {
      deadline ??= performance.now() + lockWaitMs;
      if (!isBusy(error) || performance.now() > deadline) throw error;
    }
  }
}

export function storeFailed(path: string, cause: unknown): RunledgerError {
  return new RunledgerError("store_failed", `Cannot use ${path}: ${messageOf(cause)}.`, { cause });
}

function createOwnerOnly(path: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // SQLite gives its WAL and shared-memory files the mode of this one. An existing file must not be opened
    // here: closing any descriptor drops this process's locks on it.
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  } catch (error) {
    throw storeFailed(path, error);
  }
}

/** Opens a database in WAL mode. Several processes may do so at once, on a new file too. */
export async function connect(path: string, layout: Layout, create: boolean): Promise<Database> {
  const notFound = (): RunledgerError =>
    new RunledgerError("store_not_found", `There is no store at ${dirname(path)}. Check the location.`);
  if (create && path !== IN_MEMORY) createOwnerOnly(path);
  else if (!create && !existsSync(path)) throw notFound();

  const Sqlite = await loadDriver();
  const db = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS, fileMustExist: true });
  try {
    await whenUnlocked(layout, () => {
      const version = versionOf(db, layout);
      if (version === undefined && !create) throw notFound();
      db.pragma("journal_mode = WAL");
      // The system caches the file too, and the driver's 16 MB would only add to this process's memory.
      db.exec(`PRAGMA synchronous = ${layout.synchronous}; PRAGMA cache_size = -4000`);
      // Syncing a file that grows takes twice as long, and each process starts a new WAL, so it is soon written over.
      if (layout.synchronous === "FULL") db.exec("PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 256");
      if (version !== layout.migrations.length) migrate(db, layout);
    });
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/**
 * Leaves no byte of deleted content in the file or its WAL. `secure_delete` is not enough: a page that was split or
 * merged keeps stale copies of its cells, which only writing the file afresh removes.
 */
export async function scrub(db: Database, layout: Layout): Promise<void> {
  await whenUnlocked(layout, () => db.exec("VACUUM"));
  await whenUnlocked(layout, () => {
    if (db.pragma("wal_checkpoint(TRUNCATE)", { simple: true }) === 0) return;
    throw Object.assign(new Error("another connection keeps reading an old state of it"), { code: "SQLITE_BUSY" });
  });
}
