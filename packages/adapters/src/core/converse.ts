import type { Dialect } from "@runledger/events";
import type { CallNames, RetryOptions, Session, SyncOptions } from "@runledger/runtime";
import type { CallerExchange, Forwarded, ForwardOptions } from "@runledger/runtime/forward";
import { checkNames } from "./names.ts";
import { throwIfStopped } from "./state.ts";

/** What every adapter takes. */
export interface AdapterOptions extends Pick<SyncOptions, "history">, CallNames {
  retry?: RetryOptions;
  /** How often in a row the model may answer with nothing but calls of Read. The default is 8. */
  maxReadRounds?: number;
  /** Keys to keep out of the ledger if a provider's error repeats them, for a model that does not reveal its own. */
  secrets?: readonly string[];
}

/** One request of a caller's, in any framework. */
export interface Exchange<D extends Dialect>
  extends CallerExchange<D>,
    Pick<ForwardOptions, "secrets" | "client" | "side"> {
  /** What this one call says. It overrides the adapter's options. */
  call?: CallNames;
}

export type Conversed = Forwarded;

/** Goes between the texts of two rounds, where the caller would get them as one. */
export const ROUND_BREAK = "\n\n";

/** Records a caller's request, sends it with the context's edits, and answers the model's calls of Read. */
export async function converse<D extends Dialect>(
  session: Session,
  { call = {}, client, side, secrets = [], ...exchange }: Exchange<D>,
  options: AdapterOptions = {},
): Promise<Conversed> {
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
    session: call.session ?? options.session,
    thread: call.thread ?? options.thread,
    requestId: call.requestId ?? options.requestId,
    expectedSeq: call.expectedSeq ?? options.expectedSeq,
  });
}
