// LangChain's second way to stream: events about blocks, which `streamEvents` asks for from version 3. A model makes
// these itself, since LangChain's own conversion from chunks loses calls and reasoning.
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { ChatModelStreamEvent, MessageFinishEvent } from "@langchain/core/language_models/event";
import type { AIMessage, ContentBlock } from "@langchain/core/messages";
import { ROUND_BREAK } from "../core/converse.ts";
import { Numbering } from "../core/numbering.ts";

/** Makes a model stream events, and hears them. */
export class EventListener extends BaseCallbackHandler {
  readonly name = "runledger";
  readonly lc_prefer_chat_model_stream_events = true;
  override awaitHandlers = true;
  override readonly handleChatModelStreamEvent: (event: ChatModelStreamEvent) => void;

  constructor(hear: (event: ChatModelStreamEvent) => void) {
    super();
    this.handleChatModelStreamEvent = hear;
  }
}

/** Makes the events that are shown into those of one message, without its calls of Read. */
export class EventJoiner {
  readonly #blocks = new Numbering();
  #started = false;
  #finish: MessageFinishEvent | undefined;
  #text: "none" | "this-round" | "earlier" = "none";
  /** The index of the text that is set apart from an earlier round's. */
  #apart: number | undefined;

  pass(event: ChatModelStreamEvent, readTool: string | undefined): ChatModelStreamEvent[] {
    switch (event.event) {
      case "message-start": {
        const isFirst = !this.#started;
        this.#started = true;
        return isFirst ? [event] : [];
      }
      case "message-finish":
        this.#finish = event;
        return [];
      case "provider":
        return JSON.stringify(event).includes(`"name":"${readTool}"`) ? [] : [event];
      case "content-block-start":
        this.#blocks.add(event.index, readTool !== undefined && event.content.name === readTool);
        break;
      case "content-block-delta":
      case "content-block-finish":
        break;
      default:
        return [event];
    }
    const index = this.#blocks.shown(event.index);
    if (index === undefined) return [];
    if (event.event === "content-block-delta" && event.delta.type === "text-delta" && event.delta.text) {
      const text = this.#text === "earlier" ? ROUND_BREAK + event.delta.text : event.delta.text;
      if (this.#text === "earlier") this.#apart = index;
      this.#text = "this-round";
      return [{ ...event, index, delta: { ...event.delta, text } }];
    }
    if (event.event === "content-block-finish" && index === this.#apart)
      return [{ ...event, index, content: { ...event.content, text: `${ROUND_BREAK}${event.content.text}` } }];
    return [{ ...event, index }];
  }

  endRound(): void {
    this.#blocks.endRound();
    if (this.#text === "this-round") this.#text = "earlier";
  }

  last({ usage_metadata: usage, response_metadata: responseMetadata }: AIMessage): MessageFinishEvent {
    return { ...this.#finish, event: "message-finish", usage, responseMetadata };
  }
}

/** A whole answer as events, up to its `message-finish`. */
export function asEvents({ id, contentBlocks, tool_calls: calls = [] }: AIMessage): ChatModelStreamEvent[] {
  const others = contentBlocks.filter(({ type }) => type !== "tool_call");
  const blocks: ContentBlock[] = [...others, ...calls.map((call) => ({ ...call, type: "tool_call" }))];
  const events = blocks.flatMap((content, index): ChatModelStreamEvent[] => {
    const text = content.type === "text" ? String(content.text) : undefined;
    const start = { event: "content-block-start", index, content: text ? { ...content, text: "" } : content } as const;
    const finish = { event: "content-block-finish", index, content } as const;
    if (!text) return [start, finish];
    return [start, { event: "content-block-delta", index, delta: { type: "text-delta", text } }, finish];
  });
  return [{ event: "message-start", id }, ...events];
}
