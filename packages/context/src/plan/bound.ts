import { type PrunedItem, textOf } from "@runledger/events";
import { bindingOf, hide, type Input, lastSeqOf } from "@runledger/projections";
import { headAndTail } from "./excerpts.ts";
import { isGuarded, type Placed, placedResults, pruneOf, type Situation, textTokens } from "./situation.ts";

/** The placeholder's own words. */
const FRAME_TOKENS = 90;

/** Rung 0: cuts oversized results that no request has carried yet to a head, a tail and a ref. */
export function planBounds(situation: Situation): PrunedItem[] {
  const { view, activity, budget } = situation;
  return view.items
    .filter((item) => lastSeqOf(item) > activity.sentSeq)
    .flatMap((item) => {
      if (item.kind === "user") return boundInjected(situation, item);
      const batch = placedResults(item).map((placed) => ({ ...placed, tokens: textTokens(situation, placed) }));
      const isOpen = (each: Placed): boolean =>
        each.result.seq > activity.sentSeq && !each.result.hidden && !isGuarded(situation, each);
      // Guarded results are exempt from the budget, and do not squeeze the others either.
      const used = batch.reduce((total, each) => total + (each.result.hidden ? each.tokens : 0), 0);
      const open = batch.filter(isOpen);
      const sizes = open.map(({ tokens }) => Math.min(tokens, budget.maxResultTokens));
      const cap = Math.min(budget.maxResultTokens, fairShare(sizes, budget.maxBatchTokens - used));
      return open.flatMap((each) => (each.tokens > cap ? bound(situation, each, cap) : []));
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

function bound(situation: Situation, { result, call, tokens }: Placed & { tokens: number }, cap: number): PrunedItem[] {
  const keep = headAndTail(textOf(result.content), cap - FRAME_TOKENS, situation.scales.count);
  const item = { ...pruneOf(result, "oversized"), keep };
  return textTokens(situation, { result: hide(result, item), call }) < tokens ? [item] : [];
}

/** Injected text may be instructions, so it is cut only when it is larger than a whole batch of results may be. */
function boundInjected({ view, budget, scales }: Situation, item: Input): PrunedItem[] {
  if (!item.injected || item.hidden || view.pins.includes(item.seq)) return [];
  const tokens = item.content.reduce((total, part) => total + (part.type === "text" ? scales.part(part).tokens : 0), 0);
  if (tokens <= Math.max(budget.maxBatchTokens, budget.maxResultTokens, FRAME_TOKENS)) return [];
  const keep = headAndTail(textOf(item.content), budget.maxResultTokens - FRAME_TOKENS, scales.count);
  return [{ eventId: item.id, seq: item.seq, ...bindingOf(item.content), reason: "oversized", keep }];
}
