import type { SessionReader } from "@runledger/engine";
import {
  type CallFingerprint,
  type Fingerprints,
  type KnownTurn,
  placeOf,
  turnsFrom,
  type View,
} from "@runledger/projections";
import { Aligner, type Pair } from "./align.ts";
import { isFinalAnswer } from "./departures.ts";
import { recognised } from "./erased.ts";
import { idsOf, type MessageIds, namedTurns } from "./message-ids.ts";
import { isResultOf, readNameFor, type SentMessage, type SentRequest, type SentTurn } from "./request.ts";

/** A request beside a conversation, as that stood at `seq`. */
export interface Matched {
  aligner: Aligner;
  matches: Pair[];
  state: Fingerprints;
  view: View;
  seq: number;
  /** The first seq that the next request will have to be matched against. */
  from: number;
  /** The place of the message that the request rewords, as its id shows. The conversation goes back to before it. */
  edited?: number;
  /** An id shows that the request asks for another answer to a message. */
  regenerates?: boolean;
}

/** A request is matched to choose its thread, and again to be recorded there, usually with no event in between. */
const lastMatch = new WeakMap<SentRequest, { uid: string; matched: Matched }>();

/** Matches a request with a session's conversation. It records nothing. */
export async function matchRequest(
  reader: SessionReader,
  request: SentRequest,
  supplied: boolean,
  messageIds?: MessageIds,
): Promise<Matched> {
  const { log } = reader;
  // The transcript is read second, so an event that comes in between makes the append conflict.
  const { state, seq } = await reader.fingerprints();
  const last = supplied ? undefined : lastMatch.get(request);
  if (last?.uid === log.uid && last.matched.seq === seq) return last.matched;
  const { view } = await reader.transcript();
  const readTool = readNameFor(request, view.config);
  const turnsSince = async (from: number): Promise<KnownTurn[]> =>
    recognised(
      request,
      from < (state.from ?? Infinity) ? (await turnsFrom(log, from, seq)).turns : state.turns,
      state.erased,
    );
  if (!supplied) {
    const aligner = new Aligner(request.turns, await turnsSince(1), readTool);
    const matched = { aligner, matches: aligner.matches(), state, view, seq, from: 1 };
    lastMatch.set(request, { uid: log.uid, matched });
    return matched;
  }

  // A request of new messages can overlap only the current turn, unless it includes older answers.
  const ids = idsOf(request, messageIds);
  const current = turnStart(view);
  const named = await namedTurns(reader, request, ids, turnsSince, current);
  const opening = named.turns?.[0];
  const start = opening ? placeOf(opening) : (state.from ?? current ?? seq + 1);
  let found = overlapOf(request, named.turns ?? (await turnsSince(start)), readTool, named.isResent);
  const firstMatch = found.matches[0]?.[0] ?? Infinity;
  const isAnswer = ({ message }: SentTurn): boolean => message.role === "assistant";
  if (!named.turns && start > 1 && found.aligner.sent.slice(0, firstMatch).some(isAnswer))
    found = overlapOf(request, await turnsSince(1), readTool, named.isResent);
  const [at = 0, to = -1] = found.matches[0] ?? [];
  const first = found.aligner.known[to];
  const from = first
    ? Math.min(placeOf(first), !opening && found.aligner.sent[at]?.message.role === "user" ? Infinity : start)
    : seq + 1;
  return { ...found, state, view, seq, from, edited: named.edited, regenerates: named.regenerates };
}

/** The place of the first of the user's latest messages. */
function turnStart({ checkpoint, items }: View): number | undefined {
  const all = [...(checkpoint?.kept ?? []), ...items];
  const latest = all.findLastIndex(({ kind }) => kind === "user");
  const first = all[all.slice(0, Math.max(latest, 0)).findLastIndex(({ kind }) => kind === "step") + 1];
  return first && placeOf(first);
}

/** The turns that a request of new messages repeats: a framework's run so far, or a request that is sent again. */
function overlapOf(
  request: SentRequest,
  known: KnownTurn[],
  readTool: string | undefined,
  isKnownResent?: boolean,
): Pick<Matched, "aligner" | "matches"> {
  const aligner = new Aligner(withTheirStep(request.turns, known, readTool), known, readTool);
  const { sent } = aligner;
  const matches = aligner.matches();
  const lastAnswer = matches.findLastIndex(([at]) => sent[at]?.message.role === "assistant");
  if (lastAnswer !== -1) return { aligner, matches };
  // Words that were answered are new when they are said again.
  const isResent = matches.length === sent.length && !known.slice((matches.at(-1)?.[1] ?? 0) + 1).some(isFinalAnswer);
  return { aligner, matches: (isKnownResent ?? isResent) ? matches : [] };
}

/** Puts the results that open a request with the recorded step that they belong to. */
function withTheirStep(turns: readonly SentTurn[], known: readonly KnownTurn[], readTool?: string): SentTurn[] {
  const [first] = turns;
  const answers = (result: SentMessage, call: CallFingerprint): boolean =>
    call.name !== readTool && isResultOf(result, call);
  const step =
    first?.message.role === "tool" &&
    known.findLast(({ recorded }) => recorded.calls?.some((call) => answers(first.message, call)));
  if (!step) return [...turns];
  const { fingerprint = "", calls = [] } = step.revised ?? step.recorded;
  const results: SentTurn["results"] = calls.map(() => undefined);
  const rest = turns.filter(({ message }) => {
    const at =
      message.role === "tool" ? calls.findIndex((call, index) => !results[index] && answers(message, call)) : -1;
    if (at !== -1) results[at] = message;
    return at === -1;
  });
  return [{ message: { role: "assistant", fingerprint, calls }, results }, ...rest];
}
