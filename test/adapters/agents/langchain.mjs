import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { ledgerMiddleware } from "runledger/langchain";
import { definition, fetchPage, openSession, streaming, TASK, url } from "./job.mjs";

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
  middleware: [ledgerMiddleware(await openSession())],
});

const input = { messages: [{ role: "user", content: TASK }] };
if (streaming) {
  for await (const [message] of await agent.stream(input, { recursionLimit: 200, streamMode: "messages" })) {
    if (message.type === "ai") process.stdout.write(message.text);
  }
} else {
  console.log((await agent.invoke(input, { recursionLimit: 200 })).messages.at(-1).text);
}
