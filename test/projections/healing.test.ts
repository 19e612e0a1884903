import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EventLedger } from "@runledger/ledger";
import { Projection, Worker } from "@runledger/projections";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStores } from "../../packages/engine/src/stores.ts";
import { decodeValue } from "../../packages/projections/src/checked.ts";
import {
  eventsOf,
  inJson,
  readAll,
  refOf,
  say,
  shown,
  testSession,
  testStore,
  toolStep,
  words,
  work,
} from "../support/harness.ts";

function sql(store, statement) {
  const db = new Sqlite(join(store.dir, "projections.db"));
  db.function("flip", (bytes) => Buffer.from(bytes).map((byte, at) => (at === bytes.length - 2 ? byte ^ 1 : byte)));
  try {
    const prepared = db.prepare(statement);
    return prepared.reader ? prepared.all() : prepared.run();
  } finally {
    db.close();
  }
}

const changes = (statement) => (store) => expect(sql(store, statement).changes).toBeGreaterThan(0);
const relaid = (version) => (store) => {
  sql(store, "ALTER TABLE rows ADD COLUMN later TEXT");
  sql(store, `CREATE TABLE "odd ""name" (id INTEGER PRIMARY KEY AUTOINCREMENT)`);
  sql(store, `PRAGMA user_version = ${version}`);
};
const overwrite = (edit) => (store) => {
  const path = join(store.dir, "projections.db");
  writeFileSync(path, edit(readFileSync(path)));
};

test.each([
  ["an altered snapshot", changes("UPDATE snapshots SET value = flip(value)")],
  ["lost snapshots", changes("DELETE FROM snapshots")],
  ["altered rows", changes("UPDATE rows SET value = flip(value)")],
  ["some lost rows", changes("DELETE FROM rows WHERE rowid % 3 = 0")],
  ["altered chunks", changes("UPDATE chunks SET data = flip(data)")],
  ["an evicted archive", changes("DELETE FROM chunks")],
  ["a damaged cursor", changes("UPDATE cursors SET seq = seq + 1000")],
  ["lost cursors", changes("DELETE FROM cursors")],
  ["a dropped table", (store) => sql(store, "DROP TABLE rows")],
  ["a newer layout", relaid(99)],
  ["an older layout", relaid(0)],
  ["a file of noise", overwrite((bytes) => randomBytes(bytes.length))],
  ["zeroed pages", overwrite((bytes) => bytes.fill(0, 8192, bytes.length - 4096))],
  ["a file that was cut short", overwrite((bytes) => bytes.subarray(0, 20_000))],
  ["an empty file", overwrite(() => "")],
])("projections heal by replay from %s", async (_, damage) => {
  const { store, session } = await testSession({ window: 8000 });
  await say(session, "Read everything.");
  const results = await work(session, 30, 500);
  await session.fit();
  await session.compact();
  const state = async (each) => ({
    body: await shown(each),
    results: await Promise.all(results.map((result) => readAll(each, refOf(result)))),
    history: await readAll(each, "ledger://history/1-100"),
    checkpoints: await each.checkpoints(),
  });
  const before = await state(session);
  expect(before.results).toEqual(results.map(({ text }) => text));
  expect(await state(await (await store.reopen(() => damage(store))).session("s"))).toEqual(before);
  expect(store.notices.filter(({ level }) => level === "warning")).toEqual([]);
});

test("a resume reads a snapshot and a few events, however long the session is", async () => {
  let recordsRead = 0;
  const counting = (stores) => {
    const read = async (...args) => {
      const records = await stores.ledger.read(...args);
      recordsRead += records.length;
      return records;
    };
    return { ...stores, ledger: { ...stores.ledger, read } };
  };
  const { store, session } = await testSession({ window: 8000 }, { wrap: counting });
  await say(session, "Read everything.");
  for (let round = 0; round < 30; round++) {
    await work(session, 10, 300, `round${round}`);
    await session.fit();
  }
  const live = await shown(session);
  await store.reopen();
  recordsRead = 0;
  expect(await shown(await store.ledger.session("s", { window: 8000 }))).toBe(live);
  expect(session.seq).toBeGreaterThan(600);
  expect(recordsRead).toBeLessThan(20);
});

test("closing stores a snapshot that is not yet due, so that a resume replays nothing", async () => {
  const { store, session } = await testSession();
  const snapshotSeq = () => {
    const [{ value, ...owner }] = sql(
      store,
      "SELECT * FROM cursors JOIN snapshots ON owner = id WHERE projector = 'transcript'",
    );
    return decodeValue(owner, "snapshot", value).seq;
  };
  await say(session, randomBytes(30_000).toString("hex"));
  await store.reopen();
  const resumed = await store.ledger.session("s");
  await say(resumed, "Go on.");
  await resumed.read({ ref: "ledger://history/1-2" });
  expect(snapshotSeq()).toBe(session.seq);
  await store.reopen();
  expect(snapshotSeq()).toBe(resumed.seq);
});

test("each projector keeps its own cursor, and catches up in the background", async () => {
  const { store, session } = await testSession();
  await work(session, 3, 100);
  const cursors = () => sql(store, "SELECT projector, seq FROM cursors ORDER BY projector");
  const expected = ["archive", "bill", "checkpoints", "fingerprints", "index", "transcript"].map((projector) => ({
    projector,
    seq: session.seq,
  }));
  await vi.waitFor(() => expect(cursors()).toEqual(expected), { timeout: 10_000 });
});

test("a read in one process sees at once what another appended", async () => {
  const { store, session } = await testSession();
  await say(session, "first");
  await shown(session);
  const other = await store.open();
  const step = await toolStep(await other.session("s"), ["from the other process"]);
  expect(await shown(session)).toContain("from the other process");
  expect(await readAll(session, refOf(step.results[0]))).toBe("from the other process");
  await other.close();
});

test("a result stays in view when the archive cannot be written, and is hidden once it can", async () => {
  let broken = true;
  const wrap = (stores) => {
    const put = (...args) => (broken ? Promise.reject(new Error("disk full")) : stores.archive.put(...args));
    return { ...stores, archive: { ...stores.archive, put } };
  };
  const { store, session } = await testSession({ window: 100_000, policy: { maxResultTokens: 500 } }, { wrap });
  const text = words(3000);
  const { results } = await toolStep(session, [text]);
  const context = await session.context("anthropic");
  expect(context).toMatchObject({ actions: [], reason: "archive-failed" });
  expect(JSON.stringify(context.body)).toContain(inJson(text));
  expect(store.notices).toContainEqual(expect.objectContaining({ level: "warning", code: "archive-failed" }));

  broken = false;
  expect(JSON.stringify((await session.context("anthropic")).body)).toContain(refOf(results[0]));
  expect(await readAll(session, refOf(results[0]))).toBe(text);
});

async function logsOf(...names) {
  const store = await testStore();
  for (const name of names) await say(await store.ledger.session(name), name);
  const stores = await openStores(store.dir, false);
  onTestFinished(() => Promise.all([stores.ledger.close(), stores.projections.close()]));
  const events = new EventLedger(stores.ledger);
  return { store, stores, logs: await Promise.all(names.map((name) => events.find(name))) };
}

const counter = (version, step = 1) => ({
  name: "counter",
  version,
  initial: () => ({ count: 0 }),
  apply(state, event) {
    state.count += step;
    if (event.payload.content === "poison") throw new Error("cannot digest this");
  },
});

test("a projector that fails on one session holds up neither its appends nor another session", async () => {
  const { store, stores, logs } = await logsOf("poison", "healthy");
  const failures = [];
  const worker = new Worker(counter(1), stores, { cachedSessions: 4, onError: (_, failed) => failures.push(failed) });
  for (const log of logs) worker.wake(log);
  await worker.drain();
  expect(failures).toEqual([{ projector: "counter", session: "poison" }]);
  expect(await stores.projections.cursors(logs[1].uid)).toContainEqual(
    expect.objectContaining({ projector: "counter", seq: 2 }),
  );
  expect((await say(await store.ledger.session("poison"), "more")).seq).toBe(3);
  await expect(worker.of(logs[0]).read((state) => state)).rejects.toThrow("cannot digest this");
});

test("a new version of a projector replays, and the same version resumes", async () => {
  const { stores, logs } = await logsOf("s");
  const count = (projector) => new Projection(projector, logs[0], stores).read((state) => state.count);
  await new Projection(counter(1), logs[0], stores).save();
  expect(await count(counter(1, 10))).toBe(2);
  expect(await count(counter(2, 10))).toBe(20);
});

test("a reader whose memory is at the head is not misled by a rebuild that stopped half-way elsewhere", async () => {
  const { store, session } = await testSession({}, { background: false });
  await say(session, "Go.");
  await toolStep(session, ["first"]);
  await readAll(session, "ledger://search?q=first");
  const early = Object.fromEntries(
    ["cursors", "rows", "snapshots"].map((table) => [table, sql(store, `SELECT * FROM ${table}`)]),
  );
  const { id: eventId, results } = await toolStep(session, ["paid"]);
  await readAll(session, "ledger://search?q=paid");

  const stopHalfWay = () => {
    const db = new Sqlite(join(store.dir, "projections.db"));
    for (const table of Object.keys(early).toReversed()) db.exec(`DELETE FROM ${table}`);
    for (const [table, rows] of Object.entries(early))
      for (const row of rows)
        db.prepare(`INSERT INTO ${table} VALUES (${Object.keys(row).map((key) => `:${key}`)})`).run(row);
    db.close();
  };
  stopHalfWay();
  expect(await session.runTool({ eventId, index: 0 }, () => "again")).toMatchObject({
    outcome: "ok",
    text: "paid",
  });
  stopHalfWay();
  expect(await readAll(session, refOf(results[0]))).toBe("paid");
  stopHalfWay();
  expect(await readAll(session, "ledger://search?q=paid")).toContain("paid");
});

test("an erasure after a lost tail that held another is not taken for damage", async () => {
  const { store, session } = await testSession({}, { background: false });
  const said = [];
  for (let count = 0; count < 10; count++) said.push(await say(session, `Message ${count}`));
  await store.ledger.erase("s", said[9].id);
  await eventsOf(session);
  new Sqlite(join(store.dir, "ledger.db")).exec("DELETE FROM events WHERE seq > 5").close();
  expect((await store.ledger.rebuild("s")).ok).toBe(true);
  await store.ledger.erase("s", said[1].id);
  expect((await eventsOf(session)).filter(({ erased }) => erased)).toMatchObject([{ id: said[1].id }]);
});

test("an append does not wait for a worker's whole round of sessions", async () => {
  const names = Array.from({ length: 20 }, (_, index) => `s${index}`);
  const { store, stores, logs } = await logsOf(...names);
  const session = await store.ledger.session("s0");
  const worker = new Worker(counter(1), stores, { cachedSessions: 32, onError: expect.unreachable });
  for (const log of logs) worker.wake(log);
  const round = worker.drain().then(() => "round");
  expect(await Promise.race([round, say(session, "Now.").then(() => "append")])).toBe("append");
  await round;
});
