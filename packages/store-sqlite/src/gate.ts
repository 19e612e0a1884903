import { existsSync, lchownSync, lstatSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Database, Statement } from "better-sqlite3";
import { type Driver, openFile } from "./connection.ts";
import { busy } from "./errors.ts";
import { createOwnerOnly, identityOf } from "./files.ts";

/** Readers pass beside one writer. Opening and closing may reset or delete the WAL's files, so they pass alone. */
export type Passage = "read" | "write" | "alone";

interface Lock {
  db: Database;
  path: string;
  identity: string | undefined;
  statements: Record<"read" | "look" | "write" | "alone" | "leave", Statement>;
}

/**
 * A second lock on a database, on an empty file far from its folder. A process loses its POSIX locks on a file when any
 * of its threads closes that file, even in the middle of a commit, and whatever reads the folder does so. Like SQLite's
 * own locks, this one ends with its process. Where the file cannot be made, those are all there is.
 */
export class Gate {
  readonly #open: () => Lock | undefined;
  #lock: Lock | undefined;
  #isOpen = false;

  constructor(Driver: Driver, database: string) {
    const [name, { uid }] = [`${identityOf(database)}.lock`, statSync(database)];
    this.#open = () => openLock(Driver, name, uid);
  }

  pass<T>(passage: Passage, work: () => T): T {
    const lock = this.#enter(passage) ?? this.#enter(passage);
    if (!lock && !this.#isOpen) throw busy("its lock file keeps being removed");
    try {
      return work();
    } finally {
      if (lock?.db.open) lock.statements.leave.run();
    }
  }

  /** Follows a file that something else has removed, such as a cleaner of temporary files. */
  refresh(): void {
    if (this.#lock && identityOf(this.#lock.path) !== this.#lock.identity) this.close();
  }

  /** For the last process to close the database, while it passes alone. */
  remove(): void {
    if (this.#lock) rmSync(this.#lock.path, { force: true });
  }

  close(): void {
    this.#lock?.db.close();
    this.#lock = undefined;
    this.#isOpen = false;
  }

  #enter(passage: Passage): Lock | undefined {
    if (!this.#isOpen) this.#lock = this.#open();
    this.#isOpen = true;
    const lock = this.#lock;
    if (!lock) return undefined;
    lock.statements[passage].run();
    try {
      if (passage === "read") lock.statements.look.get();
      // The last process to close removes the file with the WAL, and whoever has lost its WAL passes alone next.
      if (passage !== "alone" || identityOf(lock.path) === lock.identity) return lock;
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
      alone: db.prepare("BEGIN EXCLUSIVE"),
      leave: db.prepare("ROLLBACK"),
    };
    return { db, path, identity, statements };
  } catch (error) {
    throw identityOf(path) === identity ? error : busy("its lock file was removed");
  }
}
