// The SDK's model settings, and the parameters that they are recorded as.
import { isDeepStrictEqual } from "node:util";
import type { ModelRequest, ModelSettings } from "@openai/agents";
import type { JsonObject } from "@runledger/events";
import { capabilitiesOf, objectOf, plainJson } from "@runledger/formats";
import type { Backend } from "./backend.ts";
import { omit } from "./json.ts";
import { HEADER_KEYS } from "./names.ts";

const PARAMS = Object.entries({
  temperature: "temperature",
  topP: "top_p",
  frequencyPenalty: "frequency_penalty",
  presencePenalty: "presence_penalty",
  toolChoice: "tool_choice",
  parallelToolCalls: "parallel_tool_calls",
  truncation: "truncation",
  maxTokens: "max_output_tokens",
  store: "store",
  promptCacheRetention: "prompt_cache_retention",
  promptCacheOptions: "prompt_cache_options",
  contextManagement: "context_management",
  reasoning: "reasoning",
  text: "text",
} satisfies Partial<Record<keyof ModelSettings, string>>);

/** These may hold credentials and are no part of the body, so they are passed on and never recorded. */
const TRANSPORT = [...HEADER_KEYS, "extraQuery", "extra_query"];
const EXTRA_BODY = ["extraBody", "extra_body"];
/** What a body holds that no setting stands for. */
const NOT_SETTINGS = ["model", "stream", "prompt", "instructions", "tools", "input"];

/** The fields that `providerData` adds to the body. */
export function extrasOf({ providerData = {} }: ModelSettings, { api }: Backend): JsonObject {
  const data = plainJson(omit(providerData, TRANSPORT));
  if (api !== "responses") return data;
  return { ...omit(data, EXTRA_BODY), ...objectOf(data.extra_body ?? data.extraBody) };
}

export function paramsOf({ modelSettings, outputType }: ModelRequest, extras: JsonObject): JsonObject {
  const own = plainJson(Object.fromEntries(PARAMS.map(([name, param]) => [param, Reflect.get(modelSettings, name)])));
  const merged = (key: string, more?: JsonObject): JsonObject | undefined =>
    own[key] || extras[key] || more ? { ...objectOf(own[key]), ...objectOf(extras[key]), ...more } : undefined;
  return {
    ...own,
    ...extras,
    reasoning: merged("reasoning"),
    text: merged("text", outputType === "text" ? undefined : { format: plainJson(outputType) }),
  };
}

/** The caller's settings, with the parameters in which `sent` differs from `body`. */
export function changedSettings(
  { modelSettings: given, outputType }: ModelRequest,
  body: JsonObject,
  sent: JsonObject,
  backend: Backend,
): ModelSettings {
  const changed = Object.keys({ ...body, ...sent }).filter(
    (key) => !NOT_SETTINGS.includes(key) && !isDeepStrictEqual(body[key], sent[key]),
  );
  if (changed.length === 0) return given;
  const extras = extrasOf(given, backend);
  const settings: Record<string, unknown> = { ...given };
  const data = omit(given.providerData ?? {}, changed);
  for (const key of EXTRA_BODY) if (data[key]) data[key] = omit(objectOf(data[key]), changed);
  for (const param of changed) {
    const isText = param === "text" && outputType !== "text" && sent.text;
    const value = isText ? omit(objectOf(sent.text), ["format"]) : sent[param];
    const [setting] = PARAMS.find(([, each]) => each === param) ?? [];
    // A parameter goes back the way that it came, because the two ways mean different things to the Chat model.
    const isExtra = setting === undefined || extras[param] !== undefined;
    if (setting) settings[setting] = isExtra ? undefined : value;
    if (isExtra && value !== undefined) data[param] = value;
  }
  if (backend.api === "chat" && changed.includes("max_output_tokens") && settings.maxTokens !== undefined) {
    // The Chat model sends `maxTokens` as `max_tokens`, which reasoning models refuse.
    const renamed = capabilitiesOf("openai-chat", backend.name).renamedParams?.max_tokens;
    const name = extras.max_completion_tokens === undefined ? renamed : "max_completion_tokens";
    if (name) [data[name], settings.maxTokens] = [sent.max_output_tokens, undefined];
  }
  return { ...settings, providerData: data };
}

/** Only the Responses model takes headers with a request. The Chat model would put them in the body. */
export function withHeaders(settings: ModelSettings, headers: Record<string, string>, { api }: Backend): ModelSettings {
  if (api !== "responses" || Object.keys(headers).length === 0) return settings;
  const { providerData = {} } = settings;
  const key = providerData.extra_headers === undefined ? "extraHeaders" : "extra_headers";
  return { ...settings, providerData: { ...providerData, [key]: { ...providerData[key], ...headers } } };
}
