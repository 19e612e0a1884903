import { type ErrorCode, RunledgerError } from "@runledger/runtime";

const STATUSES: Partial<Record<ErrorCode, number>> = { invalid_input: 400, limit_exceeded: 413 };

/** An error in a shape that each vendor's client can show. */
export function errorResponse(status: number, code: string, message: string): Response {
  return Response.json({ type: "error", error: { type: "runledger_error", code, message } }, { status });
}

export function responseFor(error: unknown): Response {
  if (!(error instanceof RunledgerError))
    return errorResponse(500, "internal", "The gateway failed. Its log has the cause.");
  return errorResponse(STATUSES[error.code] ?? 500, error.code, error.message);
}
