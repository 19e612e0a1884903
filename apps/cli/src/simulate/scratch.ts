import { GENESIS_HASH, type NewEvent, newId, type RuntimeEvent } from "@runledger/events";
import type { ReadOptions, Receipt } from "@runledger/ledger";
import { freezeTranscript, type Source, type Transcript, transcriptProjector } from "@runledger/projections";

/** A recorded event's seq is multiplied by this, which leaves room for the events that a replay adds after it. */
const STRIDE = 64;
/** The fields of payloads that hold seqs. */
const SEQ_FIELDS = new Set([
  ...["seq", "toSeq", "throughSeq", "fromSeq", "keep", "replaces", "before", "place"],
  ...["omitted", "removed", "restored", "reverted"],
]);

/** A session's transcript, folded from events in memory. Nothing is stored, checked or hashed. */
export class ScratchSession {
  /** The clock. */
  time = 0;
  readonly #events: RuntimeEvent[] = [];
  readonly #state = transcriptProjector.initial();
  readonly #source: Source;
  #seq = 0;

  constructor() {
    const events = this.#events;
    const source = {
      name: "replay",
      async *read({ from = 1, to = Infinity, types }: ReadOptions = {}): AsyncGenerator<RuntimeEvent> {
        yield* events.filter(({ seq, type }) => from <= seq && seq <= to && (types?.includes(type) ?? true));
      },
      hashAt: async () => GENESIS_HASH,
    };
    // The transcript's fold asks for nothing else.
    this.#source = source as unknown as Source;
  }

  /** Adds a recorded event, as one that happened in this session. */
  replay(event: RuntimeEvent): Promise<Receipt> {
    const fields = Object.entries(event.payload).filter(([key]) => key !== "request");
    const payload = Object.fromEntries(fields.map(([key, value]) => [key, moved(key, value)]));
    return this.#apply({ ...event, imported: undefined, seq: event.seq * STRIDE, payload });
  }

  add(event: NewEvent): Promise<Receipt> {
    return this.#apply({ ...event, id: newId(this.time), seq: this.#seq + 1, version: 1 });
  }

  async transcript(): Promise<Transcript> {
    await transcriptProjector.settle?.(this.#state, this.#seq, this.#source, "read");
    return freezeTranscript(this.#state, { seq: this.#seq, hash: GENESIS_HASH });
  }

  async #apply(fields: { id: string; seq: number; [field: string]: unknown }): Promise<Receipt> {
    const { id, seq } = fields;
    const event = { ...fields, time: this.time, batchEnd: seq } as RuntimeEvent;
    this.#seq = seq;
    this.#events.push(event);
    await transcriptProjector.apply(this.#state, event, { source: this.#source, put() {}, putChunk() {} });
    return { id, seq, hash: GENESIS_HASH };
  }
}

/** A field of a recorded payload, as it is in a scratch session. */
function moved(key: string, value: unknown): unknown {
  if (key === "sourceHash") return GENESIS_HASH;
  if (!Array.isArray(value)) return SEQ_FIELDS.has(key) && typeof value === "number" ? value * STRIDE : value;
  if (key === "items") return value.map((item) => ({ ...item, seq: item.seq * STRIDE }));
  if (key === "answers") return [value[0] * STRIDE, value[1]];
  return SEQ_FIELDS.has(key) ? value.map((each) => moved(key, each)) : value;
}
