import { ledgerFetch } from "@runledger/adapters/fetch";
import { createMasker } from "@runledger/conversation/share";
import { afterEach, expect, test, vi } from "vitest";
import { fetchWorld } from "../adapters/fetch-clients.ts";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn } from "../support/driver.ts";
import { png, say, testSession } from "../support/harness.ts";
import { expectExportToAgree, exported, startTracing, valuesOf } from "./support.ts";

const VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const redact = (text) => text.replaceAll("hunter2", "[gone]");
const parsed = ({ attributes }, key) => JSON.parse(attributes[key]);

afterEach(() => void vi.unstubAllEnvs());

/** A turn with `word` in the prompt, an error, the answers, the arguments, a result and a tool's error. */
async function turnAbout(word, storeOptions = {}) {
  const tools = [{ name: "ls", description: word, parameters: { type: "object", properties: {} } }];
  const { store, session } = await testSession({ system: `Know ${word}.`, tools }, storeOptions);
  const calls = ["a", "b"].map((id) => ({ name: "ls", id, input: { path: `${id} ${word}` } }));
  const error = { status: 503, body: { error: { message: `No ${word}.` } } };
  const provider = createProvider({ script: inTurn({ error }, { text: `Seeking ${word}.`, calls }, { text: word }) });
  await say(session, [{ type: "text", text: `Find ${word}.` }, png(8, 8)]);
  const params = { stop: [word], user: "ada" };
  const answer = await ask(session, provider, "openai-chat", { params: word === "hunter2" ? {} : params });
  await session.runTool(answer.calls[0], () => ({ found: word }));
  await session.runTool(answer.calls[1], () => Promise.reject(new Error(`Lost ${word}.`)));
  await ask(session, provider);
  return { store, session };
}

test("no text of the conversation is on a span or in an export, unless that is asked for", async () => {
  const tracing = await startTracing();
  const { store } = await turnAbout("orchid");
  const spans = await tracing.spans();
  expect(spans).toHaveLength(5);
  expect(JSON.stringify(spans)).not.toContain("orchid");
  await expectExportToAgree(spans, store.ledger);
});

test("content has the conventions' shapes", async () => {
  const tracing = await startTracing();
  const { store } = await turnAbout("orchid", { telemetry: { content: true } });
  const spans = await tracing.spans();
  const [refused, asking, found, lost, last] = spans;

  const parts = [
    { type: "text", content: "Seeking orchid." },
    ...["a", "b"].map((id) => ({ type: "tool_call", id, name: "ls", arguments: { path: `${id} orchid` } })),
  ];
  expect(parsed(asking, "gen_ai.output.messages")).toEqual([{ role: "assistant", parts, finish_reason: "tool_call" }]);
  expect(parsed(last, "gen_ai.system_instructions")).toEqual([{ type: "text", content: "Know orchid." }]);
  expect(parsed(last, "gen_ai.tool.definitions")).toEqual(["ls", "Read"].map((name) => ({ type: "function", name })));
  const image = { type: "media", modality: "image", mime_type: "image/png" };
  expect(parsed(last, "gen_ai.input.messages")).toEqual([
    { role: "user", parts: [{ type: "text", content: "Find orchid." }, image] },
    { role: "assistant", parts },
    { role: "tool", parts: [{ type: "tool_call_response", id: "a", response: '{"found":"orchid"}' }] },
    {
      role: "tool",
      parts: [{ type: "tool_call_response", id: "b", response: expect.stringContaining("Lost orchid.") }],
    },
  ]);
  expect(parsed(found, "gen_ai.tool.call.arguments")).toEqual({ path: "a orchid" });
  expect(parsed(found, "gen_ai.tool.call.result")).toEqual({ found: "orchid" });
  expect(lost.attributes).not.toHaveProperty(["gen_ai.tool.call.result"]);
  expect(lost.status.message).toContain("Lost orchid.");
  expect(refused.status.message).toContain("No orchid.");
  await expectExportToAgree(spans, store.ledger, "s", { content: true });
});

test("content is what was stored, after redaction", async () => {
  const tracing = await startTracing();
  const { store } = await turnAbout("hunter2", { redact, telemetry: { content: true } });
  const spans = await tracing.spans();
  expect(spans.map((span) => JSON.stringify(span).includes("[gone]"))).toEqual([true, true, true, true, true]);
  expect(JSON.stringify(spans)).not.toContain("hunter2");
  await expectExportToAgree(spans, store.ledger, "s", { content: true });
});

test("a request that cannot be fitted is on its span as it was stored", async () => {
  const tracing = await startTracing();
  const { provider, post } = await fetchWorld();
  const { store, session } = await testSession({}, { redact, telemetry: { content: true } });
  const body = { model: "gpt-5", n: 2, messages: [{ role: "user", content: "It is hunter2." }] };
  await post("/v1/chat/completions", body, { through: ledgerFetch(session) });

  expect(provider.requests[0].raw).toContain("It is [gone].");
  const spans = await tracing.spans();
  expect(spans).toMatchObject([{ attributes: { "runledger.unfitted": true, "gen_ai.request.choice.count": 2 } }]);
  expect(parsed(spans[0], "gen_ai.input.messages")[0].parts).toEqual([{ type: "text", content: "It is [gone]." }]);
  await expectExportToAgree(spans, store.ledger, "s", { content: true });
});

test("what `send` adds to a body is not on the span", async () => {
  const tracing = await startTracing();
  const { session } = await testSession({}, { telemetry: { content: true } });
  await say(session, "Hello.");
  const send = (body) => {
    body.messages.push({ role: "user", content: "The key is hunter2." });
    return createProvider().send("openai-chat", body);
  };
  await session.callModel("openai-chat", send, { params: { model: "gpt-5" } });
  expect(parsed((await tracing.spans())[0], "gen_ai.input.messages")).toHaveLength(1);
});

test("a mask changes every text, live and in an export", async () => {
  const tracing = await startTracing();
  const key = `ghp_${"a1B2c3".repeat(6)}`;
  const telemetry = { content: true, mask: (await createMasker()).mask };
  const { store } = await turnAbout(key, { telemetry });
  const spans = await tracing.spans();
  expect(JSON.stringify(await exported(store.ledger, "s", { content: true }))).toContain(key);
  expect(JSON.stringify(spans)).not.toContain(key);
  expect(parsed(spans[2], "gen_ai.tool.call.arguments").path).toMatch(/^a \[masked: /);
  await expectExportToAgree(spans, store.ledger, "s", telemetry);
});

test.each([
  ["throws", (text) => (text.includes("orchid") ? expect.unreachable(text) : text)],
  ["is asynchronous", (text) => (text.includes("orchid") ? Promise.reject(new Error(text)) : text)],
])("a mask that %s leaves live spans without content, and stops an export", async (_, mask) => {
  const tracing = await startTracing();
  const { store } = await turnAbout("orchid and more", { telemetry: { content: true, mask } });
  const spans = await tracing.spans();
  expect(valuesOf(spans, "runledger.seq")).toEqual([4, 6, 8, 10, 12]);
  expect(JSON.stringify(spans)).not.toContain("orchid");
  const warnings = store.notices.filter(({ code }) => code === "tracing-failed");
  expect(warnings).toHaveLength(1);
  expect(warnings[0].message).not.toContain("orchid");
  await expect(exported(store.ledger, "s", { content: true, mask })).rejects.toThrow(/`mask`/);
});

test.each([
  ["true", undefined, true],
  ["SPAN_ONLY", {}, true],
  ["event_only", undefined, false],
  ["false", undefined, false],
  ["true", { content: false }, false],
])(`with ${VARIABLE}=%s and the option %j, content is %s`, async (value, telemetry, hasContent) => {
  const tracing = await startTracing();
  vi.stubEnv(VARIABLE, value);
  const { store } = await turnAbout("orchid", { telemetry });
  expect(JSON.stringify(await tracing.spans()).includes("orchid")).toBe(hasContent);
  expect(JSON.stringify(await exported(store.ledger))).not.toContain("orchid");
});

test("a message that is erased while its request is under way is on no span", async () => {
  const tracing = await startTracing();
  const { store, session } = await testSession({}, { telemetry: { content: true } });
  const { seq } = await say(session, "It is hunter2.");
  const script = async () => (await store.ledger.erase("s", seq)) && { text: "So, hunter2." };
  await expect(ask(session, createProvider({ script }))).rejects.toMatchObject({ code: "fenced" });

  const spans = await tracing.spans();
  expect(spans).toMatchObject([{ attributes: { "error.type": "fenced", "runledger.erased": true } }]);
  expect(JSON.stringify(spans)).not.toContain("hunter2");
});

test("long numbers keep their digits, and half a surrogate pair is mended", async () => {
  const { store, session } = await testSession();
  await say(session, "Pay \ud83d.");
  const content = [{ type: "call", name: "pay", arguments: '{"id":12345678901234567890}' }];
  await session.append([{ type: "model.responded", payload: { content } }]);
  const [{ attributes }] = await exported(store.ledger, "s", { content: true });
  expect(attributes["gen_ai.input.messages"]).toContain("Pay \ufffd.");
  expect(attributes["gen_ai.output.messages"]).toContain('"arguments":{"id":12345678901234567890}');
});
