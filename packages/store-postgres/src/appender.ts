import { failpoint, hasCode, type Position, RunledgerError } from "@runledger/events";
import { type AppendOutcome, type AppendRequest, type NewRecord, sessionNotFound } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import type { Connection } from "./connection.ts";
import type { Database } from "./database.ts";
import { batchValues, callOf } from "./ledger-rows.ts";
import { type SharedAppend, sharedAppend } from "./shared-append.ts";

const REMEMBERED_HEADS = 10_000;

type Reply = AppendOutcome | { status: "missing" } | ({ status: "moved" } & Position);

interface Sealed {
  after: Position;
  records: NewRecord[];
}

/** Appends by compare-and-set on the last head that this process saw, which usually takes one round trip. */
export class Appender {
  readonly #db: Database;
  readonly #shared: SharedAppend;
  readonly #heads = new LRUCache<string, Position>({ max: REMEMBERED_HEADS });
  /** The last queued append of each busy session. It resolves to whether it failed with `store_failed`. */
  readonly #queues = new Map<string, Promise<boolean>>();

  constructor(db: Database) {
    this.#db = db;
    this.#shared = sharedAppend(db);
  }

  remember(uid: string, head: Position | undefined): void {
    if (head) this.#heads.set(uid, { seq: head.seq, hash: head.hash });
    else this.#heads.delete(uid);
  }

  /** Appends to one session are queued, so that they keep the order of the calls and do not race for the head. */
  append(uid: string, request: AppendRequest): Promise<AppendOutcome> {
    const calledAt = performance.now();
    const outcome = Promise.resolve(this.#queues.get(uid)).then((failed) => {
      // Fail at once, or each queued append would wait `retryMs` for the same outage.
      if (failed && performance.now() - calledAt > this.#db.settings.retryMs)
        throw new RunledgerError("store_failed", "PostgreSQL failed the append before this one, so this was not sent.");
      return this.#append(uid, request);
    });
    const leave = (error?: unknown): boolean => {
      if (this.#queues.get(uid) === queued) this.#queues.delete(uid);
      return hasCode(error, "store_failed");
    };
    const queued = outcome.then(() => leave(), leave);
    this.#queues.set(uid, queued);
    return outcome;
  }

  /** Resolves once the appends that were called so far have ended. */
  async settled(): Promise<void> {
    await Promise.all(this.#queues.values());
  }

  async #append(uid: string, request: AppendRequest): Promise<AppendOutcome> {
    const append = new Append(uid, request, this.#heads.get(uid));
    const inDoubt = (cutOff: boolean): boolean => (cutOff || append.cutOff) && append.sent !== undefined;
    const reply =
      (await append.share(this.#shared)) ??
      (await this.#db.run((connection) => append.attempt(connection), { inDoubt }));
    if (reply.status === "repeated") return { status: "repeated", seq: reply.seq };
    this.remember(uid, append.sent?.records.at(-1));
    if (reply.status !== "appended") throw sessionNotFound(uid);
    return { status: "appended" };
  }
}

/** The state of one append, which is kept across retries on new connections. */
class Append {
  /** The batch that was sent and may have been committed. Until the server refuses it, a retry must resend it. */
  sent: Sealed | undefined;
  /** Whether the connection broke during its group commit, so that the outcome is unknown. */
  cutOff = false;
  readonly #uid: string;
  readonly #request: AppendRequest;
  /** Sealed on the remembered head, and not sent yet. */
  #guess: Sealed | undefined;

  constructor(uid: string, request: AppendRequest, remembered: Position | undefined) {
    this.#uid = uid;
    this.#request = request;
    try {
      this.#guess = remembered && { after: remembered, records: request.seal(remembered) };
    } catch {
      // Ignore the refusal: the remembered head may be stale, or the append may be a repeat. The server is asked next.
    }
  }

  /** Tries the common case, one record with no media, in a group commit. On `undefined`, `attempt` takes over. */
  async share(shared: SharedAppend): Promise<Reply | undefined> {
    const sealed = this.#guess;
    const record = sealed?.records.length === 1 ? sealed.records[0] : undefined;
    if (!sealed || !record || record.media?.length) return undefined;
    [this.sent, this.#guess] = [sealed, undefined];
    failpoint("append.uncommitted");
    const result = await shared({ uid: this.#uid, afterHash: sealed.after.hash, record });
    if (result === "stored") return { status: "appended" };
    if (result === "unknown") this.cutOff = true;
    else this.sent = undefined;
    return undefined;
  }

  async attempt(connection: Connection): Promise<Reply> {
    const sealed = this.sent ?? this.#guess;
    this.#guess = undefined;
    const first = await this.#send(connection, sealed);
    const second = await this.#onHead(connection, first);
    if (second.status !== "moved") return second;
    // The head moved twice, and a slow writer could lose every race. So lock the session, and seal under the lock.
    return connection.transaction(async () => this.#onHead(connection, await this.#send(connection, undefined)));
  }

  async #onHead(connection: Connection, reply: Reply): Promise<Reply> {
    if (reply.status !== "moved") return reply;
    const after = { seq: reply.seq, hash: reply.hash };
    return this.#send(connection, { after, records: this.#request.seal(after) });
  }

  /** Without `sealed`, it only locks the session, looks up the idempotency key and reports the head. */
  async #send(connection: Connection, sealed: Sealed | undefined): Promise<Reply> {
    const { key, blobs } = this.#request;
    const batch = sealed ? batchValues(sealed.records, blobs) : batchValues([]);
    const values = [this.#uid, key, sealed?.after.seq, sealed?.after.hash, this.sent !== undefined, ...batch];
    this.sent = sealed;
    if (sealed) failpoint("append.uncommitted");
    const [reply = { status: "missing" }] = await connection.query<Reply>(callOf("append_events", values), values);
    if (reply.status !== "appended") this.sent = undefined;
    return reply;
  }
}
