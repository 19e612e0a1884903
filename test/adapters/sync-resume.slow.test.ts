import { describe, expect, test } from "vitest";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn, refusals } from "../support/driver.ts";
import { eventsOf, say, testSession, words } from "../support/harness.ts";

const user = (content) => ({ role: "user", content });
const result = ({ tool_calls: [call] }, content) => ({ role: "tool", tool_call_id: call.id, content });
const polls = (id) => Array.from({ length: 9 }, () => ({ calls: [{ name: "poll", input: {}, id }] }));

/** A caller whose `step` sends a Chat history, and gives the model's call with `content` as its result. */
async function caller(replies, options = {}) {
  const provider = createProvider({ script: inTurn(...replies) });
  const { session } = await testSession();
  const send = async (messages) => {
    await session.sync("openai-chat", { messages }, options);
    return (await ask(session, provider)).response.choices[0].message;
  };
  return {
    session,
    send,
    async step(messages, content) {
      const message = await send(messages);
      return [message, result(message, content)];
    },
    results: () => provider.requests.at(-1).body.messages.flatMap((each) => (each.role === "tool" ? each.content : [])),
    seen: () => provider.requests.at(-1).body.messages.map(({ content }) => content),
    count: async (type) => (await eventsOf(session, type)).length,
  };
}

describe("steps that look alike", () => {
  test.each([
    ["ids of their own", undefined],
    ["one id", "call_0"],
  ])("with %s, an edit of an early result is an edit of that result", async (_, id) => {
    const made = await caller(polls(id));
    const history = [user("a")];
    for (const text of ["one", "two", "three"]) history.push(...(await made.step(history, text)));
    history[2].content = "ONE";
    await made.send(history);
    expect([made.results(), await made.count("context.rewound")]).toEqual([["ONE", "two", "three"], 0]);
    expect([await made.count("message.revised"), await made.count("tool.finished")]).toEqual([1, 3]);
  });

  test.each([
    ["the same", ["ok", "ok", "ok", "ok"]],
    ["different", ["one", "two", "three", "four"]],
  ])("after a restart with only the prompt, results that are %s go to the new calls", async (_, texts) => {
    const made = await caller(polls("call_0"));
    await made.send([user("a"), ...(await made.step([user("a")], texts[0]))]);
    const history = [user("a")];
    for (const text of texts.slice(1)) history.push(...(await made.step(history, text)));
    await made.send(history);
    expect(made.results()).toEqual([texts[0], expect.stringContaining("unknown"), ...texts.slice(1)]);
    expect(await made.count("context.rewound")).toBe(0);
  });

  test.each([1, 2, 3])("a window of the last %i steps adds only the last result", async (size) => {
    for (const mode of ["full", "new"]) {
      const made = await caller(polls("call_0"), { history: mode });
      await say(made.session, "a");
      const history = [];
      for (let step = 0; step < 5; step++) history.push(...(await made.step(history.slice(-2 * size), "ok")));
      expect(made.results()).toEqual(Array(mode === "new" ? 4 : size).fill("ok"));
      expect([await made.count("tool.finished"), await made.count("context.rewound")]).toEqual([4, 0]);
    }
  });

  test("a result that comes alone goes to the caller's call, not to a call of Read with the same id", async () => {
    const read = { name: "Read", input: { ref: "ledger://search?q=x" }, id: "call_0" };
    const made = await caller([{ calls: [read, { name: "poll", input: {}, id: "call_0" }] }], { history: "new" });
    const step = await made.send([user("a")]);
    await made.session.runTool(await made.session.claimCall({ name: "Read" }), () => undefined);
    await made.send([result(step, "ok")]);
    expect(made.results()[1]).toBe("ok");
  });
});

describe("a caller that sends only what is new", () => {
  test("records a result once when it is sent again after a lost answer", async () => {
    const made = await caller(polls().slice(0, 1), { history: "new" });
    const [, sent] = await made.step([user("a")], "ok");
    await made.send([sent]);
    await made.send([sent]);
    expect(await made.count("tool.finished")).toBe(1);
  });

  test("loses nothing by opening with an answer of its own", async () => {
    const made = await caller([{ text: "b" }], { history: "new" });
    await made.send([user("a")]);
    await made.send([{ role: "assistant", content: "aside" }, user("c")]);
    expect([made.seen()[0], made.seen().slice(-2), await made.count("context.rewound")]).toEqual([
      "a",
      ["aside", "c"],
      0,
    ]);
  });
});

const TEXT = {
  "openai-chat": ["messages", user],
  "openai-responses": ["input", user],
  anthropic: ["messages", user],
  gemini: ["contents", (text) => ({ role: "user", parts: [{ text }] })],
};

describe.each(Object.keys(TEXT))("the body from session.context, sent back as a history on %s", (dialect) => {
  const [key, message] = TEXT[dialect];

  test.each([
    ["placeholders", 4, undefined],
    ["a summary", 30, undefined],
    ["a summary and one id for all calls", 30, "call_0"],
  ])("with %s, is no edit, and what is added to it is recorded once", async (_, steps, id) => {
    const replies = Array.from({ length: steps }, (_, n) => ({ calls: [{ name: "get", input: { n }, id }] }));
    const provider = createProvider({ script: inTurn(...replies) });
    const { session } = await testSession({ window: 3000 });
    await session.sync(dialect, { [key]: [message("the task")] });
    for (let step = 0; step < steps; step++) {
      const [{ eventId, index }] = (await ask(session, provider, dialect)).calls;
      const content = [words(9000), ""][steps - 2 - step] ?? words(400, `step${step}`);
      const payload = { call: { eventId, index }, name: "get", outcome: step % 2 ? "ok" : "error", content };
      if (step < steps - 1) await session.append([{ type: "tool.finished", payload, actor: "caller" }]);
      if (step === 0) await say(session, words(9000, "reminder"), { origin: "injected" });
    }
    const history = (await session.context(dialect)).body[key];
    expect((await session.checkpoints()).length > 0).toBe(steps > 4);
    for (let times = 0; times < 2; times++) await session.sync(dialect, { [key]: [...history, message("more")] });
    await ask(session, provider, dialect);

    expect([await eventsOf(session, "context.rewound"), refusals(provider)]).toEqual([[], []]);
    expect(await eventsOf(session, "user.message")).toHaveLength(3);
    expect(await eventsOf(session, "model.responded")).not.toContainEqual(expect.objectContaining({ imported: true }));
    expect(await session.openCalls()).toMatchObject([{ input: { n: steps - 1 }, state: "unknown" }]);
  });
});
