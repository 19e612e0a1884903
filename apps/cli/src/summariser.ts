import type { EndpointOptions, Model } from "@runledger/runtime";
import { type Command, Option } from "commander";
import { UsageError } from "./errors.ts";

export interface SummariserFlags {
  summariser?: string;
  summariserModel?: string;
  summariserApi?: EndpointOptions["dialect"];
  native?: boolean;
  focus?: string;
}

const APIS = ["openai-chat", "anthropic", "openai-responses", "gemini"] satisfies EndpointOptions["dialect"][];

const EXTRAS = {
  native: ["--native", "use that provider's own compaction, if the session goes on with the same model"],
  focus: ["--focus <text>", "what the summary should dwell on"],
} as const;

/** Adds the flags that name a summariser, and those of `extras`, which not every command can honour. */
export function withSummariserOptions(command: Command, ...extras: (keyof typeof EXTRAS)[]): Command {
  command
    .option("--summariser <url>", "the base URL of a model that summarises, with its key in RUNLEDGER_SUMMARISER_KEY")
    .option("--summariser-model <name>", "that model")
    .addOption(new Option("--summariser-api <dialect>", "the API that it speaks (default: openai-chat)").choices(APIS));
  for (const [flags, description] of extras.map((name) => EXTRAS[name])) command.option(flags, description);
  return command;
}

/** The summariser that the flags name. Without one, checkpoints are model-free. */
export async function summariserOf(flags: SummariserFlags): Promise<Model | undefined> {
  const { summariser: url, summariserModel: model, summariserApi: dialect, native, focus } = flags;
  if ([url, model, dialect, native, focus].every((flag) => flag === undefined)) return undefined;
  if (url === undefined || model === undefined)
    throw new UsageError("A summary by a model needs both --summariser and --summariser-model.");
  const { endpoint } = await import("@runledger/runtime");
  // The key is never a flag, which other users could see in the process list.
  return endpoint({
    dialect: dialect ?? "openai-chat",
    url,
    model,
    native,
    apiKey: process.env.RUNLEDGER_SUMMARISER_KEY,
  });
}
