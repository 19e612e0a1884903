import type { Dialect } from "@runledger/events";
import type { Transcript } from "@runledger/projections";
import type { Budget } from "./budget.ts";
import { Calibration } from "./calibration.ts";
import { readingsOf } from "./readings.ts";
import type { Size } from "./size.ts";
import type { SizeEstimator } from "./size-estimator.ts";
import { wasCut } from "./truncation.ts";

/** The size of the next request. */
export interface Measure extends Size {
  /** `provider` means the last of its counts that can be believed, plus an estimate of what has been added. */
  source: "provider" | "estimate";
  /** Provider tokens for each estimated token. */
  scale: number;
  /** The provider counted so much less than was sent that it may have cut the prompt. Its count is not used. */
  suspectedTruncation: boolean;
}

/** The size that every trigger, cut and chunk is based on. A provider's count is used only for the same `dialect`. */
export function measure(
  { view, activity }: Transcript,
  estimator: SizeEstimator,
  budget: Budget,
  dialect?: Dialect,
): Measure {
  const size = estimator.view(view);
  const { countedSeq, scale: stored = 1 } = activity;
  const all = countedSeq === undefined ? [] : readingsOf(view, countedSeq, estimator);
  const readings = all.slice(all.findLastIndex(({ origin }) => dialect && (origin?.api ?? dialect) !== dialect) + 1);
  const calibration = new Calibration(stored, budget);
  for (const reading of readings) calibration.add(reading);
  const { belief, scale } = calibration;
  if (belief) {
    // New text may be of another kind than the old, so it is never scaled down.
    const tokens = belief.tokens + Math.ceil((size.tokens - belief.sent) * Math.max(1, scale));
    return { ...size, tokens, source: "provider", scale, suspectedTruncation: false };
  }
  const index = readings.findLast(({ isOutdated }) => !isOutdated)?.index ?? -1;
  const answer = view.items[index];
  const suspectedTruncation =
    answer?.kind === "step" && wasCut({ ...view, items: view.items.slice(0, index) }, answer, estimator);
  return { ...size, tokens: Math.ceil(size.tokens * stored), source: "estimate", scale: stored, suspectedTruncation };
}
