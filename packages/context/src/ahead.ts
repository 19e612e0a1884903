import { planBounds } from "./plan/bound.ts";
import { findCut } from "./plan/cut.ts";
import { isWithin, type PlanInput } from "./plan/input.ts";
import { type CheckpointOrder, priceOrder } from "./plan/orders.ts";
import { checkpointPayback } from "./plan/payback.ts";
import { planStale } from "./plan/stale.ts";
import { savingOf, splitPrune } from "./pruning.ts";

/** A summary is prepared at this share of the limit, if it brings the context down to the second. */
const [START_SHARE, GOAL_SHARE] = [0.8, 0.7];

/** A summary that is only meant to save money is prepared at this payback ratio. A step would write it at 1. */
const START_PAYBACK = 0.9;

/** The checkpoint that `fit` will soon write, if pruning cannot put it off. */
export async function aheadOrder(input: PlanInput): Promise<CheckpointOrder | undefined> {
  const { view, budget, measure, activity } = input;
  const { limit, tailTokens } = budget;
  const start = limit.tokens * START_SHARE;
  // Past the limit, the step is about to summarise, or is doing so.
  if (!isWithin(measure, limit) || budget.recovery) return undefined;
  // A context that the model has not used since its last change may be just as someone wants it.
  if (activity.sentSeq < activity.changeSeq) return undefined;
  // Only the session's own provider can carry its native state forward.
  if (view.checkpoint?.state) return undefined;
  const pays = checkpointPayback(input, false) >= START_PAYBACK;
  if (!pays && measure.tokens < start) return undefined;
  if (budget.prune && (await planBounds(input)).length > 0) return undefined;
  if (measure.tokens < start) return priceOrder(input);
  if (budget.prune) {
    const saving = savingOf(await splitPrune(input, await planStale(input)));
    if (saving >= budget.minSavingTokens && measure.tokens - saving < start) return undefined;
  }
  const cut = await findCut(input, { limit, tailTokens, tailBytes: limit.bytes / 3, manual: false });
  const after = cut && cut.covered.length > 0 ? cut.floor.tokens + cut.roomTokens * measure.scale : Infinity;
  return cut && after <= limit.tokens * GOAL_SHARE ? { cut, limit, reason: "pressure" } : undefined;
}
