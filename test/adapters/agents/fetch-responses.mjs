// A loop of one's own over the Responses API, with a tool that is not wrapped.
import OpenAI from "openai";
import { ledgerFetch } from "runledger/fetch";
import { definition, fetchPage, openSession, streaming, TASK, url } from "./job.mjs";

const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "test", fetch: ledgerFetch(await openSession()) });
const input = [{ role: "user", content: TASK }];
const params = { model: "gpt-5.2", store: false, input, tools: [{ type: "function", ...definition }] };
for (;;) {
  const response = await (streaming
    ? client.responses.stream(params).finalResponse()
    : client.responses.create(params));
  const calls = response.output.filter(({ type }) => type === "function_call");
  if (calls.length === 0) {
    console.log(response.output_text);
    break;
  }
  input.push(...response.output);
  for (const { call_id, arguments: text } of calls)
    input.push({ type: "function_call_output", call_id, output: fetchPage(JSON.parse(text)) });
}
