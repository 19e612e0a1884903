import type { Dialect, JsonObject } from "@runledger/events";
import { parseMessage as parseAiSdkMessage, parseRequest as parseAiSdkRequest } from "./ai-sdk/parse.ts";
import { parseResponse as parseAiSdkResponse } from "./ai-sdk/response.ts";
import { parseMessage as parseAnthropicMessage, parseRequest as parseAnthropicRequest } from "./anthropic/parse.ts";
import { parseResponse as parseAnthropicResponse } from "./anthropic/response.ts";
import { parseMessage as parseGeminiMessage, parseRequest as parseGeminiRequest } from "./gemini/parse.ts";
import { parseResponse as parseGeminiResponse } from "./gemini/response.ts";
import { lookUp } from "./look-up.ts";
import { parseMessage as parseOpenAIChatMessage, parseRequest as parseOpenAIChatRequest } from "./openai-chat/parse.ts";
import { parseResponse as parseOpenAIChatResponse } from "./openai-chat/response.ts";
import {
  parseMessage as parseOpenAIResponsesMessage,
  parseRequest as parseOpenAIResponsesRequest,
} from "./openai-responses/parse.ts";
import { parseResponse as parseOpenAIResponsesResponse } from "./openai-responses/response.ts";
import type { ParsedMessage, ParsedRequest, ParsedResponse } from "./parsed.ts";
import { instanceAt, objectAt } from "./parsing/fields.ts";
import { hoistSystem, type MessageParser } from "./parsing/request.ts";

interface Parser {
  parseRequest(body: JsonObject): ParsedRequest;
  parseMessage: MessageParser;
  parseResponse(response: JsonObject): ParsedResponse;
}

const PARSERS: Record<Dialect, Parser> = {
  anthropic: {
    parseRequest: parseAnthropicRequest,
    parseMessage: parseAnthropicMessage,
    parseResponse: parseAnthropicResponse,
  },
  "openai-chat": {
    parseRequest: parseOpenAIChatRequest,
    parseMessage: parseOpenAIChatMessage,
    parseResponse: parseOpenAIChatResponse,
  },
  "openai-responses": {
    parseRequest: parseOpenAIResponsesRequest,
    parseMessage: parseOpenAIResponsesMessage,
    parseResponse: parseOpenAIResponsesResponse,
  },
  gemini: { parseRequest: parseGeminiRequest, parseMessage: parseGeminiMessage, parseResponse: parseGeminiResponse },
  "ai-sdk": { parseRequest: parseAiSdkRequest, parseMessage: parseAiSdkMessage, parseResponse: parseAiSdkResponse },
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
  return lookUp(PARSERS, dialect, "parse a response in").parseResponse(instanceAt(response, "response"));
}
