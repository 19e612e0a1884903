import { RunledgerError } from "@runledger/events";
import type { Bodies, SendInfo } from "@runledger/runtime";
import type { Exchange } from "../core/converse.ts";
import { secretsIn } from "../core/secrets.ts";
import { markForCache } from "./cache.ts";
import { promptOf } from "./prompt.ts";
import { withoutItemIds } from "./responses.ts";
import type { CallOptions, Model } from "./spec.ts";

type Request = Pick<Exchange<"ai-sdk">, "dialect" | "body" | "params" | "secrets" | "signal">;

const SERVER_HISTORY = ["previousResponseId", "conversation", "thread", "cachedContent"];

/** A call's options as the request to record. Its headers and its signal are no part of the body. */
export function requestOf(options: CallOptions, model: Model): Request {
  const { prompt, abortSignal, headers = {}, ...rest } = options;
  const providerOptions = withoutServerHistory(options.providerOptions ?? {}, model);
  // The SDK leaves `undefined` in options, and functions in schemas.
  const data: object = JSON.parse(JSON.stringify({ ...rest, providerOptions }));
  return {
    dialect: "ai-sdk",
    body: { ...data, prompt },
    params: { model: model.modelId },
    secrets: secretsIn(Object.entries(headers)),
    signal: abortSignal,
  };
}

/** A rendered body as the options of a call of `model`. */
export function callOptionsOf(
  body: Bodies["ai-sdk"],
  { purpose, headers, signal }: SendInfo,
  { model, original, cache }: { model: Model; original: CallOptions; cache: boolean },
): CallOptions {
  const { system: _, messages: __, tools, ...params } = body;
  const options: CallOptions = {
    ...params,
    prompt: promptOf(body, model),
    // They were parsed from this very form.
    tools: tools as CallOptions["tools"],
    headers: { ...original.headers, ...headers },
    abortSignal: signal,
  };
  if (usesResponses(model))
    options.prompt = options.prompt.map((each) => (each.role === "assistant" ? withoutItemIds(each) : each));
  if (cache && purpose === "agent" && model.modelId.includes("claude-")) markForCache(options, original);
  return options;
}

function usesResponses({ provider, modelId }: Model): boolean {
  return provider.endsWith(".responses") || (provider === "gateway" && modelId.startsWith("openai/"));
}

type ProviderOptions = NonNullable<CallOptions["providerOptions"]>;

function withoutServerHistory(all: ProviderOptions, model: Model): ProviderOptions {
  for (const [name, options] of Object.entries(all)) {
    const held = SERVER_HISTORY.find((key) => options?.[key]);
    if (held) throw serverHistory(`providerOptions.${name}.${held}`, "Leave it out: the session has the history.");
  }
  if (!usesResponses(model)) return all;
  // Unless `store` is false, the Responses provider sends an `item_reference` in place of each earlier answer.
  const name = model.provider.includes("azure") && all.azure ? "azure" : "openai";
  if (all[name]?.store)
    throw serverHistory(`providerOptions.${name}.store`, "Leave it out, so that the items themselves are sent.");
  return { ...all, [name]: { ...all[name], store: false } };
}

function serverHistory(option: string, advice: string): RunledgerError {
  return new RunledgerError(
    "server_history",
    `This call sets \`${option}\`, which keeps history on the provider's server, out of the ledger's sight. ${advice}`,
  );
}
