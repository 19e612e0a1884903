import { expect, test } from "vitest";
import { claude, codex, conversation, payloads, text, workbench } from "./fixtures/transcripts.ts";

const user = { role: "user", content: "go" };
const chatCall = (id, name) => ({
  role: "assistant",
  content: null,
  tool_calls: [{ id, type: "function", function: { name, arguments: "{}" } }],
});
const output = { type: "text", value: "files" };

const HISTORIES = {
  "openai-chat": [user, chatCall("c1", "ls"), { role: "tool", tool_call_id: "c1", content: "files" }],
  anthropic: [
    user,
    { role: "assistant", content: [claude.call("c1", "ls")] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: "files" }] },
  ],
  "openai-responses": [user, { ...codex.call("c1").payload, name: "ls" }, codex.output("c1", "files").payload],
  "ai-sdk": [
    user,
    { role: "assistant", content: [{ type: "tool-call", toolCallId: "c1", toolName: "ls", input: {} }] },
    { role: "tool", content: [{ type: "tool-result", toolCallId: "c1", toolName: "ls", output }] },
  ],
};

test.each(Object.entries(HISTORIES))(
  "%s is recognised bare, in a body and a message a line",
  async (format, history) => {
    const body = { [format === "openai-responses" ? "input" : "messages"]: history };
    for (const data of [JSON.stringify(history, null, 2), JSON.stringify(body), history]) {
      const { result, events } = await (await workbench()).load(data);
      expect(result).toMatchObject({ session: "chat.txt", format, toolCalls: 1, toolResults: 1 });
      expect(conversation(events)).toEqual(["go", "ls", "files"]);
      expect(events[3].payload).toMatchObject({ call: { eventId: events[2].id, index: 0 }, name: "ls" });
    }
  },
);

test("a body's system prompt and tools configure the session, even where they follow the messages", async () => {
  const messages = [user, { role: "assistant", content: "ok" }];
  const body = { messages, system: "Be brief.", tools: [{ name: "ls", input_schema: {} }], model: "m", max_tokens: 5 };
  const { result, events } = await (await workbench()).load(JSON.stringify(body));
  expect(result).toMatchObject({ format: "anthropic", skipped: { "request/max_tokens": 1 } });
  expect(events[1].payload).toEqual({ system: "Be brief.", tools: [{ name: "ls", parameters: {} }] });
  expect(events[3].payload.origin).toEqual({ api: "anthropic", model: "m" });
});

test("an opening system message configures the session, and a later one keeps its place", async () => {
  const history = [{ role: "system", content: "first" }, user, { role: "system", content: "later" }];
  const { events } = await (await workbench()).load(JSON.stringify(history));
  expect(events[1].payload).toEqual({ system: "first" });
  expect(events[3]).toMatchObject({ type: "system.message", payload: { content: "later" } });
});

test("a result pairs with the latest open call of a reused id", async () => {
  const result = { role: "tool", tool_call_ids: ["c1"], content: "" };
  const history = [chatCall("c1", "old"), chatCall("c1", "new"), result, result, result];
  const { events } = await (await workbench()).load(JSON.stringify(history));
  expect(payloads(events, "tool.finished").map(({ call }) => call?.eventId)).toEqual([
    events[2].id,
    events[1].id,
    undefined,
  ]);
});

test("a run of Responses items is one reply", async () => {
  const items = [codex.say("assistant", "both"), codex.call("c1"), codex.call("c2")].map(({ payload }) => payload);
  const { events } = await (await workbench()).load(JSON.stringify(items));
  expect(conversation(events)).toEqual(["both+shell+shell"]);
});

test("a tool that the provider ran is counted, and stays inside its reply", async () => {
  const content = [
    { type: "server_tool_use", id: "s1", name: "web_search", input: {} },
    { type: "web_search_tool_result", tool_use_id: "s1", content: [] },
    text("found"),
  ];
  const { result } = await (await workbench()).load(JSON.stringify([{ role: "assistant", content }]));
  expect(result).toMatchObject({ format: "anthropic", events: 2, toolCalls: 1, toolResults: 1 });
});

test("strings and keys survive exactly", async () => {
  const odd = "\ufeff\0\ud800\u2028\u001b[31m";
  const input = JSON.parse('{"__proto__":{"a":1}}');
  const history = [{ role: "assistant", content: [text(odd), claude.call("c1", "ls", input)] }];
  const { events } = await (await workbench()).load(JSON.stringify(history));
  expect(events[1].payload.content).toMatchObject([{ text: odd }, { arguments: '{"__proto__":{"a":1}}' }]);
});

test("`from` settles plain text, and is refused where the content shows another format", async () => {
  const { load } = await workbench();
  expect((await load(JSON.stringify([user]), { from: "ai-sdk" })).result.format).toBe("ai-sdk");
  const wrong = load(JSON.stringify(HISTORIES.anthropic), { from: "openai-chat" });
  await expect(wrong).rejects.toThrow("is in the format anthropic, not openai-chat");
  await expect(load("[]", { from: "yaml" })).rejects.toMatchObject({ code: "invalid_input" });
});

test("a bad field of a body is refused by its line, or left out alone", async () => {
  const { load } = await workbench();
  const body = `{"messages": [${JSON.stringify(user)}],\n"tools": 7}`;
  await expect(load(body)).rejects.toThrow("line 2: tools: an array is required");
  expect(conversation((await load(body, { salvage: true })).events)).toEqual(["go"]);
});
