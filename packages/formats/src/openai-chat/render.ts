import { type CallPart, type ContentPart, callsOf, type JsonObject } from "@runledger/events";
import type {
  ChatCompletionContentPart,
  ChatCompletionContentPartRefusal,
  ChatCompletionContentPartText,
  ChatCompletionCreateParamsNonStreaming,
  ChatCompletionMessageParam,
  ChatCompletionMessageToolCall,
  ChatCompletionTool,
} from "openai/resources/chat/completions";
import { settleCacheMarkers } from "../anthropic/cache.ts";
import { STAND_IN_SIGNATURE } from "../gemini/body.ts";
import { fieldsUnder, pick } from "../json.ts";
import type { AssistantMessage, InputMessage, Message, Prompt, ToolResult } from "../prompt.ts";
import { collapse, parameters, verbatim } from "../repair/body.ts";
import { argumentsText, CallIds, emptyResult, FAILED, resultAt } from "../repair/calls.ts";
import { nativeFields, opaqueData, readsState, replaysReasoning, splitAtStarts } from "../repair/native.ts";
import { cleanText } from "../repair/text.ts";
import { calledName, type FunctionTool, renderTools } from "../repair/tools.ts";
import { leaveOpen, promptEveryAnswer } from "../repair/turns.ts";
import { type RenderTarget, since } from "../target.ts";
import { REASONING_FIELDS, textParts, userParts } from "./content.ts";

const DIALECT = "openai-chat";

/** A Chat Completions request. It has `model` only when the target gives one. */
export type OpenAIChatBody = Partial<ChatCompletionCreateParamsNonStreaming> &
  Pick<ChatCompletionCreateParamsNonStreaming, "messages">;

type Turn = ChatCompletionMessageParam;
type AnswerPart = ChatCompletionContentPartText | ChatCompletionContentPartRefusal;

interface State {
  target: RenderTarget;
  ids: CallIds;
}

export function render(prompt: Prompt, target: RenderTarget): OpenAIChatBody {
  const { capabilities } = target;
  const state: State = { target, ids: new CallIds(DIALECT, target) };
  const tools = renderTools(DIALECT, prompt.tools, capabilities, declare).map(verbatim<ChatCompletionTool>);
  const { messages } = prompt;
  // Only the last message can be a prefix of the answer.
  const isPrefix = (index: number): boolean =>
    index === messages.length - 1 && since(2, target) && isMarkedPrefix(messages[index]);
  const turns = messages.flatMap((message, index) =>
    message.role === "assistant" ? answerTurns(message, isPrefix(index), state) : inputTurns(message, state),
  );
  const system = splitAtStarts(DIALECT, prompt.system).flatMap(({ parts, fields = {} }) =>
    systemTurns(parts, fields, target),
  );
  const params = parameters(target);
  const history = promptEveryAnswer(turns, (content): Turn => ({ role: "user", content }), target);
  if (capabilities.maxCacheMarkers && !target.fragment)
    settleCacheMarkers({ cache_control: params.cache_control, system, messages: history }, capabilities);
  return { ...params, ...(tools.length > 0 && { tools }), messages: [...system, ...history] };
}

/** Mistral and DeepSeek go on from a message that says so. */
function isMarkedPrefix(message: Message | undefined): boolean {
  return (
    message?.role === "assistant" && message.results.length === 0 && nativeFields(DIALECT, message).prefix === true
  );
}

function declare(tool: FunctionTool): JsonObject {
  const { native: _, ...declared } = tool;
  const extra = pick(fieldsUnder(nativeFields(DIALECT, tool), "function"), ["strict"]);
  return { type: "function", function: { ...declared, ...extra } };
}

function systemTurns(parts: readonly ContentPart[], fields: JsonObject, target: RenderTarget): Turn[] {
  const content = parts.flatMap((part) => textParts(part, target));
  const role = fields.role === "developer" ? "developer" : "system";
  return content.length > 0 ? [{ role, content: collapse(content), ...speaker(fields) }] : [];
}

function speaker({ name }: JsonObject): { name?: string } {
  return typeof name === "string" && /^[\w-]{1,64}$/.test(name) ? { name } : {};
}

function inputTurns(message: InputMessage, { target }: State): Turn[] {
  const fields = nativeFields(DIALECT, message);
  if (message.role === "system") return systemTurns(message.content, fields, target);
  const content = message.content.flatMap((part) => userParts(part, target));
  return content.length > 0 ? [{ role: "user", content: collapse(content), ...speaker(fields) }] : [];
}

function answerTurns(message: AssistantMessage, prefix: boolean, state: State): Turn[] {
  const said = spoken(message, state.target);
  const calls = callsOf(message.content).map((call) => toolCall(call, message, state));
  if (said.length + calls.length === 0) return [];
  const [first] = calls;
  const { callsNeed } = state.target.capabilities;
  if (first && callsNeed === "signature" && !("extra_content" in first)) {
    Object.assign(first, { extra_content: { google: { thought_signature: STAND_IN_SIGNATURE } } });
  }

  const thinks = replaysReasoning(state.target, message);
  const content = thinks && state.target.capabilities.thinkingBlocks ? [...thinkingBlocks(message), ...said] : said;
  const turn: Turn = {
    role: "assistant",
    content: content.length > 0 ? collapse(content) : null,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...speaker(message.native?.dialect === DIALECT ? message.native.fields : {}),
    ...(first && callsNeed === "reasoning" && { reasoning_content: "" }),
    ...(thinks && reasoningFields(message)),
    ...(prefix && { prefix }),
  };
  leaveOpen(turn, message, prefix);
  const turns: Turn[] = [turn];
  const attached: ChatCompletionContentPart[] = [];
  calls.forEach(({ id }, index) => {
    turns.push(resultTurn(id, resultAt(message, index), attached, state));
  });
  // Nothing may stand between the results of one message.
  if (attached.length > 0) turns.push({ role: "user", content: attached });
  return turns;
}

/** A refusal may only stand alone. Beside other text it is text. */
function spoken(message: AssistantMessage, target: RenderTarget): AnswerPart[] {
  const parts = message.content.filter((part) => part.type !== "call" && part.type !== "reasoning");
  const texts = parts.flatMap((part) => textParts(part, target));
  const refused = parts.some((part) => part.type === "text" && nativeFields(DIALECT, part).type === "refusal");
  return refused && texts.length === 1 ? texts.map(({ text }) => ({ type: "refusal", refusal: text })) : texts;
}

function thinkingBlocks({ content }: AssistantMessage): AnswerPart[] {
  return content.flatMap((part): AnswerPart[] => {
    const block = part.type === "opaque" ? opaqueData(DIALECT, part) : undefined;
    return block?.type === "thinking" ? [verbatim(block)] : [];
  });
}

/** Reasoning goes back in the field that it came from: some compatible servers refuse a tool step without it. */
function reasoningFields(message: AssistantMessage): JsonObject {
  const fields = pick(nativeFields(DIALECT, message), ["reasoning_details"]);
  for (const part of message.content) {
    if (part.type !== "reasoning") continue;
    const { field } = nativeFields(DIALECT, part);
    const key = REASONING_FIELDS.find((each) => each === field);
    if (key) fields[key] = `${fields[key] ?? ""}${cleanText(part.text)}`;
  }
  return fields;
}

function toolCall(call: CallPart, message: AssistantMessage, { target, ids }: State): ChatCompletionMessageToolCall {
  const id = ids.assign(call, message);
  const name = calledName(call, target);
  const fields = nativeFields(DIALECT, call);
  // Few servers know custom calls, so one is sent only where this dialect made it.
  if (call.freeform && fields.type === "custom") {
    return { id, type: "custom", custom: { name, input: cleanText(call.arguments) } };
  }
  // Gemini's compatible endpoint keeps a thought signature in `extra_content`.
  const signed = readsState(target, message) && pick(fields, ["extra_content"]);
  return { id, type: "function", function: { name, arguments: argumentsText(call) }, ...signed };
}

/** A tool message holds text only, so its media are added to `attached`, for a user message to carry. */
function resultTurn(id: string, result: ToolResult, attached: ChatCompletionContentPart[], state: State): Turn {
  const content = result.content
    .flatMap((part) => userParts(part, state.target))
    .map((part): ChatCompletionContentPartText => {
      if (part.type === "text") return part;
      const label = `Attachment ${attached.length / 2 + 1}`;
      attached.push({ type: "text", text: `[${label}, from the result of call ${id}:]` }, part);
      return { type: "text", text: `[${label} follows in the next user message.]` };
    });
  const [first] = content;
  if (!first) return { role: "tool", tool_call_id: id, content: emptyResult(result, state.target) };
  // The API has no flag for a failure.
  if (result.outcome === "error") first.text = `${FAILED}\n${first.text}`;
  return { role: "tool", tool_call_id: id, content: collapse(content) };
}
