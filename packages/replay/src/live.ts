import { checkOptions, findThread, threadPrefix } from "@runledger/engine";
import { checkName, hasCode, quote, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { fork } from "@runledger/lifecycle";
import { Session } from "@runledger/runtime/in-memory";
import type { Progress } from "./match/progress.ts";
import { type LiveOptions, liveOptions, type ReplayOptions, type ReplaySource } from "./options.ts";
import type { RecordedThread } from "./recording/exchange.ts";
import type { Recording } from "./recording/recording.ts";
import { importExport, isFile, type Located, type Source } from "./source.ts";

/** The live options, checked before anything is replayed. */
export function liveOf(source: ReplaySource, { live }: ReplayOptions): LiveOptions | undefined {
  if (live === undefined || live === false) return undefined;
  const options = live === true ? {} : live;
  checkOptions("live", options, liveOptions);
  if (options.session !== undefined) checkName("session id", options.session);
  if (isFile(source) ? "engine" in Object(options.ledger) : options.ledger === undefined) return options;
  throw new RunledgerError(
    "invalid_input",
    isFile(source)
      ? "A live replay of a file needs a ledger to make its fork in. Give `live: { ledger }`."
      : "A session is forked in its own ledger. Leave out `live.ledger`, which is for a file.",
  );
}

/** Refuses a name for the fork that is taken, which would otherwise show only at the first difference. */
export async function checkForkName(source: Source, { ledger, session }: LiveOptions): Promise<void> {
  if (session !== undefined && (await (ledger?.engine ?? source.engine).find(session)))
    throw new RunledgerError(
      "session_exists",
      `There is a session ${quote(session)} already. Choose another id for the fork.`,
    );
}

/** The last event that the fork of a thread inherits, or `undefined` if nothing of the thread belongs in it. */
function forkPoint(thread: RecordedThread, progress: Progress, { at }: LiveOptions): number | undefined {
  const { last, lastAnswered } = progress.in(thread);
  // With `at`, a thread that is slower than it was still gets its earlier answers, and must not make those calls anew.
  const kept =
    at === undefined ? last?.exchange : thread.exchanges.findLast(({ isLive, isOptional }) => !isLive && !isOptional);
  // A loop of its own does again in the fork all that it has done since its last answer.
  const seq = kept?.kind === "callModel" ? lastAnswered?.answerSeq : kept?.endSeq;
  return seq ?? (thread.isUnderWay ? thread.startSeq : undefined);
}

/** Forks the source, and each of its threads that the run has begun. */
export async function forkFor(
  source: Source,
  recording: Recording,
  progress: Progress,
  live: LiveOptions,
): Promise<Session> {
  const { at: _, session: name, ledger, ...helpers } = live;
  const parent = ledger && source.path !== undefined ? await importExport(ledger, source.path) : source;
  const { engine } = parent;
  const { main, threads } = recording;
  const log = await forkNamed(parent, name, forkPoint(main, progress, live) ?? main.startSeq);
  for (const thread of threads) {
    const seq = thread === main ? undefined : forkPoint(thread, progress, live);
    const original = seq && (await findThread(engine.writer(parent.log), thread.name));
    const started = { spawnedBy: { session: log.uid }, thread: thread.name };
    if (original) await fork(engine.events, original.log, threadPrefix(log.name) + thread.name, seq, started);
  }
  return new Session(engine, engine.writer(log), { ...source.helpers, ...helpers });
}

async function forkNamed({ engine, log }: Located, name: string | undefined, at: number): Promise<SessionLog> {
  for (let number = 1; ; number++) {
    try {
      return await fork(engine.events, log, name ?? `${log.name}-live-${number}`, at);
    } catch (error) {
      if (name !== undefined || !hasCode(error, "session_exists")) throw error;
    }
  }
}
