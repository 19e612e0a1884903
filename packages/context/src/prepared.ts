// A summary that is written beside the agent covers what the model had seen when it was begun. It waits in the ledger,
// and a later step makes a checkpoint of it, once the messages since then make up the tail.

import { type NewEvent, type Payload, sha256 } from "@runledger/events";
import { type Item, memoize, messagesOfItem, placeOf, type View } from "@runledger/projections";
import { draftCheckpoint, type Written } from "./draft.ts";
import { type Checkpointed, cutThrough } from "./plan/cut.ts";
import { isWithin, type PlanInput } from "./plan/input.ts";
import type { CheckpointOrder } from "./plan/orders.ts";
import type { PlannerPort } from "./planner-port.ts";
import { sum } from "./size.ts";
import { viewThrough } from "./summary/request.ts";

/** Identifies what a summary through `throughSeq` stands for. Any edit changes it, but a prune or a rewording of what is kept. */
function coverageOf(view: View, { throughSeq, keep }: { throughSeq: number; keep: readonly number[] }): string {
  const { checkpoint, items } = viewThrough(view, throughSeq);
  const messages = [...(checkpoint?.kept ?? []), ...items].flatMap(messagesOfItem);
  const identity = ({ seq, version, erased }: Item): unknown[] => [seq, keep.includes(seq) || version, erased];
  return sha256(JSON.stringify([checkpoint?.id, messages.map(identity)]));
}

/** The event that records how a summary beside the agent has ended. A failure too must leave a trace, or it would be repeated. */
export function preparedEvent({ view }: PlanInput, { cut, reason }: CheckpointOrder, written?: Written): NewEvent {
  const { throughSeq, keep } = cut;
  if (!written)
    return { type: "model.failed", payload: { kind: "other", purpose: "summary", message: "No summary came of it." } };
  const about = { throughSeq, covers: coverageOf(view, cut), keep };
  return {
    type: "summary.prepared",
    payload: { ...about, reason: reason === "price" ? reason : "pressure", ...written },
  };
}

/** The summary that waits for a checkpoint, unless what it stands for has changed. */
export const preparedSummary = memoize(({ view, summaries }: PlanInput): Payload<"summary.prepared"> | undefined => {
  const { prepared } = summaries;
  return prepared && prepared.covers === coverageOf(view, prepared) ? prepared : undefined;
});

/** The checkpoint that takes the prepared summary, if that is due. */
export async function preparedCheckpoint(port: PlannerPort, input: PlanInput): Promise<Checkpointed | undefined> {
  const { view, budget, estimator, measure } = input;
  const prepared = preparedSummary(input);
  if (!prepared || budget.recovery) return undefined;
  const { throughSeq, summary, state } = prepared;
  const tail = sum(view.items.filter((item) => placeOf(item) > throughSeq).map(estimator.item)).tokens * measure.scale;
  const pays = prepared.reason === "price" && tail >= (budget.costPolicy?.compact.tailTokens ?? Infinity);
  const fits = isWithin(measure, budget.limit);
  const cut = pays || !fits ? await cutThrough(input, throughSeq) : undefined;
  if (!cut) return undefined;
  const checkpoint = await draftCheckpoint(
    port,
    input,
    { cut, reason: fits ? "price" : "pressure" },
    { summary, state },
  );
  return (checkpoint.tokensAfter ?? 0) < measure.tokens ? checkpoint : undefined;
}
