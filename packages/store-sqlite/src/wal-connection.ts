import type { Database } from "better-sqlite3";
import { type Driver, openFile, startReading } from "./connection.ts";
import { busy } from "./errors.ts";
import { identityOf } from "./files.ts";
import { HeldLocks, openDescriptors, watchName } from "./held-locks.ts";

/** A connection that can tell whether it still has its locks, and the WAL and `-shm` file that it opened. */
export class WalConnection {
  readonly db: Database;
  /**
   * A second, read-only connection. SQLite checkpoints and deletes the WAL when the last connection closes. Closing
   * this one last prevents that, because it cannot write.
   */
  readonly #guard: Database;
  readonly #hasWal: () => boolean;
  readonly #hasIndex: () => boolean;
  readonly #locks: HeldLocks | undefined;

  /** `prepare` must read from the database, because SQLite opens the WAL and takes its locks on the first read. */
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

  /** While the locks are held, no other process deletes or resets the WAL. False where the system cannot tell. */
  get hasLocks(): boolean {
    return this.#locks?.areHeld === true;
  }

  get hasLostLocks(): boolean {
    return this.#locks?.areHeld === false;
  }

  /**
   * True if SQLite took no locks when this connection opened. That happens when another connection of this process has
   * lost its locks, because SQLite believes that the process still holds them.
   */
  get neverHadLocks(): boolean {
    return !this.#locks && HeldLocks.areShown;
  }

  /** Whether other processes see what this connection sees, and know that it is there. */
  get isSound(): boolean {
    return !this.hasLostLocks && this.hasWal && this.hasIndex;
  }

  /** Closes normally: the last connection checkpoints, and deletes whichever file has the WAL's name. */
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
