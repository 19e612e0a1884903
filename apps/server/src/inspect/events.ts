import { preview } from "@runledger/context";
import {
  type CallRef,
  callsOf,
  type EventType,
  hasCode,
  interpret,
  isKnown,
  LedgerDamagedError,
  type RawEvent,
  type RuntimeEvent,
} from "@runledger/events";
import type { ReadEvent, SessionLog } from "@runledger/ledger";
import { LRUCache } from "lru-cache";

export interface Range {
  from: number;
  to: number;
  types?: readonly EventType[];
}

const LINE_LENGTH = 200;
/** A result nearly always follows its call at once. One that is further from it than this goes without a name. */
const MAX_LOOK_BACK = 512;

export function lineOf(text: string): string {
  return preview(text, LINE_LENGTH - 1);
}

/** The event with its type, or nothing if it is from a newer release. */
export function known(log: SessionLog, raw: RawEvent | undefined): RuntimeEvent | undefined {
  return raw && isKnown(raw) ? interpret(raw, log.name) : undefined;
}

export function isUnreadable(error: unknown): boolean {
  return hasCode(error, "ledger_damaged") || hasCode(error, "unknown_event");
}

/** The events of a range, with an error in the place of each damaged one. */
export async function* pastDamage(log: SessionLog, range: Range): AsyncGenerator<ReadEvent | LedgerDamagedError, void> {
  for (let { from } = range; from <= range.to; ) {
    try {
      return yield* log.read({ ...range, from });
    } catch (error) {
      if (!(error instanceof LedgerDamagedError) || error.seq < from) throw error;
      yield error;
      from = error.seq + 1;
    }
  }
}

/** Finds the tool of a call for a reader that starts anywhere. A call is named only in the answer that made it. */
export class ToolNames {
  readonly #log: SessionLog;
  readonly #byAnswer = new LRUCache<string, string[]>({ max: MAX_LOOK_BACK });

  constructor(log: SessionLog) {
    this.#log = log;
  }

  /** The tool that an event is about, or those that it calls. */
  async of(event: RuntimeEvent): Promise<string | undefined> {
    if (event.type === "model.responded") return [...new Set(this.#note(event))].join(", ") || undefined;
    const { call, name }: { call?: CallRef | null; name?: string } = "call" in event.payload ? event.payload : {};
    if (!call) return name;
    if (!this.#byAnswer.has(call.eventId)) await this.#lookBack(call.eventId, event.seq);
    return this.#byAnswer.get(call.eventId)?.[call.index] ?? name;
  }

  #note(event: RuntimeEvent): string[] {
    // The calls of an erased answer are stand-ins, whose name is no tool's.
    const calls = event.type === "model.responded" && !event.erased ? callsOf(event.payload.content) : [];
    const names = calls.map(({ name }) => name);
    this.#byAnswer.set(event.id, names);
    return names;
  }

  async #lookBack(eventId: string, seq: number): Promise<void> {
    this.#byAnswer.set(eventId, []);
    try {
      for (let to = seq - 1, span = 4; to > Math.max(0, seq - MAX_LOOK_BACK); to -= span, span *= 2) {
        for await (const raw of this.#log.read({ from: to - span + 1, to, types: ["model.responded"] })) {
          const answer = raw.id === eventId && known(this.#log, raw);
          if (answer) return void this.#note(answer);
        }
      }
    } catch (error) {
      // The damage has a row of its own, and must not hide the sound events after it.
      if (!(error instanceof LedgerDamagedError)) throw error;
    }
  }
}
