import { yielding } from "@runledger/events";
import type { Ledger } from "@runledger/runtime";
import { alignCalls, callsFrom, countTools, type Row } from "./calls.ts";
import { both, findParting, type Parting } from "./parting.ts";
import type { CallRow, Change, Pair, SessionDiff } from "./schemas.ts";
import { isCertain, showDifference, showRow } from "./show.ts";
import { type ReadOptions, readSides, type Side } from "./side.ts";
import { compareUsage } from "./usage.ts";

/** Which rows of calls to give. By default, all that are not the same. */
export interface DiffOptions extends ReadOptions {
  /** Also the calls that are the same on both sides. */
  same?: boolean;
  offset?: number;
  limit?: number;
}

/** Where two sessions part, and how they differ from there. It reads both through, and records nothing. */
export async function diffSessions(
  ledger: Ledger,
  a: string,
  b: string,
  options: DiffOptions = {},
): Promise<SessionDiff> {
  const { sharedThrough, ...sides } = await readSides(ledger.engine, { a, b }, options);
  const [steps, heads] = [both((side) => sides[side].steps), both((side) => sides[side].head)];
  const found = await findParting(steps, heads);
  const sameThrough = found && both((side) => Math.max(found.sameThrough[side], sharedThrough));
  const parting = found && (await showParting(found, sides));
  const since = found ? callsFrom(steps, found.step) : { a: [], b: [] };
  const { rows, counts, approximate } = await alignCalls(since);
  return {
    verdict: parting ? (isCertain(parting) ? "different" : "unknown") : "same",
    ...both((side) => {
      const { log, head, threads, unreadable } = sides[side];
      return { id: log.name, head, sameThrough: sameThrough?.[side] ?? head, threads: threads.size, unreadable };
    }),
    sharedThrough,
    parting,
    calls: { counts, approximate: approximate || undefined, ...(await pageOf(rows, sides, options)) },
    tools: await countTools(steps, since),
    usage: await compareUsage(sides, sharedThrough, sameThrough),
  };
}

async function showParting(parting: Parting, sides: Pair<Side>): Promise<SessionDiff["parting"]> {
  const settings: Change[] = [];
  for (const each of parting.settings) settings.push(await showDifference(each, sides));
  return { ...(await showDifference(parting.first, sides)), step: parting.step + 1, settings };
}

async function pageOf(
  all: readonly Row[],
  sides: Pair<Side>,
  { same = false, offset = 0, limit = Infinity, signal }: DiffOptions,
): Promise<{ total: number; rows: CallRow[] }> {
  const wanted: [Row, sameBefore: number][] = [];
  let skipped = 0;
  for (const row of all) {
    const isWanted = same || row.status !== "same";
    if (isWanted) wanted.push([row, skipped]);
    skipped = isWanted ? 0 : skipped + 1;
  }
  const rows: CallRow[] = [];
  for await (const [row, sameBefore] of yielding(wanted.slice(offset, offset + limit))) {
    signal?.throwIfAborted();
    rows.push(await showRow(row, sameBefore, sides));
  }
  return { total: wanted.length, rows };
}
