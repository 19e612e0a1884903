import {
  type JsonObject,
  type NewContentPart,
  type NewPart,
  type OpaquePart,
  partsOf,
  type ToolDefinition,
} from "@runledger/events";
import { fieldsUnder, objectOf, objectsOf } from "../json.ts";
import type { ParsedMessage, ParsedRequest } from "../parsed.ts";
import { contentAt, eachAt, keep, optionalStringAt, stringAt, unknownRole } from "../parsing/fields.ts";
import {
  excerpt,
  functionTool,
  markStart,
  opaquePart,
  opaqueTool,
  providerToolPart,
  textPart,
  urlPart,
} from "../parsing/parts.ts";
import { messagesAt } from "../parsing/request.ts";
import { authorOf } from "./authors.ts";

const DIALECT = "openai-responses";

export function parseRequest(body: JsonObject): ParsedRequest {
  const { instructions, tools, input, ...params } = body;
  const system = optionalStringAt(instructions, "instructions");
  const items = typeof input === "string" ? [{ role: "user", content: input }] : input;
  return {
    ...(system !== undefined && { system }),
    ...(tools !== undefined && { tools: eachAt(tools, "tools", parseTool) }),
    messages: mergeAssistantItems(messagesAt(items, "input", parseMessage)),
    params,
  };
}

/** Joins each run of parsed Responses items by the assistant into one message: no id groups the items of a reply. */
export function mergeAssistantItems(items: readonly ParsedMessage[]): ParsedMessage[] {
  const messages: ParsedMessage[] = [];
  let run: NewPart[] | undefined;
  for (const item of items) {
    if (run && (item.role === "assistant" || isHostedOutput(item, run))) {
      run.push(...partsOf<NewPart>(item.content));
    } else if (item.role !== "assistant") {
      run = undefined;
      messages.push(item);
    } else {
      run = [...partsOf(item.content)];
      messages.push({ ...item, content: run });
    }
  }
  return messages;
}

/** Whether a shell output came from the provider's hosted shell, which only its call shows. */
function isHostedOutput({ content: [output] }: ParsedMessage, answer: readonly NewPart[]): boolean {
  if (typeof output !== "object" || output.type !== "opaque" || output.group === undefined) return false;
  return answer.some(
    (part) =>
      part.type === "opaque" &&
      part.group === output.group &&
      String(fieldsUnder(objectOf(part.data), "environment").type).startsWith("container_"),
  );
}

/** An assistant item keeps its own fields on its parts, so that they survive {@link mergeAssistantItems}. */
export function parseMessage(item: JsonObject, path: string): ParsedMessage[] {
  const isReference = item.role === undefined && typeof item.id === "string";
  const type = optionalStringAt(item.type, `${path}.type`) ?? (isReference ? "item_reference" : "message");
  switch (type) {
    case "message":
      return [parseSpoken(item, path)];
    case "reasoning":
      return [{ role: "assistant", content: [parseReasoning(item, path)] }];
    case "function_call":
    case "custom_tool_call":
      return [{ role: "assistant", content: [parseCall(item, path)] }];
    case "function_call_output":
    case "custom_tool_call_output": {
      const { call_id, output, ...rest } = item;
      const callId = optionalStringAt(call_id, `${path}.call_id`);
      const content = contentAt(output, `${path}.output`, parseContent);
      return [{ role: "tool", callId, outcome: "ok", content, ...keep(DIALECT, rest) }];
    }
    default:
      return [{ role: authorOf(item, type), content: [parseOther(item, type)] }];
  }
}

function parseSpoken(item: JsonObject, path: string): ParsedMessage {
  const { type: _, role, content: raw, ...rest } = item;
  const content = contentAt(raw, `${path}.content`, parseContent);
  switch (role) {
    case "assistant":
      return { role, content: markStart(DIALECT, content, rest) };
    case "user":
    case "system":
      return { role, content, ...keep(DIALECT, rest) };
    case "developer":
      return { role: "system", content, ...keep(DIALECT, { role, ...rest }) };
    default:
      throw unknownRole(role, path, "system, developer, user or assistant");
  }
}

function parseReasoning(item: JsonObject, path: string): NewPart {
  const texts = (key: string): string[] =>
    eachAt(item[key], `${path}.${key}`, (each, at) => stringAt(each.text, `${at}.text`));
  // The item goes back whole, with its summary split as it was.
  return { type: "reasoning", text: [...texts("summary"), ...texts("content")].join("\n\n"), ...keep(DIALECT, item) };
}

function parseCall(item: JsonObject, path: string): NewPart {
  const freeform = item.type === "custom_tool_call";
  const key = freeform ? "input" : "arguments";
  const { type: _, call_id, name, [key]: written, ...rest } = item;
  return {
    type: "call",
    id: optionalStringAt(call_id, `${path}.call_id`),
    name: stringAt(name, `${path}.name`),
    arguments: stringAt(written, `${path}.${key}`),
    ...(freeform && { freeform }),
    ...keep(DIALECT, rest),
  };
}

export function parseOther(item: JsonObject, type: string): OpaquePart {
  if (type === "agent_message") return { type: "opaque", dialect: DIALECT, data: item, text: wordsOf(item) };
  // An item with a `call_id` is answered by the application; the provider's own calls hold their result.
  if (type.endsWith("_call") && typeof item.call_id !== "string") {
    const name = item.name ?? type.slice(0, -"_call".length);
    const detail = item.action ?? item.queries ?? item.code ?? item.arguments;
    return providerToolPart(DIALECT, item, { tool: "call", id: item.id, name, detail });
  }
  const group = item.call_id ?? item.approval_request_id ?? (type === "mcp_approval_request" ? item.id : undefined);
  const detail = item.action ?? item.operation ?? item.output ?? item.arguments ?? item.approve;
  const text = `[${type}${detail === undefined ? "" : `: ${excerpt(detail)}`}]`;
  return { type: "opaque", dialect: DIALECT, data: item, ...(typeof group === "string" && { group, text }) };
}

/** What another agent said, as far as it is not encrypted. */
function wordsOf({ content }: JsonObject): string {
  const texts = typeof content === "string" ? [content] : objectsOf(content).map(({ text }) => text);
  return texts.filter((text) => typeof text === "string").join("\n") || "[a message that only its provider can read]";
}

function parseContent(block: JsonObject, path: string): NewContentPart {
  switch (block.type) {
    case "input_text":
    case "output_text":
      return textPart(DIALECT, block, path);
    case "refusal": {
      const { refusal, ...rest } = block;
      return { type: "text", text: stringAt(refusal, `${path}.refusal`), ...keep(DIALECT, rest) };
    }
    case "input_image":
    case "input_file": {
      const { type, image_url, file_url, file_data, filename, ...rest } = block;
      const url = image_url ?? file_url ?? (String(file_data).startsWith("data:") ? file_data : undefined);
      if (typeof url !== "string") {
        return { ...opaquePart(DIALECT, block, path), text: "[file that only its provider can read]" };
      }
      const from = { dialect: DIALECT, block, rest, filename: optionalStringAt(filename, `${path}.filename`) } as const;
      if (type === "input_image" || url.startsWith("data:")) return urlPart(from, url);
      if (/\.pdf([?#]|$)/i.test(url)) return urlPart(from, url, "application/pdf");
      return { ...opaquePart(DIALECT, block, path), text: `[file at ${url}]` };
    }
    default:
      return opaquePart(DIALECT, block, path);
  }
}

function parseTool(tool: JsonObject, path: string): ToolDefinition {
  const { type, ...definition } = tool;
  return stringAt(type, `${path}.type`) === "function"
    ? functionTool(DIALECT, definition, path, "parameters")
    : opaqueTool(DIALECT, tool, tool.name);
}
