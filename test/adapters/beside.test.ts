// What an adapter knows of its framework's agents decides where their requests are recorded.
import { expect, test } from "vitest";
import { converse } from "../../packages/adapters/src/core/converse.ts";
import { guarded } from "../../packages/adapters/src/core/guard.ts";
import { eventsOf, gate, testSession } from "../support/harness.ts";

const user = (content) => ({ role: "user", content });
const said = (content) => ({ role: "assistant", content });
const calls = (name) => ({
  role: "assistant",
  tool_calls: [{ id: name, type: "function", function: { name, arguments: "{}" } }],
});

function ask(session, system, messages, answer, { tools = [], ...more } = {}) {
  const body = {
    model: "m",
    messages: [{ role: "system", content: system }, ...messages],
    tools: tools.map((name) => ({ type: "function", function: { name } })),
  };
  const send = async () => ({ choices: [{ message: await answer, finish_reason: "stop" }] });
  return converse(session, { dialect: "openai-chat", body, send, ...more });
}

test("another agent that quotes a busy conversation does not wait for it", async () => {
  const { session } = await testSession();
  await ask(session, "Chat.", [user("One.")], said("A."));
  const history = [user("One."), said("A."), user("Two.")];
  const { opened, open } = gate();
  const main = ask(
    session,
    "Chat.",
    history,
    opened.then(() => said("B.")),
  );
  expect((await ask(session, "Check.", history, said("Fine."))).thread).toBe("1");
  open();
  expect((await main).thread).toBe("main");
});

test.each([
  ["A.", "1"],
  ['{"a":1}', "main"],
])("a classifier that quotes the answer %s is recorded in thread %s", async (answer, thread) => {
  const { session } = await testSession();
  await ask(session, "First.", [user("One.")], said(answer));
  const history = [user("One."), said(answer), user("Two.")];
  expect(await ask(session, "Second.", history, said("{}"), { classifies: true })).toMatchObject({ thread });
});

test("a turn that starts again is handed its handoff, and a step that its caller drops is not handed back", async () => {
  const { session } = await testSession();
  const first = { tools: ["transfer"], handoffs: ["transfer"] };
  const second = { tools: ["pay"], call: { thread: "main" }, droppedCalls: ["transfer"] };
  await ask(session, "First.", [user("One.")], calls("transfer"), first);
  await ask(session, "Second.", [user("One.")], calls("pay"), second);
  await guarded(session, { name: "pay", id: "pay" }, () => "Paid.");

  const again = await ask(session, "First.", [user("One.")], said("Unasked."), first);
  expect(again).toMatchObject({ thread: "main", last: { response: { choices: [{ message: calls("transfer") }] } } });
  const dropping = { ...second, droppedCalls: ["transfer", "pay"] };
  expect((await ask(session, "Second.", [user("One.")], said("Done."), dropping)).last.recorded).toBe(false);
  expect(await eventsOf(session, "context.rewound")).toEqual([]);
});
