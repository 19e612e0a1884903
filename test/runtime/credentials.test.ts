import { expect, test } from "vitest";
import { endpoint } from "../../packages/runtime/src/index.ts";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn } from "../support/driver.ts";
import { answer, call, eventsOf, say, testSession, work } from "../support/harness.ts";

const stored = async (session) => JSON.stringify(await eventsOf(session));
const mcp = (fields) => ({
  tools: [{ type: "mcp", server_label: "crm", server_url: "https://crm.example", ...fields }],
});
const unauthorised = (message) => Response.json({ error: { message } }, { status: 401 });

test.each([
  mcp({ server_url: "https://user:SECRET@crm.example/mcp" }),
  mcp({ server_url: "https://crm.example/mcp?team=a&api_key=SECRET" }),
  { extra_headers: { "Subscription-Key": "SECRET" } },
  { aws_secret_access_key: "SECRET", aws_session_token: "SECRET" },
  { byok: { secretAccessKey: "SECRET", privateKey: "SECRET", openai_api_key: "SECRET" } },
])("the credential in %j is sent and not stored", async (params) => {
  const { session } = await testSession();
  await say(session, "Hello.");
  const sent = [];
  const send = (body) =>
    sent.push(body) && {
      status: "completed",
      output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "Hi." }] }],
    };
  await session.callModel("openai-responses", send, { params });
  expect(JSON.stringify(sent).match(/SECRET/g)).toEqual(JSON.stringify(params).match(/SECRET/g));
  expect(await stored(session)).not.toContain("SECRET");
});

test("a bearer token is kept out of an error that repeats it bare", async () => {
  const { session } = await testSession();
  await say(session, "Hello.");
  const params = mcp({ headers: { Authorization: "Bearer plain-SECRET" } });
  const send = () => unauthorised("The server refused plain-SECRET");
  await expect(session.callModel("openai-responses", send, { params })).rejects.toThrow("The server refused");
  expect(await eventsOf(session, "model.failed")).toHaveLength(1);
  expect(await stored(session)).not.toContain("SECRET");
});

test.each(["summariser", "agent"])("an endpoint's key is kept out of the %s's errors", async (role) => {
  const fetch = async () => unauthorised("Invalid key: plain-SECRET");
  const model = endpoint({
    dialect: "openai-chat",
    url: "http://127.0.0.1",
    model: "m",
    apiKey: "plain-SECRET",
    fetch,
  });
  const { session } = await testSession({ summariser: role === "summariser" && model });
  await say(session, "Hello.");
  await work(session, 4, 500);
  await (role === "summariser" ? session.compact() : session.callModel("openai-chat", model.send).catch(() => {}));
  expect((await eventsOf(session, "model.failed")).length).toBeGreaterThan(0);
  expect(await stored(session)).not.toContain("SECRET");
});

test("the summariser gets its own key, though the agent's is given meanwhile", async () => {
  const keys = [];
  const send = async (body) => {
    keys.push(body.api_key);
    await session.status({ dialect: "openai-chat", params: { api_key: "for-the-agent" } });
    return new Response("{}", { status: 503 });
  };
  const { session } = await testSession({
    summariser: { dialect: "openai-chat", params: { model: "m", api_key: "for-summaries" }, send },
  });
  await say(session, "Hello.");
  await work(session, 4, 500);
  await session.compact({ retry: { delayMs: 1 } });
  expect(keys.length).toBeGreaterThan(1);
  expect(new Set(keys)).toEqual(new Set(["for-summaries"]));
});

test("the redaction hook finds a secret that JSON has escaped in a tool's value", async () => {
  const redact = (text) => text.replace(/\bghp_\w+/g, "[gone]").replaceAll('pass"word', "[gone]");
  const { session } = await testSession({}, { redact });
  await say(session, "Hello.");
  const { id: eventId } = await answer(session, [call("env")]);
  const { text } = await session.runTool({ eventId, index: 0 }, () => ({
    out: "keys:\nghp_SECRET",
    login: 'pass"word',
  }));
  expect(JSON.parse(text)).toEqual({ out: "keys:\n[gone]", login: "[gone]" });
  const provider = createProvider({ script: inTurn() });
  await ask(session, provider);
  expect(provider.requests.at(-1).text).not.toContain("SECRET");
});
