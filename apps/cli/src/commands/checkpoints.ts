import type { Checkpoint } from "@runledger/runtime";
import type { Command } from "commander";
import { print, printJson, table } from "../output.ts";
import { type Common, withSession } from "../store.ts";

const HEADING = ["CHECKPOINT", "SEQ", "THROUGH", "REASON", "METHOD", "BEFORE", "AFTER", "STATUS"];

export function addCheckpoints(program: Command): void {
  program
    .command("checkpoints")
    .summary("list a session's checkpoints")
    .description("List a session's checkpoints, oldest first, with the tokens before and after each.")
    .argument("<id>", "the session")
    .action(async (id: string, _: unknown, command: Command) => {
      const common = command.optsWithGlobals<Common>();
      const checkpoints = await withSession(common, id, (session) => session.checkpoints());
      if (common.json) return printJson(checkpoints.map(withSizes));
      if (checkpoints.length === 0) return print("The session has no checkpoints.");
      return print(table([HEADING, ...checkpoints.map(rowOf)]));
    });
}

/** An imported checkpoint has only the sizes that its source recorded. */
function withSizes(checkpoint: Checkpoint): object {
  return { ...checkpoint, tokensBefore: checkpoint.tokensBefore ?? null, tokensAfter: checkpoint.tokensAfter ?? null };
}

function rowOf(checkpoint: Checkpoint): (string | number)[] {
  const { id, seq, throughSeq, reason, method, tokensBefore = "-", tokensAfter = "-", status } = checkpoint;
  return [id, seq, throughSeq, reason, method, tokensBefore, tokensAfter, status];
}
