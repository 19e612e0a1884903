import { hasCode, interpret, type RawEvent } from "@runledger/events";
import { erasedBy, erasureIn, type SessionLog } from "@runledger/ledger";
import { Comparison, type Fault } from "./comparison.ts";
import type { ProjectionStores } from "./projection.ts";
import type { OnReplay, Projector } from "./projector.ts";

/**
 * Compares what is stored of a session's projections with a fresh replay, up to each one's cursor, and gives the first
 * fault of each. It writes nothing and holds no lock, so writers and workers may go on.
 */
export async function compareProjections(
  projectors: readonly Projector<unknown>[],
  log: SessionLog,
  stores: ProjectionStores,
  onReplay?: OnReplay,
): Promise<Fault[]> {
  const suspected = await compareOnce(projectors, log, stores, onReplay);
  if (suspected.length === 0) return [];
  // A rebuild or an erasure that overtakes a pass can look like a fault, but a real one is still there afterwards.
  const again = projectors.filter(({ name }) => suspected.some(({ projector }) => projector === name));
  return compareOnce(again, log, stores, onReplay);
}

async function compareOnce(
  projectors: readonly Projector<unknown>[],
  log: SessionLog,
  stores: ProjectionStores,
  onReplay?: OnReplay,
): Promise<Fault[]> {
  const comparisons: Comparison[] = [];
  for (const projector of projectors) {
    const comparison = await Comparison.open(projector, log, stores);
    if (comparison) comparisons.push(comparison);
  }
  const blanks = await replay(comparisons, log, onReplay);
  const faults: Fault[] = [];
  for (const comparison of comparisons) {
    const fault = await comparison.finish();
    if (fault && !(await predatesErasure(comparison, blanks, log))) faults.push(fault);
  }
  return faults;
}

/** Reads each event once for all the projectors, and gives the seqs of those that are erased. */
async function replay(comparisons: readonly Comparison[], log: SessionLog, onReplay?: OnReplay): Promise<number[]> {
  const to = Math.max(0, ...comparisons.map(({ throughSeq }) => throughSeq));
  const blanks: number[] = [];
  for await (const page of log.pages({ to })) {
    const active = comparisons.filter(({ throughSeq }) => throughSeq >= (page[0]?.seq ?? 0));
    if (active.length === 0) break;
    for (const raw of page) {
      if (raw.erased) blanks.push(raw.seq);
      const event = known(raw, log);
      if (event === "unknown") return blanks;
      for (const comparison of active) await comparison.take(raw, event);
    }
    for (const comparison of active) await comparison.checkWritten();
    onReplay?.(page.at(-1)?.seq ?? 0, to);
  }
  return blanks;
}

/** What a newer release made of an event that only it knows cannot be replayed here. */
function known(raw: RawEvent, log: SessionLog): ReturnType<typeof interpret> | "unknown" {
  try {
    return interpret(raw, log.name);
  } catch (error) {
    if (hasCode(error, "unknown_event")) return "unknown";
    throw error;
  }
}

/** Such a projection was made from payloads that are gone. The erasure drops it, or else its next read does. */
async function predatesErasure(comparison: Comparison, blanks: readonly number[], log: SessionLog): Promise<boolean> {
  const unexplained = new Set(blanks.filter((seq) => seq <= comparison.cursorSeq));
  if (unexplained.size === 0) return false;
  for await (const raw of log.read({ to: comparison.knowsErasuresTo, types: ["payload.erased"] })) {
    const erasure = erasureIn(raw);
    for (const seq of erasure ? erasedBy(erasure) : []) unexplained.delete(seq);
  }
  return unexplained.size > 0;
}
