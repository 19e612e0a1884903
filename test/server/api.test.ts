import { request } from "node:http";
import { json } from "node:stream/consumers";
import { validate } from "@readme/openapi-parser";
import fc from "fast-check";
import { expect, test } from "vitest";
import { say, sql } from "../ledger/support.ts";
import { eventsOf, png, refOf, toolStep, words, work } from "../support/harness.ts";
import { at, checked, faultsAt, outcome, raw, testServer, until } from "./support.ts";

const ANSWER = { choices: [{ message: { role: "assistant", content: "Hi." }, finish_reason: "stop" }] };

test("every operation answers as the library does, and as the OpenAPI document says", async () => {
  const { api, ledger } = await testServer();
  const created = await api.ok("/v1/sessions", { id: "s", metadata: { a: 1 }, settings: { window: 8000 } });
  const session = await ledger.session("s");
  expect(created).toEqual({ id: "s", uid: session.uid, seq: 2 });
  await api.ok(at("s", "events"), { events: [say("Begin.")] });
  const [result] = await work(session, 12, 900);

  const unfitted = await api.ok(at("s", "context?dialect=anthropic"));
  expect([unfitted.body, session.seq]).toEqual([await session.render("anthropic"), 27]);
  const fitted = await api.ok(at("s", "context"), { dialect: "openai-chat", params: { model: "gpt-5.2" } });
  expect(fitted.tokensAfter).toBeLessThan(Math.min(fitted.tokensBefore, 8000));
  expect(fitted.body).toEqual(await session.render("openai-chat", { params: { model: "gpt-5.2" } }));
  expect(await api.ok(at("s", "context?dialect=anthropic&at=27"))).toEqual(unfitted);

  let text = "";
  for (let ref = refOf(result); ref; ) {
    const page = await api.ok(at("s", `read?${new URLSearchParams({ ref, maxBytes: "512" })}`));
    text += page.text;
    ref = page.next;
  }
  expect(text).toBe(result.text);

  let sent: unknown;
  await session.callModel("openai-chat", (body) => {
    sent = body;
    return ANSWER;
  });
  const [requested] = (await api.ok(at("s", "events?type=model.requested&order=desc&limit=1"))).events;
  expect(await api.ok(at("s", `requests/${requested.seq}`))).toEqual(sent);

  expect(await api.ok(at("s", "compact"), { dryRun: true })).not.toHaveProperty("id");
  const checkpoint = await api.ok(at("s", "compact"), {});
  expect((await api.ok(at("s", "checkpoints"))).checkpoints.at(-1)).toMatchObject({
    ...checkpoint,
    status: "in-force",
  });
  expect(await api.ok(at("s", "status"))).toEqual(await session.status());
  expect((await api.ok(at("s", "events"))).events).toEqual(await eventsOf(session));

  expect(await api.ok(at("s", "fork"), { id: "t", beforeCheckpoint: checkpoint.id })).toMatchObject({
    seq: checkpoint.seq,
  });
  const first = await api.ok("/v1/sessions?limit=1");
  expect([first.sessions[0].id, await api.ok(`/v1/sessions?after=${first.next}`)]).toMatchObject([
    "s",
    { sessions: [{ id: "t", forkedFrom: { session: "s", seq: checkpoint.seq - 1 } }] },
  ]);
  expect(await api.ok(at("s", "verify?requests=true"))).toEqual(await ledger.verify("s", { requests: true }));
  expect(await api.ok("/v1/verify")).toEqual(await ledger.verify());
  expect(await api.ok("/v1/index/sessions")).toEqual(await ledger.findSessions());
  expect((await api.ok(at("s", "index"))).session).toEqual((await ledger.findSessions()).sessions[0]);
  expect(await api.ok("/v1/index/search?q=story&limit=2")).toEqual(await ledger.search("story", { limit: 2 }));
  expect(await api.ok("/v1/index/usage?by=session")).toEqual(await ledger.usage({ by: "session" }));
  expect(await api.ok("/v1/index/costs")).toMatchObject(await ledger.usage({ by: "day", perModel: true }));
  expect(await api.ok("/v1/index/calls")).toEqual(await ledger.pendingCalls());
  await api.ok("/v1/inspect/sessions");
  const prompts = [`prompts/${requested.seq}`, `prompts/${requested.seq}/text?key=system`];
  const checks = [
    "revision",
    "title",
    "erasures",
    "checkpoints",
    `checkpoints/${checkpoint.seq}`,
    "read?ref=ledger://history/1",
  ];
  for (const rest of ["chart", "rows", "matches", "messages", "calls", "calls/count", ...prompts, ...checks])
    await api.ok(at("s", `inspect/${rest}`));
  await api.ok(at("s", "inspect"));
  for (const rest of [
    "",
    "/entries",
    "/entries/2",
    "/entries/3/text",
    "/places/2",
    "/matches?q=a",
    "/contents",
    "/threads",
  ])
    await api.ok(at("s", `conversation${rest}`));
  await api.ok(at("s", "events"), { events: [say([{ ...png(1, 1), data: "YWJj" }])] });
  const { seq, payload } = (await eventsOf(session)).at(-1);
  expect(await api.ok(at("s", `conversation/media/${seq}?digest=${payload.content[0].digest}`))).toEqual({
    data: "YWJj",
  });
  expect(await api.ok("/v1/diff?a=s&b=t")).toMatchObject({ verdict: "different", sharedThrough: checkpoint.seq - 1 });
  await api.ok("/health");
  await api.ok("/metrics");

  const document = await api.ok("/openapi.json");
  const operations = Object.values(document.paths).flatMap((path) =>
    Object.values(path).map((each) => each.operationId),
  );
  expect(operations.filter((name) => !checked.has(name))).toEqual(["streamEvents", "streamRows"]);
  expect(await validate(document)).toMatchObject({ valid: true, warnings: [] });
  const reply = ["paths", "/ledger/v1/sessions/{id}/events", "get", "responses", 200, "content", "application/json"];
  expect(faultsAt(reply, { head: 1, events: [{ ...requested, type: "user.message" }] })).not.toEqual([]);
});

test("an append takes an expected seq, an idempotency key and media as base64", async () => {
  const { api, ledger } = await testServer();
  await api.ok("/v1/sessions", { id: "s" });
  const image = { ...png(3, 2), data: png(3, 2).data.toString("base64") };
  const batch = { events: [say([image]), say("\0 \ud800 \ufeff")], expectedSeq: 1, idempotencyKey: "ключ" };
  const first = await api.ok(at("s", "events"), batch);
  expect(await api.ok(at("s", "events"), batch)).toEqual({ ...first, repeated: true });
  expect(outcome(await api.post(at("s", "events"), { ...batch, events: [say("x")] }))).toEqual([
    409,
    "idempotency_mismatch",
  ]);
  expect(await api.post(at("s", "events"), { events: [say("x")], expectedSeq: 1 })).toMatchObject({
    status: 409,
    body: { error: { code: "conflict", actualSeq: 3 } },
  });
  expect((await api.ok(at("s", `read?ref=${refOf(first.events[0])}`))).parts).toMatchObject([image]);
  expect((await api.ok(at("s", "events?from=3"))).events).toMatchObject([batch.events[1]]);
  expect((await ledger.session("s")).seq).toBe(3);
});

test("bad requests get a fitting status and code, and store nothing", async () => {
  const { api, ledger } = await testServer({ maxBodyBytes: 2000 });
  const session = await ledger.session("s", { system: "A long prompt. ".repeat(500) });
  const events = at("s", "events");
  const call = { eventId: "0".repeat(26), index: 0 };
  const stray = { type: "tool.finished", payload: { call, outcome: "ok", content: "Paid." } };
  const cases = [
    [api.post(events, { events: [say("ok"), say(7)] }), 400, "invalid_event", "events[1].payload.content"],
    [api.post(events, { events: [stray] }), 400, "invalid_event", "events[0].payload.call"],
    [api.post(events, { events: [] }), 400, "invalid_input", "at least one"],
    [api.post(events, { events: [say("x")], expectedseq: 1 }), 400, "invalid_input", "body.expectedseq"],
    [api.post(events, Buffer.from('{"events": [')), 400, "invalid_input", "not JSON"],
    [api.post(events, Buffer.from(JSON.stringify({ events: [say("é")] }), "latin1")), 400, "invalid_input", "UTF-8"],
    [api.post(events, { events: [say("x")] }, { "content-type": "text/plain" }), 415, "unsupported_media_type", "json"],
    [api.post(events, { events: [say("x".repeat(2000))] }), 413, "limit_exceeded", "2000"],
    [api.post(at("t", "events"), { events: [say("x")] }), 404, "session_not_found", '"t"'],
    [api.post("/v1/sessions", { id: "t", settings: { policy: "cheap" } }), 400, "invalid_input", "economy"],
    [api.post("/v1/sessions", { id: "t", settings: { window: -1 } }), 400, "invalid_input", "window"],
    [api.post(at("s", "fork"), { id: "s" }), 409, "session_exists", "already"],
    [api.post(at("s", "compact"), {}), 409, "nothing_to_compact", ""],
    [api.post(at("s", "context"), { dialect: "gemini", window: 500 }), 422, "context_too_large", "system prompt"],
    [api.post(at("s", "status"), {}), 405, "method_not_allowed", "GET"],
    [api.get(`${events}?limit=1001`), 400, "invalid_input", "query.limit"],
    [api.get(`${events}?from=1&from=2`), 400, "invalid_input", "query.from"],
    [api.get(`${events}?type=user.massage`), 400, "invalid_input", "query.type"],
    [api.get(at("s", "context")), 400, "invalid_input", "query.dialect"],
    [api.get(at("s", "read?ref=file.txt")), 400, "invalid_ref", "file.txt"],
    [api.get(at("s", `read?ref=ledger://archive/${session.uid}`)), 404, "ref_not_found", ""],
    [api.get(at("s", "requests/x")), 400, "invalid_input", "seq"],
    [api.get("/v2/sessions"), 404, "not_found", "openapi.json"],
  ];
  for (const [reply, status, code, text] of cases)
    expect(await reply).toMatchObject({ status, body: { error: { code, message: expect.stringContaining(text) } } });
  expect((await ledger.verify()).sessions).toMatchObject([{ session: "s", events: 2 }]);
});

test("a client that hangs up inside its body is not taken for a fault of the server", async () => {
  const { url, logs } = await testServer();
  const sending = request(`${url}/ledger/v1/sessions`, { method: "POST" }).on("error", () => {});
  sending.write("{", () => sending.destroy());
  await until(() => expect(logs.at(-1)).toMatchObject({ route: "createSession", status: 400, level: "info" }));
});

test("a checkpoint comes from the server's summariser, with the request's focus", async () => {
  const asked = [];
  const summariser = (each) => asked.push(JSON.stringify(each)) && words(60, "summary");
  const { api, ledger } = await testServer({ summariser });
  for (const [id, body] of Object.entries({ a: {}, b: { focus: "the tests" } })) {
    await work(await ledger.session(id), 6, 900);
    expect(await api.ok(at(id, "compact"), body)).toMatchObject({ method: "summary" });
  }
  expect(asked).toEqual([expect.not.stringContaining("the tests"), expect.stringContaining("the tests")]);
});

test("any text works as a session id, except what no URL can hold", async () => {
  const { api, url } = await testServer();
  for (const id of [
    "a/b",
    "a/../b",
    "...",
    "100%",
    "%2F",
    "%252F",
    "a b+c?d#e",
    "line\nbreak",
    "会话😀",
    "events",
    "*",
    "\\",
  ]) {
    await api.ok("/v1/sessions", { id });
    await api.ok(at(id, "events"), { events: [say(id)] });
    expect((await api.ok(at(id, "events?from=2"))).events).toMatchObject([say(id)]);
  }
  for (const id of [".", "..", "", "a\0", "\ud800", "x".repeat(513)]) {
    expect(outcome(await api.post("/v1/sessions", { id }))).toEqual([400, "invalid_input"]);
    expect(outcome(await api.post(at("a/b", "fork"), { id }))).toEqual([400, "invalid_input"]);
  }
  for (const id of [".", ".."]) expect((await api.get(at(id, "events"))).body.error.message).toContain('".."');
  expect((await json(await raw(url, "/ledger/v1/sessions/%2e%2e/events"))).error.message).toContain('".."');
  expect(outcome(await api.get("/v1/sessions/100%/events"))).toEqual([400, "invalid_input"]);
});

test("pages in either direction keep their bounds, and join to exactly the events that were asked for", async () => {
  const { api, ledger } = await testServer();
  const session = await ledger.session("s");
  const custom = { type: "custom", payload: { name: "n" } };
  await session.append(
    Array.from({ length: 70 }, (_, n) => (n % 9 === 0 ? custom : say("x".repeat((n * 577) % 3000)))),
  );
  const stored = await eventsOf(session);
  const queries = fc.record({
    order: fc.constantFrom("asc", "desc"),
    type: fc.constantFrom("", "custom", "custom,user.message"),
    from: fc.integer({ min: 1, max: 40 }),
    to: fc.integer({ min: 30, max: 80 }),
    limit: fc.integer({ min: 1, max: 60 }),
    maxBytes: fc.constantFrom(1, 9000, 40_000, 1_000_000),
  });
  const property = fc.asyncProperty(queries, async ({ type, ...query }) => {
    const seqs = [];
    for (let cursor = {}; cursor; ) {
      const search = new URLSearchParams({ ...query, ...cursor, ...(type && { type }) });
      const { events, next, head } = await api.ok(at("s", `events?${search}`));
      expect([head, events.length <= query.limit]).toEqual([71, true]);
      if (events.length > 1)
        expect(events.map((each) => JSON.stringify(each)).join("").length).toBeLessThanOrEqual(query.maxBytes);
      seqs.push(...events.map(({ seq }) => seq));
      cursor = next && { [query.order === "asc" ? "from" : "to"]: next };
    }
    const wanted = stored.filter(
      (each) => each.seq >= query.from && each.seq <= query.to && (!type || type.includes(each.type)),
    );
    expect(query.order === "asc" ? seqs : seqs.reverse()).toEqual(wanted.map(({ seq }) => seq));
  });
  await fc.assert(property, { seed: 6, numRuns: 40 });
});

test("the events before a damaged one are served, then the damage is an error, and verify reports it", async () => {
  const { api, ledger, store } = await testServer();
  await toolStep(await ledger.session("s"), ["one", "two", "three"]);
  sql(store.dir, "DELETE FROM events WHERE seq = 3");
  expect(await api.ok(at("s", "events"))).toMatchObject({ events: [{ seq: 1 }, { seq: 2 }], next: 3 });
  expect(outcome(await api.get(at("s", "events?from=3")))).toEqual([500, "ledger_damaged"]);
  expect(await api.ok("/v1/verify")).toMatchObject({ ok: false, findings: [{ session: "s", seq: 3 }] });
  const stream = await api.subscribe(at("s", "events/stream"));
  expect([await stream.ended, ...stream.messages.map(({ id, event }) => event ?? id)]).toEqual([
    "ended",
    "1",
    "2",
    "failure",
  ]);
  expect(JSON.parse(stream.messages[2].data).error.code).toBe("ledger_damaged");
});

test("a credential that one client gave is not shown to the next", async () => {
  const { api, ledger } = await testServer();
  const tool = {
    type: "opaque",
    dialect: "openai-responses",
    data: { type: "mcp", authorization: "their-own-secret" },
  };
  const session = await ledger.session("s", { tools: [tool] });
  await session.append([say("Hello.")]);
  expect(JSON.stringify(await session.context("openai-responses"))).toContain("their-own-secret");
  expect((await api.ok(at("s", "context"), { dialect: "openai-responses" })).body.tools[0].authorization).toMatch(
    /^\[credential /,
  );
});

test("an integer that would be rounded is refused, and every other number and digit string is stored as sent", async () => {
  const { api, ledger } = await testServer();
  const session = await ledger.session("s");
  const post = (data) =>
    api.post(at("s", "events"), Buffer.from(`{"events":[{"type":"custom","payload":{"name":"n","data":${data}}}]}`));
  for (const data of ["9007199254740993", '["\\\\", -1234567890123456789]', '{"a\\"":\n18446744073709551615}']) {
    const { status, body } = await post(data);
    expect([status, body.error?.message], data).toEqual([400, expect.stringContaining("Send it as a string")]);
  }
  const kept = '[9007199254740991,0.12345678901234566,1e+30,"\\":9007199254740993",100000000000000000000]';
  await api.ok(at("s", "events"), { events: [{ type: "custom", payload: { name: "n", data: JSON.parse(kept) } }] });
  expect((await eventsOf(session, "custom")).map(({ payload }) => JSON.stringify(payload.data))).toEqual([kept]);
});
