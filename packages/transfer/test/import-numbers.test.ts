import { expect, test } from "vitest";
import { claude, codex, jsonl, payloads, pi, workbench } from "./fixtures/transcripts.ts";

const NUMBERS = "[1234567890123456789,0.1234567890123456789012,1.50,1e400]";
const input = { n: 77777 };
const user = { role: "user", content: "go" };
const aiSdk = (value) => [
  user,
  { role: "assistant", content: [{ type: "tool-call", toolCallId: "c", toolName: "ls", input }] },
  {
    role: "tool",
    content: [{ type: "tool-result", toolCallId: "c", toolName: "ls", output: { type: "json", value } }],
  },
];

const FILES = {
  anthropic: [user, { role: "assistant", content: [claude.call("c", "ls", input)] }],
  "a provider's own tool": [
    user,
    { role: "assistant", content: [claude.call("c"), { type: "mcp_tool_use", id: "m", name: "ls", input }] },
  ],
  "openai-chat": [user, { role: "assistant", tool_calls: [{ id: "c", function: { name: "ls", arguments: input } }] }],
  "ai-sdk": aiSdk(input),
  gemini: [
    { role: "user", parts: [{ text: "go" }] },
    { role: "model", parts: [{ functionCall: { name: "ls", args: input } }] },
    { role: "user", parts: [{ functionResponse: { name: "ls", response: input } }] },
  ],
  pi: [pi.header, pi.user("go"), pi.reply([{ ...pi.call("c"), arguments: input }])],
  "claude-code": [claude.user("u", null, "go"), claude.piece("a", "u", "m", claude.call("c", "ls", input))],
  codex: [
    codex.meta(),
    codex.item({ ...codex.call("c").payload, arguments: '{"n":77777}' }),
    codex.output("c", "77777"),
  ],
};

test.each(Object.entries(FILES))("calls and results keep their digits: %s", async (_, records) => {
  const text = jsonl(records).replaceAll("77777", NUMBERS);
  const { events } = await (await workbench()).load(text);
  expect(JSON.stringify(events).split(NUMBERS)).toHaveLength(text.split(NUMBERS).length);
});

test("a result that is only a number keeps its digits, in a file that is one array", async () => {
  const { events } = await (await workbench()).load(
    JSON.stringify(aiSdk(88888)).replace("88888", "1234567890123456789"),
  );
  expect(payloads(events, "tool.finished")).toMatchObject([{ content: "1234567890123456789" }]);
});

test("a file still continues a session that was imported with its numbers rounded", async () => {
  const { load } = await workbench();
  const withId = (records, id) => jsonl(records).replaceAll("77777", id);
  await load(withId(aiSdk(input), "1234567890123456800"), { session: "s" });
  const { events } = await load(withId([...aiSdk(input), user], "1234567890123456789"), { session: "s" });
  expect(payloads(events, "user.message")).toHaveLength(2);
});
