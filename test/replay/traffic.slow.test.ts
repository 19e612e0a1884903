import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { replayFetch } from "@runledger/replay";
import OpenAI from "openai";
import { expect, test, vi } from "vitest";
import { eventsOf, testStore } from "../support/harness.ts";
import { hasTraffic, recordedExchanges } from "../support/traffic.ts";

/** Google's client gives a stream's chunks one by one, and its user joins their parts. */
async function joined(chunks) {
  const whole = { parts: [] };
  for await (const { candidates, sdkHttpResponse: _, ...envelope } of chunks) {
    const { content, ...candidate } = candidates?.[0] ?? {};
    Object.assign(whole, envelope, candidate);
    for (const part of content?.parts ?? []) {
      const last = whole.parts.at(-1);
      if ("text" in part && last && "text" in last && !last.thought === !part.thought && !last.thoughtSignature)
        Object.assign(last, part, { text: last.text + part.text });
      else whole.parts.push({ ...part });
    }
  }
  return { ...whole, parts: whole.parts.filter((part) => part.text !== "" || part.thoughtSignature) };
}

/** What the dialect's official client makes of a response. */
async function readByClient({ dialect, type }, response) {
  const fetch = async () => response;
  const settings = { apiKey: "test", baseURL: "http://127.0.0.1", fetch, maxRetries: 0 };
  const streams = type.includes("event-stream");
  const body = { model: "any", messages: [] };
  const [anthropic, openai] = [new Anthropic(settings).beta.messages, new OpenAI(settings)];
  const { models } = new GoogleGenAI({ apiKey: "test", httpOptions: { baseUrl: settings.baseURL, fetch } });
  const read = {
    anthropic: () =>
      streams
        ? anthropic.stream({ ...body, max_tokens: 9 }).finalMessage()
        : anthropic.create({ ...body, max_tokens: 9 }),
    "openai-chat": () =>
      streams ? openai.chat.completions.stream(body).finalChatCompletion() : openai.chat.completions.create(body),
    "openai-responses": () =>
      streams
        ? openai.responses.stream({ model: "any", input: "" }).finalResponse()
        : openai.responses.create({ model: "any", input: "" }),
    gemini: async () =>
      streams
        ? joined(await models.generateContentStream({ model: "any", contents: "Go" }))
        : { ...(await models.generateContent({ model: "any", contents: "Go" })), sdkHttpResponse: undefined },
  };
  return read[dialect]().then(
    (answer) => JSON.parse(JSON.stringify(answer, (_, value) => value ?? undefined)),
    (error) => ({ threw: error.message }),
  );
}

/** Where a replay's answer is not the provider's, and why. */
const EXCEPTED = [
  // The provider's rewording of the request's tools is not stored. The replay repeats the caller's own.
  /^\.tools\b/,
  // Random padding of each chunk, and what two gateways add to the usage.
  /^\.(obfuscation|total_tokens|usageMetadata\.pydantic)/,
  // A stream encrypts its reasoning twice, and one of the two is kept.
  /^stream\.output\.\d+\.encrypted_content$/,
  // OpenAI's client keeps only the last piece of another vendor's streamed field. A replay sends the whole in one piece.
  /^stream\.(x_groq|choices\.0\.(native_finish_reason|message\.(reasoning|annotations)))/,
  // Mistral's calls have no type, and Gemini's empty answers no role.
  /\.tool_calls\.\d+\.type$|^\.candidates\.0\.content\.role$/,
];

/** The paths at which two answers differ. An empty text, list or object is the same as none. */
function differences(a, b, path = "") {
  if (typeof a !== "object" && typeof b !== "object") return (a ?? "") === (b ?? "") ? [] : [path];
  return Object.keys({ ...a, ...b }).flatMap((key) => differences(a?.[key], b?.[key], `${path}.${key}`));
}

async function allEventsOf(session, types) {
  const threads = await Promise.all((await session.threads()).map((name) => session.thread(name)));
  return (await Promise.all([session, ...threads].map((each) => eventsOf(each, ...types)))).flat();
}

const post = (through, { path, body }) =>
  through(`http://127.0.0.1${path}`, { method: "POST", body: JSON.stringify(body) });

test.skipIf(!hasTraffic)(
  "each exchange that a real provider accepted replays to an answer that the official client reads as equal",
  async () => {
    const { ledger } = await testStore({ background: false });
    const recordings = new Map();
    for (const exchange of recordedExchanges().filter(({ status }) => status === 200)) {
      const name = exchange.name.replace(/#\d+$/, "");
      recordings.set(name, [...(recordings.get(name) ?? []), exchange]);
    }
    const faults = [];
    let replayed = 0;
    for (const [name, exchanges] of recordings) {
      const session = await ledger.session(name);
      const original = ({ text, type }) => new Response(text, { headers: { "content-type": type } });
      for (const exchange of exchanges) {
        const recording = ledgerFetch(session, { fetch: async () => original(exchange), retry: { attempts: 1 } });
        await (await post(recording, exchange)).text();
      }
      // The end of a stream that is forwarded untouched reaches its reader before it is recorded.
      const count = async (...types) => (await allEventsOf(session, types)).length;
      await vi.waitFor(async () =>
        expect(await count("model.responded", "model.failed")).toBeGreaterThanOrEqual(await count("model.requested")),
      );
      const replay = replayFetch(session);
      for (const exchange of exchanges) {
        const expected = await readByClient(exchange, original(exchange));
        const got = await readByClient(exchange, await post(replay, exchange));
        const form = exchange.type.includes("event-stream") ? "stream" : "";
        const isExcepted = (path) => EXCEPTED.some((pattern) => pattern.test(path) || pattern.test(form + path));
        faults.push(...differences(expected, got).flatMap((path) => (isExcepted(path) ? [] : exchange.name + path)));
      }
      replayed += (await replay.finish()).requests;
    }
    expect(faults).toEqual([]);
    expect(replayed).toBe([...recordings.values()].flat().length);
  },
  900_000,
);
