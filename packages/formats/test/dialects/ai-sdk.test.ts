import { parseRequest, parseResponse } from "@runledger/formats";
import { generateText, jsonSchema } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, test, vi } from "vitest";
import { assistant, call, media, native, opaque, promptOf, rendered, result, text, user } from "./support.ts";

const providerMetadata = { openai: { itemId: "rs_1" } };
const generated = {
  content: [
    { type: "reasoning", text: "hm", providerMetadata },
    { type: "source", sourceType: "url", id: "1", url: "https://example.com" },
    {
      type: "tool-call",
      toolCallId: "s1",
      toolName: "search",
      input: '{"q":"a"}',
      providerExecuted: true,
      dynamic: true,
    },
    { type: "tool-result", toolCallId: "s1", toolName: "search", result: { hits: 1 }, dynamic: true },
    { type: "file", mediaType: "image/png", data: new Uint8Array([0, 1, 2]) },
    { type: "tool-call", toolCallId: "c9", toolName: "run", input: '{"a":1}' },
  ],
  finishReason: { unified: "tool-calls", raw: "tool_use" },
  usage: { inputTokens: { total: 10, cacheRead: 4 }, outputTokens: { total: 2 } },
  response: { id: "r1", modelId: "m", timestamp: new Date(0) },
  warnings: [],
};

async function generate(prompt) {
  const model = new MockLanguageModelV3({ doGenerate: generated });
  const execute = vi.fn(() => "done");
  const body = rendered("ai-sdk", { tools: [{ name: "run" }], ...prompt });
  const tools = Object.fromEntries(
    body.tools.map(({ name, inputSchema }) => [name, { inputSchema: jsonSchema(inputSchema), execute }]),
  );
  const answer = await generateText({ ...body, tools, model });
  return { body, answer, execute, given: model.doGenerateCalls[0] };
}

test("generateText takes a body, and what it gives the model parses to the same conversation", async () => {
  const results = [result("shot", media())];
  const pdf = media({ mediaType: "application/pdf" });
  const { body, given } = await generate({
    system: [text("s")],
    messages: [user("a", pdf), assistant(["b", call()], { results })],
  });
  expect(rendered("ai-sdk", promptOf(parseRequest("ai-sdk", given)))).toEqual(body);
});

test("a model's result and the step made from it both go back as the SDK itself would send them", async () => {
  const { answer } = await generate({ messages: [user("a")] });
  for (const response of [generated, answer.steps[0]]) {
    const { content, ...rest } = parseResponse("ai-sdk", response);
    expect(rest).toMatchObject({ stopReason: "calls", model: "m", usage: { inputTokens: 10, cacheReadTokens: 4 } });
    const prompt = promptOf({
      messages: [
        { role: "assistant", content },
        { role: "tool", ...result("done") },
      ],
    });
    expect(rendered("ai-sdk", prompt).messages.slice(1)).toEqual(answer.response.messages);
  }
});

test("an approved call that has its result is not run again", async () => {
  const part = (data) => opaque({ approvalId: "p", ...data }, { dialect: "ai-sdk" });
  const asked = assistant([call({ id: "a b" }), part({ type: "tool-approval-request", toolCallId: "a b" })]);
  const approved = {
    ...user(part({ type: "tool-approval-response", approved: true })),
    ...native("ai-sdk", { role: "tool" }),
  };
  const { body, execute } = await generate({ messages: [user("a"), asked, approved] });
  expect(body.messages.at(-1).content.map(({ type }) => type)).toEqual(["tool-result", "tool-approval-response"]);
  expect(execute.mock.calls.map(([, { toolCallId }]) => toolCallId)).toEqual(["c9"]);
});

test("arguments that were cut off are kept as the model wrote them", () => {
  const content = [{ type: "tool-call", toolCallId: "c", toolName: "t", input: '{"a' }];
  expect(parseResponse("ai-sdk", { content }).content[0].arguments).toBe('{"a');
});

test("the instructions and tagged files of AI SDK 7 are read", () => {
  const content = [
    { type: "data", data: "AAEC" },
    { type: "url", url: new URL("https://example.com/a") },
    { type: "text", text: "inline" },
  ].map((data) => ({ type: "file", mediaType: "image/png", data }));
  expect(parseRequest("ai-sdk", { instructions: "s", messages: [{ role: "user", content }] })).toMatchObject({
    system: "s",
    messages: [{ content: [{ type: "media" }, { url: "https://example.com/a" }, { type: "opaque", text: "inline" }] }],
  });
});
