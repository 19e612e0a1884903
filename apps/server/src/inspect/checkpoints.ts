import { LedgerDamagedError, LedgerRegressedError } from "@runledger/events";
import { type SessionLog, verifyChain } from "@runledger/ledger";
import { checkpointsOf, DECISION_TYPES, type DecisionRow, decisionRowOf, isVerified } from "@runledger/projections";
import { known, pastDamage } from "./events.ts";
import type { CheckpointCheck, Checkpoints } from "./types.ts";

const MAX_UNREADABLE = 100;

/** The checkpoints as the ledger has them now. Their projection would still hold a summary that has been altered. */
export async function checkpointsIn(log: SessionLog): Promise<Checkpoints> {
  const rows: DecisionRow[] = [];
  const unreadable: Checkpoints["unreadable"] = [];
  for await (const each of pastDamage(log, { from: 1, to: await log.readableEnd(), types: DECISION_TYPES })) {
    try {
      if (each instanceof LedgerDamagedError) throw each;
      const event = known(log, each);
      const row = event && (await decisionRowOf(event, log));
      if (row) rows.push(row);
    } catch (error) {
      if (!(error instanceof LedgerDamagedError)) throw error;
      if (unreadable.push({ seq: each.seq, problem: error.message }) === MAX_UNREADABLE) break;
    }
  }
  return { checkpoints: checkpointsOf(rows).map(({ verified: _, ...checkpoint }) => checkpoint), unreadable };
}

/** Holds a checkpoint to the events that it stands for. Nothing if the event at `seq` is not a checkpoint. */
export async function checkCheckpoint(
  log: SessionLog,
  seq: number,
  lostTail: Error | undefined,
): Promise<CheckpointCheck | undefined> {
  const event = known(log, await log.event(seq));
  if (event?.type !== "context.compacted") return undefined;
  if (event.erased) return { check: "erased" };
  if (!(await isVerified(event, log))) return { check: "differs" };
  try {
    // An event that was rewritten with new hashes shows only where the chain breaks, which may be anywhere after it.
    await verifyChain(log, () => undefined);
    return lostTail ? { check: "unchecked", problem: lostTail.message } : { check: "matches" };
  } catch (error) {
    if (!(error instanceof LedgerDamagedError || error instanceof LedgerRegressedError)) throw error;
    return { check: error.seq <= event.payload.throughSeq ? "differs" : "unchecked", problem: error.message };
  }
}
