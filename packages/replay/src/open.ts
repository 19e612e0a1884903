import { type LedgerFetchOptions, ledgerFetch } from "@runledger/adapters/fetch";
import { ledgerFetchOptions } from "@runledger/adapters/gateway";
import { checkOptions } from "@runledger/engine";
import { standInsOf } from "@runledger/runtime/in-memory";
import { checkForkName, liveOf } from "./live.ts";
import { Ignored } from "./match/ignore.ts";
import { type ReplayOptions, type ReplaySource, replayOptions } from "./options.ts";
import { startAs } from "./own-loop.ts";
import { readRecording } from "./recording/recording.ts";
import { Replay, type ReplayReport } from "./replay.ts";
import { ReplaySession } from "./session.ts";
import { checkSource, isFile, openSource } from "./source.ts";

/** Checks the arguments at once, and gives the function that reads the source. */
function prepare(call: string, given: ReplaySource, options: ReplayOptions): () => Promise<ReplaySession> {
  checkSource(call, given);
  checkOptions(call, options, replayOptions);
  const [ignored, live] = [new Ignored(options.ignore), liveOf(given, options)];
  return async () => {
    const source = await openSource(given, options);
    try {
      if (live) await checkForkName(source, live);
      const recording = await readRecording(source.engine, source.log, options.from, live?.at);
      const { tokenizer, resources } = source.helpers;
      const scratch = await source.scratch.session(source.log.name, { tokenizer, resources, summariser: false });
      await startAs(scratch.parts.writer, recording.main);
      return new ReplaySession(scratch, new Replay(source, scratch.parts.writer, recording, ignored, live));
    } catch (error) {
      await source.close();
      throw error;
    }
  };
}

/**
 * A session that runs an agent again from its ledger. Give it to any adapter or loop in place of the real one: model
 * calls and guarded tools get what was recorded, and nothing is sent. Tools that are not guarded do run.
 */
export async function replaySession(source: ReplaySource, options: ReplayOptions = {}): Promise<ReplaySession> {
  return prepare("replaySession", source, options)();
}

/** The options of {@link replayFetch}. */
export interface ReplayFetchOptions extends ReplayOptions, LedgerFetchOptions {}

/** A `fetch` that answers from a recording. */
export type ReplayFetch = typeof fetch & Pick<ReplaySession, "finish">;

/**
 * A `fetch` for the official clients that answers from a recording, in place of `ledgerFetch`. The source's guarded
 * tools give their recorded results, until its next real model call. Tools that are not guarded do run.
 */
export function replayFetch(source: ReplaySource, options: ReplayFetchOptions = {}): ReplayFetch {
  checkOptions("replayFetch", options, replayOptions.extend(ledgerFetchOptions.shape));
  const { ignore, from, live, redact, ...others } = options;
  const open = prepare("replayFetch", source, { ignore, from, live, redact });
  // Taken now, so that the result can itself be installed as the global `fetch`.
  const forwarding = { fetch, ...others };
  let opening: Promise<ReplaySession> | undefined;
  const session = (): Promise<ReplaySession> => {
    opening ??= open();
    return opening;
  };
  const standIns = isFile(source) ? undefined : standInsOf(source.parts.writer.log);
  standIns?.add(session);
  const replayed: typeof fetch = async (input, init) => {
    standIns?.delete(session);
    standIns?.add(session);
    return ledgerFetch(await session(), forwarding)(input, init);
  };
  return Object.assign(replayed, { finish: async (): Promise<ReplayReport> => (await session()).finish() });
}
