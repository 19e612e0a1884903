import {
  callsOf,
  isJsonObject,
  type JsonObject,
  type OpaquePart,
  type Part,
  type ReasoningPart,
} from "@runledger/events";
import type { AssistantContent, ModelMessage, SystemModelMessage, ToolApprovalResponse, ToolResultPart } from "ai";
import { fieldsUnder } from "../json.ts";
import type { AssistantMessage, InputMessage, Prompt } from "../prompt.ts";
import { collapse, joinedText, parameters, verbatim } from "../repair/body.ts";
import { argumentsObject, CallIds, resultAt } from "../repair/calls.ts";
import { nativeFields, opaqueData, readsState, replaysReasoning, splitAtStarts } from "../repair/native.ts";
import { visibleText } from "../repair/text.ts";
import { calledName, type FunctionTool, renderTools } from "../repair/tools.ts";
import { joinNeighbours, leaveOpen, promptEveryAnswer, systemAsUser } from "../repair/turns.ts";
import type { RenderTarget } from "../target.ts";
import type { AiSdkBody, AiSdkTool } from "./body.ts";
import { DIALECT, filePart, opaqueFile, optionsIn, optionsOf, outputOf, textParts, userParts } from "./content.ts";

type AnswerPart = Exclude<AssistantContent, string>[number];

/** The call ids that earlier messages have taken, and the calls that they left open. */
interface State {
  target: RenderTarget;
  ids: CallIds;
  /** Provider-run calls that have no result yet. */
  running: Set<unknown>;
  /** The approval requests of the last answer, until anything but a reply to one follows it. */
  approvals: Set<unknown>;
}

export function render(prompt: Prompt, target: RenderTarget): AiSdkBody {
  const { model: _, ...params } = parameters(target);
  const state: State = { target, ids: new CallIds(DIALECT, target), running: new Set(), approvals: new Set() };
  const system = systemOf(prompt, target);
  const tools = renderTools(DIALECT, prompt.tools, target.capabilities, declare).map(verbatim<AiSdkTool>);
  const turns = joinNeighbours(
    prompt.messages.flatMap((message) =>
      message.role === "assistant" ? answerTurns(message, state) : inputTurns(message, state),
    ),
    // The SDK runs an approved call again unless its result is in the same message as the approval.
    (role) => role === "tool",
  );
  return {
    ...params,
    ...(system.length > 0 && { system }),
    ...(tools.length > 0 && { tools }),
    messages: promptEveryAnswer(turns, (content): ModelMessage => ({ role: "user", content }), target),
  };
}

function declare(tool: FunctionTool): JsonObject {
  const { native: _, parameters: inputSchema = { type: "object", properties: {} }, ...named } = tool;
  return { ...nativeFields(DIALECT, tool), type: "function", ...named, inputSchema };
}

function systemOf({ system }: Prompt, target: RenderTarget): string | SystemModelMessage[] {
  const messages = splitAtStarts(DIALECT, system)
    .map(
      ({ parts, fields = {} }): SystemModelMessage => ({
        role: "system",
        content: joinedText(parts, target),
        ...optionsIn(fields),
      }),
    )
    .filter(({ content }) => content);
  const [only] = messages;
  return only && messages.length === 1 && !only.providerOptions ? only.content : messages;
}

function inputTurns(message: InputMessage, state: State): ModelMessage[] {
  const turns: ModelMessage[] = [];
  const content = message.content.flatMap((part) => {
    // AI SDK 7 refuses a system message among the others.
    if (message.role === "system") return textParts(part).map((each) => ({ ...each, text: systemAsUser(each.text) }));
    const approval = part.type === "opaque" && approvalOf(part, state);
    if (!approval) return userParts(part, state.target);
    turns.push({ role: "tool", content: [approval] });
    return [];
  });
  if (content.length === 0) return turns;
  state.approvals.clear();
  return [...turns, { role: "user", content: collapse(content), ...optionsOf(message) }];
}

/** The part as an approval response, if it is the first reply to a request that is still open. */
function approvalOf(part: OpaquePart, { approvals }: State): ToolApprovalResponse | undefined {
  const block = opaqueData(DIALECT, part);
  return block?.type === "tool-approval-response" && approvals.delete(block.approvalId) ? verbatim(block) : undefined;
}

function answerTurns(message: AssistantMessage, state: State): ModelMessage[] {
  const { target, ids, approvals } = state;
  const isOwn = readsState(target, message);
  const thinks = isOwn && isWhole(message, target);
  // Provider options hold the signatures and item ids, which stand or fall with the reasoning.
  const own = <P extends Exclude<Part, OpaquePart>>(part: P): P => (thinks ? part : { ...part, native: undefined });
  const results: ToolResultPart[] = [];
  const sentIds = new Map<unknown, string>();
  const content = message.content.flatMap((part, index): AnswerPart[] => {
    switch (part.type) {
      case "reasoning":
        return thinks && isReplayable(part, message)
          ? [{ type: "reasoning", text: part.text, ...optionsOf(part) }]
          : [];
      case "call": {
        const named = { toolCallId: ids.assign(part, message), toolName: calledName(part, target) };
        const result = resultAt(message, results.length);
        sentIds.set(part.id, named.toolCallId);
        results.push({
          type: "tool-result",
          ...named,
          output: outputOf(result, target),
          ...(thinks && optionsOf(result)),
        });
        return [{ type: "tool-call", ...named, input: argumentsObject(part), ...optionsOf(own(part)) }];
      }
      case "opaque": {
        const block = isOwn && opaqueBlock(part, message, index, sentIds, state);
        return block ? [verbatim(block)] : textParts(part);
      }
      case "text":
        return textParts(own(part));
      default:
        return [filePart(own(part), target)];
    }
  });
  // Reasoning needs something to follow it.
  content.length = content.findLastIndex(({ type }) => type !== "reasoning") + 1;
  if (content.length === 0) return [];
  approvals.clear();
  for (const part of content) if (part.type === "tool-approval-request") approvals.add(part.approvalId);
  const turn: ModelMessage = { role: "assistant", content: collapse(content), ...(thinks && optionsOf(message)) };
  leaveOpen(turn, message);
  const turns: ModelMessage[] = [turn];
  const around = fieldsUnder(nativeFields(DIALECT, resultAt(message, 0)), "message");
  if (results.length > 0) turns.push({ role: "tool", content: results, ...optionsIn(around) });
  return turns;
}

/** Whether all of an answer's reasoning can go back, and every item that the provider ties to it. */
function isWhole(message: AssistantMessage, target: RenderTarget): boolean {
  return message.content.every((part) => {
    if (part.type === "reasoning") return replaysReasoning(target, message) && part.text.isWellFormed();
    if (part.type !== "text" || visibleText(part.text)) return true;
    return !Object.values(optionsOf(part).providerOptions ?? {}).some((each) => isJsonObject(each) && each.itemId);
  });
}

/** Plain reasoning has no options, so only its origin tells whether this dialect made it. */
function isReplayable(part: ReasoningPart, { origin }: AssistantMessage): boolean {
  if (part.native) return optionsOf(part).providerOptions !== undefined;
  return (origin?.api ?? DIALECT) === DIALECT && visibleText(part.text) === part.text;
}

/** An opaque part of the model's, if it can stand at `index`. A result or an approval request needs its call. */
function opaqueBlock(
  part: OpaquePart,
  message: AssistantMessage,
  index: number,
  sentIds: Map<unknown, string>,
  { ids, running }: State,
): JsonObject | undefined {
  const block = opaqueData(DIALECT, part);
  const id = block?.toolCallId;
  switch (block?.type) {
    case "tool-call": {
      const isFor = (each: Part): boolean => each.type === "opaque" && opaqueData(DIALECT, each)?.toolCallId === id;
      // Its result or approval request comes in this message, or the provider waits for the application's calls.
      const ends = message.content.slice(index + 1).some(isFor) || callsOf(message.content).length > 0;
      if (block.providerExecuted !== true || typeof id !== "string" || !ends || !ids.reserve(id)) return undefined;
      running.add(id);
      sentIds.set(id, id);
      return block;
    }
    case "tool-result":
      return running.delete(id) ? block : undefined;
    case "tool-approval-request":
      return sentIds.has(id) ? { ...block, toolCallId: sentIds.get(id) } : undefined;
    case "custom":
    case "reasoning-file":
      return block;
    default:
      return opaqueFile(part);
  }
}
