import type { Contents, Extent } from "@runledger/conversation";
import { type Query, type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { type Params, queries } from "../data/client.ts";
import { readSession } from "../data/queries.ts";
import { watchRelated } from "../data/revision.ts";

/** A session, and how far it reaches, once that is known. */
interface Source {
  id: string;
  head: number | undefined;
}

export interface Scan<T> {
  /** The answers so far, in order, each with the session that it is about. */
  pages: { id: string; page: T }[];
  isWhole: boolean;
  error: Error | undefined;
}

const SCAN_EVENTS = 5000;
/** A call this near the head may still get its result. */
const UNSETTLED_EVENTS = 500;

const extentKey = (id: string): unknown[] => [id, "growing", "conversation"];
const isAboutEntries = (path: unknown): boolean => /^conversation\/(entries|places)/.test(String(path));

/**
 * How far a session reaches, which the server says once it has read all of it. Until then the entries that are in view
 * come from the events near them alone, so they are fetched again afterwards.
 */
export function useExtent(id: string): UseQueryResult<Extent> {
  const query = useQuery({
    queryKey: extentKey(id),
    queryFn: ({ signal }) => readSession<Extent>(id, "conversation", {}, signal),
  });
  const isRead = query.data !== undefined;
  useEffect(() => {
    const entries = { queryKey: [id], predicate: ({ queryKey }: Query) => isAboutEntries(queryKey[2]) };
    if (isRead) void queries.cancelQueries(entries).then(() => queries.invalidateQueries(entries));
  }, [id, isRead]);
  return query;
}

/** The query of one answer. Its key starts with the open session, whose live tail then refreshes it. */
export function queryOf<T>(
  root: string,
  id: string,
  path: string,
  params: Params,
  settled = false,
): { queryKey: unknown[]; queryFn(context: { signal: AbortSignal }): Promise<T> } {
  const whole = `conversation/${path}`;
  return {
    queryKey: [root, settled ? "settled" : "growing", whole, params, id],
    async queryFn({ signal }) {
      await watchRelated(root, id);
      const nearby = (isAboutEntries(whole) && !queries.getQueryData(extentKey(root))) || undefined;
      return readSession<T>(id, whole, { ...params, nearby }, signal);
    },
  };
}

/** Asks about whole sessions a range at a time. One request is under way at once, so that scrolling is not kept waiting. */
export function useScan<T>(root: string, sources: readonly Source[], path: string, params: Params = {}): Scan<T> {
  const ranges = sources.flatMap(({ id, head = 0 }) =>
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
    isWhole: sources.every(({ head }) => head !== undefined) && results.every(({ data }) => data !== undefined),
    error: results.find(({ error }) => error)?.error ?? undefined,
  };
}

export const unreadableIn = ({ pages }: Scan<Pick<Contents, "unreadable">>): number =>
  pages.reduce((sum, { page }) => sum + page.unreadable, 0);
