import { setTimeout as sleep } from "node:timers/promises";
import { RunledgerError } from "@runledger/events";
import { ledgerClosed } from "@runledger/ledger";
import type { Pool } from "pg";
import { Connection } from "./connection.ts";
import { createPool, DriverFailure } from "./driver.ts";
import { awaitVersion, type Layout, migrate } from "./migrate.ts";
import { type Settings, settingsOf } from "./settings.ts";

/** Opening retries for less time than later calls, so that a wrong address is reported quickly. */
const OPEN_RETRY_MS = 3000;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [10, 500];
const STILL_READ_ONLY_MS = 60_000;
/** The silence timeout for a statement whose work grows with the data, such as a migration. */
export const LONG_SILENCE_MS = 15 * 60_000;

export interface RunOptions extends Partial<Pick<Settings, "retryMs" | "silenceMs">> {
  /** Whether the error should say that the write may have been committed. `cutOff`: an attempt broke off midway. */
  inDoubt?(cutOff: boolean): boolean;
}

/** A connection pool with retries. Work must be safe to repeat, because a reply can be lost after the commit. */
export class Database {
  readonly settings: Settings;
  readonly #pool: Pool;
  readonly #where: string;
  readonly #layout: Layout;
  readonly #running = new Set<Promise<unknown>>();
  #readCommitted = true;
  /** A call ran out of retries without connecting, and none has connected since. */
  #isUnreachable = false;
  /** Set when a write ran out of retries on a read-only server, such as a standby. Until then, writes fail at once. */
  #readOnlyUntil = 0;
  #closing: Promise<void> | undefined;

  /** Connects, and brings the layout's tables up to date. Without `create`, it is an error if there are none. */
  static async open(url: string, layout: Layout, create: boolean): Promise<Database> {
    const settings = settingsOf(url, layout.retryMs);
    const { pool, where } = await createPool(url, settings);
    const db = new Database(pool, where, layout, settings);
    try {
      await db.#prepare(create);
      return db;
    } catch (error) {
      await db.close();
      throw error;
    }
  }

  private constructor(pool: Pool, where: string, layout: Layout, settings: Settings) {
    this.#pool = pool;
    this.#where = where;
    this.#layout = layout;
    this.settings = settings;
  }

  /** One statement, as a transaction of its own. */
  query<Row>(sql: string, values?: unknown[], options?: RunOptions): Promise<Row[]> {
    return this.run((connection) => connection.query<Row>(sql, values), options);
  }

  /** The column `value` of the statement's first row. */
  async value<T>(sql: string, values?: unknown[], options?: RunOptions): Promise<T | undefined> {
    return (await this.query<{ value: T }>(sql, values, options))[0]?.value;
  }

  /**
   * Runs `work`, and retries transient failures on another connection. `cutOff` is true if an earlier attempt broke off
   * midway, and so may have committed.
   */
  async run<T>(work: (connection: Connection, cutOff: boolean) => Promise<T>, options: RunOptions = {}): Promise<T> {
    if (this.#closing) throw ledgerClosed();
    const running = this.#retrying(work, options);
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  /** Lets the attempts that are under way finish, and starts no more. */
  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#running).then(() => this.#pool.end());
    return this.#closing;
  }

  async #prepare(create: boolean): Promise<void> {
    const [layout, where] = [this.#layout, this.#where];
    const retryMs = Math.min(OPEN_RETRY_MS, this.settings.retryMs);
    const isolation = "SELECT current_setting('default_transaction_isolation') = 'read committed' AS value";
    this.#readCommitted = (await this.value(isolation, [], { retryMs })) === true;
    const version = await this.run((connection) => awaitVersion(connection, layout, where), { retryMs });
    if (version === layout.migrations.length) return;
    if (version === 0 && !create)
      throw new RunledgerError("store_not_found", `There is no store in ${where}. Check the location.`);
    await this.run((connection) => migrate(connection, layout, where), { retryMs, silenceMs: LONG_SILENCE_MS });
  }

  async #retrying<T>(work: (connection: Connection, cutOff: boolean) => Promise<T>, options: RunOptions): Promise<T> {
    const { retryMs = this.settings.retryMs, silenceMs = 0, inDoubt } = options;
    let deadline: number | undefined;
    let cutOff = false;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      let connection: Connection | undefined;
      try {
        connection = await Connection.take(
          this.#pool,
          Math.max(silenceMs, this.settings.silenceMs),
          this.#readCommitted,
        );
        this.#isUnreachable = false;
        return await work(connection, cutOff);
      } catch (error) {
        if (!(error instanceof DriverFailure)) throw error;
        // A server that is read-only has refused the write, so there is no doubt about it.
        cutOff ||= connection !== undefined && error.isTransient && !error.isReadOnly;
        deadline ??= performance.now() + retryMs;
        const isLate = performance.now() >= deadline;
        // Sessions can work without stored projections, so once that database is down, calls to it fail at once.
        const isProjections = this.#layout.part === "projections";
        this.#isUnreachable ||= isLate && !connection && isProjections;
        const staysReadOnly = error.isReadOnly && isProjections && performance.now() < this.#readOnlyUntil;
        if (error.isReadOnly && (isLate || staysReadOnly)) this.#readOnlyUntil = performance.now() + STILL_READ_ONLY_MS;
        if (!error.isTransient || this.#closing || isLate || staysReadOnly || (this.#isUnreachable && !connection))
          throw this.#explain(error, inDoubt?.(cutOff) ?? false);
      } finally {
        await connection?.release();
      }
      await sleep(pauseMs * (0.5 + Math.random() / 2));
    }
  }

  #explain({ message, state }: DriverFailure, inDoubt: boolean): RunledgerError {
    const failed = `Cannot use ${this.#where}: ${message}${state ? ` (SQLSTATE ${state})` : ""}.`;
    if (inDoubt) {
      const advice = "Read before you repeat it, or repeat an append with the same idempotency key.";
      return new RunledgerError("store_failed", `${failed} The outcome of the write is unknown. ${advice}`);
    }
    if (state === "3D000") return new RunledgerError("store_not_found", `${failed} Create it, or check the location.`);
    if (state === "25006")
      return new RunledgerError("store_failed", `${failed} Check that the URL leads to the primary.`);
    if (state === "42501")
      return new RunledgerError("store_failed", `${failed} Grant the right, or use the role that owns the schema.`);
    if (this.#layout.part === "ledger" && (state === "XX001" || state === "XX002"))
      return new RunledgerError("ledger_damaged", `${failed} Restore it from a backup.`);
    return new RunledgerError("store_failed", failed);
  }
}
