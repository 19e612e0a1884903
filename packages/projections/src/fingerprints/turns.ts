// A conversation as fingerprints. Turns are replaced, never changed, so a reader can keep them during a fold.
import { type CallRef, callsOf, type EventOf, type Part, type RuntimeEvent } from "@runledger/events";
import { inRanges, joinRanges } from "../ranges.ts";
import {
  type CallFingerprint,
  callFingerprints,
  fingerprintOf,
  holdsCompaction,
  messageFingerprint,
  wordsOf,
} from "./fingerprint.ts";

/** The actor of the events that were taken from a caller's request. */
export const CALLER = "caller";

/** One version of a message: as it was first recorded, or as a caller revised it. */
export interface Wording {
  seq: number;
  /** Absent once it is erased. */
  fingerprint?: string;
  /** It was erased, and has its `fingerprint` from the request that it is being matched with. */
  recognised?: true;
  /** The fingerprint of this answer joined to the text of the rounds of Read before it, as a caller may have got it. */
  joined?: string;
  calls?: CallFingerprint[];
  /** It holds a provider's compaction. */
  compacts?: true;
}

export interface KnownMessage {
  seq: number;
  id: string;
  recorded: Wording;
  revised?: Wording;
  /** The caller's last request left it out. */
  omitted?: true;
}

export interface KnownSlot {
  /** It went through `runTool`, so the ledger knows its outcome better than any caller. */
  guarded?: "started" | "gated";
  /** A framework's reviewer has refused it, so what comes as its result is not the tool's. */
  declined?: boolean;
  result?: KnownMessage & { unknown?: true };
}

/** A message, and for an answer the results of its calls. A `tool` turn is a result whose call is not known. */
export interface KnownTurn extends KnownMessage {
  role: "user" | "system" | "assistant" | "tool";
  /** Where it stands among the seqs, if it was put between two messages. */
  place?: number;
  /** One for each call of the answer as it was recorded. */
  slots: KnownSlot[];
  fromCaller?: true;
  /** An answer that was cut short. */
  interrupted?: true;
  /** A step that the caller lost in a crash, and that the ledger adds to its requests. */
  resumed?: true;
}

export interface Turns {
  turns: KnownTurn[];
  /** The words of the latest answers, as long as they have done nothing but read refs. */
  wordsBefore: string;
}

/** Only this many omitted messages are remembered. An older one is stored again if it comes back. */
const MAX_OMITTED = 512;

export function wordingOf(message: KnownMessage): Wording {
  return message.revised ?? message.recorded;
}

export function messagesIn(turn: KnownTurn): KnownMessage[] {
  return [turn, ...turn.slots.flatMap(({ result }) => result ?? [])];
}

function wording({ seq, erased }: RuntimeEvent, role: string, content: string | Part[], indexes?: number[]): Wording {
  const calls = role === "assistant" ? callFingerprints(callsOf(content), indexes) : undefined;
  const fingerprint = erased ? undefined : messageFingerprint(role, content);
  return { seq, fingerprint, calls, ...(holdsCompaction(content) && { compacts: true }) };
}

function turnOf(event: RuntimeEvent, role: KnownTurn["role"], content: string | Part[]): KnownTurn {
  const { seq, id, actor, imported } = event;
  const fromCaller = actor === CALLER || imported ? true : undefined;
  return {
    seq,
    id,
    role,
    recorded: wording(event, role, content),
    slots: callsOf(content).map(() => ({})),
    fromCaller,
  };
}

export function applyToTurns(state: Turns, event: RuntimeEvent): void {
  switch (event.type) {
    case "user.message":
    case "system.message":
      state.turns.push(turnOf(event, event.type === "user.message" ? "user" : "system", event.payload.content));
      state.wordsBefore = "";
      return;
    case "model.responded":
      if (event.payload.purpose !== "summary") addAnswer(state, event);
      return;
    case "tool.started":
      changeSlot(state, event.payload.call, { guarded: "started" });
      return;
    case "approval.requested":
      changeSlot(state, event.payload.call, { guarded: "gated" });
      return;
    case "approval.resolved":
      if (event.payload.via) changeSlot(state, event.payload.call, { declined: !event.payload.approved });
      return;
    case "tool.finished":
      addResult(state, event);
      return;
    case "message.revised":
      revise(state, event);
      return;
    case "context.revised":
      omit(state, event);
      return;
    case "context.rewound":
      rewind(state, event.payload.toSeq);
      return;
    default:
  }
}

function addAnswer(state: Turns, event: EventOf<"model.responded">): void {
  const { content, stopReason, request = event.seq } = event.payload;
  const turn = turnOf(event, "assistant", content);
  const words = state.wordsBefore + wordsOf(content);
  if (state.wordsBefore !== "" && !event.erased) turn.recorded.joined = fingerprintOf(words);
  if (stopReason === "aborted" || stopReason === "error") turn.interrupted = true;
  // Messages that came while the model was answering go after its answer, as in the transcript.
  state.turns.splice(state.turns.findLastIndex((each) => each.role === "assistant" || each.seq < request) + 1, 0, turn);
  const calls = callsOf(content);
  state.wordsBefore = calls.length > 0 && calls.every((call) => /^\s*\{\s*"ref"/.test(call.arguments)) ? words : "";
}

function changeSlot({ turns }: Turns, { eventId, index }: CallRef, change: KnownSlot): boolean {
  const at = turns.findLastIndex(({ id }) => id === eventId);
  const turn = turns[at];
  const slot = turn?.slots[index];
  if (turn && slot) turns[at] = { ...turn, slots: turn.slots.with(index, { ...slot, ...change }) };
  return slot !== undefined;
}

function addResult(state: Turns, event: EventOf<"tool.finished">): void {
  const { call, content, outcome, reused } = event.payload;
  const turn = turnOf(event, "tool", content);
  const { seq, id, recorded } = turn;
  const result = { seq, id, recorded, unknown: outcome === "unknown" ? (true as const) : undefined };
  if (!call || !changeSlot(state, call, { result, ...(reused && { guarded: "started" }) })) state.turns.push(turn);
}

/** Changes each message, a turn or a result, for which `change` gives something. */
function changeMessages(state: Turns, change: (message: KnownMessage) => Partial<KnownMessage> | undefined): void {
  state.turns = state.turns.map((turn) => {
    const [own, results] = [change(turn), turn.slots.map(({ result }) => result && change(result))];
    if (!own && !results.some(Boolean)) return turn;
    const slots = turn.slots.map((slot, at) =>
      slot.result ? { ...slot, result: { ...slot.result, ...results[at] } } : slot,
    );
    return { ...turn, ...own, slots };
  });
}

function revise(state: Turns, event: EventOf<"message.revised">): void {
  const { role, content, replaces, before, answers, place, calls } = event.payload;
  if (replaces !== undefined) {
    const revised = wording(event, role, content, calls);
    changeMessages(state, ({ seq }) => (seq === replaces ? { revised } : undefined));
    return;
  }
  const turn = { ...turnOf(event, role, content), place, fromCaller: true as const };
  const at = state.turns.findLastIndex(({ seq }) => seq === (answers?.[0] ?? before));
  const { seq, id, recorded } = turn;
  if (answers)
    changeSlot(state, { eventId: state.turns[at]?.id ?? "", index: answers[1] }, { result: { seq, id, recorded } });
  else state.turns.splice(Math.max(at, 0), 0, turn);
}

function omit(state: Turns, { payload: { omitted, removed, restored, reverted } }: EventOf<"context.revised">): void {
  const gone = joinRanges(omitted, removed);
  changeMessages(state, ({ seq }) => {
    const change = {
      ...(inRanges(gone, seq) && { omitted: true as const }),
      ...(inRanges(restored, seq) && { omitted: undefined }),
      ...(inRanges(reverted, seq) && { revised: undefined }),
    };
    return Object.keys(change).length > 0 ? change : undefined;
  });
  const forgotten = new Set(state.turns.filter((turn) => turn.omitted).slice(0, -MAX_OMITTED));
  state.turns = state.turns.filter((turn) => !forgotten.has(turn));
}

function rewind(state: Turns, toSeq: number): void {
  state.turns = state.turns.filter((turn) => (turn.place ?? turn.seq) <= toSeq);
  state.wordsBefore = "";
  const at = state.turns.findLastIndex(({ role }) => role === "assistant");
  const step = state.turns[at];
  if (!step) return;
  const slots = step.slots.map((slot) => ((slot.result?.seq ?? 0) > toSeq ? { guarded: slot.guarded } : slot));
  state.turns[at] = { ...step, slots };
}
