import { diffSessions } from "@runledger/diff";
import { expect, test } from "vitest";
import { scriptedAgent } from "../cost/support.ts";
import { answer, eventsOf, say } from "../support/harness.ts";
import { changed, diffStore, recordFork, recordRun, step, USAGE } from "./support.ts";

const steps = (count) => ({
  requests: count,
  inputTokens: count * USAGE.inputTokens,
  cacheReadTokens: count * USAGE.cacheReadTokens,
  cacheWriteTokens: count * USAGE.cacheWriteTokens,
  outputTokens: count * USAGE.outputTokens,
  cost: expect.closeTo(count * 0.0234, 6),
});

/** A side's own bill must be what `usage` and `status` say. */
async function expectOwnBill(ledger, id, own) {
  const { key: _, ...row } = (await ledger.usage({ by: "session" })).rows.find(({ key }) => key === id);
  expect(own).toEqual(row);
  const { total } = (await (await ledger.session(id)).status()).cost;
  expect([own.cost, own.requests, own.inputTokens]).toEqual([total.usd, total.requests, total.usage.inputTokens]);
}

test("the calls since the parting are side by side, and counted by tool and outcome", async () => {
  const { ledger, diff } = await diffStore();
  await recordFork(ledger);
  const { calls, tools } = await diff("run", "run/retry");
  expect(calls.counts).toEqual({ same: 1, outcome: 1, result: 1, onlyA: 1, onlyB: 2, unknown: 0 });
  expect(calls.rows.map((row) => [row.sameBefore, row.status, row.a?.summary, row.b?.summary])).toEqual([
    [0, "outcome", "npm test", "npm test"],
    [1, "result", "git diff", "git diff"],
    [0, "unmatched", "git push", "npm run lint"],
    [0, "unmatched", undefined, "README.md"],
  ]);
  expect(changed(calls.rows[1])).toEqual(["-+ round(x, 2)", "++ floor(x, 2)"]);
  expect(tools.map(({ tool, outcome, since, total }) => [tool, outcome, since, [total.a, total.b]])).toEqual([
    ["bash", "ok", { a: 3, b: 2, difference: -1 }, [3, 2]],
    ["bash", "error", { a: 0, b: 1, difference: 1 }, [0, 1]],
    ["read", "ok", { a: 1, b: 2, difference: 1 }, [2, 3]],
  ]);
  const page = (await diff("run", "run/retry", { same: true, offset: 1, limit: 2 })).calls;
  expect([page.total, ...page.rows.map(({ status }) => status)]).toEqual([5, "same", "result"]);
});

test("two calls that look alike on one line come with a diff of their arguments", async () => {
  const { ledger, diff } = await diffStore();
  await recordRun(ledger, "a");
  await recordRun(ledger, "b", { input: { command: "npm test", timeout: 600 } });
  expect((await diff("a", "b")).calls.rows.map(changed)).toEqual([["-timeout: 60", "+timeout: 600"]]);
});

test("what both inherit counts once, and each side's own bill is that of status and usage", async () => {
  const { ledger, diff } = await diffStore();
  await recordFork(ledger);
  const { usage } = await diff("run", "run/retry");
  expect(usage).toMatchObject({
    shared: steps(1),
    since: { a: steps(4), b: steps(5), difference: steps(1) },
    total: { a: steps(5), b: steps(6), difference: steps(1) },
    own: { a: steps(5), b: steps(5), difference: steps(0) },
  });
  await expectOwnBill(ledger, "run", usage.own.a);
  await expectOwnBill(ledger, "run/retry", usage.own.b);
  expect((await diff("run/retry", "run")).usage.since.difference).toEqual(steps(-1));
});

test("two unrelated runs each pay for what they said alike, and an answer counts from where it differs", async () => {
  const { ledger, diff } = await diffStore();
  await recordRun(ledger, "a");
  await recordRun(ledger, "answer", { text: "Other." });
  await recordRun(ledger, "result", { result: "Other." });
  expect((await diff("a", "answer")).usage).toMatchObject({
    shared: steps(0),
    since: { b: steps(2) },
    total: { b: steps(3) },
  });
  expect((await diff("a", "result")).usage.since).toMatchObject({ a: steps(1), b: steps(1) });
});

test("an unknown price or usage is unknown, and so is the difference", async () => {
  const { ledger, diff } = await diffStore();
  await recordRun(ledger, "run");
  await step(await ledger.fork("run", "unpriced"), "read", {}, "", { model: "our-own" });
  await answer(await ledger.fork("run", "unmetered"), "Done.");
  expect((await diff("run", "unpriced")).usage).toMatchObject({
    since: { a: { cost: 0 }, b: { cost: null, inputTokens: USAGE.inputTokens }, difference: { cost: null } },
    total: { b: { cost: null, knownCost: steps(3).cost }, difference: { cost: null } },
  });
  expect((await diff("run", "unmetered")).usage.since).toMatchObject({
    b: { cost: null, withoutUsage: 1 },
    difference: { cost: null },
  });
});

test("a session's own prices apply to its bill, and to what a fork inherits from it", async () => {
  const { ledger, diff } = await diffStore();
  const { parent } = await recordFork(ledger);
  await parent.session.configure({ policy: { prices: { output: 50 } } });
  const { usage } = await diff("run/retry", "run");
  await expectOwnBill(ledger, "run", usage.own.b);
  await expectOwnBill(ledger, "run/retry", usage.own.a);
  expect(usage.shared.cost).toBeCloseTo(usage.own.b.cost / 5);
  expect(usage.shared.cost).toBeGreaterThan(usage.own.a.cost / 5);
});

test("threads, summaries and Read rounds count as in status, and a subagent does not", async () => {
  const agent = await scriptedAgent({ policy: "when-full", readsAt: [21] });
  const { ledger } = agent.store;
  await agent.run(20);
  await agent.run(1, 25_000);
  await agent.compact();
  await agent.run(1);
  await agent.run(1, 1500, { "runledger-thread": "before" });
  await agent.run(1);
  await ledger.fork("s", "fork");
  await agent.run(1);
  await agent.run(2, 1500, { "runledger-thread": "after" });
  await step(await ledger.session("subagent", { spawnedBy: { session: "s" } }), "read", {}, "Text.");
  const { a, b, usage } = await diffSessions(ledger, "s", "fork");
  await expectOwnBill(ledger, "s", usage.own.a);
  const { threads, summaries, reads } = await agent.cost();
  expect([a.threads, b.threads, summaries.requests, reads.requests]).toEqual([2, 0, 1, 1]);
  expect(usage).toMatchObject({
    threads: { a: { requests: 3, cost: threads.usd } },
    since: { a: { requests: 3 }, b: { requests: 0 } },
    total: { a: usage.own.a, b: usage.shared },
  });
  expect((await diffSessions(ledger, "s/thread/before", "s/thread/after")).usage.own.b.requests).toBe(2);
});

test("a thread that is a fork of its session has that session's prices, and counts only its own requests", async () => {
  const agent = await scriptedAgent({ policy: { prices: { output: 500 } } });
  const { ledger } = agent.store;
  await agent.run(2);
  await agent.run(1, 1500, { "runledger-thread": "helper" });
  expect((await ledger.findSessions({ id: "s/thread/helper" })).sessions[0].forkedFrom.session).toBe("s");
  await expectOwnBill(ledger, "s", (await diffSessions(ledger, "s", "s")).usage.own.a);
});

test("what a fork's threads inherit from its parent's is shared too", async () => {
  let time = Date.now();
  const { ledger, diff } = await diffStore({ now: () => time++ });
  const { events } = ledger.engine;
  const threadOf = ({ uid }) => ({ spawnedBy: { session: uid }, thread: "helper" });
  const log = await events.create("run/thread/helper", threadOf((await recordRun(ledger, "run")).session));
  const helper = await ledger.session(log.name);
  const { result } = await step(helper, "read", {}, "Shared.");
  await step(helper, "read", {}, "The parent's.");
  const live = await ledger.fork("run", "live");
  await say(live, "Go on.");
  await events.fork(log, "live/thread/helper", result.seq, threadOf(live));
  const forked = await ledger.session("live/thread/helper");
  for (const text of ["One.", "Two."]) await step(forked, "read", {}, text);
  const { usage } = await diff("run", "live");
  expect(usage).toMatchObject({
    shared: steps(4),
    since: { a: steps(1), b: steps(2) },
    total: { a: steps(5), b: steps(6) },
    threads: { a: steps(2), b: steps(3) },
  });
  await expectOwnBill(ledger, "run", usage.own.a);
  await expectOwnBill(ledger, "live", usage.own.b);
});

test("a fork that is made between a request and its answer does not share that answer's cost", async () => {
  const agent = await scriptedAgent();
  await agent.run(3);
  const { seq } = (await eventsOf(agent.session, "model.requested")).at(-1);
  await agent.store.ledger.fork("s", "fork", { at: seq });
  const { usage } = await diffSessions(agent.store.ledger, "fork", "s");
  expect(usage).toMatchObject({ shared: { requests: 2 }, since: { a: { requests: 0 }, b: { requests: 1 } } });
});

test("a comparison records nothing, and stops when it is aborted", async () => {
  const { ledger, diff } = await diffStore();
  const session = await ledger.session("s");
  const { seq } = await say(session, "Go.");
  await diff("s", "s");
  expect((await eventsOf(session)).length).toBe(seq);
  await expect(diff("s", "s", { signal: AbortSignal.abort("gone") })).rejects.toBe("gone");
});
