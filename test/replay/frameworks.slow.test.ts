import { createOpenAI } from "@ai-sdk/openai";
import { ChatOpenAI } from "@langchain/openai";
import * as agents from "@openai/agents";
import * as forAi from "@runledger/adapters/ai";
import * as forLangChain from "@runledger/adapters/langchain";
import * as forAgents from "@runledger/adapters/openai-agents";
import { replaySession } from "@runledger/replay";
import * as ai from "ai";
import { createAgent, createMiddleware, tool } from "langchain";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { failureOf, world } from "./support.ts";

/** Each runs the shop's two tools, both guarded. `mask` changes a result on its way to the model, as middleware would. */
const FRAMEWORKS = {
  async "the AI SDK"(session, baseURL, { system, schema, tools, mask }) {
    const model = createOpenAI({ baseURL, apiKey: "test" }).chat("gpt-5.2");
    const declared = tools.map(([name, execute]) => [name, ai.tool({ inputSchema: ai.jsonSchema(schema), execute })]);
    const { text } = await ai.generateText({
      model: ai.wrapLanguageModel({ model, middleware: forAi.ledgerMiddleware(session) }),
      tools: forAi.ledgerTools(session, Object.fromEntries(declared)),
      prepareStep: ({ messages }) => ({ messages: JSON.parse(mask(JSON.stringify(messages))) }),
      ...{ system, prompt: "Refund order 7.", stopWhen: ai.stepCountIs(9) },
    });
    return text;
  },
  async "OpenAI Agents"(session, baseURL, { system, schema, tools, mask }) {
    const model = new agents.OpenAIResponsesModel(new OpenAI({ baseURL, apiKey: "test" }), "gpt-5.2");
    const declared = tools.map(([name, execute]) =>
      agents.tool({ name, description: name, parameters: schema, execute }),
    );
    const agent = new agents.Agent({
      name: "Clerk",
      instructions: system,
      model: forAgents.ledgerModel(session, model),
      tools: forAgents.ledgerTools(session, declared),
    });
    const callModelInputFilter = ({ modelData }) => JSON.parse(mask(JSON.stringify(modelData)));
    return (await new agents.Runner({ tracingDisabled: true }).run(agent, "Refund order 7.", { callModelInputFilter }))
      .finalOutput;
  },
  async LangChain(session, baseURL, { system, schema, tools, mask }) {
    const masking = createMiddleware({
      name: "masking",
      async wrapToolCall(request, handler) {
        const message = await handler(request);
        return Object.assign(message, { content: mask(message.content) });
      },
    });
    const agent = createAgent({
      model: new ChatOpenAI({ model: "gpt-5.2", apiKey: "test", configuration: { baseURL } }),
      systemPrompt: system,
      tools: tools.map(([name, run]) => tool(run, { name, description: name, schema })),
      middleware: [masking, forLangChain.ledgerMiddleware(session)],
    });
    return (await agent.invoke({ messages: "Refund order 7." })).messages.at(-1).text;
  },
};

describe.each(Object.entries(FRAMEWORKS))("with %s", (_, framework) => {
  async function recorded() {
    const shop = await world();
    const results = { lookup: "Order 7 was paid.", refund: { refunded: 7 } };
    const tools = Object.entries(results).map(([name, result]) => [
      name,
      async () => shop.effects.push(name) && result,
    ]);
    const run = (session, { system = "You handle refunds.", type = "number", mask = (text) => text } = {}) => {
      const schema = {
        type: "object",
        properties: { order: { type } },
        required: ["order"],
        additionalProperties: false,
      };
      return framework(session, `${shop.provider.url}/v1`, { system, schema, tools, mask });
    };
    await run(shop.session);
    await shop.recorded();
    return { ...shop, run };
  }
  const lost = { mask: (text) => text.replace("was paid", "was lost") };

  test("a word of the prompt, a tool's schema and a result are each reported in their place", async () => {
    const shop = await recorded();
    for (const [changes, request, place, expected, got] of [
      [{ system: "You handle returns." }, 1, "the system prompt", "You handle refunds.", "You handle returns."],
      [{ type: "string" }, 1, "the tool lookup", "number", "string"],
      [lost, 2, "the result of lookup", "Order 7 was paid.", "Order 7 was lost."],
    ]) {
      const session = await replaySession(shop.session);
      await expect(shop.run(session, changes)).rejects.toThrow(`in ${place}:`);
      expect((await failureOf(session)).divergence).toMatchObject({ request, expected, got });
    }
    expect(shop.effects).toEqual([]);
    await shop.expectUntouched();
  });

  test("a live run goes on from the difference, and runs only the tools that come after it", async () => {
    const shop = await recorded();
    const session = await replaySession(shop.session, { live: true });
    expect(await shop.run(session, lost)).toBe("Refunded.");
    expect(await session.finish()).toMatchObject({ requests: 1, results: 1, fork: { session: "s-live-1" } });
    expect(shop.provider.requests.slice(3).map(({ text }) => text.includes("was lost"))).toEqual([true, true]);
    expect(shop.effects).toEqual(["refund"]);
    expect((await shop.store.ledger.verify(undefined, { requests: true })).findings).toEqual([]);
  });
});
