import type { SessionSummary } from "@runledger/runtime";
import type { Command } from "commander";
import { print, printJson, table, timestamp } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

export function addSessions(program: Command): void {
  program
    .command("sessions")
    .summary("list the sessions")
    .description("List the store's sessions, oldest first, with what each was forked from or spawned by.")
    .action((_: unknown, command: Command) => list(command.optsWithGlobals<Common>()));
}

function list(common: Common): Promise<void> {
  return withLedger(common, async (ledger) => {
    const sessions: SessionSummary[] = [];
    for await (const session of ledger.sessions()) sessions.push(session);
    if (common.json) return printJson(sessions);
    if (sessions.length === 0) return print("There are no sessions yet. Add one with `runledger import FILE`.");
    const rows = sessions.map((each) => [each.id, each.events, timestamp(each.createdAt), originOf(each)]);
    return print(table([["SESSION", "EVENTS", "CREATED", "ORIGIN"], ...rows]));
  });
}

function originOf({ forkedFrom, spawnedBy, error }: SessionSummary): string {
  if (error !== undefined) return "unreadable: run verify";
  if (forkedFrom) return `fork of ${forkedFrom.session} at ${forkedFrom.seq}`;
  return spawnedBy === undefined ? "" : `spawned by ${spawnedBy}`;
}
