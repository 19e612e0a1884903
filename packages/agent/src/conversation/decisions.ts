import { type EventRef, findEvent, type SessionWriter, warnOfHiddenCalls } from "@runledger/engine";
import { MESSAGE_TYPES, type NewEvent, RunledgerError } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import type { Removal } from "@runledger/projections";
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
  const { removals } = await writer.removalsFrom(seq);
  const over = removals.filter(({ range: [from, to] }) => from <= seq && seq <= to);
  const removal = over.find(({ kind }) => kind === "excluded") ?? over[0];
  if (!removal) return;
  const why = removal.kind === "excluded" ? "is excluded" : `was rewound at seq ${removal.seq}`;
  throw new RunledgerError("invalid_input", `Event ${seq} ${why}. Undo that before pinning it.`);
}

export async function rewind(writer: SessionWriter, target: EventRef, reason?: string): Promise<Receipt> {
  const { seq: toSeq } = await findEvent(writer.log, target);
  const receipt = await writer.recordOne({ type: "context.rewound", payload: { toSeq, reason } });
  await warnOfHiddenCalls(writer, toSeq, receipt.seq);
  return receipt;
}

export async function undo(writer: SessionWriter, target: EventRef, reason?: string): Promise<Receipt> {
  const { log } = writer;
  const { seq } = await findEvent(log, target, UNDOABLE, "a pin, an exclusion, a rewind, a prune or a checkpoint");
  const { removals, revertedAt } = await writer.removalsFrom(seq);
  if (revertedAt.has(seq))
    throw new RunledgerError("invalid_input", `Event ${seq} was undone already, at seq ${revertedAt.get(seq)}.`);
  const removal = removals.find((each) => each.seq === seq);
  const lacking = removal ? await checkpointsWithout(writer, removal) : [];
  return writer.recordOne({ type: "context.reverted", payload: { seq, reason } }, ...lacking);
}

/** Reverts for the checkpoints that were made while `removal` stood, and so lack the messages that it hid. */
function checkpointsWithout(writer: SessionWriter, { seq, range: [from] }: Removal): Promise<NewEvent[]> {
  const reason = `It lacks what undoing event ${seq} brings back.`;
  return checkpointReverts(writer, (checkpoint) => checkpoint.seq > seq && checkpoint.throughSeq >= from, reason);
}
