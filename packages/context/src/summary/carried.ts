import { callsOf, type Quoted } from "@runledger/events";
import { type Item, messagesOfItem } from "@runledger/projections";
import { argumentTexts } from "../arguments.ts";
import type { Tokenizer } from "../estimate.ts";
import type { Checkpointed, Cut } from "../plan/cut.ts";
import type { PlanInput } from "../plan/input.ts";
import { lastWithin, tokensOfLines } from "../text.ts";
import { decisionsOf } from "./decisions.ts";
import { glossaryOf, textsOf } from "./glossary.ts";
import { quotesOf, tokensOfQuotes } from "./quotes.ts";
import { stepLines } from "./steps.ts";

/** What code carries over in a checkpoint, where there is room for more than the summary. */
export type Carried = Pick<Checkpointed, "quotes" | "decisions" | "unshown" | "steps" | "terms">;

/** The heading that each list is shown under. */
const HEADING_TOKENS = 45;

export function tokensCarried(
  { quotes = [], decisions = [], steps = [], terms = [] }: Carried,
  count: Tokenizer,
): number {
  const lists = [quotes, decisions, steps, terms].filter(({ length }) => length > 0);
  const lines = [...decisions, ...steps, ...terms.map(([term]) => term)];
  return lists.length * HEADING_TOKENS + tokensOfQuotes(quotes, count) + tokensOfLines(lines, count);
}

/**
 * Fills `tokens` in the order of what it costs to lose: the user's words, earlier decisions, a line for each step if
 * no model has summarised them, and the terms in use. `files` are listed already.
 */
export async function carriedOver(
  { view, budget, estimator: { count }, measure }: PlanInput,
  { covered, keep }: Cut,
  { tokens, isSummarised, files = [] }: { tokens: number; isSummarised: boolean; files?: readonly string[] },
): Promise<Carried> {
  const previous = view.checkpoint;
  const all = [...(previous?.kept ?? []), ...covered];
  const kept = new Set([...keep, ...view.pins]);
  const carried: Carried = {};
  const room = (most: number): number =>
    Math.max(0, Math.min(most / measure.scale, tokens - tokensCarried(carried, count) - HEADING_TOKENS));
  const orAbsent = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

  const earlier = previous && { ...previous, ...previous.unshown };
  const quotesWithin = (most: number): Promise<Quoted[]> => quotesOf(earlier?.quotes ?? [], all, kept, most, count);
  carried.quotes = orAbsent(await quotesWithin(room(budget.userTokens)));
  carried.decisions = orAbsent(decisionsOf(earlier, room(budget.decisionTokens), count));
  // One tight checkpoint must not lose them for good.
  const whole = {
    quotes: await quotesWithin(budget.userTokens / measure.scale),
    decisions: decisionsOf(earlier, budget.decisionTokens / measure.scale, count),
  };
  if (tokensCarried(whole, count) > tokensCarried(carried, count)) carried.unshown = whole;
  if (!isSummarised) {
    const lines = [...(previous?.steps ?? []), ...stepLines(covered.filter(({ seq }) => !kept.has(seq)))];
    carried.steps = orAbsent(lastWithin(lines, room(budget.summaryTokens * 0.75), count));
  }
  const staying = [
    ...all.flatMap(messagesOfItem).filter(({ seq }) => kept.has(seq)),
    ...view.items.slice(covered.length).flatMap(messagesOfItem),
  ];
  // The lines of calls and steps soon give way to later ones, so their terms are listed too.
  const inView = [...files, ...staying.flatMap(wordsOf)];
  carried.terms = orAbsent(
    await glossaryOf(previous?.terms ?? [], all, { kept, inView }, room(budget.termTokens), count),
  );
  return carried;
}

function wordsOf(item: Item): string[] {
  return [...textsOf(item), ...callsOf(item.content).flatMap(argumentTexts)];
}
