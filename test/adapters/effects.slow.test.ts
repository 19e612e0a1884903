// What every guarded tool promises, through each adapter.
import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PARAMS } from "../support/driver.ts";
import { eventsOf } from "../support/harness.ts";
import { agent } from "./ai-support.ts";
import { callerWorld, result, toolsOf, user } from "./caller.ts";
import { fetchWorld, parameters } from "./fetch-clients.ts";
import * as langchain from "./langchain-setup.ts";
import * as agents from "./openai-agents-support.ts";

const ID = "1234567890123456789";
const PAY = { calls: [{ name: "pay", input: { n: 77777 } }] };
const PAID = { text: "Paid." };

/** Each gives a session, its provider, and a way to run a whole turn whose model gives `replies`. */
const ADAPTERS = {
  async fetch(replies, pay, { history, guard }, more = { thread: false }) {
    const { anthropic, session, provider } = await fetchWorld(replies, { history });
    const tools = [
      { name: "pay", input_schema: parameters, parse: (input) => input, run: guardTool(session, "pay", pay, guard) },
    ];
    const ask = (content) =>
      anthropic.beta.messages
        .toolRunner({ ...PARAMS.anthropic, ...more, messages: [{ role: "user", content }], tools } as never)
        .runUntilDone();
    return { session, provider, ask };
  },
  async "AI SDK"(replies, pay, { history, guard }) {
    const { session, provider, generate, tools } = await agent(6, replies, { history });
    return { session, provider, ask: (prompt) => generate({ prompt, tools: tools({ pay }, { pay: guard }) }) };
  },
  async "OpenAI Agents"(replies, execute, { history, guard }) {
    const {
      session,
      provider,
      go,
      agentWith,
      plain,
      guard: wrap,
    } = await agents.setUp({
      script: agents.inTurn(...replies),
      history,
      work: { name: "work", execute },
    });
    const tools = wrap([{ ...plain, name: "pay" }], { pay: guard });
    return { session, provider, ask: (prompt) => go(prompt, agentWith({ tools })) };
  },
  async LangChain(replies, pay, { history, guard }) {
    const made = await langchain.setUp(replies, { pay, options: { history, tools: { pay: guard } } });
    return { ...made, ask: (prompt) => langchain.run(made.agent, prompt) };
  },
};

function payments() {
  const inputs = [];
  return { inputs, pay: (input) => `payment ${inputs.push(input)}` };
}

describe.each(Object.entries(ADAPTERS))("%s", (_, setUp) => {
  test.each(["full", "new"])("a finished turn that is sent again does not pay again (history: %s)", async (history) => {
    const { inputs, pay } = payments();
    let isFresh = false;
    const guard = { rerun: () => isFresh };
    const { ask, provider, session } = await setUp(Array(5).fill([PAY, PAID]).flat(), pay, { history, guard });
    const told = async (prompt) => (await ask(prompt)) && provider.requests.at(-1).lastResults[0].text;
    for (let times = 0; times < 3; times++) expect(await told("Pay.")).toBe("payment 1");
    expect((await eventsOf(session, "tool.finished")).map(({ payload }) => "reused" in payload)).toEqual([
      false,
      true,
      true,
    ]);
    isFresh = true;
    expect(await told("Pay.")).toBe("payment 2");
    isFresh = false;
    expect(await told("Pay once more.")).toBe("payment 3");
    expect(inputs).toHaveLength(3);
  });

  test("a tool does not run with a rounded id", async () => {
    const { inputs, pay } = payments();
    // The provider's own JSON has no such number, so it is put in on the way.
    const real = globalThis.fetch;
    vi.stubGlobal("fetch", async (url, init) => {
      const response = await real(url, init);
      const headers = { "content-type": response.headers.get("content-type") };
      return new Response((await response.text()).replace("77777", ID), { status: response.status, headers });
    });
    onTestFinished(() => void vi.unstubAllGlobals());
    const { ask, provider } = await setUp([PAY], pay, { history: "full", guard: {} });
    await ask("Pay.");
    expect(inputs).toEqual([]);
    expect(provider.requests[1].lastResults[0].text).toContain("too large or too precise");
  });
});

/** One turn of a caller's own loop. It adds to `history`, and gives what the tool gave. */
async function turn(world, history, pay, more = {}) {
  const settings = { tools: toolsOf("pay"), ...more };
  const step = await world.chat(history, settings);
  const [call] = step.tool_calls;
  const output = await guardTool(world.session, "pay", pay)(JSON.parse(call.function.arguments), call);
  history.push(step, result(call, output));
  history.push(await world.chat(history, settings));
  return output;
}

test("a caller's regeneration reuses a result, and its edit and its next turn do not", async () => {
  const { pay } = payments();
  const world = await callerWorld(Array(6).fill([PAY, PAID]).flat());
  const history = [user("Pay.")];
  await turn(world, history, pay);
  expect(await turn(world, [...history, user("Pay.")], pay)).toBe("payment 2");
  await world.restart();
  expect(await turn(world, [...history, user("Pay.")], pay)).toBe("payment 2");
  expect(await turn(world, [...history, user("Pay it.")], pay)).toBe("payment 3");
  expect(await turn(world, [...history, user("Pay.")], pay)).toBe("payment 2");
  expect(await turn(world, [user("Pay.")], pay)).toBe("payment 1");
  await world.verify();
});

test("under new history, a new request id makes the same words a new turn", async () => {
  const { pay } = payments();
  const world = await callerWorld([PAY, PAID, PAY, PAID], { history: "new" });
  const ask = (id) => turn(world, [user("Next.")], pay, { headers: { "runledger-request-id": id } });
  expect([await ask("a"), await ask("b")]).toEqual(["payment 1", "payment 2"]);
});

test("a turn of requests that cannot be fitted does not pay again either", async () => {
  const { pay } = payments();
  const world = await callerWorld(Array(3).fill([PAY, PAID]).flat());
  const ask = (prompt) => turn(world, [user(prompt)], pay, { n: 2 });
  expect([await ask("Pay."), await ask("Pay."), await ask("More.")]).toEqual(["payment 1", "payment 1", "payment 2"]);
  expect((await eventsOf(world.session, "model.requested"))[0].payload.unfitted).toBeDefined();
});

test.each([
  ["text", (text) => text, true],
  ["a bigint", () => ({ n: BigInt(ID) }), true],
  ["rounded text", (text) => JSON.stringify(JSON.parse(text)), false],
])("a guarded tool runs with a long id if its caller has kept the digits: %s", async (_, parse, runs) => {
  const lengthen = async (url, init) => {
    const text = await (await fetch(url, init)).text();
    return new Response(text.replace("77777", ID), { headers: { "content-type": "application/json" } });
  };
  const world = await callerWorld([PAY], { fetch: lengthen });
  const [call] = (await world.chat([user("Pay.")], { tools: toolsOf("pay") })).tool_calls;
  const output = await guardTool(world.session, "pay", () => "paid")(parse(call.function.arguments), call);
  expect(output === "paid").toBe(runs);
});

test("the input that a guarded tool really gets is recorded, redacted, where it is not the model's", async () => {
  const world = await callerWorld([{ calls: [...PAY.calls, ...PAY.calls] }]);
  const redact = (text) => text.replace("4242", "****");
  const session = await (await world.store.open({ redact })).session("s");
  const through = ledgerFetch(session);
  const calls = (await world.chat([user("Pay.")], { tools: toolsOf("pay"), through })).tool_calls;
  const pay = guardTool(session, "pay", () => "paid");
  await pay({ n: 77777 }, calls[0]);
  await pay({ n: 10, card: "4242" }, calls[1]);
  const inputs = async () => (await eventsOf(session, "tool.started")).map(({ payload }) => payload.input);
  expect(await inputs()).toEqual([undefined, '{"n":10,"card":"****"}']);
  await world.store.ledger.erase("s", (await eventsOf(session, "model.responded"))[0].seq);
  expect(await inputs()).toEqual([undefined, undefined]);
});

test("a call that was erased from an unfinished turn does not run again when the turn goes on", async () => {
  const { inputs, pay } = payments();
  const world = await callerWorld([PAY, PAY, PAID]);
  const [call] = (await world.chat([user("Pay.")], { tools: toolsOf("pay") })).tool_calls;
  await guardTool(world.session, "pay", pay)(JSON.parse(call.function.arguments), call);
  await world.store.ledger.erase("s", (await eventsOf(world.session, "model.responded"))[0].seq);
  await world.restart();
  expect(await turn(world, [user("Pay.")], pay)).toContain("outcome is unknown");
  expect(inputs).toHaveLength(1);
});
