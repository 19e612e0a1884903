import { createHash, type Hash, randomUUID } from "node:crypto";
import { Lock, nextTurn, shouldYield } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import { isUnreadable } from "./events.ts";

/** A session's stored records up to `seq`, as they were last seen. */
interface Stamp {
  revision: string;
  seq: number;
  hash: Hash;
  /** When all of them were last read, by `#clock`. */
  readAt: number;
}

const MAX_SESSIONS = 1000;

/**
 * Names the state of each session's record. A revision lasts while the session only grows, and whatever was read under
 * an earlier one may be out of date. Nothing announces that a record was altered, so the stored bytes are read again.
 */
export class Revisions {
  readonly #stamps = new LRUCache<string, Stamp>({ max: MAX_SESSIONS });
  readonly #locks = new WeakMap<SessionLog, Lock>();
  #clock = 0;

  /** With `reread: "new"`, the records that were seen before are taken to be unchanged. */
  of(log: SessionLog, reread: "all" | "new"): Promise<Pick<Stamp, "revision" | "seq">> {
    const askedAt = ++this.#clock;
    const lock = this.#locks.get(log) ?? new Lock();
    this.#locks.set(log, lock);
    return lock.run(async () => {
      const known = this.#stamps.get(log.uid);
      // Requests that arrive together share a pass, provided that it began after they did.
      const isFresh = known && (reread === "new" || known.readAt > askedAt);
      const readAt = isFresh ? known.readAt : ++this.#clock;
      const [from, seq] = [known?.seq ?? 0, await log.readableEnd()];
      const hash = isFresh ? known.hash.copy() : await hashOn(createHash("sha256"), log, 1, from);
      const isSame = known && seq >= from && hash.copy().digest().equals(known.hash.copy().digest());
      await hashOn(hash, log, from + 1, seq);
      const revision = isSame && (await onlyGrew(log, from + 1, seq)) ? known.revision : randomUUID();
      this.#stamps.set(log.uid, { revision, seq, hash, readAt });
      return { revision, seq };
    });
  }
}

async function hashOn(hash: Hash, log: SessionLog, from: number, to: number): Promise<Hash> {
  for await (const page of log.stored(from, to)) {
    for (const record of page) hash.update(`${record.seq} ${record.type} ${record.hash}`).update(record.bytes);
    if (shouldYield()) await nextTurn();
  }
  return hash;
}

/** A new event may have been read, and then altered or erased, before its bytes were first hashed. */
async function onlyGrew(log: SessionLog, from: number, to: number): Promise<boolean> {
  try {
    for await (const { type, erased } of log.read({ from, to })) if (erased || type === "payload.erased") return false;
    return true;
  } catch (error) {
    if (isUnreadable(error)) return false;
    throw error;
  }
}
