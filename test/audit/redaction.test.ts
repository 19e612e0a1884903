import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text as textOf } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn, PARAMS, refusals } from "../support/driver.ts";
import {
  answer,
  call,
  DIALECTS,
  eventsOf,
  png,
  readAll,
  say,
  shown,
  testSession,
  testStore,
  work,
} from "../support/harness.ts";

const KEY = "key-opensesame";
const MARKER = "[REDACTED: not a real value]";
const redact = (text, { marker }) => text.replaceAll(KEY, marker);
/** It would change its own output again, as many a real pattern does. */
const greedy = (text) => text.replace(/key-\w+/g, 'key-"gone"').replace(/key-"/g, 'key-x"');
const recorded = async (session) => JSON.stringify(await eventsOf(session));

test("a secret reaches no event, archive or summary, whichever way it comes in", async () => {
  const store = await testStore({ redact });
  const parameters = { type: "object", properties: { token: { type: "string", default: KEY } } };
  const settings = {
    system: `Use ${KEY}.`,
    tools: [{ name: "sh", description: `Has ${KEY}.`, parameters }],
    metadata: { deep: [{ token: KEY }] },
    summariser: () => `The key is ${KEY}.`,
  };
  const session = await store.ledger.session("s", settings);
  const first = await say(session, [{ type: "text", text: `Mine is ${KEY}.` }]);
  await session.append([
    { type: "system.message", payload: { content: KEY } },
    { type: "custom", payload: { name: "note", data: [KEY] } },
  ]);
  const error = { status: 400, body: { error: { message: `Bad ${KEY}` } } };
  await expect(session.callModel("openai-chat", () => Response.json(error.body, error))).rejects.toThrow(KEY);
  const step = await answer(session, [
    { type: "reasoning", text: `Plain ${KEY}` },
    ...[0, 1, 2, 3].map((index) => call("sh", {}, `call_${index}`)),
  ]);
  const at = (index) => ({ eventId: step.id, index });
  const printed = await session.runTool(at(0), () => ({ env: KEY }));
  expect(printed).toMatchObject({ content: `{"env":"${MARKER}"}`, value: { env: KEY } });
  expect((await session.runTool(at(1), () => Promise.reject(new Error(KEY)))).text).toBe(MARKER);
  await session.settle(at(2), { outcome: "ok", content: KEY });
  await session.resolveApproval(at(3), { approved: false, reason: KEY });
  await session.pin(first.seq, { reason: KEY });
  const [filler] = await work(session, 8, 400);
  await store.ledger.erase("s", filler.id, { reason: KEY });
  await session.compact({ focus: KEY });

  expect(await recorded(session)).not.toContain(KEY);
  const marked = (await eventsOf(session)).filter((event) => JSON.stringify(event.payload).includes(MARKER));
  expect(new Set(marked.map(({ type }) => type)).size).toBe(12);
  expect(await readAll(session, `ledger://history/1-${session.seq}`)).not.toContain(KEY);
  const exported = await textOf(Readable.from(store.ledger.export("s")));
  expect([exported.includes(KEY), exported.includes(MARKER)]).toEqual([false, true]);
  const live = await shown(session);
  expect(live).toContain(`The key is ${MARKER}.`);
  const again = await (await store.reopen(store.deleteProjections)).session("s", settings);
  expect(again.seq).toBe(session.seq);
  expect(await shown(again)).toBe(live);
  expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
});

test("with no hook, a value that looks like a secret is shown as it is, after a restart too", async () => {
  const { store, session } = await testSession();
  const value = `sk-proj-${"a1B2".repeat(12)}`;
  await say(session, `password=${value}`);
  const live = await shown(session);
  expect(live).toContain(`password=${value}`);
  expect(await shown(await (await store.reopen(store.deleteProjections)).session("s"))).toBe(live);
});

test("a tool's sample values are redacted at any depth, and its schema keeps its structure", async () => {
  const schema = (secret) => ({
    type: "object",
    $comment: secret,
    properties: {
      headers: { type: "object", default: { authorization: secret }, example: { deep: [{ token: secret }] } },
      default: { type: "string", description: secret },
      properties: { type: "object", const: { type: secret } },
    },
    examples: [{ headers: { authorization: secret } }],
    required: ["headers"],
  });
  const eager = (text, { marker }) => text.replace(/key-\w+|string|object|headers/g, marker);
  const { ledger } = await testStore({ redact: eager });
  const session = await ledger.session("s", { tools: [{ name: "fetch", parameters: schema(KEY) }] });
  expect((await eventsOf(session)).at(-1).payload.tools[0].parameters).toEqual(schema(MARKER));
});

test("a model's summaries are redacted before the next part is asked for, and its requests stay reproducible", async () => {
  const provider = createProvider({ script: () => ({ text: `The work so far used ${KEY} throughout.` }) });
  const summariser = {
    dialect: "openai-chat",
    params: PARAMS["openai-chat"],
    send: (body) => provider.send("openai-chat", body),
  };
  const { store, session } = await testSession(
    { summariser, window: 40_000, policy: { summaryWindow: 8000 } },
    { redact },
  );
  await say(session, "Read.");
  await work(session, 40, 600);
  await session.compact({ focus: KEY });
  expect(provider.requests.length).toBeGreaterThan(1);
  expect(await recorded(session)).not.toContain(KEY);
  expect((await session.checkpoints())[0].summary).toContain(MARKER);
  expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
});

test("an append that is sent again is recognised, and bad input gets its usual error", async () => {
  const { session } = await testSession({}, { redact: greedy });
  const send = () => session.append([{ type: "user.message", payload: { content: KEY } }], { idempotencyKey: "k" });
  expect([(await send()).repeated, (await send()).repeated]).toEqual([false, true]);
  const circular = { self: {}, twice: {} };
  Object.assign(circular, { self: circular, twice: circular });
  const bad = [null, { type: "custom", payload: { name: "a", data: circular } }, { type: "user.message" }];
  for (const event of bad)
    await expect(session.append([event as never])).rejects.toMatchObject({ code: "invalid_event" });
  await expect(say(session, [null, { type: "text", text: 1 }])).rejects.toMatchObject({ code: "invalid_event" });
});

describe("a caller that resends its history", () => {
  const step = (id) => [
    {
      role: "assistant",
      content: `Trying ${KEY}.`,
      tool_calls: [{ id, type: "function", function: { name: "sh", arguments: `{"env": "${KEY}"}` } }],
    },
    { role: "tool", tool_call_id: id, content: `Printed ${KEY}.` },
  ];
  const messages = [
    { role: "system", content: `Use ${KEY}.` },
    { role: "user", content: `Mine is ${KEY}.` },
    ...step("reused"),
    ...step("reused"),
    { role: "assistant", content: `It is ${KEY}.` },
    { role: "user", content: "Thanks." },
  ];
  const tools = [{ type: "function", function: { name: "sh", description: `Has ${KEY}.` } }];

  test("makes no edit and is redacted once, with the secrets or with what stands for them", async () => {
    const { store, session } = await testSession({ readTool: false }, { redact: greedy });
    await session.sync("openai-chat", { messages, tools });
    expect(await recorded(session)).not.toContain(KEY);
    expect(await recorded(session)).toContain(JSON.stringify(`Mine is ${greedy(KEY)}.`));
    const again = await (await store.reopen()).session("s");
    await again.sync("openai-chat", { messages, tools });
    await again.sync("openai-chat", await again.render("openai-chat"));
    expect(again.seq).toBe(session.seq);
    const edited = messages.with(1, { role: "user", content: `Yours is ${KEY}.` });
    expect(await again.sync("openai-chat", { messages: edited, tools }, { history: "full" })).toMatchObject({
      events: 1,
    });
  });

  test("makes no edit when the hook is added later, and only what is new is redacted", async () => {
    const { store, session } = await testSession();
    await session.sync("openai-chat", { messages, tools });
    const ledger = await store.open({ redact });
    const later = await ledger.session("s");
    for (const events of [1, 0])
      expect(await later.sync("openai-chat", { messages: [...messages, messages[1]], tools })).toMatchObject({
        events,
      });
    expect((await eventsOf(later, "user.message")).at(-1).payload).toEqual({ content: `Mine is ${MARKER}.` });
    await ledger.close();
  });
});

test("an imported transcript is redacted, and importing it again adds only what is new", async () => {
  const store = await testStore({ redact: greedy });
  const path = join(store.dir, "chat.json");
  const load = (messages) => {
    writeFileSync(path, JSON.stringify(messages));
    return store.ledger.import(path, { session: "s" });
  };
  const messages = ["user", "assistant", "user"].map((role) => ({ role, content: `From ${role}: ${KEY}` }));
  await load(messages.slice(0, 2));
  expect([(await load(messages)).events, (await load(messages)).events]).toEqual([1, 0]);
  const text = await recorded(await store.ledger.session("s"));
  expect(text).toContain("From assistant: key-x");
  expect(text).not.toContain(KEY);
});

describe("a call whose arguments hold a secret", () => {
  const script = () => inTurn({ calls: [{ name: "sh", input: { command: `curl -H "${KEY}"` } }] });

  test("runs with the real value in the process that got it", async () => {
    const { session } = await testSession({}, { redact });
    await say(session, "Go.");
    const { calls } = await ask(session, createProvider({ script: script() }));
    const tool = vi.fn((_input) => "ok");
    await session.runTool(calls[0], tool);
    expect([calls[0].input, tool.mock.calls[0][0]]).toEqual(Array(2).fill({ command: `curl -H "${KEY}"` }));
    expect(await recorded(session)).not.toContain(KEY);
  });

  test.each([
    ["had not started", false, "not-run"],
    ["had started, and is repeatable", true, "unknown"],
  ])("is not run with the marker after a restart, if it %s", async (_, started, outcome) => {
    const { store, session } = await testSession({}, { redact });
    await say(session, "Go.");
    const [{ eventId, index }] = (await ask(session, createProvider({ script: script() }))).calls;
    if (started) await session.append([{ type: "tool.started", payload: { call: { eventId, index } } }]);
    const live = await shown(session);
    const ledger = await store.open({ redact: undefined });
    const resumed = await ledger.session("s");
    expect(await shown(resumed)).toBe(live);
    const [open] = await resumed.openCalls();
    expect(open.input).toBeUndefined();
    expect(await resumed.runTool(open, () => "ran", { repeatable: true })).toMatchObject({ outcome, ran: false });
    await ledger.close();
  });

  test("stays JSON, with every other byte as it was", async () => {
    const { session } = await testSession({}, { redact: (text) => text.replace(KEY, 'a "b"\n') });
    const written = (value) => `{ "n": 12345678901234567890, "a\\":": ["\\u00e9", "${value}"] }`;
    await answer(session, [{ type: "call", name: "sh", arguments: written(KEY.replace("k", "\\u006b")) }]);
    const [{ payload }] = await eventsOf(session, "model.responded");
    expect(payload.content).toEqual([{ type: "call", name: "sh", arguments: written('a \\"b\\"\\n'), redacted: true }]);
  });
});

test("a call into which the model has copied the marker is not run, and the model is told why", async () => {
  const { session } = await testSession({}, { redact });
  const step = await answer(session, [call("write", { text: `TOKEN=${MARKER}` })]);
  const result = await session.runTool({ eventId: step.id, index: 0 }, () => "written");
  expect(result).toMatchObject({ outcome: "not-run", ran: false, text: expect.stringContaining("not a value") });
});

test.each(DIALECTS)("%s still accepts its signatures under a hook that changes every text", async (dialect) => {
  const seen = [];
  const everything = (text) => seen.push(text) && `${text.replace(/\w{20,}/g, "(gone)")}.`;
  const { session } = await testSession({ tools: [{ name: "sh" }] }, { redact: everything });
  const reply = { thinking: "Signed thought", text: `Using ${KEY}`, calls: [{ name: "sh", input: { env: KEY } }] };
  const provider = createProvider({ binding: true, script: inTurn(reply, reply) });
  await say(session, [{ type: "text", text: "Go" }, png(10, 10)]);
  for (let round = 0; round < 3; round++)
    for (const each of (await ask(session, provider, dialect)).calls) await session.runTool(each, () => "Output");
  expect(refusals(provider)).toEqual([]);
  expect(provider.requests).toHaveLength(3);
  const signatures = JSON.stringify(provider.requests[0].response).match(/[\w+/=]{60,}/g) ?? [];
  if (!["openai-chat", "ai-sdk"].includes(dialect)) expect(signatures).not.toEqual([]);
  for (const signature of signatures) expect(JSON.stringify(provider.requests[2].body)).toContain(signature);
  const unsigned = signatures.length === 0 ? ["Signed thought"] : [];
  expect(seen.filter((text) => !["Go", `Using ${KEY}`, KEY, "Output", "Done.", ...unsigned].includes(text))).toEqual(
    [],
  );
});

test("opaque blocks, native fields and signed reasoning keep a key-like substring", async () => {
  const { session } = await testSession({}, { redact });
  const native = { dialect: "anthropic", fields: { type: "thinking", signature: `a${KEY}` } };
  const content = [
    { type: "reasoning", text: KEY, native },
    { type: "opaque", dialect: "anthropic", data: { type: "text", text: KEY } },
    { type: "text", text: "Fine.", native },
  ];
  await answer(session, content, { native });
  expect((await eventsOf(session, "model.responded"))[0].payload).toEqual({ content, native });
});

test.each([
  ["throws", (text) => JSON.parse(text)],
  ["returns nothing", () => undefined],
  ["is async", (text) => Promise.reject(new Error(text))],
])("a hook that %s stores nothing unredacted, and a tool's outcome is kept", async (_, fail) => {
  const { store, session } = await testSession({}, { redact: (text) => (text.includes(KEY) ? fail(text) : text) });
  const fails = async (promise) => {
    const error = await promise.catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "redaction_failed", message: expect.not.stringContaining(KEY) });
  };
  await fails(say(session, KEY));
  await fails(session.sync("openai-chat", { messages: [{ role: "user", content: KEY }] }));
  writeFileSync(join(store.dir, "chat.json"), JSON.stringify([{ role: "user", content: KEY }]));
  await fails(store.ledger.import(join(store.dir, "chat.json")));
  expect(session.seq).toBe(1);
  await say(session, "Go.");
  const provider = createProvider({ script: inTurn({ text: KEY }, { calls: [{ name: "sh", input: {} }] }) });
  await fails(ask(session, provider));
  const { calls } = await ask(session, provider);
  const tool = vi.fn(() => KEY);
  await fails(session.runTool(calls[0], tool));
  expect(await session.runTool(calls[0], tool)).toMatchObject({
    outcome: "ok",
    text: expect.stringContaining("withheld"),
  });
  expect(tool).toHaveBeenCalledTimes(1);
  expect(await recorded(session)).not.toContain(KEY);
});
