import { hasCode, type JsonObject, type Payload, quote, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { type AuditOptions, type Report, rebuild, sessionNotFound, type VerifyOptions, verify } from "./audit.ts";
import { checkSettings, type Settings } from "./configure.ts";
import { Engine } from "./engine.ts";
import type { CheckedTranscript, ImportOptions, ImportResult } from "./import/index.ts";
import { Journal } from "./journal.ts";
import { type SessionSummary, summaryOf } from "./listing.ts";
import { logNotice, type Notice } from "./notices.ts";
import { type Helpers, Session } from "./session.ts";
import { openStores, type Stores } from "./stores.ts";

export interface LedgerOptions {
  /** With `false`, a store that does not exist is an error. */
  create?: boolean;
  /** A folder or a PostgreSQL URL for the projections and leases. The default is the ledger's own location. */
  projections?: string;
  /** The clock, in milliseconds since 1970. */
  now?: () => number;
  /** Receives warnings and reasons. By default, warnings go to `process.emitWarning`. */
  onNotice?: (notice: Notice) => void;
  /** How many sessions' contexts stay in memory. The default is 128. */
  cachedSessions?: number;
  /** How long a stalled process keeps others from driving its session. The default is 30,000. */
  leaseMs?: number;
}

export interface SessionOptions extends Settings, Helpers, Pick<Payload<"session.started">, "spawnedBy"> {
  /** With `false`, a session that does not exist is an error. */
  create?: boolean;
  /** Recorded when the session is created. */
  metadata?: JsonObject;
}

export interface ForkOptions extends Helpers {
  /** The last event to inherit. The default is the parent's last. */
  at?: number;
  /** Inherit everything up to the checkpoint with this id, but not the checkpoint. */
  beforeCheckpoint?: string;
}

/** Opens the ledger in a folder, or at a `postgres://` or `esdb://` URL. Several processes may open the same one. */
export async function openLedger(location = "./.runledger", options: LedgerOptions = {}): Promise<Ledger> {
  return new Ledger(await openStores(location, options.create ?? true, options.projections), options);
}

/** A store of sessions. */
export class Ledger {
  readonly #engine: Engine;

  /** @internal Use `openLedger()`. */
  constructor(
    stores: Stores,
    { now = Date.now, onNotice = logNotice, cachedSessions = 128, leaseMs = 30_000 }: LedgerOptions = {},
  ) {
    this.#engine = new Engine(stores, { now, onNotice, cachedSessions, leaseMs });
  }

  /** Resumes the session with this id, or creates it. Settings that differ from its own are recorded. */
  async session(id: string, options: SessionOptions = {}): Promise<Session> {
    const { create = true, metadata, spawnedBy, summariser, tokenizer, resources, ...settings } = options;
    checkSettings(settings);
    const log = create ? await this.#findOrCreate(id, { metadata, spawnedBy }) : await this.#existing(id);
    const session = new Session(new Journal(this.#engine, log), { summariser, tokenizer, resources });
    await session.configure(settings);
    return session;
  }

  /** Every session, oldest first. */
  async *sessions(): AsyncGenerator<SessionSummary, void> {
    for await (const info of this.#engine.events.list()) yield await summaryOf(this.#engine.events, info);
  }

  /** Starts a session that continues another from some point, without copying it. Refs from before that point work in both. */
  async fork(id: string, newId: string, options: ForkOptions = {}): Promise<Session> {
    const parent = await this.#existing(id);
    // A lost session of the new name must be reported before its name is used again.
    await this.#engine.find(newId);
    const log = await this.#engine.events.fork(parent, newId, await this.#forkPoint(parent, options));
    return new Session(new Journal(this.#engine, log), options);
  }

  /** Adds to a session whatever a transcript holds that it lacks. `source` is a path or a stream of bytes. */
  async import(
    source: string | AsyncIterable<Uint8Array> | CheckedTranscript,
    options: ImportOptions = {},
  ): Promise<ImportResult> {
    // Few programs import, so the readers are loaded on first use.
    const { checkTranscript, importTranscript } = await import("./import/index.ts");
    const checked =
      typeof source === "string" || Symbol.asyncIterator in source ? await checkTranscript(source, options) : source;
    try {
      await this.#engine.find(options.session ?? checked.session);
      const result = await importTranscript(this.#engine.events, checked, options);
      for (const name of [result.session, ...result.children]) {
        const log = await this.#existing(name);
        // The transcript is left to its first reader: with no checkpoint, it is as large as the file.
        this.#engine.workers.archive.wake(log);
        this.#engine.workers.checkpoints.wake(log);
      }
      return result;
    } finally {
      await checked.close();
    }
  }

  /** Checks one session, or all: every hash and link, the checkpoints, and that no tail was lost. */
  verify(id?: string, options: VerifyOptions = {}): Promise<Report> {
    return verify(this.#engine, id, options);
  }

  /** Drops the projections of one session, or all, and replays them. This accepts a `ledger_regressed`. */
  rebuild(id?: string, options: AuditOptions = {}): Promise<Report> {
    return rebuild(this.#engine, id, options);
  }

  /** Lets the projectors finish, and closes the stores. Events are durable without it. */
  close(): Promise<void> {
    return this.#engine.close();
  }

  async #existing(id: string): Promise<SessionLog> {
    const log = await this.#engine.find(id);
    if (!log) throw sessionNotFound(id);
    return log;
  }

  async #findOrCreate(id: string, started: Payload<"session.started">): Promise<SessionLog> {
    try {
      return (await this.#engine.find(id)) ?? (await this.#engine.events.create(id, started));
    } catch (error) {
      // Another process has just created it.
      if (hasCode(error, "session_exists")) return this.#existing(id);
      throw error;
    }
  }

  async #forkPoint(parent: SessionLog, { at, beforeCheckpoint }: ForkOptions): Promise<number> {
    if (beforeCheckpoint === undefined) return at ?? parent.seq;
    if (at !== undefined) throw new RunledgerError("invalid_input", "Fork at a seq or before a checkpoint, not both.");
    const checkpoint = (await this.#engine.checkpoints(parent)).find(({ id }) => id === beforeCheckpoint);
    if (checkpoint) return checkpoint.seq - 1;
    throw new RunledgerError(
      "invalid_input",
      `Session ${quote(parent.name)} has no checkpoint ${quote(beforeCheckpoint)}.`,
    );
  }
}
