import type { Api } from "../api.ts";
import { fieldsUnder } from "../json.ts";
import { without } from "../repair/body.ts";

const AGENT_ONLY = [
  "tools",
  "toolChoice",
  "activeTools",
  "stopSequences",
  "stopWhen",
  "responseFormat",
  "output",
  "includeRawChunks",
  "reasoning",
];

/** Provider options that are left out of a summary request, under the names that the providers' packages use. */
const PROVIDER_OPTIONS = [
  "thinking",
  "thinkingConfig",
  "effort",
  "reasoningEffort",
  "reasoningSummary",
  "contextManagement",
  "truncation",
  "previousResponseId",
  "conversation",
  "cachedContent",
  "cacheControl",
  "container",
  "mcpServers",
  "parallelToolCalls",
  "disableParallelToolUse",
  "responseModalities",
  "prediction",
];

export const aiSdk: Api = {
  outputCap: (params) => params.maxOutputTokens,
  // The SDK adds a thinking budget to the cap itself, so any budget stays valid.
  withOutputCap: (params, maxOutputTokens) => ({ ...params, maxOutputTokens }),
  plainParams(params) {
    const providers = Object.keys(fieldsUnder(params, "providerOptions"));
    const options = providers.flatMap((provider) =>
      PROVIDER_OPTIONS.map((name) => `providerOptions.${provider}.${name}`),
    );
    return without(params, [...AGENT_ONLY, ...options]);
  },
};
