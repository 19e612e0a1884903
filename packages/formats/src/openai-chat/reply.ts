import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "../json.ts";
import type { Problem, ReplyFormat } from "../replies/format.ts";
import { RoundJoiner } from "../replies/joiner.ts";

function isRead(call: JsonObject, readTool: string | undefined): boolean {
  return readTool !== undefined && objectOf(call.function).name === readTool;
}

class ChatJoiner extends RoundJoiner<JsonObject> {
  /** The id of the latest call at each index, and the pieces of calls whose names have not come yet. */
  readonly #ids = new Map<unknown, unknown>();
  readonly #unnamed = new Map<unknown, JsonObject[]>();
  #id: JsonObject["id"];

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    this.#id ||= event.id;
    const chunk = { ...event, ...(!this.isFirstRound && { id: this.#id }) };
    const [choice] = objectsOf(event.choices);
    const delta = choice && this.#delta(objectOf(choice.delta), readTool);
    const shown = choice?.delta ? { ...chunk, choices: [{ ...choice, delta: delta ?? {} }] } : chunk;
    if (this.holdIfClosing(shown, choice?.finish_reason)) return [];
    return choice && !delta ? [] : [shown];
  }

  /** What the caller sees of a delta, or `undefined` if it held nothing but pieces of hidden calls. */
  #delta(delta: JsonObject, readTool: string | undefined): JsonObject | undefined {
    const shown = { ...delta };
    if (typeof delta.content === "string" && delta.content !== "")
      shown.content = this.breakBeforeText() + delta.content;
    const pieces = objectsOf(delta.tool_calls);
    if (pieces.length === 0) return shown;
    const calls = pieces.flatMap((piece) => this.#piece(piece, readTool));
    shown.tool_calls = calls.length > 0 ? calls : undefined;
    return Object.values(shown).some(Boolean) ? shown : undefined;
  }

  #piece(piece: JsonObject, readTool: string | undefined): JsonObject[] {
    const { index, id } = piece;
    const named = objectOf(piece.function ?? piece.custom).name;
    const pieces = [...(this.#unnamed.get(index) ?? []), piece];
    // Where calls share an index, a new id with a name marks the next.
    if (!this.indexes.has(index) || (named && id && id !== this.#ids.get(index))) {
      this.#unnamed.set(index, named ? [] : pieces);
      if (!named) return [];
      this.#ids.set(index, id || pieces[0]?.id);
      this.indexes.add(index, isRead(piece, readTool));
    }
    const shown = this.indexes.shown(index);
    return shown === undefined ? [] : pieces.map((each) => ({ ...each, index: shown }));
  }

  override endRound(more: boolean): JsonObject[] {
    this.#unnamed.clear();
    return super.endRound(more);
  }

  protected override outputIn(closing: JsonObject[]): JsonObject[] {
    // Some servers put the last of the text in the chunk that finishes.
    return closing.flatMap(({ usage: _, ...chunk }) => {
      const [choice = {}] = objectsOf(chunk.choices);
      const hasOutput = Object.values(objectOf(choice.delta)).some(Boolean);
      return hasOutput ? [{ ...chunk, choices: [{ ...choice, finish_reason: null }] }] : [];
    });
  }

  errorEvent(body: JsonObject): JsonObject {
    return { error: body.error ?? body };
  }
}

export function openaiErrorBody({ status, code, message }: Problem): JsonObject {
  return { error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code } };
}

export const openaiChat: ReplyFormat = {
  namesEvents: false,
  trailer: "data: [DONE]\n\n",
  withoutRead(response, readTool) {
    const [choice = {}] = objectsOf(response.choices);
    const message = objectOf(choice.message);
    const calls = objectsOf(message.tool_calls);
    const tool_calls = calls.filter((call) => !isRead(call, readTool));
    if (tool_calls.length === calls.length) return response;
    return { ...response, choices: [{ ...choice, message: { ...message, tool_calls } }] };
  },
  joiner: () => new ChatJoiner(),
  errorBody: openaiErrorBody,
};
