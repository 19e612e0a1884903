// The estimate against the truth: the same agent runs through runledger, and straight at the provider.
import { expect, test } from "vitest";
import { MINUTE_MS, scriptedAgent } from "./support.ts";

async function compare(options, work) {
  const [ours, direct] = [await scriptedAgent(options), await scriptedAgent({ ...options, direct: true })];
  await work(ours);
  await work(direct);
  const cost = await ours.cost();
  expect(Math.abs(cost.total.tokens - ours.billed())).toBeLessThan(1);
  const truth = direct.billed();
  return { cost, truth, saved: truth - ours.billed() };
}

const steady = (agent) => agent.run(60);
const economy = { policy: "economy" };

test.each([
  ["prunes", {}, steady],
  [
    "summaries",
    { policy: "when-full" },
    async (agent) => {
      await agent.run(40);
      await agent.compact();
      await agent.run(30);
      await agent.compact();
      await agent.run(20);
    },
  ],
  ["an implicit cache", { ...economy, dialect: "openai-chat" }, steady],
  ["rounds of Read", { ...economy, readsAt: [30, 35, 40, 45, 50, 55] }, steady],
  ["a caller that sets no markers", { ...economy, marks: false }, steady],
  ["a caller that marks only its system prompt", { ...economy, marks: "system" }, steady],
  ["a provider with no cache", { ...economy, dialect: "openai-chat", provider: { minCacheTokens: 1e9 } }, steady],
  [
    "oversized results",
    { policy: "when-full" },
    async (agent) => {
      for (const tokens of [1500, 30_000, 1500, 40_000, 1500]) await agent.run(tokens > 1500 ? 1 : 8, tokens);
    },
  ],
  [
    "pauses that outlast the cache",
    economy,
    async (agent) => {
      for (let turn = 0; turn < 5; turn++) {
        await agent.run(12);
        agent.clock.now += 20 * MINUTE_MS;
      }
    },
  ],
  [
    "a caller that keeps changing its system prompt",
    economy,
    async (agent) => {
      for (let turn = 0; turn < 6; turn++) {
        await agent.run(10);
        agent.system += ` It is turn ${turn}.`;
      }
    },
  ],
  [
    "a caller that takes steps back",
    economy,
    async (agent) => {
      await agent.run(45);
      agent.messages.length -= 6;
      await agent.run(15);
    },
  ],
])("with %s, the untouched cost is within 5% of the truth", async (_, options, work) => {
  const { cost, truth, saved } = await compare(options, work);
  expect(Math.abs(saved) / truth).toBeGreaterThan(0.05);
  expect(Math.abs(cost.estimate.untouched.tokens / truth - 1)).toBeLessThan(0.05);
  expect(Math.sign(cost.estimate.saving.tokens)).toBe(Math.sign(saved));
});

test("a session that ends just after an edit has a negative saving, as it does in truth", async () => {
  const { cost, saved, truth } = await compare({}, async (agent) => {
    await agent.run(20);
    await agent.compact();
    await agent.run(1);
  });
  expect(saved).toBeLessThan(0);
  expect(cost.estimate.saving.tokens).toBeLessThan(0);
  expect(Math.abs(cost.estimate.saving.tokens - saved) / truth).toBeLessThan(0.02);
});

test("where only Read was added, its definition is all that is lost", async () => {
  const { cost, saved } = await compare({ policy: "when-full" }, (agent) => agent.run(20));
  expect(saved).toBeLessThan(0);
  expect(cost.estimate.saving.tokens / saved).toBeCloseTo(1, 0);
});

test("a caller that drops what we had pruned is credited with no more than it saved", async () => {
  const { cost, truth } = await compare(economy, async (agent) => {
    await agent.run(40);
    agent.messages.splice(1, 50);
    await agent.run(20);
  });
  expect(cost.estimate.untouched.tokens / truth).toBeLessThan(1.02);
  expect(cost.estimate.untouched.tokens / truth).toBeGreaterThan(0.9);
});

test("past the window, the estimate stays below that of a caller who compacts for itself", async () => {
  const window = 50_000;
  const ours = await scriptedAgent({ ...economy, window, provider: { window } });
  await ours.run(100);
  const direct = await scriptedAgent({ direct: true, provider: { window } });
  for (let step = 0; step < 100; step++) {
    // It keeps about a quarter of the window, and pays nothing for a summary.
    if (direct.provider.requests.at(-1)?.tokens > window - 4000) direct.messages.splice(1, direct.messages.length - 17);
    await direct.run(1);
  }
  const { estimate } = await ours.cost();
  expect(estimate.overflows).toBeGreaterThan(2);
  expect(Math.abs(estimate.untouched.tokens / direct.billed() - 1)).toBeLessThan(0.1);
});
