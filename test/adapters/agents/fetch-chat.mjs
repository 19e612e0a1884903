// OpenAI's own tool runner over Chat Completions, with a guarded tool.
import OpenAI from "openai";
import { guardTool, ledgerFetch } from "runledger/fetch";
import { definition, fetchPage, guard, openSession, streaming, TASK, url } from "./job.mjs";

const session = await openSession();
const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "test", fetch: ledgerFetch(session) });
const tool = { ...definition, parse: JSON.parse, function: guardTool(session, definition.name, fetchPage, guard) };
const runner = client.chat.completions.runTools(
  {
    model: "gpt-5.2",
    stream: streaming,
    messages: [{ role: "user", content: TASK }],
    tools: [{ type: "function", function: tool }],
  },
  { maxChatCompletions: 100 },
);
console.log(await runner.finalContent());
