import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { createProvider } from "../provider/index.ts";
import { cli, cliJson, cliText } from "../support/cli.ts";
import { ask, inTurn, refusals } from "../support/driver.ts";
import {
  answer,
  call,
  eventsOf,
  gate,
  png,
  refOf,
  say,
  shown,
  testSession,
  toolStep,
  words,
  work,
} from "../support/harness.ts";

const PAY = { name: "pay", input: { euros: 40 }, id: "call_0" };

/** A session whose model has just made `calls`. */
async function called(calls = [PAY], { later = [], options, storeOptions } = {}) {
  const provider = createProvider({ script: inTurn({ calls }, ...later) });
  const made = await testSession(options, storeOptions);
  await say(made.session, "Pay the invoice.");
  return { ...made, provider, calls: (await ask(made.session, provider)).calls };
}

/** The same, reopened after a crash between the start of its call and the result. */
async function crashed() {
  const made = await called();
  const [{ eventId, index }] = made.calls;
  await made.session.append([{ type: "tool.started", payload: { call: { eventId, index } } }]);
  return { ...made, session: await (await made.store.reopen()).session("s") };
}

const toldNext = async ({ session, provider }) => (await ask(session, provider)) && provider.requests.at(-1).text;

describe("at most once", () => {
  test("a call that starts after a failed request said it had not run is told as unknown, once", async () => {
    const made = await called([PAY], { later: [{ error: { status: 400, body: { error: { message: "No." } } } }] });
    await expect(ask(made.session, made.provider)).rejects.toThrow("400 No.");
    const [{ eventId, index }] = made.calls;
    await made.session.append([{ type: "tool.started", payload: { call: { eventId, index } } }]);
    const session = await (await made.store.reopen()).session("s");
    expect(await toldNext({ ...made, session })).toContain("It may have taken effect");
    await session.context("openai-chat");
    expect(await eventsOf(session, "tool.finished")).toMatchObject([{ payload: { outcome: "unknown" } }]);
  });

  test("the start is in the ledger before the tool runs, and the tool gets the recorded input and a key", async () => {
    const { store, session, calls } = await called();
    const other = await store.open();
    const tool = vi.fn(async () => `${(await eventsOf(await other.session("s"), "tool.started")).length} start`);
    const result = await session.runTool({ ...calls[0], input: { euros: 4000 } }, tool);
    expect(result).toMatchObject({ outcome: "ok", text: "1 start", ran: true });
    expect(tool).toHaveBeenCalledWith(
      { euros: 40 },
      expect.objectContaining({ idempotencyKey: `${calls[0].eventId}-0` }),
    );
    await other.close();
  });

  test("if the start cannot be written, the tool does not run", async () => {
    let full = false;
    const wrap = (stores) => ({
      ...stores,
      ledger: {
        ...stores.ledger,
        append: (...args) => (full ? Promise.reject(new Error("disk full")) : stores.ledger.append(...args)),
      },
    });
    const { session, calls } = await called([PAY], { storeOptions: { wrap } });
    const tool = vi.fn(() => "paid");
    full = true;
    await expect(session.runTool(calls[0], tool)).rejects.toThrow("disk full");
    expect(tool).not.toHaveBeenCalled();
    full = false;
    expect((await session.runTool(calls[0], tool)).text).toBe("paid");
  });

  test("a finished call gives its recorded result: at once, after a checkpoint, a rewind, a restart, and in a fork", async () => {
    const { store, session, provider, calls } = await called();
    const tool = vi.fn(() => ({ receipt: 7 }));
    const [first, joined] = await Promise.all([session.runTool(calls[0], tool), session.runTool(calls[0], tool)]);
    expect([first.value, joined.text]).toEqual([{ receipt: 7 }, '{"receipt":7}']);
    await ask(session, provider);
    await session.compact();
    await session.rewind(2);
    const ledger = await store.reopen(store.deleteProjections);
    for (const each of [await ledger.session("s"), await ledger.fork("s", "fork")]) {
      expect(await each.runTool(calls[0], tool, { repeatable: true })).toMatchObject({
        outcome: "ok",
        text: '{"receipt":7}',
        ran: false,
      });
    }
    expect(tool).toHaveBeenCalledTimes(1);
  });

  test("identical calls with one provider id each run, in a batch and across turns, under keys of their own", async () => {
    const { session, provider, calls } = await called([PAY, PAY], { later: [{ calls: [PAY] }] });
    const keys = new Set();
    const tool = (_, { idempotencyKey }) => `payment ${keys.add(idempotencyKey).size}`;
    for (const each of calls) await session.runTool(each, tool);
    await session.runTool((await ask(session, provider)).calls[0], tool);
    expect(await toldNext({ session, provider })).toMatch(/payment 1.*payment 2.*payment 3/s);
    expect(refusals(provider)).toEqual([]);
  });

  test("a large batch runs in parallel, and its results are sent in the order of the calls", async () => {
    const { session, provider, calls } = await called(
      Array.from({ length: 120 }, (_, n) => ({ name: "get", input: { n } })),
    );
    const gates = calls.map(() => gate());
    let running = 0;
    const tool = async ({ n }) => {
      if (++running === calls.length) for (const each of gates.toReversed()) each.open();
      await gates[n].opened;
      return `result ${n}`;
    };
    await Promise.all(calls.map((each) => session.runTool(each, tool)));
    await ask(session, provider);
    expect(provider.requests.at(-1).lastResults.map(({ text }) => text)).toEqual(calls.map((_, n) => `result ${n}`));
  });

  test("a subagent names its spawner by id and takes the call as it is, and an unknown spawner makes no session", async () => {
    const { store, session } = await called();
    const [call] = await session.openCalls();
    const child = await store.ledger.session("child", { spawnedBy: { session: session.id, call } });
    const [{ payload }] = await eventsOf(child, "session.started");
    expect(payload.spawnedBy).toEqual({ session: session.uid, call: { eventId: call.eventId, index: 0 } });
    const missing = { code: "session_not_found" };
    await expect(store.ledger.session("orphan", { spawnedBy: { session: "nobody" } })).rejects.toMatchObject(missing);
    await expect(store.ledger.session("orphan", { create: false })).rejects.toMatchObject(missing);
  });

  test("a fork never runs its parent's call, and neither does an import", async () => {
    const { store, session, calls } = await called();
    const file = join(store.dir, "messages.json");
    writeFileSync(file, JSON.stringify((await session.render("openai-chat")).messages.slice(0, 2)));
    await store.ledger.import(file, { session: "imported" });
    const tool = vi.fn(() => "paid");
    for (const other of [await store.ledger.fork("s", "fork"), await store.ledger.session("imported")]) {
      const open = await other.openCalls();
      expect(open).toMatchObject([{ name: "pay", state: "unknown", foreign: true }]);
      expect(await other.runTool(open[0], tool, { repeatable: true })).toMatchObject({
        outcome: "unknown",
        ran: false,
      });
      expect(await shown(other)).toContain("outcome is unknown");
    }
    expect(tool).not.toHaveBeenCalled();
    expect((await session.runTool(calls[0], tool)).ran).toBe(true);
  });

  test("a call that the model was told did not run can no longer run", async () => {
    const tool = vi.fn();
    const made = await called([PAY, PAY], {
      later: [async () => (await made.session.runTool(made.calls[0], tool)) && { text: "I will try again." }],
    });
    expect(await toldNext(made)).toContain("was not run");
    expect(await made.session.openCalls()).toEqual([]);
    for (const each of made.calls) expect((await made.session.runTool(each, tool)).outcome).toBe("not-run");
    expect(tool).not.toHaveBeenCalled();
  });

  test("a call that is not the session's is refused", async () => {
    const { store, calls } = await called();
    await expect((await store.ledger.session("other")).runTool(calls[0], () => "x")).rejects.toMatchObject({
      code: "call_not_open",
    });
    await expect((await store.ledger.session("other")).runTool({ id: "call_0" }, () => "x")).rejects.toMatchObject({
      code: "invalid_input",
    });
  });
});

describe("an unknown outcome", () => {
  test("it is listed, told to the model, not run again, and still listed after the model has moved on", async () => {
    const made = await crashed();
    const tool = vi.fn();
    expect(await made.session.openCalls()).toMatchObject([{ name: "pay", input: { euros: 40 }, state: "unknown" }]);
    for (let attempt = 0; attempt < 2; attempt++)
      expect(await made.session.runTool(made.calls[0], tool)).toMatchObject({ outcome: "unknown", ran: false });
    expect(await toldNext(made)).toContain("outcome is unknown");
    await made.session.rewind(2);
    expect(await made.session.openCalls()).toMatchObject([{ state: "unknown" }]);
    expect([tool.mock.calls, (await eventsOf(made.session, "tool.finished")).length]).toEqual([[], 1]);
  });

  test("a checkpoint that covers it still tells the model", async () => {
    const made = await crashed();
    for (let step = 0; step < 30; step++) await toolStep(made.session, [words(300, `step${step}`)]);
    await made.session.compact();
    expect(await shown(made.session)).toContain(String.raw`pay {\"euros\":40}: outcome unknown`);
  });

  test("a tool that is declared safe to repeat runs again, with the same key", async () => {
    const made = await crashed();
    const [{ idempotencyKey }] = await made.session.openCalls();
    const result = await made.session.runTool(made.calls[0], (_, context) => `paid under ${context.idempotencyKey}`, {
      repeatable: true,
    });
    expect(result.text).toBe(`paid under ${idempotencyKey}`);
    expect(await toldNext(made)).not.toContain("unknown");
  });

  test("an operator settles it from the command line, and the model hears of that next", async () => {
    const made = await crashed();
    await toldNext(made);
    const { dir } = made.store;
    const [{ idempotencyKey }] = cliJson(dir, "calls", "s");
    expect(cliText(dir, "calls", "s")).toMatch(new RegExp(`${idempotencyKey} +\\d+ +unknown +pay`));
    cliText(
      dir,
      "settle",
      "s",
      idempotencyKey,
      "--outcome",
      "ok",
      "--content",
      "The bank confirms it.",
      "--actor",
      "ada",
    );
    expect((await eventsOf(made.session, "tool.finished")).at(-1).actor).toBe("ada");
    expect(cli(dir, ["settle", "s", idempotencyKey, "--outcome", "error"]).status).toBe(2);
    expect(await toldNext(made)).toMatch(/outcome is unknown.*Late result.*pay.*The bank confirms it/s);
    expect(await made.session.openCalls()).toEqual([]);
  });

  test("a timeout is one, and what the tool returns afterwards arrives as a late result", async () => {
    const made = await called();
    const late = gate();
    const tool = vi.fn(() => late.opened);
    expect(await made.session.runTool(made.calls[0], tool, { timeoutMs: 10 })).toMatchObject({
      outcome: "unknown",
      text: expect.stringContaining("timed out"),
    });
    expect(tool.mock.calls[0][1].signal.aborted).toBe(true);
    await toldNext(made);
    late.open("paid after all");
    await vi.waitFor(async () => expect(await made.session.openCalls()).toEqual([]), { timeout: 10_000 });
    expect(await toldNext(made)).toMatch(/timed out.*Late result.*paid after all/s);
  });

  test("a timeout further down, as of an MCP call, is one too", async () => {
    const { session, calls } = await called();
    const error = Object.assign(new Error("MCP error -32001: Request timed out"), { code: -32001 });
    expect(await session.runTool(calls[0], () => Promise.reject(error))).toMatchObject({ outcome: "unknown", error });
  });

  test("an abort leaves a finished, an unknown and a not-run result, and the session goes on", async () => {
    const made = await called([PAY, PAY, PAY]);
    const controller = new AbortController();
    const run = (index, tool) => made.session.runTool(made.calls[index], tool, { signal: controller.signal });
    await run(0, () => "paid");
    await expect(run(1, () => new Promise(() => controller.abort(new Error("stop"))))).rejects.toThrow("stop");
    await expect(run(2, () => "never")).rejects.toThrow("stop");
    expect((await eventsOf(made.session, "tool.finished")).map(({ payload }) => payload.outcome)).toEqual([
      "ok",
      "unknown",
      "not-run",
    ]);
    await say(made.session, "Stop that.");
    expect(await toldNext(made)).toMatch(/paid.*unknown.*not run.*Stop that/s);
  });
});

describe("approvals", () => {
  test("a call waits across a restart, cannot be run around the approval, and runs once it is given", async () => {
    const { store, session, calls } = await called();
    const tool = vi.fn(() => "paid");
    expect((await session.runTool(calls[0], tool, { approval: true })).outcome).toBe("pending");
    const resumed = await (await store.reopen()).session("s");
    const [open] = await resumed.openCalls();
    expect([open.state, (await resumed.runTool(open, tool)).outcome, tool.mock.calls]).toEqual([
      "awaiting-approval",
      "pending",
      [],
    ]);
    cliText(store.dir, "approve", "s", open.idempotencyKey);
    expect(await eventsOf(resumed, "approval.resolved")).toMatchObject([{ actor: userInfo().username }]);
    expect((await resumed.runTool(open, tool, { approval: true })).text).toBe("paid");
    expect(await eventsOf(resumed, "approval.requested")).toHaveLength(1);
  });

  test("a denial is final, and the model is told its reason", async () => {
    const made = await called();
    await made.session.runTool(made.calls[0], () => "paid", { approval: true });
    await made.session.resolveApproval(made.calls[0], { approved: false, reason: "Over the limit.", actor: "finance" });
    await expect(made.session.resolveApproval(made.calls[0], { approved: true })).rejects.toMatchObject({
      code: "call_not_open",
    });
    expect((await made.session.runTool(made.calls[0], () => "paid")).outcome).toBe("not-run");
    expect(await toldNext(made)).toContain("permission was denied. Over the limit.");
  });

  test.each([
    [true, "ok"],
    [false, "not-run"],
  ])("a function that answers %s is asked at once, and recorded", async (approved, outcome) => {
    const { session, calls } = await called();
    expect((await session.runTool(calls[0], () => "paid", { approval: async () => approved })).outcome).toBe(outcome);
    expect(await eventsOf(session, "approval.resolved")).toMatchObject([{ payload: { approved } }]);
  });
});

describe("what goes in and comes out", () => {
  const circular = { name: "loop" };
  circular.self = circular;

  test.each([
    ["nothing", () => undefined, "ok", ""],
    ["a value that JSON cannot hold", () => circular, "ok", expect.stringContaining("Circular")],
    [
      "parts",
      () => [{ type: "text", text: "a picture" }, png(9, 9)],
      "ok",
      expect.stringMatching(/^a picture\n\[image\/png, 9x9/),
    ],
    [
      "what only looks like parts",
      () => [{ type: "text", text: "a", score: 1 }],
      "ok",
      '[{"type":"text","text":"a","score":1}]',
    ],
    [
      "more than an event can hold",
      () => "x".repeat(70_000_000),
      "ok",
      expect.stringMatching(/x\n\[The rest of this output could not be stored/),
    ],
    ["an exception", () => Promise.reject(new Error("card declined")), "error", "card declined"],
  ])("a tool that gives %s has its outcome recorded", async (_, tool, outcome, text) => {
    const { session, calls } = await called();
    const result = await session.runTool(calls[0], tool);
    expect([result.outcome, result.text.slice(-300), await session.openCalls()]).toEqual([outcome, text, []]);
  });

  test.each([
    ["cut off mid-argument", '{"path":"a.txt","content":"half of it', "length"],
    ["cut off where they happen to parse", '{"path":"a.txt"}', "length"],
    ["not JSON", "{path: a}", "calls"],
  ])("a call whose arguments are %s is not run, and the next request is valid", async (_, text, stopReason) => {
    const { session } = await testSession();
    await say(session, "Write it.");
    const step = await answer(session, [call("read"), { type: "call", id: "w", name: "write", arguments: text }], {
      stopReason,
    });
    const results = [];
    for (const open of await session.openCalls()) results.push((await session.runTool(open, () => "ran")).outcome);
    expect(results).toEqual(["ok", "not-run"]);
    expect((await eventsOf(session, "model.responded"))[0]).toMatchObject({
      id: step.id,
      payload: { content: [{}, { arguments: text }] },
    });
    const provider = createProvider();
    await ask(session, provider, "anthropic");
    expect(refusals(provider)).toEqual([]);
  });

  test("a call that copies the stand-in of a shortened argument is not run, and the model is told why", async () => {
    const { session } = await testSession({ window: 20_000, policy: { pruneArguments: true } });
    await say(session, "Write it.");
    await toolStep(session, ["written"], { name: "write", input: { content: words(2000) } });
    await work(session, 20, 800);
    const { content } = JSON.parse(
      (await session.context("openai-chat")).body.messages[1].tool_calls[0].function.arguments,
    );
    await answer(session, [call("write", { content: `// header\n${content}` }), call("write", { content: "real" })]);
    const results = [];
    for (const open of await session.openCalls()) results.push(await session.runTool(open, () => "written"));
    expect(results).toMatchObject([
      { outcome: "not-run", text: expect.stringContaining("archived") },
      { outcome: "ok" },
    ]);
  });

  test("the session answers Read itself, and a bad ref is the model's error to see", async () => {
    const { session } = await testSession();
    const { results } = await toolStep(session, ["the archived fact"]);
    const reads = [refOf(results[0]), "ledger://nothing"].map((ref) => ({ name: "Read", input: { ref } }));
    const { calls } = await ask(session, createProvider({ script: inTurn({ calls: reads }) }));
    const own = vi.fn();
    const outcomes = await Promise.all(calls.map((each) => session.runTool(each, own)));
    expect(outcomes).toMatchObject([
      { outcome: "ok", text: "the archived fact" },
      { outcome: "error", text: expect.stringContaining("Cannot read") },
    ]);
    expect(own).not.toHaveBeenCalled();
  });

  test("a tool whose name the provider would refuse is called by its own name", async () => {
    const provider = createProvider({ script: ({ toolNames }) => ({ calls: [{ name: toolNames[0], input: {} }] }) });
    const { session } = await testSession({ tools: [{ name: "files/read it" }] });
    expect((await ask(session, provider)).calls).toMatchObject([{ name: "files/read it" }]);
  });
});
