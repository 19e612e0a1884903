// Which of a session's conversations a request belongs to. This decides where it is recorded, and never what is sent.

import { hasRunningTools } from "@runledger/agent";
import { findThread, MAIN_THREAD, type SessionWriter } from "@runledger/engine";
import type { Part } from "@runledger/events";
import { objectOf } from "@runledger/formats";
import { type KnownTurn, type View, wordingOf, wordsOf } from "@runledger/projections";
import type { CallerExchange, ForwardOptions } from "../forward/options.ts";
import type { Aligner, Pair } from "../history/align.ts";
import { handsOff } from "../history/departures.ts";
import { matchRequest } from "../history/match.ts";
import { warnOfNewOnly } from "../history/new-only.ts";
import { sameAgent, sameSystem } from "../history/prompt.ts";
import { declaresTools, type SentRequest } from "../history/request.ts";
import { asksForSummary, summaryQuote } from "../history/summaries.ts";
import { requestState } from "../state.ts";
import type { Threads } from "./threads.ts";

export interface ChosenThread {
  thread: SessionWriter;
  /** The thread has just been forked for this request. */
  forked?: boolean;
}

/** How well a request matches one conversation. */
interface ThreadMatch {
  thread: SessionWriter;
  view: View;
  /** How many turns they share, and how many the conversation has. */
  shared: number;
  turns: number;
  sharesAnswer: boolean;
  /** Whether the conversation has an answer, and whether the request holds its latest, and the question too. */
  isAnswered: boolean;
  holdsLatest: boolean;
  isUpToDate: boolean;
  /** The request holds nothing that the conversation lacks, or nothing but results of its latest step. */
  repeats: boolean;
  sameAgent: boolean;
  /** It quotes the conversation to another agent that has no tools, as a request for a title does. */
  isAbout: boolean;
  /** It goes on from the latest question with an answer in other words: an edited one, or one joined to its prefill. */
  rewordsAnswer: boolean;
  /** It is on another branch than the conversation, which has changed branches before. */
  isRival: boolean;
}

/** How many unnamed threads are searched for a request that holds answers, and for one that does not. */
const SEARCHED_THREADS = 64;
const SEARCHED_FOR_OPENING = 8;
/** A fork replays its parent. Above this many turns, that pays only if the request shares at least half of them. */
const CHEAP_FORK_TURNS = 200;
/** `isMainTaken` if another process is known to be driving the main conversation. */
export async function chooseThread(
  threads: Threads,
  request: SentRequest,
  options: ForwardOptions,
  { handoffs, classifies, mayGuard }: CallerExchange,
  isMainTaken: boolean,
): Promise<ChosenThread> {
  const { root } = threads;
  const { history, client, expectedSeq } = options;
  // A coding agent always declares its tools, so a request without any is its title, router or summary.
  const isSide = options.side === true || (client?.isAgent === true && !declaresTools(request));
  const isNamed = client?.isAgent || (options.thread ?? client?.thread ?? expectedSeq) !== undefined;
  // Under `history: "new"` a classifier is not set aside, since it may want the main conversation supplied.
  const judges = (classifies && history !== "new") || (mayGuard && hasTools((await root.transcript()).view));
  const isBeside = !isNamed && (await runsBeside(root, request, judges));
  const given =
    options.thread ?? ((history === "new" && !isBeside) || expectedSeq !== undefined ? MAIN_THREAD : undefined);
  const name = given ?? (isSide ? undefined : client?.thread);
  if (name !== undefined) {
    const found = await findThread(root, name);
    // An agent may ask for a summary without its latest answer, and then go on from that answer. So the summary gets a
    // fork.
    const own = found && given === undefined && asksForSummary(request) ? await matchThread(found, request) : undefined;
    if (own?.sharesAnswer && !own.holdsLatest)
      return { thread: await threads.openUnnamed(options.requestId, found), forked: true };
    const source = found || history === "new" ? undefined : forkSource([await matchThread(root, request)]);
    return { thread: found ?? (await threads.open(name, source)), forked: source !== undefined };
  }

  const main = await matchThread(root, request, handoffs);
  // The other process may be about to record a request with this very id.
  const isVacant = main.turns === 0 && (!isMainTaken || options.requestId !== undefined);
  if (!isSide && !isBeside && (isVacant || (main.isUpToDate && main.sameAgent))) return { thread: root };
  const all = [main];
  const holdsAnswer = request.turns.some(({ message }) => message.role === "assistant");
  const limit = holdsAnswer ? SEARCHED_THREADS : SEARCHED_FOR_OPENING;
  for await (const thread of threads.unnamed(limit, holdsAnswer && options.requestId !== undefined)) {
    const match = await matchThread(thread, request, handoffs);
    all.push(match);
    if (match.isUpToDate && match.sameAgent) break;
  }
  // Side requests and the main conversation quote each other, but a request of one kind never continues the other.
  const candidates = all.slice(isBeside ? 1 : 0).filter(({ thread, view, isUpToDate, isAnswered }) => {
    const isSideThread = thread !== root && (options.side === true || !hasTools(view));
    return isSide ? isSideThread && (isUpToDate || !isAnswered) : !(client?.isAgent && isSideThread);
  });
  const most = Math.max(...all.map(({ shared }) => shared));
  const chosen =
    continued(candidates, options, isSide || isBeside || main.isAbout ? most : 0) ??
    (isSide || isBeside ? undefined : await restarted(request, all, isMainTaken || isInUse(root)));
  if (chosen) return { thread: chosen.thread };
  if (!client?.isAgent) await warnOfNewOnly(root, request);
  const source = forkSource(all);
  return { thread: await threads.openUnnamed(options.requestId, source), forked: source !== undefined };
}

/** Whether a request is that of a guardrail or a subagent, which may quote the whole of the main conversation. */
async function runsBeside(root: SessionWriter, request: SentRequest, classifies = false): Promise<boolean> {
  const { guardedTools } = requestState(root.log);
  const isBusy = request.system !== undefined && (isInUse(root) || hasRunningTools(root.log));
  if (!isBusy && !classifies) return false;
  const { config, items, checkpoint } = (await root.transcript()).view;
  // An empty conversation must not match a request only because neither has a prompt.
  if ((checkpoint || items.length > 0 || config.system) && sameAgent(request, config)) return false;
  if (isBusy) return true;
  const answer = items.findLast(({ kind }) => kind === "step");
  // A conversation that answers in JSON is the classifier's own. An empty one is kept for the agent that has the tools.
  return answer ? !wordsOf(answer.content).startsWith("{") : guardedTools.size > 0;
}

async function matchThread(
  thread: SessionWriter,
  request: SentRequest,
  handoffs?: readonly string[],
): Promise<ThreadMatch> {
  const { aligner, matches: exact, view } = await matchRequest(thread, request, false);
  const { sent, known } = aligner;
  // A turn that is asked again starts with the agent that handed it off, so that agent counts as the same.
  const handedOff = exact.length === sent.length && known.some((turn) => handsOff(turn, handoffs));
  const same = handedOff || sameAgent(request, view.config);
  const matches = exact.length > 0 || same ? withErased(aligner, exact) : exact;
  const matched = new Set(matches.map(([, at]) => at));
  const live = known.flatMap((turn, at) => (turn.omitted || aligner.isHidden(turn) ? [] : [{ role: turn.role, at }]));
  const answer = live.findLast(({ role }) => role === "assistant")?.at;
  const question = live.findLast(({ role, at }) => role === "user" && at < (answer ?? 0))?.at;
  const repeats = matches.length > 0 && matches.length === sent.length;
  const holdsLatest = answer !== undefined && matched.has(answer);
  const losesTools = Boolean(view.config.tools?.length) && !request.tools?.length && !sameSystem(request, view.config);
  return {
    thread,
    view,
    shared: matches.length,
    turns: live.length,
    sharesAnswer: matches.some(([, at]) => known[at]?.role === "assistant"),
    isAnswered: answer !== undefined,
    holdsLatest,
    isUpToDate: holdsLatest && (question === undefined || matched.has(question)),
    repeats,
    sameAgent: same,
    // A handoff changes both the prompt and the tools, but goes on from the latest step.
    isAbout: losesTools && !(holdsLatest && repeats),
    rewordsAnswer: matches.some(([at, to]) => to === question && sent[at + 1]?.message.role === "assistant"),
    isRival: isRival(aligner, matches),
  };
}

/**
 * Two users who share an opening look like one who goes back to an earlier branch. The conversation follows that once.
 * If it went on following, each would undo the other, and both histories would be stored again at every turn.
 */
function isRival(aligner: Aligner, matches: readonly Pair[]): boolean {
  const { sent, known } = aligner;
  const [at = -1, to = -1] = matches.findLast(([index]) => sent[index]?.message.role === "assistant") ?? [];
  const theirs = sent.slice(at + 1).filter(({ message }) => message.role === "assistant");
  const ours = known
    .slice(to + 1)
    .filter((turn) => turn.role === "assistant" && !turn.omitted && !aligner.isHidden(turn));
  const sharesQuestion = matches.some(([index]) => index > at && sent[index]?.message.role === "user");
  const hasSwitched = ours.some(({ revised, fromCaller }) => revised || fromCaller);
  return hasSwitched && !sharesQuestion && theirs.length > 0 && theirs.length < ours.length;
}

/** An erased message matches nothing, and a thread of its own would store and send its words again. */
function withErased(aligner: Aligner, matches: Pair[]): Pair[] {
  const isErased = (turn: KnownTurn | undefined): boolean => turn !== undefined && !wordingOf(turn).fingerprint;
  if (!aligner.known.some(isErased)) return matches;
  const matched = new Set(matches.map(([, at]) => at));
  return aligner.withRewordings(matches).filter(([, at]) => matched.has(at) || isErased(aligner.known[at]));
}

/** Whether a conversation has tools, in its settings or declared by one of its messages. */
function hasTools({ config, checkpoint, items }: View): boolean {
  const declares = (part: Part): boolean => part.type === "opaque" && objectOf(part.data).tools !== undefined;
  return (
    Boolean(config.tools?.length) ||
    [...(checkpoint?.kept ?? []), ...items].some(({ kind, content }) => kind === "system" && content.some(declares))
  );
}

/** The conversation with the longest shared history, of those that the request goes on with or asks again. */
function continued(all: readonly ThreadMatch[], { client }: ForwardOptions, least: number): ThreadMatch | undefined {
  const isAskedAgain = ({ thread, repeats, rewordsAnswer, sameAgent: same, isAnswered }: ThreadMatch): boolean =>
    // Two callers may open with the same words: at the same time, or in a session that nobody has named.
    (repeats || rewordsAnswer) && same && !isInUse(thread) && !(client?.anonymous && isAnswered);
  const rank = ({ shared, sameAgent: same }: ThreadMatch): number => shared * 2 + (same ? 1 : 0);
  const going = all.filter(
    (each) => each.shared >= least && (each.sharesAnswer ? !each.isAbout && !each.isRival : isAskedAgain(each)),
  );
  const withTools = going.filter(({ sameAgent: same, view }) => same && view.config.tools?.length);
  return (withTools.length > 0 ? withTools : going).toSorted((a, b) => rank(b) - rank(a))[0];
}

function isInUse({ log }: SessionWriter): boolean {
  const { forwarding } = requestState(log);
  return forwarding !== undefined && !forwarding.signal?.aborted;
}

/** The conversation that a request starts again: from its summary, or after an opening that was never answered. */
async function restarted(
  request: SentRequest,
  all: readonly ThreadMatch[],
  isMainInUse: boolean,
): Promise<ThreadMatch | undefined> {
  const [main] = all;
  if (main && !main.isAnswered && main.sameAgent && !isMainInUse) return main;
  const quotes = all.flatMap(({ view }) => summaryQuote(view) ?? []);
  if (!quotes.some((quote) => request.units.some(({ text }) => text.includes(quote)))) return undefined;
  const alike = all.filter((each) => each.sameAgent && each.isAnswered);
  const times = await Promise.all(alike.map(async ({ thread }) => (await thread.transcript()).activity.usedAt ?? 0));
  return alike[times.indexOf(Math.max(...times))];
}

/** The conversation to fork a new thread from, so that the messages which they share are stored once. */
function forkSource(all: readonly ThreadMatch[]): SessionWriter | undefined {
  const [best] = all.filter(({ sharesAnswer }) => sharesAnswer).toSorted((a, b) => b.shared - a.shared);
  return best && (best.turns <= CHEAP_FORK_TURNS || best.shared * 2 >= best.turns) ? best.thread : undefined;
}
