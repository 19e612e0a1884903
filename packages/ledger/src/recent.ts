import type { Header, RawEvent } from "@runledger/events";

export type ReadEvent = RawEvent & { payloadBytes: number };

const MAX_BYTES = 128 * 1024;
/** What an event takes besides its payload. */
const EVENT_BYTES = 1024;

interface Entry {
  header: Header;
  hash: string;
  text: string;
  /** Made on first use: a process that only appends never needs it. */
  event?: ReadEvent;
}

/** The last events that this process appended, so that projectors need not read them back and decode them. */
export class RecentEvents {
  #entries: Entry[] = [];
  #bytes = 0;

  add(header: Header, hash: string, text: string): void {
    const follows = header.prev === this.#entries.at(-1)?.hash;
    if (!follows || text.length > MAX_BYTES || header.type === "payload.erased") this.clear();
    if (text.length > MAX_BYTES) return;
    this.#entries.push({ header, hash, text, event: undefined });
    this.#bytes += text.length + EVENT_BYTES;
    while (this.#bytes > MAX_BYTES) this.#bytes -= (this.#entries.shift()?.text.length ?? 0) + EVENT_BYTES;
  }

  /** The events from `from` to `head`, if all are here and the store's head is indeed the last of them. */
  upTo(head: { seq: number; hash: string }, from: number): ReadEvent[] | undefined {
    const start = from - (this.#entries[0]?.header.seq ?? Infinity);
    const entries = start >= 0 ? this.#entries.slice(start, start + head.seq - from + 1) : [];
    return entries.at(-1)?.hash === head.hash ? entries.map(eventOf) : undefined;
  }

  clear(): void {
    this.#entries = [];
    this.#bytes = 0;
  }
}

function eventOf(entry: Entry): ReadEvent {
  const { header, hash, text } = entry;
  // A spread with more fields after it is many times slower.
  entry.event ??= Object.assign(header, { hash, payload: JSON.parse(text), payloadBytes: Buffer.byteLength(text) });
  return entry.event;
}
