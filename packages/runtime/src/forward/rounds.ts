import { ContextTooLargeError } from "@runledger/context";
import { type CallRef, type JsonObject, quote, RunledgerError } from "@runledger/events";
import { classifyError } from "@runledger/formats";
import type { Planner } from "../context/planner.ts";
import type { Journal } from "../journal/journal.ts";
import { type ModelAnswer, ModelCall } from "../model/call.ts";
import type { Composer } from "./composer.ts";
import { Hold, WITH_REFS, WITHOUT_REFS } from "./hold.ts";
import type { CallerExchange, ForwardOptions, Round } from "./options.ts";

/** A thread, with the code that its session was opened with. */
export interface Conversation {
  journal: Journal;
  name: string;
  planner: Planner;
  /** Answers a call of Read. */
  read(call: CallRef): Promise<unknown>;
}

const MAX_READ_ROUNDS = 8;
/** A router answers 404 when none of its providers takes a request. */
const INVALID_STATUSES = [400, 404, 422];

/** Calls the model, and answers its calls of Read, until it has something for the caller. */
export async function callRounds(
  conversation: Conversation,
  exchange: CallerExchange,
  composer: Composer,
  params: JsonObject,
  { retry, maxReadRounds = MAX_READ_ROUNDS }: ForwardOptions,
): Promise<{ rounds: Round[]; last: Round }> {
  const { journal, planner, name: thread } = conversation;
  const { dialect, signal, onEvent, onRound, onPosition } = exchange;
  const rounds: Round[] = [];
  for (;;) {
    let hold: Hold | undefined;
    const show = (event: unknown): void | Promise<void> => onEvent?.(event, composer.readTool);
    const hear = (event: unknown): void | Promise<void> => {
      const { readTool, holdsRef } = composer;
      if (readTool === undefined) return show(event);
      hold ??= new Hold(dialect, readTool, holdsRef ? WITH_REFS : WITHOUT_REFS, show);
      return hold.push(event);
    };
    const call = (): Promise<ModelAnswer> =>
      new ModelCall(journal, planner, dialect, {
        params,
        retry,
        signal,
        send: exchange.send,
        compose: (view, asked, target) => composer.compose(view, asked, target),
        onRequest: (seq) => onPosition?.({ seq, thread }),
        onEvent: onEvent && hear,
      }).run();
    const answer = await withRepairs(call, composer).catch(async (error: unknown) => {
      // What came of a broken stream is recorded as shown.
      await (signal?.aborted ? hold?.hide() : hold?.release());
      throw error;
    });

    const reads = answer.calls.filter(({ name }) => name === composer.readTool);
    const more = reads.length > 0 && reads.length === answer.calls.length;
    const hidden = more && ((await hold?.hide()) ?? true);
    for (const each of reads) await conversation.read(each);
    if (!hidden) await hold?.release();
    const last = { response: answer.response, hidden, recorded: false };
    if (rounds.push(last) > maxReadRounds && more) {
      throw new RunledgerError(
        "limit_exceeded",
        `The model of session ${quote(journal.log.name)} has called only ${composer.readTool} ${rounds.length} times in a row. Send the request again to let it go on, or raise maxReadRounds.`,
      );
    }
    if (!hidden) await onRound?.(more);
    if (!more) return { rounds, last };
  }
}

/** Tries each repair that may answer a refusal. If none does, the caller gets the refusal of its own request. */
async function withRepairs(call: () => Promise<ModelAnswer>, composer: Composer): Promise<ModelAnswer> {
  let first: { error: unknown } | undefined;
  for (;;) {
    try {
      return await call();
    } catch (error) {
      const { kind, status = 0, message } = classifyError(error instanceof ContextTooLargeError ? error.cause : error);
      if (kind !== "bytes" && !(kind === "other" && INVALID_STATUSES.includes(status))) throw error;
      first ??= { error };
      if (!composer.repair(message)) throw first.error;
    }
  }
}
