// A thread is a session of its own, whose id and first event say which session it belongs to.
import { checkName, hasCode, interpret, type Payload, quote, RunledgerError } from "@runledger/events";
import type { SessionInfo, SessionLog } from "@runledger/ledger";
import type { Engine } from "./engine.ts";
import type { Journal } from "./journal/journal.ts";
import { fork } from "./lifecycle/fork.ts";

/** The name of a session's own conversation. */
export const MAIN_THREAD = "main";

/** How many of the threads that this process used last it remembers. */
const RECENT_THREADS = 64;

export function threadPrefix(session: string): string {
  return `${session}/thread/`;
}

/** The session's own `session.started`, which in a fork comes after what it inherits. */
export async function startOf(log: SessionLog): Promise<Payload<"session.started"> | undefined> {
  const raw = await log.event((log.info.parent?.seq ?? 0) + 1);
  const event = raw && interpret(raw, log.name);
  return event?.type === "session.started" ? event.payload : undefined;
}

/** The sessions that are threads of the one with this name and uid, oldest first. It reads the names of all sessions. */
export async function threadsOf(
  { events }: Engine,
  { name, uid }: Pick<SessionInfo, "name" | "uid">,
): Promise<SessionLog[]> {
  const threads: SessionLog[] = [];
  for await (const info of events.list({ prefix: threadPrefix(name) })) {
    const log = await events.open(info);
    if ((await startOf(log))?.spawnedBy?.session === uid) threads.push(log);
  }
  return threads;
}

/** The session that this is a thread of, or else itself. */
export async function sessionOf({ events }: Engine, log: SessionLog): Promise<SessionLog> {
  const uid = log.name.includes(threadPrefix("")) ? (await startOf(log))?.spawnedBy?.session : undefined;
  const spawner = uid === undefined ? undefined : await events.findByUid(uid);
  return spawner && log.name.startsWith(threadPrefix(spawner.name)) ? spawner : log;
}

export async function findThread(root: Journal, name: string): Promise<Journal | undefined> {
  checkName("thread", name);
  if (name === MAIN_THREAD) return root;
  const log = await root.engine.events.find(threadPrefix(root.log.name) + name);
  return log && (await startOf(log))?.spawnedBy?.session === root.log.uid ? root.on(log) : undefined;
}

/** Starts a thread, empty or as a fork of `source`. It gives `undefined` if the name is taken. */
export async function startThread(root: Journal, name: string, source?: SessionLog): Promise<Journal | undefined> {
  const { events } = root.engine;
  const id = threadPrefix(root.log.name) + name;
  const started = { spawnedBy: { session: root.log.uid }, thread: name };
  // A session that has been deleted must not leave a thread in the way of the next one of its name.
  await root.log.head();
  try {
    const log = source
      ? await fork(root.engine, source, id, (await source.head()).seq, started)
      : await events.create(id, started);
    return root.on(log);
  } catch (error) {
    if (hasCode(error, "session_exists")) return undefined;
    throw error;
  }
}

export async function openThread(root: Journal, name: string, source?: SessionLog): Promise<Journal> {
  const thread =
    (await findThread(root, name)) ?? (await startThread(root, name, source)) ?? (await findThread(root, name));
  if (thread) return thread;
  const id = quote(threadPrefix(root.log.name) + name);
  throw new RunledgerError(
    "session_exists",
    `There is a session ${id} that is no thread of this one. Choose another name for the thread.`,
  );
}

export function threadName(root: Journal, { log }: Journal): string {
  return log === root.log ? MAIN_THREAD : log.name.slice(threadPrefix(root.log.name).length);
}

/** Threads without a name are numbered from 1, so their count takes a few look-ups and no listing. */
export async function countNumbered({ engine, log }: Journal): Promise<number> {
  const exists = async (number: number): Promise<boolean> =>
    (await engine.stores.ledger.findSession({ name: threadPrefix(log.name) + number })) !== undefined;
  let [low, high] = [0, 1];
  while (await exists(high)) [low, high] = [high, high * 2];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (await exists(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** Moves a name to the end of a bounded set. */
export function noteRecent(names: Set<string>, name: string): void {
  names.delete(name);
  names.add(name);
  for (const oldest of names) if (names.size > RECENT_THREADS) names.delete(oldest);
}
