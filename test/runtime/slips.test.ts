import { Readable } from "node:stream";
import { expect, test, vi } from "vitest";
import { answer, call, eventsOf, gate, say, testSession, words } from "../support/harness.ts";

async function withCalls(count, storeOptions) {
  const made = await testSession({}, storeOptions);
  await say(made.session, "Hello.");
  const parts = Array.from({ length: count }, (_, index) => call("get", {}, `call_${index}`));
  const { id: eventId } = await answer(made.session, parts);
  return { ...made, calls: parts.map((_, index) => ({ eventId, index })) };
}

test.each([
  [{ window: "8000" }, /^Invalid window: /],
  [{ policy: { tailtokens: 1 } }, /^Invalid policy.*tailtokens/],
  [{ readTool: true }, /^Invalid readTool: a name or false/],
])("the setting %j is refused as an option, not as an event", async (settings, message) => {
  const { store, session } = await testSession();
  for (const attempt of [() => store.ledger.session("new", settings), () => session.configure(settings)])
    await expect(attempt()).rejects.toMatchObject({ code: "invalid_input", message: expect.stringMatching(message) });
});

test("null clears the window and the model, once", async () => {
  const { store, session } = await testSession({ window: 9000, model: "claude-sonnet-4-5" });
  await say(session, "Hello.");
  await session.configure({ window: null });
  expect((await session.status()).window).toBe(200_000);
  await session.configure({ window: null, model: null });
  await session.configure({ window: null, model: null });
  expect((await session.status()).window).toBe(128_000);
  expect((await session.context("anthropic")).body.model).toBeUndefined();
  expect(await eventsOf(session, "session.configured")).toHaveLength(3);
  expect((await store.ledger.verify()).findings).toEqual([]);
});

test.each([
  ["a list", () => [1, 2, 3]],
  ["a promise", async () => 3],
  ["less than none", () => -1],
])("a tokenizer that returns %s is named as the fault", async (_, tokenizer) => {
  const { session } = await testSession({ tokenizer });
  await say(session, "Hello.");
  await expect(session.context("anthropic")).rejects.toThrow("The tokenizer must return a number");
});

test.each([
  ["anthropic", "messages"],
  ["openai-chat", "messages"],
  ["openai-responses", "input"],
  ["gemini", "contents"],
  ["ai-sdk", "prompt"],
])("a history in the params of %s is refused, not dropped", async (dialect, field) => {
  const { session } = await testSession();
  await say(session, "Hello.");
  const options = { params: { [field]: [] } };
  const refusal = { code: "invalid_input", message: expect.stringContaining(`params.${field} would not be sent`) };
  await expect(session.context(dialect, options)).rejects.toMatchObject(refusal);
  await expect(session.callModel(dialect, () => expect.unreachable(), options)).rejects.toMatchObject(refusal);
});

test.each([
  ["Response", () => new Response("body")],
  ["stream", () => Readable.from(["body"])],
  ["Promise", () => ({ rows: Promise.resolve([]) })],
])("a %s that a tool did not read is named, and not taken for an empty object", async (kind, tool) => {
  const { session, calls } = await withCalls(1);
  expect((await session.runTool(calls[0], tool)).text).toContain(`this ${kind} without reading it`);
});

test("an onNotice that throws fails no call", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const onNotice = () => {
    throw new Error("The logger is down.");
  };
  const { session, calls } = await withCalls(1, { onNotice });
  const result = await session.runTool(calls[0], () => ({ bytes: Buffer.allocUnsafe(80e6) }));
  const warnings = warn.mock.calls.map(([error]) => error.message);
  warn.mockRestore();
  expect([result.outcome, warnings]).toEqual(["ok", ["The logger is down."]]);
});

test("each late result that is lost is reported with its call", async () => {
  const notices = [];
  const { store, session, calls } = await withCalls(2, { onNotice: ({ message }) => notices.push(message) });
  const late = gate();
  for (const each of calls) await session.runTool(each, () => late.opened, { timeoutMs: 1 });
  await store.ledger.close();
  late.open();
  const named = calls.map(({ eventId, index }) => expect.stringContaining(`${eventId}-${index}`));
  await vi.waitFor(() => expect(notices).toEqual(named));
});

test("two handles on a session that fit it at once pay for one summary", async () => {
  const summariesWith = async (other) => {
    const summariser = vi.fn(async () => "The user asked for files to be read, and they were. ".repeat(8));
    const { session } = await testSession({ window: 9000, summariser });
    await say(session, "Hello.");
    for (let turn = 0; turn < 8; turn++) {
      await answer(session, words(600));
      await say(session, words(600));
    }
    await Promise.all([session, other(session)].map((each) => each.context("anthropic")));
    return summariser.mock.calls.length;
  };
  const alone = await summariesWith((session) => session);
  expect(alone).toBeGreaterThan(0);
  expect(await summariesWith((session) => session.actingAs("other"))).toBe(alone);
});
