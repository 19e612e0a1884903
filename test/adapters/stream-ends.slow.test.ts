import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessageChunk } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { ChatOpenAICompletions } from "@langchain/openai";
import { ledgerFetch } from "@runledger/adapters/fetch";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { eventsOf, say, testSession } from "../support/harness.ts";
import { fetchWorld, HTTP_DIALECTS } from "./fetch-clients.ts";
import { run, setUp } from "./langchain-setup.ts";

const frame = (fields) => `data: ${JSON.stringify({ id: "c", model: "gpt-5.2", choices: [], ...fields })}\n\n`;
const TEXT = frame({ choices: [{ index: 0, delta: { role: "assistant", content: "Hi." } }] });
const FINISH = frame({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }] });
const USAGE = frame({ usage: { prompt_tokens: 9, completion_tokens: 2, total_tokens: 11 } });
const DONE = "data: [DONE]\n\n";
const PARAMS = { model: "gpt-5.2", stream: true as const };
const never = () => new Promise(() => {});
const reset = () => Promise.reject(new TypeError("terminated"));

/** A fetch whose stream writes each text, and waits for each function. */
function streaming(...steps) {
  async function* body() {
    for (const step of steps)
      if (typeof step === "string") yield Buffer.from(step);
      else await step();
  }
  return async () => new Response(ReadableStream.from(body()), { headers: { "content-type": "text/event-stream" } });
}

const outcomes = async (session) =>
  (await eventsOf(session, "model.responded")).map(({ payload }) => [payload.stopReason, payload.usage?.outputTokens]);

test.each(HTTP_DIALECTS)(
  "through fetch, a whole %s stream outlives its connection, which is closed",
  async (dialect) => {
    for (const after of [(response) => response.socket.destroySoon(), () => {}]) {
      const { session, provider, ask } = await fetchWorld([{ text: "Hi." }]);
      const closed = [];
      provider.afterStream = (response) => {
        closed.push(once(response, "close"));
        response.write("", () => after(response));
      };
      const { text, tokens } = await ask(dialect, ["Hello."], { stream: true });
      await closed[0];
      expect([text, tokens > 0, await outcomes(session)]).toEqual(["Hi.", true, [["end", tokens]]]);
    }
  },
);

const WAYS = {
  async "a response"(session, fetch) {
    await say(session, "Hello.");
    await session.callModel("openai-chat", fetch, { params: PARAMS, onEvent: () => sleep(5) });
  },
  async "the official client"(session, fetch) {
    const { completions } = new OpenAI({ apiKey: "test", baseURL: "http://127.0.0.1/v1", fetch }).chat;
    await say(session, "Hello.");
    await session.callModel("openai-chat", (body) => completions.create(body), { params: PARAMS });
  },
  async "a request that is not fitted"(session, fetch) {
    const body = JSON.stringify({ ...PARAMS, n: 2, messages: [{ role: "user", content: "Hello." }] });
    const reply = await ledgerFetch(session, { fetch })("http://127.0.0.1/v1/chat/completions", {
      method: "POST",
      body,
    });
    expect(await reply.text()).toContain(FINISH);
    await expect.poll(() => outcomes(session), { timeout: 30_000 }).toHaveLength(1);
  },
};

describe.each(Object.keys(WAYS))("with %s", (way) => {
  const pinging = Array.from({ length: 10_000 }, () => [frame({}), () => sleep(20)]).flat();
  test.each([
    ["usage that comes late is kept", [TEXT, FINISH, () => sleep(300), USAGE, DONE, never], 2],
    ["a reset before the usage leaves the answer whole", [TEXT, FINISH, reset], undefined],
    ["silence after the reason leaves the answer whole", [TEXT, FINISH, never], undefined],
    ["pings do not keep a finished stream alive", [TEXT, FINISH, USAGE, ...pinging], 2],
  ])("%s", async (_, steps, tokens) => {
    const { session } = await testSession();
    await WAYS[way](session, streaming(...steps));
    expect(await outcomes(session)).toEqual([["end", tokens]]);
  });
});

describe.each([true, "events"])("LangChain, streaming %s", (streams) => {
  class Renamed extends ChatOpenAICompletions {
    override _llmType = () => "deepseek";
  }
  class WithPrivates extends Renamed {
    readonly #name = "private";
    override _llmType = () => this.#name;
    override invocationParams(...args) {
      return { ...super.invocationParams(...args), user: this.#name };
    }
  }
  const compatible = (Class, ...steps) =>
    new Class({
      model: "m",
      apiKey: "test",
      configuration: { baseURL: "http://127.0.0.1/v1", fetch: streaming(...steps) },
    });

  /** A model of no known kind, which gives each list of chunks in turn. */
  class Own extends BaseChatModel {
    streams = [];
    _llmType() {
      return "own";
    }
    override bindTools = () => this;
    _generate = () => Promise.reject(new Error("It only streams."));
    override async *_streamResponseChunks() {
      for (const step of this.streams.shift())
        if (typeof step === "function") await step();
        else yield new ChatGenerationChunk({ text: "", message: new AIMessageChunk({ content: "", ...step }) });
    }
  }
  const own = (...all) => Object.assign(new Own({}), { streams: all });
  const [said, ended] = [{ content: "Hi." }, { response_metadata: { finish_reason: "stop" } }];

  /** What each run of the model is recorded as. Exactly those that are cut must throw. */
  async function stopReasons(model, runs = 1) {
    const reasons = [];
    for (let at = 0; at < runs; at++) {
      const { session, agent } = await setUp([], { model });
      const thrown = await run(agent, "Go.", streams).then(() => "nothing", String);
      const [[reason]] = await outcomes(session);
      expect(thrown).toContain(reason === "error" ? "ended before the answer was complete" : "nothing");
      reasons.push(reason);
    }
    return reasons;
  }

  test.each([Renamed, WithPrivates])("a subclass's stream is whole only with its reason (%#)", async (Class) => {
    expect(await stopReasons(compatible(Class, TEXT))).toEqual(["error"]);
    expect(await stopReasons(compatible(Class, TEXT, FINISH, DONE))).toEqual(["end"]);
  });

  test("a server that gives no reason is believed when it reports usage and closes its stream", async () => {
    expect(await stopReasons(compatible(Renamed, TEXT, USAGE, DONE))).toEqual(["end"]);
    expect(await stopReasons(compatible(Renamed, TEXT, DONE))).toEqual(["error"]);
  });

  test("a model that never gives a reason works, unless it stops within a call", async () => {
    expect(await stopReasons(own([said], [said]), 2)).toEqual(["end", "end"]);
    const call = { tool_call_chunks: [{ id: "c", name: "pay", args: '{"euros": 1', index: 1 }] };
    expect(await stopReasons(own([call]))).toEqual(["error"]);
  });

  test("a model that has given a reason is expected to give one again", async () => {
    expect(await stopReasons(own([said, ended], [said]), 2)).toEqual(["end", "error"]);
  });

  // In an event stream, such a model keeps its reason to itself until the connection ends.
  if (streams === "events") return;
  test("any model's stream that has given its reason outlives its connection", async () => {
    expect(await stopReasons(own([said, ended, reset], [said, ended, never]), 2)).toEqual(["end", "end"]);
  });
});
