import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ContextOverflowError } from "@langchain/core/errors";
import {
  AIMessage,
  createMiddleware,
  HumanMessage,
  modelFallbackMiddleware,
  modelRetryMiddleware,
  providerStrategy,
  toolStrategy,
} from "langchain";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { classifyError } from "../../packages/formats/src/index.ts";
import { startProvider } from "../provider/index.ts";
import { agentRequests, inTurn, refusals } from "../support/driver.ts";
import { EDITS } from "../support/faithful.ts";
import { eventsOf, gate, png, say, testStore, toolStep, words } from "../support/harness.ts";
import { APIS, chatModel, MODES, PAY, run, setUp } from "./langchain-setup.ts";

const READ = { name: "Read", input: { ref: "ledger://search?q=Pay" } };
const UNWELL = { status: 500, body: { type: "error", error: { type: "api_error", message: "Internal error" } } };
const IMAGE = png(8, 8);
const chat = (turns) =>
  Array.from({ length: turns }, (_, turn) => [
    new HumanMessage(words(1000, `q${turn}`)),
    new AIMessage("Noted."),
  ]).flat();

const EUROS = { type: "object", properties: { euros: { type: "number" } } };

describe.each(MODES)("$api, streaming: $streams", ({ api, streams }) => {
  test("a round of Read is hidden whole, and the answer has the usage of all its rounds", async () => {
    const replies = [
      PAY,
      { thinking: "Musing.", text: "Looking.", calls: [READ] },
      { thinking: true, text: "Paying.", calls: [READ, ...PAY.calls] },
    ];
    // The first result is too large to send, so the model has a ref to read.
    const results = [words(40_000), "paid"];
    const { agent, provider, session } = await setUp(replies, { api, streams, pay: () => results.shift() });
    const { messages, chunks } = await run(agent, "Pay.", streams);
    expect(messages.slice(3).map(({ text }) => text)).toEqual(["Paying.", "paid", "Done."]);
    expect(messages[3].tool_calls).toMatchObject([{ name: "pay", args: { euros: 5 } }]);
    const [, first, second] = provider.requests.map(({ usage }) => usage.input);
    expect(messages[3].usage_metadata.input_tokens).toBe(first + second);
    expect(JSON.stringify([messages, chunks])).not.toMatch(/Musing|Looking|q=Pay|"name":"Read","(arg|input)/);
    const said = chunks.filter(({ type }) => type === "ai").map(({ text }) => text);
    expect(said.join("")).toBe(streams ? "Paying.Done." : "");

    await run(agent, [...messages, new HumanMessage("Thanks.")], streams);
    expect(refusals(provider)).toEqual([]);
    expect(provider.requests.at(-1).text).toContain("Looking.");
    expect(await eventsOf(session, "user.message", ...EDITS.slice(0, 3))).toHaveLength(2);
  });

  test("an overflow is recovered, and its summary is never shown", async () => {
    const heard = [];
    const handleChatModelStreamEvent = ({ delta }) => heard.push(delta?.text);
    const callbacks = [
      { handleLLMNewToken: (token) => heard.push(token), handleChatModelStreamEvent, awaitHandlers: true },
    ];
    const { agent, provider } = await setUp([], {
      api,
      limits: { window: 12_000 },
      fields: { streaming: streams === true || undefined, callbacks },
    });
    const { messages, chunks } = await run(agent, [...chat(14), new HumanMessage("Go on.")], streams);
    expect(messages.at(-1).text).toBe("Done.");
    expect(agentRequests(provider).map(({ status }) => status)).toEqual([400, 200]);
    const summaries = provider.requests.filter(({ purpose }) => purpose === "summary");
    expect(summaries.at(-1)).toMatchObject({ status: 200, stream: Boolean(streams), toolNames: [] });
    expect([heard.join(""), chunks.map(({ text }) => text).join("")]).toEqual(streams ? ["Done.", "Done."] : ["", ""]);
  });
});

describe.each(MODES.filter(({ streams }) => streams))("$api, streaming: $streams", ({ api, streams }) => {
  test.each([
    ["a plain answer is set apart from", undefined, "{}\n\n"],
    ["a structured answer leaves out", EUROS, ""],
  ])("%s what was shown before a slow Read, and is known when it is sent back", async (_, schema, before) => {
    const text = '{"euros":5}';
    const seen = gate();
    const callbacks = [
      {
        handleLLMNewToken: (token) => token && seen.open(),
        handleChatModelStreamEvent: ({ delta }) => delta && seen.open(),
      },
    ];
    const replies = [{ text: "{}", calls: [READ], hold: seen.opened }, { thinking: true, text }, { text }];
    const { agent, provider, session } = await setUp(replies, {
      api,
      streams,
      fields: { callbacks },
      responseFormat: schema && providerStrategy(schema),
    });
    const { messages } = await run(agent, "Pay.", streams);
    expect(messages.map((each) => each.text)).toEqual(["Pay.", before + text]);

    await run(agent, [...messages, new HumanMessage("Thanks.")], streams);
    expect(refusals(provider)).toEqual([]);
    expect(await eventsOf(session, "model.responded", ...EDITS)).toHaveLength(3);
  });
});

test("a ContextOverflowError is an overflow, whatever it says", () => {
  expect(classifyError(new ContextOverflowError("No.")).kind).toBe("overflow");
});

test.each(APIS)("%s: neither the model's retries nor retrying middleware multiply the session's", async (api) => {
  const options = { retry: { attempts: 2, delayMs: 1 } };
  const after = [modelRetryMiddleware({ initialDelayMs: 1, onFailure: "error" })];
  const { agent, provider } = await setUp(Array(9).fill({ error: UNWELL }), { api, options, after });
  await expect(run(agent, "Hello.")).rejects.toMatchObject({ status: 500 });
  expect(provider.requests).toHaveLength(2);
});

test("a body that exceeds the allowance is not sent twice", async () => {
  let now = 0;
  const limits = { tokensPerMinute: 10_000, now: () => (now += 60_000) };
  const { agent, provider } = await setUp([], { api: "chat", limits });
  await run(agent, [...chat(14), new HumanMessage("Go on.")]);
  expect(agentRequests(provider).map(({ status }) => status)).toEqual([429, 200]);
});

test.each(APIS)("%s: an output cap that is too high is lowered", async (api) => {
  const { agent, provider } = await setUp([], { api, limits: { maxOutputTokens: 3000 }, fields: { maxTokens: 8000 } });
  await run(agent, "Hello.");
  expect(provider.requests.map(({ status }) => status)).toEqual([400, 200]);
});

test.each([{ text: "A long answer that breaks." }, { thinking: "A long thought that breaks.", text: "No." }])(
  "a stream that breaks after output is not repeated: %j",
  async (reply) => {
    const { agent, provider, session } = await setUp([{ ...reply, streamError: UNWELL }]);
    await expect(run(agent, "Hello.", true)).rejects.toThrow("Internal error");
    expect(provider.requests).toHaveLength(1);
    expect(await eventsOf(session, "model.responded")).toMatchObject([{ payload: { stopReason: "error" } }]);
  },
);

test("a stream that breaks before any output is repeated", async () => {
  const { agent } = await setUp([{ streamError: UNWELL }]);
  expect((await run(agent, "Hello.", true)).chunks.map(({ text }) => text).join("")).toBe("Done.");
});

test.each(APIS)(
  "%s: text arrives while the provider is still writing, and an abort hangs up and records it",
  async (api) => {
    const { agent, provider, session } = await setUp([{ text: words(50), hold: gate().opened }], { api });
    const abort = new AbortController();
    let seen = "";
    const watch = async () => {
      for await (const [{ text }] of await agent.stream(
        { messages: "Hi." },
        { streamMode: "messages", signal: abort.signal },
      )) {
        seen += text;
        if (text) abort.abort();
      }
    };
    await expect(watch()).rejects.toThrow(/abort/i);
    await vi.waitFor(async () => {
      expect(provider.requests).toMatchObject([{ disconnected: true }]);
      expect(await eventsOf(session, "model.responded")).toMatchObject([
        { payload: { stopReason: "aborted", content: [{ text: seen }] } },
      ]);
    }, 10_000);
  },
);

test('with history "new" the ledger supplies the rest, and by default it does not', async () => {
  const more = { systemPrompt: "Be brief.", options: { history: "new" } };
  const supplied = await setUp([{ ...PAY, thinking: true }, { text: "One." }], more);
  const plain = await setUp([{ text: "One." }]);
  for (const { agent } of [supplied, plain]) for (const text of ["First.", "Second."]) await run(agent, text);
  expect(refusals(supplied.provider)).toEqual([]);
  expect(supplied.provider.requests[2].text).toMatch(/Be brief\..*First\..*paid.*One\..*Second\./s);
  expect(plain.provider.requests[1].text).not.toContain("First.");
});

test("an edit of the last question rewinds the conversation", async () => {
  const { agent, provider, session } = await setUp([{ text: "One." }, { text: "Two." }]);
  const { messages } = await run(agent, "First.");
  await run(agent, [...messages, new HumanMessage("Second.")]);
  await run(agent, [...messages, new HumanMessage("Other.")]);
  expect(provider.requests[2].text).not.toContain("Second.");
  expect(await eventsOf(session, "context.rewound")).toHaveLength(1);
});

test("a caller whose only cache marker a checkpoint has taken away still has its prompt cached", async () => {
  const { agent, provider } = await setUp([], { settings: { window: 12_000 } });
  const [question, answer, ...rest] = chat(14);
  const marked = new AIMessage({
    content: [{ type: "text", text: answer.text, cache_control: { type: "ephemeral" } }],
  });
  await run(agent, [question, marked, ...rest, new HumanMessage("Go on.")]);
  const [{ raw, body }] = agentRequests(provider);
  expect([raw.match(/cache_control/g).length, body.cache_control]).toEqual([1, { type: "ephemeral" }]);
});

test("middleware that follows may answer in its own words", async () => {
  const after = [createMiddleware({ name: "guard", wrapModelCall: () => new AIMessage("Not that.") })];
  const { agent, provider } = await setUp([], { after });
  expect((await run(agent, "Hello.")).messages.at(-1).text).toBe("Not that.");
  expect(provider.requests).toEqual([]);
});

test("supplied history lacks the cache markers that have moved on", async () => {
  const { agent, provider } = await setUp([], { options: { history: "new" } });
  for (let turn = 0; turn < 6; turn++)
    await run(agent, [
      new HumanMessage({ content: [{ type: "text", text: `Turn ${turn}.`, cache_control: { type: "ephemeral" } }] }),
    ]);
  expect(provider.requests[5].raw.match(/cache_control/g)).toHaveLength(1);
});

test.each(APIS)("%s: an image in a result that LangChain did not make reaches the model", async (api) => {
  const { agent, provider, session } = await setUp([], { api, options: { history: "new" } });
  await say(session, "Look.");
  await toolStep(session, [[IMAGE]]);
  await run(agent, "And now?");
  expect(provider.requests).toMatchObject([
    { status: 200, raw: expect.stringContaining(IMAGE.data.toString("base64")) },
  ]);
});

test("structured output works", async () => {
  const schema = { title: "total", type: "object", properties: { euros: { type: "number" } } };
  const total = ({ toolNames }) => ({ calls: [{ name: toolNames[1], input: { euros: 5 } }] });
  const { agent } = await setUp([PAY, total], { api: "chat", responseFormat: toolStrategy(schema) });
  expect((await agent.invoke({ messages: "Pay." })).structuredResponse).toEqual({ euros: 5 });
});

test("middleware that replaces the model is recorded if it comes first, and refused if not", async () => {
  const spare = await startProvider();
  onTestFinished(() => spare.close());
  const fallback = [modelFallbackMiddleware(chatModel("chat", spare.url))];
  const options = { retry: { attempts: 1 } };
  const first = await setUp([{ error: UNWELL }], { options, before: fallback });
  await run(first.agent, "Hello.");
  expect(await eventsOf(first.session, "model.responded")).toMatchObject([{ payload: { origin: { model: "gpt-5" } } }]);
  const last = await setUp([{ error: UNWELL }], { options, after: fallback });
  await expect(run(last.agent, "Hello.")).rejects.toThrow("Put that middleware before ledgerMiddleware");
});

test("a model that is given by its name is recorded under that name", async () => {
  const { agent, provider, session } = await setUp([PAY], { model: "anthropic:claude-sonnet-4-5" });
  vi.stubEnv("ANTHROPIC_BASE_URL", provider.url).stubEnv("ANTHROPIC_API_KEY", "test-key");
  onTestFinished(() => void vi.unstubAllEnvs());
  await run(agent, "Pay.", true);
  expect((await eventsOf(session, "model.responded"))[1].payload.origin.model).toBe("claude-sonnet-4-5");
});

test("the example answers with its tool, and asks for a key if it has none", async () => {
  const store = await testStore();
  const provider = await startProvider({
    script: inTurn({ calls: [{ name: "clock", input: {} }] }, { text: "Noon." }),
  });
  onTestFinished(() => provider.close());
  const example = (key) =>
    promisify(execFile)(process.execPath, ["examples/langchain.mjs"], {
      env: { RUNLEDGER_STORE: store.dir, ANTHROPIC_BASE_URL: provider.url, ANTHROPIC_API_KEY: key },
    });
  expect((await example("test-key")).stdout).toBe("Noon.\n");
  expect(provider.requests[1].lastResults[0].text).toMatch(/^\d{4}-/);
  await expect(example("")).rejects.toThrow("Set ANTHROPIC_API_KEY");
}, 60_000);
