// Finds a session's requests and tool runs among its events. It counts the requests that the bill counts.
import { idempotencyKeyOf } from "@runledger/engine";
import { type CallPart, callsOf, type EventOf, type RuntimeEvent, type Trace } from "@runledger/events";
import { branchTimeOf, isCopy, isResent, modelName, supersedes } from "@runledger/projections";
import type { Input } from "../describe/content.ts";
import type { RequestEvents } from "../describe/request.ts";
import type { ToolEvents } from "../describe/tool.ts";

interface Timed {
  /** What its span's id is made from, and the seq of its first event. */
  id: string;
  seq: number;
  trace?: Trace;
  startMs: number;
  endMs: number;
}

/** `added` is what was said since the last answer, for a request whose body is not known. */
export type RequestOperation = Timed & RequestEvents & { type: "request"; added?: Input };
type ToolOperation = Timed & ToolEvents & { type: "tool"; key: string };
export type Operation = RequestOperation | ToolOperation;

/** Takes the events of one session in order, and gives each operation once it is over. */
export class Operations {
  /** When the session's own first and last events happened. */
  firstMs: number | undefined;
  lastMs = 0;
  readonly #uid: string;
  readonly #keepsMessages: boolean;
  readonly #requests = new Map<number, RequestOperation>();
  readonly #runs = new Map<string, ToolOperation>();
  /** The calls that have no outcome yet, each with the time of its answer and an id that outlasts a second import. */
  readonly #calls = new Map<string, { call: CallPart; id: string; startMs: number }>();
  /** The last imported answer and its results, which a later import may replace. */
  #imported: Operation[] = [];
  #replaced: RequestOperation | undefined;
  #added: Input = { messages: [] };
  #model: string | undefined;
  #branchTime: number | undefined;
  #hasSourceTime = false;

  constructor(uid: string, keepsMessages: boolean) {
    this.#uid = uid;
    this.#keepsMessages = keepsMessages;
  }

  take(event: RuntimeEvent): Operation[] {
    if (event.type === "session.configured" && event.payload.model !== undefined)
      this.#model = modelName(event.payload.model);
    // What a fork inherits is its parent's work.
    if (event.session !== this.#uid) return [];
    if (event.type === "session.started") this.#branchTime = branchTimeOf(event);
    const ms = this.#timeOf(event);
    if (this.#keepsMessages) this.#noteMessage(event);
    const ended = this.#ended(event, ms);
    this.firstMs = Math.min(this.firstMs ?? ms, ms);
    this.lastMs = ms;
    return ended;
  }

  /** What is left after the last event. */
  rest(): Operation[] {
    const replaced = this.#replaced ? [this.#replaced] : [];
    return [...replaced, ...this.#imported, ...this.#requests.values(), ...this.#runs.values()];
  }

  /** An imported event without a time of its own did not happen when it was imported, but near the one before. */
  #timeOf({ imported, sourceTime, time }: RuntimeEvent): number {
    if (sourceTime !== undefined && !this.#hasSourceTime) [this.firstMs, this.lastMs] = [sourceTime, sourceTime];
    this.#hasSourceTime ||= sourceTime !== undefined;
    return sourceTime ?? (imported && this.#hasSourceTime ? this.lastMs : time);
  }

  #ended(event: RuntimeEvent, ms: number): Operation[] {
    const { id, seq } = event;
    const at = { id, seq, startMs: ms, endMs: ms };
    switch (event.type) {
      case "model.requested":
        this.#requests.set(seq, { type: "request", ...at, trace: event.payload.trace, requested: event });
        return [];
      case "model.failed":
        return this.#failed(event, at);
      case "model.responded":
        return this.#answered(event, at);
      case "tool.started":
        return this.#started(event, at);
      case "tool.finished":
        return this.#finished(event, at);
      case "context.rewound":
        if (supersedes(event)) this.#supersede(event.payload.toSeq);
        return [];
      default:
        return [];
    }
  }

  #failed(failed: EventOf<"model.failed">, { endMs }: Timed): Operation[] {
    const request = this.#requests.get(failed.payload.request ?? 0);
    if (!request) return [];
    Object.assign(request, { failed, endMs });
    // What the caller was shown of a broken answer follows in the same batch.
    if (failed.batchEnd > failed.seq) return [];
    this.#requests.delete(request.seq);
    return [request];
  }

  #answered(answer: EventOf<"model.responded">, at: Timed): Operation[] {
    const { request: named, purpose, content } = answer.payload;
    const added = this.#added;
    if (purpose !== "summary") this.#added = { messages: [] };
    for (const [index, call] of answer.erased ? [] : callsOf(content).entries()) {
      const id = idempotencyKeyOf({ eventId: this.#replaced?.id ?? answer.id, index });
      this.#calls.set(idempotencyKeyOf({ eventId: answer.id, index }), { call, id, startMs: at.endMs });
    }
    if (isResent(answer) || isCopy(answer, this.#branchTime)) return [];

    // An application that does its own sending does not say which request it is answering.
    const isOwn = named === undefined && !answer.imported && purpose !== "summary";
    const asked = isOwn ? this.#lastUnanswered() : this.#requests.get(named ?? 0);
    if (asked) {
      this.#requests.delete(asked.seq);
      return [{ ...asked, answer, endMs: at.endMs }];
    }
    // It was asked for no earlier than the event before it.
    const implied = { type: "request", ...at, startMs: this.lastMs, added, model: this.#model } as const;
    if (!answer.imported) return [{ ...implied, answer }];
    const settled = this.#imported;
    this.#imported = [{ ...implied, ...this.#replaced, answer, endMs: at.endMs }];
    this.#replaced = undefined;
    return settled;
  }

  #lastUnanswered(): RequestOperation | undefined {
    return [...this.#requests.values()].findLast(
      ({ requested, failed }) => requested?.payload.purpose === "agent" && !failed,
    );
  }

  #started(started: EventOf<"tool.started">, at: Timed): Operation[] {
    const { call, input, trace } = started.payload;
    const key = idempotencyKeyOf(call);
    const open = this.#runs.get(key);
    // A further start either gives the running tool another input, or runs a repeatable one again after a crash.
    if (open && !trace && (started.erased || (input !== undefined && input !== open.starts[0]?.payload.input))) {
      open.starts.push(started);
      return [];
    }
    this.#runs.set(key, { type: "tool", ...at, key, trace, call: this.#calls.get(key)?.call, starts: [started] });
    return open ? [open] : [];
  }

  #finished(finished: EventOf<"tool.finished">, at: Timed): Operation[] {
    const { call, outcome } = finished.payload;
    if (!call) return [];
    const key = idempotencyKeyOf(call);
    const [run, made] = [this.#runs.get(key), this.#calls.get(key)];
    this.#runs.delete(key);
    // A repeatable tool whose outcome is unknown may run again.
    if (outcome !== "unknown" || finished.imported) this.#calls.delete(key);
    if (run) return [{ ...run, finished, endMs: at.endMs }];
    // Any other result without a start was reused, refused or late, or its tool was not guarded.
    if (!finished.imported || outcome === "not-run" || isCopy(finished, this.#branchTime)) return [];
    this.#imported.push({ type: "tool", ...at, ...made, key, starts: [], finished });
    return [];
  }

  /** The reply comes again, now complete. It keeps its span, so that a second export does not count it twice. */
  #supersede(toSeq: number): void {
    this.#replaced = this.#imported.find((each) => each.type === "request");
    this.#imported = this.#imported.filter((each) => each.type === "tool" && each.seq <= toSeq);
  }

  #noteMessage({ type, payload, erased }: RuntimeEvent): void {
    const added = this.#added;
    if (erased) return;
    if (type === "session.configured") added.system = payload.system ?? added.system;
    else if (type === "user.message") added.messages.push({ role: "user", content: payload.content });
    else if (type === "system.message") added.messages.push({ role: "system", content: payload.content });
    else if (type === "tool.finished") {
      const made = payload.call ? this.#calls.get(idempotencyKeyOf(payload.call)) : undefined;
      added.messages.push({ role: "tool", callId: made?.call.id, content: payload.content });
    }
  }
}
