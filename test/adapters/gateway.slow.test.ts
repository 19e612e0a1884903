import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { serve } from "@runledger/server";
import OpenAI from "openai";
import { expect, onTestFinished, test, vi } from "vitest";
import { Session } from "../../packages/runtime/src/session.ts";
import { holding } from "../lifecycle/support.ts";
import { startProvider } from "../provider/index.ts";
import { raw, spawnServe, spawnServer } from "../server/support.ts";
import { cli } from "../support/cli.ts";
import { inTurn } from "../support/driver.ts";
import { eventsOf, gate, testStore, words } from "../support/harness.ts";
import { longRun } from "./long-run.ts";

const HELLO = { model: "gpt-5.2", messages: [{ role: "user", content: "Hello." }] };

async function providerWith(options) {
  const provider = await startProvider(options);
  onTestFinished(() => provider.close());
  return provider;
}

async function gatewayTo(upstream, more = {}) {
  const store = await testStore();
  const logs = [];
  const server = await serve(store.ledger, {
    upstream: new URL(upstream),
    host: "127.0.0.1",
    port: 0,
    log: (entry) => logs.push(entry),
    ...more,
  });
  onTestFinished(() => server.close());
  return { store, logs, url: server.url };
}

/** A plain server that notes what it is asked, and answers with `respond`. */
async function recorder(respond = (response) => response.end("{}")) {
  const seen = [];
  const server = createServer(({ url, headers }, response) => seen.push({ url, headers }) && respond(response)).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

longRun("curl through the gateway", "gateway-curl.mjs", {}, "outside");

test("each official client works with only its base URL changed, with the session in the path or in a header", async () => {
  const provider = await providerWith();
  const { store, url } = await gatewayTo(provider.url);
  const openai = new OpenAI({ baseURL: `${url}/s/${encodeURIComponent("team/a b")}/v1`, apiKey: "test" });
  expect((await openai.responses.create({ model: "gpt-5.2", input: "Hello." })).output_text).toBe("Done.");
  const anthropic = new Anthropic({
    baseURL: url,
    apiKey: "test",
    defaultHeaders: { "runledger-session": "by-header" },
  });
  expect(await anthropic.messages.stream({ ...HELLO, model: "claude-opus-5-5", max_tokens: 100 }).finalText()).toBe(
    "Done.",
  );
  const google = new GoogleGenAI({ apiKey: "test", httpOptions: { baseUrl: `${url}/s/gemini` } });
  expect((await google.models.generateContent({ model: "gemini-3-pro", contents: "Hello." })).text).toBe("Done.");

  expect(provider.requests.map(({ headers }) => headers["runledger-session"])).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  const { ok, sessions } = await store.ledger.verify(undefined, { requests: true });
  expect([ok, sessions.map(({ session, requests }) => [session, requests])]).toEqual([
    true,
    [
      ["team/a b", 1],
      ["by-header", 1],
      ["gemini", 1],
    ],
  ]);
});

test("the command gives its policy to each session, and does not start with a bad one", async () => {
  const provider = await providerWith({ script: inTurn() });
  const store = await testStore();
  const upstream = ["--upstream", `${provider.url}/v1`];
  const { url } = await spawnServer(store.dir, ...upstream, "--policy", "economy");
  await fetch(`${url}/s/s/v1/chat/completions`, { method: "POST", body: JSON.stringify(HELLO) });
  const [configured] = await eventsOf(await store.ledger.session("s"), "session.configured");
  expect(configured.payload.policy).toBe("economy");
  expect(cli(store.dir, ["serve", "--port", "0", ...upstream, "--policy", '{"tail":1}'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("policy.tail"),
  });
});

test("the example runs against the command, and the key reaches the provider but neither the store nor the log", async () => {
  const key = "my-own-secret-key";
  const refusal = { error: { status: 401, body: { error: { message: `Incorrect API key provided: ${key}` } } } };
  const provider = await providerWith({
    script: inTurn({ text: "Noted." }, ({ text }) => ({ text: /Heron/.exec(text)?.[0] }), refusal),
  });
  const store = await testStore();
  const { gateway: url, stop } = await spawnServe(store.dir, ["--upstream", `${provider.url}/v1`, "--history", "new"]);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);

  const env = { ...process.env, GATEWAY: url, OPENAI_API_KEY: key, no_proxy: "*" };
  expect(
    (await promisify(execFile)("sh", [join(import.meta.dirname, "../../examples/gateway.sh")], { env })).stdout,
  ).toContain('"content":"Heron"');
  const refused = await fetch(`${url}/s/other/v1/chat/completions?key=${key}`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify(HELLO),
  });
  expect([refused.status, await refused.json()]).toEqual([401, refusal.error.body]);
  expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Bearer ${key}`));

  const log = await stop();
  expect(JSON.parse(log.trim().split("\n").at(-1))).toMatchObject({
    path: "/t/[token]/s/other/v1/chat/completions",
    status: 401,
  });
  expect(log + JSON.stringify(await eventsOf(await store.ledger.session("other")))).not.toContain(key);
  for (const file of readdirSync(store.dir)) expect(readFileSync(join(store.dir, file)).includes(key)).toBe(false);
  expect(holding(store.dir, key)).toEqual([]);
});

test.each([false, true])(
  "a client that disconnects aborts the upstream call, and the session goes on (streaming: %s)",
  async (stream) => {
    const asked = gate();
    const hanging = () => asked.open() ?? { text: words(100), hold: new Promise(() => {}), after: 2 };
    const provider = await providerWith({ script: inTurn(hanging) });
    const { url } = await gatewayTo(provider.url);
    const post = (signal) =>
      fetch(`${url}/s/s/v1/chat/completions`, { method: "POST", body: JSON.stringify({ ...HELLO, stream }), signal });
    const controller = new AbortController();
    const pending = post(controller.signal);
    // The first chunk of a stream arrives while the provider is still holding back the rest.
    await (stream ? (await pending).body.getReader().read() : asked.opened);
    controller.abort();
    await pending.catch(() => {});
    await vi.waitFor(() => expect(provider.requests[0].disconnected).toBe(true), { timeout: 10_000 });
    expect([...(await (await post()).text()).matchAll(/"content":"(.*?)"/g)].map(([, text]) => text).join("")).toBe(
      "Done.",
    );
  },
);

test("no path, header or redirect takes a request anywhere but the upstream, and other routes make no session", async () => {
  const elsewhere = await recorder();
  const upstream = await recorder((response) => response.writeHead(307, { location: elsewhere.url }).end());
  const { store, url } = await gatewayTo(`${upstream.url}/base`);
  const other = new URL(elsewhere.url).host;
  const paths = ["/s/a/v1/models?limit=2", `//${other}/x`, `/s/a/../../../x`];
  for (const path of paths)
    expect((await raw(url, path, { "x-forwarded-host": other, "x-custom": "kept" })).statusCode).toBe(307);
  expect(upstream.seen.map((each) => each.url)).toEqual(["/base/v1/models?limit=2", `/base//${other}/x`, "/base/x"]);
  expect(upstream.seen[0].headers).toMatchObject({ host: new URL(upstream.url).host, "x-custom": "kept" });
  expect((await raw(url, "/s/a/%2e%2e/%2e%2e/%2e%2e/x")).statusCode).toBe(400);
  await raw(url, `${elsewhere.url}/x`);
  expect(elsewhere.seen).toEqual([]);
  expect((await store.ledger.sessions().next()).done).toBe(true);
});

test("web pages, a call for a history with no session and an upstream that is down each get a clear refusal", async () => {
  const upstream = await recorder((response) => response.destroy());
  const { url } = await gatewayTo(upstream.url, { history: "new" });
  expect((await raw(url, "/v1/models", { origin: "https://page.example" })).statusCode).toBe(403);
  expect((await raw(url, "/v1/models", { host: "rebound.example" })).statusCode).toBe(403);
  const nameless = await fetch(`${url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(HELLO) });
  expect([nameless.status, (await nameless.json()).error.message]).toEqual([400, expect.stringContaining("/s/<id>")]);
  expect(upstream.seen).toEqual([]);
  expect((await fetch(`${url}/v1/models`)).status).toBe(502);
});

test("a bad upstream is refused without repeating it", async () => {
  const { dir } = await testStore();
  const { status, stderr } = cli(dir, ["serve", "--upstream", "https://user:secret@host.example"]);
  expect([status, stderr.includes("secret")]).toEqual([2, false]);
});

const ANSWER = JSON.stringify({ choices: [{ message: { role: "assistant", content: "Hi." }, finish_reason: "stop" }] });
const postHello = (url) => fetch(`${url}/s/s/v1/chat/completions`, { method: "POST", body: JSON.stringify(HELLO) });

test("a reply that is compressed unasked is decoded, whether it is recorded or passed through", async () => {
  const upstream = await recorder((response) => response.setHeader("content-encoding", "gzip").end(gzipSync(ANSWER)));
  const { url } = await gatewayTo(upstream.url);
  expect((await (await postHello(url)).json()).choices[0].message.content).toBe("Hi.");
  expect(await (await fetch(`${url}/v1/models`)).text()).toBe(ANSWER);
});

test.each([
  ["before its reply", (response) => response.destroy()],
  ["inside its reply", (response) => response.write("{", () => response.destroy())],
])("an upstream that hangs up %s is asked again", async (_, hangUp) => {
  const upstream = await recorder((response) => (upstream.seen.length === 1 ? hangUp(response) : response.end(ANSWER)));
  const { url } = await gatewayTo(upstream.url);
  expect([(await postHello(url)).status, upstream.seen.length]).toEqual([200, 2]);
});

test.each([true, false])("a body over the limit is refused (length declared: %s)", async (declared) => {
  const upstream = await recorder();
  const { url } = await gatewayTo(upstream.url, { maxBodyBytes: 1000 });
  const body = Buffer.alloc(1001);
  const sending = request(`${url}/v1/files`, {
    method: "POST",
    headers: declared ? { "content-length": body.length } : {},
  });
  sending.on("error", () => {}).write(body);
  const [response] = await once(sending, "response");
  sending.destroy();
  expect([response.statusCode, upstream.seen]).toEqual([413, []]);
});

test("the body of a DELETE that passes through reaches the provider", async () => {
  const upstream = await recorder((response) => response.req.pipe(response));
  const { url } = await gatewayTo(upstream.url);
  const reply = await fetch(`${url}/v1/files`, { method: "DELETE", body: '{"ids":["a"]}' });
  expect([reply.status, await reply.text()]).toEqual([200, '{"ids":["a"]}']);
});

test("the gateway refuses a bad option when it starts", async () => {
  const { url } = await recorder();
  await expect(gatewayTo(url, { retry: { atempts: 2 } })).rejects.toThrow("retry.atempts");
  for (const history of ["all", "auto"]) await expect(gatewayTo(url, { history })).rejects.toThrow(/"full".*"new"/);
});

const CHUNK = 'data: {"id":"c","choices":[{"index":0,"delta":{"content":"Hi"}}]}\n\n';
const FAILED = { level: "error", code: "upstream_failed" };

test.each([
  ["is cut", "/s/s/v1/chat/completions", (response) => response.destroy(), FAILED],
  [
    "holds an error",
    "/s/s/v1/chat/completions",
    (response) => response.end('data: {"error":{"code":"x"}}\n\n'),
    FAILED,
  ],
  ["is passed through and cut", "/v1/completions", (response) => response.destroy(), FAILED],
  ["the client leaves", "/s/s/v1/chat/completions", (_, client) => client.abort(), { level: "info" }],
  ["is passed through and left", "/v1/completions", (_, client) => client.abort(), { level: "info" }],
])("a stream that %s has one line in the log, once it is over", async (_, path, end, logged) => {
  const printed = vi.spyOn(console, "error");
  onTestFinished(() => printed.mockRestore());
  const [begun, client] = [gate(), new AbortController()];
  const upstream = await recorder((response) => {
    response.setHeader("content-type", "text/event-stream").write(CHUNK);
    void begun.opened.then(() => end(response, client));
  });
  const { url, logs } = await gatewayTo(upstream.url);
  const body = JSON.stringify({ ...HELLO, stream: true });
  const reply = await fetch(url + path, { method: "POST", body, signal: client.signal });
  expect(logs).toEqual([]);
  begun.open();
  await reply.text().catch(() => {});
  await vi.waitFor(() => expect(logs).toMatchObject([{ status: 200, ...logged }]), 10_000);
  expect(printed).not.toHaveBeenCalled();
});

test("a defect goes to the log, and the client is not told what it was", async () => {
  const upstream = await recorder((response) => response.end(ANSWER));
  const { url, logs } = await gatewayTo(upstream.url);
  const sync = vi.spyOn(Session.prototype, "forward").mockRejectedValue(new TypeError("/srv/private is undefined"));
  onTestFinished(() => sync.mockRestore());
  const reply = await postHello(url);
  expect([reply.status, (await reply.text()).includes("private")]).toEqual([500, false]);
  const logged = { level: "error", code: "internal", cause: expect.stringContaining("TypeError at") };
  await vi.waitFor(() => expect(logs).toMatchObject([logged]), 10_000);
});

test.each(["not JSON", "[]", JSON.stringify({ channel: "general", text: "Hello." })])(
  "a POST that only looks like a model call passes through, and leaves no session: %s",
  async (body) => {
    const { url, store } = await gatewayTo((await recorder((response) => response.req.pipe(response))).url);
    const reply = await fetch(`${url}/s/s/v1/messages`, { method: "POST", body });
    expect([reply.status, await reply.text()]).toEqual([200, body]);
    expect((await store.ledger.sessions().next()).done).toBe(true);
  },
);

test("a WebSocket upgrade gets 426, and never reaches the provider", async () => {
  const upstream = await recorder();
  const { url } = await gatewayTo(upstream.url);
  const { statusCode } = await raw(url, "/v1/responses", { connection: "Upgrade", upgrade: "websocket" });
  expect([statusCode, upstream.seen]).toEqual([426, []]);
});

test("clients that name no session are recorded, and never meet", async () => {
  const provider = await providerWith();
  const { url, store } = await gatewayTo(provider.url);
  const bodies = ["Hello.", "Hello.", "Other."].map((content) => ({ ...HELLO, messages: [{ role: "user", content }] }));
  for (const body of bodies) await fetch(`${url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(body) });
  expect(provider.requests.map(({ body }) => body)).toEqual(bodies);
  const session = await store.ledger.session("default");
  expect([await session.threads(), await eventsOf(session, "context.rewound")]).toEqual([["1", "2"], []]);
});

test("a caller's own headers work through the gateway, and are not forwarded", async () => {
  const provider = await providerWith();
  const { url, store } = await gatewayTo(provider.url);
  const headers = { "runledger-session": "s", "runledger-thread": "side", "runledger-request-id": "r1" };
  const post = (more) =>
    fetch(`${url}/v1/chat/completions`, {
      method: "POST",
      body: JSON.stringify(HELLO),
      headers: { ...headers, ...more },
    });
  const [first, again] = [await post({ "runledger-expected-seq": "0" }), await post()];
  expect([first.headers.get("runledger-thread"), (await again.json()).choices[0].message.content]).toEqual([
    "side",
    "Done.",
  ]);
  expect((await post({ "runledger-request-id": "r2", "runledger-expected-seq": "1" })).status).toBe(409);
  expect(provider.requests.map((each) => Object.keys(each.headers).filter((name) => /runledger/.test(name)))).toEqual([
    [],
  ]);
  expect(await (await store.ledger.session("s")).threads()).toEqual(["side"]);
});

test("a caller's own headers are not forwarded with a request that passes through either", async () => {
  const upstream = await recorder();
  const { url } = await gatewayTo(upstream.url);
  const defaultHeaders = { "runledger-thread": "side", "runledger-message-id": "u1" };
  await new Anthropic({ baseURL: url, apiKey: "test", defaultHeaders }).messages.countTokens(HELLO);
  expect(Object.keys(upstream.seen[0].headers).filter((name) => /runledger/.test(name))).toEqual([]);
});

test("a reply that is passed through and cut does not look whole to the client", async () => {
  const upstream = await recorder((response) => response.write("half", () => response.destroy()));
  const { url } = await gatewayTo(upstream.url);
  await expect(fetch(`${url}/v1/files/a/content`).then((reply) => reply.text())).rejects.toThrow("terminated");
});
