import { type Dialect, type JsonObject, quote, RunledgerError } from "@runledger/events";
import type { ModelAnswer, RetryOptions, Send, Session, SyncOptions } from "@runledger/runtime";
import { inTurn, throwIfStopped } from "./state.ts";

/** What every adapter takes. */
export interface AdapterOptions extends Pick<SyncOptions, "history"> {
  retry?: RetryOptions;
  /** How often in a row the model may answer with nothing but calls of Read. The default is 8. */
  maxReadRounds?: number;
  /** Keys to keep out of the ledger if a provider's error repeats them, for a model that does not reveal its own. */
  secrets?: readonly string[];
}

/** One request of a caller's, in any framework. */
export interface Exchange<D extends Dialect> extends Pick<SyncOptions, "secrets"> {
  dialect: D;
  /** The request as the caller made it. */
  body: unknown;
  /** Parameters that are not in the body, such as a model that is named in the URL. */
  params?: JsonObject;
  send: Send<D>;
  signal?: AbortSignal;
  /** Hears each round's stream events, with the name of the tool whose calls the caller must not see. */
  onEvent?(event: unknown, readTool: string | undefined): void | Promise<void>;
  /** Told that a round has ended, and whether the caller's answer goes on in another. */
  onRound?(more: boolean): void | Promise<void>;
}

export interface Conversed {
  /** Each answer that it took. All but the last hold nothing but calls of `readTool`, which have been answered. */
  rounds: ModelAnswer[];
  last: ModelAnswer;
  readTool: string | undefined;
}

/** Goes between the texts of two rounds, where the caller would get them as one. */
export const ROUND_BREAK = "\n\n";

const MAX_READ_ROUNDS = 8;

/** Records a caller's request, calls the model, and answers its calls of Read until it has something for the caller. */
export function converse<D extends Dialect>(
  session: Session,
  exchange: Exchange<D>,
  options: AdapterOptions = {},
): Promise<Conversed> {
  const { dialect, send, signal, onEvent, onRound } = exchange;
  const { history, retry, maxReadRounds = MAX_READ_ROUNDS } = options;
  const secrets = [...(exchange.secrets ?? []), ...(options.secrets ?? [])];
  // A client that gave up on a request may send the next before the first has been recorded as aborted.
  return inTurn(session, async () => {
    throwIfStopped(session);
    signal?.throwIfAborted();
    const { readTool, ...synced } = await session.sync(dialect, exchange.body, { history, secrets });
    const params = { ...synced.params, ...exchange.params };
    const rounds: ModelAnswer[] = [];
    for (;;) {
      const last = await session.callModel(dialect, send, {
        params,
        retry,
        signal,
        onEvent: onEvent && ((event) => onEvent(event, readTool)),
      });
      rounds.push(last);
      const reads = last.calls.filter(({ name }) => name === readTool);
      for (const call of reads) await session.runTool(call, () => undefined);
      const more = reads.length > 0 && reads.length === last.calls.length;
      if (more && rounds.length > maxReadRounds) {
        throw new RunledgerError(
          "limit_exceeded",
          `The model of session ${quote(session.id)} has called only ${readTool} ${rounds.length} times in a row. Send the request again to let it go on, or raise maxReadRounds.`,
        );
      }
      await onRound?.(more);
      if (!more) return { rounds, last, readTool };
    }
  });
}
