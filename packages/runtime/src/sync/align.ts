import type { Conversation, RecordedCall, RecordedTurn } from "./conversation.ts";
import { argumentsPrint } from "./prints.ts";
import type { SentCall, SentTurn } from "./turns.ts";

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
}

/** The first turns of a caller's history, found in the conversation. */
export interface Alignment {
  matches: Match[];
  /** The recorded turns after the last that matched. */
  rest: RecordedTurn[];
}

function match(sent: SentTurn, recorded: RecordedTurn, conversation: Conversation): Match | undefined {
  if (sent.message.role !== recorded.role || (sent.standsFor && sent.standsFor !== recorded)) return undefined;
  const visible =
    recorded.calls.length === sent.calls.length ? recorded.calls : recorded.calls.filter(({ internal }) => !internal);
  if (visible.length !== sent.calls.length) return undefined;
  if (visible.length === 0)
    return recorded.calls.length === 0 && recorded.prints.includes(sent.print) ? { calls: [], exact: true } : undefined;

  const found: Match = { calls: [], exact: true };
  for (const [index, call] of sent.calls.entries()) {
    const own = visible[index];
    if (!own || own.name !== call.name) return undefined;
    // Frameworks fill in defaults and reorder keys, so arguments are compared only where the id cannot decide.
    const known =
      sent.standsFor !== undefined || (own.id !== undefined && own.id === call.id && conversation.isUnique(own.id));
    if (!known && own.argumentsPrint !== argumentsPrint(call.arguments)) return undefined;
    const last = own.results.at(-1);
    if (call.result && last?.print !== undefined && last.print !== call.result.print) {
      found.editedSeq = Math.min(found.editedSeq ?? Infinity, own.results[0]?.seq ?? last.seq);
    }
    found.exact &&= found.editedSeq === undefined && (own.id === undefined || own.id === call.id);
    found.calls.push([call, own]);
  }
  return found;
}

/** Matches turns in order from `start`, passing over recorded ones that a caller may leave out. */
function alignFrom(start: number, sent: readonly SentTurn[], conversation: Conversation): Alignment {
  const { turns } = conversation;
  const matches: Match[] = [];
  let next = start;
  for (const turn of sent) {
    let best: [Match, number] | undefined;
    for (let at = next, recorded = turns[at]; recorded && !best?.[0].exact; recorded = turns[++at]) {
      const found = match(turn, recorded, conversation);
      if (found && (!best || found.exact || (found.editedSeq === undefined && best[0].editedSeq !== undefined)))
        best = [found, at];
      if (!recorded.omittable) break;
    }
    if (!best) break;
    matches.push(best[0]);
    next = best[1] + 1;
    if (best[0].editedSeq !== undefined) break;
  }
  return { matches, rest: turns.slice(next) };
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
  if (mode === "full" || (whole.matches.length > 0 && reachesEnd(whole))) return whole;

  // The caller may have sent only the end of the history: what is new, or a window of the last messages.
  const quotesModel = ({ matches }: Alignment): boolean =>
    sent.slice(0, matches.length).some(({ message }) => message.role === "assistant");
  let best = whole;
  let repeats = false;
  for (let start = turns.length - 1; start > 0; start--) {
    const recorded = turns[start];
    if (!recorded || !match(first, recorded, conversation)) continue;
    const window = alignFrom(start, sent, conversation);
    if (reachesEnd(window)) return window;
    repeats ||= !turns.slice(0, start).every(({ omittable }) => omittable);
    if (quotesModel(window) && window.matches.length > best.matches.length) best = window;
  }
  if (mode === "new") return allNew;
  // With none of the model's words in it, it is new unless it starts as the session did, and that start never recurs.
  const onlyInput = sent.every(({ message }) => message.role !== "assistant");
  return onlyInput && (whole.matches.length === 0 || repeats) ? allNew : best;
}
