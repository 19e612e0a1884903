import {
  type CallPart,
  callsOf,
  type EventType,
  type NewEvent,
  prepareEvent,
  quote,
  RunledgerError,
} from "@runledger/events";
import type { Appended, AppendOptions, Draft, Receipt, SessionLog } from "@runledger/ledger";
import type { Transcript } from "@runledger/projections";
import type { Engine, Live } from "../engine.ts";
import type { Notice } from "../notices.ts";
import { retryConflicts } from "./conflicts.ts";
import { announce } from "./follow.ts";
import { publishAppend } from "./telemetry.ts";

type Decider = (transcript: Transcript) => NewEvent<EventType>[] | Promise<NewEvent<EventType>[]>;

function callsIn({ type, payload }: NewEvent<EventType>): CallPart[] {
  return type === "model.responded" ? callsOf(payload.content) : [];
}

/** One session's way into the ledger, and its transcript. */
export class Journal {
  readonly engine: Engine;
  readonly log: SessionLog;
  readonly live: Live;
  readonly #actor: string | undefined;
  readonly #noticed = new Set<string>();
  readonly #unredacted = new WeakMap<Draft, CallPart[]>();

  constructor(engine: Engine, log: SessionLog, actor?: string) {
    this.#actor = actor;
    this.engine = engine;
    this.log = log;
    this.live = engine.live(log);
  }

  transcript(): Promise<Transcript> {
    return this.engine.transcript(this.log);
  }

  /** Redacts, validates and serialises an event. `path` names it in errors. */
  prepare(event: NewEvent<EventType>, path: string): Draft {
    const redacted = this.engine.redactor.event(event);
    const draft = prepareEvent(redacted, path);
    if (redacted !== event && callsIn(redacted).some((call) => call.redacted))
      this.#unredacted.set(draft, callsIn(event));
    return draft;
  }

  /** Stores drafts as they are: whoever made them has seen to their redaction. */
  async append(drafts: readonly Draft[], options?: AppendOptions): Promise<Appended> {
    const actor = this.#actor;
    const signed = actor === undefined ? drafts : drafts.map((draft) => ({ ...draft, actor }));
    const startedMs = performance.now();
    const appended = await this.log.append(signed, options);
    if (!appended.repeated) publishAppend(drafts, performance.now() - startedMs);
    for (const [index, draft] of drafts.entries()) {
      const [calls, receipt] = [this.#unredacted.get(draft), appended.events[index]];
      if (draft.type === "model.responded" && receipt)
        this.live.lastAnswer = { id: receipt.id, structure: draft.structure };
      if (calls && receipt) this.live.unredacted = { eventId: receipt.id, calls };
    }
    announce(this.log);
    this.engine.wake(this.log);
    return appended;
  }

  async record(events: readonly NewEvent<EventType>[], options?: AppendOptions): Promise<Appended> {
    return this.append(
      // A planner's checkpoint is made of recorded text, and of a summary that was redacted before it was measured.
      events.map((event) =>
        event.type === "context.compacted" ? prepareEvent(event, event.type) : this.prepare(event, event.type),
      ),
      options,
    );
  }

  /** Gives the receipt of `event`. What follows from it goes in the same batch. */
  async recordOne(event: NewEvent, ...consequences: NewEvent[]): Promise<Receipt> {
    const [receipt] = (await this.record([event, ...consequences])).events;
    if (!receipt) throw new Error("an append gave no receipt");
    return receipt;
  }

  /** The same actor's way into another session. */
  on(log: SessionLog): Journal {
    return log === this.log ? this : new Journal(this.engine, log, this.#actor);
  }

  refuseIfCalling(): void {
    if (this.live.calling) throw this.busy();
  }

  busy(): RunledgerError {
    const message = `Session ${quote(this.log.name)} is already calling a model. Wait for that call, or fork it.`;
    return new RunledgerError("session_busy", message);
  }

  /** Passes a notice on, unless the same one has been before. */
  noticeOnce(level: Notice["level"], code: string, message: string): void {
    if (this.#noticed.has(message)) return;
    this.#noticed.add(message);
    this.engine.notify({ level, code, session: this.log.name, message });
  }

  /**
   * Appends what `decide` makes of the transcript, with no event in between: if one comes, it decides again. It may
   * decide on nothing. This is how a rule about state holds between processes without a lock.
   */
  decide(decide: Decider): Promise<Appended | undefined> {
    return this.live.deciding.run(() =>
      retryConflicts(async () => {
        const transcript = await this.transcript();
        const events = await decide(transcript);
        return events.length === 0 ? undefined : this.record(events, { expectedSeq: transcript.at.seq });
      }),
    );
  }
}
