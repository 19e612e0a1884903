import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { ApiError, get, queries, sessionPath } from "./client.ts";

const MIN_PAUSE_MS = 3000;
/** A check reads the whole session, so a long one is checked less often. */
const PAUSE_PER_CHECK_MS = 20;

const codeOf = (error: unknown): string => (error instanceof ApiError ? error.code : "");

/** A session that is damaged beyond reading is in a state too, in which it can still be verified. */
export const isDamage = (error: unknown): boolean => codeOf(error).startsWith("ledger_");

/** The session is gone or out of reach, as opposed to a server that does not answer. */
export const isRefusal = (error: unknown): boolean => ["session_not_found", "forbidden"].includes(codeOf(error));

/** Watches the state of the session's record. When that changes other than by growing, all that was read is dropped. */
export function useRevision(id: string): UseQueryResult<string> {
  const tookMs = useRef(0);
  const queryKey = [id, "revision"];
  return useQuery({
    queryKey,
    refetchOnWindowFocus: true,
    refetchInterval: ({ state }) =>
      !isRefusal(state.error) && Math.max(MIN_PAUSE_MS, tookMs.current * PAUSE_PER_CHECK_MS),
    async queryFn({ signal }) {
      const startedMs = performance.now();
      const { revision } = await get<{ revision: string }>(sessionPath(id, "inspect/revision"), {}, signal).catch(
        (error: unknown) => (isDamage(error) ? { revision: codeOf(error) } : Promise.reject(error)),
      );
      tookMs.current = performance.now() - startedMs;
      if (revision !== queries.getQueryData(queryKey))
        void queries.resetQueries({ queryKey: [id], predicate: (query) => query.queryKey[1] !== "revision" });
      return revision;
    },
  });
}
