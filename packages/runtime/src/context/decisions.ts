import { interpret, MESSAGE_TYPES, type NewEvent, quote, RunledgerError, type RuntimeEvent } from "@runledger/events";
import type { Receipt, SessionLog } from "@runledger/ledger";
import type { Journal } from "../journal/journal.ts";
import { warnOfHiddenCalls } from "./hidden-calls.ts";
import { checkpointReverts } from "./reverts.ts";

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
  if (type === "context.pinned") await checkPinnable(journal, seq);
  return journal.recordOne({ type, payload: { seq, reason } });
}

async function checkPinnable(journal: Journal, seq: number): Promise<void> {
  const refusal = (why: string): RunledgerError =>
    new RunledgerError("invalid_input", `Event ${seq} ${why}. Undo that before pinning it.`);
  if ((await journal.transcript()).view.excluded.includes(seq)) throw refusal("is excluded");
  const rewindSeq = await rewindOver(journal.log, seq);
  if (rewindSeq !== undefined) throw refusal(`was rewound at seq ${rewindSeq}`);
}

/** The seq of a rewind that has taken the event out of the conversation, and still stands. */
async function rewindOver(log: SessionLog, seq: number): Promise<number | undefined> {
  const standing = new Set<number>();
  for await (const raw of log.read({ from: seq, types: ["context.rewound", "context.reverted"] })) {
    const event = interpret(raw, log.name);
    if (event?.type === "context.rewound" && event.payload.toSeq < seq) standing.add(event.seq);
    if (event?.type === "context.reverted") standing.delete(event.payload.seq);
  }
  return [...standing][0];
}

export async function rewind(journal: Journal, target: EventRef, reason?: string): Promise<Receipt> {
  const { seq: toSeq } = await findEvent(journal.log, target);
  const receipt = await journal.recordOne({ type: "context.rewound", payload: { toSeq, reason } });
  await warnOfHiddenCalls(journal, toSeq, receipt.seq);
  return receipt;
}

export async function undo(journal: Journal, target: EventRef, reason?: string): Promise<Receipt> {
  const { log } = journal;
  const undone = await findEvent(log, target, UNDOABLE, "a pin, an exclusion, a rewind, a prune or a checkpoint");
  const { seq } = undone;
  for await (const raw of log.read({ from: seq, types: ["context.reverted"] })) {
    const event = interpret(raw, log.name);
    if (event?.type !== "context.reverted" || event.payload.seq !== seq) continue;
    throw new RunledgerError("invalid_input", `Event ${seq} was undone already, at seq ${event.seq}.`);
  }
  const lacking = await checkpointsWithout(journal, undone);
  return journal.recordOne({ type: "context.reverted", payload: { seq, reason } }, ...lacking);
}

/** Reverts for the checkpoints that cover what a rewind or an exclusion had taken away when they were made. */
async function checkpointsWithout(journal: Journal, event: RuntimeEvent): Promise<NewEvent[]> {
  if (event.type !== "context.rewound" && event.type !== "context.excluded") return [];
  const from = event.type === "context.rewound" ? event.payload.toSeq + 1 : event.payload.seq;
  const reason = `It lacks what undoing event ${event.seq} brings back.`;
  return checkpointReverts(journal, ({ seq, throughSeq }) => seq > event.seq && throughSeq >= from, reason);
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
