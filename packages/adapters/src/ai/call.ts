import type { Bodies, SendInfo, Session } from "@runledger/runtime";
import { type AdapterOptions, type Conversed, converse, type Exchange } from "../core/converse.ts";
import { callOptionsOf, requestOf } from "./request.ts";
import { noteAnswered } from "./resume.ts";
import type { CallOptions, Model } from "./spec.ts";

/** One call that the SDK makes of a wrapped model. */
export interface Call {
  session: Session;
  model: Model;
  params: CallOptions;
  options: AdapterOptions & { cache?: boolean };
}

/** Runs a call through the session. `ask` sends the agent's requests; summaries are never streamed. */
export async function run(
  { session, model, params, options }: Call,
  ask: (request: CallOptions) => PromiseLike<unknown>,
  onEvent?: Exchange<"ai-sdk">["onEvent"],
): Promise<Conversed> {
  const send = (body: Bodies["ai-sdk"], info: SendInfo): PromiseLike<unknown> => {
    const request = callOptionsOf(body, info, { model, original: params, cache: options.cache ?? true });
    return info.purpose === "summary" ? model.doGenerate(request) : ask(request);
  };
  try {
    const conversed = await converse(session, { ...requestOf(params, model), send, onEvent }, options);
    noteAnswered(session);
    return conversed;
  } catch (error) {
    // Whatever was worth repeating has been repeated, and the SDK's `maxRetries` would do it all again.
    if (error instanceof Error && "isRetryable" in error) Reflect.set(error, "isRetryable", false);
    throw error;
  }
}
