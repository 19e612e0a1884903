import { hasCode, interpret, LedgerDamagedError, messageOf, type RawEvent, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";

/** What stands in the place of an event that is damaged, or from a newer release. */
export interface Unreadable {
  type: "damaged" | "unknown";
  seq: number;
  problem: string;
}

export type Reading = RuntimeEvent | Unreadable;

export interface Range {
  from: number;
  to: number;
}

export function isUnreadable(reading: Reading): reading is Unreadable {
  return reading.type === "damaged" || reading.type === "unknown";
}

/** Every event of a range, checked against its hash and the event before it. It goes on past damage. */
export async function* readingsIn(log: SessionLog, { from, to }: Range): AsyncGenerator<Reading, void> {
  // A broken link shows only to a read that includes the event before it.
  for (let next = Math.max(1, from - 1); next <= to; ) {
    try {
      // By pages, since a read by events gives way to other long work after each one.
      for await (const page of log.pages({ from: next, to }))
        yield* page.flatMap((raw) => (raw.seq >= from && interpreted(log, raw)) || []);
      return;
    } catch (error) {
      if (!(error instanceof LedgerDamagedError) || error.seq < next) throw error;
      if (error.seq >= from) yield { type: "damaged", seq: error.seq, problem: error.message };
      next = error.seq + 1;
    }
  }
}

export async function readingAt(log: SessionLog, seq: number): Promise<Reading | undefined> {
  for await (const reading of readingsIn(log, { from: seq, to: seq })) return reading;
  return undefined;
}

function interpreted(log: SessionLog, raw: RawEvent): Reading | undefined {
  try {
    return interpret(raw, log.name);
  } catch (error) {
    if (!hasCode(error, "unknown_event")) throw error;
    return { type: "unknown", seq: raw.seq, problem: messageOf(error) };
  }
}

/** When it happened. The time of an import says nothing about that. */
export function timeOf({ imported, sourceTime, time }: RuntimeEvent): number | undefined {
  return imported ? sourceTime : time;
}
