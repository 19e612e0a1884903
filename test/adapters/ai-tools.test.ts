import { ledgerMiddleware, ledgerTools } from "@runledger/adapters/ai";
import { describe, expect, test, vi } from "vitest";
import { refusals } from "../support/driver.ts";
import { eventsOf, gate, png } from "../support/harness.ts";
import { agent, calls, failingStore } from "./ai-support.ts";

const resultsOf = (provider, index = 1) => provider.requests[index].lastResults.map(({ text }) => text);

describe.each([6, 7])("AI SDK %i", (major) => {
  describe.each([false, true])("streaming: %s", (streams) => {
    test.each([
      ["model.responded", 0],
      ["tool.started", 0],
      ["tool.finished", 1],
    ])("a failure to write %s stops the run before the next tool", async (type, runs) => {
      let failures = 1;
      const storeOptions = failingStore((types) => types.includes(type) && failures-- > 0);
      const { steps, tools, provider } = await agent(major, [calls("ls"), calls("ls")], { storeOptions });
      const ls = vi.fn(() => "a.txt");
      await expect(steps(streams, { tools: tools({ ls }) })).rejects.toThrow("disk full");
      expect(ls).toHaveBeenCalledTimes(runs);
      expect(provider.requests).toHaveLength(1);
    });

    test("a step that was cut short resumes: only what is repeatable runs again", async () => {
      let dying = false;
      const storeOptions = failingStore((types) => types.includes("tool.finished") && dying);
      const first = await agent(major, [calls("done", "pay", "get")], { storeOptions });
      const ready = gate();
      const all = { done: vi.fn(() => "did it"), pay: vi.fn(() => ready.opened), get: vi.fn(() => ready.opened) };
      const dead = first.steps(streams, { tools: first.tools(all) });
      await vi.waitFor(async () => {
        expect(await eventsOf(first.session, "tool.started", "tool.finished")).toHaveLength(4);
      }, 20_000);
      dying = true;
      ready.open("got it");
      await expect(dead).rejects.toThrow("disk full");
      dying = false;

      const second = first.on(await (await first.store.reopen()).session("s"));
      await second.steps(streams, { tools: second.tools(all, { get: { repeatable: true } }) });
      expect(resultsOf(first.provider)).toEqual(["did it", expect.stringContaining("unknown"), "got it"]);
      expect([all.done, all.pay, all.get].map(({ mock }) => mock.calls.length)).toEqual([1, 1, 2]);
      const keys = all.get.mock.calls.map(([, { idempotencyKey }]) => idempotencyKey);
      expect(keys).toEqual([expect.any(String), keys[0]]);
      expect(await eventsOf(second.session, "context.rewound")).toEqual([]);
    });
  });

  test("a tool's exception reaches the caller and the model, and the loop goes on", async () => {
    const { generate, tools, provider } = await agent(major, [calls("ls")]);
    const error = new RangeError("no such folder");
    const { steps, text } = await generate({ tools: tools({ ls: () => Promise.reject(error) }) });
    expect(steps[0].content.find(({ type }) => type === "tool-error").error).toBe(error);
    expect(provider.requests[1].body.messages.at(-1).content).toMatchObject([{ is_error: true }]);
    expect(text).toBe("Done.");
  });

  test("the model gets what toModelOutput makes, and the caller the output itself", async () => {
    const { generate, tools, provider } = await agent(major, [calls("shot", "check")]);
    const data = png(4, 4).data.toString("base64");
    const image = major === 6 ? { type: "image-data", data } : { type: "file", data: { type: "data", data } };
    const shot = {
      execute: () => ({ internal: "hidden" }),
      toModelOutput: async () => ({ type: "content", value: [{ ...image, mediaType: "image/png" }] }),
    };
    const check = {
      execute: () => 3,
      toModelOutput: ({ output }) => ({ type: "error-text", value: `exit ${output}` }),
    };
    const { steps } = await generate({ tools: tools({ shot, check }) });
    expect(steps[0].toolResults.map(({ output }) => output)).toEqual([{ internal: "hidden" }, 3]);
    expect(provider.requests[1].body.messages.at(-1).content).toMatchObject([
      { content: [{ type: "image", source: { data } }] },
      { content: "exit 3", is_error: true },
    ]);
  });

  test("after a crash, prepareStep gets each result in the form that it had", async () => {
    const names = ["text", "json", "none", "shot", "refusal"];
    const first = await agent(major, [calls(...names), { die: true, after: 0 }], { retry: { attempts: 1 } });
    const data = png(4, 4).data.toString("base64");
    const image = major === 6 ? { type: "image-data", data } : { type: "file", data: { type: "data", data } };
    const execute = vi.fn(() => ({ card: "4111" }));
    const all = {
      text: () => '{"card":"4111"}',
      json: execute,
      none: () => undefined,
      shot: { execute, toModelOutput: () => ({ type: "content", value: [{ ...image, mediaType: "image/png" }] }) },
      refusal: { execute, toModelOutput: ({ output }) => ({ type: "error-json", value: output }) },
    };
    const mask = ({ output, ...part }) => ({ ...part, output: output.value?.card ? { ...output, value: {} } : output });
    const prepareStep = ({ messages }) => ({
      messages: messages.map((each) => (each.role === "tool" ? { ...each, content: each.content.map(mask) } : each)),
    });
    await expect(first.generate({ tools: first.tools(all), prepareStep })).rejects.toThrow("other side closed");
    const second = first.on(await (await first.store.reopen()).session("s"));
    const { steps } = await second.generate({ tools: second.tools(all), prepareStep });
    expect(steps[0].toolResults.slice(0, 2).map(({ output }) => output)).toEqual(['{"card":"4111"}', { card: "4111" }]);
    const [, before, after] = first.provider.requests;
    expect(after.raw.match(/4111/g)).toHaveLength(1);
    expect(after.body.messages).toEqual(before.body.messages);
    expect(execute).toHaveBeenCalledTimes(3);
  });

  test("a generator's outputs stream, and its last is recorded", async () => {
    const { stream, tools, provider } = await agent(major, [calls("build")]);
    const seen = gate();
    async function* build() {
      yield "half";
      await seen.opened;
      yield { built: true };
    }
    const outputs = [];
    for await (const part of stream({ tools: tools({ build }) }).fullStream) {
      if (part.type === "tool-result") seen.open(outputs.push(part.output));
    }
    expect(outputs).toEqual(["half", { built: true }, { built: true }]);
    expect(resultsOf(provider)).toEqual(['{"built":true}']);
  });

  test("a tool without execute ends the run, and its result is taken from the next", async () => {
    const { generate, tools, provider, session } = await agent(major, [calls("ask")]);
    const all = tools({ ask: {} });
    const { toolCalls, response } = await generate({ tools: all });
    const result = { type: "tool-result", toolCallId: toolCalls[0].toolCallId, toolName: "ask" };
    const answer = { role: "tool", content: [{ ...result, output: { type: "text", value: "Blue." } }] };
    await generate({ tools: all, messages: [{ role: "user", content: "Go." }, ...response.messages, answer] });
    expect(resultsOf(provider)).toEqual(["Blue."]);
    expect(await session.openCalls()).toEqual([]);
  });

  test("a call that the SDK's own approval lets through twice runs once", async () => {
    const { generate, tools, provider } = await agent(major, [calls("pay")]);
    const execute = vi.fn(() => ({ receipt: { id: 7 } }));
    const toModelOutput = ({ output }) => ({ type: "text", value: `receipt ${output.receipt.id}` });
    const all = tools({ pay: { needsApproval: true, execute, toModelOutput } });
    const { content, response } = await generate({ tools: all });
    const { approvalId } = content.find(({ type }) => type === "tool-approval-request");
    const approval = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
    const messages = [{ role: "user", content: "Go." }, ...response.messages, approval];
    await generate({ tools: all, messages });
    await generate({ tools: all, messages });
    expect(execute).toHaveBeenCalledTimes(1);
    expect(resultsOf(provider, 2)).toEqual(["receipt 7"]);
    expect(refusals(provider)).toEqual([]);
  });
});

test("a tool waits for approval, is refused by its function, or times out", async () => {
  const { generate, tools, provider, session } = await agent(7, [calls("pay", "wipe", "hang")]);
  const all = { pay: vi.fn(() => "paid"), wipe: vi.fn(), hang: vi.fn(() => gate().opened) };
  const guards = { pay: { approval: true }, wipe: { approval: () => false }, hang: { timeoutMs: 10 } };
  const result = generate({ tools: tools(all, guards) });
  await vi.waitFor(async () => expect((await session.openCalls())[0]?.state).toBe("awaiting-approval"), 20_000);
  expect(all.pay).not.toHaveBeenCalled();
  await session.resolveApproval((await session.openCalls())[0], { approved: true });
  await result;
  expect(resultsOf(provider)).toEqual([
    "paid",
    expect.stringContaining("denied"),
    expect.stringContaining("timed out"),
  ]);
  expect(all.wipe).not.toHaveBeenCalled();
  expect(all.hang.mock.calls[0][1].abortSignal.aborted).toBe(true);
});

test("an abort ends the wait for approval", async () => {
  const { generate, tools, session } = await agent(6, [calls("pay")]);
  const [pay, abort] = [vi.fn(), new AbortController()];
  const result = generate({ tools: tools({ pay }, { pay: { approval: true } }), abortSignal: abort.signal });
  await vi.waitFor(async () => expect(await eventsOf(session, "approval.requested")).toHaveLength(1), 20_000);
  abort.abort();
  await expect(result).rejects.toMatchObject({ name: "AbortError" });
  expect(pay).not.toHaveBeenCalled();
  expect(await session.openCalls()).toEqual([]);
});

test("options for a tool that cannot be guarded are refused", async () => {
  const { session } = await agent(6, []);
  expect(() => ledgerTools(session, { ask: {} }, { ask: { approval: true } })).toThrow('options for "ask"');
});

test("a tool that is run on its part of the stream, as before 6.0.260, waits until its call is recorded", async () => {
  const { session, tools } = await agent(6, []);
  const { pay } = tools({ pay: ({ euros }) => `paid ${euros}` });
  const started = gate();
  async function* parts() {
    yield { type: "tool-call", toolCallId: "c1", toolName: "pay", input: '{"euros":5}' };
    await started.opened;
    const usage = { inputTokens: { total: 9 }, outputTokens: { total: 5 } };
    yield { type: "finish", finishReason: { unified: "tool-calls" }, usage };
  }
  const model = { provider: "test", modelId: "m", doStream: async () => ({ stream: parts() }) };
  const params = { prompt: [{ role: "user", content: [{ type: "text", text: "Pay." }] }] };
  const { stream } = await ledgerMiddleware(session).wrapStream({ model, params, doStream: model.doStream });
  const outputs = [];
  for await (const { type, toolCallId } of stream) {
    if (type !== "tool-call") continue;
    outputs.push(pay.execute({ euros: 5 }, { toolCallId }).catch(String));
    setTimeout(started.open, 50);
  }
  expect(await Promise.all(outputs)).toEqual(["paid 5"]);
});

test("an approval function that throws keeps its tool from running, and the loop goes on", async () => {
  const { generate, tools, provider, session } = await agent(7, [calls("pay")]);
  const pay = vi.fn();
  const approval = () => Promise.reject(new Error("The prompt was closed."));
  expect((await generate({ tools: tools({ pay }, { pay: { approval } }) })).text).toBe("Done.");
  expect(pay).not.toHaveBeenCalled();
  expect(resultsOf(provider)).toEqual([expect.stringContaining("The prompt was closed.")]);
  expect(await session.openCalls()).toEqual([]);
});

test.each(["session.configured", "tool.started"])(
  "a resume that fails to write %s is made by the next attempt",
  async (type) => {
    let full = "";
    const storeOptions = failingStore((types) => types.includes(full));
    const first = await agent(6, [calls("pay", "pay")], { storeOptions });
    await first.generate({ tools: first.tools({ pay: {} }) });
    await first.session.runTool((await first.session.openCalls())[0], () => "paid before");
    const second = first.on(await (await first.store.reopen()).session("s"));
    const pay = vi.fn(() => "paid");
    const attempt = () => second.generate({ system: "Be brief.", tools: second.tools({ pay }) });
    full = type;
    await expect(attempt()).rejects.toThrow("disk full");
    full = "";
    await attempt();
    expect(resultsOf(first.provider)).toEqual(["paid before", "paid"]);
    expect(pay).toHaveBeenCalledTimes(1);
  },
);

test.each([
  ["prepareStep throws", [], (_attempt, step) => (step === 2 ? Promise.reject(new Error("Down.")) : {}), "Down."],
  [
    "the model fails, under a new system prompt",
    [{ error: { status: 401, body: "No." } }],
    (attempt) => ({ system: `Try ${attempt}.` }),
    "Unauthorized",
  ],
])("a run that starts again in the same process runs no tool twice, after %s", async (_, failure, prepare, message) => {
  const { generate, tools } = await agent(7, [calls("pay"), calls("ship"), ...failure]);
  const all = { pay: vi.fn(() => "paid"), ship: vi.fn(() => "shipped") };
  await expect(
    generate({ tools: tools(all), prepareStep: ({ stepNumber }) => prepare(1, stepNumber) }),
  ).rejects.toThrow(message);
  expect((await generate({ tools: tools(all), prepareStep: () => prepare(2, 0) })).steps).toHaveLength(3);
  expect([all.pay.mock.calls.length, all.ship.mock.calls.length]).toEqual([1, 1]);
});

test.each([
  ["awaits approval", true, () => ({})],
  ["has reached `stopWhen`, and has a new request id", false, (attempt) => ({ requestId: `r${attempt}` })],
])("a turn that %s runs no tool twice under a new system prompt", async (_, needsApproval, names) => {
  const { sdk, generate, tools, provider } = await agent(7, [calls("pay"), calls("ship"), calls("pay"), calls("ship")]);
  const pay = vi.fn(() => "paid");
  const all = tools({ pay, ship: { execute: () => "shipped", needsApproval } });
  for (const attempt of [1, 2]) {
    const providerOptions = { runledger: names(attempt) };
    await generate({ tools: all, system: `It is ${attempt} o'clock.`, stopWhen: sdk.stepCountIs(2), providerOptions });
  }
  expect([pay.mock.calls.length, provider.requests.length]).toEqual([1, 2]);
});

test("a step that prepareStep drops is handed back once at most, even if the request is then the same as before", async () => {
  const { generate, tools, provider } = await agent(6, [calls("pay")]);
  const pay = vi.fn(() => "paid");
  const { text } = await generate({
    tools: tools({ pay }),
    prepareStep: ({ messages }) => ({ messages: [messages[0]] }),
  });
  expect([text, pay.mock.calls.length, provider.requests.length]).toEqual(["Done.", 1, 2]);
});
