import { type Dialect, type JsonObject, type NewContentPart, partsOf } from "@runledger/events";
import type { ParsedMessage, ParsedRequest } from "../parsed.ts";
import { eachAt, malformed } from "./fields.ts";
import { markStart } from "./parts.ts";

export type MessageParser = (message: JsonObject, path: string) => ParsedMessage[];

/** The history of a request, which may be empty but not absent. */
export function messagesAt(value: unknown, path: string, parse: MessageParser): ParsedMessage[] {
  if (!Array.isArray(value)) throw malformed(path, "an array of messages is required");
  return eachAt(value, path, parse).flat();
}

/** Whether a system message also changes settings or tools, so that it cannot be moved into the system prompt. */
function isSetting(dialect: Dialect, { content, native }: ParsedMessage): boolean {
  if (dialect === "anthropic" && native) return true;
  return typeof content !== "string" && content.some(({ type }) => type === "opaque");
}

/** Moves the system messages that open a history into the request's `system`. */
export function hoistSystem(dialect: Dialect, request: ParsedRequest): ParsedRequest {
  const leading: Extract<ParsedMessage, { role: "user" | "system" }>[] = [];
  for (const message of request.messages) {
    if (message.role !== "system" || isSetting(dialect, message)) break;
    leading.push(message);
  }
  const [first] = leading;
  if (!first) return request;
  const messages = request.messages.slice(leading.length);
  // Responses keeps system messages in `input`, because JSON mode looks for the word "json" only there.
  if (leading.length === 1 && !first.native && request.system === undefined && dialect !== "openai-responses") {
    return { ...request, system: first.content, messages };
  }
  const system: NewContentPart[] = [
    ...partsOf(request.system ?? []),
    ...leading.flatMap((message) => markStart(dialect, message.content, message.native?.fields ?? {})),
  ];
  return { ...request, system, messages };
}
