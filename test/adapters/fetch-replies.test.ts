// Replies that the official clients' types and code allow for, and that the strict provider never gives.
import { guardTool } from "@runledger/adapters/fetch";
import { classifyError } from "@runledger/formats";
import { expect, test, vi } from "vitest";
import { retryOf, waitAfter } from "../../packages/agent/src/recover/retry.ts";
import { PARAMS } from "../support/driver.ts";
import { eventsOf } from "../support/harness.ts";
import { fetchWorld, HTTP_DIALECTS } from "./fetch-clients.ts";

const messages = [{ role: "user" as const, content: "Hi" }];
const claude = { ...PARAMS.anthropic, messages };
const payloads = async (session, type) => (await eventsOf(session, type)).map(({ payload }) => payload);

/** The first requests get these responses, and later ones reach the provider. */
const answering = (...responses) => fetchWorld([], { fetch: async (...call) => responses.shift() ?? fetch(...call) });

function sse(...events) {
  const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  return new Response(events.map(frame).join(""), { headers: { "content-type": "text/event-stream" } });
}

const block = (index, content_block, delta, stop = {}) => [
  { type: "content_block_start", index, content_block },
  ...(delta ? [{ type: "content_block_delta", index, delta }] : []),
  { type: "content_block_stop", index, ...stop },
];
const use = (id, name = "ls") => ({ type: "tool_use", id, name, input: {} });
const said = (index, text) => block(index, { type: "text", text: "" }, { type: "text_delta", text });
const message = (blocks, stop_reason, usage = {}) =>
  sse(
    { type: "message_start", message: { role: "assistant", content: [], usage: { input_tokens: 9 } } },
    ...blocks.flat(),
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 5, ...usage } },
    { type: "message_stop" },
  );
const FALLBACK = { type: "fallback", from: { model: "a" }, to: { model: "b" } };

test.each([
  ...HTTP_DIALECTS.map((dialect) => [dialect, "a 204", () => new Response(null, { status: 204 })]),
  ["openai-chat", "a body with no bytes", () => new Response("")],
  ["openai-chat", "no choices", () => Response.json({ id: "c", choices: [] })],
  ["gemini", "no candidates", () => Response.json({ usageMetadata: { promptTokenCount: 9 } })],
  ["openai-chat", "a 409", () => new Response("Locked.", { status: 409 })],
  ["anthropic", "advice to retry", () => new Response("", { status: 400, headers: { "x-should-retry": "true" } })],
])("%s: after %s the request is made again", async (dialect, _, response) => {
  const { ask, session } = await answering(response());
  expect((await ask(dialect, ["Hi"])).text).toBe("Done.");
  expect(await payloads(session, "model.failed")).toMatchObject([{ kind: "unavailable" }]);
});

test("advice not to retry is followed", async () => {
  const { ask, provider } = await answering(new Response("", { status: 503, headers: { "x-should-retry": "false" } }));
  await expect(ask("anthropic", ["Hi"])).rejects.toMatchObject({ status: 503 });
  expect(provider.requests).toEqual([]);
});

test("a Retry-After of zero gets the usual wait", () => {
  const failure = classifyError({ status: 503, headers: new Headers({ "retry-after": "0" }) });
  expect(waitAfter(1, failure, retryOf({ delayMs: 1000 }))).toBeGreaterThanOrEqual(750);
});

test("a blocked prompt is an answer, and is not repeated", async () => {
  const { post, session } = await answering(Response.json({ promptFeedback: { blockReason: "SAFETY" } }));
  const response = await post("/v1beta/models/m:generateContent", { contents: [{ parts: [{ text: "Hi" }] }] });
  expect(await response.json()).toEqual({ promptFeedback: { blockReason: "SAFETY" } });
  expect(await payloads(session, "model.responded")).toMatchObject([{ stopReason: "refusal", content: [] }]);
});

test.each(HTTP_DIALECTS)("%s: a stream with no content type is read as a stream", async (dialect) => {
  const { ask } = await fetchWorld([], { fetch: async (...call) => new Response((await fetch(...call)).body) });
  expect((await ask(dialect, ["Hi"], { stream: true })).text).toBe("Done.");
});

test("audio adds up, and may end with its expiry in place of a reason", async () => {
  const chunk = (delta) => ({ choices: [{ index: 0, delta }] });
  const { openai, session } = await answering(
    sse(
      chunk({ role: "assistant", audio: { id: "a", transcript: "Hi", data: "AAAA" } }),
      chunk({ audio: { data: "BBBB" } }),
      chunk({ audio: { expires_at: 1 } }),
    ),
  );
  const { audio } = await openai.chat.completions.stream({ model: "m", messages }).finalMessage();
  expect(audio.data).toBe("AAAABBBB");
  expect(await payloads(session, "model.responded")).toMatchObject([
    { stopReason: "end", native: { fields: { audio } } },
  ]);
});

test.each(["ls", "Read"])("a call of %s that a fallback cuts short leaves no gap and no open call", async (name) => {
  const iterations = [
    { type: "message", input_tokens: 9 },
    { type: "fallback_message", input_tokens: 12 },
  ];
  const cut = block(1, use("t", name), undefined, { incomplete: true });
  const { anthropic, session } = await answering(
    message([said(0, "So"), cut, block(1, FALLBACK), said(2, " on.")], "end_turn", { iterations }),
  );
  const { content } = await anthropic.beta.messages.stream(claude).finalMessage();
  expect(content).toMatchObject([{ text: "So" }, FALLBACK, { text: " on." }]);
  expect(await payloads(session, "model.responded")).toMatchObject([
    { content: [{ text: "So" }, { data: FALLBACK }, { text: " on." }], usage: { inputTokens: 12 } },
  ]);
});

test("the thinking and calls of a model that declined are neither open nor sent back", async () => {
  const thinking = { type: "thinking", thinking: "Hm.", signature: "s" };
  const blocks = [block(0, thinking), block(1, use("old")), block(2, FALLBACK), block(3, use("new"))];
  const { anthropic, session } = await answering(message(blocks, "tool_use"));
  await anthropic.beta.messages.stream(claude).finalMessage();
  expect(await session.openCalls()).toHaveLength(1);
  const { body } = await session.context("anthropic", { params: PARAMS.anthropic });
  expect(body.messages[1].content).toMatchObject([FALLBACK, use("new")]);
});

test.each([
  ["is marked incomplete", "server_timeout", { incomplete: true }],
  ["failed its schema", "schema_enforcement_failed", {}],
  ["ended in a refusal", "refusal", {}],
])("a call that %s does not run", async (_, reason, stop) => {
  const { anthropic, session } = await answering(message([block(0, use("t"), undefined, stop)], reason));
  await anthropic.beta.messages.stream(claude).finalMessage();
  const tool = vi.fn();
  const told = await guardTool(session, "ls", tool)({}, { id: "t" }).catch((error) => error.code);
  expect(told).toMatch(/^This call was not run|^call_not_open$/);
  expect(tool).not.toHaveBeenCalled();
});

test("a compaction that failed is recorded as the client reads it", async () => {
  const failed = block(0, { type: "compaction", content: "" }, { type: "compaction_delta", content: null });
  const { anthropic, session } = await answering(message([failed, said(1, "Done.")], "end_turn"));
  const { content } = await anthropic.beta.messages.stream(claude).finalMessage();
  const [recorded] = await payloads(session, "model.responded");
  expect([recorded.content[0].data, content[0]]).toEqual(Array(2).fill({ type: "compaction", content: null }));
});

test("Google's automatic continuation goes through, and does not rewind the part that came", async () => {
  const half = (text, more) =>
    Response.json({ candidates: [{ content: { role: "model", parts: [{ text }] }, ...more }] });
  const { ask, session } = await answering(
    half("The first half", { finishReason: "CONTINUATION", continuationToken: "dA==" }),
    half(" and the rest.", { finishReason: "STOP" }),
  );
  expect((await ask("gemini", ["Hi"])).text).toBe("The first half and the rest.");
  expect(await payloads(session, "model.responded")).toMatchObject([{ stopReason: "length" }, { stopReason: "end" }]);
  expect(await payloads(session, "context.rewound")).toEqual([]);
});
