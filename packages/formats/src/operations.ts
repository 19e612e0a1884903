import { type Dialect, type JsonObject, RunledgerError } from "@runledger/events";
import { aiSdk } from "./ai-sdk/api.ts";
import { anthropic } from "./anthropic/api.ts";
import type { Api, NativeCompaction, RouteOptions } from "./api.ts";
import { gemini } from "./gemini/api.ts";
import { lookUp } from "./look-up.ts";
import { reasonsUnasked } from "./models/families.ts";
import { openaiChat } from "./openai-chat/api.ts";
import { openaiResponses } from "./openai-responses/api.ts";
import { objectAt } from "./parsing/fields.ts";

const APIS: Record<Dialect, Api> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  gemini,
  "ai-sdk": aiSdk,
};

/** What a summary's output cap allows for reasoning that cannot be switched off. */
const REASONING_TOKENS = 4096;

function apiOf(dialect: Dialect): Api {
  return lookUp(APIS, dialect, "use");
}

/** The most tokens that `params` let the model write, if they say. */
export function outputCapOf(dialect: Dialect, params: JsonObject): number | undefined {
  const cap = apiOf(dialect).outputCap(params);
  return typeof cap === "number" ? cap : undefined;
}

/** `params` with this output cap, and a thinking budget that is valid under it. */
export function withOutputCap(dialect: Dialect, params: JsonObject, tokens: number): JsonObject {
  return apiOf(dialect).withOutputCap(params, tokens);
}

/**
 * Turns an agent request's parameters into those for a summary of up to `maxTokens`. The model is the one that they
 * name, or else `configured`.
 */
export function summaryParams(dialect: Dialect, params: JsonObject, maxTokens: number, configured = ""): JsonObject {
  const api = apiOf(dialect);
  const model = typeof params.model === "string" ? params.model : configured;
  return api.withOutputCap(api.plainParams(params, model), summaryCap(params, model, maxTokens));
}

/** An agent request's parameters, with an output cap for a summary, within `room`. Nothing else changes, because that could break the cache. */
export function extensionParams(dialect: Dialect, params: JsonObject, maxTokens: number, room: number): JsonObject {
  const cap = Math.min(room, summaryCap(params, String(params.model), maxTokens));
  return (outputCapOf(dialect, params) ?? Infinity) < cap ? withOutputCap(dialect, params, cap) : params;
}

function summaryCap(params: JsonObject, model: string, maxTokens: number): number {
  // A caller who sets an effort has a model that reasons, whatever its name.
  const reasons = reasonsUnasked(model) || (params.reasoning_effort ?? params.reasoning ?? "none") !== "none";
  return maxTokens + (reasons ? REASONING_TOKENS : 0);
}

/** How to have the provider compact a conversation, where it can. */
export function nativeCompaction(dialect: Dialect): NativeCompaction | undefined {
  return apiOf(dialect).compaction;
}

/** The beta headers that a body needs. */
export function headersFor(dialect: Dialect, body: object): Record<string, string> {
  return apiOf(dialect).headers?.(objectAt(body, "body")) ?? {};
}

/** Where to post a body, and the headers that every request there needs. */
export function httpRoute(dialect: Dialect, options: RouteOptions): { url: string; headers: Record<string, string> } {
  const { route, compaction } = apiOf(dialect);
  if (!route) throw new RunledgerError("invalid_input", `The dialect ${dialect} has no HTTP API.`);
  if (options.compact && !compaction)
    throw new RunledgerError("invalid_input", `The dialect ${dialect} has no native compaction.`);
  // The URL is not quoted, because it may hold a password.
  if (!/^https?:\/\//i.test(options.baseUrl) || !URL.canParse(options.baseUrl)) {
    throw new RunledgerError("invalid_input", "Invalid baseUrl: an http or https URL is required.");
  }
  const { path, query = {}, headers } = route(options);
  const url = new URL(options.baseUrl);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return { url: url.href, headers: { "content-type": "application/json", ...headers } };
}
