// Spans of `callModel` and `runTool`, through the real SDK and its OTLP exporter.
import { context, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { AlwaysOffSampler } from "@opentelemetry/sdk-trace-node";
import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { openLedger } from "@runledger/runtime";
import { describe, expect, test } from "vitest";
import { failingStore } from "../adapters/ai-support.ts";
import { scratch } from "../ledger/support.ts";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn, PARAMS, sendTo } from "../support/driver.ts";
import { DIALECTS, eventsOf, gate, say, testSession, words, work } from "../support/harness.ts";
import { expectExportToAgree, startTracing, tokensBilled, tokensIn, toolsIn, valuesOf } from "./support.ts";

const TOOLS = [{ name: "ls", parameters: { type: "object", properties: {} } }];
const LS = { calls: [{ name: "ls", input: { path: "." }, id: "call_1" }] };
const refusal = (status, message) => ({ error: { status, body: { error: { message } } } });

async function setUp(replies = [], { settings = {}, limits = {}, ...storeOptions } = {}) {
  const { store, session } = await testSession({ tools: TOOLS, ...settings }, storeOptions);
  await say(session, "List the files.");
  return { store, session, provider: createProvider({ script: inTurn(...replies), ...limits }) };
}

async function turnWithTool(session, provider, dialect = "openai-chat", options = {}) {
  const { calls } = await ask(session, provider, dialect, options);
  await session.runTool(calls[0], () => "a.ts");
  return ask(session, provider, dialect, options);
}

const tracesOf = async (session) =>
  (await eventsOf(session, "model.requested", "tool.started")).map(({ payload }) => payload.trace);

test("a span names the version of the model that answered", async () => {
  const tracing = await startTracing();
  const { session } = await setUp();
  const answer = { model: "gpt-5.2-2025-12-11", choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] };
  await session.callModel("openai-chat", () => answer, { params: { model: "gpt-5.2" } });
  const attributes = { "gen_ai.request.model": "gpt-5.2", "gen_ai.response.model": "gpt-5.2-2025-12-11" };
  expect(await tracing.spans()).toMatchObject([{ attributes }]);
});

test("a request and a tool have the conventions' spans under the caller's, and their events have the ids", async () => {
  const tracing = await startTracing();
  const usage = { input: 900, cacheRead: 600, cacheWrite: 200, output: 30 };
  const { session, provider } = await setUp([{ ...LS, usage }]);
  const params = { model: "claude-sonnet-4-5", temperature: 0.5, top_k: 5 };
  const parent = await tracing.under(() => turnWithTool(session, provider, "anthropic", { params }));

  const spans = await tracing.spans();
  const inSession = { "gen_ai.conversation.id": "s", "runledger.session": "s" };
  expect(spans).toMatchObject([
    { ...parent, name: "chat claude-sonnet-4-5", kind: 3, status: { code: 0 } },
    { ...parent, name: "execute_tool ls", kind: 1, status: { code: 0 } },
    { ...parent, name: "chat claude-sonnet-4-5" },
  ]);
  expect(spans[0].attributes).toEqual({
    ...inSession,
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "anthropic",
    "gen_ai.request.model": "claude-sonnet-4-5",
    "gen_ai.request.max_tokens": 1000,
    "gen_ai.request.temperature": 0.5,
    "gen_ai.request.top_k": 5,
    "gen_ai.response.model": "claude-sonnet-4-5",
    "gen_ai.response.id": provider.requests[0].response.id,
    "gen_ai.response.finish_reasons": ["tool_call"],
    // Anthropic itself reports 100, without the cached ones.
    "gen_ai.usage.input_tokens": 900,
    "gen_ai.usage.cache_read.input_tokens": 600,
    "gen_ai.usage.cache_write.input_tokens": 200,
    "gen_ai.usage.output_tokens": 30,
    "runledger.seq": 4,
    "runledger.outcome_seq": 5,
    "runledger.purpose": "agent",
  });
  expect(spans[1].attributes).toEqual({
    ...inSession,
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "ls",
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.id": "call_1",
    "runledger.seq": 6,
    "runledger.outcome_seq": 7,
    "runledger.tool.outcome": "ok",
  });
  expect(await tracesOf(session)).toEqual(spans.map(({ spanId }) => ({ ...parent, spanId })));
});

test.each(DIALECTS.flatMap((dialect) => [false, true].map((stream) => ({ dialect, stream }))))(
  "the spans of $dialect (streamed: $stream) use the conventions' names, and agree with the provider and an export",
  async ({ dialect, stream }) => {
    const tracing = await startTracing();
    const telemetry = { content: true };
    const { store, session, provider } = await setUp([LS], { telemetry, settings: { system: "Be brief." } });
    const params = dialect === "openai-chat" && stream ? { stream_options: { include_usage: true } } : {};
    await turnWithTool(session, provider, dialect, { stream, params, onEvent: stream ? () => {} : undefined });

    const spans = await tracing.spans();
    expect(spans).toHaveLength(3);
    expect(tokensIn(spans)).toEqual(tokensBilled(provider));
    const known = (prefix) =>
      Object.entries(conventions).flatMap(([name, value]) => (name.startsWith(prefix) ? value : []));
    const keys = spans.flatMap(({ attributes }) => Object.keys(attributes));
    // The package still has this one's earlier name. Anthropic's client checks the present one, among the adapters' tests.
    expect([...known("ATTR_"), "gen_ai.usage.cache_write.input_tokens"]).toEqual(
      expect.arrayContaining(keys.filter((key) => !key.startsWith("runledger."))),
    );
    expect(known("GEN_AI_OPERATION_NAME_")).toEqual(expect.arrayContaining(valuesOf(spans, "gen_ai.operation.name")));
    expect(dialect === "ai-sdk" ? ["unknown"] : known("GEN_AI_PROVIDER_NAME_")).toContain(
      spans[0].attributes["gen_ai.provider.name"],
    );
    await expectExportToAgree(spans, store.ledger, "s", telemetry);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  },
);

describe("requests", () => {
  test("each retry has a span, with the kind of its failure and without its message", async () => {
    const tracing = await startTracing();
    const { store, session, provider } = await setUp([refusal(429, "Slow down, Ada."), refusal(503, "Sorry, Ada.")]);
    const parent = await tracing.under(() => ask(session, provider));

    const spans = await tracing.spans();
    expect(spans).toMatchObject([2, 2, 0].map((code) => ({ ...parent, status: { code } })));
    expect(valuesOf(spans, "error.type")).toEqual(["throttled", "unavailable", undefined]);
    expect(valuesOf(spans, "http.response.status_code")).toEqual([429, 503, undefined]);
    expect(JSON.stringify(spans)).not.toContain("Ada");
    await expectExportToAgree(spans, store.ledger);
  });

  test("a failure of no known kind is named by its status", async () => {
    const tracing = await startTracing();
    const { session, provider } = await setUp([refusal(401, "Bad key.")]);
    await expect(ask(session, provider)).rejects.toThrow("Bad key.");
    expect(valuesOf(await tracing.spans(), "error.type")).toEqual(["401"]);
  });

  test("a stream that is aborted has one failed span, with the usage that it had reported", async () => {
    const tracing = await startTracing();
    const { store, session, provider } = await setUp([{ text: words(200) }]);
    const stop = new AbortController();
    const options = { stream: true, signal: stop.signal, onEvent: () => stop.abort() };
    await expect(ask(session, provider, "anthropic", options)).rejects.toThrow();

    const spans = await tracing.spans();
    expect(spans).toMatchObject([{ status: { code: 2 }, attributes: { "error.type": "aborted" } }]);
    expect(tokensIn(spans).input).toBe(provider.requests[0].tokens);
    await expectExportToAgree(spans, store.ledger);
  });

  test("an overflow, the summary that it takes and the request that passes are all under the caller's span", async () => {
    const tracing = await startTracing();
    const telemetry = { content: true };
    const { store, session, provider } = await setUp([], { telemetry });
    for (let turn = 0; turn < 10; turn++) {
      await ask(session, provider);
      await say(session, words(900, `question${turn}`));
    }
    provider.options.window = 6000;
    const parent = await tracing.under(() => ask(session, provider));
    await store.summarised();

    const spans = await tracing.spans();
    expect(spans.slice(10)).toMatchObject(provider.requests.slice(10).map(() => parent));
    expect(spans[10].attributes["error.type"]).toBe("overflow");
    expect(valuesOf(spans, "runledger.purpose")).toEqual(provider.requests.map(({ purpose }) => purpose ?? "agent"));
    expect(valuesOf(spans, "runledger.purpose")).toContain("summary");
    expect(tokensIn(spans)).toEqual(tokensBilled(provider));
    await expectExportToAgree(spans, store.ledger, "s", telemetry);
  });

  test("a summary in the background is under the span of the call that began it, though that has ended", async () => {
    const tracing = await startTracing();
    const summary = gate();
    const script = ({ purpose }) =>
      purpose === "summary" ? { text: "Notes.", hold: summary.opened } : { text: words(500) };
    const { store, session, provider } = await setUp([], { settings: { window: 12_000 }, limits: { script } });
    let parent = {};
    for (let turn = 0; turn < 20 && !provider.requests.some(({ purpose }) => purpose); turn++) {
      await say(session, words(500, `question${turn}`));
      parent = await tracing.under(() => ask(session, provider));
      await tracing.spans();
    }
    summary.open();
    await store.summarised();

    expect(await eventsOf(session, "summary.prepared")).toHaveLength(1);
    const spans = await tracing.spans();
    expect(spans.at(-1)).toMatchObject({ ...parent, attributes: { "runledger.purpose": "summary" } });
    expect(tokensIn(spans)).toEqual(tokensBilled(provider));
    await expectExportToAgree(spans, store.ledger);
  });

  test("a request that loses a race to the ledger still has one span", async () => {
    const { session, provider } = await setUp();
    let raced = null;
    const onStart = () => {
      raced ??= session.append([{ type: "custom", payload: { name: "note" } }]);
    };
    const tracing = await startTracing({ processors: [{ onStart, onEnd() {} }] });
    await ask(session, provider);

    const spans = await tracing.spans();
    expect(valuesOf(spans, "runledger.seq")).toEqual([(await raced).seq + 1]);
    expect(await tracesOf(session)).toMatchObject([{ spanId: spans[0].spanId }]);
  });

  test("an answer that cannot be stored has a failed span with what it cost", async () => {
    const tracing = await startTracing();
    const { session, provider } = await setUp(
      [],
      failingStore((types) => types.includes("model.responded")),
    );
    await expect(ask(session, provider)).rejects.toThrow("disk full");

    const spans = await tracing.spans();
    expect(spans).toMatchObject([{ status: { code: 2 }, attributes: { "runledger.seq": 4 } }]);
    expect(tokensIn(spans)).toEqual(tokensBilled(provider));
  });

  test("`send` runs under the request's span, and `onEvent` under the caller's", async () => {
    const tracing = await startTracing();
    const { session, provider } = await setUp();
    const active = { send: new Set(), onEvent: new Set() };
    const note = (where) => void active[where].add(trace.getActiveSpan().spanContext().spanId);
    const send = (body, info) => note("send") ?? sendTo(provider, "anthropic", { stream: true })(body, info);
    const options = { params: { ...PARAMS.anthropic, stream: true }, onEvent: () => note("onEvent") };
    const { parentSpanId } = await tracing.under(() => session.callModel("anthropic", send, options));

    const [{ spanId }] = await tracing.spans();
    expect(active).toEqual({ send: new Set([spanId]), onEvent: new Set([parentSpanId]) });
  });

  test("rendering, fitting and appending make no span", async () => {
    const tracing = await startTracing();
    const { session } = await setUp([], { settings: { window: 4000 } });
    await tracing.under(async () => {
      await work(session, 8, 800);
      await session.context("anthropic", { params: PARAMS.anthropic });
    });
    expect(await tracing.spans()).toEqual([]);
    expect(JSON.stringify(await eventsOf(session))).not.toContain("traceId");
  });
});

describe("tools", () => {
  test("a tool that throws or times out has a failed span, and a late result adds none", async () => {
    const tracing = await startTracing();
    const { store, session, provider } = await setUp([{ calls: [1, 2].map((n) => ({ name: "ls", input: { n } })) }]);
    const { calls } = await ask(session, provider);
    await session.runTool(calls[0], () => Promise.reject(new Error("No file of Ada's.")));
    const late = gate();
    await session.runTool(calls[1], () => late.opened, { timeoutMs: 1 });
    late.open("a.ts");
    await expect.poll(async () => (await eventsOf(session, "tool.finished")).length).toBe(3);

    const spans = await tracing.spans();
    expect(valuesOf(toolsIn(spans), "error.type")).toEqual(["tool_error", "unknown_outcome"]);
    expect(JSON.stringify(spans)).not.toContain("Ada");
    await expectExportToAgree(spans, store.ledger);
  });

  test("a call that is over, reused, waiting or denied runs nothing, and has no span", async () => {
    const tracing = await startTracing();
    const other = { calls: [{ name: "ls", input: { path: "/" } }] };
    const { store, session, provider } = await setUp([LS, LS, other]);
    const prompt = session.seq;
    const [first] = (await ask(session, provider)).calls;
    await Promise.all([1, 2].map(() => session.runTool(first, () => "a.ts")));
    expect(await session.runTool(first, () => "b.ts")).toMatchObject({ ran: false });
    await session.rewind(prompt);
    const [again] = (await ask(session, provider)).calls;
    expect(await session.runTool(again, () => "b.ts")).toMatchObject({ reused: { eventId: first.eventId } });
    const [guarded] = (await ask(session, provider)).calls;
    expect(await session.runTool(guarded, () => "", { approval: true })).toMatchObject({ outcome: "pending" });
    expect(await session.runTool(guarded, () => "", { approval: () => false })).toMatchObject({ outcome: "not-run" });

    const spans = await tracing.spans();
    expect(toolsIn(spans)).toHaveLength(1);
    await expectExportToAgree(spans, store.ledger);
  });

  test("a repeatable tool that runs again has a span for each run", async () => {
    const tracing = await startTracing();
    const { store, session, provider } = await setUp([LS]);
    const [call] = (await ask(session, provider)).calls;
    await session.runTool(call, () => gate().opened, { timeoutMs: 1 });
    await session.runTool(call, () => "a.ts", { repeatable: true });

    const spans = await tracing.spans();
    expect(valuesOf(toolsIn(spans), "runledger.tool.outcome")).toEqual(["unknown", "ok"]);
    await expectExportToAgree(spans, store.ledger);
  });

  test("a subagent's requests are under the span of the tool that runs it", async () => {
    const tracing = await startTracing();
    const { store, session, provider } = await setUp([LS]);
    const [call] = (await ask(session, provider)).calls;
    await session.runTool(call, async () => {
      const child = await store.ledger.session("child", { spawnedBy: { session: "s", call } });
      await say(child, "Look.");
      return (await ask(child, provider)).text;
    });

    const spans = await tracing.spans();
    const [, inner, { traceId, spanId }] = spans;
    expect(inner).toMatchObject({ traceId, parentSpanId: spanId, attributes: { "runledger.session": "child" } });
    await expectExportToAgree(spans, store.ledger);
  });
});

test("callers that share a ledger, a queue and a commit never get each other's parent", async () => {
  const tracing = await startTracing();
  const calls = Array.from({ length: 8 }, (_, n) => ({ name: "ls", input: { n }, id: `call_${n}` }));
  const { store, provider } = await setUp([], { limits: { script: () => ({ calls }) } });
  const expected = {};
  const names = Array.from({ length: 8 }, (_, n) => `user-${n}`);
  await Promise.all(
    names.map(async (name) => {
      const session = await store.ledger.session(name, { tools: TOOLS });
      await say(session, "Go.");
      let answer = null;
      expected[`${name} request`] = await tracing.under(async () => {
        answer = await ask(session, provider);
      });
      await Promise.all(
        answer.calls.map(async (call) => {
          expected[`${name} ${call.id}`] = await tracing.under(() => session.runTool(call, () => call.id));
        }),
      );
    }),
  );

  const found = (await tracing.spans()).map(({ attributes, traceId, parentSpanId }) => [
    `${attributes["runledger.session"]} ${attributes["gen_ai.tool.call.id"] ?? "request"}`,
    { traceId, parentSpanId },
  ]);
  expect(found).toHaveLength(8 * 9);
  expect(Object.fromEntries(found)).toEqual(expected);
});

describe("the ledger", () => {
  test("with no SDK, events have no trace, and an SDK that comes later is used", async () => {
    const { store, session, provider } = await setUp([LS]);
    await turnWithTool(session, provider);
    expect(JSON.stringify(await eventsOf(session))).not.toContain("trace");

    const tracing = await startTracing();
    await say(session, "More.");
    await ask(session, provider);
    expect(await tracing.spans()).toHaveLength(1);
    expect(store.notices.filter(({ code }) => code.startsWith("tracing"))).toEqual([]);
  });

  test("`telemetry: false` makes no span and records no trace", async () => {
    const tracing = await startTracing();
    const { session, provider } = await setUp([LS], { telemetry: false });
    await tracing.under(() => turnWithTool(session, provider));
    expect(await tracing.spans()).toEqual([]);
    expect(await tracesOf(session)).toEqual([undefined, undefined, undefined]);
  });

  test("a span that is not sampled still has its ids recorded", async () => {
    const tracing = await startTracing({ sampler: new AlwaysOffSampler() });
    const { session, provider } = await setUp();
    const parent = await tracing.under(() => ask(session, provider));
    expect(await tracing.spans()).toEqual([]);
    expect(await tracesOf(session)).toMatchObject([parent]);
  });

  test("the ids outlast an erasure", async () => {
    const tracing = await startTracing();
    const { store, session, provider } = await setUp([LS]);
    await tracing.under(() => turnWithTool(session, provider));
    const before = await tracesOf(session);
    await store.ledger.erase("s", 3);

    expect(await eventsOf(session, "model.requested")).toMatchObject([{ erased: true }, { erased: true }]);
    expect(await tracesOf(session)).toEqual(before);
    expect(await store.ledger.verify("s")).toMatchObject({ ok: true });
  });

  test("a batch that is repeated in another trace is a repeat, and a malformed id is refused", async () => {
    const { session, provider } = await setUp([LS]);
    const [{ eventId, index }] = (await ask(session, provider)).calls;
    const start = (digit, more = {}) => {
      const payload = { call: { eventId, index }, trace: { traceId: digit.repeat(32) }, ...more };
      return session.append([{ type: "tool.started", payload }], { idempotencyKey: "start" });
    };
    await expect(start("0")).rejects.toMatchObject({ code: "invalid_event", path: "events[0].payload.trace.traceId" });
    const first = await start("a");
    expect(await start("b")).toEqual({ ...first, repeated: true });
    await expect(start("a", { name: "rm" })).rejects.toMatchObject({ code: "idempotency_mismatch" });
  });

  test.each([
    [true, /telemetry.*false or an object/],
    [{ content: "yes" }, /telemetry\.content/],
    [{ contents: true }, /contents/],
  ])("the option %j is refused", async (telemetry, message) => {
    await expect(openLedger(scratch(), { telemetry })).rejects.toThrow(message);
  });
});

describe("a tracer that throws fails no call, and is reported", () => {
  const broken = () => {
    throw new Error("The tracer is broken.");
  };
  const breaking = (method) => ({
    processors: [{ onStart: (span) => Object.assign(span, { [method]: broken }), onEnd() {} }],
  });
  const manager = (run) => () => {
    context.disable();
    context.setGlobalContextManager({ active: () => ROOT_CONTEXT, with: run, disable() {} });
  };
  test.each([
    ["at the start", { processors: [{ onStart: broken, onEnd() {} }] }],
    ["at the end", { processors: [{ onStart() {}, onEnd: broken }] }],
    ["for its ids", breaking("spanContext")],
    ["for attributes", breaking("setAttributes")],
    ["when asked whether it records", breaking("isRecording")],
    ["before it runs the work", {}, manager(broken)],
    ["after it has run the work", {}, manager((_, run) => broken(run()))],
  ])("%s", async (_, config, prepare = () => {}) => {
    await startTracing(config);
    prepare();
    const { store, session, provider } = await setUp([LS], { telemetry: { content: true } });
    const { calls } = await ask(session, provider);
    let runs = 0;
    expect(await session.runTool(calls[0], () => `run ${++runs}`)).toMatchObject({ outcome: "ok", text: "run 1" });

    expect([runs, provider.requests.length]).toEqual([1, 1]);
    expect(store.notices.filter(({ code }) => code === "tracing-failed")).toMatchObject([{ level: "warning" }]);
  });
});
