import { callsOf, type Payload, yielding } from "@runledger/events";
import { type Item, messagesOfItem, visibleText } from "@runledger/projections";
import { argumentTexts } from "../arguments.ts";
import type { Tokenizer } from "../estimate.ts";
import { longLines, longWords } from "../terms.ts";

export type Glossary = NonNullable<Payload<"context.compacted">["terms"]>;

/** What each occurrence adds to a term's weight. A call with many terms is writing a text, and reuses few of them. */
const WEIGHTS = { used: 1, wordWritten: 0.3, lineWritten: 0.05, seen: 0.1 };
const MANY_TERMS = 12;
/** What is left of a weight after each step. */
const DECAY = 0.98;
/** Older items would add next to nothing. */
const MAX_ITEMS = 400;
const MAX_TERM_LENGTH = 200;
/** A result with more words than this spreads its weight more thinly. */
const FEW_WORDS = 20;
/** A long term is dearer to carry, but is also harder to guess. */
const SIZE_EXPONENT = 0.7;

/**
 * The paths, identifiers and commands that the agent is most likely to write again, within `tokens`: those that calls
 * used often and lately, and then those that it saw. Messages in `kept` give none, and what `inView` holds is left out.
 */
export async function glossaryOf(
  previous: Glossary,
  covered: readonly Item[],
  { kept, inView }: { kept: ReadonlySet<number>; inView: readonly string[] },
  tokens: number,
  count: Tokenizer,
): Promise<Glossary> {
  if (tokens <= 0) return [];
  const weights = await weigh(previous, covered, kept);
  const shown = new Set<string>();
  for await (const text of yielding(inView))
    for (const term of [...longWords(text), ...longLines(text)]) shown.add(term);
  const ranked: { term: string; weight: number; size: number; rank: number }[] = [];
  for await (const [term, weight] of yielding(weights)) {
    const size = count(term) + 1;
    ranked.push({ term, weight, size, rank: weight / size ** SIZE_EXPONENT });
  }
  const glossary: Glossary = [];
  let left = tokens;
  for (const { term, weight, size } of ranked.sort((a, b) => b.rank - a.rank)) {
    if (size > left || shown.has(term)) continue;
    left -= size;
    glossary.push([term, Number(weight.toPrecision(2))]);
    for (const word of longWords(term)) shown.add(word);
  }
  // Sorted, a folder's files stand together.
  return glossary.sort(([a], [b]) => (a < b ? -1 : 1));
}

async function weigh(
  previous: Glossary,
  covered: readonly Item[],
  kept: ReadonlySet<number>,
): Promise<Map<string, number>> {
  const items = covered.slice(-MAX_ITEMS);
  let age = items.filter(({ kind }) => kind === "step").length;
  const weights = new Map(previous.map(([term, weight]) => [term, weight * DECAY ** age]));
  const add = (term: string, weight: number): void => {
    if (term.length <= MAX_TERM_LENGTH) weights.set(term, (weights.get(term) ?? 0) + weight * DECAY ** age);
  };
  for await (const item of yielding(items)) {
    if (item.kind === "step") age--;
    const written = kept.has(item.seq) ? [] : callsOf(item.content).flatMap(argumentTexts);
    const [words, lines] = [new Set(written.flatMap(namesIn)), new Set(written.flatMap(longLines))];
    const isText = words.size + lines.size > MANY_TERMS;
    for (const term of new Set([...words, ...lines])) {
      const once = words.has(term) ? WEIGHTS.wordWritten : WEIGHTS.lineWritten;
      add(term, isText && !weights.has(term) ? once : WEIGHTS.used);
    }
    for (const message of messagesOfItem(item).filter(({ seq }) => !kept.has(seq))) {
      const seen = new Set(textsOf(message).flatMap(namesIn));
      const weight = WEIGHTS.seen * Math.min(1, Math.sqrt(FEW_WORDS / seen.size));
      for (const term of seen) if (!words.has(term)) add(term, /\.\w{1,5}$/.test(term) ? 2 * weight : weight);
    }
  }
  return weights;
}

/** The long words that are paths or identifiers, and not prose. */
function namesIn(text: string): string[] {
  return longWords(text).filter((word) => /[_/\d]|\w[.-]\w|[a-z][A-Z]|^--\w/.test(word));
}

/** What a message shows as text, apart from its calls. */
export function textsOf(item: Item): string[] {
  if (item.kind !== "step" && item.hidden) return visibleText(item).map(({ text }) => text);
  return item.content.flatMap((part) => (part.type === "text" ? [part.text] : []));
}
