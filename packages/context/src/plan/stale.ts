import type { PrunedItem } from "@runledger/events";
import { answerText, bindingOf, hide, type Item, type Result, visibleText } from "@runledger/projections";
import { savedLines } from "./excerpts.ts";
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

/** Rung 1: hides results that are stale, or that a newer one repeats. */
export function planStale(planInput: PlanInput, recentTokens = planInput.budget.recentTokens): PrunedItem[] {
  const { view, budget } = planInput;
  const isPrunable = prunable(planInput);
  const recent = startOfLast(planInput, recentTokens);
  const pruned: PrunedItem[] = [];
  /** The newest copy of each text that stays in view. */
  const shown = new Map<string, Result>();
  for (const [index, item] of [...view.items.entries()].reverse()) {
    for (const placed of placedResults(item).reverse()) {
      const { result } = placed;
      const copy = shown.get(result.sha256);
      const open = isPrunable(index) && !isGuarded(planInput, placed) && (copy !== undefined || index < recent);
      const plan = open ? planResult(planInput, placed, copy) : undefined;
      if (plan) pruned.push(plan);
      else if (!result.hidden && !copy) shown.set(result.sha256, result);
    }
    if (budget.pruneArguments && isPrunable(index) && index < recent) pruned.push(...planArguments(planInput, item));
  }
  return pruned.reverse();
}

function planResult(planInput: PlanInput, placed: Placed, copy: Result | undefined): PrunedItem | undefined {
  const { result, call } = placed;
  if (result.hidden && result.hidden.reason !== "oversized") return undefined;
  const keep = savedLines(visibleText(result));
  const item = {
    ...pruneOf(result, copy ? "duplicate" : "stale"),
    keep: keep.length > 0 ? keep : undefined,
    sameAs: copy?.id,
  };
  const saving = textTokens(planInput, placed) - textTokens(planInput, { result: hide(result, item), call });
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
