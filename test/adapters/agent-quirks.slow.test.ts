// What real coding agents do on the wire, each in a few lines. `npm run test:agents` runs the agents themselves.
import { serve } from "@runledger/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { startProvider } from "../provider/index.ts";
import { raw } from "../server/support.ts";
import { eventsOf, gate, testStore, words } from "../support/harness.ts";

const SUMMARY = "Two rooms were counted, and the cellar is still to do.";
const RULE = "House rule: count everything twice.";
const MARKER = { cache_control: { type: "ephemeral" } };
const SCHEMA = { type: "object", properties: {} };

const text = (value, more = {}) => ({ type: "text", text: value, ...more });
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const system = (content, more = {}) => ({ role: "system", content, ...more });
const developer = (content) => ({ role: "developer", content });
const turn = (role, ...texts) => ({ role, parts: texts.map((each) => ({ text: each })) });

/** Each gives a path and a body, with the agent's tools and system prompt unless `more` replaces them. */
const messages = (history, more = {}) => [
  "/v1/messages",
  {
    ...{ model: "claude-opus-5-5", max_tokens: 1000, system: "You count." },
    ...{ tools: [{ name: "shell", input_schema: SCHEMA }], messages: history, ...more },
  },
];
const chat = (history, more = {}) => [
  "/v1/chat/completions",
  { model: "gpt-5.2", tools: [{ type: "function", function: { name: "shell" } }], messages: history, ...more },
];
const responses = (input, more = {}) => [
  "/v1/responses",
  { model: "gpt-5.2", store: false, tools: [{ type: "function", name: "shell" }], input, ...more },
];
/** Codex has no `tools`. Its history declares them. */
const inCodex = (input) => responses(input, NO_TOOLS);
const gemini = (contents, more = {}) => [
  "/v1beta/models/gemini-3-flash:generateContent",
  {
    ...{ systemInstruction: turn("user", "You count."), tools: [{ functionDeclarations: [{ name: "shell" }] }] },
    ...{ contents, ...more },
  },
];
const NO_TOOLS = { tools: undefined };
const TOOLS_ITEM = {
  type: "additional_tools",
  role: "developer",
  tools: [{ type: "namespace", name: "functions", description: "", tools: [{ type: "custom", name: "exec" }] }],
};

const claudeCode = (id, agent?) => ({
  "user-agent": "claude-cli/2.1.0",
  "x-claude-code-session-id": id,
  ...(agent && { "x-claude-code-agent-id": agent }),
});
const codex = (id, child?) => ({
  "user-agent": "codex_exec/0.177.0",
  "session-id": id,
  "thread-id": child ?? id,
  ...(child && { "x-codex-parent-thread-id": id }),
});
const opencode = (id, child?) => ({
  "user-agent": "opencode/1.19.0",
  "x-session-id": child ?? id,
  ...(child && { "x-parent-session-id": id }),
});
const pi = (id?) => ({ "user-agent": "pi/1.11.0", ...(id && { "session-id": id }) });
const GEMINI_CLI = { "user-agent": "GeminiCLI-tui/0.72.0" };

function withoutRead({ tools, ...body }) {
  const isRead = (tool) => (tool.function ?? tool).name === "Read";
  const own = tools
    ?.map((tool) =>
      tool.functionDeclarations
        ? { functionDeclarations: tool.functionDeclarations.filter((each) => !isRead(each)) }
        : tool,
    )
    .filter((tool) => !isRead(tool) && tool.functionDeclarations?.length !== 0);
  return { ...body, tools: own?.length ? own : undefined };
}

async function gateway(options = {}) {
  const replies = [];
  const provider = await startProvider({
    script: ({ purpose }) => (purpose === "summary" ? { text: "Rooms were counted." } : replies.shift()),
  });
  onTestFinished(() => provider.close());
  const { ledger } = await testStore();
  const server = await serve(ledger, {
    upstream: new URL(provider.url),
    host: "127.0.0.1",
    port: 0,
    log() {},
    ...options,
  });
  onTestFinished(() => server.close());

  const post = (path, body, headers) =>
    fetch(server.url + path, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });

  /** Gives the answer, and the body that the provider got. */
  async function send([path, body], headers, reply) {
    replies.push(typeof reply === "string" ? { text: reply } : reply);
    const mark = crypto.randomUUID();
    const response = await post(path, body, { ...headers, "x-mark": mark });
    const answer = await response.json();
    expect(response.status, JSON.stringify(answer)).toBe(200);
    const got = provider.requests.findLast((each) => each.headers["x-mark"] === mark && each.purpose !== "summary");
    return { answer, got: got.body };
  }

  /** Sends a request that must arrive as it was sent, and gives the answer. */
  async function ask(request, headers, reply) {
    const { answer, got } = await send(request, headers, reply);
    const body = JSON.stringify(request[1]).includes("cache_control")
      ? got
      : JSON.parse(JSON.stringify(got), (key, value) => (key === "cache_control" ? undefined : value));
    expect(withoutRead(body)).toEqual(request[1]);
    return answer;
  }

  async function ids() {
    const found = [];
    for await (const { id } of ledger.sessions()) found.push(id);
    return found;
  }

  /** Checks that nothing was rewound, that the session holds each of `texts` once, and that all reproduces. */
  async function sound(id, ...texts) {
    const session = await ledger.session(id, { create: false });
    const events = await eventsOf(session);
    for (const each of await ids()) expect(await eventsOf(await ledger.session(each), "context.rewound")).toEqual([]);
    const holders = (wanted) => events.filter(({ payload }) => JSON.stringify(payload).includes(wanted)).length;
    expect(texts.map((each) => [each, holders(each)])).toEqual(texts.map((each) => [each, 1]));
    expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
    return session;
  }
  return { ledger, provider, url: server.url, post, send, ask, ids, sound };
}

const methodsOf = async (session) => (await session.checkpoints()).map(({ method }) => method);

describe("names", () => {
  test.each([
    ["Claude Code", claudeCode, messages],
    ["Codex", codex, (input) => inCodex([TOOLS_ITEM, ...input])],
    ["opencode", opencode, chat],
  ])("%s's headers name the session, and a thread for each subagent", async (_, headers, api) => {
    const { ask, ids, sound } = await gateway();
    await ask(api([user("Count the house.")]), headers("one"), "The house is counted.");
    // Both have the same task, so only the headers tell them apart.
    await Promise.all(["a", "b"].map((name) => ask(api([user("Count a room.")]), headers("one", name), "Counted.")));
    await ask(api([user("Count the house.")]), headers("two"), "It is counted again.");
    expect((await ids()).toSorted()).toEqual(["one", "one/thread/a", "one/thread/b", "two"]);
    await sound("one", "Count the house.", "The house is counted.");
    await sound("one/thread/b", "Count a room.");
  });

  test("pi names its session on Responses, and a name of the caller's overrides a client's", async () => {
    const { ask, ids } = await gateway();
    await ask(responses([user("Count the hall.")]), pi("one"), "Counted.");
    await ask(responses([user("Count the hall.")]), { ...pi("one"), "runledger-session": "mine" }, "Counted.");
    expect(await ids()).toEqual(["one", "mine"]);
  });

  test("a client with no id gets a session of its name, where a cleared chat is a thread and the first chat can go on", async () => {
    const { ask, ids, sound } = await gateway();
    const first = [user("Count the hall."), assistant("The hall has four.")];
    await ask(messages(first.slice(0, 1)), pi(), "The hall has four.");
    await ask(messages([user("Count the shed.")]), pi(), "The shed has two.");
    await ask(messages([...first, user("And the attic?")]), pi(), "The attic has none.");
    const [main, thread, ...others] = await ids();
    expect([main, others]).toEqual(["pi", []]);
    await sound(main, "Count the hall.", "The attic has none.");
    await sound(thread, "Count the shed.", "The shed has two.");
  });
});

describe("side requests", () => {
  test("a title that is asked for just before the first request neither delays it nor becomes the conversation", async () => {
    const { provider, ask, sound } = await gateway();
    const slow = gate();
    const naming = chat([system("You write titles."), user("Name this:"), user("Count the hall.")], NO_TOOLS);
    const title = ask(naming, opencode("one"), { text: "Hall count", hold: slow.opened });
    await expect.poll(() => provider.requests.length).toBe(1);
    const history = [system("You count."), user("Count the hall.")];
    await ask(chat(history), opencode("one"), "The hall has four.");
    slow.open();
    await title;
    await ask(chat([...history, assistant("The hall has four."), user("Thanks.")]), opencode("one"), "Welcome.");
    const session = await sound("one", "Count the hall.", "The hall has four.", "Welcome.");
    expect(JSON.stringify(await eventsOf(session))).not.toContain("Hall count");
    expect(provider.requests[0].toolNames).toEqual([]);
  });

  test("a router that is shown the history before each turn stays out of the conversation", async () => {
    const { ask, sound } = await gateway();
    const router = { ...NO_TOOLS, systemInstruction: turn("user", "Pick a model.") };
    const history = [];
    for (const room of ["hall", "shed", "attic"]) {
      history.push(turn("user", `Count the ${room}.`));
      await ask(gemini(history, router), GEMINI_CLI, '{"model":"small"}');
      await ask(gemini(history), GEMINI_CLI, `The ${room} is counted.`);
      history.push(turn("model", `The ${room} is counted.`));
    }
    const session = await sound("gemini-cli", ...history.map(({ parts }) => parts[0].text));
    expect(JSON.stringify(await eventsOf(session))).not.toContain("small");
  });

  test("a chat that is resumed with another prompt and other tools goes on in its session, not in its router's thread", async () => {
    const { ask, sound } = await gateway();
    const history = [turn("user", "Count the hall.")];
    await ask(gemini(history), GEMINI_CLI, "The hall has four.");
    history.push(turn("model", "The hall has four."), turn("user", "And the shed?"));
    await ask(gemini(history, { ...NO_TOOLS, systemInstruction: turn("user", "Pick a model.") }), GEMINI_CLI, "small");
    const tools = [{ functionDeclarations: [{ name: "shell" }, { name: "delegate" }] }];
    await ask(gemini(history, { systemInstruction: turn("user", "You count alone."), tools }), GEMINI_CLI, "Two.");
    await sound("gemini-cli", "Count the hall.", "And the shed?", "Two.");
  });

  test.each([
    ["/v1/messages/count_tokens", messages([user("How long is this?")])[1]],
    ["/v1/responses/input_tokens", responses([user("How long is this?")])[1]],
    ["/v1beta/models/gemini-3-flash:countTokens", { contents: [turn("user", "How long is this?")] }],
  ])("a token count at %s passes through unrecorded", async (path, body) => {
    const { post, ids } = await gateway();
    // The strict provider counts no tokens, and says which path it was asked for.
    expect(await (await post(path, body, claudeCode("one"))).text()).toContain(`No route for POST ${path}`);
    expect(await ids()).toEqual([]);
  });

  test("a WebSocket upgrade gets 426, at which Codex falls back at once", async () => {
    const { url } = await gateway();
    const upgrade = { connection: "Upgrade", upgrade: "websocket", "sec-websocket-version": "13" };
    expect((await raw(url, "/v1/responses", { ...codex("one"), ...upgrade })).statusCode).toBe(426);
  });
});

describe("histories", () => {
  test("a cache marker that moves, and leaves a string where there were blocks, edits nothing", async () => {
    const { ask, sound } = await gateway();
    const history = [];
    for (const room of ["hall", "shed", "attic"]) {
      await ask(messages([...history, user([text(`Count the ${room}.`, MARKER)])]), claudeCode("one"), `No ${room}.`);
      history.push(user(`Count the ${room}.`), assistant([text(`No ${room}.`)]));
    }
    const session = await sound("one", "Count the hall.", "No hall.", "Count the shed.", "Count the attic.");
    expect(await eventsOf(session, "message.revised", "context.revised")).toEqual([]);
  });

  test("system messages among the messages keep their place and settings, be they last, empty or repeated", async () => {
    const { ask, sound } = await gateway();
    const effort = system([], { output_config: { effort: "high" } });
    const history = [
      user("Count the hall."),
      system("You are in the north wing.", { output_config: { effort: "low" } }),
    ];
    await ask(messages(history), pi(), "The hall has four.");
    history.push(assistant("The hall has four."), user("And the shed?"), effort);
    await ask(messages(history), pi(), "The shed has two.");
    await ask(messages([...history, assistant("The shed has two."), user("Thanks."), effort]), pi(), "Welcome.");
    await sound("pi", "north wing", "The hall has four.", "And the shed?", "Welcome.");
  });

  test("a message between agents arrives whole, and a subagent that inherits the history leaves its parent's alone", async () => {
    const { ask, sound } = await gateway();
    const letter = (author, recipient, said) => ({
      ...{ type: "agent_message", author, recipient },
      content: [{ type: "input_text", text: said }],
    });
    const history = [TOOLS_ITEM, developer("You count."), user("Count the house.")];
    history.push(...(await ask(inCodex(history), codex("one"), "I have sent for help.")).output);
    await ask(inCodex([...history, letter("/root", "/root/a", "Take the hall.")]), codex("one", "a"), "Four.");
    await ask(inCodex([...history, letter("/root/a", "/root", "The hall has four.")]), codex("one"), "Good.");
    const session = await sound("one", "Count the house.", "I have sent for help.", "The hall has four.");
    expect(JSON.stringify(await eventsOf(session))).not.toContain("Take the hall.");
  });

  test("a resumed chat goes on, though its first message now lists other files and its signatures are gone", async () => {
    const { ask, ids, sound } = await gateway();
    const opening = (files) => turn("user", `<session_context>${files}</session_context>`, "Count the hall.");
    const calls = [{ name: "shell", input: { command: "ls hall" } }];
    const [{ content }] = (await ask(gemini([opening("a.txt")]), GEMINI_CLI, { calls })).candidates;
    const step = (thoughtSignature) => [
      { role: "model", parts: [{ functionCall: { id: "own-1", ...content.parts[0].functionCall }, thoughtSignature }] },
      {
        role: "user",
        parts: [{ functionResponse: { id: "own-1", name: "shell", response: { output: "four boxes" } } }],
      },
    ];
    await ask(gemini([opening("a.txt"), ...step(content.parts[0].thoughtSignature)]), GEMINI_CLI, "It has four.");
    const resumed = [
      opening("a.txt b.txt"),
      ...step("skip_thought_signature_validator"),
      turn("model", "It has four."),
    ];
    await ask(gemini([...resumed, turn("user", "Thanks.")]), GEMINI_CLI, "Welcome.");
    expect(await ids()).toEqual(["gemini-cli"]);
    await sound("gemini-cli", "ls hall", "four boxes", "It has four.", "Welcome.");
  });
});

describe("tools that the history declares", () => {
  test("a tool of the agent's that is named Read keeps its calls", async () => {
    const { send } = await gateway();
    const tools = [{ type: "namespace", name: "files", description: "", tools: [{ type: "function", name: "Read" }] }];
    const calls = [{ name: "Read", input: { path: "hall.txt" } }];
    const { answer, got } = await send(inCodex([{ ...TOOLS_ITEM, tools }, user("Count.")]), codex("one"), { calls });
    expect(got.tools.map(({ name }) => name)).toEqual(["LedgerRead"]);
    expect(answer.output).toMatchObject([{ type: "function_call", name: "Read" }]);
  });

  test("an MCP server's credentials reach the provider, and not the ledger", async () => {
    const { ledger, ask, sound } = await gateway();
    const server = { type: "mcp", server_label: "house", server_url: "https://house.example/mcp" };
    const declared = {
      ...TOOLS_ITEM,
      tools: [...TOOLS_ITEM.tools, { ...server, authorization: "made-up-one", headers: { "x-door": "made-up-two" } }],
    };
    const history = [declared, user("Count the hall.")];
    await ask(inCodex(history), codex("one"), "Four.");
    await ask(inCodex([...history, assistant("Four."), user("Thanks.")]), codex("one"), "Welcome.");
    const session = await sound("one", server.server_url);
    const synced = await ledger.session("synced");
    await synced.sync("openai-responses", inCodex(history)[1]);
    expect(JSON.stringify([await eventsOf(session), await eventsOf(synced)])).not.toContain("made-up");
  });
});

describe("a checkpoint of ours", () => {
  const reminder = text(`<system-reminder>\nFrom CLAUDE.md:\n${RULE}\n</system-reminder>`);
  const rules = user([{ type: "input_text", text: `# AGENTS.md instructions for /house\n\n${RULE}` }]);
  const context = `<session_context>\n${RULE}\n</session_context>`;
  const plain = (question, said) => [user(question), assistant(said)];
  const inGemini = (question, said) => [turn("user", question), turn("model", said)];

  test.each([
    [
      "Claude Code",
      claudeCode("one"),
      messages,
      plain,
      [user([reminder, text("Begin.")]), system("North wing."), assistant("Begun.")],
    ],
    [
      "Codex",
      codex("one"),
      inCodex,
      plain,
      [TOOLS_ITEM, developer("North wing."), rules, ...plain("Begin.", "Begun.")],
    ],
    ["Gemini CLI", GEMINI_CLI, gemini, inGemini, [turn("user", context, "Begin."), turn("model", "Begun.")]],
  ])("leaves %s the tools and instructions that it keeps in its history", async (_, headers, api, pair, opening) => {
    const { send } = await gateway({ window: 8000 });
    const history = [...opening];
    let got: unknown;
    for (let room = 0; room < 12; room++) {
      const [question, said] = pair(`Count room ${room}.`, words(900, `room${room}`));
      ({ got } = await send(api([...history, question]), headers, words(900, `room${room}`)));
      history.push(question, said);
    }
    expect(JSON.stringify(got)).not.toContain(words(900, "room0"));
    expect(JSON.stringify(got)).toContain(RULE);
    const standing = opening.filter(({ role }) => role === "system" || role === "developer");
    expect(got.messages ?? got.input ?? got.contents).toEqual(expect.arrayContaining(standing));
  });
});

describe("a client's own compaction is a checkpoint", () => {
  const SAID = ["Count the hall.", "The hall has four.", "Count the shed.", "The shed has two."];

  /** Two turns. Gives their history, with the last answer. */
  async function twoTurns(ask, api, headers, opening = [], [asUser, asModel] = [user, assistant]) {
    const history = [...opening];
    for (const at of [0, 2]) {
      await ask(api([...history, asUser(SAID[at])]), headers, SAID[at + 1]);
      history.push(asUser(SAID[at]), asModel(SAID[at + 1]));
    }
    return history;
  }

  test("when it is asked for in a block that is added to the last question, as by Claude Code", async () => {
    const { ask, sound } = await gateway();
    const headers = claudeCode("one");
    const history = await twoTurns(ask, messages, headers);
    const asking = user([text(SAID[2]), text("Write no calls. Write a summary of the conversation.")]);
    await ask(messages([...history.slice(0, 2), asking]), headers, `<summary>${SUMMARY}</summary>`);
    await ask(messages([user(`Earlier:\n${SUMMARY}\nGo on.`), history[3], user("Now the cellar.")]), headers, "Six.");
    expect(await methodsOf(await sound("one", ...SAID, "Now the cellar."))).toEqual(["client"]);
  });

  test("when it is asked for by a compaction_trigger item, as by Codex", async () => {
    const { ask, sound } = await gateway();
    const tools = (id) => ({
      ...TOOLS_ITEM,
      id,
      tools: [{ type: "custom", name: "exec", description: "Summarises." }],
    });
    const context = ["You are in the north wing.", "You may write here.", "You lead a team."].map(developer);
    const history = await twoTurns(ask, inCodex, codex("one"), [tools("at_1"), ...context]);
    const { output } = await ask(inCodex([...history, { type: "compaction_trigger" }]), codex("one"), SUMMARY);
    expect(output.map(({ type }) => type)).toEqual(["compaction"]);
    // It keeps the questions, and issues its tools and its context again, the latter among them.
    const after = [tools("at_2"), user(SAID[0]), ...context, user(SAID[2]), ...output];
    await ask(inCodex([...after, user("Now the cellar.")]), codex("one"), "Six.");
    const session = await sound("one", ...SAID, "Now the cellar.");
    expect(await methodsOf(session)).toEqual(["client"]);
    const [{ payload }] = await eventsOf(session, "context.compacted");
    expect(payload.summarySeq).toBe((await eventsOf(session, "model.responded")).at(-2).seq);
    const stored = await eventsOf(session, "system.message", "message.revised");
    expect(stored.filter((event) => JSON.stringify(event.payload).includes("additional_tools"))).toHaveLength(1);
  });

  test("and a compaction item stays in the context when the next answer follows it directly, as in mid-turn by Codex", async () => {
    const { ask, sound } = await gateway();
    const history = await twoTurns(ask, inCodex, codex("one"), [TOOLS_ITEM]);
    const { output } = await ask(inCodex([...history, { type: "compaction_trigger" }]), codex("one"), SUMMARY);
    const after = [TOOLS_ITEM, user(SAID[2]), ...output];
    after.push(...(await ask(inCodex(after), codex("one"), "The cellar has six.")).output);
    await ask(inCodex([...after, user("Thanks.")]), codex("one"), "Welcome.");
    const { body } = await (await sound("one", ...SAID)).context("openai-responses", { params: { model: "gpt-5.2" } });
    expect(body.input).toContainEqual(output[0]);
  });

  test.each([
    ["its own id", {}],
    ["a thread that is named for it", { "runledger-thread": "main" }],
  ])(
    "when the step under way is held back from the summary and comes back with its result, as by Claude Code under %s",
    async (_, more) => {
      const { ask, sound } = await gateway();
      const headers = { ...claudeCode("one"), ...more };
      const history = [...(await twoTurns(ask, messages, headers)), user("Now the cellar.")];
      const { content } = await ask(messages(history), headers, { calls: [{ name: "shell", input: {} }] });
      await ask(messages([...history, user("Write a summary of the conversation.")]), headers, SUMMARY);
      const result = user([{ type: "tool_result", tool_use_id: content[0].id, content: "six boxes" }]);
      const after = [user(`Earlier:\n${SUMMARY}`), assistant(content), result];
      await ask(messages(after), headers, "Six.");
      await ask(messages([...after, assistant("Six."), user("Thanks.")]), headers, "Welcome.");
      const session = await sound("one", ...SAID, "six boxes");
      expect(await methodsOf(session)).toEqual(["client"]);
      expect(JSON.stringify(await eventsOf(session))).not.toContain('"unknown"');
    },
  );

  test.each([
    ["with no id at all", messages, undefined],
    ["with an id on every request but that one", responses, "one"],
  ])("when a request apart writes the summary, as by pi %s", async (_, api, id) => {
    const { ask, sound } = await gateway();
    const history = await twoTurns(ask, api, pi(id));
    await ask(api([user("Summarise: a hall and a shed were counted.")], NO_TOOLS), pi(), SUMMARY);
    await ask(
      api([user(`So far: <summary>${SUMMARY}</summary>`), history[3], user("Now the cellar.")]),
      pi(id),
      "Six.",
    );
    expect(await methodsOf(await sound(id ?? "pi", ...SAID, "Now the cellar."))).toEqual(["client"]);
  });

  test("when the summary comes back as the model's answer to a made-up question, as by opencode", async () => {
    const { ask, sound } = await gateway();
    const headers = opencode("one");
    await twoTurns(ask, chat, headers, [system("You count.")]);
    await ask(
      chat([system("You write summaries."), user("A hall and a shed were counted.")], NO_TOOLS),
      headers,
      SUMMARY,
    );
    const after = [system("You count."), user("Where were we?"), assistant(SUMMARY), user("Now the cellar.")];
    await ask(chat(after), headers, "Six.");
    expect(await methodsOf(await sound("one", ...SAID, "Now the cellar."))).toEqual(["client"]);
  });

  test("when the summary is written over the same history and then checked, as by Gemini CLI", async () => {
    const { ask, sound } = await gateway();
    const [asUser, asModel] = ["user", "model"].map((role) => (said) => turn(role, said));
    const history = await twoTurns(ask, gemini, GEMINI_CLI, [], [asUser, asModel]);
    const aside = { ...NO_TOOLS, systemInstruction: asUser("You write snapshots.") };
    history.push(asUser("Sum it up."));
    await ask(gemini(history, aside), GEMINI_CLI, "A first try.");
    // The check leaves out the question, so that two answers follow one another.
    await ask(
      gemini([...history.slice(0, -1), asModel("A first try."), asUser("Improve it.")], aside),
      GEMINI_CLI,
      SUMMARY,
    );
    await ask(gemini([asUser(SUMMARY), asModel("Understood."), asUser("Now the cellar.")]), GEMINI_CLI, "Six.");
    expect(await methodsOf(await sound("gemini-cli", ...SAID, "Now the cellar."))).toEqual(["client"]);
  });
});
