import { callsOf } from "@runledger/events";
import { type Item, memoize, visibleText } from "@runledger/projections";
import { argumentTexts } from "../arguments.ts";
import { longLines } from "../terms.ts";
import { type Placed, type PlanInput, placedResults, textTokens } from "./input.ts";

/** A result counts as in use for this many steps after a call has quoted it. */
const RECENT_STEPS = 6;
/** These bound the work of looking: the lines that are taken of each step, and the items that are searched. */
const [MAX_LINES, MAX_ITEMS] = [40, 400];

/**
 * The results from which recent calls have copied lines, such as a file that is being edited, within `inUseTokens`.
 * The newest result that holds a line counts as its source, and those that gave the most lines come first.
 */
export const resultsInUse = memoize((input: PlanInput): Placed[] => {
  const { view, budget, measure } = input;
  const wanted = new Set<string>();
  const sources: (Placed & { lines: number })[] = [];
  let steps = 0;
  for (const item of [...(view.checkpoint?.kept ?? []), ...view.items.slice(-MAX_ITEMS)].reverse()) {
    for (const placed of wanted.size > 0 ? placedResults(item).reverse() : []) {
      const held = visibleText(placed.result).flatMap(({ text }) => longLines(text));
      const lines = held.filter((line) => wanted.delete(line)).length;
      if (lines > 0 && placed.result.outcome === "ok") sources.push({ ...placed, lines });
    }
    if (item.kind === "step" && steps++ < RECENT_STEPS) for (const line of quotedBy(item)) wanted.add(line);
  }
  let left = budget.inUseTokens / measure.scale;
  return sources
    .sort((a, b) => b.lines - a.lines)
    .filter((source) => {
      const tokens = textTokens(input, source);
      if (tokens <= left) left -= tokens;
      else return false;
      return true;
    });
});

function quotedBy({ content }: Item): string[] {
  return callsOf(content).flatMap(argumentTexts).flatMap(longLines).slice(0, MAX_LINES);
}
