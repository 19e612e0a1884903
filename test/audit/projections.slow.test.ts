import { existsSync } from "node:fs";
import { join } from "node:path";
import { compress } from "@runledger/events";
import type { Cursor, Owner, Row } from "@runledger/projections";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { decodeValue, encodeValue, makeCursor } from "../../packages/projections/src/checked.ts";
import { say, shown, testSession, work } from "../support/harness.ts";

const notes = {
  name: "notes",
  version: 1,
  initial: () => ({ count: 0 }),
  apply(state, event, rows) {
    if (event.type === "user.message") rows.put("last", ++state.count);
  },
};

/** A session whose projections are all stored, in a ledger that has just been opened again. */
async function stored(options = {}) {
  const { store, session } = await testSession({ window: 8000 }, { projectors: [notes], ...options });
  await say(session, "Read everything.");
  const results = await work(session, 12, 500);
  await session.compact();
  await say(session, "Pay 10 to Ann.");
  await store.ledger.rebuild();
  await store.reopen();
  return { store, results };
}

/** Changes one projection as someone would who knows the format, and so gets each checksum right. */
function forge(store, projector, change) {
  const db = new Sqlite(join(store.dir, "projections.db"));
  const cursor = db
    .prepare<[string], Cursor & Owner & { id: number; row_count: number }>("SELECT * FROM cursors WHERE projector = ?")
    .get(projector);
  const run = (sql, ...values) => expect(db.prepare(sql).run(...values).changes).toBeGreaterThan(0);
  const last = db.prepare<[number], Row>("SELECT * FROM rows WHERE owner = ? ORDER BY rowid DESC").get(cursor.id);
  const edited = (key, bytes, edit) => encodeValue(cursor, key, edit(decodeValue(cursor, key, bytes)));
  change({
    run,
    row: (edit) =>
      run(
        "UPDATE rows SET value = ? WHERE owner = ? AND key = ?",
        edited(last.key, last.value, edit),
        cursor.id,
        last.key,
      ),
    snapshot(edit) {
      const bytes = db.prepare("SELECT value FROM snapshots WHERE owner = ?").pluck().get(cursor.id);
      run("UPDATE snapshots SET value = ? WHERE owner = ?", edited("snapshot", bytes, edit), cursor.id);
    },
    add: (key) => run("INSERT INTO rows VALUES (?, ?, ?)", cursor.id, key, encodeValue(cursor, key, { seq: 1 })),
    remove: () => run("DELETE FROM rows WHERE owner = ? AND key = ?", cursor.id, last.key),
    recount(by) {
      const { rows, check } = makeCursor({ ...cursor, rows: cursor.row_count + by });
      run("UPDATE cursors SET row_count = ?, checksum = ? WHERE id = ?", rows, check, cursor.id);
    },
  });
  db.close();
}

const swap = (from, to) => (value) => JSON.parse(JSON.stringify(value).replace(from, to));
const payMore = swap("Pay 10", "Pay 99");
const both = (first, second) => (db) => [first(db), second(db)];

// biome-ignore format: a table
test.each([
  ["an altered row", "transcript", (db) => db.row(payMore), "mismatch", /row for seq 29 is not what/],
  ["an altered snapshot", "transcript", (db) => db.snapshot(payMore), "mismatch", /snapshot at seq 29 is not/],
  ["a snapshot that would outlive an erasure", "archive", (db) => db.snapshot((old) => ({ ...old, since: 999 })), "mismatch", /snapshot/],
  ["a snapshot of no shape", "transcript", (db) => db.snapshot((old) => ({ ...old, state: 7 })), "mismatch", /snapshot/],
  ["an altered checkpoint", "checkpoints", (db) => db.row(swap('"summary":"', '"summary":"X')), "mismatch", /row for seq 28/],
  ["an application's altered row", "notes", (db) => db.row((row) => ({ ...row, value: 9 })), "mismatch", /row for seq 29/],
  ["an application's altered state", "notes", (db) => db.snapshot(swap('"count":2', '"count":9')), "mismatch", /snapshot/],
  ["an extra row", "transcript", (db) => db.add("h00000001"), "damaged", /no event gives its row "h00000001"/],
  ["an extra row that is counted", "transcript", both((db) => db.add("h00000001"), (db) => db.recount(1)), "mismatch", /"h00000001"/],
  ["a missing row", "archive", (db) => db.remove(), "damaged", /row for seq 27 is missing/],
  ["a missing row that is not counted", "archive", both((db) => db.remove(), (db) => db.recount(-1)), "mismatch", /seq 27 is missing/],
  ["one row in the place of another", "transcript", both((db) => db.remove(), (db) => db.add("h00000001")), "mismatch", /seq 29 is missing/],
  ["a wrong chunk", "archive", (db) => db.run("UPDATE chunks SET data = ? WHERE id = 2", compress(Buffer.from("x"))), "damaged", /chunk of seq 7 was altered/],
  ["a missing chunk", "archive", (db) => db.run("DELETE FROM chunks WHERE id = 2"), "damaged", /chunk of seq 7 is missing/],
  ["a row of noise", "checkpoints", (db) => db.run("UPDATE rows SET value = x'00' WHERE key LIKE 'd%'"), "damaged", /fails its checksum/],
  ["a damaged cursor", "archive", (db) => db.run("UPDATE cursors SET seq = 999 WHERE projector = 'archive'"), "damaged", /cursor fails/],
])("verify finds %s each time, and rebuild mends it", async (_, projector, change, kind, where) => {
  const { store } = await stored();
  expect((await store.ledger.verify()).findings).toEqual([]);
  await store.reopen(() => forge(store, projector, change));
  const { ok, findings } = await store.ledger.verify();
  expect(ok).toBe(false);
  expect(findings).toMatchObject([{ session: "s", projector, code: `projection_${kind}` }]);
  expect(findings[0].message).toMatch(where);
  expect(findings[0].message).toMatch(new RegExp(`^The ${projector} projection .* \`rebuild\` mends it`));
  expect((await (await store.reopen()).verify()).findings).toEqual(findings);
  await store.ledger.rebuild();
  expect((await store.ledger.verify()).findings).toEqual([]);
});

test("a forged snapshot would have changed what the model sees", async () => {
  const { store } = await stored();
  await store.reopen(() => forge(store, "transcript", (db) => db.snapshot(payMore)));
  expect(await shown(await store.ledger.session("s"))).toContain("Pay 99");
});

test("a verify of the ledger alone passes over a forged projection", async () => {
  const { store } = await stored();
  await store.reopen(() => forge(store, "transcript", (db) => db.snapshot(payMore)));
  expect((await store.ledger.verify("s", { ledgerOnly: true })).ok).toBe(true);
  expect((await store.ledger.verify("s")).ok).toBe(false);
});

test("projections that lag or are absent are no fault, and verify stores nothing", async () => {
  const { store } = await stored({ background: false });
  await work(await store.ledger.session("s"), 3, 100, "later");
  await store.reopen();
  const watcher = new Sqlite(join(store.dir, "projections.db"));
  const version = watcher.pragma("data_version");
  const auditor = await store.open({ background: true });
  expect((await auditor.verify("s", { requests: true })).ok).toBe(true);
  await auditor.close();
  expect(watcher.pragma("data_version")).toEqual(version);
  watcher.close();

  await store.reopen(store.deleteProjections);
  expect((await store.ledger.verify()).ok).toBe(true);
  await store.reopen();
  expect(existsSync(join(store.dir, "projections.db"))).toBe(false);
});

test.each([
  ["appends", async (ledger) => (await ledger.session("s")).checkpoints(await say(await ledger.session("s"), "More."))],
  ["rebuilds", (ledger) => ledger.rebuild()],
  ["erases", (ledger, results) => ledger.erase("s", results[3].id)],
  ["drops a projection", (_, __, store) => forge(store, "transcript", (db) => db.run("DELETE FROM cursors"))],
])("there is no false alarm when another process %s at any point of a verify", async (_, act) => {
  for (let at = 1; ; at++) {
    let reads = -Infinity;
    let interrupt = async () => {};
    const wrap = (stores) => {
      const watched = ["cursors", "snapshot", "values", "isWhole"].map((method) => [
        method,
        async (...args) => {
          if (++reads === at) await interrupt();
          return stores.projections[method](...args);
        },
      ]);
      return { ...stores, projections: { ...stores.projections, ...Object.fromEntries(watched) } };
    };
    const { store, results } = await stored({ wrap });
    interrupt = async () => {
      reads = -Infinity;
      const other = await store.open();
      await act(other, results, store);
      await other.close();
    };
    reads = 0;
    expect((await store.ledger.verify()).findings, `at read ${at}`).toEqual([]);
    await store.dispose();
    // It ends once a verify is over before the read that would have been interrupted.
    if (reads > 0) return expect(at).toBeGreaterThan(15);
  }
});

test("an erasure that has yet to purge raises no alarm, and one that is over hides no forgery", async () => {
  let stopped = false;
  const wrap = (stores) => {
    const dropSession = (uid) => (stopped ? Promise.reject(new Error("stopped")) : stores.projections.dropSession(uid));
    return { ...stores, projections: { ...stores.projections, dropSession } };
  };
  const { store, results } = await stored({ wrap, background: false });
  stopped = true;
  await expect(store.ledger.erase("s", results[3].id)).rejects.toThrow("stopped");
  expect((await store.ledger.verify()).findings).toEqual([]);
  stopped = false;
  await store.resume();
  expect((await store.ledger.verify()).findings).toEqual([]);
  await store.reopen(() => forge(store, "transcript", (db) => db.row(payMore)));
  expect((await store.ledger.verify()).findings).toMatchObject([{ code: "projection_mismatch" }]);
});
