// What two sessions have used, and what that cost.
import { nextTurn, shouldYield } from "@runledger/events";
import { type Group, type Totals, totalsOf } from "@runledger/indexing";
import { addTo, PERIOD_MS, PRICE_TIERS, wholeUsage } from "@runledger/projections";
import { both } from "./parting.ts";
import type { Request } from "./requests.ts";
import type { Pair, Spent, UsageDiff } from "./schemas.ts";
import type { Side } from "./side.ts";

type Name = keyof Pair<Side>;

/** `sameThrough` is absent if the sessions never part. */
export async function compareUsage(
  sides: Pair<Side>,
  sharedThrough: number,
  sameThrough: Pair<number> | undefined,
): Promise<UsageDiff> {
  const requests = both((side) => sides[side].requests.all);
  const after = (side: Name, through: number): Request[] => requests[side].filter(({ seq }) => seq > through);
  // The side that has more of the session which paid for them knows its prices.
  const reach = both((side) => sides[side].log.segments.find(({ to }) => to >= sharedThrough)?.to ?? 0);
  const inThreads = splitThreads(sides);
  const shared = [
    ...requests[reach.b > reach.a ? "b" : "a"].filter(({ seq }) => seq <= sharedThrough),
    ...inThreads.shared,
  ];
  const spent = async (pick: (side: Name) => Request[]): Promise<Spent> =>
    withDifference(await sum(pick("a")), await sum(pick("b")));
  return {
    shared: await sum(shared),
    since: await spent((side) => {
      if (!sameThrough) return [];
      // A thread's events have no place among its session's, so they go by the clock.
      const time = sides[side].requests.times[sameThrough[side]] ?? 0;
      return [...after(side, sameThrough[side]), ...inThreads[side].filter(({ row }) => !row || row.time > time)];
    }),
    total: await spent((side) => [...shared, ...after(side, sharedThrough), ...inThreads[side]]),
    own: await spent((side) => {
      const { log, threads, threadRequests } = sides[side];
      const isOwn = ({ bill }: Request): boolean => bill.uid === log.uid || threads.has(bill.uid);
      return [...requests[side], ...threadRequests.values()].filter(isOwn);
    }),
    threads: await spent((side) => [...inThreads.shared, ...inThreads[side]]),
  };
}

/** The requests that the threads of both sides have, as after a replay has forked them, and those of one side alone. */
function splitThreads({ a, b }: Pair<Side>): Pair<Request[]> & { shared: Request[] } {
  const split: ReturnType<typeof splitThreads> = { a: [], b: [], shared: [] };
  for (const [key, request] of a.threadRequests) {
    const other = b.threadRequests.get(key);
    if (other) split.shared.push(b.threads.has(other.bill.uid) ? other : request);
    else split.a.push(request);
  }
  for (const [key, request] of b.threadRequests) if (!a.threadRequests.has(key)) split.b.push(request);
  return split;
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
