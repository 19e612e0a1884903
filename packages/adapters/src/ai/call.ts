import type { Forwarded } from "@runledger/requests";
import type { Bodies, CallNames, SendInfo } from "@runledger/runtime";
import type { Choice } from "../core/choose.ts";
import { type AdapterOptions, converseIn, type Exchange } from "../core/converse.ts";
import { noteDenials } from "./approvals.ts";
import type { GivenCalls } from "./given.ts";
import { requestOf } from "./request.ts";
import type { CallOptions, Generated, Model } from "./spec.ts";
import { addUsage } from "./usage.ts";

/** One call that the SDK makes of a wrapped model. */
export interface Call {
  choice: Choice;
  names: CallNames;
  model: Model;
  params: CallOptions;
  options: AdapterOptions & { cache?: boolean };
  given: GivenCalls;
}

/** Runs a call through the session. `ask` sends the agent's requests. A summary is streamed if they are. */
export async function run(
  { choice, names, model, params, options, given }: Call,
  ask: (request: CallOptions) => PromiseLike<unknown>,
  listeners: Pick<Exchange<"ai-sdk">, "onEvent" | "onRound"> = {},
): Promise<Forwarded> {
  const { exchange, optionsFor } = requestOf(params, model);
  let isOnce: boolean | undefined;
  const send = (body: Bodies["ai-sdk"], info: SendInfo): PromiseLike<unknown> => {
    isOnce = info.once;
    const request = optionsFor(body, info);
    if (info.purpose === "agent") return ask(request);
    return listeners.onEvent ? model.doStream(request).then(({ stream }) => stream) : model.doGenerate(request);
  };
  const { cache = true } = options;
  try {
    await noteDenials(choice.session, params);
    const forwarded = await converseIn(
      choice,
      {
        ...exchange,
        ...listeners,
        call: names,
        droppedCalls: given.droppable(params, names),
        cache,
        send,
      },
      options,
      { run: params.abortSignal, messages: params.prompt },
    );
    given.answered(params, names, forwarded);
    return forwarded;
  } catch (error) {
    given.failed();
    // The ledger has already retried. The SDK's `maxRetries` would multiply those attempts.
    if (!isOnce && error instanceof Error && "isRetryable" in error) Reflect.set(error, "isRetryable", false);
    throw error;
  }
}

/** Adds every round's usage, and the ledger's seq and thread, to the last round's result or `finish` part. */
export function withCallMetadata<End extends Pick<Generated, "usage" | "providerMetadata">>(
  end: End,
  { rounds, seq, thread }: Forwarded,
): End {
  const earlier = rounds.slice(0, -1).map(({ response }) => (response as Partial<Generated>).usage);
  return {
    ...end,
    usage: earlier.reduce<End["usage"]>((sum, usage) => addUsage(usage, sum), end.usage),
    providerMetadata: { ...end.providerMetadata, runledger: { seq, thread } },
  };
}
