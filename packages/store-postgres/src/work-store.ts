import type { Enlisted, Job, ParkedJob, Queue, WorkStore } from "@runledger/projections";
import { type Database, LONG_SILENCE_MS } from "./database.ts";
import { NOW } from "./work-schema.ts";

const OPEN_JOBS = "runledger.jobs WHERE projector = $1 AND version = $2 AND due IS NOT NULL";

export function postgresWork(db: Database): WorkStore {
  const call = async (sql: string, ...values: unknown[]): Promise<void> => {
    await db.query(`SELECT runledger.${sql}`, values);
  };
  return {
    enlist: (projectors, leaseMs) => call("enlist($1, $2)", JSON.stringify(projectors), leaseMs),
    async projectors() {
      const found = await db.query<Omit<Enlisted, "backfillAfter"> & { after: string | null }>(
        `SELECT projector, version, greatest(0, ${NOW} - attended_until) AS "unattendedMs", backfill_after AS after, retired
         FROM runledger.projectors ORDER BY projector, version`,
      );
      return found.map(({ after, ...each }) => ({ ...each, backfillAfter: after ?? undefined }));
    },
    announce: (sessions, position) => call("announce($1, $2)", sessions, position),
    position: () => db.value("SELECT position AS value FROM runledger.feed"),
    backfill: ({ projector, version }, after, sessions) =>
      call("backfill($1, $2, $3, $4)", projector, version, after, sessions),
    async claim({ holder, projectors, leaseMs, live, backfill, graceMs }) {
      const claimed = await db.query<{ job: string }>(
        "SELECT job::text FROM runledger.claim_jobs($1, $2, $3, $4, $5, $6) AS job",
        [holder, JSON.stringify(projectors), leaseMs, live, backfill, graceMs],
      );
      return claimed.map(({ job }) => JSON.parse(job) as Job);
    },
    renew: (jobs, leaseMs) => call("renew_jobs($1, $2)", JSON.stringify(jobs), leaseMs),
    finish: (finished) =>
      call("finish_jobs($1)", JSON.stringify(finished.map(({ job, outcome }) => ({ ...job, ...outcome })))),
    async queue({ projector, version }, maxParked) {
      const [totals = { pending: 0, lagMs: 0, parkedCount: 0 }] = await db.query<Omit<Queue, "parked">>(
        `SELECT count(*) FILTER (WHERE failures = 0) AS pending, count(*) FILTER (WHERE failures > 0) AS "parkedCount",
           greatest(0, ${NOW} - min(since) FILTER (WHERE failures = 0)) AS "lagMs" FROM ${OPEN_JOBS}`,
        [projector, version],
      );
      if (totals.parkedCount === 0) return { ...totals, parked: [] };
      const parked = await db.query<ParkedJob>(
        `SELECT session, error, failures, due AS "retryAt" FROM ${OPEN_JOBS} AND failures > 0 ORDER BY due LIMIT $3`,
        [projector, version, maxParked],
      );
      return { ...totals, parked };
    },
    async retire({ projector, version }, { limit, withProjections }) {
      const values = [projector, version, limit, withProjections];
      return (
        (await db.value("SELECT runledger.retire($1, $2, $3, $4) AS value", values, { silenceMs: LONG_SILENCE_MS })) ===
        true
      );
    },
  };
}
