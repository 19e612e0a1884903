// In an export, a thread stands directly after the last event that it inherits, so that no event is written twice.

import type { SessionLog } from "../session-log.ts";

/** A thread, and the last seq that it shares with the events around it. */
export interface Branch {
  log: SessionLog;
  inherited: number;
}

/** Names an event. Seq 0 is the start of the file, where the threads that inherit nothing stand. */
export function branchPoint(uid: string | undefined, seq: number): string {
  return seq === 0 ? "" : `${uid}:${seq}`;
}

/** The threads by the {@link branchPoint} that they follow. */
export function branchesOf(session: SessionLog, threads: readonly SessionLog[]): Map<string, Branch[]> {
  const carriers = carriersOf(session, threads);
  const branches = new Map<string, Branch[]>();
  for (const log of threads) {
    const { segments } = log;
    const shared = segments.findLast(({ uid }, at) => uid !== log.uid && carriers.get(uid) !== segments[at + 1]?.uid);
    const inherited = shared?.to ?? 0;
    const point = branchPoint(shared?.uid, inherited);
    const siblings = branches.get(point) ?? [];
    siblings.push({ log, inherited });
    branches.set(point, siblings);
  }
  return branches;
}

/** A deleted thread has no place of its own, so its events go with the fork that inherits most of them. By uid. */
function carriersOf(session: SessionLog, threads: readonly SessionLog[]): Map<string, string> {
  const placed = new Set([...session.segments, ...threads].map(({ uid }) => uid));
  const carriers = new Map<string, string>();
  const reach = new Map<string, number>();
  for (const { segments } of threads) {
    for (const [at, { uid, to }] of segments.entries()) {
      const fork = segments[at + 1];
      if (!fork || placed.has(uid) || to <= (reach.get(uid) ?? 0)) continue;
      carriers.set(uid, fork.uid);
      reach.set(uid, to);
    }
  }
  return carriers;
}
