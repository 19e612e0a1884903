import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { Numbering } from "../../core/numbering.ts";
import type { Api, Splice } from "../api.ts";

function isRead(block: JsonObject, readTool: string | undefined): boolean {
  return block.type === "tool_use" && block.name === readTool;
}

class AnthropicSplice implements Splice {
  readonly #blocks = new Numbering();
  readonly #closing: JsonObject[] = [];
  /** The usage that this round opened with. */
  #opening: JsonObject = {};
  #first = true;

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    if (event.type === "message_start") {
      this.#opening = objectOf(objectOf(event.message).usage);
      return this.#first ? [event] : [];
    }
    if (event.type === "message_delta" || event.type === "message_stop") {
      // The caller has had the first round's opening, so the last round's input is told at the end.
      const counted = Object.entries(objectOf(event.usage)).filter(([, count]) => count !== null);
      const usage = { ...this.#opening, ...Object.fromEntries(counted) };
      this.#closing.push(this.#first || !event.usage ? event : { ...event, usage });
      return [];
    }
    if (event.type === "content_block_start")
      this.#blocks.add(event.index, isRead(objectOf(event.content_block), readTool));
    if (!this.#blocks.has(event.index)) return [event];
    const index = this.#blocks.shown(event.index);
    if (event.incomplete) this.#blocks.retract(event.index);
    return index === undefined ? [] : [{ ...event, index }];
  }

  endRound(more: boolean): JsonObject[] {
    const closing = this.#closing.splice(0);
    this.#first = false;
    this.#blocks.endRound();
    return more ? [] : closing;
  }

  fail(body: JsonObject): JsonObject {
    return { ...body, type: "error" };
  }
}

export const anthropic: Api = {
  namesEvents: true,
  withoutRead(response, readTool) {
    const blocks = objectsOf(response.content);
    const content = blocks.filter((block) => !isRead(block, readTool));
    return content.length === blocks.length ? response : { ...response, content };
  },
  splice: () => new AnthropicSplice(),
  errorBody: ({ status, code, message }) => ({
    type: "error",
    error: { type: status < 500 ? "invalid_request_error" : "api_error", code, message },
  }),
};
