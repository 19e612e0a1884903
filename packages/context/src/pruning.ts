import { failpoint, type PrunedItem, yielding } from "@runledger/events";
import { applyPrune, copyView } from "@runledger/projections";
import { planBounds } from "./plan/bound.ts";
import { isWithin, type PlanInput } from "./plan/input.ts";
import { planMedia } from "./plan/media.ts";
import { hasRegrown, isCold, prunePayback } from "./plan/payback.ts";
import { planStale } from "./plan/stale.ts";
import type { PlannerPort } from "./planner-port.ts";
import { preparedSummary } from "./prepared.ts";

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

/** What was recorded, or why nothing was. `raced` if another change to the context cut a long prune short. */
type Outcome = Promise<{ actions: PruneAction[]; raced: boolean } | NoPrune>;

/** A longer prune is recorded as several events, because every reader decodes and applies an event without yielding. */
const MAX_EVENT_ITEMS = 2000;

export function bound(port: PlannerPort, input: PlanInput): Outcome {
  return commit(port, input, "bound", planBounds);
}

export function retireMedia(port: PlannerPort, input: PlanInput): Outcome {
  return commit(port, input, "retire-media", planMedia);
}

/** Prunes stale results when the context does not fit, or earlier if that saves money and no checkpoint is on its way. */
export async function pruneStale(port: PlannerPort, input: PlanInput): Outcome {
  const { measure, budget } = input;
  if (!isWithin(measure, budget.limit))
    return commit(port, input, "prune", planStale, budget.minSavingTokens, "pressure");
  if (!budget.prune || prunePayback(input, isCold(input, port.now())) < 1) return "no-pressure";
  if (port.summaryUnderWay?.() || preparedSummary(input)?.reason === "price") return "no-pressure";
  if (!hasRegrown(input)) return "awaiting-regrowth";
  const plan = (): Promise<PrunedItem[]> => planStale(input, budget.costPolicy?.prune.tailTokens);
  return commit(port, input, "prune", plan, budget.minPriceSavingTokens, "price");
}

async function commit(
  port: PlannerPort,
  input: PlanInput,
  type: PruneAction["type"],
  plan: (input: PlanInput) => Promise<PrunedItem[]>,
  minSavingTokens = -Infinity,
  reason?: PruneAction["reason"],
): Outcome {
  const { budget, measure, activity } = input;
  if (!budget.prune) return "disabled";
  const planned = await plan(input);
  if (planned.length === 0) return "nothing-to-prune";
  let prunes = await splitPrune(input, planned);
  if (savingOf(prunes) < minSavingTokens) return "below-minimum";

  // The archive is written first: no placeholder may name what cannot be read back.
  const archived = await port.archived(planned);
  if (archived.length < planned.length) prunes = await splitPrune(input, archived);
  if (archived.length === 0 || savingOf(prunes) < minSavingTokens) return "archive-failed";

  const actions: PruneAction[] = [];
  for await (const { items, totalSaving } of yielding(prunes)) {
    const last = actions.at(-1);
    const tokensAfter = Math.max(0, measure.tokens - totalSaving);
    const sizes = { tokensBefore: last?.tokensAfter ?? measure.tokens, tokensAfter };
    const payload = { items, reason, ...sizes, scale: measure.scale === 1 ? undefined : measure.scale };
    failpoint("prune.before");
    const receipt = await port.change({ type: "context.pruned", payload }, last?.seq ?? activity.changeSeq);
    failpoint("prune.after");
    if (!receipt) break;
    actions.push({ type, ...(reason && { reason }), seq: receipt.seq, items: items.length, ...sizes });
  }
  return actions.length > 0 ? { actions, raced: actions.length < prunes.length } : "lost-race";
}

/** The items of one prune event, and the tokens that it saves together with the events before it. */
interface PrunePart {
  items: PrunedItem[];
  totalSaving: number;
}

/** Divides a prune into events, and tries them out on a copy of the view. */
export async function splitPrune({ view, estimator, measure }: PlanInput, all: PrunedItem[]): Promise<PrunePart[]> {
  const before = estimator.view(view).tokens;
  const after = copyView(view);
  const parts: PrunePart[] = [];
  for (let from = 0; from < all.length; from += MAX_EVENT_ITEMS) {
    const items = all.slice(from, from + MAX_EVENT_ITEMS);
    applyPrune(after, { id: "", seq: Infinity, payload: { items } });
    await estimator.warm(after);
    parts.push({ items, totalSaving: Math.floor((before - estimator.view(after).tokens) * measure.scale) });
  }
  return parts;
}

export function savingOf(parts: readonly PrunePart[]): number {
  return parts.at(-1)?.totalSaving ?? 0;
}
