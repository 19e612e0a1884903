import { hasCode, messageOf, type Position } from "@runledger/events";
import { type IndexState, indexProjector } from "@runledger/indexing";
import type { SessionLog } from "@runledger/ledger";
import {
  type AnyWorker,
  adaptProjectors,
  archiveProjector,
  type BillState,
  billProjector,
  type CustomProjector,
  checkpointsProjector,
  type DerivedStores,
  type Fingerprints,
  fingerprintsProjector,
  ifDamaged,
  type OnReplay,
  type TranscriptState,
  transcriptProjector,
  Worker,
  type WorkerOptions,
} from "@runledger/projections";
import type { Notice } from "./notices.ts";

interface ProjectionsOptions {
  projectors?: readonly CustomProjector[];
  cachedSessions?: number;
  background?: boolean;
  notify(notice: Notice): void;
  /** Told when a projector meets an erasure. */
  onErasure(log: SessionLog): void;
}

/** Every projector of one open ledger, each with its worker. */
export class Projections {
  readonly stores: DerivedStores;
  readonly builtIn: {
    transcript: Worker<TranscriptState>;
    archive: Worker<null>;
    checkpoints: Worker<null>;
    fingerprints: Worker<Fingerprints>;
    bill: Worker<BillState>;
    index: Worker<IndexState>;
  };
  /** The application's own, by name. */
  readonly custom: ReadonlyMap<string, Worker<object>>;
  readonly all: readonly AnyWorker[];
  readonly #background: boolean;

  constructor(stores: DerivedStores, options: ProjectionsOptions) {
    const { projectors = [], cachedSessions = 128, background = true, notify, onErasure } = options;
    const settings: WorkerOptions = {
      cachedSessions,
      onError(error, { projector, session }): void {
        if (hasCode(error, "session_not_found")) return;
        const message = `The ${projector} projector failed: ${messageOf(error)}`;
        notify({ level: "warning", code: "projector-failed", session, message });
      },
    };
    const watched = { ...stores, onErasure };
    this.stores = stores;
    this.builtIn = {
      transcript: new Worker(transcriptProjector, watched, settings),
      archive: new Worker(archiveProjector, watched, settings),
      checkpoints: new Worker(checkpointsProjector, watched, settings),
      fingerprints: new Worker(fingerprintsProjector, watched, settings),
      bill: new Worker(billProjector, watched, settings),
      index: new Worker(indexProjector, watched, settings),
    };
    this.custom = new Map(adaptProjectors(projectors).map((each) => [each.name, new Worker(each, watched, settings)]));
    this.all = [...Object.values(this.builtIn), ...this.custom.values()];
    this.#background = background;
  }

  /** Tells the projectors that there are new events. They run later, so an append never waits for them. */
  wake(log: SessionLog, workers = this.all): void {
    if (this.#background) for (const worker of workers) worker.wake(log);
  }

  /** Reads a projection's state at the ledger's head. */
  async read<State, T>(worker: Worker<State>, log: SessionLog, select: (state: State, at: Position) => T): Promise<T> {
    const selected = await worker.of(log).read(select);
    // What a read had to replay is stored, so that the next process need not replay it.
    this.wake(log, [worker]);
    return selected;
  }

  /** Drops all that is derived from a session: every projection, its jobs and its share of the archive. */
  async drop(uid: string): Promise<void> {
    for (const worker of this.all) await worker.forget(uid);
    await this.stores.projections.dropSession(uid).catch(ifDamaged(undefined));
    await this.stores.archive.evict(uid);
    // Another process may have committed rows in between, whose chunks are now gone.
    await this.stores.projections.dropSession(uid).catch(ifDamaged(undefined));
    // A read may have loaded the old state again meanwhile.
    for (const worker of this.all) await worker.forget(uid);
  }

  /** Drops all that is derived from a session, and replays it. */
  async rebuild(log: SessionLog, workers = this.all, onReplay?: OnReplay): Promise<void> {
    await this.drop(log.uid);
    try {
      const projections = workers.map((worker) => worker.of(log));
      const keepingUp = new Set(projections);
      const head = await log.head();
      for await (const page of log.pages({ to: head.seq })) {
        for (const projection of keepingUp) if (!(await projection.take(page, head))) keepingUp.delete(projection);
        onReplay?.(page.at(-1)?.seq ?? 0, head.seq);
      }
      for (const projection of projections) await projection.save();
    } finally {
      // Standalone workers may run projectors that this process does not have.
      await this.stores.work.announce([log.uid]);
    }
  }

  async close(): Promise<void> {
    for (const worker of this.all) await worker.close(this.#background);
  }
}
