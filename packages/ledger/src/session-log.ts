import { isDeepStrictEqual } from "node:util";
import {
  type Blobs,
  ConflictError,
  checkName,
  decodeRecord,
  type EventType,
  GENESIS_HASH,
  hasCode,
  LedgerDamagedError,
  LedgerRegressedError,
  LIMITS,
  type Position,
  quote,
  type RawEvent,
  RunledgerError,
  type StoredRecord,
  sha256,
} from "@runledger/events";
import { type Draft, type Receipt, sealBatch } from "./seal.ts";
import type { LedgerStore, RecordRange, SessionInfo } from "./store.ts";

export interface AppendOptions {
  /** Refuse the batch, with the code `conflict`, unless this is the session's last seq. */
  expectedSeq?: number;
  /** Appending the same batch with the same key again stores nothing, and gives the first result. */
  idempotencyKey?: string;
}

export interface Appended {
  /** The seq of the batch's last event. */
  seq: number;
  events: Receipt[];
  /** The idempotency key was used before, and this is that batch. */
  repeated: boolean;
}

export interface ReadOptions {
  from?: number;
  /** The default is the last event at the time the read starts. */
  to?: number;
  types?: readonly EventType[];
}

export type ReadEvent = RawEvent & { payloadBytes: number };

/** A run of seqs, and the session that stores them. */
export interface Segment extends RecordRange {
  uid: string;
}

/** One session's chain of events, the inherited ones included. Whatever it returns has been checked. */
export class SessionLog {
  readonly info: SessionInfo;
  readonly #store: LedgerStore;
  readonly #now: () => number;
  readonly #segments: readonly Segment[];
  #seq = 0;

  constructor(store: LedgerStore, now: () => number, info: SessionInfo, segments: readonly Segment[]) {
    this.info = info;
    this.#store = store;
    this.#now = now;
    this.#segments = segments;
  }

  get uid(): string {
    return this.info.uid;
  }

  get name(): string {
    return this.info.name;
  }

  /** The highest seq seen here. Another process may have appended since. */
  get seq(): number {
    return this.#seq;
  }

  async head(): Promise<Position> {
    const seen = this.#seq;
    const head = await this.#store.head(this.uid).catch((error: unknown) => this.#locate(error, Math.max(seen, 1)));
    if (!head) throw new LedgerDamagedError(this.name, (this.info.parent?.seq ?? 0) + 1, "it is missing");
    if (head.seq < seen) throw new LedgerRegressedError(this.name, seen);
    this.#seq = Math.max(this.#seq, head.seq);
    return head;
  }

  /** Forgets how far the session was seen to reach, once an operator has accepted that its tail is lost. */
  forgetHead(): void {
    this.#seq = 0;
  }

  async append(drafts: readonly Draft[], options: AppendOptions = {}): Promise<Appended> {
    const { expectedSeq, idempotencyKey: key } = options;
    checkBatch(drafts, options);
    const blobs: Blobs = new Map(drafts.flatMap((draft) => [...draft.blobs]));
    const batch = { session: this.uid, time: this.#now(), key, drafts };
    const seen = this.#seq;
    let events: Receipt[] = [];
    const outcome = await this.#store.append(this.uid, {
      key,
      blobs,
      seal: (head) => {
        if (head.seq < seen) throw new LedgerRegressedError(this.name, seen);
        this.#seq = Math.max(this.#seq, head.seq);
        if (expectedSeq !== undefined && expectedSeq !== head.seq) {
          throw new ConflictError(this.name, expectedSeq, head.seq);
        }
        const records = sealBatch(batch, head);
        events = records.map(({ id, seq, hash }) => ({ id, seq, hash }));
        return records;
      },
    });
    if (outcome.status === "repeated") events = await this.#matchRepeat(outcome.seq, drafts);
    const seq = events.at(-1)?.seq ?? 0;
    this.#seq = Math.max(this.#seq, seq);
    return { seq, events, repeated: outcome.status === "repeated" };
  }

  /** Streams events in order. Without `types`, a gap or a broken link between them is damage too. */
  async *read(options: ReadOptions = {}): AsyncGenerator<ReadEvent, void> {
    for await (const page of this.pages(options)) yield* page;
  }

  /** As {@link read}, a store's page at a time, which spares long replays a promise per event. */
  async *pages(options: ReadOptions = {}): AsyncGenerator<ReadEvent[], void> {
    const { types } = options;
    let to = options.to ?? Infinity;
    if (to > this.#seq) to = Math.min(to, (await this.head()).seq);
    let next = Math.max(options.from ?? 1, 1);
    let prev = next === 1 ? GENESIS_HASH : undefined;
    for (const segment of this.#segments) {
      const end = Math.min(to, segment.to);
      while (next <= end) {
        const records = await this.#records(segment.uid, { from: next, to: end, types });
        if (records.length === 0 && !types) throw new LedgerDamagedError(this.name, next, "it is missing");
        if (records.length === 0) next = end + 1;
        const page: ReadEvent[] = [];
        try {
          for (const record of records) {
            if (!types && record.seq !== next) throw new LedgerDamagedError(this.name, next, "it is missing");
            const event = decodeRecord(record, segment.uid, this.name);
            if (!types && prev !== undefined && event.prev !== prev) {
              throw new LedgerDamagedError(this.name, next, "it does not follow the event before it");
            }
            page.push(event);
            prev = event.hash;
            next = event.seq + 1;
          }
        } catch (error) {
          // The sound events before a damaged one are delivered first; the next round meets it again.
          if (page.length === 0) throw error;
        }
        if (page.length > 0) yield page;
      }
    }
  }

  async event(seq: number): Promise<ReadEvent | undefined> {
    for await (const [event] of this.pages({ from: seq, to: seq })) return event;
    return undefined;
  }

  /** The chain hash at `seq`, as the store has it, or `undefined` where it has no such event. */
  async hashAt(seq: number): Promise<string | undefined> {
    if (seq === 0) return GENESIS_HASH;
    const segment = this.#segments.find(({ from, to }) => from <= seq && seq <= to);
    return segment && (await this.#records(segment.uid, { from: seq, to: seq }))[0]?.hash;
  }

  /** The bytes of the media that the event at `seq` names. */
  async blob(digest: string, seq: number): Promise<Uint8Array> {
    const bytes = await this.#store.blob(digest).catch((error: unknown) => this.#locate(error, seq));
    if (bytes && sha256(bytes) === digest) return bytes;
    throw new LedgerDamagedError(this.name, seq, `its media ${digest} ${bytes ? "was altered" : "is missing"}`);
  }

  #records(uid: string, range: RecordRange): Promise<StoredRecord[]> {
    return this.#store.read(uid, range).catch((error: unknown) => this.#locate(error, range.from));
  }

  /** A store can tell that its file is damaged, but not whose event that hit. */
  #locate(error: unknown, seq: number): never {
    if (!hasCode(error, "ledger_damaged")) throw error;
    throw new LedgerDamagedError(this.name, seq, "the store cannot read it", { cause: error });
  }

  async #matchRepeat(from: number, drafts: readonly Draft[]): Promise<Receipt[]> {
    const to = from + drafts.length - 1;
    const receipts: Receipt[] = [];
    for await (const { id, seq, hash, type, payload, batchEnd, actor, causedBy } of this.read({ from, to })) {
      const draft = drafts[seq - from];
      const same = draft?.type === type && draft.actor === actor && draft.causedBy === causedBy;
      if (!same || batchEnd !== to || !sameJson(draft.text, payload)) {
        throw new RunledgerError(
          "idempotency_mismatch",
          `Session ${quote(this.name)} used this idempotency key at seq ${from}, for other events. Use a new key.`,
        );
      }
      receipts.push({ id, seq, hash });
    }
    return receipts;
  }
}

/** The order of an object's keys is no difference. */
function sameJson(text: string, value: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(text), value);
}

function checkBatch(drafts: readonly Draft[], { expectedSeq, idempotencyKey }: AppendOptions): void {
  if (drafts.length === 0) throw new RunledgerError("invalid_input", "A batch needs at least one event.");
  if (drafts.length > LIMITS.batchEvents) {
    throw new RunledgerError(
      "limit_exceeded",
      `A batch holds at most ${LIMITS.batchEvents} events, not ${drafts.length}.`,
    );
  }
  if (expectedSeq !== undefined && !(Number.isSafeInteger(expectedSeq) && expectedSeq >= 0)) {
    throw new RunledgerError("invalid_input", `expectedSeq must be a whole number, not ${String(expectedSeq)}.`);
  }
  if (idempotencyKey !== undefined) checkName("idempotency key", idempotencyKey);
}
