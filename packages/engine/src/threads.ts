// A thread is a session of its own, whose id and first event say which session it belongs to.

import { checkName, type Payload } from "@runledger/events";
import type { EventLedger, SessionInfo, SessionLog } from "@runledger/ledger";
import { threadPrefix } from "@runledger/ledger/export";
import { eventAt } from "./session/find-event.ts";
import type { SessionWriter } from "./session/writer.ts";

/** The name of a session's own conversation. */
export const MAIN_THREAD = "main";

export { threadPrefix };

/** The session's own `session.started`, which in a fork comes after what it inherits. */
export async function startOf(log: SessionLog): Promise<Payload<"session.started"> | undefined> {
  const event = await eventAt(log, (log.info.parent?.seq ?? 0) + 1);
  return event?.type === "session.started" ? event.payload : undefined;
}

/** The sessions that are threads of the one with this name and uid, oldest first. */
export async function threadsOf(
  events: EventLedger,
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
export async function sessionOf(events: EventLedger, log: SessionLog): Promise<SessionLog> {
  const uid = log.name.includes(threadPrefix("")) ? (await startOf(log))?.spawnedBy?.session : undefined;
  const spawner = uid === undefined ? undefined : await events.findByUid(uid);
  return spawner && log.name.startsWith(threadPrefix(spawner.name)) ? spawner : log;
}

export async function findThread(root: SessionWriter, name: string): Promise<SessionWriter | undefined> {
  checkName("thread", name);
  if (name === MAIN_THREAD) return root;
  const log = await root.events.find(threadPrefix(root.log.name) + name);
  return log && (await startOf(log))?.spawnedBy?.session === root.log.uid ? root.on(log) : undefined;
}

export function threadName(root: SessionWriter, { log }: SessionWriter): string {
  return log === root.log ? MAIN_THREAD : log.name.slice(threadPrefix(root.log.name).length);
}
