import { RunContext } from "@openai/agents";
import { expect, test } from "vitest";
import { ledgerTools } from "../../packages/adapters/src/openai-agents/index.ts";
import { eventsOf, gate, png } from "../support/harness.ts";
import { calling, inTurn, setUp } from "./openai-agents-support.ts";

test.each([false, true])("a failed ledger write stops the run before the next tool (streaming: %s)", async (stream) => {
  let full = false;
  const wrap = (stores) => ({
    ...stores,
    ledger: new Proxy(stores.ledger, {
      get: (store, name) =>
        name === "append" && full ? () => Promise.reject(new Error("disk full")) : store[name].bind(store),
    }),
  });
  const runs = [];
  const execute = ({ n }) => {
    full = true;
    return String(runs.push(n));
  };
  const { go, provider } = await setUp({
    stream,
    store: { wrap },
    work: { execute },
    script: inTurn(calling(1), calling(2)),
  });
  await expect(go("Go.")).rejects.toThrow("disk full");
  full = false;
  expect([runs, provider.requests.length]).toEqual([[1], 1]);
});

test.each([undefined, null])(
  "a tool's exception behaves as it does unwrapped (errorFunction: %s)",
  async (errorFunction) => {
    const script = ({ lastResults }) => (lastResults.length > 0 ? { text: lastResults[0].text } : calling(1));
    const work = { errorFunction, execute: () => Promise.reject(new Error("It broke.")) };
    const { go, agentWith, bare, plain } = await setUp({ script, work });
    const ending = (agent) => go("Go.", agent).then(({ finalOutput }) => finalOutput, String);
    const unwrapped = await ending(agentWith({ model: bare, tools: [plain] }));
    expect(unwrapped).toMatch(errorFunction === null ? "It broke." : "An error occurred");
    expect(await ending(agentWith())).toBe(unwrapped);
  },
);

test("a finished call gives its recorded result, and is not run again", async () => {
  const { go, tools, runs } = await setUp({ script: inTurn(calling(1, 1)) });
  const toolCall = (await go("Go.")).history.find(({ type }) => type === "function_call");
  expect(await tools[0].invoke(new RunContext(), toolCall.arguments, { toolCall })).toBe("result 1");
  expect(runs).toEqual([1, 1]);
});

test("a tool that times out is aborted, and the model is told that its outcome is unknown", async () => {
  let given = {};
  const execute = (_input, _context, details) => {
    given = details;
    return gate().opened;
  };
  const { go, provider } = await setUp({ script: inTurn(calling(1)), work: { execute }, guard: { timeoutMs: 20 } });
  await go("Go.");
  expect(given).toMatchObject({
    signal: { aborted: true },
    idempotencyKey: expect.any(String),
    toolCall: { name: "work" },
  });
  expect(provider.requests[1].lastResults[0].text).toContain("outcome is unknown");
});

test("a call that needs approval interrupts the run, and runs only if it is approved", async () => {
  const { go, agentWith, runs, session, provider } = await setUp({
    script: inTurn(calling(1, 2)),
    guard: { approval: true },
  });
  const agent = agentWith();
  const { interruptions, state } = await go("Go.", agent);
  expect(runs).toEqual([]);
  state.approve(interruptions[0]);
  state.reject(interruptions[1], { message: "Not this one." });
  await go(state, agent);
  expect(runs).toEqual([1]);
  expect(provider.requests[1].lastResults.map(({ text }) => text)).toEqual(["result 1", "Not this one."]);
  expect(await eventsOf(session, "approval.resolved")).toMatchObject([
    { actor: "reviewer", payload: { approved: true, via: "openai-agents" } },
    { actor: "reviewer", payload: { approved: false, via: "openai-agents", reason: "Not this one." } },
  ]);
  expect((await eventsOf(session, "tool.finished")).map(({ payload }) => [payload.outcome, payload.settled])).toEqual([
    ["ok", undefined],
    ["not-run", true],
  ]);
});

test("an image that a tool returns is recorded and sent as an image", async () => {
  const { data } = png(8, 8);
  const execute = () => [
    { type: "text", text: "Here." },
    { type: "image", image: { data, mediaType: "image/png" } },
  ];
  const { go, provider, session } = await setUp({ script: inTurn(calling(1)), work: { execute } });
  await go("Go.");
  const [{ payload }] = await eventsOf(session, "tool.finished");
  expect(payload.content).toMatchObject([{ text: "Here." }, { type: "media", mediaType: "image/png" }]);
  expect(provider.requests[1].body.input.at(-1).output[1].image_url).toBe(
    `data:image/png;base64,${data.toString("base64")}`,
  );
});

test("options for a tool that is not there are refused", async () => {
  const { session, plain } = await setUp();
  expect(() => ledgerTools(session, [plain], { wrok: {} })).toThrow(/"wrok", but no such/);
});
