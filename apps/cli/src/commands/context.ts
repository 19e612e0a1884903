import type { Dialect } from "@runledger/runtime";
import type { Command } from "commander";
import { dialectOption, positive } from "../options.ts";
import { neutralise, printJsonText, write } from "../output.ts";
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
        const body = await session.render(flags.to, { at: flags.at, params: { model: flags.model } });
        await printBody(JSON.stringify(body), flags);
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
      return withSession(common, id, async (session) => printBody(await session.requestText(seq), common));
    });
}

/** Indents only on a terminal, so that a pipe gets the same bytes with or without --json. */
function printBody(text: string, { json }: Common): Promise<void> {
  return json || !process.stdout.isTTY ? printJsonText(text) : write(`${neutralise(indented(text))}\n`);
}

/** Parsing the text to indent it would round its long numbers. */
function indented(text: string): string {
  let depth = 0;
  const line = (change: number): string => {
    depth += change;
    return `\n${"  ".repeat(depth)}`;
  };
  let inString = false;
  return text.replace(/\\.|"|[{[][}\]]|[{}[\],:]/g, (token) => {
    if (token === '"') inString = !inString;
    if (inString || token.length > 1 || token === '"') return token;
    if (token === ":" || token === ",") return token + (token === ":" ? " " : line(0));
    return token === "{" || token === "[" ? token + line(1) : line(-1) + token;
  });
}
