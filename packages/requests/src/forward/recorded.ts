// Answering a caller from the ledger, and refusing a request whose `expectedSeq` is out of date.

import { eventAt, type SessionReader } from "@runledger/engine";
import { callsOf, type EventOf, interpret, mediaOf, partsOf, quote, RunledgerError } from "@runledger/events";
import { objectOf, recordedEvents, recordedResponse } from "@runledger/formats";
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
  const event = await eventAt(log, seq);
  if (event?.type !== "model.responded") throw new Error(`event ${seq} should be an answer`);
  const request = await eventAt(log, event.payload.request);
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
  exchange: Pick<CallerExchange, "dialect" | "body" | "onEvent" | "onRound">,
): Promise<Round> {
  if (event.erased)
    throw new RunledgerError(
      "erased",
      `The answer at seq ${event.seq} of session ${quote(reader.log.name)} was erased.`,
    );
  const media = await reader.mediaOf(mediaOf(event), event.seq);
  const content = partsOf(event.payload.content).filter((part) => part.type !== "call" || part.name !== readTool);
  const response = recordedResponse(exchange.dialect, { ...event.payload, content }, media, objectOf(exchange.body));
  if (exchange.onEvent)
    for (const each of recordedEvents(exchange.dialect, response)) await exchange.onEvent(each, undefined);
  await exchange.onRound?.(false);
  return { response, hidden: false, recorded: true };
}

/** Whether a revision only removes or restores messages after `expectedSeq`. If so, `moves` is updated to match. */
function cancelsOut({ payload }: EventOf<"context.revised">, expectedSeq: number, moves: Set<number>): boolean {
  const { removed = [], restored = [], omitted, reverted } = payload;
  if (omitted || reverted || [...removed, ...restored].some(([from]) => from <= expectedSeq)) return false;
  for (const seq of moves) if (inRanges(removed, seq)) moves.delete(seq);
  for (const [from] of restored) moves.add(from);
  return true;
}

const MOVES = ["user.message", "system.message", "message.revised", "context.revised", "context.rewound"] as const;

/**
 * Throws `conflict` if the conversation has changed since `expectedSeq`. Three things do not count as a change: the
 * answer to the request at that seq, which is the seq that a stream reports; a failed request that this one only
 * `repeats`; and everything up to the step that this request goes on from.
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
    } else if (goesOnFrom(request, event.payload.content)) {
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
