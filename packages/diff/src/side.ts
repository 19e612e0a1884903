// Reads the two sessions of a comparison from the ledger. No projection is trusted.
import { folderOf, isUnreadable, type Reading, readingsIn } from "@runledger/conversation";
import { type Engine, sessionNotFound, threadsOf } from "@runledger/engine";
import { hasCode, nextTurn, shouldYield } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { type Request, Requests } from "./requests.ts";
import type { Pair } from "./schemas.ts";
import { Steps } from "./steps.ts";

export interface Side {
  log: SessionLog;
  head: number;
  /** The agent's working folder. */
  folder?: string;
  steps: Steps;
  requests: Requests;
  /** The uids of its threads. */
  threads: Set<string>;
  /** What its threads have asked, or inherit from another session's, by the session that paid and the seq there. */
  threadRequests: Map<string, Request>;
  unreadable: number;
}

export interface ReadOptions {
  signal?: AbortSignal;
  /** Told how many of the sessions' events have been read. */
  onProgress?(done: number, total: number): void;
}

/** `sharedThrough` is the last seq of the events that both have by a fork. Those are read once. */
export async function readSides(
  engine: Engine,
  ids: Pair<string>,
  { signal, onProgress }: ReadOptions,
): Promise<Pair<Side> & { sharedThrough: number }> {
  const [a, b] = [await open(engine, ids.a), await open(engine, ids.b)];
  const sharedThrough = a.log.segments.reduce((last, { uid, to }, at) => {
    const other = b.log.segments[at];
    return other?.uid === uid ? Math.min(to, other.to, a.head, b.head) : last;
  }, 0);
  let done = 0;
  const take = async (sides: [Side, ...Side[]], from: number, to: number): Promise<void> => {
    for await (const reading of read(sides[0].log, from, to, signal)) {
      for (const side of sides) add(side, reading);
      onProgress?.(++done, a.head + b.head - sharedThrough);
    }
  };
  await take([a, b], 1, sharedThrough);
  for (const side of [a, b]) {
    await take([side], sharedThrough + 1, side.head);
    await addThreads(engine, side, signal);
  }
  return { a, b, sharedThrough };
}

async function open(engine: Engine, id: string): Promise<Side> {
  const log = await engine.find(id);
  if (!log) throw sessionNotFound(id);
  const head = await log.readableEnd();
  return {
    log,
    head,
    steps: new Steps(log),
    requests: new Requests(log),
    threads: new Set(),
    threadRequests: new Map(),
    unreadable: 0,
  };
}

async function* read(log: SessionLog, from: number, to: number, signal?: AbortSignal): AsyncGenerator<Reading, void> {
  if (from > to) return;
  for await (const reading of readingsIn(log, { from, to })) {
    if (shouldYield()) await nextTurn();
    signal?.throwIfAborted();
    yield reading;
  }
}

function add(side: Side, reading: Reading): void {
  if (reading.seq === 1) side.folder = folderOf(reading);
  if (isUnreadable(reading)) side.unreadable++;
  side.steps.add(reading);
  side.requests.add(reading);
}

async function addThreads(engine: Engine, side: Side, signal?: AbortSignal): Promise<void> {
  const known = new Map<string, Requests>(side.log.segments.map(({ uid }) => [uid, side.requests]));
  for (const log of await threadsOf(engine.events, side.log)) {
    // Many threads may be forks of one long conversation, which is not read again for each.
    const { uid = "", to = 0 } = log.segments.slice(0, -1).findLast((segment) => known.has(segment.uid)) ?? {};
    const requests = new Requests(log, known.get(uid)?.settingsAt(to));
    try {
      for await (const reading of read(log, to + 1, await log.readableEnd(), signal)) requests.add(reading);
    } catch (error) {
      // It has been deleted since it was listed.
      if (hasCode(error, "session_not_found")) continue;
      throw error;
    }
    known.set(log.uid, requests);
    side.threads.add(log.uid);
    for (const request of requests.all)
      side.threadRequests.set(`${request.bill.uid} ${request.row?.seq ?? request.seq}`, request);
  }
  for (const { row } of side.threadRequests.values()) if (!row) side.unreadable++;
}
