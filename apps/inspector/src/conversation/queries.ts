import type { Contents, Thread } from "@runledger/conversation";
import { useQueries } from "@tanstack/react-query";
import { get, type Params, queries, sessionPath } from "../data/client.ts";

/** A session, as far as it reaches. */
type Source = Pick<Thread, "id" | "head">;

export interface Scan<T> {
  /** The answers so far, in order, each with the session that it is about. */
  pages: { id: string; page: T }[];
  isWhole: boolean;
  error: Error | undefined;
}

const SCAN_EVENTS = 5000;
/** A call this near the head may still get its result. */
const UNSETTLED_EVENTS = 500;

/** The query of one answer. Its key starts with the open session, whose live tail then refreshes it. */
export function queryOf<T>(
  root: string,
  id: string,
  path: string,
  params: Params,
  settled = false,
): { queryKey: unknown[]; queryFn(context: { signal: AbortSignal }): Promise<T> } {
  return {
    queryKey: [root, settled ? "settled" : "growing", `conversation/${path}`, params, id],
    queryFn: ({ signal }) => get<T>(sessionPath(id, `conversation/${path}`), params, signal),
  };
}

/** Asks about whole sessions a range at a time. One request is under way at once, so that scrolling is not kept waiting. */
export function useScan<T>(root: string, sources: readonly Source[], path: string, params: Params = {}): Scan<T> {
  const ranges = sources.flatMap(({ id, head }) =>
    Array.from({ length: Math.ceil(head / SCAN_EVENTS) }, (_, index) => {
      const from = index * SCAN_EVENTS + 1;
      const settled = from + SCAN_EVENTS + UNSETTLED_EVENTS < head;
      return { id, query: queryOf<T>(root, id, path, { ...params, from, limit: SCAN_EVENTS }, settled) };
    }),
  );
  const due = ranges.findIndex(({ query }) => queries.getQueryData(query.queryKey) === undefined);
  const results = useQueries({
    queries: ranges.map(({ query }, index) => ({ ...query, enabled: due < 0 || index <= due })),
  });
  return {
    pages: ranges.flatMap(({ id }, index) => {
      const page = results[index]?.data;
      return page === undefined ? [] : { id, page };
    }),
    isWhole: results.every(({ data }) => data !== undefined),
    error: results.find(({ error }) => error)?.error ?? undefined,
  };
}

export const unreadableIn = ({ pages }: Scan<Pick<Contents, "unreadable">>): number =>
  pages.reduce((sum, { page }) => sum + page.unreadable, 0);
