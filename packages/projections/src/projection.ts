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
import { decodeValue, encodeValue, makeCursor, projectionDamaged } from "./checked.ts";
import { trustedCursors } from "./cursors.ts";
import type { Fold, Projector } from "./projector.ts";
import { RowReader } from "./rows.ts";
import type { ArchiveStore, Chunk, Owner, ProjectionStore, Row } from "./store.ts";

export interface ProjectionStores {
  projections: ProjectionStore;
  archive: ArchiveStore;
}

/** Unsaved rows and chunks are committed once they reach this size, which bounds a long replay's memory. */
const COMMIT_BYTES = 4 * 1024 * 1024;
/** What replaying an event costs besides its payload, in the payload bytes that would take as long. */
const EVENT_COST_BYTES = 512;
const MAX_HEALS = 3;
const SNAPSHOT_KEY = "snapshot";

interface Snapshot<State> extends Position {
  state: State;
}

/** A projection as it is in memory, which runs ahead of the store. */
interface Loaded<State> {
  state: State;
  at: Position;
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

/** Runs one projector over one session. Whatever it finds missing, damaged or outdated, it replays. */
export class Projection<State> {
  readonly #projector: Projector<State>;
  readonly #log: SessionLog;
  readonly #stores: ProjectionStores;
  readonly #owner: Owner;
  readonly #lock = new Lock();
  readonly #rows: RowReader;
  #loaded: Loaded<State> | undefined;

  constructor(projector: Projector<State>, log: SessionLog, stores: ProjectionStores) {
    this.#projector = projector;
    this.#log = log;
    this.#stores = stores;
    this.#owner = { projector: projector.name, session: log.uid };
    this.#rows = new RowReader(stores.projections, this.#owner);
  }

  /** Catches up with the ledger and selects from the state, which the next event may change in place. */
  read<T>(select: (state: State, at: Position) => T): Promise<T> {
    return this.#healing(async () => {
      const { state, at } = await this.#catchUp();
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
  save(): Promise<void> {
    return this.query(async () => undefined);
  }

  /** Forgets everything, the cursor included. */
  drop(): Promise<void> {
    return this.#lock.run(() => this.#drop());
  }

  async #drop(): Promise<void> {
    this.#loaded = undefined;
    await this.#stores.projections.drop(this.#owner).catch((error: unknown) => {
      // A store that found itself damaged has started afresh, which drops this too.
      if (!hasCode(error, "projection_damaged")) throw error;
    });
  }

  #healing<T>(work: () => Promise<T>): Promise<T> {
    return this.#lock.run(async () => {
      for (let heals = 0; ; heals++) {
        try {
          return await work();
        } catch (error) {
          if (!hasCode(error, "projection_damaged") || heals === MAX_HEALS) throw error;
          await trustedCursors(this.#stores.projections, this.#log);
          await this.#drop();
        }
      }
    });
  }

  async #load(): Promise<Loaded<State>> {
    const { projections } = this.#stores;
    // A cursor only moves forward, so one that is read after the snapshot is never behind it.
    const bytes = await projections.snapshot(this.#owner);
    const cursor = (await trustedCursors(projections, this.#log)).get(this.#owner.projector);
    const empty = { rows: [], chunks: [], unsavedBytes: 0, replayBytes: 0, snapshotBytes: bytes?.length ?? 0 };
    if (cursor?.version !== this.#projector.version) {
      if (bytes || cursor) await this.#drop();
      return { ...empty, state: this.#projector.initial(), at: START, saved: 0, rowCount: 0, snapshotBytes: 0 };
    }
    const stored = { ...empty, saved: cursor.seq, rowCount: cursor.rows };
    if (!bytes) return { ...stored, state: this.#projector.initial(), at: START };
    const { seq, hash, state } = decodeValue<Snapshot<State>>(this.#owner, this.#snapshotKey(), bytes);
    if (seq > cursor.seq || (await this.#log.hashAt(seq)) !== hash) throw projectionDamaged("a stray snapshot");
    return { ...stored, state, at: { seq, hash } };
  }

  async #catchUp(): Promise<Loaded<State>> {
    const loaded = this.#loaded ?? (await this.#load());
    const head = await this.#log.head();
    // A fold that fails leaves its state half changed, so the state is kept only on success.
    this.#loaded = undefined;
    if (head.seq <= loaded.at.seq && head.hash !== loaded.at.hash) {
      throw new LedgerRegressedError(this.#log.name, loaded.at.seq);
    }
    if (head.seq > loaded.at.seq) await this.#replay(loaded, head);
    this.#loaded = loaded;
    return loaded;
  }

  async #replay(loaded: Loaded<State>, head: Position): Promise<void> {
    const fold = this.#fold(loaded);
    for await (const page of this.#log.follow(loaded.at.seq + 1, head)) {
      for (const raw of page) {
        this.#checkLink(loaded, raw, head.seq);
        const event = interpret(raw, this.#log.name);
        const applying = event && this.#projector.apply(loaded.state, event, fold);
        if (applying) await applying;
        loaded.at = { seq: raw.seq, hash: raw.hash };
        loaded.replayBytes += raw.payloadBytes + EVENT_COST_BYTES;
      }
      if (loaded.unsavedBytes >= COMMIT_BYTES) await this.#commit(loaded);
    }
    await this.#projector.settle?.(loaded.state, head.seq, this.#log);
  }

  #checkLink(loaded: Loaded<State>, event: ReadEvent, head: number): void {
    if (event.prev !== loaded.at.hash) throw new LedgerRegressedError(this.#log.name, loaded.at.seq);
    if (event.seq === head && event.batchEnd > head) throw new LedgerRegressedError(this.#log.name, event.batchEnd);
  }

  #fold(loaded: Loaded<State>): Fold {
    // Between the snapshot and the cursor only the state is missing: the rows are stored.
    const isNew = (): boolean => loaded.at.seq >= loaded.saved;
    return {
      source: this.#log,
      put: (key, value) => {
        if (!isNew()) return;
        const row = { key, value: encodeValue(this.#owner, key, value) };
        loaded.rows.push(row);
        loaded.rowCount++;
        loaded.unsavedBytes += row.value.length + EVENT_COST_BYTES;
      },
      putChunk: (digest, bytes) => {
        if (!isNew()) return;
        const chunk = { digest, data: compress(bytes) };
        loaded.chunks.push(chunk);
        loaded.unsavedBytes += chunk.data.length;
      },
    };
  }

  async #commit(loaded: Loaded<State>): Promise<void> {
    const { at, state } = loaded;
    if (at.seq <= loaded.saved) return;
    await this.#projector.settle?.(state, at.seq, this.#log);
    // A snapshot is due once replaying past the last one costs more than loading it, so that the cost of
    // snapshots per event stays constant however large the state is.
    const snapshot =
      loaded.replayBytes >= loaded.snapshotBytes
        ? encodeValue(this.#owner, this.#snapshotKey(), { ...at, state } satisfies Snapshot<State>)
        : undefined;
    if (loaded.chunks.length > 0) {
      failpoint("archive.before");
      await this.#stores.archive.put(this.#log.uid, loaded.chunks);
      failpoint("archive.after");
    }
    const cursor = makeCursor({ ...at, version: this.#projector.version, rows: loaded.rowCount });
    const commit = { name: this.#log.name, base: loaded.saved, cursor, snapshot, rows: loaded.rows };
    if (!(await this.#stores.projections.commit(this.#owner, commit))) throw projectionDamaged("it was dropped");
    failpoint("cursor.after");
    Object.assign(loaded, { saved: at.seq, rows: [], chunks: [], unsavedBytes: 0 });
    if (snapshot) Object.assign(loaded, { replayBytes: 0, snapshotBytes: snapshot.length });
  }

  #snapshotKey(): string {
    return `${SNAPSHOT_KEY}-${this.#projector.version}`;
  }
}
