import {
  type InfiniteData,
  keepPreviousData,
  type Query,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import { get, type Params, queries, sessionPath } from "./client.ts";
import { isRefusal } from "./revision.ts";
import type { Chart, Matches } from "./types.ts";

// A key is [session, "growing" | "settled", path, params]. What is settled changes only with the revision.
interface Options {
  settled?: boolean;
  enabled?: boolean;
  /** Goes on showing the last answer while the next is fetched. */
  keep?: boolean;
}

interface Shared {
  queryKey: unknown[];
  enabled: boolean | undefined;
  placeholderData: typeof keepPreviousData | undefined;
}

function optionsOf(id: string, path: string, params: Params, { settled, enabled, keep }: Options): Shared {
  const queryKey = [id, settled ? "settled" : "growing", path, params];
  return { queryKey, enabled, placeholderData: keep ? keepPreviousData : undefined };
}

/** If the session has gone, the page learns that first, so that no view says so beside the session's old text. */
export async function readSession<T>(id: string, path: string, params: Params, signal: AbortSignal): Promise<T> {
  try {
    return await get<T>(id ? sessionPath(id, path) : path, params, signal);
  } catch (error) {
    if (isRefusal(error)) await queries.invalidateQueries({ queryKey: [id, "revision"] });
    throw error;
  }
}

export function useRead<T>(id: string, path: string, params: Params = {}, options: Options = {}): UseQueryResult<T> {
  return useQuery({
    ...optionsOf(id, path, params, options),
    queryFn: ({ signal }) => readSession<T>(id, path, params, signal),
  });
}

export type Pages<T> = UseInfiniteQueryResult<InfiniteData<T>>;

/** `next` gives the parameters that differ for the page after this one. With no `id`, `path` is not a session's. */
export function usePages<T>(
  id: string,
  path: string,
  params: Params,
  next: (page: T) => Params,
  options: Options = {},
): Pages<T> {
  return useInfiniteQuery({
    ...optionsOf(id, path, params, options),
    initialPageParam: {} as Params,
    queryFn: ({ signal, pageParam }) => readSession<T>(id, path, { ...params, ...pageParam }, signal),
    getNextPageParam: (page: T) => (Object.values(next(page)).includes(undefined) ? undefined : next(page)),
  });
}

/** Fetches pages after the cached data until `isWhole`. Each is shown at once, so a long session appears gradually. */
function useGrowing<T>(
  queryKey: unknown[],
  step: (known: T | undefined, signal: AbortSignal) => Promise<T>,
  isWhole: (known: T) => boolean,
  enabled = true,
): UseQueryResult<T> {
  return useQuery({
    queryKey,
    enabled,
    structuralSharing: false,
    async queryFn({ signal }) {
      let known = await step(queries.getQueryData<T>(queryKey), signal);
      while (!isWhole(known)) {
        queries.setQueryData(queryKey, known);
        known = await step(known, signal);
      }
      return known;
    },
  });
}

export function useChart(id: string): UseQueryResult<Chart> {
  const step = async (known: Chart | undefined, signal: AbortSignal): Promise<Chart> => {
    const page = await readSession<Chart>(id, "inspect/chart", { after: known?.next }, signal);
    if (!known) return page;
    const earlier = ({ seq }: { seq: number }): boolean => seq <= known.next;
    return {
      ...page,
      points: known.points.filter(earlier).concat(page.points),
      marks: known.marks.filter(earlier).concat(page.marks),
    };
  };
  return useGrowing([id, "growing", "chart"], step, ({ more }) => !more);
}

export function useMatches(id: string, filters: Params, enabled: boolean): UseQueryResult<Matches> {
  const step = async (known: Matches | undefined, signal: AbortSignal): Promise<Matches> => {
    const from = known && (known.next ?? known.head + 1);
    const page = await readSession<Matches>(id, "inspect/matches", { ...filters, from }, signal);
    return { ...page, seqs: (known?.seqs ?? []).concat(page.seqs) };
  };
  return useGrowing([id, "growing", "matches", filters], step, ({ next }) => next === undefined, enabled);
}

/** Reads what is new. If something may have been `removed`, the revision is checked at once. */
export async function refresh(id: string, removed: boolean): Promise<void> {
  if (removed) await queries.invalidateQueries({ queryKey: [id, "revision"] });
  const queryKey = [id, "growing"];
  // A first fetch that is under way would be joined and not repeated, though it may have begun before what is new.
  const isFirst = ({ state }: Query): boolean => state.data === undefined && state.fetchStatus === "fetching";
  const first = queries.getQueryCache().findAll({ queryKey, predicate: isFirst });
  await queries.invalidateQueries({ queryKey });
  if (first.length > 0) await queries.invalidateQueries({ queryKey, predicate: (query) => first.includes(query) });
}
