import { setTimeout as sleep } from "node:timers/promises";
import { pendingOperationsOf } from "@runledger/engine";
import { hasCode } from "@runledger/events";
import { erasuresOf, type LedgerStore, type SessionLog } from "@runledger/ledger";

const MAX_TRIES = 8;
const FIRST_PAUSE_MS = 20;

/** Repeats a check that failed while an erasure was under way, since a half-done erasure looks like damage. */
export async function besideErasure<T extends { findings: readonly unknown[] }>(
  store: LedgerStore,
  log: SessionLog,
  check: () => Promise<T>,
): Promise<T> {
  const isUnderWay = async (): Promise<boolean> =>
    (await pendingOperationsOf(store)).some(
      ({ note }) => note.kind === "erase" && log.ownerOf(note.root[1]) === note.root[0],
    );
  for (let tries = 1; tries < MAX_TRIES; tries++) {
    const [seq, wasUnderWay] = [log.seq, await isUnderWay()];
    try {
      const result = await check();
      if (result.findings.length === 0) return result;
      if (!wasUnderWay && !(await isUnderWay()) && !(await hasErasureAfter(log, seq))) return result;
    } catch (error) {
      if (!hasCode(error, "erased")) throw error;
    }
    await sleep(FIRST_PAUSE_MS * 2 ** (tries - 1));
  }
  return check();
}

/** Damage is not thrown, since the check has found it, and perhaps more. */
async function hasErasureAfter(log: SessionLog, seq: number): Promise<boolean> {
  try {
    return !(await erasuresOf(log, { from: seq + 1 }).next()).done;
  } catch (error) {
    if (hasCode(error, "ledger_damaged")) return false;
    throw error;
  }
}
