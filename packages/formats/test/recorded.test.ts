import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { callsOf, DIALECTS, partsOf, spokenText } from "@runledger/events";
import { assembleStream, outputOf, parseResponse, recordedEvents, recordedResponse } from "@runledger/formats";
import OpenAI from "openai";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { type HttpProvider, startProvider } from "../../../test/provider/index.ts";
import { ask, collect } from "../../../test/provider/support.ts";

const TRAFFIC = resolve(import.meta.dirname, "../../../../shared/traffic");
const CALLS = ["a", "b"].map((name) => ({ name: "cat", input: { path: `/${name}.txt` } }));
const FULL = { thinking: "Both files matter.", text: "Looking at both 🎉", calls: CALLS };

const blobs = new Map();
const plain = (value) => JSON.parse(JSON.stringify(value));

/** A response as the ledger would hold it. */
function stored(dialect, response) {
  const { model, content, ...answer } = parseResponse(dialect, response);
  const parts = content.map((part) => {
    if (part.type !== "media") return part;
    const { data, ...rest } = part;
    const digest = createHash("sha256").update(data).digest("hex");
    blobs.set(digest, data);
    return { ...rest, digest, bytes: data.length };
  });
  return plain({ ...answer, content: parts, origin: { api: dialect, model } });
}

const again = (dialect, answer) => recordedResponse(dialect, answer, (digest) => blobs.get(digest));

function assembled(dialect, events) {
  const stream = assembleStream(dialect);
  for (const event of events) stream.push(event);
  stream.finish();
  return stream.response();
}

/** What the dialect's official client makes of some events. */
async function readByClient(dialect, events) {
  const text = events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  const fetch = async () => new Response(text.join(""), { headers: { "content-type": "text/event-stream" } });
  const settings = { apiKey: "test", baseURL: "http://127.0.0.1", fetch };
  const body = { model: "any", messages: [] };
  switch (dialect) {
    case "anthropic":
      return new Anthropic(settings).beta.messages.stream({ ...body, max_tokens: 9 }).finalMessage();
    case "openai-chat":
      return new OpenAI(settings).chat.completions.stream(body).finalChatCompletion();
    case "openai-responses":
      return new OpenAI(settings).responses.stream({ model: "any", input: "" }).finalResponse();
    case "gemini": {
      vi.stubGlobal("fetch", fetch);
      const httpOptions = { baseUrl: settings.baseURL };
      const { models } = new GoogleGenAI({ apiKey: "test", vertexai: false, httpOptions });
      return assembled(dialect, await collect(await models.generateContentStream({ model: "any", contents: "Go" })));
    }
    default:
      return assembled(dialect, events);
  }
}

/** What a caller acts on. */
function previewOf({ content, stopReason }) {
  const calls = callsOf(content)
    .filter(({ name }) => name)
    .map(({ name, arguments: written }) => [name, written]);
  return { text: spokenText(content), calls, stopReason };
}

function heardIn(dialect, events) {
  const outputs = events.map((event) => outputOf(dialect, event));
  return { calls: [...new Set(outputs.flatMap(({ calls }) => calls))], text: outputs.some(({ text }) => text) };
}

afterEach(() => {
  vi.unstubAllGlobals();
});

describe.each(DIALECTS)("in %s", (dialect) => {
  let provider: HttpProvider;
  beforeEach(async () => {
    provider = await startProvider();
  });
  afterEach(() => provider.close());

  function send(reply, from = dialect, options = {}) {
    provider.options.script = () => reply;
    return provider.send(
      from,
      { model: "gemini-3-pro", ...(from === "anthropic" && { max_tokens: 999 }), ...ask(from, "Go") },
      options,
    );
  }

  test("a stored answer gives a response, and a stream, that are stored as the same answer", async () => {
    const answer = stored(dialect, await send(FULL));
    const response = again(dialect, answer);
    expect(stored(dialect, response)).toEqual(answer);
    expect(stored(dialect, assembled(dialect, recordedEvents(dialect, response)))).toEqual(answer);
  });

  test("the official client reads the stream, with its ids and signatures", async () => {
    const answer = stored(dialect, await send(FULL));
    const read = await readByClient(dialect, recordedEvents(dialect, again(dialect, answer)));
    expect(stored(dialect, read)).toMatchObject(answer);
  });

  test.each(DIALECTS)("an answer from %s keeps its words, calls and usage", async (from) => {
    const answer = stored(from, await send(FULL, from));
    const read = stored(dialect, await readByClient(dialect, recordedEvents(dialect, again(dialect, answer))));
    expect(previewOf(read)).toEqual(previewOf(answer));
    expect(read.usage).toMatchObject({
      inputTokens: answer.usage.inputTokens,
      outputTokens: answer.usage.outputTokens,
    });
  });

  test.each([
    [{ content: "Hello" }, "end"],
    [{ content: "Hel", stopReason: "length" }, "length"],
    [{ content: [{ type: "call", name: "ls", arguments: "{}" }] }, "calls"],
  ])("an answer with no native fields is a valid response: %j", async (answer, stopReason) => {
    const read = await readByClient(dialect, recordedEvents(dialect, again(dialect, answer)));
    expect(previewOf(stored(dialect, read))).toEqual(previewOf({ ...answer, stopReason }));
  });

  test("a stream's events tell which calls start, and reasoning is no words", async () => {
    const heard = async (reply) => heardIn(dialect, await collect(await send(reply, dialect, { stream: true })));
    expect(await heard(FULL)).toEqual({ calls: ["cat"], text: true });
    expect(await heard({ thinking: "Hmm.", calls: CALLS })).toEqual({ calls: ["cat"], text: false });
    expect(await heard({ text: "Done." })).toEqual({ calls: [], text: true });
  });

  test("an event that cannot be read holds nothing", () => {
    const odd = [null, undefined, 7, "text", [], { choices: 1, candidates: [null], item: [], delta: 3, message: "" }];
    expect(heardIn(dialect, odd)).toEqual({ calls: [], text: false });
  });
});

test("the AI SDK gets back its files, sources and provider-run tools", () => {
  const named = { toolCallId: "s1", toolName: "search" };
  const content = [
    { type: "tool-call", ...named, input: '{"q":"a"}', providerExecuted: true },
    { type: "tool-result", ...named, result: { code: "busy" }, isError: true },
    { type: "source", sourceType: "url", id: "1", url: "https://example.com", providerMetadata: { a: { b: 1 } } },
    { type: "file", mediaType: "image/png", data: "AAEC" },
  ];
  const response = again("ai-sdk", stored("ai-sdk", { content, finishReason: { unified: "stop" } }));
  expect(response.content).toEqual(content);
  const events = recordedEvents("ai-sdk", response);
  expect(assembled("ai-sdk", events)).toEqual(response);
  expect(heardIn("ai-sdk", events)).toEqual({ calls: [], text: false });
});

/** Every answer in the recordings that we can parse, with its own events if it was streamed. */
function* realAnswers() {
  for (const file of readdirSync(TRAFFIC).filter((name) => name.endsWith(".jsonl.gz"))) {
    for (const line of gunzipSync(readFileSync(join(TRAFFIC, file)))
      .toString()
      .trim()
      .split("\n")) {
      const { name, steps } = JSON.parse(line);
      for (const { dialect, status, type, text } of steps) {
        if (status !== 200) continue;
        try {
          const data = type.includes("event-stream") && text.match(/(?<=^data: ?)\{.*/gm);
          const events = data ? data.map((each) => JSON.parse(each)) : undefined;
          const answer = stored(dialect, events ? assembled(dialect, events) : JSON.parse(text));
          yield { name, dialect, answer, events };
        } catch {
          // An error, or a stream that was cut, is never stored as an answer.
        }
      }
    }
  }
}

test.skipIf(!existsSync(TRAFFIC))(
  "every answer of a real provider comes back as it was stored",
  async () => {
    let count = 0;
    for (const { name, dialect, answer, events } of realAnswers()) {
      count++;
      const response = again(dialect, answer);
      expect.soft(stored(dialect, response), name).toMatchObject(answer);
      const replayed = recordedEvents(dialect, response);
      const { text, calls } = previewOf(answer);
      const streamed = stored(dialect, assembled(dialect, replayed));
      // These streams have no way to send an empty text, or two texts apart.
      if (!events && (dialect === "gemini" || dialect === "openai-chat"))
        expect.soft(previewOf(streamed), name).toMatchObject({ text, calls });
      else expect.soft(streamed.content, name).toMatchObject(partsOf(answer.content));
      // A stream must give a reason, where some servers' whole answers give none.
      if (answer.stopReason !== "other") expect.soft(streamed.stopReason, name).toBe(answer.stopReason);
      // The OpenAI client joins a message's content as text, so it cannot read a compatible server's blocks.
      if (!Array.isArray(response.choices?.[0].message.content))
        expect
          .soft(previewOf(stored(dialect, await readByClient(dialect, replayed))), name)
          .toMatchObject({ text, calls });
      const heard = heardIn(dialect, events ?? replayed);
      expect.soft(heard.text, name).toBe(/\S/.test(text));
      expect.soft(heard.calls, name).toEqual(expect.arrayContaining(calls.map(([called]) => called)));
    }
    expect(count).toBeGreaterThan(1200);
  },
  120_000,
);
