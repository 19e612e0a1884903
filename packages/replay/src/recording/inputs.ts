// With `callModel` the ledger composes the request. What the caller adds is its events since the last answer.
import { eventAt, type SessionReader } from "@runledger/engine";
import { type Json, partsOf, type RuntimeEvent } from "@runledger/events";
import type { Unit } from "@runledger/formats";
import { eventsIn } from "@runledger/ledger";

const MESSAGES = ["user.message", "system.message", "model.responded", "tool.finished", "message.revised"] as const;
const EDITS = ["context.pinned", "context.excluded", "context.rewound"] as const;
export const INPUT_TYPES = [...MESSAGES, ...EDITS, "context.reverted"] as const;

export function isInput({ type, payload }: RuntimeEvent): boolean {
  return type === "model.responded" ? payload.request === undefined : INPUT_TYPES.some((each) => each === type);
}

/** Names a conversation's messages in a way that holds in another run of it, where seqs and ids differ. */
export class MessageNames {
  readonly #reader: SessionReader;
  readonly #names = new Map<number, string>();
  readonly #edits = new Map<number, string>();
  readonly #answers = new Map<string, string>();
  readonly #firstResults = new Map<string, number>();
  #count = 0;
  #readTo: number;

  constructor(reader: SessionReader, afterSeq: number) {
    this.#reader = reader;
    this.#readTo = afterSeq;
  }

  async readTo(seq: number): Promise<this> {
    const from = this.#readTo + 1;
    if (seq < from) return this;
    this.#readTo = seq;
    for await (const event of eventsIn(this.#reader.log, { from, to: seq, types: [...MESSAGES, ...EDITS] })) {
      if (EDITS.some((type) => type === event.type)) {
        this.#edits.set(event.seq, `edit ${this.#edits.size + 1}`);
        continue;
      }
      if (event.type === "model.responded" && event.payload.purpose === "summary") continue;
      const call = event.type === "tool.finished" ? event.payload.call : undefined;
      const name = call ? `result ${call.index + 1} of ${this.#answers.get(call.eventId)}` : `message ${++this.#count}`;
      this.#names.set(event.seq, name);
      if (event.type === "model.responded") this.#answers.set(event.id, name);
      if (call && !this.#firstResults.has(name)) this.#firstResults.set(name, event.seq);
    }
    return this;
  }

  nameOf(seq: number): string | undefined {
    return this.#names.get(seq) ?? this.#edits.get(seq);
  }

  seqOf(name: string | undefined): number | undefined {
    return [...this.#names, ...this.#edits].findLast(([, each]) => each === name)?.[0];
  }

  /** The caller's events at `seqs` as units, and how many messages came before them. */
  async unitsOf(seqs: readonly number[]): Promise<{ units: Unit[]; earlier: number }> {
    const [first = this.#readTo + 1] = seqs;
    await this.readTo(seqs.at(-1) ?? 0);
    const results = new Map<string, Json>();
    const others: Json[] = [];
    for (const seq of seqs) {
      const event = await eventAt(this.#reader.log, seq);
      const name = this.nameOf(seq) ?? "";
      // The planner undoes its own prunes and checkpoints too.
      if (event?.type === "context.reverted" && !this.#edits.has(event.payload.seq)) continue;
      if (event?.type !== "tool.finished") others.push(this.#said(event));
      // A tool that returns after its timeout does so by itself, and in a replay it does not run.
      else if ((this.#firstResults.get(name) ?? seq) >= first) results.set(name, this.#said(event));
    }
    // Tools that run at once may end in any order.
    const sorted = [...results].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })).map(([, said]) => said);
    const earlier = new Set([...this.#names].flatMap(([seq, name]) => (seq < first ? name : []))).size;
    return { units: [...sorted, ...others].map((said) => [said]), earlier };
  }

  #said(event: RuntimeEvent | undefined): Json {
    if (!event) return null;
    const { type, payload } = event;
    const content = "content" in payload ? (partsOf(payload.content) as Json) : undefined;
    if (type === "tool.finished") return { role: "tool", name: payload.name, outcome: payload.outcome, content };
    if (type === "message.revised") return { role: payload.role, revises: this.nameOf(payload.replaces ?? 0), content };
    if (type === "context.rewound")
      return { rewoundTo: [...this.#names].findLast(([seq]) => seq <= payload.toSeq)?.[1] ?? "the start" };
    if (type === "context.reverted") return { undone: this.nameOf(payload.seq) };
    if (type === "context.pinned") return { pinned: this.nameOf(payload.seq) };
    if (type === "context.excluded") return { excluded: this.nameOf(payload.seq) };
    return { role: type === "user.message" ? "user" : type === "system.message" ? "system" : "assistant", content };
  }
}
