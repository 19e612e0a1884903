import { Planner } from "@runledger/agent";
import { SizeEstimator } from "@runledger/context";
import type { Position } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { SUMMARY_AHEAD } from "@runledger/projections";
import type { WorkerContext } from "./context.ts";
import type { WorkOptions } from "./options.ts";

/** A session whose model has not answered for this long is idle, and may never need another summary. */
const ACTIVE_MS = 5 * 60_000;
/** After a summary that was paid for and not used, no worker tries the session again for this long. */
const WASTED_PAUSE_MS = 10 * 60_000;
const ESTIMATE = new SizeEstimator();

/** Writes a checkpoint if the session is active and will soon need one. It takes no lease that a step needs. */
export async function summariseAhead(
  { engine, holder, signal, log: report }: WorkerContext,
  log: SessionLog,
  head: Position,
  { summariser, focus }: NonNullable<WorkOptions["summariseAhead"]>,
): Promise<void> {
  const now = engine.events.now();
  // One event rules out most sessions, without loading a transcript.
  const last = await log.event(head.seq);
  if (!last || last.imported || now - last.time > ACTIVE_MS) return;

  const planner = new Planner(engine.writer(log), ESTIMATE, summariser);
  const write = await planner.ahead(now - ACTIVE_MS, { focus, signal });
  if (!write) return;
  // The lease outlives a failed attempt, so that neither a retry nor another worker pays for the summary again.
  const [lease, attempt] = [`${SUMMARY_AHEAD} ${log.uid}`, `${holder} ${head.seq} ${performance.now()}`];
  const { leases } = engine.stores;
  if ((await leases.claim(lease, { holder: attempt, now, until: now + WASTED_PAUSE_MS })) !== attempt) return;

  const outcome = await write().catch(async (error: unknown) => {
    if (signal.aborted) await leases.release(lease, attempt);
    throw error;
  });
  const about = { projector: SUMMARY_AHEAD, session: log.name };
  if (typeof outcome === "string") {
    const why = outcome === "failed" ? "The summariser gave no usable summary" : "The context changed meanwhile";
    return report({
      ...about,
      level: "warning",
      event: "summary-wasted",
      message: `${why}, so the session's own step will summarise.`,
    });
  }
  await leases.release(lease, attempt);
  report({ ...about, level: "info", event: "summarised", message: `Wrote the checkpoint at seq ${outcome.seq}.` });
}
