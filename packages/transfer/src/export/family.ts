import { startOf, threadPrefix } from "@runledger/engine";
import type { EventLedger, SessionInfo, SessionLog } from "@runledger/ledger";

/** A session's threads and theirs, oldest first: all that a deletion takes with it. One listing finds them. */
export async function threadsUnder(events: EventLedger, session: SessionLog): Promise<SessionLog[]> {
  const listed: SessionInfo[] = [];
  for await (const info of events.list({ prefix: threadPrefix(session.name) })) listed.push(info);
  const family = new Map([[session.uid, session]]);
  // A spawner's id is the start of its thread's, so this meets it first.
  for (const info of listed.toSorted((a, b) => a.name.length - b.name.length)) {
    const log = await events.open(info);
    const spawner = family.get((await startOf(log))?.spawnedBy?.session ?? "");
    if (spawner && log.name.startsWith(threadPrefix(spawner.name))) family.set(log.uid, log);
  }
  return listed.flatMap(({ uid }) => family.get(uid) ?? []);
}
