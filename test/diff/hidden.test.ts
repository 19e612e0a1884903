import { expect, test } from "vitest";
import { sql } from "../ledger/support.ts";
import { say } from "../support/harness.ts";
import { diffStore, recordRun, step } from "./support.ts";

/** Flips a bit of every session's event at that seq. */
function damage({ dir }, seq) {
  for (const { record } of sql(dir, "SELECT record FROM events WHERE seq = ?", seq)) {
    const altered = Buffer.from(record);
    altered[altered.length - 2] ^= 1;
    sql(dir, "UPDATE events SET record = ? WHERE seq = ? AND record = ?", altered, seq, record);
  }
}

test.each([
  ["system prompt", 2, "rounding"],
  ["message", 3, "rounding"],
  ["answer", 6, "npm test"],
  ["result", 7, "9 passed"],
])("an erased %s is not the same as a kept one, nor as another erased one", async (_, seq, secret) => {
  const { ledger, diff } = await diffStore();
  for (const id of ["a", "b", "kept"]) await recordRun(ledger, id, { system: "Mind the rounding." });
  for (const id of ["a", "b"]) await ledger.erase(id, seq);
  for (const other of ["b", "kept"]) {
    const { verdict, parting } = await diff("a", other);
    expect([verdict, parting]).toMatchObject([
      "unknown",
      { title: "What is erased cannot be compared", a: { seq, hidden: "erased" }, b: { seq }, lines: [] },
    ]);
  }
  expect(JSON.stringify(await diff("a", "b", { same: true }))).not.toContain(secret);
});

test("an erased event that both inherit is the same event", async () => {
  const { ledger, diff } = await diffStore();
  const { asked, middle } = await recordRun(ledger, "run");
  await ledger.fork("run", "fork");
  for (const { seq } of [asked, middle]) await ledger.erase("run", seq);
  expect((await diff("run", "fork")).verdict).toBe("same");
});

test("erased calls and results are counted as unknown, but an erased result keeps its outcome", async () => {
  const { ledger, diff } = await diffStore();
  for (const id of ["a", "b"]) {
    const { first, middle, last } = await recordRun(ledger, id, { prompt: id, outcome: id === "a" ? "ok" : "error" });
    for (const { seq } of [first.result, middle.result, last]) await ledger.erase(id, seq);
  }
  const { calls, tools } = await diff("a", "b");
  expect(calls.counts).toEqual({ same: 0, outcome: 1, result: 0, onlyA: 0, onlyB: 0, unknown: 3 });
  expect(calls.rows).toMatchObject([
    { status: "unknown", a: { hidden: "erased" }, lines: [] },
    { status: "outcome", lines: [] },
    { status: "unmatched", a: { tool: null, summary: "", hidden: "erased" } },
  ]);
  expect(tools.at(-1)).toMatchObject({ tool: null, total: { a: 1, b: 1 } });
});

test.each([
  ["message", 3],
  ["answer", 6],
  ["result", 7],
  ["last event", 9],
])("a damaged %s on both sides is not the same, and leaves the cost unknown", async (_, seq) => {
  const { store, ledger, diff } = await diffStore();
  for (const id of ["a", "b"]) await recordRun(ledger, id);
  damage(store, seq);
  const { verdict, parting, a, usage, calls } = await diff("a", "b");
  expect([verdict, parting, a.unreadable]).toMatchObject(["unknown", { a: { seq, hidden: "damaged" }, lines: [] }, 1]);
  expect(usage.total).toMatchObject({ a: { cost: null, knownCost: expect.any(Number) }, difference: { cost: null } });
  expect(calls.counts.unknown).toBe([7, 9].includes(seq) ? 1 : 0);
});

test("a damaged answer is not taken for the end of the other session", async () => {
  const { store, ledger, diff } = await diffStore();
  await say(await ledger.session("short"), "Go.");
  const long = await ledger.session("long");
  await say(long, "Go.");
  damage(store, (await step(long, "read", {}, "Text.")).seq);
  expect(await diff("short", "long")).toMatchObject({ verdict: "unknown", parting: { b: { hidden: "damaged" } } });
});

test("damage that both inherit is reported, and the comparison goes on after it", async () => {
  const { store, ledger, diff } = await diffStore();
  const { session, asked } = await recordRun(ledger, "run");
  await say(await ledger.fork("run", "fork"), "One.");
  await say(session, "Two.");
  damage(store, asked.seq);
  expect(await diff("run", "fork")).toMatchObject({
    verdict: "different",
    a: { unreadable: 1 },
    b: { unreadable: 1 },
    usage: { shared: { cost: null }, since: { a: { cost: 0 } } },
  });
});
