import { type Item, memoize } from "@runledger/projections";
import type { Weight } from "../size-estimator.ts";
import { firstUnseen, isGuarded, type PlanInput, placedResults, startOfLast } from "./input.ts";
import { prunable } from "./stale.ts";
import { isRequest } from "./turns.ts";

// Decides when shrinking the context saves money. Keeping old tokens costs a little on every request, and removing them
// costs a lot, once. Nobody knows how long a session will go on, so a change is made once keeping the tokens has cost a
// few times what removing them would. Amounts are in plain input tokens, and come from cached weights.

/** A placeholder, with its ref. */
const PLACEHOLDER_TOKENS = 50;
/** After a summary that came to nothing, no optional one is begun for this many requests. */
const PAUSE_REQUESTS = 20;
const WASTE_FACTOR = 4;

const weightsOf = memoize(({ view, estimator }: PlanInput): Weight[] => view.items.map(estimator.weight));

/** What keeping the tokens has cost, over the amount at which the policy removes them. At 1 the change is due. */
export type PaybackRatio = number;

/** Whether the provider has dropped its cache, so that the next request writes all of its prompt anyway. */
export function isCold({ activity, budget }: PlanInput, now: number): boolean {
  return activity.usedAt !== undefined && now - activity.usedAt > budget.cacheLifetimeMs;
}

/** Whether a session is large enough for cost to matter, but has no recorded request to count the cost from. */
export function awaitsFirstRequest({ activity, budget, measure }: PlanInput): boolean {
  const least = (budget.costPolicy?.prune.tailTokens ?? Infinity) + budget.minPriceSavingTokens;
  return activity.rentSeq === undefined && activity.sentSeq > 0 && measure.tokens > least;
}

/** Whether the messages since the last prune of stale results come to the minimum saving. */
export function hasRegrown(input: PlanInput): boolean {
  const { view, budget, measure, activity } = input;
  const { prunedSeq } = activity;
  if (prunedSeq === undefined) return true;
  const weights = weightsOf(input);
  const grown = view.items.reduce((sum, { seq }, at) => (seq > prunedSeq ? sum + (weights[at]?.tokens ?? 0) : sum), 0);
  return grown * measure.scale >= budget.minPriceSavingTokens;
}

/** The payback ratio of replacing the results outside the recent tail by placeholders. */
export function prunePayback(input: PlanInput, cold: boolean): PaybackRatio {
  const { view, budget, measure, activity } = input;
  const terms = budget.costPolicy?.prune;
  const { rentSeq = Infinity } = activity;
  if (!terms || activity.sentSeq < rentSeq) return 0;
  const guards = view.pins.length > 0 || budget.protectedTools.length > 0;
  const isPrunable = prunable(input);
  const savingAt = (item: Item, { results }: Weight, index: number): number => {
    if (!isPrunable(index)) return 0;
    const placed = guards ? placedResults(item) : undefined;
    let saving = 0;
    for (let at = 0; at < results.length; at++) {
      const tokens = results[at] ?? 0;
      const result = placed?.[at];
      if (tokens > 2 * PLACEHOLDER_TOKENS && !(result && isGuarded(input, result)))
        saving += tokens - PLACEHOLDER_TOKENS;
    }
    return saving;
  };
  const old = carried(input, terms.tailTokens, rentSeq, savingAt);
  if (old.tokens === 0 || old.tokens * measure.scale < budget.minPriceSavingTokens) return 0;
  return paybackRatio(input, cold, old, terms.paybackMultiple, editPrice(input, cold, old.first, old.tokens));
}

/** Whether a summary has lately been asked for, and no checkpoint has come of it. */
export function isSummaryPaused({ view, summaries: { triedSeq = 0 } }: PlanInput): boolean {
  if (triedSeq <= (view.checkpoint?.seq ?? 0)) return false;
  return view.items.filter(({ kind, seq }) => kind === "step" && seq > triedSeq).length < PAUSE_REQUESTS;
}

/**
 * The payback ratio of a checkpoint. Its summary is asked for as an `extension` of the cached prompt or as new `text`,
 * and covers all that the model has seen. A `collapse` has no summary, and covers what is outside the tail.
 */
export function checkpointPayback(
  input: PlanInput,
  cold: boolean,
  form: "extension" | "text" | "collapse",
): PaybackRatio {
  const { view, budget, estimator, measure, activity, summaries } = input;
  const terms = budget.costPolicy?.compact;
  const since = Math.max(activity.rentSeq ?? Infinity, summaries.triedSeq ?? 0, view.checkpoint?.seq ?? 0);
  if (!terms || activity.sentSeq < since || measure.tokens <= terms.tailTokens) return 0;
  // A checkpoint carries pins, instructions and the current request over.
  const request = view.items.findLast(isRequest);
  const savingAt = (item: Item, { tokens, results }: Weight): number => {
    if (item === request || item.kind === "system" || (item.kind === "user" && item.lasting)) return 0;
    // Code can shorten a call to a line, but what was said in a conversation takes a summary.
    if (form === "collapse" && results.length === 0) return 0;
    if (view.pins.length === 0) return tokens;
    if (view.pins.includes(item.seq)) return 0;
    return placedResults(item).reduce(
      (left, { result }, at) => left - (view.pins.includes(result.seq) ? (results[at] ?? 0) : 0),
      tokens,
    );
  };
  const old = carried(input, form === "collapse" ? terms.tailTokens : 0, since, savingAt);

  const previous = view.checkpoint ? estimator.checkpoint(view.checkpoint).summary.tokens : 0;
  // A summariser is asked for about half of what it may take.
  const summary = budget.summaryTokens / 2 / measure.scale;
  const next = Math.max(previous, summary + budget.termTokens / measure.scale);
  if ((old.tokens + previous - next) * measure.scale < Math.max(summary, budget.minPriceSavingTokens)) return 0;
  const { cacheRead, cacheWrite, output } = budget.prices;
  const asking = {
    extension: (cacheRead * measure.tokens) / measure.scale + output * summary,
    text: old.tokens + previous + output * summary,
    collapse: 0,
  };
  const tail = startOfLast(input, terms.tailTokens);
  const breaking = editPrice(input, cold && form === "collapse", tail, 0, tail);
  // A caller that has changed what a summary covered will probably do so again.
  const multiple = terms.paybackMultiple * WASTE_FACTOR ** (summaries.unused ?? 0);
  return paybackRatio(input, cold, old, multiple, asking[form] + cacheWrite * next + breaking);
}

/** What a change would remove from the items before `end`, and how much of that the requests so far have carried. */
interface Carried {
  tokens: number;
  /** The sum over those requests of what was outside the tail at the time. */
  tokenRequests: number;
  /** The first item that would change. */
  first: number;
  end: number;
}

/** Adds up what past requests carried outside their tail. Each step from the seq `since` on counts as a request. */
function carried(
  input: PlanInput,
  tailTokens: number,
  since: number,
  savingAt: (item: Item, weight: Weight, index: number) => number,
): Carried {
  const { items } = input.view;
  const weights = weightsOf(input);
  const old: Carried = { tokens: 0, tokenRequests: 0, first: -1, end: 0 };
  const [wanted, unseen] = [tailTokens / input.measure.scale, firstUnseen(items)];
  let tail = 0;
  for (let index = 0, item = items[0]; item; item = items[++index]) {
    if (item.kind === "step" && item.seq >= since) old.tokenRequests += old.tokens;
    tail += weights[index]?.tokens ?? 0;
    for (; old.end <= index && old.end < unseen; old.end++) {
      const oldest = items[old.end];
      const weight = weights[old.end];
      if (!oldest || !weight || tail - weight.tokens < wanted) break;
      tail -= weight.tokens;
      const saving = savingAt(oldest, weight, old.end);
      if (saving > 0 && old.first === -1) old.first = old.end;
      old.tokens += saving;
    }
  }
  return old;
}

/**
 * The price of editing the item at `first`. What follows it, less what is `removed`, is written to the cache where it
 * would have been read. Where thinking is bound to its prefix, the steps from `staying` on lose theirs, which is priced
 * as the output that it would take to think it again.
 */
function editPrice(input: PlanInput, cold: boolean, first: number, removed: number, staying = first + 1): number {
  const { budget } = input;
  const weights = weightsOf(input);
  const { cacheRead, cacheWrite, output } = budget.prices;
  const bound = budget.capabilities.reasoning === "bound";
  let [following, thinking] = [0, 0];
  for (let index = first, weight = weights[index]; weight; weight = weights[++index]) {
    following += weight.tokens;
    if (bound && index >= staying) thinking += weight.thinking;
  }
  return (cold ? 0 : Math.max(0, cacheWrite - cacheRead) * (following - removed)) + output * thinking;
}

function paybackRatio(
  { budget }: PlanInput,
  cold: boolean,
  old: Carried,
  paybackMultiple: number,
  price: number,
): PaybackRatio {
  const { cacheRead, cacheWrite } = budget.prices;
  // The next request counts too. With no cache left, it would pay to write the old tokens again.
  const carryingCost = cacheRead * old.tokenRequests + (cold ? cacheWrite : cacheRead) * old.tokens;
  return carryingCost === 0 ? 0 : carryingCost / (paybackMultiple * price);
}
