import type { Dialect } from "@runledger/events";
import type { Transcript } from "@runledger/projections";
import { type Size, sum } from "./size.ts";
import type { SizeEstimator } from "./size-estimator.ts";

/** The size of the next request. */
export interface Measure extends Size {
  /** `provider` means its count of the last request, plus an estimate of what has been added. */
  source: "provider" | "estimate";
  /** Provider tokens for each estimated token. */
  scale: number;
  /** The provider counted so much less than was sent that it may have cut the prompt. Its count is not used. */
  suspectedTruncation: boolean;
}

/** Real tokenizers stay within this ratio of our estimate, so a count outside it is not used to scale the estimate. */
const SCALE_RANGE = [0.6, 1.7] as const;
/** Below this size a provider's fixed overheads, or ours, can explain any ratio. */
const MIN_COMPARABLE_TOKENS = 2000;

/** Whether a provider that counted `reported` tokens of about `estimated` has probably dropped some. */
export function looksTruncated(reported: number, estimated: number): boolean {
  return reported === 0 || (estimated >= MIN_COMPARABLE_TOKENS && reported < estimated * 0.4);
}

/** The size that every trigger, cut and chunk is based on. A provider's count is used only for the same `dialect`. */
export function measure({ view, activity }: Transcript, estimator: SizeEstimator, dialect?: Dialect): Measure {
  const size = estimator.view(view);
  const estimated = (suspectedTruncation: boolean): Measure => {
    const scale = activity.scale ?? 1;
    return { ...size, tokens: Math.ceil(size.tokens * scale), source: "estimate", scale, suspectedTruncation };
  };
  const { reading } = activity;
  const index = reading ? view.items.findLastIndex((item) => item.seq === reading.stepSeq) : -1;
  const api = reading?.origin?.api;
  if (!reading || index === -1 || (api && dialect && api !== dialect)) return estimated(false);

  const added = sum(view.items.slice(index).map(estimator.item)).tokens;
  const sent = size.tokens - added;
  if (looksTruncated(reading.inputTokens, sent)) return estimated(reading.inputTokens > 0);
  const ratio = reading.inputTokens / sent;
  const comparable = sent >= MIN_COMPARABLE_TOKENS && ratio >= SCALE_RANGE[0] && ratio <= SCALE_RANGE[1];
  const scale = comparable ? Math.round(ratio * 1000) / 1000 : 1;
  // New text may be of another kind than the old, so it is never scaled down.
  const tokens = reading.inputTokens + Math.ceil(added * Math.max(1, scale));
  return { ...size, tokens, source: "provider", scale, suspectedTruncation: false };
}
