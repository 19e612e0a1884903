import { expect, test } from "vitest";
import { PARAMS } from "../support/driver.ts";
import { eventsOf } from "../support/harness.ts";
import { fetchWorld } from "./fetch-clients.ts";

const ID = "1234567890123456789";
const GEMINI = "/v1beta/models/gemini-3-pro";
const messages = [{ role: "user", content: "Go." }];
const contents = [{ role: "user", parts: [{ text: "Go." }] }];
const REQUESTS = {
  anthropic: ["/v1/messages", { ...PARAMS.anthropic, messages }],
  "anthropic, streamed": ["/v1/messages", { ...PARAMS.anthropic, messages, stream: true }],
  chat: ["/v1/chat/completions", { ...PARAMS["openai-chat"], messages }],
  gemini: [`${GEMINI}:generateContent`, { contents }],
  "gemini, streamed": [`${GEMINI}:streamGenerateContent?alt=sse`, { contents }],
};

/** What the client gets when the model calls a tool with this id, which the provider writes as a number. */
async function callWith(api, id, edit = (text) => text) {
  const rewriting = async (url, init) => {
    const response = await fetch(url, init);
    const headers = { "content-type": response.headers.get("content-type") };
    return new Response(edit((await response.text()).replace("77777", id)), { headers });
  };
  const world = await fetchWorld([{ calls: [{ name: "ls", input: { i: [77777] } }] }], { fetch: rewriting });
  const [path, body] = REQUESTS[api];
  const response = await world.post(path, body);
  return { ...world, status: response.status, text: await response.text() };
}

test.each(["anthropic", "chat", "gemini", "gemini, streamed"])("%s: a call keeps its digits", async (api) => {
  const { status, text, session } = await callWith(api, ID);
  expect([status, text.includes(ID)]).toEqual([200, true]);
  const [{ payload }] = await eventsOf(session, "model.responded");
  expect(payload.content[0].arguments).toBe(`{"i":[${ID}]}`);
});

test("anthropic, streamed: pieces of arguments keep their digits", async () => {
  const lengthen = (text) => text.replace(/(?<="partial_json":"[^\n7]*)7/, ID);
  expect((await callWith("anthropic, streamed", "77777", lengthen)).text).toContain(ID);
});

test("a large integer outside a call does not fail the answer", async () => {
  expect((await callWith("anthropic", "1", (text) => text.replace("{", `{"seed":${ID},`))).status).toBe(200);
});

const NUMBERS = `[${ID},1.0,1e3,-0,0.1234567890123456789012,1E+400]`;
const use = { type: "tool_use", id: "t", name: "ls", input: { i: 77777 } };

test.each([
  [
    `${GEMINI}:generateContent`,
    {
      contents: [
        ...contents,
        { role: "model", parts: [{ functionCall: { name: "ls", args: { i: 77777 } } }] },
        { role: "user", parts: [{ functionResponse: { name: "ls", response: { id: 77777 } } }] },
      ],
      tools: [{ functionDeclarations: [{ name: "ls", parameters: { enum: 77777 } }] }],
      generationConfig: { seed: 77777 },
    },
  ],
  [
    "/v1/messages",
    {
      ...PARAMS.anthropic,
      novel: 77777,
      tools: [{ name: "ls", input_schema: { type: "object", enum: 77777 } }],
      messages: [
        ...messages,
        { role: "assistant", content: [use] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content: "ok" }] },
      ],
    },
  ],
])("numbers keep their digits everywhere in a request to %s, and in the record of it", async (path, body) => {
  const sent = [];
  const answer = { role: "assistant", content: [{ type: "text", text: "ok" }], candidates: [{ content: contents[0] }] };
  const upstream = async (_, init) => sent.push(String(init.body)) && Response.json(answer);
  const { fetch, session, store } = await fetchWorld([], { fetch: upstream });
  const text = JSON.stringify(body).replaceAll("77777", NUMBERS);
  expect((await fetch(`http://127.0.0.1${path}`, { method: "POST", body: text })).status).toBe(200);
  expect(sent[0].split(NUMBERS)).toHaveLength(text.split(NUMBERS).length);
  const [{ seq }] = await eventsOf(session, "model.requested");
  expect(await (await (await store.reopen()).session("s")).requestText(seq)).toBe(sent[0]);
});
