import { type Engine, eventAt, MAIN_THREAD, threadPrefix, threadsOf } from "@runledger/engine";
import { quote, RunledgerError, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { Exchange, RecordedThread } from "./exchange.ts";
import { inheritedSeq, readThread } from "./thread.ts";

/** The calls that a session's caller made, in its own conversation and in its threads. */
export interface Recording {
  main: RecordedThread;
  threads: RecordedThread[];
  earliest: Exchange;
}

/** The time of the event at a seq that a caller has named. */
async function timeAt(log: SessionLog, seq: number): Promise<number> {
  const event = await eventAt(log, seq);
  if (event) return event.time;
  throw new RunledgerError("invalid_input", `Session ${quote(log.name)} has events 1 to ${log.seq}, not ${seq}.`);
}

/** Reads the calls from the seq `from` on, whose outcomes came by the seq `to`. Threads are cut at the same times. */
export async function readRecording(engine: Engine, log: SessionLog, from?: number, to?: number): Promise<Recording> {
  await log.head();
  const [fromTime, toTime] = [from ? await timeAt(log, from) : -Infinity, to ? await timeAt(log, to) : Infinity];
  // A thread that is a fork holds the requests of the conversation that it left, too.
  const seen = new Set<string>();
  const isSeen = ({ id }: RuntimeEvent): boolean => seen.size === seen.add(id).size;
  const reader = engine.reader(log);
  const first = from ?? (await inheritedSeq(reader));
  const main = await readThread(MAIN_THREAD, reader, (event) => isSeen(event) || event.seq < first);
  const threads = [main];
  for (const each of await threadsOf(engine.events, log)) {
    const name = each.name.slice(threadPrefix(log.name).length);
    threads.push(await readThread(name, engine.reader(each), (event) => isSeen(event) || event.time < fromTime));
  }
  const [earliest] = threads.flatMap(({ exchanges }) => exchanges.slice(0, 1)).sort((a, b) => a.time - b.time);
  if (!earliest) {
    const why = from ? `from seq ${from} on` : "at all. An imported transcript has only the answers";
    throw new RunledgerError(
      "invalid_input",
      `Session ${quote(log.name)} cannot be replayed: it has no request ${why}.`,
    );
  }
  const isIn = ({ thread, seq, answerSeq, failureSeq, time }: Exchange): boolean =>
    thread === main ? (answerSeq ?? failureSeq ?? seq) <= (to ?? Infinity) : time <= toTime;
  for (const thread of threads) thread.exchanges = thread.exchanges.filter(isIn);
  return { main, threads, earliest };
}

/** Whether all of a thread's requests were made while guarded tools ran, as a subagent's are. A replay runs none. */
export function isInsideTools(thread: RecordedThread, { threads }: Recording): boolean {
  const calls = threads.flatMap((other) => (other === thread ? [] : other.exchanges.flatMap((each) => each.calls)));
  return thread.exchanges.every(({ time }) =>
    calls.some(({ startedAt = Infinity, endedAt = Infinity }) => startedAt <= time && time <= endedAt),
  );
}
