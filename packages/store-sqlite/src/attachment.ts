import type { Database } from "better-sqlite3";
import { type Driver, openFile, startReading } from "./connection.ts";
import { busy } from "./errors.ts";
import { identityOf } from "./files.ts";
import { HeldLocks, openDescriptors, watchName } from "./held-locks.ts";

/** A connection, with the WAL and the `-shm` file that it opened and the locks that it took. */
export class Attachment {
  readonly db: Database;
  /** It only reads, so it cannot checkpoint or delete anything, and while it is open `db` cannot do so in closing. */
  readonly #guard: Database;
  readonly #hasWal: () => boolean;
  readonly #hasIndex: () => boolean;
  readonly #locks: HeldLocks | undefined;

  /** `prepare` must read from the database. */
  constructor(Driver: Driver, path: string, readonly: boolean, prepare: (db: Database) => void) {
    this.db = openFile(Driver, path, readonly, prepare);
    try {
      this.#guard = openFile(Driver, path, true, startReading);
    } catch (error) {
      this.db.close();
      throw error;
    }
    const wal = identityOf(`${path}-wal`);
    const index = identityOf(`${path}-shm`);
    const descriptors = openDescriptors();
    // SQLite shares one `-shm` file among a process's connections, even after another process has deleted it.
    if (!wal || !index || descriptors?.has(index) === false) {
      this.abandon();
      throw busy("another connection of this process still has its deleted WAL open");
    }
    this.#hasWal = watchName(`${path}-wal`, wal, descriptors?.get(wal));
    this.#hasIndex = watchName(`${path}-shm`, index, descriptors?.get(index));
    this.#locks = HeldLocks.find(descriptors?.get(identityOf(path) ?? ""), descriptors?.get(index));
  }

  get hasWal(): boolean {
    return this.#hasWal();
  }

  get hasIndex(): boolean {
    return this.#hasIndex();
  }

  /** While it does, no SQLite deletes or resets its files. Where the system does not tell, this is false. */
  get hasLocks(): boolean {
    return this.#locks?.areHeld === true;
  }

  get hasLostLocks(): boolean {
    return this.#locks?.areHeld === false;
  }

  /** Another connection of this process had lost the locks, and SQLite takes none while it counts that one's. */
  get neverHadLocks(): boolean {
    return !this.#locks && HeldLocks.areShown;
  }

  /** Whether other processes see what this connection sees, and know that it is there. */
  get isSound(): boolean {
    return !this.hasLostLocks && this.hasWal && this.hasIndex;
  }

  /** Closes as SQLite does: the last connection checkpoints, and deletes whatever has the WAL's name. */
  close(): void {
    this.#guard.close();
    this.abandon();
  }

  /** Closes, and leaves every file as it is. */
  abandon(): void {
    this.db.close();
    this.#guard.close();
    this.#locks?.close();
  }
}
