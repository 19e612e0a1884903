// Two sessions, as `diff` prints them.
import { costText } from "@runledger/conversation/money";
import type { CallRow, Change, Line, SessionDiff, ShownCall, Spent } from "@runledger/diff";
import { counted, escapeUnit, number, oneLine } from "./output.ts";

const SIDES = ["a", "b"] as const;
const SIGNS = { a: "-", b: "+", both: " " };
const MARKS = { same: "=", outcome: "!", result: "~", unknown: "?" };
const FIGURES = {
  requests: "Requests",
  inputTokens: "Input tokens",
  cacheReadTokens: "  cache read",
  cacheWriteTokens: "  cache write",
  outputTokens: "Output tokens",
} as const;
/** How many changed lines of each side are shown under a call. */
const ROW_LINES = 2;
const [MIN_COLUMNS, DEFAULT_COLUMNS] = [60, 120];

/** `columns` is the width of the terminal, if there is one. */
export function describeDiff(diff: SessionDiff, columns = DEFAULT_COLUMNS): string[] {
  const sections = [
    describeSides(diff),
    describeParting(diff),
    diff.parting ? describeCalls(diff.calls, Math.max(MIN_COLUMNS, columns)) : [],
    describeTools(diff),
    describeUsage(diff),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, at) => (at > 0 ? ["", ...lines] : lines));
}

function describeSides(diff: SessionDiff): string[] {
  return [
    ...SIDES.map((side) => `${side.toUpperCase()}  ${oneLine(diff[side].id)}, ${counted(diff[side].head, "event")}`),
    ...(diff.sharedThrough > 0 ? [`They share the events up to #${diff.sharedThrough}.`] : []),
  ];
}

function describeParting({ parting, verdict, a, b }: SessionDiff): string[] {
  if (!parting) {
    const isWhole = a.unreadable + b.unreadable === 0;
    return [`They do not part: they say and set the same${isWhole ? "" : ", as far as they can be read"}.`];
  }
  const after = a.sameThrough > 0 ? `, after #${a.sameThrough} of A and #${b.sameThrough} of B` : "";
  return [
    `They ${verdict === "unknown" ? "may " : ""}part at step ${number(parting.step)}${after}.`,
    ...[parting, ...parting.settings].flatMap((change, at) => describeChange(change, at > 0 ? ", too" : "")),
  ];
}

function describeChange(change: Change, suffix: string): string[] {
  const places = SIDES.map((side) => {
    const { seq, label, hidden } = change[side];
    const words = [side.toUpperCase(), seq && `#${seq}`, `${oneLine(label)}${hidden ? `, ${hidden}` : ""}`];
    return `  ${SIGNS[side].repeat(3)} ${words.filter(Boolean).join(" ")}`;
  });
  return [`${change.title}${suffix}:`, ...places, ...change.lines.map((line) => `  ${lineText(line)}`)];
}

/** Where two lines differ by what draws nothing, that is spelled out. */
function lineText({ side, text, gap, mark: [from, to] = [0, 0] }: Line): string {
  if (gap) return `${SIGNS[side]} ⋯ ${text}`;
  const unseen = to === text.length ? /[\p{Cf}\u00a0]|[ \t]$/gu : /[\p{Cf}\u00a0]/gu;
  const marked = text.slice(from, to).replace(unseen, (found) => found.split("").map(escapeUnit).join(""));
  return `${SIGNS[side]} ${text.slice(0, from)}${marked}${text.slice(to)}`;
}

function describeCalls({ counts, rows, total, approximate }: SessionDiff["calls"], columns: number): string[] {
  const found = [
    [counts.same, "the same (=)"],
    [counts.outcome, "with another outcome (!)"],
    [counts.result, "with another result (~)"],
    [counts.onlyA, "only in A (<)"],
    [counts.onlyB, "only in B (>)"],
    [counts.unknown, "that cannot be compared (?)"],
  ] as const;
  const parts = found.flatMap(([count, words]) => (count > 0 ? `${number(count)} ${words}` : []));
  const width = Math.floor((columns - 6) / 2);
  return [
    `Calls since then: ${parts.join(", ") || "none"}`,
    ...(approximate ? ["Calls repeat so often that some which are the same may be listed on each side."] : []),
    ...(rows.length > 0 ? [`  ${"A".padEnd(width)}    B`] : []),
    ...rows.flatMap((row) => describeRow(row, width)),
    ...(total > rows.length ? [`  ⋯ ${counted(total - rows.length, "more row")}. --limit ${total} shows all.`] : []),
  ];
}

function describeRow({ status, a, b, sameBefore, lines }: CallRow, width: number): string[] {
  const only = (call: ShownCall | undefined, mark: string): string => (call ? (call.tool === null ? "?" : mark) : " ");
  const mark = status === "unmatched" ? only(a, "<") + only(b, ">") : MARKS[status].repeat(2);
  return [
    ...(sameBefore > 0 ? [`  ⋯ ${number(sameBefore)} the same`] : []),
    `  ${callText(a, width).padEnd(width)} ${mark} ${callText(b, width)}`.trimEnd(),
    ...SIDES.flatMap((side) => {
      const own = lines.filter((line) => line.side === side);
      const more = own.length > ROW_LINES ? [`${SIGNS[side]} ⋯`] : [];
      return [...own.slice(0, ROW_LINES).map(lineText), ...more].map((text) => `      ${text}`);
    }),
  ];
}

function callText(call: ShownCall | undefined, width: number): string {
  if (!call) return "";
  const { seq, tool, summary, outcome, hidden } = call;
  const state = [...new Set([outcome === "ok" ? "" : outcomeText(outcome), hidden])].filter(Boolean).join(", ");
  return oneLine(`#${seq} ${state && `[${state}]`} ${tool ?? ""} ${summary}`, width);
}

const outcomeText = (outcome: ShownCall["outcome"]): string => (outcome === "none" ? "no result" : outcome);
const isUnmetered = ({ requests, withoutUsage }: Spent["a"]): boolean => withoutUsage === requests;
const signed = (value: number): string => `${value > 0 ? "+" : ""}${number(value)}`;

/** A table of labels, and then of A, B and their difference in each period. Figures go to the right. */
function periodTable(heading: string[], rows: string[][], hasParted: boolean): string[] {
  const titles = [...(hasParted ? ["A SINCE", "B SINCE", "B - A"] : []), "A IN ALL", "B IN ALL", "B - A"];
  const cells = [[...heading, ...titles], ...rows];
  const widths = [...heading, ...titles].map((_, at) =>
    cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0),
  );
  const padded = (cell: string, at: number): string => {
    const [width = 0, figure] = [widths[at], at - heading.length];
    return figure < 0 ? cell.padEnd(width) : cell.padStart(width + (figure % 3 === 0 ? 2 : 0));
  };
  return cells.map((row) => row.map(padded).join("  "));
}

function describeTools({ tools, parting }: SessionDiff): string[] {
  const rows = tools.map(({ tool, outcome, since, total }) => [
    oneLine(tool ?? "(erased)", 40),
    outcomeText(outcome),
    ...(parting ? [since, total] : [total]).flatMap(({ a, b, difference }) => [
      number(a),
      number(b),
      signed(difference),
    ]),
  ]);
  return rows.length > 0 ? periodTable(["TOOL", "OUTCOME"], rows, parting !== undefined) : [];
}

function describeUsage(diff: SessionDiff): string[] {
  const { since, total, own, shared, threads } = diff.usage;
  if (total.a.requests + total.b.requests === 0) return ["No request is recorded."];
  const periods = diff.parting ? [since, total] : [total];
  const row = (label: string, cells: (spent: Spent) => string[]): string[] => [label, ...periods.flatMap(cells)];
  const rows = (Object.keys(FIGURES) as (keyof typeof FIGURES)[]).map((name) =>
    row(FIGURES[name], ({ a, b, difference }) => {
      const sides = [a, b].map((side) => (name !== "requests" && isUnmetered(side) ? "unknown" : number(side[name])));
      return [...sides, sides.includes("unknown") ? "unknown" : signed(difference[name])];
    }),
  );
  const costs = row("Cost", ({ a, b, difference }) => [
    costText(a),
    costText(b),
    `${(difference.cost ?? 0) > 0 ? "+" : ""}${costText(difference)}`,
  ]);
  const notes = [
    shared.requests > 0 &&
      `In all, each side includes ${counted(shared.requests, "shared request")}, paid for only once: ${costText(shared)}.`,
    (own.a.requests !== total.a.requests || own.b.requests !== total.b.requests) &&
      `Without what it inherits, as in \`status\`, A has cost ${costText(own.a)} and B ${costText(own.b)}.`,
    ...SIDES.flatMap((side) => [
      diff[side].threads > 0 &&
        `${side.toUpperCase()} includes ${counted(diff[side].threads, "thread")}, at ${costText(threads[side])}. What threads say is not compared.`,
      total[side].withoutUsage &&
        `${side.toUpperCase()} has ${counted(total[side].withoutUsage, "request")} with no recorded usage, whose cost is left out.`,
    ]),
  ];
  return [...periodTable([""], [...rows, costs], diff.parting !== undefined), ...notes.flatMap((note) => note || [])];
}
