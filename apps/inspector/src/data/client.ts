import { QueryClient } from "@tanstack/react-query";
import { cell, storedCell } from "./cell.ts";

export type Params = Record<string, string | number | boolean | undefined>;

/** A refusal with the server's code, or `unreachable` when there was no answer. */
export class ApiError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const token = storedCell("sessionStorage", "runledger-token");
export const needsToken = cell(false);

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      retry: false,
      // The server is often on this machine, so being offline says nothing about it.
      networkMode: "always",
      refetchOnWindowFocus: false,
      // Nothing outlives the view that shows it, since the record may have changed before that is opened again.
      gcTime: 0,
    },
  },
});

/** What was read with one token is never shown under another. */
export function changeToken(secret: string): void {
  token.set(secret);
  queries.clear();
  needsToken.set(!secret);
}

export function queryString(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0 ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

export const sessionPath = (id: string, rest: string): string => `sessions/${encodeURIComponent(id)}/${rest}`;

const unreachable = (): ApiError => new ApiError("unreachable", "Check that runledger serve is still running.");

/** The path is relative, so the page also works behind a proxy that serves it under a prefix. */
export async function request(path: string, params: Params, signal: AbortSignal): Promise<Response> {
  const secret = token.get();
  const headers: HeadersInit = secret ? { authorization: `Bearer ${secret}` } : {};
  const response = await fetch(`ledger/v1/${path}${queryString(params)}`, { headers, signal }).catch(() => {
    throw unreachable();
  });
  if (response.ok) return response;
  if (response.status === 401 && secret === token.get()) needsToken.set(true);
  const body: { error?: Partial<ApiError> } | null = await response.json().catch(() => null);
  const { code = "unreachable", message = `Something else answered, with HTTP ${response.status}.` } =
    body?.error ?? {};
  throw new ApiError(code, message);
}

export async function get<T>(path: string, params: Params, signal: AbortSignal): Promise<T> {
  return (await request(path, params, signal)).json().catch(() => {
    throw unreachable();
  });
}
