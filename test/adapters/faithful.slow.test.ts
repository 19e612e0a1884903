import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import { describe, expect, test, vi } from "vitest";
import { agentRequests, PARAMS, refusals } from "../support/driver.ts";
import { asWritten, isRead } from "../support/faithful.ts";
import { eventsOf, testSession, words } from "../support/harness.ts";
import { assistant, CHAT, callerWorld, result, said, system, toolsOf, user } from "./caller.ts";

const AGENT = { tools: toolsOf("get") };
const get = (n, id?) => ({ calls: [{ name: "get", input: { n }, id }] });
const read = (ref) => ({ calls: [{ name: "Read", input: { ref } }] });
const stored = async ({ session }) => JSON.stringify(await eventsOf(session));
const times = (text, part) => text.split(part).length - 1;

describe("the provider gets what the caller wrote", () => {
  test.each([
    ["unknown fields, in their order", [{ content: "a", novel: { z: 1, a: 2 }, role: "user" }]],
    ["prefill", [user("a"), assistant("The answer is")]],
    ["a message that starts like one of our labels", [user("[A machine-written summary of the conversation so far.")]],
    ["system messages anywhere", [user("a"), system("now"), assistant("b"), system("again"), user("c")]],
  ])("%s", async (_, messages) => {
    const answer = { choices: [{ message: assistant("ok"), finish_reason: "stop" }] };
    const fetch = vi.fn(async (_url, _init) => Response.json(answer));
    const world = await callerWorld([], { fetch });
    await world.chat(messages, { novel: null });
    expect(fetch.mock.lastCall[1].body).toBe(JSON.stringify({ model: "gpt-5.2", messages, novel: null }));
    await world.verify();
  });

  test("a note that changes on every request stores what changed, and no more", async () => {
    const world = await callerWorld([1, 2, 3, 4, 5].map((n) => get(n)));
    const history = [user("THE-TASK")];
    for (const n of [1, 2, 3, 4, 5]) {
      const step = await world.faithfully([system(`It is ${n} o'clock.`), ...history, user(`NOTE-${n}`)], AGENT);
      history.push(step, result(step.tool_calls[0], `RESULT-${n}`));
    }
    const text = await stored(world);
    expect(["THE-TASK", "NOTE-1", "NOTE-5", "RESULT-1", "RESULT-4"].map((part) => times(text, part))).toEqual([
      1, 1, 1, 1, 1,
    ]);
    expect([await world.count("context.rewound"), await world.threads()]).toEqual([0, []]);
    await world.verify();
  });

  test("a request without tools gets no Read until an edit has left a ref in it", async () => {
    const world = await callerWorld([], { window: 3000 });
    const history = [];
    for (let turn = 0; turn < 8; turn++) {
      history.push(user(words(600, `turn${turn}`)));
      history.push(await world.chat(history));
    }
    const offers = agentRequests(world.provider).map(({ body }) => [
      body.tools?.some(isRead),
      JSON.stringify(body.messages).includes("ledger://"),
    ]);
    expect(new Set(offers.map(String))).toEqual(new Set([",false", "true,true"]));
  });

  test("cache markers are added only where the caller set none", async () => {
    const world = await callerWorld();
    const marked = { type: "text", text: "b", cache_control: { type: "ephemeral", ttl: "1h" } };
    const bodies = [[user("a")], [user([marked])]].map((messages) => ({ ...PARAMS.anthropic, messages }));
    for (const body of bodies) await world.post("/v1/messages", body);
    expect(world.provider.requests[0].raw).toContain("cache_control");
    expect(world.provider.requests.map(({ body }, at) => asWritten(body, bodies[at]))).toEqual(bodies);
  });
});

describe("what the caller has masked or dropped", () => {
  test.each([
    ["masked", (all) => all.with(2, { ...all[2], content: "[masked]" })],
    ["dropped", (all) => all.toSpliced(1, 2)],
  ])("is not served by Read once it is %s, nor by a page that was read before", async (_, hide) => {
    const search = read("ledger://search?q=card");
    const world = await callerWorld([get(1), search, get(2)]);
    const history = [user("the task")];
    for (const text of ["card 4111-1111", "other"]) {
      const step = await world.chat(history, AGENT);
      history.push(step, result(step.tool_calls[0], text));
    }
    expect(world.provider.requests.at(-1).lastResults[0].text).toContain("4111");
    const [{ id }] = await eventsOf(world.session, "tool.finished");
    const asked = [read(`ledger://archive/${id}`), read("ledger://history/1-99"), search];
    world.provider.options.script = () => asked.shift() ?? { text: "Done." };
    world.provider.requests.length = 0;
    await world.chat(hide(history), AGENT);
    expect(world.provider.requests.map(({ raw }) => raw.includes("4111"))).toEqual([false, false, false, false]);
    await world.verify();
  });

  test("leaves the summary that held it", async () => {
    const script = ({ purpose, text }) => ({
      text: purpose === "summary" ? `They spoke. ${/card \S+/.exec(text) ?? ""}` : "Yes.",
    });
    const world = await callerWorld([], { window: 3000, provider: { script } });
    const history = [user("the task"), assistant("Go on."), user("card 4111-1111"), assistant("Noted.")];
    while ((await world.session.checkpoints()).length === 0) {
      history.push(user(words(600, `turn${history.length}`)));
      history.push(await world.chat(history, AGENT));
    }
    expect(world.provider.requests.at(-1).raw).toContain("4111");
    world.provider.requests.length = 0;
    await world.chat([...history.with(2, user("card [masked]")), user("on")], AGENT);
    expect(world.provider.requests.filter(({ raw }) => raw.includes("4111"))).toEqual([]);
    await world.verify();
  });
});

describe("a repair", () => {
  const blank = [user("a"), assistant(""), user("b")];
  const claude = (messages) => ["/v1/messages", { ...PARAMS.anthropic, messages }] as const;

  test("comes only after a refusal, and then holds for the thread, also after a restart", async () => {
    const world = await callerWorld();
    expect((await world.post(...claude(blank), { through: world.fetch })).status).toBe(200);
    expect(world.provider.requests.map(({ status }) => status)).toEqual([400, 200]);
    expect(world.provider.requests[0].body.messages).toEqual(blank);
    await world.restart();
    await world.post(...claude([...blank, assistant("Done."), user("c")]), { through: world.fetch });
    expect(refusals(world.provider)).toHaveLength(1);
    await world.verify();
  });

  test("that does not help leaves the caller the refusal of its own request, and does not hold", async () => {
    const world = await callerWorld([{ error: { status: 400, body: { error: { message: "Still no." } } } }]);
    const response = await world.post(...claude(blank));
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("blank text")]);
    await world.post(...claude(blank));
    expect(world.provider.requests[2].body.messages).toEqual(blank);
  });

  test("takes Read away from a request without tools whose provider refuses it", async () => {
    const script = ({ body }) =>
      body.tools ? { error: { status: 400, body: { error: { message: "No tools here." } } } } : { text: "Yes." };
    const world = await callerWorld([], { window: 3000, provider: { script } });
    const history = [];
    for (let turn = 0; turn < 10; turn++) {
      history.push(user(words(600, `turn${turn}`)));
      history.push(await world.chat(history));
    }
    expect(refusals(world.provider)).toHaveLength(1);
  });
});

describe("a message that is larger than the window", () => {
  const unknown = { model: "a-model-of-no-catalogue" };

  test("is sent if the window is only a guess, and the conversation goes on", async () => {
    const world = await callerWorld([], { window: null, provider: { window: 1_000_000 } });
    const history = [user(words(120_000))];
    history.push(await world.faithfully(history, unknown), user("And now?"));
    expect((await world.chat(history, unknown)).content).toBe("Done.");
    expect(refusals(world.provider)).toEqual([]);
    await world.verify();
  });

  test("is not sent again once the provider has refused it", async () => {
    const world = await callerWorld([], { window: null, provider: { window: 50_000 } });
    for (const _ of [1, 2]) expect((await world.request([user(words(120_000))], unknown)).status).toBe(400);
    expect(world.provider.requests).toHaveLength(1);
  });

  test("is sent despite a window that was set only if it is a client's own compaction", async () => {
    const world = await callerWorld([], { window: 3000 });
    expect((await world.request([user(words(9000))])).status).toBe(400);
    await world.faithfully([user(`${words(9000)}\nSummarise the conversation above.`)]);
    expect(world.provider.requests).toHaveLength(1);
    await world.verify();
  });
});

describe("a request that cannot be fitted", () => {
  const chat = { model: "gpt-5.2", messages: [user("a")], tools: AGENT.tools };
  const ANSWER =
    '{ "choices": [{"message": {"role":"assistant","content":"1"}}, {"index": 1, "message": {"content":"2"}}], "output": [] }';

  test.each([
    ["previous_response_id", "/v1/responses", { model: "m", input: "a", previous_response_id: "resp_1" }],
    ["item_reference", "/v1/responses", { model: "m", input: [{ type: "item_reference", id: "rs_1" }] }],
    ["n", CHAT, { ...chat, n: 2 }],
    ["messages", CHAT, { ...chat, messages: 5 }],
    ["signed", CHAT, chat, { authorization: "AWS4-HMAC-SHA256 Credential=a, SignedHeaders=host, Signature=b" }],
  ])(
    "for its %s goes out and comes back byte for byte, and is recorded as not fitted",
    async (cause, path, body, headers = {}) => {
      const fetch = vi.fn(
        async (_url, _init) => new Response(ANSWER, { headers: { "content-type": "application/json" } }),
      );
      const world = await callerWorld([], { fetch });
      const text = JSON.stringify(body, null, 1);
      const response = await world.fetch(`http://127.0.0.1${path}`, { method: "POST", body: text, headers });
      expect([await response.text(), fetch.mock.calls.map(([, init]) => init.body)]).toEqual([ANSWER, [text]]);
      const [{ seq, payload }] = await eventsOf(world.session, "model.requested");
      expect([payload.unfitted.reason, await world.session.request(seq)]).toMatchObject([
        expect.stringContaining(cause),
        body,
      ]);
      await world.verify();
    },
  );

  test("is still stopped by a ledger that cannot be written", async () => {
    const world = await callerWorld();
    world.disk.full = "model.requested";
    expect([(await world.post(CHAT, { ...chat, n: 2 })).status, world.provider.requests]).toEqual([500, []]);
  });
});

describe("a caller that crashed in a turn, and sends its start again", () => {
  /** Runs a turn with a guarded tool, whose results it masks, and stops after `steps` calls. */
  async function run(world, tool, steps = Infinity) {
    const guarded = guardTool(world.session, "get", tool);
    const history = [user("the task")];
    for (let step = 0; step < steps; step++) {
      const message = await world.chat(history, AGENT);
      if (!message.tool_calls) return message.content;
      const [call] = message.tool_calls;
      const text = await guarded(JSON.parse(call.function.arguments), call);
      history.push(message, result(call, text.replace(/secret \d/, "[masked]")));
    }
  }

  test.each([undefined, "call_0"])(
    "gets the recorded steps back, so its masking applies and no tool runs twice (id: %s)",
    async (id) => {
      const world = await callerWorld([get(1, id), get(2, id), get(3, id)]);
      const tool = vi.fn(({ n }) => `secret ${n}`);
      await run(world, tool, 2);
      await world.restart();
      expect(await run(world, tool)).toBe("Done.");
      expect(tool.mock.calls.map(([{ n }]) => n)).toEqual([1, 2, 3]);
      // Reused ids are refused once, and then repaired.
      const accepted = world.provider.requests.filter(({ refusal }) => !refusal);
      expect(accepted.map(({ raw }) => [times(raw, "[masked]"), times(raw, "secret")])).toEqual(
        [0, 1, 2, 3].map((n) => [n, 0]),
      );
      expect(await world.count("context.rewound")).toBe(0);
      await world.verify();
    },
  );

  test("goes on after the steps of tools that are not guarded, as it had sent them", async () => {
    const world = await callerWorld([get(1), get(2), get(3)]);
    const first = await world.chat([user("a")], AGENT);
    await world.chat([user("a"), first, result(first.tool_calls[0], "one")], AGENT);
    await world.restart();
    const third = await world.chat([user("a")], AGENT);
    await world.chat([user("a"), third, result(third.tool_calls[0], "three")], AGENT);
    const results = world.provider.requests.at(-1).body.messages.filter(({ role }) => role === "tool");
    expect(results.map(({ content }) => content)).toEqual(["one", expect.stringContaining("unknown"), "three"]);
    await world.verify();
  });

  test("is told apart from a caller that polls with a window of one step", async () => {
    const world = await callerWorld(Array.from({ length: 4 }, () => get(0, "call_0")));
    const tool = vi.fn(() => "pending");
    const guarded = guardTool(world.session, "get", tool);
    let message = await world.chat([user("wait")], AGENT);
    for (let step = 0; step < 4; step++) {
      const [call] = message.tool_calls;
      message = await world.faithfully([user("wait"), message, result(call, await guarded({ n: 0 }, call))], AGENT);
    }
    expect([message.content, tool.mock.calls.length, (await said(world.session)).length]).toEqual(["Done.", 4, 10]);
  });
});

test("a hidden round of Read leaves nothing in a stream, its reasoning included, and stays in the next request", async () => {
  const world = await callerWorld([], { window: 4000 });
  const tools = [{ name: "get", input_schema: { type: "object" } }];
  const messages = [user("the task")];
  const ask = () =>
    world.anthropic.messages.stream({ ...PARAMS.anthropic, max_tokens: 500, tools, messages }).finalMessage();
  world.provider.options.script = ({ text, lastResults }) =>
    lastResults.length === 0
      ? get(1)
      : lastResults[0].name === "get" || text.split("ledger://archive/0").length < 3
        ? { thinking: "HIDDEN", text: "HIDDEN", ...read(/ledger:\/\/archive\/0\w+/.exec(text)[0]) }
        : { text: "Found." };
  const { content } = await ask();
  messages.push(assistant(content), user([{ type: "tool_result", tool_use_id: content[0].id, content: words(9000) }]));
  const answer = await ask();
  expect(answer.content).toMatchObject([{ text: "Found." }]);
  expect(
    answer.usage.input_tokens + answer.usage.cache_read_input_tokens + answer.usage.cache_creation_input_tokens,
  ).toBe(world.provider.requests.at(-1).usage.input);
  expect(refusals(world.provider)).toEqual([]);
  await world.verify();
});

test('the first call of a new process reads no more of a long conversation than of a short one, under history: "new"', async () => {
  const eventsRead = async (turns) => {
    const counter = { read: 0 };
    const wrap = (stores) => {
      const read = async (...args) => {
        const records = await stores.ledger.read(...args);
        counter.read += records.length;
        return records;
      };
      return { ...stores, ledger: { ...stores.ledger, read } };
    };
    const { store, session } = await testSession({ window: 2000 }, { wrap });
    const fetch = async () => Response.json({ choices: [{ message: assistant("Yes."), finish_reason: "stop" }] });
    const turn = (current, at) => {
      const body = JSON.stringify({ model: "m", messages: [user(words(200, `turn${at}`))] });
      return ledgerFetch(current, { history: "new", fetch })(`http://127.0.0.1${CHAT}`, { method: "POST", body });
    };
    for (let at = 0; at < turns; at++) await turn(session, at);
    const reopened = await (await store.reopen()).session("s");
    counter.read = 0;
    expect((await turn(reopened, turns)).status).toBe(200);
    return counter.read;
  };
  expect(await eventsRead(150)).toBeLessThan((await eventsRead(15)) + 60);
});
