import type { BaseChatModel, BindToolsInput } from "@langchain/core/language_models/chat_models";
import type { AIMessageChunk, BaseMessage } from "@langchain/core/messages";
import type { JsonObject } from "@runledger/events";
import { objectOf } from "@runledger/formats";
import type { SendInfo } from "@runledger/runtime";
import { field, jsonOf } from "../core/json.ts";
import { addedTools, replayMessages } from "./replay.ts";
import { keepToWireRules } from "./wire.ts";

/** The caller's model, with what the agent has bound to it. */
export interface Upstream {
  model: BaseChatModel;
  tools: BindToolsInput[];
  settings: Record<string, unknown>;
}

const MIN_THINKING_TOKENS = 1024;

/** Output caps, thinking and callbacks are fields of a model, not options of a call. These models' fields are known. */
export function isAdjustable(model: BaseChatModel): boolean {
  return ["anthropic", "openai"].includes(model._llmType());
}

/** What the session needs to know of a request, besides its messages and tools. */
export function paramsOf({ model, settings }: Upstream): JsonObject {
  const name = field(model, "model") ?? field(model, "modelName");
  const cap = field(model, "maxTokens");
  return jsonOf({
    model: typeof name === "string" ? name : undefined,
    maxOutputTokens: isAdjustable(model) && typeof cap === "number" && cap > 0 ? cap : undefined,
    toolChoice: settings.tool_choice,
    responseFormat: settings.response_format,
    // The session refuses this, and says why.
    previous_response_id: settings.previous_response_id,
  });
}

/** A copy of the model with the request's output cap, which tells nobody of its tokens. */
function adjusted(model: BaseChatModel, { maxOutputTokens: cap }: JsonObject, isSummary: boolean): BaseChatModel {
  if (!isAdjustable(model)) return model;
  const changes: Record<string, unknown> = { callbacks: undefined, streaming: undefined };
  const thinking = objectOf(field(model, "thinking"));
  if (typeof cap === "number") Object.assign(changes, { maxTokens: cap, maxCompletionTokens: cap });
  if (isSummary) {
    Object.assign(changes, { thinking: { type: "disabled" }, thinkingExplicitlySet: false });
    Object.assign(changes, { contextManagement: undefined, stopSequences: undefined, stop: undefined });
  } else if (typeof cap === "number" && Number(thinking.budget_tokens) >= cap) {
    const budget = Math.max(MIN_THINKING_TOKENS, Math.floor(cap / 2));
    Object.assign(changes, { thinking: { ...thinking, budget_tokens: budget }, maxTokens: Math.max(cap, budget + 1) });
  }
  // ChatOpenAI makes itself anew from `fields` whenever it is configured.
  const fields = { ...objectOf(field(model, "fields")), ...changes };
  return Object.assign(Object.create(Object.getPrototypeOf(model)), model, changes, { fields });
}

/** Sends a rendered request. It gives the answer, or its chunks as they come. */
export function request(
  { model, tools, settings }: Upstream,
  body: JsonObject,
  history: readonly BaseMessage[],
  { purpose, signal, headers: ours }: SendInfo,
): { invoke(): Promise<AIMessageChunk>; stream(): Promise<AsyncIterable<AIMessageChunk>> } {
  const isSummary = purpose === "summary";
  const own = adjusted(model, body, isSummary);
  const bound = isSummary ? own.withConfig({}) : (own.bindTools?.([...tools, ...addedTools(body)], settings) ?? own);
  const more = objectOf(settings.options);
  const headers = { ...objectOf(settings.headers), ...objectOf(more.headers), ...ours };
  const options = {
    signal,
    // The session does the retrying, and the run's callbacks hear only the answer that is meant for the caller.
    maxRetries: 0,
    callbacks: [],
    // ChatOpenAI looks for headers in one place when it streams, and in another when it does not.
    ...(Object.keys(headers).length > 0 && { headers, options: { ...more, headers } }),
  };
  const messages = keepToWireRules(model._llmType(), replayMessages(body, history));
  return { invoke: () => bound.invoke(messages, options), stream: () => bound.stream(messages, options) };
}
