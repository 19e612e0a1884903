import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { ledgerMiddleware } from "runledger/langchain";
import { definition, fetchPage, guard, openSession, streaming, TASK, url, waitForReviewer } from "./job.mjs";
import { langGraph } from "./langgraph.mjs";

const model =
  process.env.API === "anthropic"
    ? new ChatAnthropic({
        model: "claude-opus-5-5",
        apiKey: "test",
        anthropicApiUrl: url,
        maxTokens: 2048,
        thinking: { type: "adaptive" },
      })
    : new ChatOpenAI({
        model: "gpt-5",
        apiKey: "test",
        configuration: { baseURL: `${url}/v1` },
        useResponsesApi: process.env.API === "responses",
      });
const { name, description, parameters: schema } = definition;
const agent = createAgent({
  model,
  tools: [tool(fetchPage, { name, description, schema })],
  middleware: [ledgerMiddleware(await openSession(), { tools: { [name]: guard } })],
  checkpointer: guard.approval ? new (await langGraph()).MemorySaver() : undefined,
});

const input = { messages: [{ role: "user", content: TASK }] };
if (streaming) {
  for await (const [message] of await agent.stream(input, { recursionLimit: 200, streamMode: "messages" })) {
    if (message.type === "ai") process.stdout.write(message.text);
  }
} else {
  const state = await agent.invoke(input, { recursionLimit: 200, configurable: { thread_id: "t" } });
  if (state.__interrupt__) await waitForReviewer();
  console.log(state.messages.at(-1).text);
}
