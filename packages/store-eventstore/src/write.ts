import { type Blobs, failpoint, pack, RunledgerError } from "@runledger/events";
import { type AppendOutcome, type AppendRequest, type NewRecord, sessionNotFound } from "@runledger/ledger";
import { CHUNK_BYTES, Chunks, freeChunks } from "./chunks.ts";
import { type Mark, markEvent, packRecord, stubEvent } from "./entries.ts";
import { findKey, hintKey } from "./keys.ts";
import { STREAM, tagOf } from "./layout.ts";
import { type Existing, exists, type Sessions, untilWon } from "./sessions.ts";
import { inParallel, type Outgoing } from "./streams.ts";

/** A larger record is stored in chunks, because every worker's subscription receives all of the session's stream. */
const INLINE_BYTES = 64 * 1024;
/** The most records in a batch. This many stubs and one whole record fit well within an append's 1 MiB. */
const MAX_RECORDS = 25_000;
/** What a server adds to an event's size for its type, with room to spare. */
const OVERHEAD_BYTES = 16;

/** Writes one batch, reusing its chunks across retries. Only the final append makes anything visible. */
export class Writer {
  readonly #sessions: Sessions;
  #chunks: Chunks | undefined;

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
  }

  /** Appends records after `tail`, behind the mark `opening` if one is given. `false` if another writer came first. */
  async write(tail: Existing, records: readonly NewRecord[], blobs: Blobs, opening?: Mark): Promise<boolean> {
    const last = records.at(-1);
    if (!last) return true;
    if (records.length > MAX_RECORDS) {
      throw new RunledgerError("limit_exceeded", `EventStoreDB takes up to ${MAX_RECORDS} events in one step.`);
    }
    const { streams } = this.#sessions;
    const chunks = await this.#chunksOf(tail);
    const markAt = opening ? tail.revision + 1 : tail.markAt;
    await chunks.putMedia(blobs);
    const packed: Packed[] = [];
    const hints: [keyTag: string, seq: number][] = [];
    for (const { seq, type, hash, key, bytes } of records) {
      const keyTag = key === undefined ? undefined : tagOf(tail.state.salt, key);
      const body = bytes.length > INLINE_BYTES ? await chunks.put(bytes) : bytes;
      packed.push({ seq, data: packRecord({ kind: "record", markAt, seq, type, hash, keyTag, body }) });
      if (keyTag) hints.push([keyTag, seq]);
    }
    const events = [...(opening ? [markEvent(opening)] : []), ...(await fitInOneAppend(packed, chunks))];
    await inParallel(hints, ([keyTag, seq]) => hintKey(streams, keyTag, seq));
    failpoint("append.uncommitted");
    const head = { seq: last.seq, hash: last.hash };
    return (await this.#sessions.commit(tail, events, { markAt, head })) !== undefined;
  }

  /** Frees the chunks written for a session that was never created, or that was freed meanwhile. */
  async abandon(): Promise<void> {
    if (this.#chunks?.used) await freeChunks(this.#sessions.streams, this.#chunks.stream);
    this.#chunks = undefined;
  }

  /** Frees the chunks written so far if `tail` shows that the session has been freed since. */
  async follow(tail: Existing): Promise<void> {
    if (this.#chunks && this.#chunks.stream !== STREAM.chunks(tail.uid, tail.state.life)) await this.abandon();
  }

  async #chunksOf(tail: Existing): Promise<Chunks> {
    await this.follow(tail);
    this.#chunks ??= new Chunks(this.#sessions.streams, tail);
    return this.#chunks;
  }
}

interface Packed {
  seq: number;
  data: Buffer;
}

/**
 * If a batch is too large for one append, stores its records in parcels and returns stubs for them. The last record
 * stays whole, so that the stream's last event always gives the head.
 */
async function fitInOneAppend(packed: readonly Packed[], chunks: Chunks): Promise<Outgoing[]> {
  const whole = ({ data }: Packed): Outgoing => ({ type: "record", data });
  if (inParcels(packed).length === 1) return packed.map(whole);
  const events: Outgoing[] = [];
  for (const parcel of inParcels(packed.slice(0, -1))) {
    const revision = await chunks.putOne(pack(parcel.map(({ data }) => data)));
    for (const { seq } of parcel) events.push(stubEvent(seq, revision));
  }
  return events.concat(packed.slice(-1).map(whole));
}

function inParcels(packed: readonly Packed[]): Packed[][] {
  const parcels: Packed[][] = [];
  let room = 0;
  for (const each of packed) {
    const bytes = each.data.length + OVERHEAD_BYTES;
    if (bytes > room) {
      parcels.push([]);
      room = CHUNK_BYTES;
    }
    parcels.at(-1)?.push(each);
    room -= bytes;
  }
  return parcels;
}

/**
 * `LedgerStore.append`. The first attempt uses the remembered tail, and takes one call if there is no idempotency key.
 * That tail may be stale, so any refusal is checked again on a freshly loaded one.
 */
export function append(sessions: Sessions, uid: string, { key, blobs, seal }: AppendRequest): Promise<AppendOutcome> {
  const writer = new Writer(sessions);
  return untilWon<AppendOutcome>(uid, async (losses) => {
    const remembered = losses === 0 ? sessions.remembered(uid) : undefined;
    const tail = remembered ?? (await sessions.load(uid));
    if (exists(tail)) await writer.follow(tail);
    if (!exists(tail) || tail.state.name === undefined || !tail.head) {
      if (remembered) return undefined;
      throw sessionNotFound(uid);
    }
    const seq = key === undefined ? undefined : await findKey(sessions.streams, tail, key);
    if (seq !== undefined) return remembered ? undefined : { status: "repeated", seq };
    let records: NewRecord[];
    try {
      records = seal(tail.head);
    } catch (refusal) {
      if (remembered) return undefined;
      throw refusal;
    }
    return (await writer.write(tail, records, blobs)) ? { status: "appended" } : undefined;
  });
}
