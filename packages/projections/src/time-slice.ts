import { nextTurn, type Position } from "@runledger/events";
import type { ReadEvent, SessionLog } from "@runledger/ledger";
import type { Job } from "./work-store.ts";

/** A slice ends after this much folding, so that a long replay does not hold up other sessions. */
const SLICE_MS = 25;
const SLICE_BYTES = 2 * 1024 * 1024;
const SHARED_PAGES = 4;
/** A busy session's snapshot waits until this many times its size has been appended, and at least the minimum. */
const SNAPSHOT_FACTOR = 4;
const MIN_REPLAY_BYTES = 64 * 1024;
const LARGE_SNAPSHOT_BYTES = 16 * 1024;
/** Large snapshots of busy sessions get one part in this many of a worker's time. */
const SNAPSHOT_SHARE = 20;

/** A session's events up to one head, read and decoded once for all the projectors that follow it together. */
export class SharedPages {
  readonly head: Position;
  readonly #log: SessionLog;
  readonly #pages = new Map<number, Promise<ReadEvent[]>>();

  constructor(log: SessionLog, head: Position) {
    this.#log = log;
    this.head = head;
  }

  /** The page that starts at `from`, which must not be past the head. */
  at(from: number): Promise<ReadEvent[]> {
    const page = this.#pages.get(from) ?? this.#read(from);
    this.#pages.set(from, page);
    const [oldest = from] = this.#pages.keys();
    if (this.#pages.size > SHARED_PAGES) this.#pages.delete(oldest);
    return page;
  }

  async #read(from: number): Promise<ReadEvent[]> {
    for await (const page of this.#log.follow(from, this.head)) return page;
    throw new Error(`there is no page at seq ${from}`);
  }
}

/** Spreads large snapshots out. Sessions that grow alike would otherwise all stall a worker at the same moment. */
export class SnapshotThrottle {
  #nextAt = 0;

  run(encode: () => Uint8Array): Uint8Array | undefined {
    const start = performance.now();
    if (start < this.#nextAt) return undefined;
    const bytes = encode();
    this.#nextAt = start + (performance.now() - start) * SNAPSHOT_SHARE;
    return bytes;
  }
}

/** A bounded amount of work that a standalone worker does on one job before it moves to the next. */
export class TimeSlice {
  readonly job: Job;
  readonly head: Position;
  readonly #pages: SharedPages;
  readonly #throttle: SnapshotThrottle;
  #spentMs = 0;
  #spentBytes = 0;
  #resumedAt = 0;

  constructor(job: Job, pages: SharedPages, throttle: SnapshotThrottle) {
    this.job = job;
    this.head = pages.head;
    this.#pages = pages;
    this.#throttle = throttle;
  }

  async *pages(from: number): AsyncGenerator<ReadEvent[], void> {
    for (let next = from; next <= this.head.seq; ) {
      const page = await this.#pages.at(next);
      // Time spent waiting for the store is not counted, or on a slow one a slice would fold a single event.
      this.#resumedAt = performance.now();
      yield page;
      this.#spentMs += performance.now() - this.#resumedAt;
      next += page.length;
    }
  }

  /** Counts an event, and tells whether the slice is used up. */
  spend(bytes: number): boolean {
    this.#spentBytes += bytes;
    return this.#spentBytes >= SLICE_BYTES || this.#spentMs + performance.now() - this.#resumedAt >= SLICE_MS;
  }

  /** Lets other sessions and the renewal of leases run, then restarts the slice. */
  async pause(): Promise<void> {
    await nextTurn();
    [this.#spentMs, this.#spentBytes, this.#resumedAt] = [0, 0, performance.now()];
  }

  /** A snapshot that is due, unless the session is busy and it can wait for a later commit. */
  snapshot(sizes: { replayBytes: number; snapshotBytes: number }, encode: () => Uint8Array): Uint8Array | undefined {
    const { replayBytes, snapshotBytes } = sizes;
    if (!this.job.live || snapshotBytes === 0) return encode();
    if (replayBytes < Math.max(MIN_REPLAY_BYTES, SNAPSHOT_FACTOR * snapshotBytes)) return undefined;
    return snapshotBytes < LARGE_SNAPSHOT_BYTES ? encode() : this.#throttle.run(encode);
  }
}
