import { expect, test } from "vitest";
import { answer, call, eventsOf, gate, png, say, shown, testSession } from "../support/harness.ts";

/** A session that has been asked to pay, and a model that makes a call of `pay` for each input that it is given. */
async function paying(storeOptions = {}) {
  const { store, session } = await testSession({}, storeOptions);
  const keys = [];
  const pay = (_input, { idempotencyKey }) => `payment ${keys.push(idempotencyKey)}`;
  const world = {
    store,
    session,
    keys,
    prompt: await say(session, "Pay."),
    steps: [],
    async attempt(inputs, { tool = pay, ...options } = Object()) {
      const calls = inputs.map((input, at) => call("pay", input, `call_${at}`));
      const step = await answer(world.session, calls);
      world.steps.push(step);
      const run = (_, index) => world.session.runTool({ eventId: step.id, index }, tool, options);
      const results = await Promise.all(calls.map(run));
      await answer(world.session, "Paid.");
      return results;
    },
    texts: async (inputs, options = {}) => (await world.attempt(inputs, options)).map(({ text }) => text),
    again: () => world.session.rewind(world.prompt.seq),
    async restart() {
      world.session = await (await store.reopen(store.deleteProjections)).session("s");
    },
  };
  return world;
}

test("after a rewind the same call gets the recorded result, and the ledger says so", async () => {
  const world = await paying();
  await world.attempt([{ to: "a", euros: 5 }]);
  const first = { eventId: world.steps[0].id, index: 0 };
  for (const restarts of [false, true, false]) {
    await world.again();
    if (restarts) await world.restart();
    expect(await world.attempt([{ euros: 5, to: "a" }], { approval: true })).toMatchObject([
      { outcome: "ok", text: "payment 1", ran: false, reused: first },
    ]);
  }
  expect(await eventsOf(world.session, "tool.started")).toHaveLength(1);
  expect((await eventsOf(world.session, "tool.finished")).at(-1).payload.reused).toEqual(first);
  expect(await shown(world.session)).toContain("payment 1");
});

test("each earlier run stands for one call, and other input runs", async () => {
  const world = await paying();
  await world.attempt([{ n: 1 }]);
  await world.attempt([{ n: 1 }]);
  await world.again();
  expect((await world.texts([{ n: 1 }, { n: 2 }])).toSorted()).toEqual(["payment 1", "payment 3"]);
  expect((await world.texts([{ n: 1 }, { n: 1 }])).toSorted()).toEqual(["payment 2", "payment 4"]);
});

test.each([
  ["the same prompt, appended again", 1, ["Pay."], "payment 1"],
  ["the same prompt, after itself", 2, ["Pay."], "payment 1"],
  ["an edited prompt", 1, ["Pay now."], "payment 2"],
  ["a later turn", 2, ["And again."], "payment 2"],
  ["a later turn in the same words", 1, ["Hello.", "Pay."], "payment 2"],
])("what follows a rewind is the same turn only if its prompts are: %s", async (_, toSeq, prompts, expected) => {
  const world = await paying();
  await world.attempt([{}]);
  await world.session.rewind(toSeq);
  for (const prompt of prompts) await say(world.session, prompt);
  expect(await world.texts([{}])).toEqual([expected]);
});

test("a rewind over two turns keeps the runs of each for that turn", async () => {
  const world = await paying();
  await world.attempt([{}]);
  await say(world.session, "Pay.");
  await world.attempt([{}]);
  await world.again();
  expect(await world.texts([{}])).toEqual(["payment 1"]);
  for (const expected of ["payment 2", "payment 3"]) {
    await say(world.session, "Pay.");
    expect(await world.texts([{}])).toEqual([expected]);
  }
});

test("a rewind that is undone has abandoned nothing", async () => {
  const world = await paying();
  await world.attempt([{}]);
  await world.session.undo((await world.again()).seq);
  expect(await world.texts([{}])).toEqual(["payment 2"]);
});

test("`rerun` runs the call with a new key, and a repeatable tool runs with the first", async () => {
  const world = await paying();
  await world.attempt([{}]);
  await world.again();
  expect(await world.texts([{}], { repeatable: true })).toEqual(["payment 2"]);
  await world.again();
  expect(await world.texts([{}], { rerun: true })).toEqual(["payment 3"]);
  await world.again();
  expect(await world.texts([{}])).toEqual(["payment 3"]);
  expect(world.keys.map((key) => key === world.keys[0])).toEqual([true, true, false]);
});

test("an unknown outcome stays unknown until the call that ran is settled", async () => {
  const world = await paying();
  await world.attempt([{}], { tool: () => gate().opened, timeoutMs: 1 });
  await world.again();
  expect(await world.attempt([{}])).toMatchObject([{ outcome: "unknown", ran: false }]);
  const open = await world.session.openCalls();
  expect(open).toMatchObject([{ eventId: world.steps[0].id }]);
  await world.session.settle(open[0], { outcome: "not-run" });
  await world.again();
  expect(await world.texts([{}])).toEqual(["payment 1"]);
});

test("a reused result keeps its media", async () => {
  const world = await paying();
  const [first] = await world.attempt([{}], { tool: () => [png(8, 8)] });
  await world.again();
  expect(await world.attempt([{}])).toMatchObject([{ content: first.content, ran: false }]);
});

test.each([
  ["its prompt", 2, "ok"],
  ["its arguments", 3, "unknown"],
  ["its start", 4, "unknown"],
  ["its result", 5, "ok"],
])("a call does not run again once %s has been erased", async (_, seq, outcome) => {
  const world = await paying();
  await world.attempt([{ card: "4242" }]);
  await world.store.ledger.erase("s", seq);
  await world.session.rewind(1);
  await say(world.session, "Pay.");
  if (outcome === "unknown") await world.attempt([{ card: "another" }]);
  expect(await world.attempt([{ card: "4242" }])).toMatchObject([{ outcome, ran: false }]);
  expect(await world.texts([{ card: "4242" }])).toEqual(["payment 2"]);
});

test("a call with redacted arguments does not run again", async () => {
  const world = await paying({ redact: (text, { marker }) => text.replace("4242", marker) });
  await world.attempt([{ card: "4242" }]);
  await world.restart();
  await world.again();
  expect(await world.texts([{ card: "4242" }, { card: "1" }])).toEqual(["payment 1", "payment 2"]);
});
