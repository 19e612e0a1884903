import { type CallPart, callsOf, yielding } from "@runledger/events";
import type { AppliedCheckpoint, Item, Result, Slot, UnsettledCall } from "@runledger/projections";
import { argumentsOf } from "../arguments.ts";
import type { Tokenizer } from "../estimate.ts";
import { archiveRef } from "../read/refs.ts";
import { lastWithin, preview } from "../text.ts";

const PATH_KEY = /^(?:file_?)?path$|^file(?:_?name)?$|^notebook_path$|^target_file$/i;
const PATCHED_FILE = /\*\*\* (?:Add|Update|Delete) File: ([^\n\\"][^\n\\"]*)/g;
const MAX_PATH_LENGTH = 300;
const RECENT_CALLS = 8;
const UNKNOWN = "outcome unknown";
/** The headings that the two lists are shown under. */
const HEADING_TOKENS = 24;

export interface Facts {
  files?: string[];
  calls?: string[];
}

/**
 * The files touched and the calls made, within `tokens`. They come from the ledger, so no summariser can alter them.
 */
export async function factsOf(
  previous: AppliedCheckpoint | undefined,
  covered: readonly Item[],
  unsettled: readonly UnsettledCall[],
  tokens: number,
  count: Tokenizer,
): Promise<Facts> {
  const files = new Set(previous?.files);
  const calls = [...(previous?.calls ?? [])];
  for await (const item of yielding(covered)) {
    if (item.kind === "result") noteLateResult(calls, item, unsettled);
    if (item.kind !== "step") continue;
    for (const [index, call] of callsOf(item.content).entries()) {
      for (const path of pathsOf(call)) {
        files.delete(path);
        files.add(path);
      }
      calls.push(`${call.name} ${preview(call.arguments, 80)}: ${outcomeOf(item.slots[index])}`);
    }
  }
  const room = tokens - HEADING_TOKENS;
  // Calls that may have taken effect go last, so that they are the last to be left out.
  const [known, unknown]: [string[], string[]] = [[], []];
  for await (const line of yielding(calls)) (isUnknown(line) ? unknown : known).push(line);
  const notable = [...known.slice(-RECENT_CALLS), ...unknown];
  const orAbsent = (lines: string[]): string[] | undefined => (lines.length > 0 ? lines : undefined);
  return {
    files: orAbsent(lastWithin([...files], room * 0.6, count)),
    calls: orAbsent(lastWithin(notable, room * 0.4, count)),
  };
}

function isUnknown(line: string): boolean {
  return line.endsWith(UNKNOWN);
}

/** Lines hold no call ids, so a late result corrects a line only if no other call could be meant. Else it adds one. */
function noteLateResult(calls: string[], late: Result, unsettled: readonly UnsettledCall[]): void {
  const [line, ...others] = calls.filter((each) => each.startsWith(`${late.name} `) && isUnknown(each));
  if (line && late.outcome === "unknown") return;
  if (line && others.length === 0 && !unsettled.some(({ name }) => name === late.name))
    calls[calls.indexOf(line)] = line.slice(0, -UNKNOWN.length) + outcomeOf(late);
  else calls.push(`${late.name ?? "a call"} (late result): ${outcomeOf(late)}`);
}

function pathsOf(call: CallPart): string[] {
  const named = Object.entries(argumentsOf(call)).flatMap(([key, value]) =>
    PATH_KEY.test(key) && typeof value === "string" ? [value] : [],
  );
  const patched = [...call.arguments.matchAll(PATCHED_FILE)].flatMap((match) => match[1] ?? []);
  return [...named, ...patched].filter(
    (path) => path !== "" && path.length <= MAX_PATH_LENGTH && !/\n|^ledger:/.test(path),
  );
}

function outcomeOf(slot: Slot | undefined): string {
  if (slot === "waiting") return "not run";
  if (slot === "excluded") return "result removed";
  return slot === undefined || slot === "running" || slot.outcome === "unknown"
    ? UNKNOWN
    : `${slot.outcome}, ${archiveRef(slot.id)}`;
}
