import type { Dialect, Origin } from "@runledger/events";

/** The conventions name a provider by its API, so a server that speaks OpenAI's is `openai`. */
const BY_DIALECT: Record<Dialect, string | undefined> = {
  anthropic: "anthropic",
  "openai-chat": "openai",
  "openai-responses": "openai",
  gemini: "gcp.gen_ai",
  "ai-sdk": undefined,
};

/** A framework's dialect does not say which API is behind it, which leaves the model's name. */
const BY_MODEL: readonly (readonly [RegExp, string])[] = [
  [/^(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|cohere)\./, "aws.bedrock"],
  [/claude/, "anthropic"],
  [/(?:^|\/)(?:gpt-|chatgpt|codex|o\d)/, "openai"],
  [/gemini|gemma/, "gcp.gen_ai"],
  [/grok/, "x_ai"],
  [/deepseek/, "deepseek"],
  [/(?:mis|mix|minis|magis|codes|devs|pix)tral/, "mistral_ai"],
  [/(?:^|\/)command/, "cohere"],
];

/** Names in imported transcripts for which the conventions have another. */
const RENAMED = new Map([
  ["amazon-bedrock", "aws.bedrock"],
  ["azure", "azure.ai.openai"],
  ["azure-openai-responses", "azure.ai.openai"],
  ["google", "gcp.gemini"],
  ["google-vertex", "gcp.vertex_ai"],
  ["mistral", "mistral_ai"],
  ["openai-codex", "openai"],
  ["xai", "x_ai"],
]);

/** The value of `gen_ai.provider.name`, which every request's span must have. */
export function providerName({ provider, api, model = "" }: Origin): string {
  if (provider) return RENAMED.get(provider) ?? provider;
  return (api && BY_DIALECT[api]) ?? BY_MODEL.find(([pattern]) => pattern.test(model.toLowerCase()))?.[1] ?? "unknown";
}
