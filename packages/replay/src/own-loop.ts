// A replay of `callModel`. The run keeps its conversation in a session in memory, which stands in for the source.
import {
  adoptPrompt,
  type ModelAnswer,
  resolveTarget,
  type Settings,
  type TargetOptions,
  toolCallsOf,
} from "@runledger/agent";
import { type EventRef, findEvent, type SessionWriter } from "@runledger/engine";
import {
  callsOf,
  type Dialect,
  type EventOf,
  type JsonObject,
  type NewEvent,
  prepareEvent,
  RunledgerError,
  spokenText,
} from "@runledger/events";
import { eventsIn, type Receipt } from "@runledger/ledger";
import type { Session } from "@runledger/runtime";
import { type GivenCall, type GivenCalls, resultEventOf } from "./calls.ts";
import type { Asked } from "./match/progress.ts";
import type { Request } from "./match/request.ts";
import type { Outcome } from "./outcome.ts";
import type { RecordedThread } from "./recording/exchange.ts";
import { INPUT_TYPES, isInput, MessageNames } from "./recording/inputs.ts";

/** Something that the run did, done again in its fork. */
type Redo = (fork: Session) => Promise<unknown>;

/** Gives the run's session the settings that the source had at first, as `ledger.session` gave them then. */
export async function startAs(writer: SessionWriter, { reader, settings, startSeq }: RecordedThread): Promise<void> {
  const system = settings.system === undefined ? undefined : await reader.withMedia(settings.system, startSeq);
  await writer.append([prepareEvent({ type: "session.configured", payload: { ...settings, system } }, "event")]);
}

export class OwnLoop {
  readonly #writer: SessionWriter;
  readonly #main: RecordedThread;
  readonly #calls: GivenCalls;
  readonly #names: MessageNames;
  readonly #recordedNames: MessageNames;
  /** The seq of the last answer in the run's own session, and what the run has done since. */
  #answerSeq = 0;
  #done: Redo[] = [];
  /** All that the run has set. An ignored difference in these holds from the fork on. */
  #settings: Settings = {};

  constructor(writer: SessionWriter, main: RecordedThread, calls: GivenCalls) {
    this.#writer = writer;
    this.#main = main;
    this.#calls = calls;
    this.#names = new MessageNames(writer, 0);
    this.#recordedNames = new MessageNames(main.reader, main.startSeq);
  }

  note(redo: Redo): void {
    this.#done.push(redo);
  }

  noteSettings(settings: Settings): void {
    const given = Object.entries(settings).filter(([, value]) => value !== undefined);
    this.#settings = { ...this.#settings, ...Object.fromEntries(given) };
  }

  /** Events that name a call of the run, with the name that it has in the source and its forks. */
  withSourceCalls(events: readonly NewEvent[]): NewEvent[] {
    return events.map((event) => {
      const call = "call" in event.payload && event.payload.call && this.#calls.get(event.payload.call);
      return call ? ({ ...event, payload: { ...event.payload, call: call.source } } as NewEvent) : event;
    });
  }

  async asked(dialect: Dialect, options: TargetOptions): Promise<Asked> {
    const writer = this.#writer;
    const params = await adoptPrompt(writer, dialect, options.params);
    const { config } = (await writer.transcript()).view;
    const fields = { ...resolveTarget(config, { dialect, params }).params, system: config.system, tools: config.tools };
    const seqs: number[] = [];
    for await (const event of eventsIn(writer.log, { from: this.#answerSeq + 1, types: INPUT_TYPES }))
      if (isInput(event)) seqs.push(event.seq);
    const shared = { historyKey: "messages", leading: [] };
    const got: Request = { ...shared, dialect, fields: fields as JsonObject, ...(await this.#names.unitsOf(seqs)) };
    return {
      couldBe: ({ kind }) => kind === "callModel",
      beside: async ({ kind, thread, dialect, request, prompt, inputs }) => {
        if (kind !== "callModel" || thread !== this.#main) return undefined;
        const recorded = { dialect, fields: { ...request?.params, ...request?.asked, ...prompt }, isPartial: !request };
        return [{ ...shared, ...recorded, ...(await this.#recordedNames.unitsOf(inputs)) }, got];
      },
    };
  }

  /** Adds a recorded answer to the run's conversation. */
  async take(outcome: Outcome, answer: EventOf<"model.responded">): Promise<Omit<ModelAnswer, "response">> {
    const { request = 0, content, ...payload } = answer.payload;
    const { exchange } = outcome;
    const { id, seq } = await copy(this.#writer, "model.responded", {
      ...payload,
      content: await this.#main.reader.withMedia(content, answer.seq),
    });
    [this.#answerSeq, this.#done] = [seq, []];
    this.#calls.add(outcome, id);
    const { config } = (await this.#writer.transcript()).view;
    const { capabilities } = resolveTarget(config, { dialect: exchange.dialect, params: exchange.request?.params });
    const { usage, stopReason = callsOf(content).length > 0 ? "calls" : "end" } = payload;
    const calls = toolCallsOf(id, content, config, capabilities);
    return { id, seq, request, text: spokenText(content), calls, stopReason, usage, actions: [] };
  }

  /** Adds a call's recorded results to the run's conversation, unless it has one. */
  async takeResults(call: GivenCall): Promise<void> {
    if (call.exchange.kind !== "callModel" || (await this.#writer.outcomeSeq(call.ref)) !== undefined) return;
    for (const seq of call.recorded.resultSeqs) {
      const event = await resultEventOf(call, seq);
      if (!event) continue;
      const payload = { ...event.payload, content: await this.#main.reader.withMedia(event.payload.content, seq) };
      await copy(this.#writer, "tool.finished", { ...payload, call: call.ref, reused: undefined });
      this.note((fork) => copy(fork.parts.writer, "tool.finished", payload));
    }
  }

  /** Does in the fork what the run has done since its last answer. */
  async continueIn(fork: Session): Promise<void> {
    await fork.configure(this.#settings);
    for (const redo of this.#done) await redo(fork);
  }

  /** The run's name for one of its messages or edits, which holds in its fork too. */
  async nameOf(target: EventRef): Promise<string | undefined> {
    const { seq } = await findEvent(this.#writer.log, target);
    return (await this.#names.readTo(seq)).nameOf(seq);
  }

  async seqIn(fork: Session, name: string | undefined): Promise<number> {
    const names = await new MessageNames(fork.parts.writer, this.#main.startSeq).readTo(fork.seq);
    return names.seqOf(name) ?? this.#main.startSeq;
  }

  /** What a live run means by `target`, which it may have learned before its fork. */
  async locate(fork: Session, target: EventRef): Promise<EventRef> {
    const { log } = this.#writer;
    if (typeof target === "string")
      return (await log.find(target.replace("ledger://archive/", "")))
        ? this.seqIn(fork, await this.nameOf(target))
        : target;
    if (target > log.seq) return target;
    throw new RunledgerError(
      "invalid_input",
      `Seq ${target} is one event before this replay went live, and another in its fork. Name the event by its id.`,
    );
  }
}

/** What the ledger holds is redacted already, and must not go through the hook again. */
async function copy(
  writer: SessionWriter,
  type: "model.responded" | "tool.finished",
  payload: object,
): Promise<Receipt> {
  const [receipt] = (await writer.append([prepareEvent({ type, payload }, "event")])).events;
  if (!receipt) throw new Error("an append gave no receipt");
  return receipt;
}
