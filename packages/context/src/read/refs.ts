import { ID_PATTERN, quote, RunledgerError } from "@runledger/events";

export const SCHEME = "ledger://";

/** `at` is where a continuation starts, in bytes of a result or of the first message. */
export type LedgerRef =
  | { kind: "archive"; eventId: string; at: number }
  | { kind: "history"; from: number; to: number; at: number }
  | { kind: "search"; query: string; from?: number; at: number };

export const MAX_QUERY_LENGTH = 2000;

export function archiveRef(eventId: string, at = 0): string {
  return `${SCHEME}archive/${eventId}${at > 0 ? `?at=${at}` : ""}`;
}

export function historyRef(from: number, to: number, at = 0): string {
  return `${SCHEME}history/${from}-${to}${at > 0 ? `?at=${at}` : ""}`;
}

/** The query comes last and takes the rest of the ref, so a model need not escape `&` or `#` in it. */
export function searchRef(query: string, from: number, at: number): string {
  return `${SCHEME}search?from=${from}&at=${at}&q=${query}`;
}

export function parseRef(ref: string): LedgerRef {
  const [, eventId = "", byte = "0"] = /^ledger:\/\/archive\/(\w{26})(?:\?at=(\d{1,10}))?$/.exec(ref) ?? [];
  if (ID_PATTERN.test(eventId)) return { kind: "archive", eventId, at: Number(byte) };

  const range = /^ledger:\/\/history\/(\d{1,10})(?:-(\d{1,10}))?(?:\?at=(\d{1,10}))?$/.exec(ref);
  if (range) {
    const [from, to] = [Number(range[1]), Number(range[2] ?? range[1])];
    if (from <= to) return { kind: "history", from, to, at: Number(range[3] ?? 0) };
    throw invalidRef(ref, "its range ends before it starts");
  }

  const [, from, at = "0", query] = /^ledger:\/\/search\?(?:from=(\d{1,10})&at=(\d{1,10})&)?q=(.+)$/s.exec(ref) ?? [];
  if (query && query.length > MAX_QUERY_LENGTH)
    throw invalidRef(ref, `a query has at most ${MAX_QUERY_LENGTH} characters`);
  if (query) return { kind: "search", query, from: from === undefined ? undefined : Number(from), at: Number(at) };
  throw invalidRef(ref, "use ledger://archive/<event id>, ledger://history/<from>-<to> or ledger://search?q=<text>");
}

export function invalidRef(ref: string, problem: string): RunledgerError {
  return new RunledgerError("invalid_ref", `Cannot read ${quote(ref)}: ${problem}.`);
}

/**
 * A case-insensitive pattern for a query, which may or may not be URL-encoded: `+` and `%20` match themselves or a
 * space.
 */
export function queryPattern(query: string): RegExp {
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pieces = query.split(/(\+|(?:%[\da-f]{2})+)/i).map((piece, index) => {
    if (index % 2 === 0) return literal(piece);
    if (piece === "+") return "[+ ]";
    const decoded = decodeIfValid(piece);
    return decoded === piece ? piece : `(?:${piece}|${literal(decoded)})`;
  });
  return new RegExp(pieces.join(""), "giu");
}

function decodeIfValid(escapes: string): string {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}
