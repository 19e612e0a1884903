import type { Database } from "better-sqlite3";
import { perConnection } from "./connection.ts";
import { stalePagesInWal, zeroStaleBytes } from "./free-space.ts";

/** Checkpoint after this many frames. A short WAL is soon reused, and syncing a growing file takes twice as long. */
const MAX_FRAMES = 256;

type Progress = { busy: number; log: number; checkpointed: number };

const statements = perConnection((db) => {
  const mode = (name: string): (() => Progress | undefined) => {
    const statement = db.prepare<[], Progress>(`PRAGMA wal_checkpoint(${name})`);
    return () => statement.get();
  };
  return { look: mode("NOOP"), copy: mode("PASSIVE"), truncate: mode("TRUNCATE") };
});

export function pageBytesOf(db: Database): number {
  return Number(db.pragma("page_size", { simple: true }));
}

export function isCheckpointDue(db: Database): boolean {
  return (statements(db).look()?.log ?? 0) >= MAX_FRAMES;
}

/**
 * Runs a WAL checkpoint, then zeroes the stale bytes (see free-space.ts) in the pages that it copied and in `pages`.
 * Zeroing at every checkpoint leaves little for an erasure to write. `fd` is the database file. Returns `false` if
 * another connection is in the way.
 */
export function checkpoint(db: Database, fd: number, pages: readonly number[] = []): boolean {
  const version = (): unknown => db.pragma("data_version", { simple: true });
  const before = version();
  const progress = statements(db).copy();
  if (progress?.busy !== 0 || progress.checkpointed !== progress.log) return false;
  const pageBytes = pageBytesOf(db);
  const stale = [...stalePagesInWal(`${db.name}-wal`, progress.log, pageBytes), ...pages];
  if (stale.length === 0) return true;
  // Holding the write lock with nothing new in the WAL ensures that no other checkpoint writes these pages meanwhile.
  return db
    .transaction(() => {
      if (version() !== before) return false;
      zeroStaleBytes(fd, stale, pageBytes);
      return true;
    })
    .immediate();
}

/** Truncates the WAL. That also makes every connection drop its cached pages, which may hold stale bytes. */
export function emptyWal(db: Database): boolean {
  db.pragma("shrink_memory");
  return statements(db).truncate()?.busy === 0;
}
