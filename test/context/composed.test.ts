import { describe, expect, test } from "vitest";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn, refusals } from "../support/driver.ts";
import { answer, call, say, testSession, words } from "../support/harness.ts";

const offersRead = async (session, dialect = "anthropic", params = {}) =>
  JSON.stringify((await session.render(dialect, { params })).tools ?? []).includes('"Read"');

async function compacted(options) {
  const { session } = await testSession({ window: 100_000, ...options });
  for (const turn of [1, 2, 3]) {
    await say(session, words(300, `question${turn}`));
    await answer(session, words(300, `answer${turn}`));
  }
  await say(session, "And now?");
  await session.compact();
  return session;
}

describe("Read in a session without functions", () => {
  const search = { type: "opaque", dialect: "gemini", data: { googleSearch: {} } };
  const jsonMode = { response_format: { type: "json_object" } };
  const geminiJson = { generationConfig: { responseMimeType: "application/json" } };

  test.each([
    [{}, false],
    [{ tools: [search] }, false],
    [{ tools: [{ name: "run" }] }, true],
    [{ readTool: "Read" }, true],
  ])("before there is any ref, a session with %j is offered it: %s", async (options, offered) => {
    const { session } = await testSession(options);
    await say(session, "Hi.");
    expect(await offersRead(session)).toBe(offered);
  });

  test("a call of Read in the history brings it", async () => {
    const { session } = await testSession();
    await answer(session, [call("Read", { ref: "ledger://search?q=a" })]);
    expect(await offersRead(session)).toBe(true);
  });

  test.each([
    [false, "gemini", { model: "gemini-2.5-flash", ...geminiJson }, {}],
    [false, "gemini", { model: "gemini-2.5-flash" }, { tools: [search] }],
    [false, "openai-chat", { model: "llama-3.3-70b", ...jsonMode }, {}],
    [false, "openai-chat", { model: "perplexity/sonar" }, {}],
    [true, "openai-chat", { model: "sonar" }, { readTool: "Read" }],
    [true, "gemini", { model: "gemini-2.5-flash" }, {}],
    [true, "gemini", { model: "gemini-3-pro", ...geminiJson }, { tools: [search] }],
    [true, "openai-chat", { model: "llama-3.3-70b" }, {}],
    [true, "openai-chat", { model: "gpt-5.2", ...jsonMode }, {}],
  ])("a checkpoint brings it (%s) in %s with %j and %j", async (offered, dialect, params, options) => {
    expect(await offersRead(await compacted(options), dialect, params)).toBe(offered);
  });

  test("a bounded message brings it, and voids the thinking that was bound to a prefix without it", async () => {
    const provider = createProvider({ binding: true, script: () => ({ thinking: true, text: "Yes." }) });
    const { store, session } = await testSession({ window: 20_000 });
    await say(session, "Hi.");
    await ask(session, provider, "anthropic");
    await say(session, words(30_000), { origin: "injected" });
    await ask(session, provider, "anthropic");
    await say(session, "More.");
    await ask(session, provider, "anthropic");
    expect(refusals(provider)).toEqual([]);
    expect(provider.requests.map(({ toolNames, raw }) => [toolNames, raw.split('"signature"').length - 1])).toEqual([
      [[], 0],
      [["Read"], 0],
      [["Read"], 1],
    ]);
    expect(await store.ledger.verify(undefined, { requests: true })).toMatchObject({ ok: true });
  });
});

test("tools that a history declares outlast a checkpoint, however large they are", async () => {
  const tools = { type: "additional_tools", tools: [{ type: "custom", name: "exec", description: words(6000) }] };
  const { session } = await testSession({ window: 20_000 });
  const turns = [1, 2, 3, 4, 5].map((turn) => ({ role: turn % 2 ? "user" : "assistant", content: words(900, turn) }));
  await session.sync("openai-responses", { input: [tools, ...turns] });
  await session.compact();
  const { input } = await session.render("openai-responses");
  expect(input.slice(0, 2)).toMatchObject([{ content: expect.stringContaining("ledger://history") }, tools]);
});

test("a caller's last assistant message is prefill, and the model's own is not", async () => {
  const provider = createProvider({ script: inTurn({ text: " noon." }) });
  const { session } = await testSession();
  const messages = [
    { role: "user", content: "What time is it?" },
    { role: "assistant", content: "It is" },
  ];
  await session.sync("openai-chat", { messages });
  for (const _ of [1, 2]) await ask(session, provider);
  expect(provider.requests.map(({ body }) => body.messages.at(-1).content)).toEqual(["It is", "Continue."]);
});

describe("an answer that gives no reason to finish", () => {
  const chunk = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "Yes." } }] })}\n\n`;
  const answerOf = async (dialect, send) => {
    const { session } = await testSession();
    await say(session, "Hi.");
    return session.callModel(dialect, send, { params: { model: "m" }, retry: { delayMs: 1 } });
  };
  const streamed = (text) =>
    answerOf("openai-chat", () => new Response(text, { headers: { "content-type": "text/event-stream" } }));

  test("is whole if its Chat stream ends in [DONE], and cut if it just stops", async () => {
    expect(await streamed(`${chunk}data: [DONE]\n\n`)).toMatchObject({ text: "Yes.", stopReason: "end" });
    await expect(streamed(chunk)).rejects.toMatchObject({ name: "CutStreamError" });
  });

  test("is handed over if it is queued in the background", async () => {
    const queued = { id: "resp_1", status: "queued", output: [] };
    expect((await answerOf("openai-responses", () => queued)).response).toEqual(queued);
  });
});
