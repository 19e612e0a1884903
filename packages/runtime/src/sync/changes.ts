import { type CallRef, type NewEvent, newId } from "@runledger/events";
import type { Draft } from "@runledger/ledger";
import { MAY_HAVE_RUN } from "../tools/outcome.ts";
import { type Alignment, type HistoryMode, reachesEnd } from "./align.ts";
import { CALLER, type Conversation, type RecordedCall, type RecordedTurn } from "./conversation.ts";
import { contentPrint, hasPrint } from "./prints.ts";
import { isNoResult, type SentTurn, type ToolMessage, visibleCalls } from "./turns.ts";

const UNSEEN = `This call's result never came back, so its outcome is unknown. ${MAY_HAVE_RUN}`;
const UNSEEN_PRINT = contentPrint(UNSEEN);

/** An event to record, and where it came from. */
export type Change = { event: NewEvent } & Pick<Draft, "id" | "imported">;

function change(event: NewEvent, more: Omit<Change, "event"> = {}): Change {
  return { event, ...more };
}

function resultEvent({ eventId, index }: CallRef, name: string, { outcome, content, native }: ToolMessage): NewEvent {
  return {
    type: "tool.finished",
    payload: { call: { eventId, index }, name, outcome, content, native },
    actor: CALLER,
  };
}

function unknownEvent({ eventId, index, name }: RecordedCall): NewEvent {
  return { type: "tool.finished", payload: { call: { eventId, index }, name, outcome: "unknown", content: UNSEEN } };
}

/** The events that bring the conversation to what a caller has sent. */
export function changesFor(
  sent: readonly SentTurn[],
  alignment: Alignment,
  conversation: Conversation,
  mode: HistoryMode,
  now: number,
): Change[] {
  const fresh = sent.slice(alignment.matches.length);
  const toSeq = mode === "new" ? undefined : rewindPoint(sent, alignment);
  const changes: Change[] = [];
  if (toSeq !== undefined) {
    const reason =
      fresh.length > 0 || alignment.matches.at(-1)?.editedSeq
        ? "The caller edited its history."
        : "The caller asked again.";
    changes.push(change({ type: "context.rewound", payload: { toSeq, reason }, actor: CALLER }));
  }

  const stays = ({ seq }: { seq: number }): boolean => seq <= (toSeq ?? Infinity);
  const answered = new Set<RecordedCall>();
  for (const [{ result }, call] of alignment.matches.flatMap(({ calls }) => calls)) {
    const last = call.results.findLast(stays);
    if (!result || isNoResult(result)) continue;
    if (last && (call.guarded || !last.unknown || last.print !== undefined || result.print === UNSEEN_PRINT)) continue;
    // A guarded tool's result would be in the ledger. What a framework says in its place is only that the write failed.
    changes.push(change(call.guarded ? unknownEvent(call) : resultEvent(call, call.name, result)));
    answered.add(call);
  }

  // A tool that the caller runs for itself leaves no start, so a missing result does not show that it did not run.
  const step = conversation.turns.findLast((turn) => turn.role === "assistant" && stays(turn));
  for (const call of step && !step.fromCaller ? step.calls : []) {
    const wouldLeaveStart = call.internal || call.gated || conversation.guardedTools.has(call.name);
    if (!wouldLeaveStart && !answered.has(call) && !call.results.some(stays)) changes.push(change(unknownEvent(call)));
  }
  return [...changes, ...fresh.flatMap((turn) => turnChanges(turn, now))];
}

/** Where the caller's history parts from the conversation, if it does. */
function rewindPoint(sent: readonly SentTurn[], alignment: Alignment): number | undefined {
  const { matches, rest } = alignment;
  const edited = matches.at(-1)?.editedSeq;
  if (edited !== undefined) return edited - 1;
  // What the application appended for itself is not the caller's to take back, unless a turn before it goes.
  const first = rest.find((turn) => turn.fromCaller || turn.role === "assistant");
  if (!first) return undefined;
  const next = sent[matches.length];
  const parts = !reachesEnd(alignment) || (next ? next.message.role === "assistant" : !isResume(sent, rest));
  return parts ? first.seq - 1 : undefined;
}

/**
 * A history that stops short of an unfinished turn is a regeneration, or a caller that crashed and has lost its steps.
 * Going back on tools that have run would run them again, so where they have, the turn goes on.
 */
function isResume(sent: readonly SentTurn[], rest: readonly RecordedTurn[]): boolean {
  const steps = rest.filter(({ role }) => role === "assistant");
  const calls = steps.flatMap((step) => step.calls).filter(({ internal }) => !internal);
  if (steps.every((step) => step.calls.length > 0) && calls.length === 0) return true;
  if (calls.some(({ guarded }) => guarded)) return true;
  return sent.at(-1)?.message.role !== "assistant" && calls.some(({ results }) => results.length > 0);
}

function turnChanges({ message, calls, standsFor }: SentTurn, now: number): Change[] {
  if (standsFor)
    return visibleCalls(standsFor).flatMap((call, index) => {
      const result = calls[index]?.result;
      const isNew = result && !call.guarded && !hasPrint(result, [call.results.at(-1)?.print]);
      return isNew ? [change(resultEvent(call, call.name, result))] : [];
    });
  if (message.role !== "assistant") {
    return [
      change({
        type: `${message.role}.message`,
        payload: { content: message.content, native: message.native },
        actor: CALLER,
      }),
    ];
  }
  // This answer was not given here, so its calls are never run here, and its thinking is bound to another prompt.
  const id = newId(now);
  const answer = change(
    { type: "model.responded", payload: { content: message.content, native: message.native }, actor: CALLER },
    { id, imported: true },
  );
  const results = calls.flatMap(({ name, result }, index) =>
    result ? [change(resultEvent({ eventId: id, index }, name, result), { imported: true })] : [],
  );
  return [answer, ...results];
}
