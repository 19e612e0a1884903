import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { RunledgerError } from "@runledger/events";
import { type SessionInfo, sessionNotFound } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import { decodeEntry, type Mark, markEvent, type State } from "./entries.ts";
import { STREAM } from "./layout.ts";
import { damaged, EMPTY, type Outgoing, type Streams } from "./streams.ts";

/** A session as of the last event of its stream. Every change to it is one append at that exact revision. */
export interface Tail extends Mark {
  uid: string;
  revision: number;
  markAt: number;
}
export type Existing = Tail & { state: State };

/** Written to another stream ahead of a change: "this session is about to append at this revision". */
export const intent = z.object({ uid: z.string(), revision: z.int() });
export type Intent = z.infer<typeof intent>;

const REMEMBERED_TAILS = 10_000;
const MAX_RACES = 100;
/** The pauses for which `settle` waits for an intent's writer. They affect only progress, never correctness. */
const GRACE_MS = [5, 20, 75, 200];

export const exists = (tail: Tail): tail is Existing => tail.state !== undefined;
/** The seq after which the session's own records start. */
export const baseOf = ({ parent }: Pick<State, "parent">): number => parent?.seq ?? 0;

export function infoOf({ uid, state: { name, createdAt, parent } }: Existing): SessionInfo {
  return { uid, name: name ?? uid, createdAt, ...(parent && { parent }), ...(name === undefined && { retired: true }) };
}

/** The state of a retired session with no records, for a mark that will directly follow `tail`. */
export function newLife(tail: Tail, { createdAt, parent }: Pick<State, "createdAt" | "parent">): State {
  const life = tail.state ? tail.state.life + 1 : 0;
  return { createdAt, parent, life, start: tail.revision + 1, salt: randomBytes(16).toString("hex") };
}

/** Repeats `attempt` for as long as it loses a race, which it shows by giving `undefined`. */
export async function untilWon<T>(uid: string, attempt: (losses: number) => Promise<T | undefined>): Promise<T> {
  for (let losses = 0; losses < MAX_RACES; losses++) {
    const result = await attempt(losses);
    if (result !== undefined) return result;
    if (losses > 0) await sleep(Math.random() * Math.min(2 ** losses, 100));
  }
  throw new RunledgerError(
    "store_failed",
    `Other writers came first ${MAX_RACES} times in a row at the session with uid ${uid}. Nothing was stored; retry.`,
  );
}

/** Reads and moves the tails of sessions' streams. */
export class Sessions {
  readonly streams: Streams;
  readonly #tails = new LRUCache<string, Tail>({ max: REMEMBERED_TAILS });

  constructor(streams: Streams) {
    this.streams = streams;
  }

  /** The tail as it was last seen here, which may be out of date. */
  remembered(uid: string): Tail | undefined {
    return this.#tails.get(uid);
  }

  async load(uid: string): Promise<Tail> {
    const last = await this.streams.last(STREAM.session(uid));
    if (!last) return this.#remember({ uid, revision: EMPTY, markAt: EMPTY });
    const { revision } = last;
    const entry = decodeEntry(last);
    if (entry.kind === "stub") throw damaged(last);
    if (entry.kind === "mark")
      return this.#remember({ uid, revision, markAt: revision, state: entry.state, head: entry.head });
    const { markAt, seq, hash } = entry;
    const known = this.#tails.get(uid);
    const state = known?.markAt === markAt ? known.state : await this.#stateAt(uid, markAt);
    if (state) return this.#remember({ uid, revision, markAt, state, head: { seq, hash } });
    // The mark is gone. That is damage, unless the session was freed between the two reads, which moved its tail.
    if ((await this.streams.last(STREAM.session(uid)))?.revision !== revision) return this.load(uid);
    throw damaged({ stream: last.stream, revision: markAt });
  }

  async existing(uid: string): Promise<Existing> {
    const tail = await this.load(uid);
    if (!exists(tail)) throw sessionNotFound(uid);
    return tail;
  }

  /** Appends directly after `tail`, and gives the new one. Gives `undefined` if another writer came first. */
  async commit(tail: Tail, events: readonly Outgoing[], changes: Partial<Tail>): Promise<Tail | undefined> {
    if (!(await this.streams.appendAt(STREAM.session(tail.uid), tail.revision, events))) return undefined;
    return this.#remember({ ...tail, ...changes, revision: tail.revision + events.length });
  }

  mark(tail: Tail, { state, head }: Mark): Promise<Tail | undefined> {
    return this.commit(tail, [markEvent({ state, head })], { state, head, markAt: tail.revision + 1 });
  }

  /**
   * Returns the session's tail once the intended append has happened or can no longer happen. If its writer is slow or
   * dead, a mark that changes nothing takes that revision. A slow writer then loses its race and starts over.
   */
  async settle({ uid, revision }: Intent): Promise<Tail> {
    let tail = await this.load(uid);
    for (const pauseMs of GRACE_MS) {
      if (tail.revision !== revision) return tail;
      await sleep(pauseMs);
      tail = await this.load(uid);
    }
    return tail.revision === revision ? ((await this.mark(tail, tail)) ?? this.load(uid)) : tail;
  }

  async #stateAt(uid: string, revision: number): Promise<State | undefined> {
    const [event] = await this.streams.read(STREAM.session(uid), revision, 1);
    const entry = event?.revision === revision ? decodeEntry(event) : undefined;
    return entry?.kind === "mark" ? entry.state : undefined;
  }

  #remember(tail: Tail): Tail {
    this.#tails.set(tail.uid, tail);
    return tail;
  }
}
