// What a session has used, in tokens. Prices are applied by whoever reads it, so that a new price needs no rebuild.
import type { Usage } from "@runledger/events";

/** What recorded requests were for. */
export const BILL_LINES = ["agent", "imported", "summaries", "reads", "retries"] as const;
export type BillLine = (typeof BILL_LINES)[number];

/** The sum of requests that have one price. */
export interface Total extends Required<Usage> {
  /** Two are estimates: the caller's `untouched` requests, and summaries whose usage went `unrecorded`. */
  line: BillLine | "untouched" | "unrecorded";
  model?: string;
  /** When the first was made, and how long its prompt was. */
  time: number;
  promptTokens: number;
}

/** What a caller can change in a prompt's cached part. */
export type CallerChange =
  | { changed: "tools" | "system" | "compaction"; seq: number }
  | { changed: "message"; seq: number; message: number }
  | { changed: "parameter"; parameter: string }
  | { changed: "model" };

export type MissCause =
  | { cause: "expiry"; pauseMs: number }
  | { cause: "edit"; edit: "prune" | "checkpoint" | "pin" | "undo" | "read-tool"; seq: number }
  | ({ cause: "caller" } & CallerChange)
  | { cause: "unknown" };

/** A request that read far less from the provider's cache than the one before it had left there. */
export type CacheMiss = MissCause & {
  /** The seq of its answer, and when it was made. */
  answer: number;
  time: number;
  /** How many tokens were paid for again. */
  tokens: number;
};

export interface Account {
  totals: Total[];
  counts: Record<BillLine, { requests: number; withoutUsage: number }>;
  missed: Record<MissCause["cause"], { misses: number; tokens: number }>;
  latestMisses: CacheMiss[];
  /** How often the untouched prompt would have outgrown the window. */
  overflows: number;
  /** How many requests were cached only because we marked them. */
  markedRequests: number;
}

/** The prompt sizes above which some price list charges more. */
export const PRICE_TIERS = [100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000];
/** Prices change on a date or with the time of day, always on the half hour. */
export const PERIOD_MS = 30 * 60_000;
const MAX_TOTALS = 128;
const MAX_MISSES = 50;

export function emptyAccount(): Account {
  const none = (): Account["counts"][BillLine] => ({ requests: 0, withoutUsage: 0 });
  const noMiss = (): Account["missed"]["edit"] => ({ misses: 0, tokens: 0 });
  return {
    totals: [],
    counts: { agent: none(), imported: none(), summaries: none(), reads: none(), retries: none() },
    missed: { expiry: noMiss(), edit: noMiss(), caller: noMiss(), unknown: noMiss() },
    latestMisses: [],
    overflows: 0,
    markedRequests: 0,
  };
}

/** Counts a request. One that was refused has no usage and is `free`; for any other, no usage means an unknown cost. */
export function countRequest(
  account: Account,
  line: BillLine,
  request: Pick<Total, "model" | "time">,
  usage?: Usage | "free",
): void {
  account.counts[line].requests++;
  if (!usage) account.counts[line].withoutUsage++;
  else if (usage !== "free") addUsage(account, line, request, usage);
}

export function addUsage(
  { totals }: Account,
  line: Total["line"],
  { model, time }: Pick<Total, "model" | "time">,
  usage: Usage,
  promptTokens = usage.inputTokens,
): void {
  const total: Total = { line, model, time, promptTokens, ...wholeUsage(usage) };
  const period = Math.floor(time / PERIOD_MS);
  const same = totals.findLast((each) => Math.floor(each.time / PERIOD_MS) === period && keyOf(each) === keyOf(total));
  if (same) addTo(same, total);
  else if (totals.push(total) > MAX_TOTALS) mergeOldest(totals);
}

/** With every field, and with no part larger than its whole. */
export function wholeUsage(usage: Usage): Required<Usage> {
  const { inputTokens, outputTokens } = usage;
  const cacheReadTokens = Math.min(usage.cacheReadTokens ?? 0, inputTokens);
  const cacheWriteTokens = Math.min(usage.cacheWriteTokens ?? 0, inputTokens - cacheReadTokens);
  const cacheWrite1hTokens = Math.min(usage.cacheWrite1hTokens ?? 0, cacheWriteTokens);
  return { inputTokens, cacheReadTokens, cacheWriteTokens, cacheWrite1hTokens, outputTokens };
}

export function addTo(sum: Required<Usage>, usage: Required<Usage>): void {
  sum.inputTokens += usage.inputTokens;
  sum.cacheReadTokens += usage.cacheReadTokens;
  sum.cacheWriteTokens += usage.cacheWriteTokens;
  sum.cacheWrite1hTokens += usage.cacheWrite1hTokens;
  sum.outputTokens += usage.outputTokens;
}

function keyOf({ line, promptTokens, model = "" }: Total): string {
  return `${line} ${PRICE_TIERS.findIndex((start) => promptTokens <= start)} ${model}`;
}

/** Gives up the time of the oldest totals. Only among dozens of models does it give up a model, and so its price. */
function mergeOldest(totals: Total[]): void {
  for (const keepsModel of [true, false]) {
    const firsts = new Map<string, Total>();
    for (const [at, total] of totals.entries()) {
      const key = keepsModel ? keyOf(total) : total.line;
      const first = firsts.get(key);
      firsts.set(key, first ?? total);
      if (!first) continue;
      addTo(first, total);
      if (!keepsModel) first.model = undefined;
      totals.splice(at, 1);
      return;
    }
  }
}

export function addMiss({ missed, latestMisses }: Account, miss: CacheMiss): void {
  missed[miss.cause].misses++;
  missed[miss.cause].tokens += miss.tokens;
  if (latestMisses.push(miss) > MAX_MISSES) latestMisses.shift();
}
