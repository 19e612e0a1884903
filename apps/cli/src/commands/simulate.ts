import type { TranscriptFormat } from "@runledger/runtime";
import { type Command, InvalidArgumentError } from "commander";
import { positive } from "../options.ts";
import { counted, print, printJson, table, warn } from "../output.ts";
import type { Simulation } from "../simulate/index.ts";
import type { Common } from "../store.ts";

interface Flags extends Common {
  cacheReadPrice?: number;
  cacheWritePrice?: number;
  outputPrice?: number;
  window: number;
  from?: TranscriptFormat;
  salvage?: boolean;
  pauses?: boolean;
}

function multiple(text: string): number {
  if (/^(\d*\.)?\d+$/.test(text) && Number(text) <= 1000) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 1000, such as 0.1.");
}

export function addSimulate(program: Command): void {
  program
    .command("simulate")
    .summary("compare what each policy would cost on a transcript")
    .description(
      "Replay transcripts through the planner under each policy, and price the requests under a prompt cache. " +
        "This is a price model, not a bill or a measure of task success. It calls no model and opens no store.",
    )
    .argument("<file...>", "transcripts or exports, which are pooled, or - for standard input")
    .requiredOption("--window <tokens>", "the model's window", positive)
    .option("--from <format>", "pi, claude-code, codex or a dialect, in place of detection")
    .option("--salvage", "leave out damaged records instead of refusing the file")
    .option("--pauses", "let the cache expire in the pauses that the transcript recorded")
    .option(
      "--cache-read-price <multiple>",
      "the price of a cached token, over that of plain input (default: 0.1)",
      multiple,
    )
    .option("--cache-write-price <multiple>", "the same for a token written to the cache (default: 1.25)", multiple)
    .option("--output-price <multiple>", "the same for a token of a summary (default: 5)", multiple)
    .action((files: string[], _: unknown, command: Command) => run(files, command.optsWithGlobals<Flags>()));
}

async function run(files: string[], flags: Flags): Promise<void> {
  const { simulate } = await import("../simulate/index.ts");
  const { window, from, salvage, pauses } = flags;
  const simulation = await simulate(
    files.map((file) => (file === "-" ? process.stdin : file)),
    {
      window,
      from,
      salvage,
      pauses,
      prices: { cacheRead: flags.cacheReadPrice, cacheWrite: flags.cacheWritePrice, output: flags.outputPrice },
      onWarning: (message) => warn(`warning: ${message}`),
    },
  );
  await (flags.json ? printJson(simulation) : print(describe(simulation)));
}

function describe({ window, prices, pauses, termsUsed, policies }: Simulation): string[] {
  const rows = policies.map(({ policy, cost, inView, requests, cacheBreaks, summaries }) => [
    policy,
    cost.toFixed(2),
    (inView === null ? "-" : `${(inView * 100).toFixed(1)}%`).padStart("IN VIEW".length),
    requests,
    cacheBreaks,
    summaries,
  ]);
  return [
    ...table([["POLICY", "COST", "IN VIEW", "REQUESTS", "CACHE BREAKS", "SUMMARIES"], ...rows]),
    "",
    "This is a price model, not a bill or a measure of task success.",
    `The window is ${counted(window, "token")}, and the cache ${pauses ? "expires in long pauses" : "never expires"}.`,
    `Cost is against the baseline, which only summarises when full, with cache reads at ${prices.cacheRead}, writes at ${prices.cacheWrite} and output at ${prices.output} times plain input.`,
    `In view is the share of ${counted(termsUsed, "term")}, used again in tool calls, that the prompt still held.`,
  ];
}
