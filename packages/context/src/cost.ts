// Puts prices on a session's bill.
import type { Prices, Usage } from "@runledger/events";
import { LONG_CACHE_WRITE_PRICE, pricesOf, ratesOf } from "@runledger/formats";
import {
  addTo,
  BILL_LINES,
  type Bill,
  type BillLine,
  type CacheMiss,
  type Total,
  wholeUsage,
} from "@runledger/projections";

/** A cost, in two units. */
export interface Amount {
  /** In plain input tokens: each token counts as its price divided by its model's input price. */
  tokens: number;
  /** In US dollars at list prices, or `null` if a price is not known or no request reported a usage. */
  usd: number | null;
}

/** What some of a session's requests cost. */
export interface CostLine extends Amount {
  requests: number;
  /** Those of `requests` whose cost is not known, and is not in the amount. */
  withoutUsage: number;
  usage: Required<Usage>;
}

/** What a session and its threads have cost by their recorded usage, and what they might have cost without runledger. */
export interface Cost {
  /** The sum of the five lines that follow. */
  total: CostLine;
  /** The agent's own requests. */
  agent: CostLine;
  /** Requests that were made elsewhere, and imported with a transcript. */
  imported: CostLine;
  summaries: CostLine;
  /** Rounds in which the model only read a ref. */
  reads: CostLine;
  /** Requests of the agent's that failed. */
  retries: CostLine;
  /** The part of `total` that is in the session's threads. */
  threads: Amount & { count: number };
  /** `total` by model. `priceList` says whose prices were used. */
  models: (Amount & { model: string | null; priceList: string | null })[];
  /** In a fork, the last event whose cost is its parent's. */
  inheritedThrough?: number;
  /** Nothing here was billed or measured. */
  estimate: {
    /** What the caller's requests would have cost with none of our changes. */
    untouched: Amount;
    /** What the summaries without a usage have cost. */
    unrecorded: Amount;
    /** `untouched`, less `total` and `unrecorded`. It is negative if we cost more than we saved. */
    saving: Amount;
    /** How often the untouched prompt would have outgrown the window, and is taken to have been compacted. */
    overflows: number;
    /** How many requests had no cache marker but ours. Untouched, they get no discount. */
    markedRequests: number;
  };
  /** The large cache misses by cause, and the latest 50, oldest first. */
  cacheMisses: Bill["missed"] & { latest: (CacheMiss & { thread?: string })[] };
}

/** The bill of a session's own conversation, or of the thread that it names. */
export type ThreadBill = Bill & { thread?: string };

interface Priced extends Total, Amount {
  priceList: string | null;
  thread?: string;
}

const MAX_MISSES = 50;

/** `bills` start with the session's own. */
export function costOf(bills: readonly ThreadBill[]): Cost {
  const priced = bills.flatMap(({ totals, prices, thread }) =>
    totals.map((total): Priced => ({ ...total, ...priceOf(total, prices), thread })),
  );
  const of = (...lines: Total["line"][]): Priced[] => priced.filter(({ line }) => lines.includes(line));
  const count = (pick: (bill: Bill) => number): number => bills.reduce((sum, bill) => sum + pick(bill), 0);
  const lineOf = (...lines: BillLine[]): CostLine => {
    const counted = (what: "requests" | "withoutUsage"): number =>
      lines.reduce((sum, line) => sum + count(({ counts }) => counts[line][what]), 0);
    const [totals, withoutUsage] = [of(...lines), counted("withoutUsage")];
    const usage = wholeUsage({ inputTokens: 0, outputTokens: 0 });
    for (const each of totals) addTo(usage, each);
    const amount = totals.length === 0 && withoutUsage > 0 ? { tokens: 0, usd: null } : sumOf(totals);
    return { ...amount, requests: counted("requests"), withoutUsage, usage };
  };
  const missed = (cause: CacheMiss["cause"]): Bill["missed"]["edit"] => ({
    misses: count((bill) => bill.missed[cause].misses),
    tokens: count((bill) => bill.missed[cause].tokens),
  });
  const real = of(...BILL_LINES);
  const total = lineOf(...BILL_LINES);
  const [untouched, unrecorded] = [sumOf(of("untouched")), sumOf(of("unrecorded"))];
  if (total.usd === null && of("untouched").length === 0) untouched.usd = null;
  const misses = bills.flatMap(({ latestMisses, thread }) => latestMisses.map((miss) => ({ ...miss, thread })));
  return {
    total,
    agent: lineOf("agent"),
    imported: lineOf("imported"),
    summaries: lineOf("summaries"),
    reads: lineOf("reads"),
    retries: lineOf("retries"),
    threads: { count: bills.length - 1, ...sumOf(real.filter(({ thread }) => thread !== undefined)) },
    models: [...new Set(real.map(({ model }) => model))].map((model) => {
      const totals = real.filter((each) => each.model === model);
      return { model: model ?? null, priceList: totals[0]?.priceList ?? null, ...sumOf(totals) };
    }),
    inheritedThrough: bills[0]?.inheritedThrough,
    estimate: {
      untouched,
      unrecorded,
      saving: sumOf([untouched, negative(total), negative(unrecorded)]),
      overflows: count((bill) => bill.overflows),
      markedRequests: count((bill) => bill.markedRequests),
    },
    cacheMisses: {
      expiry: missed("expiry"),
      edit: missed("edit"),
      caller: missed("caller"),
      unknown: missed("unknown"),
      latest: misses.sort((a, b) => a.time - b.time).slice(-MAX_MISSES),
    },
  };
}

/** What a usage costs. `given` are multiples of the input price, in place of the model's own. */
export function priceOf(
  total: Omit<Total, "line">,
  given: Partial<Prices> = {},
): Amount & { priceList: string | null } {
  const { model = "", time, promptTokens, inputTokens, cacheReadTokens, cacheWriteTokens, cacheWrite1hTokens } = total;
  const listed = ratesOf(model, time, promptTokens);
  const rates = listed ?? { ...pricesOf(model), plainInput: 1, input: 1, cacheWrite1h: LONG_CACHE_WRITE_PRICE };
  // Where a list has no price for its cache, cached tokens are not taken to be cheaper.
  const rate = (name: keyof Prices): number =>
    given[name] === undefined ? (rates[name] ?? rates.input) : given[name] * rates.input;
  const perMillion =
    (inputTokens - cacheReadTokens - cacheWriteTokens) * rates.input +
    cacheReadTokens * rate("cacheRead") +
    (cacheWriteTokens - cacheWrite1hTokens) * rate("cacheWrite") +
    cacheWrite1hTokens * (rates.cacheWrite1h ?? LONG_CACHE_WRITE_PRICE * rates.input) +
    total.outputTokens * rate("output");
  return {
    tokens: perMillion / rates.plainInput,
    usd: listed ? perMillion / 1e6 : null,
    priceList: listed?.provider ?? null,
  };
}

function negative({ tokens, usd }: Amount): Amount {
  return { tokens: -tokens, usd: usd === null ? null : -usd };
}

/** Rounded to a token and to a millionth of a dollar. */
function sumOf(amounts: readonly Amount[]): Amount {
  const sum = (pick: (amount: Amount) => number): number => amounts.reduce((all, each) => all + pick(each), 0);
  const isKnown = amounts.every(({ usd }) => usd !== null);
  // Adding zero turns -0 into 0.
  return {
    tokens: Math.round(sum(({ tokens }) => tokens)) + 0,
    usd: isKnown ? Math.round(sum(({ usd }) => usd ?? 0) * 1e6) / 1e6 + 0 : null,
  };
}
