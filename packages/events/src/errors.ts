/** The stable, machine-readable cause of a {@link RunledgerError}. */
export type ErrorCode =
  | "invalid_input"
  | "invalid_event"
  | "invalid_ref"
  | "invalid_transcript"
  | "invalid_response"
  | "limit_exceeded"
  | "conflict"
  | "idempotency_mismatch"
  | "session_exists"
  | "session_not_found"
  | "store_not_found"
  | "ref_not_found"
  | "ledger_damaged"
  | "ledger_regressed"
  | "export_damaged"
  | "proof_failed"
  | "unsupported_format"
  | "unknown_event"
  | "store_failed"
  | "driver_missing"
  | "unsupported"
  | "projection_damaged"
  | "projector_failed"
  | "context_too_large"
  | "nothing_to_compact"
  | "circuit_open"
  | "session_busy"
  | "fenced"
  | "call_not_open"
  | "request_mismatch"
  | "replay_diverged"
  | "erased"
  | "redaction_failed"
  | "server_history"
  | "closed";

/** The base of every error that runledger raises on purpose. Match on `code`, not on the message. */
export class RunledgerError extends Error {
  override name = "RunledgerError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** An event was refused, and nothing of its batch was stored. */
export class InvalidEventError extends RunledgerError {
  override name = "InvalidEventError";
  /** The bad field, such as `events[1].payload.content`. */
  readonly path: string;
  /** What is wrong with it. */
  readonly problem: string;

  constructor(path: string, problem: string) {
    super("invalid_event", `Invalid event at ${path}: ${problem}. Nothing of the batch was stored.`);
    this.path = path;
    this.problem = problem;
  }
}

/** The session was not at the `expectedSeq` of an append. */
export class ConflictError extends RunledgerError {
  override name = "ConflictError";
  readonly expectedSeq: number;
  readonly actualSeq: number;

  constructor(session: string, expectedSeq: number, actualSeq: number) {
    super(
      "conflict",
      `Session ${quote(session)} is at seq ${actualSeq}, not the expected ${expectedSeq}. Read the new events, then retry.`,
    );
    this.expectedSeq = expectedSeq;
    this.actualSeq = actualSeq;
  }
}

/** A stored event is missing, unreadable or does not match its hash. */
export class LedgerDamagedError extends RunledgerError {
  override name = "LedgerDamagedError";
  readonly session: string;
  readonly seq: number;

  constructor(session: string, seq: number, problem: string, options?: ErrorOptions) {
    super(
      "ledger_damaged",
      `The ledger of session ${quote(session)} is damaged at seq ${seq}: ${problem}. ` +
        "Restore it from a backup, or fork the session at an earlier seq.",
      options,
    );
    this.session = session;
    this.seq = seq;
  }
}

/** Events that were once read are no longer in the ledger: a lost tail or a restored backup. */
export class LedgerRegressedError extends RunledgerError {
  override name = "LedgerRegressedError";
  readonly session: string;
  /** A position that the session once reached, and that the ledger no longer holds. */
  readonly seq: number;

  constructor(session: string, seq: number) {
    super(
      "ledger_regressed",
      `Session ${quote(session)} once reached seq ${seq}, but the ledger no longer holds that event: ` +
        "it has lost its tail or was restored from a backup. Put the newer ledger back, or accept the loss with `rebuild`.",
    );
    this.session = session;
    this.seq = seq;
  }
}

/** Whether `error` is one of ours with the given code. */
export function hasCode(error: unknown, code: ErrorCode): error is RunledgerError {
  return error instanceof RunledgerError && error.code === code;
}

/** Whether an event was refused because of its content, so that trying again cannot help. */
export function isUnstorable(error: unknown): error is RunledgerError {
  return hasCode(error, "invalid_event") || hasCode(error, "limit_exceeded");
}

/** The message of anything that can be thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A user's text inside a message: quoted, escaped and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);
}
