import { type Dialect, type JsonObject, quote, RunledgerError } from "@runledger/events";
import type { AiSdkBody } from "./ai-sdk/body.ts";
import * as aiSdk from "./ai-sdk/parse.ts";
import * as anthropic from "./anthropic/parse.ts";
import { type AnthropicBody, render as renderAnthropic } from "./anthropic/render.ts";
import { parseResponse as parseAnthropicResponse } from "./anthropic/response.ts";
import { CAPABILITY_TABLES, type Capabilities, resolveCapabilities } from "./capabilities.ts";
import type { GeminiBody } from "./gemini/body.ts";
import * as openaiChat from "./openai-chat/parse.ts";
import { type OpenAIChatBody, render as renderOpenAIChat } from "./openai-chat/render.ts";
import { parseResponse as parseOpenAIChatResponse } from "./openai-chat/response.ts";
import type { OpenAIResponsesBody } from "./openai-responses/body.ts";
import * as openaiResponses from "./openai-responses/parse.ts";
import type { ParsedMessage, ParsedRequest, ParsedResponse } from "./parsed.ts";
import { objectAt } from "./parsing/fields.ts";
import { hoistSystem, type MessageParser } from "./parsing/request.ts";
import type { Prompt } from "./prompt.ts";
import type { RenderTarget } from "./target.ts";

/** The request body of each dialect. */
export interface Bodies {
  anthropic: AnthropicBody;
  "openai-chat": OpenAIChatBody;
  "openai-responses": OpenAIResponsesBody;
  gemini: GeminiBody;
  "ai-sdk": AiSdkBody;
}

interface Parser {
  parseRequest(body: JsonObject): ParsedRequest;
  parseMessage: MessageParser;
}

const PARSERS: Partial<Record<Dialect, Parser>> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  "ai-sdk": aiSdk,
};

const RESPONSE_PARSERS: Partial<Record<Dialect, (response: JsonObject) => ParsedResponse>> = {
  anthropic: parseAnthropicResponse,
  "openai-chat": parseOpenAIChatResponse,
};

const RENDERERS: { [D in Dialect]?: (prompt: Prompt, target: RenderTarget) => Bodies[D] } = {
  anthropic: renderAnthropic,
  "openai-chat": renderOpenAIChat,
};

/** A request body in neutral terms. System messages that open its history become part of `system`. */
export function parseRequest(dialect: Dialect, body: unknown): ParsedRequest {
  return hoistSystem(dialect, lookUp(PARSERS, dialect, "parse").parseRequest(objectAt(body, "body")));
}

/** One element of a request's history. `path` names it in errors. */
export function parseMessage(dialect: Dialect, message: unknown, path: string): ParsedMessage[] {
  return lookUp(PARSERS, dialect, "parse").parseMessage(objectAt(message, path), path);
}

/** A whole response in neutral terms. */
export function parseResponse(dialect: Dialect, response: unknown): ParsedResponse {
  return lookUp(RESPONSE_PARSERS, dialect, "parse a response in")(objectAt(response, "response"));
}

/**
 * A valid request for any prompt. The body shares no object with the prompt. No repair looks at a later message, so
 * appending leaves earlier blocks as they were, but for cache markers and a user turn that was added at the end.
 */
export function render<D extends Dialect>(dialect: D, prompt: Prompt, target: RenderTarget): Bodies[D] {
  return lookUp(RENDERERS, dialect, "render")(prompt, target);
}

/** What a model accepts. One that is not known gets its dialect's cautious defaults, and no window. */
export function capabilitiesOf(dialect: Dialect, model?: string): Capabilities {
  return resolveCapabilities(lookUp(CAPABILITY_TABLES, dialect, "render"), model);
}

function lookUp<Table extends Partial<Record<Dialect, unknown>>, D extends Dialect>(
  table: Table,
  dialect: D,
  action: string,
): NonNullable<Table[D]> {
  const found = table[dialect];
  if (found && Object.hasOwn(table, dialect)) return found;
  const known = Object.keys(table).join(", ");
  throw new RunledgerError(
    "invalid_input",
    `Cannot ${action} the dialect ${quote(String(dialect))}. Use one of: ${known}.`,
  );
}
