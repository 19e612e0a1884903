import { failpoint, type PrunedItem } from "@runledger/events";
import { applyPrune, copyView } from "@runledger/projections";
import { planBounds } from "./plan/bound.ts";
import { isWithin, type PlanInput } from "./plan/input.ts";
import { planMedia } from "./plan/media.ts";
import { hasRegrown, isCold, prunePayback } from "./plan/payback.ts";
import { planStale } from "./plan/stale.ts";
import type { PlannerPort } from "./planner-port.ts";

/** Why a prune did nothing. */
export type NoPrune =
  | "no-pressure"
  | "disabled"
  | "nothing-to-prune"
  | "below-minimum"
  | "awaiting-regrowth"
  | "archive-failed"
  | "lost-race";

/** A prune that was recorded. */
export interface PruneAction {
  type: "bound" | "retire-media" | "prune";
  /** Why stale results were pruned now. */
  reason?: "pressure" | "price";
  seq: number;
  /** How many results or messages it hid. */
  items: number;
  tokensBefore: number;
  tokensAfter: number;
}

type Outcome = Promise<PruneAction | NoPrune>;

export function bound(port: PlannerPort, planInput: PlanInput): Outcome {
  return commit(port, planInput, "bound", planBounds);
}

export function retireMedia(port: PlannerPort, planInput: PlanInput): Outcome {
  return commit(port, planInput, "retire-media", planMedia);
}

/** Prunes under pressure, and before it once that pays. */
export async function pruneStale(port: PlannerPort, planInput: PlanInput): Outcome {
  const { measure, budget } = planInput;
  if (!isWithin(measure, budget.limit))
    return commit(port, planInput, "prune", planStale, budget.minSavingTokens, "pressure");
  if (!budget.prune || prunePayback(planInput, isCold(planInput, port.now())) < 1) return "no-pressure";
  if (!hasRegrown(planInput)) return "awaiting-regrowth";
  const plan = (): PrunedItem[] => planStale(planInput, budget.costPolicy?.prune.tailTokens);
  return commit(port, planInput, "prune", plan, budget.minPriceSavingTokens, "price");
}

async function commit(
  port: PlannerPort,
  planInput: PlanInput,
  type: PruneAction["type"],
  plan: (planInput: PlanInput) => PrunedItem[],
  minSavingTokens = -Infinity,
  reason?: PruneAction["reason"],
): Outcome {
  const { budget, measure, activity } = planInput;
  if (!budget.prune) return "disabled";
  const planned = plan(planInput);
  if (planned.length === 0) return "nothing-to-prune";
  if (savingOf(planInput, planned) < minSavingTokens) return "below-minimum";

  // The archive is written first: no placeholder may name what cannot be read back.
  const items = await port.archived(planned);
  const saving = savingOf(planInput, items);
  if (items.length === 0 || saving < minSavingTokens) return "archive-failed";
  const sizes = { tokensBefore: measure.tokens, tokensAfter: Math.max(0, measure.tokens - saving) };
  const payload = { items, reason, ...sizes, scale: measure.scale === 1 ? undefined : measure.scale };
  failpoint("prune.before");
  const receipt = await port.change({ type: "context.pruned", payload }, activity.changeSeq);
  failpoint("prune.after");
  return receipt ? { type, ...(reason && { reason }), seq: receipt.seq, items: items.length, ...sizes } : "lost-race";
}

export function savingOf({ view, estimator, measure }: PlanInput, items: PrunedItem[]): number {
  const after = copyView(view);
  applyPrune(after, { id: "", seq: Infinity, payload: { items } });
  return Math.floor((estimator.view(view).tokens - estimator.view(after).tokens) * measure.scale);
}
