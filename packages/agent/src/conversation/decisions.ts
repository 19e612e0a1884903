import type { SessionWriter } from "@runledger/engine";
import { type EventRef, findEvent, warnOfHiddenCalls } from "@runledger/engine";
import { interpret, MESSAGE_TYPES, type NewEvent, RunledgerError, type RuntimeEvent } from "@runledger/events";
import type { Receipt, SessionLog } from "@runledger/ledger";
import { checkpointReverts } from "./reverts.ts";

const UNDOABLE = ["context.pinned", "context.excluded", "context.rewound", "context.pruned", "context.compacted"];

/** Records that a message is to stay verbatim, or is to be hidden. */
export async function decideOn(
  writer: SessionWriter,
  type: "context.pinned" | "context.excluded",
  target: EventRef,
  reason?: string,
): Promise<Receipt> {
  const { seq } = await findEvent(writer.log, target, MESSAGE_TYPES, "a message or a tool result");
  if (type === "context.pinned") await checkPinnable(writer, seq);
  return writer.recordOne({ type, payload: { seq, reason } });
}

async function checkPinnable(writer: SessionWriter, seq: number): Promise<void> {
  const refusal = (why: string): RunledgerError =>
    new RunledgerError("invalid_input", `Event ${seq} ${why}. Undo that before pinning it.`);
  if ((await writer.transcript()).view.excluded.includes(seq)) throw refusal("is excluded");
  const rewindSeq = await rewindOver(writer.log, seq);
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

export async function rewind(writer: SessionWriter, target: EventRef, reason?: string): Promise<Receipt> {
  const { seq: toSeq } = await findEvent(writer.log, target);
  const receipt = await writer.recordOne({ type: "context.rewound", payload: { toSeq, reason } });
  await warnOfHiddenCalls(writer, toSeq, receipt.seq);
  return receipt;
}

export async function undo(writer: SessionWriter, target: EventRef, reason?: string): Promise<Receipt> {
  const { log } = writer;
  const undone = await findEvent(log, target, UNDOABLE, "a pin, an exclusion, a rewind, a prune or a checkpoint");
  const { seq } = undone;
  for await (const raw of log.read({ from: seq, types: ["context.reverted"] })) {
    const event = interpret(raw, log.name);
    if (event?.type !== "context.reverted" || event.payload.seq !== seq) continue;
    throw new RunledgerError("invalid_input", `Event ${seq} was undone already, at seq ${event.seq}.`);
  }
  const lacking = await checkpointsWithout(writer, undone);
  return writer.recordOne({ type: "context.reverted", payload: { seq, reason } }, ...lacking);
}

/** Reverts for the checkpoints that cover what a rewind or an exclusion had taken away when they were made. */
async function checkpointsWithout(writer: SessionWriter, event: RuntimeEvent): Promise<NewEvent[]> {
  if (event.type !== "context.rewound" && event.type !== "context.excluded") return [];
  const from = event.type === "context.rewound" ? event.payload.toSeq + 1 : event.payload.seq;
  const reason = `It lacks what undoing event ${event.seq} brings back.`;
  return checkpointReverts(writer, ({ seq, throughSeq }) => seq > event.seq && throughSeq >= from, reason);
}
