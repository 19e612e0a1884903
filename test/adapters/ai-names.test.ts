import { ledgerMiddleware } from "@runledger/adapters/ai";
import { describe, expect, test, vi } from "vitest";
import { eventsOf } from "../support/harness.ts";
import { agent, calls } from "./ai-support.ts";

const user = (content) => ({ role: "user", content });
const HEADERS = {
  session: "runledger-session",
  thread: "runledger-thread",
  requestId: "runledger-request-id",
  expectedSeq: "runledger-expected-seq",
};

/** Each turns the names into the settings of a call. */
const WAYS = {
  providerOptions: (names) => ({ providerOptions: { runledger: names } }),
  headers: (names) => ({
    headers: Object.fromEntries(Object.entries(names).map(([name, value]) => [HEADERS[name], String(value)])),
  }),
};

const saidIn = async (session) => (await eventsOf(session, "user.message")).length;

describe.each([
  { major: 6, streams: true, way: "providerOptions" },
  { major: 7, streams: false, way: "providerOptions" },
  { major: 6, streams: false, way: "headers" },
  { major: 7, streams: true, way: "headers" },
])("AI SDK $major, streaming: $streams, through $way", ({ major, streams, way }) => {
  const say = WAYS[way];

  test("a call goes to the session and thread that it names, and the provider hears of neither", async () => {
    const { steps, session, store, provider } = await agent(major, []);
    const [step] = await steps(streams, say({ session: "other", thread: "title" }));
    expect(step.providerMetadata).toMatchObject({ anthropic: {}, runledger: { thread: "title" } });
    const other = await store.ledger.session("other");
    expect([await saidIn(session), await saidIn(other), await saidIn(await other.thread("title"))]).toEqual([0, 0, 1]);
    const [{ headers, raw }] = provider.requests;
    expect(JSON.stringify(headers) + raw).not.toContain("runledger");
  });

  test("a run that is repeated gets each of its recorded steps, and no tool runs twice", async () => {
    const { steps, tools, provider } = await agent(major, [{ thinking: true, ...calls("pay") }, { text: "Paid." }]);
    const pay = vi.fn(() => ({ receipt: 7 }));
    const run = async () =>
      (await steps(streams, { tools: tools({ pay }), ...say({ requestId: "r1" }) })).map(({ content }) => content);
    const first = await run();
    expect(first.at(-1).at(-1)).toMatchObject({ text: "Paid." });
    expect(await run()).toEqual(first);
    expect([provider.requests.length, pay.mock.calls.length]).toEqual([2, 1]);
  });

  test("a run of several steps goes on from the seq that it expects, and a stale one is refused", async () => {
    const { steps, tools, provider } = await agent(major, [{ text: "One." }, calls("ls"), calls("ls")]);
    const [{ providerMetadata }] = await steps(streams);
    expect(providerMetadata.runledger).toEqual({ seq: expect.any(Number), thread: "main" });
    const next = (text) =>
      steps(streams, {
        tools: tools({ ls: () => "a.txt" }),
        messages: [user("Go."), { role: "assistant", content: "One." }, user(text)],
        ...say({ expectedSeq: providerMetadata.runledger.seq }),
      });
    expect(await next("From this tab")).toHaveLength(3);
    await expect(next("From a stale tab")).rejects.toMatchObject({ code: "conflict" });
    expect(provider.requests).toHaveLength(4);
  });
});

test("guarded tools run in the session and thread that a call names", async () => {
  const { generate, tools, store } = await agent(7, [calls("ls")]);
  await generate({ tools: tools({ ls: () => "a.txt" }), ...WAYS.headers({ session: "other", thread: "work" }) });
  const thread = await (await store.ledger.session("other")).thread("work");
  expect(await eventsOf(thread, "tool.started", "tool.finished")).toMatchObject([
    {},
    { payload: { content: "a.txt" } },
  ]);
});

test("the adapter's options name the thread, unless a call names another", async () => {
  const { generate, session } = await agent(7, [], { thread: "notes" });
  await generate();
  await generate(WAYS.providerOptions({ thread: "main" }));
  expect(await session.threads()).toEqual(["notes"]);
  expect([await saidIn(session), await saidIn(await session.thread("notes"))]).toEqual([1, 1]);
});

test("a request id among the adapter's options covers each step of a run", async () => {
  const { generate, tools, provider } = await agent(6, [calls("ls"), calls("ls")], { requestId: "r1" });
  for (const _ of [1, 2]) expect((await generate({ tools: tools({ ls: () => "a.txt" }) })).steps).toHaveLength(3);
  expect(provider.requests).toHaveLength(3);
});

test.each([{ treads: "notes" }, { expectedSeq: "7" }])("%j is refused, and nothing is sent", async (names) => {
  const { generate, provider } = await agent(7, []);
  await expect(generate(WAYS.providerOptions(names))).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining(Object.keys(names)[0]),
  });
  expect(provider.requests).toEqual([]);
});

test.each([6, 7])("a recorded file comes back in the form of AI SDK %i", async (major) => {
  const { sdk, session } = await agent(major, []);
  const bytes = new Uint8Array([1, 2, 3]);
  const doGenerate = vi.fn(async () => ({
    content: [{ type: "file", mediaType: "image/png", data: major === 6 ? bytes : { type: "data", data: bytes } }],
    finishReason: { unified: "stop" },
    usage: { inputTokens: { total: 9 }, outputTokens: { total: 1 } },
    warnings: [],
  }));
  const bare = {
    specificationVersion: `v${major - 3}`,
    provider: "vendor",
    modelId: "m",
    supportedUrls: {},
    doGenerate,
  };
  const model = sdk.wrapLanguageModel({ model: bare, middleware: ledgerMiddleware(session, { requestId: "r1" }) });
  const settings = { model, prompt: "Draw." };
  const all = [
    (await sdk.generateText(settings)).files,
    (await sdk.generateText(settings)).files,
    await sdk.streamText(settings).files,
  ];
  expect(all.map(([{ base64 }]) => base64)).toEqual(["AQID", "AQID", "AQID"]);
  expect(doGenerate).toHaveBeenCalledTimes(1);
});
