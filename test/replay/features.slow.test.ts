// Each framework's own features in a replay: handoffs, guardrails, subagents and approvals.
import { createOpenAI } from "@ai-sdk/openai";
import { ChatOpenAI } from "@langchain/openai";
import * as agents from "@openai/agents";
import * as forAi from "@runledger/adapters/ai";
import { ledgerFetch } from "@runledger/adapters/fetch";
import * as forLangChain from "@runledger/adapters/langchain";
import * as forAgents from "@runledger/adapters/openai-agents";
import { replaySession } from "@runledger/replay";
import * as ai from "ai";
import { createAgent, humanInTheLoopMiddleware, summarizationMiddleware, tool } from "langchain";
import OpenAI from "openai";
import { expect, test } from "vitest";
import * as z from "zod";
import { langGraph } from "../adapters/langchain-setup.ts";
import { png } from "../support/harness.ts";
import { failureOf, world } from "./support.ts";

const { Command, MemorySaver } = await langGraph();
agents.setTracingDisabled(true);
/** Calls the first tool that it is offered, once. */
const first = ({ toolNames, lastResults }) => {
  const name = toolNames.find((each) => each !== "Read");
  if (!name || lastResults.some((r) => !r.text.includes("assistant"))) return { text: "Done." };
  return {
    calls: [
      { name, input: name === "helper" ? { input: "Check it" } : name.startsWith("transfer") ? {} : { order: 7 } },
    ],
  };
};
/** Records `run`, and expects the same of its replay. */
async function same(run, script = first) {
  const shop = await world({ script });
  const go = (session, changes = {}) =>
    run(session, {
      url: `${shop.provider.url}/v1`,
      effect: (v = "paid") => shop.effects.push("effect") && v,
      ...changes,
    });
  const seen = await go(shop.session);
  await shop.recorded();
  const session = await replaySession(shop.session);
  expect(await go(session)).toEqual(seen);
  await session.finish();
  expect(shop.effects).toEqual([]);
  await shop.expectUntouched();
  return { shop, go };
}
const order = z.object({ order: z.number() });
const modelOn = (session, url) =>
  forAgents.ledgerModel(
    session,
    new agents.OpenAIResponsesModel(new OpenAI({ baseURL: url, apiKey: "test" }), "gpt-5.2"),
  );
const refundOf = (effect, more) =>
  agents.tool({ name: "refund", description: "r", parameters: order, execute: () => effect(), ...more });

test.each([false, true])("Agents: handoff and guardrail, streamed: %s", async (stream) => {
  const { shop, go } = await same(async (session, { url, effect, words = "Bill." }) => {
    const model = modelOn(session, url);
    const billing = new agents.Agent({
      name: "Billing",
      instructions: words,
      model,
      tools: forAgents.ledgerTools(session, [refundOf(effect)]),
    });
    const checker = new agents.Agent({ name: "Check", instructions: "Safe?", model });
    const inputGuardrails = [
      {
        name: "g",
        execute: async ({ input }) => ({
          tripwireTriggered: false,
          outputInfo: (await agents.run(checker, input)).finalOutput,
        }),
      },
    ];
    const result = await agents.run(
      new agents.Agent({ name: "Triage", instructions: "Route.", model, handoffs: [billing], inputGuardrails }),
      "Refund",
      { stream },
    );
    if (stream) {
      for await (const _ of result);
      await result.completed;
    }
    return result.finalOutput;
  });
  const live = await replaySession(shop.session, { live: true });
  await go(live, { words: "Bill well." });
  expect([shop.effects.length, await live.threads()]).toEqual([1, await shop.session.threads()]);
});

test.each([false, true])("Agents: an agent as a tool, guarded: %s", (guard) =>
  same(async (session, { url, effect }) => {
    const model = modelOn(session, url);
    const sub = new agents.Agent({
      name: "Sub",
      instructions: "Help.",
      model,
      tools: forAgents.ledgerTools(session, [refundOf(effect)]),
    }).asTool({ toolName: "helper", toolDescription: "h" });
    return (
      await agents.run(
        new agents.Agent({
          name: "Main",
          instructions: "Lead.",
          model,
          tools: guard ? forAgents.ledgerTools(session, [sub]) : [sub],
        }),
        "Go",
      )
    ).finalOutput;
  }),
);

test.each([
  ["own", true],
  ["own", false],
  ["ours", true],
  ["ours", false],
])("Agents: %s approval, approved: %s", async (whose, approves) => {
  const { shop, go } = await same(async (session, { url, effect, flips }) => {
    const tools = forAgents.ledgerTools(
      session,
      [refundOf(effect, { needsApproval: whose === "own" })],
      whose === "ours" ? { refund: { approval: true } } : {},
    );
    const agent = new agents.Agent({ name: "A", instructions: "Do.", model: modelOn(session, url), tools });
    const paused = await agents.run(agent, "Go");
    const state = await agents.RunState.fromString(agent, paused.state.toString());
    for (const each of state.getInterruptions()) state[approves !== !!flips ? "approve" : "reject"](each);
    return [paused.interruptions.length, (await agents.run(agent, state)).finalOutput];
  });
  const session = await replaySession(shop.session);
  await failureOf(session, go(session, { flips: true }));
  expect(shop.effects).toEqual([]);
});

test("Agents: a tool's object reaches toolUseBehavior as it did", () =>
  same(async (session, { url, effect }) => {
    const tools = forAgents.ledgerTools(session, [refundOf(() => effect({ paid: true }))]);
    const toolUseBehavior = (_, [{ output }]) =>
      output.paid ? { isFinalOutput: true, finalOutput: "Paid." } : { isFinalOutput: false };
    return (
      await agents.run(new agents.Agent({ name: "A", model: modelOn(session, url), tools, toolUseBehavior }), "Go")
    ).finalOutput;
  }));

const aiModel = (session, url) =>
  ai.wrapLanguageModel({
    model: createOpenAI({ baseURL: url, apiKey: "test" })("gpt-5.2"),
    middleware: forAi.ledgerMiddleware(session),
  });
test.each([true, false])("AI SDK: streamText with toModelOutput and an approval: %s", (approved) =>
  same(
    async (session, { url, effect }) => {
      const toModelOutput = ({ output }) => ({
        type: "content",
        value: [
          { type: "text", text: output.note },
          { type: "image-data", mediaType: "image/png", data: png(8, 8).data.toString("base64") },
        ],
      });
      const tools = forAi.ledgerTools(session, {
        refund: ai.tool({
          inputSchema: order,
          needsApproval: true,
          execute: () => effect({ note: "paid" }),
          toModelOutput,
        }),
      });
      const messages = [{ role: "user", content: "Go" }];
      const turn = async () => {
        let failed = null;
        const r = ai.streamText({
          model: aiModel(session, url),
          tools,
          messages,
          stopWhen: ai.stepCountIs(5),
          providerOptions: { openai: { store: false } },
          onError: ({ error }) => {
            failed = error;
          },
        });
        await r.consumeStream();
        if (failed) throw failed;
        messages.push(...(await r.response).messages);
        return r;
      };
      const asks = (await (await turn()).content).filter(({ type }) => type === "tool-approval-request");
      messages.push({
        role: "tool",
        content: asks.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved })),
      });
      await turn();
      messages.push({ role: "user", content: "Thanks" });
      return (await turn()).text;
    },
    (r) => (r.text.includes("Thanks") ? { text: "Bye." } : first(r)),
  ),
);

test.each(["throws", "generator", "parallel"])("AI SDK: a tool that %s", (how) =>
  same(
    async (session, { url, effect }) => {
      let n = 0;
      const execute = {
        throws: () => {
          effect();
          throw new TypeError("bad");
        },
        async *generator() {
          yield "wait";
          yield effect();
        },
        parallel: async () => effect(`n${++n}`),
      }[how];
      return (
        await ai.generateText({
          model: aiModel(session, url),
          tools: forAi.ledgerTools(session, { refund: ai.tool({ inputSchema: order, execute }) }),
          prompt: "Go",
          stopWhen: ai.stepCountIs(5),
        })
      ).text;
    },
    (r) => {
      const reply = first(r);
      return reply.calls ? { calls: [...reply.calls, ...reply.calls] } : reply;
    },
  ),
);

const chat = (url, fetch) =>
  new ChatOpenAI({ model: "gpt-5.2", apiKey: "test", maxRetries: 0, configuration: { baseURL: url, fetch } });
const config = { configurable: { thread_id: "t" } };
const lcRefund = (run, more) => tool(run, { name: "refund", description: "r", schema: order, ...more });

test("LangChain: a subagent in a tool", () =>
  same(async (session, { url, effect }) => {
    const sub = createAgent({
      model: chat(url),
      tools: [lcRefund(() => effect())],
      middleware: [forLangChain.ledgerMiddleware(session)],
    });
    const helper = tool(async ({ input }) => (await sub.invoke({ messages: input })).messages.at(-1).text, {
      name: "helper",
      description: "h",
      schema: z.object({ input: z.string() }),
    });
    return (
      await createAgent({
        model: chat(url),
        tools: [helper],
        middleware: [forLangChain.ledgerMiddleware(session)],
      }).invoke({ messages: "Go" })
    ).messages.at(-1).text;
  }));

test.each(["hitl", "hitl-edit", "hitl-reject"])("LangChain: pauses for %s as it did", (how) =>
  same(async (session, { url, effect }) => {
    const ours = forLangChain.ledgerMiddleware(session);
    const middleware = [humanInTheLoopMiddleware({ interruptOn: { refund: true } }), ours];
    const agent = createAgent({
      model: chat(url),
      tools: [lcRefund(() => effect())],
      middleware,
      checkpointer: new MemorySaver(),
    });
    const paused = await agent.invoke({ messages: "Go" }, config);
    const decision = {
      hitl: { type: "approve" },
      "hitl-reject": { type: "reject", message: "No." },
      "hitl-edit": { type: "edit", editedAction: { name: "refund", args: { order: 8 } } },
    }[how];
    const done = await agent.invoke(new Command({ resume: { decisions: [decision] } }), config);
    return [paused.__interrupt__?.length, done.messages.at(-1).text];
  }),
);

test("LangChain: summarizationMiddleware sends nothing if its model goes through the ledger", async () => {
  await same(
    async (session, { url }) => {
      const fetch = ledgerFetch(session, { thread: "summaries" });
      const middleware = [
        summarizationMiddleware({ model: chat(url, fetch), trigger: { messages: 4 }, keep: { messages: 1 } }),
        forLangChain.ledgerMiddleware(session),
      ];
      const agent = createAgent({ model: chat(url), tools: [], middleware, checkpointer: new MemorySaver() });
      for (const messages of ["one", "two", "three"]) await agent.invoke({ messages }, config);
    },
    () => ({ text: "Ok." }),
  );
});

test("LangChain: a tool that throws", () =>
  same(
    async (session, { url, effect }) =>
      (
        await createAgent({
          model: chat(url),
          tools: [
            lcRefund(() => {
              effect();
              throw new TypeError("bad");
            }),
          ],
          middleware: [forLangChain.ledgerMiddleware(session)],
        }).invoke({ messages: "Go" })
      ).messages.at(-1).text,
  ));
