import { flag, optionsSchema } from "@runledger/engine";
import type { Ledger, Session } from "@runledger/runtime";
import type * as z from "zod";
import { chooseSession } from "../core/choose.ts";
import { type AdapterOptions, adapterOptions } from "../core/converse.ts";
import { checkNames, namesInHeaders } from "../core/names.ts";
import { checkAdapter } from "../core/options.ts";
import { sessionState } from "../core/state.ts";
import type { Call } from "./call.ts";
import { generate } from "./generate.ts";
import { GivenCalls } from "./given.ts";
import type { CallOptions, Model } from "./spec.ts";
import { stream } from "./stream.ts";
import { throwIfToolHadNoSession } from "./tools.ts";

const ledgerMiddlewareOptions = optionsSchema({
  ...adapterOptions.shape,
  /** Whether a request to Claude that has no cache marker gets one. The default is true. */
  cache: flag,
});

/** What a `session` function gets: the options with which the SDK calls the model, in versions 6 and 7 alike. */
export interface ModelCallOptions {
  prompt: readonly { role: string; content: unknown }[];
  headers?: Record<string, string | undefined>;
  providerOptions?: Record<string, Record<string, unknown> | undefined>;
}

/** Options of `ledgerMiddleware`. */
export interface LedgerMiddlewareOptions
  extends AdapterOptions<ModelCallOptions>,
    Omit<z.input<typeof ledgerMiddlewareOptions>, "session"> {}

interface Wrapped {
  model: object;
  params: object;
}

/** Middleware for `wrapLanguageModel`. It names no types of the SDK, so that it fits versions 6 and 7 alike. */
export interface LedgerMiddleware {
  readonly specificationVersion: "v3";
  wrapGenerate<Result>(call: Wrapped & { doGenerate(): PromiseLike<Result> }): Promise<Result>;
  wrapStream<Result>(call: Wrapped & { doStream(): PromiseLike<Result> }): Promise<Result>;
}

/**
 * Records a model's calls in a session, and fits them to its window. The model gets all else as the SDK gave it. Given
 * a ledger, it chooses the session for each call.
 *
 *     const model = wrapLanguageModel({ model: anthropic("claude-sonnet-4-5"), middleware: ledgerMiddleware(session) });
 */
export function ledgerMiddleware(target: Session | Ledger, options: LedgerMiddlewareOptions = {}): LedgerMiddleware {
  checkAdapter("ledgerMiddleware", target, options, ledgerMiddlewareOptions);
  const givenIn = sessionState(() => new GivenCalls());
  const callOf = async (wrapped: Wrapped): Promise<Call> => {
    const [model, params] = [wrapped.model as Model, wrapped.params as CallOptions];
    const { prompt, headers = {}, providerOptions } = params;
    const names = { ...namesInHeaders(Object.entries(headers)), ...providerOptions?.runledger };
    checkNames(names);
    throwIfToolHadNoSession(params);
    const conversation = providerOptions?.openai?.conversation;
    const fallback = typeof conversation === "string" ? conversation : undefined;
    const choice = await chooseSession(target, {
      request: params,
      messages: prompt,
      named: names.session,
      option: options.session,
      fallback,
    });
    return { choice, names, options, given: givenIn(choice.session), model, params };
  };
  // Results are made of the model's own parts, so they are of its version.
  return {
    specificationVersion: "v3",
    wrapGenerate: <Result>(call: Wrapped) => callOf(call).then(generate) as Promise<Result>,
    wrapStream: <Result>(call: Wrapped) => callOf(call).then(stream) as Promise<Result>,
  };
}
