import { guardTool } from "@runledger/adapters/fetch";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn, refusals } from "../support/driver.ts";
import { eventsOf, say, testSession, words } from "../support/harness.ts";

const user = (content) => ({ role: "user", content });
const result = (call, content) => ({ role: "tool", tool_call_id: call.id, content });
const GET = (n, id) => ({ calls: [{ name: "get", input: { n }, id }] });

/** A session behind a caller: `send` syncs a Chat history and gives the model's message. */
async function caller(replies, { session: settings, ...options } = {}) {
  const provider = createProvider({ script: inTurn(...replies) });
  const made = await testSession(settings);
  made.send = async (...messages) => {
    await made.session.sync("openai-chat", { messages }, options);
    made.last = await ask(made.session, provider);
    expect(refusals(provider)).toEqual([]);
    return made.last.response.choices[0].message;
  };
  made.seen = () =>
    provider.requests
      .at(-1)
      .body.messages.map(
        ({ content, tool_calls }) => tool_calls?.map((call) => call.function.arguments).join() ?? content,
      );
  made.rewinds = async () => (await eventsOf(made.session, "context.rewound")).length;
  return made;
}

const texts = (...all) => all.map((text) => ({ text }));

test("however much of its history a caller that asks for the rest sends, the model sees the same, and nothing is recorded twice", async () => {
  const step = fc.record({
    calls: fc.nat(2),
    from: fc.constantFrom("start", "turn", "answer", "new"),
    restart: fc.boolean(),
    sameText: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 12 }), fc.boolean(), async (steps, reusedIds) => {
      const replies = steps.map(({ calls }, at) =>
        calls > 0
          ? {
              calls: Array.from({ length: calls }, (_, n) => ({
                name: "get",
                input: { at, n },
                id: reusedIds ? `call_${n}` : undefined,
              })),
            }
          : { text: `answer ${at}` },
      );
      const made = await caller(replies, { history: "new" });
      const history = [user("the task")];
      for (const [at, { from, restart, sameText }] of steps.entries()) {
        if (restart) made.session = await (await made.store.reopen()).session("s");
        const answer = history.findLastIndex(({ role }) => role === "assistant");
        const start = {
          start: 0,
          turn: history.findLastIndex(({ role }) => role === "user"),
          answer: Math.max(answer, 0),
          new: answer + 1,
        }[from];
        const message = await made.send(...history.slice(start));
        expect(made.seen()).toEqual(
          history.map(
            ({ content, tool_calls }) => tool_calls?.map((call) => call.function.arguments).join() ?? content,
          ),
        );
        history.push(
          message,
          ...(message.tool_calls?.map((call) => result(call, sameText ? "ok" : `result ${at}`)) ?? [
            user(sameText ? "continue" : `request ${at}`),
          ]),
        );
      }
      expect(await made.rewinds()).toBe(0);
      expect(await eventsOf(made.session, "model.responded")).toHaveLength(steps.length);
      await made.store.dispose();
    }),
    { seed: 5, numRuns: 80 },
  );
});

describe("what is no edit", () => {
  test("the same request twice, before it has been answered", async () => {
    const { session } = await testSession();
    const body = {
      model: "m",
      messages: [{ role: "system", content: "Be brief." }, user("a"), { role: "assistant", content: "b" }, user("c")],
    };
    expect(await session.sync("openai-chat", body)).toEqual({
      params: { model: "m" },
      readTool: "Read",
      events: 3,
      rewound: false,
    });
    const { seq } = session;
    expect([(await session.sync("openai-chat", body)).events, session.seq]).toEqual([0, seq]);
  });

  test("cache markers that move, over the system prompt and tools too, so thinking stays valid", async () => {
    const provider = createProvider({ binding: true, script: inTurn({ thinking: "THOUGHT", text: "b" }) });
    const { session } = await testSession();
    const marked = (on) => (on ? { cache_control: { type: "ephemeral" } } : {});
    const body = (first, ...more) => ({
      system: first ? [{ type: "text", text: "Be brief.", ...marked(true) }] : "Be brief.",
      tools: [{ name: "get", input_schema: { type: "object" }, ...marked(!first) }],
      messages: [user(first ? [{ type: "text", text: "a", ...marked(true) }] : "a"), ...more],
    });
    await session.sync("anthropic", body(true));
    const { response } = await ask(session, provider, "anthropic");
    const synced = await session.sync(
      "anthropic",
      body(
        false,
        { role: "assistant", content: response.content },
        user([{ type: "text", text: "c", ...marked(true) }]),
      ),
    );
    expect([synced.events, (await eventsOf(session, "session.configured")).length]).toEqual([1, 1]);
    await ask(session, provider, "anthropic");
    expect([provider.requests[1].raw.includes("THOUGHT"), refusals(provider)]).toEqual([true, []]);
  });

  test("a history that the ledger has pruned and compacted", async () => {
    const made = await caller(
      Array.from({ length: 60 }, (_, n) => GET(n)),
      { session: { window: 4000 } },
    );
    const history = [user("the task")];
    for (let step = 0; step < 60; step++) {
      const message = await made.send(...history);
      history.push(message, result(message.tool_calls[0], words(400, `step${step}`)));
    }
    expect((await made.session.checkpoints()).length).toBeGreaterThan(0);
    expect([await made.rewinds(), (await eventsOf(made.session, "tool.finished")).length]).toEqual([0, 59]);
  });

  test.each([
    ["full", ["a", "b", "c"]],
    ["new", ["a", '{"n":1}', "r", "a reminder", "b", "c"]],
  ])("a %s history of only what was said, without the tool steps or what was appended", async (history, seen) => {
    const made = await caller([GET(1), ...texts("b")], { history });
    const step = await made.send(user("a"));
    await say(made.session, "a reminder", { origin: "injected" });
    await made.send(user("a"), step, result(step.tool_calls[0], "r"));
    await made.send(user("a"), { role: "assistant", content: " b\n" }, user("c"));
    expect([made.seen(), await made.rewinds()]).toEqual([seen, 0]);
  });

  test("a framework's own wording of a result, which the model gets while the ledger keeps the tool's", async () => {
    const made = await caller([GET(1)]);
    const step = await made.send(user("a"));
    await made.session.runTool(made.last.calls[0], () => ({ rows: 3 }));
    await made.send(user("a"), step, result(step.tool_calls[0], "Result: 3 rows"));
    expect([made.seen().at(-1), await made.rewinds()]).toEqual(["Result: 3 rows", 0]);
    expect(await eventsOf(made.session, "tool.finished")).toMatchObject([{ payload: { content: '{"rows":3}' } }]);
  });

  test("an excluded message that the caller goes on sending", async () => {
    const made = await caller(texts("b"));
    const answer = await made.send(user("POISON"));
    await made.session.exclude((await eventsOf(made.session, "user.message"))[0].seq);
    await made.send(user("POISON"), answer, user("c"));
    expect(made.seen()).not.toContain("POISON");
  });

  test("a restart with only the prompt, which resumes the turn and says that an unreported tool may have run", async () => {
    const made = await caller([GET(1, "call_0"), GET(2, "call_0"), GET(3, "call_0")]);
    const first = await made.send(user("a"));
    await made.send(user("a"), first, result(first.tool_calls[0], "one"));
    made.session = await (await made.store.reopen()).session("s");
    const third = await made.send(user("a"));
    await made.send(user("a"), third, result(third.tool_calls[0], "three"));
    expect(made.seen()).toEqual([
      "a",
      '{"n":1}',
      "one",
      '{"n":2}',
      expect.stringContaining("outcome is unknown"),
      '{"n":3}',
      "three",
    ]);
    expect(await made.session.openCalls()).toMatchObject([{ input: { n: 2 }, state: "unknown" }]);
  });

  test("a history that lags behind a tool that has run, which must not run again", async () => {
    const made = await caller([GET(1)]);
    await made.send(user("a"));
    await made.session.runTool(made.last.calls[0], () => "paid");
    await made.send(user("a"));
    expect([made.seen(), await made.rewinds()]).toEqual([["a", '{"n":1}', "paid"], 0]);
  });
});

describe("what is a rewind", () => {
  async function twoTurns(options) {
    const made = await caller([...texts("b"), GET(1), ...texts("d")], options);
    const history = [user("a"), await made.send(user("a")), user("c")];
    history.push(await made.send(...history));
    history.push(result(history[3].tool_calls[0], "r"));
    history.push(await made.send(...history));
    return { made, history };
  }

  test.each([
    ["a regeneration of the last answer", (all) => all.slice(0, 5), ["a", "b", "c", '{"n":1}', "r"]],
    ["a regeneration of a whole turn", (all) => all.slice(0, 3), ["a", "b", "c"]],
    ["a regeneration of the first answer", (all) => all.slice(0, 1), ["a"]],
    ["an edited request", (all) => [...all.slice(0, 2), user("C")], ["a", "b", "C"]],
    ["an edited answer", (all) => [all[0], { role: "assistant", content: "B" }, all[2]], ["a", "B", "c"]],
    ["an edited result", (all) => [...all.slice(0, 4), { ...all[4], content: "R" }], ["a", "b", "c", '{"n":1}', "R"]],
    ["an edit within a window of the last messages", (all) => [all[1], user("C")], [expect.any(String), "b", "C"]],
  ])("%s", async (_, change, seen) => {
    const { made, history } = await twoTurns();
    const edited = change(history);
    const answer = await made.send(...edited);
    expect([made.seen(), await made.rewinds()]).toEqual([seen, 1]);
    await made.send(...edited, answer, user("next"));
    expect([made.seen(), await made.rewinds()]).toEqual([[...seen, "Done.", "next"], 1]);
    expect((await made.store.ledger.verify("s", { requests: true })).findings).toEqual([]);
  });

  test.each([
    ["reworded", (all) => [user("A"), ...all.slice(1)], ["A", "b", "c", '{"n":1}', "r", "d", "e"]],
    ["deleted", (all) => [all[0], ...all.slice(2)], ["a", "c", '{"n":1}', "r", "d", "e"]],
  ])("but not an early message that is %s while the rest stays, which is not stored again", async (_, change, seen) => {
    const { made, history } = await twoTurns();
    await made.send(...change(history), user("e"));
    expect([made.seen(), await made.rewinds()]).toEqual([seen, 0]);
    expect(await eventsOf(made.session, "model.responded", "tool.finished")).toHaveLength(5);
  });

  test("an operator can undo it, and the caller's old history then matches again", async () => {
    const { made, history } = await twoTurns();
    await made.session.sync("openai-chat", { messages: history.slice(0, 3) });
    await made.session.undo(made.session.seq);
    expect(await made.session.sync("openai-chat", { messages: [...history, user("e")] })).toMatchObject({
      events: 1,
      rewound: false,
    });
  });

  test.each([
    ["full", "other", ["other"]],
    ["new", "a", ["a", "b", "c", '{"n":1}', "r", "d", "a"]],
  ])("a lone message is not guessed at once the caller says that its history is %s", async (history, text, seen) => {
    const { made } = await twoTurns({ history });
    await made.send(user(text));
    expect(made.seen()).toEqual(seen);
  });
});

describe("the rest of a request", () => {
  test("a history that arrives with calls in it can never run them", async () => {
    const { session } = await testSession();
    const call = { id: "c", type: "function", function: { name: "pay", arguments: "{}" } };
    await session.sync("openai-chat", { messages: [user("a"), { role: "assistant", tool_calls: [call] }] });
    expect(await session.runTool(await session.claimCall({ name: "pay", id: "c" }), () => "paid")).toMatchObject({
      ran: false,
    });
  });

  test("a new message is recorded even if it reads like one of our own labels", async () => {
    const made = await caller(texts("b"));
    const history = [
      user("a"),
      await made.send(user("a")),
      user("[Late result of an earlier call] What does this mean?"),
    ];
    await made.send(...history, await made.send(...history), user("c"));
    expect([made.seen()[2], await made.rewinds()]).toEqual([history[2].content, 0]);
  });

  test("a history longer than one batch is recorded whole", async () => {
    const { session } = await testSession();
    const messages = Array.from({ length: 10_501 }, (_, at) => ({
      role: at % 2 ? "assistant" : "user",
      content: `message ${at}`,
    }));
    expect((await session.sync("openai-chat", { messages })).events).toBe(10_501);
    expect((await session.sync("openai-chat", { messages })).events).toBe(0);
  });

  test.each([
    [[], "Read"],
    [[{ name: "Read", description: "Reads a file." }], "LedgerRead"],
    [[{ name: "Read", description: "Reads a file, or a ledger:// ref." }], undefined],
  ])("with the tools %j, Read is added as %s", async (tools, readTool) => {
    const { session } = await testSession();
    expect(
      (
        await session.sync("anthropic", {
          messages: [user("a")],
          tools: tools.map((tool) => ({ ...tool, input_schema: {} })),
        })
      ).readTool,
    ).toBe(readTool);
  });

  test.each([
    ["openai-responses", { input: "a", previous_response_id: "resp_1" }, "store: false"],
    ["openai-responses", { input: "a", conversation: "conv_1" }, "send the input items"],
    ["openai-responses", { input: [user("a"), { type: "item_reference", id: "rs_1" }] }, "store: false"],
    ["anthropic", { messages: [user("a")], thread: { type: "continue" } }, "thread: false"],
    [
      "gemini",
      { contents: [{ role: "user", parts: [{ text: "a" }] }], cachedContent: "cachedContents/1" },
      "send the contents",
    ],
  ])("on %s, history that a server holds is refused with what to change", async (dialect, body, advice) => {
    const { session } = await testSession();
    await expect(session.sync(dialect, body)).rejects.toMatchObject({
      code: "server_history",
      message: expect.stringContaining(advice),
    });
    expect(session.seq).toBe(1);
  });

  test("a guarded tool that needs approval waits for it, instead of telling the model that it is waiting", async () => {
    const made = await caller([GET(1)]);
    await made.send(user("a"));
    const running = guardTool(made.session, "get", () => "got", { approval: true })({ n: 1 });
    await vi.waitFor(
      async () => expect(await made.session.openCalls()).toMatchObject([{ state: "awaiting-approval" }]),
      { timeout: 10_000 },
    );
    await made.session.resolveApproval(made.last.calls[0], { approved: true });
    expect(await running).toBe("got");
  });

  test.each([
    ["denied", GET(1), { approval: true }, false],
    ["awaiting approval", GET(1), { approval: true }],
    ["in need of approval", GET(1), undefined],
    ["malformed", { calls: [{ name: "get", input: '{"n":' }] }, undefined],
  ])(
    "a repeatable call that is %s does not run once a history has lacked its result",
    async (kind, reply, asked, approved) => {
      const made = await caller([reply]);
      const step = await made.send(user("a"));
      const [call] = made.last.calls;
      const tool = vi.fn();
      if (asked) await made.session.runTool(call, tool, asked);
      if (approved === false) await made.session.resolveApproval(call, { approved });
      await made.session.sync("openai-chat", { messages: [user("a"), step] });
      await made.session.runTool(call, tool, { repeatable: true, approval: kind !== "malformed" });
      expect(tool).not.toHaveBeenCalled();
    },
  );

  test("a call can still be approved after a history has lacked its result", async () => {
    const made = await caller([GET(1)]);
    const step = await made.send(user("a"));
    const run = () => made.session.runTool(made.last.calls[0], () => "got", { approval: true });
    await run();
    await made.session.sync("openai-chat", { messages: [user("a"), step] });
    await made.session.resolveApproval(made.last.calls[0], { approved: true });
    expect(await run()).toMatchObject({ outcome: "ok", text: "got" });
  });

  test("a caller that sends only what is new may say its first words again", async () => {
    const made = await caller(texts("1", "2", "3"), { history: "new" });
    for (const text of ["Hello", "I am Bo", "Hello"]) await made.send(user(text));
    expect([made.seen(), await made.rewinds()]).toEqual([["Hello", "1", "I am Bo", "2", "Hello"], 0]);
  });

  test.each([{ cacheControl: { type: "string" } }, { anything: {} }])(
    "a tool's new parameter %j is a change",
    async (added) => {
      const { session } = await testSession();
      const sync = (properties) => {
        const tools = [{ type: "function", function: { name: "put", parameters: { type: "object", properties } } }];
        return session.sync("openai-chat", { messages: [user("a")], tools });
      };
      await sync({ key: { type: "string" } });
      await sync({ key: { type: "string" }, ...added });
      expect((await session.context("openai-chat")).body.tools[0].function.parameters.properties).toMatchObject(added);
    },
  );

  test("a claim tells calls apart by any argument, and an id that the model did not give gets no other call", async () => {
    const inputs = [{ cacheControl: "public" }, { cacheControl: "private" }];
    const made = await caller([{ calls: inputs.map((input) => ({ name: "put", input })) }]);
    await made.send(user("a"));
    const claim = (query) => made.session.claimCall({ name: "put", ...query });
    await expect(claim({ id: "other", input: {} })).rejects.toMatchObject({ code: "call_not_open" });
    expect(await claim({ id: "other", input: inputs[1] })).toMatchObject({ index: 1 });
    await expect(claim({ id: "another", input: inputs[1] })).rejects.toMatchObject({ code: "call_not_open" });
  });

  test("of identical calls with no id to tell them by, each claim gets the next", async () => {
    const made = await caller([{ calls: [1, 2, 1].map((n) => ({ name: "get", input: { n } })) }]);
    await made.send(user("a"));
    const claims = await Promise.all([2, 1, 1].map((n) => made.session.claimCall({ name: "get", input: { n } })));
    expect(claims.map(({ index }) => index)).toEqual([1, 0, 2]);
    await expect(made.session.claimCall({ name: "other" })).rejects.toMatchObject({ code: "call_not_open" });
  });
});
