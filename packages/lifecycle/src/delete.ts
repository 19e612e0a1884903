import {
  addPendingOperation,
  checkedInUse,
  type Engine,
  flag,
  optionsSchema,
  sessionNotFound,
  text,
} from "@runledger/engine";
import { checkName, RunledgerError } from "@runledger/events";
import type { LedgerStore, SessionInfo, SessionLog } from "@runledger/ledger";
import { THREAD_ERASURE } from "@runledger/projections";
import type * as z from "zod";
import { heirsOf, neededBy, SpawnedSessions } from "./family.ts";
import { finishDeletion } from "./free.ts";
import { type Scrubbed, scrub } from "./scrub.ts";

/** What a deletion needs of an open store. */
export type DeleteServices = Pick<Engine, "events" | "stores" | "projections" | "notify">;

export const deleteOptions = optionsSchema({
  /** Changes nothing, and tells what would be deleted. */
  dryRun: flag,
  /** Deletes its forks too, and theirs, whatever their age or id. */
  forks: flag,
  /** The same for its subagents. */
  subagents: flag,
});

/** The options of `ledger.delete`. */
export interface DeleteOptions extends z.input<typeof deleteOptions> {}

export const retentionOptions = optionsSchema({
  ...deleteOptions.shape,
  /** Sessions whose last event, their threads' included, is older than this. */
  olderThanMs: checkedInUse<number>(),
  /** Sessions whose id starts with this. */
  prefix: text,
});

/** Which sessions `ledger.expire` deletes. It needs one of these two, and takes the sessions that meet both. */
export interface RetentionOptions extends z.input<typeof retentionOptions> {}

/** The ids of sessions that came from another, directly or not. An empty list is left out. */
interface Descendants {
  forks?: string[];
  subagents?: string[];
}

/** A session that was deleted, with the threads, forks and subagents that went with it. */
export interface Deletion extends Descendants, Scrubbed {
  session: string;
  /** Its last seq. */
  events: number;
  threads?: string[];
  /** The forks and subagents that were not deleted. */
  left?: Descendants;
  /** Its events up to `throughSeq` stay stored, out of sight, until the last of these forks is deleted. */
  kept?: { throughSeq: number; forks: string[] };
}

/** A session that came from another, and whether it goes with that. */
interface Relative {
  info: SessionInfo;
  kind: "threads" | keyof Descendants;
  goes: boolean;
}

export async function deleteSession(engine: DeleteServices, name: string, options: DeleteOptions): Promise<Deletion> {
  checkName("session id", name);
  // It is not opened, so that a damaged session can be deleted too.
  const info = await engine.stores.ledger.findSession({ name });
  if (!info) throw sessionNotFound(name);
  const [deletion] = await deleteAll(engine, await new SpawnedSessions(engine.events).update(), [info], options);
  if (!deletion) throw new Error("a deletion gave no result");
  return deletion;
}

/** Deletes the sessions with a prefix, or those that have been idle for long enough. */
export async function expire(engine: DeleteServices, options: RetentionOptions): Promise<Deletion[]> {
  const { olderThanMs, prefix } = options;
  if (olderThanMs === undefined && !prefix)
    throw new RunledgerError("invalid_input", "Give olderThanMs, or a prefix that is not empty, or both.");
  if (olderThanMs !== undefined && (typeof olderThanMs !== "number" || !(olderThanMs >= 0)))
    throw new RunledgerError("invalid_input", `olderThanMs must be 0 or more, not ${String(olderThanMs)}.`);
  const before = olderThanMs === undefined ? undefined : engine.events.now() - olderThanMs;
  const listed: SessionInfo[] = [];
  for await (const info of engine.events.list({ prefix })) listed.push(info);
  const spawnedSessions = await new SpawnedSessions(engine.events).update();
  const isDue = async (info: SessionInfo): Promise<boolean> => {
    if (before === undefined) return true;
    if (!(await isIdle(engine, info, before))) return false;
    for (const thread of spawnedSessions.threadsOf(info)) if (!(await isDue(thread))) return false;
    return true;
  };
  const threads = new Set(listed.flatMap((info) => spawnedSessions.threadsOf(info).map(({ uid }) => uid)));
  const due: SessionInfo[] = [];
  for (const info of listed) if (!threads.has(info.uid) && (await isDue(info))) due.push(info);
  // Going through a large store takes a while, in which a session may come back into use.
  return deleteAll(engine, await spawnedSessions.update(), due, options, isDue);
}

async function isIdle(engine: DeleteServices, info: SessionInfo, since: number): Promise<boolean> {
  try {
    return info.createdAt < since && (await lastUsed(await engine.events.open(info))) < since;
  } catch (error) {
    if (!(error instanceof RunledgerError) || error.code === "store_failed") throw error;
    const message = `It is kept, because its age cannot be read: ${error.message}`;
    if (error.code !== "session_not_found")
      engine.notify({ level: "warning", code: "not-expired", session: info.name, message });
    return false;
  }
}

/** The time of the last event that is not an erasure. Erasing must not postpone a session's expiry. */
async function lastUsed(log: SessionLog): Promise<number> {
  for (let { seq } = await log.head(); ; seq--) {
    const event = await log.event(seq);
    const isOfThread = event?.type === "custom" && Object(event.payload).name === THREAD_ERASURE;
    if (event?.type !== "payload.erased" && !isOfThread) return event?.time ?? Infinity;
  }
}

/** A session's threads, forks and subagents, at any depth. One that descends only from a session that stays, stays too. */
async function relativesOf(
  store: LedgerStore,
  spawnedSessions: SpawnedSessions,
  session: SessionInfo,
  options: DeleteOptions,
): Promise<Relative[]> {
  const found = new Map<string, Relative>();
  const pending = [{ info: session, goes: true }];
  for (const { info: from, goes: fromGoes } of pending) {
    const add = (kind: Relative["kind"], sessions: readonly SessionInfo[]): void => {
      for (const info of sessions) {
        const goes = fromGoes && (kind === "threads" || options[kind] === true);
        const known = found.get(info.uid);
        if (known && (known.goes || !goes) && kind !== "threads") continue;
        const relative = { info, kind, goes: goes || known?.goes === true };
        found.set(info.uid, relative);
        if (relative.goes !== known?.goes) pending.push(relative);
      }
    };
    add("threads", spawnedSessions.threadsOf(from));
    add("subagents", spawnedSessions.subagentsOf(from));
    add(
      "forks",
      (await heirsOf(store, from.uid)).map(({ info }) => info),
    );
  }
  return [...found.values()];
}

/** Their ids by kind, without the kinds that have none. */
function idsOf(relatives: readonly Relative[]): Pick<Deletion, Relative["kind"]> {
  const ids: Pick<Deletion, Relative["kind"]> = {};
  for (const { kind, info } of relatives) {
    ids[kind] ??= [];
    ids[kind].push(info.name);
  }
  return ids;
}

async function deleteAll(
  engine: DeleteServices,
  spawnedSessions: SpawnedSessions,
  sessions: readonly SessionInfo[],
  options: DeleteOptions,
  isStillDue = async (_info: SessionInfo): Promise<boolean> => true,
): Promise<Deletion[]> {
  const { ledger } = engine.stores;
  const { dryRun } = options;
  const gone = new Set<string>();
  const take = async (all: readonly SessionInfo[]): Promise<void> => {
    const pendingOperations: [id: string, uid: string][] = [];
    // Every deletion is stored as pending before the first begins, so that a crash leaves no session behind.
    for (const { uid } of all.toReversed()) {
      gone.add(uid);
      if (!dryRun) pendingOperations.push([await addPendingOperation(ledger, { kind: "delete", uid }), uid]);
    }
    for (const [id, uid] of pendingOperations) await finishDeletion(engine, id, uid);
  };
  const done: { info: SessionInfo; events: number; taken: Relative[]; others: Relative[] }[] = [];
  // One scrub serves them all.
  const scrubbing = dryRun || sessions.length === 0 ? undefined : await addPendingOperation(ledger, { kind: "scrub" });
  // Forks go before their parents, or each would have to look through its siblings for what the parent must keep.
  for (const info of sessions.toReversed()) {
    if (gone.has(info.uid) || (!dryRun && !(await isStillDue(info)))) continue;
    const relatives = await relativesOf(ledger, spawnedSessions, info, options);
    const taken = relatives.filter((each) => each.goes && !gone.has(each.info.uid));
    const others = relatives.filter(({ goes, kind }) => !goes && kind !== "threads");
    done.unshift({ info, events: await ledger.extent(info.uid), taken, others });
    await take([info, ...taken.map((each) => each.info)]);
  }
  // An agent that was at work may have opened a thread meanwhile.
  if (scrubbing) await spawnedSessions.update();
  for (const { info, taken } of done) {
    const late = spawnedSessions.threadsOf(info).filter(({ uid }) => !gone.has(uid));
    taken.push(...late.map((thread): Relative => ({ info: thread, kind: "threads", goes: true })));
    await take(late);
  }
  const deletions: Deletion[] = [];
  for (const { info, events, taken, others } of done) {
    const left = others.filter((each) => !gone.has(each.info.uid));
    const deletion: Deletion = { session: info.name, events, ...idsOf(taken) };
    if (left.length > 0) deletion.left = idsOf(left);
    const heirs = await heirsOf(ledger, info.uid, gone);
    // A store that cannot remove single events cannot cut a session short either.
    const throughSeq = ledger.cannotErase ? events : neededBy(heirs);
    if (heirs.length > 0) deletion.kept = { throughSeq, forks: heirs.map((heir) => heir.info.name) };
    deletions.push(deletion);
  }
  const scrubbed = scrubbing ? await finishScrub(engine, scrubbing) : {};
  return deletions.map((deletion) => ({ ...deletion, ...scrubbed }));
}

export async function finishScrub(engine: DeleteServices, operation: string): Promise<Scrubbed> {
  const scrubbed = await scrub(engine.stores);
  await engine.stores.ledger.endPendingOperation(operation);
  return scrubbed;
}
