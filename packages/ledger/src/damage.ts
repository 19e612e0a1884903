import {
  decodeRecord,
  GENESIS_HASH,
  hasCode,
  interpret,
  isKnown,
  LedgerDamagedError,
  mediaOf,
  type RuntimeEvent,
  type StoredRecord,
  yielding,
} from "@runledger/events";
import { erasedBy } from "./erasures.ts";
import type { SessionLog } from "./session-log.ts";

/**
 * All the damage of a session, in order, given the `first` that a read met. A read stops there, so this checks each
 * stored record by itself. A run of missing events is one fault.
 */
export async function allDamage(log: SessionLog, first: LedgerDamagedError): Promise<LedgerDamagedError[]> {
  const search = new DamageSearch(log);
  const end = await log.readableEnd().catch(() => log.seq);
  for await (const page of log.stored(1, end)) for await (const record of yielding(page)) await search.take(record);
  const found = search.finish(end);
  if (!found.has(first.seq)) found.set(first.seq, first);
  return [...found.values()].sort((a, b) => a.seq - b.seq);
}

class DamageSearch {
  readonly #log: SessionLog;
  readonly #found = new Map<number, LedgerDamagedError>();
  readonly #blank = new Set<number>();
  readonly #erased = new Set<number>();
  readonly #gaps: [from: number, to: number][] = [];
  readonly #soundMedia = new Set<string>();
  /** Which payloads a damaged erasure took is not known. */
  #hasLostErasure = false;
  #next = 1;
  /** The hash of the event before `next`, if that is sound. */
  #prev: string | undefined = GENESIS_HASH;

  constructor(log: SessionLog) {
    this.#log = log;
  }

  async take(record: StoredRecord): Promise<void> {
    const { name } = this.#log;
    const { seq } = record;
    this.#skipTo(seq);
    const prev = this.#prev;
    [this.#next, this.#prev] = [seq + 1, undefined];
    try {
      const raw = decodeRecord(record, this.#log.ownerOf(seq), name);
      this.#prev = raw.hash;
      if (raw.erased) this.#blank.add(seq);
      if (prev !== undefined && raw.prev !== prev) this.#note(seq, "it does not follow the event before it");
      const event = isKnown(raw) ? interpret(raw, name) : undefined;
      if (event) await this.#checkWhatItNames(event);
    } catch (error) {
      if (error instanceof LedgerDamagedError) this.#found.set(seq, error);
      else if (!hasCode(error, "unsupported_format")) throw error;
      this.#hasLostErasure ||= record.type === "payload.erased";
    }
  }

  finish(end: number): Map<number, LedgerDamagedError> {
    this.#skipTo(end + 1);
    for (const seq of this.#hasLostErasure ? [] : this.#blank)
      if (!this.#erased.has(seq)) this.#note(seq, "its payload is missing, and no event records its erasure");
    return this.#found;
  }

  async #checkWhatItNames(event: RuntimeEvent): Promise<void> {
    for (const seq of event.type === "payload.erased" ? erasedBy(event.payload) : []) {
      this.#erased.add(seq);
      if (!this.#blank.has(seq) && !this.#gaps.some(([from, to]) => from <= seq && seq <= to))
        this.#note(seq, `its payload is there, though event ${event.seq} erased it`);
    }
    for (const { digest } of mediaOf(event)) {
      if (!this.#soundMedia.has(digest)) await this.#log.blob(digest, event.seq);
      this.#soundMedia.add(digest);
    }
  }

  #skipTo(seq: number): void {
    if (seq <= this.#next) return;
    const rest = seq - 1 > this.#next ? `, and so are the events up to seq ${seq - 1}` : "";
    this.#note(this.#next, `it is missing or unreadable${rest}`);
    this.#gaps.push([this.#next, seq - 1]);
    this.#prev = undefined;
  }

  #note(seq: number, problem: string): void {
    if (!this.#found.has(seq)) this.#found.set(seq, new LedgerDamagedError(this.#log.name, seq, problem));
  }
}
