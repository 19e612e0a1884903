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

async function revisionOf(id: string, signal: AbortSignal, isRelated = false): Promise<string> {
  try {
    return (await get<{ revision: string }>(sessionPath(id, "inspect/revision"), {}, signal)).revision;
  } catch (error) {
    if (isDamage(error) || (isRelated && isRefusal(error))) return codeOf(error);
    throw error;
  }
}

/** To be awaited before the page of `root` reads another session, such as a thread, which is then watched too. */
export async function watchRelated(root: string, id: string): Promise<void> {
  if (id === root) return;
  await queries.fetchQuery({
    queryKey: [root, "related", id],
    queryFn: ({ signal }) => revisionOf(id, signal, true),
    staleTime: Infinity,
    gcTime: Infinity,
  });
}

async function hasRelatedChanged(root: string, signal: AbortSignal): Promise<boolean> {
  for (const [[, , id], known] of queries.getQueriesData<string>({ queryKey: [root, "related"] }))
    if (known !== undefined && known !== (await revisionOf(String(id), signal, true))) return true;
  return false;
}

interface Watched {
  revision: string;
  /** How often all that was read has been dropped. */
  resets: number;
}

/** Watches the state of the session's record. When that changes other than by growing, all that was read is dropped. */
export function useRevision(id: string): UseQueryResult<Watched> {
  const tookMs = useRef(0);
  const queryKey = [id, "revision"];
  return useQuery({
    queryKey,
    refetchOnWindowFocus: true,
    refetchInterval: ({ state }) =>
      !isRefusal(state.error) && Math.max(MIN_PAUSE_MS, tookMs.current * PAUSE_PER_CHECK_MS),
    async queryFn({ signal }) {
      const [known, startedMs] = [queries.getQueryData<Watched>(queryKey), performance.now()];
      const revision = await revisionOf(id, signal);
      const isSame = known?.revision === revision && !(await hasRelatedChanged(id, signal));
      tookMs.current = performance.now() - startedMs;
      if (isSame) return known;
      queries.removeQueries({ queryKey: [id, "related"] });
      void queries.resetQueries({ queryKey: [id], predicate: (query) => query.queryKey[1] !== "revision" });
      return { revision, resets: (known?.resets ?? 0) + 1 };
    },
  });
}
