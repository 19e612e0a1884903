// The event loop's turns are counted, not timed: the clock is made to say that a slice is always used up.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { call, eventsOf, testSession, words } from "../support/harness.ts";

const EVENTS = 600;
const said = (content) => ({ type: "user.message", payload: { content } });
const batch = () => Array.from({ length: EVENTS }, (_, at) => said(`message ${at}`));

async function drain(items) {
  for await (const _ of items);
}

/** How often the event loop turns during `work`, on a machine so slow that each step takes a millisecond. */
async function turnsDuring(work) {
  // A slice that began on the real clock must be over.
  await new Promise((resolve) => setImmediate(resolve));
  let [now, turns, running] = [0, 0, true];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now++);
  onTestFinished(() => clock.mockRestore());
  const count = () => running && setImmediate(count, turns++);
  count();
  await work();
  running = false;
  return turns;
}

test.each([
  ["verify", ({ ledger }) => ledger.verify("s")],
  ["rebuild", ({ ledger }) => ledger.rebuild("s")],
  ["export", ({ ledger }) => drain(ledger.export("s"))],
  ["first status", (_, session) => session.status()],
  ["search", (_, session) => session.read({ ref: "ledger://search?q=absent" })],
  ["large append", (_, session) => session.append(batch())],
])("a session's %s lets other sessions run all along", async (_, work) => {
  const { store, session } = await testSession({}, { background: false });
  await session.append(batch());
  // Code that loads on first use would turn the loop by itself.
  await work(store, session);
  await store.reopen(store.deleteProjections);
  const reopened = await store.ledger.session("s");
  expect(await turnsDuring(() => work(store, reopened))).toBeGreaterThan(EVENTS / 10);
});

/** Appends steps of 50 stale results each, and ends the turn. */
async function longRun(session, results) {
  for (let step = 0; step < results / 50; step++) {
    const content = Array.from({ length: 50 }, (_, index) => call("read_file", {}, `call_${index}`));
    const { events } = await session.append([{ type: "model.responded", payload: { content } }]);
    const finished = (_, index) => ({
      type: "tool.finished",
      payload: { call: { eventId: events[0].id, index }, outcome: "ok", content: words(130, `f${step}_${index}`) },
    });
    await session.append(content.map(finished));
  }
  await session.append([{ type: "model.responded", payload: { content: "Done." } }, said("Go on.")]);
}

describe("the first context of a long session", () => {
  test("lets other sessions run while it is planned", async () => {
    const { session } = await testSession({ window: 4000 }, { background: false });
    await session.append([...batch(), { type: "model.responded", payload: { content: "Done." } }, said("Go on.")]);
    // With the transcript replayed and weighed, only planning is left to yield.
    await session.status();
    expect(await turnsDuring(() => session.context("anthropic"))).toBeGreaterThan(EVENTS);
    expect(await eventsOf(session, "context.compacted")).toHaveLength(1);
  });

  test("records its prune as events of at most 2,000 items", async () => {
    const { store, session } = await testSession({ window: 300_000 }, { background: false });
    await longRun(session, 2400);
    const { actions, body } = await session.context("anthropic");
    const events = await eventsOf(session, "context.pruned");
    const [first, second] = events.map(({ payload }) => payload);
    expect(events).toHaveLength(2);
    expect(first.items).toHaveLength(2000);
    expect(second.items[0].seq).toBeGreaterThan(first.items.at(-1).seq);
    expect(second.tokensBefore).toBe(first.tokensAfter);
    expect(second.tokensAfter).toBeLessThan(second.tokensBefore);
    expect(actions.slice(0, 2).map(({ seq }) => seq)).toEqual(events.map(({ seq }) => seq));
    await store.ledger.rebuild("s");
    expect(await session.render("anthropic")).toEqual(body);
  });

  test("plans the rest of its prune again, and writes no checkpoint, if another change comes in between", async () => {
    const { session } = await testSession({ window: 300_000 }, { background: false });
    await longRun(session, 3000);
    const changes = [];
    const afterFirstPart = ({ prunedTokens }) => {
      if (prunedTokens > 0 && changes.length === 0) changes.push(session.configure({ system: "Be brief." }));
    };
    subscribe("runledger:append", afterFirstPart);
    onTestFinished(() => unsubscribe("runledger:append", afterFirstPart));
    const { actions } = await session.fit();
    await Promise.all(changes);
    const { seq } = (await eventsOf(session, "session.configured")).at(-1);
    expect(actions.map(({ type }) => type)).toEqual(["prune", "prune"]);
    expect(actions.map((action) => action.seq)).toEqual([seq - 1, seq + 1]);
  });
});

describe("a large append", () => {
  test("keeps its place among other calls, and takes its events as they stood", async () => {
    const { session } = await testSession();
    const events = batch();
    const calls = [session.append([said("before")]), session.append(events), session.append([said("after")])];
    events.at(-1).payload.content = "changed";
    await Promise.all(calls);
    const texts = (await eventsOf(session, "user.message")).map(({ payload }) => payload.content);
    expect(texts).toEqual(["before", ...batch().map(({ payload }) => payload.content), "after"]);
  });

  test("is whole when another ledger appends while it is being sealed", async () => {
    const { store, session } = await testSession();
    const rival = await store.open();
    const other = await rival.session("s");
    await turnsDuring(async () => {
      let done = false;
      const large = session.append(batch()).finally(() => (done = true));
      while (!done) await other.append([said("rival")]);
      await large;
    });
    await rival.close();
    expect((await store.ledger.verify("s")).findings).toEqual([]);
    const texts = (await eventsOf(session, "user.message")).map(({ payload }) => payload.content);
    expect(texts.slice(texts.indexOf("message 0")).slice(0, EVENTS)).not.toContain("rival");
  });

  test("stores nothing if its last event is bad", async () => {
    const { session } = await testSession();
    await expect(session.append([...batch(), said(5)])).rejects.toMatchObject({ code: "invalid_event" });
    expect(await eventsOf(session, "user.message")).toEqual([]);
  });
});
