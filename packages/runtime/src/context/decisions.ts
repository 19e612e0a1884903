import { interpret, MESSAGE_TYPES, quote, RunledgerError, type RuntimeEvent } from "@runledger/events";
import type { Receipt, SessionLog } from "@runledger/ledger";
import type { Journal } from "../journal/journal.ts";

/** An event of the session, by its seq, its id, or an archive ref. */
export type EventRef = number | string;

const UNDOABLE = ["context.pinned", "context.excluded", "context.rewound", "context.pruned", "context.compacted"];

/** Records that a message is to stay verbatim, or is to be hidden. */
export async function decideOn(
  journal: Journal,
  type: "context.pinned" | "context.excluded",
  target: EventRef,
  reason?: string,
): Promise<Receipt> {
  const { seq } = await findEvent(journal.log, target, MESSAGE_TYPES, "a message or a tool result");
  if (type === "context.pinned" && (await journal.transcript()).view.excluded.includes(seq)) {
    throw new RunledgerError("invalid_input", `Event ${seq} is excluded. Undo that before pinning it.`);
  }
  return journal.recordOne({ type, payload: { seq, reason } });
}

export async function rewind(journal: Journal, target: EventRef, reason?: string): Promise<Receipt> {
  const { seq: toSeq } = await findEvent(journal.log, target);
  return journal.recordOne({ type: "context.rewound", payload: { toSeq, reason } });
}

export async function undo(journal: Journal, target: EventRef, reason?: string): Promise<Receipt> {
  const { log } = journal;
  const { seq } = await findEvent(log, target, UNDOABLE, "a pin, an exclusion, a rewind, a prune or a checkpoint");
  for await (const raw of log.read({ from: seq, types: ["context.reverted"] })) {
    const event = interpret(raw, log.name);
    if (event?.type !== "context.reverted" || event.payload.seq !== seq) continue;
    throw new RunledgerError("invalid_input", `Event ${seq} was undone already, at seq ${event.seq}.`);
  }
  return journal.recordOne({ type: "context.reverted", payload: { seq, reason } });
}

export async function findEvent(
  log: SessionLog,
  target: EventRef,
  types?: readonly string[],
  what?: string,
): Promise<RuntimeEvent> {
  const raw =
    typeof target === "number"
      ? Number.isSafeInteger(target) && target > 0
        ? await log.event(target)
        : undefined
      : await log.find(String(target).replace("ledger://archive/", ""));
  const event = raw && interpret(raw, log.name);
  if (!event)
    throw new RunledgerError("invalid_input", `Session ${quote(log.name)} has no event ${quote(String(target))}.`);
  if (!types || types.includes(event.type)) return event;
  throw new RunledgerError("invalid_input", `Event ${event.seq} is a ${event.type}, and this needs ${what}.`);
}
