import { type CallRef, type NewEvent, type PreparedEvent, prepareEvent } from "@runledger/events";
import { type CallAt, type Fact, problemOf, type TranscriptEntry } from "@runledger/formats";

/** Where a thread's entries are in the ledger. */
export class Placement {
  /** By position. Position 0, the start of the session, is its first event. */
  readonly #seqs = [1];
  /** Only for the events that others can name. */
  readonly #ids = new Map<number, string>();

  /** The position of the last entry that is placed. */
  get position(): number {
    return this.#seqs.length - 1;
  }

  add(type: string, seq: number, id: string): void {
    if (type === "model.responded" || type === "context.compacted") this.#ids.set(this.#seqs.length, id);
    this.#seqs.push(seq);
  }

  /** Forgets the entries from `position` on. */
  truncate(position: number): void {
    for (let at = position; at < this.#seqs.length; at++) this.#ids.delete(at);
    this.#seqs.length = position;
  }

  /** Before anything is placed, every position gives a seq that passes validation. */
  seqAt(position: number): number {
    return this.#seqs[position] ?? 1;
  }

  callRef(call: CallAt | undefined): CallRef | undefined {
    const eventId = call && this.#ids.get(call.position);
    return call && eventId ? { eventId, index: call.index } : undefined;
  }

  /** The event for a fact. Only a compaction uses `sourceHash`. */
  resolve(fact: Fact, sourceHash: string): NewEvent {
    switch (fact.type) {
      case "tool.finished":
        return { type: fact.type, payload: { ...fact.payload, call: this.callRef(fact.call) ?? null } };
      case "context.rewound":
        return { type: fact.type, payload: { toSeq: this.seqAt(fact.target), reason: BRANCH } };
      case "context.reverted":
      case "context.excluded":
        return { type: fact.type, payload: { seq: this.seqAt(fact.target), reason: BRANCH } };
      case "context.compacted": {
        const predecessor = fact.predecessor && this.#ids.get(fact.predecessor.position);
        const range = {
          throughSeq: this.seqAt(fact.through),
          fromSeq: fact.predecessor && predecessor ? this.seqAt(fact.predecessor.through) + 1 : 1,
          keep: fact.keep?.map((position) => this.seqAt(position)),
        };
        const method = fact.payload.state ? "native" : "imported";
        return {
          type: fact.type,
          payload: { ...fact.payload, ...range, sourceHash, predecessor, reason: "imported", method },
        };
      }
      default:
        return fact;
    }
  }

  /** An entry that cannot be an event leaves a note in its place, so that later positions hold. */
  prepare(entry: TranscriptEntry, sourceHash: string): PreparedEvent & { problem?: string } {
    try {
      return prepareEvent(this.resolve(entry.fact, sourceHash), entry.fact.type);
    } catch (error) {
      const problem = problemOf(error);
      const payload = { name: "import.invalid", data: { type: entry.fact.type, problem } };
      return { ...prepareEvent({ type: "custom", payload }, "event"), problem };
    }
  }
}

const BRANCH = "the transcript branches here";
