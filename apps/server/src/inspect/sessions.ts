import { RunledgerError, yielding } from "@runledger/events";
import type { EventLedger, SessionInfo } from "@runledger/ledger";
import { known } from "./events.ts";
import type { Relative, SessionDetail, SessionPage } from "./types.ts";

export interface Search {
  /** Sessions whose id does not start with this are neither listed nor named. */
  prefix: string;
  text?: string;
  before?: string;
  limit: number;
}

const MAX_FORKS = 100;

/** Stores list oldest first, so this passes over every name, and opens only the sessions of the page. */
export async function searchSessions(events: EventLedger, search: Search): Promise<SessionPage> {
  const { prefix, text = "", before, limit } = search;
  const sought = text.toLowerCase();
  const last: SessionInfo[] = [];
  let total = 0;
  let more = false;
  for await (const info of yielding(events.list({ prefix }))) {
    if (!info.name.toLowerCase().includes(sought)) continue;
    total++;
    if ((before !== undefined && info.uid >= before) || last.push(info) <= limit) continue;
    last.shift();
    more = true;
  }
  const sessions: SessionDetail[] = [];
  for await (const info of yielding(last.reverse())) sessions.push(await detailOf(events, info, prefix));
  return { sessions, next: more ? sessions.at(-1)?.uid : undefined, total };
}

export async function detailOf(events: EventLedger, info: SessionInfo, prefix: string): Promise<SessionDetail> {
  const ledger = events.store;
  const { name: id, uid, createdAt, parent } = info;
  const relative = async (other: string): Promise<Relative> => {
    const found = await ledger.findSession({ uid: other });
    if (!found || found.retired) return { deleted: true };
    return found.name.startsWith(prefix) ? { id: found.name } : {};
  };
  const forks = (await ledger.forks(uid)).filter(({ name, retired }) => !retired && name.startsWith(prefix));
  const detail: SessionDetail = {
    id,
    uid,
    events: 0,
    createdAt,
    parent: parent && { ...(await relative(parent.uid)), seq: parent.seq },
    forks: forks
      .sort((a, b) => (a.uid < b.uid ? -1 : 1))
      .slice(0, MAX_FORKS)
      .map((fork) => ({ id: fork.name, seq: fork.parent?.seq })),
    forkCount: forks.length,
  };
  try {
    const log = await events.open(info);
    ({ seq: detail.events, hash: detail.head } = await log.head());
    const started = known(log, await log.event((parent?.seq ?? 0) + 1));
    const spawner = started?.type === "session.started" ? started.payload.spawnedBy : undefined;
    detail.spawner = spawner && (await relative(spawner.session));
    detail.activeAt = (await log.event(detail.events))?.time;
  } catch (error) {
    if (!(error instanceof RunledgerError)) throw error;
    // The cause could say where the store is.
    detail.error = "It cannot be read. Verify it to see why.";
  }
  return detail;
}
