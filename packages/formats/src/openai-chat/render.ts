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
import { flatMap } from "../flat-map.ts";
import { STAND_IN_SIGNATURE } from "../gemini/body.ts";
import { fieldsUnder, pick } from "../json.ts";
import type { Pass } from "../pass.ts";
import type { AssistantMessage, InputMessage, Prompt, ToolResult } from "../prompt.ts";
import { collapse, parameters, verbatim } from "../repair/body.ts";
import { argumentsText, CallIds, EMPTY_RESULT, FAILED, resultAt } from "../repair/calls.ts";
import { nativeFields, readsState, replaysReasoning, splitAtStarts } from "../repair/native.ts";
import { cleanText } from "../repair/text.ts";
import { calledName, type FunctionTool, renderTools } from "../repair/tools.ts";
import { promptEveryAnswer } from "../repair/turns.ts";
import type { RenderTarget } from "../target.ts";
import { REASONING_FIELDS, textParts, userParts } from "./content.ts";

const DIALECT = "openai-chat";

/** A Chat Completions request. It has `model` only when the target gives one. */
export type OpenAIChatBody = Partial<ChatCompletionCreateParamsNonStreaming> &
  Pick<ChatCompletionCreateParamsNonStreaming, "messages">;

type Turn = ChatCompletionMessageParam;

interface State {
  target: RenderTarget;
  ids: CallIds;
}

export function render(prompt: Prompt, target: RenderTarget, pass: Pass): OpenAIChatBody {
  const { capabilities } = target;
  const state: State = { target: pass.target, ids: new CallIds(pass) };
  const tools = pass.tools(prompt.tools, () =>
    renderTools(DIALECT, prompt.tools, capabilities, declare).map(verbatim<ChatCompletionTool>),
  );
  const turns = pass.turns(prompt.messages, (message) =>
    message.role === "assistant" ? answerTurns(message, state) : inputTurns(message, state),
  );
  return {
    ...parameters(target),
    ...(tools.length > 0 && { tools }),
    messages: [
      ...splitAtStarts(DIALECT, prompt.system).flatMap(({ parts, fields = {} }) => systemTurns(parts, fields)),
      ...promptEveryAnswer(turns, (content): Turn => ({ role: "user", content }), target),
    ],
  };
}

function declare(tool: FunctionTool): JsonObject {
  const { native: _, ...declared } = tool;
  const extra = pick(fieldsUnder(nativeFields(DIALECT, tool), "function"), ["strict"]);
  return { type: "function", function: { ...declared, ...extra } };
}

function systemTurns(parts: readonly ContentPart[], fields: JsonObject): Turn[] {
  const content = flatMap(parts, textParts);
  const role = fields.role === "developer" ? "developer" : "system";
  return content.length > 0 ? [{ role, content: collapse(content), ...speaker(fields) }] : [];
}

function speaker({ name }: JsonObject): { name?: string } {
  return typeof name === "string" && /^[\w-]{1,64}$/.test(name) ? { name } : {};
}

function inputTurns(message: InputMessage, { target }: State): Turn[] {
  const fields = nativeFields(DIALECT, message);
  if (message.role === "system") return systemTurns(message.content, fields);
  const content = flatMap(message.content, (part) => userParts(part, target));
  return content.length > 0 ? [{ role: "user", content: collapse(content), ...speaker(fields) }] : [];
}

function answerTurns(message: AssistantMessage, state: State): Turn[] {
  const isOwn = readsState(state.target, message);
  const said = spoken(message);
  const calls = callsOf(message.content).map((call) => toolCall(call, isOwn, state));
  if (said.length + calls.length === 0) return [];
  const [first] = calls;
  const { callsNeed } = state.target.capabilities;
  if (first && callsNeed === "signature" && !("extra_content" in first)) {
    Object.assign(first, { extra_content: { google: { thought_signature: STAND_IN_SIGNATURE } } });
  }

  const turns: Turn[] = [
    {
      role: "assistant",
      content: said.length > 0 ? collapse(said) : null,
      ...(calls.length > 0 && { tool_calls: calls }),
      ...speaker(message.native?.dialect === DIALECT ? message.native.fields : {}),
      ...(first && callsNeed === "reasoning" && { reasoning_content: "" }),
      ...(replaysReasoning(state.target, message) && reasoningFields(message)),
    },
  ];
  const attached: ChatCompletionContentPart[] = [];
  calls.forEach(({ id }, index) => {
    turns.push(resultTurn(id, resultAt(message, index), attached, state));
  });
  // Nothing may stand between the results of one message.
  if (attached.length > 0) turns.push({ role: "user", content: attached });
  return turns;
}

/** A refusal may only stand alone. Beside other text it is text. */
function spoken(message: AssistantMessage): (ChatCompletionContentPartText | ChatCompletionContentPartRefusal)[] {
  const parts = message.content.filter((part) => part.type !== "call" && part.type !== "reasoning");
  const texts = flatMap(parts, textParts);
  const refused = parts.some((part) => part.type === "text" && nativeFields(DIALECT, part).type === "refusal");
  return refused && texts.length === 1 ? texts.map(({ text }) => ({ type: "refusal", refusal: text })) : texts;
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

function toolCall(call: CallPart, isOwn: boolean, { target, ids }: State): ChatCompletionMessageToolCall {
  const id = ids.assign(call.id);
  const name = calledName(call, target);
  const fields = nativeFields(DIALECT, call);
  // Few servers know custom calls, so one is sent only where this dialect made it.
  if (call.freeform && fields.type === "custom") {
    return { id, type: "custom", custom: { name, input: cleanText(call.arguments) } };
  }
  // Gemini's compatible endpoint keeps a thought signature in `extra_content`.
  const signed = isOwn && pick(fields, ["extra_content"]);
  return { id, type: "function", function: { name, arguments: argumentsText(call) }, ...signed };
}

/** A tool message holds text only, so its media are added to `attached`, for a user message to carry. */
function resultTurn(id: string, result: ToolResult, attached: ChatCompletionContentPart[], state: State): Turn {
  const content = flatMap(result.content, (part) => userParts(part, state.target)).map(
    (part): ChatCompletionContentPartText => {
      if (part.type === "text") return part;
      const label = `Attachment ${attached.length / 2 + 1}`;
      attached.push({ type: "text", text: `[${label}, from the result of call ${id}:]` }, part);
      return { type: "text", text: `[${label} follows in the next user message.]` };
    },
  );
  const [first] = content;
  if (!first) return { role: "tool", tool_call_id: id, content: EMPTY_RESULT[result.outcome] };
  // The API has no flag for a failure.
  if (result.outcome === "error") first.text = `${FAILED}\n${first.text}`;
  return { role: "tool", tool_call_id: id, content: collapse(content) };
}
