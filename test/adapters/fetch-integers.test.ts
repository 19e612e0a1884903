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

test.each(["anthropic", "gemini", "gemini, streamed"])("%s: a call that would be rounded fails", async (api) => {
  const { status, text, session, provider } = await callWith(api, ID);
  expect([status, provider.requests.length]).toEqual([502, 1]);
  expect(text).toContain("invalid_response");
  expect(await eventsOf(session, "model.responded")).toEqual([]);
});

test.each([
  ["chat", ID],
  ["anthropic", `"${ID}"`],
  ["gemini, streamed", "10000000000000000"],
])("%s: %s keeps its digits", async (api, id) => {
  const { status, text } = await callWith(api, id);
  expect([status, text.includes(id)]).toEqual([200, true]);
});

test("anthropic, streamed: pieces of arguments keep their digits", async () => {
  const lengthen = (text) => text.replace(/(?<="partial_json":"[^\n7]*)7/, ID);
  expect((await callWith("anthropic, streamed", "77777", lengthen)).text).toContain(ID);
});

test("a large integer outside a call does not fail the answer", async () => {
  expect((await callWith("anthropic", "1", (text) => text.replace("{", `{"seed":${ID},`))).status).toBe(200);
});

test("a Gemini result that would be rounded is refused, and a schema is not", async () => {
  const { fetch, provider } = await fetchWorld();
  const post = (body) =>
    fetch(`${provider.url}${GEMINI}:generateContent`, {
      method: "POST",
      body: JSON.stringify(body).replace("77777", ID),
    });
  const result = { role: "user", parts: [{ functionResponse: { name: "ls", response: { id: 77777 } } }] };
  expect(await (await post({ contents: [...contents, result] })).text()).toContain("Send it as a string");
  const parameters = { type: "object", properties: { id: { type: "integer", maximum: 77777 } } };
  expect((await post({ contents, tools: [{ functionDeclarations: [{ name: "ls", parameters }] }] })).status).toBe(200);
});
