import { priceOf, settingsOf } from "@runledger/context";
import type { JsonObject, Policy, Usage } from "@runledger/events";
import { CACHE_WRITES, LONG_CACHE_WRITES, objectOf, objectsOf, presentFields } from "@runledger/formats";
import { wholeUsage } from "@runledger/projections";
import type { Answer, Turn } from "../history/turns.ts";

/** An answer's `metrics`. `imported` are those that it came with, whose cost is the one that was paid. */
export function metricsOf(answer: Answer, imported: JsonObject, policy: Policy | undefined): JsonObject | undefined {
  const { usage, origin, time = Date.now() } = answer;
  if (!usage) return presentFields(imported);
  const total = { ...wholeUsage(usage), model: origin?.model, time, promptTokens: usage.inputTokens };
  const { usd } = priceOf(total, settingsOf(policy).prices);
  const writes = { [CACHE_WRITES]: usage.cacheWriteTokens, [LONG_CACHE_WRITES]: usage.cacheWrite1hTokens };
  return presentFields({
    ...tokensOf(usage),
    cost_usd: usd === null ? undefined : rounded(usd),
    ...imported,
    extra: presentFields({ ...objectOf(imported.extra), ...writes }),
  });
}

function tokensOf(usage: Usage): JsonObject {
  return {
    prompt_tokens: usage.inputTokens,
    completion_tokens: usage.outputTokens,
    cached_tokens: usage.cacheReadTokens,
  };
}

/** The sums over a trajectory's own steps. The requests that are no steps are summed apart. */
export function finalMetricsOf(steps: readonly JsonObject[], turns: readonly Turn[]): JsonObject {
  const others = turns.flatMap((turn) => (turn.kind === "request" && turn.usage ? [tokensOf(turn.usage)] : []));
  const metrics = objectsOf(steps.map((step) => step.metrics));
  const sum = (all: readonly JsonObject[], name: string): number | undefined =>
    all.some((each) => each[name] !== undefined)
      ? all.reduce((total, each) => total + Number(each[name] ?? 0), 0)
      : undefined;
  const cost = metrics.every(({ cost_usd }) => cost_usd !== undefined) ? sum(metrics, "cost_usd") : undefined;
  return {
    total_prompt_tokens: sum(metrics, "prompt_tokens"),
    total_completion_tokens: sum(metrics, "completion_tokens"),
    total_cached_tokens: sum(metrics, "cached_tokens"),
    total_cost_usd: cost && rounded(cost),
    total_steps: steps.length,
    extra: presentFields({
      other_prompt_tokens: sum(others, "prompt_tokens"),
      other_completion_tokens: sum(others, "completion_tokens"),
    }),
  };
}

function rounded(usd: number): number {
  return Number(usd.toFixed(9));
}
