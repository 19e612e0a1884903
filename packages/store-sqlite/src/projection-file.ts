import { existsSync, rmSync } from "node:fs";
import { messageOf } from "@runledger/events";
import { ledgerClosed } from "@runledger/ledger";
import { projectionDamaged } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import { connect, isCorruption, isSqliteError, scrub, storeFailed, whenUnlocked } from "./connection.ts";
import { PROJECTIONS_LAYOUT } from "./projection-schema.ts";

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
    if (!this.absent) await this.#run((db) => scrub(db, PROJECTIONS_LAYOUT));
  }

  async close(): Promise<void> {
    this.#closed = true;
    (await this.#opening?.catch(() => undefined))?.close();
  }

  async #run<T>(work: (db: Database) => T): Promise<T> {
    if (this.#closed) throw ledgerClosed();
    this.#opening ??= connect(this.#path, PROJECTIONS_LAYOUT, true);
    const opening = this.#opening;
    let db: Database | undefined;
    try {
      const opened = await opening;
      db = opened;
      // Another caller may have found the file damaged meanwhile, and closed it.
      return await whenUnlocked(PROJECTIONS_LAYOUT, () => (opened.open ? work(opened) : this.#run(work)));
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
