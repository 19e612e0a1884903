import { existsSync, rmSync } from "node:fs";
import { messageOf, RunledgerError } from "@runledger/events";
import { projectionDamaged } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import { connect, isCorruption, isSqliteError, scrub, storeFailed, whenUnlocked } from "./connection.ts";
import type { Layout } from "./layout.ts";

const TABLES = `
  CREATE TABLE cursors (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    projector TEXT NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    hash TEXT NOT NULL,
    row_count INTEGER NOT NULL,
    checksum TEXT NOT NULL,
    UNIQUE (session, projector, version)
  ) STRICT;
  CREATE INDEX cursors_by_name ON cursors (name);

  CREATE TABLE snapshots (owner INTEGER PRIMARY KEY, value BLOB NOT NULL) STRICT;
  CREATE TABLE rows (owner INTEGER NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (owner, key)) STRICT;

  CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, until REAL NOT NULL) STRICT, WITHOUT ROWID;

  CREATE TABLE projectors (
    projector TEXT NOT NULL,
    version INTEGER NOT NULL,
    attended_until INTEGER NOT NULL,
    -- The uid of the last session that the backfill has listed, and null once it has listed them all.
    backfill_after TEXT,
    retired INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (projector, version)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE jobs (
    session TEXT NOT NULL,
    projector TEXT NOT NULL,
    version INTEGER NOT NULL,
    -- When it may next be claimed, which for a held job is the end of its lease. Null while it is idle.
    due INTEGER,
    -- When the oldest news that it has yet to serve came, and the first news since it was claimed.
    since INTEGER,
    again INTEGER,
    -- The holder stays after the job is done, and the epoch does not.
    holder TEXT,
    epoch INTEGER,
    lapses INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    PRIMARY KEY (session, projector, version)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX jobs_by_projector ON jobs (projector, version);
  CREATE INDEX due_jobs ON jobs (projector, version, since IS NULL, due) WHERE due IS NOT NULL;
  CREATE TABLE queue (id INTEGER PRIMARY KEY CHECK (id = 1), epoch INTEGER NOT NULL, position TEXT) STRICT;
  INSERT INTO queue VALUES (1, 0, NULL);

  CREATE TABLE chunks (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL) STRICT;
  CREATE TABLE chunk_holders (id INTEGER PRIMARY KEY, session TEXT NOT NULL UNIQUE) STRICT;
  CREATE TABLE chunk_uses (chunk INTEGER NOT NULL, holder INTEGER NOT NULL, PRIMARY KEY (chunk, holder))
    STRICT, WITHOUT ROWID;
  CREATE INDEX chunk_uses_by_holder ON chunk_uses (holder);
`;

const LAYOUT: Layout = {
  applicationId: 0x524c504a,
  migrations: [TABLES],
  disposable: true,
  // A commit that a power cut takes back is replayed.
  synchronous: "NORMAL",
  // An agent can go on without storing its projections, so a stalled process is not waited for long.
  lockWaitMs: 5000,
};

/** Picks the row of one projector, version and session. */
export const OWNED = "session = :session AND projector = :projector AND version = :version";

/** A store's methods, as they run on an open connection. */
export type Synchronous<Store> = {
  [K in keyof Store]: Store[K] extends (...args: infer Args) => Promise<infer Result>
    ? (...args: Args) => Result
    : never;
};

/** projections.db. It is opened on first use, and replaced by an empty one if SQLite finds it damaged. */
export class ProjectionFile {
  readonly #path: string;
  #opening: Promise<Database> | undefined;
  #closed = false;

  constructor(path: string) {
    this.#path = path;
  }

  /** Gives a function that runs work on statements which `prepare` makes once for each connection. */
  using<Statements>(prepare: (db: Database) => Statements): <T>(work: (statements: Statements) => T) => Promise<T> {
    const prepared = new WeakMap<Database, Statements>();
    return (work) =>
      this.#run((db) => {
        const statements = prepared.get(db) ?? prepare(db);
        prepared.set(db, statements);
        return work(statements);
      });
  }

  /** Whether it has yet to be made, so that a look-up need not make it. */
  get absent(): boolean {
    return !this.#closed && !this.#opening && !existsSync(this.#path);
  }

  async scrub(): Promise<void> {
    if (!this.absent) await this.#run((db) => scrub(db, LAYOUT));
  }

  async close(): Promise<void> {
    this.#closed = true;
    (await this.#opening?.catch(() => undefined))?.close();
  }

  async #run<T>(work: (db: Database) => T): Promise<T> {
    if (this.#closed) throw new RunledgerError("closed", "The ledger is closed.");
    this.#opening ??= connect(this.#path, LAYOUT, true);
    const opening = this.#opening;
    let db: Database | undefined;
    try {
      const opened = await opening;
      db = opened;
      // Another caller may have found the file damaged meanwhile, and closed it.
      return await whenUnlocked(LAYOUT, () => (opened.open ? work(opened) : this.#run(work)));
    } catch (error) {
      const damaged =
        isCorruption(error) || /^no such (table|column)/.test(isSqliteError(error) ? messageOf(error) : "");
      if (this.#opening === opening && (damaged || !db)) {
        this.#opening = undefined;
        db?.close();
        if (damaged) for (const suffix of ["", "-wal", "-shm"]) rmSync(this.#path + suffix, { force: true });
      }
      if (damaged) throw projectionDamaged(this.#path, error);
      throw isSqliteError(error) ? storeFailed(this.#path, error) : error;
    }
  }
}
