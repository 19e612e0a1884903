import type { SessionSummary } from "@runledger/runtime";
import { type Command, Option } from "commander";
import { type Common, positive, withLedger } from "../options.ts";
import { print, printJson, table, timestamp } from "../output.ts";

export function addSessions(program: Command): void {
  program
    .command("sessions")
    .description("list the sessions")
    .action((_: unknown, command: Command) => list(command.optsWithGlobals<Common>()));
}

export function addFork(program: Command): void {
  program
    .command("fork")
    .summary("branch a session")
    .description(
      "Start a session that continues another from some point. No event is copied, and inherited refs work in both.",
    )
    .argument("<id>", "the session to branch from")
    .argument("<new>", "the new session's id")
    .addOption(
      new Option("--at <seq>", "the last event to inherit (default: the last)")
        .argParser(positive)
        .conflicts("beforeCheckpoint"),
    )
    .option("--before-checkpoint <checkpoint>", "inherit everything up to the checkpoint with this id")
    .action((id: string, newId: string, _: unknown, command: Command) => {
      const { at, beforeCheckpoint, ...common } = command.optsWithGlobals<
        Common & { at?: number; beforeCheckpoint?: string }
      >();
      return withLedger(common, async (ledger) => {
        const fork = await ledger.fork(id, newId, { at, beforeCheckpoint });
        const seq = fork.seq - 1;
        if (common.json) await printJson({ session: fork.id, uid: fork.uid, forkedFrom: { session: id, seq } });
        else await print(`Session ${fork.id} continues ${id} from seq ${seq}.`);
      });
    });
}

function list(common: Common): Promise<void> {
  return withLedger(common, async (ledger) => {
    const sessions: SessionSummary[] = [];
    for await (const session of ledger.sessions()) sessions.push(session);
    if (common.json) return printJson(sessions);
    if (sessions.length === 0) return print("There are no sessions yet. Add one with `runledger import FILE`.");
    const rows = sessions.map((each) => [each.id, each.events, timestamp(each.createdAt), originOf(each)]);
    return print(table([["SESSION", "EVENTS", "CREATED", "ORIGIN"], ...rows]).join("\n"));
  });
}

function originOf({ forkedFrom, spawnedBy, error }: SessionSummary): string {
  if (error !== undefined) return "unreadable: run verify";
  if (forkedFrom) return `fork of ${forkedFrom.session} at ${forkedFrom.seq}`;
  return spawnedBy === undefined ? "" : `spawned by ${spawnedBy}`;
}
