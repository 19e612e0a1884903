import { openLedger } from "@runledger/runtime";
import { expect, test } from "vitest";
import usage from "../../examples/projector.mjs";
import { scratch } from "../ledger/support.ts";
import { answer, call, say, shown, testSession } from "../support/harness.ts";

const projector = (apply, more = {}) => ({ name: "mine", version: 1, initial: () => ({}), apply, ...more });
const onMessage = (apply) =>
  projector((state, event, rows) => event.type === "user.message" && apply(state, event, rows));

test("the example counts tokens and keeps each tool's last call, live, reopened, rebuilt and in a fork", async () => {
  const { store, session } = await testSession({}, { projectors: [usage] });
  const step = (name) => answer(session, [call(name)], { usage: { inputTokens: 100, outputTokens: 7 } });
  const [, ls, grep] = [await step("grep"), await step("ls"), await step("grep")];
  const seen = async (each) => [await each.projection(usage).state(), await each.projection(usage).rows()];
  const expected = [
    { input: 300, output: 21 },
    [
      { key: "last-call/grep", value: { seq: grep.seq, tool: "grep" } },
      { key: "last-call/ls", value: { seq: ls.seq, tool: "ls" } },
    ],
  ];
  expect(await seen(session)).toEqual(expected);
  const ledger = await store.reopen();
  expect(await seen(await ledger.session("s"))).toEqual(expected);
  await ledger.rebuild();
  expect(await seen(await ledger.session("s"))).toEqual(expected);
  expect(await seen(await ledger.fork("s", "fork"))).toEqual(expected);
});

test("rows take any text as a key, give their last value, and page in order", async () => {
  const mine = onMessage((_, { seq, payload }, rows) => {
    rows.put(payload.content.slice(1), "overwritten");
    rows.put(payload.content.slice(1), seq);
  });
  const { session } = await testSession({}, { projectors: [mine] });
  const keys = ["", "a", "a\0", "a/", "ab", "b", "é", "😀"];
  for (const key of [...keys, ...keys].reverse()) await say(session, `:${key}`);
  const view = session.projection(mine);
  const all = keys.map((key, at) => ({ key, value: session.seq - at }));
  expect(await view.rows()).toEqual(all);
  expect(await Promise.all([...keys, "absent"].map(view.get))).toEqual([...all.map(({ value }) => value), undefined]);
  expect(await view.rows({ prefix: "a", limit: 2 })).toEqual(all.slice(1, 3));
  expect(await view.rows({ prefix: "a", after: "a\0" })).toEqual(all.slice(3, 5));
  expect(await view.rows({ prefix: "b", after: "" })).toEqual(all.slice(5, 6));
  await expect(view.rows({ limit: 0 })).rejects.toMatchObject({ code: "invalid_input" });
});

test("neither a projector nor a reader can change what others see", async () => {
  const shared = { texts: [] };
  const apply = (state, event) => {
    if (event.type === "user.message") state.texts.push(event.payload.content.pop().text);
  };
  const mine = projector(apply, { initial: () => shared });
  const { store, session } = await testSession({}, { projectors: [mine] });
  await say(session, [{ type: "text", text: "hello" }]);
  (await session.projection(mine).state()).texts.pop();
  expect(await session.projection(mine).state()).toEqual({ texts: ["hello"] });
  expect(await (await store.ledger.session("other")).projection(mine).state()).toEqual({ texts: [] });
  expect(await shown(session)).toContain("hello");
});

test.each([
  [
    "at seq 2: no",
    () => {
      throw new Error("no");
    },
  ],
  ["must not be async", async () => {}],
  ["state.seen: JSON cannot hold a Set", (state) => Object.assign(state, { seen: new Set() })],
  ["row: JSON cannot hold NaN", (_, __, rows) => rows.put("k", Number.NaN)],
  ["up to 256 bytes", (_, __, rows) => rows.put("k".repeat(257), 1)],
])("a projector's fault is named (%s), and stops nothing else", async (message, apply) => {
  const mine = onMessage(apply);
  const { store, session } = await testSession({}, { projectors: [mine] });
  await say(session, "hello");
  const failure = { code: "projector_failed", message: expect.stringContaining(message) };
  await expect(session.projection(mine).rows()).rejects.toMatchObject(failure);
  expect(await shown(session)).toContain("hello");
  expect(await store.ledger.rebuild()).toMatchObject({ ok: false, findings: [failure] });
});

test.each([
  ["name", [projector(() => {}, { name: "Not/this" })]],
  ["name", [null]],
  ["already", [projector(() => {}, { name: "transcript" })]],
  ["already", [projector(() => {}), projector(() => {}, { version: 2 })]],
  ["version", [projector(() => {}, { version: 0 })]],
  ["apply", [projector(undefined)]],
  ["not an object", [projector(() => {}, { initial: () => 0 })]],
  ["Map", [projector(() => {}, { initial: () => ({ map: new Map() }) })]],
])("a projector that cannot work is refused at once (%s)", async (message, projectors) => {
  await expect(openLedger(scratch(), { projectors })).rejects.toMatchObject({
    code: "invalid_input",
    message: expect.stringContaining(message),
  });
});

test("reading a projector that the ledger was not given says how to give it", async () => {
  const { session } = await testSession({}, { projectors: [usage] });
  expect(() => session.projection({ ...usage, version: 2 })).toThrow("Give it to openLedger");
});
