import { failpoint, type PrunedItem } from "@runledger/events";
import { applyPrune, copyView } from "@runledger/projections";
import type { Host } from "./host.ts";
import { planBounds } from "./plan/bound.ts";
import { planMedia } from "./plan/media.ts";
import { hasRegrown, isCold, pruneRipeness } from "./plan/rent.ts";
import { isWithin, type Situation } from "./plan/situation.ts";
import { planStale } from "./plan/stale.ts";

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

export function bound(host: Host, situation: Situation): Outcome {
  return commit(host, situation, "bound", planBounds);
}

export function retireMedia(host: Host, situation: Situation): Outcome {
  return commit(host, situation, "retire-media", planMedia);
}

/** Prunes under pressure, and before it once that pays. */
export async function pruneStale(host: Host, situation: Situation): Outcome {
  const { measure, budget } = situation;
  if (!isWithin(measure, budget.limit))
    return commit(host, situation, "prune", planStale, budget.minSavingTokens, "pressure");
  if (!budget.prune || pruneRipeness(situation, isCold(situation, host.now())) < 1) return "no-pressure";
  if (!hasRegrown(situation)) return "awaiting-regrowth";
  const plan = (): PrunedItem[] => planStale(situation, budget.thrift?.prune.tailTokens);
  return commit(host, situation, "prune", plan, budget.minPriceSavingTokens, "price");
}

async function commit(
  host: Host,
  situation: Situation,
  type: PruneAction["type"],
  plan: (situation: Situation) => PrunedItem[],
  minSavingTokens = -Infinity,
  reason?: PruneAction["reason"],
): Outcome {
  const { budget, measure, activity } = situation;
  if (!budget.prune) return "disabled";
  const planned = plan(situation);
  if (planned.length === 0) return "nothing-to-prune";
  if (savingOf(situation, planned) < minSavingTokens) return "below-minimum";

  // The archive is written first: no placeholder may name what cannot be read back.
  const items = await host.archived(planned);
  const saving = savingOf(situation, items);
  if (items.length === 0 || saving < minSavingTokens) return "archive-failed";
  const sizes = { tokensBefore: measure.tokens, tokensAfter: Math.max(0, measure.tokens - saving) };
  const payload = { items, reason, ...sizes, scale: measure.scale === 1 ? undefined : measure.scale };
  failpoint("prune.before");
  const receipt = await host.change({ type: "context.pruned", payload }, activity.changeSeq);
  failpoint("prune.after");
  return receipt ? { type, ...(reason && { reason }), seq: receipt.seq, items: items.length, ...sizes } : "lost-race";
}

export function savingOf({ view, scales, measure }: Situation, items: PrunedItem[]): number {
  const after = copyView(view);
  applyPrune(after, { id: "", seq: Infinity, payload: { items } });
  return Math.floor((scales.view(view).tokens - scales.view(after).tokens) * measure.scale);
}
