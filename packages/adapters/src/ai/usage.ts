import { sumCounts } from "../core/json.ts";
import type { Usage } from "./spec.ts";

export const NO_USAGE: Usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

/** The usage of two rounds. The provider's raw figures are the later one's. */
export function addUsage(before: Usage | undefined, next: Usage): Usage {
  if (!before) return next;
  return {
    ...next,
    inputTokens: { ...next.inputTokens, ...sumCounts([before.inputTokens, next.inputTokens]) },
    outputTokens: { ...next.outputTokens, ...sumCounts([before.outputTokens, next.outputTokens]) },
  };
}
