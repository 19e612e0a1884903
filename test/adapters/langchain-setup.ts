import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { onTestFinished } from "vitest";
import { ledgerMiddleware } from "../../packages/adapters/src/langchain/index.ts";
import { startProvider } from "../provider/index.ts";
import { inTurn } from "../support/driver.ts";
import { testSession } from "../support/harness.ts";

// With tracing on, LangChain would send each run to its maker's service.
for (const name of Object.keys(process.env)) if (/^LANG(SMITH|CHAIN)_/.test(name)) delete process.env[name];

export { langGraph } from "./agents/langgraph.mjs";

export const APIS = ["anthropic", "chat", "responses"];

export function chatModel(api, url, fields = {}) {
  const common = { apiKey: "test-key", ...fields };
  if (api === "anthropic") {
    const thinking = { type: "adaptive" } as const;
    return new ChatAnthropic({ model: "claude-opus-5-5", anthropicApiUrl: url, maxTokens: 2048, thinking, ...common });
  }
  const configuration = { baseURL: `${url}/v1` };
  return new ChatOpenAI({ model: "gpt-5", configuration, useResponsesApi: api === "responses", ...common });
}

export const MODES = APIS.flatMap((api) => [false, true, "events"].map((streams) => ({ api, streams })));

/** With or without the ledger, LangChain's event stream sends Responses its reasoning back under an empty id. */
export function repliesFor(replies, { api, streams }) {
  return api === "responses" && streams === "events"
    ? replies.map((reply) => ({ ...reply, thinking: false }))
    : replies;
}

export const PAY = { calls: [{ name: "pay", input: { euros: 5 } }] };

export const payTool = (run) =>
  tool(run, {
    name: "pay",
    description: "Pays.",
    schema: { type: "object", properties: { euros: { type: "number" } } },
  });

export const plainTool = (name, run) =>
  tool(run, { name, description: "Works.", schema: { type: "object", properties: {} } });

/** Ids and signatures differ from one provider to the next. The provider itself checks that they are its own. */
export function comparable(body) {
  return JSON.parse(JSON.stringify(body).replace(/_\d+x\d{6}/g, ""), (key, value) =>
    /^(signature|data|encrypted_content)$/.test(key) && !value.startsWith("iVBOR") ? "signed" : value,
  );
}

/** An agent with one tool, whose model gives `replies` in turn. Setting `disk.full` makes the ledger's writes fail. */
export async function setUp(replies, more = {}) {
  const {
    api = "anthropic",
    streams,
    pay = () => "paid",
    limits,
    fields,
    options,
    settings,
    before = [],
    after = [],
    ...agentOptions
  } = Object(more);
  const disk = { full: false };
  const wrap = (stores) => ({
    ...stores,
    ledger: {
      ...stores.ledger,
      append: (...args) => (disk.full ? Promise.reject(new Error("disk full")) : stores.ledger.append(...args)),
    },
  });
  const { store, session } = await testSession(settings, { wrap });
  const provider = await startProvider({
    binding: true,
    script: inTurn(...repliesFor(replies, { api, streams })),
    ...limits,
  });
  onTestFinished(() => provider.close());
  const agent = createAgent({
    model: chatModel(api, provider.url, fields),
    tools: [payTool(pay)],
    middleware: [...before, ledgerMiddleware(session, { retry: { delayMs: 1 }, ...options }), ...after],
    ...agentOptions,
  });
  return { store, session, provider, agent, disk };
}

/** Runs an agent, and gives the messages of its state and those that it streamed. */
export async function run(agent, messages, streams: unknown = false, config = {}) {
  if (!streams) return { messages: (await agent.invoke({ messages }, config)).messages, chunks: [] };
  const result = { messages: [], chunks: [] };
  if (streams === "events") {
    const stream = await agent.streamEvents({ messages }, { ...config, version: "v3" });
    // A failure comes up in the loop too.
    stream.output.catch(() => {});
    for await (const { method, params } of stream)
      if (method === "messages")
        result.chunks.push({ ...params.data, type: "ai", text: params.data.delta?.text ?? "" });
    return { ...result, messages: (await stream.output).messages };
  }
  for await (const [mode, data] of await agent.stream(
    { messages },
    { ...config, streamMode: ["messages", "values"] },
  )) {
    if (mode === "values") result.messages = data.messages;
    else result.chunks.push(data[0]);
  }
  return result;
}
