import { randomBytes } from "node:crypto";
import { copyFileSync, existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openLedger } from "@runledger/runtime";
import { openSqliteLedger } from "@runledger/store-sqlite";
import Sqlite from "better-sqlite3";
import { expect, it, onTestFinished, vi } from "vitest";
import { open, say, scratch, sql, storeWith } from "../ledger/support.ts";
import { cliText } from "../support/cli.ts";
import { toolStep } from "../support/harness.ts";
import { filesWith, holding, SECRET } from "./support.ts";

const UIDS = ["A", "B", "C", "D", "E", "F"];
const markOf = (uid, seq) => `<${uid}${seq}>`;

/** Records of mixed sizes, in sessions that take turns, and that then shrink and grow: pages are rebalanced all the time. */
function churn(put) {
  let state = 7;
  const random = (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
  for (let seq = 1; seq <= 300; seq++) {
    for (const uid of UIDS) {
      put(uid, seq, Buffer.alloc(20 + random(random(4) ? 400 : 5000), markOf(uid, seq)));
      const earlier = 1 + random(seq);
      put(uid, earlier, Buffer.alloc(20 + random(900), markOf(uid, earlier)));
    }
  }
}

/** A store that another program has written, with or without zeroing what it freed. */
async function churned(secure) {
  const store = scratch();
  await (await openLedger(store)).close();
  const db = new Sqlite(join(store, "ledger.db"));
  db.pragma(`secure_delete = ${secure}`);
  if (!secure) db.exec("DROP TABLE scrubs");
  const put = db.prepare(
    "INSERT INTO events VALUES ((? << 32) | ?, 't', x'00', ?) ON CONFLICT DO UPDATE SET record = excluded.record",
  );
  db.transaction(() => {
    for (const uid of UIDS) db.prepare("INSERT INTO sessions (uid, created_at) VALUES (?, 0)").run(uid);
    churn((uid, seq, bytes) => put.run(UIDS.indexOf(uid) + 1, seq, bytes));
  })();
  db.close();
  return store;
}

const marksIn = (store) => new Set(readFileSync(join(store, "ledger.db"), "latin1").match(/<[A-F]\d+>/g));

it.each([
  ["rebalanced pages", 1],
  ["the free space of a store from release 0.1.0", 0],
])("leaves no copy of an erased record in %s, and harms no other", async (_, secure) => {
  const store = await churned(secure);
  const odd = "SELECT place, record FROM events WHERE seq % 2 = 1";
  const kept = sql(store, odd);
  const ledger = await openSqliteLedger(join(store, "ledger.db"), { create: false });
  for (const uid of UIDS)
    for (let seq = 2; seq <= 300; seq += 2) await ledger.erase(uid, { seq, hash: "00", bytes: Buffer.of(0) });
  expect(await ledger.scrub()).toEqual([]);
  expect([...marksIn(store)].filter((mark) => /[02468]>/.test(mark))).toEqual([]);
  expect(filesWith(store, "<A")).toEqual(["ledger.db"]);
  await ledger.close();
  expect(sql(store, "PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  expect(JSON.stringify(sql(store, odd)) === JSON.stringify(kept)).toBe(true);
});

it("finds the copies that SQLite's own zeroing leaves in pages that the deletion never touches", async () => {
  const store = await churned(1);
  const db = new Sqlite(join(store, "ledger.db"));
  db.exec("PRAGMA secure_delete = 1; UPDATE events SET record = zeroblob(length(record))").close();
  expect(marksIn(store).size).toBeGreaterThan(0);
  const ledger = await openSqliteLedger(join(store, "ledger.db"), { create: false });
  await ledger.scrub();
  expect(marksIn(store).size).toBe(0);
  await ledger.close();
});

it.runIf(existsSync("/proc/self/io"))(
  "writes at most twice the bytes for an erasure in ten times the store",
  async () => {
    const written = () => Number(/wchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))[1]);
    const costs = [];
    for (const rounds of [15, 150]) {
      const store = await storeWith([say(SECRET)]);
      const filling = await open(store);
      const sessions = await Promise.all(Array.from({ length: 30 }, (_, n) => filling.session(`other${n}`)));
      for (let round = 0; round < rounds; round++)
        await Promise.all(
          sessions.map((each, n) =>
            each.append([say(randomBytes(1 + ((n * 977 + round * 131) % 1500)).toString("hex"))]),
          ),
        );
      await filling.close();
      const ledger = await open(store);
      const before = written();
      await ledger.erase("s", 2);
      await ledger.delete("s");
      costs.push(written() - before);
    }
    expect(costs[1]).toBeLessThan(2 * costs[0]);
  },
);

it("says that a reader pins the old bytes, lets others open, and removes them once it has gone", async () => {
  const image = randomBytes(300);
  const store = await storeWith([say([{ type: "media", mediaType: "image/png", data: image }])]);
  const reader = new Sqlite(join(store, "ledger.db"), { readonly: true });
  onTestFinished(() => void reader.close());
  reader.exec("BEGIN").pragma("schema_version");
  expect(cliText(store, "erase", "s", "2", "--yes")).toContain("reading an older state of ledger.db");
  const ledger = await open(store);
  expect((await ledger.delete("s")).remains).toMatchObject([{ code: "pinned-wal" }]);
  await ledger.close();
  expect(cliText(store, "sessions", "--json")).not.toContain('"s"');
  reader.exec("COMMIT");
  expect(filesWith(store, image)).toEqual(["ledger.db"]);
  await open(store);
  await vi.waitFor(() => expect(filesWith(store, image)).toEqual([]), { timeout: 20_000 });
});

/** A session with a secret and a fork of it, both projected into `projections`. */
async function projected(projections) {
  const store = scratch();
  const ledger = await open(store);
  const session = await ledger.session("s");
  await session.append([say("Check the environment.")]);
  const [leak] = (await toolStep(session, [SECRET])).results;
  await ledger.fork("s", "fork");
  cliText(store, "rebuild", "--projections", projections ?? store);
  expect(holding(projections ?? store, SECRET, ["projections.db"]).length).toBeGreaterThan(0);
  return { store, ledger, leak };
}

function expectGone(folder, stored) {
  expect(holding(folder, SECRET, ["projections.db"])).toEqual([]);
  expect(filesWith(folder, SECRET, ...stored.map(({ bytes }) => bytes))).toEqual([]);
}

it.each([
  ["erase", "verify"],
  ["erase", "log s"],
  ["erase", "status fork"],
  ["delete", "verify"],
])("purges an auditor's own projections after an %s, at its next %s", async (removal, command) => {
  const own = scratch();
  const { store, ledger, leak } = await projected(own);
  const stored = holding(own, SECRET, ["projections.db"]);
  if (removal === "erase") await ledger.erase("s", leak.seq);
  else for (const id of ["fork", "s"]) await ledger.delete(id);
  cliText(store, ...command.split(" "), "--projections", own);
  expectGone(own, stored);
});

it("purges the projections of a running auditor whose handle meets the erasure", async () => {
  const own = scratch();
  const { store, ledger, leak } = await projected(own);
  const stored = holding(own, SECRET, ["projections.db"]);
  const auditor = await openLedger(store, { projections: own });
  onTestFinished(() => auditor.close());
  const session = await auditor.session("s");
  await session.status();
  await ledger.erase("s", leak.seq);
  await session.status();
  await vi.waitFor(() => expectGone(own, stored), { timeout: 20_000 });
});

it.each(["deleted", "deleted with its WAL", "replaced"])(
  "erases from a projections.db that was %s under it",
  async (how) => {
    const { store, ledger, leak } = await projected();
    const stored = holding(store, SECRET, ["projections.db"]);
    const file = join(store, "projections.db");
    if (how === "replaced") {
      const other = scratch();
      cliText(store, "rebuild", "--projections", other);
      copyFileSync(join(other, "projections.db"), `${file}.new`);
      renameSync(`${file}.new`, file);
    } else {
      for (const suffix of how === "deleted" ? [""] : ["", "-wal", "-shm"]) rmSync(file + suffix);
      cliText(store, "rebuild");
    }
    await ledger.erase("s", leak.seq);
    expectGone(store, stored);
    expect((await ledger.verify()).findings).toEqual([]);
  },
);
