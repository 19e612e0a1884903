import type { Stores } from "@runledger/engine";
import { quote } from "@runledger/events";
import { type SessionLog, type Verified, verifyChain } from "@runledger/ledger";
import {
  Comparisons,
  type Fault,
  isVerified,
  type OnReplay,
  type Projector,
  trustedCursors,
} from "@runledger/projections";
import type { Finding } from "./report.ts";

interface Pass {
  erased: ReadonlyMap<number, string>;
  checkpoints: Finding[];
  faults: Fault[];
}

/** Checks a session's chain, its checkpoints, and what is stored for these projectors. A fault of the chain is thrown. */
export async function checkSession(
  stores: Stores,
  log: SessionLog,
  projectors: readonly Projector<unknown>[],
  during: (phase: string) => OnReplay,
): Promise<{ findings: Finding[]; erased: ReadonlyMap<number, string> }> {
  const { erased, checkpoints, faults: suspected } = await pass(stores, log, projectors, during("chain"));
  // A rebuild or an erasure that overtakes a pass can look like a fault, but a real one is still there afterwards.
  const again = projectors.filter(({ name }) => suspected.some(({ projector }) => projector === name));
  const faults = again.length > 0 ? (await pass(stores, log, again, during("projections"))).faults : [];
  return { erased, findings: [...checkpoints, ...faults.map((fault) => findingOf(log.name, fault))] };
}

/** Each event is read once for all the checks. */
async function pass(
  stores: Stores,
  log: SessionLog,
  projectors: readonly Projector<unknown>[],
  onReplay: OnReplay,
): Promise<Pass> {
  const checkpoints: Finding[] = [];
  // An error in comparing projections is held back, because a fault in the chain is the one to report.
  let comparing = Comparisons.open(projectors, log, stores);
  await comparing.catch(() => undefined);
  const { erased } = await verifyChain(log, async (page, seq, last) => {
    checkpoints.push(...(await unverifiedIn(page, log)));
    comparing = comparing.then((comparisons) => comparisons.take(page).then(() => comparisons));
    await comparing.catch(() => undefined);
    onReplay(seq, last);
  });
  await trustedCursors(stores.projections, log);
  return { erased, checkpoints, faults: await (await comparing).finish() };
}

async function unverifiedIn(page: readonly Verified[], log: SessionLog): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { event } of page) {
    if (event?.type !== "context.compacted" || event.erased || (await isVerified(event, log))) continue;
    findings.push(unverifiedCheckpoint(log.name, { seq: event.seq, throughSeq: event.payload.throughSeq }));
  }
  return findings;
}

export function unverifiedCheckpoint(
  session: string,
  { seq, throughSeq }: { seq: number; throughSeq: number },
): Finding {
  const message = `The checkpoint at seq ${seq} does not match the events up to ${throughSeq}, so it is never applied.`;
  return { session, seq, code: "checkpoint_unverified", message };
}

function findingOf(session: string, { projector, kind, problem, seq }: Fault): Finding {
  const damaged = kind === "damaged";
  const which = `The ${projector} projection of session ${quote(session)}`;
  return {
    session,
    seq,
    code: damaged ? "projection_damaged" : "projection_mismatch",
    projector,
    message: `${which} ${damaged ? "is damaged" : "disagrees with the ledger"}: ${problem}. \`rebuild\` mends it.`,
  };
}
