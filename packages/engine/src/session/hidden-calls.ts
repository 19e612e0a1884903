import { type CallPart, type CallRef, callsOf, quote } from "@runledger/events";
import { eventsIn } from "@runledger/ledger";
import { readRemovals } from "@runledger/projections";
import { idempotencyKeyOf } from "./idempotency-key.ts";
import type { SessionWriter } from "./writer.ts";

/** Warns of each guarded call that has run, and that the rewind at `rewindSeq` has taken out of the model's sight. */
export async function warnOfHiddenCalls(writer: SessionWriter, toSeq: number, rewindSeq: number): Promise<void> {
  const range = { from: toSeq + 1, to: rewindSeq - 1 };
  const { removals } = await readRemovals(writer.log, range);
  const wasRewound = (seq: number): boolean =>
    removals.some(({ kind, range: [from, to] }) => kind === "rewound" && from <= seq && seq <= to);
  const names = new Map<string, string[]>();
  const started = new Map<string, CallRef>();
  for await (const { type, id, seq, payload } of eventsIn(writer.log, {
    ...range,
    types: ["model.responded", "tool.started"],
  })) {
    if (type === "model.responded") names.set(id, callsOf(payload.content).map(nameUnlessRead));
    if (type === "tool.started" && !wasRewound(seq)) started.set(idempotencyKeyOf(payload.call), payload.call);
  }
  for (const [key, call] of started) {
    const name = names.get(call.eventId)?.[call.index];
    if (!name) continue;
    const message = `The rewind at seq ${rewindSeq} hides the call ${key} of ${quote(name)}, which has run. If the same turn is asked again, the same call gets its recorded result. Any other call runs.`;
    writer.notice("warning", "rewound-call", message);
  }
}

/** A call of Read has no effect, whatever its tool is named. */
function nameUnlessRead(call: CallPart): string {
  return /^\s*\{\s*"ref"\s*:\s*"ledger:/.test(call.arguments) ? "" : call.name;
}
