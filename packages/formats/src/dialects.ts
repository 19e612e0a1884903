import { type Dialect, type JsonObject, quote, RunledgerError } from "@runledger/events";
import * as aiSdk from "./ai-sdk/parse.ts";
import * as anthropic from "./anthropic/parse.ts";
import * as openaiChat from "./openai-chat/parse.ts";
import * as openaiResponses from "./openai-responses/parse.ts";
import type { ParsedMessage, ParsedRequest } from "./parsed.ts";
import { objectAt } from "./parsing/fields.ts";
import { hoistSystem, type MessageParser } from "./parsing/request.ts";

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

/** A request body in neutral terms. System messages that open its history become part of `system`. */
export function parseRequest(dialect: Dialect, body: unknown): ParsedRequest {
  return hoistSystem(dialect, lookUp(PARSERS, dialect, "parse").parseRequest(objectAt(body, "body")));
}

/** One element of a request's history. `path` names it in errors. */
export function parseMessage(dialect: Dialect, message: unknown, path: string): ParsedMessage[] {
  return lookUp(PARSERS, dialect, "parse").parseMessage(objectAt(message, path), path);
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
