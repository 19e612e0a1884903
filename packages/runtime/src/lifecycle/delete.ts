import { checkName, failpoint, RunledgerError } from "@runledger/events";
import type { LedgerStore, SessionInfo, SessionLog } from "@runledger/ledger";
import type { Engine } from "../engine.ts";
import { sessionNotFound } from "../listing.ts";
import { threadsOf } from "../threads.ts";
import { addChore } from "./chores.ts";
import { heirsOf } from "./family.ts";
import { scrub } from "./scrub.ts";

/** The options of `ledger.delete`. */
export interface DeleteOptions {
  /** Changes nothing, and tells what would be deleted. */
  dryRun?: boolean;
}

/** Which sessions `ledger.expire` deletes. */
export interface RetentionOptions extends DeleteOptions {
  /** Sessions whose last event is older than this are deleted. */
  olderThanMs: number;
  /** Of those, only the ones whose id starts with this. */
  prefix?: string;
}

/** A session that was deleted. */
export interface Deletion {
  session: string;
  /** Its last seq. */
  events: number;
  /** The ids of its threads, which went with it. */
  threads?: string[];
  /** Its events up to `throughSeq` stay stored, out of sight, until the last of these forks is deleted. */
  kept?: { throughSeq: number; forks: string[] };
}

export async function deleteSession(engine: Engine, name: string, options: DeleteOptions): Promise<Deletion> {
  checkName("session id", name);
  // It is not opened, so that a damaged session can be deleted too.
  const info = await engine.stores.ledger.findSession({ name });
  if (!info) throw sessionNotFound(name);
  const threads = (await threadsOf(engine, info)).map((log) => log.info);
  const [deletion, ...others] = await deleteAll(engine, [info, ...threads], options);
  if (!deletion) throw new Error("a deletion gave no result");
  return others.length > 0 ? { ...deletion, threads: others.map(({ session }) => session) } : deletion;
}

/** Deletes the sessions that have been idle for long enough. */
export async function expire(engine: Engine, options: RetentionOptions): Promise<Deletion[]> {
  const { olderThanMs, prefix } = options;
  if (typeof olderThanMs !== "number" || !(olderThanMs >= 0))
    throw new RunledgerError("invalid_input", `olderThanMs must be 0 or more, not ${String(olderThanMs)}.`);
  const before = engine.events.now() - olderThanMs;
  const isOld = async (info: SessionInfo): Promise<boolean> => {
    try {
      return info.createdAt < before && (await lastUsed(await engine.events.open(info))) < before;
    } catch (error) {
      if (!(error instanceof RunledgerError) || error.code === "store_failed") throw error;
      const message = `It is kept, because its age cannot be read: ${error.message}`;
      engine.notify({ level: "warning", code: "not-expired", session: info.name, message });
      return false;
    }
  };
  const old: SessionInfo[] = [];
  for await (const info of engine.events.list({ prefix })) if (await isOld(info)) old.push(info);
  // Listing a large store takes a while, in which a session may come back into use.
  return deleteAll(engine, old, options, isOld);
}

/** An erasure is no use of a session, and must not make it live longer. */
async function lastUsed(log: SessionLog): Promise<number> {
  for (let { seq } = await log.head(); ; seq--) {
    const event = await log.event(seq);
    if (event?.type !== "payload.erased") return event?.time ?? Infinity;
  }
}

async function deleteAll(
  engine: Engine,
  sessions: readonly SessionInfo[],
  { dryRun }: DeleteOptions,
  isStillDue = async (_info: SessionInfo): Promise<boolean> => true,
): Promise<Deletion[]> {
  const { ledger } = engine.stores;
  const going = new Map<string, Deletion>();
  // One scrub serves them all, because it may have to write the whole store again.
  const scrubbing = dryRun || sessions.length === 0 ? undefined : await addChore(ledger, { kind: "scrub" });
  // Forks go before their parents, or each would have to look through its siblings for what the parent must keep.
  for (const info of sessions.toReversed()) {
    if (!dryRun && !(await isStillDue(info))) continue;
    going.set(info.uid, { session: info.name, events: await ledger.extent(info.uid) });
    if (!dryRun) await finishDeletion(engine, await addChore(ledger, { kind: "delete", uid: info.uid }), info.uid);
  }
  const uids = new Set(going.keys());
  for (const [uid, deletion] of going) {
    const heirs = await heirsOf(ledger, uid, uids);
    // A store that cannot remove single events cannot cut a session short either.
    const throughSeq = ledger.cannotErase ? deletion.events : neededBy(heirs);
    if (heirs.length > 0) deletion.kept = { throughSeq, forks: heirs.map(({ session }) => session) };
  }
  if (scrubbing) await finishScrub(engine, scrubbing);
  return [...going.values()].reverse();
}

function neededBy(heirs: readonly { throughSeq: number }[]): number {
  return heirs.reduce((most, { throughSeq }) => Math.max(most, throughSeq), 0);
}

export async function finishDeletion(engine: Engine, chore: string, uid: string): Promise<void> {
  const { ledger } = engine.stores;
  await ledger.setName(uid, undefined);
  failpoint("delete.retired");
  await engine.dropDerived(uid);
  await free(ledger, uid);
  await ledger.endChore(chore);
}

export async function finishScrub(engine: Engine, chore: string): Promise<void> {
  await scrub(engine);
  await engine.stores.ledger.endChore(chore);
}

/** Frees what no live session needs of a retired one, and of the retired ones that it inherits from. */
async function free(store: LedgerStore, uid: string): Promise<void> {
  for (let info = await store.findSession({ uid }); info?.retired; ) {
    await store.truncate(info.uid, neededBy(await heirsOf(store, info.uid)));
    info = info.parent && (await store.findSession({ uid: info.parent.uid }));
  }
}
