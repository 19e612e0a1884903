import { bound, optionsSchema, texts } from "@runledger/engine";
import { callsOf, type Dialect, isJsonObject } from "@runledger/events";
import { parseResponse } from "@runledger/formats";
import {
  type CallerExchange,
  callNames,
  type Forwarded,
  type ForwardOptions,
  type SyncOptions,
  syncOptions,
} from "@runledger/requests";
import type { CallNames, RetryOptions, Session } from "@runledger/runtime";
import * as z from "zod";
import { type Clues, userTextHash } from "./asked-calls.ts";
import type { Choice, SessionOption } from "./choose.ts";
import { checkNames } from "./names.ts";
import { throwIfStopped } from "./state.ts";
import { isLedger, sharedBy } from "./target.ts";

export const adapterOptions = optionsSchema({
  ...callNames.shape,
  session: z
    .custom<SessionOption<never>>(
      (value) => ["string", "function"].includes(typeof value),
      "an id or a function is required",
    )
    .optional(),
  history: syncOptions.shape.history,
  retry: z.custom<RetryOptions>(isJsonObject, "an object is required").optional(),
  /** How often in a row the model may answer with nothing but calls of Read. The default is 8. */
  maxReadRounds: bound,
  /** Keys to keep out of the ledger if a provider's error repeats them, for a model that does not reveal its own. */
  secrets: texts,
});

/** What every adapter takes. */
export interface AdapterOptions<Request = never>
  extends Pick<SyncOptions, "history">,
    Omit<CallNames, "session">,
    Omit<z.input<typeof adapterOptions>, "session"> {
  /** The session to record in, which is created if there is none: its id, or a function of each request that gives it. */
  session?: SessionOption<Request>;
}

/** One request of a caller's, in any framework. */
export interface Exchange<D extends Dialect>
  extends CallerExchange<D>,
    Pick<ForwardOptions, "secrets" | "client" | "side"> {
  /** The thread, request id and expected seq of this call. They override the adapter's options. */
  call?: CallNames;
  /** The id of the answer that it goes on with, as after an approval. That answer keeps its id. */
  continued?: string;
}

/** Records a caller's request, sends it with the context's edits, and answers the model's calls of Read. */
export async function converse<D extends Dialect>(
  session: Session,
  { call = {}, client, side, continued, secrets = [], ...exchange }: Exchange<D>,
  options: AdapterOptions = {},
): Promise<Forwarded> {
  throwIfStopped(session);
  checkNames(call);
  const { history, retry, maxReadRounds } = options;
  return session.forward(exchange, {
    history,
    retry,
    maxReadRounds,
    client,
    side,
    secrets: [...secrets, ...(options.secrets ?? [])],
    thread: call.thread ?? options.thread,
    requestId: call.requestId ?? options.requestId,
    expectedSeq: call.expectedSeq ?? options.expectedSeq,
    messageId: call.messageId ?? options.messageId,
    answerId: continued ?? call.answerId ?? options.answerId,
  });
}

/** As {@link converse}, and it notes the answer's calls, so that the target's tools find the session that was chosen. */
export async function converseIn<D extends Dialect>(
  { target, session, scope }: Choice,
  exchange: Exchange<D>,
  options: AdapterOptions,
  { run, messages }: Pick<Clues, "run"> & { messages?: unknown } = {},
): Promise<Forwarded> {
  const { guarded, asked } = sharedBy(target);
  const standing = isLedger(target) ? scope?.given : target;
  // Nothing will be looked for in a replay that stands for every session, or in a bound one with no wrapped tools.
  if (standing?.isReplay || (session === target && guarded.size === 0)) return converse(session, exchange, options);
  const { onEvent, dialect } = exchange;
  const asker = { run, userText: userTextHash(messages), session, scope };
  const events: unknown[] = [];
  const hear: typeof onEvent = (event, readTool) => {
    events.push(event);
    return onEvent?.(event, readTool);
  };
  const noting = converse(session, { ...exchange, onEvent: onEvent && hear }, options).then((forwarded) => {
    asked.note(asker, forwarded.thread, callsOf(parseResponse(dialect, forwarded.last.response).content));
    return forwarded;
  });
  if (onEvent) asked.noteStream({ asker, events, done: noting.catch(() => undefined) });
  return noting;
}
