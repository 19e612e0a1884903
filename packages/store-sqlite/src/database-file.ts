import type { Database } from "better-sqlite3";

/** Tells whether the database holds what a write has stored. */
export type Witness = (db: Database) => boolean;

/** A database, however it is reached. Work on it is synchronous, and runs again while another process has the lock. */
export interface DatabaseFile {
  read<T>(work: (db: Database) => T): Promise<T>;
  /** It resolves only if the commit is where the next process will find it. */
  write<T>(work: (db: Database) => T, witness?: Witness): Promise<T>;
  /** Removes every copy of deleted content. With `false`, a reader is in the way, and it is done once that has left. */
  scrub(): Promise<boolean>;
  /** Copies the database as of one moment into the empty file at `path`. */
  copyTo(path: string): Promise<void>;
  close(): Promise<void>;
}
