import { readToolName } from "@runledger/context";
import { type CallRef, callsOf, type EventOf, interpret, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { Config } from "@runledger/projections";
import { argumentsPrint, contentPrint, Printer, wordsOf } from "./prints.ts";

/** The actor of the events that were taken from a caller's request. */
export const CALLER = "caller";

export interface RecordedCall extends CallRef {
  id?: string;
  name: string;
  argumentsPrint: string;
  /** A call of the Read tool that we added, which an adapter answers without the caller seeing it. */
  internal: boolean;
  /** It went through `runTool`, so the ledger knows its outcome better than any caller. */
  guarded: boolean;
  /** Approval was asked for, so it runs through `runTool` or not at all. */
  gated?: true;
  /** Its results, oldest first. A result that did not come from a caller has no print. */
  results: { seq: number; print?: string; unknown: boolean }[];
}

export interface RecordedTurn {
  role: "user" | "system" | "assistant";
  id: string;
  seq: number;
  /** An answer that followed rounds of Read reaches the caller joined to them, so it has a second print. */
  prints: string[];
  calls: RecordedCall[];
  /** A caller's history can lack it without that being an edit. */
  omittable: boolean;
  fromCaller: boolean;
  /** What it said is unknown, so whatever a caller resends in its place is taken for it, and not recorded again. */
  erased?: true;
}

/** A session's whole conversation, as prints. It is kept in memory, and reads each event once. */
export class Conversation {
  seq = 0;
  turns: RecordedTurn[] = [];
  config: Config = {};
  /** The tools that have been run through `runTool`. */
  readonly guardedTools = new Set<string>();
  /** Where each checkpoint that has not been rewound ends. */
  checkpoints: number[] = [];
  /** A request to this process has held one of the model's answers, so its caller keeps a history. */
  isResent = false;
  readonly printer = new Printer();
  readonly #idUses = new Map<string, number>();
  readonly #steps = new Map<string, RecordedTurn>();
  readonly #rewinds = new Map<number, "standing" | "undone">();
  #erasureSeq = 0;
  #wordsBefore = "";

  /** Whether only one call has had this provider id. */
  isUnique(id: string): boolean {
    return this.#idUses.get(id) === 1;
  }

  async catchUp(log: SessionLog): Promise<void> {
    const head = await log.head();
    while (this.seq < head.seq) {
      for await (const page of log.follow(this.seq + 1, head)) {
        if (!page.every((raw) => this.#take(raw.seq, interpret(raw, log.name), head.seq))) break;
      }
    }
  }

  /** `false` if the event undoes a rewind or erases, so that the conversation has to be read again from its start. */
  #take(seq: number, event: RuntimeEvent | undefined, headSeq: number): boolean {
    if (event?.type === "context.reverted" && this.#rewinds.get(event.payload.seq) === "standing") {
      this.#rewinds.set(event.payload.seq, "undone");
      return this.#startAgain();
    }
    if (event?.type === "payload.erased" && seq > this.#erasureSeq) {
      this.#erasureSeq = headSeq;
      return this.#startAgain();
    }
    if (event) this.#apply(event);
    this.seq = seq;
    return true;
  }

  #startAgain(): false {
    this.#idUses.clear();
    this.#steps.clear();
    [this.seq, this.turns, this.checkpoints, this.config, this.#wordsBefore] = [0, [], [], {}, ""];
    return false;
  }

  #apply(event: RuntimeEvent): void {
    const { seq } = event;
    const fromCaller = event.actor === CALLER || event.imported === true;
    switch (event.type) {
      case "session.configured":
        this.config = { ...this.config, ...event.payload };
        return;
      case "user.message":
      case "system.message": {
        const role = event.type === "user.message" ? "user" : "system";
        this.turns.push({
          role,
          id: event.id,
          seq,
          prints: [contentPrint(event.payload.content)],
          calls: [],
          omittable: !fromCaller || event.erased === true,
          fromCaller,
          erased: event.erased,
        });
        this.#wordsBefore = "";
        return;
      }
      case "model.responded":
        if (event.payload.purpose !== "summary") this.#addAnswer(event, fromCaller);
        return;
      case "tool.started":
      case "tool.finished":
        this.#addOutcome(event, fromCaller);
        return;
      case "approval.requested": {
        const call = this.#callAt(event.payload.call);
        if (call) call.gated = true;
        return;
      }
      case "context.compacted":
        this.checkpoints.push(event.payload.throughSeq);
        return;
      case "context.rewound":
        if (this.#rewinds.get(seq) !== "undone") this.#rewind(event);
        return;
      default:
    }
  }

  #addAnswer({ id: eventId, seq, erased, payload }: EventOf<"model.responded">, fromCaller: boolean): void {
    const read = readToolName(this.config);
    const calls = callsOf(payload.content).map(({ id, name, arguments: text }, index): RecordedCall => {
      if (id !== undefined) this.#idUses.set(id, (this.#idUses.get(id) ?? 0) + 1);
      return {
        eventId,
        index,
        id,
        name,
        argumentsPrint: argumentsPrint(text),
        internal: name === read,
        guarded: false,
        results: [],
      };
    });
    const words = wordsOf(payload.content);
    const joined = this.#wordsBefore + words;
    const interrupted = payload.stopReason === "aborted" || payload.stopReason === "error";
    // Many applications keep only what the user and the model said, and none of the steps between.
    const omittable = calls.length > 0 || interrupted || words === "" || erased === true;
    const turn: RecordedTurn = {
      role: "assistant",
      id: eventId,
      seq,
      prints: [contentPrint(words), contentPrint(joined)],
      calls,
      omittable,
      fromCaller,
      erased,
    };
    this.turns.push(turn);
    if (calls.length > 0) this.#steps.set(eventId, turn);
    this.#wordsBefore = calls.length > 0 && calls.every(({ internal }) => internal) ? joined : "";
  }

  #callAt({ eventId, index }: CallRef): RecordedCall | undefined {
    return this.#steps.get(eventId)?.calls[index];
  }

  #addOutcome(event: EventOf<"tool.started" | "tool.finished">, fromCaller: boolean): void {
    const call = event.payload.call && this.#callAt(event.payload.call);
    if (!call) return;
    if (event.type === "tool.started") {
      call.guarded = true;
      this.guardedTools.add(call.name);
    } else {
      const { content, outcome } = event.payload;
      call.results.push({
        seq: event.seq,
        print: fromCaller && !event.erased ? contentPrint(content) : undefined,
        unknown: outcome === "unknown",
      });
    }
  }

  #rewind({ seq, payload: { toSeq } }: EventOf<"context.rewound">): void {
    this.#rewinds.set(seq, "standing");
    this.turns = this.turns.filter((turn) => turn.seq <= toSeq);
    this.checkpoints = this.checkpoints.filter((throughSeq) => throughSeq <= toSeq);
    for (const call of this.turns.flatMap((turn) => turn.calls))
      call.results = call.results.filter((each) => each.seq <= toSeq);
    this.#wordsBefore = "";
  }
}
