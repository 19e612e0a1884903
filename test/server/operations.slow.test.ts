import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { RunledgerError } from "@runledger/runtime";
import { expect, onTestFinished, test } from "vitest";
import { say, scratch } from "../ledger/support.ts";
import { startProvider } from "../provider/index.ts";
import { eventsOf, work } from "../support/harness.ts";
import {
  ALL,
  at,
  intercept,
  outcome,
  raw,
  secretOf,
  spawnServer,
  testServer,
  tokenFile,
  until,
  withSecrets,
} from "./support.ts";

async function withGateway(options) {
  const provider = await startProvider();
  onTestFinished(() => provider.close());
  const server = await testServer({ upstream: new URL(provider.url), ...options });
  const body = JSON.stringify({ model: "gpt-5.2", messages: [{ role: "user", content: "Go on." }] });
  return { ...server, chat: (id) => fetch(`${server.url}/s/${id}/v1/chat/completions`, { method: "POST", body }) };
}

async function metricsOf(api) {
  const samples = [...(await api.ok("/metrics")).matchAll(/^runledger_(\S+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

/** Makes a store's method fail, in words that name its location, while `fault.on` is set. */
function failing(store, method, fault) {
  return intercept(store, method, (real) => async (...args) => {
    if (fault.on) throw new RunledgerError("store_failed", "Cannot use /srv/private/ledger.db: disk I/O error.");
    return real(...args);
  });
}

test("metrics count the gateway's appends and savings too, and name no session", async () => {
  const { api, ledger, chat } = await withGateway({ window: 8000, history: "new" });
  const session = await ledger.session("private-name");
  await session.append([say("Begin.")]);
  await work(session, 12, 900);
  const [before, seq] = [await metricsOf(api), session.seq];
  expect((await chat("private-name")).status).toBe(200);
  await api.ok(at("private-name", "compact"), {});

  const added = (await eventsOf(session)).slice(seq);
  const saved = (type) =>
    added
      .filter((each) => each.type === type)
      .reduce((sum, { payload }) => sum + payload.tokensBefore - payload.tokensAfter, 0);
  const after = await metricsOf(api);
  expect([saved("context.pruned") > 0, saved("context.compacted") > 0]).toEqual([true, true]);
  expect(after).toMatchObject({
    'tokens_saved_total{by="prune"}': saved("context.pruned"),
    'tokens_saved_total{by="checkpoint"}': saved("context.compacted"),
    events_appended_total: before.events_appended_total + added.length,
    append_duration_seconds_count:
      before.append_duration_seconds_count + new Set(added.map(({ batchEnd }) => batchEnd)).size,
    'http_request_duration_seconds_count{route="gateway",status="200"}': 1,
  });
  expect(await api.ok("/metrics")).not.toContain("private-name");
});

test("a session that a worker has parked shows in health, and work that waits shows as lag", async () => {
  let queue: { announce(uids: string[]): Promise<void> };
  const wrap = (stores) => {
    queue = stores.work;
    return stores;
  };
  const { api, ledger, store } = await testServer({ wrap });
  const poisoned = { name: "mine", version: 3, initial: () => ({}), apply: () => JSON.parse("poison") };
  const worker = await store.open({ projectors: [poisoned] });
  onTestFinished(() => worker.close());
  const stop = new AbortController();
  const working = worker.work({ signal: stop.signal });
  const session = await ledger.session("private-name");
  await until(async () => expect(await api.ok("/health")).toEqual({ status: "degraded" }));
  expect(await metricsOf(api)).toMatchObject({
    'projector_parked_sessions{projector="mine",version="3"}': 1,
    'projector_running{projector="mine",version="3"}': 1,
  });
  expect(await api.ok("/metrics")).not.toContain("private-name");
  stop.abort();
  await working;

  await queue.announce([session.uid]);
  const { version } = (await ledger.backlog()).find(({ projector }) => projector === "archive");
  const lag = `projector_lag_seconds{projector="archive",version="${version}"}`;
  await until(async () => expect((await metricsOf(api))[lag]).toBeGreaterThan(0));
  const { lagMs } = (await ledger.backlog()).find(({ projector }) => projector === "archive");
  expect((await metricsOf(api))[lag]).toBeGreaterThanOrEqual(lagMs / 1000);
});

test("health follows the store, and no client is told where that is", async () => {
  const fault = { on: false };
  const wrap = (stores) =>
    ["listSessions", "append", "read"].reduce((each, method) => failing("ledger", method, fault)(each), stores);
  const { api, logs, chat } = await withGateway({ wrap });
  expect([(await chat("s")).status, await api.ok("/health")]).toEqual([200, { status: "ok" }]);
  fault.on = true;
  expect(await api.get("/health")).toMatchObject({ status: 503, body: { status: "down" } });
  const appended = await api.post(at("s", "events"), { events: [say("x")] });
  expect(outcome(appended)).toEqual([503, "store_failed"]);
  for (const told of [appended.body, (await api.get(at("s", "verify"))).body, await (await chat("s")).json()]) {
    expect(JSON.stringify(told)).toContain("The store failed");
    expect(JSON.stringify(told)).not.toContain("/srv/private");
  }
  expect(logs).toContainEqual(
    expect.objectContaining({ level: "error", route: "append", cause: expect.stringContaining("disk I/O") }),
  );
  fault.on = false;
  expect(await api.ok("/health")).toEqual({ status: "ok" });
});

test("while only the projections fail, health is degraded and metrics are still served", async () => {
  const { api } = await testServer({ wrap: failing("work", "projectors", { on: true }) });
  expect([await api.ok("/health"), (await metricsOf(api)).backlog_readable]).toEqual([{ status: "degraded" }, 0]);
});

test("projections that keep retrying hold up neither health nor metrics, and do not hide a failing ledger", async () => {
  const fault = { on: false };
  let asked = 0;
  const hanging = intercept("work", "projectors", () => () => new Promise(() => asked++));
  const { api } = await testServer({ wrap: (stores) => hanging(failing("ledger", "listSessions", fault)(stores)) });
  expect([await api.ok("/health"), (await metricsOf(api)).backlog_readable]).toEqual([{ status: "degraded" }, 0]);
  fault.on = true;
  expect([(await api.get("/health")).body, asked]).toEqual([{ status: "down" }, 1]);
});

test("a defect is a 500 whose message reaches neither the client nor the log", async () => {
  const wrap = intercept("ledger", "append", () => () => Promise.reject(new TypeError("with a payload\n    at in it")));
  const { api, ledger, logs } = await testServer({ wrap });
  await ledger.session("s");
  const reply = await api.post(at("s", "events"), { events: [say("x")] });
  expect([outcome(reply), logs.at(-1).cause]).toEqual([[500, "internal"], expect.stringMatching(/^TypeError at /)]);
  expect(JSON.stringify([reply.body, logs])).not.toMatch(/payload|in it/);
});

test("the manual's curl commands work, and the log is JSON without tokens, queries or payloads", async () => {
  const tokens = tokenFile(withSecrets([{ name: "me", scopes: ALL }]));
  const { url, stop } = await spawnServer(scratch(), "--tokens", tokens);
  const manual = readFileSync(join(import.meta.dirname, "../../docs/http.md"), "utf8");
  const [, script] = /```sh\n(API=.*?)```/s.exec(manual);
  const env = { ...process.env, TOKEN: secretOf("me"), no_proxy: "*" };
  const { stdout } = await promisify(execFile)("sh", ["-ec", script.replace("http://127.0.0.1:8787", url)], { env });
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: "team/chat-42" },
    { seq: 3, repeated: false },
    { body: { messages: [{ role: "user" }] } },
    { text: expect.stringContaining("Fix the build") },
    { events: [{ actor: "me", payload: { content: "Fix the build" } }] },
  ]);

  const headers = { authorization: `Bearer ${secretOf("me")}` };
  await fetch(`${url}/ledger${at("team/chat-42", "read?ref=the+build")}`, { headers });
  const streamed = (await fetch(`${url}/ledger${at("team/chat-42", "events/stream")}`, { headers })).text();
  const log = await stop();
  expect(await streamed).toMatch(/^retry: /);
  expect(
    log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    ...["createSession", "append", "fitContext", "read", "listEvents"].map((route) => ({
      route,
      status: 200,
      actor: "me",
    })),
    { status: 400, code: "invalid_ref" },
    { route: "streamEvents", time: expect.stringMatching(/Z$/) },
  ]);
  expect(log).not.toMatch(/secret-of|build|\?/);
});

test("the command's flags reach the server", async () => {
  const flags = ["--allow-host", "a.example", "--allow-host", "b.example", "--allow-origin", "https://c.example"];
  const { url } = await spawnServer(scratch(), ...flags, "--max-body-bytes", "10");
  expect((await raw(url, "/ledger/health", { host: "a.example", origin: "https://c.example" })).statusCode).toBe(200);
  expect((await fetch(`${url}/ledger/v1/sessions`, { method: "POST", body: "x".repeat(11) })).status).toBe(413);
});
