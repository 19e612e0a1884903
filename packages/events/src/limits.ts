/** Bounds on input, set above real use. Past one, the input is refused and nothing is stored. */
export const LIMITS = {
  /** One event's JSON text together with its media. */
  payloadBytes: 64 * 1024 * 1024,
  /** Nested arrays and objects in a payload. */
  depth: 256,
  batchEvents: 10_000,
  /** Session names, idempotency keys and actors, in UTF-16 units. */
  nameLength: 512,
} as const;
