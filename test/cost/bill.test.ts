import { waitForUpdate } from "@pydantic/genai-prices";
import { describe, expect, test, vi } from "vitest";
import { PRICE_TIERS } from "../../packages/projections/src/bill/account.ts";
import { createProvider } from "../provider/index.ts";
import { answer, eventsOf, say, testSession, words, work } from "../support/harness.ts";
import { CLAUDE, MINUTE_MS, scriptedAgent } from "./support.ts";

const NOTHING = { tokens: 0, usd: 0 };
const costOf = async (session) => (await session.status()).cost;
const used = (session, model, usage, more = {}) =>
  answer(session, "Done.", { origin: { model }, usage: { outputTokens: 0, ...usage }, ...more });

/** Records a request as the runtime would, and gives its seq. */
async function requested(session, purpose, more = {}) {
  const recipe = { position: 1, dialect: "anthropic", renderer: 1, capabilities: {}, bytes: 1, hash: "0".repeat(64) };
  const payload = { ...recipe, purpose, params: { model: CLAUDE }, tokens: 10_000, ...more };
  return (await session.append([{ type: "model.requested", payload }])).seq;
}

describe("the real cost", () => {
  test("prices plain input, reads, both kinds of write and output", async () => {
    const { session } = await testSession();
    const usage = {
      inputTokens: 100_000,
      cacheReadTokens: 60_000,
      cacheWriteTokens: 30_000,
      cacheWrite1hTokens: 10_000,
      outputTokens: 1000,
    };
    await used(session, CLAUDE, usage);
    const tokens = 10_000 + 60_000 * 0.1 + 20_000 * 1.25 + 10_000 * 2 + 1000 * 5;
    const { total, models, estimate } = await costOf(session);
    expect(total).toEqual({ tokens, usd: 0.198, requests: 1, withoutUsage: 0, usage });
    expect(models).toEqual([{ model: CLAUDE, priceList: "anthropic", tokens, usd: 0.198 }]);
    expect(estimate.saving).toEqual(NOTHING);
  });

  test("charges the long-context price for long prompts only", async () => {
    const { session } = await testSession();
    for (const inputTokens of [150_000, 200_000, 250_000]) await used(session, "claude-sonnet-4-5", { inputTokens });
    expect((await costOf(session)).total).toMatchObject({ tokens: 350_000 + 2 * 250_000, usd: 2.55 });
  });

  test("keeps apart every tier that a price list has", async () => {
    const starts = JSON.stringify(await waitForUpdate()).match(/(?<="start":)\d+/g);
    expect(PRICE_TIERS).toEqual(expect.arrayContaining(starts.map(Number)));
  });

  test("charges each request the price of its time", async () => {
    let now = Date.UTC(2026, 11, 1, 3, 59);
    const { session } = await testSession({}, { now: () => now });
    await used(session, "deepseek-flash", { inputTokens: 100_000 });
    now += 2 * MINUTE_MS;
    await used(session, "deepseek-flash", { inputTokens: 100_000 });
    expect((await costOf(session)).total.usd).toBe(0.03 + 0.015);
  });

  test("is unknown in money, never zero, once a model has no price", async () => {
    const { session } = await testSession();
    await used(session, CLAUDE, { inputTokens: 1000 });
    await used(session, "our-own", { inputTokens: 1000, outputTokens: 100 });
    const { total, models, estimate } = await costOf(session);
    expect(total).toMatchObject({ tokens: 2500, usd: null });
    expect(models.map(({ usd, priceList }) => [usd, priceList])).toEqual([
      [0.003, "anthropic"],
      [null, null],
    ]);
    expect(estimate.saving).toEqual({ tokens: 0, usd: null });
  });

  test("is unknown where no answer has a usage", async () => {
    const { session } = await testSession({ model: CLAUDE });
    await answer(session, "Done.");
    const { total, estimate } = await costOf(session);
    expect(total).toMatchObject({ usd: null, requests: 1, withoutUsage: 1 });
    expect([estimate.untouched.usd, estimate.saving.usd]).toEqual([null, null]);
  });

  test("takes the policy's prices, also for what was recorded before they were set", async () => {
    const { session } = await testSession();
    await used(session, CLAUDE, { inputTokens: 10_000, cacheReadTokens: 10_000 });
    await session.configure({ policy: { prices: { cacheRead: 0.5 } } });
    expect((await costOf(session)).total).toMatchObject({ tokens: 5000, usd: 0.015 });
  });
});

describe("what is counted against us", () => {
  test("a summary that overlaps the agent's requests is told apart, and one that is aborted is estimated", async () => {
    const { session } = await testSession();
    const summary = await requested(session, "summary", { summary: { throughSeq: 1 } });
    const first = await requested(session, "agent");
    await used(session, CLAUDE, { inputTokens: 10_000, cacheWriteTokens: 10_000 }, { request: first });
    const second = await requested(session, "agent");
    await used(session, CLAUDE, { inputTokens: 3000, outputTokens: 200 }, { request: summary, purpose: "summary" });
    const aborted = await requested(session, "summary", { summary: { throughSeq: 1 } });
    await used(session, CLAUDE, { inputTokens: 10_000, cacheReadTokens: 10_000 }, { request: second });
    const waiting = await costOf(session);
    await session.append([
      { type: "model.failed", payload: { kind: "aborted", message: "", request: aborted, purpose: "summary" } },
    ]);
    const cost = await costOf(session);
    expect(cost).toEqual(waiting);
    expect(cost.agent).toMatchObject({ tokens: 13_500, requests: 2 });
    expect(cost.summaries).toMatchObject({ tokens: 4000, requests: 2, withoutUsage: 1 });
    expect(cost.estimate).toMatchObject({ unrecorded: { tokens: 1000 }, saving: { tokens: -5000 } });
    expect(cost.cacheMisses.latest).toEqual([]);
  });

  test("a summariser that is a function is not taken to be free", async () => {
    const { session } = await testSession({ model: CLAUDE, summariser: () => words(300, "summary") });
    await say(session, "Begin.");
    await work(session, 12, 4000);
    await session.compact();
    const [{ payload }] = await eventsOf(session, "context.compacted");
    const { summaries, estimate } = await costOf(session);
    expect(summaries).toMatchObject({ usd: null, requests: 1, withoutUsage: 1 });
    expect(estimate.unrecorded.tokens).toBeGreaterThan(payload.tokensBefore - payload.tokensAfter);
    expect(estimate.saving.tokens).toBe(-estimate.unrecorded.tokens);
  });

  test("an empty answer is paid for, and a refusal is not", async () => {
    const replies = [{ error: { status: 529 } }, { text: "" }, { text: "Done." }];
    const provider = createProvider({ script: () => replies.shift() });
    const { session } = await testSession({ model: CLAUDE });
    await say(session, words(500));
    const retry = { delayMs: 1 };
    await session.callModel("anthropic", (body) => provider.send("anthropic", body), { retry });
    const { retries, agent, estimate } = await costOf(session);
    expect([retries.requests, retries.withoutUsage, agent.requests]).toEqual([2, 0, 1]);
    expect(retries.usage.inputTokens).toBe(provider.requests[1].usage.input);
    expect(estimate.saving.tokens).toBe(-retries.tokens);
  });

  test("rounds of Read are shown apart", async () => {
    const agent = await scriptedAgent({ policy: { maxResultTokens: 500 }, readsAt: [2] });
    await agent.run(4);
    const { reads, agent: own, total } = await agent.cost();
    expect([reads.requests, own.requests]).toEqual([1, 4]);
    expect(reads.usage.inputTokens).toBe(agent.provider.requests[2].usage.input);
    expect(total.tokens).toBe(Math.round(agent.billed()));
  });

  test("nothing, where we changed nothing", async () => {
    const agent = await scriptedAgent({ readTool: false, policy: "when-full" });
    await agent.run(4);
    agent.clock.now += 30 * MINUTE_MS;
    await agent.run(2);
    agent.system += " Be brief.";
    agent.messages.splice(1, 2);
    await agent.run(2);
    const { estimate, total } = await agent.cost();
    expect(estimate).toMatchObject({ saving: NOTHING, untouched: { tokens: total.tokens } });
  });
});

describe("a large cache miss", () => {
  const lastSeq = async ({ session }, type) => (await eventsOf(session, type)).at(-1).seq;
  const changes = {
    "a pause": async (agent) => {
      agent.clock.now += 7 * MINUTE_MS;
      return () => ({ cause: "expiry", pauseMs: 7 * MINUTE_MS + 10_000 });
    },
    "our checkpoint": async (agent) => {
      await agent.session.configure({ policy: { name: "when-full", tailTokens: 4000 } });
      await agent.compact();
      const seq = await lastSeq(agent, "context.compacted");
      return () => ({ cause: "edit", edit: "checkpoint", seq });
    },
    "a pause, though we edited too": async (agent) => {
      await changes["our checkpoint"](agent);
      agent.clock.now += 60 * MINUTE_MS;
      return () => ({ cause: "expiry" });
    },
    "a new tool": async (agent) => {
      agent.tools.push("edit");
      return async () => ({ cause: "caller", changed: "tools", seq: await lastSeq(agent, "session.configured") });
    },
    "a new system prompt": async (agent) => {
      agent.system += " It is noon.";
      return () => ({ cause: "caller", changed: "system" });
    },
    "another model": async (agent) => {
      agent.params.model = "claude-opus-4-6";
      return () => ({ cause: "caller", changed: "model" });
    },
    "a changed message": async (agent) => {
      agent.messages[4].content[0].content = "[cleared]";
      const message = (await eventsOf(agent.session, "tool.finished"))[1].seq;
      return () => ({ cause: "caller", changed: "message", message });
    },
  };

  test.each(Object.keys(changes))("is put down to %s", async (name) => {
    const agent = await scriptedAgent({ policy: "when-full" });
    await agent.run(7);
    const expected = await changes[name](agent);
    await agent.run(2);
    const { latest, ...byCause } = (await agent.cost()).cacheMisses;
    expect(latest).toMatchObject([await expected()]);
    expect(latest[0].answer).toBe((await eventsOf(agent.session, "model.responded")).at(-2).seq);
    expect(byCause[latest[0].cause]).toEqual({ misses: 1, tokens: latest[0].tokens });
  });

  test.each([
    [{ tool_choice: { type: "any" } }, { cause: "caller", changed: "parameter", parameter: "tool_choice" }],
    [{ temperature: 0.5 }, { cause: "unknown" }],
  ])("after %j is %j", async (params, expected) => {
    const reply = (step) => (step === 3 ? { usage: { cacheRead: 0 } } : {});
    const agent = await scriptedAgent({ dialect: "openai-chat", reply });
    await agent.run(3);
    Object.assign(agent.params, params);
    await agent.run(1);
    expect((await agent.cost()).cacheMisses.latest).toMatchObject([expected]);
  });

  test("is not put down to a pause that an hour's cache outlasts", async () => {
    let now = 1e12;
    const { session } = await testSession({}, { now: () => now });
    const usage = { inputTokens: 9000, cacheReadTokens: 0, cacheWriteTokens: 9000, cacheWrite1hTokens: 9000 };
    for (const minutes of [0, 20, 61]) {
      now += minutes * MINUTE_MS;
      await used(session, CLAUDE, usage);
    }
    expect((await costOf(session)).cacheMisses.latest.map(({ cause }) => cause)).toEqual(["unknown", "expiry"]);
  });

  test("is not reported for a provider that has no cache", async () => {
    const agent = await scriptedAgent({ dialect: "openai-chat", provider: { minCacheTokens: 1e9 } });
    await agent.run(3);
    agent.clock.now += 60 * MINUTE_MS;
    await agent.run(1);
    expect((await agent.cost()).cacheMisses.latest).toEqual([]);
  });
});

describe("whose bill a request is on", () => {
  test("a session's includes its threads', and a fork's leaves out what it inherits", async () => {
    const agent = await scriptedAgent();
    await agent.run(3);
    const own = (await agent.cost()).total.tokens;
    await agent.run(2, 1500, { "runledger-thread": "helper" });
    const { total, threads } = await agent.cost();
    expect([total.requests, total.tokens, threads.count]).toEqual([5, Math.round(agent.billed()), 1]);
    expect(Math.abs(threads.tokens - (total.tokens - own))).toBeLessThanOrEqual(1);
    expect((await costOf(await agent.session.thread("helper"))).total.tokens).toBe(threads.tokens);

    const fork = await agent.store.ledger.fork("s", "branch");
    const inheritedThrough = fork.seq - 1;
    await used(fork, CLAUDE, { inputTokens: 700 });
    expect(await costOf(fork)).toMatchObject({ total: { requests: 1, tokens: 700 }, inheritedThrough });
  });

  test("the answers in a history that a caller brings along are on none", async () => {
    const direct = await scriptedAgent({ direct: true });
    await direct.run(3);
    const agent = await scriptedAgent();
    agent.messages = direct.messages;
    await agent.run(1);
    expect((await agent.cost()).total).toMatchObject({ requests: 1, withoutUsage: 0 });
  });

  test("an erased answer takes its usage with it, and is counted as a request without one", async () => {
    const agent = await scriptedAgent();
    await agent.run(3);
    const before = (await agent.cost()).total;
    const [first] = await eventsOf(agent.session, "model.responded");
    await agent.store.ledger.erase("s", first.seq);
    expect((await agent.cost()).total).toMatchObject({
      requests: 3,
      withoutUsage: 1,
      usage: { inputTokens: before.usage.inputTokens - first.payload.usage.inputTokens },
    });
  });
});

describe("the projection", () => {
  test("gives the same bill live, reopened and rebuilt, and passes verify", async () => {
    const agent = await scriptedAgent({ policy: { maxResultTokens: 900, tailTokens: 2000 }, readsAt: [3] });
    await agent.run(8);
    await agent.compact();
    await agent.run(2);
    const live = await agent.cost();
    expect(live.estimate.saving.tokens).not.toBe(0);
    const { store } = agent;
    expect(await costOf(await (await store.reopen()).session("s"))).toEqual(live);
    expect((await store.ledger.verify()).findings).toEqual([]);
    expect(await costOf(await (await store.reopen(store.deleteProjections)).session("s"))).toEqual(live);
  });

  test("stays small over many hours, models and lost requests, and loses no token", async () => {
    let now = 1e12;
    const { session, store } = await testSession({}, { now: () => now });
    const sizeAfter = async (steps) => {
      for (let step = 0; step < steps; step++, now += 31 * MINUTE_MS) {
        await requested(session, "summary");
        await used(session, step % 2 ? CLAUDE : `model-${now}`, { inputTokens: 5000, cacheReadTokens: 1 });
      }
      const { projections, events } = store.ledger.engine;
      const log = await events.find("s");
      return projections.builtIn.bill.of(log).read((state) => JSON.stringify(state).length);
    };
    const size = await sizeAfter(150);
    expect(await sizeAfter(150)).toBeLessThan(size * 1.1);
    const { agent, summaries, cacheMisses } = await costOf(session);
    expect([agent.usage.inputTokens, summaries.withoutUsage]).toEqual([300 * 5000, 300]);
    expect([cacheMisses.caller.misses, cacheMisses.latest.length]).toEqual([299, 50]);
  });

  test("lets status read no old event, and no other session's name", async () => {
    // The projectors that status does not use would read in the background.
    const { session, store } = await testSession({}, { background: false });
    await store.ledger.session("other");
    for (let step = 0; step < 20; step++) await used(session, CLAUDE, { inputTokens: 100 });
    await session.status();
    const { ledger } = store.ledger.engine.stores;
    const [read, list] = [vi.spyOn(ledger, "read"), vi.spyOn(ledger, "listSessions")];
    expect((await costOf(session)).total.tokens).toBe(2000);
    expect(read).not.toHaveBeenCalled();
    expect(await Promise.all(list.mock.results.map(({ value }) => value))).toEqual([[]]);
  });
});
