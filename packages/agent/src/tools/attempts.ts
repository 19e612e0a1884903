// Which turn each part of a session belongs to, and which parts were abandoned.
import type { EventOf, EventType, RuntimeEvent, SeqRanges } from "@runledger/events";
import { eventsIn, type SessionLog } from "@runledger/ledger";
import { inRanges, joinRanges, messageFingerprint, readRemovals, withoutRanges } from "@runledger/projections";

/** A turn, identified by the fingerprint of its user message and by the turns before it. */
interface Turn {
  seq: number;
  /** Absent once it is erased. */
  prompt?: string;
  before?: Turn;
  /** This turn as it was first worded, if a caller has edited its message. */
  original?: Turn;
}

/** The events from `from` until the next attempt. */
export interface Attempt {
  from: number;
  turn?: Turn;
}

const TYPES: EventType[] = [
  "user.message",
  "message.revised",
  "context.rewound",
  "context.revised",
  "context.reverted",
  "payload.erased",
];
const UNFITTED_TYPES: EventType[] = [...TYPES, "model.requested", "tool.started", "tool.finished"];

/** Two turns are the same if the same prompts lead to both. An erased prompt may have been any. */
function isSameTurn(one: Turn | undefined, other: Turn | undefined): boolean {
  for (let [a, b] = [one, other]; a !== b; [a, b] = [a.before, b.before])
    if (!a || !b || (a.prompt !== undefined && b.prompt !== undefined && a.prompt !== b.prompt)) return false;
  return true;
}

/** Tracks a session's turns, and the rewinds, deletions and repeats that abandon them. It reads incrementally. */
export class Attempts {
  readonly withUnfitted: boolean;
  /** The events that were known to be undone when this fold began. */
  readonly #undone: ReadonlyMap<number, unknown>;
  readonly #all: Attempt[] = [{ from: 1 }];
  readonly #rewinds = new Map<number, number>();
  #abandoned: SeqRanges = [];
  #readTo = 0;
  /** The last unfitted request, and whether a tool has been at work since. */
  #request: { hash?: string; isFollowed?: boolean } = {};

  constructor(withUnfitted: boolean, undone: ReadonlyMap<number, unknown> = new Map()) {
    this.withUnfitted = withUnfitted;
    this.#undone = undone;
  }

  /** Reads on to `to`. Returns a new instance if an erasure or an undo has changed what this one had read. */
  async readTo(log: SessionLog, to: number): Promise<Attempts> {
    const from = this.#readTo + 1;
    let isStale = false;
    for await (const event of eventsIn(log, { from, to, types: this.withUnfitted ? UNFITTED_TYPES : TYPES })) {
      if (event.type === "payload.erased") isStale ||= from > 1;
      else if (event.type === "context.reverted" && this.#rewinds.has(event.payload.seq)) isStale = true;
      else if (event.type !== "context.rewound" || !this.#undone.has(event.seq)) this.#apply(event);
    }
    this.#readTo = to;
    if (!isStale) return this;
    return new Attempts(this.withUnfitted, (await readRemovals(log, { to })).revertedAt).readTo(log, to);
  }

  isAbandoned(seq: number): boolean {
    return inRanges(this.#abandoned, seq);
  }

  at(seq: number): Attempt | undefined {
    return this.#all.findLast(({ from }) => from <= seq);
  }

  /** The attempts at the turn that holds `seq`, oldest first, or none if nothing in them is abandoned or `lost`. */
  atTurnOf(seq: number, lost: readonly number[]): Attempt[] {
    const turn = this.at(seq)?.turn;
    let isRetried = false;
    const same = this.#all.filter((attempt, index) => {
      if (!isSameTurn(attempt.turn, turn)) return false;
      const next = this.#all[index + 1]?.from ?? Infinity;
      isRetried ||= this.#abandoned.some(([from, to]) => from < next && to >= attempt.from);
      isRetried ||= lost.some((each) => attempt.from <= each && each < next);
      return true;
    });
    return isRetried ? same : [];
  }

  get #turn(): Turn | undefined {
    return this.#all.at(-1)?.turn;
  }

  #apply(event: RuntimeEvent): void {
    const { seq: from, erased } = event;
    const turn = this.#turn;
    if (event.type === "user.message") this.#prompt(event);
    else if (event.type === "context.revised") this.#revise(event);
    else if (event.type === "model.requested") this.#requested(event);
    else if (event.type === "context.rewound") {
      this.#rewinds.set(from, event.payload.toSeq);
      this.#abandon([[event.payload.toSeq + 1, from - 1]], from);
    } else if (event.type !== "message.revised") this.#request.isFollowed = true;
    else if (turn && event.payload.replaces === turn.seq) {
      const prompt = erased ? undefined : messageFingerprint("user", event.payload.content);
      this.#all.push({ from, turn: { ...turn, prompt, original: turn.original ?? turn } });
    }
  }

  #prompt({ seq, erased, payload: { content, origin, lasting, repeats } }: EventOf<"user.message">): void {
    if (repeats !== undefined) this.#abandon([[repeats, seq - 1]], seq);
    if (origin === "injected" || lasting) return;
    const prompt = erased ? undefined : messageFingerprint("user", content);
    const before = this.#turn;
    // A loop that was rewound to its prompt may well start by appending that again.
    const isSaidTwice = before && this.#rewinds.get(seq - 1) === before.seq && before.prompt === prompt;
    if (!isSaidTwice) this.#all.push({ from: seq, turn: { seq, prompt, before } });
  }

  #revise({ seq, payload: { removed, restored, reverted } }: EventOf<"context.revised">): void {
    if (removed) this.#abandon(removed, seq);
    if (restored) this.#abandoned = withoutRanges(this.#abandoned, restored);
    const original = this.#turn?.original;
    if (original && inRanges(reverted, original.seq)) this.#all.push({ from: seq, turn: original });
  }

  /** An unfitted request records no user message, so its hash identifies the turn, unless it follows tool calls. */
  #requested({ seq, erased, payload: { unfitted, hash } }: EventOf<"model.requested">): void {
    if (!unfitted) return;
    const [last, turn] = [this.#request, this.#turn];
    const prompt = erased ? undefined : `${hash}${unfitted.requestId ?? ""}`;
    this.#request = { hash };
    if (turn && prompt !== undefined && turn.prompt === prompt) this.#abandon([[turn.seq, seq - 1]], seq);
    else if (last.isFollowed || last.hash === hash) return;
    this.#all.push({ from: seq, turn: { seq, prompt, before: this.#turn } });
  }

  #abandon(ranges: SeqRanges, from: number): void {
    this.#abandoned = joinRanges(
      this.#abandoned,
      ranges.filter(([first, last]) => first <= last),
    );
    let turn = this.#turn;
    while (turn && inRanges(ranges, turn.seq)) turn = turn.before;
    this.#all.push({ from, turn });
  }
}
