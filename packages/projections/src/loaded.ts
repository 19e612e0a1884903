import { compress, type Position, START } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { decodeValue, encodeValue, ifDamaged, projectionDamaged, SNAPSHOT_KEY, type Snapshot } from "./checked.ts";
import { cursorOf, trustedCursors } from "./cursors.ts";
import type { IndexEntry } from "./index-store.ts";
import { EVENT_COST_BYTES, type Fold, type Projector } from "./projector.ts";
import type { Chunk, Fence, Owner, ProjectionStore, Row } from "./store.ts";

/** Storing a term takes as long as storing this many bytes of a row. */
const TERM_COST_BYTES = 64;

/** A projection as it is in memory, which runs ahead of the store. */
export interface Loaded<State> {
  state: State;
  at: Position;
  /** The ledger's head when the fold began. Payloads that were erased before that never entered the state. */
  since: number | undefined;
  /** The ledger's head when it last caught up. */
  headSeq?: number;
  /** The seq of the stored cursor: rows up to it are stored. */
  saved: number;
  rowCount: number;
  rows: Row[];
  chunks: Chunk[];
  entries: IndexEntry[];
  unsavedBytes: number;
  /** What a resume would have to replay, and what it would have to load. */
  replayBytes: number;
  snapshotBytes: number;
}

export function ownerOf({ name, version }: Pick<Projector<unknown>, "name" | "version">, log: SessionLog): Owner {
  return { projector: name, version, session: log.uid };
}

/** A projection as of its stored snapshot, or of the session's start. */
export async function load<State>(
  projector: Projector<State>,
  log: SessionLog,
  store: ProjectionStore,
  fence?: Fence,
): Promise<Loaded<State>> {
  const owner = ownerOf(projector, log);
  // A cursor only moves forward, so one that is read after the snapshot is never behind it.
  const bytes = await store.snapshot(owner);
  const cursor = cursorOf(await trustedCursors(store, log), owner);
  const loaded: Loaded<State> = {
    state: projector.initial(),
    at: START,
    since: cursor && 0,
    headSeq: undefined,
    saved: cursor?.seq ?? 0,
    rowCount: cursor?.rows ?? 0,
    rows: [],
    chunks: [],
    entries: [],
    unsavedBytes: 0,
    replayBytes: 0,
    snapshotBytes: 0,
  };
  if (bytes && !cursor) await store.drop(owner, fence).catch(ifDamaged(undefined));
  if (!bytes || !cursor) return loaded;
  const { seq, hash, state, since } = decodeValue<Snapshot<State>>(owner, SNAPSHOT_KEY, bytes);
  if (seq > cursor.seq || (await log.hashAt(seq)) !== hash) throw projectionDamaged("a stray snapshot");
  return Object.assign(loaded, { state, since, at: { seq, hash }, snapshotBytes: bytes.length });
}

/** Collects what a projector writes in `loaded` until the next commit. `briefly` says that the commit comes soon. */
export function foldInto(loaded: Loaded<unknown>, owner: Owner, source: SessionLog, briefly: boolean): Fold {
  // Between the snapshot and the cursor only the state is missing: the rows are stored.
  const isNew = (): boolean => loaded.at.seq >= loaded.saved;
  const kept = (bytes: Uint8Array): Uint8Array => (briefly ? bytes : unpooled(bytes));
  return {
    source,
    put(key, value) {
      if (!isNew()) return;
      const row = { key, value: kept(encodeValue(owner, key, value)) };
      loaded.rows.push(row);
      loaded.rowCount++;
      loaded.unsavedBytes += row.value.length + EVENT_COST_BYTES;
    },
    putChunk(digest, bytes) {
      if (!isNew()) return;
      const chunk = { digest, data: kept(compress(bytes)) };
      loaded.chunks.push(chunk);
      loaded.unsavedBytes += chunk.data.length + EVENT_COST_BYTES;
    },
    putEntry(make) {
      const entry = isNew() ? make() : undefined;
      if (!entry) return;
      loaded.entries.push(entry);
      loaded.unsavedBytes += ("terms" in entry ? entry.terms.length * TERM_COST_BYTES : 0) + EVENT_COST_BYTES;
    },
  };
}

/** A small Buffer is a slice of a shared slab, all of which would stay in memory until the commit. */
function unpooled(bytes: Uint8Array): Uint8Array {
  if (bytes.byteLength === bytes.buffer.byteLength) return bytes;
  const copy = Buffer.allocUnsafeSlow(bytes.length);
  copy.set(bytes);
  return copy;
}
