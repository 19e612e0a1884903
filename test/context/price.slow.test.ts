import { Readable } from "node:stream";
import { pricesOf } from "@runledger/formats";
import { describe, expect, test, vi } from "vitest";
import { createProvider } from "../provider/index.ts";
import { agentRequests, ask, blocksOf, inTurn, refusals } from "../support/driver.ts";
import { answer, eventsOf, firstRequest, say, testSession, toolStep, words, work } from "../support/harness.ts";

const NOTES = "Notes on the work so far.";
const MINUTE_MS = 60_000;
/** Short tails, so that a few steps are enough. */
const SMALL = { recentTokens: 1000, tailTokens: 2000, minSavingTokens: 500, summaryTokens: 200 };
const NO_COLLAPSE = { tailTokens: 100_000 };

const stores = new WeakMap();

async function started(policy = {}, options = {}) {
  const clock = { now: 1_800_000_000_000 };
  const settings = {
    window: 200_000,
    policy: typeof policy === "string" || policy === NO_COLLAPSE ? policy : { ...SMALL, ...policy },
  };
  const made = await testSession({ ...settings, ...options }, { now: () => clock.now });
  stores.set(made.session, made.store);
  await firstRequest(made.session);
  await say(made.session, "Review the code.");
  return { ...made, clock };
}

const reads = (session, step, before = []) => toolStep(session, [words(500, `file${step}`)], { before });
/** Only a fold can remove this. */
const talks = async (session, step) => {
  await answer(session, words(500, `answer${step}`));
  await say(session, "Go on.");
};

/** Takes steps until the planner acts, and gives how many that took. */
async function untilChange(session, takeStep, most = 80) {
  for (let steps = 1; steps <= most; steps++) {
    await takeStep(session, session.seq);
    const { actions } = await session.fit();
    await stores.get(session)?.summarised();
    if (actions.length > 0) return { steps, actions };
  }
  return { steps: Infinity, actions: [] };
}

const stepsTo = async (takeStep, policy, options) =>
  (await untilChange((await started(policy, options)).session, takeStep)).steps;

describe("a prune for its price", () => {
  test("comes once the rent has passed twice its price, is recorded as such, and then waits for new rent", async () => {
    const { session } = await started();
    // With n results of about 500 outside the tail, the rent is 0.1 × 460 × n(n + 1) / 2, and the price is
    // 1.15 × (1,100 + 90n). Twice the price is passed at n = 15, when the tail holds two more steps.
    const first = await untilChange(session, reads);
    expect(first.steps).toBeGreaterThanOrEqual(15);
    expect(first.steps).toBeLessThanOrEqual(19);
    expect(first.actions).toMatchObject([{ type: "prune", reason: "price" }]);
    expect(await eventsOf(session, "context.pruned")).toMatchObject([{ payload: { reason: "price" } }]);
    expect(await session.fit()).toMatchObject({ actions: [], reason: "no-pressure" });
    expect((await untilChange(session, reads)).steps).toBeGreaterThan(10);
  });

  test("comes sooner with dear reads, later with dear writes, and never with free reads", async () => {
    const usual = await stepsTo(reads);
    expect(await stepsTo(reads, { prices: { cacheRead: 0.5 } })).toBeLessThan(usual);
    expect(await stepsTo(reads, { prices: { cacheWrite: 2 } })).toBeGreaterThan(usual);
    expect(await stepsTo(reads, { prices: { cacheRead: 0 } })).toBe(Infinity);
  });

  test("comes sooner in economy, whose tail is shorter", async () => {
    const options = { summariser: () => NOTES };
    const large = (session, step) => toolStep(session, [words(1500, `file${step}`)]);
    expect(await stepsTo(large, "economy", options)).toBeLessThan(await stepsTo(large, "balanced", options));
  });

  test("follows the model's prices unless the policy gives its own", async () => {
    const usual = await stepsTo(reads);
    expect(await stepsTo(reads, {}, { model: "gpt-4o" })).toBeLessThan(usual);
    expect(await stepsTo(reads, {}, { model: "claude-fable-5-1" })).toBeGreaterThan(usual);
    expect(await stepsTo(reads, { prices: { cacheRead: 0.1, cacheWrite: 1.25 } }, { model: "gpt-4o" })).toBe(usual);
  });

  test("waits longer where it would void thinking that is bound to its prefix", async () => {
    const thinks = (session, step) => reads(session, step, [{ type: "reasoning", text: words(40) }]);
    const prices = { cacheRead: 0.1, cacheWrite: 1.25 };
    const unbound = await stepsTo(thinks, { prices }, { model: "claude-opus-4-5" });
    expect(await stepsTo(thinks, { prices }, { model: "claude-opus-5-5" })).toBeGreaterThan(unbound + 5);
    expect(await stepsTo(thinks, { prices: { ...prices, output: 0 } }, { model: "claude-opus-5-5" })).toBe(unbound);
  });

  test("counts no rent for protected results", async () => {
    const { store, session } = await started({ protectedTools: ["read_file"] });
    expect((await untilChange(session, reads, 30)).steps).toBe(Infinity);
    expect(store.notices.map(({ code }) => code)).toEqual(["no-pressure"]);
  });

  test("comes at the same step in a session that is reopened or rebuilt before every step", async () => {
    const usual = await stepsTo(reads);
    const { store } = await started();
    let steps = 0;
    for (let acted = false; !acted && steps < 40; steps++) {
      const session = await (await store.reopen(steps % 2 ? store.deleteProjections : undefined)).session("s");
      acted = (await untilChange(session, reads, 1)).actions.length > 0;
    }
    expect(steps).toBe(usual);
  });

  test("keeps to the minimum saving where placeholders are larger than was estimated", async () => {
    const { session } = await started({ prices: { cacheRead: 1, cacheWrite: 1 }, minSavingTokens: 2000 });
    const saved = (step) => `Full output saved to /tmp/${words(30, `path${step}`).replaceAll(" ", "/")}.log`;
    const spills = (_, step) => toolStep(session, [`${words(120, `file${step}`)}\n${saved(step)}`]);
    const [{ tokensBefore, tokensAfter }] = (await untilChange(session, spills)).actions;
    expect(tokensBefore - tokensAfter).toBeGreaterThanOrEqual(2000);
  });

  test("waits after any prune until the context has regrown, across a restart too", async () => {
    // The prune under pressure leaves a tail of 20,000, half of which price would take at once on a cold cache.
    const { store, session, clock } = await started(NO_COLLAPSE, { window: 100_000 });
    await work(session, 45, 2000);
    clock.now += 60 * MINUTE_MS;
    expect((await session.fit()).actions).toMatchObject([{ type: "prune", reason: "pressure" }]);
    const resumed = await (await store.reopen(store.deleteProjections)).session("s");
    expect(await resumed.fit()).toMatchObject({ actions: [], reason: "awaiting-regrowth" });
    await work(resumed, 3, 2000, "more");
    clock.now += 60 * MINUTE_MS;
    expect((await resumed.fit()).actions).toMatchObject([{ type: "prune", reason: "price" }]);
  });

  test("is not made with pruning off, or by a call that only looks", async () => {
    const prices = { cacheRead: 1, cacheWrite: 1 };
    expect(await stepsTo(reads, { prices, prune: false })).toBe(Infinity);
    const { session } = await started({ prices }, { summariser: () => NOTES });
    await work(session, 20, 500);
    const { seq } = session;
    await session.render("anthropic");
    await session.status();
    await session.compact({ dryRun: true });
    expect(session.seq).toBe(seq);
    expect((await session.fit()).actions[0]).toMatchObject({ type: "prune", reason: "price" });
  });

  test("is not made again at once after an undo, or in a fork from before it", async () => {
    const { store, session, clock } = await started();
    const [{ seq }] = (await untilChange(session, reads)).actions;
    const fork = await store.ledger.fork("s", "fork", { at: seq - 1 });
    await session.undo(seq);
    clock.now += 60 * MINUTE_MS;
    expect((await session.fit()).actions).toEqual([]);
    expect((await fork.fit()).actions).toEqual([]);
  });

  test("reads no text to find that nothing is due", async () => {
    const tokenizer = vi.fn((text) => Math.ceil(text.length / 4));
    const { session } = await started({}, { tokenizer, summariser: () => NOTES });
    await work(session, 10, 500);
    await session.fit();
    tokenizer.mockClear();
    expect((await session.fit()).actions).toEqual([]);
    expect(tokenizer).not.toHaveBeenCalled();
  });
});

describe("a fold for its price", () => {
  const summariser = () => NOTES;

  test("writes a real summary, and comes later the dearer that summary is", async () => {
    const { session } = await started({}, { summariser });
    const { steps, actions } = await untilChange(session, talks, 120);
    expect(actions).toMatchObject([{ type: "compact", reason: "price", method: "summary" }]);
    expect(await session.checkpoints()).toMatchObject([{ reason: "price", summary: NOTES }]);
    const prices = { cacheRead: 0.5 };
    const cheap = await stepsTo(talks, { prices }, { summariser });
    expect(cheap).toBeLessThan(steps);
    expect(await stepsTo(talks, { prices: { ...prices, output: 50 } }, { summariser })).toBeGreaterThan(cheap);
    expect(await stepsTo(talks, { prices, summaryTokens: 2000 }, { summariser })).toBeGreaterThan(cheap);
  });

  test("is begun sooner once the cache is cold", async () => {
    const prices = { cacheRead: 0.2, cacheWrite: 2 };
    const stepsToBegin = async (pauseMs) => {
      const summarise = vi.fn(summariser);
      const { store, session, clock } = await started({ prices }, { summariser: summarise });
      let steps = 0;
      for (; summarise.mock.calls.length === 0 && steps < 80; steps++) {
        await talks(session, steps);
        clock.now += pauseMs;
        await session.fit();
        await store.summarised();
      }
      return steps;
    };
    expect(await stepsToBegin(6 * MINUTE_MS)).toBeLessThan((await stepsToBegin(0)) - 5);
  });

  test("is not made without a summariser", async () => {
    expect(await stepsTo(talks, { prices: { cacheRead: 1 } })).toBe(Infinity);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("down"))],
    ["answers badly", () => ""],
  ])("is left out if the summariser %s, which is then left alone, across a restart too", async (_, fail) => {
    const failing = vi.fn(fail);
    const { store, session } = await started({ prices: { cacheRead: 1 } }, { summariser: failing });
    for (let step = 0; step < 40 && failing.mock.calls.length === 0; step++)
      expect((await untilChange(session, talks, 1)).actions).toEqual([]);
    expect(failing).toHaveBeenCalledTimes(2);
    const resumed = await (await store.reopen(store.deleteProjections)).session("s", { summariser: failing });
    stores.set(resumed, store);
    expect((await untilChange(resumed, talks, 19)).actions).toEqual([]);
    expect(failing).toHaveBeenCalledTimes(2);
    failing.mockImplementation(() => NOTES);
    expect((await untilChange(resumed, talks, 6)).actions).toMatchObject([{ reason: "price", method: "summary" }]);
  });

  test.each([
    ["is refused", () => new Response("{}", { status: 401 })],
    ["gets no JSON", () => new Response("<html>")],
    ["loses its connection", () => Promise.reject(new TypeError("fetch failed"))],
  ])("fails no call, and is not asked for at the next, if its request %s", async (_, fail) => {
    const { store, session } = await started({ prices: { cacheRead: 1 } });
    for (let step = 0; step < 30; step++) await talks(session, step);
    const summarise = vi.fn(fail);
    const done = { choices: [{ message: { role: "assistant", content: "Done." }, finish_reason: "stop" }] };
    const send = (_body, { purpose }) => (purpose === "summary" ? summarise() : done);
    expect(await session.callModel("openai-chat", send)).toMatchObject({ text: "Done.", actions: [] });
    await store.summarised();
    expect(summarise).toHaveBeenCalled();
    summarise.mockClear();
    await say(session, "Go on.");
    expect(await session.callModel("openai-chat", send)).toMatchObject({ text: "Done.", actions: [] });
    await store.summarised();
    expect(summarise).not.toHaveBeenCalled();
  });

  test.each([
    ["too long", 400, { error: { message: "too big", code: "context_length_exceeded" } }],
    ["too many bytes", 413, { error: { type: "request_too_large", message: "Request exceeds the maximum size" } }],
  ])("refused as %s at every size, it narrows neither the window nor a later summary", async (_, status, body) => {
    const { store, session } = await started({ prices: { cacheRead: 1 } });
    for (let step = 0; step < 30; step++) await talks(session, step);
    let summary = { error: { status, body } };
    const provider = createProvider({ script: ({ purpose }) => (purpose === "summary" ? summary : { text: "Done." }) });
    expect((await ask(session, provider)).actions).toEqual([]);
    await store.summarised();
    expect(provider.requests.length).toBeGreaterThan(4);
    expect(new Set(provider.requests.map(({ raw }) => raw)).size).toBe(provider.requests.length);
    summary = { text: NOTES };
    await say(session, "Go on.");
    const { actions } = await ask(session, provider, "openai-chat", { window: 12_000 });
    expect(actions).toMatchObject([{ reason: "pressure", method: "summary" }]);
    expect(await session.status()).toMatchObject({ window: 200_000 });
  });

  const WAITS = [{ "retry-after": "100" }, {}];
  test.each(WAITS)(
    "neither fails nor holds up a call whose provider throttles the summary, with %j",
    async (headers) => {
      const { store, session } = await started({ prices: { cacheRead: 1 } });
      for (let step = 0; step < 30; step++) await talks(session, step);
      const send = (_body, { purpose }) =>
        purpose === "summary"
          ? new Response("{}", { status: 429, headers })
          : { choices: [{ message: { role: "assistant", content: "Done." }, finish_reason: "stop" }] };
      expect(await session.callModel("openai-chat", send)).toMatchObject({ text: "Done.", actions: [] });
      await store.summarised();
      // A summary is asked for twice, and neither request is retried.
      expect((await eventsOf(session, "model.failed")).map(({ payload }) => payload.kind)).toEqual([
        "throttled",
        "throttled",
      ]);
    },
  );
});

describe("before a session's first request, price changes nothing", () => {
  const settings = { window: 200_000, policy: { ...SMALL, prices: { cacheRead: 1 } }, summariser: () => NOTES };
  const messages = Array.from({ length: 40 }, (_, step) => [
    { role: "user", content: "Go on." },
    { role: "assistant", tool_calls: [{ id: `c${step}`, type: "function", function: { name: "f", arguments: "{}" } }] },
    { role: "tool", tool_call_id: `c${step}`, content: words(500, `file${step}`) },
  ]).flat();
  const batch = messages.map((_, step) => ({
    type: "model.responded",
    payload: { content: words(200, `a${step}`), usage: { inputTokens: 0, outputTokens: 1 } },
  }));

  test.each([
    ["an import", (ledger) => ledger.import(Readable.from([Buffer.from(JSON.stringify(messages))]), { session: "h" })],
    ["a client's history", async (ledger) => (await ledger.session("h")).sync("openai-chat", { messages })],
    ["answers that were appended", async (ledger) => work(await ledger.session("h"), 40, 500)],
    ["one batch of answers", async (ledger) => (await ledger.session("h")).append(batch)],
  ])("after %s", async (_, load) => {
    const { store, clock } = await started();
    await load(store.ledger);
    const session = await store.ledger.session("h", settings);
    clock.now += 60 * MINUTE_MS;
    expect((await session.fit()).actions).toEqual([]);
    expect((await session.context("anthropic")).actions).toEqual([]);
    // A loop that records only its answers is priced from here on, at the cost of one recorded request.
    const reasons = [];
    for (let step = 0; step < 10; step++) {
      await reads(session, step);
      reasons.push(...(await session.context("anthropic")).actions.map(({ reason }) => reason));
      await store.summarised();
    }
    expect(new Set(reasons)).toEqual(new Set(["price"]));
    expect(await eventsOf(session, "model.requested")).toHaveLength(1);
  });
});

test("when-full changes nothing below the limit, on a cold cache too", async () => {
  const { session, clock } = await started(
    { name: "when-full", prices: { cacheRead: 1 } },
    { summariser: () => NOTES },
  );
  await work(session, 40, 500);
  clock.now += 60 * MINUTE_MS;
  expect((await session.fit()).actions).toEqual([]);
});

test("a strict provider takes every request, and each extends the last except at a change for price", async () => {
  const { store, session } = await started({ prices: { cacheRead: 0.5 } });
  const replies = Array.from({ length: 60 }, (_, step) => ({ thinking: true, text: words(150, `answer${step}`) }));
  const provider = createProvider({ window: 200_000, binding: true, script: inTurn(...replies) });
  const changes = new Set();
  let previous = [];
  for (let step = 0; step < 60; step++) {
    await toolStep(session, [words(500, `file${step}`)]);
    const { actions } = await ask(session, provider, "anthropic");
    const blocks = blocksOf(agentRequests(provider).at(-1).body);
    if (actions.length === 0) expect(blocks.slice(0, previous.length)).toEqual(previous);
    for (const { type, reason } of actions) changes.add(`${type} ${reason}`);
    previous = blocks;
    await store.summarised();
    await say(session, "Go on.");
  }
  expect(refusals(provider)).toEqual([]);
  expect(changes).toEqual(new Set(["prune price", "compact price"]));
});

test("every form of policy that has been stored still opens, and another is refused by name", async () => {
  const { store, session } = await started("economy");
  const everySetting = {
    ...{ name: "economy", prices: { cacheRead: 0.1, cacheWrite: 2, output: 5 }, cacheLifetimeMs: 3_600_000 },
    ...{ prune: true, pruneArguments: false, protectedTools: ["a"], openingMessages: 1, minSavingTokens: 1 },
    ...{ reserveTokens: 1, maxResultTokens: 1, maxBatchTokens: 1, maxRequestBytes: 1e6, recentTokens: 1 },
    ...{ tailTokens: 1, summaryTokens: 1, summaryWindow: 1 },
  };
  const policies = ["balanced", "when-full", {}, everySetting];
  for (const policy of policies) await session.configure({ policy });
  const reopened = await (await store.reopen(store.deleteProjections)).session("s");
  const stored = (await eventsOf(reopened, "session.configured")).map(({ payload }) => payload.policy);
  expect(stored).toEqual(["economy", ...policies]);
  await expect(reopened.configure({ policy: "cheap" })).rejects.toThrow(
    /policy.*balanced, economy, when-full, observe/,
  );
  await expect(reopened.configure({ policy: { prices: { cacheRead: -1 } } })).rejects.toThrow("prices.cacheRead");
});

test.each([
  [undefined, 0.1, 1.25],
  ["some-local-model", 0.1, 1.25],
  ["anthropic/claude-opus-5.5", 0.05, 1.25],
  ["gpt-4o-mini", 0.5, 1],
  ["gpt-5-mini", 0.1, 1],
  ["gpt-5.2", 0.1, 1],
  ["gpt-5.6", 0.1, 1.25],
  ["gemini-3-pro", 0.1, 1],
])("%s reads its cache at %d and writes it at %d", (model, cacheRead, cacheWrite) => {
  expect(pricesOf(model)).toMatchObject({ cacheRead, cacheWrite });
});
