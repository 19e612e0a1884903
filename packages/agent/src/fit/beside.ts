// Writes a summary while the agent goes on. A process writes at most one at a time for a session.

import { setImmediate as nextTurn } from "node:timers/promises";
import {
  askForSummary,
  type CheckpointOrder,
  type PlanInput,
  preparedEvent,
  type SummaryJob,
} from "@runledger/context";
import { perSession, type SessionWriter, withTimeout } from "@runledger/engine";
import { hasCode, messageOf } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";

/** Nobody waits for such a summary, so nobody else would notice one that hangs. */
const TIMEOUT_MS = 10 * 60_000;

const stateOf = perSession((): { underWay?: Promise<void> } => ({}));

/** Resolves when the summary that this process is writing for the session has ended, however that goes. */
export function summaryUnderWay(log: SessionLog): Promise<void> | undefined {
  return stateOf(log).underWay;
}

/** Begins the summary that is ordered, and returns at once. It is recorded as `summary.prepared`. */
export function summariseBeside(
  writer: SessionWriter,
  input: PlanInput,
  order: CheckpointOrder,
  jobWith: (signal: AbortSignal) => SummaryJob | undefined,
): void {
  const state = stateOf(writer.log);
  state.underWay ??= writer.background
    .run(async (closing) => {
      // The agent's own request goes out first.
      await nextTurn();
      const job = closing.aborted ? undefined : jobWith(withTimeout(closing, TIMEOUT_MS));
      if (job) await prepare(writer, input, order, job).catch((error: unknown) => report(writer, error));
    })
    .finally(() => {
      state.underWay = undefined;
    });
}

async function prepare(
  writer: SessionWriter,
  input: PlanInput,
  order: CheckpointOrder,
  job: SummaryJob,
): Promise<void> {
  const written = await askForSummary(input, order, job).catch((error: unknown) => {
    if (job.signal?.aborted) return undefined;
    throw error;
  });
  await writer.decide(({ activity, summaries }) => {
    // After an erasure the summary could repeat the erased text.
    if (written && (activity.erasureSeq ?? 0) <= input.at.seq) return [preparedEvent(input, order, written)];
    return (summaries.triedSeq ?? 0) > input.at.seq ? [] : [preparedEvent(input, order)];
  });
}

function report(writer: SessionWriter, error: unknown): void {
  if (hasCode(error, "session_not_found")) return;
  writer.noticeOnce("warning", "summary-failed", `A summary could not be prepared: ${messageOf(error)}`);
}
