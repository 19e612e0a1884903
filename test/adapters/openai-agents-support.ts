import { Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, run, setTracingDisabled, tool } from "@openai/agents";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { ledgerModel, ledgerTools } from "../../packages/adapters/src/openai-agents/index.ts";
import { startProvider } from "../provider/index.ts";
import { testSession } from "../support/harness.ts";

setTracingDisabled(true);

export const WAYS = ["responses", "chat"].flatMap((api) => [false, true].map((stream) => ({ api, stream })));

/** Gives these replies in turn, and then "Done." */
export function inTurn(...replies) {
  return () => replies.shift() ?? { text: "Done." };
}

export const calling = (...inputs) => ({ calls: inputs.map((n) => ({ name: "work", input: { n } })) });

/** A session, the strict provider, and an agent with one guarded tool, whose inputs `runs` lists. */
export async function setUp({ api = "responses", stream = false, store = {}, work = {}, guard = {}, ...options } = {}) {
  const provider = await startProvider(options);
  onTestFinished(() => provider.close());
  const opened = await testSession({}, store);
  const { session } = opened;
  const client = new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "test" });
  const bare = new (api === "chat" ? OpenAIChatCompletionsModel : OpenAIResponsesModel)(client, "gpt-5");
  const model = ledgerModel(session, bare, {
    model: api === "chat" ? "gpt-5" : undefined,
    retry: { delayMs: 1, attempts: 3 },
  });
  const runs = [];
  const execute = ({ n }) => `result ${runs.push(n) && n}`;
  const plain = tool({
    name: "work",
    description: "Works.",
    parameters: z.object({ n: z.number() }),
    execute,
    ...work,
  });
  const tools = ledgerTools(session, [plain], { work: guard });
  const agentWith = (config = {}) => new Agent({ name: "a", instructions: "Be brief.", model, tools, ...config });
  const events = [];
  const go = async (input, agent = agentWith(), more = {}) => {
    if (!stream) return run(agent, input, more);
    const result = await run(agent, input, { ...more, stream: true });
    for await (const event of result) events.push(event);
    await result.completed;
    return result;
  };
  return { ...opened, provider, bare, model, plain, tools, runs, events, agentWith, go };
}
