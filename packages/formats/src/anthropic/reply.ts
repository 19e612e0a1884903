import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "../json.ts";
import type { ReplyFormat } from "../replies/format.ts";
import { RoundJoiner } from "../replies/joiner.ts";

function isRead(block: JsonObject, readTool: string | undefined): boolean {
  return block.type === "tool_use" && block.name === readTool;
}

class AnthropicJoiner extends RoundJoiner<JsonObject> {
  /** The usage that this round opened with. */
  #opening: JsonObject = {};

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    if (event.type === "message_start") {
      this.#opening = objectOf(objectOf(event.message).usage);
      return this.isFirstRound ? [event] : [];
    }
    if (event.type === "message_delta" || event.type === "message_stop") {
      // Only the first round's `message_start` is passed on, so the last round's input tokens are reported here.
      const counted = Object.entries(objectOf(event.usage)).filter(([, count]) => count !== null);
      const usage = { ...this.#opening, ...Object.fromEntries(counted) };
      this.closing.push(this.isFirstRound || !event.usage ? event : { ...event, usage });
      return [];
    }
    if (event.type === "content_block_start")
      this.indexes.add(event.index, isRead(objectOf(event.content_block), readTool));
    if (!this.indexes.has(event.index)) return [event];
    const index = this.indexes.shown(event.index);
    if (event.incomplete) this.indexes.retract(event.index);
    return index === undefined ? [] : [{ ...event, index }];
  }

  errorEvent(body: JsonObject): JsonObject {
    return { ...body, type: "error" };
  }
}

export const anthropic: ReplyFormat = {
  namesEvents: true,
  withoutRead(response, readTool) {
    const blocks = objectsOf(response.content);
    const content = blocks.filter((block) => !isRead(block, readTool));
    return content.length === blocks.length ? response : { ...response, content };
  },
  joiner: () => new AnthropicJoiner(),
  errorBody: ({ status, code, message }) => ({
    type: "error",
    error: { type: status < 500 ? "invalid_request_error" : "api_error", code, message },
  }),
};
