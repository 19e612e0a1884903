// Summaries that are written while the agent goes on.
import { describe, expect, test, vi } from "vitest";
import { callerWorld, result, toolsOf, user } from "../adapters/caller.ts";
import { holding } from "../lifecycle/support.ts";
import { createProvider } from "../provider/index.ts";
import { agentRequests, ask, blocksOf, refusals } from "../support/driver.ts";
import { answer, eventsOf, firstRequest, gate, say, shown, testSession, toolStep, words } from "../support/harness.ts";

const NOTES = "Notes on the work so far.";
/** Dear reads and a short tail, so that a summary pays after a few steps. */
const PAYS_SOON = {
  prune: false,
  tailTokens: 1500,
  minSavingTokens: 500,
  summaryTokens: 200,
  termTokens: 100,
  prices: { cacheRead: 0.5 },
};
const typesOf = async (session, ...types) => (await eventsOf(session, ...types)).map(({ type }) => type);

/** A session whose summariser has been asked, and answers when `release` is called. */
async function summarising(settings = { window: 200_000, policy: PAYS_SOON }) {
  const summary = gate();
  const summariser = vi.fn(() => summary.opened);
  const { store, session } = await testSession({ ...settings, summariser });
  await firstRequest(session);
  await say(session, "Review the code.");
  const results = [];
  const step = async (on = session, tokens = 500) => {
    results.push(...(await toolStep(on, [words(tokens, `file${results.length}`)])).results);
    return (await on.fit()).actions;
  };
  const asked = gate();
  summariser.mockImplementationOnce(() => {
    asked.open(0);
    return summary.opened;
  });
  while (summariser.mock.calls.length === 0 && results.length < 60) {
    expect(await step()).toEqual([]);
    await Promise.race([store.summarised(), asked.opened]);
  }
  const release = async (text = NOTES) => {
    summary.open(text);
    await store.summarised();
  };
  return { store, session, summariser, results, step, release };
}

describe("a summary for price", () => {
  test("holds up no step, is asked for once, and applies at a step after it has come", async () => {
    const { session, summariser, results, step, release } = await summarising();
    const throughSeq = results.at(-2).seq;
    for (let more = 0; more < 25; more++) expect(await step()).toEqual([]);
    await release();
    expect(await session.checkpoints()).toEqual([]);
    expect(summariser).toHaveBeenCalledTimes(1);
    expect(await step()).toMatchObject([{ type: "compact", reason: "price", method: "summary", throughSeq }]);
  });

  test("waits in the ledger until the tail has grown, across a restart too", async () => {
    const { store, step, release } = await summarising();
    await release();
    const session = await (await store.reopen(store.deleteProjections)).session("s");
    expect(await step(session)).toEqual([]);
    expect(await step(session, 1000)).toMatchObject([{ type: "compact", method: "summary" }]);
    expect(await shown(session)).toContain(NOTES);
    expect((await store.ledger.verify()).findings).toEqual([]);
  });

  test.each([
    ["excluded", ({ session, results }) => session.exclude(results[1].seq)],
    ["rewound", ({ session, results }) => session.rewind(results[1].seq)],
    ["erased", ({ store, results }) => store.ledger.erase("s", results[1].seq)],
  ])("is not used once something that it covers is %s, before it comes or after", async (_, change) => {
    for (const isBefore of [true, false]) {
      const made = await summarising();
      if (isBefore) await change(made);
      await made.release("It quotes the second result.");
      if (!isBefore) await change(made);
      expect(await made.step(made.session, 3000)).toEqual([]);
      expect(await shown(made.session)).not.toContain("It quotes");
    }
  });

  test.each([
    ["the current request", (turn, messages) => messages.with(0, user(`Review it. It is minute ${turn}.`)), 1],
    [
      "an older result",
      (turn, messages) =>
        messages.map((each, at) =>
          each.role === "tool" && at < 2 * turn - 8 ? { ...each, content: words(400, "masked") } : each,
        ),
      0,
    ],
  ])("is not paid for again and again while a caller keeps changing %s", async (_, change, used) => {
    const script = ({ purpose }) => (purpose === "summary" ? { text: NOTES } : { calls: [{ name: "ls", input: {} }] });
    const world = await callerWorld([], { provider: { script } });
    await world.session.configure({ policy: { ...PAYS_SOON, tailTokens: 3000 } });
    const messages = [user("Review it.")];
    for (let turn = 0; turn < 70; turn++) {
      const step = await world.chat(change(turn, messages), { tools: toolsOf("ls") });
      messages.push(step, result(step.tool_calls[0], words(500, `file${turn}`)));
      await world.store.summarised();
    }
    const [prepared, checkpoints] = [await world.count("summary.prepared"), await world.count("context.compacted")];
    expect(Math.min(checkpoints, 1)).toBe(used);
    expect(prepared - checkpoints).toBeLessThanOrEqual(used ? 1 : 2);
  });

  test.each([true, false])("leaves no copy after an erasure (it has come: %s)", async (hasCome) => {
    const { store, results, release } = await summarising();
    if (hasCome) await release("It quotes the second result.");
    await store.ledger.erase("s", results[1].seq);
    await release("It quotes the second result.");
    await store.reopen();
    expect(holding(store.dir, "It quotes")).toEqual([]);
    expect((await store.ledger.verify()).findings).toEqual([]);
  });

  test("is aborted by closing, and the next process does not begin it again at once", async () => {
    const { store, summariser, step } = await summarising();
    const session = await (await store.reopen()).session("s", { summariser });
    expect(summariser.mock.calls[0][0].signal.aborted).toBe(true);
    for (let more = 0; more < 5; more++) await step(session);
    await store.summarised();
    expect(summariser).toHaveBeenCalledTimes(1);
  });
});

describe("a summary ahead of pressure", () => {
  const settings = { window: 16_000, policy: { name: "when-full", prune: false } };

  test("changes nothing below the limit, and then spares the step its wait", async () => {
    const { session, summariser, step, release } = await summarising(settings);
    await release();
    expect(await step(session, 100)).toEqual([]);
    expect(await step(session, 2800)).toMatchObject([{ reason: "pressure", method: "summary" }]);
    expect(summariser).toHaveBeenCalledTimes(1);
  });

  test("is waited for by a request that cannot fit, which an abort ends at once", async () => {
    const { session, summariser, release } = await summarising(settings);
    await toolStep(session, [words(2800, "large")]);
    await expect(session.fit({ signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ name: "TimeoutError" });
    const fitting = session.fit();
    await release();
    expect((await fitting).actions).toMatchObject([{ reason: "pressure", method: "summary" }]);
    expect(summariser).toHaveBeenCalledTimes(1);
  });

  test("is not begun for a session that has made no request", async () => {
    const summariser = vi.fn(() => NOTES);
    const { store, session } = await testSession({ ...settings, summariser });
    await say(session, words(10_500));
    await session.fit();
    await store.summarised();
    expect(summariser).not.toHaveBeenCalled();
  });
});

describe("the agent's own model", () => {
  /** Runs an agent until the provider has got `count` summary requests and a step has followed. */
  async function run(dialect, { params, tools = [], summary = () => ({ text: NOTES }), count = 1, stream } = {}) {
    const script = (request) =>
      request.purpose === "summary" ? summary(request) : { thinking: true, calls: [{ name: "ls", input: {} }] };
    const provider = createProvider({ binding: true, minCacheTokens: 100, script });
    const settings = { window: 200_000, policy: PAYS_SOON, tools: [{ name: "ls" }, ...tools] };
    const { store, session } = await testSession(settings);
    await say(session, "Review the code.");
    for (let step = 0; step < 80 && (await session.checkpoints()).length < count; step++) {
      const { calls } = await ask(session, provider, dialect, { params, stream });
      await session.runTool(calls[0], () => words(500, `file${step}`));
      await store.summarised();
    }
    expect(refusals(provider)).toEqual([]);
    expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
    return { store, session, provider, summaries: provider.requests.filter(({ purpose }) => purpose === "summary") };
  }

  test.each(["anthropic", "openai-chat", "openai-responses", "gemini"])(
    "is asked by extending its cached prompt, in %s",
    async (dialect) => {
      const { session, provider, summaries } = await run(dialect, { stream: true });
      expect(summaries).toMatchObject([{ stream: true, toolNames: ["ls", "Read"] }]);
      const [{ body, usage }] = summaries;
      const earlier = agentRequests(provider)[provider.requests.indexOf(summaries[0]) - 2];
      expect(blocksOf(body).slice(0, -1)).toEqual(blocksOf(earlier.body));
      expect(usage.cacheRead).toBe(earlier.usage.input);
      expect(await session.checkpoints()).toMatchObject([{ reason: "price", summary: NOTES }]);
    },
  );

  test.each([
    ["a forced call", { params: { tool_choice: "required" } }],
    ["a stop sequence", { params: { stop: ["\n"], model: "gpt-4.1" } }],
    ["a server's tool", { tools: [{ type: "opaque", dialect: "openai-responses", data: { type: "mcp" } }] }],
  ])("is sent the messages as text if its requests have %s", async (_, options) => {
    expect((await run("openai-chat", options)).summaries).toMatchObject([{ toolNames: [] }]);
  });

  test.each([
    ["calls a tool", { text: "One moment.", calls: [{ name: "ls", input: {} }] }, [true, false, true, false, false]],
    ["misses the cache", { text: NOTES, usage: { cacheRead: 0 } }, [true, true, false]],
  ])("is sent them as text from then on once an extension twice %s", async (_, reply, extended) => {
    const summary = ({ toolNames }) => (toolNames.length > 0 ? reply : { text: NOTES });
    const { session, summaries } = await run("openai-chat", { summary, count: 3 });
    expect(summaries.map(({ toolNames }) => toolNames.length > 0)).toEqual(extended);
    expect((await session.checkpoints()).map(({ summary }) => summary)).toEqual([NOTES, NOTES, NOTES]);
    expect((await typesOf(session, "tool.started")).length).toBe((await typesOf(session, "tool.finished")).length);
  });

  test("is given no output cap that would push its request past the window", async () => {
    const script = ({ purpose }) => (purpose === "summary" ? { text: NOTES } : { text: "Noted." });
    const provider = createProvider({ window: 8000, script });
    const { store, session } = await testSession({ window: 8000 });
    for (let turn = 0; turn < 20; turn++) {
      await say(session, words(400, `turn${turn}`));
      await ask(session, provider, "anthropic");
      await store.summarised();
    }
    const requested = await eventsOf(session, "model.requested");
    expect([requested.some(({ payload }) => payload.summary?.extension), refusals(provider)]).toEqual([true, []]);
  });

  test("may quote its system prompt, so an erasure of that takes its summaries", async () => {
    const summary = () => ({ text: "The prompt named the vault." });
    const { store, session } = await run("openai-chat", { summary });
    await answer(session, "Done.");
    await store.ledger.erase("s", (await eventsOf(session, "session.configured"))[0].seq);
    await store.reopen();
    expect(holding(store.dir, "named the vault")).toEqual([]);
  });
});
