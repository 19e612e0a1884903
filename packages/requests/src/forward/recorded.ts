// Answers that a caller gets from the ledger, and requests that it may no longer make.
import type { SessionReader } from "@runledger/engine";
import { callsOf, type EventOf, interpret, mediaOf, partsOf, quote, RunledgerError } from "@runledger/events";
import { recordedEvents, recordedResponse } from "@runledger/formats";
import { inRanges } from "@runledger/projections";
import type { SentRequest } from "../history/request.ts";
import type { CallerExchange, Round } from "./options.ts";
import { goesOnFrom } from "./steps.ts";

/** An answer, and the name under which its request offered Read. */
export interface StoredAnswer {
  event: EventOf<"model.responded">;
  readTool?: string;
}

export async function answerAt({ log }: SessionReader, seq: number): Promise<StoredAnswer> {
  const read = async (at: number | undefined): Promise<ReturnType<typeof interpret>> => {
    const raw = at === undefined ? undefined : await log.event(at);
    return raw && interpret(raw, log.name);
  };
  const event = await read(seq);
  if (event?.type !== "model.responded") throw new Error(`event ${seq} should be an answer`);
  const request = await read(event.payload.request);
  return { event, readTool: request?.type === "model.requested" ? request.payload.caller?.readTool : undefined };
}

/** The answer that a request with this id has had in a thread, unless it got no further than a round of Read. */
export async function answerTo(reader: SessionReader, requestId: string): Promise<StoredAnswer | undefined> {
  const seq = await reader.answerSeq(requestId);
  const answer = seq === undefined ? undefined : await answerAt(reader, seq);
  const calls = callsOf(answer?.event.payload.content ?? []);
  return calls.length > 0 && calls.every(({ name }) => name === answer?.readTool) ? undefined : answer;
}

/** Gives a caller a recorded answer, in the form that it asks for. */
export async function handBack(
  reader: SessionReader,
  { event, readTool }: StoredAnswer,
  exchange: CallerExchange,
): Promise<Round> {
  if (event.erased)
    throw new RunledgerError(
      "erased",
      `The answer at seq ${event.seq} of session ${quote(reader.log.name)} was erased.`,
    );
  const media = await reader.mediaOf(mediaOf(event), event.seq);
  const content = partsOf(event.payload.content).filter((part) => part.type !== "call" || part.name !== readTool);
  const response = recordedResponse(exchange.dialect, { ...event.payload, content }, media);
  if (exchange.onEvent)
    for (const each of recordedEvents(exchange.dialect, response)) await exchange.onEvent(each, undefined);
  await exchange.onRound?.(false);
  return { response, hidden: false, recorded: true };
}

/** Applies to `moves` a revision that only takes out, or brings back, messages that the caller has never seen. */
function cancelsOut({ payload }: EventOf<"context.revised">, expectedSeq: number, moves: Set<number>): boolean {
  const { removed = [], restored = [], omitted, reverted } = payload;
  if (omitted || reverted || [...removed, ...restored].some(([from]) => from <= expectedSeq)) return false;
  for (const seq of moves) if (inRanges(removed, seq)) moves.delete(seq);
  for (const [from] of restored) moves.add(from);
  return true;
}

const MOVES = ["user.message", "system.message", "message.revised", "context.revised", "context.rewound"] as const;

/**
 * Refuses a request whose caller has not seen all of the conversation. A stream's seq is that of its request, so the
 * answer to that one is no news. Nor is a request that failed, to a caller that only `repeats` it, nor all up to
 * the step whose results the request brings.
 */
export async function refuseIfMovedOn(
  { log }: SessionReader,
  expectedSeq: number,
  request: SentRequest | undefined,
  repeats: () => Promise<boolean>,
): Promise<void> {
  const head = await log.head();
  let isAsking = expectedSeq > 0 && (await log.event(expectedSeq))?.type === "model.requested";
  let answered = false;
  const moves = new Set<number>(expectedSeq > head.seq ? [expectedSeq] : []);
  for await (const raw of log.read({ from: expectedSeq + 1, types: [...MOVES, "model.responded"] })) {
    const event = interpret(raw, log.name);
    if (event?.type !== "model.responded") {
      isAsking = false;
      if (event?.type !== "context.revised" || !cancelsOut(event, expectedSeq, moves)) moves.add(raw.seq);
    } else if (goesOnFrom(request, callsOf(event.payload.content))) {
      moves.clear();
      [answered, isAsking] = [false, false];
    } else if (event.payload.purpose !== "summary" && !isAsking && event.payload.stopReason !== "error")
      answered = true;
  }
  if (!answered && (moves.size === 0 || (expectedSeq <= head.seq && (await repeats())))) return;
  throw new RunledgerError(
    "conflict",
    `The conversation of session ${quote(log.name)} is at seq ${head.seq}, and has moved on since seq ${expectedSeq}. Load it again.`,
  );
}
