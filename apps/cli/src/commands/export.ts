import { mkdir, writeFile } from "node:fs/promises";
import { join, sep } from "node:path";
import type { Interchange } from "@runledger/interchange";
import type { Dialect } from "@runledger/runtime";
import { type Command, Option } from "commander";
import { UsageError } from "../errors.ts";
import { keepHeapSmall } from "../heap.ts";
import { readKeyFile } from "../keys.ts";
import { dialectOption } from "../options.ts";
import { counted, number, printJsonText, warn, write } from "../output.ts";
import { type Progress, withProgress } from "../progress.ts";
import { type Common, withLedger } from "../store.ts";
import { writeSpans } from "./export-otlp.ts";

interface Flags extends Common {
  format?: FormatName;
  html?: boolean;
  to?: Dialect;
  mediaDir?: string;
  sign?: string;
  redacted?: boolean;
  content?: boolean;
  mask: boolean;
  threads: boolean;
}

/** The flags that only some formats take: whether each was given, and why the other formats refuse it. */
const FORMAT_FLAGS = {
  "--to": { isGiven: ({ to }) => to !== undefined, reason: "No other format is written in a provider's dialect." },
  "--media-dir": { isGiven: ({ mediaDir }) => mediaDir !== undefined, reason: "No other format refers to files." },
  "--sign": { isGiven: ({ sign }) => sign !== undefined, reason: "The other formats have no hash chain to sign." },
  "--redacted": {
    isGiven: ({ redacted }) => redacted === true,
    reason: "--redacted withholds all that another format would show. Those mask keys by themselves.",
  },
  "--no-threads": {
    isGiven: ({ threads }) => !threads,
    reason: "A page always shows the threads, and so do a trajectory and a trace.",
  },
  "--content": { isGiven: ({ content }) => content === true, reason: "The other formats have content by default." },
  "--no-mask": { isGiven: ({ mask }) => !mask, reason: "A JSON Lines export is exact, and is never masked." },
} satisfies Record<string, { isGiven(flags: Flags): boolean; reason: string }>;

interface Format {
  takes: (keyof typeof FORMAT_FLAGS)[];
  write(id: string, flags: Flags): Promise<void>;
}

const FORMATS = {
  jsonl: { takes: ["--sign", "--redacted", "--no-threads"], write: writeLines },
  html: { takes: ["--no-mask"], write: writePage },
  atif: { takes: ["--no-mask", "--media-dir"], write: writeTrajectory },
  messages: { takes: ["--no-mask", "--to"], write: writeMessages },
  otlp: {
    takes: ["--no-mask", "--content"],
    write: (id, flags) => writeSpans(id, flags, (masked) => reportMasking("file", flags, masked)),
  },
} satisfies Record<string, Format>;

type FormatName = keyof typeof FORMATS;

const SHOWN_THREADS = 5;

export function addExport(program: Command): void {
  program
    .command("export")
    .summary("write a session as JSON Lines that verify offline, as a web page, or for another tool")
    .description(
      "Write a session to standard output. The default, jsonl, has all its events, threads and media, closed by a head record: " +
        "`verify --file` checks it, and `import` restores it into any store with the same ids and hashes. " +
        "html is one page to send to someone. atif is a trajectory for agent benchmarks, with the subagents. " +
        "messages is the whole conversation in a provider's form, for an evaluation or a training set. " +
        "otlp is a span for each request and tool, for an OpenTelemetry receiver. " +
        "All but jsonl have well-known kinds of key masked.",
    )
    .argument("<id>", "the session")
    .addOption(new Option("--format <format>", "what to write (default: jsonl)").choices(Object.keys(FORMATS)))
    .option("--html", "the same as --format html")
    .addOption(dialectOption("with messages, the provider's form"))
    .option("--media-dir <folder>", "with atif, write images and audio to this folder, and refer to them by that path")
    .option("--content", "with otlp, put messages, arguments, results and error messages on the spans")
    .option("--sign <file>", "with jsonl, sign the head with this Ed25519 private key, in PEM")
    .option("--redacted", "with jsonl, withhold every payload: the chain can be checked, but not imported")
    .option("--no-threads", "with jsonl, leave out the session's threads")
    .option("--no-mask", "leave keys and passwords as they were recorded")
    .action((id: string, _: unknown, command: Command) => {
      // Whoever types this expects the export to be redacted, and it would not be.
      if (command.getOptionValueSourceWithGlobals("redact") === "cli")
        throw new UsageError(
          "--redact changes what is stored, not an export. To withhold the payloads, use --redacted.",
        );
      const flags = command.optsWithGlobals<Flags>();
      return formatOf(flags).write(id, flags);
    });
}

/** The format that the flags ask for, if they all fit it. */
function formatOf(flags: Flags): Format {
  const { html, json, format: name = html ? "html" : "jsonl" } = flags;
  if (html && name !== "html") throw new UsageError(`--html and --format ${name} differ. Give one of them.`);
  if (json && name === "html")
    throw new UsageError("--html writes a web page, and --json asks for JSON. Give one of them.");
  const formats: [string, Format][] = Object.entries(FORMATS);
  for (const [flag, { isGiven, reason }] of Object.entries(FORMAT_FLAGS)) {
    const takers = formats.filter(([, { takes }]) => takes.some((each) => each === flag)).map(([each]) => each);
    if (!isGiven(flags) || takers.includes(name)) continue;
    const spelt = takers.map((each) => (each === "html" ? "--html" : `--format ${each}`));
    const list = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(spelt);
    throw new UsageError(`${flag} goes with ${list}. ${reason}`);
  }
  return FORMATS[name];
}

async function writeLines(id: string, flags: Flags): Promise<void> {
  const sign = await readKeyFile(flags.sign);
  await withLedger(flags, (ledger) => {
    const copy = async (progress?: Progress): Promise<void> => {
      const onProgress = (seq: number, last: number): void => progress?.("Exporting", seq, last);
      const options = { sign, redacted: flags.redacted, threads: flags.threads, onProgress };
      // No need to neutralise: the export format escapes terminal control characters.
      for await (const chunk of ledger.export(id, options)) await write(chunk);
    };
    keepHeapSmall();
    // On a terminal the lines are their own progress, and a bar would cut into them.
    return process.stdout.isTTY ? copy() : withProgress(copy);
  });
}

async function writePage(id: string, flags: Flags): Promise<void> {
  const { exportHtml } = await import("@runledger/conversation/share");
  const { masked, unreadable } = await withLedger(flags, (ledger) =>
    exportHtml(ledger, id, write, { mask: flags.mask }),
  );
  reportMasking("page", flags, masked);
  if (unreadable === 0) return;
  warn(`error: The page marks ${counted(unreadable, "event")} that could not be read. \`runledger verify\` says why.`);
  process.exitCode = 1;
}

async function writeTrajectory(id: string, flags: Flags): Promise<void> {
  const { exportAtif } = await import("@runledger/interchange");
  const { mask, mediaDir } = flags;
  const saveMedia =
    mediaDir === undefined ? undefined : (name: string, bytes: Uint8Array) => save(mediaDir, name, bytes);
  await printExport(await withLedger(flags, (ledger) => exportAtif(ledger, id, { mask, saveMedia })), flags);
}

async function save(folder: string, name: string, bytes: Uint8Array): Promise<string> {
  const path = join(folder, name);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(path, bytes);
  } catch (error) {
    throw new UsageError(`The media cannot be written to ${JSON.stringify(folder)} (${Object(error).message}).`);
  }
  return path.replaceAll(sep, "/");
}

async function writeMessages(id: string, flags: Flags): Promise<void> {
  const { to, mask } = flags;
  if (to === undefined) throw new UsageError("--format messages needs a dialect, as in --to openai-chat.");
  const { exportMessages } = await import("@runledger/interchange");
  const exported = await withLedger(flags, (ledger) => exportMessages(ledger, id, to, { mask }));
  await printExport(exported, flags);
  const { threads } = exported;
  if (threads.length === 0) return;
  const more = threads.length > SHOWN_THREADS ? `, and ${number(threads.length - SHOWN_THREADS)} more` : "";
  warn(`Its threads are not in it. Export each by its id: ${threads.slice(0, SHOWN_THREADS).join(", ")}${more}`);
}

async function printExport({ json, masked, maskedKinds, omitted }: Interchange, flags: Flags): Promise<void> {
  await printJsonText(json);
  reportMasking("file", flags, masked, maskedKinds);
  const kinds = Object.entries(omitted).map(([kind, count]) => `${kind} (${number(count)})`);
  if (kinds.length > 0) warn(`Left out: ${kinds.join(", ")}`);
}

function reportMasking(what: string, { mask }: Flags, masked: number, kinds: string[] = []): void {
  const secrets = `${counted(masked, "secret")}${kinds.length > 0 ? ` (${kinds.join(", ")})` : ""}`;
  warn(
    mask
      ? `Masked ${secrets}. Only well-known shapes are found, so read the ${what} before you send it.`
      : `Nothing was masked: the ${what} holds any keys and passwords that were recorded.`,
  );
}
