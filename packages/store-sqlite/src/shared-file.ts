import { closeSync, existsSync, fstatSync, openSync, realpathSync, rmSync } from "node:fs";
import { Lock } from "@runledger/events";
import type { Database } from "better-sqlite3";
import { Attachment } from "./attachment.ts";
import { copySnapshot } from "./backup.ts";
import { checkpoint, emptyWal, isCheckpointDue } from "./checkpoint.ts";
import { configure, type Driver, storeNotFound } from "./connection.ts";
import type { DatabaseFile, Witness } from "./database-file.ts";
import { loadDriver } from "./driver.ts";
import { busy, isBusy, isStorageError, storeFailed, whenUnlocked } from "./errors.ts";
import { identityIn, identityOf, revisionOf } from "./files.ts";
import { Gate } from "./gate.ts";
import { isIndexHeld } from "./held-locks.ts";
import { type Layout, migrate, versionOf } from "./layout.ts";
import { isMarked, postponeScrub, rewriteIfOld, scrub, scrubsDue } from "./scrub.ts";

/** The WAL is emptied once this process has not written for one or two of these. */
const TICK_MS = 500;
/** How long a scrub waits for readers, and a close for the gate. */
const [SCRUB_WAIT_MS, CLOSE_WAIT_MS] = [1000, 100];
const MAX_REREADS = 3;
/** For this long after the files were found in place, a read looks only at the locks. */
const TRUST_MS = 5;

/** The file is no longer the one that was opened. */
export class FileReplaced extends Error {}

/** SQLite takes its locks afresh only once all of a process's connections are closed, so they share one. */
const opened = new Map<string, SharedFile>();

/** Left to the driver, a connection would close in SQLite's way, and might delete a WAL that is not its own. */
function closeAll(): void {
  for (const file of opened.values()) file.closeNow();
}

/**
 * A database that other processes use too. SQLite relies on locks that this process loses whenever anything in it reads
 * the files, after which others take it for gone and delete the WAL under it. So all work passes a `Gate`, and is done
 * on a connection that was just found to have its files and its locks, or else on a new one.
 */
export class SharedFile implements DatabaseFile {
  readonly #Driver: Driver;
  readonly #path: string;
  readonly #layout: Layout;
  readonly #gate: Gate;
  /** Open to the end, since closing it would drop the locks. */
  readonly #fd: number;
  readonly #identity: string;
  readonly #timer = setInterval(() => void this.#tick(), TICK_MS).unref();
  readonly #scrubbing = new Lock();
  #users = 0;
  #attachment: Attachment | undefined;
  /** The file's revision as last seen, and as last known to go with this process's last write, which the witness shows. */
  #revision: string | undefined;
  #verified: string | undefined;
  #witness: Witness | undefined;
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
      // Without room for that, the store can still be used. A scrub tries again, and says what is wrong.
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
    if (!this.#losesLocks && performance.now() - this.#checkedAt < TRUST_MS && this.#attachment?.hasLocks) {
      try {
        return work(this.#attachment.db);
      } catch (error) {
        if (!isStorageError(error)) throw error;
      }
    }
    let rereads = 0;
    return this.#whenAttached("read", (attachment) => {
      // Without its locks, a read may have met pages that a checkpoint was writing.
      const checkLocks = (): void => {
        if (attachment.hasLostLocks && rereads++ < MAX_REREADS) throw busy("its locks were lost");
      };
      try {
        return work(attachment.db);
      } finally {
        checkLocks();
      }
    });
  }

  async write<T>(work: (db: Database) => T, witness?: Witness): Promise<T> {
    const [result, isSafe, hasWal] = await this.#whenAttached("write", (attachment) => {
      const { db } = attachment;
      this.#checkLastWrite(db);
      const done = work(db);
      this.#activity = "writing";
      // The commit stands, whether or not there is room to copy it.
      quietly(() => isCheckpointDue(db) && this.#checkpoint(db));
      const isSound = attachment.hasLocks || attachment.isSound;
      return [done, isSound, isSound || attachment.hasWal] as const;
    });
    // A program that knows no gate may have deleted the WAL meanwhile. A new connection shows what the next one finds.
    if (!isSafe && !this.#layout.disposable && !(await this.read((db) => witness?.(db) ?? hasWal)))
      throw storeFailed(this.#path, "its WAL was deleted during the write, which may be lost");
    this.#witness = witness ?? this.#witness;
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
      if (this.#attachment?.neverHadLocks) this.#detach();
      return this.#whenAttached("read", (attachment) => {
        const source = begin();
        return { source, isSound: () => this.#attachment === attachment && attachment.isSound };
      });
    });
  }

  async close(): Promise<void> {
    if (this.#users === 1) await this.#finishScrub().catch(() => undefined);
    if (--this.#users > 0) return;
    const closeIfUnused = (): void => (this.#users === 0 ? this.#closeAlone() : undefined);
    await whenUnlocked(CLOSE_WAIT_MS, closeIfUnused).catch(() => undefined);
    if (this.#users > 0) return;
    this.#end(new Error("it is closed"));
    closeSync(this.#fd);
  }

  closeNow(): void {
    quietly(() => this.#closeAlone());
    this.#end(new Error("it is closed"));
  }

  #closeAlone(): void {
    if (this.#failure) return;
    this.#gate.pass("alone", () => {
      this.#checkIdentity();
      if (this.#attachment?.isSound === false) this.#attach();
      const attachment = this.#attachment;
      if (attachment && this.#activity !== "none") quietly(() => checkpoint(attachment.db, this.#fd));
      this.#attachment = undefined;
      attachment?.close();
      if (!existsSync(`${this.#path}-wal`)) this.#gate.remove();
    });
    this.#end(new Error("it is closed"));
  }

  #whenAttached<T>(passage: "read" | "write", work: (attachment: Attachment) => T): Promise<T> {
    let attempts = 0;
    return whenUnlocked(this.#layout.lockWaitMs, () => {
      if (this.#failure) throw this.#failure;
      const done = this.#gate.pass(passage, () => {
        this.#checkIdentity();
        if (!this.#attachment?.isSound) return undefined;
        this.#checkedAt = performance.now();
        return { result: work(this.#attachment) };
      });
      if (done) return done.result;
      let hasPassed = false;
      try {
        return this.#gate.pass("alone", () => {
          hasPassed = true;
          return work(this.#attach());
        });
      } catch (error) {
        // A process that is paused at the gate must not keep others from opening, where that resets nothing.
        if (!hasPassed && isBusy(error) && ++attempts > 2 && this.#attachment?.hasWal !== false) {
          this.#detach();
          if (isIndexHeld(identityOf(`${this.#path}-shm`))) this.#attach();
        }
        throw error;
      }
    });
  }

  #attach(): Attachment {
    this.#detach();
    this.#attachment = new Attachment(this.#Driver, this.#path, false, (db) => {
      configure(db, this.#layout, true);
      db.pragma("wal_autocheckpoint = 0");
    });
    this.#verified = undefined;
    return this.#attachment;
  }

  #detach(): void {
    const attachment = this.#attachment;
    this.#losesLocks ||= attachment?.hasLostLocks === true;
    if (attachment && !attachment.hasWal) {
      // SQLite checkpoints a WAL before it deletes it, and `rm` does not. Its commits can be saved unless others followed.
      const isLatest = attachment.hasIndex
        ? !attachment.hasLostLocks || !existsSync(`${this.#path}-wal`)
        : !existsSync(`${this.#path}-wal`) && revisionOf(this.#path) === this.#verified;
      if (isLatest && !emptyWal(attachment.db)) throw busy("its WAL was deleted, and is still being read");
    }
    this.#attachment = undefined;
    attachment?.abandon();
  }

  #checkIdentity(): void {
    this.#revision = revisionOf(this.#path);
    if (this.#revision?.startsWith(`${this.#identity} `)) return;
    // They hold the old file's pages, which must neither outlive an erasure nor be taken for the new file's.
    if (this.#layout.disposable && this.#attachment?.hasWal)
      for (const suffix of ["-wal", "-shm"]) rmSync(this.#path + suffix, { force: true });
    throw this.#end(new FileReplaced("it was deleted, moved or replaced while it was open. Open the store again"));
  }

  /** A file that was written over, or that lost its WAL, keeps its identity. */
  #checkLastWrite(db: Database): void {
    if (this.#witness && this.#revision !== this.#verified) {
      db.pragma("shrink_memory");
      if (!this.#witness(db))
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
    this.#attachment?.abandon();
    this.#attachment = undefined;
    this.#gate.close();
    if (opened.get(this.#path) === this) opened.delete(this.#path);
    if (opened.size === 0) process.off("exit", closeAll);
    return failure;
  }

  async #rewriteIfOld(): Promise<void> {
    if (!(await this.read(isMarked))) await this.write(rewriteIfOld);
  }

  #finishScrub(): Promise<void> {
    return this.#scrubbing.run(async () => {
      if (this.#attachment && (await this.read(scrubsDue)) > 0) await scrub(this, this.#fd, 0);
    });
  }

  /** Takes lost locks again, and does what was left for a quiet moment. It never waits: there is another tick. */
  async #tick(): Promise<void> {
    if (this.#isTicking || this.#users === 0) return;
    this.#isTicking = true;
    quietly(() => {
      this.#gate.refresh();
      this.#checkIdentity();
      if (!this.#attachment?.isSound || this.#attachment.neverHadLocks) this.#gate.pass("alone", () => this.#attach());
      if (this.#activity === "writing") this.#activity = "resting";
      else if (this.#activity === "resting") this.#gate.pass("write", () => this.#emptyWal());
    });
    await this.#finishScrub().catch(() => undefined);
    this.#isTicking = false;
  }

  #emptyWal(): void {
    if (!this.#attachment?.isSound) return;
    const { db } = this.#attachment;
    this.#checkLastWrite(db);
    if (this.#checkpoint(db) && emptyWal(db)) this.#activity = "none";
  }
}

function ifStorageError(error: unknown): void {
  if (!isStorageError(error)) throw error;
}

/** For upkeep whose failure the next read or write will meet and report, if it lasts. */
function quietly(work: () => unknown): void {
  try {
    work();
  } catch {}
}
