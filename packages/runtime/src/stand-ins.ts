// While `replayFetch` answers for a session, that session's tools must not run, whichever handle guards them.
import { perSession } from "@runledger/engine";
import { hasCode } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";

/** The replays of a session, each as the function that opens it. The latest to answer is last. A real model call ends them. */
export const standInsOf = perSession(() => new Set<() => Promise<unknown>>());

/** Asks the replays of a session, the latest first, until one knows the call. */
export async function askStandIns<Replay, T>(log: SessionLog, ask: (replay: Replay) => Promise<T>): Promise<T> {
  let refusal: unknown;
  for (const open of [...standInsOf(log)].reverse()) {
    try {
      return await ask((await open()) as Replay);
    } catch (error) {
      if (!hasCode(error, "call_not_open") && !hasCode(error, "closed")) throw error;
      refusal ??= error;
    }
  }
  throw refusal;
}
