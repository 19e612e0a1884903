import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { generateText, jsonSchema, stepCountIs, streamText } from "ai";
import OpenAI from "openai";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { createProvider, type HttpProvider, startProvider } from "./index.ts";
import { collect, words } from "./support.ts";

const schema = { type: "object", properties: { path: { type: "string" } } };
const headers = { "runledger-purpose": "agent" };
const script = ({ lastResults }) =>
  lastResults.length > 0
    ? { thinking: true, text: `Saw ${lastResults.map(({ name, text }) => `${name}=${text}`).join(" ")} 🎉` }
    : { thinking: true, text: "Looking.", calls: ["a", "b"].map((path) => ({ name: "cat", input: { path } })) };

let provider: HttpProvider;
let anthropic: Anthropic;
let openai: OpenAI;
let google: GoogleGenAI;
beforeEach(async () => {
  provider = await startProvider({ binding: true, script });
  const settings = { apiKey: "test", maxRetries: 0, defaultHeaders: headers };
  anthropic = new Anthropic({ ...settings, baseURL: provider.url });
  openai = new OpenAI({ ...settings, baseURL: `${provider.url}/v1` });
  google = new GoogleGenAI({ apiKey: "test", vertexai: false, httpOptions: { baseUrl: provider.url, headers } });
});
afterEach(() => provider.close());

// `step` sends the history through a client, appends the reply and its calls' results, and returns the reply's text.
const clients = {
  anthropic: {
    async step(messages, stream) {
      const body = { model: "m", max_tokens: 100, messages, tools: [{ name: "cat", input_schema: schema }] };
      const { content } = await (stream
        ? anthropic.messages.stream(body).finalMessage()
        : anthropic.messages.create(body));
      const results = content
        .filter((block) => block.type === "tool_use")
        .map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: input.path }));
      messages.push({ role: "assistant", content }, { role: "user", content: results });
      return content[1].text;
    },
    open: (content) =>
      anthropic.messages.create({ model: "m", max_tokens: 9, stream: true, messages: [{ role: "user", content }] }),
  },
  "openai-chat": {
    async step(messages, stream) {
      const body = {
        model: "m",
        messages,
        tools: [{ type: "function", function: { name: "cat", parameters: schema } }],
      };
      const { completions } = openai.chat;
      const reply = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
      const { content, tool_calls } = reply.choices[0].message;
      messages.push({ role: "assistant", content, tool_calls });
      for (const call of tool_calls ?? []) {
        messages.push({ role: "tool", tool_call_id: call.id, content: JSON.parse(call.function.arguments).path });
      }
      return content;
    },
    open: (content) =>
      openai.chat.completions.create({ model: "m", stream: true, messages: [{ role: "user", content }] }),
  },
  "openai-responses": {
    async step(input, stream) {
      const body = { model: "m", store: false, input, tools: [{ type: "function", name: "cat", parameters: schema }] };
      const { output } = await (stream ? openai.responses.stream(body).finalResponse() : openai.responses.create(body));
      input.push(...output);
      for (const { call_id, arguments: text } of output.filter((item) => item.type === "function_call")) {
        input.push({ type: "function_call_output", call_id, output: JSON.parse(text).path });
      }
      return output[1].content[0].text;
    },
    open: (input) => openai.responses.create({ model: "m", stream: true, input }),
  },
  gemini: {
    async step(history, stream) {
      const contents = history.map(({ role, content, parts = [{ text: content }] }) => ({ role, parts }));
      const config = { tools: [{ functionDeclarations: [{ name: "cat", parametersJsonSchema: schema }] }] };
      const body = { model: "gemini-3-pro", contents, config };
      const { models } = google;
      const chunks = stream
        ? await collect(await models.generateContentStream(body))
        : [await models.generateContent(body)];
      const parts = chunks.flatMap((chunk) => chunk.candidates[0].content.parts);
      const results = parts
        .flatMap((part) => part.functionCall ?? [])
        .map(({ name, args }) => ({ functionResponse: { name, response: { output: args.path } } }));
      history.push({ role: "model", parts }, { role: "user", parts: results });
      return parts.map((part) => (part.thought ? "" : part.text)).join("");
    },
    open: (contents) => google.models.generateContentStream({ model: "m", contents }),
  },
};

describe.each(Object.entries(clients))("the official client for %s", (dialect, { step, open }) => {
  const failure = { status: 500, body: { error: { code: 500, type: "api_error", message: "It broke" } } };
  const outcome = async (events) => {
    const thrown = await collect(await open("hi"), events).then(() => undefined, String);
    return thrown ?? events.at(-1).response.error.message;
  };

  test.each([false, true])("completes a round of parallel calls with thinking (streaming: %s)", async (stream) => {
    const history = [{ role: "user", content: "Read both." }];
    expect(await step(history, stream)).toBe("Looking.");
    expect(await step(history, stream)).toBe("Saw cat=a cat=b 🎉");
    const logged = { dialect, stream, status: 200, purpose: "agent", toolNames: ["cat"], disconnected: false };
    expect(provider.requests).toMatchObject([logged, { ...logged, text: expect.stringContaining("Read both.") }]);
  });

  test("throws a refusal once the options change", async () => {
    await collect(await open(words(50)));
    provider.options.window = 49;
    await expect(open(words(50))).rejects.toMatchObject({
      status: 400,
      message: expect.stringMatching(/too long|context|exceeds/),
    });
    expect(provider.requests[1]).toMatchObject({ status: 400, tokens: 50, refusal: { kind: "window" } });
  });

  test.each([0, 1])("meets an error inside the stream after %i deltas", async (after) => {
    provider.options.script = () => ({ text: "AAABBBCCC", streamError: failure, after });
    const events = [];
    expect(await outcome(events)).toContain("It broke");
    expect(JSON.stringify(events).match(/AAA|BBB/g) ?? []).toEqual(after ? ["AAA"] : []);
  });

  test("meets a stream that dies", async () => {
    provider.options.script = () => ({ text: "AAABBBCCC", die: true });
    const events = [];
    expect(await outcome(events)).toMatch(dialect === "anthropic" ? /Connection error/ : /terminated/);
    expect(JSON.stringify(events).match(/AAA|BBB/g)).toEqual(["AAA"]);
    expect(provider.requests[0].disconnected).toBe(false);
  });

  test("gets a held stream's first delta before the rest exists", async () => {
    let release: () => void;
    const hold = new Promise((resolve) => {
      release = resolve;
    });
    provider.options.script = () => ({ text: "AAABBBCCC", hold });
    const events = [];
    const reading = collect(await open("hi"), events);
    await vi.waitFor(() => expect(JSON.stringify(events)).toContain("AAA"), 30_000);
    expect(JSON.stringify(events)).not.toContain("BBB");
    release();
    expect(JSON.stringify(await reading)).toContain("CCC");
  });
});

test("a client that leaves a held stream is noted", async () => {
  provider.options.script = () => ({ text: "abc", hold: new Promise(() => {}) });
  (await clients.anthropic.open("hi")).controller.abort();
  await vi.waitFor(() => expect(provider.requests[0].disconnected).toBe(true), 30_000);
});

test("a scripted error arrives with its status, body and headers", async () => {
  provider.options.script = () => ({ error: { status: 402, body: { error: { code: "poor" } }, headers: { a: "b" } } });
  const error = await clients["openai-chat"].open("hi").catch((thrown) => thrown);
  expect([error.status, error.code, error.headers.get("a")]).toEqual([402, "poor", "b"]);
});

test.each([
  ["/v1/messages", "{", 400, "not a JSON object"],
  ["/v1/messages", '{"model":"m"}', 400, "max_tokens: Field required"],
  ["/v1/responses", "{}", 400, "model: Field required"],
  ["/v1/other", "{}", 404, "No route"],
])("%s refuses %s", async (path, body, status, message) => {
  const response = await fetch(provider.url + path, { method: "POST", body });
  expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(message)]);
});

test("both native compactions work through their clients, Anthropic's only with its beta", async () => {
  provider.options.script = ({ compact, text }) => ({ text: compact ? "The gist." : text });
  const hi = { role: "user", content: "hi" };
  const { output } = await openai.responses.compact({
    model: "m",
    input: [hi, { role: "assistant", content: "long" }],
  });
  expect((await openai.responses.create({ model: "m", input: output })).output_text).toBe("hi\nThe gist.");

  const body = { model: "m", max_tokens: 99, messages: [hi], compaction: { type: "summarize" } };
  await expect(anthropic.beta.messages.create(body)).rejects.toMatchObject({ status: 400 });
  const betas = ["compact-2026-09-04"];
  const { content, stop_reason } = await anthropic.beta.messages.stream({ ...body, betas }).finalMessage();
  const next = await anthropic.beta.messages.create({
    model: "m",
    max_tokens: 99,
    betas,
    messages: [{ role: "assistant", content }, hi],
  });
  expect([stop_reason, next.content[0].text]).toEqual(["compaction", "The gist.\nhi"]);
});

test.each([generateText, streamText])("the AI SDK's loop runs on the ai-sdk answers (%#)", async (run) => {
  const direct = createProvider({ script });
  const send = ({ prompt, tools }, stream) => direct.send("ai-sdk", { messages: prompt, tools, stream });
  const model = {
    ...{ specificationVersion: "v3", provider: "test", modelId: "m", supportedUrls: {} },
    doGenerate: (call) => send(call, false),
    doStream: async (call) => ({ stream: ReadableStream.from(await send(call, true)) }),
  };
  const tools = { cat: { inputSchema: jsonSchema(schema), execute: ({ path }) => path } };
  const result = await run({ model, tools, prompt: "Read both.", stopWhen: stepCountIs(3) });
  expect(await result.text).toBe("Saw cat=a cat=b 🎉");
  expect((await result.usage).inputTokens).toBe(direct.requests[1].tokens);
});
