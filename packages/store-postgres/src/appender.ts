import { failpoint, hasCode, type Position, RunledgerError } from "@runledger/events";
import type { AppendOutcome, AppendRequest, NewRecord } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import type { Connection } from "./connection.ts";
import type { Database } from "./database.ts";
import { batchValues, callOf, notFound } from "./ledger-rows.ts";

const REMEMBERED_HEADS = 10_000;
const APPEND_ONE = "SELECT runledger.append_event($1,$2,$3,$4,$5,$6,$7) AS stored";

type Reply = AppendOutcome | { status: "missing" } | ({ status: "moved" } & Position);

interface Sealed {
  after: Position;
  records: NewRecord[];
}

/** Appends by compare-and-set on the head that it last saw, which as a rule takes one round trip. */
export class Appender {
  readonly #db: Database;
  readonly #heads = new LRUCache<string, Position>({ max: REMEMBERED_HEADS });
  /** The last append to each session that has one under way, as a promise of whether the store failed it. */
  readonly #turns = new Map<string, Promise<boolean>>();

  constructor(db: Database) {
    this.#db = db;
  }

  remember(uid: string, head: Position | undefined): void {
    if (head) this.#heads.set(uid, { seq: head.seq, hash: head.hash });
    else this.#heads.delete(uid);
  }

  /** Appends to one session take turns: they keep the order of the calls, and do not race each other for the head. */
  append(uid: string, request: AppendRequest): Promise<AppendOutcome> {
    const calledAt = performance.now();
    const outcome = Promise.resolve(this.#turns.get(uid)).then((failed) => {
      // Otherwise each append in the line would wait out the same outage afresh.
      if (failed && performance.now() - calledAt > this.#db.settings.retryMs)
        throw new RunledgerError("store_failed", "PostgreSQL failed the append before this one, so this was not sent.");
      return this.#append(uid, request);
    });
    const leave = (error?: unknown): boolean => {
      if (this.#turns.get(uid) === turn) this.#turns.delete(uid);
      return hasCode(error, "store_failed");
    };
    const turn = outcome.then(() => leave(), leave);
    this.#turns.set(uid, turn);
    return outcome;
  }

  /** Resolves once the appends that were called so far have ended. */
  async settled(): Promise<void> {
    await Promise.all(this.#turns.values());
  }

  async #append(uid: string, request: AppendRequest): Promise<AppendOutcome> {
    const append = new Append(uid, request);
    const reply = await this.#db.run((connection) => append.attempt(connection, this.#heads.get(uid)), {
      inDoubt: (cutOff) => cutOff && append.sent !== undefined,
    });
    if (reply.status === "repeated") return { status: "repeated", seq: reply.seq };
    this.remember(uid, append.sent?.records.at(-1));
    if (reply.status !== "appended") throw notFound(uid);
    return { status: "appended" };
  }
}

/** One append, across the connections that it may take. */
class Append {
  /** What was sent and has not been turned down. Until it is, nothing else may be sealed in its place. */
  sent: Sealed | undefined;
  readonly #uid: string;
  readonly #request: AppendRequest;

  constructor(uid: string, request: AppendRequest) {
    this.#uid = uid;
    this.#request = request;
  }

  async attempt(connection: Connection, remembered: Position | undefined): Promise<Reply> {
    const first = await (this.sent ? this.#send(connection, this.sent) : this.#onRemembered(connection, remembered));
    const second = await this.#onHead(connection, first);
    if (second.status !== "moved") return second;
    // The session is contended, and a slow writer could lose every race. So it queues for the lock, and seals under it.
    return connection.transaction(async () => this.#onHead(connection, await this.#send(connection, undefined)));
  }

  async #onRemembered(connection: Connection, head: Position | undefined): Promise<Reply> {
    const sealed = this.#guess(head);
    const record = sealed?.records.length === 1 ? sealed.records[0] : undefined;
    if (!sealed || !record || record.media?.length) return this.#send(connection, sealed);
    const { seq, type, hash, key, bytes } = record;
    const values = [this.#uid, Buffer.from(sealed.after.hash, "hex"), seq, type, Buffer.from(hash, "hex"), key, bytes];
    this.sent = sealed;
    failpoint("append.uncommitted");
    const [reply] = await connection.query<{ stored: boolean }>(APPEND_ONE, values);
    if (reply?.stored) return { status: "appended" };
    this.sent = undefined;
    return this.#send(connection, undefined);
  }

  /** A refusal does not count here: the remembered head may be stale, or the key used. */
  #guess(head: Position | undefined): Sealed | undefined {
    try {
      return head && { after: head, records: this.#request.seal(head) };
    } catch {
      return undefined;
    }
  }

  async #onHead(connection: Connection, reply: Reply): Promise<Reply> {
    if (reply.status !== "moved") return reply;
    const after = { seq: reply.seq, hash: reply.hash };
    return this.#send(connection, { after, records: this.#request.seal(after) });
  }

  /** With nothing sealed, it asks for the head and the key. */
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
