import { HttpError } from "@runledger/agent";
import { eventAt } from "@runledger/engine";
import { type EventOf, RunledgerError } from "@runledger/events";
import { assembleStream } from "@runledger/formats";
import { answerAt, type CallerExchange, type Forwarded, handBack } from "@runledger/requests";
import { erasedError, nameOf } from "./divergence.ts";
import type { Exchange } from "./recording/exchange.ts";

/** What came of a recorded call. With both, a stream showed that much of an answer and then failed. */
export interface Outcome {
  exchange: Exchange;
  answer?: EventOf<"model.responded">;
  /** The name under which its last request offered Read. */
  readTool?: string;
  failure?: Error;
}

export async function outcomeOf(exchange: Exchange): Promise<Outcome> {
  const { thread, answerSeq, failureSeq } = exchange;
  const { event: answer, readTool } = answerSeq === undefined ? {} : await answerAt(thread.reader, answerSeq);
  const failed = await eventAt(thread.reader.log, failureSeq);
  for (const event of [answer, failed]) if (event?.erased) throw erasedError(exchange, event.seq);
  const failure = failed?.type === "model.failed" ? errorOf(failed) : undefined;
  if (answer || failure) return { exchange, answer, readTool, failure };
  return { exchange, failure: refusal(503, `The recording ends before the answer to ${nameOf(exchange)}.`) };
}

function refusal(status: number, message: string, body: unknown = { error: { message } }): HttpError {
  const headers = { "content-type": "application/json" };
  return new HttpError(new Response(null, { status, headers }), typeof body === "string" ? body : JSON.stringify(body));
}

function errorOf({ payload }: EventOf<"model.failed">): Error {
  const { request, message, status = 0, raw } = payload;
  if (request === undefined) return new RunledgerError("context_too_large", message);
  return refusal(status >= 400 && status <= 599 ? status : 502, message, raw);
}

type Listener = Pick<CallerExchange, "dialect" | "body" | "onEvent" | "onRound" | "onPosition" | "signal">;

/** Gives a caller the recorded answer in the form that it asks for, or throws the recorded failure. */
export async function deliver({ exchange, answer, readTool, failure }: Outcome, caller: Listener): Promise<Forwarded> {
  const { reader, name: thread } = exchange.thread;
  const position = { seq: answer?.seq ?? exchange.seq, thread };
  caller.onPosition?.(position);
  if (!answer) throw failure;
  const last = await handBack(reader, { event: answer, readTool }, failure ? withoutEnd(caller) : caller);
  if (failure) throw caller.signal?.aborted ? caller.signal.reason : failure;
  return { rounds: [last], last, readTool: undefined, ...position };
}

/** The events that close a stream would cue its reader to run tools. */
function withoutEnd({ dialect, body, onEvent }: Listener): Listener {
  const stream = assembleStream(dialect);
  let isClosing = false;
  return {
    dialect,
    body,
    onEvent(event, readTool) {
      isClosing ||= stream.push(event) === "end";
      return isClosing ? undefined : onEvent?.(event, readTool);
    },
  };
}
