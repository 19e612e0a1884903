import type { Lag, PendingCalls, SearchPage, SessionPage } from "@runledger/runtime";
import { keepPreviousData, type UseQueryResult, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { get, type Params } from "../data/client.ts";
import type { Pages } from "../data/queries.ts";
import type { Costs } from "../data/types.ts";
import { useRoute } from "../shell/route.ts";

export const DAY_MS = 86_400_000;
/** The page keeps itself current, which also takes erased and deleted text off it. */
const [REFRESH_MS, MAX_REFRESH_MS, CATCHING_UP_MS] = [5000, 60_000, 500];
/** Refreshing may take one part in this many of the server's time. */
const REFRESH_SHARE = 5;

/** How long each route's last answer took. */
const tookMs = new Map<string, number>();

async function ask<T>(path: string, params: Params, signal: AbortSignal): Promise<T> {
  const startMs = performance.now();
  const reply = await get<T>(`index/${path}`, params, signal);
  tookMs.set(path, performance.now() - startMs);
  return reply;
}

/** What is slow to answer is refreshed less often. An answer that waited for the index says nothing about that. */
function refreshMs(path: string, lag: Lag | undefined): number {
  if (lag?.sessions) return CATCHING_UP_MS;
  return Math.min(MAX_REFRESH_MS, Math.max(REFRESH_MS, REFRESH_SHARE * (tookMs.get(path) ?? 0)));
}

/** The filters of the address that every part of the page obeys. `to` is the last day, and so part of the period. */
function useScope(): Params {
  const { prefix, metadata, from, to } = useRoute().params;
  const start = (day = ""): number => Date.parse(`${day}T00:00Z`);
  const valid = (time: number): number | undefined => (time >= 0 ? time : undefined);
  const pair = metadata && /^[^=]+=/.test(metadata) ? metadata : undefined;
  return { prefix, metadata: pair, since: valid(start(from)), until: valid(start(to) + DAY_MS) };
}

function useIndex<T extends { lag: Lag }>(path: string, params: Params): UseQueryResult<T> {
  return useQuery({
    queryKey: ["", "index", path, params],
    queryFn: ({ signal }) => ask<T>(path, params, signal),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => refreshMs(path, state.data?.lag),
    gcTime: 0,
  });
}

function useIndexPages<T extends SessionPage | SearchPage>(path: string, params: Params): Pages<T> {
  return useInfiniteQuery({
    queryKey: ["", "index", path, params],
    initialPageParam: "",
    queryFn: ({ signal, pageParam }) => ask<T>(path, { ...params, after: pageParam }, signal),
    getNextPageParam: ({ next }: T) => next,
    placeholderData: keepPreviousData,
    // Each page is asked for again, so a long list is refreshed less often.
    refetchInterval: ({ state: { data } }) => refreshMs(path, data?.pages[0]?.lag) * (data?.pages.length ?? 1),
    gcTime: 0,
  });
}

export function useSessions(): Pages<SessionPage> {
  const { q, model, only, sort = "active" } = useRoute().params;
  const flag = only !== undefined && ["failures", "unknown", "waiting"].includes(only) ? { [only]: true } : {};
  const order = { sort, descending: sort !== "id" && sort !== "model" };
  return useIndexPages("sessions", { ...useScope(), ...flag, ...order, named: q, model, threads: false, limit: 50 });
}

export type Hit = SearchPage["hits"][number] & { changesFile?: true };

export function useHits(q: string): Pages<Omit<SearchPage, "hits"> & { hits: Hit[] }> {
  return useIndexPages("search", { ...useScope(), q });
}

/** Of every model, so that the legend can offer the others while one is chosen. */
export function useCosts(): UseQueryResult<Costs> {
  return useIndex("costs", useScope());
}

/** A call needs someone however old it is, so the period does not apply. */
export function usePending(limit: number): UseQueryResult<PendingCalls> {
  const { prefix, metadata } = useScope();
  return useIndex("calls", { prefix, metadata, limit });
}
