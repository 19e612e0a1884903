import { existsSync } from "node:fs";
import { messageOf } from "@runledger/events";
import { ledgerClosed } from "@runledger/ledger";
import { projectionDamaged } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import { connect, IN_MEMORY, perConnection } from "./connection.ts";
import type { DatabaseFile } from "./database-file.ts";
import { isCorruption, isStorageError, storeFailed, whenUnlocked } from "./errors.ts";
import { createOwnerOnly, isReadOnly, removeDatabase } from "./files.ts";
import { openCopy, privateFile } from "./private-file.ts";
import { PROJECTIONS_LAYOUT } from "./projection-schema.ts";
import { FileReplaced, SharedFile } from "./shared-file.ts";

/** A store's methods, as they run on an open connection. */
export type Synchronous<Store> = {
  [K in keyof Store]: Store[K] extends (...args: infer Args) => Promise<infer Result>
    ? (...args: Args) => Result
    : never;
};

type Run<Statements> = <T>(work: (statements: Statements) => T) => Promise<T>;

const COPY_WAIT_MS = 250;
const MAX_REOPENS = 3;

/**
 * projections.db. It is opened on first use, reopened if another file takes its name, and replaced by an empty one if
 * SQLite finds it damaged. In a read-only folder, a private copy is used instead.
 */
export class ProjectionFile {
  readonly #path: string;
  #opening: Promise<DatabaseFile> | undefined;
  #isPrivate: boolean;
  #closed = false;

  constructor(path: string) {
    this.#path = path;
    this.#isPrivate = path === IN_MEMORY;
  }

  /** Returns `read` and `write`, which pass their work the statements that `prepare` makes once per connection. */
  using<Statements>(prepare: (db: Database) => Statements): Record<"read" | "write", Run<Statements>> {
    const statements = perConnection(prepare);
    return {
      read: (work) => this.#run((file) => file.read((db) => work(statements(db)))),
      write: (work) => this.#run((file) => file.write((db) => work(statements(db)))),
    };
  }

  /** True if the file does not exist yet, so that a look-up can answer without creating it. */
  get absent(): boolean {
    return !this.#closed && !this.#isPrivate && !existsSync(this.#path);
  }

  async scrub(): Promise<boolean> {
    return this.absent || this.#run((file) => file.scrub());
  }

  async close(): Promise<void> {
    this.#closed = true;
    const opening = this.#opening;
    this.#opening = undefined;
    await (await opening?.catch(() => undefined))?.close();
  }

  async #open(): Promise<DatabaseFile> {
    const [path, layout] = [this.#path, PROJECTIONS_LAYOUT];
    const empty = async (): Promise<DatabaseFile> => privateFile(await connect(IN_MEMORY, layout, true));
    if (this.#isPrivate) return empty();
    this.#isPrivate = isReadOnly(path);
    // If the file cannot be copied, start empty: projections are rebuilt by replay.
    if (this.#isPrivate) return whenUnlocked(COPY_WAIT_MS, () => openCopy(path, layout)).catch(empty);
    createOwnerOnly(path);
    return SharedFile.open(path, layout, true);
  }

  async #run<T>(work: (file: DatabaseFile) => Promise<T>, reopens = 0): Promise<T> {
    if (this.#closed) throw ledgerClosed();
    this.#opening ??= this.#open();
    const opening = this.#opening;
    let file: DatabaseFile | undefined;
    try {
      file = await opening;
      return await work(file);
    } catch (error) {
      const damaged =
        isCorruption(error) || /^no such (table|column)/.test(isStorageError(error) ? messageOf(error) : "");
      // Another caller may have found the file damaged meanwhile, and closed it.
      const replaced = error instanceof FileReplaced || (file !== undefined && this.#opening !== opening);
      if (this.#opening === opening && (damaged || replaced || !file)) {
        this.#opening = undefined;
        if (damaged && !this.#isPrivate) removeDatabase(this.#path);
        await file?.close();
      }
      if (replaced && reopens < MAX_REOPENS) return this.#run(work, reopens + 1);
      if (damaged) throw projectionDamaged(this.#path, error);
      throw isStorageError(error) || replaced ? storeFailed(this.#path, error) : error;
    }
  }
}
