import type { Dialect } from "@runledger/runtime";
import type { Command } from "commander";
import { dialectOption, positive } from "../options.ts";
import { neutralise, printJson, write } from "../output.ts";
import { type Common, withSession } from "../store.ts";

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
        await printBody(await session.render(flags.to, { at: flags.at, params: { model: flags.model } }), flags);
      });
    });
}

export function addRequest(program: Command): void {
  program
    .command("request")
    .summary("print a request that was sent")
    .description("Print the body that a model.requested event stands for, checked against its recorded hash.")
    .argument("<id>", "the session")
    .argument("<seq>", "the seq of the model.requested event", positive)
    .action((id: string, seq: number, _: unknown, command: Command) => {
      const common = command.optsWithGlobals<Common>();
      return withSession(common, id, async (session) => printBody(await session.request(seq), common));
    });
}

/** Indenting is for eyes only, so that a pipe gets the same bytes with or without --json. */
function printBody(body: object, { json }: Common): Promise<void> {
  return json || !process.stdout.isTTY ? printJson(body) : write(`${neutralise(JSON.stringify(body, null, 2))}\n`);
}
