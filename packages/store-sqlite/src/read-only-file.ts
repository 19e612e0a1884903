import { existsSync } from "node:fs";
import { Lock } from "@runledger/events";
import type { Database } from "better-sqlite3";
import { copySnapshot } from "./backup.ts";
import { type Driver, storeNotFound } from "./connection.ts";
import type { DatabaseFile } from "./database-file.ts";
import { loadDriver } from "./driver.ts";
import { isStorageError, storeFailed, whenUnlocked } from "./errors.ts";
import { type Layout, versionOf } from "./layout.ts";
import { openCopy, stateOf } from "./private-file.ts";
import { WalConnection } from "./wal-connection.ts";

/**
 * A database that this process may not write. SQLite can read it in place only while its WAL and `-shm` file are there,
 * as when a writer has it open. Otherwise a copy is read, until the original changes.
 */
export class ReadOnlyFile implements DatabaseFile {
  readonly #Driver: Driver;
  readonly #path: string;
  readonly #layout: Layout;
  readonly #lock = new Lock();
  #connection: WalConnection | undefined;
  #copy: { file: DatabaseFile; state: string } | undefined;

  static async open(path: string, layout: Layout): Promise<ReadOnlyFile> {
    const file = new ReadOnlyFile(await loadDriver(), path, layout);
    await file.read(() => undefined);
    return file;
  }

  private constructor(Driver: Driver, path: string, layout: Layout) {
    this.#Driver = Driver;
    this.#path = path;
    this.#layout = layout;
  }

  read<T>(work: (db: Database) => T): Promise<T> {
    return this.#using((source) => (source instanceof WalConnection ? work(source.db) : source.read(work)));
  }

  write(): Promise<never> {
    return Promise.reject(storeFailed(this.#path, "it is read-only"));
  }

  scrub(): Promise<never> {
    return this.write();
  }

  copyTo(target: string): Promise<void> {
    return this.#using((source) =>
      source instanceof WalConnection
        ? copySnapshot(this.#Driver, this.#path, target, async (begin) => ({
            source: begin(),
            isSound: () => source.isSound,
          }))
        : source.copyTo(target),
    );
  }

  close(): Promise<void> {
    return this.#lock.run(() => this.#release());
  }

  #using<T>(work: (source: WalConnection | DatabaseFile) => T | Promise<T>): Promise<T> {
    return this.#lock.run(() => whenUnlocked(this.#layout.lockWaitMs, async () => work(await this.#source())));
  }

  async #source(): Promise<WalConnection | DatabaseFile> {
    if (this.#connection?.isSound) return this.#connection;
    if (this.#copy && this.#copy.state === stateOf(this.#path)) return this.#copy.file;
    await this.#release();
    this.#connection = this.#connect();
    if (this.#connection) return this.#connection;
    const state = stateOf(this.#path);
    this.#copy = { file: await openCopy(this.#path, this.#layout), state };
    return this.#copy.file;
  }

  #connect(): WalConnection | undefined {
    // If a reader created these files, they would belong to its user and lock the store's owner out.
    if (!existsSync(`${this.#path}-wal`) || !existsSync(`${this.#path}-shm`)) return undefined;
    try {
      const connection = new WalConnection(this.#Driver, this.#path, true, (db) => {
        if (versionOf(db, this.#layout) === undefined) throw storeNotFound(this.#path);
      });
      if (versionOf(connection.db, this.#layout) === this.#layout.migrations.length) return connection;
      // An older file must be migrated, which only a copy can be.
      connection.abandon();
      return undefined;
    } catch (error) {
      if (isStorageError(error)) return undefined;
      throw error;
    }
  }

  async #release(): Promise<void> {
    const [connection, copy] = [this.#connection, this.#copy];
    [this.#connection, this.#copy] = [undefined, undefined];
    connection?.abandon();
    await copy?.file.close();
  }
}
