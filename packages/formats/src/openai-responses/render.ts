import type { ContentPart, JsonObject, Part } from "@runledger/events";
import type { EasyInputMessage, ResponseInputItem, Tool } from "openai/resources/responses/responses";
import { objectOf } from "../json.ts";
import type { AssistantMessage, InputMessage, Message, Prompt } from "../prompt.ts";
import { joinedText, parameters, verbatim } from "../repair/body.ts";
import { CallIds } from "../repair/calls.ts";
import { nativeFields, splitAtStarts, stateItems } from "../repair/native.ts";
import { type FunctionTool, renderTools } from "../repair/tools.ts";
import { leaveOpen, promptEveryAnswer } from "../repair/turns.ts";
import { type RenderTarget, since } from "../target.ts";
import { admitOpaque, answerItems, pairKey, type State, withSendableId } from "./answer.ts";
import { isOutput } from "./authors.ts";
import type { OpenAIResponsesBody } from "./body.ts";
import { DIALECT, inputContent, inputText, opaqueItem, plain, standaloneItem } from "./content.ts";

interface Turn {
  role: "user" | "system" | "assistant" | "tool";
  items: ResponseInputItem[];
}

const asItem = verbatim<ResponseInputItem>;

export function render(prompt: Prompt, target: RenderTarget): OpenAIResponsesBody {
  const { capabilities } = target;
  const compacted = stateItems(prompt);
  const itemIds = new Set<unknown>(compacted.map(({ id }) => id));
  const state: State = { target, ids: new CallIds(DIALECT, target), itemIds, open: new Set() };
  const tools = renderTools(DIALECT, prompt.tools, capabilities, declare).map(verbatim<Tool>);
  // System messages that opened the history go back there, and the rest of the prompt is `instructions`.
  const system = splitAtStarts(DIALECT, prompt.system);
  const instructions = joinedText(system.find(({ fields }) => !fields)?.parts ?? [], target);
  const { messages } = prompt;
  const turns = messages
    .flatMap((message, index) =>
      message.role === "assistant"
        ? answerTurns(message, repliesAfter(messages, index), state)
        : inputTurns(message, index === messages.length - 1, state),
    )
    .filter((turn) => turn.items.length > 0);
  const user = (content: string): Turn => ({ role: "user", items: [{ type: "message", role: "user", content }] });
  const opening: Turn[] = compacted.length > 0 ? [{ role: "user", items: [] }] : [];
  const input = [
    ...compacted.map(asItem),
    ...system.flatMap(({ parts, fields }) => (fields ? systemItems(parts, fields) : [])),
    ...promptEveryAnswer(turns, user, target, opening).flatMap(({ items }) => items),
  ];
  return { ...parameters(target), ...(instructions && { instructions }), ...(tools.length > 0 && { tools }), input };
}

function answerTurns(message: AssistantMessage, replies: readonly string[], state: State): Turn[] {
  const { items, outputs } = answerItems(message, replies, state);
  // A compaction item stands for a conversation, and is no answer to one.
  const role = items.every(({ type }) => type === "compaction") ? "user" : "assistant";
  const turn: Turn = { role, items: items.map(asItem) };
  leaveOpen(turn, message);
  return [turn, { role: "tool", items: outputs }];
}

function declare(tool: FunctionTool): JsonObject {
  const { native, parameters = { type: "object", properties: {} }, ...named } = tool;
  // This API is strict unless told otherwise, and a schema that was written for another seldom is.
  const fields = native?.dialect === DIALECT ? nativeFields(DIALECT, tool) : { strict: false };
  return { ...fields, type: "function", ...named, parameters };
}

function systemItems(parts: readonly ContentPart[], fields: JsonObject): EasyInputMessage[] {
  const content = parts.flatMap(inputText);
  const role = fields.role === "developer" ? "developer" : "system";
  return content.length > 0 ? [{ type: "message", role, content: plain(content) }] : [];
}

/** The part as an item, if the application wrote it in reply to an opaque call. */
function replyItem(part: ContentPart): JsonObject | undefined {
  const item = part.type === "opaque" ? opaqueItem(part) : undefined;
  return item && isOutput(item) ? item : undefined;
}

/** The keys of the opaque outputs that follow the message at `index`, if that is an answer. */
function repliesAfter(messages: readonly Message[], index: number): string[] {
  const keys: string[] = [];
  if (messages[index]?.role !== "assistant") return keys;
  for (let at = index + 1, next = messages[at]; next && next.role !== "assistant"; next = messages[++at]) {
    for (const part of next.role === "user" ? next.content : []) {
      const key = pairKey(replyItem(part) ?? {});
      if (key !== undefined) keys.push(key);
    }
  }
  return keys;
}

function isTrigger(part: Part): boolean {
  return part.type === "opaque" && objectOf(part.data).type === "compaction_trigger";
}

function inputTurns(message: InputMessage, isLast: boolean, state: State): Turn[] {
  const { role } = message;
  const standalone: ResponseInputItem[] = [];
  const parts = message.content.filter((part) => {
    // A trigger that anything follows has been spent.
    const item = since(2, state.target) && (isLast || !isTrigger(part)) && standaloneItem(part, role);
    if (item) standalone.push(asItem(withSendableId(item, state)));
    return !item;
  });
  if (role === "system")
    return [{ role, items: [...systemItems(parts, nativeFields(DIALECT, message)), ...standalone] }];
  const replies: ResponseInputItem[] = [];
  const content = parts.flatMap((part) => {
    const item = replyItem(part);
    if (!item || !admitOpaque(item, state)) return inputContent(part, state.target);
    replies.push(asItem(item));
    return [];
  });
  const said: ResponseInputItem[] = content.length > 0 ? [{ type: "message", role, content: plain(content) }] : [];
  return [
    { role: "tool", items: replies },
    { role, items: [...said, ...standalone] },
  ];
}
