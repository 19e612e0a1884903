import { costText } from "@runledger/conversation/money";
import type { FindOptions, IndexedSession } from "@runledger/runtime";
import type { Command } from "commander";
import { offerNext, pageSize, type ScopeFlags, withIndex, withScope } from "../index-query.ts";
import { positive } from "../options.ts";
import { counted, oneLine, print, printJson, table, timestamp } from "../output.ts";

type Filters = Pick<FindOptions, "named" | "model" | "failures" | "unknown" | "waiting">;
type Flags = ScopeFlags &
  Filters &
  Pick<FindOptions, "threads" | "sort" | "after" | "limit"> & { newest?: boolean; desc?: boolean };

const [TITLE_LENGTH, PROJECT_LENGTH] = [60, 24];

export function addSessions(program: Command): void {
  const command = program
    .command("sessions")
    .summary("list the sessions, with their titles, times and costs")
    .description("List the sessions that pass every filter, oldest first, each with its threads.");
  withScope(command, "those that were active")
    .option("--named <text>", "only those whose id or title holds this")
    .option("--model <name>", "only those that have used this model")
    .option("--failures", "only those with a failed request or a tool's error")
    .option("--unknown", "only those with a call whose outcome is unknown")
    .option("--waiting", "only those with a call that waits for approval")
    .option("--no-threads", "count threads with their sessions, and do not list them")
    .option(
      "--sort <key>",
      "started (the default), active, created, id, model, tokens, failures, unknown, waiting or metadata.KEY",
    )
    .option("--newest", "the newest first")
    .option("--desc", "the largest first, which is the same")
    .option("--limit <count>", "list a page of this many", positive)
    .option("--after <cursor>", "go on after a page")
    .action(() => list(command.optsWithGlobals<Flags>()));
}

function list(flags: Flags): Promise<void> {
  const { named, model, failures, unknown, waiting, threads, sort, limit = Infinity } = flags;
  const filters = { named, model, failures, unknown, waiting };
  return withIndex(flags, async (ledger, scope, seen) => {
    const query = { ...scope, ...filters, threads, sort, descending: flags.newest ?? flags.desc };
    const sessions: IndexedSession[] = [];
    for (let { after } = flags; ; ) {
      const page = await ledger.findSessions({ ...query, after, limit: pageSize(limit, sessions.length) });
      sessions.push(...page.sessions);
      seen(page.lag);
      after = page.next;
      if (after !== undefined && sessions.length < limit) continue;
      const isFiltered = [
        flags.prefix,
        flags.metadata,
        flags.since,
        flags.until,
        flags.after,
        ...Object.values(filters),
      ].some((value) => value !== undefined);
      if (flags.json) await printJson(sessions);
      else if (sessions.length > 0) await print(tableOf(withThreadsUnder(sessions)));
      else
        await print(
          isFiltered ? "No session matches." : "There are no sessions yet. Add one with `runledger import FILE`.",
        );
      offerNext(after, sessions.length);
      return;
    }
  });
}

/** A column that says nothing is left out. */
function tableOf(sessions: readonly IndexedSession[]): string[] {
  const columns: [name: string, cell: (session: IndexedSession) => string | number][] = [
    ["SESSION", ({ id }) => id],
    ["EVENTS", ({ events }) => events],
    ["STARTED", ({ startedAt }) => timestamp(startedAt)],
    ["SOURCE", sourceOf],
    ["MODEL", ({ models: [first = "", ...others] }) => (others.length > 0 ? `${first} +${others.length}` : first)],
    ["TOKENS", ({ inputTokens, outputTokens }) => inputTokens + outputTokens || ""],
    ["COST", (session) => (session.requests === 0 ? "" : costText(session))],
    ["TO CHECK", troubleOf],
    ["ORIGIN", originOf],
    ["TITLE", ({ title = "" }) => oneLine(title, TITLE_LENGTH)],
  ];
  const shown = columns.filter(([, cell]) => sessions.some((session) => cell(session) !== ""));
  return table([shown.map(([name]) => name), ...sessions.map((session) => shown.map(([, cell]) => cell(session)))]);
}

function sourceOf({ format = "", project = "" }: IndexedSession): string {
  return `${format} ${oneLine(project.split(/[\\/]/).findLast(Boolean) ?? "", PROJECT_LENGTH)}`.trim();
}

function troubleOf({ waitingApprovals, unknownOutcomes, failures }: IndexedSession): string {
  return [
    waitingApprovals > 0 && `${waitingApprovals} waiting`,
    unknownOutcomes > 0 && `${unknownOutcomes} unknown`,
    failures > 0 && counted(failures, "failure"),
  ]
    .filter(Boolean)
    .join(", ");
}

function withThreadsUnder(sessions: readonly IndexedSession[]): IndexedSession[] {
  const ids = new Set(sessions.map(({ id }) => id));
  const under = new Map<string | undefined, IndexedSession[]>();
  for (const each of sessions) {
    const owner = each.thread !== undefined && ids.has(each.spawnedBy ?? "") ? each.spawnedBy : undefined;
    if (!under.has(owner)) under.set(owner, []);
    under.get(owner)?.push(each);
  }
  const listed = (owner?: string): IndexedSession[] =>
    (under.get(owner) ?? []).flatMap((each) => [each, ...listed(each.id)]);
  return listed();
}

function originOf({ forkedFrom, spawnedBy, thread, error }: IndexedSession): string {
  if (error !== undefined) return "unreadable: run verify";
  if (thread !== undefined) return `thread of ${spawnedBy}`;
  if (forkedFrom) return `fork of ${forkedFrom.session} at ${forkedFrom.seq}`;
  return spawnedBy === undefined ? "" : `spawned by ${spawnedBy}`;
}
