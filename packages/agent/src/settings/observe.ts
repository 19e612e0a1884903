import type { SessionWriter } from "@runledger/engine";
import { LIMITS, type NewEvent, observes, type Policy, RunledgerError } from "@runledger/events";
import { eventsIn } from "@runledger/ledger";
import { type Item, messagesOfItem } from "@runledger/projections";
import { checkpointReverts } from "../conversation/reverts.ts";

const REASON = "The policy is now observe.";

function isPruned(item: Item): boolean {
  return Boolean(item.kind === "step" ? item.argumentsHidden || item.opaqueRefused : item.hidden || item.mediaRetired);
}

/** Reverts the prunes and checkpoints of an earlier policy, so that the history goes out whole. `false` if none is in view. */
export async function revertEdits(writer: SessionWriter): Promise<boolean> {
  const { checkpoint, items } = (await writer.transcript()).view;
  if (!checkpoint && !items.flatMap(messagesOfItem).some(isPruned)) return false;
  const standing = new Set<number>();
  for await (const event of eventsIn(writer.log, { types: ["context.pruned", "context.reverted"] })) {
    if (event.type === "context.reverted") standing.delete(event.payload.seq);
    else standing.add(event.seq);
  }
  const reverts = [
    ...[...standing].map((seq): NewEvent => ({ type: "context.reverted", payload: { seq, reason: REASON } })),
    ...(await checkpointReverts(writer, () => true, REASON)),
  ];
  for (let from = 0; from < reverts.length; from += LIMITS.batchEvents)
    await writer.record(reverts.slice(from, from + LIMITS.batchEvents));
  return true;
}

/** A checkpoint would be paid for, and then reverted by the next request. */
export function refuseCheckpointIfObserving(policy: Policy | undefined): void {
  if (!observes(policy)) return;
  throw new RunledgerError("invalid_input", "The policy observe writes no checkpoint. Give the session another first.");
}
