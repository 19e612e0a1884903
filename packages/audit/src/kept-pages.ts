import type { ReadEvent, SessionLog, Verified } from "@runledger/ledger";

/** Enough for most sessions whole. Parsed events take about three times as much memory. */
const MAX_BYTES = 8 * 1024 * 1024;
/** What an event takes besides its payload. */
const EVENT_BYTES = 512;

/** The first pages that a rebuild has checked, so that its replay need not read and decode them again. */
export class KeptPages {
  readonly #log: SessionLog;
  readonly #pages: ReadEvent[][] = [];
  #bytes = 0;
  #headSeq = 0;

  constructor(log: SessionLog) {
    this.#log = log;
  }

  /** `headSeq` is where the session ended when the check began. */
  add(page: readonly Verified[], headSeq: number): void {
    this.#headSeq = headSeq;
    for (const { raw } of page) this.#bytes += raw.payloadBytes + EVENT_BYTES;
    if (this.#bytes <= MAX_BYTES) this.#pages.push(page.map(({ raw }) => raw));
  }

  /** The session's pages up to a seq: those that were kept, and then the ledger's. */
  async *upTo(to: number): AsyncGenerator<ReadEvent[], void> {
    let from = 1;
    for (const page of this.#pages.splice(0)) {
      // A new event may record the erasure of a payload that these pages still hold.
      if ((await this.#log.head()).seq !== this.#headSeq) break;
      yield page;
      from += page.length;
    }
    yield* this.#log.pages({ from, to });
  }
}
