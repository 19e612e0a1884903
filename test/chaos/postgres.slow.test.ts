import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { openLedger } from "@runledger/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI } from "../support/cli.ts";
import { eventsOf, shown } from "../support/harness.ts";
import { describePostgres, sql, startCluster } from "../support/postgres.ts";
import { BUILT_IN } from "../workers/support.ts";

const WRITERS = ["a", "b", "c", "d"];
const SESSIONS = [...WRITERS, "shared"];
const until = (check) => vi.waitFor(check, { timeout: 90_000, interval: 20 });

function start(...args) {
  const child = spawn(process.execPath, args);
  onTestFinished(() => void child.kill("SIGKILL"));
  const run = { child, log: "", exited: once(child, "close") };
  child.stderr.on("data", (data) => {
    run.log += data;
  });
  return run;
}

/** Every cursor, row and archived chunk, as the database has it. */
async function stored(url) {
  return {
    cursors: await sql(url, "SELECT session, projector, seq, hash, row_count FROM runledger.cursors ORDER BY 1, 2"),
    rows: await sql(
      url,
      `SELECT session, projector, key, md5(value) FROM runledger.rows JOIN runledger.cursors ON id = owner
       ORDER BY 1, 2, 3`,
    ),
    chunks: await sql(
      url,
      `SELECT session, encode(digest, 'hex'), md5(data) FROM runledger.chunk_uses LEFT JOIN runledger.chunks USING (digest)
       ORDER BY 1, 2`,
    ),
  };
}

async function requests(url) {
  const ledger = await openLedger(url, { background: false });
  const bodies = [];
  for (const id of SESSIONS) bodies.push(await shown(await ledger.session(id)));
  await ledger.close();
  return bodies;
}

describePostgres(
  "four writers and three workers on PostgreSQL",
  () => {
    test("lose and double nothing, and project as a rebuild does, through kills, pauses and restarts", async () => {
      const cluster = await startCluster();
      onTestFinished(cluster.destroy);
      const url = await cluster.freshDatabase();
      const acknowledged = [];
      const writers = WRITERS.map((name) => start(join(import.meta.dirname, "writer.mjs"), url, name));
      for (const { child } of writers)
        createInterface(child.stdout).on("line", (line) => acknowledged.push(JSON.parse(line)));
      const startWorker = () => start(CLI, "worker", "--store", url, "--lease-ms", "1000");
      const workers = [startWorker(), startWorker(), startWorker()];

      /** Waits until every writer has gone on, and the workers have archived all that there was at the start. */
      async function progress() {
        const from = acknowledged.length;
        await until(() => {
          const since = acknowledged.slice(from);
          for (const name of WRITERS) expect(since.filter((each) => each.session === name).length).toBeGreaterThan(8);
        });
        // Nobody reads the shared session, so only a worker can have moved its cursors.
        const { seq } = acknowledged.findLast(({ session }) => session === "shared");
        const behind = `SELECT FROM runledger.cursors WHERE name = 'shared' AND seq >= ${seq}`;
        await until(async () => expect(await sql(url, behind)).toHaveLength(BUILT_IN.length));
      }

      await progress();
      for (const [round, mode] of ["immediate", "fast", "immediate"].entries()) {
        const [killed, paused] = [round % 3, (round + 1) % 3];
        workers[killed].child.kill("SIGKILL");
        workers[paused].child.kill("SIGSTOP");
        await progress();
        workers[killed] = startWorker();
        await cluster.restart(mode);
        await progress();
        workers[paused].child.kill("SIGCONT");
        await progress();
      }
      for (const { child } of writers) child.stdin.end();
      for (const writer of writers) expect(await writer.exited, writer.log).toEqual([0, null]);

      const ledger = await openLedger(url, { background: false });
      onTestFinished(() => ledger.close());
      const heads = [];
      for (const id of SESSIONS) {
        const events = await eventsOf(await ledger.session(id));
        heads.push(...Array(BUILT_IN.length).fill({ name: id, hash: events.at(-1).hash }));
        const appended = events.filter(({ type }) => !/^(session|context)\./.test(type));
        const receipts = acknowledged.filter(({ session }) => session === id).sort((a, b) => a.seq - b.seq);
        expect(appended.map(({ id: eventId, seq, hash }) => ({ session: id, id: eventId, seq, hash }))).toEqual(
          receipts,
        );
      }
      await until(async () =>
        expect(await sql(url, "SELECT name, hash FROM runledger.cursors ORDER BY 1")).toEqual(heads),
      );
      for (const { child } of workers) child.kill("SIGTERM");
      for (const worker of workers) expect(await worker.exited, worker.log).toEqual([0, null]);

      const projected = { ...(await stored(url)), requests: await requests(url) };
      expect((await ledger.verify()).findings).toEqual([]);
      expect((await ledger.rebuild()).ok).toBe(true);
      expect({ ...(await stored(url)), requests: await requests(url) }).toEqual(projected);
      expect(projected.chunks.length).toBeGreaterThan(100);
    }, 240_000);
  },
  "cluster",
);
