import { gzipSync } from "node:zlib";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { openLedger } from "@runledger/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { StandIn } from "../eventstore/server.ts";
import { all, scratch } from "../ledger/support.ts";
import { answer, call, say, testStore } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { exported, recordsOf, saved, streamOf } from "./support.ts";
import { idsUnder, startThread, threaded } from "./threads-support.ts";

const fresh = async (options = {}) => (await testStore(options)).ledger;
const move = async (from, id, to, options = {}) => to.import(streamOf(await exported(from, id)), options);
const idsIn = async (ledger) => (await all(ledger.sessions())).map(({ id }) => id).sort();
const eventsIn = (text) => recordsOf(text).filter(({ runledger }) => runledger === "event");

async function expectSound(ledger) {
  expect(await ledger.verify(undefined, { requests: true })).toMatchObject({ ok: true, findings: [] });
}

async function expectSame(from, to) {
  expect(await all(to.sessions())).toEqual(await all(from.sessions()));
  expect(await (await to.session("s")).threads()).toEqual(await (await from.session("s")).threads());
  for (const id of await idsIn(from)) expect(await exported(to, id)).toBe(await exported(from, id));
  await expectSound(to);
}

async function pair(options = {}) {
  const [from, to] = [await fresh(), await fresh(options)];
  return { from, to, ...(await threaded(from)) };
}

function movesInto(open) {
  test("a session moves with its threads, and again once they have grown", async () => {
    const [from, to] = [await fresh(), await open()];
    const { s, side } = await threaded(from);
    const { children, events } = await move(from, "s", to);
    expect(children.toSorted()).toEqual(idsUnder("s").slice(1).sort());
    expect(events).toBe(eventsIn(await exported(from, "s")).length);
    await expectSame(from, to);

    await say(side, "More on the side.");
    await say(s, "More.");
    const late = await startThread(from, "s", "late", "s");
    await say(s, "After the fork.");
    const added = 3 + late.seq - (s.seq - 1);
    expect([(await move(from, "s", to)).events, (await move(from, "s", to)).events]).toEqual([added, 0]);
    await expectSame(from, to);
  });
}

async function opened(location, options = {}) {
  const ledger = await openLedger(location, options);
  onTestFinished(() => ledger.close());
  return ledger;
}

describe("on SQLite", () => movesInto(fresh));
describePostgres("threads on PostgreSQL", () => movesInto(async () => opened(await freshDatabase())));
describe("on EventStoreDB", () =>
  movesInto(async () => opened((await StandIn.start()).url(), { projections: scratch() })));

test("the threads that requests opened move, and take the next request there", async () => {
  const [from, to] = [await fresh(), await fresh()];
  const post = async (ledger, texts, thread?: string) => {
    const messages = texts.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
    const choices = [{ index: 0, message: { role: "assistant", content: "Yes." }, finish_reason: "stop" }];
    const fetch = async () => Response.json({ id: "r", object: "chat.completion", model: "m", choices });
    const send = ledgerFetch(await ledger.session("s", { window: 100_000 }), { fetch, thread });
    const body = JSON.stringify({ model: "m", messages });
    await (await send("http://127.0.0.1/v1/chat/completions", { method: "POST", body })).text();
  };
  await post(from, ["Hello."]);
  await post(from, ["Give it a title."], "title");
  await post(from, ["Hello.", "Yes.", "Suggest a prompt."], "suggest");
  await move(from, "s", to);
  await expectSame(from, to);
  const before = (await (await to.session("s")).thread("title")).seq;
  await post(to, ["Give it a title.", "Yes.", "Shorter."], "title");
  expect(await (await to.session("s")).threads()).toEqual(["title", "suggest"]);
  expect((await (await to.session("s")).thread("title")).seq).toBeGreaterThan(before);
});

test("under another id, the threads get its prefix, and a later import finds them there", async () => {
  const { from, to, s, title } = await pair();
  await move(from, "s", to, { session: "new" });
  expect(await idsIn(to)).toEqual(idsUnder("new").sort());
  expect(await (await to.session("new")).threads()).toEqual(await s.threads());
  await say(title, "Another.");
  expect(await move(from, "s", to)).toMatchObject({ session: "new", events: 1 });
  await expectSound(to);
});

test("what only the store has is kept", async () => {
  const { from, to, s } = await pair();
  await move(from, "s", to);
  const { seq } = await say(await to.session("s/thread/side"), "Only here.");
  await startThread(to, "s", "here");
  await say(s, "Only there.");
  expect((await move(from, "s", to)).events).toBe(1);
  expect((await to.session("s/thread/side")).seq).toBe(seq);
  expect(await (await to.session("s")).threads()).toEqual([...(await s.threads()), "here"]);
});

test("a thread that differs refuses the whole file", async () => {
  const { from, to, s } = await pair();
  await move(from, "s", to);
  await say(await to.session("s/thread/last"), "Here.");
  await say(await from.session("s/thread/last"), "There.");
  await say(s, "New.");
  const before = await exported(to, "s");
  await expect(move(from, "s", to)).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining('"s/thread/last" differs'),
  });
  expect(await exported(to, "s")).toBe(before);
});

test("a thread that cannot have its id refuses the whole file", async () => {
  const { from, to } = await pair();
  await to.session("s/thread/last");
  await expect(move(from, "s", to)).rejects.toThrow(/Another session is called "s\/thread\/last"/);
  await expect(move(from, "s", to, { session: "x".repeat(510) })).rejects.toThrow(/Invalid id for a thread/);
  await move(from, "s/thread/title", to);
  await expect(move(from, "s", to, { session: "new" })).rejects.toThrow(/already, as "s\/thread\/title"/);
  expect(await idsIn(to)).toEqual(["s/thread/last", "s/thread/title"]);
  expect(await to.engine.events.findByUid((await from.session("s")).uid)).toBeUndefined();
});

test("a thread exports by its own id, and its session can follow it", async () => {
  const { from, to } = await pair();
  await move(from, "s/thread/deeper", to);
  await move(from, "s/thread/side", to);
  expect(await idsIn(to)).toEqual(["s/thread/deeper", "s/thread/side", "s/thread/side/thread/own"]);
  await expectSound(to);
  await move(from, "s", to);
  await expectSame(from, to);
});

test("a session that only has a thread's id, and a subagent, stay out", async () => {
  const { from, to } = await pair();
  await from.session("s/thread/impostor");
  await from.session("helper", { spawnedBy: { session: "s" } });
  await move(from, "s", to);
  expect(await idsIn(to)).toEqual(idsUnder("s").sort());
});

test("without its threads, an export is that of a session that has none", async () => {
  const ledger = await fresh();
  await say(await ledger.session("s"), "Hello.");
  const alone = await exported(ledger, "s");
  await startThread(ledger, "s", "title");
  expect(await exported(ledger, "s", { threads: false })).toBe(alone);
  expect(Object.keys(recordsOf(alone).at(-1))).toEqual(["runledger", "format", "session", "name", "seq", "hash"]);
  expect(recordsOf(alone).at(-1).format).toBe(1);
});

test("the forks of a deleted thread carry its events once", async () => {
  const [{ ledger: from, dir }, to] = [await testStore(), await fresh()];
  const { side } = await threaded(from);
  await startThread(from, "s", "later", side.id);
  await from.delete(side.id);
  const ids = eventsIn(await exported(from, "s")).map(({ id }) => id);
  expect(new Set(ids).size).toBe(ids.length);
  await move(from, "s", to);
  // The first ledger still remembers the deleted thread's id, and lists its forks with that.
  await expectSame(await opened(dir), to);
});

test("a deleted session comes back with its threads", async () => {
  const { from, to } = await pair();
  await move(from, "s", to);
  await to.delete("s");
  expect(await idsIn(to)).toEqual([]);
  await move(from, "s", to);
  await expectSame(from, to);
});

test.each([true, false])("an erasure in the export reaches the threads (imported before: %s)", async (before) => {
  const { from, to, secret } = await pair();
  if (before) await move(from, "s", to);
  await from.erase("s", secret.id);
  await from.erase("s/thread/title", 3);
  await move(from, "s", to);
  expect(await exported(to, "s")).not.toMatch(/swordfish|Give it a title/);
  await expectSame(from, to);
});

test("what the store has erased stays erased in a thread that arrives later", async () => {
  const { from, to, secret } = await pair();
  await to.import(streamOf(await exported(from, "s", { threads: false })));
  await to.erase("s", secret.id);
  await move(from, "s", to);
  for (const id of idsUnder("s")) expect(await exported(to, id)).not.toContain("swordfish");
  await expectSound(to);
});

test("a call that is open in a thread never runs in the new store", async () => {
  const { from, to, side } = await pair();
  await answer(side, [call("pay")]);
  const warnings = [];
  await move(from, "s", to, { onWarning: (message) => warnings.push(message) });
  expect(warnings).toEqual([expect.stringContaining('"s/thread/side" has open calls')]);
  expect((await all((await to.session(side.id)).events())).at(-1)).toMatchObject({ actor: "runledger.import" });
  expect((await move(from, "s", to)).events).toBe(0);
});

test.each([
  ["restore", 4],
  ["setName", 3],
])("an import that fails at a %s shows no session, and the next completes it", async (method, nth) => {
  let count = 0;
  const failing =
    (run) =>
    (...args) =>
      ++count === nth ? Promise.reject(new Error("The disk is full.")) : run(...args);
  const wrap = (stores) => ({ ...stores, ledger: { ...stores.ledger, [method]: failing(stores.ledger[method]) } });
  const { from, to } = await pair({ wrap });
  await expect(move(from, "s", to)).rejects.toThrow(/disk is full/);
  expect(await idsIn(to)).not.toContain("s");
  await move(from, "s", to);
  await expectSame(from, to);
});

test("a folder may hold a gzip with CRLF and a byte order mark, beside a thread's own export", async () => {
  const { from, to } = await pair();
  const folder = scratch();
  saved(folder, "a.jsonl", await exported(from, "s/thread/last"));
  saved(folder, "b.jsonl.gz", gzipSync(`\ufeff${(await exported(from, "s")).replaceAll("\n", "\r\n")}`));
  expect(await to.importFolder(folder)).toMatchObject({ imported: [{}, { session: "s" }], failed: [] });
  await expectSame(from, to);
});

test("hundreds of forks cost their own events, in the file and in reads of the store", async () => {
  let read = 0;
  const counting =
    (ledger) =>
    async (...args) => {
      const records = await ledger.read(...args);
      read += records.length;
      return records;
    };
  const wrap = (stores) => ({ ...stores, ledger: { ...stores.ledger, read: counting(stores.ledger) } });
  const [from, to] = [await fresh({ background: false }), await fresh({ wrap, background: false })];
  const s = await from.session("s");
  const { events } = from.engine;
  const log = await events.find("s");
  for (let number = 1; number <= 300; number++) {
    const { seq } = await say(s, `Message ${number}.`);
    await events.fork(log, `s/thread/${number}`, seq, { spawnedBy: { session: s.uid }, thread: String(number) });
  }
  const totals = new Set();
  const file = await exported(from, "s", { onProgress: (_done, total) => totals.add(total) });
  expect([eventsIn(file).length, ...totals]).toEqual([s.seq + 300, s.seq + 300]);
  await to.import(streamOf(file));
  expect((await to.import(streamOf(file))).events).toBe(0);
  expect(read).toBeLessThan(5 * (s.seq + 300));
  expect(await (await to.session("s")).threads()).toEqual(await s.threads());
});
