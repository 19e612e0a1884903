import { hasCode, LedgerDamagedError, LedgerRegressedError, type Payload } from "@runledger/events";
import { EventLedger, type SessionLog } from "@runledger/ledger";
import { type CustomProjector, ifDamaged, type KnownSession, trustedCursors } from "@runledger/projections";
import { LRUCache } from "lru-cache";
import { BackgroundTasks } from "./background.ts";
import { IndexCatchUp } from "./index-catch-up.ts";
import { Leases } from "./leases.ts";
import { guarded, logNotice, type Notice, PendingNotices } from "./notices.ts";
import { Projections } from "./projections.ts";
import { type Redact, Redactor } from "./redaction/redactor.ts";
import { SessionQueues } from "./session/queue.ts";
import { SessionReader } from "./session/reader.ts";
import { SessionWriter, type WriterServices } from "./session/writer.ts";
import { StaleProjections } from "./stale-projections.ts";
import type { Stores } from "./stores.ts";

const MEDIA_CACHE_BYTES = 48 * 1024 * 1024;

interface EngineOptions {
  /** The projections' location, if they have one of their own. */
  projections?: string;
  now?: () => number;
  onNotice?: (notice: Notice) => void;
  cachedSessions?: number;
  leaseMs?: number;
  projectors?: readonly CustomProjector[];
  background?: boolean;
  redact?: Redact;
  telemetry?: WriterServices["telemetry"];
}

/** An open store. It finds sessions, and gives out their readers and writers. */
export class Engine {
  readonly stores: Stores;
  readonly events: EventLedger;
  readonly projections: Projections;
  readonly staleProjections: StaleProjections;
  readonly indexCatchUp: IndexCatchUp;
  readonly redactor: Redactor;
  readonly notify: (notice: Notice) => void;
  readonly closingNotices = new PendingNotices();
  readonly #services: WriterServices;

  constructor(stores: Stores, options: EngineOptions) {
    const { now: clock = Date.now, onNotice = logNotice, leaseMs = 30_000 } = options;
    // A time is hashed as a whole number.
    const now = (): number => Math.floor(clock());
    const notify = guarded(onNotice);
    const onErasure = (log: SessionLog): void => this.staleProjections.afterErasure(log);
    this.stores = stores;
    this.notify = notify;
    this.redactor = new Redactor(options.redact);
    this.events = new EventLedger(stores.ledger, now);
    this.projections = new Projections(stores, { ...options, notify, onErasure });
    this.staleProjections = new StaleProjections(stores, this.projections, notify, options.projections !== undefined);
    this.indexCatchUp = new IndexCatchUp(this, options.projections !== undefined);
    this.#services = {
      events: this.events,
      projections: this.projections,
      redactor: this.redactor,
      telemetry: options.telemetry,
      notify,
      leases: new Leases(stores.leases, now, leaseMs),
      background: new BackgroundTasks(),
      queues: new SessionQueues(),
      media: new LRUCache({ maxSize: MEDIA_CACHE_BYTES, sizeCalculation: (bytes) => bytes.length + 64 }),
    };
  }

  reader(log: SessionLog): SessionReader {
    return new SessionReader(this.#services, log);
  }

  writer(log: SessionLog, actor?: string): SessionWriter {
    return new SessionWriter(this.#services, log, actor);
  }

  /** The session with that name. It throws `ledger_regressed` if the projections have seen events that the ledger lacks. */
  async find(name: string): Promise<SessionLog | undefined> {
    const log = await this.events.find(name);
    try {
      await log?.head();
      if (log) await this.staleProjections.check(log, await trustedCursors(this.stores.projections, log));
      else for (const lost of await this.lostSessions(name)) throw new LedgerRegressedError(lost.name, 1);
    } catch (error) {
      // The session still opens: appends need no projections, and the events before a damaged one can be read and
      // forked. Any call that needs more reports the fault itself.
      if (!hasCode(error, "store_failed") && !(error instanceof LedgerDamagedError)) throw error;
    }
    return log;
  }

  async findOrCreate(name: string, started?: () => Promise<Payload<"session.started">>): Promise<SessionLog> {
    const found = await this.find(name);
    if (found) return found;
    try {
      return await this.events.create(name, await started?.());
    } catch (error) {
      // Another process has just created it.
      const created = hasCode(error, "session_exists") ? await this.find(name) : undefined;
      if (!created) throw error;
      return created;
    }
  }

  /** Sessions that were projected, and that the ledger no longer has at all. */
  async lostSessions(name?: string): Promise<KnownSession[]> {
    const known = await this.stores.projections.sessions(name).catch(ifDamaged([]));
    const lost: KnownSession[] = [];
    const deleted: string[] = [];
    for (const session of known) {
      const info = await this.stores.ledger.findSession({ uid: session.uid });
      if (!info) lost.push(session);
      else if (info.retired) deleted.push(session.uid);
    }
    await this.staleProjections.dropDeleted(deleted);
    return lost;
  }

  async close(): Promise<void> {
    await this.#services.background.close();
    await this.#services.queues.settled();
    this.closingNotices.flush(this.notify);
    await this.indexCatchUp.close();
    await this.projections.close();
    await this.staleProjections.settled();
    await this.#services.leases.close();
    await this.stores.projections.close();
    await this.events.close();
  }
}
