// A request that cannot be fitted must not take to the provider what the ledger keeps from it.
import { gzipSync } from "node:zlib";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { replaySession } from "@runledger/replay";
import OpenAI from "openai";
import { describe, expect, test, vi } from "vitest";
import { eventsOf, testSession } from "../support/harness.ts";
import { agent } from "./ai-support.ts";
import { CHAT, result, system, user } from "./caller.ts";
import { fetchWorld } from "./fetch-clients.ts";
import { calling, inTurn, setUp } from "./openai-agents-support.ts";

const redact = (text) => text.replaceAll("hunter2", "[gone]");
const secretsIn = ({ raw }) => raw.match(/hunter2|\[gone]/g);

describe.each([false, true])("with streaming %s", (stream) => {
  async function client() {
    const { provider } = await fetchWorld([{ text: "One." }, { text: "Two." }]);
    const { session } = await testSession({}, { redact });
    const openai = new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "test", fetch: ledgerFetch(session) });
    return { provider, session, openai };
  }

  test("a request that goes on from a stored response is redacted, and otherwise the same", async () => {
    const { provider, session, openai } = await client();
    const { id } = await openai.responses.create({ model: "gpt-5.2", input: "Hello." });
    const body = { model: "gpt-5.2", instructions: "Hide hunter2.", input: "It is hunter2.", previous_response_id: id };
    const answer = await (stream ? openai.responses.stream(body).finalResponse() : openai.responses.create(body));
    expect(answer.output.at(-1).content).toMatchObject([{ text: "Two." }]);
    const sent = provider.requests[1];
    expect(sent.raw).toBe(redact(JSON.stringify({ ...body, ...(stream && { stream }) })));
    expect(await session.request((await eventsOf(session, "model.requested"))[1].seq)).toEqual(sent.body);
  });

  test("a redacted request for two answers gets both", async () => {
    const choices = ["A", "B"].map((content, index) => {
      const said = { role: "assistant", content };
      return { index, [stream ? "delta" : "message"]: said, finish_reason: "stop" };
    });
    const chunks = choices.map((choice) => `data: ${JSON.stringify({ id: "c", choices: [choice] })}\n\n`);
    const headers = { "content-type": "text/event-stream" };
    const fetch = vi.fn(async (_url, _init) =>
      stream ? new Response(`${chunks.join("")}data: [DONE]\n\n`, { headers }) : Response.json({ id: "c", choices }),
    );
    const { session } = await testSession({}, { redact });
    const through = ledgerFetch(session, { fetch });
    const { completions } = new OpenAI({ baseURL: "http://127.0.0.1/v1", apiKey: "test", fetch: through }).chat;
    const body = { model: "gpt-5.2", n: 2, messages: [system("Hide hunter2."), user("It is hunter2.")] };
    const answer = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
    expect(answer.choices.map(({ message }) => message.content)).toEqual(["A", "B"]);
    expect(secretsIn({ raw: fetch.mock.calls[0][1].body })).toEqual(["[gone]", "[gone]"]);
  });

  test("an OpenAI Agents run in a conversation that the provider holds is redacted", async () => {
    const work = { execute: () => "It is hunter2." };
    const { go, agentWith, provider } = await setUp({ stream, store: { redact }, work, script: inTurn(calling(1)) });
    expect((await go("Mine is hunter2.", agentWith(), { conversationId: "conv_0" })).finalOutput).toBe("Done.");
    expect(provider.requests.map(secretsIn)).toEqual([["[gone]"], ["[gone]"]]);
    expect(provider.requests.map(({ body }) => body.conversation)).toEqual(["conv_0", "conv_0"]);
  });

  test("an AI SDK call in such a conversation lacks what was redacted, and what was erased", async () => {
    const { steps, provider, store, session } = await agent(7, [], { vendor: "openai", storeOptions: { redact } });
    const erased = "The alarm's code is 5512, said nobody.";
    await steps(stream, { prompt: erased });
    await store.ledger.erase(session.id, (await eventsOf(session, "user.message"))[0].seq);
    const providerOptions = { openai: { conversation: "conv_1" } };
    for (const prompt of ["Mine is hunter2.", erased]) await steps(stream, { prompt, providerOptions });
    const [, first, second] = provider.requests;
    expect([secretsIn(first), second.raw.includes("5512")]).toEqual([["[gone]"], false]);
    expect([first, second]).toMatchObject(Array(2).fill({ body: { conversation: "conv_1" } }));
  });
});

test("the answer to a redacted request comes as the provider gave it, even if the ledger cannot read it", async () => {
  const pieces = [{ name: "pay", willContinue: true }, { partialArgs: [{ jsonPath: "$.to", stringValue: "Ann" }] }];
  const events = pieces.map((functionCall) => ({ candidates: [{ content: { parts: [{ functionCall }] } }] }));
  const text = [...events, { candidates: [{ finishReason: "STOP" }] }]
    .map((event) => `data: ${JSON.stringify(event)}\n\n`)
    .join("");
  const fetch = vi.fn(async (_url, _init) => new Response(text, { headers: { "content-type": "text/event-stream" } }));
  const { session } = await testSession({}, { redact });
  const body = JSON.stringify({
    contents: [{ role: "user", parts: [{ text: "It is hunter2." }] }],
    toolConfig: { functionCallingConfig: { streamFunctionCallArguments: true } },
  });
  const url = "http://127.0.0.1/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse";
  const headers = { "content-length": String(body.length) };
  const response = await ledgerFetch(session, { fetch })(url, { method: "POST", body, headers });
  expect(await response.text()).toBe(text);
  expect(fetch.mock.calls[0][1]).toMatchObject({ body: redact(body), headers: [] });
});

const SIGNED = { authorization: "AWS4-HMAC-SHA256 Credential=a, SignedHeaders=host, Signature=b" };
const chat = (text) => JSON.stringify({ model: "gpt-5.2", messages: [user(text)] });

async function post(body, headers, hook = redact) {
  const fetch = vi.fn(async (_url, _init) => Response.json({ choices: [{ message: { content: "Hi." } }] }));
  const { session } = await testSession({}, { redact: hook });
  const response = await ledgerFetch(session, { fetch })(`http://127.0.0.1${CHAT}`, {
    method: "POST",
    body,
    headers,
  });
  const sent = fetch.mock.calls.map(([, init]) => init.body);
  return { answer: await response.json(), sent, requested: await eventsOf(session, "model.requested") };
}

describe("a body that cannot be rewritten", () => {
  test.each([
    ["signed", chat("hunter2"), SIGNED],
    ["not valid", JSON.stringify({ model: "gpt-5.2", messages: [{ role: "user", content: 5, name: "hunter2" }] }), {}],
    ["compressed", gzipSync(chat("hunter2")), { "content-encoding": "gzip" }],
  ])("since it is %s is neither stored nor sent with a secret", async (_, body, headers) => {
    const refusal = { error: { code: "redaction_failed" } };
    expect(await post(body, headers)).toMatchObject({ answer: refusal, sent: [], requested: [] });
  });

  test("goes out as it came if it holds none", async () => {
    expect((await post(chat("Hello."), SIGNED)).sent).toEqual([chat("Hello.")]);
  });

  test("goes out if the hook would change only its model's name", async () => {
    expect((await post(chat("Hello."), SIGNED, (text) => text.replace(/\d/g, "#"))).sent).toEqual([chat("Hello.")]);
  });
});

describe.each([
  ["for users' messages alone", (text, { type }) => (type === "user.message" ? redact(text) : text), user("hunter2")],
  [
    "for a word that follows an escape in a result",
    (text) => text.replace(/\bhunter2/g, "[gone]"),
    result({ id: "a" }, JSON.stringify({ file: "key\nhunter2" })),
  ],
  ["that would change its own output", (text) => text.replace(/key: \S+/, "key: a [gone]"), user("key: hunter2")],
])("under a hook %s", (_, hook, message) => {
  const body = { model: "gpt-5.2", messages: [message] };

  test("a request is stored as it is sent", async () => {
    const { sent, requested } = await post(JSON.stringify({ ...body, n: 2 }), {}, hook);
    expect(secretsIn({ raw: sent[0] })).toEqual(["[gone]"]);
    expect(requested[0].payload.unfitted.body).toBe(sent[0]);
  });

  test("a request replays", async () => {
    const { session } = await testSession({}, { redact: hook });
    const ask = async (target, fetch) => {
      const init = { method: "POST", body: JSON.stringify({ ...body, n: 2 }) };
      return (await ledgerFetch(target, { fetch })(`http://127.0.0.1${CHAT}`, init)).json();
    };
    await ask(session, async () => Response.json({ choices: [{ message: { role: "assistant", content: "Hi." } }] }));
    expect(await ask(await replaySession(session), vi.fn())).toMatchObject({
      choices: [{ message: { content: "Hi." } }],
    });
  });

  test("a signed one is refused", async () => {
    expect(await post(JSON.stringify(body), SIGNED, hook)).toMatchObject({ sent: [], requested: [] });
  });
});

test("a secret in the settings of a redacted request is not stored", async () => {
  const body = JSON.stringify({ model: "gpt-5.2", n: 2, user: "hunter2", messages: [user("It is hunter2.")] });
  expect((await post(body, {})).requested[0].payload.unfitted.body).toBe(redact(body));
});
