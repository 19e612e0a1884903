// Puts words to a difference. Its texts are read from the ledger again, so none is kept for the rest of the session.
import { argumentsOf, isUnreadable, lineOf, readingAt, summaryOf } from "@runledger/conversation";
import { callsOf, type RuntimeEvent } from "@runledger/events";
import { endOf, type Row } from "./calls.ts";
import { both, type Difference, SIDES, type Spot } from "./parting.ts";
import type { CallRow, Change, Hidden, Line, Pair, ShownCall } from "./schemas.ts";
import type { Side } from "./side.ts";
import type { Call, Said } from "./steps.ts";
import { textDiff } from "./text-diff.ts";
import { argumentsText, messageText, toolTexts } from "./texts.ts";

const TITLES: Record<Exclude<Change["kind"], "end">, string> = {
  system: "The system prompt differs",
  tools: "The tools differ",
  model: "The model differs",
  message: "A message differs",
  answer: "The model's answer differs",
  call: "The model makes another call",
  arguments: "A call's arguments differ",
  outcome: "The same call has another outcome",
  result: "The same call has another result",
  history: "The history is edited differently",
};

/** An event, or why it cannot be shown. That may have come about since it was compared. */
type Source = { event: RuntimeEvent; hidden?: undefined } | { event?: undefined; hidden?: Hidden };

async function sourceOf({ log }: Side, said: Said | Call | undefined): Promise<Source> {
  if (!said || said.hidden) return { hidden: said?.hidden };
  const reading = await readingAt(log, ("inputSeq" in said && said.inputSeq) || said.seq);
  if (!reading || isUnreadable(reading)) return { hidden: "damaged" };
  return reading.erased ? { hidden: "erased" } : { event: reading };
}

function inputOf({ event }: Source, index: number): string {
  if (event?.type === "tool.started") return event.payload.input ?? "";
  return event?.type === "model.responded" ? (callsOf(event.payload.content)[index]?.arguments ?? "") : "";
}

/** Decoding hides some differences, such as that of `1` from `"1"`. Those are shown as they were written. */
function argumentsDiff({ a, b }: Pair<string>): Line[] {
  const lines = textDiff(argumentsText(a), argumentsText(b));
  return lines.length > 0 ? lines : textDiff(a, b);
}

/** Only the tools that differ, or else their order. */
function toolsDiff(sources: Pair<Source>): Line[] {
  const { a, b } = both((side) => {
    const { event } = sources[side];
    return toolTexts(event?.type === "session.configured" ? event.payload.tools : []);
  });
  const changed = { a: a.filter((text) => !b.includes(text)), b: b.filter((text) => !a.includes(text)) };
  const nameOf = (text: string): string => text.slice(0, text.indexOf("\n"));
  if (changed.a.length + changed.b.length === 0) return textDiff(a.map(nameOf).join("\n"), b.map(nameOf).join("\n"));
  const lines = textDiff(changed.a.join("\n"), changed.b.join("\n"));
  // The change may be far below the name of its tool.
  return lines[0]?.gap ? [{ side: "both", text: lineOf(nameOf(changed.a[0] ?? "")) }, ...lines] : lines;
}

/** An answer may have no words, so where it is not set against another, its calls stand for it too. */
function textOf({ said }: Spot, source: Source, kind: Change["kind"]): string {
  if (said && "name" in said) return said.name;
  if (said && "tool" in said) return `${said.tool}\n${argumentsText(inputOf(source, said.index))}`;
  const { event } = source;
  if (!event) return "";
  const calls = event.type === "model.responded" && kind !== "answer" ? callsOf(event.payload.content) : [];
  const called = calls.map(({ name, arguments: input }) => `${name} ${lineOf(input)}`);
  return [messageText(event), ...called].filter(Boolean).join("\n");
}

function linesOf(difference: Difference, sources: Pair<Source>): Line[] {
  const { kind, a, b } = difference;
  if (kind === "tools") return toolsDiff(sources);
  if (kind === "arguments") return argumentsDiff(both((side) => inputOf(sources[side], difference[side].call ?? 0)));
  return textDiff(textOf(a, sources.a, kind), textOf(b, sources.b, kind));
}

/** Whether the two sides are known to differ. What is erased or damaged may have been the same. */
export function isCertain({ kind, a, b }: Pick<Change, "kind" | "a" | "b">): boolean {
  const hidden = [a.hidden, b.hidden];
  return !hidden.includes("damaged") && (kind === "outcome" || kind === "end" || !hidden.includes("erased"));
}

export async function showDifference(difference: Difference, sides: Pair<Side>): Promise<Change> {
  const { kind } = difference;
  const sources = { a: await sourceOf(sides.a, difference.a.said), b: await sourceOf(sides.b, difference.b.said) };
  const places = both((side) => {
    const { seq, call, label } = difference[side];
    return { seq, call, label, hidden: sources[side].hidden };
  });
  const hidden = [...new Set(SIDES.flatMap((side) => sources[side].hidden ?? []))];
  const ended = difference.a.said ? "B ends, and A goes on" : "A ends, and B goes on";
  const title = kind === "end" ? ended : TITLES[kind];
  return {
    kind,
    title: isCertain({ kind, ...places }) ? title : `What is ${hidden.join(" or ")} cannot be compared`,
    ...places,
    lines: hidden.length > 0 ? [] : linesOf(difference, sources),
  };
}

export async function showRow(row: Row, sameBefore: number, sides: Pair<Side>): Promise<CallRow> {
  const sources = { a: await sourceOf(sides.a, row.a), b: await sourceOf(sides.b, row.b) };
  const inputs = both((side) => inputOf(sources[side], row[side]?.index ?? 0));
  const { a, b } = both((side): ShownCall | undefined => {
    const call = row[side];
    if (!call) return undefined;
    const { outcome, result } = endOf(call);
    const { summary = "" } = summaryOf(argumentsOf(call.tool ?? "", inputs[side]), sides[side].folder);
    const [tool, hidden] = [call.tool && lineOf(call.tool), sources[side].hidden ?? result?.hidden];
    return { seq: call.seq, call: call.index, tool, summary, outcome, resultSeq: result?.seq, hidden };
  });
  const shown = { status: row.status, a, b, sameBefore };
  if (!row.a || !row.b || row.status === "same" || a?.hidden || b?.hidden) return { ...shown, lines: [] };
  if (row.status === "unmatched") {
    const looksAlike = a?.tool === b?.tool && a?.summary === b?.summary && row.a.fingerprint !== row.b.fingerprint;
    return { ...shown, lines: looksAlike ? argumentsDiff(inputs) : [] };
  }
  const results = [await sourceOf(sides.a, endOf(row.a).result), await sourceOf(sides.b, endOf(row.b).result)];
  const [before = "", after = ""] = results.map(({ event }) => event && messageText(event));
  return { ...shown, lines: results.some(({ hidden }) => hidden) ? [] : textDiff(before, after) };
}
