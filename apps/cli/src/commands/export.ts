import type { Command } from "commander";
import { UsageError } from "../errors.ts";
import { keepHeapSmall } from "../heap.ts";
import { readKeyFile } from "../keys.ts";
import { counted, warn, write } from "../output.ts";
import { type Progress, withProgress } from "../progress.ts";
import { type Common, withLedger } from "../store.ts";

interface Flags extends Common {
  sign?: string;
  redacted?: boolean;
  html?: boolean;
  mask: boolean;
  threads: boolean;
}

export function addExport(program: Command): void {
  program
    .command("export")
    .summary("write a session as JSON Lines that verify offline, or as a web page")
    .description(
      "Write a session to standard output, with its threads, what it inherits and its media, closed by a head record. " +
        "`verify --file` checks the result, and `import` restores it into any store with the same ids and hashes. " +
        "With --html, write the conversation as one page to send to someone, with well-known kinds of key masked.",
    )
    .argument("<id>", "the session")
    .option("--sign <file>", "sign the head with this Ed25519 private key, in PEM")
    .option("--redacted", "withhold every payload: the chain can be checked, but not imported")
    .option("--no-threads", "leave out the session's threads")
    .option("--html", "write a self-contained web page, with the threads, the files changed and the cost")
    .option("--no-mask", "with --html, leave keys and passwords as they were recorded")
    .action((id: string, _: unknown, command: Command) => {
      // Whoever types this expects the export to be redacted, and it would not be.
      if (command.getOptionValueSourceWithGlobals("redact") === "cli")
        throw new UsageError(
          "--redact changes what is stored, not an export. To withhold the payloads, use --redacted.",
        );
      const flags = command.optsWithGlobals<Flags>();
      checkFlags(flags);
      return flags.html ? writePage(id, flags) : writeLines(id, flags);
    });
}

function checkFlags({ html, mask, sign, redacted, threads, json }: Flags): void {
  if (html && !threads) throw new UsageError("A page always shows the threads. Leave out --no-threads, or --html.");
  if (!html && !mask)
    throw new UsageError("--no-mask goes with --html. A JSON Lines export is exact, and is never masked.");
  if (html && sign !== undefined)
    throw new UsageError("A page has no hash chain to sign. Leave out --sign, or leave out --html.");
  if (html && redacted)
    throw new UsageError("--redacted withholds all that a page would show. Leave it out: --html masks keys by itself.");
  if (html && json) throw new UsageError("--html writes a web page, and --json asks for JSON. Give one of them.");
}

async function writePage(id: string, flags: Flags): Promise<void> {
  const { exportHtml } = await import("@runledger/conversation/share");
  const { masked, unreadable } = await withLedger(flags, (ledger) =>
    exportHtml(ledger, id, write, { mask: flags.mask }),
  );
  warn(
    flags.mask
      ? `Masked ${counted(masked, "secret")}. Only well-known shapes are found, so read the page before you send it.`
      : "Nothing was masked: the page holds any keys and passwords that were recorded.",
  );
  if (unreadable === 0) return;
  warn(`error: The page marks ${counted(unreadable, "event")} that could not be read. \`runledger verify\` says why.`);
  process.exitCode = 1;
}

async function writeLines(id: string, flags: Flags): Promise<void> {
  const sign = await readKeyFile(flags.sign);
  await withLedger(flags, (ledger) => {
    const copy = async (progress?: Progress): Promise<void> => {
      const onProgress = (seq: number, last: number): void => progress?.("Exporting", seq, last);
      // No need to neutralise: the export format escapes terminal control characters.
      for await (const chunk of ledger.export(id, {
        sign,
        redacted: flags.redacted,
        threads: flags.threads,
        onProgress,
      }))
        await write(chunk);
    };
    keepHeapSmall();
    // On a terminal the lines are their own progress, and a bar would cut into them.
    return process.stdout.isTTY ? copy() : withProgress(copy);
  });
}
