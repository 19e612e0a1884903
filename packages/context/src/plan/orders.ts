import { RunledgerError } from "@runledger/events";
import { breakdownOf, ContextTooLargeError } from "../breakdown.ts";
import type { Recovery } from "../budget.ts";
import { type Size, sum } from "../size.ts";
import { type Checkpointed, type Cut, type CutGoal, findCut, scaledSize, tryCheckpoint } from "./cut.ts";
import { isWithin, lastUnsendable, type PlanInput } from "./input.ts";

/** A checkpoint that is to be written. */
export interface CheckpointOrder {
  cut: Cut;
  reason: Checkpointed["reason"];
  /** What each summary request must stay within. */
  limit: Size;
  /** The provider's cache holds what it covers, so the summary is best asked for by extending the agent's prompt. */
  isCached?: boolean;
}

/** The cut for a checkpoint that must bring the context within `goal.limit`. It throws if none can. */
async function fittingCut(input: PlanInput, goal: CutGoal): Promise<Cut | undefined> {
  const cut = await findCut(input, goal);
  const needed = cut?.floor ?? scaledSize(input, input.view);
  if (isWithin(needed, goal.limit)) return cut;
  const view = cut ? tryCheckpoint(input.view, cut) : input.view;
  const { estimator, measure, budget } = input;
  throw new ContextTooLargeError(needed, goal.limit, breakdownOf(view, estimator, measure.scale), budget.learned);
}

/** A checkpoint that was asked for, whatever the pressure. */
export async function manualOrder(input: PlanInput): Promise<CheckpointOrder> {
  const { view, budget, estimator } = input;
  // Under little pressure the usual tail would be all there is.
  const tailTokens = Math.min(budget.tailTokens, sum(view.items.map(estimator.item)).tokens / 4);
  const cut = await findCut(input, { limit: budget.limit, tailTokens, manual: true });
  if (cut) return { cut, reason: "manual", limit: budget.limit };
  const why =
    view.items.length === 0 ? "it has no messages outside a checkpoint" : "the model has yet to see its messages";
  throw new RunledgerError("nothing_to_compact", `There is nothing to compact in this session: ${why}.`);
}

/** The checkpoint that a refusal calls for. It aims far below the limit, so that one retry is enough. */
export async function recoveryOrder(
  input: PlanInput,
  { reason, aim, summaryLimit, tailBytes }: Recovery,
): Promise<CheckpointOrder | undefined> {
  const { limit, tailTokens } = input.budget;
  const deep = await findCut(input, { limit: aim, tailTokens, tailBytes, manual: false });
  // If what must be kept exceeds the aim, cut as much as possible: the provider may still accept that.
  const cut =
    deep && isWithin(deep.floor, aim) ? deep : await fittingCut(input, { limit, tailTokens: 0, manual: false });
  return cut && { cut, reason, limit: summaryLimit };
}

/** The checkpoint that the context still needs, if any. */
export async function pressureOrder(input: PlanInput, tokens: number): Promise<CheckpointOrder | undefined> {
  const { budget, measure } = input;
  const { limit, tailTokens } = budget;
  const tooLong = Math.max(tokens, measure.tokens) > limit.tokens;
  if (!tooLong && isWithin(measure, limit) && lastUnsendable(input) === -1) return undefined;
  const cut = await fittingCut(input, { limit, tailTokens, tailBytes: limit.bytes / 3, manual: false });
  return cut && { cut, limit, reason: tooLong ? "pressure" : "request-size" };
}

/** The checkpoint to write in order to save money, if there is a cut that makes the context smaller. */
export async function priceOrder(input: PlanInput, tailTokens: number): Promise<CheckpointOrder | undefined> {
  const { view, budget, estimator, measure } = input;
  const { limit } = budget;
  const cut = await findCut(input, { limit, tailTokens, manual: false });
  if (!cut || cut.covered.length === 0 || !isWithin(cut.floor, limit)) return undefined;
  const freed = estimator.view(view).tokens - cut.floor.tokens / measure.scale;
  return freed > cut.roomTokens ? { cut, limit, reason: "price" } : undefined;
}
