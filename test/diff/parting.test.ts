import { Readable } from "node:stream";
import { replayFetch } from "@runledger/replay";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { ledgerFetch } from "../../packages/adapters/src/fetch/index.ts";
import { fetchWorld } from "../adapters/fetch-clients.ts";
import { createProvider } from "../provider/index.ts";
import { answer, call, eventsOf, finish, png, refOf, say, work } from "../support/harness.ts";
import { changed, diffStore, MODEL, recordFork, recordRun, SYSTEM, step, TOOLS } from "./support.ts";

const imageUrl = (word) => `data:image/png;base64,${png(word.length, 1).data.toString("base64")}`;

test("two runs that say the same do not part, whatever their ids, times and seqs", async () => {
  const { ledger, diff } = await diffStore();
  await recordRun(ledger, "a");
  const b = await ledger.session("b", { tools: TOOLS, title: "Another title" });
  await say(b, [
    { type: "text", text: "Fix the rounding " },
    { type: "text", text: "of refunds.", native: { dialect: "anthropic", fields: { cache_control: {} } } },
  ]);
  await b.configure({ system: SYSTEM, window: 50_000 });
  await b.append([{ type: "model.failed", payload: { kind: "throttled", message: "Slow down." } }]);
  const made = await answer(b, [{ type: "reasoning", text: "Hm." }, call("read", { path: "pay.ts" }, "other")]);
  await finish(b, made, 0, "round(x)");
  await step(b, "bash", { timeout: 60, command: "npm test" }, "1 failed\n9 passed", { text: "I will run the tests." });
  await step(b, "read", { path: "pay.test.ts" }, "expect(x)");
  expect(await diff("a", "b")).toMatchObject({ verdict: "same", parting: undefined, sharedThrough: 0 });
  expect(await diff("a", "a")).toMatchObject({ verdict: "same", sharedThrough: 9 });
});

const retyped = [{ ...TOOLS[0], parameters: { type: "object", properties: { path: { type: "array" } } } }, TOOLS[1]];
test.each([
  ["system", { system: SYSTEM.replace("small", "tiny") }, 1, 2, ["-Keep changes small.", "+Keep changes tiny."]],
  ["tools", { tools: retyped }, 1, 2, ['-        "type": "string"', '+        "type": "array"']],
  ["tools", { tools: TOOLS.toReversed() }, 1, 2, ["-tool read", "+tool read"]],
  ["model", { model: "gpt-5" }, 1, 4, [`-${MODEL}`, "+gpt-5"]],
  ["message", { prompt: "Fix refunds." }, 1, 3, ["-Fix the rounding of refunds.", "+Fix refunds."]],
  ["answer", { text: "Testing." }, 2, 6, ["-I will run the tests.", "+Testing."]],
  ["call", { tool: "shell" }, 2, 6, ["-bash", "+shell"]],
  ["arguments", { input: { command: "npm ci", timeout: 60 } }, 2, 6, ["-command: npm test", "+command: npm ci"]],
  [
    "arguments",
    { input: { command: "npm test", timeout: "60" } },
    2,
    6,
    ['-{"command":"npm test","timeout":60}', '+{"command":"npm test","timeout":"60"}'],
  ],
  ["outcome", { outcome: "error" }, 2, 7, []],
  ["result", { result: "2 failed\n9 passed" }, 2, 7, ["-1 failed", "+2 failed"]],
])("a change of the %s is found at its place (%#)", async (kind, changes, step, seq, lines) => {
  const { ledger, diff } = await diffStore();
  await recordRun(ledger, "a");
  await recordRun(ledger, "b", changes);
  const { verdict, parting } = await diff("a", "b");
  expect([verdict, parting]).toMatchObject(["different", { kind, step, a: { seq }, b: { seq }, settings: [] }]);
  expect(changed(parting)).toEqual(lines);
});

test("a change in a tool's schema comes with the tool's name", async () => {
  const { ledger, diff } = await diffStore();
  await recordRun(ledger, "a");
  await recordRun(ledger, "b", { tools: retyped });
  expect((await diff("a", "b")).parting.lines[0].text).toBe("tool read");
});

test("the earliest difference is the parting, and other settings that differ there come with it", async () => {
  const { ledger, diff } = await diffStore();
  await recordRun(ledger, "a");
  await recordRun(ledger, "b", { prompt: "Other.", model: "gpt-5" });
  await recordRun(ledger, "c", { prompt: "Other.", system: "Other." });
  expect((await diff("a", "b")).parting).toMatchObject({ kind: "message", settings: [{ kind: "model" }] });
  expect((await diff("a", "c")).parting).toMatchObject({ kind: "system", settings: [] });
});

test("a call without a result has the outcome that its last event gives it", async () => {
  const { ledger, diff } = await diffStore();
  await ledger.session("empty");
  const session = await ledger.session("s");
  const { id: eventId } = await answer(session, [call("waits"), call("denied"), call("started")]);
  await session.append([
    { type: "approval.requested", payload: { call: { eventId, index: 0 } } },
    { type: "approval.resolved", payload: { call: { eventId, index: 1 }, approved: false } },
    { type: "tool.started", payload: { call: { eventId, index: 2 } } },
  ]);
  expect((await diff("empty", "s")).calls.rows.map(({ b }) => b.outcome)).toEqual(["none", "not-run", "unknown"]);
});

test("a prompt that is recorded ahead of a result that is the same parts the sessions before that result", async () => {
  const { ledger, diff } = await diffStore();
  const { first } = await recordRun(ledger, "run");
  const fork = await ledger.fork("run", "fork", { at: first.seq });
  await fork.configure({ system: "Other." });
  await finish(fork, first, 0, "round(x)");
  const through = { sameThrough: first.seq };
  expect(await diff("run", "fork")).toMatchObject({ a: through, b: through, parting: { kind: "system", step: 2 } });
});

test("a fork parts where it says something else, which may be long after it was made", async () => {
  const { ledger, diff } = await diffStore();
  const { first, middle, last } = await recordRun(ledger, "run");
  const fork = await ledger.fork("run", "fork", { at: first.result.seq });
  expect(await diff("run", "fork")).toMatchObject({
    parting: { kind: "end", title: "B ends, and A goes on", a: { seq: middle.seq }, b: { seq: fork.seq } },
  });
  await step(fork, "bash", { command: "npm test", timeout: 60 }, "1 failed\n9 passed", {
    text: "I will run the tests.",
  });
  const other = await step(fork, "read", { path: "pay.test.ts" }, "Not found.");
  expect(await diff("run", "fork")).toMatchObject({
    sharedThrough: first.result.seq,
    a: { sameThrough: last.seq },
    b: { sameThrough: other.seq },
    parting: { kind: "result", step: 3, a: { seq: last.result.seq }, b: { seq: other.result.seq } },
  });
});

test("forks of forks share what they inherit from their last common ancestor, even if that is deleted", async () => {
  const { ledger, diff } = await diffStore();
  const { parent, fork } = await recordFork(ledger);
  await ledger.fork("run/retry", "grandchild");
  await ledger.fork("run/retry", "early", { at: parent.asked.seq });
  await ledger.fork("run", "sibling", { at: parent.last.seq });
  const shared = async (a, b) => (await diff(a, b)).sharedThrough;
  expect(await shared("grandchild", "run/retry")).toBe(fork.seq);
  expect(await shared("early", "sibling")).toBe(parent.asked.seq);
  await ledger.delete("run");
  expect(await diff("sibling", "grandchild")).toMatchObject({
    sharedThrough: parent.first.result.seq,
    parting: { kind: "system", a: { seq: 2 }, b: { seq: parent.first.result.seq + 2 } },
  });
});

test("parallel results may come in any order, and a call that one side lacks is the parting", async () => {
  const { ledger, diff } = await diffStore();
  for (const [id, order] of Object.entries({ a: [0, 1], b: [1, 0], c: [0] })) {
    const session = await ledger.session(id);
    const made = await answer(
      session,
      order.map((_, index) => call("read", { index })),
    );
    for (const index of order) await finish(session, made, index, `result ${index}`);
  }
  expect((await diff("a", "b")).verdict).toBe("same");
  expect((await diff("a", "c")).parting).toMatchObject({ kind: "call", a: { call: 1 }, b: { label: "no such call" } });
});

test("a late result is compared where it came, and its call is listed", async () => {
  const { ledger, diff } = await diffStore();
  const session = await ledger.session("a");
  const deploy = await step(session, "deploy", {});
  await step(session, "read", {}, "Text.");
  await ledger.fork("a", "b");
  const late = await finish(session, deploy, 0, "Deployed.");
  const { parting, calls } = await diff("a", "b");
  expect(parting).toMatchObject({ step: 3, a: { seq: late.seq, label: "late result (ok)" } });
  expect(calls.rows).toMatchObject([{ status: "outcome", a: { outcome: "ok" }, b: { outcome: "none" } }]);
});

test("a call is compared by the input that its tool really got", async () => {
  const { ledger, diff } = await diffStore();
  for (const [id, input] of Object.entries({ a: undefined, b: '{"amount":5}' })) {
    const session = await ledger.session(id);
    const made = await step(session, "pay", { amount: 500 });
    await session.append([{ type: "tool.started", payload: { call: { eventId: made.id, index: 0 }, input } }]);
    await finish(session, made, 0, "Paid.");
  }
  expect(changed((await diff("a", "b")).parting)).toEqual(["-amount: 500", "+amount: 5"]);
});

test("a ref is compared by what it names, media by their bytes, and a provider's block without its id", async () => {
  const { ledger, diff } = await diffStore();
  const runs = {
    a: [0, 1, "cats"],
    same: [0, 1, "cats"],
    ref: [1, 1, "cats"],
    media: [0, 2, "cats"],
    block: [0, 1, "dogs"],
  };
  for (const [id, [read, width, query]] of Object.entries(runs)) {
    const session = await ledger.session(id);
    const results = await work(session, 2, 20);
    await step(session, "Read", { ref: refOf(results[read]) }, [png(width, 1)]);
    const data = { type: "server_tool_use", id: `srvtoolu_${id}`, name: "web_search", input: { id: query } };
    await answer(session, [{ type: "opaque", dialect: "anthropic", tool: "call", data }]);
  }
  const kinds = [];
  for (const id of ["same", "ref", "media", "block"]) kinds.push((await diff("a", id)).parting?.kind);
  expect(kinds).toEqual([undefined, "arguments", "result", "answer"]);
});

test.each([
  ["an uploaded file", (word) => ({ type: "input_file", file_id: `file-${word}` })],
  ["a signature that the model wrote", (word) => ({ type: "mcp_tool_use", input: { signature: word } })],
])("a provider's block is compared with %s", async (_, blockOf) => {
  const { ledger, diff } = await diffStore();
  for (const [id, word] of Object.entries({ a: "one", same: "one", other: "two" }))
    await say(await ledger.session(id), [{ type: "opaque", dialect: "openai-responses", data: blockOf(word) }]);
  expect((await diff("a", "same")).verdict).toBe("same");
  expect(changed((await diff("a", "other")).parting).join()).toMatch(/^-.*one.*\+.*two/);
});

test.each([
  ["instructions", (word) => ({ instructions: word })],
  ["tools", (word) => ({ tools: [{ type: "function", name: word, parameters: { type: "object" } }] })],
  ["file", (word) => ({ input: [{ role: "user", content: [{ type: "input_file", file_id: word }] }] })],
  ["image", (word) => ({ input: [{ role: "user", content: [{ type: "input_image", image_url: imageUrl(word) }] }] })],
])("a request that went out untouched is compared with its %s", async (_, fieldsOf) => {
  const { ledger, diff } = await diffStore();
  const { post } = await fetchWorld();
  for (const [id, word] of Object.entries({ a: "one", same: "one", other: "three" })) {
    const session = await ledger.session(id);
    const body = { model: "gpt-5", conversation: `conv_${id}`, input: "Look.", ...fieldsOf(word) };
    await post("/v1/responses", body, { through: ledgerFetch(session) });
    expect(await eventsOf(session, "model.requested")).toMatchObject([{ payload: { unfitted: {} } }]);
  }
  expect((await diff("a", "same")).verdict).toBe("same");
  expect((await diff("a", "other")).parting).toMatchObject({ kind: "message", a: { label: "request" } });
});

test("two long ids that round to the same number cannot change places unnoticed", async () => {
  const { ledger, diff } = await diffStore();
  const [one, two] = ["1234567890123456789", "1234567890123456790"];
  const runs = {
    a: `{"from":${one},"to":${two}}`,
    same: `{"to":${two},"from":${one}}`,
    swapped: `{"from":${two},"to":${one}}`,
  };
  for (const [id, written] of Object.entries(runs))
    await answer(await ledger.session(id), [{ type: "call", name: "move", arguments: written }]);
  expect((await diff("a", "same")).verdict).toBe("same");
  expect((await diff("a", "swapped")).parting?.kind).toBe("arguments");
});

test("a checkpoint is no parting, but an exclusion or a rewind is", async () => {
  const { ledger, diff } = await diffStore();
  const session = await ledger.session("s", { window: 8000 });
  await say(session, "Begin.");
  const [first, second] = await work(session, 8, 900);
  await (await ledger.fork("s", "compacted")).compact();
  await (await ledger.fork("s", "excluded")).exclude(first.seq);
  await (await ledger.fork("s", "other")).exclude(second.seq);
  await (await ledger.fork("s", "rewound")).rewind(first.seq);
  expect((await diff("s", "compacted")).verdict).toBe("same");
  expect((await diff("s", "rewound")).parting).toMatchObject({
    kind: "history",
    b: { label: `rewind to #${first.seq}` },
  });
  expect((await diff("excluded", "other")).parting).toMatchObject({ a: { label: `exclusion of #${first.seq}` } });
});

/** Asks each question in turn through the official client, going on from `history`. */
async function chat(
  session,
  questions,
  { history = [], system = "Be brief.", model = "gpt-5.2", via = ledgerFetch } = {},
) {
  const provider = createProvider({ script: ({ text }) => ({ text: `That has ${text.length} letters.` }) });
  const upstream = async (url, init) =>
    Response.json(await provider.send("openai-chat", await new Request(url, init).json()));
  const client = new OpenAI({
    apiKey: "key",
    baseURL: "http://127.0.0.1/v1",
    fetch: await via(session, { fetch: upstream }),
  });
  const messages = [...history];
  for (const content of questions) {
    messages.push({ role: "user", content });
    const reply = await client.chat.completions.create({
      model,
      messages: [{ role: "system", content: system }, ...messages],
    });
    messages.push({ role: "assistant", content: reply.choices[0].message.content });
  }
  return messages;
}

test("a caller that goes on in a fork with another prompt, model or earlier message parts at that", async () => {
  const { ledger, diff } = await diffStore();
  const parent = await ledger.session("run");
  const history = (await chat(parent, ["One?", "Two?", "Three?", "Four?"])).slice(0, 6);
  await chat(await ledger.session("again"), ["One?", "Two?", "Three?", "Four?"]);
  expect((await diff("run", "again")).verdict).toBe("same");

  const [asked, answers] = [await eventsOf(parent, "user.message"), await eventsOf(parent, "model.responded")];
  const goOn = async (id, at, question, options) => {
    await chat(await ledger.fork("run", id, { at }), [question], { history, ...options });
    return (await diff("run", id)).parting;
  };
  const prompt = await goOn("prompt", answers[2].seq, "Four?", { system: "Be kind.", model: "gpt-5" });
  expect(prompt).toMatchObject({ kind: "system", step: 4, settings: [{ kind: "model" }] });
  expect([prompt, ...prompt.settings].flatMap(changed)).toEqual(["-Be brief.", "+Be kind.", "-gpt-5.2", "+gpt-5"]);

  const last = await goOn("last", asked[3].seq, "Five?");
  expect([last.kind, last.a.seq, ...changed(last)]).toEqual(["message", asked[3].seq, "-Four?", "+Five?"]);

  const earlier = await goOn("earlier", answers[2].seq, "Four?", {
    history: history.with(2, { role: "user", content: "Zwei?" }),
  });
  expect([earlier.kind, earlier.a.seq, ...changed(earlier)]).toEqual(["message", asked[1].seq, "-Two?", "+Zwei?"]);
});

test("a replay that goes live parts from its source at the prompt that was changed", async () => {
  const { ledger, diff } = await diffStore();
  const source = await ledger.session("run");
  await chat(source, ["One?", "Two?", "Three?"]);
  const via = (session, options) => replayFetch(session, { ...options, live: { session: "live" } });
  await chat(source, ["One?", "Two?", "Drei?", "Vier?"], { via });
  const { parting, usage } = await diff("run", "live");
  expect([parting.step, ...changed(parting)]).toEqual([3, "-Three?", "+Drei?"]);
  expect(usage).toMatchObject({ shared: { requests: 2 }, since: { a: { requests: 1 }, b: { requests: 2 } } });
});

test("an imported transcript is the same as the live run that it tells of", async () => {
  const { ledger, diff } = await diffStore();
  const messages = await chat(await ledger.session("live"), ["One?", "Two?"]);
  const transcript = JSON.stringify([{ role: "system", content: "Be brief." }, ...messages]);
  await ledger.import(Readable.from(Buffer.from(transcript)), { session: "imported" });
  expect((await diff("live", "imported")).parting).toBeUndefined();
});

test("a session that does not exist is named", async () => {
  const { ledger, diff } = await diffStore();
  await ledger.session("a");
  await expect(diff("a", "b")).rejects.toMatchObject({
    code: "session_not_found",
    message: expect.stringContaining('"b"'),
  });
});
