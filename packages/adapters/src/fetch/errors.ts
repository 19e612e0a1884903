import { type ErrorCode, isJsonObject, type JsonObject, messageOf, RunledgerError } from "@runledger/events";
import { classifyError, type Problem, ProviderError, type ReplyFormat } from "@runledger/formats";
import { CircuitOpenError, HttpError } from "@runledger/runtime";
import type { Reply } from "./upstream.ts";

/** Any other code is a failure of the ledger. */
const STATUSES: Partial<Record<ErrorCode, number>> = {
  invalid_input: 400,
  invalid_event: 400,
  limit_exceeded: 400,
  context_too_large: 400,
  call_not_open: 400,
  replay_diverged: 400,
  conflict: 409,
  session_busy: 409,
  session_exists: 409,
  erased: 410,
  fenced: 409,
  invalid_response: 502,
  circuit_open: 503,
};

/** A client's retries would repeat a refused body, or multiply the attempts that have been made already. */
const NO_RETRY = "x-should-retry";

export function problemOf(error: unknown): Problem {
  const message = messageOf(error);
  if (error instanceof RunledgerError) return { status: STATUSES[error.code] ?? 500, code: error.code, message };
  const { kind } = classifyError(error);
  if (kind !== "unavailable" && kind !== "empty" && !(error instanceof SyntaxError || refusalIn(error)))
    return { status: 500, code: "internal_error", message };
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : "";
  return { status: 502, code: "upstream_failed", message: `No answer came from the provider: ${message}${cause}` };
}

/** The provider's own error, whether it came with a failing status, with a 200, or in a stream. */
export function refusalIn(error: unknown): { body: unknown } | undefined {
  return error instanceof HttpError || error instanceof ProviderError ? { body: error.error } : undefined;
}

/** The provider's error as it came, or ours in the API's shape. */
export function errorBody(format: ReplyFormat, error: unknown, problem: Problem): JsonObject {
  const body = refusalIn(error)?.body;
  return isJsonObject(body) ? body : format.errorBody(problem);
}

export function errorResponse(format: ReplyFormat, error: unknown, problem: Problem, reply?: Reply): Response {
  // Recovery may have tried a changed request last. Use the last reply only if it holds the error being reported.
  const isOwn = classifyError(reply?.text).message === classifyError(error).message;
  const refusal = error instanceof HttpError ? error : isOwn ? reply : undefined;
  if (refusal?.text !== undefined && refusalIn(error)) {
    const headers = new Headers(refusal.headers);
    headers.set(NO_RETRY, "false");
    return new Response(refusal.text || null, { status: refusal.status, statusText: reply?.statusText, headers });
  }
  const headers = new Headers({ [NO_RETRY]: "false" });
  if (error instanceof CircuitOpenError) headers.set("retry-after", String(Math.ceil(error.retryAfterMs / 1000)));
  return Response.json(errorBody(format, error, problem), { status: problem.status, headers });
}
