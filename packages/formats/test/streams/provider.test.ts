import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import {
  assembleStream,
  capabilitiesOf,
  classifyError,
  EmptyResponseError,
  parseResponse,
  render,
} from "@runledger/formats";
import OpenAI from "openai";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { type HttpProvider, startProvider } from "../../../../test/provider/index.ts";
import { ask, collect, DIALECTS, words } from "../../../../test/provider/support.ts";
import { assistant, user } from "../dialects/support.ts";

const calls = ["a", "b"].map((name) => ({ name: "cat", input: { path: `/a/rather/long/path/to/${name}.txt` } }));
const FULL = { thinking: "Both files matter, so read them.", text: "Looking at both files now 🎉", calls };

let provider: HttpProvider;
beforeEach(async () => {
  provider = await startProvider();
});
afterEach(() => provider.close());

function open(dialect, options) {
  Object.assign(provider.options, { window: undefined }, options);
  const stream = true;
  const settings = { apiKey: "test", maxRetries: 0 };
  const openai = new OpenAI({ ...settings, baseURL: `${provider.url}/v1` });
  const body = { model: "gemini-3-pro", ...ask(dialect, words(100)) };
  switch (dialect) {
    case "anthropic":
      return new Anthropic({ ...settings, baseURL: provider.url }).messages.create({
        ...body,
        max_tokens: 999,
        stream,
      });
    case "openai-chat":
      return openai.chat.completions.create({
        ...body,
        stream,
        stream_options: { include_usage: true },
      });
    case "openai-responses":
      return openai.responses.create({ ...body, stream });
    case "gemini": {
      const { models } = new GoogleGenAI({ apiKey: "test", vertexai: false, httpOptions: { baseUrl: provider.url } });
      return models.generateContentStream(body);
    }
    default:
      return provider.send(dialect, body, { stream });
  }
}

const eventsOf = async (dialect, reply) => collect(await open(dialect, { script: () => reply }));

function assembled(dialect, events) {
  const stream = assembleStream(dialect);
  return { ...stream, kinds: events.map((event) => stream.push(event)) };
}

async function failureOf(dialect, options) {
  const stream = assembleStream(dialect);
  try {
    for await (const event of await open(dialect, options)) stream.push(event);
    stream.finish();
  } catch (error) {
    return classifyError(error);
  }
  return undefined;
}

describe.each(DIALECTS)("a stream in %s", (dialect) => {
  test.each([
    ["text", { text: "Hello there, how are you?" }],
    ["thinking, text and calls", FULL],
    ["signed text", { thinking: true, text: "The answer is forty-two." }],
    [
      "redacted thinking and a call with no arguments",
      { thinking: true, redacted: true, calls: [{ name: "ls", input: {} }] },
    ],
    ["text that reached the cap", { text: "It was a dark and", stop: "length" }],
  ])("of %s equals the response that is not streamed", async (_, reply) => {
    const stream = assembled(dialect, await eventsOf(dialect, reply));
    stream.finish();
    const whole = { ...provider.requests[0].response };
    // The provider's AI SDK stream has no response metadata.
    if (dialect === "ai-sdk") delete whole.response;
    expect(stream.response()).toEqual(whole);
  });

  test("opens with preamble, then has output, and ends with its closing events", async () => {
    const { kinds } = assembled(dialect, await eventsOf(dialect, FULL));
    expect(kinds[0]).toBe(dialect === "gemini" ? "output" : "preamble");
    expect(kinds).toContain("output");
    expect(kinds.slice(kinds.indexOf("end"))).toEqual(/anthropic|chat/.test(dialect) ? ["end", "end"] : ["end"]);
  });

  test("leaves its events alone, and shares nothing with them or with a response", async () => {
    const events = await eventsOf(dialect, FULL);
    const before = JSON.stringify(events);
    const stream = assembled(dialect, events);
    const response = JSON.stringify(stream.response());
    expect(JSON.stringify(events)).toBe(before);
    const spoil = (value) => {
      for (const key of typeof value === "object" && value ? Object.keys(value) : []) {
        spoil(value[key]);
        value[key] = "spoilt";
      }
    };
    spoil([events, stream.response()]);
    expect(JSON.stringify(stream.response())).toBe(response);
  });

  test("that is cut anywhere parses, holds what had come, and does not finish", async () => {
    const events = await eventsOf(dialect, FULL);
    const whole = assembled(dialect, events);
    const said = (stream) =>
      parseResponse(dialect, stream.response())
        .content.map((part) => part.text ?? part.arguments)
        .join("");
    let previous = "";
    for (let count = 0; count <= whole.kinds.indexOf("end"); count++) {
      const cut = assembled(dialect, events.slice(0, count));
      expect(said(whole).startsWith(said(cut))).toBe(true);
      expect(said(cut).startsWith(previous)).toBe(true);
      previous = said(cut);
      expect(parseResponse(dialect, cut.response()).stopReason).toBe("other");
      expect(cut.finish).toThrow(count === 0 ? EmptyResponseError : /ended before/);
    }
    expect(previous).toContain("a.txt");
  });

  test("that is cut anywhere can be sent back", async () => {
    const events = await eventsOf(dialect, FULL);
    const model = "gemini-3-pro";
    const params = dialect === "gemini" ? {} : { model, ...(dialect === "anthropic" && { max_tokens: 99 }) };
    const target = { model, params, capabilities: capabilitiesOf(dialect, model), media: () => undefined };
    for (let count = 0; count <= events.length; count++) {
      const { content } = parseResponse(dialect, assembled(dialect, events.slice(0, count)).response());
      const messages = [user("Go."), assistant(content), user("Again.")];
      await provider
        .send(dialect, render(dialect, { system: [], tools: [], messages }, target), { model })
        .catch(() => {});
    }
    expect(provider.requests.map(({ refusal }) => refusal?.message)).toEqual(Array(events.length + 2).fill(undefined));
  });

  test("whose connection breaks is unavailable", async () => {
    expect(await failureOf(dialect, { script: () => ({ ...FULL, die: true }) })).toMatchObject({ kind: "unavailable" });
  });

  test("that carries a refusal gives its kind", async () => {
    expect(await failureOf(dialect, { window: 50, refuseInStream: true })).toMatchObject({ kind: "overflow" });
    expect(await failureOf(dialect, { tokensPerMinute: 50, refuseInStream: true })).toMatchObject({ limitTokens: 50 });
  });
});

test.each([
  ["anthropic", "signature", (event) => event.delta?.type === "signature_delta"],
  ["openai-responses", "encrypted_content", (event) => event.type === "response.output_item.done"],
])("reasoning that is cut in %s has no %s", async (dialect, key, signs) => {
  const events = await eventsOf(dialect, FULL);
  const upTo = (count) => JSON.stringify(assembled(dialect, events.slice(0, count)).response());
  expect(upTo(events.findIndex(signs))).not.toContain(key);
  expect(upTo(events.findIndex(signs) + 1)).toContain(key);
});
