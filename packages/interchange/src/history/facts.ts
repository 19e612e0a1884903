import { readToolName } from "@runledger/context";
import {
  type EventOf,
  isJsonObject,
  type JsonObject,
  observes,
  type Payload,
  type RuntimeEvent,
  type ToolDefinition,
} from "@runledger/events";
import { ATIF_NOTES } from "@runledger/formats";
import { inRanges, type Standing, supersedes } from "@runledger/projections";
import type { Session } from "@runledger/runtime";
import { promptOf } from "./erased-notes.ts";
import type { Checkpoint, OtherRequest, Prompt, Recorded } from "./turns.ts";
import type { Merged } from "./unfitted/read.ts";

const TYPES = [
  "session.started",
  "session.configured",
  "model.requested",
  "model.responded",
  "model.failed",
  "context.rewound",
  "message.revised",
  "context.revised",
  "context.compacted",
  "payload.erased",
  "custom",
] as const;

/** What a session's other events say about its messages. */
export class Facts {
  /** The turns that are no messages, in order. */
  marks: (Prompt | Checkpoint | OtherRequest)[] = [];
  /** By a message's seq, the revision that holds its words. */
  readonly revisions = new Map<number, EventOf<"message.revised">>();
  /** By the seq of the message that holds its summary, a client's own compaction. */
  readonly clientSummaries = new Map<number, Pick<Checkpoint, "seq" | "covers">>();
  /** The seqs of the requests that went out untouched. They had no Read. */
  readonly unfitted = new Set<number>();
  /** Every tool that was ever declared, as it last was. */
  readonly earlierTools = new Map<string | undefined, ToolDefinition>();
  config: Payload<"session.configured"> = {};
  /** What the file that it was imported from said of itself. */
  source: { imported?: JsonObject; trajectory?: JsonObject } = {};
  readonly #uid: string;
  readonly #standing: Standing;
  readonly #listed: ReadonlySet<number>;
  readonly #settings: Merged["settings"];
  readonly #places = new Map<number, number>();
  readonly #atifFields = new Map<number, JsonObject>();
  readonly #readNames: { from: number; name: string | undefined }[] = [{ from: 0, name: readToolName({}) }];
  /** The events that erased, excluded, deleted or reworded a message, each with the first seq that it touched. */
  readonly #withdrawals: { seq: number; target: number }[];
  /** The earliest seq that is erased or excluded. */
  #firstRemoved: number;

  private constructor(uid: string, standing: Standing, { messages, settings }: Merged) {
    this.#listed = new Set(messages.map(({ seq }) => seq));
    this.#settings = settings;
    this.#uid = uid;
    this.#standing = standing;
    const exclusions = standing.removals.filter(({ kind }) => kind === "excluded");
    this.#withdrawals = exclusions.map(({ seq, range: [target] }) => ({ seq, target }));
    this.#firstRemoved = this.#withdrawals.reduce((first, { target }) => Math.min(first, target), Infinity);
  }

  /** `merged` has the messages of the conversation. An answer after `head` is too new to be among them. */
  static async of(session: Session, standing: Standing, merged: Merged, head: number): Promise<Facts> {
    const facts = new Facts(session.uid, standing, merged);
    for await (const event of session.events({ types: [...TYPES] }))
      if (event.seq <= head || event.type !== "model.responded") facts.#add(event);
    return facts;
  }

  recorded({ seq, session, imported, sourceTime, time }: RuntimeEvent): Recorded {
    return {
      seq,
      place: this.#places.get(seq) ?? seq,
      time: imported ? sourceTime : time,
      inherited: session !== this.#uid,
      // They may repeat words that the message no longer has.
      atifFields: this.revisions.has(seq) ? undefined : this.#atifFields.get(seq),
    };
  }

  /** The name under which Read was added to requests at that point. */
  readToolAt(seq: number): string | undefined {
    return this.#readNames.findLast(({ from }) => from < seq)?.name;
  }

  /** Whether something from before `seq` was taken back after it. What was read back at `seq` may still hold that. */
  isOvertaken(seq: number): boolean {
    return this.#withdrawals.some((each) => each.target < seq && seq < each.seq);
  }

  /** Whether anything from before `seq` is erased or excluded. */
  hasRemovalBefore(seq: number): boolean {
    return this.#firstRemoved < seq;
  }

  #add(event: RuntimeEvent): void {
    switch (event.type) {
      case "session.started": {
        const imported = event.payload.metadata?.imported;
        if (isJsonObject(imported)) this.source.imported ??= imported;
        break;
      }
      case "session.configured":
        this.#configure(event);
        break;
      case "context.compacted":
        this.#compact(event);
        break;
      case "payload.erased":
        this.#withdrawals.push({ seq: event.seq, target: event.payload.seq });
        this.#firstRemoved = Math.min(this.#firstRemoved, event.payload.seq);
        break;
      case "model.requested":
        if (event.payload.unfitted) this.#unfitted(event);
        break;
      case "model.responded":
      case "model.failed":
        this.#request(event);
        break;
      case "context.rewound":
        // The reply that follows is the same one again, so the first is not paid for twice.
        if (supersedes(event))
          this.marks = this.marks.filter((mark) => mark.kind !== "request" || mark.seq <= event.payload.toSeq);
        break;
      case "message.revised":
        this.#reviseMessage(event);
        break;
      case "context.revised":
        this.#reviseHistory(event);
        break;
      case "custom":
        this.#note(event);
    }
  }

  #reviseMessage(event: EventOf<"message.revised">): void {
    const { replaces, place } = event.payload;
    if (place !== undefined) this.#places.set(event.seq, place);
    if (replaces === undefined) return;
    this.revisions.set(replaces, event);
    this.#withdrawals.push({ seq: event.seq, target: replaces });
  }

  #reviseHistory({ seq, payload: { removed = [], reverted } }: EventOf<"context.revised">): void {
    for (const [target] of removed) this.#withdrawals.push({ seq, target });
    if (!reverted) return;
    for (const each of this.revisions.keys()) if (inRanges(reverted, each)) this.revisions.delete(each);
  }

  #note({ seq, imported, payload: { name, data } }: EventOf<"custom">): void {
    if (!imported || !isJsonObject(data)) return;
    if (name === ATIF_NOTES.fields) this.#atifFields.set(seq + 1, data);
    if (name === ATIF_NOTES.trajectory) this.source.trajectory ??= data;
  }

  #request(event: EventOf<"model.responded" | "model.failed">): void {
    const { purpose, origin, usage } = event.payload;
    const recorded = { ...this.recorded(event), atifFields: undefined };
    // What the caller was shown of a failed answer follows in the same batch, and has the usage.
    const isListed = event.type === "model.failed" ? event.batchEnd > event.seq : this.#listed.has(event.seq);
    if (!usage || isListed || recorded.inherited) return;
    this.marks.push({
      ...recorded,
      kind: "request",
      purpose: purpose === "summary" ? purpose : "discarded",
      origin,
      usage,
    });
  }

  #configure(event: EventOf<"session.configured">): void {
    const { system, tools = [] } = event.payload;
    this.config = { ...this.config, ...event.payload };
    for (const tool of tools) this.earlierTools.set(tool.name, tool);
    const name = observes(this.config.policy) ? undefined : readToolName(this.config);
    if (name !== this.#readNames.at(-1)?.name) this.#readNames.push({ from: event.seq, name });
    if (system !== undefined) this.marks.push({ ...this.recorded(event), kind: "prompt", content: promptOf(system) });
  }

  #unfitted(event: EventOf<"model.requested">): void {
    this.unfitted.add(event.seq);
    const settings = this.#settings.get(event.seq) ?? {};
    this.config = { ...this.config, ...settings };
    for (const tool of settings.tools ?? []) this.earlierTools.set(tool.name, tool);
    if (settings.system === undefined) return;
    // The prompt goes before the request's messages, which have the request's seq.
    const recorded = { ...this.recorded(event), seq: event.seq - 1 };
    this.marks.push({ ...recorded, kind: "prompt", content: promptOf(settings.system) });
  }

  #compact(event: EventOf<"context.compacted">): void {
    const {
      method,
      fromSeq,
      throughSeq,
      summarySeq,
      summary,
      steps = [],
      state,
      keep = [],
      pinned = [],
    } = event.payload;
    if (method === "client") {
      if (summarySeq !== undefined)
        this.clientSummaries.set(summarySeq, { seq: event.seq, covers: [fromSeq, throughSeq] });
      return;
    }
    // The summary of one that has lapsed may tell of what was excluded or rewound.
    if (event.erased || this.#standing.lapsed.has(event.seq)) return;
    this.marks.push({
      ...this.recorded(event),
      kind: "checkpoint",
      summary: [summary, ...steps].filter(Boolean).join("\n"),
      state,
      covers: [1, throughSeq],
      keep: [...keep, ...pinned],
    });
  }
}
