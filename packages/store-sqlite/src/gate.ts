import { existsSync, lchownSync, lstatSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Database, Statement } from "better-sqlite3";
import { type Driver, openFile } from "./connection.ts";
import { busy } from "./errors.ts";
import { createOwnerOnly, identityOf } from "./files.ts";

/** Readers share the gate with one writer. Opening and closing are exclusive: they may reset or delete the WAL. */
export type GateMode = "read" | "write" | "exclusive";

interface Lock {
  db: Database;
  path: string;
  identity: string | undefined;
  statements: Record<"read" | "look" | "write" | "exclusive" | "leave", Statement>;
}

/**
 * A second lock on a database, held on an empty SQLite file outside the store's folder. POSIX drops a process's locks
 * on a file when any of its threads closes that file, so an agent that greps its own store loses SQLite's locks, even
 * in the middle of a commit. Like those locks, this one ends with its process. If the lock file cannot be created, the
 * gate does nothing.
 */
export class Gate {
  readonly #open: () => Lock | undefined;
  #lock: Lock | undefined;
  #isOpen = false;

  constructor(Driver: Driver, database: string) {
    const [name, { uid }] = [`${identityOf(database)}.lock`, statSync(database)];
    this.#open = () => openLock(Driver, name, uid);
  }

  pass<T>(mode: GateMode, work: () => T): T {
    const lock = this.#enter(mode) ?? this.#enter(mode);
    if (!lock && !this.#isOpen) throw busy("its lock file keeps being removed");
    try {
      return work();
    } finally {
      if (lock?.db.open) lock.statements.leave.run();
    }
  }

  /** Closes a lock file that was removed, as by a cleaner of temporary files. The next `pass` makes a new one. */
  refresh(): void {
    if (this.#lock && identityOf(this.#lock.path) !== this.#lock.identity) this.close();
  }

  /** Deletes the lock file. Only the last process to close the database may, while it holds the gate exclusively. */
  remove(): void {
    if (this.#lock) rmSync(this.#lock.path, { force: true });
  }

  close(): void {
    this.#lock?.db.close();
    this.#lock = undefined;
    this.#isOpen = false;
  }

  #enter(mode: GateMode): Lock | undefined {
    if (!this.#isOpen) this.#lock = this.#open();
    this.#isOpen = true;
    const lock = this.#lock;
    if (!lock) return undefined;
    lock.statements[mode].run();
    try {
      if (mode === "read") lock.statements.look.get();
      // The last process to close removes the lock file along with the WAL. A process that has lost its WAL reconnects
      // in exclusive mode, so only that mode needs to check that the file is still there.
      if (mode !== "exclusive" || identityOf(lock.path) === lock.identity) return lock;
    } catch (error) {
      lock.statements.leave.run();
      throw error;
    }
    this.close();
    return undefined;
  }
}

function openLock(Driver: Driver, name: string, owner: number): Lock | undefined {
  // On Windows a lock belongs to its handle, and is not lost.
  const user = process.geteuid?.();
  if (user !== 0 && user !== owner) return undefined;
  // Every process must find the same file, whatever its TMPDIR.
  const folder = join(existsSync("/dev/shm") ? "/dev/shm" : "/tmp", `runledger-${owner}`);
  const path = join(folder, name);
  let identity: string | undefined;
  try {
    if (mkdirSync(folder, { recursive: true, mode: 0o700 }) && user !== owner) lchownSync(folder, owner, -1);
    const stats = lstatSync(folder);
    if (!stats.isDirectory() || stats.uid !== owner || (stats.mode & 0o077) !== 0) return undefined;
    createOwnerOnly(path);
    if (user !== owner) lchownSync(path, owner, -1);
    identity = identityOf(path);
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ENOENT" && existsSync(folder))
      throw busy("its lock file was removed");
    return undefined;
  }
  try {
    const db = openFile(Driver, path, false, (opened) => opened.pragma("journal_mode = MEMORY"));
    const statements = {
      read: db.prepare("BEGIN"),
      look: db.prepare("PRAGMA schema_version"),
      write: db.prepare("BEGIN IMMEDIATE"),
      exclusive: db.prepare("BEGIN EXCLUSIVE"),
      leave: db.prepare("ROLLBACK"),
    };
    return { db, path, identity, statements };
  } catch (error) {
    throw identityOf(path) === identity ? error : busy("its lock file was removed");
  }
}
