import type { Json, MediaKind } from "@runledger/events";

/** Why a model request failed, with whatever sizes the provider gave. */
export interface Failure {
  kind:
    | "overflow"
    | "output-cap"
    | "bytes"
    | "media"
    | "throttled"
    | "over-allowance"
    | "unavailable"
    | "empty"
    | "bad-state"
    | "billing"
    | "other";
  message: string;
  status?: number;
  /** The provider's error body. Never headers, the request or its URL. */
  raw?: Json;
  retryAfterMs?: number;
  /** The provider asks that this request not be sent again as it is. */
  final?: true;
  /** The window, or for `throttled` and `over-allowance` the tokens allowed in a minute. */
  limitTokens?: number;
  /** The provider's count of the input, or of what was requested from an allowance. Never a mere lower bound. */
  inputTokens?: number;
  /** By how much the input exceeds a window that is not named. */
  excessTokens?: number;
  /** The largest output cap that the model takes. */
  maxOutputTokens?: number;
  /** The throttling counts requests, so a smaller one would not help. */
  perRequest?: boolean;
  /** The size limit of the whole body. */
  limitBytes?: number;
  /** In the units of `Capabilities`. */
  itemLimits?: {
    maxImageBytes?: number;
    maxImageSide?: number;
    maxImages?: number;
    maxArgumentLength?: number;
    maxTextLength?: number;
  };
  /** For `media`: the model takes none of this kind. Otherwise it is one piece that cannot be read. */
  mediaKind?: MediaKind;
  /** Which kind of signed or encrypted state was refused, if the provider says. */
  state?: "reasoning" | "compaction";
}

/** What a rule concludes from an error. */
export type Verdict = Omit<Failure, "message" | "status" | "raw" | "retryAfterMs" | "final">;

/** A request succeeded and brought no answer, which is how some proxies report an overflow. */
export class EmptyResponseError extends Error {
  override name = "EmptyResponseError";

  constructor() {
    super("The provider returned an empty response.");
  }
}

/** A response has its envelope but no choice or candidate, and gives no reason. */
export class NoAnswerError extends Error {
  override name = "NoAnswerError";

  constructor() {
    super("The provider's response holds no answer.");
  }
}

export class CutStreamError extends Error {
  override name = "CutStreamError";

  constructor() {
    super("The provider's stream ended before the answer was complete.");
  }
}
