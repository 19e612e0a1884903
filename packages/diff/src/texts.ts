// The texts that are compared. They leave out what differs between two runs that say the same: ids, signatures,
// cache markers, and how a text is split into parts.
import { indented, parsedJson } from "@runledger/conversation";
import {
  callsOf,
  isJsonObject,
  type Json,
  type Part,
  partsOf,
  type RuntimeEvent,
  type ToolDefinition,
  textOf as wholeText,
} from "@runledger/events";
import { messageTexts } from "@runledger/indexing";
import { fingerprintOf, sortedJson, unmarkedJson } from "@runledger/projections";

/** The fields of a provider's own blocks that are new in every run. An id deeper down may be what the model wrote. */
const ID = /^(id|(?!file_)\w+_id|toolCallId)$/;
const SEALED = /^(encrypted_\w+|\w*[sS]ignature)$/;

function contentText(content: string | Part[]): string {
  return partsOf(content).map(partText).join("");
}

function partText(part: Part): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "reasoning":
    case "call":
      return "";
    case "opaque":
      return opaqueText(part.data);
    default:
      return `\n${wholeText([part])}\n`;
  }
}

function opaqueText(data: Json): string {
  const fields = isJsonObject(data) ? data : { data };
  if (isReasoning(fields)) return "";
  const { input, ...rest } = Object.fromEntries(Object.entries(fields).filter(([key]) => !ID.test(key)));
  const said = JSON.stringify(JSON.parse(unmarkedJson(rest)), (key, value) => (SEALED.test(key) ? undefined : value));
  // The model wrote the input, so a `signature` in there is no seal.
  return `\n${said}${input === undefined ? "" : ` ${sortedJson(input)}`}\n`;
}

/** A request that went out untouched has its prompt, its tools and its media nowhere but in its body. */
function unfittedText(body: string): string {
  const parsed = parsedJson(body);
  const { system, instructions, systemInstruction, tools } = Object(parsed);
  const settings = [system, instructions, systemInstruction, tools].filter(Boolean).map(unmarkedJson);
  return [...settings, ...messageTexts(body), ...attachmentsIn(parsed)].join("\n");
}

function attachmentsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null || isReasoning(value)) return [];
  return Object.entries(value).flatMap(([key, each]) => {
    if (typeof each !== "string") return attachmentsIn(each);
    if (key === "file_id") return each;
    return /^(file_)?data$/.test(key) || /^data:[^,]*base64,/.test(each) ? `[data ${fingerprintOf(each)}]` : [];
  });
}

function isReasoning(block: object): boolean {
  return "type" in block && /reasoning|thinking/.test(String(block.type));
}

/** What a message, an answer, a result or a system prompt says. */
export function messageText({ type, payload }: RuntimeEvent): string {
  if (type === "session.configured") return contentText(payload.system ?? "");
  if (type === "model.requested") return unfittedText(payload.unfitted?.body ?? "");
  if (!("content" in payload)) return "";
  // The calls of an answer are compared on their own, but those of a caller's rewording are only here.
  const calls = type === "message.revised" ? callsOf(payload.content) : [];
  return [contentText(payload.content), ...calls.map((call) => `${call.name} ${argumentsText(call.arguments)}`)].join(
    "\n",
  );
}

/** A text for each tool, which starts with its name. */
export function toolTexts(tools: readonly ToolDefinition[] = []): string[] {
  return tools.map((tool) => {
    const fields =
      tool.type === "opaque" ? tool.data : { ...tool, type: undefined, name: undefined, native: tool.native?.fields };
    return `tool ${tool.name ?? "(unnamed)"}\n${JSON.stringify(JSON.parse(unmarkedJson(fields)), null, 2)}`;
  });
}

/** Arguments as they are read: decoded, with their keys in order. */
export function argumentsText(written: string): string {
  const value = parsedJson(written);
  return value ? indented(JSON.parse(sortedJson(value))) : written;
}
