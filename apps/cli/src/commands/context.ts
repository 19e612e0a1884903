import type { Dialect } from "@runledger/runtime";
import type { Command } from "commander";
import { type Common, dialectOption, positive, withSession } from "../options.ts";
import { neutralise, printJson, write } from "../output.ts";

interface Flags extends Common {
  to: Dialect;
  at?: number;
  model?: string;
}

export function addContext(program: Command): void {
  program
    .command("context")
    .summary("print the next request body")
    .description(
      "Print the request body that the session's context renders to. It records nothing: run `fit` first to make it fit.",
    )
    .argument("<id>", "the session")
    .addOption(dialectOption("the provider's API").makeOptionMandatory())
    .option("--at <seq>", "the context as it stood after this event", positive)
    .option("--model <name>", "the model, whose limits then apply")
    .action((id: string, _: unknown, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      return withSession(flags, id, async (session) => {
        const body = await session.render(flags.to, { at: flags.at, params: { model: flags.model } });
        // Indenting is for eyes only, so that a pipe gets the same bytes with or without --json.
        if (flags.json || !process.stdout.isTTY) await printJson(body);
        else await write(`${neutralise(JSON.stringify(body, null, 2))}\n`);
      });
    });
}
