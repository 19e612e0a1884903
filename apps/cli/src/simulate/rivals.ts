// The usual ways to manage a context, which runledger's policies are compared with. None uses its planner.

import { argumentTexts } from "@runledger/context";
import { callsOf, GENESIS_HASH, spokenText } from "@runledger/events";
import { type Item, lastSeqOf, messagesOfItem, type View } from "@runledger/projections";
import { Prompts } from "./prompts.ts";
import { filler, type Run, type Strategy, SUMMARY_TOKENS } from "./replay.ts";
import { type Piece, termsOf, tokensOf } from "./sizes.ts";

const [RESERVE_TOKENS, TAIL_TOKENS] = [16_384, 20_000];
/** A message up to this size is not worth shrinking. */
const SMALL_TOKENS = 150;
const MASK = { steps: 10, tokens: 35 };
const COLLAPSE = { everyTokens: 45_000, tailTokens: 8000, tokens: 8 };

/** Shrinks the messages before a seq that it chooses. */
interface Shrinking {
  before(view: View, shown: (message: Item) => Piece): number;
  shrunk(message: Item): Piece | undefined;
}

/** Summarises all but the tail when the window is full. The rivals do so too, after their own shrinking. */
export function baseline(run: Run, shrinking?: Shrinking): Strategy {
  const { session, window, sizes } = run;
  const prompts = new Prompts(sizes);
  const small = new Map<Piece, Piece>();
  let boundary = 0;
  const shown = (message: Item): Piece => {
    const whole = prompts.message(message);
    if (message.seq >= boundary || whole.tokens <= SMALL_TOKENS) return whole;
    const piece = small.get(whole) ?? shrinking?.shrunk(message) ?? whole;
    small.set(whole, piece);
    return piece;
  };
  return {
    prompts,
    async next() {
      const { view } = await session.transcript();
      boundary = shrinking?.before(view, shown) ?? 0;
      const prompt = prompts.of(view, shown);
      if (tokensOf(prompt) <= window - Math.min(RESERVE_TOKENS, window / 4)) return prompt;
      await summarise(run, view, prompts, shown);
      return prompts.of((await session.transcript()).view, shown);
    },
  };
}

/** Masks the results of all but the last ten steps. */
export function masking(run: Run): Strategy {
  return baseline(run, {
    before: ({ items }) => items.filter(({ kind }) => kind === "step").at(-MASK.steps)?.seq ?? 0,
    shrunk: ({ kind }) => (kind === "result" ? { tokens: MASK.tokens, terms: [] } : undefined),
  });
}

/** Cuts old steps to a line each, whenever the context has grown by a fixed amount. */
export function collapsing(run: Run): Strategy {
  let [boundary, base] = [0, Infinity];
  return baseline(run, {
    before({ items }, shown) {
      const size = tokensOf(items.flatMap(messagesOfItem).map(shown));
      base = boundary === 0 ? 0 : Math.min(base, size);
      if (size > base + COLLAPSE.everyTokens)
        [boundary, base] = [items[tailStart(items, COLLAPSE.tailTokens, shown)]?.seq ?? boundary, Infinity];
      return boundary;
    },
    shrunk({ kind, content }) {
      if (kind !== "step") return kind === "result" ? { tokens: COLLAPSE.tokens, terms: [] } : undefined;
      const calls = callsOf(content).map((call) =>
        [
          call.name,
          ...argumentTexts(call)
            .slice(0, 2)
            .map((value) => value.slice(0, 120)),
        ].join(" "),
      );
      const line = [...calls, spokenText(content).slice(0, 200)].join("\n");
      return { tokens: Buffer.byteLength(line) / 4 + COLLAPSE.tokens, terms: termsOf(line) };
    },
  });
}

function tailStart(items: readonly Item[], tokens: number, shown: (message: Item) => Piece): number {
  let start = items.length;
  for (let kept = 0; start > 0 && kept < tokens; )
    kept += tokensOf(
      items
        .slice(--start, start + 1)
        .flatMap(messagesOfItem)
        .map(shown),
    );
  return start;
}

/** Keeps the instructions and the user's last message. The request for it is plain input, and the agent waits. */
async function summarise(run: Run, view: View, prompts: Prompts, shown: (message: Item) => Piece): Promise<void> {
  const { session, bill, window, sizes } = run;
  const covered = view.items.slice(0, tailStart(view.items, Math.min(TAIL_TOKENS, window / 4), shown));
  const last = covered.at(-1);
  if (!last) return;
  const inputs = [...(view.checkpoint?.kept ?? []), ...covered].filter(
    (item) => item.kind !== "step" && item.kind !== "result",
  );
  const request = inputs.findLast(({ kind, injected }) => kind === "user" && !injected);
  const keep = inputs.filter((item) => item.lasting || item === request).map(({ seq }) => seq);
  const tokens = Math.min(SUMMARY_TOKENS, window / 10);
  bill.plain(tokensOf(prompts.of({ ...view, items: covered }, shown)) - sizes.fixed, tokens);
  bill.totals.summaries++;
  bill.totals.waits++;
  const range = { fromSeq: 1, throughSeq: Math.max(...covered.map(lastSeqOf)), sourceHash: GENESIS_HASH };
  const summary = filler(tokens / sizes.density);
  await session.add({
    type: "context.compacted",
    payload: { ...range, reason: "pressure", method: "summary", summary, keep },
  });
}
