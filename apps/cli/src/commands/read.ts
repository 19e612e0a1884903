import type { Page } from "@runledger/runtime";
import type { Command } from "commander";
import { pageBytesOption } from "../options.ts";
import { neutralise, printJson, shellWord, warn, write } from "../output.ts";
import { type Common, withSession } from "../store.ts";

interface Flags extends Common {
  maxBytes?: number;
  all?: boolean;
}

export function addRead(program: Command): void {
  program
    .command("read")
    .summary("print a page of a ref")
    .description(
      "Print one page of a ref: ledger://archive/<event id>, ledger://history/<from>-<to> or ledger://search?q=<text>.",
    )
    .argument("<id>", "the session")
    .argument("<ref>", "a ref from a placeholder, or the continuation of an earlier page")
    .addOption(pageBytesOption())
    .option("--all", "follow the continuations to the end")
    .action((id: string, ref: string, _: unknown, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      return withSession(flags, id, async (session) => {
        let next: string | undefined = ref;
        do {
          const page: Page = await session.read({ ref: next, maxBytes: flags.maxBytes });
          await show(page, flags);
          next = page.next;
        } while (flags.all && next !== undefined);
        if (!flags.json && process.stdout.isTTY) await write("\n");
        if (!flags.json && next !== undefined) warn(`Continues at ${shellWord(next)}`);
      });
    });
}

function show(page: Page, { json }: Flags): Promise<void> {
  const parts = page.parts?.map((part) => ({ ...part, data: Buffer.from(part.data).toString("base64") }));
  if (json) return printJson({ ...page, parts });
  // A file or a pipe gets the text exactly.
  return write(process.stdout.isTTY ? neutralise(page.text) : page.text);
}
