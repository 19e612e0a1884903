import { callsOf, nextTurn, shouldYield } from "@runledger/events";
import type { Item } from "@runledger/projections";
import { type Breakdown, breakdownOf } from "./breakdown.ts";
import { shownContent } from "./placeholders.ts";
import { type PlanInput, placedResults } from "./plan/input.ts";
import { sum } from "./size.ts";

/** A message that takes much of the context. */
export interface LargeItem {
  seq: number;
  id: string;
  role: "user" | "system" | "assistant" | "tool";
  /** The tool, or for an assistant message the tools that it calls. */
  name?: string;
  tokens: number;
  pinned: boolean;
}

const LARGEST = 5;

/** Where a context's size comes from. */
export async function weigh(input: PlanInput): Promise<{ breakdown: Breakdown; largest: LargeItem[] }> {
  const { view, estimator, measure } = input;
  const entry = (item: Item, role: LargeItem["role"], parts: Item["content"], name?: string): LargeItem => {
    const tokens = Math.ceil(sum(parts.map(estimator.part)).tokens * measure.scale);
    return { seq: item.seq, id: item.id, role, name, tokens, pinned: view.pins.includes(item.seq) };
  };
  const entriesOf = (item: Item): LargeItem[] => {
    const results = placedResults(item).map(({ result, call }) =>
      entry(result, "tool", shownContent(result, call), call?.name ?? result.name),
    );
    if (item.kind === "result") return results;
    if (item.kind !== "step") return [entry(item, item.kind, shownContent(item))];
    const names = [...new Set(callsOf(item.content).map(({ name }) => name))].join(", ");
    return [entry(item, "assistant", item.content, names || undefined), ...results];
  };
  let largest: LargeItem[] = [];
  for (const item of [...(view.checkpoint?.kept ?? []), ...view.items]) {
    largest = [...largest, ...entriesOf(item)].sort((a, b) => b.tokens - a.tokens).slice(0, LARGEST);
    if (shouldYield()) await nextTurn();
  }
  return { breakdown: breakdownOf(view, estimator, measure.scale), largest };
}
