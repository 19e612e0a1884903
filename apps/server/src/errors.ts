import { ConflictError, type ErrorCode, InvalidEventError, RunledgerError } from "@runledger/runtime";
import * as z from "zod";

/** The refusals that only a server makes, and their statuses. */
const REFUSALS = {
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  unsupported_media_type: 415,
  upgrade_required: 426,
  upstream_unreachable: 502,
  upstream_failed: 502,
  too_many_subscribers: 503,
} as const;

/** Any other code is a fault of the ledger, and a 500. */
const STATUSES: Partial<Record<ErrorCode, number>> = {
  invalid_input: 400,
  invalid_event: 400,
  invalid_ref: 400,
  session_not_found: 404,
  ref_not_found: 404,
  conflict: 409,
  idempotency_mismatch: 409,
  session_exists: 409,
  session_busy: 409,
  fenced: 409,
  nothing_to_compact: 409,
  erased: 410,
  limit_exceeded: 413,
  context_too_large: 422,
  unsupported: 501,
  store_failed: 503,
  circuit_open: 503,
  closed: 503,
};

/** Replacement messages for errors whose own message could reveal the store's location. */
const PRIVATE: Partial<Record<ErrorCode, string>> = {
  store_failed: "The store failed",
  store_not_found: "The store is missing",
  driver_missing: "The store's driver is missing",
  unsupported_format: "The store holds a format that this release cannot read",
  projection_damaged: "A projection is damaged",
  projector_failed: "A projector failed",
  closed: "The store is closed",
};

export class Refusal extends Error {
  readonly code: keyof typeof REFUSALS;
  readonly headers: Record<string, string>;

  constructor(code: keyof typeof REFUSALS, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.code = code;
    this.headers = headers;
  }
}

/** Every error, in a shape that each vendor's client can show too. */
export const errorSchema = z.object({
  type: z.literal("error"),
  error: z.object({
    type: z.literal("runledger_error"),
    code: z.string().describe("Stable. Match on this, not on the message."),
    message: z.string(),
    path: z.string().optional().describe("For invalid_event: the bad field."),
    actualSeq: z.int().optional().describe("For a stale expectedSeq: the session's last seq."),
  }),
});

/** What a client may be told of an error with this code. */
export function publicMessage(code: string, message: string): string {
  const instead = PRIVATE[code as ErrorCode];
  return instead ? `${instead}. The server's operator can see the cause.` : message;
}

export function problemOf(error: unknown): { status: number; body: z.infer<typeof errorSchema> } {
  const problem = (status: number, code: string, message: string, more = {}): ReturnType<typeof problemOf> => ({
    status,
    body: { type: "error", error: { type: "runledger_error", code, message, ...more } },
  });
  if (error instanceof Refusal) return problem(REFUSALS[error.code], error.code, error.message);
  if (!(error instanceof RunledgerError)) return problem(500, "internal", "The server failed. Its log says where.");
  return problem(STATUSES[error.code] ?? 500, error.code, publicMessage(error.code, error.message), {
    path: error instanceof InvalidEventError ? error.path : undefined,
    actualSeq: error instanceof ConflictError ? error.actualSeq : undefined,
  });
}

export function responseFor(error: unknown): Response {
  const { status, body } = problemOf(error);
  return Response.json(body, { status, headers: error instanceof Refusal ? error.headers : {} });
}

/** An error for the log. A message can quote what a client sent, so only those about the store are kept. */
export function logFields(error: unknown): { code: string; cause?: string } {
  const { code } = problemOf(error).body.error;
  if (error instanceof RunledgerError) return { code, cause: PRIVATE[error.code] && error.message };
  if (error instanceof Refusal || !(error instanceof Error)) return { code };
  const frames =
    error.stack
      ?.split(error.message)
      .at(-1)
      ?.match(/(?<=^ {4})at .*$/gm) ?? [];
  return { code, cause: [error.name, ...frames].join(" ") };
}
