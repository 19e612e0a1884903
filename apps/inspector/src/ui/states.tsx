import type { UseInfiniteQueryResult, UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, changeToken, queries } from "../data/client.ts";
import { plain } from "./text.tsx";

const HEADINGS: Record<string, string> = {
  unreachable: "The server cannot be reached",
  session_not_found: "There is no such session",
  forbidden: "This token does not allow that",
  erased: "This was erased",
  ref_not_found: "Nothing is stored at this ref",
  invalid_ref: "This is not a ref",
  not_found: "Not found",
  ledger_damaged: "The ledger is damaged",
  ledger_regressed: "The ledger has lost events",
};
const LASTING = ["erased", "invalid_ref", "invalid_input", "ref_not_found", "forbidden"];

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="state">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading({ text = "Loading…" }: { text?: string }): ReactNode {
  return (
    <p className="state loading" role="status">
      {text}
    </p>
  );
}

/** Says that a view ends before the session does, so that what it lacks is not taken to be absent. */
export function Stopped({ problem }: { problem: string | undefined }): ReactNode {
  if (problem === undefined) return null;
  return (
    <p className="card note bad" role="alert">
      <b>Only the start of this session could be read.</b> {plain(problem)}
    </p>
  );
}

const retry = (): Promise<void> =>
  queries.refetchQueries({ type: "active", predicate: ({ state }) => state.status === "error" });

export function Failure({ error }: { error: Error }): ReactNode {
  const code = error instanceof ApiError ? error.code : "";
  return (
    <div className="state failure" role="alert">
      <h2>{HEADINGS[code] ?? "This could not be read"}</h2>
      <p>{plain(error.message)}</p>
      {code === "forbidden" && (
        <button type="button" onClick={() => changeToken("")}>
          Use another token
        </button>
      )}
      {!LASTING.includes(code) && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

interface AwaitProps<T> {
  query: Pick<UseQueryResult<T>, "data" | "error">;
  children(data: T): ReactNode;
}

export function Await<T>({ query: { data, error }, children }: AwaitProps<T>): ReactNode {
  if (error) return <Failure error={error} />;
  return data === undefined ? <Loading /> : children(data);
}

/** Fetches the next page of a list, while it has one. */
export function More({ query, text }: { query: UseInfiniteQueryResult; text: string }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <button type="button" className="next-page" onClick={() => query.fetchNextPage({ cancelRefetch: false })}>
      {query.isFetchingNextPage ? "Loading…" : text}
    </button>
  );
}
