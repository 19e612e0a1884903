// What each real client throws, as the classifier reads it.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { classifyError } from "@runledger/formats";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { startProvider } from "../provider/index.ts";
import { words } from "../support/harness.ts";
import { load } from "./agents/ai-models.mjs";
import { APIS, chatModel } from "./langchain-setup.ts";

async function drain(reply) {
  const answer = await reply;
  for await (const part of answer.stream ?? (Symbol.asyncIterator in answer ? answer : []))
    if (part.type === "error") throw part.error ?? part;
}

const user = (content) => [{ role: "user" as const, content }];
const once = { apiKey: "test", maxRetries: 0 };

const CLIENTS = {
  openai: (url, text, stream, more) =>
    new OpenAI({ ...once, ...more, baseURL: `${url}/v1` }).chat.completions.create({
      model: "m",
      messages: user(text),
      stream,
    }),
  anthropic: (url, text, stream, more) =>
    new Anthropic({ ...once, ...more, baseURL: url }).messages.create({
      model: "m",
      max_tokens: 9,
      messages: user(text),
      stream,
    }),
  google(url, text, stream) {
    const { models } = new GoogleGenAI({ apiKey: "test", httpOptions: { baseUrl: url } });
    return models[stream ? "generateContentStream" : "generateContent"]({ model: "m", contents: text });
  },
};
for (const api of APIS) {
  CLIENTS[`LangChain ${api}`] = (url, text, stream, more) =>
    chatModel(api, url, { ...once, maxTokens: 9, ...more, clientOptions: more })[stream ? "stream" : "invoke"](text);
}
for (const [major, vendor] of [6, 7]
  .flatMap((each) => [
    [each, "anthropic"],
    [each, "openai"],
  ])
  .concat([[6, "google"]])) {
  CLIENTS[`AI SDK ${major} ${vendor}`] = async (url, text, stream) => {
    const { model } = await load(major, vendor, url);
    return model[stream ? "doStream" : "doGenerate"]({ prompt: user([{ type: "text", text }]), maxOutputTokens: 16 });
  };
}

const refuse = (status, headers = {}) => ({ script: () => ({ error: { status, headers, body: "No." } }) });
const FAULTS = {
  overflow: [{ window: 100 }, "overflow"],
  "overflow in a stream": [{ window: 100, refuseInStream: true }, "overflow"],
  "too many bytes": [{ maxBytes: 100 }, "bytes"],
  throttled: [refuse(429), "throttled"],
  overloaded: [refuse(529), "unavailable"],
  "no credit": [refuse(402), "billing"],
  "a wrong key": [refuse(401), "other"],
  "a broken connection": [{ script: () => ({ text: "Half of it.", die: true }) }, "unavailable"],
};

async function failureOf(name, options, stream, more = {}) {
  const provider = await startProvider(options);
  onTestFinished(() => provider.close());
  return drain(CLIENTS[name](provider.url, words(300), stream, more)).then(() => ({ kind: "none" }), classifyError);
}

test.each(Object.keys(CLIENTS))("the errors of %s are told apart, streamed or not", async (name) => {
  const [found, expected] = [{}, {}];
  for (const [fault, [options, kind]] of Object.entries(FAULTS)) {
    found[fault] = [(await failureOf(name, options, false)).kind, (await failureOf(name, options, true)).kind];
    expected[fault] = [kind, kind];
  }
  // This provider skips an error event, and the adapter then finds the stream empty.
  if (name === "AI SDK 6 google") expected["overflow in a stream"][1] = "none";
  expect(found).toEqual(expected);
});

// Google's errors have no headers.
test.each(Object.keys(CLIENTS).filter((name) => name !== "google"))(
  "%s passes on the advice in headers",
  async (name) => {
    const headers = { "retry-after-ms": "1500", "retry-after": "2", "x-should-retry": "false" };
    expect(await failureOf(name, refuse(429, headers), false)).toMatchObject({ retryAfterMs: 1500, final: true });
  },
);

test.each(["openai", "anthropic", ...APIS.map((api) => `LangChain ${api}`)])(
  "%s timing out is an outage",
  async (name) => {
    const silent = { script: () => ({ hold: new Promise(() => {}) }) };
    expect((await failureOf(name, silent, false, { timeout: 20 })).kind).toBe("unavailable");
  },
);
