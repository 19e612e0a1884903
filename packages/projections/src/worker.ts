import { Lock, nextTurn } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import { Projection, type ProjectionStores } from "./projection.ts";
import type { Projector } from "./projector.ts";
import type { ProjectorId } from "./store.ts";

export interface WorkerOptions {
  /** Told when the projector fails in the background. Reads that need it fail with the same error. */
  onError(error: unknown, failed: { projector: string; session: string }): void;
  /** How many sessions' states are kept in memory. */
  cachedSessions: number;
}

/** A worker of any projector, without the methods that depend on the type of its state. */
export interface AnyWorker extends Omit<Worker<unknown>, "of"> {
  of(log: SessionLog): Pick<Projection<unknown>, "save" | "take" | "advance">;
}

/** Appends within this time share one commit. */
const DELAY_MS = 150;

/** Keeps one projector up to date, off the append path, for the sessions of this process. */
export class Worker<State> {
  readonly #projector: Projector<State>;
  readonly #stores: ProjectionStores;
  readonly #onError: WorkerOptions["onError"];
  readonly #cache: LRUCache<string, Projection<State>>;
  readonly #due = new Set<SessionLog>();
  readonly #lock = new Lock();
  #timer: NodeJS.Timeout | undefined;

  constructor(projector: Projector<State>, stores: ProjectionStores, options: WorkerOptions) {
    this.#projector = projector;
    this.#stores = stores;
    this.#onError = options.onError;
    this.#cache = new LRUCache({ max: options.cachedSessions });
  }

  /** The session's projection. It never serves a stale read, whether or not the worker has run. */
  of(log: SessionLog): Projection<State> {
    const projection = this.#cache.get(log.uid) ?? new Projection(this.#projector, log, this.#stores);
    this.#cache.set(log.uid, projection);
    return projection;
  }

  get projector(): Projector<State> {
    return this.#projector;
  }

  get id(): ProjectorId {
    return { projector: this.#projector.name, version: this.#projector.version };
  }

  /** Lets go of what memory holds of the session. */
  async forget(uid: string): Promise<void> {
    await this.#cache.peek(uid)?.forget();
  }

  /** Notes that the session has events whose projection is not stored yet. */
  wake(log: SessionLog): void {
    this.#due.add(log);
    this.#timer ??= setTimeout(() => void this.drain(), DELAY_MS).unref();
  }

  /** Stores what is due. `withSnapshots` also stores snapshots for the next process, and ignores their failures. */
  async close(withSnapshots: boolean): Promise<void> {
    await this.drain();
    for (const projection of withSnapshots ? [...this.#cache.values()] : [])
      await projection.saveSnapshot().catch(() => undefined);
  }

  /** Stores the projection of every woken session. One that fails is reported, and holds up no other. */
  drain(): Promise<void> {
    return this.#lock.run(async () => {
      clearTimeout(this.#timer);
      this.#timer = undefined;
      const due = [...this.#due];
      this.#due.clear();
      for (const [index, log] of due.entries()) {
        // An embedded store never yields by itself, so appends would wait for the whole round.
        if (index > 0) await nextTurn();
        try {
          await this.of(log).save();
        } catch (error) {
          this.#onError(error, { projector: this.#projector.name, session: log.name });
        }
      }
    });
  }
}
