import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { expect, it, vi } from "vitest";
import { all, open, say, scratch, sql } from "./support.ts";

const contents = async (session) => (await all(session.events({ from: 2 }))).map(({ payload }) => payload.content);

it("writes less to the log for appends that are made together than for the same ones in turn", async () => {
  const store = scratch();
  const session = await (await open(store)).session("s");
  const growth = async (work) => {
    const before = statSync(join(store, "ledger.db-wal")).size;
    await work();
    return statSync(join(store, "ledger.db-wal")).size - before;
  };
  const texts = Array.from({ length: 32 }, (_, n) => `message ${n}`);
  const inTurn = await growth(async () => {
    for (const text of texts) await session.append([say(text)]);
  });
  const together = await growth(() => Promise.all(texts.map((text) => session.append([say(text)]))));
  expect(together).toBeLessThan(inTurn / 4);
  expect(await contents(session)).toEqual([...texts, ...texts]);
});

it("gives each append of a shared commit its own outcome", async () => {
  const ledger = await open();
  const [a, b, gone] = [await ledger.session("a"), await ledger.session("b"), await ledger.session("gone")];
  for (const session of [a, b, gone]) await session.append([say("first")]);
  await ledger.delete("gone");
  const outcomes = await Promise.allSettled([
    a.append([say("wins")], { expectedSeq: 2 }),
    a.append([say("loses")], { expectedSeq: 2 }),
    gone.append([say("late")]),
    b.append([say("once")], { idempotencyKey: "k" }),
    b.append([say("once")], { idempotencyKey: "k" }),
  ]);
  expect(outcomes.map(({ value, reason }) => reason?.code ?? [value.seq, value.repeated])).toEqual([
    [3, false],
    "conflict",
    "session_not_found",
    [3, false],
    [3, true],
  ]);
  expect([await contents(a), await contents(b)]).toEqual([
    ["first", "wins"],
    ["first", "once"],
  ]);
});

it("stores the others when one append of a shared commit cannot be written", async () => {
  const store = scratch();
  const ledger = await open(store);
  const session = await ledger.session("s");
  await session.append([say("first")]);
  sql(
    store,
    "CREATE TRIGGER jam BEFORE INSERT ON events WHEN new.type = 'custom' BEGIN SELECT raise(FAIL, 'jam'); END",
  );
  const outcomes = await Promise.allSettled([
    session.append([say("before")]),
    session.append([say("half"), { type: "custom", payload: { name: "x" } }]),
    session.append([say("after")]),
  ]);
  expect(outcomes.map(({ value, reason }) => reason?.code ?? value.seq)).toEqual([3, "store_failed", 4]);
  expect(await contents(session)).toEqual(["first", "before", "after"]);
  expect((await ledger.verify()).ok).toBe(true);
});

it("keeps the order of appends that wait for another process's write", async () => {
  const store = scratch();
  const session = await (await open(store)).session("s");
  await session.append([say("first")]);
  const other = new Sqlite(join(store, "ledger.db"));
  other.exec("BEGIN IMMEDIATE");
  const texts = Array.from({ length: 6 }, (_, n) => `message ${n}`);
  const appends = [];
  for (const text of texts) {
    appends.push(session.append([say(text)]));
    await sleep(30);
  }
  other.close();
  await Promise.all(appends);
  expect(await contents(session)).toEqual(["first", ...texts]);
});

it("stores an append that is waiting when the ledger is closed", async () => {
  const store = scratch();
  const ledger = await open(store);
  const session = await ledger.session("s");
  await session.append([say("first")]);
  await ledger.verify();
  await Promise.all([session.append([say("last")]), ledger.close()]);
  expect(await contents(await (await open(store)).session("s"))).toEqual(["first", "last"]);
});

it("appends while an application's tests fake the timers", async () => {
  const session = await (await open()).session("s");
  vi.useFakeTimers();
  try {
    expect((await session.append([say("now")])).seq).toBe(2);
  } finally {
    vi.useRealTimers();
  }
});
