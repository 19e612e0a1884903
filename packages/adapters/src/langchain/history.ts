import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { JsonObject } from "@runledger/events";
import { objectsOf } from "@runledger/formats";
import { blocksOf } from "./blocks.ts";
import { recordMessage } from "./record.ts";
import { aiMessage, humanMessage, systemMessage, toolMessage } from "./replay.ts";

/** A caller's messages as the items of a request, and a fitted request's items as messages again. */
export class History {
  readonly items: JsonObject[];
  readonly #messages: readonly BaseMessage[];
  /**
   * The caller's messages, keyed by their item's content, which any edit replaces. A tool result is keyed by its one
   * part instead, because that may move to another item.
   */
  readonly #originals = new Map<unknown, BaseMessage>();

  constructor(messages: readonly BaseMessage[]) {
    this.#messages = messages;
    this.items = messages.map((message) => {
      const item = recordMessage(message);
      this.#originals.set(item.role === "tool" ? objectsOf(item.content)[0] : item.content, message);
      return item;
    });
  }

  get setsCacheMarkers(): boolean {
    return this.#messages.some(({ content }) => objectsOf(content).some((block) => block.cache_control));
  }

  /** The caller's own objects, wherever the ledger has changed nothing. */
  messagesOf(body: JsonObject, llmType: string): BaseMessage[] {
    const system = blocksOf(body.system).map(({ text, content = text, providerOptions }) => ({
      type: "text",
      text: content,
      providerOptions,
    }));
    const messages = objectsOf(body.messages).flatMap((item): BaseMessage[] => {
      if (item.role === "tool") return this.#results(objectsOf(item.content), llmType);
      const rebuild = item.role === "assistant" ? aiMessage : item.role === "system" ? systemMessage : humanMessage;
      return [this.#originals.get(item.content) ?? rebuild(item)];
    });
    if (system.length > 0) messages.unshift(systemMessage({ content: system }));
    return messages;
  }

  #results(parts: JsonObject[], llmType: string): BaseMessage[] {
    const media: JsonObject[] = [];
    const messages = parts.flatMap((part): BaseMessage[] => {
      const original = this.#originals.get(part);
      if (original || part.type !== "tool-result") return original ? [original] : [];
      const edited = this.#messages.findLast(
        (each) => ToolMessage.isInstance(each) && each.tool_call_id === part.toolCallId,
      );
      // ChatOpenAI would send the name, which strict compatible servers refuse.
      const made = toolMessage(part, edited ?? { name: llmType === "openai" ? undefined : String(part.toolName) });
      media.push(...made.media);
      return [made.message];
    });
    return media.length > 0 ? [...messages, humanMessage({ content: media })] : messages;
  }
}
