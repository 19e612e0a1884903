import { partsOf, type RuntimeEvent } from "@runledger/events";
import { holdsInstructions } from "@runledger/formats";
import { Bill, type Totals } from "./bill.ts";
import type { Prompts } from "./prompts.ts";
import { ScratchSession } from "./scratch.ts";
import { isAnswer } from "./script.ts";
import { type Piece, type Sizes, tokensOf } from "./sizes.ts";
import type { Tariff } from "./tariff.ts";

export interface Recording {
  events: readonly RuntimeEvent[];
  sizes: Sizes;
  tariff: Tariff;
}

/** One replay's session and bill. */
export interface Run extends Recording {
  session: ScratchSession;
  bill: Bill;
  window: number;
}

/** A way to manage a context. */
export interface Strategy {
  prompts: Prompts;
  /** Makes its changes, and gives the prompt of the next request. */
  next(): Promise<Piece[]>;
  /** Told once that request has been sent. */
  sent?(): Promise<void>;
}

/** A re-read is a call of this size, and a page from each of up to three messages. */
const [CALL_TOKENS, PAGE_TOKENS, MAX_PAGES] = [60, 4000, 3];
export const SUMMARY_TOKENS = 1500;

/** Replays a transcript's conversation under a strategy. Without `pauses` the cache never expires. */
export async function replay(
  recording: Recording,
  strategyFor: (run: Run) => Strategy,
  { window, pauses }: { window: number; pauses: boolean },
): Promise<Totals> {
  const { sizes } = recording;
  const lasting = { cacheLifetimeMs: Number.MAX_SAFE_INTEGER, expiries: new Map<string, number>() };
  const tariff = { ...recording.tariff, ...(!pauses && lasting) };
  const run: Run = { ...recording, tariff, window, session: new ScratchSession(), bill: new Bill(tariff.prices) };
  const { session, bill } = run;
  const strategy = strategyFor(run);
  /** The last message that held each term. */
  const sources = new Map<string, Piece>();
  const ask = async (retained?: number): Promise<{ inputTokens: number; outputTokens: number }> => {
    const prompt = await strategy.next();
    bill.request(prompt, retained);
    await strategy.sent?.();
    return { inputTokens: Math.round(tokensOf(prompt)), outputTokens: 0 };
  };

  for (const event of conversationOf(recording.events)) {
    const message = sizes.messages.get(event.id);
    session.time = event.time;
    if (isAnswer(event)) {
      let usage = await ask(tariff.expiries.get(event.id));
      const needed = message?.used.filter((term) => sources.has(term)) ?? [];
      const missing = needed.filter((term) => !bill.holds(term));
      bill.totals.requests++;
      bill.totals.used += needed.length;
      bill.totals.inView += needed.length - missing.length;
      if (missing.length > 0) {
        await readAgain(run, strategy.prompts, usage, pagesFor(missing, sources));
        usage = await ask();
      }
      await session.replay({ ...event, payload: { ...event.payload, usage } });
    } else await session.replay(event);
    for (const term of message?.terms ?? []) if (message) sources.set(term, message);
  }
  return bill.totals;
}

/** The conversation as it would have gone had nothing been pruned or summarised. */
function conversationOf(events: readonly RuntimeEvent[]): RuntimeEvent[] {
  // A client's own compaction is recorded as revisions, in one batch with its checkpoint.
  const compactions = new Set(
    events.flatMap(({ type, payload, batchEnd }) =>
      type === "context.compacted" && payload.method === "client" ? [batchEnd] : [],
    ),
  );
  const opening = events.find(isAnswer)?.seq ?? 0;
  return events.flatMap((event): RuntimeEvent[] => {
    switch (event.type) {
      case "user.message":
      case "system.message": {
        // A log does not mark the instructions that its harness sends with every request.
        const lasts = event.seq < opening && (event.type === "system.message" || isInstructions(event));
        return [lasts ? { ...event, payload: { ...event.payload, lasting: true } } : event];
      }
      case "model.responded":
        return isAnswer(event) && event.payload.content.length > 0 ? [event] : [];
      case "message.revised":
      case "context.revised":
        return compactions.has(event.batchEnd) ? [] : [event];
      case "session.configured":
      case "tool.finished":
      case "context.pinned":
      case "context.excluded":
      case "context.rewound":
      case "context.reverted":
        return [event];
      default:
        return [];
    }
  });
}

function isInstructions({ payload }: RuntimeEvent & { type: "user.message" }): boolean {
  return holdsInstructions(partsOf(payload.content).filter((part) => part.type === "text"));
}

/** The start of each message that holds most of the missing terms, together with those terms. */
function pagesFor(missing: readonly string[], sources: ReadonlyMap<string, Piece>): Piece[] {
  const wanted = new Map<Piece, string[]>();
  for (const term of missing) {
    const source = sources.get(term);
    if (source) wanted.set(source, [...(wanted.get(source) ?? []), term]);
  }
  return [...wanted]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MAX_PAGES)
    .map(([{ tokens, terms }, sought]) => ({
      tokens: Math.min(tokens, PAGE_TOKENS),
      terms: [...new Set([...terms.slice(0, Math.ceil((terms.length * PAGE_TOKENS) / tokens)), ...sought])],
    }));
}

/** Adds a step that reads the pages, as the answer to the request that had this `usage`. */
async function readAgain(
  { session, bill, sizes }: Run,
  prompts: Prompts,
  usage: { inputTokens: number; outputTokens: number },
  pages: readonly Piece[],
): Promise<void> {
  const content = pages.map(() => ({ type: "call", name: "Read", arguments: "{}" }) as const);
  const step = await session.add({ type: "model.responded", payload: { content, usage } });
  prompts.added.set(step.id, { tokens: CALL_TOKENS, terms: [] });
  for (const [index, page] of pages.entries()) {
    const terms = page.terms.join("\n");
    const text = `${terms}\n${filler((page.tokens - prompts.text(terms).tokens) / sizes.density)}`;
    const payload = { call: { eventId: step.id, index }, outcome: "ok", content: text } as const;
    prompts.added.set((await session.add({ type: "tool.finished", payload })).id, page);
  }
  bill.plain(0, CALL_TOKENS);
  bill.totals.rereads++;
}

/** Text that is estimated at about this many tokens, and holds nothing that an agent could use. */
export function filler(tokens: number, label = 0): string {
  const lines = Math.max(0, Math.round(tokens / 10));
  return Array.from({ length: lines }, (_, line) => `in a set of ${label % 1000} ${line % 1000} a`).join("\n");
}
