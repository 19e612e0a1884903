import { type CallRef, callsOf, hasCode, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { type Decision, decisionOf, isDecision, type Standing, standingOf } from "@runledger/projections";
import { isUnreadable, readingAt, readingsIn, timeOf } from "./read.ts";

/**
 * Which events of a session belong together, and which were taken out of the context. It holds only seqs and ids, so
 * whatever is shown must be read from the ledger again, and an erasure leaves nothing behind here.
 */
export class Outline {
  readonly from: number;
  head: number;
  readonly damaged = new Set<number>();
  /** The last event that set or removed the title. */
  titleSeq: number | undefined;
  #hash: string | undefined;
  /** The answers that made calls, by event id. */
  readonly #answers = new Map<string, { seq: number; calls: number }>();
  /** For an answer, the starts, approvals and results of its calls. */
  readonly #followers = new Map<number, number[]>();
  readonly #owners = new Map<number, number>();
  /** For a message, the prunes that name it. */
  readonly #prunes = new Map<number, number[]>();
  readonly #decisions: Decision[] = [];
  /** The latest time so far, at each seq. It never falls, so it can be searched. */
  readonly #times: number[] = [];
  #standing: Standing | undefined;

  constructor(from = 1) {
    this.from = from;
    this.head = from - 1;
  }

  async advance(log: SessionLog, head: number): Promise<void> {
    if (head <= this.head) return;
    for await (const reading of readingsIn(log, { from: this.head + 1, to: head })) {
      if (reading.type === "damaged") this.damaged.add(reading.seq);
      if (!isUnreadable(reading)) await this.#add(log, reading);
    }
    this.#hash = await storedHash(log, head);
    this.head = head;
  }

  /** Whether it is still on the ledger's chain, and the first damage that it met has not been repaired. */
  async isCurrent(log: SessionLog): Promise<boolean> {
    const [first] = this.damaged;
    if (first !== undefined && (await readingAt(log, first))?.type !== "damaged") return false;
    return (await storedHash(log, this.head)) === this.#hash;
  }

  get standing(): Standing {
    this.#standing ??= standingOf(this.#decisions);
    return this.#standing;
  }

  /** The seq of the answer that made a call. */
  answerOf({ eventId, index }: CallRef): number | undefined {
    const answer = this.#answers.get(eventId);
    return answer && index < answer.calls ? answer.seq : undefined;
  }

  followersOf(seq: number): readonly number[] {
    return this.#followers.get(seq) ?? [];
  }

  /** The answer beside whose call this event is shown. */
  ownerOf(seq: number): number | undefined {
    return this.#owners.get(seq);
  }

  isPruned(seq: number): boolean {
    return this.#prunes.get(seq)?.some((prune) => !this.standing.undone.has(prune)) ?? false;
  }

  removalOf(seq: number): "rewound" | "excluded" | undefined {
    return this.standing.removals.find(({ range: [from, to] }) => from <= seq && seq <= to)?.kind;
  }

  /** The last event that was no later than `time`. */
  seqAt(time: number): number {
    return Math.max(
      1,
      this.#times.findLastIndex((each) => each <= time),
    );
  }

  async #add(log: SessionLog, event: RuntimeEvent): Promise<void> {
    const { seq } = event;
    this.#times[seq] = Math.max(this.#times.at(-1) ?? 0, timeOf(event) ?? 0);
    const calls = event.type === "model.responded" ? callsOf(event.payload.content).length : 0;
    if (calls > 0) this.#answers.set(event.id, { seq, calls });
    const call = callOf(event);
    const owner = call && this.answerOf(call);
    if (owner) {
      this.#owners.set(seq, owner);
      addTo(this.#followers, owner, seq);
    }
    if (event.type === "session.described" && event.payload.title !== undefined) this.titleSeq = seq;
    if (event.type === "context.pruned") for (const item of event.payload.items) addTo(this.#prunes, item.seq, seq);
    if (isDecision(event)) {
      this.#decisions.push(await decisionOf(event, { hashAt: (at) => storedHash(log, at) }));
      this.#standing = undefined;
    }
  }
}

/** The call that an event is about. */
export function callOf({ payload }: RuntimeEvent): CallRef | undefined {
  return ("call" in payload && payload.call) || undefined;
}

function addTo(lists: Map<number, number[]>, key: number, seq: number): void {
  const list = lists.get(key);
  if (list) list.push(seq);
  else lists.set(key, [seq]);
}

async function storedHash(log: SessionLog, seq: number): Promise<string | undefined> {
  try {
    return await log.hashAt(seq);
  } catch (error) {
    if (hasCode(error, "ledger_damaged")) return undefined;
    throw error;
  }
}
