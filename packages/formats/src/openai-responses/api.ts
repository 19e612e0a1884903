import { isJsonObject } from "@runledger/events";
import type { ResponseCompactParams } from "openai/resources/responses/responses";
import type { Api, NativeCompaction } from "../api.ts";
import { pick } from "../json.ts";
import { AGENT_ONLY, bearer, takesLowEffort } from "../openai-chat/api.ts";
import { objectAt, optionalStringAt } from "../parsing/fields.ts";
import { without } from "../repair/body.ts";
import { visibleText } from "../repair/text.ts";
import { parseUsage } from "./usage.ts";

const LEAST_CAP = 16;

const RESPONSES_ONLY = [
  "text",
  "include",
  "background",
  "max_tool_calls",
  "context_management",
  "truncation",
  "previous_response_id",
  "conversation",
  "prompt",
];
const COMPACT_FIELDS = [
  "model",
  "input",
  "instructions",
  "prompt_cache_key",
  "prompt_cache_options",
  "prompt_cache_retention",
  "service_tier",
] satisfies (keyof ResponseCompactParams)[];

const compaction: NativeCompaction = {
  request(rendered, focus) {
    const body = pick(objectAt(rendered, "body"), COMPACT_FIELDS);
    const wanted = visibleText(focus);
    if (wanted)
      body.instructions = `${body.instructions ?? ""}\n\nWhen compacting, keep most of: ${wanted}`.trimStart();
    return { body };
  },
  parse(response) {
    if (!isJsonObject(response) || !Array.isArray(response.output)) return undefined;
    const items = response.output;
    if (!items.some((item) => isJsonObject(item) && item.type === "compaction" && item.encrypted_content))
      return undefined;
    const usage = response.usage ? parseUsage(response.usage, "response.usage") : undefined;
    return { items, summary: "", usage, model: optionalStringAt(response.model, "response.model") };
  },
};

export const openaiResponses: Api = {
  outputCap: (params) => params.max_output_tokens ?? params.max_tokens ?? params.max_completion_tokens,
  withOutputCap: (params, tokens) => ({
    ...without(params, ["max_tokens", "max_completion_tokens"]),
    max_output_tokens: Math.max(LEAST_CAP, tokens),
  }),
  plainParams: (params, model) => ({
    ...without(params, [...AGENT_ONLY, ...RESPONSES_ONLY]),
    ...(takesLowEffort(model) && { reasoning: { effort: "low" } }),
  }),
  compaction,
  route: ({ apiKey, compact }) => ({ path: compact ? "/responses/compact" : "/responses", headers: bearer(apiKey) }),
};
