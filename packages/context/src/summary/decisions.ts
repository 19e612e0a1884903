import type { AppliedCheckpoint } from "@runledger/projections";
import type { Tokenizer } from "../estimate.ts";
import { firstWithin, lastWithin, lengthWithin, tokensOfLines } from "../text.ts";

/** When decisions no longer fit, the earliest keep this share of the room, and the latest take the rest. */
const EARLY_SHARE = 0.6;

/**
 * What the summaries up to that of `previous` noted as decided, in their own words, within `tokens`. Each rewriting by
 * a model loses a little, so these are copied by code. A summary that marks no decisions is copied whole, while there
 * is room.
 */
export function decisionsOf(previous: AppliedCheckpoint | undefined, tokens: number, count: Tokenizer): string[] {
  const { decisions = [], summary = "", method } = previous ?? {};
  const marked = markedIn(summary);
  const added = marked ?? (method === "summary" || method === "imported" ? summary : "");
  const lines = added.split("\n").filter((line) => /[\p{L}\p{N}]/u.test(line));
  const all = [...new Set([...decisions, ...lines.map((line) => line.trim())])];
  const early = firstWithin(all, marked === undefined ? tokens : tokens * EARLY_SHARE, count);
  if (early.length === 0)
    early.push(...all.slice(0, 1).map((line) => line.slice(0, lengthWithin(line, tokens - 1, count))));
  const late =
    marked === undefined ? [] : lastWithin(all.slice(early.length), tokens - tokensOfLines(early, count), count);
  return [...early, ...late].filter((line) => line !== "");
}

/** Those of a checkpoint's decisions that its own summary does not repeat. */
export function shownDecisions({
  decisions = [],
  summary,
}: Pick<AppliedCheckpoint, "decisions" | "summary">): string[] {
  return decisions.filter((line) => !summary.includes(line));
}

function markedIn(summary: string): string | undefined {
  const [from, to] = [summary.indexOf("<decisions>"), summary.indexOf("</decisions>")];
  return from !== -1 && from < to ? summary.slice(from + "<decisions>".length, to) : undefined;
}
