import type { Header, RawEvent } from "@runledger/events";

export type ReadEvent = RawEvent & { payloadBytes: number };

const MAX_BYTES = 128 * 1024;
/** What an event takes besides its payload. */
const EVENT_BYTES = 1024;

/** The last events that this process appended, so that each projector need not read back and decode what was just written. */
export class RecentEvents {
  #events: ReadEvent[] = [];
  #bytes = 0;

  add(header: Header, hash: string, text: string): void {
    if (header.prev !== this.#events.at(-1)?.hash || text.length > MAX_BYTES) this.clear();
    if (text.length > MAX_BYTES) return;
    const payload: unknown = JSON.parse(text);
    const payloadBytes = Buffer.byteLength(text);
    this.#events.push({ ...header, hash, payload, payloadBytes });
    this.#bytes += payloadBytes + EVENT_BYTES;
    while (this.#bytes > MAX_BYTES) this.#bytes -= (this.#events.shift()?.payloadBytes ?? 0) + EVENT_BYTES;
  }

  /** The events from `from` to `head`, if all are here and the store's head is indeed the last of them. */
  upTo(head: { seq: number; hash: string }, from: number): ReadEvent[] | undefined {
    const start = from - (this.#events[0]?.seq ?? Infinity);
    const events = start >= 0 ? this.#events.slice(start, start + head.seq - from + 1) : [];
    return events.at(-1)?.hash === head.hash ? events : undefined;
  }

  clear(): void {
    this.#events = [];
    this.#bytes = 0;
  }
}
