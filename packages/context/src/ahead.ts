import type { CheckpointOrder } from "./compaction.ts";
import { planBounds } from "./plan/bound.ts";
import { findCut } from "./plan/cut.ts";
import { isWithin, type Situation } from "./plan/situation.ts";
import { planStale } from "./plan/stale.ts";
import { savingOf } from "./pruning.ts";

/** A summary is prepared at this share of the limit, if it brings the context down to the second. */
const [START_SHARE, GOAL_SHARE] = [0.8, 0.7];

/** The checkpoint that the ladder will soon need, if pruning cannot put it off. */
export function aheadOrder(situation: Situation): CheckpointOrder | undefined {
  const { view, budget, measure, activity } = situation;
  const { limit, tailTokens } = budget;
  const start = limit.tokens * START_SHARE;
  // Past the limit, the step is about to summarise, or is doing so.
  if (measure.tokens < start || !isWithin(measure, limit) || budget.recovery) return undefined;
  // A context that the model has not used since its last change may be just as someone wants it.
  if (activity.sentSeq < activity.changeSeq) return undefined;
  // Only the session's own provider can carry its native state forward.
  if (view.checkpoint?.state) return undefined;
  if (budget.prune) {
    if (planBounds(situation).length > 0) return undefined;
    const saving = savingOf(situation, planStale(situation));
    if (saving >= budget.minSavingTokens && measure.tokens - saving < start) return undefined;
  }
  const cut = findCut(situation, { limit, tailTokens, tailBytes: limit.bytes / 3, manual: false });
  const after = cut && cut.covered.length > 0 ? cut.floor.tokens + cut.roomTokens * measure.scale : Infinity;
  return cut && after <= limit.tokens * GOAL_SHARE ? { cut, limit, reason: "pressure" } : undefined;
}
