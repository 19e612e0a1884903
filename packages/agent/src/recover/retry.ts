import { pause } from "@runledger/engine";
import { type Payload, quote, RunledgerError } from "@runledger/events";
import type { Failure } from "@runledger/formats";
import type { ModelRecord } from "@runledger/projections";

/** Bounds on recovery. */
export interface RetryOptions {
  /** Requests in one call, the first and any experiments included. The default is 6. */
  attempts?: number;
  /** The first wait when the provider names none. It doubles each time. The default is 1,000. */
  delayMs?: number;
  /** A provider that asks for a longer wait has its error passed on instead. The default is 120,000. */
  maxDelayMs?: number;
  /** A larger body that is throttled twice, with no sizes given, is taken to exceed the allowance. The default is 256 KiB. */
  largeBodyBytes?: number;
  /** After this many failures in a row, calls to that model are refused for `cooldownMs`. The defaults are 12 and 30,000. */
  breakerFailures?: number;
  cooldownMs?: number;
  /** How long a limit that a refusal revealed is kept to. The default is an hour. */
  limitLifetimeMs?: number;
}

export type Retry = Required<RetryOptions>;

const DEFAULTS: Retry = {
  attempts: 6,
  delayMs: 1000,
  maxDelayMs: 120_000,
  largeBodyBytes: 256 * 1024,
  breakerFailures: 12,
  cooldownMs: 30_000,
  limitLifetimeMs: 3_600_000,
};

export function retryOf(options: RetryOptions = {}): Retry {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (Object.hasOwn(DEFAULTS, name) && Number.isSafeInteger(value) && value >= 0) continue;
    throw new RunledgerError("invalid_input", `retry.${name} is not a retry option with a whole number as its value.`);
  }
  return { ...DEFAULTS, ...Object.fromEntries(given) };
}

/** One request's outcome: the call's result, a changed request to send at once, or a failure that may pass with time. */
export type Attempted<T> = { result: T } | "again" | { failure: Failure; kind: FailureKind; giveUp(): T };
type FailureKind = Payload<"model.failed">["kind"];

/** The retry loop of every request to a model. It waits and tries again only after throttling or an outage. */
export async function withRetries<T>(
  retry: Retry,
  signal: AbortSignal | undefined,
  attempt: (count: number) => Promise<Attempted<T>>,
): Promise<T> {
  for (let count = 1; ; count++) {
    const outcome = await attempt(count);
    if (outcome === "again") continue;
    if ("result" in outcome) return outcome.result;
    const isTransient = outcome.kind === "throttled" || outcome.kind === "unavailable";
    const waitMs = isTransient && count < retry.attempts ? waitAfter(count, outcome.failure, retry) : undefined;
    if (waitMs === undefined) return outcome.giveUp();
    await pause(waitMs, signal);
  }
}

/** How long to wait after a failed `attempt`, or `undefined` if that would be too long or in vain. */
export function waitAfter(attempt: number, { retryAfterMs, final }: Failure, retry: Retry): number | undefined {
  if (final) return undefined;
  // A wait of zero, which a date in the past gives too, would spend every attempt at once.
  if (retryAfterMs) return retryAfterMs <= retry.maxDelayMs ? retryAfterMs : undefined;
  // The jitter keeps sessions that were throttled together from coming back together.
  return Math.min(retry.maxDelayMs, retry.delayMs * 2 ** (attempt - 1) * (0.75 + Math.random() / 4));
}

/** The model has failed so often in a row that calls to it are refused for a while. Nothing was sent. */
export class CircuitOpenError extends RunledgerError {
  override name = "CircuitOpenError";
  /** When one request will be let through again. */
  readonly retryAfterMs: number;

  constructor(session: string, failures: number, retryAfterMs: number) {
    super(
      "circuit_open",
      `The last ${failures} requests of session ${quote(session)} to this model failed. Try again in ${Math.ceil(retryAfterMs / 1000)} s, or use another model.`,
    );
    this.retryAfterMs = retryAfterMs;
  }
}

export function checkBreaker(session: string, { failures, failedAt }: ModelRecord, retry: Retry, now: number): void {
  const left = failedAt + retry.cooldownMs - now;
  // More than the whole cooldown is left only if the clock has been set back since.
  if (failures > 0 && failures >= retry.breakerFailures && left > 0 && left <= retry.cooldownMs)
    throw new CircuitOpenError(session, failures, left);
}
