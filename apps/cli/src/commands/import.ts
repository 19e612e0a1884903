import type { ImportOptions, ImportResult, TranscriptFormat } from "@runledger/runtime";
import type { Command } from "commander";
import { readKeyFile } from "../keys.ts";
import { type Common, withLedger } from "../options.ts";
import { counted, number, print, printJson, shellWord, warn } from "../output.ts";
import { withProgress } from "../progress.ts";

interface Flags extends Common {
  session?: string;
  from?: TranscriptFormat;
  salvage?: boolean;
  key?: string;
}

export function addImport(program: Command): void {
  program
    .command("import")
    .summary("add a transcript to a session, or restore an export")
    .description(
      "Add a transcript to a session: a pi, Claude Code or Codex log, or an array of provider messages, bare or " +
        "inside a request body. Or restore an export, with its ids and hashes. " +
        "The format is detected from the content. Importing again adds only what is new.",
    )
    .argument("<file>", "the transcript or export, or - for standard input")
    .option("--session <id>", "the session (default: the transcript's own id, else the file's name)")
    .option("--from <format>", "pi, claude-code, codex or a dialect, in place of detection")
    .option("--salvage", "leave out damaged records instead of refusing the file")
    .option("--key <file>", "refuse all but an export that this Ed25519 public key has signed")
    .action((file: string, _: unknown, command: Command) => run(file, command.optsWithGlobals<Flags>()));
}

async function run(file: string, flags: Flags): Promise<void> {
  const { checkImport } = await import("@runledger/runtime/import");
  const warnings: string[] = [];
  const result = await withProgress(async (report) => {
    const options: ImportOptions = {
      session: flags.session,
      from: flags.from,
      salvage: flags.salvage,
      key: await readKeyFile(flags.key),
      onProgress: (done, total) => report("Importing", done, total),
      onWarning: (message) => warnings.push(message),
    };
    // The file is checked before the store is opened, so that a bad one creates nothing.
    const checked = await checkImport(file === "-" ? process.stdin : file, options);
    return withLedger(flags, (ledger) => ledger.import(checked, options), true).finally(() => checked.close());
  });
  for (const message of warnings) warn(`warning: ${message}`);
  await (flags.json ? printJson(result) : print(...describe(result, flags.store)));
}

function describe(result: ImportResult, store: string): string[] {
  const { session, format, events, toolCalls, toolResults, checkpoints, children } = result;
  const isExport = format === "export";
  const next = isExport ? `verify ${shellWord(session)} --requests` : `fit ${shellWord(session)} --window 32000`;
  const skipped = Object.entries(result.skipped).map(([kind, count]) => `${kind} (${number(count)})`);
  return [
    events === 0
      ? `Session ${session} already holds all of this ${format}${isExport ? "" : " transcript"}.`
      : `Added ${counted(events, "event")} to session ${session}, with ${counted(checkpoints, "checkpoint")}.`,
    `The ${format} file holds ${counted(toolCalls, "tool call")} and ${counted(toolResults, "result")}.`,
    ...(children.length > 0 ? [`Child sessions: ${children.join(", ")}`] : []),
    ...(skipped.length > 0 ? [`Skipped: ${skipped.join(", ")}`] : []),
    // A URL may hold a password.
    `Next: runledger ${next} --store ${store.includes("://") ? "URL" : shellWord(store)}`,
  ];
}
