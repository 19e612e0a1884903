import type { Command } from "commander";
import { readKeyFile } from "../keys.ts";
import { type Common, withLedger } from "../options.ts";
import { write } from "../output.ts";
import { type Report, withProgress } from "../progress.ts";

interface Flags extends Common {
  sign?: string;
  redacted?: boolean;
}

export function addExport(program: Command): void {
  program
    .command("export")
    .summary("write a session as JSON Lines that verify offline")
    .description(
      "Write a session to standard output, with what it inherits and its media, closed by a head record. " +
        "`verify --file` checks the result, and `import` restores it into any store with the same ids and hashes.",
    )
    .argument("<id>", "the session")
    .option("--sign <file>", "sign the head with this Ed25519 private key, in PEM")
    .option("--redacted", "withhold every payload: the chain can be checked, but not imported")
    .action((id: string, _: unknown, command: Command) => run(id, command.optsWithGlobals<Flags>()));
}

async function run(id: string, flags: Flags): Promise<void> {
  const sign = await readKeyFile(flags.sign);
  await withLedger(flags, (ledger) => {
    const copy = async (report?: Report): Promise<void> => {
      const onProgress = (seq: number, last: number): void => report?.("Exporting", seq, last);
      // The format itself escapes all that a terminal would obey.
      for await (const chunk of ledger.export(id, { sign, redacted: flags.redacted, onProgress })) await write(chunk);
    };
    // On a terminal the lines are their own progress, and a bar would cut into them.
    return process.stdout.isTTY ? copy() : withProgress(copy);
  });
}
