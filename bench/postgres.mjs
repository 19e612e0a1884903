// 16 writers on a throwaway PostgreSQL cluster: their rate against bare inserts, and projector lag at half that rate.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { openLedger } from "runledger";
import { sql, startCluster } from "../test/support/postgres-cluster.mjs";
import { sourceText } from "./source-text.mjs";

const WRITERS = 16;
const WORKERS = Number(process.argv[2] ?? 1);
const [ROUNDS, ROUND_MS, LAG_MS, WARM_UP_MS] = [5, 2000, 20_000, 3000];
const RESULT_LENGTH = 1000;
const STEPS_PER_CHECKPOINT = 200;
const SOURCE = sourceText();

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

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

/** The arms take turns, so that a busy moment costs all alike. The first round only warms up. */
async function rates(url) {
  await sql(url, "CREATE TABLE bare (session int, seq int, bytes bytea, PRIMARY KEY (session, seq))");
  const ledger = await open(url);
  const arms = [
    await times(WRITERS, (at) => bareWriter(url, at)),
    await times(WRITERS, (at) => ledgerWriter(ledger, at)),
    await times(WRITERS, async (at) => ledgerWriter(await open(url), at, "apart ")),
  ];
  const rounds = arms.map(() => []);
  for (let round = 0; round <= ROUNDS; round++)
    for (const [at, arm] of arms.entries()) rounds[at].push(await rate(arm));
  return rounds.map((each) => quantile(each.slice(1), 0.5));
}

/** An event's lag runs from its acknowledgement until all three cursors are seen to have passed it. */
async function lag(url, perSecond) {
  const ledger = await open(url);
  const writers = await times(WRITERS, (index) => ledgerWriter(ledger, index));
  const command = [join(import.meta.dirname, "../dist/cli.js"), "worker", "--store", url];
  for (const worker of await times(WORKERS, () => spawn(process.execPath, command, { stdio: "ignore" })))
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
  const text = "SELECT name, min(seq) AS seq FROM runledger.cursors GROUP BY name HAVING count(*) = 3";
  while (writing || waiting.some((each) => each.length > 0)) {
    if (performance.now() - start > 5 * LAG_MS) throw new Error("The workers have not caught up.");
    for (const { name, seq } of (await observer.query({ name: "cursors", text })).rows)
      while (waiting[name][0]?.seq <= Number(seq)) lags.push(performance.now() - waiting[name].shift().at);
    await sleep(10);
  }
  await load;
  return { offered: lags.length / (LAG_MS / 1000), p50: quantile(lags, 0.5), p99: quantile(lags, 0.99) };
}

const cluster = await startCluster();
try {
  const [bare, ours, apart] = await rates(await cluster.freshDatabase());
  const [{ server_version: version }] = await sql(cluster.url, "SHOW server_version");
  console.log(`PostgreSQL ${version}, Node ${process.version}, ${cpus().length} × ${cpus()[0].model} for everything.`);
  const rateRow = (each) => ({
    "a second": Math.round(each),
    ratio: Number((each / bare).toFixed(2)),
    "≥ 0.5": each >= bare / 2,
  });
  console.table({ "bare inserts": rateRow(bare), "one ledger": rateRow(ours), "a ledger each": rateRow(apart) });
  const lags = {};
  for (const [name, load] of Object.entries({ "half the target rate": bare / 4, "half the rate reached": ours / 2 })) {
    await closeAll();
    const { offered, p50, p99 } = await lag(await cluster.freshDatabase(), load);
    const [rounded, median, tail] = [offered, p50, p99].map(Math.round);
    lags[name] = { "a second": rounded, "lag p50, ms": median, "lag p99, ms": tail, "< 250": p99 < 250 };
  }
  console.table(lags);
} finally {
  await closeAll();
  await cluster.destroy();
}
