import { randomBytes } from "node:crypto";
import { Server } from "node:http";
import { context, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { READ } from "../adapters/ai-support.ts";
import { startProvider } from "../provider/index.ts";
import { testServer } from "../server/support.ts";
import { inTurn } from "../support/driver.ts";
import { eventsOf } from "../support/harness.ts";
import { expectExportToAgree, exported, startTracing, tokensBilled, tokensIn } from "./support.ts";

const newCaller = () => ({ traceId: randomBytes(16).toString("hex"), parentSpanId: randomBytes(8).toString("hex") });
const headerOf = ({ traceId, parentSpanId }, flags = "01") => `00-${traceId}-${parentSpanId}-${flags}`;

async function setUp(replies = [], options = {}) {
  const provider = await startProvider({ script: inTurn(...replies) });
  onTestFinished(() => provider.close());
  const { url, ledger } = await testServer({ upstream: new URL(provider.url), ...options });
  const post = async (headers, { id = "s", ...more } = {}) => {
    const tools = [{ name: "ls", input_schema: { type: "object" } }];
    const body = { model: "claude-opus-5-5", max_tokens: 100, tools, messages: [{ role: "user", content: "Go." }] };
    const init = {
      method: "POST",
      headers: { "x-api-key": "test", ...headers },
      body: JSON.stringify({ ...body, ...more }),
    };
    const reply = await fetch(`${url}/s/${id}/v1/messages`, init);
    expect(reply.status, await reply.text()).toBe(200);
  };
  const traces = async () =>
    (await eventsOf(await ledger.session("s"), "model.requested", "tool.started")).map(({ payload }) => payload.trace);
  return { provider, ledger, post, traces };
}

test.each([false, true])("spans are under the caller's traceparent (streamed: %s)", async (stream) => {
  const tracing = await startTracing();
  const { provider, ledger, post } = await setUp([{ calls: [READ] }]);
  const caller = newCaller();
  await post({ traceparent: headerOf(caller), tracestate: "vendor=1" }, { stream });

  const spans = await tracing.spans();
  expect(spans).toMatchObject(Array(3).fill({ ...caller, traceState: "vendor=1" }));
  expect(tokensIn(spans)).toEqual(tokensBilled(provider));
  expect(provider.requests[0].headers.traceparent).toBe(headerOf(caller));
  await expectExportToAgree(spans, ledger);
});

test("callers at the same time, and one without the header after them, never get another's parent", async () => {
  const tracing = await startTracing();
  const { post } = await setUp();
  const callers = Array.from({ length: 12 }, newCaller);
  await Promise.all(
    callers.map((caller, n) => post({ traceparent: headerOf(caller) }, { id: `s${n % 3}`, max_tokens: n + 10 })),
  );
  await post({}, { max_tokens: 100 });

  const capOf = ({ attributes }) => attributes["gen_ai.request.max_tokens"];
  const spans = (await tracing.spans()).toSorted((a, b) => capOf(a) - capOf(b));
  expect(spans.slice(0, -1)).toMatchObject(callers);
  expect(spans.at(-1).parentSpanId).toBeUndefined();
});

test("a caller's decision not to sample holds", async () => {
  const tracing = await startTracing();
  const { post, traces } = await setUp();
  const caller = newCaller();
  await post({ traceparent: headerOf(caller, "00") });
  expect(await tracing.spans()).toEqual([]);
  expect(await traces()).toMatchObject([caller]);
});

test("an instrumented server's own span comes between the caller's and ours", async () => {
  const tracing = await startTracing();
  const { post } = await setUp();
  const caller = newCaller();
  const own = { traceId: caller.traceId, spanId: "c".repeat(16), traceFlags: 1 };
  const { emit } = Server.prototype;
  // This is how the HTTP instrumentation makes its span the active one.
  const instrumented = vi.spyOn(Server.prototype, "emit").mockImplementation(function (...event) {
    return context.with(trace.setSpanContext(ROOT_CONTEXT, own), () => emit.apply(this, event));
  });
  await post({ traceparent: headerOf(caller) }).finally(() => instrumented.mockRestore());
  expect(await tracing.spans()).toMatchObject([{ traceId: caller.traceId, parentSpanId: own.spanId }]);
});

test("a server with no SDK records the caller's ids, so that an export joins the caller's trace", async () => {
  const { provider, ledger, post, traces } = await setUp([{ calls: [READ] }]);
  const caller = newCaller();
  await post({ traceparent: headerOf(caller) });

  expect(await traces()).toEqual([caller, caller, caller]);
  const spans = await exported(ledger);
  expect(spans).toMatchObject([caller, caller, caller]);
  expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(3);
  expect(tokensIn(spans)).toEqual(tokensBilled(provider));
});

const [TRACE, SPAN] = ["a".repeat(32), "b".repeat(16)];

test.each([
  [`01-${TRACE}-${SPAN}-01-more`, true],
  [`01-${TRACE}-${SPAN}-01`, true],
  [`00-${TRACE}-${SPAN}-01-more`, false],
  [`ff-${TRACE}-${SPAN}-01`, false],
  [`00-${"0".repeat(32)}-${SPAN}-01`, false],
  [`00-${TRACE}-${"0".repeat(16)}-01`, false],
  [`00-${TRACE.toUpperCase()}-${SPAN}-01`, false],
  [`00-${TRACE}-${SPAN}`, false],
  ["", false],
])("the traceparent %j fails no request (recorded: %s)", async (traceparent, isRecorded) => {
  const { post, traces } = await setUp();
  await post({ traceparent });
  expect(await traces()).toEqual([isRecorded ? { traceId: TRACE, parentSpanId: SPAN } : undefined]);
});
