// LangChain's second way to stream: events about blocks, which `streamEvents` asks for from version 3. A model makes
// these itself, since LangChain's own conversion from chunks loses calls and reasoning.

import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { ChatModelStreamEvent, MessageFinishEvent } from "@langchain/core/language_models/event";
import type { AIMessage, ContentBlock } from "@langchain/core/messages";
import { ROUND_BREAK, RoundJoiner } from "@runledger/formats";

/** A callback handler that makes a model stream events, and receives them. */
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

/** Joins the rounds' events into those of one message. */
export class EventJoiner extends RoundJoiner<ChatModelStreamEvent> {
  #finish: MessageFinishEvent | undefined;
  /** The index of the block whose text starts with a break. Its finish event repeats that text. */
  #afterBreak: number | undefined;

  push(event: ChatModelStreamEvent, readTool: string | undefined): ChatModelStreamEvent[] {
    switch (event.event) {
      case "message-start":
        return this.openOnce(event);
      case "message-finish":
        this.#finish = event;
        return [];
      case "provider":
        return JSON.stringify(event).includes(`"name":"${readTool}"`) ? [] : [event];
      case "content-block-start":
        this.indexes.add(event.index, readTool !== undefined && event.content.name === readTool);
        break;
      case "content-block-delta":
      case "content-block-finish":
        break;
      default:
        return [event];
    }
    const index = this.indexes.shown(event.index);
    if (index === undefined) return [];
    if (event.event === "content-block-delta" && event.delta.type === "text-delta" && event.delta.text) {
      const gap = this.breakBeforeText();
      if (gap) this.#afterBreak = index;
      return [{ ...event, index, delta: { ...event.delta, text: gap + event.delta.text } }];
    }
    if (event.event === "content-block-finish" && index === this.#afterBreak)
      return [{ ...event, index, content: { ...event.content, text: `${ROUND_BREAK}${event.content.text}` } }];
    return [{ ...event, index }];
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
