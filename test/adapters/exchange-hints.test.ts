// What an adapter can tell the session about a request, where the request itself does not show it.
import { expect, test } from "vitest";
import { converse } from "../../packages/adapters/src/core/converse.ts";
import { guarded } from "../../packages/adapters/src/core/guard.ts";
import { eventsOf, testSession } from "../support/harness.ts";

const CALL = { type: "tool-call", toolCallId: "call_1", toolName: "pay", input: "{}" };
const result = (...content) => ({ content, finishReason: { unified: "stop" } });
const says = (text) => result({ type: "text", text });

function ask(session, reply, more = {}) {
  const body = {
    model: "any",
    messages: [{ role: "user", content: "Pay." }],
    tools: [{ name: "pay", inputSchema: {} }],
  };
  return converse(session, { dialect: "ai-sdk", body, send: () => reply, ...more });
}

test("a step that its caller has dropped is not handed back, though one that it has lost is", async () => {
  const { session } = await testSession();
  await ask(session, result(CALL));
  await guarded(session, { name: "pay", id: "call_1", input: {} }, () => "paid");
  expect((await ask(session, says("Lost."))).last.recorded).toBe(true);
  expect((await ask(session, says("Dropped."), { droppedCalls: ["call_1"] })).last.response).toEqual(says("Dropped."));
  expect(await eventsOf(session, "context.rewound")).toEqual([]);
});

test("a side call never takes the session's own conversation", async () => {
  const { session } = await testSession();
  expect((await ask(session, says("Safe."), { side: true })).thread).toBe("1");
  expect((await ask(session, says("Paid."))).thread).toBe("main");
});

test("equal requests under one id are different steps if their adapter says so", async () => {
  const { session } = await testSession();
  const repeats = [];
  for (const step of ["", "second", "", "second"])
    repeats.push((await ask(session, says(`At ${step}.`), { step, call: { requestId: "r1" } })).last.recorded);
  expect(repeats).toEqual([false, false, true, true]);
});

test("the parts that a stream gives when it finishes are its answer", async () => {
  const { session } = await testSession();
  async function* stream() {
    yield { type: "text-delta", id: "0", delta: "Pay" };
    yield { type: "finish", ...says("Paid.") };
  }
  expect((await ask(session, stream())).last.response).toMatchObject(says("Paid."));
});
