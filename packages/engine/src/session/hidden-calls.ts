import { type CallRef, callsOf, interpret, quote } from "@runledger/events";
import { idempotencyKeyOf } from "./idempotency-key.ts";
import type { SessionWriter } from "./writer.ts";

/** Warns of each guarded call that has run, and that the rewind at `rewindSeq` has taken out of the model's sight. */
export async function warnOfHiddenCalls(writer: SessionWriter, toSeq: number, rewindSeq: number): Promise<void> {
  const names = new Map<string, string[]>();
  let started: { call: CallRef; seq: number }[] = [];
  const types = ["model.responded", "tool.started", "context.rewound"] as const;
  for await (const raw of writer.log.read({ from: toSeq + 1, to: rewindSeq - 1, types })) {
    const event = interpret(raw, writer.log.name);
    // A call of Read has no effect, whatever its tool is named.
    if (event?.type === "model.responded")
      names.set(
        event.id,
        callsOf(event.payload.content).map((call) =>
          /^\s*\{\s*"ref"\s*:\s*"ledger:/.test(call.arguments) ? "" : call.name,
        ),
      );
    if (event?.type === "tool.started") started.push({ call: event.payload.call, seq: event.seq });
    if (event?.type === "context.rewound") started = started.filter(({ seq }) => seq <= event.payload.toSeq);
  }
  for (const [key, call] of new Map(started.map(({ call }) => [idempotencyKeyOf(call), call]))) {
    const name = names.get(call.eventId)?.[call.index];
    if (!name) continue;
    const message = `The rewind at seq ${rewindSeq} hides the call ${key} of ${quote(name)}, which has run. If the same turn is asked again, the same call gets its recorded result. Any other call runs.`;
    writer.notice("warning", "rewound-call", message);
  }
}
