import { nextTurn, shouldYield } from "@runledger/events";
import { erasedBy, erasuresOf, type SessionLog, type Verified } from "@runledger/ledger";
import { Comparison, type Fault } from "./comparison.ts";
import type { ProjectionStores } from "./projection.ts";
import type { Projector } from "./projector.ts";

/**
 * Compares what is stored of a session's projections with a fresh replay, up to each one's cursor. It is given the
 * session's events from the first. It writes nothing and holds no lock, so writers and workers may go on.
 */
export class Comparisons {
  readonly #log: SessionLog;
  readonly #all: readonly Comparison[];
  /** The seqs of the erased events. */
  readonly #erasedSeqs: number[] = [];
  #stopped = false;

  private constructor(log: SessionLog, all: readonly Comparison[]) {
    this.#log = log;
    this.#all = all;
  }

  static async open(
    projectors: readonly Projector<unknown>[],
    log: SessionLog,
    stores: ProjectionStores,
  ): Promise<Comparisons> {
    const all: Comparison[] = [];
    for (const projector of projectors) {
      const comparison = await Comparison.open(projector, log, stores);
      if (comparison) all.push(comparison);
    }
    return new Comparisons(log, all);
  }

  async take(page: readonly Verified[]): Promise<void> {
    for (const { raw, event } of page) {
      if (shouldYield()) await nextTurn();
      if (raw.erased) this.#erasedSeqs.push(raw.seq);
      // A newer release may have projected an event that this one does not know, so the comparison stops there.
      this.#stopped ||= !event && !raw.ignorable;
      if (this.#stopped) break;
      for (const comparison of this.#all) await comparison.take(raw, event);
    }
    for (const comparison of this.#all) await comparison.checkWritten();
  }

  /** The first fault of each projection. */
  async finish(): Promise<Fault[]> {
    const faults: Fault[] = [];
    for (const comparison of this.#all) {
      const fault = await comparison.finish();
      if (fault && !(await predatesErasure(comparison, this.#erasedSeqs, this.#log))) faults.push(fault);
    }
    return faults;
  }
}

/** Whether the projection was made from payloads that are now erased. The erasure or the next read will drop it. */
async function predatesErasure(
  comparison: Comparison,
  erasedSeqs: readonly number[],
  log: SessionLog,
): Promise<boolean> {
  const unexplained = new Set(erasedSeqs.filter((seq) => seq <= comparison.cursorSeq));
  if (unexplained.size === 0) return false;
  for await (const erasure of erasuresOf(log, { to: comparison.knowsErasuresTo }))
    for (const seq of erasedBy(erasure)) unexplained.delete(seq);
  return unexplained.size > 0;
}
