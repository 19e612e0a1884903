import type { EndpointOptions, Model } from "@runledger/runtime";
import { type Command, Option } from "commander";

export interface SummariserFlags {
  summariser?: string;
  summariserModel?: string;
  summariserApi: EndpointOptions["dialect"];
  native?: boolean;
  focus?: string;
}

const APIS = ["openai-chat", "anthropic", "openai-responses", "gemini"] satisfies EndpointOptions["dialect"][];

export function withSummariserOptions(command: Command): Command {
  return command
    .option("--summariser <url>", "the base URL of a model that summarises, with its key in RUNLEDGER_SUMMARISER_KEY")
    .option("--summariser-model <name>", "that model")
    .addOption(new Option("--summariser-api <dialect>", "the API that it speaks").choices(APIS).default("openai-chat"))
    .option("--native", "use that provider's own compaction, if the session goes on with the same model")
    .option("--focus <text>", "what the summary should dwell on");
}

/** The summariser that the flags name. Without one, checkpoints are model-free. */
export async function summariserOf(flags: SummariserFlags): Promise<Model | undefined> {
  const { summariser: url, summariserModel: model, summariserApi: dialect, native, focus } = flags;
  if ([url, model, native, focus].every((flag) => flag === undefined)) return undefined;
  const { endpoint, RunledgerError } = await import("@runledger/runtime");
  if (url === undefined || model === undefined) {
    throw new RunledgerError("invalid_input", "A summary by a model needs both --summariser and --summariser-model.");
  }
  // The key is never a flag, which other users could see in the process list.
  return endpoint({ dialect, url, model, native, apiKey: process.env.RUNLEDGER_SUMMARISER_KEY });
}
