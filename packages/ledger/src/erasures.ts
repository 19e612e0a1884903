import { PAYLOADS, type Payload, type RawEvent, standIn } from "@runledger/events";
import type { ReadOptions } from "./reading.ts";
import type { LedgerStore } from "./store.ts";

/** An event, by the uid of the session that recorded it and its seq. */
export type Place = [uid: string, seq: number];

/** A `payload.erased` event, as far as its header tells: its own payload may have been erased too. */
function erasureIn({ type, structure }: RawEvent): Payload<"payload.erased"> | undefined {
  return type === "payload.erased" ? standIn(type, structure) : undefined;
}

/** The erasures that a session records in a range, each with the seq of the event that does. */
export async function* erasuresOf(
  log: { read(options: ReadOptions): AsyncIterable<RawEvent> },
  range: Omit<ReadOptions, "types">,
): AsyncGenerator<Payload<"payload.erased"> & { at: number }, void> {
  for await (const { structure, payload, seq } of log.read({ ...range, types: ["payload.erased"] })) {
    const { reason, fingerprint } = PAYLOADS["payload.erased"].safeParse(payload).data ?? {};
    yield { ...standIn("payload.erased", structure), reason, fingerprint, at: seq };
  }
}

/** The seqs of the payloads that an erasure took. */
export function erasedBy({ seq, derived = [] }: Payload<"payload.erased">): number[] {
  return [seq, ...derived];
}

/** Which of a session's missing payloads were erased. Any other is missing because someone tampered with it. */
export class Erasures {
  readonly #store: LedgerStore;
  readonly #name: string;
  readonly #erasuresFrom: (seq: number) => AsyncIterable<RawEvent[]>;
  /** Replaced as a whole by `forget`, so that a read in progress cannot move `next` past forgotten erasures. */
  #known = { recorded: new Set<number>(), next: 1 };

  constructor(store: LedgerStore, name: string, erasuresFrom: (seq: number) => AsyncIterable<RawEvent[]>) {
    this.#store = store;
    this.#name = name;
    this.#erasuresFrom = erasuresFrom;
  }

  forget(): void {
    this.#known = { recorded: new Set(), next: 1 };
  }

  /** Those of `places` that neither an event nor an erasure under way accounts for. */
  async unexplained(places: readonly Place[]): Promise<Place[]> {
    const known = this.#known;
    const unrecorded = (): Place[] => places.filter(([, seq]) => !known.recorded.has(seq));
    if (unrecorded().length === 0) return [];
    // A pending operation ends only after its events are appended, so checking it first misses no erasure.
    const notes = (await this.#store.pendingOperations()).map(({ note }) => JSON.parse(note));
    // A fork that is being made has yet to learn of the erasures that ended meanwhile.
    if (notes.some(({ kind, session }) => kind === "fork" && session === this.#name)) return [];
    const underWay = new Set(notes.flatMap(({ blanks }): Place[] => blanks ?? []).map(String));
    for await (const page of this.#erasuresFrom(known.next)) {
      for (const event of page) {
        const erasure = erasureIn(event);
        for (const seq of erasure ? erasedBy(erasure) : []) if (seq < event.seq) known.recorded.add(seq);
        known.next = Math.max(known.next, event.seq + 1);
      }
    }
    return unrecorded().filter((place) => !underWay.has(String(place)));
  }
}
