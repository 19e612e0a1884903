import type { Usage } from "./spec.ts";

type Counts = Record<string, number | undefined>;

export const NO_USAGE: Usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

/** The usage of two rounds. The provider's raw figures are the later one's. */
export function addUsage(before: Usage | undefined, next: Usage): Usage {
  if (!before) return next;
  return {
    ...next,
    inputTokens: add(before.inputTokens, next.inputTokens),
    outputTokens: add(before.outputTokens, next.outputTokens),
  };
}

function add<T extends Counts>(one: T, other: T): T {
  const sums: Counts = { ...other };
  for (const [name, count] of Object.entries(one)) if (count !== undefined) sums[name] = count + (other[name] ?? 0);
  return { ...other, ...sums };
}
