import { textOf, yielding } from "@runledger/events";
import type { Item } from "@runledger/projections";
import type { Tokenizer } from "../estimate.ts";
import { isFinalAnswer } from "../plan/turns.ts";
import { lastWithin, lengthWithin, preview } from "../text.ts";

const GAP = "[…]";
const PROGRESS_NOTES = 6;
const HEAD_SHARE = 0.7;

/**
 * The fallback when there is no summary: excerpts of who asked what and how it ended, within `tokens`. If they are too
 * long the middle is dropped, since the start holds the task and the end the state of the work. Messages in `keep` are
 * left out, because they are shown whole.
 */
export async function modelFreeSummary(
  previous: string,
  covered: readonly Item[],
  keep: readonly number[],
  { tokens, most }: { tokens: number; most: number },
  count: Tokenizer,
): Promise<string> {
  const lines: string[] = [];
  let notesLeft = PROGRESS_NOTES;
  for await (const item of yielding(covered.toReversed())) {
    const isProgress = item.kind === "step" && notesLeft > 0 && wordsOf(item) !== "";
    if (isProgress) notesLeft--;
    const line = keep.includes(item.seq) ? undefined : lineOf(item, isProgress);
    if (line) lines.push(`#${item.seq} ${line}`);
  }
  lines.reverse();
  const all = [...previous.split("\n"), ...lines].filter((line) => line.trim() !== "");
  const text = all.join("\n");
  if (lengthWithin(text, tokens, count) === text.length) return text;

  const room = tokens - count(GAP) - 2;
  // An earlier summary is cut no shorter than it would be in a checkpoint with room for `most` tokens.
  const headRoom = Math.min(room, Math.max(room * HEAD_SHARE, Math.min(most * HEAD_SHARE, count(`${previous}\n`))));
  const whole = all.slice(0, all.length - lines.length).join("\n");
  const head = text.slice(0, lengthWithin(text, headRoom, count));
  const cut = head.includes("\n") ? head.slice(0, head.lastIndexOf("\n")) : head;
  const start = cut.length < whole.length && count(whole) <= headRoom ? whole : cut;
  const rest = all.slice(start.split("\n").length);
  return room > 0 ? [start, GAP, ...lastWithin(rest, room - count(start), count)].join("\n") : "";
}

function lineOf(item: Item, isProgress: boolean): string | undefined {
  if (item.kind === "system") return `instruction: ${wordsOf(item)}`;
  if (item.kind === "user") return item.injected ? undefined : `earlier request: ${wordsOf(item)}`;
  if (isFinalAnswer(item)) return `answered: ${wordsOf(item) || "(no text)"}`;
  return isProgress ? `progress: ${wordsOf(item)}` : undefined;
}

function wordsOf(item: Item): string {
  const text = textOf(item.content.flatMap((part) => (part.type === "text" || part.type === "media" ? [part] : [])));
  return preview(text, item.kind === "user" ? 400 : 240);
}
