import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ledgerMiddleware } from "@runledger/adapters/ai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startProvider } from "../provider/index.ts";
import { agentRequests, inTurn, refusals } from "../support/driver.ts";
import { eventsOf, gate, png, testStore, words } from "../support/harness.ts";
import { agent, calls, READ } from "./ai-support.ts";

const run = promisify(execFile);
const OVERLOADED = { status: 529, body: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } } };
const user = (content) => ({ role: "user", content });

describe.each([6, 7])("AI SDK %i", (major) => {
  describe.each([false, true])("streaming: %s", (streams) => {
    test("a round of Read is hidden whole but for its usage, and a mixed one shows only the caller's calls", async () => {
      const mixed = { thinking: true, text: "Found.", calls: [READ, { name: "ls", input: {} }] };
      const { steps, tools, provider, session } = await agent(major, [{ thinking: "Unseen.", calls: [READ] }, mixed]);
      const [first, ...others] = await steps(streams, { tools: tools({ ls: () => "a.txt" }) });
      expect(first.text).toBe("Found.");
      expect(JSON.stringify(first.content)).not.toContain("Unseen.");
      expect(first.toolCalls).toMatchObject([{ toolName: "ls" }]);
      const [one, two, three] = provider.requests;
      expect(first.usage.inputTokens).toBe(one.usage.input + two.usage.input);
      expect(others).toMatchObject([{ text: "Done." }]);
      expect(three.lastResults.map(({ name }) => name)).toEqual(["Read", "ls"]);
      expect(await eventsOf(session, "context.rewound", "model.failed")).toEqual([]);
    });

    test("an overflow is recovered, and the refused body is not sent again", async () => {
      const replies = Array.from({ length: 6 }, () => calls("ls"));
      const { steps, tools, provider } = await agent(major, replies, { limits: { window: 9000 } });
      let count = 0;
      const all = await steps(streams, { tools: tools({ ls: () => words(1800, `part${count++}`) }) });
      expect(all.at(-1).text).toBe("Done.");
      expect(refusals(provider).length).toBeGreaterThan(0);
      expect(new Set(provider.requests.map(({ raw }) => raw)).size).toBe(provider.requests.length);
    });

    test("the SDK's retries do not multiply ours", async () => {
      const { steps, provider } = await agent(major, Array(12).fill({ error: OVERLOADED }));
      await expect(steps(streams)).rejects.toMatchObject({ name: "AI_APICallError", statusCode: 529 });
      expect(provider.requests).toHaveLength(3);
    });
  });

  test.each(["anthropic", "openai", "google"])("%s gets the request that it gets without us", async (vendor) => {
    const { sdk, bare, generate, provider } = await agent(major, [], { vendor, cache: false });
    const pdf = { type: "file", data: Buffer.from("%PDF-1.4"), mediaType: "application/pdf", filename: "a.pdf" };
    const link = { type: "image", image: new URL("https://example.com/a.png") };
    const content = [{ type: "text", text: "See" }, { type: "image", image: png(4, 4).data }, pdf];
    const call = {
      system: "Be brief.",
      messages: [
        user(vendor === "google" ? content : [...content, link]),
        { role: "assistant", content: "Seen." },
        user("More"),
      ],
      maxOutputTokens: 500,
      experimental_download: async (wanted) => wanted.map(() => null),
      headers: { "x-trace": "7" },
      providerOptions: { anthropic: { metadata: { userId: "u1" } }, openai: { store: false, user: "u1" } },
    };
    await sdk.generateText({ model: bare, ...call });
    await generate(call);
    const [without, within] = provider.requests.map(({ raw }) => raw);
    expect(within).toEqual(without);
    expect(provider.requests[1].headers["x-trace"]).toBe("7");
  });

  test.each([
    ["anthropic", '"signature"'],
    ["openai", '"encrypted_content":"'],
    ["google", '"thoughtSignature"'],
  ])("%s gets its reasoning back whole", async (vendor, field) => {
    const replies = [
      { thinking: true, ...(vendor !== "openai" && { text: "First." }), ...calls("ls") },
      { thinking: true, ...calls("ls") },
    ];
    const { steps, tools, provider } = await agent(major, replies, { vendor });
    await steps(true, { tools: tools({ ls: () => "a.txt" }), providerOptions: { openai: { store: false } } });
    expect(refusals(provider)).toEqual([]);
    expect(provider.requests[2].raw.split(field).length - 1).toBeGreaterThanOrEqual(2);
    expect(provider.requests[2].raw).not.toMatch(/item_reference|skip_thought/);
  });

  test("output arrives before the provider has finished, and an abort ends the request", async () => {
    const { stream, provider, session } = await agent(major, [{ text: words(100), hold: gate().opened }]);
    const abort = new AbortController();
    const types = [];
    for await (const { type } of stream({ abortSignal: abort.signal }).fullStream) {
      types.push(type);
      if (type === "text-delta") abort.abort();
    }
    expect(types.at(-1)).toBe("abort");
    await vi.waitFor(async () => {
      expect(provider.requests).toMatchObject([{ disconnected: true }]);
      expect(await eventsOf(session, "model.responded")).toMatchObject([{ payload: { stopReason: "aborted" } }]);
    }, 20_000);
  });

  test("an error after output stays a part of the stream, and the request is not repeated", async () => {
    const { stream, provider } = await agent(major, [{ text: words(100), streamError: OVERLOADED }]);
    const types = [];
    for await (const { type } of stream().fullStream) types.push(type);
    expect(types).toEqual(expect.arrayContaining(["text-delta", "error"]));
    expect(provider.requests).toHaveLength(1);
  });
});

test("a stream whose error the Google provider skips is not taken for an answer", async () => {
  const streamError = { status: 503, body: { error: { code: 503, message: "Unwell.", status: "UNAVAILABLE" } } };
  const { steps, provider } = await agent(6, [{ streamError }], { vendor: "google" });
  expect([(await steps(true))[0].text, provider.requests.length]).toEqual(["Done.", 2]);
});

test("cancelling the model's stream aborts the request", async () => {
  const { model, provider } = await agent(6, [{ text: words(100), hold: gate().opened }]);
  const { stream } = await model.doStream({ prompt: [user([{ type: "text", text: "Go." }])] });
  await stream.cancel();
  await vi.waitFor(() => expect(provider.requests).toMatchObject([{ disconnected: true }]), 20_000);
});

test("a caller that sends only what is new says so, and the ledger supplies the rest", async () => {
  const { generate, provider } = await agent(7, [{ text: "One." }, { text: "Two." }], { history: "new" });
  await generate({ prompt: "First?" });
  await generate({ prompt: "Second?" });
  expect(provider.requests[1].text).toMatch(/First\?.*One\..*Second\?/s);
});

test.each([6, 7])("the model of AI SDK %i gets the caller's own objects", async (major) => {
  const { session } = await agent(major, []);
  const data = major === 6 ? png(4, 4).data : { type: "data", data: png(4, 4).data };
  const params = {
    prompt: [{ role: "system", content: "Be brief." }, user([{ type: "file", mediaType: "image/png", data }])],
    tools: [{ type: "function", name: "ls", inputSchema: { type: "object" } }],
    providerOptions: { vendor: { when: new Date(0), unset: undefined } },
    setting: () => "that JSON cannot hold",
  };
  const usage = { inputTokens: { total: 9 }, outputTokens: { total: 1 } };
  const result = { content: [{ type: "text", text: "Hi." }], finishReason: { unified: "stop" }, usage };
  const doGenerate = vi.fn(async (_options) => result);
  const model = { specificationVersion: `v${major - 3}`, provider: "vendor", modelId: "m", doGenerate };
  await ledgerMiddleware(session).wrapGenerate({ model, params, doGenerate });
  const [{ prompt, tools, abortSignal: _, ...others }] = doGenerate.mock.calls[0];
  expect(prompt.map((message) => params.prompt.indexOf(message))).toEqual([0, 1]);
  expect(tools.map((tool) => params.tools.indexOf(tool))).toEqual([0, -1]);
  expect(Object.keys(others).sort()).toEqual(["providerOptions", "setting"]);
  for (const name of Object.keys(others)) expect(others[name]).toBe(params[name]);
});

test.each([false, true])("history on the provider's server is forwarded untouched (streaming: %s)", async (streams) => {
  const { steps, tools, provider, store } = await agent(7, [], { vendor: "openai" });
  const providerOptions = { openai: { conversation: "conv_1" } };
  expect(await steps(streams, { providerOptions, tools: tools({ ls: {} }) })).toMatchObject([{ text: "Done." }]);
  expect(provider.requests).toMatchObject([{ body: { conversation: "conv_1" }, toolNames: ["ls"] }]);
  expect(await store.ledger.verify(undefined, { requests: true })).toMatchObject({ ok: true });
});

test("the SDK still retries a request that is forwarded untouched", async () => {
  const error = { status: 503, headers: { "retry-after-ms": "1" }, body: { error: { message: "Unwell." } } };
  const { generate, provider } = await agent(7, [{ error }], { vendor: "openai" });
  expect((await generate({ providerOptions: { openai: { conversation: "conv_1" } } })).text).toBe("Done.");
  expect(provider.requests).toHaveLength(2);
});

test("a token that an error repeats without its scheme stays out of the ledger", async () => {
  const error = {
    status: 401,
    body: { type: "error", error: { type: "authentication_error", message: "No t0ps3cret." } },
  };
  const { generate, session } = await agent(6, [{ error }]);
  await expect(generate({ headers: { Authorization: "Bearer t0ps3cret" } })).rejects.toThrow("No t0ps3cret");
  const [failure] = await eventsOf(session, "model.failed");
  expect(JSON.stringify(failure.payload)).toMatch(/No (?!t0ps3cret)/);
  expect(JSON.stringify(failure.payload)).not.toContain("t0ps3cret");
});

test("Claude reads each step's prefix from its cache", async () => {
  const { generate, tools, provider } = await agent(6, [calls("ls"), calls("ls")]);
  await generate({ prompt: words(6000), tools: tools({ ls: () => words(200) }) });
  const [first, second, third] = provider.requests.map(({ usage }) => usage);
  expect(second.cacheRead).toBeGreaterThan(first.input * 0.9);
  expect(third.cacheRead).toBeGreaterThan(second.cacheRead);
});

test("a caller's own cache markers are the only ones", async () => {
  const { generate, provider } = await agent(7, []);
  const cacheControl = { type: "ephemeral", ttl: "1h" };
  const marked = { ...user("One"), providerOptions: { anthropic: { cacheControl } } };
  await generate({ system: "Be brief.", messages: [marked, { role: "assistant", content: "Seen." }, user("Two")] });
  const [{ body, raw }] = provider.requests;
  expect(body.messages[0].content).toEqual([{ type: "text", text: "One", cache_control: cacheControl }]);
  expect(raw.match(/cache_control/g)).toHaveLength(1);
});

test("words on the way to a structured answer do not spoil it", async () => {
  const replies = [{ text: "Looking.", calls: [READ] }, { text: '{"n":1}' }];
  const { sdk, generate, tools } = await agent(7, replies, { vendor: "openai" });
  expect((await generate({ output: sdk.Output.json(), tools: tools({ ls: {} }) })).output).toEqual({ n: 1 });
});

test("nor do words that have waited too long for their round to be hidden, in a stream", async () => {
  const { sdk, session } = await agent(6, []);
  const finish = (unified) => ({
    type: "finish",
    finishReason: { unified },
    usage: { inputTokens: { total: 9 }, outputTokens: { total: 5 } },
  });
  const said = (delta) => [
    { type: "text-start", id: "0" },
    { type: "text-delta", id: "0", delta },
    { type: "text-end", id: "0" },
  ];
  const shown = gate();
  async function* looking() {
    yield* [
      { type: "reasoning-start", id: "r" },
      { type: "reasoning-delta", id: "r", delta: "Hm." },
      { type: "reasoning-end", id: "r" },
      ...said("Looking."),
    ];
    await shown.opened;
    yield* [
      { type: "tool-call", toolCallId: "c1", toolName: "Read", input: JSON.stringify(READ.input) },
      finish("tool-calls"),
    ];
  }
  const rounds = [looking(), [...said('{"n":1}'), finish("stop")]];
  const doStream = async () => ({ stream: rounds.shift() });
  const bare = { specificationVersion: "v3", provider: "vendor", modelId: "m", supportedUrls: {}, doStream };
  const result = sdk.streamText({
    model: sdk.wrapLanguageModel({ model: bare, middleware: ledgerMiddleware(session) }),
    prompt: "Go.",
    tools: { ls: { inputSchema: sdk.jsonSchema({ type: "object" }) } },
    output: sdk.Output.json(),
    onChunk: () => shown.open(),
  });
  expect(await result.output).toEqual({ n: 1 });
});

test("the example runs, and says so when it has no key", async () => {
  const provider = await startProvider({ script: inTurn(calls("listFiles"), { text: "A README." }) });
  onTestFinished(() => provider.close());
  const env = { ANTHROPIC_BASE_URL: `${provider.url}/v1`, RUNLEDGER_STORE: (await testStore()).dir };
  const example = (more) => run(process.execPath, ["examples/ai.mjs"], { env: { ...env, ...more } });
  expect((await example({ ANTHROPIC_API_KEY: "test" })).stdout).toBe("A README.\n");
  expect(agentRequests(provider)[1].text).toContain("README.md");
  await expect(example()).rejects.toMatchObject({ stderr: expect.stringContaining("ANTHROPIC_API_KEY") });
});

test("the middleware and the tools type-check against both majors", async () => {
  const flags = "--noEmit --strict --skipLibCheck --allowImportingTsExtensions --module nodenext --target esnext";
  const args = ["node_modules/typescript/bin/tsc", ...flags.split(" "), "test/adapters/ai-types.ts"];
  expect((await run(process.execPath, args).catch((error) => error)).stdout).toBe("");
});
