import type { NewEvent } from "@runledger/events";
import type { Failure } from "@runledger/formats";
import type { Journal } from "../journal.ts";
import type { Target } from "../target.ts";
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
}

/** The record of a failed request, without credentials. */
export function failureEvent(
  { live: { credentials }, engine }: Journal,
  failure: Failure,
  diagnosis: Diagnosis,
  { request, purpose, target, retry }: FailedRequest,
): NewEvent<"model.failed"> {
  const raw = failure.raw === undefined ? undefined : credentials.scrubJson(failure.raw);
  return {
    type: "model.failed",
    payload: {
      ...diagnosis,
      limit: diagnosis.limit && {
        ...diagnosis.limit,
        expiresAt: Math.floor(engine.events.now() + retry.limitLifetimeMs),
      },
      message: credentials.scrub(failure.message).slice(0, MAX_MESSAGE_LENGTH),
      request,
      purpose,
      origin: target?.origin,
      status: failure.status,
      // Some errors quote the whole request.
      raw: raw !== undefined && JSON.stringify(raw).length <= MAX_RAW_LENGTH ? raw : undefined,
    },
  };
}

/** Whether a smaller request, or a smaller output cap, can pass where this one did not. */
export function isAboutSize({ kind }: Diagnosis): boolean {
  return kind === "overflow" || kind === "over-allowance" || kind === "bytes" || kind === "output-cap";
}
