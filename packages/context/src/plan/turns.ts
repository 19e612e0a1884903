import { spokenText } from "@runledger/events";
import { isHarnessNote } from "@runledger/formats";
import type { Item } from "@runledger/projections";
import { preview } from "../text.ts";

const REPLY_LENGTH = 200;

/** A step that ends a turn: the model stopped of its own accord, and called nothing. */
export function isFinalAnswer(item: Item): boolean {
  return item.kind === "step" && item.slots.length === 0 && (item.stopReason ?? "end") === "end";
}

/** What a person has asked, as opposed to what a harness has added. A caller's history does not mark the latter. */
export function isRequest(item: Item): boolean {
  return item.kind === "user" && !item.injected && !isNote(item);
}

function isNote({ content }: Item): boolean {
  return content.length > 0 && content.every((part) => part.type === "text" && isHarnessNote(part.text));
}

/** The start of what a step says, on one line. */
export function replyOf(item: Item): string {
  return item.kind === "step" ? preview(spokenText(item.content), REPLY_LENGTH) : "";
}
