import { type Quoted, textOf, yielding } from "@runledger/events";
import { isHarnessNote, speaksOfGoal } from "@runledger/formats";
import { type Input, type Item, visibleText } from "@runledger/projections";
import type { Tokenizer } from "../estimate.ts";
import { isFinalAnswer, isRequest, replyOf } from "../plan/turns.ts";
import { historyRef } from "../read/refs.ts";
import { fairShare, lengthWithin } from "../text.ts";

/** What is put around a quote, and the notice in one that is cut. */
const [FRAME_TOKENS, GAP_TOKENS] = [14, 20];
/** Rather than cut every message shorter than this, some are left out. */
const MIN_QUOTE_TOKENS = 100;
const HEAD_SHARE = 0.7;

/**
 * What the user has said, word for word, and what a harness has set the agent to do, within `tokens`. Long messages
 * are cut before short ones. If there are still too many, the first and the latest stay. Those in `shown` are left out.
 */
export async function quotesOf(
  previous: readonly Quoted[],
  covered: readonly Item[],
  shown: ReadonlySet<number>,
  tokens: number,
  count: Tokenizer,
): Promise<Quoted[]> {
  const all = await withNew(previous, covered, shown);
  const besideText = ({ reply = "" }: Quoted): number => FRAME_TOKENS + count(reply);
  const chosen: { quote: Quoted; size: number }[] = [];
  let left = tokens;
  for (const quote of fromBothEnds(all)) {
    // Counting a pasted book would take long, and all that matters is that it is too long.
    const size = Math.min(count(quote.text.slice(0, tokens * 8)), quote.injected ? tokens / 4 : Infinity);
    left -= Math.min(size, MIN_QUOTE_TOKENS) + besideText(quote);
    if (left < 0) break;
    chosen.push({ quote, size });
  }
  const room = chosen.reduce((rest, { quote }) => rest - besideText(quote), tokens);
  const cap = fairShare(
    chosen.map(({ size }) => size),
    room,
  );
  return chosen.map(({ quote, size }) => shortened(quote, Math.min(size, cap), count)).sort((a, b) => a.seq - b.seq);
}

export function tokensOfQuotes(quotes: readonly Quoted[], count: Tokenizer): number {
  return quotes.reduce((total, { text, reply = "" }) => total + FRAME_TOKENS + count(text) + count(reply), 0);
}

/** The earlier quotes, and those of the covered messages, each with the last words that followed it. */
async function withNew(
  previous: readonly Quoted[],
  covered: readonly Item[],
  shown: ReadonlySet<number>,
): Promise<Quoted[]> {
  const quotes = new Map(previous.map((quote) => [quote.injected ? quote.text : quote.seq, quote]));
  let open: Quoted | undefined;
  let opensTurn = true;
  for await (const item of yielding(covered)) {
    if (item.kind === "step") {
      if (open && !shown.has(item.seq)) open.reply = replyOf(item) || open.reply;
      opensTurn = isFinalAnswer(item);
      if (opensTurn) open = undefined;
    } else if (item.kind === "user" && !item.erased) {
      const typed = isRequest(item);
      const words = shown.has(item.seq) ? "" : wordsOf(item);
      const text = typed || opensTurn || speaksOfGoal(words) ? words : "";
      const quote: Quoted = { seq: item.seq, text, ...(!typed && { injected: true }) };
      // A harness repeats its goal, and once is enough.
      if (text !== "") quotes.set(typed ? item.seq : text, quote);
      if (typed || !open) open = quote;
    }
  }
  return [...quotes.values()].filter(({ seq }) => !shown.has(seq)).sort((a, b) => a.seq - b.seq);
}

function wordsOf(item: Input): string {
  if (item.hidden) return visibleText(item).reduce((text, excerpt) => `${text}${excerpt.text}\n[…]\n`, "");
  const isPassing = (text: string): boolean => isHarnessNote(text) && !speaksOfGoal(text);
  return textOf(
    item.content.filter((part) => (part.type === "text" ? !isPassing(part.text) : part.type !== "opaque")),
  ).trim();
}

/** The first, the last, the second, the last but one, and so on. */
function fromBothEnds<T>(list: readonly T[]): T[] {
  return list.flatMap((_, at) => list[at % 2 === 0 ? at / 2 : list.length - (at + 1) / 2] ?? []);
}

function shortened(quote: Quoted, tokens: number, count: Tokenizer): Quoted {
  const { seq, text } = quote;
  if (lengthWithin(text, tokens, count) === text.length) return quote;
  const room = Math.max(0, tokens - GAP_TOKENS);
  const head = text.slice(0, lengthWithin(text, room * HEAD_SHARE, count));
  const tail = text.slice(text.length - lengthWithin(text, room * (1 - HEAD_SHARE), count, "end"));
  return { ...quote, text: `${head}\n[… the rest is at ${historyRef(seq, seq)} …]\n${tail}` };
}
