import type {
  Claim,
  Enlisted,
  Finished,
  Job,
  Owner,
  ParkedJob,
  ProjectorId,
  Queue,
  WorkStore,
} from "@runledger/projections";
import type { Database, Statement } from "better-sqlite3";
import type { ProjectionFile, Synchronous } from "./projection-file.ts";
import { OWNED } from "./projection-schema.ts";
import { prepareDrop } from "./projection-store.ts";

// Every process on a file is on one machine, so they share its clock.
const NOW = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";
const OF_PROJECTOR = "projector = :projector AND version = :version";
const HELD = `${OWNED} AND holder = :holder AND epoch = :epoch`;
const OPEN_JOBS = `jobs INDEXED BY due_jobs WHERE ${OF_PROJECTOR} AND due IS NOT NULL`;

/** Finds work. It reads only the index of the jobs that are not idle. */
export const DUE_JOBS = `SELECT session, holder IS :holder AND epoch IS NULL AS kept, lapses + (epoch IS NOT NULL) AS lapses, failures
  FROM ${OPEN_JOBS} AND (since IS NULL) = :backfill AND due <= ${NOW}
  AND (holder IS NULL OR holder = :holder OR due <= ${NOW} - :graceMs) ORDER BY due LIMIT :limit`;

type Operations<K extends keyof WorkStore> = Synchronous<Pick<WorkStore, K>>;

export function sqliteWork(file: ProjectionFile): WorkStore {
  const [registry, changes, claims] = [
    file.using(prepareRegistry),
    file.using(prepareChanges),
    file.using(prepareClaims),
  ];
  return {
    enlist: (projectors, leaseMs) => registry.write((db) => db.enlist(projectors, leaseMs)),
    projectors: async () => (file.absent ? [] : registry.read((db) => db.projectors())),
    queue: (projector, maxParked) => registry.read((db) => db.queue(projector, maxParked)),
    retire: (projector, options) => registry.write((db) => db.retire(projector, options)),
    announce: (sessions, position) => changes.write((db) => db.announce(sessions, position)),
    position: () => changes.read((db) => db.position()),
    backfill: (projector, after, sessions) => changes.write((db) => db.backfill(projector, after, sessions)),
    // Look before claiming, so that an idle worker never takes the file's only write lock.
    claim: async (claim) =>
      (await claims.read((db) => db.hasDue(claim))) ? claims.write((db) => db.claim(claim)) : [],
    renew: (jobs, leaseMs) => claims.write((db) => db.renew(jobs, leaseMs)),
    finish: (finished) => claims.write((db) => db.finish(finished)),
  };
}

function prepareRegistry(db: Database): Operations<"enlist" | "projectors" | "queue" | "retire"> {
  const revive = db.prepare(`UPDATE projectors SET retired = 0, backfill_after = '' WHERE ${OF_PROJECTOR} AND retired`);
  const wakeAll = db.prepare(`UPDATE jobs SET due = coalesce(due, ${NOW}) WHERE ${OF_PROJECTOR}`);
  const attend = db.prepare(
    `INSERT INTO projectors VALUES (:projector, :version, ${NOW} + :leaseMs, '', 0)
     ON CONFLICT DO UPDATE SET attended_until = max(attended_until, excluded.attended_until)`,
  );
  const all = db.prepare<[], ProjectorId & { unattendedMs: number; after: string | null; retired: number }>(
    `SELECT projector, version, max(0, ${NOW} - attended_until) AS unattendedMs, backfill_after AS after, retired
     FROM projectors ORDER BY projector, version`,
  );
  const totals = db.prepare<[ProjectorId], Omit<Queue, "parked">>(
    `SELECT count(*) FILTER (WHERE failures = 0) AS pending, count(*) FILTER (WHERE failures > 0) AS parkedCount,
       coalesce(max(0, ${NOW} - min(since) FILTER (WHERE failures = 0)), 0) AS lagMs FROM ${OPEN_JOBS}`,
  );
  const parked = db.prepare<[object], ParkedJob>(
    `SELECT session, error, failures, due AS retryAt FROM ${OPEN_JOBS} AND failures > 0 ORDER BY due LIMIT :maxParked`,
  );
  const markRetired = db.prepare(`UPDATE projectors SET retired = 1 WHERE ${OF_PROJECTOR} AND attended_until < ${NOW}`);
  const remove = db.prepare<[object], Owner>(
    `DELETE FROM jobs WHERE ${OF_PROJECTOR} AND session IN (SELECT session FROM jobs WHERE ${OF_PROJECTOR} LIMIT :limit)
     RETURNING session, projector, version`,
  );
  const forget = db.prepare(`DELETE FROM projectors WHERE ${OF_PROJECTOR}`);
  const drop = prepareDrop<Owner>(db, OWNED);

  return {
    enlist: db.transaction((projectors: readonly ProjectorId[], leaseMs: number): void => {
      for (const id of projectors) {
        // A retired projector's remaining jobs were told of no changes, so make them all due.
        if (revive.run(id).changes > 0) wakeAll.run(id);
        attend.run({ ...id, leaseMs });
      }
    }).immediate,
    projectors: () =>
      all.all().map(
        ({ after, retired, ...each }): Enlisted => ({
          ...each,
          backfillAfter: after ?? undefined,
          retired: retired === 1,
        }),
      ),
    queue: (id, maxParked) => ({
      pending: 0,
      lagMs: 0,
      parkedCount: 0,
      ...totals.get(id),
      parked: parked.all({ ...id, maxParked }),
    }),
    retire: db.transaction(
      (id: ProjectorId, { limit, withProjections }: Parameters<WorkStore["retire"]>[1]): boolean => {
        if (markRetired.run(id).changes === 0) return false;
        const removed = remove.all({ ...id, limit });
        if (withProjections) for (const owner of removed) drop(owner);
        if (removed.length < limit) forget.run(id);
        return removed.length === limit;
      },
    ).immediate,
  };
}

function prepareChanges(db: Database): Operations<"announce" | "position" | "backfill"> {
  const announce = db.prepare<[string]>(
    `INSERT INTO jobs (session, projector, version, due, since)
     SELECT ?, projector, version, ${NOW}, iif(backfill_after IS NULL, ${NOW}, NULL) FROM projectors WHERE NOT retired
     ON CONFLICT DO UPDATE SET due = coalesce(due, ${NOW}), since = coalesce(since, ${NOW}), again = iif(epoch IS NULL, NULL, ${NOW})
     WHERE since IS NULL OR (epoch IS NOT NULL AND again IS NULL)`,
  );
  const setPosition = db.prepare<[string]>("UPDATE queue SET position = ?");
  const position = db.prepare<[], { position: string | null }>("SELECT position FROM queue");
  const advanceBackfill = db.prepare(
    `UPDATE projectors SET backfill_after = :last WHERE ${OF_PROJECTOR} AND backfill_after = :after`,
  );
  const add = db.prepare<[Owner]>(
    `INSERT OR IGNORE INTO jobs (session, projector, version, due) VALUES (:session, :projector, :version, ${NOW})`,
  );
  return {
    announce: db.transaction((sessions: readonly string[], reached?: string): void => {
      for (const session of sessions) announce.run(session);
      if (reached !== undefined) setPosition.run(reached);
    }).immediate,
    position: () => position.get()?.position ?? undefined,
    backfill: db.transaction((id: ProjectorId, after: string, sessions: readonly string[]): void => {
      if (advanceBackfill.run({ ...id, after, last: sessions.at(-1) ?? null }).changes === 0) return;
      for (const session of sessions) add.run({ ...id, session });
    }).immediate,
  };
}

function prepareClaims(db: Database): Operations<"claim" | "renew" | "finish"> & { hasDue(claim: Claim): boolean } {
  const due = db.prepare<[object], Pick<Job, "session" | "lapses" | "failures"> & { kept: number }>(DUE_JOBS);
  const nextEpoch = db.prepare<[], { epoch: number }>("UPDATE queue SET epoch = epoch + 1 RETURNING epoch");
  const cursor = db.prepare<[Owner], { seq: number }>(`SELECT seq FROM cursors WHERE ${OWNED}`);
  const take = db.prepare(
    `UPDATE jobs SET holder = :holder, epoch = :epoch, due = ${NOW} + :leaseMs, again = NULL, lapses = :lapses WHERE ${OWNED}`,
  );
  const renew = db.prepare(`UPDATE jobs SET due = ${NOW} + :leaseMs WHERE ${HELD}`);
  const release = (changes: string): Statement =>
    db.prepare(`UPDATE jobs SET epoch = NULL, again = NULL, lapses = 0, ${changes} WHERE ${HELD}`);
  const done = release("due = again, since = again, failures = 0, error = NULL");
  const statements = {
    done: [done],
    gone: [db.prepare(`DELETE FROM jobs WHERE ${HELD} AND again IS NULL`), done],
    unfinished: [release(`due = ${NOW} + :delayMs`)],
    parked: [release(`due = ${NOW} + :delayMs, failures = failures + 1, error = :error`)],
  };

  const find = ({ projectors, holder, graceMs, ...limits }: Claim): Omit<Job, "epoch" | "cursorSeq">[] =>
    [true, false].flatMap((live) =>
      projectors.flatMap((id) =>
        due
          .all({ ...id, holder, graceMs, backfill: live ? 0n : 1n, limit: live ? limits.live : limits.backfill })
          .map((row) => ({ ...id, ...row, holder, live, kept: row.kept === 1 })),
      ),
    );
  const takeDue = db.transaction((claim: Claim): Job[] => {
    const epoch = nextEpoch.get()?.epoch ?? 0;
    const jobs = find(claim).map((job) => ({ ...job, epoch, cursorSeq: cursor.get(job)?.seq ?? 0 }));
    for (const job of jobs) take.run({ ...job, leaseMs: claim.leaseMs });
    return jobs;
  });
  return {
    hasDue: (claim) => find(claim).length > 0,
    claim: takeDue.immediate,
    renew: db.transaction((jobs: readonly Job[], leaseMs: number): void => {
      for (const job of jobs) renew.run({ ...job, leaseMs });
    }).immediate,
    finish: db.transaction((finished: readonly Finished[]): void => {
      for (const { job, outcome } of finished) {
        const undone = outcome.status === "done" && (cursor.get(job)?.seq ?? 0) < (outcome.seq ?? 0);
        for (const each of statements[undone ? "unfinished" : outcome.status])
          each.run({ delayMs: 0, ...job, ...outcome });
      }
    }).immediate,
  };
}
