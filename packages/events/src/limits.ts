import { RunledgerError } from "./errors.ts";

const MIB = 1024 * 1024;

/** Bounds on input, set above real use. docs/events.md states them, and a test holds it to these. */
export const LIMITS = {
  /** One event's JSON text together with its media. */
  payloadBytes: 64 * MIB,
  /** Nested arrays and objects in a payload. */
  depth: 256,
  batchEvents: 10_000,
  /** The payloads of one batch. */
  batchBytes: 256 * MIB,
  /** Session names, idempotency keys and actors, in UTF-16 units. */
  nameLength: 512,
  /**
   * JSON text from outside: a request's body, a transcript's record, a provider's answer. It has room for three
   * payloads, because Python's escapes can triple one, and a log can repeat a result beside its message.
   */
  textBytes: 200 * MIB,
  /** Nesting in such a text. A call's arguments may be deeper than a payload, since they are stored as a string. */
  textDepth: 1024,
} as const;

/** The refusal of `what`, for having more than `limit` of `unit`. */
export function overLimit(what: string, limit: number, unit: string, advice?: string): RunledgerError {
  const message = `${what} is over the limit of ${limit} ${unit}.`;
  return new RunledgerError("limit_exceeded", advice ? `${message} ${advice}` : message);
}
