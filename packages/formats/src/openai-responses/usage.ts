import type { Usage } from "@runledger/events";
import { fieldsUnder } from "../json.ts";
import { countAt, objectAt } from "../parsing/fields.ts";

export function parseUsage(value: unknown, path: string): Usage {
  const usage = objectAt(value, path);
  const details = fieldsUnder(usage, "input_tokens_details");
  return {
    // `input_tokens` includes what was cached.
    inputTokens: countAt(usage.input_tokens, `${path}.input_tokens`),
    outputTokens: countAt(usage.output_tokens, `${path}.output_tokens`),
    cacheReadTokens: countAt(details.cached_tokens, `${path}.input_tokens_details.cached_tokens`),
    cacheWriteTokens: countAt(details.cache_write_tokens, `${path}.input_tokens_details.cache_write_tokens`),
  };
}
