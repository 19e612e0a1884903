import { createAgent, createMiddleware, ToolMessage, toolRetryMiddleware } from "langchain";
import { expect, onTestFinished, test, vi } from "vitest";
import { startProvider } from "../provider/index.ts";
import { inTurn } from "../support/driver.ts";
import { eventsOf, gate } from "../support/harness.ts";
import { chatModel, langGraph, PAY, payTool, run, setUp } from "./langchain-setup.ts";

const { Command, interrupt, MemorySaver } = await langGraph();
const THREAD = { configurable: { thread_id: "t" } };
const resume = (agent, value) => agent.invoke(new Command({ resume: value }), THREAD);
const outcomes = async (session) => (await eventsOf(session, "tool.finished")).map(({ payload }) => payload.outcome);

test("a tool's exception is the message that it is without middleware", async () => {
  const pay = () => Promise.reject(new RangeError("No funds."));
  const { agent, session, provider } = await setUp([PAY], { pay });
  const bare = await startProvider({ script: inTurn(PAY) });
  onTestFinished(() => bare.close());
  const { content, status } = (
    await run(createAgent({ model: chatModel("anthropic", bare.url), tools: [payTool(pay)] }), "Pay.")
  ).messages[2];
  expect((await run(agent, "Pay.")).messages[2]).toMatchObject({ content, status });
  expect(provider.requests[1].lastResults).toMatchObject([{ text: content }]);
  expect(await outcomes(session)).toEqual(["error"]);
});

test("an error of other middleware's own still ends the run", async () => {
  const broken = createMiddleware({ name: "broken", wrapToolCall: () => Promise.reject(new Error("Broken.")) });
  const { agent } = await setUp([PAY], { after: [broken] });
  await expect(run(agent, "Pay.")).rejects.toThrow("Broken.");
});

test.each([false, true])(
  "a failed write ends the run, and a resume does not pay again (errors swallowed: %s)",
  async (swallowed) => {
    const pay = vi.fn(() => Object.assign(disk, { full: true }));
    const before = swallowed ? [toolRetryMiddleware({ maxRetries: 0, onFailure: "continue" })] : [];
    const { agent, provider, session, disk } = await setUp([PAY], { pay, before, checkpointer: new MemorySaver() });
    await expect(agent.invoke({ messages: "Pay." }, THREAD)).rejects.toThrow("disk full");
    expect(provider.requests).toHaveLength(1);
    disk.full = false;
    expect((await agent.invoke(null, THREAD)).messages.at(-1).text).toBe("Done.");
    expect(pay).toHaveBeenCalledTimes(1);
    // Middleware that swallows the failure reports an error for the call, but the tool did run.
    expect(await outcomes(session)).toEqual(["unknown"]);
  },
);

test("a repeatable call whose result was lost runs again, with the same key", async () => {
  const keys = [];
  const pay = (_, { configurable }) => Object.assign(disk, { full: keys.push(configurable.idempotencyKey) === 1 });
  const options = { tools: { pay: { repeatable: true } } };
  const { agent, disk, session } = await setUp([PAY], { pay, options, checkpointer: new MemorySaver() });
  await expect(agent.invoke({ messages: "Pay." }, THREAD)).rejects.toThrow("disk full");
  disk.full = false;
  await agent.invoke(null, THREAD);
  expect(keys).toEqual([expect.any(String), keys[0]]);
  expect(await outcomes(session)).toEqual(["ok"]);
});

test("a resume that repeats a finished call gets its recorded result", async () => {
  const pay = vi.fn(() => "paid");
  const check = vi.fn().mockRejectedValueOnce(new Error("Crashed."));
  const crash = createMiddleware({
    name: "crash",
    async wrapToolCall(request, handler) {
      const result = await handler(request);
      await check();
      return result;
    },
  });
  const { agent } = await setUp([PAY], { pay, before: [crash], checkpointer: new MemorySaver() });
  await expect(agent.invoke({ messages: "Pay." }, THREAD)).rejects.toThrow("Crashed.");
  expect((await agent.invoke(null, THREAD)).messages[2]).toMatchObject({ content: "paid", status: "success" });
  expect(pay).toHaveBeenCalledTimes(1);
});

test.each([false, true])(
  "a tool's interrupt pauses the graph, and the resume finishes the call (approval: %s)",
  async (approval) => {
    const pay = () => `paid by ${interrupt("How?")}`;
    const options = { tools: { pay: { approval } } };
    const { agent, provider, session } = await setUp([PAY], { pay, options, checkpointer: new MemorySaver() });
    let state = await agent.invoke({ messages: "Pay." }, THREAD);
    if (approval) {
      expect(state.__interrupt__).toMatchObject([{ value: { type: "approval", toolCall: { name: "pay" } } }]);
      expect(await eventsOf(session, "tool.started")).toEqual([]);
      state = await resume(agent, { approved: true });
    }
    expect(state.__interrupt__).toMatchObject([{ value: "How?" }]);
    await resume(agent, "card");
    expect(provider.requests[1].text).toContain("paid by card");
    expect(await outcomes(session)).toEqual(["unknown", "ok"]);
    expect(await session.openCalls()).toEqual([]);
  },
);

test.each([true, ({ euros }, { name }) => name !== "pay" || euros !== 5])(
  "a denied call does not run (%#)",
  async (approval) => {
    const pay = vi.fn();
    const options = { tools: { pay: { approval } } };
    const { agent, provider } = await setUp([PAY], { pay, options, checkpointer: new MemorySaver() });
    await agent.invoke({ messages: "Pay." }, THREAD);
    if (approval === true) await resume(agent, { approved: false });
    expect(provider.requests[1].lastResults[0].text).toContain("permission was denied");
    expect(pay).not.toHaveBeenCalled();
  },
);

test("a Command passes through, and the result in it is recorded", async () => {
  const pay = (_, { toolCallId }) =>
    new Command({
      update: { messages: [new ToolMessage({ content: "paid", tool_call_id: toolCallId, artifact: 7 })] },
    });
  const { agent, provider } = await setUp([PAY], { pay });
  expect((await run(agent, "Pay.")).messages[2].artifact).toBe(7);
  expect(provider.requests[1].lastResults).toMatchObject([{ text: "paid" }]);
});

test("a timeout aborts the tool's signal, and the outcome is unknown", async () => {
  const pay = vi.fn((_input, _config) => gate().opened);
  const { agent, session } = await setUp([PAY], { pay, options: { tools: { pay: { timeoutMs: 200 } } } });
  expect((await run(agent, "Pay.")).messages[2].text).toContain("timed out after 200 ms");
  expect(pay.mock.calls[0][1].signal.aborted).toBe(true);
  expect(await outcomes(session)).toEqual(["unknown"]);
});

test("an approval function that throws gives the model an error in place of a result", async () => {
  const pay = vi.fn();
  const approval = () => Promise.reject(new Error("The prompt was closed."));
  const { agent, provider } = await setUp([PAY], { pay, options: { tools: { pay: { approval } } } });
  await run(agent, "Pay.");
  expect(pay).not.toHaveBeenCalled();
  expect(provider.requests[1].lastResults).toMatchObject([{ text: "The prompt was closed." }]);
});
