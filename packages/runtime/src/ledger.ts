import { checkResources } from "@runledger/context";
import { type JsonObject, type Payload, quote, RunledgerError } from "@runledger/events";
import type { Backup, SessionLog } from "@runledger/ledger";
import type { ExportOptions } from "@runledger/ledger/export";
import { adaptProjectors } from "@runledger/projections";
import type { AuditOptions, Report, VerifyOptions } from "./audit/audit.ts";
import { configure } from "./configure.ts";
import type { EventRef } from "./context/decisions.ts";
import { Engine } from "./engine.ts";
import type { Checked, FolderImport, ImportOptions, ImportResult } from "./import/index.ts";
import type { Inspector } from "./inspect/index.ts";
import { Journal } from "./journal/journal.ts";
import { type ForkOptions, type LedgerOptions, RULES, type SessionOptions } from "./ledger-options.ts";
import type { DeleteOptions, Deletion, RetentionOptions } from "./lifecycle/delete.ts";
import type { EraseOptions, Erasure } from "./lifecycle/erase.ts";
import { fork } from "./lifecycle/fork.ts";
import { type SessionSummary, sessionNotFound, summaryOf } from "./listing.ts";
import { checkOptions, checkSettings } from "./options.ts";
import { Session } from "./session.ts";
import { checkFolder, openStores } from "./stores.ts";
import { type Backlog, backlogOf } from "./workers/backlog.ts";
import type { WorkOptions } from "./workers/options.ts";

/** Opens the ledger in a folder, or at a `postgres://` or `esdb://` URL. Several processes may open the same one. */
export async function openLedger(location = "./.runledger", options: LedgerOptions = {}): Promise<Ledger> {
  checkOptions("openLedger", options, RULES.open);
  // Projectors that are refused must leave no new store behind.
  adaptProjectors(options.projectors ?? []);
  const stores = await openStores(location, options.create ?? true, options.projections);
  try {
    const engine = new Engine(stores, options);
    // Some process may have been stopped in an erasure or a deletion.
    if ((await stores.ledger.chores()).length > 0) await (await import("./lifecycle/resume.ts")).resumeChores(engine);
    return new Ledger(engine);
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
  #inspector: Promise<Inspector> | undefined;

  /** @internal Use `openLedger()`. */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Resumes the session with this id, or creates it. Settings that differ from its own are recorded. */
  async session(id: string, options: SessionOptions = {}): Promise<Session> {
    checkOptions("ledger.session", options, RULES.session);
    const { create = true, metadata, spawnedBy, summariser, tokenizer, resources, ...settings } = options;
    checkResources(resources ?? []);
    const started = (): Promise<Payload<"session.started">> => {
      // Settings that will be refused must not leave a new session behind.
      checkSettings(settings);
      return this.#started({ metadata, spawnedBy });
    };
    const log = await (create ? this.#engine.findOrCreate(id, started) : this.#existing(id));
    const journal = new Journal(this.#engine, log);
    const session = new Session(journal, { summariser, tokenizer, resources });
    await configure(journal, settings);
    return session;
  }

  /** Every session, oldest first, or those whose id starts with `prefix` and that come `after` a uid. */
  async *sessions(only: { prefix?: string; after?: string } = {}): AsyncGenerator<SessionSummary, void> {
    checkOptions("ledger.sessions", only, RULES.sessions);
    for await (const info of this.#engine.events.list(only)) yield await summaryOf(this.#engine.events, info);
  }

  /** Starts a session that continues another from some point, without copying it. Refs from before that point work in both. */
  async fork(id: string, newId: string, options: ForkOptions = {}): Promise<Session> {
    checkOptions("ledger.fork", options, RULES.fork);
    checkResources(options.resources ?? []);
    const parent = await this.#existing(id);
    // A lost session of the new name must be reported before its name is used again.
    await this.#engine.find(newId);
    const log = await fork(this.#engine, parent, newId, await this.#forkPoint(parent, options));
    return new Session(new Journal(this.#engine, log), options);
  }

  /** Adds to a session whatever a transcript or an export holds that it lacks. `source` is a path or a stream of bytes. */
  async import(source: string | AsyncIterable<Uint8Array>, options: ImportOptions = {}): Promise<ImportResult> {
    checkOptions("ledger.import", options, RULES.import);
    // Few programs import, so the readers are loaded on first use.
    return this.importChecked(await (await import("./import/index.ts")).checkImport(source, options));
  }

  /** @internal Stores a file that has passed its check, and closes it. */
  async importChecked(checked: Checked): Promise<ImportResult> {
    return (await import("./import/index.ts")).storeChecked(this.#engine, checked);
  }

  /** Imports every transcript and export in a folder, at any depth. A file that fails is listed, and stops no other. */
  async importFolder(folder: string, options: Omit<ImportOptions, "session"> = {}): Promise<FolderImport> {
    checkOptions("ledger.importFolder", options, RULES.import);
    return (await import("./import/index.ts")).importFolder(folder, options, async () => this);
  }

  /** A session as a stream of JSON Lines, up to its head at the start. It holds all that `verifyExport` and `import` need. */
  async *export(id: string, options: ExportOptions = {}): AsyncGenerator<Uint8Array, void> {
    checkOptions("ledger.export", options, RULES.export);
    const { writeExport } = await import("@runledger/ledger/export");
    yield* writeExport(this.#engine.stores.ledger, await this.#existing(id), options);
  }

  /**
   * Removes an event's payload for good, from every session that holds it, with the summaries and hashes that were
   * made from it. The chain still verifies. `event` is a seq, an event id or an archive ref.
   */
  async erase(id: string, event: EventRef, options: EraseOptions = {}): Promise<Erasure> {
    checkOptions("ledger.erase", options, RULES.erase);
    const redacted = this.#engine.redactor.payload("payload.erased", { ...options });
    return (await import("./lifecycle/erase.ts")).erase(this.#engine, await this.#existing(id), event, redacted);
  }

  /** Deletes a session with its threads and its archive, and frees its id. What live forks inherit is kept until they are deleted. */
  async delete(id: string, options: DeleteOptions = {}): Promise<Deletion> {
    checkOptions("ledger.delete", options, RULES.delete);
    return (await import("./lifecycle/delete.ts")).deleteSession(this.#engine, id, options);
  }

  /** Deletes the sessions that have been idle for long enough, or all whose id has a prefix. */
  async expire(options: RetentionOptions): Promise<Deletion[]> {
    checkOptions("ledger.expire", options, RULES.expire);
    return (await import("./lifecycle/delete.ts")).expire(this.#engine, options);
  }

  /** Copies a SQLite ledger as of one moment into a folder, which then opens as a store. Writers go on meanwhile. */
  async backup(folder: string): Promise<Backup> {
    checkFolder(folder);
    return this.#engine.stores.ledger.backup(folder);
  }

  /** Checks one session, or all: every hash and link, the checkpoints, the stored projections, and that no tail was lost. */
  async verify(id?: string, options: VerifyOptions = {}): Promise<Report> {
    checkOptions("ledger.verify", options, RULES.verify);
    if (options.head === undefined && options.key === undefined)
      return (await import("./audit/audit.ts")).verify(this.#engine, id, options);
    return (await import("./export/proof.ts")).verifyAgainst(this.#engine, id, options);
  }

  /** Drops the projections of one session, or all, and replays them. This accepts a `ledger_regressed`. */
  async rebuild(id?: string, options: AuditOptions = {}): Promise<Report> {
    checkOptions("ledger.rebuild", options, RULES.rebuild);
    return (await import("./audit/audit.ts")).rebuild(this.#engine, id, options);
  }

  /**
   * Runs a worker in this process, for the sessions of every process, until the signal aborts or the ledger is closed.
   * Any number may run at once. It waits out a store's outage, and resolves once it has handed back what it held,
   * or has tried to for five seconds.
   */
  async work(options: WorkOptions = {}): Promise<void> {
    checkOptions("ledger.work", options, RULES.work);
    const working = import("./workers/work.ts")
      .then(({ work }) => work(this.#engine, options, this.#closing.signal))
      .finally(() => this.#working.delete(working));
    this.#working.add(working);
    return working;
  }

  /** How far the workers are behind, for each projector and version that they run. */
  backlog(): Promise<Backlog[]> {
    return backlogOf(this.#engine);
  }

  /** @internal The queries behind the web inspector. */
  inspector(): Promise<Inspector> {
    this.#inspector ??= import("./inspect/index.ts").then(({ Inspector }) => new Inspector(this.#engine));
    return this.#inspector;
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
    const checkpoint = (await this.#engine.checkpoints(parent)).find(({ id }) => id === beforeCheckpoint);
    if (checkpoint) return checkpoint.seq - 1;
    throw new RunledgerError(
      "invalid_input",
      `Session ${quote(parent.name)} has no checkpoint ${quote(beforeCheckpoint)}.`,
    );
  }
}
