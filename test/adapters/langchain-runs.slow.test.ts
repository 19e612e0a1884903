import { AIMessage, createAgent, createMiddleware, HumanMessage, piiMiddleware, ToolMessage } from "langchain";
import { describe, expect, test, vi } from "vitest";
import { ledgerMiddleware } from "../../packages/adapters/src/langchain/index.ts";
import { agentRequests, refusals } from "../support/driver.ts";
import { allEvents, EDITS } from "../support/faithful.ts";
import { eventsOf, png, words } from "../support/harness.ts";
import { APIS, chatModel, langGraph, MODES, PAY, payTool, plainTool, run, setUp } from "./langchain-setup.ts";

const { MemorySaver } = await langGraph();
const EMAIL = "ann@example.com";
const named = (runledger, more = {}) => ({ configurable: { runledger, ...more } });
const texts = (messages) => messages.map(({ text }) => text);
const positionOf = (messages) => messages.at(-1).response_metadata.runledger;
const settings = (modelSettings) =>
  createMiddleware({ name: "settings", wrapModelCall: (request, handler) => handler({ ...request, modelSettings }) });
const pii = () => piiMiddleware("email", { applyToToolResults: true });

describe.each(MODES)("$api, streaming: $streams", ({ api, streams }) => {
  test("a repeat of a run's request id gets every recorded answer, and can be carried on", async () => {
    const pay = vi.fn(() => "paid");
    const read = { name: "Read", input: { ref: "ledger://search?q=Pay" } };
    const replies = [{ thinking: true, text: "Paying.", calls: [read, ...PAY.calls] }, PAY, { text: "Paid." }];
    const { agent, provider, session } = await setUp(replies, { api, streams, pay });
    const first = await run(agent, "Pay.", streams, named({ requestId: "r1" }));
    const again = await run(agent, "Pay.", streams, named({ requestId: "r1" }));
    const gist = ({ messages, chunks }) => [
      messages.map(({ text, tool_calls: calls }) => [text, calls?.map(({ id, args }) => [id, args])]),
      texts(chunks).join(""),
    ];
    expect(texts(first.messages)).toEqual(["Pay.", "Paying.", "paid", "", "paid", "Paid."]);
    expect(gist(again)).toEqual(gist(first));
    expect([provider.requests.length, pay.mock.calls.length]).toEqual([3, 2]);

    const { seq } = positionOf(again.messages);
    await run(agent, [...again.messages, new HumanMessage("Thanks.")], streams, named({ expectedSeq: seq }));
    expect(refusals(provider)).toEqual([]);
    expect(await eventsOf(session, ...EDITS)).toEqual([]);
  });

  test("a turn that crashed is handed back step by step, through the caller's masking", async () => {
    const pay = vi.fn(() => `paid ${EMAIL}`);
    let crashes = true;
    const beforeModel = ({ messages }) => {
      if (crashes && messages.length === 5) throw new Error("Crashed.");
    };
    const after = [createMiddleware({ name: "crash", beforeModel }), pii()];
    const step = { ...PAY, thinking: true };
    const { agent, provider, store } = await setUp([step, step], { api, streams, pay, after });
    await expect(run(agent, "Pay.", streams)).rejects.toThrow("Crashed.");

    crashes = false;
    const session = await (await store.reopen()).session("s");
    const middleware = [ledgerMiddleware(session), ...after];
    const restarted = createAgent({ model: chatModel(api, provider.url), tools: [payTool(pay)], middleware });
    const { messages } = await run(restarted, "Pay.", streams);
    expect(texts(messages)).toEqual(["Pay.", "", "paid [REDACTED_EMAIL]", "", "paid [REDACTED_EMAIL]", "Done."]);
    expect([provider.requests.length, pay.mock.calls.length, refusals(provider)]).toEqual([3, 2, []]);
    expect(provider.requests.map(({ raw }) => raw).join()).not.toContain(EMAIL);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  });
});

test("a result in blocks is replayed in those blocks", async () => {
  const url = `data:image/png;base64,${png(8, 8).data.toString("base64")}`;
  const blocks = [
    { type: "text", text: "paid" },
    { type: "image_url", image_url: { url } },
  ];
  const pay = vi.fn(() => blocks);
  const { agent } = await setUp([PAY], { pay, options: { requestId: "r1" } });
  for (const _ of [1, 2]) expect((await run(agent, "Pay.")).messages[2].content).toEqual(blocks);
  expect(pay).toHaveBeenCalledTimes(1);
});

test("a repeat with a checkpointer, which has the first answer already, gets it once more", async () => {
  const pay = vi.fn(() => "paid");
  const { agent, provider } = await setUp([PAY], { pay, checkpointer: new MemorySaver() });
  const config = named({ requestId: "r1" }, { thread_id: "t" });
  await run(agent, "Pay.", false, config);
  expect(texts((await run(agent, "Pay.", false, config)).messages).slice(4)).toEqual(["Pay.", "", "paid", "Done."]);
  expect([provider.requests.length, pay.mock.calls.length]).toEqual([2, 1]);
});

test("under one request id, middleware that asks again gets a new answer", async () => {
  const wrapModelCall = async (request, handler) => (await handler(request)) && handler(request);
  const after = [createMiddleware({ name: "twice", wrapModelCall })];
  const { agent } = await setUp([{ text: "One." }, { text: "Two." }], { after, options: { requestId: "r1" } });
  for (const _ of [1, 2]) expect((await run(agent, "Hello.")).messages.at(-1).text).toBe("Two.");
});

test("a run of several steps passes its expected seq, and a stale one is refused", async () => {
  const { agent, provider } = await setUp([{ text: "Hi." }, PAY]);
  const { messages } = await run(agent, "Hello.");
  const config = named({ expectedSeq: positionOf(messages).seq });
  await run(agent, [...messages, new HumanMessage("Pay.")], false, config);
  const stale = run(agent, [...messages, new HumanMessage("Other.")], false, config);
  await expect(stale).rejects.toMatchObject({ code: "conflict" });
  expect(provider.requests).toHaveLength(3);
});

test.each(APIS)("%s: a run's names override the adapter's, headers override both, and none is sent", async (api) => {
  const headers = { "runledger-session": "other", "x-own": "kept" };
  const { agent, provider, store } = await setUp([PAY], {
    api,
    options: { session: "unused", thread: "unused" },
    after: [settings({ headers, options: { headers } })],
  });
  const { messages } = await run(agent, "Pay.", false, named({ session: "unused", thread: "billing" }));
  expect(positionOf(messages)).toEqual({ seq: expect.any(Number), thread: "billing" });
  const events = await allEvents(store.ledger, "model.responded", "tool.finished");
  expect(events.map((event) => event.in)).toEqual(Array(3).fill("other/thread/billing"));
  expect(provider.requests[0].headers["x-own"]).toBe("kept");
  expect(JSON.stringify(provider.requests.map(({ headers, raw }) => [headers, raw]))).not.toMatch(/runledger|billing/);
});

test("a misspelt name fails the run", async () => {
  const { agent } = await setUp([]);
  await expect(run(agent, "Hello.", false, named({ requestID: "r1" }))).rejects.toThrow('no option "requestID"');
});

test("a subagent that shares the middleware takes neither its caller's names nor its history", async () => {
  const delegating = { calls: [{ name: "delegate", input: {} }] };
  const { provider, session } = await setUp([delegating, PAY, { text: "I paid." }]);
  const common = {
    model: chatModel("anthropic", provider.url),
    middleware: [ledgerMiddleware(session, { history: "new" })],
  };
  const clerk = createAgent({ ...common, tools: [payTool(() => "paid")] });
  const ask = async () => (await clerk.invoke({ messages: "Pay one." })).messages.at(-1).text;
  const delegate = plainTool("delegate", ask);
  const config = named({ thread: "main", requestId: "r1", expectedSeq: session.seq });
  const { messages } = await run(createAgent({ ...common, tools: [delegate] }), "Have it paid.", false, config);
  expect(texts(messages)).toEqual(["Have it paid.", "", "I paid.", "Done."]);
  expect(provider.requests.map(({ text }) => text.includes("Have it paid."))).toEqual([true, false, false, true]);
  expect(await session.threads()).toHaveLength(1);
});

test.each([false, true])("history that the server holds is forwarded untouched (streaming: %s)", async (streams) => {
  const held = {};
  const pay = vi.fn(() => "paid");
  const wrapModelCall = async (request, handler) => {
    const answer = await handler({ ...request, messages: request.messages.slice(-1), modelSettings: { ...held } });
    Object.assign(held, { previous_response_id: answer.response_metadata.id });
    return answer;
  };
  const after = [createMiddleware({ name: "held", wrapModelCall })];
  const { agent, provider, session, store } = await setUp([{ text: "Hi." }, PAY], { api: "responses", pay, after });
  await run(agent, "Hello.", streams);
  expect(texts((await run(agent, "Pay.", streams)).messages)).toEqual(["Pay.", "", "paid", "Done."]);
  const [first, second, third] = provider.requests;
  expect(second.body).toMatchObject({ previous_response_id: first.response.id, input: [{ content: "Pay." }] });
  expect([second.toolNames, third.body.input.length, pay.mock.calls.length]).toEqual([["pay"], 1, 1]);
  const reasons = (await eventsOf(session, "model.requested")).map(({ payload }) => payload.unfitted?.reason);
  expect(reasons).toEqual([undefined, "previous_response_id", "previous_response_id"]);
  expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
});

test.each(APIS)("%s: an answer that also called Read goes back as middleware has masked it", async (api) => {
  const read = { name: "Read", input: { ref: "ledger://search?q=Pay" } };
  const afterModel = ({ messages }) => {
    const { id, text, tool_calls } = messages.at(-1);
    return { messages: [new AIMessage({ id, content: text.replace(EMAIL, "her"), tool_calls })] };
  };
  const after = [createMiddleware({ name: "mask", afterModel })];
  const { agent, provider } = await setUp([{ text: `Paying ${EMAIL}.`, calls: [read, ...PAY.calls] }], { api, after });
  await run(agent, "Pay.");
  const { text, raw, status } = provider.requests[1];
  expect([status, text.includes("Paying her."), raw.includes(EMAIL)]).toEqual([200, true, false]);
});

const mask = (message) =>
  ToolMessage.isInstance(message)
    ? new ToolMessage({ ...message, content: message.text.replaceAll(EMAIL, "[REDACTED_EMAIL]") })
    : message;
const MASKS = {
  piiMiddleware: pii,
  "a wrapModelCall": () =>
    createMiddleware({
      name: "mask",
      wrapModelCall: (request, handler) => handler({ ...request, messages: request.messages.map(mask) }),
    }),
  "a wrapToolCall": () =>
    createMiddleware({ name: "mask", wrapToolCall: async (request, handler) => mask(await handler(request)) }),
};

test.each(Object.keys(MASKS).flatMap((name) => ["before", "after"].map((place) => [name, place])))(
  "what %s masks, %s ours, comes back through neither Read nor a summary",
  async (name, place) => {
    const read = (...refs) => ({ calls: refs.map((ref) => ({ name: "Read", input: { ref } })) });
    const replies = [
      ...Array(14).fill(PAY),
      read("ledger://search?q=receipt for", "ledger://search?q=example.com"),
      ({ lastResults }) => read(/ledger:\/\/archive\/[\w-]+/.exec(lastResults[0].text)[0]),
      read("ledger://history/8-14"),
    ];
    const sizes = [20_000];
    const pay = () => `receipt for ${EMAIL}. ${words(sizes.shift() ?? 0)}`;
    const talking = replies.map((reply) => (reply === PAY ? { ...PAY, text: words(1100, "plan") } : reply));
    const { agent, provider, store } = await setUp(talking, {
      pay,
      settings: { window: 14_000 },
      [place]: [MASKS[name]()],
    });
    await run(agent, "Pay.", false, { recursionLimit: 200 });

    const summaries = provider.requests.filter(({ purpose }) => purpose === "summary");
    expect(summaries.map(({ text }) => text).join()).toContain("receipt for [REDACTED_EMAIL]");
    for (const { lastResults } of agentRequests(provider).slice(-3))
      expect(lastResults[0].text).toContain("receipt for [REDACTED_EMAIL]");
    expect(provider.requests.filter(({ raw }) => raw.includes(EMAIL)).length).toBe(0);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  },
);
