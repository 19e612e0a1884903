import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { ROUND_BREAK } from "../../core/converse.ts";
import { Numbering } from "../../core/numbering.ts";
import type { Api, Problem, Splice } from "../api.ts";

function isRead(call: JsonObject, readTool: string | undefined): boolean {
  return readTool !== undefined && objectOf(call.function).name === readTool;
}

class ChatSplice implements Splice {
  readonly #calls = new Numbering();
  readonly #closing: JsonObject[] = [];
  /** The id of the latest call at each index, and the pieces of calls whose names have not come yet. */
  readonly #ids = new Map<unknown, unknown>();
  readonly #unnamed = new Map<unknown, JsonObject[]>();
  #first = true;
  #id: JsonObject["id"];
  #text: "none" | "this-round" | "earlier" = "none";

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    this.#id ||= event.id;
    const chunk = { ...event, ...(!this.#first && { id: this.#id }) };
    const [choice] = objectsOf(event.choices);
    const delta = choice && this.#delta(objectOf(choice.delta), readTool);
    const shown = choice?.delta ? { ...chunk, choices: [{ ...choice, delta: delta ?? {} }] } : chunk;
    if (choice?.finish_reason || this.#closing.length > 0) {
      this.#closing.push(shown);
      return [];
    }
    return choice && !delta ? [] : [shown];
  }

  /** What the caller sees of a delta, or `undefined` if it held nothing but pieces of hidden calls. */
  #delta(delta: JsonObject, readTool: string | undefined): JsonObject | undefined {
    const shown = { ...delta };
    if (typeof delta.content === "string" && delta.content !== "") {
      if (this.#text === "earlier") shown.content = ROUND_BREAK + delta.content;
      this.#text = "this-round";
    }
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
    if (!this.#calls.has(index) || (named && id && id !== this.#ids.get(index))) {
      this.#unnamed.set(index, named ? [] : pieces);
      if (!named) return [];
      this.#ids.set(index, id || pieces[0]?.id);
      this.#calls.add(index, isRead(piece, readTool));
    }
    const shown = this.#calls.shown(index);
    return shown === undefined ? [] : pieces.map((each) => ({ ...each, index: shown }));
  }

  endRound(more: boolean): JsonObject[] {
    const closing = this.#closing.splice(0);
    this.#first = false;
    if (this.#text === "this-round") this.#text = "earlier";
    this.#unnamed.clear();
    this.#calls.endRound();
    if (!more) return closing;
    // Some servers put the last of the text in the chunk that finishes.
    return closing.flatMap(({ usage: _, ...chunk }) => {
      const [choice = {}] = objectsOf(chunk.choices);
      const says = Object.values(objectOf(choice.delta)).some(Boolean);
      return says ? [{ ...chunk, choices: [{ ...choice, finish_reason: null }] }] : [];
    });
  }

  fail(body: JsonObject): JsonObject {
    return { error: body.error ?? body };
  }
}

export function openaiErrorBody({ status, code, message }: Problem): JsonObject {
  return { error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code } };
}

export const openaiChat: Api = {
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
  splice: () => new ChatSplice(),
  errorBody: openaiErrorBody,
};
