import type { Stores } from "@runledger/engine";
import { type Enlisted, ifDamaged } from "@runledger/projections";

/** A session that a projector fails on. Its other projectors, and the projector's other sessions, go on. */
export interface ParkedSession {
  session: string;
  /** It may quote what the application's own projector threw. */
  error: string;
  /** How often in a row it has failed. */
  failures: number;
  /** When it is tried again, in milliseconds since 1970. */
  retryAt: number;
}

/** What the workers of one version of a projector have yet to do. */
export interface Backlog {
  projector: string;
  version: number;
  /** Whether a worker has shown a sign of life within its lease. With no worker at all, appends are not counted. */
  running: boolean;
  /** Whether sessions from before its first worker have yet to be queued. */
  backfilling: boolean;
  /** How many sessions are queued or being projected, without the parked ones. */
  pending: number;
  /** How long the oldest append among them has been queued. The backfill does not count. */
  lagMs: number;
  parkedCount: number;
  /** The 20 that are tried again first. */
  parked: ParkedSession[];
}

const MAX_PARKED = 20;
/** A projector that no worker has run for this long is taken to be out of use. */
export const ABANDONED_MS = 24 * 60 * 60_000;

export async function backlogOf(stores: Stores): Promise<Backlog[]> {
  const enlisted = await stores.work.projectors().catch(ifDamaged([]));
  const inUse = enlisted.filter(({ retired, unattendedMs }) => !retired && unattendedMs < ABANDONED_MS);
  return Promise.all(inUse.map((each) => describe(stores, each)));
}

async function describe(stores: Stores, enlisted: Enlisted): Promise<Backlog> {
  const { projector, version, unattendedMs, backfillAfter } = enlisted;
  const { pending, lagMs, parkedCount, ...queue } = await stores.work.queue({ projector, version }, MAX_PARKED);
  const parked: ParkedSession[] = [];
  for (const job of queue.parked)
    parked.push({ ...job, session: (await stores.ledger.findSession({ uid: job.session }))?.name ?? job.session });
  const state = { running: unattendedMs === 0, backfilling: backfillAfter !== undefined };
  return { projector, version, ...state, pending, lagMs, parkedCount, parked };
}
