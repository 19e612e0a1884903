import type { Command } from "commander";
import { UsageError } from "../errors.ts";
import { keepHeapSmall } from "../heap.ts";
import { readKeyFile } from "../keys.ts";
import { write } from "../output.ts";
import { type Progress, withProgress } from "../progress.ts";
import { type Common, withLedger } from "../store.ts";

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
    .action((id: string, _: unknown, command: Command) => {
      // Whoever types this expects the export to be redacted, and it would not be.
      if (command.getOptionValueSourceWithGlobals("redact") === "cli")
        throw new UsageError(
          "--redact changes what is stored, not an export. To withhold the payloads, use --redacted.",
        );
      return run(id, command.optsWithGlobals<Flags>());
    });
}

async function run(id: string, flags: Flags): Promise<void> {
  const sign = await readKeyFile(flags.sign);
  await withLedger(flags, (ledger) => {
    const copy = async (progress?: Progress): Promise<void> => {
      const onProgress = (seq: number, last: number): void => progress?.("Exporting", seq, last);
      // No need to neutralise: the export format escapes terminal control characters.
      for await (const chunk of ledger.export(id, { sign, redacted: flags.redacted, onProgress })) await write(chunk);
    };
    keepHeapSmall();
    // On a terminal the lines are their own progress, and a bar would cut into them.
    return process.stdout.isTTY ? copy() : withProgress(copy);
  });
}
