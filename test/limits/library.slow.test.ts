import { LIMITS, prepareEvent } from "@runledger/events";
import { checkBatchSize } from "@runledger/ledger";
import { describe, expect, test } from "vitest";
import { parseExactly } from "../../apps/server/src/json.ts";
import { Credentials } from "../../packages/engine/src/redaction/credentials.ts";
import { answer, call, eventsOf, say, testSession } from "../support/harness.ts";
import { expanding, nested, OVER } from "./support.ts";

const custom = (data) => ({ type: "custom", payload: { name: "a", data } });
const sizeOf = (event) => prepareEvent(event, "event").bytes;
/** `x{n,}` throws on a match of this length. */
const LONG_RUN = 6e6;
const refusal = expect.objectContaining(OVER);

describe("exactly at a limit and one past it", () => {
  test("a payload is counted in bytes of JSON, escapes included", () => {
    // The pair lies across the first of the slices in which a long text is measured.
    const start = `${"x".repeat(2 ** 20 - 1)}😀é\n\0`;
    const full = start + "x".repeat(LIMITS.payloadBytes - sizeOf(custom(start)));
    expect(sizeOf(custom(full))).toBe(LIMITS.payloadBytes);
    expect(() => sizeOf(custom(`${full}x`))).toThrow(refusal);
  });

  test("media counts with its payload, each time that it is used", () => {
    const part = (bytes) => ({ type: "media", mediaType: "application/pdf", data: Buffer.alloc(bytes) });
    const message = (...content) => ({ type: "user.message", payload: { content } });
    const room = LIMITS.payloadBytes - (sizeOf(message(part(1e7))) - 1e7);
    expect(sizeOf(message(part(room)))).toBe(LIMITS.payloadBytes);
    expect(() => sizeOf(message(part(room + 1)))).toThrow(refusal);
    expect(() => sizeOf(message(...Array(1e5).fill(part(1e6))))).toThrow(refusal);
  });

  test("nesting counts the payload itself, and a shared value at each depth where it stands", () => {
    const shared = ["x".repeat(2000), nested(100)];
    const withDepth = (depth) => custom([shared, nested(depth - 103, shared)]);
    expect(sizeOf(withDepth(LIMITS.depth))).toBeGreaterThan(4000);
    expect(() => sizeOf(withDepth(LIMITS.depth + 1))).toThrow(/nested over 256 deep/);
  });

  test("a batch is bounded by its bytes as well as by its events", () => {
    checkBatchSize(LIMITS.batchEvents, LIMITS.batchBytes);
    expect(() => checkBatchSize(LIMITS.batchEvents + 1, 0)).toThrow(/10000 events/);
    expect(() => checkBatchSize(1, LIMITS.batchBytes + 1)).toThrow(/268435456 bytes/);
  });

  test("an id, a key and an actor may be as long as each other", async () => {
    const { store } = await testSession();
    const [longest, over] = ["語".repeat(LIMITS.nameLength), "x".repeat(LIMITS.nameLength + 1)];
    const session = await store.ledger.session(longest);
    await session.actingAs(longest).append([custom(0)], { idempotencyKey: longest });
    expect(await eventsOf(session, "custom")).toMatchObject([{ actor: longest, key: longest }]);
    await expect(store.ledger.session(over)).rejects.toThrow(/513 characters/);
    await expect(session.append([custom(0)], { idempotencyKey: over })).rejects.toThrow(/513 characters/);
    expect(() => session.actingAs(over)).toThrow(/513 characters/);
  });
});

describe.each([
  ["shares references so that it expands without end", expanding, /over the limit/],
  ["is circular", () => ((loop) => Object.assign(loop, { a: loop, b: loop }))({}), /circular/],
  ["is nested 100,000 deep", () => ({ deep: nested(100_000) }), /nested/],
])("a value that %s", (_, make, message) => {
  const opaque = (data) => ({ type: "opaque", dialect: "anthropic", data });
  const history = (role, block) => ({ messages: [{ role, content: [block] }] });

  test("is refused wherever a caller can give one, and nothing is stored", async () => {
    const { store, session } = await testSession({}, { redact: (text) => text });
    const value = make();
    const attempts = [
      () => session.append([custom(value)]),
      () => store.ledger.session("other", { metadata: value }),
      () => session.configure({ tools: [{ name: "t", parameters: value }] }),
      () => session.configure({ tools: [opaque(value)] }),
      () => session.context("anthropic", { params: { metadata: value } }),
      () => session.sync("anthropic", history("assistant", { type: "tool_use", id: "c", name: "t", input: value })),
      () => session.sync("anthropic", history("user", { type: "unheard-of", value })),
    ];
    for (const attempt of attempts)
      await expect(attempt(), String(attempt)).rejects.toMatchObject({
        code: expect.stringMatching(/^(invalid_|limit_)/),
        message: expect.stringMatching(message),
      });
    expect(await eventsOf(session)).toHaveLength(1);
  });

  test("in a provider's answer fails the call once, and the session goes on", async () => {
    const { session } = await testSession();
    await say(session, "Hello.");
    const reply = (block) => () => ({ role: "assistant", content: [block], stop_reason: "end_turn" });
    for (const block of [
      { type: "tool_use", id: "c", name: "t", input: make() },
      { type: "unheard-of", value: make() },
    ])
      await expect(session.callModel("anthropic", reply(block))).rejects.toThrow(message);
    expect((await session.callModel("anthropic", reply({ type: "text", text: "Hi." }))).text).toBe("Hi.");
    expect((await eventsOf(session)).slice(2).map(({ type }) => type.slice("model.".length))).toEqual([
      ...["requested", "failed", "requested", "failed"],
      ...["requested", "responded"],
    ]);
  });
});

test("runs of millions of one character or escape do not overflow a pattern's stack", async () => {
  const { session } = await testSession({}, { redact: (text) => text.replace("secret", "[gone]") });
  await answer(session, [
    { type: "opaque", dialect: "anthropic", data: { type: "x", data: "a".repeat(LONG_RUN) } },
    call("t", { secret: "secret", lines: "\n".repeat(LONG_RUN) }),
  ]);
  expect((await session.status()).tokens).toBeGreaterThan(LONG_RUN / 4);
  expect((await session.openCalls())[0].name).toBe("t");
  expect(new Credentials().scrub(`sk-${"a".repeat(LONG_RUN)}`)).toBe("[credential]");
  expect(() => parseExactly(Buffer.from(`[${"1".repeat(LONG_RUN)}]`))).toThrow("would be rounded");
});

describe("a tool that has run", () => {
  async function run(value) {
    const { store, session } = await testSession();
    const { id } = await answer(session, [call("t")]);
    const result = await session.runTool({ eventId: id, index: 0 }, () => value);
    expect([result.outcome, result.value === value, await session.openCalls()]).toEqual(["ok", true, []]);
    return { text: result.text, notices: store.notices.map(({ code }) => code) };
  }

  test("keeps every row of a result that holds a BigInt, a cycle and a great depth", async () => {
    const rows = Array.from({ length: 300 }, (_, id) => ({ id: BigInt(id) }));
    const value = { deep: nested(100_000), rows };
    const { text, notices } = await run(Object.assign(value, { value }));
    expect(JSON.parse(text)).toMatchObject({
      rows: rows.map(({ id }) => ({ id: String(id) })),
      value: "[Circular, or shown above]",
    });
    expect([text.includes("[Nested too deeply]"), notices]).toEqual([true, []]);
  });

  test("keeps the text beside media that is too large, and says so", async () => {
    const { text, notices } = await run([
      { type: "media", mediaType: "video/mp4", data: Buffer.alloc(LIMITS.payloadBytes + 1) },
      { type: "text", text: "The recording." },
    ]);
    expect(text).toMatch(/"\[67108865 bytes\]".*The recording.*\n\[The rest of this output could not be stored/);
    expect(notices).toEqual(["result-cut"]);
  });
});
