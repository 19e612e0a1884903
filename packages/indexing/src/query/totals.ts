// The index holds tokens. Prices are put on them here, so that a new price list needs no rebuild.
import { priceOf } from "@runledger/context";
import type { Usage } from "@runledger/events";
import { PERIOD_MS, PRICE_TIERS } from "@runledger/projections";
import type { Select } from "./select.ts";

/** What some requests used, and what that cost. */
export interface Totals {
  requests: number;
  /** The whole prompts, with the tokens that were read from the cache or written to it. */
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
  /** In US dollars at list prices. It is `null` if a price is not known, or no request reported a usage. */
  cost: number | null;
  /** Where `cost` is `null`, what the requests with a known price cost, if there are any. */
  knownCost?: number;
  /** How many of the requests reported no usage, if any. Their tokens and cost are in no total. */
  withoutUsage?: number;
}

/** Requests that have one key and one price. */
export interface Group extends Required<Usage> {
  key: string | null;
  model: string | null;
  prices: string | null;
  time: number;
  promptTokens: number;
  requests: number;
  metered: number;
}

const TIER = `CASE ${PRICE_TIERS.map((start, at) => `WHEN r.input_tokens <= ${start} THEN ${at}`).join(" ")} END`;
const SUMS = Object.entries({
  inputTokens: "input_tokens",
  cacheReadTokens: "cache_read_tokens",
  cacheWriteTokens: "cache_write_tokens",
  cacheWrite1hTokens: "cache_write_1h_tokens",
  outputTokens: "output_tokens",
}).map(([name, column]) => `CAST(coalesce(sum(r.${column}), 0) AS double precision) AS "${name}"`);

/** Sums the requests `r` of the selected sessions by `key`, which may use the tables that `joins` adds. */
export function groupsOf(select: Select, key: string, joins = ""): Promise<Group[]> {
  return select.rows<Group>(
    `SELECT ${key} AS key, r.model, s.prices, min(r.time) AS time, coalesce(max(r.input_tokens), 0) AS "promptTokens",
       count(*) AS requests, count(r.input_tokens) AS metered, ${SUMS}
     FROM ${select.table("requests")} r JOIN ${select.table("sessions")} s ON s.id = r.session ${joins}`,
    `GROUP BY r.time / ${PERIOD_MS}, ${TIER}, 1, 2, s.prices`,
  );
}

export function totalsOf(groups: readonly Group[]): Totals {
  const sum = (pick: (group: Group) => number): number => groups.reduce((all, group) => all + pick(group), 0);
  // A refused request is free at any price.
  const costs = groups.filter((group) => group.inputTokens + group.outputTokens > 0).map(costOf);
  const known = Math.round(costs.reduce((all: number, each) => all + (each ?? 0), 0) * 1e6) / 1e6;
  const withoutUsage = sum(({ requests, metered }) => requests - metered);
  const isKnown = costs.length > 0 ? !costs.includes(null) : withoutUsage === 0;
  return {
    requests: sum(({ requests }) => requests),
    inputTokens: sum(({ inputTokens }) => inputTokens),
    cacheReadTokens: sum(({ cacheReadTokens }) => cacheReadTokens),
    cacheWriteTokens: sum(({ cacheWriteTokens }) => cacheWriteTokens),
    outputTokens: sum(({ outputTokens }) => outputTokens),
    cost: isKnown ? known : null,
    ...(!isKnown && known > 0 && { knownCost: known }),
    ...(withoutUsage > 0 && { withoutUsage }),
  };
}

function costOf(group: Group): number | null {
  return priceOf({ ...group, model: group.model ?? undefined }, JSON.parse(group.prices ?? "{}")).usd;
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
