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

/** Reads the calls from the seq `from` on. Those answered after the seq `to` are live. Threads are cut at the same times. */
export async function readRecording(engine: Engine, log: SessionLog, from?: number, to?: number): Promise<Recording> {
  await log.head();
  const [fromTime, toTime] = [from ? await timeAt(log, from) : -Infinity, to ? await timeAt(log, to) : Infinity];
  // A thread that is a fork holds the requests of the conversation that it left, too.
  const seen = new Set<string>();
  const isSeen = ({ id }: RuntimeEvent): boolean => {
    const wasSeen = seen.has(id);
    seen.add(id);
    return wasSeen;
  };
  const reader = engine.reader(log);
  const first = from ?? (await inheritedSeq(reader));
  const main = await readThread(MAIN_THREAD, reader, (event) => isSeen(event) || event.seq < first);
  const threads = [main];
  for (const each of await threadsOf(engine.events, log)) {
    const name = each.name.slice(threadPrefix(log.name).length);
    const thread = await readThread(name, engine.reader(each), (event) => isSeen(event) || event.time < fromTime);
    thread.isUnderWay = each.info.createdAt < fromTime;
    threads.push(thread);
  }
  const [earliest] = threads.flatMap(({ exchanges }) => exchanges.slice(0, 1)).sort((a, b) => a.time - b.time);
  if (!earliest) {
    const why = from ? `from seq ${from} on` : "at all. An imported transcript has only the answers";
    throw new RunledgerError(
      "invalid_input",
      `Session ${quote(log.name)} cannot be replayed: it has no request ${why}.`,
    );
  }
  for (const exchange of main.exchanges)
    exchange.isLive = (exchange.answerSeq ?? exchange.failureSeq ?? exchange.seq) > (to ?? Infinity);
  const runs = threads.flatMap(toolRunsOf);
  for (const exchange of threads.slice(1).flatMap(({ exchanges }) => exchanges)) {
    const { thread, time } = exchange;
    exchange.isLive = time > toTime;
    // A subagent's requests are made inside its tool, which a replay does not run.
    exchange.isOptional ||= runs.some((run) => run.thread !== thread && run.from <= time && time <= run.to);
  }
  return { main, threads, earliest };
}

function toolRunsOf(thread: RecordedThread): { thread: RecordedThread; from: number; to: number }[] {
  const calls = thread.exchanges.flatMap((exchange) => exchange.calls);
  return calls.flatMap(({ startedAt: from, endedAt: to = Infinity }) =>
    from === undefined ? [] : { thread, from, to },
  );
}
