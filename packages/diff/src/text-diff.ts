// A diff of two texts that is short however long they are.
import { counted } from "@runledger/conversation";
import { diffArrays } from "diff";
import type { Line, Pair } from "./schemas.ts";

const CONTEXT_LINES = 2;
const MAX_RUN_LINES = 5;
const MAX_CHANGES = 3;
const LINE_LENGTH = 160;
/** How much of a long line is kept before its change. */
const LEAD_LENGTH = 50;
/** A diff takes the lines times the edits. Beyond either bound, all from the first change to the last is one change. */
const [MAX_EDITS, MAX_WORK] = [200, 1_000_000];

/** Lines that only A has and lines that only B has, after lines that both have. */
interface Hunk extends Pair<string[]> {
  before: string[];
}

export function textDiff(a: string, b: string): Line[] {
  if (a === b) return [];
  const { hunks, after } = hunksOf(linesOf(a), linesOf(b));
  const lines = hunks
    .slice(0, MAX_CHANGES)
    .flatMap((hunk, at) => [
      ...context(hunk.before, at === 0 ? 0 : CONTEXT_LINES, CONTEXT_LINES),
      ...run("a", hunk.a, hunk.b),
      ...run("b", hunk.b, hunk.a),
    ]);
  const more = hunks.length - MAX_CHANGES;
  return [...lines, ...(more > 0 ? [gap("both", counted(more, "more change"))] : context(after, CONTEXT_LINES, 0))];
}

const linesOf = (text: string): string[] => (text === "" ? [] : text.split("\n"));
const gap = (side: Line["side"], text: string): Line => ({ side, text, gap: true });

/** How many items two sequences share at their start, and how many of the rest at their end. */
function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): [start: number, end: number] {
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return [start, end];
}

function hunksOf(a: string[], b: string[]): { hunks: Hunk[]; after: string[] } {
  const [start, end] = sharedEnds(a, b);
  const middle = { a: a.slice(start, a.length - end), b: b.slice(start, b.length - end) };
  const maxEditLength = Math.min(MAX_EDITS, Math.ceil(MAX_WORK / (middle.a.length + middle.b.length)));
  const changes = diffArrays(middle.a, middle.b, { maxEditLength });
  let hunk: Hunk = { before: a.slice(0, start), ...(changes ? { a: [], b: [] } : middle) };
  const hunks = [hunk];
  for (const { added, removed, value } of changes ?? []) {
    if (added || removed) hunk[added ? "b" : "a"] = value;
    else {
      hunk = { before: value, a: [], b: [] };
      hunks.push(hunk);
    }
  }
  const isChange = ({ a, b }: Hunk): boolean => a.length + b.length > 0;
  return { hunks: hunks.filter(isChange), after: [...(isChange(hunk) ? [] : hunk.before), ...a.slice(a.length - end)] };
}

/** Lines that are the same, without those between the `first` and the `last` few. */
function context(lines: readonly string[], first: number, last: number): Line[] {
  const same = (text: string): Line => ({ side: "both", text: cut(text, 0).text });
  const skipped = lines.length - first - last;
  if (skipped <= 1) return lines.map(same);
  const [head, tail] = [lines.slice(0, first), lines.slice(lines.length - last)];
  return [...head.map(same), gap("both", counted(skipped, "same line")), ...tail.map(same)];
}

function run(side: "a" | "b", lines: readonly string[], others: readonly string[]): Line[] {
  const shown = lines.slice(0, lines.length > MAX_RUN_LINES + 1 ? MAX_RUN_LINES : undefined);
  const rest = lines.length - shown.length;
  return [
    ...shown.map((text, at) => ({ side, ...marked(text, others[at]) })),
    ...(rest > 0 ? [gap(side, counted(rest, "more line"))] : []),
  ];
}

/** A line with the words marked in which it differs from its counterpart. */
function marked(line: string, other: string | undefined): Pick<Line, "text" | "mark"> {
  if (other === undefined) return { text: cut(line, 0).text };
  let [from, end] = sharedEnds(line, other);
  const isInWord = (at: number): boolean => /[\p{L}\p{N}\p{Cs}]/u.test(line[at] ?? "");
  const [earliest, least] = [Math.max(0, from - LEAD_LENGTH / 2), Math.max(0, end - LEAD_LENGTH / 2)];
  while (from > earliest && isInWord(from - 1)) from--;
  while (end > least && isInWord(line.length - end)) end--;
  const start = Math.max(line.length, other.length) > LINE_LENGTH ? Math.max(0, from - LEAD_LENGTH) : 0;
  const { text, offset } = cut(line, start);
  const mark = [whole(line, from) - offset, Math.min(text.length, whole(line, line.length - end) - offset)];
  return from + end > 0 && from + end < line.length ? { text, mark } : { text };
}

/** The nearest place at or before `at` that is not inside a surrogate pair. */
function whole(text: string, at: number): number {
  return at > 0 && (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}

/** A stretch of a line. A place in the line, less `offset`, is that place in the stretch. */
function cut(line: string, start: number): { text: string; offset: number } {
  const [from, to] = [whole(line, start), whole(line, start + LINE_LENGTH)];
  const lead = from > 0 ? "…" : "";
  return { text: `${lead}${line.slice(from, to)}${to < line.length ? "…" : ""}`, offset: from - lead.length };
}
