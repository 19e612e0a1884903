import { type CallPart, callsOf, type Part, type PrunedItem } from "@runledger/events";
import { type Item, type Result, resultsOf, type Transcript } from "@runledger/projections";
import type { Budget } from "../budget.ts";
import type { Measure } from "../meter.ts";
import { shownContent } from "../placeholders.ts";
import { NO_SIZE, type Size, sum } from "../size.ts";
import type { SizeEstimator } from "../size-estimator.ts";

/** All that a plan depends on. Planning is pure: it reads this, and proposes an event. */
export interface PlanInput extends Transcript {
  budget: Budget;
  estimator: SizeEstimator;
  measure: Measure;
}

/** A result, with the call that it answers if it is still in its step. */
export interface Placed {
  result: Result;
  call?: CallPart;
}

export function placedResults(item: Item): Placed[] {
  if (item.kind !== "step") return resultsOf(item).map((result) => ({ result }));
  const calls = callsOf(item.content);
  return item.slots.flatMap((slot, index) => (typeof slot === "string" ? [] : [{ result: slot, call: calls[index] }]));
}

/** Whether the user has asked for this result to stay as it is. */
export function isGuarded({ view, budget }: PlanInput, { result, call }: Placed): boolean {
  return view.pins.includes(result.seq) || budget.protectedTools.includes(call?.name ?? result.name ?? "");
}

/** The tokens of a result's text as it is shown. */
export function textTokens({ estimator }: PlanInput, { result, call }: Placed): number {
  return sum(
    shownContent(result, call)
      .filter((part) => part.type === "text" || part.type === "opaque")
      .map(estimator.part),
  ).tokens;
}

export function pruneOf({ id, seq, sha256, bytes }: Result, reason: PrunedItem["reason"]): PrunedItem {
  return { eventId: id, seq, sha256, bytes, reason };
}

/** The position of the first item that holds something the model has not seen. */
export function firstUnseen(items: readonly Item[]): number {
  const index = items.findLastIndex((item) => item.kind === "step");
  const step = items[index];
  return step?.kind === "step" && step.slots.length > 0 ? index : index + 1;
}

/** The position from which the items, to the last, first reach `tokens` or `bytes`. */
export function startOfLast({ view, estimator, measure }: PlanInput, tokens: number, bytes = Infinity): number {
  let total = NO_SIZE;
  for (const [index, item] of [...view.items.entries()].reverse()) {
    if (total.tokens * measure.scale >= tokens || total.bytes >= bytes) return index + 1;
    total = sum([total, estimator.item(item)]);
  }
  return 0;
}

/** The position of the last step with arguments that the provider refuses whatever the window, or -1. */
export function lastUnsendable({ view, budget }: PlanInput): number {
  const { maxArgumentLength } = budget.capabilities;
  if (maxArgumentLength === undefined) return -1;
  const isTooLong = (part: Part): boolean => part.type === "call" && part.arguments.length > maxArgumentLength;
  return view.items.findLastIndex(
    (item) => item.kind === "step" && !item.argumentsHidden && item.content.some(isTooLong),
  );
}

/** Whether `size` is within the budgets that a provider enforces. Surplus images are only left out. */
export function isWithin(size: Size, limit: Size): boolean {
  return size.tokens <= limit.tokens && size.bytes <= limit.bytes;
}
