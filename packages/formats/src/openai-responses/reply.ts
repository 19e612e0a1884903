import { isJsonObject, type JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "../json.ts";
import { openaiErrorBody } from "../openai-chat/reply.ts";
import type { ReplyFormat } from "../replies/format.ts";
import { RoundJoiner } from "../replies/joiner.ts";

const LAST_EVENT = /^response\.(completed|incomplete|done)$/;

function isRead(item: JsonObject, readTool: string | undefined): boolean {
  return (item.type === "function_call" || item.type === "function") && item.name === readTool;
}

/** A response repeats its request's tools, so Read is taken out of those too. */
function withoutRead(response: JsonObject, readTool: string | undefined): JsonObject {
  let shown = response;
  for (const key of ["output", "tools"]) {
    const all = objectsOf(response[key]);
    const others = all.filter((each) => !isRead(each, readTool));
    if (others.length < all.length) shown = { ...shown, [key]: others };
  }
  return shown;
}

class ResponsesJoiner extends RoundJoiner<JsonObject> {
  readonly #earlier: JsonObject[] = [];
  /** This round's finished items, for servers that leave them out of the last event. */
  readonly #done: JsonObject[] = [];
  #last: JsonObject | undefined;
  #id: JsonObject["id"];
  #sequence: number | undefined;

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    if (isJsonObject(event.response)) {
      this.#id ??= event.response.id;
      const response = { ...withoutRead(event.response, readTool), id: this.#id };
      if (!LAST_EVENT.test(String(event.type)))
        return this.isFirstRound ? [this.#numbered({ ...event, response })] : [];
      this.#last = { ...event, response };
      return [];
    }
    const { item, output_index } = event;
    const key = output_index ?? event.item_id ?? objectOf(item).id;
    if (isJsonObject(item) && !this.indexes.has(key)) this.indexes.add(key, isRead(item, readTool));
    if (!this.indexes.has(key)) return [this.#numbered(event)];
    const index = this.indexes.shown(key);
    if (index === undefined) return [];
    if (event.type === "response.output_item.done") this.#done.push(objectOf(item));
    return [this.#numbered({ ...event, output_index: index })];
  }

  override endRound(more: boolean): JsonObject[] {
    const response = objectOf(this.#last?.response);
    const done = this.#done.splice(0);
    const listed = objectsOf(response.output);
    this.#earlier.push(...(listed.length > 0 ? listed : done));
    super.endRound(more);
    if (more || !this.#last) return [];
    return [this.#numbered({ ...this.#last, response: { ...response, output: this.#earlier } })];
  }

  /** The API documents the fields at the top, and the official client throws only where it finds `error`. */
  errorEvent(body: JsonObject): JsonObject {
    const error = objectOf(body.error ?? body);
    const { code = null, message, param = null } = error;
    return this.#numbered({ type: "error", code, message, param, error, sequence_number: 0 });
  }

  #numbered(event: JsonObject): JsonObject {
    if (typeof event.sequence_number !== "number") return event;
    this.#sequence ??= event.sequence_number;
    return { ...event, sequence_number: this.#sequence++ };
  }
}

export const openaiResponses: ReplyFormat = {
  namesEvents: true,
  withoutRead,
  joiner: () => new ResponsesJoiner(),
  errorBody: openaiErrorBody,
};
