import { stat } from "node:fs/promises";
import type { FolderImport, ImportOptions, ImportResult, Ledger, TranscriptFormat } from "@runledger/runtime";
import type { Command } from "commander";
import { fail } from "../errors.ts";
import { keepHeapSmall } from "../heap.ts";
import { readKeyFile } from "../keys.ts";
import { commandLine, counted, number, print, printJson, table, warn } from "../output.ts";
import { withProgress } from "../progress.ts";
import { type Common, openStore, storeFlags, withLedger } from "../store.ts";

/** A folder can hold thousands of other files. */
const SHOWN_IGNORED = 10;

interface Flags extends Common {
  session?: string;
  from?: TranscriptFormat;
  salvage?: boolean;
  key?: string;
}

export function addImport(program: Command): void {
  program
    .command("import")
    .summary("add a transcript, or a folder of them, or restore an export")
    .description(
      "Add a transcript to a session: a pi, Claude Code or Codex log, an ATIF trajectory, or an array of provider " +
        "messages, bare or inside a request body. Or restore an export, with its ids and hashes. " +
        "The format is detected from the content. Importing again adds only what is new. " +
        "A folder is searched at any depth, and a file that fails does not stop the others.",
    )
    .argument("<path>", "a transcript, an export, a folder of them, or - for standard input")
    .option("--session <id>", "the session of one file (default: the transcript's own id, else the file's name)")
    .option("--from <format>", "pi, claude-code, codex, atif or a dialect, in place of detection")
    .option("--salvage", "leave out damaged records instead of refusing the file")
    .option("--key <file>", "refuse all but an export that this Ed25519 public key has signed")
    .action((path: string, _: unknown, command: Command) => run(path, command.optsWithGlobals<Flags>()));
}

async function run(path: string, flags: Flags): Promise<void> {
  const stats = path === "-" ? undefined : await stat(path).catch(() => undefined);
  await (stats?.isDirectory() ? runFolder(path, flags) : runFile(path, flags));
}

async function runFile(file: string, flags: Flags): Promise<void> {
  const { checkImport } = await import("@runledger/transfer");
  const result = await importing(flags, async (options) => {
    // The file is checked before the store is opened, so that a bad one creates nothing.
    const checked = await checkImport(file === "-" ? process.stdin : file, options);
    return withLedger(flags, (ledger) => ledger.importChecked(checked), { create: true }).finally(() =>
      checked.close(),
    );
  });
  await (flags.json ? printJson(result) : print(describe(result, flags)));
}

async function runFolder(folder: string, flags: Flags): Promise<void> {
  const { importFolder } = await import("@runledger/transfer");
  let ledger: Ledger | undefined;
  const open = async (): Promise<Ledger> => {
    ledger = await openStore(flags, { create: true });
    return ledger;
  };
  const result = await importing(flags, (options) =>
    importFolder(folder, options, open).finally(() => ledger?.close()),
  );
  const { imported, ignored, failed } = result;
  if (!flags.json) {
    for (const { message } of ignored.slice(0, SHOWN_IGNORED)) warn(`ignored: ${message}`);
    if (ignored.length > SHOWN_IGNORED)
      warn(`ignored: ${number(ignored.length - SHOWN_IGNORED)} more, which --json lists.`);
  }
  for (const failure of failed) fail(failure);
  if (imported.length + failed.length === 0)
    fail({
      code: "invalid_transcript",
      message: `The folder ${JSON.stringify(folder)} holds no transcript or export.`,
    });
  await (flags.json ? printJson(result) : print(describeFolder(result, flags)));
}

/** Warnings wait for the end, so that they do not break the progress bar. */
async function importing<T>(flags: Flags, work: (options: ImportOptions) => Promise<T>): Promise<T> {
  const { session, from, salvage } = flags;
  const key = await readKeyFile(flags.key);
  const warnings: string[] = [];
  keepHeapSmall();
  try {
    return await withProgress((progress) =>
      work({
        session,
        from,
        salvage,
        key,
        onProgress: (done, total) => progress("Importing", done, total),
        onWarning: (message) => warnings.push(message),
      }),
    );
  } finally {
    for (const message of warnings) warn(`warning: ${message}`);
  }
}

function describe(result: ImportResult, common: Common): string[] {
  const { session, format, events, toolCalls, toolResults, checkpoints, children } = result;
  const isExport = format === "export";
  const next = isExport
    ? nextStep(common, "verify", [session], ["--requests"])
    : nextStep(common, "fit", [session], ["--window", "32000"]);
  const skipped = Object.entries(result.skipped).map(([kind, count]) => `${kind} (${number(count)})`);
  return [
    events === 0
      ? `Session ${session} already holds all of this ${format}${isExport ? "" : " transcript"}.`
      : `Added ${counted(events, "event")} to session ${session}, with ${counted(checkpoints, "checkpoint")}.`,
    `The ${format} file holds ${counted(toolCalls, "tool call")} and ${counted(toolResults, "result")}.`,
    ...(children.length > 0 ? [`Child sessions: ${children.join(", ")}`] : []),
    ...(skipped.length > 0 ? [`Skipped: ${skipped.join(", ")}`] : []),
    next,
  ];
}

function describeFolder({ imported, ignored, failed }: FolderImport, common: Common): string[] {
  const grown = imported.filter(({ events }) => events > 0);
  const events = grown.reduce((sum, each) => sum + each.events, 0);
  const rows = grown.map(({ session, format, events, file }) => [session, format, events, file]);
  const counts = { unchanged: imported.length - grown.length, ignored: ignored.length, failed: failed.length };
  const rest = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? [`${number(count)} ${what}`] : []));
  return [
    ...(rows.length > 0 ? [...table([["SESSION", "FORMAT", "EVENTS", "FILE"], ...rows]), ""] : []),
    `Added ${counted(events, "event")} from ${counted(grown.length, "file")}${rest.length > 0 ? `; ${rest.join(", ")}` : ""}.`,
    ...(imported.length > 0 ? [nextStep(common, "sessions")] : []),
  ];
}

function nextStep(common: Common, name: string, operands: string[] = [], flags: string[] = []): string {
  return `Next: ${commandLine(name, operands, [...flags, ...storeFlags(common)])}`;
}
