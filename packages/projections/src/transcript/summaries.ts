import type { Payload, RuntimeEvent } from "@runledger/events";

/** How the session's summaries have fared, for deciding when to ask for the next, and in which form. */
export interface Summaries {
  /** The summary that waits for a checkpoint to take it. */
  prepared?: Payload<"summary.prepared">;
  /** How many have been prepared since the last checkpoint. */
  unused?: number;
  /** The seq at which one was last asked for, prepared or given up. */
  triedSeq?: number;
  /** The last request that extended the agent's prompt. */
  extensionSeq?: number;
  /** How many of those in a row gave no summary, or missed the cache. */
  missedExtensions?: number;
  /** The provider has reported a cache read, so a report of none is a miss. */
  reportsCache?: true;
}

export function trackSummaries(summaries: Summaries, event: RuntimeEvent): Summaries {
  const { seq } = event;
  const { extensionSeq, missedExtensions = 0, unused = 0, reportsCache } = summaries;
  if (event.imported) return summaries;
  switch (event.type) {
    case "model.requested": {
      const { purpose, summary } = event.payload;
      if (purpose !== "summary") return summaries;
      // It counts as a miss until its answer shows otherwise.
      const extension = summary?.extension && { extensionSeq: seq, missedExtensions: missedExtensions + 1 };
      return { ...summaries, triedSeq: seq, ...extension };
    }
    case "model.responded": {
      const { request, usage, stopReason } = event.payload;
      const { cacheReadTokens = 0, inputTokens = 0 } = usage ?? {};
      if (request === undefined || request !== extensionSeq)
        return cacheReadTokens > 0 && !reportsCache ? { ...summaries, reportsCache: true } : summaries;
      const isHit = stopReason !== "calls" && (!reportsCache || cacheReadTokens >= inputTokens / 2);
      return isHit ? { ...summaries, missedExtensions: 0 } : summaries;
    }
    case "model.failed": {
      const { purpose, request, kind } = event.payload;
      if (purpose !== "summary") return summaries;
      const isChance = request !== undefined && request === extensionSeq && PASSING.includes(kind);
      return { ...summaries, triedSeq: seq, ...(isChance && { missedExtensions: missedExtensions - 1 }) };
    }
    case "summary.prepared":
      return { ...summaries, triedSeq: seq, unused: unused + 1, prepared: event.erased ? undefined : event.payload };
    case "context.compacted":
      return { ...summaries, prepared: undefined, unused: undefined };
    default:
      return summaries;
  }
}

/** These failures say nothing about the form of a request. */
const PASSING: readonly Payload<"model.failed">["kind"][] = ["aborted", "throttled", "unavailable"];
