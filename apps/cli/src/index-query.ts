// What the commands that query the index share.
import type { Lag, Ledger, UsageOptions } from "@runledger/runtime";
import { type Command, InvalidArgumentError } from "commander";
import { duration } from "./options.ts";
import { counted, number, warn } from "./output.ts";
import { withProgress } from "./progress.ts";
import { type Common, withLedger } from "./store.ts";

type Scope = Pick<UsageOptions, "prefix" | "metadata" | "since" | "until">;
export type ScopeFlags = Common & Scope;

const DAY_MS = 86_400_000;
const DAYS_AGO = new Map([
  ["today", 0],
  ["yesterday", 1],
]);
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Times are in UTC unless they say otherwise, as those that are printed are. */
export function moment(text: string, now = Date.now()): number {
  const daysAgo = DAYS_AGO.get(text);
  if (daysAgo !== undefined) return (Math.floor(now / DAY_MS) - daysAgo) * DAY_MS;
  if (/^\d+[a-z]$/.test(text)) return Math.max(0, now - duration(text));
  const [, day, time = "00:00", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const parsed = Date.parse(`${day}T${time}${zone}`);
  // `Date.parse` takes 30 February for a day in March.
  if (!Number.isNaN(parsed) && new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}T`)) return parsed;
  throw new InvalidArgumentError(
    "It must be a date or time such as 2026-03-01T09:30, an age such as 7d, today or yesterday.",
  );
}

function metadataFilter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError("It must be KEY=VALUE, such as tenant=acme.");
  if (Object.hasOwn(earlier, key))
    throw new InvalidArgumentError("A session has one value for a key, so give each key once.");
  return { ...earlier, [key]: value };
}

/** `what` says what the period applies to. */
export function withScope(command: Command, what: string): Command {
  const time = "a UTC date or time, an age such as 7d, today or yesterday";
  return command
    .option("--prefix <text>", "only the sessions whose id starts with this")
    .option("--metadata <key=value>", "only those with this metadata; repeatable", metadataFilter)
    .option("--since <time>", `only ${what} from then on: ${time}`, (text) => moment(text))
    .option("--until <time>", `only ${what} before then`, (text) => moment(text));
}

/** Runs `work` with the options that make its queries wait for the index to catch up. It shows `seen` each answer. */
export function withIndex(
  flags: ScopeFlags,
  work: (ledger: Ledger, scope: Scope & { waitMs: number }, seen: (lag: Lag) => void) => Promise<void>,
): Promise<void> {
  const { prefix, metadata, since, until } = flags;
  return withLedger(flags, async (ledger) => {
    await withProgress((progress) =>
      ledger.findSessions({
        limit: 1,
        waitMs: Infinity,
        onProgress: (done, total) => progress("Indexing", done, total),
      }),
    );
    let worst: Lag = { sessions: 0, events: 0, unreadable: 0 };
    await work(ledger, { prefix, metadata, since, until, waitMs: 0 }, (lag) => {
      if (lag.sessions >= worst.sessions) worst = lag;
    });
    const { sessions, events, unreadable } = worst;
    if (sessions > 0)
      warn(
        `note: ${counted(events, "event")} of ${counted(sessions, "session")} changed meanwhile, and may be left out.`,
      );
    if (unreadable > 0)
      warn(`warning: ${counted(unreadable, "session")} could not be indexed in full. \`runledger verify\` says why.`);
  });
}

/** Says on standard error how to get the next page, so that the output stays what it is. */
export function offerNext(next: string | undefined, shown: number): void {
  if (next !== undefined)
    warn(`These are ${number(shown)}, and there may be more. For the next page, add --after ${next}`);
}

/** The most that the library gives at once. */
export function pageSize(limit = Infinity, taken = 0): number {
  return Math.min(1000, limit - taken);
}
