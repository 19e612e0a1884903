import {
  decodeRecord,
  type EventType,
  GENESIS_HASH,
  interpret,
  isEventType,
  LedgerDamagedError,
  PAYLOADS,
  RunledgerError,
  type RuntimeEvent,
  type StoredRecord,
} from "@runledger/events";
import type { ReadEvent } from "./recent.ts";

/** Which events to read. Both ends are included. */
export interface ReadOptions {
  from?: number;
  /** The default is the last event at the time the read starts. */
  to?: number;
  types?: readonly EventType[];
}

/** The events of a range as typed events. Ignorable ones from a newer release are left out. */
export async function* eventsIn(
  log: { name: string; read(options: ReadOptions): AsyncIterable<ReadEvent> },
  options: ReadOptions,
): AsyncGenerator<RuntimeEvent, void> {
  for await (const raw of log.read(options)) {
    const event = interpret(raw, log.name);
    if (event) yield event;
  }
}

/** One read of a session. It decodes the records in order, and checks that each follows the one before. */
export class Reading {
  /** The seq of the record that is due. */
  next: number;
  /**
   * The types to skip. Listing these, not the wanted ones, means that an event with a damaged type is still checked.
   */
  readonly unwanted: readonly string[] | undefined;
  readonly #name: string;
  #prev: string | undefined;

  constructor(name: string, options: ReadOptions) {
    checkRange(options);
    const { from = 1, types } = options;
    this.#name = name;
    this.unwanted = types && Object.keys(PAYLOADS).filter((type) => !types.some((each) => each === type));
    this.next = Math.max(from, 1);
    this.#prev = this.next === 1 ? GENESIS_HASH : undefined;
  }

  /** The wanted events among the next records, which the session with this uid stores. */
  take(records: readonly StoredRecord[], uid: string): ReadEvent[] {
    if (records.length === 0) throw this.#damaged("it is missing");
    const page: ReadEvent[] = [];
    try {
      for (const record of records) {
        if (record.seq !== this.next) throw this.#damaged("it is missing");
        const event = this.unwanted?.includes(record.type) ? undefined : decodeRecord(record, uid, this.#name);
        if (event && this.#prev !== undefined && event.prev !== this.#prev)
          throw this.#damaged("it does not follow the event before it");
        if (event && (!this.unwanted || isEventType(event.type))) page.push(event);
        this.#prev = event?.hash;
        this.next++;
      }
    } catch (error) {
      // The sound events before a damaged one are delivered first; the next round meets it again.
      if (page.length === 0) throw error;
    }
    return page;
  }

  #damaged(problem: string): LedgerDamagedError {
    return new LedgerDamagedError(this.#name, this.next, problem);
  }
}

function checkRange({ from, to }: ReadOptions): void {
  const bad = [from, to].find((seq) => seq !== undefined && seq !== Infinity && !Number.isSafeInteger(seq));
  if (bad !== undefined) throw new RunledgerError("invalid_input", `A seq is a whole number, not ${String(bad)}.`);
}
