import { NO_RESULT, refReadBy } from "@runledger/context";
import {
  type CallPart,
  type ContentPart,
  callsOf,
  type EventOf,
  type Native,
  type OpaquePart,
  type Part,
  partsOf,
  type RuntimeEvent,
  spokenText,
} from "@runledger/events";
import { objectOf, presentFields } from "@runledger/formats";
import { CALLER } from "@runledger/projections";
import type { Message } from "@runledger/runtime";
import type { Omissions } from "../outcome.ts";
import { isErasedNote } from "./erased-notes.ts";
import type { Facts } from "./facts.ts";
import type { Answer, Input, Result, Turn } from "./turns.ts";

const NOT_RUN = ["This call was not run:", NO_RESULT.waiting];

/** Puts a session's messages in the order of its conversation, each result with its call. */
export class TurnList {
  readonly #facts: Facts;
  readonly #omissions: Omissions;
  readonly #excluded: ReadonlySet<string>;
  readonly #turns: Turn[] = [];
  /** By event id. An answer that is left out is here as `undefined`, so that its results go too. */
  readonly #answers = new Map<string, { answer: Answer; isAsked: boolean } | undefined>();
  #nextMark = 0;
  #hasExcluded = false;

  constructor(facts: Facts, omissions: Omissions, excluded: ReadonlySet<string>) {
    this.#facts = facts;
    this.#omissions = omissions;
    this.#excluded = excluded;
  }

  add(message: Message): void {
    const isNote = isErasedNote(message.payload.content) && !("usage" in message.payload);
    const isErased = message.erased || this.#facts.revisions.get(message.seq)?.erased || isNote;
    if (isErased) this.#omissions.add("erased message");
    this.#hasExcluded ||= this.#excluded.has(message.id);
    if (isErased || this.#excluded.has(message.id)) this.leaveOut(message);
    else if (message.type === "tool.finished") this.#result(message);
    else if (message.type === "model.responded") this.#answer(message);
    else this.#input(message);
  }

  /** Takes note of a message that is erased or excluded. */
  leaveOut({ id, type, payload }: RuntimeEvent): void {
    this.#answers.set(id, undefined);
    const ref = type === "tool.finished" ? payload.call : null;
    const slot = ref && this.#answers.get(ref.eventId)?.answer.calls.find(({ index }) => index === ref.index);
    if (slot) slot.isResultRemoved = true;
  }

  finish(): Turn[] {
    this.#marksBefore(Infinity);
    // What a fork inherited may tell of a message that its parent has excluded since.
    return this.#turns.filter((turn) => !(this.#hasExcluded && turn.kind === "checkpoint"));
  }

  #marksBefore(place: number): void {
    const { marks } = this.#facts;
    for (let mark = marks[this.#nextMark]; mark && mark.seq < place; mark = marks[++this.#nextMark])
      this.#turns.push(mark);
  }

  #input(event: EventOf<"user.message" | "system.message">): void {
    const { content, native } = event.payload;
    const injected = "origin" in event.payload && event.payload.origin === "injected";
    const kind = event.type === "user.message" ? "user" : "system";
    const input: Input = { ...this.#facts.recorded(event), kind, content: partsOf(content), injected, native };
    this.#marksBefore(input.place);
    if (this.#takeSummary(input)) this.#turns.push(input);
  }

  #answer(event: EventOf<"model.responded">): void {
    const { content, origin, usage, stopReason, request, native } = event.payload;
    const indexes = this.#facts.revisions.get(event.seq)?.payload.calls;
    const answer: Answer = {
      ...this.#facts.recorded(event),
      kind: "answer",
      content: partsOf(content),
      calls: callsOf(content).map((call, at) => ({
        index: indexes?.[at] ?? at,
        isRead: refReadBy(call) !== undefined,
      })),
      origin,
      usage,
      stopReason,
      native: lastingFields(native),
    };
    this.#answers.set(event.id, { answer, isAsked: request !== undefined && !this.#facts.unfitted.has(request) });
    // Messages that came while the model was answering go after its answer: it has not seen them.
    const isLate = ({ kind, seq }: Turn): boolean =>
      (kind === "user" || kind === "system") && request !== undefined && request < seq && seq < event.seq;
    const late = this.#turns.splice(this.#turns.findLastIndex((turn) => !isLate(turn)) + 1);
    this.#marksBefore(answer.place);
    if (request !== undefined || this.#takeSummary(answer)) this.#turns.push(answer);
    for (const turn of late) this.#turns.push(turn);
  }

  /** Makes a checkpoint of a client's own summary, and tells whether its message has anything else to say. */
  #takeSummary(turn: Input | Answer): boolean {
    const compaction = this.#facts.clientSummaries.get(turn.seq);
    if (!compaction) return true;
    // A client may join its summary with instructions and the next prompt.
    const texts = turn.content.flatMap((part) => (part.type === "text" ? [part] : []));
    const held = (turn.content as Part[]).find(isCompaction) ?? texts.sort((a, b) => b.text.length - a.text.length)[0];
    if (!held) return true;
    const { seq, place, time, inherited } = turn;
    const state = held.type === "opaque" ? { origin: { api: held.dialect }, items: [held.data] } : undefined;
    const summary = held.text ?? "";
    const { covers } = compaction;
    // Unlike our own, a client's summary does not lapse when a message that it may tell of is removed.
    if (!this.#facts.hasRemovalBefore(compaction.seq))
      this.#turns.push({ seq, place, time, inherited, kind: "checkpoint", summary, state, covers, keep: [] });
    turn.content = turn.content.filter((part) => part !== held) as ContentPart[];
    return turn.content.length > 0;
  }

  #result(event: EventOf<"tool.finished">): void {
    const { call: ref, content, name, native } = event.payload;
    const revision = this.#facts.revisions.get(event.seq);
    const outcome = revision?.payload.outcome ?? event.payload.outcome;
    const isRefusal = outcome === "not-run" && NOT_RUN.some((words) => spokenText(content).startsWith(words));
    const isNotice = revision ? revision.actor !== CALLER : outcome === "unknown" || isRefusal;
    const recorded = this.#facts.recorded(event);
    const result: Result = { ...recorded, kind: "result", content: partsOf(content), outcome, name, native, isNotice };
    const holder = ref ? this.#answers.get(ref.eventId) : undefined;
    const at = holder?.answer.calls.findIndex(({ index }) => index === ref?.index) ?? -1;
    const [slot, call] = [holder?.answer.calls[at], callsOf(holder?.answer.content ?? [])[at]];
    if (ref && !(holder && slot && call)) {
      this.#omissions.add("result of a removed call");
      return;
    }
    if (slot && call && holder?.isAsked) slot.isRead ||= this.#isFailedRead(call, result);
    if (slot?.isRead && (this.#hasExcluded || this.#facts.isOvertaken(event.seq))) {
      this.#omissions.add("Read result that may hold removed text");
    } else if (slot && (slot.result?.isNotice ?? true)) slot.result = result;
    else {
      this.#marksBefore(result.place);
      this.#turns.push(result);
    }
  }

  /** A call of our Read that names no ref is known only by its failure. One that works has read an application's resource. */
  #isFailedRead({ name }: CallPart, { seq, outcome }: Result): boolean {
    return outcome !== "ok" && name === this.#facts.readToolAt(seq);
  }
}

/** Whether a part is a provider's own summary of the conversation. */
function isCompaction(part: Part): part is OpaquePart {
  return part.type === "opaque" && objectOf(part.data).type === "compaction";
}

/** Those of an answer's own fields that go back to a provider. The rest is its response's envelope. */
function lastingFields(native: Native | undefined): Native | undefined {
  if (!native) return undefined;
  const { name, reasoning_details, providerOptions, stop_reason } = native.fields;
  const paused = stop_reason === "pause_turn" ? stop_reason : undefined;
  const fields = presentFields({ name, reasoning_details, providerOptions, stop_reason: paused });
  return fields && { ...native, fields };
}
