// When a summary is begun before any request needs it.

import { planBounds } from "./plan/bound.ts";
import { findCut, scaledSize } from "./plan/cut.ts";
import { isWithin, type PlanInput } from "./plan/input.ts";
import { type CheckpointOrder, priceOrder } from "./plan/orders.ts";
import { checkpointPayback, isCold, isSummaryPaused } from "./plan/payback.ts";
import { planStale } from "./plan/stale.ts";
import { preparedSummary } from "./prepared.ts";
import { savingOf, splitPrune } from "./pruning.ts";

/** A summary is begun at this share of the limit, if it brings the context down to the second. */
const [START_SHARE, GOAL_SHARE] = [0.8, 0.7];

/** A worker begins a summary that is only meant to save money at this payback ratio. A step would begin it at 1. */
const START_PAYBACK = 0.9;

/** After this many extensions in a row have missed the cache or given no summary, the session asks for no more. */
const MAX_MISSED_EXTENSIONS = 2;

/** The summary that a step is to begin beside the agent. `canExtend` if the summariser is the agent's own model. */
export async function besideOrder(
  input: PlanInput,
  now: number,
  canExtend: boolean,
): Promise<CheckpointOrder | undefined> {
  const { view, budget, measure, activity, summaries } = input;
  if (activity.sentSeq === 0 || !isOpen(input)) return undefined;
  const cold = isCold(input, now);
  const last = view.items.findLastIndex(({ kind }) => kind === "step");
  const step = view.items[last];
  const isCached =
    canExtend &&
    !cold &&
    step?.kind === "step" &&
    !step.prefixChanged &&
    (summaries.missedExtensions ?? 0) < MAX_MISSED_EXTENSIONS;
  // The messages that come until the window is full will be the tail. If they are too few, some of today's stay too.
  const room = budget.limit.tokens - measure.tokens;
  const pays = checkpointPayback(input, cold, isCached ? "extension" : "text") >= 1;
  const order =
    (pays ? await priceOrder(input, 0) : undefined) ??
    (await soonUnderPressure(input, room >= budget.tailTokens / 2 ? 0 : budget.tailTokens - room));
  return order && { ...order, isCached: isCached && order.cut.covered.length >= last };
}

/** The checkpoint that a worker is to write, because a step would soon ask for it. */
export async function aheadOrder(input: PlanInput): Promise<CheckpointOrder | undefined> {
  const { view, budget, activity } = input;
  // A context that the model has not used since its last change may be just as someone wants it.
  if (!isOpen(input) || activity.sentSeq < activity.changeSeq) return undefined;
  // Only the session's own provider can carry its native state forward.
  if (view.checkpoint?.state) return undefined;
  const pays = checkpointPayback(input, false, "text") >= START_PAYBACK;
  const order =
    (await soonUnderPressure(input, budget.tailTokens)) ??
    (pays ? await priceOrder(input, budget.costPolicy?.compact.tailTokens ?? Infinity) : undefined);
  return order && budget.prune && (await planBounds(input)).length > 0 ? undefined : order;
}

/** Past the limit, a step is about to summarise, or is doing so. */
function isOpen(input: PlanInput): boolean {
  const { budget, measure } = input;
  return isWithin(measure, budget.limit) && !budget.recovery && !preparedSummary(input) && !isSummaryPaused(input);
}

/** The checkpoint that pressure will soon call for, if pruning cannot put it off. */
async function soonUnderPressure(input: PlanInput, tailTokens: number): Promise<CheckpointOrder | undefined> {
  const { budget, measure } = input;
  const { limit } = budget;
  const start = limit.tokens * START_SHARE;
  if (measure.tokens < start) return undefined;
  if (budget.prune) {
    const saving = savingOf(await splitPrune(input, await planStale(input)));
    if (saving >= budget.minSavingTokens && measure.tokens - saving < start) return undefined;
  }
  const cut = await findCut(input, { limit, tailTokens, tailBytes: limit.bytes / 3, manual: false });
  if (!cut || cut.covered.length === 0) return undefined;
  // What the provider counts beyond our estimate, such as its own tools' prompts, no checkpoint removes.
  const unseen = Math.max(0, measure.tokens - scaledSize(input, input.view).tokens);
  const after = unseen + cut.floor.tokens + cut.roomTokens * measure.scale;
  return after <= limit.tokens * GOAL_SHARE ? { cut, limit, reason: "pressure" } : undefined;
}
