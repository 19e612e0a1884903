import { type CallPart, callsOf, type EventType, type NewEvent, prepareEvent } from "@runledger/events";
import type { Appended, AppendOptions, Draft, EventLedger, Receipt, SessionLog } from "@runledger/ledger";
import type { Transcript } from "@runledger/projections";
import type { BackgroundTasks } from "../background.ts";
import type { Leases } from "../leases.ts";
import type { Notice } from "../notices.ts";
import { perSession } from "../per-session.ts";
import { Credentials } from "../redaction/credentials.ts";
import type { Redactor } from "../redaction/redactor.ts";
import type { TelemetryOptions } from "../telemetry-options.ts";
import { retryConflicts } from "./conflicts.ts";
import { announce } from "./follow.ts";
import type { SessionQueue, SessionQueues } from "./queue.ts";
import { type ReaderServices, SessionReader } from "./reader.ts";
import { publishAppend } from "./telemetry.ts";

export interface WriterServices extends ReaderServices {
  events: EventLedger;
  leases: Leases;
  queues: SessionQueues;
  background: BackgroundTasks;
  redactor: Redactor;
  telemetry?: TelemetryOptions | false;
  notify(notice: Notice): void;
}

interface SessionState {
  credentials: Credentials;
  /** The answer that this process recorded last, whose calls the next events most likely name. */
  lastAnswer?: { id: string; structure?: string };
  /** The calls of the last answer with redacted arguments, as the model wrote them. They are never stored. */
  unredacted?: { eventId: string; calls: readonly CallPart[] };
}

const stateOf = perSession((): SessionState => ({ credentials: new Credentials() }));

type Decider = (transcript: Transcript) => NewEvent<EventType>[] | Promise<NewEvent<EventType>[]>;

function callsIn({ type, payload }: NewEvent<EventType>): CallPart[] {
  return type === "model.responded" ? callsOf(payload.content) : [];
}

/** Records events in one session, on behalf of one actor. */
export class SessionWriter extends SessionReader {
  /** The ledger that the session is in. */
  readonly events: EventLedger;
  readonly queue: SessionQueue;
  readonly background: BackgroundTasks;
  readonly redactor: Redactor;
  readonly credentials: Credentials;
  readonly #services: WriterServices;
  readonly #state: SessionState;
  readonly #actor: string | undefined;
  readonly #noticed = new Set<string>();
  readonly #unredacted = new WeakMap<Draft, CallPart[]>();

  constructor(services: WriterServices, log: SessionLog, actor?: string) {
    super(services, log);
    this.events = services.events;
    this.queue = services.queues.of(log);
    this.background = services.background;
    this.redactor = services.redactor;
    this.#services = services;
    this.#state = stateOf(log);
    this.credentials = this.#state.credentials;
    this.#actor = actor;
  }

  /** The same actor's writer for another session. */
  on(log: SessionLog): SessionWriter {
    return log === this.log ? this : new SessionWriter(this.#services, log, this.#actor);
  }

  /** The ledger's option of that name. */
  get telemetry(): WriterServices["telemetry"] {
    return this.#services.telemetry;
  }

  get lastAnswer(): SessionState["lastAnswer"] {
    return this.#state.lastAnswer;
  }

  /** An answer's calls as the model wrote them, if this process has just redacted them. */
  unredactedCalls(eventId: string): readonly CallPart[] | undefined {
    const { unredacted } = this.#state;
    return unredacted?.eventId === eventId ? unredacted.calls : undefined;
  }

  /** Redacts, validates and serialises an event. `path` names it in errors. */
  prepare(event: NewEvent<EventType>, path: string): Draft {
    const redacted = this.redactor.event(event);
    const draft = prepareEvent(redacted, path);
    if (redacted !== event && callsIn(redacted).some((call) => call.redacted))
      this.#unredacted.set(draft, callsIn(event));
    return draft;
  }

  /** Stores drafts as they are, so they must be redacted already. */
  async append(drafts: readonly Draft[], options?: AppendOptions): Promise<Appended> {
    const actor = this.#actor;
    const signed = actor === undefined ? drafts : drafts.map((draft) => ({ ...draft, actor }));
    const startedMs = performance.now();
    const appended = await this.log.append(signed, options);
    if (!appended.repeated) publishAppend(drafts, performance.now() - startedMs);
    for (const [index, draft] of drafts.entries()) {
      const [calls, receipt] = [this.#unredacted.get(draft), appended.events[index]];
      if (draft.type === "model.responded" && receipt)
        this.#state.lastAnswer = { id: receipt.id, structure: draft.structure };
      if (calls && receipt) this.#state.unredacted = { eventId: receipt.id, calls };
    }
    announce(this.log);
    this.#services.projections.wake(this.log);
    return appended;
  }

  async record(events: readonly NewEvent<EventType>[], options?: AppendOptions): Promise<Appended> {
    return this.append(
      // A checkpoint is made of recorded text, and of a summary that was redacted before it was measured.
      events.map((event) =>
        event.type === "context.compacted" || event.type === "summary.prepared"
          ? prepareEvent(event, event.type)
          : this.prepare(event, event.type),
      ),
      options,
    );
  }

  /** Gives the receipt of `event`. Its `consequences` go in the same batch. */
  async recordOne(event: NewEvent, ...consequences: NewEvent[]): Promise<Receipt> {
    const [receipt] = (await this.record([event, ...consequences])).events;
    if (!receipt) throw new Error("an append gave no receipt");
    return receipt;
  }

  /**
   * Appends the events that `decide` makes of the transcript, if any. Should another event come first, it decides
   * again. This is how a rule about state holds between processes without a lock. It is an edit, so no edit may call
   * it.
   */
  decide(decide: Decider): Promise<Appended | undefined> {
    return this.queue.run("edit", () =>
      retryConflicts(async () => {
        const transcript = await this.transcript();
        const events = await decide(transcript);
        return events.length === 0 ? undefined : this.record(events, { expectedSeq: transcript.at.seq });
      }),
    );
  }

  /** Runs `work` under the session's lease, which keeps other processes from starting a model or tool call. */
  withLease<T>(work: () => Promise<T>): Promise<T> {
    return this.#services.leases.during(this.log, work);
  }

  /** Throws `session_busy` if another process has taken the lease over. */
  confirmLease(): Promise<void> {
    return this.#services.leases.confirm(this.log);
  }

  notice(level: Notice["level"], code: string, message: string): void {
    this.#services.notify({ level, code, session: this.log.name, message });
  }

  /** Passes a notice on, unless this writer has passed the same one on before. */
  noticeOnce(level: Notice["level"], code: string, message: string): void {
    if (this.#noticed.has(message)) return;
    this.#noticed.add(message);
    this.notice(level, code, message);
  }
}
