import { setImmediate as nextTurn } from "node:timers/promises";
import { holdersOf, threadPrefix } from "@runledger/engine";
import { decodeRecord, hasCode, standIn } from "@runledger/events";
import type { EventLedger, LedgerStore, Place, SessionInfo, SessionLog } from "@runledger/ledger";

export async function liveHolders(events: EventLedger, place: Place): Promise<SessionLog[]> {
  const logs: SessionLog[] = [];
  for (const info of await holdersOf(events.store, place)) if (!info.retired) logs.push(await events.open(info));
  return logs;
}

/** A session that is deleted meanwhile needs nothing more, and must not keep an erasure from the others. */
export function ifDeleted<T>(result: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, "session_not_found")) return result;
    throw error;
  };
}

/** A live session that inherits from another, and up to which seq. */
export interface Heir {
  info: SessionInfo;
  throughSeq: number;
}

/** The live sessions that inherit from this one, directly or through retired ones, other than those in `without`. */
export async function heirsOf(store: LedgerStore, uid: string, without?: ReadonlySet<string>): Promise<Heir[]> {
  const heirs: Heir[] = [];
  const pending = [{ uid, throughSeq: Infinity }];
  for (const ancestor of pending) {
    for (const fork of await store.forks(ancestor.uid)) {
      const throughSeq = Math.min(ancestor.throughSeq, fork.parent?.seq ?? 0);
      if (fork.retired || without?.has(fork.uid)) pending.push({ uid: fork.uid, throughSeq });
      else heirs.push({ info: fork, throughSeq });
    }
  }
  return heirs;
}

export function neededBy(heirs: readonly Heir[]): number {
  return heirs.reduce((most, { throughSeq }) => Math.max(most, throughSeq), 0);
}

const SESSIONS_PER_TURN = 64;

/** The threads and subagents of sessions. Only a session's own first event says who spawned it, so each is read once. */
export class SpawnedSessions {
  readonly #bySpawner = new Map<string, SessionInfo[]>();
  readonly #read = new Set<string>();
  readonly #events: EventLedger;

  constructor(events: EventLedger) {
    this.#events = events;
  }

  /** Takes in the sessions that have been made since the last call. */
  async update(): Promise<this> {
    for await (const info of this.#events.list()) {
      if (this.#read.has(info.uid)) continue;
      // An embedded store never yields by itself.
      if (this.#read.add(info.uid).size % SESSIONS_PER_TURN === 0) await nextTurn();
      const spawner = await spawnerOf(this.#events.store, info);
      if (spawner === undefined) continue;
      const siblings = this.#bySpawner.get(spawner) ?? [];
      siblings.push(info);
      this.#bySpawner.set(spawner, siblings);
    }
    return this;
  }

  of({ uid }: Pick<SessionInfo, "uid">): SessionInfo[] {
    return this.#bySpawner.get(uid) ?? [];
  }

  threadsOf(info: SessionInfo): SessionInfo[] {
    return this.of(info).filter(({ name }) => name.startsWith(threadPrefix(info.name)));
  }

  subagentsOf(info: SessionInfo): SessionInfo[] {
    return this.of(info).filter(({ name }) => !name.startsWith(threadPrefix(info.name)));
  }
}

/** It opens no session, and one that is damaged must not keep the others from being deleted. */
async function spawnerOf(store: LedgerStore, { uid, name, parent }: SessionInfo): Promise<string | undefined> {
  const seq = (parent?.seq ?? 0) + 1;
  try {
    const [record] = await store.read(uid, { from: seq, to: seq });
    return record && standIn("session.started", decodeRecord(record, uid, name).structure).spawnedBy?.session;
  } catch (error) {
    if (hasCode(error, "ledger_damaged") || hasCode(error, "unsupported_format")) return undefined;
    throw error;
  }
}
