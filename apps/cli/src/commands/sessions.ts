import type { SessionSummary } from "@runledger/runtime";
import type { Command } from "commander";
import { print, printJson, table, timestamp } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

export function addSessions(program: Command): void {
  program
    .command("sessions")
    .summary("list the sessions")
    .description(
      "List the store's sessions, oldest first, each with its threads, and with what it was forked from or spawned by.",
    )
    .action((_: unknown, command: Command) => list(command.optsWithGlobals<Common>()));
}

function list(common: Common): Promise<void> {
  return withLedger(common, async (ledger) => {
    const sessions: SessionSummary[] = [];
    for await (const session of ledger.sessions()) sessions.push(session);
    if (common.json) return printJson(sessions);
    if (sessions.length === 0) return print("There are no sessions yet. Add one with `runledger import FILE`.");
    const rows = withThreadsUnder(sessions).map((each) => [
      each.id,
      each.events,
      timestamp(each.createdAt),
      originOf(each),
    ]);
    return print(table([["SESSION", "EVENTS", "CREATED", "ORIGIN"], ...rows]));
  });
}

function withThreadsUnder(sessions: readonly SessionSummary[]): SessionSummary[] {
  const ids = new Set(sessions.map(({ id }) => id));
  const under = new Map<string | undefined, SessionSummary[]>();
  for (const each of sessions) {
    const owner = each.thread !== undefined && ids.has(each.spawnedBy ?? "") ? each.spawnedBy : undefined;
    if (!under.has(owner)) under.set(owner, []);
    under.get(owner)?.push(each);
  }
  const listed = (owner?: string): SessionSummary[] =>
    (under.get(owner) ?? []).flatMap((each) => [each, ...listed(each.id)]);
  return listed();
}

function originOf({ forkedFrom, spawnedBy, thread, error }: SessionSummary): string {
  if (error !== undefined) return "unreadable: run verify";
  if (thread !== undefined) return `thread of ${spawnedBy}`;
  if (forkedFrom) return `fork of ${forkedFrom.session} at ${forkedFrom.seq}`;
  return spawnedBy === undefined ? "" : `spawned by ${spawnedBy}`;
}
