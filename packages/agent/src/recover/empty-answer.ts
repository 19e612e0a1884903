import { outputCapOf, type ParsedResponse } from "@runledger/formats";
import type { Rendering } from "../fit/target.ts";

/** A caller that asks for no more than this may want no answer at all, as when it warms a cache. */
const MAX_TOKEN_PROBE = 64;

/** Whether a model wrote nothing, and the response gives no reason that a caller could act on. */
export function isEmpty({ content, usage, stopReason }: ParsedResponse, { dialect, params }: Rendering): boolean {
  if (usage?.outputTokens !== 0 || !content.every((part) => part.type === "text" && part.text === "")) return false;
  if ((outputCapOf(dialect, params) ?? Infinity) <= MAX_TOKEN_PROBE) return false;
  // Only in Chat Completions does `other` mean that no reason was given. Gemini uses it for many real ones.
  return stopReason === "end" || stopReason === "length" || (stopReason === "other" && dialect === "openai-chat");
}
