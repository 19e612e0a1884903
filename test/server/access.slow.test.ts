import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { Server } from "node:net";
import { join } from "node:path";
import { loadTokens, serve } from "@runledger/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { hostCheck } from "../../apps/server/src/guard.ts";
import { open, say, scratch } from "../ledger/support.ts";
import { startProvider } from "../provider/index.ts";
import { cli } from "../support/cli.ts";
import { eventsOf, work } from "../support/harness.ts";
import { ALL, at, outcome, raw, secretOf, testServer, tokenFile } from "./support.ts";

const GRANTS = [
  ...ALL.map((scope) => ({ name: scope, scopes: [scope] })),
  { name: "agent", scopes: ["append", "read"] },
  { name: "team", scopes: ALL, prefix: "team/" },
];

test("each operation takes a token with its scopes, and none reaches past a token's prefix", async () => {
  const { api, as } = await testServer({ grants: GRANTS });
  const admitted = {};
  for (const [path, operations] of Object.entries((await api.ok("/openapi.json")).paths)) {
    for (const [method, { operationId }] of Object.entries(operations)) {
      const target = path.replace("/ledger", "").replace("{id}", "absent").replace("{seq}", "1");
      const statusFor = async (client) =>
        (await (method === "get" ? client.get(target) : client.post(target, { x: 1 }))).status;
      const names = [];
      for (const name of ["append", "read", "audit", "agent"])
        if ((await statusFor(as(name))) !== 403) names.push(name);
      const strangers = [await statusFor(api), await statusFor(as("stranger"))];
      admitted[operationId] = strangers.every((status) => status === 401) ? names.join() : "anyone";
      if (path.includes("{id}")) expect(await statusFor(as("team")), path).toBe(403);
    }
  }
  const by = (who, ...operations) => Object.fromEntries(operations.map((name) => [name, who]));
  expect(admitted).toEqual({
    ...by("anyone", "health", "openapi"),
    ...by("append,agent", "createSession", "append", "fork"),
    ...by("agent", "fitContext", "compact"),
    ...by("read,agent", "renderContext", "read", "inspectRef", "status"),
    ...by("read,audit,agent", "listSessions", "listEvents", "streamEvents", "listCheckpoints", "getRequest"),
    ...by("read,audit,agent", "searchSessions", "inspectSession", "inspectChart", "inspectRows", "streamRows"),
    ...by("read,audit,agent", "inspectMatches", "inspectPrompt", "inspectBlock"),
    ...by("read,audit,agent", "inspectMessages", "inspectCalls", "countUnsettled", "inspectRevision", "inspectTitle"),
    ...by("read,audit,agent", "inspectCheckpoints", "checkCheckpoint", "inspectErasures"),
    ...by("read,audit,agent", "getConversation", "conversationEntries", "conversationEntry", "conversationText"),
    ...by("read,audit,agent", "conversationMedia", "conversationPlace", "conversationMatches"),
    ...by("read,audit,agent", "conversationContents", "conversationThreads", "diffSessions"),
    ...by("read,audit,agent", "findSessions", "getSession", "search", "usage", "costs", "pendingCalls"),
    ...by("audit", "verify", "verifySession", "metrics"),
  });
});

test("a prefix holds in listings, forks, spawners, verify and metrics", async () => {
  const { as, ledger } = await testServer({ grants: GRANTS });
  const team = as("team");
  const outside = await ledger.session("rival");
  await ledger.fork("rival", "team/fork");
  await ledger.session("team/sub", { spawnedBy: { session: outside.id } });
  await team.ok("/v1/sessions", { id: "team/own", spawnedBy: { session: "team/sub" } });

  const refused = await Promise.all([
    team.post("/v1/sessions", { id: "team" }),
    team.post("/v1/sessions", { id: "team/x", spawnedBy: { session: "rival" } }),
    team.post(at("team/fork", "fork"), { id: "rival/x" }),
    team.post(at("rival", "fork"), { id: "team/x" }),
    team.get("/v1/sessions?prefix=rival"),
    team.get("/metrics"),
    team.get("/v1/diff?a=rival&b=team/fork"),
    team.get("/v1/diff?a=team/fork&b=rival"),
    team.get("/v1/diff?a=team/absent&b=absent"),
  ]);
  expect(refused.map(outcome)).toEqual(Array(9).fill([403, "forbidden"]));
  const [listed, verified] = [await team.ok("/v1/sessions?prefix=te"), await team.ok("/v1/verify")];
  expect(listed.sessions).toMatchObject([{ forkedFrom: { seq: 1 } }, { id: "team/sub" }, { spawnedBy: "team/sub" }]);
  expect(verified.sessions).toHaveLength(3);
  const compared = await team.ok("/v1/diff?a=team/fork&b=team/own");
  expect(JSON.stringify([listed, verified, compared])).not.toContain("rival");
  expect((await as("read").ok("/v1/sessions?prefix=team/f")).sessions).toMatchObject([
    { forkedFrom: { session: "rival" } },
  ]);
});

test("the actor is the token's name, on what the planner records too, and a client cannot set it", async () => {
  const sha256 = createHash("sha256").update(secretOf("hashed")).digest("hex");
  const { as, ledger } = await testServer({
    grants: [...GRANTS, { name: "hashed", token: undefined, sha256, scopes: ALL }],
  });
  const session = await ledger.session("s");
  await as("hashed").ok(at("s", "events"), { events: [say("Mine.")] });
  const forged = await as("append").post(at("s", "events"), { events: [{ ...say("Theirs."), actor: "hashed" }] });
  expect([forged.status, forged.body.error.path]).toEqual([400, "events[0].actor"]);
  await work(session, 4, 900);
  await as("agent").ok(at("s", "compact"), {});
  expect((await eventsOf(session, "user.message", "context.compacted")).map(({ actor }) => actor)).toEqual([
    "hashed",
    "agent",
  ]);
  expect((await as("read").get("/v1/sessions", { authorization: `Bearer ${sha256}` })).status).toBe(401);
});

test("with tokens the gateway takes one in its own header, which the provider never sees", async () => {
  const provider = await startProvider();
  onTestFinished(() => provider.close());
  const { url, ledger } = await testServer({ grants: GRANTS, upstream: new URL(provider.url) });
  const body = JSON.stringify({ model: "gpt-5.2", messages: [{ role: "user", content: "Hello." }] });
  const statusOf = async (path, headers) =>
    (await fetch(`${url}${path}/v1/chat/completions`, { method: "POST", body, headers })).status;
  const team = { "runledger-token": secretOf("team"), authorization: "Bearer key" };
  expect([
    await statusOf("/s/s", { authorization: `Bearer ${secretOf("agent")}` }),
    (await fetch(`${url}/v1/models`)).status,
    await statusOf("/s/s", { "runledger-token": secretOf("append") }),
    await statusOf("/s/s", team),
    await statusOf("", { ...team, "runledger-session": "s" }),
    await statusOf("/s/team%2Fs", team),
  ]).toEqual([401, 401, 403, 403, 403, 200]);
  expect(provider.requests).toMatchObject([{ headers: { authorization: "Bearer key" } }]);
  expect(JSON.stringify(provider.requests[0].headers)).not.toContain(secretOf("team"));
  const [, ...events] = await eventsOf(await ledger.session("team/s"));
  expect(new Set(events.map(({ actor }) => actor))).toEqual(new Set(["team"]));
});

test("without tokens, an address beyond loopback is refused before anything listens", async () => {
  const listen = vi.spyOn(Server.prototype, "listen").mockImplementation(() => {
    throw new Error("it listened");
  });
  onTestFinished(() => listen.mockRestore());
  const options = { port: 0, log: () => {} };
  const ledger = await open();
  for (const host of ["0.0.0.0", "::", "", "127.0.0.1.example", "127.0.0.999"])
    await expect(serve(ledger, { ...options, host })).rejects.toThrow("--tokens");
  expect(listen).not.toHaveBeenCalled();
  const tokens = await loadTokens(tokenFile([{ name: "a", token: secretOf("a"), scopes: ALL }]));
  await expect(serve(ledger, { ...options, host: "0.0.0.0", tokens })).rejects.toThrow("it listened");
});

test("a bad token file is refused by the field at fault, without showing a secret or making a store", async () => {
  const good = { name: "a", token: secretOf("a"), scopes: ["read"] };
  const files = [
    [`${secretOf("a")}\n`, "not JSON"],
    [[], "tokens:"],
    [{ [secretOf("a")]: good }, "expected array"],
    [[{ ...good, token: "secret-of" }], "tokens[0].token"],
    [[{ ...good, token: undefined }], "either token or sha256"],
    [[{ ...good, prefixes: "team/" }], "tokens[0].prefixes"],
    [[{ ...good, scopes: ["write"] }], "tokens[0].scopes[0]"],
    [[{ ...good, name: "" }], "name of tokens[0]"],
    [[good, { ...good, name: "b" }], "same secret"],
  ];
  for (const [contents, problem] of files) {
    const { message } = await loadTokens(tokenFile(contents)).catch((error) => error);
    expect([message, message.includes("secret-of")]).toEqual([expect.stringContaining(problem), false]);
  }
  const store = join(scratch(), "store");
  const { status, stderr } = cli(store, ["serve", "--port", "0", "--tokens", `${store}.json`]);
  expect([status, stderr, existsSync(store)]).toEqual([2, expect.stringContaining("token file"), false]);
});

test("the server's own pages and allowed origins reach the API, and no page reaches the gateway", async () => {
  const provider = await startProvider();
  onTestFinished(() => provider.close());
  const allowed = "https://app.example";
  const { url } = await testServer({
    upstream: new URL(provider.url),
    allowHosts: ["Ledger.example"],
    allowOrigins: [allowed],
  });
  const cases = [
    [{ origin: url, "sec-fetch-site": "same-origin" }, 200],
    [{ "sec-fetch-site": "same-origin" }, 200],
    [{ host: "ledger.example", origin: "https://ledger.example" }, 200],
    [{ origin: allowed, "sec-fetch-site": "cross-site" }, 200],
    [{ origin: "https://page.example" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
    [{ "sec-fetch-site": "cross-site" }, 403],
    [{ host: "rebound.example" }, 403],
    [{ host: "rebound.example", origin: "http://rebound.example" }, 403],
  ];
  for (const [headers, status] of cases) {
    const statuses = [
      (await raw(url, "/ledger/v1/sessions", headers)).statusCode,
      (await raw(url, "/v1/models", headers)).statusCode,
    ];
    expect(statuses, JSON.stringify(headers)).toEqual([status, 403]);
  }
  expect((await raw(url, "/ledger/v1/sessions", { origin: allowed }, "OPTIONS")).headers).toMatchObject({
    "access-control-allow-origin": allowed,
    "access-control-allow-headers": expect.stringContaining("authorization"),
  });
  for (const path of ["/ledger", "/ledger/v1/chat/completions", "/ledger/a%0Ab"])
    expect((await raw(url, path)).statusCode).toBe(404);
  expect([(await raw(url, "/", { "sec-fetch-site": "cross-site" })).statusCode, provider.requests]).toEqual([200, []]);
});

test("beyond loopback the Host may be any address, but only an allowed name", () => {
  const check = hostCheck("0.0.0.0", ["ledger.example"]);
  for (const host of ["192.0.2.1", "[2001:db8::1]", "ledger.example"]) expect(() => check(host)).not.toThrow();
  expect(() => check("rebound.example")).toThrow("--allow-host");
  expect(() => hostCheck("127.0.0.1", [])("192.0.2.1")).toThrow("--allow-host");
  expect(() => hostCheck("127.0.0.1", ["https://ledger.example"])).toThrow("one name");
});
