import type { ReadSources } from "@runledger/context";
import {
  type CallPart,
  hasCode,
  LedgerDamagedError,
  LedgerRegressedError,
  Lock,
  type MediaPart,
  messageOf,
  type Payload,
  type Position,
} from "@runledger/events";
import { EventLedger, type SessionLog } from "@runledger/ledger";
import {
  type AnyWorker,
  adaptProjectors,
  archiveProjector,
  type Checkpoint,
  checkpointsProjector,
  type Fingerprints,
  fingerprintsProjector,
  freezeTranscript,
  ifDamaged,
  type KnownSession,
  listCheckpoints,
  type OnReplay,
  type Transcript,
  type TranscriptState,
  transcriptProjector,
  trustedCursors,
  Worker,
  type WorkerOptions,
} from "@runledger/projections";
import { LRUCache } from "lru-cache";
import { CallOrder } from "./journal/order.ts";
import { Leases } from "./leases.ts";
import type { LedgerOptions } from "./ledger-options.ts";
import { Purger } from "./lifecycle/purger.ts";
import { guarded, logNotice, type Notice, PendingNotices } from "./notices.ts";
import { Credentials } from "./redaction/credentials.ts";
import { Redactor } from "./redaction/redactor.ts";
import type { Stores } from "./stores.ts";
import type { ToolResult } from "./tools/outcome.ts";

/** What this process is doing in a session, shared by every handle on it. */
export interface Live {
  /** Whether a model call is under way. */
  calling: boolean;
  /** The calls that are being run, by idempotency key. */
  tools: Map<string, Promise<ToolResult>>;
  order: CallOrder;
  /** Decisions take turns here, so that they need not lose races to each other. */
  deciding: Lock;
  /** Two fits at once would both pay for a summary, and one would then lose. */
  fitting: Lock;
  credentials: Credentials;
  /** A caller's request has the conversation, from its recording until its last round. */
  forwarding?: { signal?: AbortSignal; done: Promise<unknown> };
  /** The callers' requests in the session and its threads, by request id where they have one. */
  inFlight: Map<unknown, Promise<unknown>>;
  /** Requests take turns here to choose their threads, and tools to find their calls. */
  routing: Lock;
  claiming: Lock;
  /** The names of the threads that were used last, the latest at the end. */
  recentThreads: Set<string>;
  /** The same for the other sessions that its adapters' requests have named. */
  otherSessions: Set<string>;
  /** The tools that adapters have wrapped. `undefined` stands for them all. */
  guardedTools: Set<string | undefined>;
  /** The idempotency keys of the calls that tools have claimed. */
  claimed: Set<string>;
  /** The seq of the recorded answer that the caller got last, if its last was one. */
  handedBack?: number;
  warnedOfNewOnly?: boolean;
  /** The answer that this process recorded last, whose calls the next events most likely name. */
  lastAnswer?: { id: string; structure?: string };
  /** The calls of the last answer with redacted arguments, as the model wrote them. They are never stored. */
  unredacted?: { eventId: string; calls: readonly CallPart[] };
}

const MEDIA_CACHE_BYTES = 48 * 1024 * 1024;

/** What all the sessions of one open ledger share: the stores, and the workers that project them. */
export class Engine {
  readonly stores: Stores;
  readonly events: EventLedger;
  readonly leases: Leases;
  readonly redactor: Redactor;
  readonly purger: Purger;
  readonly notify: (notice: Notice) => void;
  readonly closingNotices = new PendingNotices();
  readonly workers: {
    transcript: Worker<TranscriptState>;
    archive: Worker<null>;
    checkpoints: Worker<null>;
    fingerprints: Worker<Fingerprints>;
  };
  /** The workers of the application's projectors, by name. */
  readonly custom: ReadonlyMap<string, Worker<object>>;
  /** The workers of every projector. */
  readonly allWorkers: readonly AnyWorker[];
  readonly #background: boolean;
  readonly #live = new WeakMap<SessionLog, Live>();
  readonly #unfinished = new Set<Promise<unknown>>();
  readonly #media = new LRUCache<string, Uint8Array>({
    maxSize: MEDIA_CACHE_BYTES,
    sizeCalculation: (bytes) => bytes.length + 64,
  });

  constructor(stores: Stores, settings: LedgerOptions) {
    const { now: clock = Date.now, onNotice = logNotice, cachedSessions = 128, leaseMs = 30_000 } = settings;
    // A time is hashed as a whole number.
    const now = (): number => Math.floor(clock());
    const projectors = adaptProjectors(settings.projectors ?? []);
    this.redactor = new Redactor(settings.redact);
    this.stores = stores;
    this.events = new EventLedger(stores.ledger, now);
    this.leases = new Leases(stores.leases, now, leaseMs);
    this.notify = guarded(onNotice);
    const options: WorkerOptions = {
      cachedSessions,
      onError: (error, { projector, session }) => {
        if (hasCode(error, "session_not_found")) return;
        const message = `The ${projector} projector failed: ${messageOf(error)}`;
        this.notify({ level: "warning", code: "projector-failed", session, message });
      },
    };
    this.purger = new Purger(this, settings.projections !== undefined);
    const watched = { ...stores, onErasure: (log: SessionLog) => this.purger.afterErasure(log) };
    this.workers = {
      transcript: new Worker(transcriptProjector, watched, options),
      archive: new Worker(archiveProjector, watched, options),
      checkpoints: new Worker(checkpointsProjector, watched, options),
      fingerprints: new Worker(fingerprintsProjector, watched, options),
    };
    this.custom = new Map(projectors.map((projector) => [projector.name, new Worker(projector, watched, options)]));
    this.allWorkers = [...Object.values(this.workers), ...this.custom.values()];
    this.#background = settings.background ?? true;
  }

  /** The session with that name. It throws if the projections know more of it than the ledger does. */
  async find(name: string): Promise<SessionLog | undefined> {
    const log = await this.events.find(name);
    try {
      await log?.head();
      if (log) await this.purger.check(log, await trustedCursors(this.stores.projections, log));
      else for (const lost of await this.lostSessions(name)) throw new LedgerRegressedError(lost.name, 1);
    } catch (error) {
      // Appends go on without projections, and the events before a damaged one can be read and forked. Whatever
      // needs more will say what is wrong.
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
    await this.purger.dropDeleted(deleted);
    return lost;
  }

  live(log: SessionLog): Live {
    const live = this.#live.get(log) ?? {
      calling: false,
      tools: new Map(),
      order: new CallOrder(this.#unfinished),
      deciding: new Lock(),
      fitting: new Lock(),
      credentials: new Credentials(),
      inFlight: new Map(),
      routing: new Lock(),
      claiming: new Lock(),
      recentThreads: new Set(),
      otherSessions: new Set(),
      guardedTools: new Set(),
      claimed: new Set(),
    };
    this.#live.set(log, live);
    return live;
  }

  /** Tells the projectors that there are new events. They run later, so an append never waits for them. */
  wake(log: SessionLog, workers = this.allWorkers): void {
    if (this.#background) for (const worker of workers) worker.wake(log);
  }

  /** Drops all that is derived from a session: every projection, its jobs and its share of the archive. */
  async dropDerived(uid: string): Promise<void> {
    for (const worker of this.allWorkers) await worker.forget(uid);
    await this.stores.projections.dropSession(uid).catch(ifDamaged(undefined));
    await this.stores.archive.evict(uid);
    // Another process may have committed rows in between, whose chunks are now gone.
    await this.stores.projections.dropSession(uid).catch(ifDamaged(undefined));
    // A read may have loaded the old state again meanwhile.
    for (const worker of this.allWorkers) await worker.forget(uid);
  }

  /** Drops all that is derived from a session, and replays it. */
  async rebuild(log: SessionLog, workers = this.allWorkers, onReplay?: OnReplay): Promise<void> {
    await this.dropDerived(log.uid);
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
      // Workers may run projectors that this process does not have.
      await this.stores.work.announce([log.uid]);
    }
  }

  /** Reads a projection's state at the ledger's head. */
  async read<State, T>(worker: Worker<State>, log: SessionLog, select: (state: State, at: Position) => T): Promise<T> {
    const projection = worker.of(log);
    const selected = await projection.read(select);
    // What a read had to replay is stored, so that the next process need not.
    if (this.#background || projection.isHeavy) worker.wake(log);
    return selected;
  }

  transcript(log: SessionLog): Promise<Transcript> {
    return this.read(this.workers.transcript, log, freezeTranscript);
  }

  /** What a caller's next request is matched against, as a copy that later events leave alone. */
  fingerprints(log: SessionLog): Promise<{ state: Fingerprints; seq: number }> {
    return this.read(this.workers.fingerprints, log, (state, { seq }) => ({
      state: { ...state, turns: [...state.turns] },
      seq,
    }));
  }

  checkpoints(log: SessionLog): Promise<Checkpoint[]> {
    return this.workers.checkpoints.of(log).query(listCheckpoints);
  }

  readSources(log: SessionLog): ReadSources {
    return {
      transcript: this.workers.transcript.of(log),
      archive: this.workers.archive.of(log),
      chunks: this.stores.archive,
    };
  }

  /** Media for a request comes from the ledger, so that rendering never depends on the archive. */
  async media(log: SessionLog, { digest }: MediaPart, seq: number): Promise<Uint8Array> {
    const bytes = this.#media.get(digest) ?? (await log.blob(digest, seq));
    this.#media.set(digest, bytes);
    return bytes;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#unfinished);
    this.closingNotices.flush(this.notify);
    for (const worker of this.allWorkers) await worker.close(this.#background);
    await this.purger.settled();
    await this.leases.close();
    await this.stores.projections.close();
    await this.events.close();
  }
}
