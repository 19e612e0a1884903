import {
  type CallPart,
  type ContentPart,
  callsOf,
  type JsonObject,
  type OpaquePart,
  type Part,
  type ReasoningPart,
} from "@runledger/events";
import type {
  ResponseCustomToolCall,
  ResponseFunctionToolCall,
  ResponseInputItem,
} from "openai/resources/responses/responses";
import { pick } from "../json.ts";
import type { AssistantMessage, ToolResult } from "../prompt.ts";
import { asText } from "../repair/body.ts";
import { argumentsText, type CallIds, emptyResult, FAILED, resultAt } from "../repair/calls.ts";
import { issuedIds, nativeFields, readsState, replaysReasoning, splitAtStarts } from "../repair/native.ts";
import { cleanText } from "../repair/text.ts";
import { calledName } from "../repair/tools.ts";
import { type RenderTarget, since } from "../target.ts";
import { isOutput } from "./authors.ts";
import { DIALECT, inputContent, opaqueItem, plain } from "./content.ts";

/** The ids that earlier items have taken, and the calls that they left open. */
export interface State {
  target: RenderTarget;
  ids: CallIds;
  itemIds: Set<unknown>;
  /** The keys of opaque calls that were sent and have no output yet. */
  open: Set<unknown>;
}

type CallPiece = { kind: "call"; fields: JsonObject; call: CallPart };

/** One item of an answer, with the fields that the provider gave it. */
type Piece =
  | { kind: "message"; fields: JsonObject; parts: ContentPart[] }
  | { kind: "reasoning"; fields: JsonObject }
  | CallPiece
  | { kind: "opaque"; fields: JsonObject; part: OpaquePart };

/**
 * The items of an answer, and the outputs of its calls. Reasoning needs the item after it, and an item with an id
 * needs its reasoning, so either all go back as they came, or the reasoning and the ids are all left out.
 * `replies` holds the keys of the opaque outputs that follow the answer.
 */
export function answerItems(
  message: AssistantMessage,
  replies: readonly string[],
  state: State,
): { items: JsonObject[]; outputs: ResponseInputItem[] } {
  const pieces = piecesOf(message.content);
  // Nothing depends on what follows the last item that says something.
  pieces.length = pieces.findLastIndex((piece) => piece.kind !== "reasoning" && !isBlank(piece)) + 1;
  if (state.target.capabilities.callsTogether)
    pieces.sort((a, b) => Number(a.kind === "call") - Number(b.kind === "call"));
  const whole = readsState(state.target, message) && isWhole(pieces, message, replies, state);
  if (whole) for (const { fields } of pieces) state.itemIds.add(fields.id);

  const outputs: ResponseInputItem[] = [];
  const items = pieces.flatMap((piece): JsonObject[] => {
    switch (piece.kind) {
      case "message":
        return messageItems(piece.parts, piece.fields, whole);
      case "reasoning":
        return whole ? [piece.fields] : [];
      case "opaque":
        return whole && admitOpaque(piece.fields, state) ? [piece.fields] : messageItems([piece.part], {}, false);
      default: {
        const item = callItem(piece, message, whole, state);
        outputs.push(outputItem(item, resultAt(message, outputs.length), whole, state));
        return [item];
      }
    }
  });
  return { items, outputs };
}

function piecesOf(content: readonly Part[]): Piece[] {
  const pieces: Piece[] = [];
  let run: ContentPart[] = [];
  const endRun = (): void => {
    for (const { parts, fields = {} } of splitAtStarts(DIALECT, run)) pieces.push({ kind: "message", fields, parts });
    run = [];
  };
  const add = (piece: Piece): void => {
    endRun();
    pieces.push(piece);
  };
  for (const part of content) {
    const item = part.type === "opaque" && opaqueItem(part);
    if (part.type === "reasoning") add({ kind: "reasoning", fields: reasoningItem(part) });
    else if (part.type === "call") add({ kind: "call", fields: nativeFields(DIALECT, part), call: part });
    else if (item) add({ kind: "opaque", fields: item, part });
    else run.push(part);
  }
  endRun();
  return pieces;
}

/** Client libraries write a `status` of null, which the API refuses. */
function reasoningItem(part: ReasoningPart): JsonObject {
  const { status, ...item } = nativeFields(DIALECT, part);
  return { ...item, summary: item.summary ?? [], ...(status ? { status } : {}) };
}

function isBlank(piece: Piece): boolean {
  return piece.kind === "message" && piece.parts.every((part) => asText(part) === undefined);
}

function isItemId(id: unknown): id is string {
  return typeof id === "string" && /^[\w-]{1,64}$/.test(id);
}

/** For an item whose id is optional: drops the id if it is illegal or taken, and otherwise marks it as taken. */
export function withSendableId(item: JsonObject, { itemIds }: State): JsonObject {
  const { id, ...rest } = item;
  if (id !== null && (!isItemId(id) || itemIds.has(id))) return rest;
  itemIds.add(id);
  return item;
}

/** The API tells an item's kind from the start of its id, and compatible servers make ids of their own. */
function hasLegalId(piece: Piece): boolean {
  const { id = null } = piece.fields;
  const isFunction = piece.kind === "call" && !piece.call.freeform;
  const prefix = isFunction ? "fc" : { message: "msg", reasoning: "rs", call: "", opaque: "" }[piece.kind];
  return id === null || (isItemId(id) && id.startsWith(prefix));
}

function isWhole(pieces: Piece[], message: AssistantMessage, replies: readonly string[], state: State): boolean {
  const ids = pieces.map(({ fields }) => fields.id ?? undefined).filter((id) => id !== undefined);
  if (new Set(ids).size < ids.length || ids.some((id) => state.itemIds.has(id))) return false;
  if (!issuedIds(DIALECT, state.target, message) && !pieces.every(hasLegalId)) return false;
  const stored = state.target.params.store !== false;
  return pieces.every((piece, at) => {
    const { type, id, encrypted_content, content } = piece.fields;
    if (piece.kind === "reasoning") {
      // A server with ids of its own reads reasoning from its text, and stores none.
      const hasText = Array.isArray(content) && content.length > 0;
      const readable = encrypted_content || (stored && id) || (hasText && (stored || state.target.capabilities.ownIds));
      const next = pieces.slice(at + 1).find((each) => !isBlank(each));
      if (next?.kind === "opaque" && (isOutput(next.fields) || next.fields.type === "compaction")) return false;
      // OpenAI looks for the message that followed by its id.
      const isLoose = id && next?.kind === "message" && !next.fields.id && !state.target.capabilities.ownIds;
      if (isLoose && since(2, state.target)) return false;
      return type === "reasoning" && readable && replaysReasoning(state.target, message);
    }
    if (piece.kind !== "opaque") return !(id && isBlank(piece));
    if (type === undefined || type === "item_reference") return stored;
    const key = pairKey(piece.fields);
    const holds = (others: Piece[]): boolean =>
      others.some((each) => each.kind === "opaque" && pairKey(each.fields) === key);
    if (key === undefined) return true;
    if (isOutput(piece.fields)) return state.open.has(key) || holds(pieces.slice(0, at));
    // A program waits for the calls that it made, and ends in a later answer.
    return (
      replies.includes(key) ||
      holds(pieces.slice(at + 1)) ||
      (type === "program" && callsOf(message.content).length > 0)
    );
  });
}

/** What pairs an opaque call or approval request with the item that answers it. */
export function pairKey(item: JsonObject): string | undefined {
  const byOwnId = item.type === "mcp_approval_request" || item.type === "local_shell_call_output";
  const key = item.call_id ?? (byOwnId ? item.id : isOutput(item) && item.approval_request_id);
  return typeof key === "string" ? key : undefined;
}

/** Counts an opaque item as sent, unless it answers a call that was not. */
export function admitOpaque(item: JsonObject, { ids, open }: State): boolean {
  const key = pairKey(item);
  if (key === undefined) return true;
  if (isOutput(item)) return open.delete(key);
  ids.reserve(key);
  open.add(key);
  return true;
}

function messageItems(parts: ContentPart[], fields: JsonObject, whole: boolean): JsonObject[] {
  const identified = whole && Boolean(fields.id);
  const content = parts.flatMap((part): JsonObject[] => {
    const text = asText(part);
    if (text === undefined) return [];
    const own = part.type === "text" ? nativeFields(DIALECT, part) : {};
    if (own.type === "refusal") return [{ type: "refusal", refusal: text }];
    return [{ type: "output_text", text, ...(whole && pick(own, ["annotations", "logprobs"])) }];
  });
  if (content.length === 0) return [];
  const said = identified ? content : plain(content);
  return [
    {
      type: "message",
      role: "assistant",
      ...pick(fields, identified ? ["id", "status", "phase"] : ["phase"]),
      content:
        typeof said === "string" ? said : said.map((each) => ("text" in each ? { annotations: [], ...each } : each)),
    },
  ];
}

function callItem(
  { call, fields }: CallPiece,
  message: AssistantMessage,
  whole: boolean,
  { target, ids }: State,
): JsonObject {
  const named = { call_id: ids.assign(call, message), name: calledName(call, target) };
  const own = pick(fields, whole ? ["id", "status", "namespace", "caller"] : ["namespace"]);
  const item = call.freeform
    ? ({ type: "custom_tool_call", ...named, input: cleanText(call.arguments) } satisfies ResponseCustomToolCall)
    : ({ type: "function_call", ...named, arguments: argumentsText(call) } satisfies ResponseFunctionToolCall);
  return { ...item, ...own };
}

function outputItem(
  call: JsonObject,
  result: ToolResult,
  whole: boolean,
  { target, itemIds }: State,
): ResponseInputItem {
  const content = result.content.flatMap((part) => inputContent(part, target));
  const [first] = content;
  if (first && result.outcome === "error") {
    if (first.type === "input_text") first.text = `${FAILED}\n${first.text}`;
    else content.unshift({ type: "input_text", text: FAILED });
  }
  const own = whole ? pick(nativeFields(DIALECT, result), ["id", "status", "caller"]) : {};
  if (itemIds.has(own.id)) delete own.id;
  itemIds.add(own.id);
  const output = first ? plain(content) : emptyResult(result, target);
  const answer = { call_id: String(call.call_id), output, ...own };
  return call.type === "function_call"
    ? { type: "function_call_output", ...answer }
    : { type: "custom_tool_call_output", ...answer };
}
