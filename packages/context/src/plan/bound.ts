import type { PrunedItem } from "@runledger/events";
import { bindingOf, hide, type Input, lastSeqOf, visibleText } from "@runledger/projections";
import { headAndTail } from "./excerpts.ts";
import { firstUnseen, isGuarded, type Placed, type PlanInput, placedResults, pruneOf, textTokens } from "./input.ts";

/** The placeholder's own words. */
const FRAME_TOKENS = 90;

/** Rung 0: cuts oversized results that no request has carried yet to a head, a tail and a ref. */
export function planBounds(planInput: PlanInput): PrunedItem[] {
  const { view, activity, budget } = planInput;
  // After a rewind, the latest results are ones that an earlier request has carried. Nothing else can shrink them.
  const sentSeq = Math.min(activity.sentSeq, (view.items[firstUnseen(view.items)]?.seq ?? Infinity) - 1);
  // Whatever stands before a step was recorded before it.
  const lastSent = view.items.findLastIndex((item) => item.kind === "step" && item.seq <= sentSeq);
  return view.items
    .slice(Math.max(0, lastSent))
    .filter((item) => lastSeqOf(item) > sentSeq)
    .flatMap((item) => {
      if (item.kind === "user") return boundInjected(planInput, item);
      const batch = placedResults(item).map((placed) => ({ ...placed, tokens: textTokens(planInput, placed) }));
      // Guarded results are exempt from the budget, and do not squeeze the others either.
      const open = batch.filter((each) => each.result.seq > sentSeq && !isGuarded(planInput, each));
      const sizes = open.map(({ tokens }) => Math.min(tokens, budget.maxResultTokens));
      const cap = Math.min(budget.maxResultTokens, fairShare(sizes, budget.maxBatchTokens));
      return open.flatMap((each) => (each.tokens > cap ? bound(planInput, each, cap) : []));
    });
}

/** The highest cap that brings the total of `sizes` within `total`, so that small results stay whole. */
function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return Math.max(0, Math.floor(share));
    left -= size;
  }
  return Infinity;
}

function bound(planInput: PlanInput, { result, call, tokens }: Placed & { tokens: number }, cap: number): PrunedItem[] {
  if (result.hidden && result.hidden.reason !== "oversized") return [];
  const keep = headAndTail(visibleText(result), cap - FRAME_TOKENS, planInput.estimator.count);
  const item = { ...pruneOf(result, "oversized"), keep };
  const saving = tokens - textTokens(planInput, { result: hide(result, item), call });
  // A result is bounded again only if its budget has really shrunk.
  return saving > (result.hidden ? FRAME_TOKENS : 0) ? [item] : [];
}

/** Injected text may be instructions, so it is cut only when it is larger than a whole batch of results may be. */
function boundInjected({ view, budget, estimator }: PlanInput, item: Input): PrunedItem[] {
  if (!item.injected || item.hidden || view.pins.includes(item.seq)) return [];
  const tokens = item.content.reduce(
    (total, part) => total + (part.type === "text" ? estimator.part(part).tokens : 0),
    0,
  );
  if (tokens <= Math.max(budget.maxBatchTokens, budget.maxResultTokens, FRAME_TOKENS)) return [];
  const keep = headAndTail(visibleText(item), budget.maxResultTokens - FRAME_TOKENS, estimator.count);
  return [{ eventId: item.id, seq: item.seq, ...bindingOf(item.content), reason: "oversized", keep }];
}
