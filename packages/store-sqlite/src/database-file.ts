import type { Database } from "better-sqlite3";

/** Tells whether the database still holds what a write stored. It detects a WAL that was deleted or overwritten. */
export type WriteCheck = (db: Database) => boolean;

/** A shared, read-only or private database. `work` is synchronous, and is retried while the file is locked. */
export interface DatabaseFile {
  read<T>(work: (db: Database) => T): Promise<T>;
  /** Resolves only if the commit is in files that the next process to open the database will find. */
  write<T>(work: (db: Database) => T, isStored?: WriteCheck): Promise<T>;
  /** Removes every copy of deleted content. `false` means that a reader is in the way, and the scrub is postponed. */
  scrub(): Promise<boolean>;
  /** Copies the database as of one moment into the empty file at `path`. */
  copyTo(path: string): Promise<void>;
  close(): Promise<void>;
}
