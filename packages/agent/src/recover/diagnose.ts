import type { LearnedLimit, Payload } from "@runledger/events";
import { type Failure, outputCapOf } from "@runledger/formats";
import type { SentRequest } from "@runledger/projections";
import type { Rendering } from "../fit/target.ts";
import type { Retry } from "./retry.ts";

/** What a failure means for this request, and what it teaches about the model. */
export interface Diagnosis extends Pick<Payload<"model.failed">, "kind" | "fitTokens" | "rejected" | "suspected"> {
  limit?: Omit<LearnedLimit, "expiresAt">;
}

type Request = Pick<SentRequest, "tokens" | "bytes" | "sends">;

/** An empty answer to a smaller body than this is not put down to its size. */
const MIN_SUSPECT_BYTES = 16 * 1024;
/** No model has a smaller window, so refusing a request under this size tells us nothing about the window. */
const MIN_WINDOW = 2048;
/** The estimate may run this much low. */
export const ESTIMATE_MARGIN = 1.1;

/** The lowest output cap worth having. If less room is left, the input is shrunk instead. */
export function usefulOutput(totalTokens: number): number {
  return Math.min(Math.floor(totalTokens / 8), Math.max(1024, Math.floor(totalTokens / 50)));
}

/** Works out what a failure means, by comparing the provider's error with the request that was sent. */
export function diagnose(failure: Failure, request: Request, rendering: Rendering, retry: Retry): Diagnosis {
  const cap = outputCapOf(rendering.dialect, rendering.params);
  switch (failure.kind) {
    case "overflow":
      return withCap(failure, request, cap) ?? tooLarge("overflow", failure, request);
    case "output-cap":
      return (
        outputCap(failure, request, cap) ??
        (failure.limitTokens ? tooLarge("overflow", failure, request) : { kind: "other" })
      );
    case "over-allowance": {
      // Some providers count the output cap against the allowance, and then lowering it can be enough.
      const counted = cap !== undefined && (failure.inputTokens ?? 0) - request.tokens > cap / 2;
      const input = counted
        ? { ...failure, inputTokens: Math.max(request.tokens, (failure.inputTokens ?? 0) - cap) }
        : failure;
      const shrink = tooLarge("over-allowance", input, request);
      return counted
        ? (outputCap(input, request, cap) ?? {
            ...shrink,
            limit: { ...shrink.limit, totalTokens: failure.limitTokens },
          })
        : shrink;
    }
    case "throttled": {
      const { limitTokens, inputTokens = request.tokens } = failure;
      const unsized =
        limitTokens === undefined && !failure.perRequest && request.bytes > retry.largeBodyBytes && request.sends >= 2;
      return unsized || inputTokens > (limitTokens ?? Infinity)
        ? tooLarge("over-allowance", failure, request)
        : { kind: "throttled" };
    }
    case "empty":
      // A proxy can answer an overflow with nothing at all, but so can one that is merely unwell.
      return request.sends >= 2 && request.bytes > MIN_SUSPECT_BYTES
        ? tooLarge("overflow", failure, request)
        : { kind: "unavailable" };
    case "bytes":
      return tooManyBytes(failure, request, rendering);
    case "bad-state":
      return { kind: "bad-state", limit: failure.state === "reasoning" ? undefined : { native: false } };
    case "media":
    case "unavailable":
    case "billing":
    case "other":
      return { kind: failure.kind };
  }
}

function tooLarge(
  kind: "overflow" | "over-allowance",
  { limitTokens, inputTokens, excessTokens }: Failure,
  { tokens }: Request,
): Diagnosis {
  const limit =
    limitTokens ?? (excessTokens !== undefined && excessTokens < tokens ? tokens - excessTokens : undefined);
  // The error gives no usable limit, so one is inferred from the size of the refused request.
  if (!limit || Math.max(inputTokens ?? 0, tokens) < limit)
    return { kind, limit: tokens < MIN_WINDOW ? undefined : { tokens: Math.floor(tokens * 0.9) } };
  return {
    kind,
    limit: { tokens: limit },
    fitTokens: Math.floor((limit * tokens) / Math.max(inputTokens ?? 0, tokens)),
  };
}

/** Some servers call it an overflow when the input fits, and only the output cap takes the request past the window. */
function withCap(failure: Failure, request: Request, cap: number | undefined): Diagnosis | undefined {
  const { limitTokens, inputTokens } = failure;
  if (cap === undefined || limitTokens === undefined || request.tokens + cap <= limitTokens) return undefined;
  if (inputTokens === undefined) return outputCap(failure, request, cap);
  const countsCap = inputTokens - request.tokens > cap / 2;
  const input = countsCap ? inputTokens - cap : inputTokens;
  return outputCap({ ...failure, inputTokens: input }, request, cap);
}

/** `undefined` if no useful cap would pass. */
function outputCap(
  { maxOutputTokens, limitTokens, inputTokens = 0 }: Failure,
  { tokens }: Request,
  cap = Infinity,
): Diagnosis | undefined {
  if (limitTokens === undefined) {
    const outputTokens = maxOutputTokens ?? Math.floor(cap / 2);
    return outputTokens < cap && outputTokens > 0 ? { kind: "output-cap", limit: { outputTokens } } : undefined;
  }
  const expected = limitTokens - Math.ceil(tokens * ESTIMATE_MARGIN);
  // If our estimate said that this cap would fit, it was wrong, so the cap is halved instead.
  const room =
    expected < cap
      ? Math.min(expected, limitTokens - inputTokens)
      : Math.min(Math.floor(cap / 2), limitTokens - inputTokens);
  if (room < usefulOutput(limitTokens)) return undefined;
  return {
    kind: "output-cap",
    limit: { tokens: limitTokens, totalTokens: limitTokens, outputTokens: room < expected ? room : undefined },
  };
}

function tooManyBytes(
  { limitBytes = Infinity, itemLimits = {} }: Failure,
  { bytes }: Request,
  { capabilities }: Rendering,
): Diagnosis {
  const names = ["maxImageBytes", "maxImageSide", "maxImages", "maxArgumentLength", "maxTextLength"] as const;
  // A field that is too long is replaced by a note, so a limit that is shorter than the note cannot be met.
  const isUsable = (name: (typeof names)[number]): boolean =>
    !name.endsWith("Length") || (itemLimits[name] ?? 0) >= 256;
  const tighter = names.filter(
    (name) => isUsable(name) && (itemLimits[name] ?? Infinity) < (capabilities[name] ?? Infinity),
  );
  if (tighter.length > 0)
    return { kind: "bytes", limit: Object.fromEntries(tighter.map((name) => [name, itemLimits[name]])) };
  return { kind: "bytes", limit: { maxRequestBytes: limitBytes < bytes ? limitBytes : Math.ceil(bytes / 2) } };
}
