// Two sessions, as `diff` prints them.
import type { CallRow, Change, Line, SessionDiff, ShownCall, Spent } from "@runledger/diff";
import { costText } from "./index-query.ts";
import { counted, number, oneLine } from "./output.ts";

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

/** What draws nothing is spelled out, since it may be all that differs. */
function lineText({ side, text, gap }: Line): string {
  if (gap) return `${SIGNS[side]} ⋯ ${text}`;
  const spelled = (hidden: string): string =>
    hidden.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `${SIGNS[side]} ${side === "both" ? text : text.replace(/[\p{Cf}\u00a0]|[ \t]$/gu, spelled)}`;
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
    ...lines.map((line) => `      ${lineText(line)}`),
  ];
}

function callText(call: ShownCall | undefined, width: number): string {
  if (!call) return "";
  const { seq, tool, summary, outcome, hidden } = call;
  const state = [...new Set([outcome === "ok" ? "" : outcomeText(outcome), hidden])].filter(Boolean).join(", ");
  return oneLine(`#${seq} ${state && `[${state}]`} ${tool ?? ""} ${summary}`, width);
}

const outcomeText = (outcome: ShownCall["outcome"]): string => (outcome === "none" ? "no result" : outcome);
const signed = (value: number): string => `${value > 0 ? "+" : ""}${number(value)}`;

/** A table of labels, and then of A, B and their difference in each period. Figures go to the right. */
function periodTable(heading: string[], rows: string[][], hasParted: boolean): string[] {
  const titles = [...(hasParted ? ["A SINCE", "B SINCE", "B - A"] : []), "A IN ALL", "B IN ALL", "B - A"];
  const cells = [[...heading, ...titles], ...rows];
  const figures = titles.map((_, at) => cells.map((row) => row.at(at - titles.length) ?? ""));
  const widths = figures.map((column) => column.reduce((most, cell) => Math.max(most, cell.length), 0));
  const labels = heading.map((_, at) => cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  return cells.map((row, line) =>
    [
      ...labels.map((width, at) => row[at]?.padEnd(width)),
      ...widths.map((width, at) => figures[at]?.[line]?.padStart(width + (at % 3 === 0 ? 2 : 0))),
    ].join("  "),
  );
}

function describeTools({ tools, parting }: SessionDiff): string[] {
  const rows = tools.map(({ tool, outcome, since, total }) => [
    oneLine(tool ?? "(erased)", 40),
    outcomeText(outcome),
    ...[since, total].flatMap(({ a, b, difference }) => [number(a), number(b), signed(difference)]),
  ]);
  return rows.length > 0 ? periodTable(["TOOL", "OUTCOME"], rows, parting !== undefined) : [];
}

function describeUsage(diff: SessionDiff): string[] {
  const { since, total, own, shared, threads } = diff.usage;
  if (total.a.requests + total.b.requests === 0) return ["No request is recorded."];
  const row = (label: string, cells: (spent: Spent) => string[]): string[] => [label, ...cells(since), ...cells(total)];
  const rows = (Object.keys(FIGURES) as (keyof typeof FIGURES)[]).map((name) =>
    row(FIGURES[name], ({ a, b, difference }) => [number(a[name]), number(b[name]), signed(difference[name])]),
  );
  const money = (totals: Parameters<typeof costText>[0]): string => costText({ ...totals, requests: 1 });
  const costs = row("Cost", ({ a, b, difference }) => [
    money(a),
    money(b),
    `${(difference.cost ?? 0) > 0 ? "+" : ""}${money(difference)}`,
  ]);
  const notes = [
    shared.requests > 0 &&
      `Both sides in all hold the ${counted(shared.requests, "shared request")}, paid for once: ${money(shared)}.`,
    (own.a.requests !== total.a.requests || own.b.requests !== total.b.requests) &&
      `Without what it inherits, as in \`status\`, A has cost ${money(own.a)} and B ${money(own.b)}.`,
    ...SIDES.flatMap((side) => [
      diff[side].threads > 0 &&
        `${side.toUpperCase()} includes ${counted(diff[side].threads, "thread")}, at ${money(threads[side])}. What threads say is not compared.`,
      total[side].withoutUsage &&
        `${side.toUpperCase()} has ${counted(total[side].withoutUsage, "request")} with no recorded usage, whose cost is left out.`,
    ]),
  ];
  return [...periodTable([""], [...rows, costs], diff.parting !== undefined), ...notes.flatMap((note) => note || [])];
}
