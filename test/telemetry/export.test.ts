// Exports of sessions that were not traced as they ran. The other files compare exports with live spans.
import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { claude, jsonl, LOGS, pi, text } from "../../packages/transfer/test/fixtures/transcripts.ts";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn, turn } from "../support/driver.ts";
import { answer, call, finish, say, testSession, testStore } from "../support/harness.ts";
import { exported, requestsIn, startTracing, tokensBilled, tokensIn, toolsIn, valuesOf } from "./support.ts";

const LS = { calls: [{ name: "ls", input: {} }] };
const START = Date.UTC(2026, 0, 2);
const at = (seconds) => ({ timestamp: new Date(START + seconds * 1000).toISOString() });
const secondsOf = ({ name, startMs, endMs }) => [name, (startMs - START) / 1000, (endMs - START) / 1000];
const load = (ledger, records) => ledger.import(Readable.from([Buffer.from(jsonl(records))]), { session: "s" });
const bodiesOf = (ledger, id, options) => Readable.from(ledger.exportOtlp(id, options)).toArray();

async function toolTurn(session, provider) {
  await say(session, "Go.");
  const { calls } = await ask(session, provider);
  await session.runTool(calls[0], () => "a.ts");
  await ask(session, provider);
  return calls[0];
}

const looping = () =>
  createProvider({ script: ({ lastResults }) => (lastResults.length > 0 ? { text: "Done." } : LS) });

test("a session is one trace under one span, with the ledger's times and the same bytes each time", async () => {
  let now = START;
  const { store, session } = await testSession({}, { now: () => now });
  const slowly = (seconds, result) => () => {
    now += seconds * 1000;
    return result;
  };
  const provider = createProvider({ script: inTurn(slowly(3, LS), slowly(2, { text: "Done." })) });
  await say(session, "Go.");
  await session.runTool((await ask(session, provider)).calls[0], slowly(5, "a.ts"));
  await ask(session, provider);

  const spans = await exported(store.ledger, "s", { serviceName: "support-bot" });
  expect(spans.map(secondsOf)).toEqual([
    ["chat gpt-5.2", 0, 3],
    ["execute_tool ls", 3, 8],
    ["chat gpt-5.2", 8, 10],
    ["invoke_agent", 0, 10],
  ]);
  const root = spans.pop();
  expect(root.parentSpanId).toBeUndefined();
  expect(spans).toMatchObject(
    Array(3).fill({ traceId: root.traceId, parentSpanId: root.spanId, service: "support-bot" }),
  );
  expect(tokensIn([root, ...spans])).toEqual(tokensBilled(provider));
  const before = await bodiesOf(store.ledger, "s");
  expect(await bodiesOf(await store.reopen(store.deleteProjections), "s")).toEqual(before);
});

test("spans that were recorded in a trace stay there, beside those that were not", async () => {
  const { store, session } = await testSession();
  await toolTurn(session, looping());
  const tracing = await startTracing();
  const parent = await tracing.under(() => toolTurn(session, looping()));
  const spans = await exported(store.ledger);
  const own = { traceId: spans.at(-1).traceId };
  expect(own.traceId).not.toBe(parent.traceId);
  expect(spans).toMatchObject([own, own, own, parent, parent, parent, own]);
});

test("a subagent is under the call that spawned it, and a thread under its session", async () => {
  const { store, session } = await testSession();
  const provider = looping();
  const spawning = await toolTurn(session, provider);
  const child = await store.ledger.session("child", { spawnedBy: { session: "s", call: spawning } });
  await toolTurn(child, provider);
  const body = { model: "gpt-5.2", messages: [{ role: "user", content: "A title?" }] };
  const send = (sent) => provider.send("openai-chat", sent);
  await session.forward({ dialect: "openai-chat", body, send }, { thread: "title" });

  const spans = await exported(store.ledger);
  const label = (span) => span && `${span.name} in ${span.attributes["runledger.session"]}`;
  const above = ({ parentSpanId }) => spans.find(({ spanId }) => spanId === parentSpanId);
  expect(spans.filter(({ name }) => name === "invoke_agent").map((span) => [label(span), label(above(span))])).toEqual([
    ["invoke_agent in child", "execute_tool ls in s"],
    ["invoke_agent in s/thread/title", "invoke_agent in s"],
    ["invoke_agent in s", undefined],
  ]);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(tokensIn(spans)).toEqual(tokensBilled(provider));
});

test("a fork has only its own work, here and restored in another store", async () => {
  const { store, session } = await testSession();
  const spawning = await toolTurn(session, looping());
  await toolTurn(await store.ledger.session("child", { spawnedBy: { session: "s", call: spawning } }), looping());
  const provider = looping();
  await toolTurn(await store.ledger.fork("s", "fork"), provider);

  const spans = await exported(store.ledger, "fork", { content: true });
  expect(valuesOf(spans, "runledger.session")).toEqual(Array(4).fill("fork"));
  expect(tokensIn(spans)).toEqual(tokensBilled(provider));
  expect(JSON.parse(spans[0].attributes["gen_ai.input.messages"])).toHaveLength(5);
  expect(valuesOf(await exported(store.ledger), "runledger.session")).not.toContain("fork");
  const other = await testStore();
  await other.ledger.import(store.ledger.export("fork"));
  expect(await exported(other.ledger, "fork", { content: true })).toEqual(spans);
});

test("a loop that does its own sending has a span for each answer, and none for a tool that was not guarded", async () => {
  const { store, session } = await testSession();
  const provider = looping();
  await say(session, "Go.");
  await finish(session, await turn(session, provider, "anthropic"), 0, "a.ts");
  await turn(session, provider, "anthropic");
  const spans = await exported(store.ledger);
  expect(spans.map(({ name, status }) => [name, status.code])).toEqual([
    ["chat claude-opus-5-5", 0],
    ["chat claude-opus-5-5", 0],
    ["invoke_agent", 0],
  ]);
  expect(tokensIn(spans)).toEqual(tokensBilled(provider));
});

test("answers in a caller's history were paid for elsewhere, so there is nothing to send", async () => {
  const { store, session } = await testSession();
  const messages = ["One.", "A.", "Two."].map((content, n) => ({ role: n % 2 ? "assistant" : "user", content }));
  await session.sync("openai-chat", { messages });
  expect(await bodiesOf(store.ledger, "s")).toEqual([]);
});

test("a request and each run that a crash left without an outcome have failed spans", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  const { id } = await answer(session, [call("pay")]);
  const started = { type: "tool.started", payload: { call: { eventId: id, index: 0 } } };
  await session.append([started, started]);
  let spans = [];
  const script = async () => {
    spans = await exported(store.ledger);
    return { text: "Done." };
  };
  await ask(session, createProvider({ script }));
  expect(spans.filter(({ status }) => status.code === 2).map(({ name }) => name)).toEqual(
    expect.arrayContaining(["execute_tool pay", "chat gpt-5.2"]),
  );
  expect(valuesOf(spans, "error.type").filter(Boolean)).toEqual(Array(3).fill("unknown_outcome"));
});

test("what was erased is on no span, and the spans stay", async () => {
  const { store, session } = await testSession();
  await toolTurn(session, looping());
  const before = await exported(store.ledger, "s", { content: true });
  expect(JSON.stringify(before)).toContain("a.ts");
  await store.ledger.erase("s", toolsIn(before)[0].attributes["runledger.outcome_seq"]);

  const after = await exported(store.ledger, "s", { content: true });
  expect(JSON.stringify(after)).not.toContain("a.ts");
  expect(after.map(({ spanId, name }) => [spanId, name])).toEqual(before.map(({ spanId, name }) => [spanId, name]));
  expect(valuesOf(after, "runledger.erased")).toEqual([undefined, true, true, undefined]);
});

test("a large export is divided into requests that each keep the limit", async () => {
  const { store, session } = await testSession();
  for (let turns = 0; turns < 4; turns++) await toolTurn(session, looping());
  const bodies = await bodiesOf(store.ledger, "s", { maxBytes: 3000 });
  expect(bodies.length).toBeGreaterThan(2);
  expect(Math.max(...bodies.map((body) => Buffer.byteLength(body)))).toBeLessThanOrEqual(3000);
  const whole = await exported(store.ledger);
  for (const maxBytes of [1, 3000]) expect(await exported(store.ledger, "s", { maxBytes })).toEqual(whole);
});

test.each([
  ["none", {}, "session_not_found"],
  ["s", { contents: true }, "invalid_input"],
  ["s", { maxBytes: 0 }, "invalid_input"],
  ["s", { mask: true }, "invalid_input"],
])("exporting %s with %j is refused", async (id, options, code) => {
  const { store } = await testSession();
  await expect(bodiesOf(store.ledger, id, options)).rejects.toMatchObject({ code });
});

describe("an imported session", () => {
  const usage = (output_tokens) => ({ usage: { input_tokens: 10, cache_read_input_tokens: 90, output_tokens } });
  const LOG = [
    claude.user("u1", null, "go", at(0)),
    claude.piece("a1", "u1", "m1", claude.call("t1"), usage(5), at(4)),
    claude.result("r1", "a1", "t1", "first", at(5)),
    claude.piece("a2", "r1", "m1", claude.call("t2", "Task", { prompt: "help" }), usage(8), at(4)),
    claude.user("s1", null, "help", { isSidechain: true, ...at(6) }),
    claude.piece("s2", "s1", "m2", text("helped"), usage(2), { isSidechain: true, ...at(9) }),
    claude.result("r2", "a2", "t2", "second", at(10)),
    claude.piece("a3", "r2", "m3", text("done"), usage(1), at(12)),
  ];

  test("has the transcript's times and usage, and its subagent under its call", async () => {
    const { ledger } = await testStore();
    await load(ledger, LOG);
    const spans = await exported(ledger, "s", { content: true });
    expect(spans.map(secondsOf)).toEqual([
      ["chat claude-x", 0, 4],
      ["execute_tool Read", 4, 5],
      ["execute_tool Task", 4, 10],
      ["chat claude-x", 10, 12],
      ["chat claude-x", 6, 9],
      ["invoke_agent", 6, 9],
      ["invoke_agent", 0, 12],
    ]);
    expect(spans[5].parentSpanId).toBe(spans[2].spanId);
    expect(tokensIn(spans)).toEqual({ input: 300, cacheRead: 270, cacheWrite: 0, output: 11 });
    expect(spans[3].attributes).toMatchObject({ "runledger.imported": true, "runledger.input.partial": true });
    expect(JSON.parse(spans[3].attributes["gen_ai.input.messages"]).flatMap(({ parts }) => parts)).toEqual([
      { type: "tool_call_response", id: "t1", response: "first" },
      { type: "tool_call_response", id: "t2", response: "second" },
    ]);
  });

  test("counts a reply that was imported before it was complete once, and keeps its spans' ids", async () => {
    const [{ ledger }, once] = [await testStore(), await testStore()];
    await load(ledger, LOG.slice(0, 3));
    const early = await exported(ledger);
    await load(ledger, LOG);
    await load(once.ledger, LOG);
    const [spans, expected] = [await exported(ledger), await exported(once.ledger)];
    expect(spans.map(secondsOf)).toEqual(expected.map(secondsOf));
    expect(tokensIn(spans)).toEqual(tokensIn(expected));
    expect(spans.map(({ spanId }) => spanId)).toEqual(expect.arrayContaining(early.map(({ spanId }) => spanId)));
  });

  test.each(Object.entries(LOGS))("from %s has the requests and tokens that `usage` reports", async (_, log) => {
    const { ledger } = await testStore();
    await load(ledger, log);
    const spans = requestsIn(await exported(ledger, "s", { content: true }));
    const [{ requests, inputTokens, outputTokens }] = (await ledger.usage()).rows;
    expect(spans).toHaveLength(requests);
    expect(tokensIn(spans)).toMatchObject({ input: inputTokens, output: outputTokens });
  });

  test("gives spans that a receiver takes, whatever its times", async () => {
    const dates = fc.array(fc.date({ noInvalidDate: true }), { minLength: 3, maxLength: 3 });
    const { ledger } = await testStore();
    const property = fc.asyncProperty(dates, async (times) => {
      const records = [pi.user("go"), pi.reply([pi.call("c")]), pi.result("c", "ok")];
      await load(ledger, [pi.header, ...records.map((each, n) => ({ ...each, timestamp: times[n].toISOString() }))]);
      expect(await exported(ledger)).toHaveLength(3);
      await ledger.delete("s");
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

test.each([
  [{ api: "ai-sdk", model: "claude-sonnet-4-5" }, "anthropic"],
  [{ api: "ai-sdk", model: "us.anthropic.claude-sonnet-4-5" }, "aws.bedrock"],
  [{ api: "ai-sdk", model: "openai/o3" }, "openai"],
  [{ api: "ai-sdk", model: "my-own" }, "unknown"],
  [{ api: "openai-chat", model: "llama-3" }, "openai"],
  [{ api: "openai-chat", provider: "xai" }, "x_ai"],
  [{ provider: "openrouter" }, "openrouter"],
])("the provider of %j is %s", async (origin, name) => {
  const { store, session } = await testSession();
  await answer(session, "Hi.", { origin });
  expect(valuesOf(await exported(store.ledger), "gen_ai.provider.name")[0]).toBe(name);
});
