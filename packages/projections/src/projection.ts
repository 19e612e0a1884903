import {
  failpoint,
  hasCode,
  interpret,
  LedgerRegressedError,
  Lock,
  nextTurn,
  type Position,
  shouldYield,
} from "@runledger/events";
import type { ReadEvent, SessionLog } from "@runledger/ledger";
import { encodeValue, ifDamaged, makeCursor, projectionDamaged, SNAPSHOT_KEY, type Snapshot } from "./checked.ts";
import { cursorOf, trustedCursors } from "./cursors.ts";
import { type IndexStore, indexUpdateOf } from "./index-store.ts";
import { foldInto, type Loaded, load, ownerOf } from "./loaded.ts";
import { EVENT_COST_BYTES, type Projector, Shedder } from "./projector.ts";
import { RowReader } from "./rows.ts";
import type { ArchiveStore, Fence, Owner, ProjectionStore } from "./store.ts";
import type { TimeSlice } from "./time-slice.ts";

export interface ProjectionStores {
  projections: ProjectionStore;
  archive: ArchiveStore;
  index: IndexStore;
  /** Told when a projection was dropped because of an erasure. Other projectors' may hold the payload too. */
  onErasure?(log: SessionLog): void;
}

/** Unsaved rows and chunks are committed at this size, which bounds a replay's memory and each commit's time. */
const COMMIT_BYTES = 512 * 1024;
/** A snapshot is due once this many times its stored size has been appended. More would slow a resume. */
const SNAPSHOT_EVERY = 2;
const MAX_HEALS = 3;
/** A restart is caused by another process's rebuild or erasure. That is no sign of damage, so many are allowed. */
const MAX_RESTARTS = 64;

/** The store holds less than was committed to it: the projection was dropped, or a crash lost a commit. */
class Gap extends Error {}

/** The projection was started before an erasure, so it may hold the erased payload. */
class Tainted extends Error {}

/** Runs one projector over one session. Whatever it finds missing, damaged or outdated, it replays. */
export class Projection<State> {
  readonly #projector: Projector<State>;
  readonly #log: SessionLog;
  readonly #stores: ProjectionStores;
  readonly #owner: Owner;
  readonly #lock = new Lock();
  readonly #rows: RowReader;
  readonly #shedder: Shedder<State>;
  #loaded: Loaded<State> | undefined;
  /** Whether the state has a reader. If so it stays whole in memory, however large, so that the next read is quick. */
  #isRead = false;

  constructor(projector: Projector<State>, log: SessionLog, stores: ProjectionStores) {
    this.#projector = projector;
    this.#log = log;
    this.#stores = stores;
    this.#owner = ownerOf(projector, log);
    this.#rows = new RowReader(stores.projections, this.#owner);
    this.#shedder = new Shedder(projector);
  }

  /** Catches up with the ledger and selects from the state, which the next event may change in place. */
  read<T>(select: (state: State, at: Position) => T): Promise<T> {
    return this.#healing(async () => {
      this.#isRead = true;
      const { state, at } = await this.#catchUp();
      await this.#projector.settle?.(state, at.seq, this.#log, "read");
      return select(state, at);
    });
  }

  /** Catches up, commits, and queries the rows. If they prove damaged, `query` runs again after a replay. */
  query<T>(query: (rows: RowReader) => Promise<T>): Promise<T> {
    return this.#healing(async () => {
      const loaded = await this.#catchUp();
      await this.#commit(loaded);
      this.#rows.needsAll = false;
      return query(this.#rows).finally(() => (this.#rows.needsAll ? this.#checkStored(loaded.saved) : undefined));
    });
  }

  /** Another process may be half-way through a rebuild, whose rows are whole only as far as its own cursor. */
  async #checkStored(seq: number): Promise<void> {
    const cursor = cursorOf(await this.#stores.projections.cursors(this.#log.uid), this.#owner);
    if ((cursor?.seq ?? 0) < seq) throw new Gap();
  }

  /** Catches up and commits. */
  save(): Promise<void> {
    return this.#healing(async () => this.#commit(await this.#catchUp()));
  }

  /**
   * Folds a page that was read once for several projectors. Returns `false` if it is not the next page or anything
   * fails. The caller then uses `save`, which reads the ledger itself, and heals or throws.
   */
  take(page: ReadEvent[], head: Position): Promise<boolean> {
    return this.#lock
      .run(async () => {
        const loaded = this.#loaded ?? (await this.#load());
        if (page[0]?.seq !== loaded.at.seq + 1) return false;
        await this.#replay(loaded, [page], head);
        return true;
      })
      .catch(() => false);
  }

  /** On closing, stores a snapshot of a state that is being read, so that the next process replays nothing. */
  saveSnapshot(): Promise<void> {
    if (!this.#isRead || !this.#loaded?.replayBytes) return Promise.resolve();
    return this.#lock.run(async () => this.#commit(await this.#catchUp(), undefined, "last"));
  }

  /**
   * `save` for a standalone worker: folds one time slice, commits under its fence, and tells if it reached the head.
   */
  advance(slice: TimeSlice): Promise<boolean> {
    const { job, head } = slice;
    return this.#healing(async () => {
      // A crash may have taken a commit back.
      if (job.cursorSeq < (this.#loaded?.saved ?? 0)) this.#loaded = undefined;
      const loaded = await this.#catchUp(slice);
      await this.#commit(loaded, slice);
      return loaded.at.seq >= head.seq;
    }, job);
  }

  /** Lets go of the state in memory. The next use starts from what is stored. */
  forget(): Promise<void> {
    return this.#lock.run(async () => {
      this.#loaded = undefined;
      this.#isRead = false;
    });
  }

  async #drop(fence?: Fence): Promise<void> {
    this.#loaded = undefined;
    await this.#stores.projections.drop(this.#owner, fence).catch(ifDamaged(undefined));
  }

  async #purge(fence?: Fence): Promise<void> {
    await this.#drop(fence);
    if (!this.#projector.archives) return;
    await this.#stores.archive.evict(this.#log.uid);
    // Another process may have committed rows in between, whose chunks are now gone.
    await this.#drop(fence);
  }

  #healing<T>(work: () => Promise<T>, fence?: Fence): Promise<T> {
    return this.#lock.run(async () => {
      for (let heals = 0, restarts = 0; ; ) {
        try {
          return await work();
        } catch (error) {
          if (error instanceof Gap) {
            this.#loaded = undefined;
            if (restarts++ >= MAX_RESTARTS) throw projectionDamaged("it keeps being dropped");
            continue;
          }
          if (error instanceof Tainted || hasCode(error, "erased")) {
            if (restarts++ >= MAX_RESTARTS) throw projectionDamaged("payloads keep being erased");
            await this.#purge(fence);
            this.#stores.onErasure?.(this.#log);
            continue;
          }
          if (!hasCode(error, "projection_damaged") || heals++ >= MAX_HEALS) throw error;
          await trustedCursors(this.#stores.projections, this.#log);
          await this.#drop(fence);
        }
      }
    });
  }

  #load(fence?: Fence): Promise<Loaded<State>> {
    return load(this.#projector, this.#log, this.#stores.projections, fence);
  }

  async #catchUp(slice?: TimeSlice): Promise<Loaded<State>> {
    const loaded = this.#loaded ?? (await this.#load(slice?.job));
    // The slice's head was read earlier, so a reader may have got further since.
    const head = slice && slice.head.seq >= loaded.at.seq ? slice.head : await this.#log.head();
    if (head.seq <= loaded.at.seq && head.hash !== loaded.at.hash) {
      this.#loaded = undefined;
      throw new LedgerRegressedError(this.#log.name, loaded.at.seq);
    }
    const from = loaded.at.seq + 1;
    return this.#replay(loaded, slice ? slice.pages(from) : this.#log.follow(from, head), head, slice);
  }

  async #replay(
    loaded: Loaded<State>,
    pages: AsyncIterable<ReadEvent[]> | ReadEvent[][],
    head: Position,
    slice?: TimeSlice,
  ): Promise<Loaded<State>> {
    loaded.since ??= head.seq;
    loaded.headSeq = head.seq;
    // A fold that fails leaves its state half changed, so the state is kept only on success.
    this.#loaded = undefined;
    const fold = foldInto(loaded, this.#owner, this.#log, slice !== undefined);
    replay: for await (const page of pages) {
      for (const raw of page) {
        if (!slice && shouldYield()) await nextTurn();
        this.#checkLink(loaded, raw, head.seq);
        if (raw.type === "payload.erased" && raw.seq > (loaded.since ?? 0)) throw new Tainted();
        const event = interpret(raw, this.#log.name);
        if (event) await this.#projector.apply(loaded.state, event, fold);
        if (!this.#isRead) loaded.state = this.#shedder.after(loaded.state, raw.payloadBytes);
        loaded.at = { seq: raw.seq, hash: raw.hash };
        loaded.replayBytes += raw.payloadBytes + EVENT_COST_BYTES;
        // A page's terms can take far longer to store than its rows.
        if (loaded.entries.length > 0 && loaded.unsavedBytes >= COMMIT_BYTES) await this.#commit(loaded, slice);
        if (!slice?.spend(raw.payloadBytes + EVENT_COST_BYTES)) continue;
        // Before the stored cursor there is nothing to commit, so ending the slice here could lose the progress.
        if (raw.seq > loaded.saved) break replay;
        await slice.pause();
      }
      if (loaded.unsavedBytes >= COMMIT_BYTES)
        await this.#commit(loaded, slice, !slice && loaded.at.seq < head.seq ? "midway" : undefined);
    }
    this.#loaded = loaded;
    return loaded;
  }

  #checkLink(loaded: Loaded<State>, event: ReadEvent, head: number): void {
    if (event.prev !== loaded.at.hash) throw new LedgerRegressedError(this.#log.name, loaded.at.seq);
    if (event.seq === head && event.batchEnd > head) throw new LedgerRegressedError(this.#log.name, event.batchEnd);
  }

  async #commit(loaded: Loaded<State>, slice?: TimeSlice, moment?: "midway" | "last"): Promise<void> {
    const { at, state, since = 0 } = loaded;
    if (at.seq < loaded.saved || (at.seq === loaded.saved && moment !== "last")) return;
    await this.#projector.settle?.(state, at.seq, this.#log, this.#isRead ? "read" : "save");
    const encode = (): Uint8Array => {
      this.#projector.checkState?.(state);
      const kept = this.#projector.shed?.(state, moment === "midway") ?? state;
      return encodeValue(this.#owner, SNAPSHOT_KEY, { ...at, state: kept, since } satisfies Snapshot<State>);
    };
    // Larger snapshots are taken less often, so that their cost per event stays constant.
    const due = moment === "last" || loaded.replayBytes >= SNAPSHOT_EVERY * loaded.snapshotBytes;
    const snapshot = due ? (slice ? slice.snapshot(loaded, encode) : encode()) : undefined;
    // The store refuses a commit to a dropped projection, but accepts a first commit and archive chunks. Those could
    // therefore bring back what a concurrent erasure or deletion has purged.
    let mayOutlivePurge = loaded.saved === 0 || loaded.chunks.length > 0;
    try {
      if (loaded.chunks.length > 0) {
        failpoint("archive.before");
        await this.#stores.archive.put(this.#log.uid, loaded.chunks);
        failpoint("archive.after");
        if (shouldYield()) await nextTurn();
      }
      const cursor = makeCursor({ ...at, rows: loaded.rowCount });
      const head = this.#projector.indexHead?.(state, this.#log);
      const index = head && indexUpdateOf(head, loaded.entries);
      const commit = { name: this.#log.name, base: loaded.saved, cursor, snapshot, rows: loaded.rows, index };
      if (!(await this.#stores.projections.commit(this.#owner, commit, slice?.job))) throw new Gap();
      // A purge fences the workers first. This commit passed its fence, so any purge comes after it.
      if (slice) mayOutlivePurge = false;
      // A purge may have evicted the chunks just before this first commit, so store them again.
      else if (loaded.saved === 0 && loaded.chunks.length > 0)
        await this.#stores.archive.put(this.#log.uid, loaded.chunks);
    } finally {
      if (mayOutlivePurge) await this.#withdrawIfRemoved(loaded.headSeq ?? at.seq);
    }
    failpoint("cursor.after");
    Object.assign(loaded, { saved: at.seq, rows: [], chunks: [], entries: [], unsavedBytes: 0 });
    if (snapshot) Object.assign(loaded, { replayBytes: 0, snapshotBytes: snapshot.length });
  }

  /** Purges the projection if an erasure or a deletion came after `seq`, since their own purge may have finished. */
  async #withdrawIfRemoved(seq: number): Promise<void> {
    try {
      for await (const _ of this.#log.read({ from: seq + 1, types: ["payload.erased"] })) throw new Tainted();
    } catch (error) {
      if (error instanceof Tainted || hasCode(error, "session_not_found")) await this.#purge();
      throw error;
    }
  }
}
