// The index's queries against the scans that they replace, and what it adds to the disk and to a step.
import { join } from "node:path";
import Database from "better-sqlite3";
import { openLedger } from "../../dist/index.js";
import { createDatabase, sql } from "../../test/support/postgres-cluster.mjs";
import { withCluster } from "../support/cluster.mjs";
import { interleave, median, timed, times } from "../support/measure.mjs";
import { figure } from "../support/report.mjs";
import { resultAt, TOOL } from "../workload.mjs";

const STEPS = 3;
const DAY_MS = 86_400_000;
const START = Date.UTC(2026, 0, 1);
/** Sessions come at one rate, so the larger store has more days, and not fuller ones. */
const SESSIONS_A_DAY = 200;
const MODELS = ["claude-sonnet-4-5", "gpt-5", "gpt-5-mini"];
const ROUNDS = 30;

const orderOf = (index) => `ORD-${10_000_019 + ((index * 48_271) % 89_999_981)}`;
const metadataOf = (index) => ({ tenant: `tenant-${index % 20}`, customer: `customer-${index}` });

function answerOf(index, content) {
  const usage = { inputTokens: 3000 + index, cacheReadTokens: 2000, outputTokens: 80 };
  return { type: "model.responded", payload: { content, usage, origin: { model: MODELS[index % MODELS.length] } } };
}

async function step(session, index, at) {
  const input = JSON.stringify({ path: `src/module-${index % 97}/part-${at}.ts` });
  const content = [
    { type: "text", text: "I will read the next part, to see how it handles refunds." },
    { type: "call", id: `call_${at}`, name: TOOL, arguments: input },
  ];
  const [made] = (await session.append([answerOf(index, content)])).events;
  const payload = { call: { eventId: made.id, index: 0 }, outcome: "ok", content: resultAt(index * STEPS + at) };
  await session.append([{ type: "tool.finished", payload }]);
}

async function build(location, count) {
  let [time, next] = [START, 0];
  const ledger = await openLedger(location, { background: false, now: () => time });
  await times(8, async () => {
    for (let index = next++; index < count; index = next++) {
      time = START + Math.floor((index * DAY_MS) / SESSIONS_A_DAY);
      const session = await ledger.session(`support/${index}`, { metadata: metadataOf(index) });
      await session.append([{ type: "user.message", payload: { content: `Why was ${orderOf(index)} not refunded?` } }]);
      for (let at = 0; at < STEPS; at++) await step(session, index, at);
      await session.append([answerOf(index, "The refund failed on a rounding error, which I have described above.")]);
    }
  });
  await ledger.findSessions({ waitMs: Infinity });
  return ledger;
}

/** Without the index, each question takes a loop over the sessions, which reads only the types of event that it needs. */
async function scan(ledger, types, visit) {
  for await (const { id } of ledger.sessions())
    for await (const event of (await ledger.session(id, { create: false })).events({ types })) visit(id, event);
}

function questions(ledger) {
  const day = { since: START + 3 * DAY_MS, until: START + 4 * DAY_MS };
  const tokensOf = async (options) => (await ledger.usage(options)).rows.reduce((sum, row) => sum + row.inputTokens, 0);
  const scanTokens = async ({ since = 0, until = Infinity }) => {
    let tokens = 0;
    await scan(ledger, ["session.started", "model.responded"], (_id, { time, payload }) => {
      if (time >= since && time < until) tokens += payload.usage?.inputTokens ?? 0;
    });
    return tokens;
  };
  const scanIds = async (types, matches) => {
    const ids = [];
    await scan(ledger, types, (id, { payload }) => matches(payload) && ids.push(id));
    return ids.join();
  };
  return {
    "One customer's sessions": {
      ask: async () =>
        (await ledger.findSessions({ metadata: { customer: "customer-777" } })).sessions.map(({ id }) => id).join(),
      scan: () => scanIds(["session.started"], ({ metadata }) => metadata.customer === "customer-777"),
    },
    "An order number": {
      ask: async () => (await ledger.search(orderOf(777))).hits.map(({ session }) => session).join(),
      scan: () =>
        scanIds(["user.message", "model.responded", "tool.finished"], (payload) =>
          JSON.stringify(payload).includes(orderOf(777)),
        ),
    },
    "A day's tokens by tenant": { ask: () => tokensOf({ by: "metadata.tenant", ...day }), scan: () => scanTokens(day) },
    "All tokens by model": { ask: () => tokensOf({ by: "model" }), scan: () => scanTokens({}), readsAll: true },
  };
}

async function measure({ report, sessions, progress }, engine, { locate, bytesOf, settle }) {
  const counts = [Math.ceil(sessions / 10), sessions];
  const ledgers = [];
  let location;
  for (const count of counts) {
    progress(`${engine}: ${figure(count)} sessions`);
    location = await locate();
    ledgers.push(await build(location, count));
    await settle?.(location);
  }
  const [few, many] = ledgers.map(questions);
  for (const [name, { ask, scan, readsAll }] of Object.entries(many)) {
    let scanned;
    const scanMs = await timed(async () => (scanned = await scan()));
    if (!scanned || scanned !== (await ask())) throw new Error(`${name}: the index and the scan disagree`);
    const [small, large] = (await interleave(ROUNDS, [() => timed(few[name].ask), () => timed(ask)])).map(median);
    const row = { ours: large, unit: "ms" };
    report.target(`${name}, ${engine}`, { ...row, other: scanMs, against: "the scan", goal: ["≤", 0.01] });
    if (!readsAll)
      report.target("The same, as the store grows", {
        ...row,
        other: small,
        against: `at ${figure(counts[0])} sessions`,
        goal: ["≤", 2],
      });
  }
  await Promise.all(ledgers.map((ledger) => ledger.close()));
  const [index, events] = (await bytesOf(location)).map((bytes) => bytes / 2 ** 20);
  report.target(`The index on disk, ${engine}`, {
    ours: index,
    other: events,
    against: "the ledger",
    unit: "MiB",
    goal: ["<", 1],
  });
  await measureStep(report, engine, await locate());
}

/** The index's commit of a step, against the two appends of that step. Time in a database server counts. */
async function measureStep(report, engine, location) {
  const ledger = await openLedger(location, { background: false });
  const session = await ledger.session("steps");
  const index = ledger.engine.projections.builtIn.index.of(await ledger.engine.events.find("steps"));
  const total = { appends: 0, index: 0 };
  const count = 2000;
  for (let at = 0; at < count; at++) {
    total.appends += await timed(() => step(session, 0, at));
    total.index += await timed(() => index.save());
  }
  await ledger.close();
  const row = { ours: total.index / count, other: total.appends / count, against: "its appends", unit: "ms" };
  report.target(`Indexing a step, in the background, ${engine}`, row);
}

// The index's cursors and snapshots count too, and these stores have no others.
function sqliteBytes(folder) {
  return ["projections.db", "ledger.db"].map((name) => {
    const db = new Database(join(folder, name), { readonly: true });
    const bytes = db.prepare("SELECT sum(pgsize) FROM dbstat").pluck().get();
    db.close();
    return bytes;
  });
}

async function postgresBytes(url) {
  const [row] = await sql(
    url,
    `SELECT sum(bytes) FILTER (WHERE NOT is_ledger) AS index, sum(bytes) FILTER (WHERE is_ledger) AS ledger FROM (
       SELECT tablename IN ('events', 'sessions') AS is_ledger, pg_total_relation_size('runledger.' || tablename) AS bytes
       FROM pg_tables WHERE schemaname = 'runledger') AS sizes`,
  );
  return [Number(row.index), Number(row.ledger)];
}

export default async function index(run) {
  let stores = 0;
  await measure(run, "SQLite", { locate: async () => join(run.scratch, `index-${stores++}`), bytesOf: sqliteBytes });
  await withCluster(run, ({ url }) =>
    measure(run, "PostgreSQL", {
      locate: () => createDatabase(url, "index"),
      // Autovacuum would do this within a minute.
      settle: (database) => sql(database, "VACUUM ANALYZE"),
      bytesOf: postgresBytes,
    }),
  );
}
