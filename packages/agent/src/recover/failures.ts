import type { SessionWriter } from "@runledger/engine";
import type { NewEvent, Origin, Usage } from "@runledger/events";
import type { Failure } from "@runledger/formats";
import type { Target } from "../fit/target.ts";
import type { Diagnosis } from "./diagnose.ts";
import type { Retry } from "./retry.ts";

const MAX_MESSAGE_LENGTH = 2000;
const MAX_RAW_LENGTH = 16 * 1024;

export interface FailedRequest {
  /** The seq of its `model.requested` event, if it has one. */
  request?: number;
  purpose: "agent" | "summary";
  target?: Target;
  retry: Retry;
  /** Of an answer that was billed, though it was of no use. */
  usage?: Usage;
}

/** The record of a failed request, without credentials. */
export function failureEvent(
  { credentials, events }: SessionWriter,
  failure: Failure,
  diagnosis: Diagnosis,
  { request, purpose, target, retry, usage }: FailedRequest,
): NewEvent<"model.failed"> {
  const raw = failure.raw === undefined ? undefined : credentials.scrubJson(failure.raw);
  // A refused summary request is halved until it passes. Limits guessed from those would be far too low for the agent.
  const limit = purpose === "summary" && isGuess(diagnosis, failure) ? undefined : diagnosis.limit;
  return {
    type: "model.failed",
    payload: {
      ...diagnosis,
      limit: limit && {
        ...limit,
        expiresAt: Math.floor(events.now() + retry.limitLifetimeMs),
      },
      message: credentials.scrub(failure.message).slice(0, MAX_MESSAGE_LENGTH),
      request,
      purpose,
      origin: target?.origin,
      status: failure.status,
      usage,
      // Some errors quote the whole request.
      raw: raw !== undefined && JSON.stringify(raw).length <= MAX_RAW_LENGTH ? raw : undefined,
    },
  };
}

/** The record of a request that could not be made to fit, and so was never sent. */
export function unfitEvent({ message }: Error, origin?: Origin): NewEvent<"model.failed"> {
  return {
    type: "model.failed",
    payload: { kind: "overflow", rejected: "content", purpose: "agent", message, origin },
  };
}

/** Whether a limit on a request's size rests on what was sent, because the provider named none. */
function isGuess({ kind, fitTokens, limit }: Diagnosis, { limitBytes }: Failure): boolean {
  if (kind === "overflow" || kind === "over-allowance") return fitTokens === undefined;
  return limit?.maxRequestBytes !== undefined && limit.maxRequestBytes !== limitBytes;
}

/** Whether a smaller request, or a smaller output cap, can pass where this one did not. */
export function isAboutSize({ kind }: Diagnosis): boolean {
  return kind === "overflow" || kind === "over-allowance" || kind === "bytes" || kind === "output-cap";
}
