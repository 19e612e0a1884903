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

/** Appends by compare-and-set on the head that it last saw, which as a rule takes one round trip. */
export class Appender {
  readonly #db: Database;
  readonly #shared: SharedAppend;
  readonly #heads = new LRUCache<string, Position>({ max: REMEMBERED_HEADS });
  /** The last append to each session that has one under way, as a promise of whether the store failed it. */
  readonly #turns = new Map<string, Promise<boolean>>();

  constructor(db: Database) {
    this.#db = db;
    this.#shared = sharedAppend(db);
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

/** One append, across the connections that it may take. */
class Append {
  /** What was sent and has not been turned down. Until it is, nothing else may be sealed in its place. */
  sent: Sealed | undefined;
  /** Whether its shared commit broke off unheard. */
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
      // A refusal does not count here: the remembered head may be stale, or the key used.
    }
  }

  /** Tries the usual append, of one record with no media, in a commit that other sessions share. */
  async share(shared: SharedAppend): Promise<Reply | undefined> {
    const sealed = this.#guess;
    const record = sealed?.records.length === 1 ? sealed.records[0] : undefined;
    if (!sealed || !record || record.media?.length) return undefined;
    [this.sent, this.#guess] = [sealed, undefined];
    failpoint("append.uncommitted");
    const result = await shared({ uid: this.#uid, afterHash: sealed.after.hash, record });
    if (result === "stored") return { status: "appended" };
    if (result === "unheard") this.cutOff = true;
    else this.sent = undefined;
    return undefined;
  }

  async attempt(connection: Connection): Promise<Reply> {
    const sealed = this.sent ?? this.#guess;
    this.#guess = undefined;
    const first = await this.#send(connection, sealed);
    const second = await this.#onHead(connection, first);
    if (second.status !== "moved") return second;
    // The session is contended, and a slow writer could lose every race. So it queues for the lock, and seals under it.
    return connection.transaction(async () => this.#onHead(connection, await this.#send(connection, undefined)));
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
