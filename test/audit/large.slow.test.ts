import { expect, test } from "vitest";
import { progressLines } from "../../apps/cli/src/progress.ts";
import { rowsOf } from "../lifecycle/support.ts";
import { say, shown, testSession, toolStep, words, work } from "../support/harness.ts";

const SNAPSHOT_BYTES = "SELECT length(value) FROM snapshots JOIN cursors ON owner = id WHERE projector = 'transcript'";

test("an oversized tail is kept out of snapshots, is folded once for a reader, and returns after a checkpoint", async () => {
  let recordsRead = 0;
  const wrap = (stores) => {
    const read = async (...args) => {
      const records = await stores.ledger.read(...args);
      recordsRead += records.length;
      return records;
    };
    return { ...stores, ledger: { ...stores.ledger, read } };
  };
  const { store, session } = await testSession({}, { wrap });
  const text = words(100_000);
  await say(session, "Read everything.");
  for (let index = 0; index < 69; index++) await toolStep(session, [`file ${index}\n${text}`]);
  const step = await toolStep(session, [text]);
  const { tokens } = await session.status();
  await store.ledger.rebuild();
  await store.reopen();
  expect(rowsOf(store.dir, "projections.db", SNAPSHOT_BYTES)[0][0]).toBeLessThan(1000);
  expect((await store.ledger.verify()).findings).toEqual([]);

  const reader = await store.ledger.session("s");
  expect(tokens).toBeGreaterThan(5_000_000);
  expect((await reader.status()).tokens).toBe(tokens);
  await say(reader, "Go on.");
  // This stores the projection, which must not take the tail away from its reader.
  await reader.read({ ref: "ledger://history/1-3" });
  recordsRead = 0;
  expect((await reader.status()).tokens).toBeGreaterThan(tokens);
  expect(recordsRead).toBe(0);

  const writer = await (await store.reopen()).session("s");
  const [{ seq, hash }] = step.results;
  const range = { fromSeq: 1, throughSeq: seq, sourceHash: hash };
  const payload = { ...range, reason: "manual" as const, method: "summary" as const, summary: "All is read." };
  await writer.append([{ type: "context.compacted", payload }]);
  await store.reopen();
  recordsRead = 0;
  expect(await shown(await store.ledger.session("s"))).toMatch(/All is read\..*Go on\./);
  expect(recordsRead).toBeLessThan(10);
  expect((await store.ledger.verify()).findings).toEqual([]);
});

test("each phase of a rebuild and of a verify reports its progress", async () => {
  const { store, session } = await testSession();
  await work(session, 3, 100);
  const phases = async (verb, options) => {
    const reached = {};
    const onProgress = (_, seq, last, phase) => Object.assign(reached, { [phase]: seq / last });
    await store.ledger[verb]("s", { ...options, onProgress });
    return reached;
  };
  expect(await phases("rebuild")).toEqual({ chain: 1, drop: 0, projections: 1 });
  expect(await phases("verify", { requests: true })).toEqual({ chain: 1, requests: 1 });
});

test("without a terminal, progress is an occasional line, and none at first", () => {
  const lines = [];
  let nowMs = 0;
  const report = progressLines(
    (line) => lines.push(line),
    () => nowMs,
  );
  for (; nowMs <= 10_000; nowMs += 100) report(nowMs < 8000 ? "chain" : "archive", nowMs, 10_000);
  expect(lines).toEqual(["chain 20%", "chain 70%", "archive 90%"]);
});
