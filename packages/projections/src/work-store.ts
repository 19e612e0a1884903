import type { Fence, Owner, ProjectorId } from "./store.ts";

/** A projector that workers have registered. */
export interface Enlisted extends ProjectorId {
  /** How long ago the last sign of life from any of its workers ran out. It is 0 while one runs. */
  unattendedMs: number;
  /** The backfill has listed the sessions up to this uid. Absent once it has listed them all. */
  backfillAfter?: string;
  /** It gathers no more jobs, and those that it has are being removed. */
  retired: boolean;
}

export interface Claim {
  holder: string;
  projectors: readonly ProjectorId[];
  leaseMs: number;
  /** The most jobs for each projector: for sessions with new events, and for the backfill. */
  live: number;
  backfill: number;
  /** A job waits this long for its last holder, which has the session in memory, before another may take it. */
  graceMs: number;
}

/** The task of bringing one projection up to the ledger's head, as its holder has it. */
export interface Job extends Owner, Fence {
  live: boolean;
  /** The same holder had it last, and finished it. */
  kept: boolean;
  /** The seq of the stored cursor, or 0. */
  cursorSeq: number;
  /** How often in a row its lease ran out, and how often in a row it was parked. */
  lapses: number;
  failures: number;
}

/** How a job ended. Events that came while it was held make it due again, even if it is `done` or `gone`. */
export type Outcome =
  /** It counts as unfinished if the stored cursor is short of `seq`, as when a crash has taken its commit back. */
  | { status: "done"; seq?: number }
  | { status: "gone" }
  /** It goes to the back of the queue. */
  | { status: "unfinished"; delayMs: number }
  /** New events do not shorten the delay. */
  | { status: "parked"; delayMs: number; error: string };

export interface Finished {
  job: Job;
  outcome: Outcome;
}

export interface ParkedJob {
  session: string;
  error: string;
  failures: number;
  retryAt: number;
}

export interface Queue {
  /** The jobs that are due or held, without the parked ones. */
  pending: number;
  /** The age of the oldest change that they have yet to project. */
  lagMs: number;
  parkedCount: number;
  /** The first that will be tried again. */
  parked: ParkedJob[];
}

/**
 * The workers' queue: one job for each projector, version and session. It lives with the projections, so that a commit
 * can be fenced in its own transaction. Times are the store's own, so workers' clocks need not agree. No method may
 * hold a lock while it waits for its caller, and none but `retire` may cost more for idle sessions.
 */
export interface WorkStore {
  /** Notes that a worker runs these for the next `leaseMs`. One that is new or retired starts a backfill. */
  enlist(projectors: readonly ProjectorId[], leaseMs: number): Promise<void>;
  /** By name, then version. */
  projectors(): Promise<Enlisted[]>;
  /**
   * Makes the sessions' jobs due, for every projector that is not retired, and stores the feed's position with them.
   * During a backfill, a session's first change only adds it to the backfill, because a feed may start with old
   * changes.
   */
  announce(sessions: readonly string[], position?: string): Promise<void>;
  position(): Promise<string | undefined>;
  /** Adds the page of sessions that follows `after`, unless another worker has. An empty page ends the backfill. */
  backfill(projector: ProjectorId, after: string, sessions: readonly string[]): Promise<void>;
  /** Takes the jobs that have been due the longest, and those whose lease has run out. */
  claim(claim: Claim): Promise<Job[]>;
  /** This and `finish` pass over a job that is no longer held under its fence. */
  renew(jobs: readonly Job[], leaseMs: number): Promise<void>;
  finish(finished: readonly Finished[]): Promise<void>;
  queue(projector: ProjectorId, maxParked: number): Promise<Queue>;
  /**
   * Retires a projector, unless a worker has enlisted for it since, and removes up to `limit` of its jobs, optionally
   * with their projections. A projector with no jobs left is forgotten. Returns whether there is more to remove.
   */
  retire(projector: ProjectorId, options: { limit: number; withProjections: boolean }): Promise<boolean>;
}
