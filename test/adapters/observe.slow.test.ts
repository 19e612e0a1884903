// Under the policy `observe` the provider and the caller see what they would without the ledger.
import Anthropic from "@anthropic-ai/sdk";
import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import { serve } from "@runledger/server";
import { createAgent, HumanMessage } from "langchain";
import { describe, expect, onTestFinished, test } from "vitest";
import { createProvider, startProvider } from "../provider/index.ts";
import { ask, inTurn, PARAMS } from "../support/driver.ts";
import { DIALECTS, eventsOf, png, say, shown, testSession, testStore, words, work } from "../support/harness.ts";
import { agent, calls, READ } from "./ai-support.ts";
import { fetchWorld, HTTP_DIALECTS, KEY, parameters } from "./fetch-clients.ts";
import * as langChain from "./langchain-setup.ts";
import * as agents from "./openai-agents-support.ts";

const OBSERVE = { policy: "observe", window: 2000 } as const;
const LONG = [words(3000, "one"), "Read.", words(3000, "two"), "Read.", "Go."];
const BUSY = { error: { status: 503, headers: { "retry-after-ms": "1" }, body: { error: { message: "Busy." } } } };
const bodiesOf = (provider) => provider.requests.map(({ body }) => langChain.comparable(body));
const statusesOf = (provider) => provider.requests.map(({ status }) => status);

async function observed(replies = [], options = {}) {
  const world = await fetchWorld(replies, options);
  await world.session.configure(OBSERVE);
  return world;
}

async function providerWith(options) {
  const provider = await startProvider(options);
  onTestFinished(() => provider.close());
  return provider;
}

async function expectSound({ ledger }) {
  expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
}

/** An Anthropic request whose tool has given `results`. */
function withResults(...results) {
  const steps = results.flatMap((content, at) => [
    { role: "assistant", content: [{ type: "tool_use", id: `t${at}`, name: "ls", input: { at } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: `t${at}`, content }] },
  ]);
  const messages = [{ role: "user", content: "Go." }, ...steps];
  return { model: "claude-sonnet-4-5", max_tokens: 1000, tools: [{ name: "ls", input_schema: parameters }], messages };
}

function goingOn(body, { content }, said: unknown = "More.") {
  return { ...body, messages: [...body.messages, { role: "assistant", content }, { role: "user", content: said }] };
}

describe("through fetch", () => {
  test.each(HTTP_DIALECTS)("the %s client's own bytes go out, streamed or not, however large", async (dialect) => {
    for (const stream of [false, true]) {
      const written = [];
      const { session, store } = await testSession(OBSERVE);
      const inner = ledgerFetch(session);
      const world = await fetchWorld();
      const fetch = (url, init) => written.push(init.body) && inner(url, init);
      expect((await world.ask(dialect, LONG, { stream, through: fetch })).text).toBe("Done.");
      expect(world.provider.requests.map(({ raw }) => raw)).toEqual(written);
      const [{ seq }] = await eventsOf(session, "model.requested");
      expect(await session.requestText(seq)).toBe(written[0]);
      await expectSound(store);
    }
  });

  test.each(["anthropic", "openai-chat"])(
    "the %s client retries an outage and a lost connection itself",
    async (dialect) => {
      const { ask, provider, session } = await observed([BUSY, { die: true }]);
      expect((await ask(dialect, ["Go."])).text).toBe("Done.");
      expect(provider.requests.map(({ headers }) => headers["x-stainless-retry-count"])).toEqual(["0", "1", "2"]);
      expect(await eventsOf(session, "model.failed")).toHaveLength(2);
    },
  );

  test.each([
    ["an overflow", { window: 1000 }],
    ["an output cap", { maxOutputTokens: 10 }],
    ["a parameter", { unsupportedParameters: ["temperature"] }],
    ["an outage", { script: () => BUSY }],
  ])("a refusal for %s comes back as it came, however often, and changes no later request", async (_, limits) => {
    const { post, provider } = await observed([], { provider: limits, retry: { breakerFailures: 2 } });
    const body = { ...withResults(words(2000), words(2000, "other")), temperature: 0.5 };
    const seen = async (response) => [response.status, response.headers.get("x-should-retry"), await response.json()];
    const [status, advice, { error }] = await seen(await post("/v1/messages", body, { through: fetch }));
    expect(status).toBeGreaterThanOrEqual(400);
    for (let again = 0; again < 4; again++)
      expect(await seen(await post("/v1/messages", body))).toMatchObject([status, advice, { error }]);
    expect(provider.requests.map(({ raw }) => raw)).toEqual(Array(5).fill(JSON.stringify(body)));
  });

  test("a blank answer is the caller's too", async () => {
    const { ask, provider } = await observed([{ text: "", usage: { input: 1, output: 0 } }]);
    expect(await ask("openai-chat", ["Go."])).toMatchObject({ text: "" });
    expect(provider.requests).toHaveLength(1);
  });

  test("a turn that is sent again is asked again, unless a guarded tool has run in it", async () => {
    for (const guarded of [false, true]) {
      const { anthropic, provider, session, store } = await observed([calls("ls"), BUSY]);
      const body = withResults();
      const first = await anthropic.messages.create(body);
      const { id } = first.content.find(({ type }) => type === "tool_use");
      if (guarded) await guardTool(session, "ls", () => "files")({});
      const results = [{ type: "tool_result", tool_use_id: id, content: "files" }];
      await expect(anthropic.messages.create(goingOn(body, first, results), { maxRetries: 0 })).rejects.toThrow(/Busy/);
      const again = await anthropic.messages.create(body);
      expect(again.stop_reason).toBe(guarded ? "tool_use" : "end_turn");
      expect(provider.requests.slice(2).map(({ raw }) => raw)).toEqual(guarded ? [] : [JSON.stringify(body)]);
      await expectSound(store);
    }
  });

  test("an exclusion and the redaction hook still apply", async () => {
    const redact = (text) => text.replaceAll("hunter2", "[gone]");
    const { session, store } = await testSession(OBSERVE, { redact });
    const provider = await providerWith({});
    const { messages } = new Anthropic({ baseURL: provider.url, apiKey: KEY, fetch: ledgerFetch(session) });
    const body = withResults("the key is hunter2", "a private note");
    const first = await messages.create(body);
    await session.exclude((await eventsOf(session, "tool.finished")).at(-1).seq);
    await messages.create(goingOn(body, first));
    const { raw } = provider.requests.at(-1);
    expect([raw.includes("the key is [gone]"), /hunter2|private note/.test(raw)]).toEqual([true, false]);
    await expectSound(store);
  });

  test("after a switch the request goes out whole, without earlier edits or rounds of Read", async () => {
    const { anthropic, provider, session, store } = await fetchWorld([{ calls: [READ] }], { window: 12_000 });
    const body = withResults(...Array.from({ length: 12 }, (_, at) => words(1500, `file${at}`)));
    const next = goingOn(body, await anthropic.messages.create(body));
    await session.compact();
    const edits = await eventsOf(session, "context.pruned", "context.compacted");
    expect(new Set(edits.map(({ type }) => type)).size).toBe(2);
    // As an event of its own, which `configure` does not see.
    await session.append([{ type: "session.configured", payload: { policy: { name: "observe" } } }]);
    const last = goingOn(next, await anthropic.messages.create(next), "Again.");
    expect(provider.requests.at(-1).raw).toBe(JSON.stringify(next));
    expect(await eventsOf(session, "context.reverted")).toHaveLength(edits.length);
    await session.configure({ policy: "balanced" });
    await anthropic.messages.create(last);
    expect(provider.requests.at(-1).tokens).toBeLessThan(12_000);
    await expectSound(store);
  });
});

test("the gateway passes a request on as it came, in a thread too, and leaves retries to its client", async () => {
  const provider = await providerWith({ script: inTurn(BUSY) });
  const store = await testStore();
  const options = { upstream: new URL(provider.url), host: "127.0.0.1", port: 0, log() {}, ...OBSERVE };
  const server = await serve(store.ledger, options);
  onTestFinished(() => server.close());
  const { messages } = new Anthropic({ baseURL: `${server.url}/s/chat`, apiKey: KEY });
  const body = withResults(words(5000));
  await messages.create(body);
  await messages.create(body, { headers: { "runledger-thread": "aside" } });
  expect(provider.requests.map(({ raw }) => raw)).toEqual(Array(3).fill(JSON.stringify(body)));
  expect(provider.requests.map(({ headers }) => headers["x-stainless-retry-count"])).toEqual(["0", "1", "0"]);
  await expectSound(store);
});

describe.each([false, true])(
  "a framework (streaming: %s) sends and retries as it does without the ledger",
  (stream) => {
    const result = words(5000);

    test.each([6, 7])("the AI SDK %d", async (major) => {
      const runs = [];
      for (const wrapped of [false, true]) {
        const world = await agent(major, [BUSY, calls("ls")]);
        await world.session.configure(OBSERVE);
        const tools = { ls: { inputSchema: world.sdk.jsonSchema(parameters), execute: () => result } };
        await world.steps(stream, { tools, ...(!wrapped && { model: world.bare }) });
        expect(statusesOf(world.provider)).toEqual([503, 200, 200]);
        expect(await eventsOf(world.session, "model.requested")).toHaveLength(wrapped ? 3 : 0);
        runs.push(bodiesOf(world.provider));
        await expectSound(world.store);
      }
      expect(runs[1]).toEqual(runs[0]);
    });

    test.each(["responses", "chat"])("OpenAI Agents on %s", async (api) => {
      const runs = [];
      for (const wrapped of [false, true]) {
        const script = agents.inTurn(BUSY, agents.calling(1));
        const world = await agents.setUp({ api, stream, wrapped, script, work: { execute: () => result } });
        await world.session.configure(OBSERVE);
        await world.go("Go.");
        expect(statusesOf(world.provider)).toEqual([503, 200, 200]);
        runs.push(bodiesOf(world.provider));
        await expectSound(world.store);
      }
      expect(runs[1]).toEqual(runs[0]);
    });

    test.each(langChain.APIS)("LangChain on %s", async (api) => {
      const world = await langChain.setUp([BUSY, langChain.PAY], { api, settings: OBSERVE, pay: () => result });
      await langChain.run(world.agent, [new HumanMessage("Go.")], stream);
      const provider = await providerWith({ binding: true, script: inTurn(BUSY, langChain.PAY) });
      const bare = createAgent({
        model: langChain.chatModel(api, provider.url),
        tools: [langChain.payTool(() => result)],
      });
      await langChain.run(bare, [new HumanMessage("Go.")], stream);
      expect(statusesOf(world.provider)).toEqual([503, 200, 200]);
      expect(bodiesOf(world.provider)).toEqual(bodiesOf(provider));
      await expectSound(world.store);
    });
  },
);

describe("in one's own loop", () => {
  const tools = [{ name: "read_file", parameters }];

  test.each(DIALECTS)("%s gets the whole history, and no Read", async (dialect) => {
    const { session, store } = await testSession({ ...OBSERVE, tools });
    await say(session, [png(100, 100)]);
    const results = await work(session, 4, 3000);
    const provider = createProvider({ foreignSignatures: "accept" });
    expect((await session.context(dialect, { params: PARAMS[dialect] })).actions).toEqual([]);
    expect((await ask(session, provider, dialect)).actions).toEqual([]);
    const [{ text, toolNames }] = provider.requests;
    expect([toolNames, results.every((each) => text.includes(each.text))]).toEqual([["read_file"], true]);
    expect(await session.status()).toMatchObject({ window: 2000, usableTokens: 1500 });
    await expectSound(store);
  });

  test("callModel throws the first refusal", async () => {
    const { session } = await testSession(OBSERVE);
    await say(session, "Go.");
    const provider = createProvider({ script: inTurn(BUSY) });
    await expect(ask(session, provider)).rejects.toMatchObject({ status: 503 });
    expect(provider.requests).toHaveLength(1);
  });

  test("a switch brings back what was compacted, and no checkpoint can be asked for", async () => {
    const { session } = await testSession({ tools, readTool: false });
    await say(session, "Go.");
    await work(session, 8, 1000);
    const whole = await shown(session);
    await session.compact();
    await session.configure({ policy: "observe" });
    expect(await shown(session)).toBe(whole);
    await expect(session.compact()).rejects.toThrow(/observe writes no checkpoint/);
  });
});
