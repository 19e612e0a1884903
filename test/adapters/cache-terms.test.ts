// The cache's lifetime and write price, as a caller's own markers and parameters set them.
import { createAnthropic } from "@ai-sdk/anthropic";
import { ledgerMiddleware } from "@runledger/adapters/ai";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { budgetOf } from "@runledger/context";
import { capabilities, parseResponse, termsOfBody } from "@runledger/formats";
import { AIMessage, HumanMessage } from "langchain";
import { describe, expect, test, vi } from "vitest";
import { Planner } from "../../packages/agent/src/fit/planner.ts";
import { createProvider } from "../provider/index.ts";
import { ask, PARAMS } from "../support/driver.ts";
import { answer, eventsOf, say, testSession, words, work } from "../support/harness.ts";
import { agent } from "./ai-support.ts";
import { fetchWorld } from "./fetch-clients.ts";
import { chatModel, run, setUp } from "./langchain-setup.ts";

const [MINUTE, HOUR] = [60_000, 3_600_000];
const [SHORT, LONG] = [{ type: "ephemeral" }, { type: "ephemeral", ttl: "1h" }];
const [FOR_AN_HOUR, AS_USUAL] = [
  [HOUR, 2],
  [5 * MINUTE, 1.25],
];
const text = (said, cache_control = undefined) => [{ type: "text", text: said, cache_control }];
const user = (said, marker = undefined) => ({ role: "user", content: text(said, marker) });
const marked = (said, cache_control) => [
  { type: "text", text: said, native: { dialect: "anthropic", fields: { cache_control } } },
];
const markersIn = (body) =>
  JSON.stringify(body)
    .match(/(?<="cache_control":)\{.*?\}/g)
    ?.map((each) => JSON.parse(each));

/** The lifetime and write price of the budget that `status` is worked out from. */
async function termsOf(session) {
  const look = vi.spyOn(Planner.prototype, "look");
  await session.status();
  const { budget } = await look.mock.results[0].value;
  look.mockRestore();
  return [budget.cacheLifetimeMs, budget.prices.cacheWrite];
}

/** Checks the last request's record, and what a process that has only the ledger makes of the session. */
async function expectTerms({ store, session }, terms) {
  const { payload } = (await eventsOf(session, "model.requested")).at(-1);
  expect(payload.capabilities.cacheLifetimeMs).toBe(terms[0]);
  const ledger = await store.reopen(store.deleteProjections);
  expect(await termsOf(await ledger.session("s"))).toEqual(terms);
  expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
}

describe("through fetch", () => {
  const claude = (fields) => ["/v1/messages", { ...PARAMS.anthropic, messages: [user("Go.")], ...fields }];
  const chat = (model, fields) => ["/v1/chat/completions", { model, messages: [user("Go.")], ...fields }];
  const responses = (fields) => ["/v1/responses", { model: "gpt-5.2", input: "Go.", ...fields }];

  test.each([
    ["no marker", claude({}), AS_USUAL],
    ["a top-level marker", claude({ cache_control: LONG }), FOR_AN_HOUR],
    ["a marker on a block", claude({ messages: [user("Go.", LONG)] }), FOR_AN_HOUR],
    ["an hour for the system prompt alone", claude({ system: text("Be brief.", LONG) }), FOR_AN_HOUR],
    ["a shorter one for the history", claude({ system: text("Hm.", LONG), messages: [user("Go.", SHORT)] }), AS_USUAL],
    ["a shorter one at the top level", claude({ cache_control: SHORT, messages: [user("Go.", LONG)] }), AS_USUAL],
    ["a marker at a router", chat("anthropic/claude-sonnet-4.5", { messages: [user("Go.", LONG)] }), FOR_AN_HOUR],
    ["a marker that GPT ignores", chat("openai/gpt-5.2", { messages: [user("Go.", LONG)] }), [10 * MINUTE, 1]],
    ["a day's retention", responses({ prompt_cache_retention: "24h" }), [24 * HOUR, 1]],
    ["retention in memory", responses({ prompt_cache_retention: "in_memory" }), [10 * MINUTE, 1]],
    ["cache options", chat("gpt-5.2", { prompt_cache_options: { ttl: "30m" } }), [30 * MINUTE, 1]],
  ])("%s", async (_, [path, body], terms) => {
    const world = await testSession();
    const reply = { content: text("Done."), choices: [{ message: { content: "Done." } }], output: [] };
    const fetch = ledgerFetch(world.session, { fetch: async () => Response.json(reply) });
    expect((await fetch(`http://127.0.0.1${path}`, { method: "POST", body: JSON.stringify(body) })).status).toBe(200);
    await expectTerms(world, terms);
  });

  test("the latest request decides, though it changes nothing but its marker", async () => {
    const world = await fetchWorld();
    for (const marker of [LONG, SHORT])
      await world.post("/v1/messages", claude({ messages: [user("Go.", marker)] })[1]);
    await expectTerms(world, AS_USUAL);
  });

  test("a policy's own prices and lifetime win", async () => {
    const world = await fetchWorld();
    await world.session.configure({ policy: { prices: { cacheWrite: 1.5 }, cacheLifetimeMs: MINUTE } });
    await world.post("/v1/messages", claude({ cache_control: LONG })[1]);
    await expectTerms(world, [MINUTE, 1.5]);
  });

  test("a marker in place of one that a checkpoint took keeps its ttl", async () => {
    const world = await fetchWorld([], { window: 12_000 });
    const turns = [0, 1, 2, 3, 4, 5].flatMap((at) => [
      user(words(2000, `part${at}`), at === 0 ? LONG : undefined),
      { role: "assistant", content: "Read." },
    ]);
    await world.post("/v1/messages", claude({ messages: [...turns, user("Go.")] })[1]);
    const { body, status } = world.provider.requests.at(-1);
    expect([status, markersIn(body), markersIn(body.messages.at(-1))]).toEqual([200, [LONG], [LONG]]);
    await expectTerms(world, FOR_AN_HOUR);
  });
});

describe("through a framework", () => {
  test.each([6, 7])("the AI SDK %d's cacheControl", async (major) => {
    const world = await agent(major, []);
    const providerOptions = { anthropic: { cacheControl: LONG } };
    await world.generate({ messages: [{ role: "user", content: "Go.", providerOptions }] });
    await expectTerms(world, FOR_AN_HOUR);
  });

  test("LangChain's marker on a block, which outlasts a checkpoint", async () => {
    const world = await setUp([], { settings: { window: 12_000 } });
    const turns = [0, 1, 2, 3, 4, 5].flatMap((at) => [
      new HumanMessage({ content: text(words(2000, `part${at}`), at === 0 ? LONG : undefined) }),
      new AIMessage("Read."),
    ]);
    await run(world.agent, [...turns, new HumanMessage("Go.")]);
    expect(await world.session.checkpoints()).toHaveLength(1);
    expect(markersIn(world.provider.requests.at(-1).body)).toEqual([LONG]);
    await expectTerms(world, FOR_AN_HOUR);
  });

  test("LangChain's promptCacheRetention", async () => {
    const world = await setUp([], { api: "chat", fields: { promptCacheRetention: "24h" } });
    await run(world.agent, [new HumanMessage("Go.")]);
    await expectTerms(world, [24 * HOUR, 1]);
  });

  const cachePoint = { type: "default", ttl: "1h" };
  const call = { type: "tool-call", toolName: "t", input: { cache_control: LONG } };
  test.each([
    ["Bedrock's cachePoint", { providerOptions: { bedrock: { cachePoint } } }, 2],
    ["that of LangChain", { content: [{ providerOptions: { langchain: { block: { cachePoint } } } }] }, 2],
    ["a tool's argument of a marker's name", { content: [call] }, 1.25],
  ])("%s", (_, message, price) => {
    const terms = termsOfBody("ai-sdk", { prompt: [{ role: "user", ...message }] }, "us.anthropic.claude-opus-5");
    const limits = { maxRequestBytes: 1, maxImages: 1, mediaTypes: [], maxToolNameLength: 64, reasoning: "all" };
    expect(budgetOf(1000, {}, capabilities.parse({ ...limits, ...terms })).prices.cacheWrite).toBe(price);
  });
});

describe("in one's own loop", () => {
  test("params decide for as long as they are given, also where the loop records no request itself", async () => {
    const world = await testSession();
    await say(world.session, "Go.");
    const context = (session, more) => session.context("anthropic", { params: { ...PARAMS.anthropic, ...more } });
    for (let step = 0; step < 2; step++) await context(world.session, { cache_control: LONG });
    expect(await eventsOf(world.session, "model.requested")).toHaveLength(1);
    await expectTerms(world, FOR_AN_HOUR);
    const session = await world.store.ledger.session("s");
    expect(markersIn((await context(session, {})).body)).toEqual([SHORT]);
    await expectTerms({ ...world, session }, AS_USUAL);
  });

  test("a message's marker gives its ttl to ours, also once a checkpoint has taken it", async () => {
    const world = await testSession({ system: "Be brief.", summariser: false });
    await say(world.session, marked("Go.", LONG));
    await answer(world.session, "Gone.");
    await say(world.session, "Again.");
    await work(world.session, 8, 500);
    await world.session.compact();
    const provider = createProvider();
    await ask(world.session, provider, "anthropic");
    expect(provider.requests.map(({ body }) => markersIn(body))).toEqual([[LONG, LONG]]);
    await expectTerms(world, FOR_AN_HOUR);
  });

  test("an hour for the system prompt does not cover the history that our marker does", async () => {
    const world = await testSession({ system: marked("Be brief.", LONG) });
    await say(world.session, "Go.");
    const provider = createProvider();
    await ask(world.session, provider, "anthropic");
    expect(markersIn(provider.requests[0].body)).toEqual([LONG, SHORT]);
    await expectTerms(world, AS_USUAL);
  });

  test("a marker of another dialect counts for nothing", async () => {
    const world = await testSession();
    await say(world.session, marked("Go.", LONG));
    await ask(world.session, createProvider(), "openai-chat", { params: { model: "anthropic/claude-sonnet-4.5" } });
    await expectTerms(world, AS_USUAL);
  });
});

describe("the writes that are kept for an hour", () => {
  const cache_creation = { ephemeral_5m_input_tokens: 300, ephemeral_1h_input_tokens: 700 };
  const totals = { input_tokens: 9, cache_creation_input_tokens: 1000, cache_read_input_tokens: 0, output_tokens: 2 };
  const message = { id: "m", type: "message", role: "assistant", model: "m", usage: { ...totals, cache_creation } };
  // As the API does, the stream gives the split only at its start.
  const events = [
    { type: "message_start", message: { ...message, content: [] } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Done." } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: totals },
    { type: "message_stop" },
  ];
  const fetch = async (_url, init) =>
    JSON.parse(init.body).stream
      ? new Response(events.map((each) => `event: ${each.type}\ndata: ${JSON.stringify(each)}\n\n`).join(""), {
          headers: { "content-type": "text/event-stream" },
        })
      : Response.json({ ...message, content: text("Done."), stop_reason: "end_turn" });

  const WAYS = {
    async fetch(stream) {
      const { session } = await testSession();
      const body = JSON.stringify({ ...PARAMS.anthropic, messages: [user("Go.")], stream });
      await (await ledgerFetch(session, { fetch })("http://127.0.0.1/v1/messages", { method: "POST", body })).text();
      return session;
    },
    async "AI SDK"(stream) {
      const world = await agent(6, []);
      const bare = createAnthropic({ baseURL: "http://127.0.0.1/v1", apiKey: "test", fetch })("claude-opus-5-5");
      const model = world.sdk.wrapLanguageModel({ model: bare, middleware: ledgerMiddleware(world.session) });
      await world.steps(stream, { model });
      return world.session;
    },
    async LangChain(streams) {
      const model = chatModel("anthropic", "http://127.0.0.1", { clientOptions: { fetch } });
      const world = await setUp([], { model });
      await run(world.agent, [new HumanMessage("Go.")], streams);
      return world.session;
    },
  };

  test.each(Object.keys(WAYS))("are recorded through %s, streamed or not", async (way) => {
    for (const stream of [false, true]) {
      const [{ payload }] = await eventsOf(await WAYS[way](stream), "model.responded");
      expect(payload.usage).toMatchObject({ inputTokens: 1009, cacheWriteTokens: 1000, cacheWrite1hTokens: 700 });
    }
  });

  test("are read from Bedrock's details", () => {
    const raw = { cacheDetails: [{ ttl: "1h", inputTokens: 700 }] };
    const usage = { inputTokens: { total: 1009, cacheWrite: 1000 }, raw };
    expect(parseResponse("ai-sdk", { content: [], usage }).usage.cacheWrite1hTokens).toBe(700);
  });
});
