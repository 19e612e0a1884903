import { type Json, nextTurn, type Part, RunledgerError, shouldYield, type ToolDefinition } from "@runledger/events";
import type { Message } from "@runledger/formats";
import { type AppliedCheckpoint, type Config, type Item, memoize, type View } from "@runledger/projections";
import { estimateTokens, type Tokenizer } from "./estimate.ts";
import { MAX_IMAGE_TOKENS, mediaTokens, withoutMedia } from "./media-size.ts";
import { checkpointMessages, fixedOf, messageFor } from "./prompt.ts";
import { readOffer } from "./read/offer.ts";
import { type Size, sum } from "./size.ts";

/** What a dialect wraps around a message, and around a call or its result. */
const MESSAGE: Size = { tokens: 4, bytes: 64, images: 0 };
const CALL: Size = { tokens: 12, bytes: 160, images: 0 };
const PART_BYTES = 32;
/** Up to this many items are quick to weigh without yielding. */
const SHORT_TAIL = 500;
const SHORT_PART_LENGTH = 128;

/** What an item costs to carry, in tokens. */
export interface Weight {
  tokens: number;
  /** The text of each of its results, as it is shown. Zero for one that is a placeholder already. */
  results: readonly number[];
  /** Its reasoning, unless an earlier edit has voided that. */
  thinking: number;
}

function checked(tokenizer: Tokenizer): Tokenizer {
  return (text) => {
    const tokens = tokenizer(text);
    if (Number.isFinite(tokens) && tokens >= 0) return tokens;
    throw new RunledgerError("invalid_input", "The tokenizer must return a number of tokens, not a list or a promise.");
  };
}

/** Weighs context by estimate alone. Items never change, so each is weighed once. */
export class SizeEstimator {
  readonly count: Tokenizer;

  constructor(tokenizer?: Tokenizer) {
    this.count = tokenizer ? checked(tokenizer) : estimateTokens;
  }

  /** A short part is weighed again each time: a WeakMap of them all would block the event loop whenever it grew. */
  readonly part = (part: Part): Size => (isShort(part) ? this.#part(part) : this.#longPart(part));
  readonly #longPart = memoize((part: Part): Size => this.#part(part));

  #part(part: Part): Size {
    const opaque = part.type === "opaque" ? 0 : part.native ? JSON.stringify(part.native.fields).length : 0;
    const { tokens, bytes, images } = this.#bare(part);
    const state = part.type === "reasoning" && part.native ? withoutMedia(part.native.fields) : undefined;
    // Encrypted reasoning is billed as the text that it holds, not as its base64.
    const hidden = state ? Math.max(0, Math.ceil(state.text.length / 5) - tokens) + state.tokens : 0;
    return { tokens: tokens + hidden, bytes: bytes + opaque + PART_BYTES, images };
  }

  readonly message = memoize((message: Message): Size => {
    const results = message.role === "assistant" ? message.results : [];
    const parts = [...message.content, ...results.flatMap((result) => result.content)];
    const opaque = message.native ? JSON.stringify(message.native.fields).length : 0;
    return sum([
      { ...MESSAGE, bytes: MESSAGE.bytes + opaque },
      ...parts.map(this.part),
      ...results.flatMap(() => [CALL, CALL]),
    ]);
  });

  readonly fixed = memoize((config: Config): { system: Size; tools: Size } => {
    const { system, tools } = fixedOf(config);
    return { system: sum([MESSAGE, ...system.map(this.part)]), tools: sum(tools.map((tool) => this.#tool(tool))) };
  });

  readonly checkpoint = memoize((checkpoint: AppliedCheckpoint): { summary: Size; kept: Size } => {
    const sizes = checkpointMessages(checkpoint).map(this.message);
    const state = checkpoint.state ? [this.#opaque(checkpoint.state.items)] : [];
    return { summary: sum([...sizes.slice(0, 1), ...state]), kept: sum(sizes.slice(1)) };
  });

  readonly item = memoize((item: Item): Size => this.message(messageFor(item)));

  readonly weight = memoize((item: Item): Weight => {
    const message = messageFor(item);
    const tokensOf = (parts: readonly Part[], type: Part["type"]): number =>
      sum(parts.filter((part) => part.type === type).map(this.part)).tokens;
    const shown = message.role === "assistant" ? message.results : [message];
    const slots = item.kind === "step" ? item.slots : item.kind === "result" ? [item] : [];
    const results = slots.flatMap((slot, index) => {
      if (typeof slot === "string") return [];
      return slot.hidden && slot.hidden.reason !== "oversized" ? 0 : tokensOf(shown[index]?.content ?? [], "text");
    });
    const thinks = item.kind === "step" && !item.prefixChanged && !item.opaqueRefused;
    return {
      tokens: this.message(message).tokens,
      results,
      thinking: thinks ? tokensOf(item.content, "reasoning") : 0,
    };
  });

  /** Weighs the items of a long tail while yielding, so that the synchronous methods only have to add them up. */
  async warm({ items }: View): Promise<void> {
    if (items.length <= SHORT_TAIL) return;
    for (const item of items) {
      this.item(item);
      this.weight(item);
      if (shouldYield()) await nextTurn();
    }
  }

  view(view: View): Size {
    const { system, tools } = this.fixed(readOffer(view).config);
    const opening = view.checkpoint ? Object.values(this.checkpoint(view.checkpoint)) : [];
    return sum([system, tools, ...opening, sum(view.items.map(this.item))]);
  }

  /** Encrypted fields are billed as the text that they hold, not as their base64. */
  #opaque(data: Json): Size {
    const { text, tokens: media } = withoutMedia(data);
    // V8 runs out of stack on a long match of `{200,}`.
    const plain = text.replace(/"[\w+/=-]{200}[\w+/=-]*"/g, "");
    return {
      tokens: this.count(plain) + Math.ceil((text.length - plain.length) / 4) + media,
      bytes: Buffer.byteLength(media > 0 ? JSON.stringify(data) : text),
      images: 0,
    };
  }

  #text(text: string): Size {
    return { tokens: this.count(text), bytes: Buffer.byteLength(JSON.stringify(text)), images: 0 };
  }

  #tool(tool: ToolDefinition): Size {
    const text = JSON.stringify(tool);
    return sum([CALL, { tokens: this.count(text), bytes: Buffer.byteLength(text), images: 0 }]);
  }

  #bare(part: Part): Size {
    switch (part.type) {
      case "text":
      case "reasoning":
        return this.#text(part.text);
      case "call":
        return this.#text(`${part.name} ${part.arguments}`);
      case "opaque":
        return this.#opaque(part.data);
      case "url":
        return {
          tokens: MAX_IMAGE_TOKENS,
          bytes: part.url.length,
          images: (part.mediaType ?? "image/").startsWith("image/") ? 1 : 0,
        };
      case "media":
        return {
          tokens: mediaTokens(part),
          bytes: Math.ceil(part.bytes / 3) * 4 + CALL.bytes,
          images: part.mediaType.startsWith("image/") ? 1 : 0,
        };
    }
  }
}

function isShort(part: Part): boolean {
  const text = part.type === "text" ? part.text : part.type === "call" ? part.arguments : undefined;
  return text !== undefined && text.length <= SHORT_PART_LENGTH;
}
