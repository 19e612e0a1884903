import { type Command, Option } from "commander";
import { positive } from "../options.ts";
import { print, printJson } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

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
