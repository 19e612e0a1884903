// An agent on the official OpenAI client. The ledger comes in through `fetch`, and the loop stays the client's.
//
//   OPENAI_API_KEY=... node examples/fetch.mjs "Which files are in this folder?"
import { readdir } from "node:fs/promises";
import OpenAI from "openai";
import { openLedger } from "runledger";
import { guardTool, ledgerFetch } from "runledger/fetch";

if (!process.env.OPENAI_API_KEY) {
  console.error("Set OPENAI_API_KEY to run this example.");
  process.exit(2);
}

const ledger = await openLedger(process.env.RUNLEDGER_STORE ?? "./.runledger");
const session = await ledger.session("fetch-example");
const client = new OpenAI({ fetch: ledgerFetch(session) });

const listFiles = {
  name: "list_files",
  description: "Lists the files in the current folder.",
  parameters: { type: "object", properties: {} },
  function: guardTool(session, "list_files", () => readdir(".")),
};
const runner = client.chat.completions.runTools({
  model: process.env.OPENAI_MODEL ?? "gpt-5.2",
  messages: [{ role: "user", content: process.argv[2] ?? "Which files are in this folder?" }],
  tools: [{ type: "function", function: listFiles }],
});
console.log(await runner.finalContent());
await ledger.close();
