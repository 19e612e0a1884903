import { Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, run, setTracingDisabled, tool } from "@openai/agents";
import { spokenText } from "@runledger/events";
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

/** A run's options that rewrite the text of each result before the model sees it. */
export function mapResults(rewrite) {
  const edit = (item) =>
    item.output?.text ? { ...item, output: { type: "text", text: rewrite(item.output.text) } } : item;
  return { callModelInputFilter: ({ modelData }) => ({ ...modelData, input: modelData.input.map(edit) }) };
}

/** A handoff's filter that leaves only the run's input. */
export const withoutSteps = (data) => ({ ...data, preHandoffItems: [], newItems: [] });

/** The texts of a session's messages. */
export async function conversationOf(session) {
  const texts = [];
  for await (const { payload } of session.messages()) texts.push(spokenText(payload.content));
  return texts.filter(Boolean);
}

/** A session, the strict provider, and an agent with one guarded tool, whose inputs `runs` lists. */
export async function setUp({
  api = "responses",
  stream = false,
  store = {},
  work = {},
  guard = {},
  wrapped = true,
  instructions = "Be brief.",
  history,
  ...options
} = {}) {
  const provider = await startProvider(options);
  onTestFinished(() => provider.close());
  const opened = await testSession({}, store);
  const { session } = opened;
  const client = new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "test" });
  const bare = new (api === "chat" ? OpenAIChatCompletionsModel : OpenAIResponsesModel)(client, "gpt-5");
  const withLedger = ledgerModel(session, bare, {
    history,
    model: api === "chat" ? "gpt-5" : undefined,
    retry: { delayMs: 1, attempts: 3 },
  });
  const model = wrapped ? withLedger : bare;
  const runs = [];
  const execute = ({ n }) => `result ${runs.push(n) && n}`;
  const plain = tool({
    name: "work",
    description: "Works.",
    parameters: z.object({ n: z.number() }),
    execute,
    ...work,
  });
  const guarded = (list, byName) => (wrapped ? ledgerTools(session, list, byName) : list);
  const tools = guarded([plain], { work: guard });
  const agentWith = (config = {}) => new Agent({ name: "a", instructions, model, tools, ...config });
  const events = [];
  const go = async (input, agent = agentWith(), more = {}) => {
    if (!stream) return run(agent, input, more);
    const result = await run(agent, input, { ...more, stream: true });
    for await (const event of result) events.push(event);
    await result.completed;
    return result;
  };
  /** Where the latest answer is. A streamed run keeps an answer's `providerData` only in its event. */
  const positionOf = ({ rawResponses }) =>
    (stream ? events.findLast(({ data }) => data?.type === "response_done").data.response : rawResponses.at(-1))
      .providerData.runledger;
  return { ...opened, positionOf, provider, bare, model, plain, tools, runs, events, agentWith, go, guard: guarded };
}
