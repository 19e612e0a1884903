import type { JsonObject, Usage } from "@runledger/events";
import { fieldsUnder } from "../json.ts";
import { countAt, eachAt } from "../parsing/fields.ts";

export function parseUsage(total: JsonObject, path: string, kind = "message"): Usage {
  // The totals add up every pass of a provider-run loop. Only the last pass gives the size of the prompt.
  const passes = eachAt(total.iterations, `${path}.iterations`, (usage, at) => ({ usage, at }));
  const kinds: unknown[] = [kind, `fallback_${kind}`];
  const { usage, at } = passes.findLast((pass) => kinds.includes(pass.usage.type)) ?? { usage: total, at: path };
  const read = (key: string): number => countAt(usage[key], `${at}.${key}`);
  const cacheReadTokens = read("cache_read_input_tokens");
  const cacheWriteTokens = read("cache_creation_input_tokens");
  // `input_tokens` leaves out what was cached.
  const inputTokens = read("input_tokens") + cacheReadTokens + cacheWriteTokens;
  return {
    inputTokens,
    outputTokens: read("output_tokens"),
    cacheReadTokens,
    cacheWriteTokens,
    ...hourWrites(usage, cacheWriteTokens, at),
  };
}

/** How many of the `written` tokens Anthropic's usage says are kept for an hour, if any are. */
export function hourWrites(usage: JsonObject, written: number, path: string): Pick<Usage, "cacheWrite1hTokens"> {
  const { ephemeral_1h_input_tokens: forAnHour } = fieldsUnder(usage, "cache_creation");
  const cacheWrite1hTokens = Math.min(written, countAt(forAnHour, `${path}.cache_creation`));
  return cacheWrite1hTokens > 0 ? { cacheWrite1hTokens } : {};
}
