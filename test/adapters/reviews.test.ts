// The frameworks' own approvals, and what they change of a call.
import { Runner, RunState } from "@openai/agents";
import { humanInTheLoopMiddleware } from "langchain";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { eventsOf } from "../support/harness.ts";
import { agent } from "./ai-support.ts";
import * as langchain from "./langchain-setup.ts";
import { calling, inTurn, setUp } from "./openai-agents-support.ts";

const payloads = async (session, ...types) => (await eventsOf(session, ...types)).map(({ payload }) => payload);
const DECLINED = { outcome: "not-run", settled: true };

describe.each([
  ["batched", "before"],
  ["per_call", "before"],
  ["per_call", "after"],
])("LangChain's human in the loop (%s, %s the ledger)", (interruptMode, place) => {
  async function decide(decision) {
    const { Command, MemorySaver } = await langchain.langGraph();
    const pay = vi.fn(({ euros }) => `paid ${euros}`);
    const made = await langchain.setUp([{ calls: [{ name: "pay", input: { euros: 1000 } }] }], {
      pay,
      tools: [langchain.payTool(pay), langchain.plainTool("refund", () => "refunded")],
      checkpointer: new MemorySaver(),
      [place]: [
        humanInTheLoopMiddleware({
          interruptMode,
          interruptOn: { pay: { allowedDecisions: ["approve", "edit", "reject", "respond"] } },
        } as never),
      ],
    });
    const config = { configurable: { thread_id: "t" } };
    await made.agent.invoke({ messages: "Pay." }, config);
    await made.agent.invoke(
      new Command({ resume: interruptMode === "batched" ? { decisions: [decision] } : decision }),
      config,
    );
    const last = async (type) => (await payloads(made.session, type)).at(-1);
    return { ...made, pay, last };
  }
  const edit = (action) => ({ type: "edit", [interruptMode === "batched" ? "editedAction" : "edited_action"]: action });

  test.each([
    ["an approval", { type: "approve" }, undefined],
    ["an edit", edit({ name: "pay", args: { euros: 10 } }), '{"euros":10}'],
  ])("%s is recorded, with the input that ran", async (_, decision, input) => {
    const { session, pay, last } = await decide(decision);
    expect(pay.mock.calls.map(([{ euros }]) => euros)).toEqual([input ? 10 : 1000]);
    expect((await last("tool.started")).input).toBe(input);
    expect(await eventsOf(session, "approval.resolved")).toMatchObject([
      { actor: "reviewer", payload: { approved: true, via: "langchain" } },
    ]);
    expect(await session.openCalls()).toEqual([]);
  });

  test.each(["reject", "respond"])("a reviewer's words are not the tool's (%s)", async (type) => {
    const { session, pay, last } = await decide({ type, message: "I paid it myself." });
    expect(pay).not.toHaveBeenCalled();
    expect(await payloads(session, "approval.resolved")).toMatchObject([{ approved: false }]);
    expect(await last("tool.finished")).toMatchObject(DECLINED);
  });

  test.runIf(interruptMode === "batched")("an edit to another tool is recorded", async () => {
    const { last } = await decide(edit({ name: "refund", args: {} }));
    expect(await last("tool.started")).toMatchObject({ name: "refund", input: "{}" });
    expect(await last("tool.finished")).toMatchObject({ name: "refund", content: "refunded" });
  });
});

describe.each([6, 7])("AI SDK %i", (major) => {
  const PAY = { name: "pay", input: { euros: 1000 } };

  test.each([false, true])("`needsApproval` is recorded with its decisions (streaming: %s)", async (streams) => {
    const { session, tools, generate, stream } = await agent(major, [{ calls: [PAY, PAY] }]);
    const all = tools({ pay: { needsApproval: true, execute: () => "paid" } });
    const first = await (streams ? stream : generate)({ tools: all });
    const asked = (await first.content).filter(({ type }) => type === "tool-approval-request");
    expect(await session.openCalls()).toMatchObject([{ state: "awaiting-approval" }, { state: "awaiting-approval" }]);
    const content = asked.map(({ approvalId }, at) => ({
      type: "tool-approval-response",
      approvalId,
      approved: at === 0,
      reason: `Reason ${at}.`,
    }));
    const messages = [{ role: "user", content: "Go." }, ...(await first.response).messages, { role: "tool", content }];
    await generate({ tools: all, messages });
    expect(await payloads(session, "approval.resolved", "tool.finished")).toMatchObject([
      { approved: true, via: "ai-sdk", reason: "Reason 0." },
      { outcome: "ok" },
      { approved: false, via: "ai-sdk", reason: "Reason 1." },
      DECLINED,
    ]);
  });

  test("the input that a schema has changed is recorded", async () => {
    const { session, tools, generate } = await agent(major, [{ calls: [PAY] }]);
    const inputSchema = z.object({ euros: z.number().transform((euros) => Math.min(euros, 10)) });
    await generate({ tools: tools({ pay: { inputSchema, execute: () => "paid" } }) });
    expect(await payloads(session, "tool.started")).toMatchObject([{ input: '{"euros":10}' }]);
  });
});

describe("OpenAI Agents", () => {
  test.each([true, async () => true])(
    "a tool's own `needsApproval` is recorded, through a saved state (%#)",
    async (needsApproval) => {
      const { go, agentWith, session } = await setUp({ script: inTurn(calling(1, 2)), work: { needsApproval } });
      const agent = agentWith();
      const saved = (await go("Go.", agent)).state.toString();
      expect(await payloads(session, "approval.requested")).toMatchObject([{ via: "openai-agents" }, {}]);
      const state = await RunState.fromString(agent, saved);
      const [first, second] = state.getInterruptions();
      state.approve(first);
      state.reject(second);
      await go(state, agent);
      expect(await payloads(session, "approval.resolved", "tool.finished")).toMatchObject([
        { approved: true },
        { outcome: "ok" },
        { approved: false },
        DECLINED,
      ]);
    },
  );

  test("a second reviewer cannot reject a call that has run", async () => {
    const { go, agentWith, provider } = await setUp({ script: inTurn(calling(1)), work: { needsApproval: true } });
    const agent = agentWith();
    const saved = (await go("Go.", agent)).state.toString();
    const decide = async (decision) => {
      const state = await RunState.fromString(agent, saved);
      state[decision](state.getInterruptions()[0]);
      return go(state, agent);
    };
    await decide("approve");
    await expect(decide("reject")).rejects.toMatchObject({ code: "conflict" });
    expect(provider.requests.at(-1).lastResults).toMatchObject([{ text: "result 1" }]);
  });

  test("`alwaysReject` leaves alone a call that has run beside the rejected one", async () => {
    const work = { needsApproval: async (_, { n }) => n === 2 };
    const { go, agentWith, session } = await setUp({ script: inTurn(calling(1, 2)), work });
    const agent = agentWith();
    const { state } = await go("Go.", agent);
    state.reject(state.getInterruptions()[0], { alwaysReject: true });
    expect((await go(state, agent)).finalOutput).toBe("Done.");
    expect(await payloads(session, "tool.finished")).toMatchObject([{ outcome: "ok" }, DECLINED]);
  });

  test("a tool that is not wrapped is recorded as an error too, under the default `errorFunction`", async () => {
    const work = { execute: () => Promise.reject(new Error("It broke.")) };
    const { go, agentWith, plain, session } = await setUp({ script: inTurn(calling(1)), work });
    await go("Go.", agentWith({ tools: [plain] }));
    expect(await payloads(session, "tool.finished")).toMatchObject([{ outcome: "error" }]);
  });

  test("the input that a schema has changed is recorded", async () => {
    const parameters = z.object({ n: z.number().overwrite((n) => Math.min(n, 10)) });
    const { go, session, runs } = await setUp({ script: inTurn(calling(1000)), work: { parameters } });
    await go("Go.");
    expect([runs, (await payloads(session, "tool.started")).at(-1).input]).toEqual([[10], '{"n":10}']);
  });

  test.each([
    [undefined, false],
    [() => "Declined.", false],
    [() => "Declined.", true],
  ])(
    "a tool that throws is recorded as an error, whatever its `errorFunction` (%#)",
    async (errorFunction, tracingDisabled) => {
      const execute = async ({ n }) => (n === 1 ? Promise.reject(new Error("It broke.")) : "Fine.");
      const script = inTurn(calling(1, 2), { text: "Done." }, calling(1, 2));
      const { agentWith, session, provider } = await setUp({ script, work: { errorFunction, execute } });
      for (let times = 0; times < 2; times++) await new Runner({ tracingDisabled }).run(agentWith(), "Go.");
      const results = (await payloads(session, "tool.finished")).map(({ call, outcome }) => `${call.index} ${outcome}`);
      expect(results.toSorted()).toEqual(["0 error", "0 error", "1 ok", "1 ok"]);
      const [first, second] = [1, 3].map((at) => provider.requests[at].lastResults.map(({ text }) => text));
      expect(second).toEqual(first);
    },
  );
});
