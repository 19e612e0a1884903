// What two sessions have used, and what that cost.
import { nextTurn, shouldYield } from "@runledger/events";
import { type Group, type Totals, totalsOf } from "@runledger/indexing";
import { addTo, PERIOD_MS, PRICE_TIERS, wholeUsage } from "@runledger/projections";
import { both } from "./parting.ts";
import type { Request } from "./requests.ts";
import type { Pair, Spent, UsageDiff } from "./schemas.ts";
import type { Side } from "./side.ts";

/** `sameThrough` is absent if the sessions never part. */
export async function compareUsage(
  sides: Pair<Side>,
  sharedThrough: number,
  sameThrough: Pair<number> | undefined,
): Promise<UsageDiff> {
  const requests = both((side) => sides[side].requests.all);
  // The side that has more of the session which paid for them knows its prices.
  const reach = both((side) => sides[side].log.segments.find(({ to }) => to >= sharedThrough)?.to ?? 0);
  const shared = requests[reach.b > reach.a ? "b" : "a"].filter(({ seq }) => seq <= sharedThrough);
  const spent = async (pick: (side: keyof Pair<Side>) => Request[]): Promise<Spent> =>
    withDifference(await sum(pick("a")), await sum(pick("b")));
  const after = (side: keyof Pair<Side>, through: number): Request[] =>
    requests[side].filter(({ seq }) => seq > through);
  const inThreads = both((side) => sides[side].threads.flat());
  return {
    shared: await sum(shared),
    since: await spent((side) => {
      if (!sameThrough) return [];
      // A thread's events have no place among its session's, so they go by the clock.
      const time = sides[side].requests.times[sameThrough[side]] ?? 0;
      return [...after(side, sameThrough[side]), ...inThreads[side].filter(({ row }) => !row || row.time > time)];
    }),
    total: await spent((side) => [...shared, ...after(side, sharedThrough), ...inThreads[side]]),
    own: await spent((side) => [
      ...requests[side].filter(({ bill }) => bill.uid === sides[side].log.uid),
      ...inThreads[side],
    ]),
    threads: await spent((side) => inThreads[side]),
  };
}

/** Groups requests by their price, as the index does. */
async function sum(requests: readonly Request[]): Promise<Totals> {
  const groups = new Map<string, Group>();
  for (const { row, bill } of requests) {
    if (shouldYield()) await nextTurn();
    if (!row) continue;
    const { model, time } = row;
    const usage = {
      inputTokens: row.input_tokens ?? 0,
      cacheReadTokens: row.cache_read_tokens ?? 0,
      cacheWriteTokens: row.cache_write_tokens ?? 0,
      cacheWrite1hTokens: row.cache_write_1h_tokens ?? 0,
      outputTokens: row.output_tokens ?? 0,
    };
    const [prices, promptTokens] = [bill.prices ?? null, usage.inputTokens];
    const key = [
      Math.floor(time / PERIOD_MS),
      PRICE_TIERS.findIndex((start) => promptTokens <= start),
      prices,
      model,
    ].join();
    const none = { ...wholeUsage({ inputTokens: 0, outputTokens: 0 }), requests: 0, metered: 0 };
    const group = groups.get(key) ?? { key, model, prices, time, promptTokens, ...none };
    groups.set(key, group);
    addTo(group, usage);
    group.requests++;
    if (row.input_tokens !== null) group.metered++;
  }
  const totals = totalsOf([...groups.values()]);
  if (requests.every(({ row }) => row)) return totals;
  // An event that cannot be read may hold a usage.
  return { ...totals, cost: null, knownCost: totals.cost || totals.knownCost };
}

function withDifference(a: Totals, b: Totals): Spent {
  const difference = {
    requests: b.requests - a.requests,
    inputTokens: b.inputTokens - a.inputTokens,
    cacheReadTokens: b.cacheReadTokens - a.cacheReadTokens,
    cacheWriteTokens: b.cacheWriteTokens - a.cacheWriteTokens,
    outputTokens: b.outputTokens - a.outputTokens,
    cost: a.cost === null || b.cost === null ? null : Math.round((b.cost - a.cost) * 1e6) / 1e6 + 0,
  };
  return { a, b, difference };
}
