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
  /** The requests that each of its threads made. */
  threads: Request[][];
  unreadable: number;
}

/** `sharedThrough` is the last seq of the events that both have by a fork. */
export async function readSides(
  engine: Engine,
  ids: Pair<string>,
  signal?: AbortSignal,
): Promise<Pair<Side> & { sharedThrough: number }> {
  const [a, b] = [await open(engine, ids.a), await open(engine, ids.b)];
  const sharedThrough = a.log.segments.reduce((last, { uid, to }, at) => {
    const other = b.log.segments[at];
    return other?.uid === uid ? Math.min(to, other.to, a.head, b.head) : last;
  }, 0);
  await read(a.log, 1, sharedThrough, signal, (reading) => {
    for (const side of [a, b]) add(side, reading);
  });
  for (const side of [a, b]) {
    await read(side.log, sharedThrough + 1, side.head, signal, (reading) => add(side, reading));
    for (const thread of await threadsOf(engine.events, side.log)) await addThread(side, thread, signal);
  }
  return { a, b, sharedThrough };
}

async function open(engine: Engine, id: string): Promise<Side> {
  const log = await engine.find(id);
  if (!log) throw sessionNotFound(id);
  const head = await log.readableEnd();
  return { log, head, steps: new Steps(log), requests: new Requests(log), threads: [], unreadable: 0 };
}

async function read(
  log: SessionLog,
  from: number,
  to: number,
  signal: AbortSignal | undefined,
  take: (reading: Reading) => void,
): Promise<void> {
  if (from > to) return;
  for await (const reading of readingsIn(log, { from, to })) {
    if (shouldYield()) await nextTurn();
    signal?.throwIfAborted();
    take(reading);
  }
}

function add(side: Side, reading: Reading): void {
  if (reading.seq === 1) side.folder = folderOf(reading);
  if (isUnreadable(reading)) side.unreadable++;
  side.steps.add(reading);
  side.requests.add(reading);
}

async function addThread(side: Side, log: SessionLog, signal: AbortSignal | undefined): Promise<void> {
  const requests = new Requests(log);
  try {
    // A thread that is a fork inherits only its settings, as far as its bill goes.
    await read(log, 1, await log.readableEnd(), signal, (reading) => requests.add(reading));
  } catch (error) {
    // It has been deleted since it was listed.
    if (hasCode(error, "session_not_found")) return;
    throw error;
  }
  const own = requests.all.filter(({ bill }) => bill.uid === log.uid);
  side.threads.push(own);
  side.unreadable += own.filter(({ row }) => !row).length;
}
