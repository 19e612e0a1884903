import { type PrunedItem, yielding } from "@runledger/events";
import { bindingOf, hide, type Input, type Item, lastSeqOf, visibleText } from "@runledger/projections";
import { fairShare } from "../text.ts";
import { headAndTail } from "./excerpts.ts";
import { firstUnseen, isGuarded, type Placed, type PlanInput, placedResults, pruneOf, textTokens } from "./input.ts";

/** The tokens of the placeholder's text around the excerpts. */
const FRAME_TOKENS = 90;
const MAX_ROOM_SHARE = 0.75;

/** Cuts oversized results that no request has carried yet to a head, a tail and a ref. */
export async function planBounds(input: PlanInput): Promise<PrunedItem[]> {
  const { view, activity } = input;
  // After a rewind, the latest results have been sent before. They count as unsent, since nothing else can shrink them.
  const sentSeq = Math.min(activity.sentSeq, (view.items[firstUnseen(view.items)]?.seq ?? Infinity) - 1);
  // Items before the last sent step were recorded before it, so they were sent too.
  const lastSent = view.items.findLastIndex((item) => item.kind === "step" && item.seq <= sentSeq);
  const pruned: PrunedItem[] = [];
  for await (const item of yielding(view.items.slice(Math.max(0, lastSent)))) {
    if (lastSeqOf(item) <= sentSeq) continue;
    pruned.push(...(item.kind === "user" ? boundInjected(input, item) : boundBatch(input, item, sentSeq)));
  }
  return pruned;
}

function boundBatch(input: PlanInput, item: Item, sentSeq: number): PrunedItem[] {
  const { maxResultTokens } = input.budget;
  const batch = placedResults(item).map((placed) => ({ ...placed, tokens: textTokens(input, placed) }));
  // Guarded results are exempt from the budget, and do not squeeze the others either.
  const open = batch.filter((each) => each.result.seq > sentSeq && !isGuarded(input, each));
  const sizes = open.map(({ tokens }) => Math.min(tokens, maxResultTokens));
  const cap = Math.min(maxResultTokens, fairShare(sizes, batchTokens(input)));
  return open.flatMap((each) => (each.tokens > cap ? bound(input, each, cap) : []));
}

/** The latest results cannot be compacted, so they must fit beside the fixed prompt, by the provider's count. */
function batchTokens({ view, budget, estimator, measure }: PlanInput): number {
  const { system, tools } = estimator.fixed(view.config);
  const room = budget.limit.tokens / measure.scale - system.tokens - tools.tokens;
  return room > 0 ? Math.min(budget.maxBatchTokens, room * MAX_ROOM_SHARE) : budget.maxBatchTokens;
}

function bound(input: PlanInput, { result, call, tokens }: Placed & { tokens: number }, cap: number): PrunedItem[] {
  if (result.hidden && result.hidden.reason !== "oversized") return [];
  const keep = headAndTail(visibleText(result), cap - FRAME_TOKENS, input.estimator.count);
  const item = { ...pruneOf(result, "oversized"), keep };
  const saving = tokens - textTokens(input, { result: hide(result, item), call });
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
