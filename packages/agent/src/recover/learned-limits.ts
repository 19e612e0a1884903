import type { JsonObject } from "@runledger/events";
import { outputCapOf, withOutputCap } from "@runledger/formats";
import { isInForce, type ModelRecord } from "@runledger/projections";
import type { Target } from "../fit/target.ts";
import { ESTIMATE_MARGIN, usefulOutput } from "./diagnose.ts";

const CAPABILITY_LIMITS = [
  "maxRequestBytes",
  "maxImageBytes",
  "maxImageSide",
  "maxArgumentLength",
  "maxTextLength",
] as const;

/** The target within the limits that its refusals have revealed, and that have not expired. */
export function withLearned(target: Target, record: ModelRecord, now: number): Target {
  let narrowed = target;
  for (const limit of record.limits.filter((each) => isInForce(each, now))) {
    const capabilities = { ...narrowed.capabilities };
    for (const name of CAPABILITY_LIMITS) {
      if (limit[name] !== undefined) capabilities[name] = Math.min(limit[name], capabilities[name] ?? Infinity);
    }
    if (limit.repairs?.includes("markers")) capabilities.placeCacheMarkers = false;
    if (limit.repairs?.includes("read")) capabilities.refusesFunctions = ["always"];
    narrowed = {
      ...narrowed,
      capabilities,
      maxImages: Math.min(narrowed.maxImages, limit.maxImages ?? Infinity),
      refusedMedia: [...new Set([...narrowed.refusedMedia, ...(limit.mediaKinds ?? [])])],
      maxOutputTokens: Math.min(narrowed.maxOutputTokens, limit.outputTokens ?? Infinity),
      maxTotalTokens: Math.min(narrowed.maxTotalTokens, limit.totalTokens ?? Infinity),
      nativeRefused: narrowed.nativeRefused || limit.native === false,
    };
    if (limit.tokens === undefined || limit.tokens >= narrowed.window) continue;
    // An allowance is the account's, and must not be mistaken for the model's window.
    narrowed = {
      ...narrowed,
      window: limit.tokens,
      windowSource: limit.kind === "over-allowance" ? "allowance" : "learned",
    };
  }
  return narrowed;
}

/** Whether sending the body with this hash would only repeat a refusal. */
export function wasRefused({ refused, limits }: ModelRecord, hash: string, now: number): boolean {
  return refused.includes(hash) || limits.some((limit) => limit.hash === hash && isInForce(limit, now));
}

/** `params` with an output cap that the model is known to accept beside `tokens` of input. */
export function cappedParams(
  { dialect, maxOutputTokens, maxTotalTokens }: Target,
  params: JsonObject,
  tokens: number,
): JsonObject {
  const left = Math.max(maxTotalTokens - Math.ceil(tokens * ESTIMATE_MARGIN), usefulOutput(maxTotalTokens));
  const most = Math.min(maxOutputTokens, left);
  return most < (outputCapOf(dialect, params) ?? Infinity) ? withOutputCap(dialect, params, most) : params;
}
