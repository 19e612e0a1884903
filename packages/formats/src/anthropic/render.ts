import type {
  ContentBlockParam,
  MessageCreateParamsNonStreaming,
  ToolResultBlockParam,
  ToolUnion,
  ToolUseBlockParam,
} from "@anthropic-ai/sdk/resources/messages/messages";
import { type CallPart, isJsonObject, type JsonObject, type OpaquePart, type ReasoningPart } from "@runledger/events";
import type { AssistantMessage, InputMessage, Message, Prompt, ToolResult } from "../prompt.ts";
import { collapse, parameters, verbatim } from "../repair/body.ts";
import { argumentsObject, CallIds, emptyResult, resultAt } from "../repair/calls.ts";
import { readsState, replaysReasoning, stateItems } from "../repair/native.ts";
import { calledName, type FunctionTool, renderTools } from "../repair/tools.ts";
import { joinNeighbours, leaveOpen, promptEveryAnswer, systemAsUser } from "../repair/turns.ts";
import { type RenderTarget, since } from "../target.ts";
import { settleCacheMarkers } from "./cache.ts";
import { blockFields, inputBlocks, opaqueBlock, textBlocks } from "./content.ts";
import { callerOf, serverToolHalf } from "./server-tools.ts";
import { placeSystemTurns, type SystemTurn, systemTurns, TOOL_CHANGE } from "./system.ts";

/** A Messages request. It has `model` and `max_tokens` only when the target gives them. */
export type AnthropicBody = Partial<MessageCreateParamsNonStreaming> &
  Pick<MessageCreateParamsNonStreaming, "messages">;

interface Turn {
  role: "user" | "assistant";
  content: ContentBlockParam[];
}

/** The call ids that earlier messages have taken, and the calls that they left open. */
interface State {
  target: RenderTarget;
  ids: CallIds;
  /** Whether a compaction block opens the request. It is then the only one. */
  compacted: boolean;
  /** Provider-run calls that were sent and have no result yet. */
  running: Set<unknown>;
}

export function render(prompt: Prompt, target: RenderTarget): AnthropicBody {
  const { capabilities } = target;
  const { blocks, messages } = takeCompaction(prompt, target);
  const opening: Turn[] =
    blocks.length > 0 ? [{ role: "assistant", content: blocks.map(verbatim<ContentBlockParam>) }] : [];
  const compacted = blocks.length > 0;
  const state: State = { target, ids: new CallIds("anthropic", target), compacted, running: new Set() };
  const system = prompt.system.flatMap(textBlocks);
  const tools = renderTools("anthropic", prompt.tools, capabilities, declare).map(verbatim<ToolUnion>);
  const resumed = (index: number): boolean => isResumed(messages, index, target);
  const turns = messages.flatMap((message, index): (Turn | SystemTurn)[] => {
    if (message.role === "system" && capabilities.systemTurns) return systemTurns(message);
    const own =
      message.role === "assistant" ? answerTurns(message, resumed(index), state) : [inputTurn(message, state)];
    return own.filter((turn) => turn.content.length > 0);
  });
  const user = (text: string): Turn => ({ role: "user", content: [{ type: "text", text }] });
  const hasSystemTurns = capabilities.systemTurns && !target.fragment && turns.some(({ role }) => role === "system");
  const spoken = hasSystemTurns ? turns.filter(({ role }) => role !== "system") : turns;
  const prompted = promptEveryAnswer(spoken, user, target, opening);
  const placed = hasSystemTurns ? placeSystemTurns(turns, prompted) : prompted;
  const history = joinNeighbours(placed, (role) => role !== "system") as Turn[];
  if (!target.fragment && !resumed(messages.length - 1)) trimPrefill(history);
  const body: AnthropicBody = {
    ...parameters(target),
    // A marker needs a block, and the form may not change with the room that is left for one.
    ...(system.length > 0 && { system: capabilities.placeCacheMarkers ? system : collapse(system) }),
    ...(tools.length > 0 && { tools }),
    messages: history,
  };
  if (!target.fragment) settleCacheMarkers(body, capabilities, resumed(messages.length - 1));
  return body;
}

/** Whether the message at `index` is a paused answer, which the provider resumes with no user message between. */
function isResumed(messages: readonly Message[], index: number, target: RenderTarget): boolean {
  const message = messages[index];
  const next = messages[index + 1];
  if (message?.role !== "assistant" || message.results.length > 0 || !since(2, target)) return false;
  if (next && (next.role !== "assistant" || !readsState(target, next))) return false;
  const { native, written, content } = message;
  const last = content[content.length - 1];
  // A caller's copy of an answer has no stop reason.
  const paused = written
    ? last?.type === "opaque" && last.dialect === "anthropic" && last.tool === "call"
    : native?.dialect === "anthropic" && native.fields.stop_reason === "pause_turn";
  return paused && readsState(target, message);
}

/** The API refuses a prefill that ends in white space. */
function trimPrefill(history: Turn[]): void {
  const turn = history.at(-1);
  const block = turn?.content.at(-1);
  if (turn?.role === "assistant" && block?.type === "text") block.text = block.text.trimEnd();
}

/** The compaction block that opens a request, from the prompt's state or a history that starts with one. */
function takeCompaction(prompt: Prompt, target: RenderTarget): { blocks: JsonObject[]; messages: readonly Message[] } {
  const blocks = stateItems(prompt);
  const [first] = prompt.messages;
  const part = first?.content[0];
  const block = blocks.length === 0 && part?.type === "opaque" && opaqueBlock(part);
  if (!first || !block || block.type !== "compaction") return { blocks, messages: prompt.messages };
  if (first.role === "assistant" && !readsState(target, first)) return { blocks, messages: prompt.messages };
  const rest = { ...first, content: first.content.slice(1) } as Message;
  return { blocks: [block], messages: prompt.messages.with(0, rest) };
}

function declare(tool: FunctionTool): JsonObject {
  const { parameters: input_schema = { type: "object" }, native: _, ...named } = tool;
  return { ...blockFields(tool), ...named, input_schema };
}

function inputTurn({ role, content }: InputMessage, { target }: State): Turn {
  const blocks = content
    .flatMap((part) => inputBlocks(part, target))
    .filter(({ type }) => role === "user" || !since(2, target) || !TOOL_CHANGE.test(type));
  if (role === "user") return { role, content: blocks };
  return {
    role: "user",
    content: blocks.map((block) => (block.type === "text" ? { ...block, text: systemAsUser(block.text) } : block)),
  };
}

function answerTurns(message: AssistantMessage, resumed: boolean, state: State): Turn[] {
  const isOwn = readsState(state.target, message);
  const thinks = replaysReasoning(state.target, message);
  const results: ToolResultBlockParam[] = [];
  const content = message.content.flatMap((part, index): ContentBlockParam[] => {
    switch (part.type) {
      case "reasoning":
        return thinks ? thinkingBlocks(part) : [];
      case "call": {
        const call = callBlock(part, message, state);
        results.push(resultBlock(call.id, resultAt(message, results.length), state));
        return [call];
      }
      case "opaque": {
        const block = isOwn && opaqueBlock(part);
        return block && admit(block, message, index, resumed, state) ? [verbatim(block)] : textBlocks(part);
      }
      default:
        // Citations point into provider-run results, which another model is not sent.
        return textBlocks(isOwn ? part : { ...part, native: undefined });
    }
  });
  // A message may not end in thinking, and one that holds nothing else has nothing to say.
  content.length = content.findLastIndex(({ type }) => type !== "thinking" && type !== "redacted_thinking") + 1;
  const turn: Turn = { role: "assistant", content };
  leaveOpen(turn, message, resumed);
  return [turn, { role: "user", content: results }];
}

/** Thinking goes back exactly as it was signed, or not at all. */
function thinkingBlocks(part: ReasoningPart): ContentBlockParam[] {
  const { cache_control: _, ...fields } = blockFields(part);
  const { type, data, signature } = fields;
  if (type === "redacted_thinking") return typeof data === "string" && data ? [{ ...fields, type, data }] : [];
  if (typeof signature !== "string" || !signature || !part.text.isWellFormed()) return [];
  return [{ ...fields, type: "thinking", thinking: part.text, signature }];
}

/** Whether the model's opaque block at `index` can be sent. A provider-run call and its result go only as a pair. */
function admit(
  block: JsonObject,
  message: AssistantMessage,
  index: number,
  resumed: boolean,
  { ids, running, compacted }: State,
): boolean {
  // A signed block can only open a request. One that the provider made at a threshold stays where it was made.
  if (block.type === "compaction") return !compacted && !block.signature && block.content !== "";
  const half = serverToolHalf(block);
  if (!half) return block.type !== "image" && block.type !== "document";
  const { tool, id } = half;
  if (typeof id !== "string") return false;
  if (tool === "result") return running.delete(id);
  // A call is sent only if its result can follow: in this message, or after the application's calls or a pause.
  const ends = message.content.some(
    (part, at) => part.type === "call" || (at > index && part.type === "opaque" && isResultOf(id, part)),
  );
  if (!(ends || resumed) || !ids.claim(id)) return false;
  running.add(id);
  return true;
}

function isResultOf(id: string, part: OpaquePart): boolean {
  const half = isJsonObject(part.data) ? serverToolHalf(part.data) : undefined;
  return half?.tool === "result" && half.id === id && opaqueBlock(part) !== undefined;
}

function callBlock(call: CallPart, message: AssistantMessage, { target, ids, running }: State): ToolUseBlockParam {
  const name = calledName(call, target);
  const block: ToolUseBlockParam = {
    type: "tool_use",
    id: ids.assign(call, message),
    name,
    input: argumentsObject(call),
  };
  if (!call.native) return block;
  const fields = blockFields(call);
  const caller = callerOf(fields);
  if (caller !== undefined && !running.has(caller)) delete fields.caller;
  return { ...fields, ...block };
}

function resultBlock(id: string, result: ToolResult, { target }: State): ToolResultBlockParam {
  const blocks = result.content.flatMap((part) => inputBlocks(part, target));
  // A result's opaque blocks came from a result, so they are among the narrower types that one may hold.
  const content =
    blocks.length > 0 ? (collapse(blocks) as ToolResultBlockParam["content"]) : emptyResult(result, target);
  const block: ToolResultBlockParam = { type: "tool_result", tool_use_id: id, content };
  if (result.outcome !== "ok") block.is_error = true;
  return { ...blockFields(result), ...block };
}
