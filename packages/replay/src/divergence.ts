import { formatPath, type Json, quote, RunledgerError } from "@runledger/events";
import { type Difference, sharedEnds } from "./match/compare.ts";
import type { Exchange } from "./recording/exchange.ts";

/** Where a run has left its recording. */
export interface Divergence {
  /** The session or thread that holds the recorded request, the request's number in it from 1, and its seq. */
  session: string;
  request: number;
  seq: number;
  /** The field of the request's body, such as `messages[4].content`. A run that is too short or too long has none. */
  path?: string;
  expected?: unknown;
  got?: unknown;
}

/** A run has left its recording. */
export class ReplayDivergedError extends RunledgerError {
  override name = "ReplayDivergedError";
  readonly divergence: Divergence;

  constructor(message: string, divergence: Divergence) {
    super("replay_diverged", message);
    this.divergence = divergence;
  }
}

/** How many characters are shown on each side of a change, and of the change itself. */
const [CONTEXT, SHOWN] = [40, 120];
const MORE_PATHS = 4;

function placeOf({ thread, number, seq }: Exchange): Divergence {
  return { session: thread.reader.log.name, request: number, seq };
}

export function nameOf(exchange: Exchange): string {
  const { session, request, seq } = placeOf(exchange);
  return `request ${request} of session ${quote(session)} (seq ${seq})`;
}

function excerpt(text: string, start: number, end: number): string {
  const from = Math.max(0, start - CONTEXT);
  const to = Math.min(text.length - end + CONTEXT, start + SHOWN);
  return `${from > 0 ? "…" : ""}${text.slice(from, to).toWellFormed()}${to < text.length ? "…" : ""}`;
}

/** Two lines that show where two values part. */
function linesOf(expected: Json | undefined, got: Json | undefined): string[] {
  const [one, other] = [JSON.stringify(expected) ?? "nothing", JSON.stringify(got) ?? "nothing"];
  const [start, end] = sharedEnds(one, other);
  return [`  expected: ${excerpt(one, start, end)}`, `  got:      ${excerpt(other, start, end)}`];
}

export function differs(
  exchange: Exchange,
  first: Difference,
  others: readonly Difference[] = [],
): ReplayDivergedError {
  const { expected, got, what } = first;
  const [path, ...more] = [first, ...others].map((each) => formatPath("", each.path));
  const where = [path && `at ${path}`, what && `in ${what}`].filter(Boolean).join(", ");
  const lines = [`The run differs from ${nameOf(exchange)} ${where}:`, ...linesOf(expected, got)];
  const rest = more.length > MORE_PATHS ? ` and ${more.length - MORE_PATHS} more` : "";
  if (more.length > 0) lines.push(`It also differs at ${more.slice(0, MORE_PATHS).join(", ")}${rest}.`);
  return new ReplayDivergedError(lines.join("\n"), { ...placeOf(exchange), path: path || undefined, expected, got });
}

/** For a run that does more or less than its recording. `problem` goes on from "The run". */
export function strays(exchange: Exchange, problem: string): ReplayDivergedError {
  return new ReplayDivergedError(`The run ${problem}.`, placeOf(exchange));
}

export function erasedError(exchange: Exchange, seq = exchange.thread.erasedSeq): RunledgerError {
  return new RunledgerError(
    "erased",
    `The replay cannot go on with ${nameOf(exchange)}: the event at seq ${seq} was erased.`,
  );
}
