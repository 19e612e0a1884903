import { rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, it } from "vitest";
import { termsOf } from "../../packages/indexing/src/terms.ts";
import { bytesOf, wordsOf } from "../../packages/store-sqlite/src/index-terms.ts";
import { scratch } from "../ledger/support.ts";
import { filesWith } from "../lifecycle/support.ts";
import { say } from "../support/harness.ts";
import { indexSuite } from "./suite.ts";
import { ALL, chat, hitsOf, idsOf, ledgerAt } from "./support.ts";

function sqlOn(path) {
  return (text) => {
    const db = new Database(path);
    try {
      const statement = db.prepare(text);
      return statement.reader ? statement.all() : statement.run();
    } finally {
      db.close();
    }
  };
}

indexSuite(async () => {
  const location = scratch();
  return { location, sql: sqlOn(join(location, "projections.db")) };
});

it("leaves no byte of an erased title or of its terms in any file, nor in FTS5's own tables", async () => {
  const dir = scratch();
  const { ledger } = await ledgerAt(dir);
  const secret = "xqzj7wvk 4921773355 jjqxzzvw";
  const session = await chat(ledger, "s", secret);
  for (let round = 0; round < 20; round++) {
    await say(session, "Something else");
    await idsOf(ledger);
  }
  await ledger.rebuild();
  const terms = termsOf([secret]);
  const segments = () =>
    Buffer.concat(sqlOn(join(dir, "projections.db"))("SELECT block FROM index_terms_data").map(({ block }) => block));
  // FTS5 leaves out the start that a word shares with the one before it.
  const traces = (bytes) =>
    wordsOf(terms)
      .split(" ")
      .filter((word) => word.length > 2 && bytes.includes(word.slice(1)));
  expect(traces(segments()).length).toBeGreaterThan(10);
  expect(filesWith(dir, bytesOf(terms))).not.toEqual([]);
  await ledger.erase("s", 2);
  expect(filesWith(dir, secret, bytesOf(terms))).toEqual([]);
  expect(await hitsOf(ledger, "something")).toHaveLength(20);
  await ledger.delete("s");
  expect(traces(segments())).toEqual([]);
  expect(segments().length).toBeLessThan(200);
});

it("is built again when projections.db is deleted", async () => {
  const dir = scratch();
  const { ledger } = await ledgerAt(dir);
  await chat(ledger, "s", "Hello");
  expect(await idsOf(ledger)).toEqual(["s"]);
  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(dir, `projections.db${suffix}`), { force: true });
  expect(await hitsOf((await ledgerAt(dir)).ledger, "hello")).toEqual(["s 2"]);
});

it("lists a damaged session as unreadable, and the others as usual", async () => {
  const dir = scratch();
  const first = await ledgerAt(dir);
  for (const id of ["indexed", "sound"]) await chat(first.ledger, id, "Hello there");
  await idsOf(first.ledger);
  await chat(first.ledger, "unindexed", "Hello there");
  await first.ledger.close();
  sqlOn(join(dir, "ledger.db"))("UPDATE events SET record = x'00' WHERE seq = 2 AND session != 2");
  const { ledger } = await ledgerAt(dir);
  const { sessions, lag } = await ledger.findSessions(ALL);
  expect(lag).toEqual({ sessions: 0, events: 0, unreadable: 1 });
  expect(sessions.at(-1)).toMatchObject({ id: "unindexed", events: 2, error: expect.stringContaining("damaged") });
  expect(await ledger.search("hello")).toMatchObject({ hits: [{ session: "sound" }], unreadable: ["indexed"] });
  await ledger.delete("unindexed");
  expect(await ledger.findSessions(ALL)).toMatchObject({ sessions: [{}, {}], lag: { unreadable: 0 } });
});

it("stops waiting for a lost tail once rebuild has accepted it", async () => {
  const dir = scratch();
  const first = await ledgerAt(dir);
  await say(await chat(first.ledger, "s", "Kept"), "Lost words");
  await idsOf(first.ledger);
  await first.ledger.close();
  sqlOn(join(dir, "ledger.db"))("DELETE FROM events WHERE seq = 3");
  const { ledger } = await ledgerAt(dir);
  await ledger.rebuild();
  expect(await ledger.search("lost words", ALL)).toMatchObject({ hits: [], lag: { sessions: 0, unreadable: 0 } });
});
