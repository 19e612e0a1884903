import {
  type EventType,
  interpret,
  isJsonObject,
  isKnown,
  LedgerDamagedError,
  LedgerRegressedError,
  LIMITS,
  PAYLOADS,
  type Position,
  type RawEvent,
  type RuntimeEvent,
  START,
  standIn,
  structureOf,
} from "@runledger/events";
import { erasedBy } from "./erasures.ts";

/** The `custom` event that records an operator's acceptance of a batch that lost its end. */
export const TAIL_LOST = "runledger.tail-lost";

/** No payload has room for more calls than this. */
const MAX_CALLS = LIMITS.payloadBytes / 32;

/** Makes the errors, which differ between a store and an export file. */
export interface Faults {
  damaged(seq: number, problem: string): Error;
  /** The events from `seq` to the end of their batch are gone. */
  cutBatch(seq: number, batchEnd: number): Error;
}

/** An event that matches its own hashes. A redacted export has `withheld` its payload. */
export type Sealed = RawEvent & { withheld?: true };

/** Checks the links between the events of a session, in a store or a file. Add them in order, from the first. */
export class ChainRules {
  /** The types of the events that have no payload, by seq. */
  readonly erased = new Map<number, string>();
  readonly #name: string;
  readonly #faults: Faults;
  readonly #unexplained = new Set<number>();
  readonly #owners = new Set<string>();
  #last = { ...START, session: "", batchEnd: 0 };

  constructor(name: string, faults?: Faults) {
    this.#name = name;
    this.#faults = faults ?? {
      damaged: (seq, problem) => new LedgerDamagedError(name, seq, problem),
      cutBatch: (_seq, batchEnd) => new LedgerRegressedError(name, batchEnd),
    };
  }

  get head(): Position {
    return { seq: this.#last.seq, hash: this.#last.hash };
  }

  /** The seqs of the missing payloads that no `payload.erased` has accounted for so far. */
  get unexplained(): number[] {
    return [...this.#unexplained];
  }

  /** Gives the event its type. One from a newer release still verifies, and gives `undefined`. */
  add(raw: Sealed): RuntimeEvent | undefined {
    const { seq, hash, session, batchEnd } = raw;
    const last = this.#last;
    if (seq !== last.seq + 1) throw this.#faults.damaged(last.seq + 1, "it is missing");
    if (raw.prev !== last.hash) throw this.#faults.damaged(seq, "it does not follow the event before it");
    if (batchEnd < seq) throw this.#faults.damaged(seq, "its batch ends before it");
    if (seq <= last.batchEnd && batchEnd !== last.batchEnd && !endsBatch(raw))
      throw this.#faults.cutBatch(seq, last.batchEnd);
    const event = isKnown(raw) ? this.#typed(raw, raw.type) : undefined;
    if (!this.#mayFollow(raw, event)) throw this.#faults.damaged(seq, "its session does not start or continue there");
    this.#trackErasures(raw, event);
    this.#owners.add(session);
    this.#last = { seq, hash, session, batchEnd };
    return event;
  }

  /** Rules for a fork that is made at the last event. These go on unchanged. */
  fork(name: string, faults?: Faults): ChainRules {
    const fork = new ChainRules(name, faults);
    for (const [seq, type] of this.erased) fork.erased.set(seq, type);
    for (const seq of this.#unexplained) fork.#unexplained.add(seq);
    for (const uid of this.#owners) fork.#owners.add(uid);
    fork.#last = this.#last;
    return fork;
  }

  /** Checks that the session with this uid may end here. */
  finish(uid: string): void {
    const { seq, session, batchEnd } = this.#last;
    if (batchEnd > seq) throw this.#faults.cutBatch(seq + 1, batchEnd);
    if (session !== uid) throw this.#faults.damaged(seq + 1, "it is missing");
  }

  #typed(raw: Sealed, type: EventType): RuntimeEvent | undefined {
    const bare = raw.erased ?? raw.withheld;
    const event =
      bare && !isStructure(type, raw.structure)
        ? undefined
        : interpret(bare ? { ...raw, erased: true } : raw, this.#name);
    if (event && structureOf(event.type, event.payload) === raw.structure) return event;
    throw this.#faults.damaged(raw.seq, "its structure does not match its payload");
  }

  /** The uid changes at each `session.started`, and nowhere else. */
  #mayFollow({ type, session }: Sealed, event: RuntimeEvent | undefined): boolean {
    const last = this.#last;
    if (type !== "session.started") return session === last.session;
    if (this.#owners.has(session)) return false;
    if (event?.type !== "session.started") return true;
    const { forkedFrom } = event.payload;
    if (!forkedFrom) return last.seq === 0;
    // A session that is forked within what it inherits is the parent, though it recorded none of these events.
    const isParent = forkedFrom.session === last.session || !this.#owners.has(forkedFrom.session);
    return isParent && forkedFrom.seq === last.seq && forkedFrom.hash === last.hash;
  }

  #trackErasures(raw: Sealed, event: RuntimeEvent | undefined): void {
    for (const seq of event?.type === "payload.erased" ? erasedBy(event.payload) : []) {
      if (!this.erased.has(seq))
        throw this.#faults.damaged(seq, `its payload is there, though event ${raw.seq} erased it`);
      this.#unexplained.delete(seq);
    }
    if (!raw.erased) return;
    this.erased.set(raw.seq, raw.type);
    this.#unexplained.add(raw.seq);
  }
}

/** A fork may start inside its parent's batch. */
function endsBatch({ type, payload, erased, withheld }: Sealed): boolean {
  if (type !== "custom") return type === "session.started";
  return erased ?? withheld ?? (isJsonObject(payload) && payload.name === TAIL_LOST);
}

/** Whether a valid stand-in can be made of it. */
function isStructure(type: EventType, structure = "{}"): boolean {
  try {
    const { calls, callCount = calls } = JSON.parse(structure);
    return !(callCount > MAX_CALLS) && PAYLOADS[type].safeParse(standIn(type, structure)).success;
  } catch {
    return false;
  }
}
