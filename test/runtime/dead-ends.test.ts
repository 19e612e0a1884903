import { describe, expect, test, vi } from "vitest";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn, refusals, sendTo } from "../support/driver.ts";
import {
  answer,
  call,
  DIALECTS,
  eventsOf,
  finish,
  say,
  shown,
  testSession,
  validBodies,
  words,
  work,
} from "../support/harness.ts";

const OVERFLOW = { error: { status: 400, body: { error: { message: "too big", code: "context_length_exceeded" } } } };

describe("after a refusal", () => {
  test("a model that overflowed can be used again once another has stood in for it", async () => {
    const provider = createProvider({ script: inTurn(OVERFLOW) });
    const { session } = await testSession();
    await say(session, "THE TASK");
    await work(session, 30, 1000);
    await expect(ask(session, provider, "openai-chat", { retry: { attempts: 1 } })).rejects.toThrow("too big");
    await ask(session, provider, "anthropic");
    await say(session, "And now?");
    expect((await ask(session, provider)).text).toBe("Done.");
    expect(await session.checkpoints()).toMatchObject([{ reason: "overflow-retry" }]);
  });

  test("an output cap that was refused is lowered again once that limit has expired", async () => {
    let now = 1_800_000_000_000;
    const provider = createProvider({ maxOutputTokens: 500, script: inTurn() });
    const { session } = await testSession({}, { now: () => now });
    await say(session, "Go.");
    await expect(ask(session, provider, "anthropic", { retry: { attempts: 1 } })).rejects.toThrow("max_tokens");
    now += 3_600_001;
    expect((await ask(session, provider, "anthropic")).text).toBe("Done.");
  });

  test("an overflow of a request too small for any window teaches no limit", async () => {
    const provider = createProvider({ script: inTurn(OVERFLOW) });
    const { session } = await testSession();
    await say(session, words(100));
    await answer(session, words(100));
    await say(session, "Go.");
    await ask(session, provider);
    await say(session, words(500));
    expect((await ask(session, provider)).text).toBe("Done.");
  });

  test("an error does not advise a larger window when the limit is the provider's", async () => {
    const { session } = await testSession({ window: 200_000, system: words(9000) });
    await say(session, "Go.");
    const { message } = await ask(session, createProvider({ window: 8000 })).catch((error) => error);
    expect(message).toContain("The provider has refused");
    expect(message).not.toContain("larger window");
  });
});

describe("a last step that is larger than the window", () => {
  const huge = [call("write", { text: words(9000) })];

  test("is folded when its call was inherited, and so will never finish here", async () => {
    const { store, session } = await testSession({ window: 8000 });
    await say(session, "THE TASK");
    await answer(session, huge);
    const fork = await store.ledger.fork("s", "fork");
    await say(fork, "Carry on.");
    const text = JSON.stringify((await fork.context("anthropic")).body);
    for (const each of ["THE TASK", "Carry on.", "outcome unknown"]) expect(text).toContain(each);
  });

  test("is folded when messages arrived before its result, and they stay verbatim", async () => {
    const { session } = await testSession({ window: 8000 });
    await say(session, "THE TASK");
    const step = await answer(session, huge);
    const messages = [words(300, "first"), words(300, "notice"), words(300, "second")];
    for (const [index, text] of messages.entries()) await say(session, text, index === 1 ? { origin: "injected" } : {});
    await finish(session, step, 0, "WRITTEN");
    await session.fit();
    const [text] = await validBodies(session);
    for (const each of [...messages, "WRITTEN"]) expect(text).toContain(JSON.stringify(each));
    expect(text.split("The user's request")).toHaveLength(3);
  });
});

describe("a finished request, when the harness wakes the agent", () => {
  async function woken(reply) {
    const { session } = await testSession({ window: 16_000 });
    await say(session, "DELETE THE BRANCH");
    await answer(session, reply);
    await say(session, "A build has failed.", { origin: "injected" });
    return session;
  }

  test("is kept only together with its answer, through later checkpoints too", async () => {
    const session = await woken("IT IS DELETED");
    for (const label of ["first", "second"]) {
      await work(session, 10, 500, label);
      await session.compact();
      expect(await shown(session)).toMatch(/verbatim.*"DELETE THE BRANCH".*verbatim.*"IT IS DELETED"/);
    }
  });

  test("is only history if its answer is too long to keep", async () => {
    const session = await woken(words(3000));
    await work(session, 10, 500);
    await session.compact();
    expect(await shown(session)).toContain("earlier request: DELETE THE BRANCH");
    expect(await shown(session)).not.toContain("The user's request");
  });
});

test("an abort does not wait for a summariser that ignores its signal", async () => {
  const abort = new AbortController();
  const summariser = () => new Promise(() => abort.abort(new Error("stop")));
  const { session } = await testSession({ summariser });
  await work(session, 10, 500);
  await expect(session.compact({ signal: abort.signal })).rejects.toThrow("stop");
  expect(await session.checkpoints()).toEqual([]);
}, 20_000);

test("a call can be run as soon as its stream's closing event is heard", async () => {
  const provider = createProvider({ script: inTurn({ calls: [{ name: "pay", input: {} }] }) });
  const { session } = await testSession();
  await say(session, "Pay.");
  const tool = vi.fn(() => "paid");
  const onEvent = async ({ type }) => {
    if (type === "message_stop") await session.runTool((await session.openCalls())[0], tool);
  };
  await ask(session, provider, "anthropic", { stream: true, onEvent });
  expect(tool).toHaveBeenCalledOnce();
});

test("a fork never says of its parent's call that it did not run", async () => {
  const provider = createProvider({ script: inTurn({ calls: [{ name: "pay", input: {} }] }) });
  const { store, session } = await testSession();
  await say(session, "Pay.");
  const [made] = (await ask(session, provider)).calls;
  const fork = await store.ledger.fork("s", "fork");
  await session.runTool(made, () => "paid");
  await ask(fork, provider);
  expect(await fork.runTool(made, () => "paid again")).toMatchObject({ outcome: "unknown", ran: false });
  await expect(session.runTool({ ...made, index: 1 }, () => "")).rejects.toMatchObject({ code: "call_not_open" });
});

test.each([
  ["a plain object that it throws", () => Promise.reject({ code: 5, detail: "disk" }), '{"code":5,"detail":"disk"}'],
  ["a thrown object with no prototype", () => Promise.reject(Object.assign(Object.create(null), { a: 1 })), '{"a":1}'],
  ["an error with no message", () => Promise.reject(new RangeError()), "RangeError"],
  ["an error that it returns", () => ({ failed: new Error("disk") }), '{"failed":"Error: disk"}'],
  ["a map and a set", () => new Map([["a", new Set([1])]]), '[["a",[1]]]'],
])("a tool's result keeps the content of %s", async (_what, tool, text) => {
  const { session } = await testSession();
  const step = await answer(session, [call("any")]);
  expect((await session.runTool({ eventId: step.id, index: 0 }, tool)).text).toBe(text);
});

test.each(DIALECTS)("on %s, tools and a system prompt among the parameters are recorded and sent", async (dialect) => {
  const { store, session } = await testSession();
  const model = await store.ledger.session("model", {
    system: "BE BRIEF",
    tools: [{ name: "pay", parameters: { type: "object", properties: {} } }],
    readTool: false,
  });
  const { messages, input, contents, ...given } = await model.render(dialect);
  const params = { ...given, model: "any-model", ...(dialect === "anthropic" && { max_tokens: 100 }) };
  const provider = createProvider();
  for (const text of ["Pay.", "Again."]) {
    await say(session, text);
    await session.callModel(dialect, sendTo(provider, dialect), { params });
  }
  expect(refusals(provider)).toEqual([]);
  expect(provider.requests.at(-1).toolNames).toEqual(["pay", "Read"]);
  expect((await session.status()).breakdown.system > 4).toBe(JSON.stringify(given).includes("BE BRIEF"));
  expect(await eventsOf(session, "session.configured")).toHaveLength(1);
  expect((await store.ledger.verify("s", { requests: true })).ok).toBe(true);
});

test("a result that is the latest again after a rewind is bounded for a smaller window", async () => {
  const { session } = await testSession({ window: 200_000 });
  await say(session, "THE TASK");
  const [result] = await work(session, 1, 12_000);
  await answer(session, "Done.");
  await session.rewind(result.seq);
  expect((await session.fit({ window: 8000 })).actions).toMatchObject([{ type: "bound" }]);
});

describe("a checkpoint that frees little", () => {
  async function chat(session, reply) {
    for (let turn = 0; turn < 4; turn++) {
      await say(session, `QUESTION ${turn}`);
      await answer(session, reply);
    }
    return session;
  }

  test("keeps the earlier summary whole", async () => {
    const notes = words(800, "summary");
    const { store, session } = await testSession({ summariser: () => notes });
    await (await chat(session, words(2000))).compact();
    await session.compact();
    const next = await (await chat(await store.ledger.session("s"), words(50))).compact();
    expect(next.method).toBe("model-free");
    expect(next.summary).toContain(notes);
    expect(next.tokensAfter).toBeLessThan(next.tokensBefore);
  });

  test.each([
    ["excerpts", undefined, "QUESTION 0"],
    ["a summary", () => "NOTES", "NOTES"],
  ])("still holds %s when the history is a few words", async (_what, summariser, expected) => {
    const { session } = await testSession({ summariser });
    expect((await (await chat(session, "Yes.")).compact()).summary).toContain(expected);
  });
});
