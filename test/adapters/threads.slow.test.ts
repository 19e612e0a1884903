import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { cli } from "../support/cli.ts";
import { allEvents, EDITS } from "../support/faithful.ts";
import { eventsOf, gate, words } from "../support/harness.ts";
import { assistant, callerWorld, result, said, system, toolsOf, user } from "./caller.ts";

const AGENT = { tools: toolsOf("ls") };
const MAIN = system("You are the agent.");
const echo = { script: ({ body }) => ({ text: `re: ${body.messages.at(-1).content}` }) };
const named = (name, value) => ({ headers: { [`runledger-${name}`]: String(value) } });

describe("a request that does not continue the conversation", () => {
  test.each([
    ["a title", [system("Write a title."), user("Name this chat: hello")], {}],
    [
      "a classifier that quotes the history",
      [system("Is it safe?"), user("hello"), assistant("re: hello"), user("Well?")],
      {},
    ],
    ["a subagent", [system("You search."), user("Find it.")], { tools: toolsOf("grep") }],
    ["a cleared chat", [MAIN, user("Something else.")], AGENT],
  ])("gets a thread, and leaves the conversation as it was: %s", async (_, messages, more) => {
    const world = await callerWorld([], { provider: echo });
    const history = [MAIN, user("hello")];
    history.push(await world.faithfully(history, AGENT));
    await world.faithfully(messages, more);
    await world.faithfully([...history, user("more")], AGENT);
    expect(await said(world.session)).toEqual(["hello", "re: hello", "more", "re: more"]);
    expect(await world.threads()).toEqual(["1"]);
    expect((await said(await world.session.thread("1"))).at(-1)).toBe(`re: ${messages.at(-1).content}`);
    expect(await world.count(...EDITS)).toBe(0);
    expect(JSON.stringify((await world.session.context("openai-chat")).body)).toContain("You are the agent.");
    await world.verify();
  });

  test("holds up no append to the session while its thread is slow to start", async () => {
    const world = await callerWorld([], { provider: echo });
    await world.faithfully([MAIN, user("hello")], AGENT);
    // A slow lease stands in for the replay of a long parent.
    const { leases } = world.store.ledger.engine.stores;
    const claim = leases.claim.bind(leases);
    const [reached, resume] = [gate(), gate()];
    vi.spyOn(leases, "claim").mockImplementationOnce(async (...args) => {
      reached.open();
      await resume.opened;
      return claim(...args);
    });
    const side = world.faithfully([system("Is it safe?"), user("hello"), assistant("re: hello"), user("Well?")]);
    await reached.opened;
    const appending = world.session.append([{ type: "custom", payload: { name: "note" } }]);
    try {
      await vi.waitFor(async () => expect(await world.count("custom")).toBe(1), 3000);
    } finally {
      resume.open();
      await Promise.all([side, appending]);
    }
    expect(await world.threads()).toEqual(["1"]);
  });

  test("goes on in its thread, also after a restart", async () => {
    const world = await callerWorld([], { provider: echo });
    const chats = ["a", "b", "c"].map((text) => [MAIN, user(text)]);
    for (const round of [1, 2, 3]) {
      for (const chat of chats) chat.push(await world.faithfully(chat, AGENT), user(`${chat[1].content}${round}`));
      await world.restart();
    }
    expect(await world.threads()).toEqual(["1", "2"]);
    expect(await said(await world.session.thread("2"))).toEqual(["c", "re: c", "c1", "re: c1", "c2", "re: c2"]);
    expect(await allEvents(world.store.ledger, ...EDITS)).toEqual([]);
    expect(await allEvents(world.store.ledger, "user.message")).toHaveLength(9);
  });

  test("goes on in its thread after a restart if each request has an id", async () => {
    const world = await callerWorld([], { provider: echo });
    const chats = ["a", "b"].map((text) => [MAIN, user(text)]);
    for (const round of [1, 2, 3]) {
      for (const chat of chats) {
        const id = `${chat[1].content}${round}`;
        chat.push(await world.faithfully(chat, { ...AGENT, ...named("request-id", id) }), user(id));
      }
      await world.restart();
    }
    const [name, ...others] = await world.threads();
    expect(others).toEqual([]);
    expect(await said(await world.session.thread(name))).toEqual(["b", "re: b", "b1", "re: b1", "b2", "re: b2"]);
  });

  test("gets a thread if two users have shared an opening and its answer, so that they stop undoing each other", async () => {
    const world = await callerWorld([], { provider: echo });
    const chats = ["a", "b"].map((name) => ({ name, history: [MAIN, user("hi")] }));
    const round = async (at) => {
      for (const { name, history } of chats) history.push(await world.faithfully(history, AGENT), user(name + at));
      return (await allEvents(world.store.ledger, ...EDITS)).length;
    };
    const edits = [];
    for (const at of [1, 2, 3, 4, 5]) edits.push(await round(at));
    const texts = ({ history }) => history.slice(1, -1).map(({ content }) => content);
    expect([await said(world.session), await said(await world.session.thread("1"))]).toEqual(chats.map(texts));
    expect([await world.threads(), edits[4]]).toEqual([["1"], edits[2]]);
    await world.verify();
  });

  test("is not refused while another process awaits the session's first answer, though a copy of that request is", async () => {
    const { open, opened } = gate();
    const script = (request) => ({ ...echo.script(request), hold: request.text.includes("slow") ? opened : undefined });
    const world = await callerWorld([], { provider: { script } });
    const other = await world.store.open();
    onTestFinished(() => other.close());
    const elsewhere = { ...AGENT, through: ledgerFetch(await other.session("s")) };
    const first = world.chat([MAIN, user("slow")], AGENT);
    await vi.waitUntil(() => world.provider.requests.length === 1, 20_000);
    expect((await world.chat([MAIN, user("b")], elsewhere)).content).toBe("re: b");
    expect((await world.request([MAIN, user("slow")], elsewhere)).status).toBe(409);
    open(undefined);
    await first;
    expect([await said(world.session), await world.threads()]).toEqual([["slow", "re: slow"], ["1"]]);
  });

  test("runs beside the others, on any handle, and each gets its own answer", async () => {
    const { open, opened } = gate();
    const provider = { script: (request) => ({ ...echo.script(request), hold: opened }) };
    const world = await callerWorld([], { provider });
    const handles = await Promise.all([0, 1, 2, 3].map(() => world.store.ledger.session("s")));
    const asked = handles.map((handle, at) => world.chat([user(`q${at}`)], { through: ledgerFetch(handle) }));
    await vi.waitUntil(() => world.provider.requests.length === 4, 20_000);
    open(undefined);
    expect((await Promise.all(asked)).map(({ content }) => content)).toEqual([0, 1, 2, 3].map((at) => `re: q${at}`));
    expect(await allEvents(world.store.ledger, ...EDITS)).toEqual([]);
  });

  test("cannot read another thread's history", async () => {
    const search = { calls: [{ name: "Read", input: { ref: "ledger://search?q=swordfish" } }] };
    const world = await callerWorld([{ text: "Noted." }, search]);
    await world.chat([user("The password is swordfish-42.")], AGENT);
    await world.chat([user("I am someone else.")], AGENT);
    expect(world.provider.requests).toHaveLength(3);
    expect(world.provider.requests[2].raw).not.toContain("swordfish-42");
  });

  test("is listed under its session", async () => {
    const world = await callerWorld();
    await world.store.ledger.session("later");
    for (const text of ["a", "b"]) await world.chat([user(text)]);
    expect(cli(world.store.dir, ["sessions"]).stdout).toMatch(/^s .*\ns\/thread\/1 .*thread of s +b\nlater /m);
  });

  test("is deleted with its session", async () => {
    const world = await callerWorld();
    for (const text of ["a", "b"]) await world.chat([user(text)]);
    expect(await world.store.ledger.delete("s")).toMatchObject({ threads: ["s/thread/1"] });
    expect((await world.store.ledger.sessions().next()).done).toBe(true);
  });

  test("finds its guarded tools", async () => {
    const world = await callerWorld([{ text: "One." }, { calls: [{ name: "ls", input: {} }] }]);
    const ls = guardTool(world.session, "ls", () => "files");
    await world.chat([user("a")], AGENT);
    const [call] = (await world.chat([user("b")], AGENT)).tool_calls;
    expect(await ls({}, call)).toBe("files");
    expect(await eventsOf(await world.session.thread("1"), "tool.started")).toHaveLength(1);
  });
});

describe("the main conversation", () => {
  test("follows a regeneration and an edit of its first message", async () => {
    const world = await callerWorld([{ text: "1" }, { text: "2" }, { text: "3" }, { text: "4" }]);
    await world.faithfully([user("a")]);
    const answer = await world.faithfully([user("a")]);
    expect(await said(world.session)).toEqual(["a", "2"]);
    await world.faithfully([user("A"), answer, user("b")]);
    expect(await said(world.session)).toEqual(["A", "2", "b", "3"]);
    await world.faithfully([user("new")], named("thread", "main"));
    expect([await said(world.session), await world.threads()]).toEqual([["new", "4"], []]);
    await world.verify();
  });

  test("takes a client's own summary for a checkpoint, and keeps what that stands for", async () => {
    const summary = "The user and I counted two rooms of the old house.";
    const world = await callerWorld([{ text: "One." }, { text: "Two." }, { text: summary }]);
    const history = [MAIN];
    for (const text of ["a", "b", "Summarise our conversation."]) {
      history.push(user(text));
      history.push(await world.faithfully(history, AGENT));
    }
    await world.faithfully([MAIN, user(`Earlier: ${summary}`), user("c")], AGENT);
    expect([await world.count("context.rewound"), await world.threads()]).toEqual([0, []]);
    expect(await eventsOf(world.session, "context.compacted")).toMatchObject([{ payload: { method: "client" } }]);
    expect(await said(world.session)).toEqual(expect.arrayContaining(["a", "One.", "c"]));
    await world.verify();
  });
});

describe("a caller that says what it means", () => {
  test("names a session or a thread, in a header or as an option", async () => {
    const world = await callerWorld([], { provider: echo });
    await world.chat([user("a")], named("session", "other"));
    await world.chat([user("b")], named("thread", "side"));
    await world.chat([user("c")], { through: ledgerFetch(world.session, { thread: "option" }) });
    expect(await said(await world.store.ledger.session("other"))).toEqual(["a", "re: a"]);
    expect([await said(world.session), await world.threads()]).toEqual([[], ["side", "option"]]);
    expect(JSON.stringify(world.provider.requests.map(({ headers }) => headers))).not.toContain("runledger");
  });

  test.each([false, true])(
    "gets the recorded answer for a repeated id, also after a restart (streaming: %s)",
    async (stream) => {
      const world = await callerWorld([
        { text: "Zero." },
        { text: "Only once.", calls: [{ name: "ls", input: { n: 1 } }] },
      ]);
      await world.chat([user("another conversation")]);
      const ask = async () => {
        const { chat } = new world.openai.constructor({
          baseURL: `${world.provider.url}/v1`,
          apiKey: "k",
          fetch: world.fetch,
        });
        const [body, options] = [{ model: "gpt-5.2", messages: [user("a")], ...AGENT }, named("request-id", "r1")];
        const { choices } = await (stream
          ? chat.completions.stream(body, options).finalChatCompletion()
          : chat.completions.create(body, options));
        return [choices[0].message.content, choices[0].message.tool_calls, choices[0].finish_reason];
      };
      const [first, atOnce] = await Promise.all([ask(), ask()]);
      await world.restart();
      expect([atOnce, await ask(), world.provider.requests.length]).toEqual([first, first, 2]);
    },
  );

  test("sends a request again under its id if it failed", async () => {
    const world = await callerWorld([{ error: { status: 402, body: "Pay." } }]);
    expect((await world.request([user("a")], named("request-id", "r1"))).status).toBe(402);
    expect((await world.chat([user("a")], named("request-id", "r1"))).content).toBe("Done.");
    expect(await said(world.session)).toEqual(["a", "Done."]);
  });

  test.each([false, true])("is refused in a stale tab, and nothing is recorded (streaming: %s)", async (stream) => {
    const world = await callerWorld();
    const send = async (messages, seq) => {
      const response = await world.request(messages, { stream, ...named("expected-seq", seq) });
      return { status: response.status, seq: response.headers.get("runledger-seq"), text: await response.text() };
    };
    const first = await send([user("a")], 0);
    const history = [user("a"), assistant("Done.")];
    const second = await send([...history, user("from one tab")], first.seq);
    const { seq } = world.session;
    const stale = await send([...history, user("from the other")], first.seq);
    expect([first.status, second.status, stale.status, world.session.seq]).toEqual([200, 200, 409, seq]);
    expect(JSON.parse(stale.text).error.code).toBe("conflict");
    expect((await send([...history, user("from one tab"), assistant("Done."), user("on")], second.seq)).status).toBe(
      200,
    );
  });
});

describe("warnings", () => {
  test("a caller that seems to send only what is new is told so once", async () => {
    const world = await callerWorld();
    for (const text of ["a", "b", "c"]) await world.faithfully([user(text)]);
    expect(world.warnings("history-missing")).toMatchObject([
      { session: "s", message: expect.stringContaining('"new"') },
    ]);
  });

  test("a caller that resends its history is not", async () => {
    const world = await callerWorld();
    await world.chat([user("a"), await world.chat([user("a")]), user("b")]);
    await world.chat([user("a side call")]);
    expect(world.warnings("history-missing")).toEqual([]);
  });

  test.each([
    ["the caller's", (world) => world.chat([user("pay")], AGENT)],
    ["an operator's", (world) => world.session.rewind(2)],
  ])("%s rewind names the guarded call that it hides", async (_, rewind) => {
    const world = await callerWorld([{ calls: [{ name: "ls", input: {} }] }]);
    const step = await world.chat([user("pay")], AGENT);
    const key = await guardTool(world.session, "ls", (_, { idempotencyKey }) => idempotencyKey)({}, step.tool_calls[0]);
    await world.chat([user("pay"), step, result(step.tool_calls[0], key)], AGENT);
    await rewind(world);
    expect(world.warnings("rewound-call")).toMatchObject([{ message: expect.stringContaining(`${key} of "ls"`) }]);
  });

  test("a rewind names a call that an earlier one hid only if that one was undone", async () => {
    const world = await callerWorld([{ calls: [{ name: "ls", input: {} }] }]);
    const step = await world.chat([user("pay")], AGENT);
    await guardTool(world.session, "ls", () => "done")({}, step.tool_calls[0]);
    const rewinds = [await world.session.rewind(2), await world.session.rewind(2)];
    expect(world.warnings("rewound-call")).toHaveLength(1);
    for (const { seq } of rewinds) await world.session.undo(seq);
    await world.session.rewind(2);
    expect(world.warnings("rewound-call")).toHaveLength(2);
  });
});

test("under pressure each thread is fitted by itself, with its session's window", async () => {
  const world = await callerWorld([], { window: 4000, provider: { window: 4000 } });
  const chats = ["left", "right"].map((name) => ({ name, history: [] }));
  for (let turn = 0; turn < 12; turn++) {
    for (const { name, history } of chats) {
      history.push(user(words(500, name + turn)));
      history.push({ ...(await world.chat(history, AGENT)) });
      expect(world.provider.requests.at(-1).raw).not.toContain(name === "left" ? "right" : "left");
    }
  }
  expect((await (await world.session.thread("1")).checkpoints()).length).toBeGreaterThan(0);
  expect(world.provider.requests.filter(({ refusal }) => refusal)).toEqual([]);
  await world.verify();
});
