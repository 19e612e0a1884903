import { partsOf } from "@runledger/events";
import type { Conversation, RecordedCall, RecordedTurn } from "./conversation.ts";
import { argumentsPrint, hasPrint } from "./prints.ts";
import { isNoResult, isPlaceholder, type SentCall, type SentTurn, visibleCalls } from "./turns.ts";

/** How a caller sends its history: all of it each time, only what is new, or either. */
export type HistoryMode = "auto" | "full" | "new";

/** A caller's turn, and the recorded one that it is. */
export interface Match {
  /** Each of its calls beside the recorded one. */
  calls: [SentCall, RecordedCall][];
  /** The seq of the first result that the caller has changed. */
  editedSeq?: number;
  /** Nothing about it suggests that a later recorded turn would be a better match. */
  exact: boolean;
  /** It can be no other turn. */
  certain: boolean;
}

/** The first turns of a caller's history, found in the conversation. */
export interface Alignment {
  matches: Match[];
  /** The recorded turns after the last that matched. */
  rest: RecordedTurn[];
}

const HIDDEN_ARGUMENT = /"\[\d+ characters archived at ledger:\/\/history\//;

function match(sent: SentTurn, recorded: RecordedTurn, conversation: Conversation): Match | undefined {
  if (sent.message.role !== recorded.role || (sent.standsFor && sent.standsFor !== recorded)) return undefined;
  if (recorded.erased) return matchErased(sent, recorded);
  const visible = recorded.calls.length === sent.calls.length ? recorded.calls : visibleCalls(recorded);
  if (visible.length !== sent.calls.length) return undefined;
  const found: Match = { calls: [], exact: true, certain: sent.standsFor !== undefined };
  if (visible.length === 0) {
    const same =
      found.certain ||
      (recorded.calls.length === 0 && hasPrint(sent, recorded.prints)) ||
      (recorded.role !== "assistant" && isPlaceholderOf(sent, recorded));
    return same ? found : undefined;
  }

  for (const [index, call] of sent.calls.entries()) {
    const own = visible[index];
    if (!own || own.name !== call.name) return undefined;
    // Frameworks fill in defaults and reorder keys, so arguments are compared only where the id cannot decide.
    const known =
      sent.standsFor !== undefined || (own.id !== undefined && own.id === call.id && conversation.isUnique(own.id));
    if (!known && !hasArguments(call, own) && !HIDDEN_ARGUMENT.test(call.arguments)) return undefined;
    const { result } = call;
    const last = own.results.at(-1);
    const differs = result && last?.print !== undefined && !hasPrint(result, [last.print]);
    if (differs && !isPlaceholder(result) && !isNoResult(result)) {
      found.editedSeq = Math.min(found.editedSeq ?? Infinity, own.results[0]?.seq ?? last.seq);
    }
    found.certain ||= known;
    found.exact &&= found.editedSeq === undefined && !last?.unknown && (own.id === undefined || own.id === call.id);
    found.calls.push([call, own]);
  }
  return found;
}

function hasArguments({ arguments: text, redactedArguments }: SentCall, own: RecordedCall): boolean {
  if (own.argumentsPrint === argumentsPrint(text)) return true;
  return redactedArguments !== undefined && own.argumentsPrint === argumentsPrint(redactedArguments());
}

/** An erased turn could be any of its shape. But an input that nothing answers yet is what the user has just said. */
function matchErased(sent: SentTurn, recorded: RecordedTurn): Match | undefined {
  const isNew = !sent.answered && sent.message.role !== "assistant" && !recorded.prints.includes(sent.print);
  if (isNew || sent.calls.length > recorded.calls.length || (sent.calls.length === 0) !== (recorded.calls.length === 0))
    return undefined;
  const calls = sent.calls.flatMap((call, index): Match["calls"] => {
    const own = recorded.calls[index];
    return own ? [[call, own]] : [];
  });
  return { calls, exact: false, certain: sent.standsFor !== undefined };
}

function isPlaceholderOf({ message }: SentTurn, { id }: RecordedTurn): boolean {
  return (
    partsOf(message.content).some((part) => part.type === "text" && part.text.includes(id)) && isPlaceholder(message)
  );
}

/** Whether a caller would have been given this turn as an answer. */
function isAnswer(turn: RecordedTurn): boolean {
  return turn.role === "assistant" && (turn.calls.length === 0 || turn.calls.some(({ internal }) => !internal));
}

function countAnswers(sent: readonly SentTurn[]): number {
  return sent.filter(({ message }) => message.role === "assistant").length;
}

/** Matches turns in order from `start`, passing over recorded ones that a caller may leave out. */
function alignFrom(start: number, sent: readonly SentTurn[], conversation: Conversation): Alignment {
  const { turns } = conversation;
  const answers = turns.flatMap((turn, at) => (at >= start && isAnswer(turn) ? [at] : []));
  const matches: Match[] = [];
  let next = start;
  let hasLostSteps = false;
  let answersLeft = countAnswers(sent);
  for (const turn of sent) {
    // A look-alike is no better a match if it leaves too few recorded answers for those that the caller has yet to show.
    const latest = answers[answers.length - answersLeft] ?? -1;
    if (turn.message.role === "assistant") answersLeft--;
    let best: [Match, number] | undefined;
    for (let at = next, recorded = turns[at]; recorded; recorded = turns[++at]) {
      const found = match(turn, recorded, conversation);
      const better = found?.exact || (found?.editedSeq === undefined && best?.[0].editedSeq !== undefined);
      if (found && (!best || found.certain || (better && at <= latest))) best = [found, at];
      if (!recorded.omittable || best?.[0].exact || best?.[0].certain) break;
    }
    if (!best) break;
    if (turn.message.role === "user") hasLostSteps = false;
    else hasLostSteps ||= turns.slice(next, best[1]).some(isAnswer);
    // A caller that has lost steps answers the open one, however like an old one it is. One step behind, it is a retry.
    if (turn === sent.at(-1) && !best[0].certain && (hasLostSteps || best[1] < (answers.at(-2) ?? 0)))
      best = openStep(turn, best[1], conversation) ?? best;
    matches.push(best[0]);
    next = best[1] + 1;
    if (best[0].editedSeq !== undefined) break;
  }
  return { matches, rest: turns.slice(next) };
}

/** The last step, if it still waits for results, `sent` could be it, and only steps lie between `from` and it. */
function openStep(sent: SentTurn, from: number, conversation: Conversation): [Match, number] | undefined {
  const { turns } = conversation;
  const at = turns.findLastIndex(isAnswer);
  const step = turns[at];
  const onlySteps = turns.slice(from, at).every(({ omittable }) => omittable);
  const found = step && onlySteps ? match(sent, step, conversation) : undefined;
  return found?.exact && found.calls.some(([{ result }, { results }]) => result && results.length === 0)
    ? [found, at]
    : undefined;
}

/** Whether the caller's history leads up to the end of the conversation, and so only adds to it. */
export function reachesEnd({ matches, rest }: Alignment): boolean {
  return matches.at(-1)?.editedSeq === undefined && rest.every(({ omittable }) => omittable);
}

/** Finds where a caller's history belongs in the conversation. With no `rest`, all of it that did not match is new. */
export function align(sent: readonly SentTurn[], conversation: Conversation, mode: HistoryMode): Alignment {
  const { turns } = conversation;
  const [first] = sent;
  const allNew: Alignment = { matches: [], rest: [] };
  if (!first) return allNew;
  const whole = alignFrom(0, sent, conversation);
  const fits = whole.matches.length > 0 && reachesEnd(whole);
  const opensWithAnswer = first.message.role === "assistant";
  if (mode === "full" || (fits && !opensWithAnswer)) return whole;

  // The caller may have sent only the end of the history: what is new, or a window of the last messages.
  const quotesModel = ({ matches }: Alignment): boolean =>
    sent.slice(0, matches.length).some(({ message }) => message.role === "assistant");
  let best = whole;
  let repeats = false;
  let partial = fits ? whole : undefined;
  for (let start = turns.length - 1; start > 0; start--) {
    const recorded = turns[start];
    if (!recorded || !match(first, recorded, conversation)) continue;
    const window = alignFrom(start, sent, conversation);
    if (reachesEnd(window)) {
      // Where messages repeat, an earlier start may account for answers that this one would record again.
      if (countAnswers(sent.slice(window.matches.length)) === 0) return window;
      if (window.matches.length > (partial?.matches.length ?? 0)) partial = window;
    }
    repeats ||= !turns.slice(0, start).every(({ omittable }) => omittable);
    if (quotesModel(window) && window.matches.length > best.matches.length) best = window;
  }
  if (partial) return partial;
  if (mode === "new") return allNew;
  // It neither starts as the session did nor holds any of it, so it is no edit of it.
  const isForeign = (turn: SentTurn): boolean => !turns.some((recorded) => match(turn, recorded, conversation));
  if (opensWithAnswer && turns[0]?.role !== "assistant" && sent.every(isForeign)) return allNew;
  // With none of the model's words in it, it is new unless it starts as the session did, and that start never recurs.
  const onlyInput = sent.every(({ message }) => message.role !== "assistant");
  repeats ||= !conversation.isResent && saysAgain(sent, whole);
  return onlyInput && (whole.matches.length === 0 || repeats) ? allNew : best;
}

/** The opening words, several turns on, are more likely said again than a wish to undo all those turns. */
function saysAgain(sent: readonly SentTurn[], { matches, rest }: Alignment): boolean {
  const answered = rest.findIndex(isAnswer);
  return matches.length === sent.length && answered !== -1 && rest.slice(answered).some(isCallersWords);
}

function isCallersWords({ role, fromCaller }: RecordedTurn): boolean {
  return role === "user" && fromCaller;
}
