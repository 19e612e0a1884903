import { type PrunedItem, yielding } from "@runledger/events";
import { answerText, bindingOf, hide, type Item, type Result, visibleText } from "@runledger/projections";
import { savedLines } from "./excerpts.ts";
import { resultsInUse } from "./in-use.ts";
import {
  firstUnseen,
  isGuarded,
  type Placed,
  type PlanInput,
  placedResults,
  pruneOf,
  startOfLast,
  textTokens,
} from "./input.ts";

/** Hiding less than this costs the model more, in a second read, than it saves. */
const MIN_ITEM_SAVING_TOKENS = 30;

/** Whether pruning may touch the item at a position: one the model has seen, past the opening, not the latest batch. */
export function prunable({ view, budget }: PlanInput): (index: number) => boolean {
  const latestBatch = view.items.findLastIndex((item) => item.kind === "step" && item.slots.length > 0);
  const opening = view.checkpoint ? 0 : budget.openingMessages;
  const unseen = firstUnseen(view.items);
  return (index) => index >= opening && index < unseen && index !== latestBatch;
}

/** Hides results that are stale and not in use, or that a newer one repeats. */
export async function planStale(input: PlanInput, recentTokens = input.budget.recentTokens): Promise<PrunedItem[]> {
  const { view, budget } = input;
  const isPrunable = prunable(input);
  const recent = startOfLast(input, recentTokens);
  const inUse = new Set(resultsInUse(input).map(({ result }) => result));
  const pruned: PrunedItem[] = [];
  /** The newest copy of each text that stays in view. */
  const shown = new Map<string, Result>();
  for await (const [index, item] of yielding([...view.items.entries()].reverse())) {
    for (const placed of placedResults(item).reverse()) {
      const { result } = placed;
      const copy = shown.get(result.sha256);
      const isStale = index < recent && !inUse.has(result);
      const open = isPrunable(index) && !isGuarded(input, placed) && (copy !== undefined || isStale);
      const plan = open ? planResult(input, placed, copy) : undefined;
      if (plan) pruned.push(plan);
      else if (!result.hidden && !copy) shown.set(result.sha256, result);
    }
    if (budget.pruneArguments && isPrunable(index) && index < recent) pruned.push(...planArguments(input, item));
  }
  return pruned.reverse();
}

function planResult(input: PlanInput, placed: Placed, copy: Result | undefined): PrunedItem | undefined {
  const { result, call } = placed;
  if (result.hidden && result.hidden.reason !== "oversized") return undefined;
  const keep = savedLines(visibleText(result));
  const item = {
    ...pruneOf(result, copy ? "duplicate" : "stale"),
    keep: keep.length > 0 ? keep : undefined,
    sameAs: copy?.id,
  };
  const saving = textTokens(input, placed) - textTokens(input, { result: hide(result, item), call });
  return saving >= MIN_ITEM_SAVING_TOKENS ? item : undefined;
}

function planArguments({ view, budget, estimator }: PlanInput, item: Item): PrunedItem[] {
  if (item.kind !== "step" || item.argumentsHidden || view.pins.includes(item.seq)) return [];
  if (item.content.some((part) => part.type === "call" && budget.protectedTools.includes(part.name))) return [];
  const plan: PrunedItem = {
    eventId: item.id,
    seq: item.seq,
    ...bindingOf(answerText(item.content)),
    reason: "arguments",
  };
  return estimator.item(item).tokens - estimator.item(hide(item, plan)).tokens >= MIN_ITEM_SAVING_TOKENS ? [plan] : [];
}
