import { ledgerFetch } from "@runledger/adapters/fetch";
import { routeOf } from "@runledger/formats";
import { expect, test, vi } from "vitest";
import { PARAMS } from "../support/driver.ts";
import { eventsOf, gate, words } from "../support/harness.ts";
import { fetchWorld, parameters } from "./fetch-clients.ts";

const messages = [{ role: "user", content: "Hi" }];
const contents = [{ role: "user", parts: [{ text: "Hi" }] }];
const CHAT = "/v1/chat/completions";
const GEMINI = "/v1beta/models/gemini-3-pro";
const chat = { ...PARAMS["openai-chat"], messages, tools: [{ type: "function", function: { name: "ls" } }] };
const gemini = { contents, tools: [{ functionDeclarations: [{ name: "ls" }] }] };
const read = { name: "Read", input: { ref: "ledger://search?q=x" } };
const STREAMS = [
  [CHAT, { ...chat, stream: true, stream_options: { include_usage: true } }],
  [
    "/v1/responses",
    { ...PARAMS["openai-responses"], input: "Hi", stream: true, tools: [{ type: "function", name: "ls" }] },
  ],
  ["/v1/messages", { ...PARAMS.anthropic, messages, stream: true, tools: [{ name: "ls", input_schema: parameters }] }],
  [`${GEMINI}:streamGenerateContent?alt=sse`, gemini],
] as const;

const dataOf = (text) => [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));

test.each([
  [CHAT, "openai-chat"],
  ["/openai/deployments/d/chat/completions?api-version=1", "openai-chat"],
  ["/v1/responses", "openai-responses"],
  ["/v1/messages?beta=true", "anthropic"],
  ["/v1/projects/p/locations/l/publishers/google/models/m:streamGenerateContent", "gemini"],
  ["/v1/messages/count_tokens", undefined],
  ["/v1/messages/batches", undefined],
  ["/v1/threads/t/messages", undefined],
  ["/v1/responses/input_tokens", undefined],
  [`${GEMINI}:countTokens`, undefined],
])("the dialect of %s is %s", (path, dialect) => {
  expect(routeOf(new URL(path, "http://127.0.0.1"))?.dialect).toBe(dialect);
});

test("another route or method passes through untouched", async () => {
  const { session } = await fetchWorld();
  const response = new Response("as it came");
  const fetch = vi.fn(async (_input, _init) => response);
  for (const [path, method] of [
    ["/v1/embeddings", "POST"],
    [CHAT, "GET"],
  ]) {
    const init = { method };
    expect(await ledgerFetch(session, { fetch })(`http://127.0.0.1${path}`, init)).toBe(response);
    expect(fetch.mock.lastCall[1]).toBe(init);
  }
  expect(await eventsOf(session, "model.requested")).toEqual([]);
});

test("a Request keeps its query, headers and unknown parameters, and the response keeps its headers", async () => {
  const urls = [];
  const fetch = async (url, init) => {
    urls.push(url);
    const headers = { "request-id": "r1", "content-length": "1", "content-encoding": "gzip" };
    return new Response(await (await globalThis.fetch(url, init)).text(), { headers });
  };
  const { provider, ...world } = await fetchWorld([{ calls: [read] }], { fetch });
  const url = `${provider.url}/openai/deployments/mine/chat/completions?api-version=1`;
  const body = JSON.stringify({ ...chat, novel: { a: 1 } });
  const headers = { "x-team": "red", "content-length": String(body.length), "idempotency-key": "k" };
  const response = await world.fetch(new Request(url, { method: "POST", headers, body }));
  expect(Object.fromEntries(response.headers)).toMatchObject({ "request-id": "r1" });
  expect([...response.headers.keys()]).toEqual(["content-type", "request-id", "runledger-seq", "runledger-thread"]);
  expect(urls).toEqual([url, url]);
  expect(provider.requests).toMatchObject(
    ["k", "k-1"].map((key) => ({
      body: { novel: { a: 1 } },
      headers: { "x-team": "red", "idempotency-key": key },
    })),
  );
});

test("a caller's beta flags stay as they are, whatever its own body holds", async () => {
  const { post, provider } = await fetchWorld();
  const compacted = { role: "assistant", content: [{ type: "compaction", content: "Earlier work." }] };
  const body = { ...PARAMS.anthropic, messages: [...messages, compacted, ...messages] };
  await post("/v1/messages?beta=true", body, { headers: { "anthropic-beta": "mine-1, mine-2" } });
  expect(provider.requests[0].headers["anthropic-beta"]).toBe("mine-1, mine-2");
});

test.each(STREAMS)("a stream of %s without Read passes through as it came", async (path, body) => {
  let upstream = Promise.resolve("");
  const fetch = async (url, init) => {
    const response = await globalThis.fetch(url, init);
    upstream = response.clone().text();
    return response;
  };
  const reply = { thinking: true, text: "Here they are, all of them.", calls: [{ name: "ls", input: { path: "." } }] };
  const { post, provider } = await fetchWorld([reply], { fetch });
  const text = await (await post(path, body)).text();
  const { tools } = provider.requests[0].body;
  expect(text).toBe((await upstream).replaceAll(JSON.stringify(tools), JSON.stringify(body.tools)));
});

test.each(STREAMS)(
  "a stream of %s over several rounds opens once, closes once and never names Read",
  async (path, body) => {
    const { post } = await fetchWorld([{ thinking: true, text: "Looking.", calls: [read] }]);
    const text = await (await post(path, body)).text();
    expect(text).not.toMatch(/Read|ledger:/);
    expect(text.match(/"finish_reason":"|"finishReason"|event: message_stop|event: response.completed/g)).toHaveLength(
      1,
    );
    expect(text.match(/event: message_start|event: response.created|\[DONE\]/g) ?? []).toHaveLength(
      "contents" in body ? 0 : 1,
    );
    const numbers = dataOf(text).flatMap(({ sequence_number }) => sequence_number ?? []);
    expect(numbers).toEqual([...numbers.keys()]);
  },
);

test("Read is hidden where a Chat server gives all calls one index, or a name after the id", async () => {
  const pieces = [
    { id: "a" },
    { function: { name: "Read", arguments: JSON.stringify(read.input) } },
    { id: "b", function: { name: "ls", arguments: "{" } },
    { function: { arguments: "}" } },
  ];
  const choices = [
    ...pieces.map((piece) => ({ delta: { tool_calls: [{ index: 0, ...piece }] } })),
    { finish_reason: "tool_calls" },
  ];
  const text = choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join("");
  const fetch = async () => new Response(text, { headers: { "content-type": "text/event-stream" } });
  const { post } = await fetchWorld([], { fetch });
  const chunks = dataOf(await (await post(...STREAMS[0])).text());
  const shown = chunks.flatMap((chunk) => chunk.choices[0].delta?.tool_calls ?? []);
  expect(shown).toEqual(pieces.slice(2).map((piece) => ({ index: 0, ...piece })));
});

test("Gemini streams one JSON array unless it is asked for events", async () => {
  const { post } = await fetchWorld([{ calls: [read] }]);
  const response = await post(`${GEMINI}:streamGenerateContent`, gemini);
  const chunks = JSON.parse(await response.text());
  expect(chunks.map(({ candidates }) => candidates[0].content.parts[0].text).join("")).toBe("Done.");
});

test("cancelling a stream's body aborts the provider's request", async () => {
  const { post, provider, session } = await fetchWorld([{ text: words(50), hold: gate().opened }]);
  await (await post(...STREAMS[0])).body.cancel();
  await vi.waitUntil(() => provider.requests[0].disconnected);
  await post(CHAT, chat);
  expect(await eventsOf(session, "model.failed")).toMatchObject([{ payload: { kind: "aborted" } }]);
});

test("a provider's refusal comes back with its status, headers and body", async () => {
  const { post } = await fetchWorld([{ error: { status: 402, body: "Pay up.", headers: { "request-id": "r1" } } }]);
  const response = await post(...STREAMS[0]);
  expect([response.status, await response.text()]).toEqual([402, "Pay up."]);
  expect(Object.fromEntries(response.headers)).toMatchObject({ "request-id": "r1", "x-should-retry": "false" });
});

test("a body that exceeds the allowance is sent once, whatever the client's retries", async () => {
  const { openai, provider } = await fetchWorld([], { provider: { tokensPerMinute: 3000 } });
  const instructions = { role: "system" as const, content: words(4000) };
  await expect(
    openai.chat.completions.create({ ...chat, messages: [instructions, { role: "user", content: "Hi" }] }),
  ).rejects.toMatchObject({ status: 400, code: "context_too_large" });
  expect(provider.requests).toMatchObject([{ status: 429 }]);
});

test.each([
  [CHAT, chat, { error: { code: "invalid_input", message: expect.stringContaining("runledger-expected-seq") } }],
  [...STREAMS[2], { type: "error", error: { type: "invalid_request_error", code: "invalid_input" } }],
  [...STREAMS[3], { error: { code: 400, status: "INVALID_ARGUMENT", details: [{ reason: "invalid_input" }] } }],
])("a request to %s that cannot be served is a 400 in that API's shape", async (path, body, expected) => {
  const { post, provider } = await fetchWorld();
  const response = await post(path, body, { headers: { "runledger-expected-seq": "soon" } });
  expect([response.status, response.headers.get("x-should-retry")]).toEqual([400, "false"]);
  expect(await response.json()).toMatchObject(expected);
  expect(provider.requests).toEqual([]);
});

test("a system prompt that is larger than the window that was set is a 400, and is not sent", async () => {
  const { post, provider } = await fetchWorld([], { window: 4000 });
  const response = await post(CHAT, { ...chat, messages: [{ role: "system", content: words(9000) }, ...messages] });
  expect([response.status, (await response.json()).error.code]).toEqual([400, "context_too_large"]);
  expect(provider.requests).toEqual([]);
});

test("a session that is in use elsewhere is a 409, and a ledger that fails is a 500", async () => {
  const { open, opened } = gate();
  const { post, provider, store, disk } = await fetchWorld([{ text: "One.", hold: opened }]);
  const first = post(CHAT, chat);
  await vi.waitUntil(() => provider.requests.length > 0);
  const rival = await store.open();
  expect((await post(CHAT, chat, { through: ledgerFetch(await rival.session("s")) })).status).toBe(409);
  await rival.close();
  open(undefined);
  await first;
  disk.full = "model.requested";
  expect((await post(CHAT, chat)).status).toBe(500);
});

test("a provider that cannot be reached is a 502, and then an open circuit is a 503 that says how long to wait", async () => {
  const retry = { attempts: 2, delayMs: 1, breakerFailures: 2 };
  const { post } = await fetchWorld([{ die: true }, { die: true }], { retry });
  expect((await post(CHAT, chat)).status).toBe(502);
  const response = await post(CHAT, chat);
  expect(response.status).toBe(503);
  expect(Number(response.headers.get("retry-after"))).toBeGreaterThan(0);
});
