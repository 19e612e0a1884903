import {
  checkName,
  decodeRecord,
  ERASED_BODY,
  encodeRecord,
  LedgerDamagedError,
  newId,
  type Payload,
  type Position,
  prepareEvent,
  quote,
  RunledgerError,
  START,
} from "@runledger/events";
import type { Place } from "./erasures.ts";
import { type Draft, sealBatch } from "./seal.ts";
import { type Segment, SessionLog } from "./session-log.ts";
import type { LedgerStore, SessionInfo } from "./store.ts";

type Started = Omit<Payload<"session.started">, "forkedFrom">;
type Provenance = Pick<Draft, "imported" | "sourceTime">;

/** The sessions of one store. */
export class EventLedger {
  readonly now: () => number;
  readonly store: LedgerStore;
  // Everything in this process that holds a session shares one log, and so agrees on how far it reaches.
  readonly #logs = new Map<string, WeakRef<SessionLog>>();
  readonly #collected = new FinalizationRegistry<string>((uid) => {
    if (!this.#logs.get(uid)?.deref()) this.#logs.delete(uid);
  });

  constructor(store: LedgerStore, now: () => number = Date.now) {
    this.store = store;
    this.now = now;
  }

  async find(name: string): Promise<SessionLog | undefined> {
    checkName("session id", name);
    const info = await this.store.findSession({ name });
    return info && this.open(info);
  }

  async findByUid(uid: string): Promise<SessionLog | undefined> {
    const info = await this.store.findSession({ uid });
    return info && this.open(info);
  }

  /** Every session, oldest first. */
  async *list({ prefix = "", after: start = "" } = {}): AsyncGenerator<SessionInfo, void> {
    // PostgreSQL refuses a NUL, which no name holds anyway.
    const folder = prefix.endsWith("/") && !prefix.includes("\0") ? prefix : undefined;
    for (let after = start; ; ) {
      const page = await this.store.listSessions(after, folder);
      const last = page.at(-1);
      if (!last) return;
      yield* page.filter(({ name }) => name.startsWith(prefix));
      after = last.uid;
    }
  }

  create(name: string, started: Started = {}, provenance: Provenance = {}): Promise<SessionLog> {
    return this.#start(name, started, provenance, START);
  }

  /** Starts a session that shares the parent's events up to `seq`, without copying them. */
  async fork(parent: SessionLog, name: string, seq: number, started: Started = {}): Promise<SessionLog> {
    const event = Number.isSafeInteger(seq) && seq >= 1 ? await parent.event(seq) : undefined;
    if (!event) {
      throw new RunledgerError(
        "invalid_input",
        `Session ${quote(parent.name)} has events 1 to ${parent.seq}, so it cannot be forked at ${seq}.`,
      );
    }
    return this.#start(name, { ...started, forkedFrom: { session: parent.uid, seq, hash: event.hash } }, {}, event);
  }

  /** The log of a listed session. */
  async open(info: SessionInfo): Promise<SessionLog> {
    const segments = await this.#segmentsOf(info);
    const shared = this.#logs.get(info.uid)?.deref();
    if (shared && (info.retired || shared.name === info.name)) return shared;
    const log = new SessionLog(this.store, this.now, info, segments);
    this.#logs.set(info.uid, new WeakRef(log));
    this.#collected.register(log, info.uid);
    return log;
  }

  /** Drops what this process remembers of a session that an import has brought back. */
  forget(uid: string): void {
    this.#logs.delete(uid);
  }

  /** Removes the payload and the salt of one event. The caller must record the erasure. */
  async blank([uid, seq]: Place): Promise<void> {
    const [record] = await this.store.read(uid, { from: seq, to: seq });
    if (record) await this.store.erase(uid, encodeRecord(decodeRecord(record, uid, uid), ERASED_BODY));
  }

  close(): Promise<void> {
    return this.store.close();
  }

  async #segmentsOf(info: SessionInfo): Promise<Segment[]> {
    const segments: Segment[] = [];
    const visited = new Set<string>();
    for (let owner = info, to = Number.MAX_SAFE_INTEGER; ; ) {
      const from = (owner.parent?.seq ?? 0) + 1;
      if (from <= to) segments.unshift({ uid: owner.uid, from, to });
      if (!owner.parent) return segments;
      // The fork point is not hashed. If it were too high, the parent's later events would pass for the fork's.
      const [hidden] = await this.store.read(owner.uid, { from: 1, to: owner.parent.seq });
      if (hidden) throw new LedgerDamagedError(info.name, hidden.seq, "its fork point was altered");
      visited.add(owner.uid);
      const parent = await this.store.findSession({ uid: owner.parent.uid });
      if (!parent || visited.has(parent.uid)) {
        throw new LedgerDamagedError(info.name, owner.parent.seq, "the session that it was forked from is missing");
      }
      to = Math.min(to, owner.parent.seq);
      owner = parent;
    }
  }

  async #start(
    name: string,
    payload: Payload<"session.started">,
    provenance: Provenance,
    after: Position,
  ): Promise<SessionLog> {
    checkName("session id", name);
    const time = this.now();
    const { forkedFrom } = payload;
    const info: SessionInfo = { uid: newId(time), name, createdAt: time };
    if (forkedFrom) info.parent = { uid: forkedFrom.session, seq: forkedFrom.seq };
    const draft = { ...prepareEvent({ type: "session.started", payload }, "session"), ...provenance };
    const [first] = sealBatch({ session: info.uid, time, drafts: [draft] }, after);
    if (first && (await this.store.createSession(info, first))) {
      const log = await this.open(info);
      await log.head();
      return log;
    }
    throw new RunledgerError("session_exists", `There is a session ${quote(name)} already. Choose another id.`);
  }
}
