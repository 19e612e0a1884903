// What becomes of the recorded turns that a caller's request does not hold.
import { type KnownTurn, messagesIn } from "@runledger/projections";
import type { Aligner, Pair } from "./align.ts";

/** What is known of a request besides its history. */
export interface RequestFacts {
  /** The caller has asked the ledger to supply the history, so what it leaves out stays. */
  supplied: boolean;
  /** The request branches off for a purpose of its own, such as a summary, so its missing turns are not rewound. */
  aside: boolean;
  /** The tools with which its agent passes the conversation to another. */
  handoffs?: readonly string[];
  /** Its client has replaced part of the history by a summary. */
  compacts: boolean;
  /** The place of a message that it is known to reword. */
  edited?: number;
  /** It is known to ask for another answer to a message, whatever notes it adds after that. */
  regenerates?: boolean;
  /** The ids of the calls that it is known to leave out on purpose. */
  droppedCalls?: readonly string[];
  /** Whether a tool is guarded, and so would record its start. Without this, no step is handed back. */
  isGuarded?(name: string): boolean;
  /** A turn is unfinished only if a guarded tool has run in it. Any other is simply asked again. */
  onlyGuarded?: boolean;
}

export interface Departures {
  omitted: KnownTurn[];
  removed: KnownTurn[];
  rewindTo?: number;
  /** The steps of an unfinished turn that we send for the caller, and the one that it must take up itself. */
  resumed: KnownTurn[];
  handBack?: KnownTurn;
}

export function isFinalAnswer(turn: KnownTurn): boolean {
  return turn.role === "assistant" && turn.slots.length === 0 && !turn.interrupted;
}

function isSpoken(turn: KnownTurn): boolean {
  return isFinalAnswer(turn) || (turn.role === "user" && turn.fromCaller === true);
}

function awaitsApproval({ slots }: KnownTurn): boolean {
  return slots.some(({ guarded, result, declined }) => guarded === "gated" && !result && !declined);
}

export function handsOff({ recorded }: KnownTurn, handoffs: readonly string[] = []): boolean {
  return recorded.calls?.some(({ name }) => handoffs.includes(name)) === true;
}

export function departuresOf(aligner: Aligner, pairs: readonly Pair[], facts: RequestFacts): Departures {
  if (facts.edited !== undefined) return { omitted: [], removed: [], resumed: [], rewindTo: facts.edited - 1 };
  const { sent, known } = aligner;
  const [lastSent = -1, lastKnown = -1] = pairs.at(-1) ?? [];
  const addsMore = lastSent < sent.length - 1 || pairs.length === 0;
  // The next agent's filter may have left a handoff out, but the way back to that agent still leads through it.
  const isOnTheWay = (turn: KnownTurn): boolean => !addsMore && handsOff(turn, facts.handoffs);
  const rest = known.slice(lastKnown + 1).filter((turn) => !turn.omitted || isOnTheWay(turn));
  const isDropped = ({ recorded }: KnownTurn): boolean =>
    recorded.calls?.some(({ id }) => id !== undefined && facts.droppedCalls?.includes(id)) === true;
  // A run ends where it waits for approval, so a request without that step is of a new run.
  const dropped = addsMore || rest.some(isSpoken) || rest.some(awaitsApproval) ? [] : rest.filter(isDropped);
  const others = rest.filter((turn) => !dropped.includes(turn));
  const ending = endingOf(aligner, lastKnown, others, addsMore, facts);
  ending.omitted.push(...dropped);
  if (facts.supplied) return ending;

  const matched = new Set(pairs.map(([, at]) => at));
  let own: KnownTurn[] = [];
  let spokenBefore = 0;
  for (const [at, turn] of known.slice(0, lastKnown + 1).entries()) {
    if (matched.has(at)) {
      spokenBefore += turn.role === "system" ? 0 : 1;
      own = [];
    } else if (!turn.omitted && (aligner.isHidden(turn) || turn.resumed)) own.push(turn);
    else if (!turn.omitted) {
      // Turns missing from the start, or just after the first message, were dropped by a sliding window. Later ones
      // were deleted.
      const isDeleted =
        spokenBefore > 1 && !facts.compacts && (isFinalAnswer(turn) || turn.fromCaller) && turn.slots.length === 0;
      (isDeleted ? ending.removed : ending.omitted).push(turn);
      if (turn.role === "assistant") ending.omitted.push(...own.splice(0));
    }
  }
  return ending;
}

/**
 * The fate of the `rest`, the turns after the last that the request holds. `addsMore` if the request goes on in other
 * words.
 */
function endingOf(
  aligner: Aligner,
  lastKnown: number,
  rest: KnownTurn[],
  addsMore: boolean,
  facts: RequestFacts,
): Departures {
  const { supplied, aside, compacts } = facts;
  const none: Departures = { omitted: [], removed: [], resumed: [] };
  const replacesAnswer = facts.regenerates && rest.some(({ role, slots }) => role === "assistant" && !slots.length);
  if (supplied && addsMore && !replacesAnswer) return none;
  const theirs = rest.filter((turn) => !aligner.isHidden(turn) && !turn.resumed);
  const steps = theirs.filter(({ role }) => role === "assistant");
  const others = supplied ? [] : theirs.filter(({ role }) => role !== "assistant");
  if (!addsMore && !aside && !rest.some(isSpoken) && rest.some((turn) => hasRun(aligner, turn, facts))) {
    const at = steps.findIndex((step) => canHandBack(aligner, step, facts));
    return { ...none, omitted: others, resumed: steps.slice(0, at === -1 ? undefined : at), handBack: steps[at] };
  }
  if (compacts) return { ...none, omitted: rest };
  const first = rest.find((turn) => isSpoken(turn) || turn.role === "assistant" || turn.fromCaller);
  const goesBack = replacesAnswer || rest.some(isSpoken) || (!addsMore && steps.length > 0);
  if (!first || !goesBack) return { ...none, omitted: steps.length > 0 ? rest : others };

  const toSeq = (first.place ?? first.seq) - 1;
  const leaving = new Set(rest.slice(rest.indexOf(first)));
  const before = supplied ? [] : rest.filter((turn) => !leaving.has(turn));
  // A rewind goes by seq, and a message that was put in later may have to stay.
  const staysAfter = aligner.known
    .slice(0, lastKnown + 1)
    .some((turn) => messagesIn(turn).some(({ seq }) => seq > toSeq));
  return { ...none, omitted: before, ...(aside || staysAfter ? { removed: [...leaving] } : { rewindTo: toSeq }) };
}

/** Whether a tool of the caller's has run in this step, or awaits approval. Asking again would run it again. */
function hasRun(aligner: Aligner, { recorded, slots }: KnownTurn, { onlyGuarded }: RequestFacts): boolean {
  return aligner
    .visible(recorded.calls)
    .some(({ index }) => slots[index]?.guarded || (!onlyGuarded && slots[index]?.result));
}

/** A step can go back to its caller if that runs none of its tools a second time. */
function canHandBack(aligner: Aligner, step: KnownTurn, { isGuarded, handoffs }: RequestFacts): boolean {
  if (!isGuarded || step.fromCaller || step.interrupted || step.recorded.fingerprint === undefined) return false;
  return aligner.visible(step.recorded.calls).every(({ name, index }) => {
    const { guarded, result } = step.slots[index] ?? {};
    return guarded || handoffs?.includes(name) || (isGuarded(name) && !result);
  });
}
