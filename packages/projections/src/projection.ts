import {
  compress,
  failpoint,
  hasCode,
  interpret,
  LedgerRegressedError,
  Lock,
  type Position,
  START,
} from "@runledger/events";
import type { ReadEvent, SessionLog } from "@runledger/ledger";
import {
  decodeValue,
  encodeValue,
  ifDamaged,
  makeCursor,
  projectionDamaged,
  SNAPSHOT_KEY,
  type Snapshot,
} from "./checked.ts";
import { trustedCursors } from "./cursors.ts";
import { EVENT_COST_BYTES, type Fold, type OnReplay, type Projector, Shedder } from "./projector.ts";
import { RowReader } from "./rows.ts";
import type { ArchiveStore, Chunk, Fence, Owner, ProjectionStore, Row } from "./store.ts";
import type { Turn } from "./turn.ts";

export interface ProjectionStores {
  projections: ProjectionStore;
  archive: ArchiveStore;
}

/** Unsaved rows and chunks are committed once they reach this size, which bounds a long replay's memory. */
const COMMIT_BYTES = 4 * 1024 * 1024;
/** Where workers do the storing, a reader still stores this much itself, to be rid of it. */
const HEAVY_BYTES = 512 * 1024;
const MAX_HEALS = 3;

/** A projection as it is in memory, which runs ahead of the store. */
interface Loaded<State> {
  state: State;
  at: Position;
  /** The ledger's head when the fold began. Of an erasure up to there, it has met only the stand-ins. */
  since: number | undefined;
  /** The ledger's head when it last caught up. */
  headSeq?: number;
  /** The seq of the stored cursor: rows up to it are stored. */
  saved: number;
  rowCount: number;
  rows: Row[];
  chunks: Chunk[];
  unsavedBytes: number;
  /** What a resume would have to replay, and what it would have to load. */
  replayBytes: number;
  snapshotBytes: number;
}

/** The store holds less than memory took it to: the projection was dropped, or a crash took a commit back. */
class Gap extends Error {}

/** The projection was begun before an erasure, so it may hold what that took. */
class Tainted extends Error {}

/** A small Buffer is a slice of a shared slab, all of which would stay in memory until the commit. A turn is too short for that to matter. */
function unpooled(bytes: Uint8Array): Uint8Array {
  if (bytes.byteLength === bytes.buffer.byteLength) return bytes;
  const copy = Buffer.allocUnsafeSlow(bytes.length);
  copy.set(bytes);
  return copy;
}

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
    this.#owner = { projector: projector.name, version: projector.version, session: log.uid };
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
      await this.#commit(await this.#catchUp());
      return query(this.#rows);
    });
  }

  /** Catches up and commits. */
  save(onReplay?: OnReplay): Promise<void> {
    return this.#healing(async () => this.#commit(await this.#catchUp(undefined, onReplay)));
  }

  /** Whether much is waiting in memory to be stored. */
  get isHeavy(): boolean {
    return (this.#loaded?.unsavedBytes ?? 0) >= HEAVY_BYTES;
  }

  /** A worker's share of `save`: it commits under the turn's fence, and tells whether it got as far as the head. */
  advance(turn: Turn): Promise<boolean> {
    const { job, head } = turn;
    return this.#healing(async () => {
      // A crash may have taken a commit back.
      if (job.cursorSeq < (this.#loaded?.saved ?? 0)) this.#loaded = undefined;
      const loaded = await this.#catchUp(turn);
      await this.#commit(loaded, turn);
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

  #healing<T>(work: () => Promise<T>, fence?: Fence): Promise<T> {
    return this.#lock.run(async () => {
      for (let heals = 0; ; heals++) {
        try {
          return await work();
        } catch (error) {
          if (error instanceof Gap) {
            this.#loaded = undefined;
            if (heals >= MAX_HEALS) throw projectionDamaged("it keeps being dropped");
            continue;
          }
          if (error instanceof Tainted) {
            if (heals >= MAX_HEALS) throw projectionDamaged("payloads keep being erased");
            await this.#drop(fence);
            if (this.#projector.archives) await this.#stores.archive.evict(this.#log.uid);
            continue;
          }
          if (!hasCode(error, "projection_damaged") || heals >= MAX_HEALS) throw error;
          await trustedCursors(this.#stores.projections, this.#log);
          await this.#drop(fence);
        }
      }
    });
  }

  async #load(fence?: Fence): Promise<Loaded<State>> {
    const { projections } = this.#stores;
    // A cursor only moves forward, so one that is read after the snapshot is never behind it.
    const bytes = await projections.snapshot(this.#owner);
    const cursor = (await trustedCursors(projections, this.#log)).find(
      ({ projector, version }) => projector === this.#owner.projector && version === this.#owner.version,
    );
    const empty = { rows: [], chunks: [], unsavedBytes: 0, replayBytes: 0, snapshotBytes: bytes?.length ?? 0 };
    if (!cursor) {
      if (bytes) await this.#drop(fence);
      return {
        ...empty,
        state: this.#projector.initial(),
        at: START,
        since: undefined,
        saved: 0,
        rowCount: 0,
        snapshotBytes: 0,
      };
    }
    const stored = { ...empty, saved: cursor.seq, rowCount: cursor.rows };
    if (!bytes) return { ...stored, state: this.#projector.initial(), at: START, since: 0 };
    const { seq, hash, state, since } = decodeValue<Snapshot<State>>(this.#owner, SNAPSHOT_KEY, bytes);
    if (seq > cursor.seq || (await this.#log.hashAt(seq)) !== hash) throw projectionDamaged("a stray snapshot");
    return { ...stored, state, since, at: { seq, hash } };
  }

  async #catchUp(turn?: Turn, onReplay?: OnReplay): Promise<Loaded<State>> {
    const loaded = this.#loaded ?? (await this.#load(turn?.job));
    // A turn's head was read earlier, so a reader may have got further since.
    const head = turn && turn.head.seq >= loaded.at.seq ? turn.head : await this.#log.head();
    loaded.since ??= head.seq;
    loaded.headSeq = head.seq;
    // A fold that fails leaves its state half changed, so the state is kept only on success.
    this.#loaded = undefined;
    if (head.seq <= loaded.at.seq && head.hash !== loaded.at.hash) {
      throw new LedgerRegressedError(this.#log.name, loaded.at.seq);
    }
    if ((turn?.head ?? head).seq > loaded.at.seq) await this.#replay(loaded, head, turn, onReplay);
    this.#loaded = loaded;
    return loaded;
  }

  async #replay(loaded: Loaded<State>, head: Position, turn?: Turn, onReplay?: OnReplay): Promise<void> {
    const fold = this.#fold(loaded, turn ? (bytes) => bytes : unpooled);
    const from = loaded.at.seq + 1;
    replay: for await (const page of turn ? turn.pages(from) : this.#log.follow(from, head)) {
      for (const raw of page) {
        this.#checkLink(loaded, raw, head.seq);
        if (raw.type === "payload.erased" && raw.seq > (loaded.since ?? 0)) throw new Tainted();
        const event = interpret(raw, this.#log.name);
        const applying = event && this.#projector.apply(loaded.state, event, fold);
        if (applying) await applying;
        if (!this.#isRead) loaded.state = this.#shedder.after(loaded.state, raw.payloadBytes);
        loaded.at = { seq: raw.seq, hash: raw.hash };
        loaded.replayBytes += raw.payloadBytes + EVENT_COST_BYTES;
        if (!turn?.spend(raw.payloadBytes + EVENT_COST_BYTES)) continue;
        // Short of the stored cursor there is nothing to commit, and the next turn might have to start over.
        if (raw.seq > loaded.saved) break replay;
        await turn.pause();
      }
      if (loaded.unsavedBytes >= COMMIT_BYTES) await this.#commit(loaded, turn, !turn && loaded.at.seq < head.seq);
      onReplay?.(loaded.at.seq, head.seq);
    }
  }

  #checkLink(loaded: Loaded<State>, event: ReadEvent, head: number): void {
    if (event.prev !== loaded.at.hash) throw new LedgerRegressedError(this.#log.name, loaded.at.seq);
    if (event.seq === head && event.batchEnd > head) throw new LedgerRegressedError(this.#log.name, event.batchEnd);
  }

  #fold(loaded: Loaded<State>, kept: typeof unpooled): Fold {
    // Between the snapshot and the cursor only the state is missing: the rows are stored.
    const isNew = (): boolean => loaded.at.seq >= loaded.saved;
    return {
      source: this.#log,
      put: (key, value) => {
        if (!isNew()) return;
        const row = { key, value: kept(encodeValue(this.#owner, key, value)) };
        loaded.rows.push(row);
        loaded.rowCount++;
        loaded.unsavedBytes += row.value.length + EVENT_COST_BYTES;
      },
      putChunk: (digest, bytes) => {
        if (!isNew()) return;
        const chunk = { digest, data: kept(compress(bytes)) };
        loaded.chunks.push(chunk);
        loaded.unsavedBytes += chunk.data.length;
      },
    };
  }

  async #commit(loaded: Loaded<State>, turn?: Turn, midway = false): Promise<void> {
    const { at, state, since = 0 } = loaded;
    if (at.seq <= loaded.saved) return;
    await this.#projector.settle?.(state, at.seq, this.#log, this.#isRead ? "read" : "save");
    // A snapshot is due once replaying past the last one costs more than loading it, so that the cost of
    // snapshots per event stays constant however large the state is.
    const encode = (): Uint8Array => {
      this.#projector.checkState?.(state);
      const kept = this.#projector.shed?.(state, midway) ?? state;
      return encodeValue(this.#owner, SNAPSHOT_KEY, { ...at, state: kept, since } satisfies Snapshot<State>);
    };
    const due = loaded.replayBytes >= loaded.snapshotBytes;
    const snapshot = due ? (turn ? turn.snapshot(loaded, encode) : encode()) : undefined;
    // The store refuses a commit to a projection that was dropped, but neither a first one nor chunks.
    let mayOutlivePurge = loaded.saved === 0 || loaded.chunks.length > 0;
    try {
      if (loaded.chunks.length > 0) {
        failpoint("archive.before");
        await this.#stores.archive.put(this.#log.uid, loaded.chunks);
        failpoint("archive.after");
      }
      const cursor = makeCursor({ ...at, rows: loaded.rowCount });
      const commit = { name: this.#log.name, base: loaded.saved, cursor, snapshot, rows: loaded.rows };
      if (!(await this.#stores.projections.commit(this.#owner, commit, turn?.job))) throw new Gap();
      // A purge starts by fencing the workers, so any purge is still to come.
      if (turn) mayOutlivePurge = false;
    } finally {
      if (mayOutlivePurge) await this.#withdrawIfRemoved(loaded.headSeq ?? at.seq);
    }
    failpoint("cursor.after");
    Object.assign(loaded, { saved: at.seq, rows: [], chunks: [], unsavedBytes: 0 });
    if (snapshot) Object.assign(loaded, { replayBytes: 0, snapshotBytes: snapshot.length });
  }

  /** Takes back what was just stored if an erasure or a deletion came after `seq`, since its purge may be over. */
  async #withdrawIfRemoved(seq: number): Promise<void> {
    try {
      for await (const _ of this.#log.read({ from: seq + 1, types: ["payload.erased"] })) throw new Tainted();
    } catch (error) {
      if (error instanceof Tainted || hasCode(error, "session_not_found")) {
        await this.#drop();
        if (this.#projector.archives) await this.#stores.archive.evict(this.#log.uid);
      }
      throw error;
    }
  }
}
