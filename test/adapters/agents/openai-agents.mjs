// API=responses goes through the provider wrapper, and API=chat through the model wrapper.
import { Agent, OpenAIChatCompletionsModel, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import OpenAI from "openai";
import { ledgerModel, ledgerProvider, ledgerTools } from "runledger/openai-agents";
import { definition, fetchPage, guard, openSession, streaming, TASK, url, waitForReviewer } from "./job.mjs";

setTracingDisabled(true);
const session = await openSession();
const connection = { baseURL: `${url}/v1`, apiKey: "test" };

/** The SDK's Chat model takes no headers with a request, and the scripted model tells a summary request by one. */
function markSummaries(address, init) {
  const headers = new Headers(init.headers);
  if (!JSON.parse(init.body).tools) headers.set("runledger-purpose", "summary");
  return fetch(address, { ...init, headers });
}

function chatModel() {
  const client = new OpenAI({ ...connection, fetch: markSummaries });
  return ledgerModel(session, new OpenAIChatCompletionsModel(client, "gpt-5"), { model: "gpt-5" });
}

const agent = new Agent({
  name: "reader",
  instructions: "You read manuals.",
  model: process.env.API === "chat" ? chatModel() : "gpt-5",
  tools: ledgerTools(session, [tool({ ...definition, execute: fetchPage })], { [definition.name]: guard }),
});
const runner = new Runner({ modelProvider: ledgerProvider(session, new OpenAIProvider(connection)) });
const result = await runner.run(agent, TASK, { maxTurns: 100, stream: streaming });
if (!streaming && result.interruptions.length > 0) await waitForReviewer();
if (streaming) {
  for await (const text of result.toTextStream()) process.stdout.write(text);
  await result.completed;
} else console.log(result.finalOutput);
