import { createHash } from "node:crypto";
import { createOpenAI } from "@ai-sdk/openai";
import { ledgerMiddleware } from "@runledger/adapters/ai";
import { generateText, wrapLanguageModel } from "ai";
import { expect, test } from "vitest";
import { Credentials } from "../../packages/engine/src/redaction/credentials.ts";
import { SHAPES } from "../../packages/formats/test/errors/shapes.ts";
import { eventsOf, say, testSession, work } from "../support/harness.ts";

const scrub = (text) => new Credentials().scrub(text);
const bytes = (seed, length) => createHash("sha512").update(String(seed)).digest().subarray(0, length);
const spelled = (alphabet) => (seed) => [...bytes(seed, 32)].map((byte) => alphabet[byte % alphabet.length]).join("");
const LOWER = "abcdefghijklmnopqrstuvwxyz";

const KEYS = {
  hex: (seed) => bytes(seed, 16).toString("hex"),
  base64: (seed) => bytes(seed, 32).toString("base64"),
  base64url: (seed) => bytes(seed, 24).toString("base64url"),
  base62: spelled(`${LOWER}${LOWER.toUpperCase()}0123456789`),
  base36: spelled(`${LOWER}0123456789`),
  letters: (seed) => `hf_${spelled(LOWER + LOWER.toUpperCase())(seed)}`,
  uuid: (seed) => KEYS.hex(seed).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
  dotted: (seed) => `${KEYS.hex(seed)}.${KEYS.base62(seed).slice(0, 16)}`,
  masked: (seed) => KEYS.base62(seed).replace(/(?<=.{4}).(?=.{4})/g, "*"),
};

test.each(Object.keys(KEYS))("a %s key is removed wherever it stands", (kind) => {
  for (let seed = 0; seed < 500; seed++)
    for (const sentence of ["@ is not valid", "Rejected (@).", 'Got {"given":"@"}', "Incorrect API key provided: @."])
      expect(scrub(sentence.replace("@", KEYS[kind](seed)))).toBe(sentence.replace("@", "[credential]"));
});

test.each([
  ["Incorrect API key provided: @. See your account.", "a-key-of-no-known-shape"],
  ["Incorrect API key provided: @", "hunter2"],
  ["Invalid api_key '@' for this server", "letmein"],
  ["The API key @ has expired", "team_blue_key"],
  ["invalid x-api-key: @", "local-1234"],
  ["Unknown token @", "ABCD-1234-EFGH"],
  ["Authorization: Basic @", "dXNlcjpwdw1="],
  ["Authentication Fails, Your api key: @ is invalid", "****9f3a"],
  ["@ was revoked", "3f9a...c41d"],
  ["@ was revoked", "abcd••••wxyz"],
  ["@ was revoked", "0123456789abcdef"],
  ["Cannot POST https://proxy.example/t/@/v1/messages", KEYS.hex(1)],
])("in %j, %j is removed", (sentence, key) => {
  expect(scrub(sentence.replace("@", key))).toBe(sentence.replace("@", "[credential]"));
});

test.each([
  "Rate limit reached for gpt-4o in organization org-Zx81KqP0aLm3Vb7TyU2cWe9R on tokens per min (TPM): Limit 30000.",
  "Include the request ID 3f2b8c1e-9a47-4d06-b5e2-7c1d0a9f6e34 in your email. (request id: 20250101123456789AbCdEfGh)",
  "messages.12.content.0: `tool_use` ids were found without `tool_result` blocks: toolu_01A09q90qw90lq917835lq9.",
  "No such model: Qwen/Qwen3-235B-A22B-Instruct-2507-FP8, mistralai/Mixtral-8x22B-Instruct-v0.1 or llama3.1:8b-q4_K_M",
  "us.anthropic.claude-3-5-sonnet-20241022-v2:0 threw InvalidParameterValueException at 2025-01-01T00:00:00.000Z",
  "Expected Base64ImageSourceParam or ChatCompletionContentPartTextParam, got 0.30000000000000004...",
  "Unknown key: 'max_completion_tokens'. The token limit is 1048576, and max token: 128000.",
  "API key not valid. Please pass a valid API key. API key expired. Invalid API key: missing.",
  "You can find your API key at https://platform.openai.com/account/api-keys, or set the api_key: OPENAI_API_KEY.",
  "Invalid credentials: Please sign in again. The API key is required, in the x-api-key header.",
])("%j is kept", (text) => {
  expect(scrub(text)).toBe(text);
});

test("every error that recovery knows is kept word for word", () => {
  const bodies = SHAPES.map(([, , body]) => JSON.parse(JSON.stringify(body)));
  expect(bodies.map((body) => new Credentials().scrubJson(body))).toEqual(bodies);
});

test("in a body, a field's name tells an id from a key", () => {
  const [id, key] = [KEYS.hex(1), KEYS.hex(2)];
  const body = { request_id: id, traceId: id, key: "local-1234", seen: [key], [key]: 1, limit: 0 };
  const hidden = "[credential]";
  expect(new Credentials().scrubJson(body)).toEqual({
    ...body,
    key: hidden,
    seen: [hidden],
    [key]: undefined,
    [hidden]: 1,
  });
});

test("a key that we were never told is stored for no kind of request, and the caller's error keeps it", async () => {
  const key = KEYS.base64(1);
  const body = { error: { message: `Access denied for ${key}`, param: key } };
  const send = () => Response.json(body, { status: 401 });
  const { session } = await testSession({ summariser: { dialect: "openai-chat", params: { model: "gpt-5.2" }, send } });
  await say(session, "Hello.");
  await expect(session.callModel("openai-chat", send, { params: { model: "gpt-5.2" } })).rejects.toThrow(key);
  await work(session, 4, 900);
  await session.compact();

  const model = createOpenAI({ baseURL: "http://127.0.0.1/v1", apiKey: key, fetch: async () => send() })("gpt-5.2");
  const wrapped = wrapLanguageModel({ model, middleware: ledgerMiddleware(session) });
  const providerOptions = { openai: { previousResponseId: "resp_1" } };
  await expect(generateText({ model: wrapped, prompt: "Go.", providerOptions })).rejects.toThrow(
    `Access denied for ${key}`,
  );

  const raw = { error: { message: "Access denied for [credential]", param: "[credential]" } };
  const failures = (await eventsOf(session, "model.failed")).map(({ payload }) => payload);
  expect(failures).toMatchObject(
    ["agent", "summary", "summary", "agent"].map((purpose) => ({ purpose, raw, message: raw.error.message })),
  );
  expect((await eventsOf(session, "model.requested")).at(-1).payload.unfitted).toBeDefined();
  expect(JSON.stringify(await eventsOf(session))).not.toContain(key);
});
