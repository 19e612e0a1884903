// A session cut into steps, which can be compared with another's whatever their seqs and ids.
import { isUnreadable, lineOf, type Reading } from "@runledger/conversation";
import { type CallRef, callsOf, type EventOf, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { answeringModel, fingerprintOf, inputFingerprint, modelName } from "@runledger/projections";
import type { CallOutcome, Hidden } from "./schemas.ts";
import { messageText, toolTexts } from "./texts.ts";

/** Something that was said or set. Its text is not kept, and is read from the ledger again if it is shown. */
export interface Said {
  seq: number;
  /** For what is hidden it names the event, so that it equals only the very same one, which a fork inherits. */
  fingerprint: string;
  hidden?: Hidden;
}

export interface Message extends Said {
  kind: "message" | "answer" | "result" | "history";
  label: string;
  /** Where it is among the steps. Unlike a seq, it is the same in two runs that say the same. */
  position: string;
  /** The message that it rewords, or the first that it rewinds. */
  replaces?: Message;
  /** For a result that came after a later answer, its call. */
  call?: Call;
}

/** Its fingerprint is that of its arguments. */
export interface Call extends Said {
  step: number;
  index: number;
  tool: string | null;
  /** The `tool.started` event, if the tool got something other than what the model wrote. */
  inputSeq?: number;
  /** As it stood at the next answer. */
  outcome: CallOutcome;
  result?: Said;
  /** What came of it after that. */
  late?: Pick<Call, "outcome" | "result">;
}

export interface Model extends Said {
  name: string;
  isConfigured?: boolean;
}

interface Settings {
  system?: Said;
  tools?: Said;
  model?: Model;
}

/** An answer, with what led up to it and its calls. The last step of a session has no answer. */
export interface Step extends Settings {
  messages: Message[];
  answer?: Message;
  calls: Call[];
}

const ARCHIVE_REF = /(?<=ledger:\/\/archive\/)[0-9A-Z]{26}/g;

export class Steps {
  readonly #log: SessionLog;
  #step: Step = { messages: [], calls: [] };
  readonly all: Step[] = [this.#step];
  readonly byPosition = new Map<string, Message>();
  /** The latest wording of each message. */
  readonly #bySeq = new Map<number, Message>();
  readonly #byEventId = new Map<string, Message>();
  readonly #calls = new Map<string, Call[]>();
  readonly #withoutResult = new Set<Call>();
  #hasRequest = false;

  constructor(log: SessionLog) {
    this.#log = log;
  }

  add(reading: Reading): void {
    if (isUnreadable(reading)) this.#addUnreadable(reading.seq);
    else if (!("purpose" in reading.payload && reading.payload.purpose === "summary")) this.#addEvent(reading);
  }

  #addEvent(event: RuntimeEvent): void {
    switch (event.type) {
      case "session.configured":
        this.#configure(event);
        break;
      case "user.message":
        this.#addMessage(event, "user message");
        break;
      case "system.message":
        this.#addMessage(event, "system message");
        break;
      case "message.revised":
        this.#revise(event);
        break;
      case "model.requested":
        this.#request(event);
        break;
      case "model.responded":
        this.#answer(event);
        break;
      case "tool.started":
        this.#start(event);
        break;
      case "approval.resolved": {
        const call = this.#callAt(event.payload.call);
        if (!call || !this.#withoutResult.has(call)) break;
        this.#settle(call, { outcome: event.payload.approved ? "none" : "not-run" });
        break;
      }
      case "tool.finished":
        this.#finish(event);
        break;
      default:
        this.#edit(event);
    }
  }

  /** A ref holds an event id, which is new in every run, so it is compared by what it names. */
  #withoutIds(text: string): string {
    return text.replace(ARCHIVE_REF, (id) => this.#byEventId.get(id)?.fingerprint ?? id);
  }

  #said({ seq, erased, hash }: RuntimeEvent, text: string): Said {
    if (erased) return { seq, fingerprint: hash, hidden: "erased" };
    return { seq, fingerprint: fingerprintOf(this.#withoutIds(text)) };
  }

  #remember(message: Message, eventId?: string): Message {
    this.byPosition.set(message.position, message);
    this.#bySeq.set(message.seq, message);
    if (eventId) this.#byEventId.set(eventId, message);
    return message;
  }

  #push(message: Omit<Message, "position">, eventId?: string): Message {
    const { messages } = this.#step;
    const placed = this.#remember({ ...message, position: `${this.all.length} message ${messages.length}` }, eventId);
    messages.push(placed);
    return placed;
  }

  /** `where` says which other message it is about. */
  #addMessage(event: RuntimeEvent, label: string, where = ""): Message {
    return this.#push({ ...this.#said(event, `${where}\n${messageText(event)}`), kind: "message", label }, event.id);
  }

  #addUnreadable(seq: number): void {
    const said: Said = { seq, fingerprint: `${this.#log.ownerOf(seq)} ${seq}`, hidden: "damaged" };
    this.#push({ ...said, kind: "message", label: "event" });
    // It may be the result of any call that lacks one.
    for (const call of this.#withoutResult) this.#settle(call, { outcome: "damaged", result: said });
    this.#withoutResult.clear();
  }

  #configure(event: EventOf<"session.configured">): void {
    const { system, tools, model } = event.payload;
    const setting = (text: string): Said | undefined => (text || event.erased ? this.#said(event, text) : undefined);
    // An erased event does not say which settings it held.
    if (system !== undefined || event.erased) this.#step.system = setting(messageText(event));
    if (tools || event.erased) this.#step.tools = setting(toolTexts(tools).join("\n"));
    if (model === null) this.#step.model = undefined;
    else if (model) this.#step.model = { seq: event.seq, fingerprint: model, name: model, isConfigured: true };
  }

  #useModel(seq: number, name: string | undefined): void {
    if (name && name !== this.#step.model?.name) this.#step.model = { seq, fingerprint: name, name };
  }

  #request(event: EventOf<"model.requested">): void {
    const name = modelName(event.payload.params.model);
    this.#hasRequest = name !== undefined;
    this.#useModel(event.seq, name);
    if (!event.payload.unfitted) return;
    const said = this.#said(event, messageText(event));
    const isRetry = said.fingerprint === this.#step.messages.at(-1)?.fingerprint;
    if (!isRetry) this.#push({ ...said, kind: "message", label: "request" });
  }

  #answer(event: EventOf<"model.responded">): void {
    const step = this.#step;
    if (!this.#hasRequest) this.#useModel(event.seq, answeringModel(event));
    this.#hasRequest = false;
    const said = this.#said(event, messageText(event));
    const position = `${this.all.length} answer`;
    step.answer = this.#remember({ ...said, kind: "answer", label: "answer", position }, event.id);
    step.calls = callsOf(event.payload.content).map(({ name, arguments: input }, index) => ({
      seq: event.seq,
      tool: event.erased ? null : name,
      fingerprint: event.erased ? `${event.hash} ${index}` : this.#inputFingerprint(input),
      hidden: said.hidden,
      step: this.all.length - 1,
      index,
      outcome: "none",
    }));
    for (const call of step.calls) this.#withoutResult.add(call);
    if (step.calls.length > 0) this.#calls.set(event.id, step.calls);
    this.#step = { system: step.system, tools: step.tools, model: step.model, messages: [], calls: [] };
    this.all.push(this.#step);
  }

  #inputFingerprint(input: string): string {
    return inputFingerprint(this.#withoutIds(input));
  }

  #callAt(ref: CallRef | null): Call | undefined {
    return ref ? this.#calls.get(ref.eventId)?.[ref.index] : undefined;
  }

  #isLate(call: Call): boolean {
    return call.step < this.all.length - 2;
  }

  #settle(call: Call, state: Pick<Call, "outcome" | "result">): void {
    if (this.#isLate(call)) call.late = state;
    else Object.assign(call, state);
  }

  #start(event: EventOf<"tool.started">): void {
    const { name, input } = event.payload;
    const call = this.#callAt(event.payload.call);
    if (!call) return;
    if (this.#withoutResult.has(call)) this.#settle(call, { outcome: "unknown" });
    if (call.hidden || this.#isLate(call)) return;
    if (name !== undefined) call.tool = name;
    if (input !== undefined) Object.assign(call, { fingerprint: this.#inputFingerprint(input), inputSeq: event.seq });
    if (event.erased) Object.assign(call, { fingerprint: event.hash, hidden: "erased" });
  }

  #finish(event: EventOf<"tool.finished">): void {
    const { outcome } = event.payload;
    const call = this.#callAt(event.payload.call);
    if (!call) {
      this.#addMessage(event, `result without a call (${outcome})`);
      return;
    }
    const result = this.#said(event, messageText(event));
    this.#withoutResult.delete(call);
    this.#settle(call, { outcome, result });
    const position = `${call.step + 1} result ${call.index}`;
    // The model is told of a late result where it came, so that is where it is compared.
    if (this.#isLate(call)) this.#addMessage(event, `late result (${outcome})`, position).call = call;
    else this.#remember({ ...result, kind: "result", label: "result", position }, event.id);
  }

  #revise(event: EventOf<"message.revised">): void {
    const { role, replaces, before, outcome } = event.payload;
    const target = this.#messageFrom(replaces ?? before ?? event.seq, event.seq);
    const label = `${replaces ? "reworded" : "inserted"} ${role === "tool" ? "result" : `${role} message`}`;
    const message = this.#addMessage(event, label, `${target?.position} ${outcome}`);
    if (!replaces) return;
    message.replaces = target;
    this.#bySeq.set(replaces, message);
  }

  /** The first message in a range of seqs. */
  #messageFrom(from: number, to: number): Message | undefined {
    for (let seq = from; seq <= to; seq++) if (this.#bySeq.has(seq)) return this.#bySeq.get(seq);
    return undefined;
  }

  /** What a caller or a person takes out of the conversation. Our prunes and checkpoints change nothing that was said. */
  #edit({ seq, type, payload }: RuntimeEvent): void {
    const at = (from: number): string | undefined => this.#messageFrom(from, seq)?.position;
    const push = (label: string, what: unknown, replaces?: Message): Message =>
      this.#push({ seq, kind: "history", label, fingerprint: `${type} ${JSON.stringify(what)}`, replaces });
    if (type === "context.rewound")
      push(`rewind to #${payload.toSeq}`, at(payload.toSeq + 1), this.#messageFrom(payload.toSeq + 1, seq));
    if (type === "context.excluded") push(`exclusion of #${payload.seq}`, at(payload.seq));
    if (type === "context.reverted" && this.#bySeq.get(payload.seq)?.kind === "history")
      push(`undo of #${payload.seq}`, at(payload.seq));
    if (type === "context.revised") {
      const edits = Object.entries(payload).sort();
      const label = edits.map(
        ([how, ranges]) => `${how} ${ranges.map(([from, to]) => `#${from} to #${to}`).join(", ")}`,
      );
      const what = edits.map(([how, ranges]) => [how, ranges.map(([from, to]) => [at(from), at(to)])]);
      push(lineOf(`history: ${label.join("; ")}`), what);
    }
  }
}
