// Anthropic's own tool runner, with thinking and a guarded tool.
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { guardTool, ledgerFetch } from "runledger/fetch";
import { definition, fetchPage, openSession, streaming, TASK, url } from "./job.mjs";

const session = await openSession();
const client = new Anthropic({ baseURL: url, apiKey: "test", fetch: ledgerFetch(session) });
const { name, description, parameters: inputSchema } = definition;
const message = await client.beta.messages.toolRunner({
  model: "claude-opus-5-5",
  max_tokens: 2000,
  thinking: { type: "adaptive" },
  thread: false,
  stream: streaming,
  messages: [{ role: "user", content: TASK }],
  tools: [betaTool({ name, description, inputSchema, run: guardTool(session, name, fetchPage) })],
});
console.log(message.content.map(({ text }) => text ?? "").join("\n"));
