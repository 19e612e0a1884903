import { type Api, budgetUnder } from "../api.ts";
import { fieldsUnder } from "../json.ts";
import { OPENAI_REASONING } from "../models/families.ts";
import { without } from "../repair/body.ts";

/** Parameters of both OpenAI APIs that are left out of a summary request. */
export const AGENT_ONLY = [
  "stream",
  "stream_options",
  "tools",
  "tool_choice",
  "parallel_tool_calls",
  "top_logprobs",
  "reasoning",
];
const CHAT_ONLY = [
  "functions",
  "function_call",
  "response_format",
  "stop",
  "n",
  "logprobs",
  "logit_bias",
  "prediction",
  "audio",
  "modalities",
  "web_search_options",
  "reasoning_effort",
  "thinking",
  "verbosity",
];

/** Whether a model takes a low reasoning effort. The earliest take none, and the largest only a high one. */
export function takesLowEffort(model: string): boolean {
  return OPENAI_REASONING.test(model) && !/-pro|deep-research|o1-(mini|preview)/.test(model);
}

export function bearer(apiKey: string | undefined): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}

export const openaiChat: Api = {
  outputCap: (params) => params.max_completion_tokens ?? params.max_tokens,
  withOutputCap(params, tokens) {
    const { max_tokens: _, max_completion_tokens, ...rest } = params;
    // Compatible servers know the older name best.
    const key =
      max_completion_tokens || OPENAI_REASONING.test(String(params.model)) ? "max_completion_tokens" : "max_tokens";
    // Routers take a thinking budget here.
    const reasoning = fieldsUnder(params, "reasoning");
    const isOver = typeof reasoning.max_tokens === "number" && reasoning.max_tokens >= tokens;
    return {
      ...rest,
      [key]: tokens,
      ...(isOver && { reasoning: { ...reasoning, max_tokens: budgetUnder(tokens, 1) } }),
    };
  },
  plainParams: (params, model) => ({
    ...without(params, [...AGENT_ONLY, ...CHAT_ONLY]),
    ...(takesLowEffort(model) && { reasoning_effort: "low" }),
  }),
  route: ({ apiKey }) => ({ path: "/chat/completions", headers: bearer(apiKey) }),
};
