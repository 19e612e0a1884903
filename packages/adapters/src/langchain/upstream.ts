import type { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { BaseChatModel, BindToolsInput } from "@langchain/core/language_models/chat_models";
import type { AIMessageChunk } from "@langchain/core/messages";
import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf, plainJson, unfittable } from "@runledger/formats";
import type { SendInfo } from "@runledger/runtime";
import { field } from "../core/json.ts";
import { isOwnHeader } from "../core/names.ts";
import type { StreamEnd } from "./ending.ts";
import type { History } from "./history.ts";
import { addedTools } from "./replay.ts";

/** The caller's model, with what has been bound to it and the options of the call. */
export interface Upstream {
  model: BaseChatModel;
  tools?: BindToolsInput[];
  settings: Record<string, unknown>;
}

const MIN_THINKING_TOKENS = 1024;

/** Output caps, thinking and callbacks are fields of a model, not options of a call. These models' fields are known. */
export function isAdjustable(model: BaseChatModel): boolean {
  return ["anthropic", "openai"].includes(model._llmType());
}

function capOf(model: BaseChatModel): number | undefined {
  const cap = field(model, "maxTokens");
  return isAdjustable(model) && typeof cap === "number" && cap > 0 ? cap : undefined;
}

/** The settings of a request, from each place where a model takes them. */
function allSettings({ model, settings }: Upstream): JsonObject {
  const places = [model, ...["defaultOptions", "modelKwargs", "invocationKwargs"].map((name) => field(model, name))];
  return Object.assign({}, ...places, settings);
}

/** What the session needs to know of a request, besides its messages and tools. */
export function paramsOf(upstream: Upstream): JsonObject {
  const { model, settings } = upstream;
  const name = field(model, "model") ?? field(model, "modelName");
  const all = allSettings(upstream);
  const cause = unfittable("ai-sdk", all)?.field;
  return plainJson({
    model: typeof name === "string" ? name : undefined,
    maxOutputTokens: capOf(model),
    toolChoice: settings.tool_choice,
    responseFormat: settings.response_format,
    cache_control: all.cache_control,
    promptCacheRetention: all.promptCacheRetention ?? all.prompt_cache_retention,
    promptCacheOptions: all.promptCacheOptions ?? all.prompt_cache_options,
    ...(cause && { [cause]: all[cause] }),
  });
}

/** The call's headers. ChatOpenAI looks for them in one place when it streams, and in another when it does not. */
export function headersOf(upstream: Upstream): [name: string, value: string][] {
  const { headers, options } = allSettings(upstream);
  return Object.entries({ ...objectOf(headers), ...objectOf(objectOf(options).headers) }).flatMap(([name, value]) =>
    typeof value === "string" ? [[name, value]] : [],
  );
}

/** A copy of the model with the request's output cap. It has no callbacks, so hidden rounds reach no listener. */
function adjusted(model: BaseChatModel, { maxOutputTokens }: JsonObject, isSummary: boolean): BaseChatModel {
  if (!isAdjustable(model)) return model;
  const cap = typeof maxOutputTokens === "number" && maxOutputTokens !== capOf(model) ? maxOutputTokens : undefined;
  const changes: Record<string, unknown> = { callbacks: undefined, streaming: undefined };
  const thinking = objectOf(field(model, "thinking"));
  if (cap) Object.assign(changes, { maxTokens: cap, maxCompletionTokens: cap });
  if (isSummary) {
    Object.assign(changes, { thinking: { type: "disabled" }, thinkingExplicitlySet: false, defaultOptions: {} });
    Object.assign(changes, { contextManagement: undefined, stopSequences: undefined, stop: undefined });
  } else if (cap && Number(thinking.budget_tokens) >= cap) {
    const budget = Math.max(MIN_THINKING_TOKENS, Math.floor(cap / 2));
    Object.assign(changes, { thinking: { ...thinking, budget_tokens: budget }, maxTokens: Math.max(cap, budget + 1) });
  }
  // ChatOpenAI makes itself anew from `fields` whenever it is configured.
  const fields = { ...objectOf(field(model, "fields")), ...changes };
  return Object.assign(Object.create(Object.getPrototypeOf(model)), model, changes, { fields });
}

/** The options that hold headers, without runledger's own headers and with those that the request needs. */
function withHeaders(upstream: Upstream, ours: SendInfo["headers"]): JsonObject {
  const { headers, options } = allSettings(upstream);
  if (Object.keys(ours).length === 0 && !headersOf(upstream).some(([name]) => isOwnHeader(name))) return {};
  const mended = (given: unknown): JsonObject => ({
    ...Object.fromEntries(Object.entries(objectOf(given)).filter(([name]) => !isOwnHeader(name))),
    ...ours,
  });
  return { headers: mended(headers), options: { ...objectOf(options), headers: mended(objectOf(options).headers) } };
}

/** If an edit removed the caller's cache markers, the session marks the last item. This passes that on as an option. */
function cacheOption(body: JsonObject): JsonObject {
  const { cacheControl } = objectOf(objectOf(objectsOf(body.messages).at(-1)?.providerOptions).anthropic);
  return cacheControl && !body.cache_control ? { cache_control: cacheControl } : {};
}

/** Sends a fitted request. It gives the answer, or its chunks as they come. */
export function request(
  upstream: Upstream,
  body: JsonObject,
  history: History,
  { purpose, extendsPrompt, signal, headers, once }: SendInfo,
  streamEnd?: StreamEnd,
): {
  invoke(...callbacks: BaseCallbackHandler[]): Promise<AIMessageChunk>;
  stream(): Promise<AsyncIterable<AIMessageChunk>>;
} {
  const { model, tools, settings } = upstream;
  const isSummary = purpose === "summary" && !extendsPrompt;
  const copy = adjusted(model, body, isSummary);
  const own = streamEnd?.watching(copy) ?? copy;
  const all = [...(tools ?? []), ...addedTools(body)];
  const bound =
    (!isSummary && (tools || all.length > 0) && own.bindTools?.(all, settings)) ||
    own.withConfig(isSummary ? {} : settings);
  const options = {
    signal,
    // The session does the retrying, and the run's callbacks hear only the answer that is meant for the caller.
    ...(!once && { maxRetries: 0 }),
    callbacks: [],
    ...withHeaders(upstream, headers),
    ...(!isSummary && cacheOption(body)),
  };
  const messages = history.messagesOf(body, model._llmType());
  return {
    invoke: (...callbacks) => bound.invoke(messages, { ...options, callbacks }),
    stream: () => bound.stream(messages, options),
  };
}
