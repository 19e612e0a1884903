import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { assistant, hostedMcpTool, OpenAIProvider, Runner, run, Usage, user, webSearchTool } from "@openai/agents";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { ledgerModel, ledgerProvider } from "../../packages/adapters/src/openai-agents/index.ts";
import { refusals } from "../support/driver.ts";
import { eventsOf, gate, png, words } from "../support/harness.ts";
import { calling, inTurn, setUp, WAYS } from "./openai-agents-support.ts";

const read = { name: "Read", input: { ref: "ledger://search?q=Go" } };
const requestOf = (input, more = {}) => ({
  input,
  modelSettings: {},
  tools: [],
  handoffs: [],
  outputType: "text",
  tracing: false,
  ...more,
});

describe.each(WAYS)("the $api model (streaming: $stream)", (way) => {
  test("calls of Read are answered out of the caller's sight, and their usage is counted", async () => {
    const script = inTurn({ calls: [read] }, { calls: [read, ...calling(1).calls], text: "On it." });
    const { go, provider, runs, events } = await setUp({ ...way, script });
    const result = await go("Go.");
    expect(refusals(provider)).toEqual([]);
    expect([result.finalOutput, runs]).toEqual(["Done.", [1]]);
    expect(provider.requests[2].lastResults.map(({ name }) => name)).toEqual(["Read", "work"]);
    const raw = events.filter(({ type }) => type === "raw_model_stream_event").map(({ data }) => data);
    expect(JSON.stringify([result.history, result.rawResponses, raw])).not.toContain("ledger://search?q=Go");
    for (const type of ["response_started", "response_done"])
      expect(raw.filter((event) => event.type === type)).toHaveLength(way.stream ? 2 : 0);
    const inputTokens = provider.requests.reduce((sum, { usage }) => sum + usage.input, 0);
    expect(result.state.usage).toMatchObject({ requests: 3, inputTokens });
  });

  test("an overflow is recovered, and no refused body is sent again", async () => {
    let step = 0;
    const script = ({ toolNames }) => (toolNames.length > 0 && step < 8 ? calling(++step) : { text: "Done." });
    const work = { execute: ({ n }) => words(1000, `part${n}`) };
    const { go, provider, store } = await setUp({ ...way, script, work, window: 6000, refuseInStream: way.stream });
    expect((await go("Go.")).finalOutput).toBe("Done.");
    expect(new Set(provider.requests.flatMap(({ refusal }) => refusal?.kind ?? []))).toEqual(new Set(["window"]));
    expect(new Set(provider.requests.map(({ raw }) => raw)).size).toBe(provider.requests.length);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  });

  test("neither the client's retries nor the runner's multiply the attempts", async () => {
    const { go, provider, agentWith } = await setUp({ ...way, script: () => ({ error: { status: 503 } }) });
    const modelSettings = { retry: { maxRetries: 2, policy: () => ({ retry: true, delayMs: 1 }) } };
    await expect(go("Go.", agentWith({ modelSettings }))).rejects.toMatchObject({ status: 503 });
    expect(provider.requests).toHaveLength(3);
  });

  test("a model that shows none of the SDK's private fields is still recorded, guarded and recovered", async () => {
    const script = inTurn(
      { error: { status: 500, headers: { "x-should-retry": "true", "retry-after-ms": "1" }, body: {} } },
      calling(1),
    );
    const { session, bare, go, agentWith, runs, provider } = await setUp({ ...way, script });
    const hidden = {
      getResponse: ({ _internal, ...request }) => bare.getResponse(request),
      getStreamedResponse: ({ _internal, ...request }) => bare.getStreamedResponse(request),
    };
    expect((await go("Go.", agentWith({ model: ledgerModel(session, hidden) }))).finalOutput).toBe("Done.");
    expect(runs).toEqual([1]);
    expect(await eventsOf(session, "model.responded")).toHaveLength(2);
    expect(provider.requests.map(({ body }) => body.model)).toEqual(["gpt-5", "gpt-5", "gpt-5"]);
  });

  test("a handoff changes the instructions and tools, and structured output is kept", async () => {
    const script = inTurn({ calls: [{ name: "transfer_to_b", input: {} }] }, { text: '{"total":3}' });
    const { go, provider, agentWith, session } = await setUp({ ...way, script });
    const b = agentWith({ name: "b", instructions: "", tools: [], outputType: z.object({ total: z.number() }) });
    expect((await go("Go.", agentWith({ handoffs: [b] }))).finalOutput).toEqual({ total: 3 });
    const { toolNames, text, body, lastResults } = provider.requests[1];
    expect([toolNames, lastResults[0].text]).toEqual([[], '{"assistant":"b"}']);
    expect(text).not.toContain("Be brief.");
    expect(body.text?.format ?? body.response_format).toMatchObject({ type: "json_schema" });
    expect(await eventsOf(session, "context.rewound")).toEqual([]);
  });
});

describe.each(["responses", "chat"])("the %s model", (api) => {
  test("text arrives before the provider has finished, and an abort ends the request", async () => {
    const script = () => ({ text: words(100), hold: gate().opened });
    const { agentWith, provider, session } = await setUp({ api, script });
    const abort = new AbortController();
    const result = await run(agentWith(), "Go.", { stream: true, signal: abort.signal });
    let shown = "";
    for await (const text of result.toTextStream()) {
      shown += text;
      abort.abort();
    }
    await result.completed;
    expect(shown).not.toBe("");
    await vi.waitFor(() => expect(provider.requests[0].disconnected).toBe(true));
    const [{ payload }] = await eventsOf(session, "model.responded");
    expect(payload).toMatchObject({ stopReason: "aborted", content: [{ text: shown }] });
  });

  test("leaving a stream early ends the request and frees the session", async () => {
    const { model, provider, go } = await setUp({ api, script: inTurn({ text: words(100), hold: gate().opened }) });
    for await (const event of model.getStreamedResponse(requestOf("Go.")))
      if (event.type === "output_text_delta") break;
    await vi.waitFor(() => expect(provider.requests[0].disconnected).toBe(true));
    expect((await go("Again.")).finalOutput).toBe("Done.");
  });

  test("settings, unknown parameters and images reach the provider", async () => {
    const { go, agentWith, provider, session } = await setUp({ api });
    const image = `data:image/png;base64,${png(8, 8).data.toString("base64")}`;
    const cap = api === "chat" ? { providerData: { user: "someone", max_completion_tokens: 900 } } : { maxTokens: 900 };
    const modelSettings = { reasoning: { effort: "high" }, providerData: { user: "someone" }, ...cap };
    await go([{ role: "user", content: [{ type: "input_image", image }] }], agentWith({ modelSettings }));
    const [{ body, raw }] = provider.requests;
    expect(raw).toContain(image);
    expect(body).toMatchObject(
      api === "chat"
        ? { user: "someone", max_completion_tokens: 900, reasoning_effort: "high" }
        : { user: "someone", max_output_tokens: 900, reasoning: { effort: "high" } },
    );
    expect(await eventsOf(session, "model.responded")).toMatchObject([{ payload: { origin: { model: "gpt-5" } } }]);
  });
});

test("the whole history is recorded once, and an edit is a rewind", async () => {
  const { go, provider, session } = await setUp({ script: inTurn({ thinking: true, ...calling(1) }) });
  const { history } = await go("First.");
  await go([...history, { role: "user", content: "Second." }]);
  expect(await eventsOf(session, "user.message", "context.rewound")).toHaveLength(2);
  await go([...history, { role: "user", content: "Other." }]);
  expect(provider.requests.at(-1).text.match(/First|Second|Other|result 1/g)).toEqual(["First", "result 1", "Other"]);
  expect(await eventsOf(session, "context.rewound")).toHaveLength(1);
});

test.each(WAYS)('with history "new" the ledger supplies earlier runs ($api, streaming: $stream)', async (way) => {
  const script = inTurn({ thinking: true, ...calling(1) }, { text: "A." }, calling(2));
  const { go, provider, session } = await setUp({ ...way, history: "new", script });
  const { history } = await go("First.");
  await go("Second.");
  const { text, body } = provider.requests.at(-1);
  expect(text.match(/First|Second|A\.|result \d/g)).toEqual(["First", "result 1", "A.", "Second", "result 2"]);
  if (way.api === "responses") expect(body.input[1]).toMatchObject({ type: "reasoning", id: history[1].id });
  expect([refusals(provider), await eventsOf(session, "context.rewound")]).toEqual([[], []]);
});

test("the wrapped model gets the caller's own items, tools and settings", async () => {
  const { session, plain } = await setUp();
  const getResponse = vi.fn(async (_request) => ({ usage: new Usage(), output: [assistant("Done.")] }));
  const call = { type: "function_call", callId: "c", name: "work", arguments: "{}", providerData: { a: 1 } };
  const input = [user("Go."), call, { type: "function_call_result", callId: "c", name: "work", output: "ok" }];
  const handoffs = [{ toolName: "transfer", toolDescription: "", inputJsonSchema: { type: "object" } }];
  const request = requestOf(input, { tools: [plain], handoffs, modelSettings: { temperature: 0 } });
  await ledgerModel(session, { getResponse }).getResponse(request);
  const [got] = getResponse.mock.lastCall;
  const parts = (each) => [...each.input, each.tools[0], ...each.handoffs, each.modelSettings];
  expect(parts(got).map((part) => parts(request).indexOf(part))).toEqual([0, 1, 2, 3, 4, 5]);
  expect(got.tools.map(({ name }) => name)).toEqual(["work", "Read"]);
});

describe.each([false, true])("what cannot be fitted (streaming: %s)", (stream) => {
  const tools = [{ type: "web_search" }];
  test.each([
    ["previous_response_id", {}, { previousResponseId: true }],
    ["conversation", {}, { conversationId: "conv_0" }],
    ["providerData.tools", { modelSettings: { providerData: { tools } } }, {}],
  ])("a run with %s is forwarded untouched, and recorded", async (reason, config, options) => {
    const play = async (wrapped) => {
      const world = await setUp({ stream, wrapped, script: inTurn({ text: "Hi." }, calling(1)) });
      const { lastResponseId } = await world.go("Hello.", world.agentWith({ model: world.bare }));
      const previousResponseId = options.previousResponseId && lastResponseId;
      const result = await world.go("Go.", world.agentWith(config), { ...options, previousResponseId });
      // Each provider puts its own number in the ids that it makes.
      return { ...world, result, bodies: world.provider.requests.map(({ raw }) => raw.replaceAll(/_\d+x/g, "_")) };
    };
    const { bodies, session, runs, result, store, positionOf } = await play(true);
    expect(bodies).toEqual((await play(false)).bodies);
    expect([runs, positionOf(result).thread]).toEqual([[1], "main"]);
    const requested = await eventsOf(session, "model.requested");
    expect(requested.map(({ payload }) => payload.unfitted.reason)).toEqual([reason, reason]);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  });
});

test("hosted tools and headers reach the provider, and their secrets stay out of the ledger", async () => {
  const { go, agentWith, provider, session } = await setUp();
  const mcp = hostedMcpTool({ serverLabel: "docs", serverUrl: `${provider.url}/mcp`, headers: { key: "secret-one" } });
  const modelSettings = { providerData: { extraHeaders: { "x-team": "secret-two" } } };
  await go("Go.", agentWith({ tools: [webSearchTool(), mcp], modelSettings }));
  const [{ body, headers }] = provider.requests;
  expect(body.tools).toMatchObject([{ type: "web_search" }, { headers: { key: "secret-one" } }]);
  expect(headers["x-team"]).toBe("secret-two");
  expect(JSON.stringify(await eventsOf(session))).not.toContain("secret-");
});

test.each(["responses", "chat"])(
  "a %s summary request has no tools or output schema, and streams as the run does",
  async (api) => {
    const script = ({ toolNames }) => ({
      text: toolNames.length > 0 ? JSON.stringify({ a: words(900) }) : "A summary.",
    });
    const { go, agentWith, provider, session } = await setUp({ api, stream: true, script, history: "new" });
    await session.configure({ window: 5000 });
    for (let turn = 0; turn < 6; turn++)
      await go(`Turn ${turn}.`, agentWith({ outputType: z.object({ a: z.string() }) }));
    const summary = provider.requests.find(({ toolNames }) => toolNames.length === 0);
    expect(summary).toMatchObject({ stream: true, purpose: api === "chat" ? undefined : "summary" });
    expect(summary.raw).not.toContain("json_schema");
    expect(provider.requests.at(-1).text).toContain("A summary.");
    expect(refusals(provider)).toEqual([]);
  },
);

test("every kind of item comes back to the Responses model as it would without the ledger", async () => {
  const { bare, model } = await setUp({ history: "new" });
  const image = `data:image/png;base64,${png(8, 8).data.toString("base64")}`;
  const done = { status: "completed" };
  const items = [
    { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "Hm." }], encrypted_content: "abc" },
    { type: "web_search_call", id: "ws_1", ...done, action: { type: "search", query: "q" } },
    { type: "image_generation_call", id: "ig_1", ...done, result: "aGk=" },
    { type: "mcp_call", id: "mcp_1", name: "f", arguments: "{}", server_label: "docs", output: "found" },
    {
      type: "message",
      id: "msg_1",
      role: "assistant",
      ...done,
      phase: "commentary",
      content: [{ type: "output_text", text: "So.", annotations: [] }],
    },
    { type: "shell_call", id: "sh_1", call_id: "c1", ...done, action: { commands: ["ls"], timeout_ms: 5 } },
    { type: "apply_patch_call", id: "ap_1", call_id: "c2", ...done, operation: { type: "delete_file", path: "a" } },
    {
      type: "computer_call",
      id: "cu_1",
      call_id: "c3",
      ...done,
      action: { type: "screenshot" },
      pending_safety_checks: [],
    },
  ];
  const outputs = [
    {
      type: "shell_call_output",
      callId: "c1",
      output: [{ stdout: "a", stderr: "", outcome: { type: "exit", exitCode: 2 } }],
    },
    { type: "apply_patch_call_output", callId: "c2", ...done, output: "gone" },
    { type: "computer_call_result", callId: "c3", output: { type: "computer_screenshot", data: image } },
  ];
  const file = { type: "input_file", file: "data:application/pdf;base64,JVBERi0xLjQ=", filename: "a.pdf" };
  const asking = { role: "user", content: [file, { type: "input_image", image: { id: "file-1" } }] };
  const answer = bare._convertResponseOutputItems(items);
  const getResponse = vi.spyOn(bare, "getResponse").mockResolvedValue({ usage: new Usage(), output: answer });
  await model.getResponse(requestOf([asking]));
  const whole = requestOf([asking, ...answer, ...outputs]);
  getResponse.mockResolvedValue({ usage: new Usage(), output: [assistant("Done.")] });
  await model.getResponse(whole);
  await model.getResponse(requestOf("More."));
  const wire = (request) => bare._buildResponsesCreateRequest(request, false).requestData.input;
  expect(wire(getResponse.mock.lastCall[0]).slice(0, -2)).toEqual(wire(whole));
});

test("another API's signatures on reasoning and on calls go back to its model", async () => {
  const { session } = await setUp();
  const output = [
    {
      type: "reasoning",
      content: [],
      rawContent: [{ type: "reasoning_text", text: "Hm." }],
      providerData: { signature: "one" },
    },
    {
      type: "function_call",
      callId: "c",
      name: "f",
      arguments: "{}",
      providerData: { extra_content: { signature: "two" } },
    },
  ];
  const getResponse = vi.fn(async (_request) => ({ usage: new Usage(), output }));
  const model = ledgerModel(session, { getResponse }, { history: "new" });
  const settings = { modelSettings: { store: false } };
  await model.getResponse(requestOf("Go.", settings));
  await model.getResponse(
    requestOf([{ type: "function_call_result", callId: "c", name: "f", output: "ok" }], settings),
  );
  expect(getResponse.mock.lastCall[0].input.slice(1, 3)).toEqual(output);
});

test("the example runs against a provider, and asks for a key when it has none", async () => {
  const { provider, store } = await setUp({ script: inTurn({ calls: [{ name: "list_files", input: {} }] }) });
  const env = { ...process.env, OPENAI_BASE_URL: `${provider.url}/v1`, RUNLEDGER_STORE: store.dir };
  const example = (key) =>
    promisify(execFile)(process.execPath, ["examples/openai-agents.mjs"], { env: { ...env, OPENAI_API_KEY: key } });
  expect((await example("test")).stdout).toBe("Done.\n");
  expect(provider.requests[1].lastResults[0].text).toContain("package.json");
  expect(provider.requests[0].body.model).toBe("gpt-5-mini");
  await expect(example("")).rejects.toMatchObject({ stderr: expect.stringContaining("OPENAI_API_KEY") });
});

test("the provider wrapper keeps the default settings of a model's name", async () => {
  const { provider, session, agentWith } = await setUp();
  const bare = new OpenAIProvider({ baseURL: `${provider.url}/v1`, apiKey: "test" });
  for (const modelProvider of [bare, ledgerProvider(session, bare)])
    await new Runner({ modelProvider }).run(agentWith({ model: "gpt-5", tools: [] }), "Go.");
  const [without, wrapped] = provider.requests.map(({ body: { tools: _tools, input: _input, ...params } }) => params);
  expect(without.reasoning).toBeDefined();
  expect(wrapped).toEqual(without);
});
