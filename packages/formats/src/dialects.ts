import type { Dialect, JsonObject } from "@runledger/events";
import type { AiSdkBody } from "./ai-sdk/body.ts";
import * as aiSdk from "./ai-sdk/parse.ts";
import { render as renderAiSdk } from "./ai-sdk/render.ts";
import { parseResponse as parseAiSdkResponse } from "./ai-sdk/response.ts";
import * as anthropic from "./anthropic/parse.ts";
import { type AnthropicBody, render as renderAnthropic } from "./anthropic/render.ts";
import { parseResponse as parseAnthropicResponse } from "./anthropic/response.ts";
import type { GeminiBody } from "./gemini/body.ts";
import * as gemini from "./gemini/parse.ts";
import { render as renderGemini } from "./gemini/render.ts";
import { parseResponse as parseGeminiResponse } from "./gemini/response.ts";
import { lookUp } from "./look-up.ts";
import * as openaiChat from "./openai-chat/parse.ts";
import { type OpenAIChatBody, render as renderOpenAIChat } from "./openai-chat/render.ts";
import { parseResponse as parseOpenAIChatResponse } from "./openai-chat/response.ts";
import type { OpenAIResponsesBody } from "./openai-responses/body.ts";
import * as openaiResponses from "./openai-responses/parse.ts";
import { render as renderOpenAIResponses } from "./openai-responses/render.ts";
import { parseResponse as parseOpenAIResponsesResponse } from "./openai-responses/response.ts";
import type { ParsedMessage, ParsedRequest, ParsedResponse } from "./parsed.ts";
import { instanceAt, objectAt } from "./parsing/fields.ts";
import { hoistSystem, type MessageParser } from "./parsing/request.ts";
import type { Prompt } from "./prompt.ts";
import { withinLimits } from "./repair/limits.ts";
import type { RenderTarget } from "./target.ts";

/** The request body of each dialect. */
export interface Bodies {
  anthropic: AnthropicBody;
  "openai-chat": OpenAIChatBody;
  "openai-responses": OpenAIResponsesBody;
  gemini: GeminiBody;
  "ai-sdk": AiSdkBody;
}

interface Codec<Body> {
  parseRequest(body: JsonObject): ParsedRequest;
  parseMessage: MessageParser;
  parseResponse(response: JsonObject): ParsedResponse;
  render(prompt: Prompt, target: RenderTarget): Body;
}

const CODECS: { [D in Dialect]: Codec<Bodies[D]> } = {
  anthropic: { ...anthropic, parseResponse: parseAnthropicResponse, render: renderAnthropic },
  "openai-chat": { ...openaiChat, parseResponse: parseOpenAIChatResponse, render: renderOpenAIChat },
  "openai-responses": {
    ...openaiResponses,
    parseResponse: parseOpenAIResponsesResponse,
    render: renderOpenAIResponses,
  },
  gemini: { ...gemini, parseResponse: parseGeminiResponse, render: renderGemini },
  "ai-sdk": { ...aiSdk, parseResponse: parseAiSdkResponse, render: renderAiSdk },
};

/** A request body in neutral terms. System messages that open its history become part of `system`. */
export function parseRequest(dialect: Dialect, body: unknown): ParsedRequest {
  return hoistSystem(dialect, lookUp(CODECS, dialect, "parse").parseRequest(objectAt(body, "body")));
}

/** One element of a request's history. `path` names it in errors. */
export function parseMessage(dialect: Dialect, message: unknown, path: string): ParsedMessage[] {
  return lookUp(CODECS, dialect, "parse").parseMessage(objectAt(message, path), path);
}

/** A whole response in neutral terms. */
export function parseResponse(dialect: Dialect, response: unknown): ParsedResponse {
  return lookUp(CODECS, dialect, "parse a response in").parseResponse(instanceAt(response, "response"));
}

/**
 * A valid request for any prompt. The body shares no object with the prompt. No repair looks past the next answer, so
 * appending leaves earlier blocks as they were, but for cache markers and a user turn that was added at the end.
 */
export function render<D extends Dialect>(dialect: D, prompt: Prompt, target: RenderTarget): Bodies[D] {
  return lookUp(CODECS, dialect, "render").render(withinLimits(prompt, target.capabilities).prompt, target);
}
