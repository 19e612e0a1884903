import { flag, optionsSchema } from "@runledger/engine";
import type { Session } from "@runledger/runtime";
import type * as z from "zod";
import { type AdapterOptions, adapterOptions } from "../core/converse.ts";
import { checkAdapter } from "../core/options.ts";
import type { Call } from "./call.ts";
import { generate } from "./generate.ts";
import { GivenCalls } from "./given.ts";
import type { CallOptions, Model } from "./spec.ts";
import { stream } from "./stream.ts";

const ledgerMiddlewareOptions = optionsSchema({
  ...adapterOptions.shape,
  /** Whether a request to Claude that has no cache marker gets one. The default is true. */
  cache: flag,
});

/** Options of `ledgerMiddleware`. */
export interface LedgerMiddlewareOptions extends AdapterOptions, z.input<typeof ledgerMiddlewareOptions> {}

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
 * Records a model's calls in `session`, and fits them to its window. The model gets all else as the SDK gave it.
 *
 *     const model = wrapLanguageModel({ model: anthropic("claude-sonnet-4-5"), middleware: ledgerMiddleware(session) });
 */
export function ledgerMiddleware(session: Session, options: LedgerMiddlewareOptions = {}): LedgerMiddleware {
  checkAdapter("ledgerMiddleware", session, options, ledgerMiddlewareOptions);
  const given = new GivenCalls();
  const callOf = ({ model, params }: Wrapped): Call => ({
    session,
    options,
    given,
    model: model as Model,
    params: params as CallOptions,
  });
  // Results are made of the model's own parts, so they are of its version.
  return {
    specificationVersion: "v3",
    wrapGenerate: <Result>(call: Wrapped) => generate(callOf(call)) as Promise<Result>,
    wrapStream: <Result>(call: Wrapped) => stream(callOf(call)) as Promise<Result>,
  };
}
