// Message ids in the other adapters, and in a loop of one's own.
import { spawnSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Agent, OpenAIResponsesModel, run } from "@openai/agents";
import { uiMessages } from "@runledger/adapters/ai";
import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import { ledgerMiddleware } from "@runledger/adapters/langchain";
import { ledgerModel } from "@runledger/adapters/openai-agents";
import { createAgent } from "langchain";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { chatModel, PAY, payTool } from "../adapters/langchain-setup.ts";
import { inTurn } from "../adapters/openai-agents-support.ts";
import { startProvider } from "../provider/index.ts";
import { ask } from "../support/driver.ts";
import { say, testSession } from "../support/harness.ts";
import { outline } from "./support.ts";

async function setUp(...replies) {
  const provider = await startProvider({ script: inTurn(...replies) });
  onTestFinished(() => provider.close());
  const { session } = await testSession();
  const openai = (more) => new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "test", ...more });
  const ids = async () => (await uiMessages(session)).messages.map(({ id }) => id);
  return { provider, session, openai, ids };
}

const user = (content) => ({ role: "user", content });

const SENDERS = {
  fetch({ session, openai }) {
    const client = openai({ fetch: ledgerFetch(session, { history: "new" }) });
    return (content, { messageId, answerId }) =>
      client.chat.completions.create(
        { model: "gpt-5", messages: [{ role: "user", content }] },
        { headers: { "runledger-message-id": messageId, "runledger-answer-id": answerId } },
      );
  },
  "OpenAI Agents"({ session, openai }) {
    const model = ledgerModel(session, new OpenAIResponsesModel(openai(), "gpt-5"), { history: "new" });
    return (text, runledger) =>
      run(new Agent({ name: "a", model, modelSettings: { providerData: { runledger } } }), text);
  },
  LangChain({ session, provider }) {
    const agent = createAgent({
      model: chatModel("chat", provider.url),
      middleware: [ledgerMiddleware(session, { history: "new" })],
    });
    return (messages, runledger) => agent.invoke({ messages }, { configurable: { runledger } });
  },
};

test.each(Object.keys(SENDERS))("%s keeps the ids, and edits and regenerates by them", async (name) => {
  const world = await setUp(...["A", "B", "C", "D"].map((text) => ({ text })));
  const send = SENDERS[name](world);
  await send("One", { messageId: "u1", answerId: "id-a" });
  await send("Two", { messageId: "u2", answerId: "id-b" });
  await send("Deux", { messageId: "u2", answerId: "id-c" });
  await send("Deux", { messageId: "u2", answerId: "id-d" });
  expect(await world.ids()).toEqual(["u1", "id-a", "u2", "id-d"]);
  expect(outline((await uiMessages(world.session)).messages)).toEqual([
    "user: One",
    "assistant: A",
    "user: Deux",
    "assistant: D",
  ]);
  const { raw, headers, text } = world.provider.requests.at(-1);
  expect(text.match(/\b(One|Two|Deux|[A-D])\b/g)).toEqual(["One", "A", "Deux"]);
  expect(raw + JSON.stringify(headers)).not.toMatch(/"u2"|id-d/);
});

test("a note that a run's later step adds is not taken for an edit of its prompt", async () => {
  const { session, openai, provider, ids } = await setUp(PAY);
  const client = openai({ fetch: ledgerFetch(session, { history: "new", messageId: "u1", answerId: "a1" }) });
  const messages = [{ role: "user", content: "Pay" }];
  const tools = [{ type: "function", function: { name: "pay", parameters: { type: "object" } } }];
  const [{ message }] = (await client.chat.completions.create({ model: "gpt-5", messages, tools })).choices;
  messages.push(
    message,
    { role: "tool", tool_call_id: message.tool_calls[0].id, content: "paid" },
    { role: "user", content: "Note" },
  );
  await client.chat.completions.create({ model: "gpt-5", messages, tools });
  expect(provider.requests[1].text).toMatch(/Pay.*paid.*Note/s);
  expect((await ids()).filter((id) => id === "u1")).toEqual(["u1"]);
  expect((await ids())[0]).toBe("u1");
});

test.each([
  ["the same text before it", (said) => [user("Facts"), user(said)]],
  ["other text before it", (said, time) => [user(`Facts ${time}`), user(said)]],
  ["another note after it", (said, time) => [user(said), { role: "system", content: `Time ${time}` }]],
])("a message with %s is regenerated and edited by its id", async (_, around) => {
  const replies = ["A", "B", "C", "D", "E"].flatMap((text) => [PAY, { text }]);
  const { session, openai, provider } = await setUp(...replies);
  const client = openai({ fetch: ledgerFetch(session, { history: "new" }) });
  const tools = [{ type: "function", function: { name: "pay", parameters: { type: "object" } } }];
  let [payments, time] = [0, 0];
  const pay = guardTool(session, "pay", () => `payment ${++payments}`);
  /** Runs a turn, and gives what the model was last shown besides that turn's own request. */
  async function send(id, said) {
    const messages = around(said, ++time);
    const ask = () =>
      client.chat.completions.create({ model: "gpt-5", messages, tools }, { headers: { "runledger-message-id": id } });
    const [{ message }] = (await ask()).choices;
    const [call] = message.tool_calls;
    messages.push(message, { role: "tool", tool_call_id: call.id, content: await pay({ euros: 5 }, call) });
    await ask();
    const shown = provider.requests.at(-1).body.messages;
    expect(shown.slice(-4)).toEqual(messages);
    return shown.slice(0, -4);
  }
  await send("u1", "Pay");
  expect([await send("u1", "Pay"), payments]).toEqual([[], 1]);
  expect(await send("u2", "Once more")).toHaveLength(5);
  expect([await send("u1", "Pay"), payments]).toEqual([[], 2]);
  expect([await send("u1", "Pay Ann"), payments]).toEqual([[], 3]);
});

test("LangChain's own id of a user's message is kept", async () => {
  const { session, provider, ids } = await setUp();
  const agent = createAgent({
    model: chatModel("chat", provider.url),
    systemPrompt: "Be brief.",
    middleware: [ledgerMiddleware(session)],
  });
  await agent.invoke({ messages: [{ role: "user", content: "One", id: "mine" }] });
  expect((await ids())[0]).toBe("mine");
});

test("an id that LangGraph made up does not make a prompt that is sent again pay again", async () => {
  const { session, provider } = await setUp(PAY, { text: "Paid." }, PAY, { text: "Paid." });
  let payments = 0;
  const tools = [payTool(() => `payment ${++payments}`)];
  const agent = createAgent({
    model: chatModel("chat", provider.url),
    tools,
    middleware: [ledgerMiddleware(session, { history: "new" })],
  });
  for (const messages of ["Pay", "Pay"]) await agent.invoke({ messages });
  expect([provider.requests.length, payments]).toEqual([4, 1]);
});

test("an id that is too long is refused before anything is sent", async () => {
  const world = await setUp();
  const [send, long] = [SENDERS.fetch(world), "x".repeat(513)];
  await expect(send("One", { messageId: long, answerId: "a" })).rejects.toThrow(/messageId.*512/);
  await expect(send("One", { messageId: "u", answerId: long })).rejects.toThrow(/answerId.*512/);
  expect(world.provider.requests).toEqual([]);
});

test("verify.py takes an export whose erased messages have ids", async () => {
  const { session, store } = await testSession();
  const events = ["user.message", "system.message", "model.responded"].flatMap((type) =>
    ["é\u2028", "kept"].map((messageId) => ({ type, payload: { content: "Words", messageId } })),
  );
  await session.append(events);
  await store.ledger.erase(session.id, 2);
  const file = join(store.dir, "export.jsonl");
  await writeFile(file, store.ledger.export(session.id));
  const verifier = join(import.meta.dirname, "../../examples/verify.py");
  expect(spawnSync("python3", [verifier, file], { encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
});

test("a loop of one's own gives its messages and answers ids", async () => {
  const { session, provider, ids } = await setUp();
  await say(session, "One", { messageId: "u1" });
  await ask(session, provider, "openai-chat", { answerId: "a1" });
  expect(await ids()).toEqual(["u1", "a1"]);
});
