import type { Part } from "@runledger/events";
import type { Message } from "./prompt.ts";

/** About how much is kept before all of it is dropped. That costs each session one slow request. */
const BUDGET_BYTES = 32 * 1024 * 1024;
const RENDERED_BYTES = 1024;

/** What one message rendered to. It holds nothing that another message says. */
export interface Rendered {
  serial: number;
  /** The serial of the message before it, or for the first, all else that rendering depends on. */
  after: number | string;
  /** What it took from the messages after it. */
  ahead: string | undefined;
  /** What `longestText` gives for it. */
  longest: number;
  /** Absent if they hold media, whose bytes are not kept. */
  turns: readonly object[] | undefined;
  writes: readonly Write[];
  /** The tables as they stood after it, if a request ended with it. The next pass that gets here takes them. */
  tables: Map<unknown, number>[] | undefined;
}

/** A change to a table. Without a value, the key is deleted. */
export type Write = readonly [table: number, key: unknown, value: number | undefined];

/**
 * What earlier requests have left for later ones, which repeat nearly all of them. Everything hangs weakly on the
 * message or tool list that it was made from, so it goes when that is pruned, erased or evicted.
 */
class RenderCache {
  /** The first message of each prompt that has been rendered. */
  readonly openings = new WeakSet<Message>();
  readonly messages = new WeakMap<Message, Rendered>();
  readonly tools = new WeakMap<object, { key: string; tools: readonly object[] }>();
  /** The pieces of bodies that are used again and never change, each with its JSON once that has been needed. */
  readonly json = new WeakMap<object, string | null>();
  bytes = 0;

  addMessage(message: Message, rendered: Rendered): void {
    this.messages.set(message, rendered);
    this.bytes += RENDERED_BYTES;
  }

  addPieces(pieces: readonly object[]): void {
    for (const piece of pieces) if (!this.json.has(piece)) this.json.set(piece, null);
  }
}

export let kept = new RenderCache();

/** The length of a message's longest text or arguments. It is infinite if the message holds anything but words. */
export function longestText(message: Message): number {
  const known = kept.messages.get(message);
  if (known) return known.longest;
  let longest = longestOf(message.content);
  if (message.role === "assistant")
    for (const { content } of message.results) longest = Math.max(longest, longestOf(content));
  return longest;
}

function longestOf(parts: readonly Part[]): number {
  let longest = 0;
  for (const part of parts) {
    if (part.type === "text") longest = Math.max(longest, part.text.length);
    else if (part.type === "call") longest = Math.max(longest, part.arguments.length);
    else if (part.type !== "reasoning") return Infinity;
  }
  return longest;
}

/** Called between renders, so that a request that is itself over the budget is not dropped half way. */
export function trimKept(): void {
  if (kept.bytes > BUDGET_BYTES) kept = new RenderCache();
}
