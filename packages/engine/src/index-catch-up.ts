import { hasCode, nextTurn, RunledgerError } from "@runledger/events";
import { storable } from "@runledger/indexing";
import type { Change, EventLedger, SessionLog } from "@runledger/ledger";
import { INDEX, trustedCursors } from "@runledger/projections";
import { LRUCache } from "lru-cache";
import type { Projections } from "./projections.ts";
import type { StaleProjections } from "./stale-projections.ts";
import type { Stores } from "./stores.ts";

/** How far the index was behind the ledger when a query was answered. */
export interface Lag {
  /** The sessions that have events which it lacks, and the number of those events. */
  sessions: number;
  events: number;
  /** The sessions that cannot be indexed, such as damaged ones. They are not counted above. */
  unreadable: number;
}

export interface CatchUpOptions {
  prefix?: string;
  waitMs: number;
  onProgress?(done: number, total: number): void;
}

interface Services {
  stores: Stores;
  events: EventLedger;
  projections: Projections;
  staleProjections: StaleProjections;
}

interface Behind {
  uid: string;
  name: string | null;
  head_seq: number;
  error: string | null;
}

const PAGE = 256;
const AT_ONCE = 4;
const RETRY = { max: 10_000, ttl: 60_000 };

/** Finds the sessions that no worker has indexed, such as those of a process that was killed, and indexes them. */
export class IndexCatchUp {
  readonly #services: Services;
  readonly #isSeparate: boolean;
  /** The sessions that failed a moment ago, with their heads at the time. */
  readonly #failed = new LRUCache<string, number>(RETRY);
  readonly #listeners = new Set<() => void>();
  #running: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;
  #closed = false;

  /** `isSeparate` says whether the projections have a location of their own. */
  constructor(services: Services, isSeparate: boolean) {
    this.#services = services;
    this.#isSeparate = isSeparate;
  }

  /** Waits for the index to reach the ledger, and tells what is left. If the time runs out, the work goes on. */
  async run({ prefix = "", waitMs, onProgress }: CatchUpOptions): Promise<Lag> {
    await this.#noteChanges();
    const lag = await this.lag(prefix);
    if (waitMs === 0 || lag.sessions + lag.unreadable === 0) return lag;
    let done = 0;
    const listener = (): void => onProgress?.(Math.min(++done, lag.sessions), lag.sessions);
    this.#listeners.add(listener);
    let timer: NodeJS.Timeout | undefined;
    try {
      await new Promise<void>((resolve, reject) => {
        if (waitMs < 2 ** 31) timer = setTimeout(resolve, waitMs);
        this.#nextPass().then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      this.#listeners.delete(listener);
    }
    return this.lag(prefix);
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#running;
  }

  async #noteChanges(): Promise<void> {
    const { ledger, index, work } = this.#services.stores;
    // Separate projections may be an auditor's, whose queue the ledger's workers never see.
    const takeOver = this.#isSeparate ? undefined : (changes: Change[]) => work.announce(changes.map(({ uid }) => uid));
    await ledger.changes({
      from: await index.position(),
      deliver: (changes, position) => index.note(changes, position).then(nextTurn),
      takeOver,
    });
  }

  /** What the index is known to lack. A session that has no name in it yet may have any prefix. */
  async lag(prefix = ""): Promise<Lag> {
    const { index } = this.#services.stores;
    const [lag] = await index.select<Lag>(
      `SELECT count(*) - count(error) AS sessions, count(error) AS unreadable,
         CAST(coalesce(sum(CASE WHEN error IS NULL THEN head_seq - seq END), 0) AS bigint) AS events
       FROM ${index.schema}index_sessions WHERE head_seq > seq AND coalesce(substr(name, 1, length($1)), $1) = $1`,
      [storable(prefix)],
    );
    return { sessions: lag?.sessions ?? 0, events: lag?.events ?? 0, unreadable: lag?.unreadable ?? 0 };
  }

  /** A pass that begins after this call, since one that is under way may have gone by a session already. */
  #nextPass(): Promise<void> {
    this.#queued ??= this.#running.then(() => {
      this.#queued = undefined;
      return this.#pass();
    });
    this.#running = this.#queued.catch(() => undefined);
    return this.#queued;
  }

  async #pass(): Promise<void> {
    const { index } = this.#services.stores;
    for (let after: string | undefined = ""; after !== undefined && !this.#closed; ) {
      const page: Behind[] = await index.select<Behind>(
        `SELECT uid, name, head_seq, error FROM ${index.schema}index_sessions WHERE head_seq > seq AND uid > $1
         ORDER BY uid LIMIT ${PAGE}`,
        [after],
      );
      after = page[PAGE - 1]?.uid;
      const deleted: string[] = [];
      const drain = async (): Promise<void> => {
        for (let next = page.shift(); next && !this.#closed; next = page.shift()) {
          if (next.error === null || this.#failed.get(next.uid) !== next.head_seq) await this.#visit(next, deleted);
          for (const listener of this.#listeners) listener();
          await nextTurn();
        }
      };
      const drained = await Promise.allSettled(Array.from({ length: AT_ONCE }, drain));
      for (const result of drained) if (result.status === "rejected") throw result.reason;
      await this.#services.staleProjections.dropDeleted(deleted);
      for (const uid of deleted) await index.remove(uid);
    }
  }

  /** Indexes one session. If it was deleted and this index still describes it, it is added to `deleted`. */
  async #visit({ uid, name, head_seq: noted }: Behind, deleted: string[]): Promise<void> {
    const { stores, events } = this.#services;
    const info = await stores.ledger.findSession({ uid });
    if (!info || info.retired) {
      if (name === null) await stores.index.remove(uid);
      else if (info) deleted.push(uid);
      else await this.#markUnreadable({ uid, name, createdAt: 0 }, noted, "The ledger has lost this session.");
      return;
    }
    try {
      const log = await events.open(info);
      const { seq: head } = await log.head();
      await this.#save(log);
      await stores.index.confirm(uid, { noted, head });
      if (await this.#reaches(uid, head)) return;
      // Its rows were removed by hand, or it was dropped just now.
      await trustedCursors(stores.projections, log);
      await stores.projections.drop({ ...INDEX, session: uid });
      await this.#save(log);
    } catch (error) {
      if (hasCode(error, "session_not_found")) return void deleted.push(uid);
      if (!(error instanceof RunledgerError) || error.code === "store_failed" || error.code === "closed") throw error;
      await this.#markUnreadable(info, noted, error.message);
    }
  }

  /** Starts from what is stored: another process may have dropped what this one remembers storing. */
  async #save(log: SessionLog): Promise<void> {
    const { index } = this.#services.projections.builtIn;
    await index.forget(log.uid);
    await index.of(log).save();
  }

  async #reaches(uid: string, seq: number): Promise<boolean> {
    const { index } = this.#services.stores;
    const sql = `SELECT 1 FROM ${index.schema}index_sessions WHERE uid = $1 AND seq >= $2`;
    return (await index.select(sql, [uid, seq])).length > 0;
  }

  #markUnreadable(
    session: { uid: string; name: string; createdAt: number },
    head: number,
    error: string,
  ): Promise<void> {
    this.#failed.set(session.uid, head);
    return this.#services.stores.index.markUnreadable(session, storable(error));
  }
}
