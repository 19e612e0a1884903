import { Readable } from "node:stream";
import { expect, it, onTestFinished } from "vitest";
import { scratch } from "../ledger/support.ts";
import { createProvider, startProvider } from "../provider/index.ts";
import { ask, inTurn, refusals } from "../support/driver.ts";
import { actionsOf, answer, eventsOf, firstRequest, gate, say, toolStep, words } from "../support/harness.ts";
import { eventually, onEachEngine, runtimeAt, spawnWorker, work } from "./support.ts";

const WINDOW = 20_000;
const NOTES = "Notes that a worker took.";
const summariesTo = (provider) => provider.requests.filter(({ purpose }) => purpose === "summary");

/** Talks until the context is past the point where a worker starts, and short of the limit of 15,000 tokens. */
async function nearPressure(session, provider, dialect) {
  while ((await session.status({ dialect })).tokens < 12_500) {
    await say(session, words(1000, `turn${session.seq}`));
    await ask(session, provider, dialect);
  }
}

async function setUp(location = scratch()) {
  const provider = createProvider({ window: WINDOW, binding: true, script: inTurn() });
  const runtime = await runtimeAt(location);
  // With a summariser, the session would prepare its summaries itself.
  const session = await runtime.ledger.session("s", { window: WINDOW, summariser: false });
  /** A worker in a ledger of its own. `settled` waits until it has seen all that was appended. */
  const startWorker = async (summariser, options = {}) => {
    const { ledger, stores } = await runtimeAt(location, options);
    const worker = work(ledger, { projectors: [], summariseAhead: { summariser } });
    await worker.logged("started");
    const settled = async (each = session) => {
      await stores.work.announce([each.uid]);
      await eventually(async () => expect(await ledger.backlog()).toMatchObject([{ pending: 0, parkedCount: 0 }]));
    };
    return { ...worker, settled };
  };
  return { ...runtime, location, provider, session, startWorker };
}

onEachEngine("a summary ahead of pressure", (fresh) => {
  it("gives a session without a summariser a summary, where its step would write excerpts", async () => {
    const { location, ledger, provider, session } = await setUp(await fresh());
    const overflow = async (each) => {
      await say(each, words(3500, "large"));
      return actionsOf(await ask(each, provider));
    };
    const alone = await ledger.session("alone", { window: WINDOW, summariser: false });
    await nearPressure(alone, provider);
    expect(await overflow(alone)).toEqual(["compact"]);
    expect(await alone.checkpoints()).toMatchObject([{ method: "model-free" }]);

    const summariser = await startProvider({ script: () => ({ text: NOTES }) });
    onTestFinished(() => summariser.close());
    const flags = ["--summarise-ahead", "--summariser", `${summariser.url}/v1`, "--summariser-model", "gpt-5.2"];
    const worker = spawnWorker(location, flags, { RUNLEDGER_SUMMARISER_KEY: "test" });
    await nearPressure(session, provider);
    await worker.logged("summarised", { session: "s" });
    expect(await overflow(session)).toEqual([]);
    expect(summariesTo(provider)).toEqual([]);
    expect(summariser.requests).toHaveLength(1);
    expect(await session.checkpoints()).toMatchObject([{ method: "summary", summary: NOTES, status: "in-force" }]);
    expect(await ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  });
});

it("a worker leaves alone a session that has prepared its own summary", async () => {
  const { ledger, provider, startWorker } = await setUp();
  const own = await ledger.session("own", { window: WINDOW });
  await nearPressure(own, provider);
  await eventually(async () => expect(await eventsOf(own, "summary.prepared")).toHaveLength(1));
  let calls = 0;
  await (await startWorker(() => `${NOTES} ${++calls}`)).settled(own);
  expect(calls).toBe(0);
});

it("a summary that price will soon call for is written ahead too, far from pressure", async () => {
  const { session, startWorker } = await setUp();
  await session.configure({ window: 10 * WINDOW, policy: { tailTokens: 2000, prices: { cacheRead: 1 } } });
  await firstRequest(session);
  const worker = await startWorker(() => NOTES);
  for (let turn = 0; turn < 40 && (await session.checkpoints()).length === 0; turn++) {
    await say(session, words(1500, `turn${turn}`));
    await answer(session, "Noted.");
    await worker.settled();
  }
  expect(await session.checkpoints()).toMatchObject([{ reason: "price", summary: NOTES }]);
});

it("a summary that lands while the model is answering fails no step", async () => {
  const { provider, session, startWorker } = await setUp();
  await nearPressure(session, provider, "anthropic");
  const [asked, summary] = [gate(), gate()];
  const worker = await startWorker(() => {
    asked.open(0);
    return summary.opened;
  });
  await asked.opened;
  await say(session, "Think.");
  provider.options.script = inTurn(async () => {
    summary.open(NOTES);
    await worker.logged("summarised");
    return { thinking: true, text: "Thought." };
  });
  expect((await ask(session, provider, "anthropic")).text).toBe("Thought.");
  await say(session, "Go on.");
  await ask(session, provider, "anthropic");
  expect(refusals(provider)).toEqual([]);
  expect(await session.checkpoints()).toMatchObject([{ summary: NOTES, status: "in-force" }]);
});

it.each([
  [
    "a result that is bounded meanwhile",
    "summarised",
    1,
    async (session) => {
      await toolStep(session, [words(5000)]);
      await session.configure({});
      expect(actionsOf(await session.fit({ window: WINDOW + 4000 }))).toEqual(["bound"]);
    },
  ],
  [
    "a message that is excluded meanwhile",
    "summary-wasted",
    0,
    async (session) => {
      await session.exclude((await say(session, "Forget this.")).seq);
    },
  ],
])("after %s, the summary is %s and not paid for again", async (_, event, checkpoints, meanwhile) => {
  const { provider, session, startWorker } = await setUp();
  await nearPressure(session, provider);
  let calls = 0;
  const worker = await startWorker(async () => {
    if (++calls === 1) await meanwhile(session);
    return NOTES;
  });
  await worker.logged(event);
  await answer(session, "Still here.");
  await worker.settled();
  expect(calls).toBe(1);
  expect(await session.checkpoints()).toHaveLength(checkpoints);
});

it("a summariser that fails is left alone by every worker, and no model-free checkpoint takes its place", async () => {
  const { provider, session, startWorker } = await setUp();
  await nearPressure(session, provider);
  let calls = 0;
  const failing = () => Promise.reject(new Error(`refusal ${++calls}`));
  const first = await startWorker(failing);
  await first.logged("summary-wasted");
  await first.stop();
  await answer(session, "Still here.");
  await (await startWorker(failing)).settled();
  expect(calls).toBe(2);
  expect(await session.checkpoints()).toEqual([]);
});

it("no summary is prepared for a session that is idle, imported, far from pressure or relieved by a prune", async () => {
  const { ledger, provider, session, startWorker } = await setUp();
  await nearPressure(session, provider);
  let calls = 0;
  const summariser = () => `${NOTES} ${++calls}`;
  const later = await startWorker(summariser, { now: () => Date.now() + 3_600_000 });
  await later.settled();
  await later.stop();
  await session.configure({ window: 10 * WINDOW });
  await answer(session, "There is room now.");

  const messages = (await eventsOf(session, "user.message")).flatMap(({ payload }) => [
    { role: "user", content: payload.content },
    { role: "assistant", content: "Done." },
  ]);
  await ledger.import(Readable.from([Buffer.from(JSON.stringify({ messages }))]), { session: "imported" });
  const imported = await ledger.session("imported", { window: WINDOW });
  const prunable = await ledger.session("prunable", { window: WINDOW });
  await say(prunable, "Read.");
  for (let at = 0; (await prunable.status()).tokens < 12_500; at++)
    await toolStep(prunable, [words(1000, `file${at}`)], { input: { at } });
  await answer(prunable, "Read.");
  expect((await imported.status()).tokens).toBeGreaterThan(12_000);

  const worker = await startWorker(summariser);
  for (const each of [session, imported, prunable]) await worker.settled(each);
  expect(calls).toBe(0);
  await answer(imported, "It goes on.");
  await worker.logged("summarised", { session: "imported" });
});
