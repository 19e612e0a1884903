import { configure } from "@runledger/agent";
import {
  type AuditOptions,
  auditOptions,
  checkRequests,
  type Report,
  rebuild,
  type VerifyOptions,
  verify,
  verifyAgainst,
  verifyOptions,
} from "@runledger/audit";
import { checkResources } from "@runledger/context";
import {
  checkFolder,
  checkOptions,
  checkSettings,
  Engine,
  type EventRef,
  openStores,
  sessionNotFound,
} from "@runledger/engine";
import { checkName, type JsonObject, type Payload, quote, RunledgerError } from "@runledger/events";
import { findCalls, findSessions, search, usage } from "@runledger/indexing";
import type { Backup, SessionLog } from "@runledger/ledger";
import { type ExportOptions, writeExport } from "@runledger/ledger/export";
import {
  type DeleteOptions,
  type Deletion,
  deleteOptions,
  deleteSession,
  type EraseOptions,
  type Erasure,
  erase,
  eraseOptions,
  expire,
  fork,
  type RetentionOptions,
  resumePendingOperations,
  retentionOptions,
  SpawnedSessions,
} from "@runledger/lifecycle";
import { adaptProjectors } from "@runledger/projections";
import { exportOtlp, type OtlpOptions, otlpOptions } from "@runledger/telemetry";
import {
  type Checked,
  checkImport,
  type FolderImport,
  type ImportOptions,
  type ImportResult,
  importFolder,
  importOptions,
  storeChecked,
  threadsUnder,
} from "@runledger/transfer";
import { type Backlog, backlogOf, type WorkOptions, work, workOptions } from "@runledger/workers";
import { checkDescription, describe } from "./describe.ts";
import {
  exportOptions,
  type ForkOptions,
  forkOptions,
  type LedgerOptions,
  ledgerOptions,
  listOptions,
  type SessionOptions,
  sessionOptions,
} from "./ledger-options.ts";
import { type SessionSummary, summaryOf } from "./listing.ts";
import {
  type FindOptions,
  findOptions,
  type PendingCalls,
  type PendingOptions,
  pendingOptions,
  queryIndex,
  type SearchOptions,
  type SearchPage,
  type SessionPage,
  searchOptions,
  type UsageOptions,
  type UsageReport,
  usageOptions,
} from "./queries.ts";
import { runInScope, Scope, scopeOf } from "./scope.ts";
import { Session } from "./session.ts";
import { checkDefaults, defaultsFor, openers, openingLock, withDefaults } from "./session-defaults.ts";
import type { Helpers } from "./session-options.ts";

/** Opens the ledger in a folder, or at a `postgres://` or `esdb://` URL. Several processes may open the same one. */
export async function openLedger(location = "./.runledger", options: LedgerOptions = {}): Promise<Ledger> {
  checkOptions("openLedger", options, ledgerOptions);
  // A gateway cannot keep such a program from running its guarded tools, or from writing to the session that is replayed.
  if (process.env.RUNLEDGER_REPLAY_URL)
    throw new RunledgerError(
      "unsupported",
      "A program that opens a ledger cannot run under `runledger replay`. Give it a session from `replaySession` in runledger/replay.",
    );
  // Projectors that are refused must leave no new store behind.
  adaptProjectors(options.projectors ?? []);
  const { sessionDefaults = {} } = options;
  if (typeof sessionDefaults !== "function") checkDefaults(sessionDefaults);
  const stores = await openStores(location, options.create ?? true, options.projections);
  try {
    const engine = new Engine(stores, options);
    // Some process may have been stopped in an erasure or a deletion.
    await resumePendingOperations(engine);
    return new Ledger(engine, sessionDefaults);
  } catch (error) {
    await Promise.all([stores.projections.close(), stores.ledger.close()]);
    throw error;
  }
}

/** A store of sessions. */
export class Ledger {
  readonly #engine: Engine;
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<void>>();
  readonly #defaults: LedgerOptions["sessionDefaults"];
  readonly #warned = new Set<string>();
  readonly #shared = new WeakMap<SessionLog, Session>();

  /** @internal Use `openLedger()`. */
  constructor(engine: Engine, defaults?: LedgerOptions["sessionDefaults"]) {
    this.#engine = engine;
    this.#defaults = defaults;
    openers.set(engine, async (id) => (await this.session(id)).parts.writer.log);
  }

  /** Resumes the session with this id, or creates it. A title, metadata and settings that differ from its own are recorded. */
  async session(id: string, options: SessionOptions = {}): Promise<Session> {
    checkOptions("ledger.session", options, sessionOptions);
    checkName("session id", id);
    const { create = true, actor, title, metadata, spawnedBy, ...given } = options;
    const { metadata: initial, ...defaults } = await defaultsFor(id, this.#defaults);
    const { summariser, tokenizer, resources, ...settings } = withDefaults(defaults, given);
    checkResources(resources ?? []);
    const started = (): Promise<Payload<"session.started">> => {
      // Settings that will be refused must not leave a new session behind.
      checkSettings(settings);
      checkDescription({ title });
      return this.#started({ metadata: initial ? { ...initial, ...metadata } : metadata, spawnedBy });
    };
    const log = await (create ? this.#engine.findOrCreate(id, started) : this.#existing(id));
    const writer = this.#engine.writer(log);
    const session = new Session(this.#engine, writer, { summariser, tokenizer, resources });
    const { summariser: _, tokenizer: __, resources: ___, ...own } = given;
    await openingLock(log).run(async () => {
      // Going by its events, and not by who created it, covers a process that was stopped before it could record them.
      const isNew = create && log.seq === 1;
      await describe(this.#engine.writer(log, actor), { title, metadata }, true);
      await configure(writer, isNew ? settings : own);
    });
    return session;
  }

  /**
   * Runs `run` in the scope of a session, and returns what it returns. Within it, however deep and after any `await`,
   * the adapters that were given this ledger use that session. An id is opened, or created, by the first request.
   */
  withSession<T>(session: Session | string, run: () => T): T {
    if (typeof session === "string") checkName("session id", session);
    else if (!(session instanceof Session))
      throw new RunledgerError(
        "invalid_input",
        "ledger.withSession needs a session's id, or a session from `await ledger.session(id)`.",
      );
    if (typeof run !== "function")
      throw new RunledgerError("invalid_input", "ledger.withSession needs a function to run, after the session.");
    return runInScope(this, new Scope(session, (id) => this.sharedSession(id)), run);
  }

  /** @internal The scope of `withSession` that the caller runs in. */
  get scope(): Scope | undefined {
    return scopeOf(this);
  }

  /** @internal As `session`, but all callers get one handle while it is in memory, so that it warns only once. */
  async sharedSession(id: string): Promise<Session> {
    const opened = await this.session(id);
    const { log } = opened.parts.writer;
    const session = this.#shared.get(log) ?? opened;
    this.#shared.set(log, session);
    return session;
  }

  /** Every session, oldest first, or those whose id starts with `prefix` and that come `after` a uid. */
  async *sessions(only: { prefix?: string; after?: string } = {}): AsyncGenerator<SessionSummary, void> {
    checkOptions("ledger.sessions", only, listOptions);
    for await (const info of this.#engine.events.list(only)) yield await summaryOf(this.#engine.events, info);
  }

  /** A page of the sessions that pass every filter, with their titles, times and costs, from the index. */
  findSessions(options: FindOptions = {}): Promise<SessionPage> {
    const { index } = this.#engine.stores;
    return queryIndex(this.#engine, ["ledger.findSessions", findOptions], options, (query) =>
      findSessions(index, query),
    );
  }

  /** A page of the events that hold this literal text, in any case: messages, results and decoded arguments. */
  search(text: string, options: SearchOptions = {}): Promise<SearchPage> {
    const { stores, events } = this.#engine;
    return queryIndex(this.#engine, ["ledger.search", searchOptions], options, (query) =>
      search(stores.index, events, text, query),
    );
  }

  /** Requests, tokens and cost across sessions. What a fork inherits, or a caller sends again, counts once. */
  usage(options: UsageOptions = {}): Promise<UsageReport> {
    return queryIndex(this.#engine, ["ledger.usage", usageOptions], options, async (query) => ({
      rows: await usage(this.#engine.stores.index, query),
    }));
  }

  /** The calls, in any session, that wait for approval or have an unknown outcome, oldest first. */
  pendingCalls(options: PendingOptions = {}): Promise<PendingCalls> {
    const { index } = this.#engine.stores;
    return queryIndex(this.#engine, ["ledger.pendingCalls", pendingOptions], options, (query) =>
      findCalls(index, query),
    );
  }

  /** Starts a session that continues another from some point, without copying it. Refs from before that point work in both. */
  async fork(id: string, newId: string, options: ForkOptions = {}): Promise<Session> {
    checkOptions("ledger.fork", options, forkOptions);
    checkResources(options.resources ?? []);
    const parent = await this.#existing(id);
    const helpers = withDefaults<Helpers>(await defaultsFor(newId, this.#defaults), options);
    // This throws if the ledger has lost a session of the new name, which must not be hidden by reusing it.
    await this.#engine.find(newId);
    const log = await fork(this.#engine.events, parent, newId, await this.#forkPoint(parent, options));
    return new Session(this.#engine, this.#engine.writer(log), helpers);
  }

  /** Adds to a session whatever a transcript or an export holds that it lacks. `source` is a path or a stream of bytes. */
  async import(source: string | AsyncIterable<Uint8Array>, options: ImportOptions = {}): Promise<ImportResult> {
    checkOptions("ledger.import", options, importOptions);
    return this.importChecked(await checkImport(source, options));
  }

  /** @internal Stores a file that has passed its check, and closes it. */
  async importChecked(checked: Checked): Promise<ImportResult> {
    return storeChecked(this.#engine, checked);
  }

  /** Imports every transcript and export in a folder, at any depth. A file that fails is listed, and stops no other. */
  async importFolder(folder: string, options: Omit<ImportOptions, "session"> = {}): Promise<FolderImport> {
    checkOptions("ledger.importFolder", options, importOptions);
    return importFolder(folder, options, async () => this);
  }

  /** A session and its threads as JSON Lines, up to their heads at the start: all that `verifyExport` and `import` need. */
  async *export(id: string, options: ExportOptions = {}): AsyncGenerator<Uint8Array, void> {
    checkOptions("ledger.export", options, exportOptions);
    const log = await this.#existing(id);
    const threads = options.threads === false ? [] : await threadsUnder(this.#engine.events, log);
    yield* writeExport(this.#engine.stores.ledger, log, threads, options);
  }

  /**
   * A session with its threads and subagents as OpenTelemetry spans. Each string is one request to an OTLP/HTTP
   * receiver, in JSON, and there are several only if one would be too large. A session without spans gives none.
   */
  async *exportOtlp(id: string, options: OtlpOptions = {}): AsyncGenerator<string, void> {
    checkOptions("ledger.exportOtlp", options, otlpOptions);
    const engine = this.#engine;
    const log = await this.#existing(id);
    const spawned = await new SpawnedSessions(engine.events).update();
    yield* exportOtlp({ engine, spawnedBy: (each) => spawned.of(each), requestsOf: checkRequests }, log, options);
  }

  /**
   * Removes an event's payload for good, from every session that holds it, with the summaries and hashes that were
   * made from it. The chain still verifies. `event` is a seq, an event id or an archive ref.
   */
  async erase(id: string, event: EventRef, options: EraseOptions = {}): Promise<Erasure> {
    checkOptions("ledger.erase", options, eraseOptions);
    const redacted = this.#engine.redactor.payload("payload.erased", { ...options });
    return erase(this.#engine, await this.#existing(id), event, redacted);
  }

  /**
   * Deletes a session with its threads and its archive, and frees its id. What live forks inherit is kept until they
   * are deleted.
   */
  async delete(id: string, options: DeleteOptions = {}): Promise<Deletion> {
    checkOptions("ledger.delete", options, deleteOptions);
    return deleteSession(this.#engine, id, options);
  }

  /** Deletes the sessions that have been idle for long enough, or all whose id has a prefix. */
  async expire(options: RetentionOptions): Promise<Deletion[]> {
    checkOptions("ledger.expire", options, retentionOptions);
    return expire(this.#engine, options);
  }

  /** Copies a SQLite ledger as of one moment into a folder, which then opens as a store. Writers go on meanwhile. */
  async backup(folder: string): Promise<Backup> {
    checkFolder(folder);
    return this.#engine.stores.ledger.backup(folder);
  }

  /** Checks one session, or all: every hash and link, the checkpoints, the stored projections, and that no tail was lost. */
  async verify(id?: string, options: VerifyOptions = {}): Promise<Report> {
    checkOptions("ledger.verify", options, verifyOptions);
    if (options.head === undefined && options.key === undefined) return verify(this.#engine, id, options);
    return verifyAgainst(this.#engine, id, options);
  }

  /** Drops the projections of one session, or all, and replays them. This accepts a `ledger_regressed`. */
  async rebuild(id?: string, options: AuditOptions = {}): Promise<Report> {
    checkOptions("ledger.rebuild", options, auditOptions);
    return rebuild(this.#engine, id, options);
  }

  /**
   * Runs a worker in this process, for the sessions of every process, until the signal aborts or the ledger is closed.
   * Any number may run at once. It waits out a store's outage, and resolves once it has handed back what it held,
   * or has tried to for five seconds.
   */
  async work(options: WorkOptions = {}): Promise<void> {
    checkOptions("ledger.work", options, workOptions);
    const working = work(this.#engine, options, this.#closing.signal).finally(() => this.#working.delete(working));
    this.#working.add(working);
    return working;
  }

  /** How far the workers are behind, for each projector and version that they run. */
  backlog(): Promise<Backlog[]> {
    return backlogOf(this.#engine.stores);
  }

  /** @internal An adapter's warning that is about no one session. Each is given once. */
  warn(code: string, message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.#engine.notify({ level: "warning", code, session: "", message });
  }

  /** @internal Warns when the ledger closes, unless the function that it returns has been called by then. */
  warnAtClose(code: string, message: string): () => void {
    return this.#engine.closingNotices.add({ level: "warning", code, session: "", message });
  }

  /** @internal For the server's inspector, which reads the store directly. */
  get engine(): Engine {
    return this.#engine;
  }

  /** Stops its workers, lets the projectors finish, and closes the stores. Events are durable without it. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#working);
    return this.#engine.close();
  }

  async #existing(id: string): Promise<SessionLog> {
    const log = await this.#engine.find(id);
    if (!log) throw sessionNotFound(id);
    return log;
  }

  async #started({ metadata, spawnedBy }: SessionOptions): Promise<Payload<"session.started">> {
    // The ledger checks the metadata. A call comes with its name and input, which are not recorded again.
    const started: Payload<"session.started"> = { metadata: metadata as JsonObject | undefined };
    if (spawnedBy) {
      const { session, call } = spawnedBy;
      const { uid } = await this.#existing(session);
      started.spawnedBy = { session: uid, call: call && { eventId: call.eventId, index: call.index } };
    }
    return this.#engine.redactor.payload("session.started", started);
  }

  async #forkPoint(parent: SessionLog, { at, beforeCheckpoint }: ForkOptions): Promise<number> {
    if (beforeCheckpoint === undefined) return at ?? parent.seq;
    if (at !== undefined) throw new RunledgerError("invalid_input", "Fork at a seq or before a checkpoint, not both.");
    const checkpoints = await this.#engine.reader(parent).checkpointOutlines();
    const checkpoint = checkpoints.find(({ id }) => id === beforeCheckpoint);
    if (checkpoint) return checkpoint.seq - 1;
    throw new RunledgerError(
      "invalid_input",
      `Session ${quote(parent.name)} has no checkpoint ${quote(beforeCheckpoint)}.`,
    );
  }
}
