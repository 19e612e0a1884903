import type { Excerpt } from "@runledger/projections";
import type { Tokenizer } from "../estimate.ts";
import { lengthWithin, onCodePoint } from "../text.ts";

export type Range = [from: number, to: number];

const SAVED = /\b(?:saved|written|stored|persisted|spilled|full (?:output|log|results?))\b[^\n/\\]{0,60}[/\\]/gi;
const MAX_SAVED_LINES = 3;
const MAX_LINE_LENGTH = 400;

/** The lines that say where a tool saved its output: the last few, since that is where tools put them. */
export function savedLines(excerpts: readonly Excerpt[]): Range[] {
  const ranges: Range[] = [];
  for (const { from, text } of excerpts) {
    for (const { index } of text.matchAll(SAVED)) {
      if (from + index < (ranges.at(-1)?.[1] ?? 0)) continue;
      const earliest = onCodePoint(text, index - MAX_LINE_LENGTH / 4);
      const start = earliest + text.slice(earliest, index).lastIndexOf("\n") + 1;
      const [line = ""] = text.slice(start, onCodePoint(text, start + MAX_LINE_LENGTH)).split("\n", 1);
      ranges.push([from + start, from + start + line.length]);
    }
  }
  return merge(ranges.slice(-MAX_SAVED_LINES));
}

/** The head and tail of what is `visible` within `tokens`, cut at line ends where it can, and its saved lines. */
export function headAndTail(visible: readonly Excerpt[], tokens: number, count: Tokenizer): Range[] {
  const [first, last] = [visible[0], visible.at(-1)];
  if (!first || !last) return [];
  const textAt = ([from, to]: Range): string => {
    const within = visible.findLast((each) => each.from <= from) ?? first;
    return within.text.slice(from - within.from, to - within.from);
  };
  const saved = savedLines(visible);
  const room = Math.max(
    0,
    saved.reduce((left, range) => left - count(textAt(range)), tokens),
  );
  const head = first.text.slice(0, lengthWithin(first.text, room * 0.6, count));
  const tail = last.text.slice(last.text.length - lengthWithin(last.text, room * 0.4, count, "end"));
  const headEnd = head.lastIndexOf("\n") > head.length / 2 ? head.lastIndexOf("\n") : head.length;
  const skipped = tail.indexOf("\n") < tail.length / 2 ? tail.indexOf("\n") + 1 : 0;
  const end = last.from + last.text.length;
  return merge([[first.from, first.from + headEnd], ...saved, [end - tail.length + skipped, end]]);
}

function merge(ranges: Range[]): Range[] {
  const merged: Range[] = [];
  for (const [from, to] of ranges.filter(([start, end]) => start < end).sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}
