import type { Database } from "better-sqlite3";
import { perConnection } from "./connection.ts";
import { stalePagesInWal, zeroStaleBytes } from "./free-space.ts";

/** Syncing a file that grows takes twice as long, so the WAL is kept short, and is soon written over. */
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
 * Copies the WAL into the database, whose descriptor is `fd`, and zeroes the stale bytes in those pages and in `pages`.
 * Doing that as they arrive leaves an erasure little to write. It gives `false` if another connection is in the way.
 */
export function checkpoint(db: Database, fd: number, pages: readonly number[] = []): boolean {
  const version = (): unknown => db.pragma("data_version", { simple: true });
  const before = version();
  const progress = statements(db).copy();
  if (progress?.busy !== 0 || progress.checkpointed !== progress.log) return false;
  const pageBytes = pageBytesOf(db);
  const stale = [...stalePagesInWal(`${db.name}-wal`, progress.log, pageBytes), ...pages];
  if (stale.length === 0) return true;
  // With the write lock held and nothing new in the WAL, no checkpoint has anything to write.
  return db
    .transaction(() => {
      if (version() !== before) return false;
      zeroStaleBytes(fd, stale, pageBytes);
      return true;
    })
    .immediate();
}

/** Cuts the WAL to nothing, and has every connection drop the pages that it has cached, stale bytes and all. */
export function emptyWal(db: Database): boolean {
  db.pragma("shrink_memory");
  return statements(db).truncate()?.busy === 0;
}
