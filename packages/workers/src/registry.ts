import type { Enlisted, ProjectorId } from "@runledger/projections";
import { ABANDONED_MS } from "./backlog.ts";
import type { WorkerContext } from "./context.ts";

/** How many sessions of an old version are removed in one transaction. */
const RETIRE_PAGE = 50;

/** Keeps a worker's projectors known to the store, queues their backfills, and removes versions that nobody runs. */
export class ProjectorRegistry {
  readonly #context: WorkerContext;
  readonly #own: readonly ProjectorId[];
  #enlisted: Enlisted[] = [];

  constructor(context: WorkerContext, own: readonly ProjectorId[]) {
    this.#context = context;
    this.#own = own;
  }

  /** Renews the worker's registration. That also restores it in a store that was emptied. */
  async register(): Promise<void> {
    const { work } = this.#context.engine.stores;
    await work.enlist(this.#own, this.#context.timing.leaseMs);
    this.#enlisted = await work.projectors();
  }

  /** Queues the next page of each backfill among `projectors`, and tells whether there was one. */
  async refill(projectors: readonly ProjectorId[], list: (after: string) => Promise<string[]>): Promise<boolean> {
    const { work } = this.#context.engine.stores;
    let found = false;
    for (const { projector, version, backfillAfter } of this.#enlisted) {
      if (backfillAfter === undefined || !projectors.some((id) => id.projector === projector && id.version === version))
        continue;
      const page = await list(backfillAfter);
      await work.backfill({ projector, version }, backfillAfter, page);
      found = true;
      if (page.length === 0 && backfillAfter !== "")
        this.#context.log({
          level: "info",
          event: "backfill-queued",
          projector,
          version,
          message: "Every earlier session has been queued.",
        });
    }
    if (found) this.#enlisted = await work.projectors();
    return found;
  }

  /** Removes a page of each version that is out of use, and tells whether there is more. */
  async sweep(): Promise<boolean> {
    const { engine, timing, log } = this.#context;
    let more = false;
    for (const { projector, version, unattendedMs, retired } of this.#enlisted) {
      const replaced = this.#enlisted.some((other) => other.projector === projector && other.unattendedMs === 0);
      if (!retired && unattendedMs < (replaced ? timing.retireAfterMs : ABANDONED_MS)) continue;
      // With no version in its place, readers may still be using the projections.
      if (await engine.stores.work.retire({ projector, version }, { limit: RETIRE_PAGE, withProjections: replaced }))
        more = true;
      else {
        this.#enlisted = await engine.stores.work.projectors();
        if (this.#enlisted.some((each) => each.projector === projector && each.version === version)) continue;
        log({
          level: "info",
          event: "retired",
          projector,
          version,
          message: "No worker runs it any more, so it was removed.",
        });
      }
    }
    return more;
  }
}
