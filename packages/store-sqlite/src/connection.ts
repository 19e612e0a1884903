import { dirname } from "node:path";
import { RunledgerError } from "@runledger/events";
import type Sqlite from "better-sqlite3";
import type { Database } from "better-sqlite3";
import { loadDriver } from "./driver.ts";
import { whenUnlocked } from "./errors.ts";
import { createOwnerOnly } from "./files.ts";
import { type Layout, migrate, versionOf } from "./layout.ts";

/** In place of a path: a database that is gone once it is closed. */
export const IN_MEMORY = ":memory:";

// SQLite's busy timeout blocks the event loop, so it is kept short. `whenUnlocked` does the rest of the waiting.
const BUSY_TIMEOUT_MS = 25;

export type Driver = typeof Sqlite;

export function storeNotFound(path: string): RunledgerError {
  return new RunledgerError("store_not_found", `There is no store at ${dirname(path)}. Check the location.`);
}

/** Opens an existing file, and runs `prepare` on it. If that fails, it is closed again. */
export function openFile(Driver: Driver, path: string, readonly: boolean, prepare: (db: Database) => void): Database {
  const db = new Driver(path, { timeout: BUSY_TIMEOUT_MS, fileMustExist: true, readonly });
  try {
    prepare(db);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** A connection takes its locks, and opens the WAL, when it first reads. */
export function startReading(db: Database): void {
  db.pragma("schema_version");
}

/** Checks that the file is runledger's, and puts it in WAL mode. Several processes may do so at once. */
export function configure(db: Database, layout: Layout, create: boolean): void {
  if (versionOf(db, layout) === undefined && !create) throw storeNotFound(db.name);
  db.pragma("journal_mode = WAL");
  // The operating system caches the file too, so the driver's default cache of 16 MB would only waste memory.
  db.exec(`PRAGMA synchronous = ${layout.synchronous}; PRAGMA cache_size = -4000; PRAGMA secure_delete = ON`);
  if (layout.synchronous === "FULL") db.pragma("fullfsync = ON");
  startReading(db);
}

/** Opens and migrates a database that no other process uses, so that it needs none of `SharedFile`'s checks. */
export async function connect(path: string, layout: Layout, create: boolean): Promise<Database> {
  if (create && path !== IN_MEMORY) createOwnerOnly(path);
  const Driver = await loadDriver();
  return whenUnlocked(layout.lockWaitMs, () =>
    openFile(Driver, path, false, (db) => {
      configure(db, layout, create);
      migrate(db, layout);
    }),
  );
}

/** Caches prepared statements per connection, because a file may be reopened at any time. */
export function perConnection<Statements>(prepare: (db: Database) => Statements): (db: Database) => Statements {
  const prepared = new WeakMap<Database, Statements>();
  return (db) => {
    const statements = prepared.get(db) ?? prepare(db);
    prepared.set(db, statements);
    return statements;
  };
}
