import { closeSync, existsSync, fstatSync, openSync, realpathSync, rmSync } from "node:fs";
import { Lock } from "@runledger/events";
import type { Database } from "better-sqlite3";
import { copySnapshot } from "./backup.ts";
import { checkpoint, emptyWal, isCheckpointDue } from "./checkpoint.ts";
import { configure, type Driver, storeNotFound } from "./connection.ts";
import type { DatabaseFile, WriteCheck } from "./database-file.ts";
import { loadDriver } from "./driver.ts";
import { busy, isBusy, isStorageError, storeFailed, whenUnlocked } from "./errors.ts";
import { identityIn, identityOf, revisionOf } from "./files.ts";
import { Gate } from "./gate.ts";
import { isIndexHeld } from "./held-locks.ts";
import { type Layout, migrate, versionOf } from "./layout.ts";
import { hasScrubsTable, postponeScrub, rewriteIfOld, scrub, scrubsDue } from "./scrub.ts";
import { WalConnection } from "./wal-connection.ts";

/** The period of background upkeep. The WAL is emptied after one or two ticks without a write from this process. */
const TICK_MS = 500;
/** How long a scrub waits for readers, and a close for the gate. */
const [SCRUB_WAIT_MS, CLOSE_WAIT_MS] = [1000, 100];
const MAX_REREADS = 3;
/** For this long after a full check, a read skips the gate and checks only the locks, which is five times as fast. */
const TRUST_MS = 5;

/** The file is no longer the one that was opened. */
export class FileReplaced extends Error {}

/** One per path, because SQLite retakes lost locks only after all of a process's connections have closed. */
const opened = new Map<string, SharedFile>();

/** Runs at exit. The driver's own close would bypass the gate, and might delete another process's WAL. */
function closeAll(): void {
  for (const file of opened.values()) file.closeNow();
}

/**
 * A database that other processes use too. SQLite relies on POSIX locks, which this process loses whenever anything in
 * it opens and closes the database's files. Other processes then think that it has gone, and may delete the WAL that it
 * is using. So work runs inside a `Gate`, after a check that the connection still has its files and its locks. If it
 * does not, the database is reopened first.
 */
export class SharedFile implements DatabaseFile {
  readonly #Driver: Driver;
  readonly #path: string;
  readonly #layout: Layout;
  readonly #gate: Gate;
  /** Stays open until the last `close`, because closing it would drop SQLite's locks. */
  readonly #fd: number;
  readonly #identity: string;
  readonly #timer = setInterval(() => void this.#tick(), TICK_MS).unref();
  readonly #scrubbing = new Lock();
  #users = 0;
  #connection: WalConnection | undefined;
  /**
   * `#revision` is the file's revision as last seen. `#verified` is the revision at which the file was last known to
   * hold this process's latest write. When they differ, `#lastWriteCheck` looks for that write again.
   */
  #revision: string | undefined;
  #verified: string | undefined;
  #lastWriteCheck: WriteCheck | undefined;
  #activity: "none" | "writing" | "resting" = "none";
  #checkedAt = -Infinity;
  /** Once this process has lost its locks, it is likely to again, and its reads pass the gate too. */
  #losesLocks = false;
  #isTicking = false;
  #failure: Error | undefined;

  /** The file must exist. Without `create`, it must hold a store. Each open needs a close of its own. */
  static async open(given: string, layout: Layout, create: boolean): Promise<SharedFile> {
    const Driver = await loadDriver();
    const path = realpathSync(given);
    const known = opened.get(path);
    if (known) quietly(() => known.#checkIdentity());
    const file = opened.get(path) ?? new SharedFile(Driver, path, layout);
    file.#users++;
    try {
      const version = await file.read((db) => versionOf(db, layout));
      if (version === undefined && !create) throw storeNotFound(given);
      if (version !== layout.migrations.length) await file.write((db) => migrate(db, layout));
      // If the disk has no room for the rewrite, the store is still usable. A scrub tries again, and reports the error.
      await file.#rewriteIfOld().catch(ifStorageError);
      return file;
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  private constructor(Driver: Driver, path: string, layout: Layout) {
    this.#Driver = Driver;
    this.#path = path;
    this.#layout = layout;
    try {
      this.#gate = new Gate(Driver, path);
      this.#fd = openSync(path, "r+");
    } catch (error) {
      clearInterval(this.#timer);
      throw error;
    }
    this.#identity = identityIn(fstatSync(this.#fd, { bigint: true }));
    if (opened.size === 0) process.on("exit", closeAll);
    opened.set(path, this);
  }

  async read<T>(work: (db: Database) => T): Promise<T> {
    if (!this.#losesLocks && performance.now() - this.#checkedAt < TRUST_MS && this.#connection?.hasLocks) {
      try {
        return work(this.#connection.db);
      } catch (error) {
        if (!isStorageError(error)) throw error;
      }
    }
    let rereads = 0;
    return this.#withConnection("read", (connection) => {
      // Without its locks, a read may have met pages that a checkpoint was writing.
      const checkLocks = (): void => {
        if (connection.hasLostLocks && rereads++ < MAX_REREADS) throw busy("its locks were lost");
      };
      try {
        return work(connection.db);
      } finally {
        checkLocks();
      }
    });
  }

  async write<T>(work: (db: Database) => T, isStored?: WriteCheck): Promise<T> {
    const [result, isSafe, hasWal] = await this.#withConnection("write", (connection) => {
      const { db } = connection;
      this.#checkLastWrite(db);
      const done = work(db);
      this.#activity = "writing";
      // The commit is durable already, so a checkpoint that fails, as on a full disk, must not fail the write.
      quietly(() => isCheckpointDue(db) && this.#checkpoint(db));
      const isSound = connection.hasLocks || connection.isSound;
      return [done, isSound, isSound || connection.hasWal] as const;
    });
    // Another program, such as sqlite3, ignores the gate and may have deleted the WAL during the write. Reading on a
    // new connection shows whether the next process will find the commit.
    if (!isSafe && !this.#layout.disposable && !(await this.read((db) => isStored?.(db) ?? hasWal)))
      throw storeFailed(this.#path, "its WAL was deleted during the write, which may be lost");
    this.#lastWriteCheck = isStored ?? this.#lastWriteCheck;
    return result;
  }

  scrub(): Promise<boolean> {
    return this.#scrubbing.run(async () => {
      await this.#rewriteIfOld();
      if (await scrub(this, this.#fd, SCRUB_WAIT_MS)) return true;
      await this.write(postponeScrub);
      return false;
    });
  }

  copyTo(target: string): Promise<void> {
    return copySnapshot(this.#Driver, this.#path, target, (begin) => {
      if (this.#connection?.neverHadLocks) this.#disconnect();
      return this.#withConnection("read", (connection) => {
        const source = begin();
        return { source, isSound: () => this.#connection === connection && connection.isSound };
      });
    });
  }

  async close(): Promise<void> {
    if (this.#users === 1) await this.#finishScrub().catch(() => undefined);
    if (--this.#users > 0) return;
    const closeIfUnused = (): void => (this.#users === 0 ? this.#closeExclusively() : undefined);
    await whenUnlocked(CLOSE_WAIT_MS, closeIfUnused).catch(() => undefined);
    if (this.#users > 0) return;
    this.#end(new Error("it is closed"));
    closeSync(this.#fd);
  }

  closeNow(): void {
    quietly(() => this.#closeExclusively());
    this.#end(new Error("it is closed"));
  }

  #closeExclusively(): void {
    if (this.#failure) return;
    this.#gate.pass("exclusive", () => {
      this.#checkIdentity();
      if (this.#connection?.isSound === false) this.#connect();
      const connection = this.#connection;
      if (connection && this.#activity !== "none") quietly(() => checkpoint(connection.db, this.#fd));
      this.#connection = undefined;
      connection?.close();
      if (!existsSync(`${this.#path}-wal`)) this.#gate.remove();
    });
    this.#end(new Error("it is closed"));
  }

  #withConnection<T>(mode: "read" | "write", work: (connection: WalConnection) => T): Promise<T> {
    let attempts = 0;
    return whenUnlocked(this.#layout.lockWaitMs, () => {
      if (this.#failure) throw this.#failure;
      const done = this.#gate.pass(mode, () => {
        this.#checkIdentity();
        if (!this.#connection?.isSound) return undefined;
        this.#checkedAt = performance.now();
        return { result: work(this.#connection) };
      });
      if (done) return done.result;
      let hasPassed = false;
      try {
        return this.#gate.pass("exclusive", () => {
          hasPassed = true;
          return work(this.#connect());
        });
      } catch (error) {
        // A paused process that holds the gate must not keep others from opening the database. Opening without the gate
        // is safe while some process holds the `-shm` file, because SQLite then resets nothing.
        if (!hasPassed && isBusy(error) && ++attempts > 2 && this.#connection?.hasWal !== false) {
          this.#disconnect();
          if (isIndexHeld(identityOf(`${this.#path}-shm`))) this.#connect();
        }
        throw error;
      }
    });
  }

  #connect(): WalConnection {
    this.#disconnect();
    this.#connection = new WalConnection(this.#Driver, this.#path, false, (db) => {
      configure(db, this.#layout, true);
      db.pragma("wal_autocheckpoint = 0");
    });
    this.#verified = undefined;
    return this.#connection;
  }

  #disconnect(): void {
    const connection = this.#connection;
    this.#losesLocks ||= connection?.hasLostLocks === true;
    if (connection && !connection.hasWal) {
      // The WAL was deleted. If that was by `rm`, it was not checkpointed, and its commits survive only through our
      // open descriptor. Copy them into the database, unless another process has written since.
      const isLatest = connection.hasIndex
        ? !connection.hasLostLocks || !existsSync(`${this.#path}-wal`)
        : !existsSync(`${this.#path}-wal`) && revisionOf(this.#path) === this.#verified;
      if (isLatest && !emptyWal(connection.db)) throw busy("its WAL was deleted, and is still being read");
    }
    this.#connection = undefined;
    connection?.abandon();
  }

  #checkIdentity(): void {
    this.#revision = revisionOf(this.#path);
    if (this.#revision?.startsWith(`${this.#identity} `)) return;
    // The WAL holds the old file's pages, which must not outlive an erasure or be applied to the new file.
    if (this.#layout.disposable && this.#connection?.hasWal)
      for (const suffix of ["-wal", "-shm"]) rmSync(this.#path + suffix, { force: true });
    throw this.#end(new FileReplaced("it was deleted, moved or replaced while it was open. Open the store again"));
  }

  /** Detects what `#checkIdentity` cannot: a file that is overwritten, or loses its WAL, keeps its inode. */
  #checkLastWrite(db: Database): void {
    if (this.#lastWriteCheck && this.#revision !== this.#verified) {
      db.pragma("shrink_memory");
      if (!this.#lastWriteCheck(db))
        throw this.#end(new FileReplaced("it has lost events that this process stored. Run `runledger verify`"));
    }
    this.#verified = this.#revision;
  }

  #checkpoint(db: Database): boolean {
    const isDone = checkpoint(db, this.#fd);
    this.#verified = revisionOf(this.#path);
    return isDone;
  }

  #end(failure: Error): Error {
    this.#failure ??= failure;
    clearInterval(this.#timer);
    this.#connection?.abandon();
    this.#connection = undefined;
    this.#gate.close();
    if (opened.get(this.#path) === this) opened.delete(this.#path);
    if (opened.size === 0) process.off("exit", closeAll);
    return failure;
  }

  async #rewriteIfOld(): Promise<void> {
    if (!(await this.read(hasScrubsTable))) await this.write(rewriteIfOld);
  }

  #finishScrub(): Promise<void> {
    return this.#scrubbing.run(async () => {
      if (this.#connection && (await this.read(scrubsDue)) > 0) await scrub(this, this.#fd, 0);
    });
  }

  /** Retakes lost locks, empties an idle WAL and finishes postponed scrubs. Blocked work is left to the next tick. */
  async #tick(): Promise<void> {
    if (this.#isTicking || this.#users === 0) return;
    this.#isTicking = true;
    quietly(() => {
      this.#gate.refresh();
      this.#checkIdentity();
      if (!this.#connection?.isSound || this.#connection.neverHadLocks)
        this.#gate.pass("exclusive", () => this.#connect());
      if (this.#activity === "writing") this.#activity = "resting";
      else if (this.#activity === "resting") this.#gate.pass("write", () => this.#emptyWal());
    });
    await this.#finishScrub().catch(() => undefined);
    this.#isTicking = false;
  }

  #emptyWal(): void {
    if (!this.#connection?.isSound) return;
    const { db } = this.#connection;
    this.#checkLastWrite(db);
    if (this.#checkpoint(db) && emptyWal(db)) this.#activity = "none";
  }
}

function ifStorageError(error: unknown): void {
  if (!isStorageError(error)) throw error;
}

/** Ignores a failure of background upkeep. If the cause persists, the next read or write reports it. */
function quietly(work: () => unknown): void {
  try {
    work();
  } catch {}
}
