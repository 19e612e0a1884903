// 16 writers on a throwaway PostgreSQL cluster: their rate against bare inserts, and projector lag at half that rate.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { openLedger } from "runledger";
import { sql } from "../../test/support/postgres-cluster.mjs";
import { withCluster } from "../support/cluster.mjs";
import { CLI } from "../support/files.mjs";
import { interleave, median, quantile, times } from "../support/measure.mjs";
import { verdict } from "../support/report.mjs";
import { sourceText } from "../workload.mjs";

const WRITERS = 16;
const PROJECTORS = 6;
const [ROUNDS, ROUND_MS, LAG_MS, WARM_UP_MS] = [5, 2000, 20_000, 3000];
const RESULT_LENGTH = 1000;
const STEPS_PER_CHECKPOINT = 200;
const SOURCE = sourceText(0, 4_000_000);

/** An agent's events: a call, its result of source text, and now and then a checkpoint. It is sent each one's receipt. */
function* agent(writer) {
  for (let step = 1, fromSeq = 1; ; step++) {
    const call = { type: "call", id: "call_0", name: "read", arguments: JSON.stringify({ path: `src/${step}.ts` }) };
    const answer = yield { type: "model.responded", payload: { content: [call] } };
    const at = ((step * WRITERS + writer) * 7919) % (SOURCE.length - RESULT_LENGTH);
    const content = SOURCE.slice(at, at + RESULT_LENGTH);
    const { seq, hash } = yield {
      type: "tool.finished",
      payload: { call: { eventId: answer.id, index: 0 }, outcome: "ok", content },
    };
    if (step % STEPS_PER_CHECKPOINT !== 0) continue;
    const range = { fromSeq, throughSeq: seq, sourceHash: hash };
    yield { type: "context.compacted", payload: { ...range, reason: "manual", method: "summary", summary: content } };
    fromSeq = seq + 1;
  }
}

/** A function that stores the agent's next event, and gives its receipt. */
function writerOf(index, store) {
  const events = agent(index);
  let receipt;
  return async () => (receipt = await store(events.next(receipt).value));
}

const closers = [];
const closeAll = () => Promise.all(closers.splice(0).map((close) => close()));

async function open(url) {
  const ledger = await openLedger(url, { background: false });
  closers.push(() => ledger.close());
  return ledger;
}

async function ledgerWriter(ledger, index, prefix = "") {
  const session = await ledger.session(prefix + index);
  return writerOf(index, async (event) => (await session.append([event])).events[0]);
}

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  closers.push(() => client.end());
  return client;
}

async function bareWriter(url, index) {
  const client = await connect(url);
  let seq = 0;
  return writerOf(index, async ({ payload }) => {
    await client.query("INSERT INTO bare VALUES ($1, $2, $3)", [index, ++seq, Buffer.from(JSON.stringify(payload))]);
    return { id: "0".repeat(26), seq, hash: "0".repeat(64) };
  });
}

async function rate(writers) {
  const start = performance.now();
  let count = 0;
  await times(WRITERS, async (index) => {
    for (; performance.now() - start < ROUND_MS; count++) await writers[index]();
  });
  return count / ((performance.now() - start) / 1000);
}

async function rates(url) {
  await sql(url, "CREATE TABLE bare (session int, seq int, bytes bytea, PRIMARY KEY (session, seq))");
  const ledger = await open(url);
  const arms = [
    await times(WRITERS, (at) => bareWriter(url, at)),
    await times(WRITERS, (at) => ledgerWriter(ledger, at)),
    await times(WRITERS, async (at) => ledgerWriter(await open(url), at, "apart ")),
  ];
  return (
    await interleave(
      ROUNDS,
      arms.map((arm) => () => rate(arm)),
    )
  ).map(median);
}

/** An event's lag runs from its acknowledgement until every projector's cursor is seen to have passed it. */
async function lag(url, perSecond) {
  const ledger = await open(url);
  const writers = await times(WRITERS, (index) => ledgerWriter(ledger, index));
  const worker = spawn(process.execPath, [CLI, "worker", "--store", url], { stdio: "ignore" });
  closers.push(() => worker.kill() && once(worker, "close"));
  const observer = await connect(url);
  const [waiting, lags, start] = [writers.map(() => []), [], performance.now()];
  let writing = true;
  const load = times(WRITERS, async (index) => {
    for (let sent = index; performance.now() - start < WARM_UP_MS + LAG_MS; sent += WRITERS) {
      const early = start + (sent * 1000) / perSecond - performance.now();
      if (early > 0) await sleep(early);
      const { seq } = await writers[index]();
      if (performance.now() - start > WARM_UP_MS) waiting[index].push({ seq, at: performance.now() });
    }
  }).finally(() => (writing = false));
  const text = `SELECT name, min(seq) AS seq FROM runledger.cursors GROUP BY name HAVING count(*) >= ${PROJECTORS}`;
  while (writing || waiting.some((each) => each.length > 0)) {
    if (performance.now() - start > 5 * LAG_MS) throw new Error("The workers have not caught up.");
    for (const { name, seq } of (await observer.query({ name: "cursors", text })).rows)
      while (waiting[name][0]?.seq <= Number(seq)) lags.push(performance.now() - waiting[name].shift().at);
    await sleep(10);
  }
  await load;
  return { offered: lags.length / (LAG_MS / 1000), p50: quantile(lags, 0.5), p99: quantile(lags, 0.99) };
}

async function measure(report, cluster) {
  const [bare, ours, apart] = await rates(await cluster.freshDatabase());
  const baseline = { other: bare, against: "bare inserts", unit: "a second", goal: ["≥", 0.5] };
  report.target(`${WRITERS} writers on PostgreSQL, a connection each`, { ours: apart, ...baseline });
  report.target("The same, as sessions of one ledger", { ours, ...baseline });
  const lags = [];
  for (const [name, load] of Object.entries({ "half the target rate": bare / 4, "half the rate reached": ours / 2 })) {
    await closeAll();
    const { offered, p50, p99 } = await lag(await cluster.freshDatabase(), load);
    lags.push({ Load: name, "A second": offered, "p50, ms": p50, "p99, ms": p99, "< 250": verdict(p99 < 250) });
  }
  report.table("PostgreSQL, projector lag", lags);
}

export default function postgres(run) {
  return withCluster(run, (cluster) => measure(run.report, cluster).finally(closeAll));
}
