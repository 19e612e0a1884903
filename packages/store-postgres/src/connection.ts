import type { Socket } from "node:net";
import type { Pool, PoolClient } from "pg";
import { driverFailed } from "./driver.ts";

// A process that is paused inside a transaction must not keep its locks from the others.
const BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'";

/** A pooled connection, held for one attempt. No setting outlives a transaction, so PgBouncer can stand in between. */
export class Connection {
  readonly #client: PoolClient;
  readonly #socket: Socket;
  readonly #readCommitted: boolean;
  #inTransaction = false;
  #failed = false;

  /** `readCommitted` says whether that is the server's default isolation. */
  static async take(pool: Pool, silenceMs: number, readCommitted: boolean): Promise<Connection> {
    return new Connection(await pool.connect().catch(driverFailed), silenceMs, readCommitted);
  }

  private constructor(client: PoolClient, silenceMs: number, readCommitted: boolean) {
    this.#client = client;
    this.#readCommitted = readCommitted;
    this.#socket = client.connection.stream as Socket;
    // Time out on silence instead of total duration, so that a large payload on a slow link can finish.
    this.#socket.setTimeout(silenceMs).on("timeout", this.#giveUp);
  }

  /**
   * Runs one statement under READ COMMITTED. Our SQL functions take a lock and then read, which is correct only if each
   * read sees the latest commits.
   */
  query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    if (this.#readCommitted || this.#inTransaction) return this.bare(sql, values);
    return this.transaction(() => this.bare(sql, values));
  }

  /** Runs a statement as it is, with no transaction around it. */
  async bare<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    try {
      return (await this.#client.query(sql, values)).rows;
    } catch (error) {
      this.#failed = true;
      return driverFailed(error);
    }
  }

  /** If `work` throws, the error must end the attempt: releasing the connection is what rolls back. */
  async transaction<T>(work: () => Promise<T>): Promise<T> {
    this.#inTransaction = true;
    await this.bare(BEGIN);
    const result = await work();
    await this.bare("COMMIT");
    this.#inTransaction = false;
    return result;
  }

  async release(): Promise<void> {
    if (this.#inTransaction && !this.#failed) await this.bare("ROLLBACK").catch(() => undefined);
    this.#socket.setTimeout(0).off("timeout", this.#giveUp);
    this.#client.release(this.#failed);
    if (this.#failed) this.#socket.destroy();
  }

  readonly #giveUp = (): void => void this.#socket.destroy(new Error("the server does not answer"));
}
