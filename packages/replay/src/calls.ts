import { changesTo, inputText, MAY_HAVE_RUN, result, type ToolOptions, type ToolResult } from "@runledger/agent";
import { eventAt, idempotencyKeyOf } from "@runledger/engine";
import { type CallPart, type CallRef, callsOf, type EventOf, type Json } from "@runledger/events";
import { inputFingerprint } from "@runledger/projections";
import type { CallQuery } from "@runledger/requests";
import { differs, erasedError } from "./divergence.ts";
import { inValue } from "./match/compare.ts";
import type { Ignored } from "./match/ignore.ts";
import type { Outcome } from "./outcome.ts";
import type { Exchange, RecordedCall, RecordedThread } from "./recording/exchange.ts";

/** A call in an answer that the run has been given. */
export interface GivenCall {
  exchange: Exchange;
  recorded: RecordedCall;
  part: CallPart;
  /** How the source names it, and how the run does. */
  source: CallRef;
  ref: CallRef;
  isClaimed?: boolean;
  /** How often the run has asked for its result, and whether it has decided on its approval. */
  asked: number;
  isDecided?: boolean;
}

/** The calls that a replay has handed out. */
export class GivenCalls {
  readonly #byKey = new Map<string, GivenCall>();
  /** The calls that have had their result, also in an earlier pass over their turn. */
  readonly answered = new Set<RecordedCall>();
  /** Those of each thread's latest answer. */
  readonly #latest = new Map<RecordedThread, GivenCall[]>();

  /** `eventId` is the answer's id in the run. */
  add({ exchange, answer, readTool }: Outcome, eventId = answer?.id ?? ""): void {
    const calls = callsOf(answer?.payload.content ?? []).flatMap((part, index): GivenCall[] => {
      const recorded = exchange.calls[index];
      if (!answer || !recorded || part.name === readTool) return [];
      return [{ exchange, recorded, part, source: { eventId: answer.id, index }, ref: { eventId, index }, asked: 0 }];
    });
    for (const call of calls) this.#byKey.set(idempotencyKeyOf(call.ref), call);
    this.#latest.set(exchange.thread, calls);
  }

  get(ref: CallRef): GivenCall | undefined {
    return this.#byKey.get(idempotencyKeyOf(ref));
  }

  /** The call that a framework means. Of several that look alike, each claim gets the next. */
  find({ name, id, input }: CallQuery, claims: boolean, isLive: boolean): GivenCall | undefined {
    const written = input === undefined ? undefined : inputFingerprint(inputText(input));
    const hasInput = ({ part, recorded }: GivenCall): boolean =>
      inputFingerprint(recorded.input ?? part.arguments) === written;
    const hasId = ({ part }: GivenCall): boolean => id !== undefined && part.id === id;
    const mayBe = (call: GivenCall): boolean =>
      hasId(call) || (call.part.name === name && (id === undefined || call.part.id === undefined || hasInput(call)));
    const rank = (call: GivenCall): number =>
      (hasId(call) ? 4 : 0) + (hasInput(call) ? 2 : 0) + (call.isClaimed ? 0 : 1);
    const latest = [...this.#latest.values()].flat().filter(mayBe);
    // Requests of one thread may be under way at once.
    const all = latest.some((call) => rank(call) > 2)
      ? latest
      : [...latest, ...[...this.#byKey.values()].filter((call) => !call.isClaimed && mayBe(call))];
    // Beside the calls of a live model, a likeness is not enough.
    const isSure = (call: GivenCall): boolean =>
      !call.isClaimed &&
      call.recorded.startedAt !== undefined &&
      hasInput(call) &&
      (hasId(call) || !id || !call.part.id);
    const [best] = (isLive ? all.filter(isSure) : all).sort((a, b) => rank(b) - rank(a));
    if (best && claims) best.isClaimed = true;
    return best;
  }

  /** A call that ran in the recording, and that the run has not asked for. */
  get missing(): GivenCall | undefined {
    return [...this.#byKey.values()].find(
      ({ recorded }) => recorded.startedAt !== undefined && !this.answered.has(recorded),
    );
  }
}

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Throws if a tool would get another input than it did, as when its schema now transforms it. */
export function checkInput({ exchange, recorded, part }: GivenCall, { given }: ToolOptions, ignored: Ignored): void {
  if (recorded.startedAt === undefined) return;
  const [expected, got] = [recorded.input, changesTo(part, given).input].map(
    (input = part.arguments) => parsed(input) ?? input,
  );
  const [first, ...others] = inValue(expected, got, ["input"], ignored);
  if (first) throw differs(exchange, { ...first, what: `the call of ${part.name} that its answer makes` }, others);
}

/** Throws if the run decides otherwise on an approval than was recorded. */
export function checkDecision({ exchange, recorded: { approval }, part }: GivenCall, approved: boolean): void {
  const got = approved ? "approved" : "denied";
  if (approval === undefined || approval === "requested" || approval === got) return;
  throw differs(exchange, {
    path: ["approval"],
    what: `the call of ${part.name} that its answer makes`,
    expected: approval,
    got,
  });
}

/** The result at `seq`. The default is the one that the run was given last: each time it asks, it gets the next. */
export async function resultEventOf(
  { exchange, recorded: { resultSeqs }, asked }: GivenCall,
  seq = resultSeqs[asked - 1] ?? resultSeqs.at(-1),
): Promise<EventOf<"tool.finished"> | undefined> {
  const event = await eventAt(exchange.thread.reader.log, seq);
  if (event?.erased) throw erasedError(exchange, event.seq);
  return event?.type === "tool.finished" ? event : undefined;
}

/** What a call gave when it ran. */
export function resultOf({ payload }: EventOf<"tool.finished">): ToolResult {
  const { outcome, content, json, errorName: name } = payload;
  const given = result(outcome, content);
  if (outcome === "error") return { ...given, error: Object.assign(new Error(given.text), name && { name }) };
  return outcome === "ok" ? { ...given, value: json ? parsed(given.text) : content } : given;
}

const UNKNOWN = `The recording has no result for this call, and a replay does not run it. ${MAY_HAVE_RUN}`;
export const NO_RESULT: ToolResult = result("unknown", UNKNOWN);
