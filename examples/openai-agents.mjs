// An OpenAI Agents SDK agent on a ledger. Run it again with another question, and it goes on with the conversation.
//   OPENAI_API_KEY=... node examples/openai-agents.mjs "What is in this folder?"
import { readdir } from "node:fs/promises";
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { openLedger } from "runledger";
import { ledgerProvider, ledgerTools } from "runledger/openai-agents";
import { z } from "zod";

if (!process.env.OPENAI_API_KEY) {
  console.error("Set OPENAI_API_KEY to run this example.");
  process.exit(1);
}
// The SDK sends its traces to OpenAI, whatever the base URL is.
if (process.env.OPENAI_BASE_URL) setTracingDisabled(true);

const listFiles = tool({
  name: "list_files",
  description: "Lists the files in the current folder.",
  parameters: z.object({}),
  execute: () => readdir("."),
});

const ledger = await openLedger(process.env.RUNLEDGER_STORE ?? "./.runledger");
const session = await ledger.session("openai-agents");
// Each run is given only the new question, so the ledger supplies the history.
const runner = new Runner({ modelProvider: ledgerProvider(session, new OpenAIProvider(), { history: "new" }) });
const tools = ledgerTools(session, [listFiles], { list_files: { repeatable: true } });
const agent = new Agent({ name: "assistant", model: "gpt-5-mini", instructions: "Answer briefly.", tools });

const result = await runner.run(agent, process.argv[2] ?? "What is in this folder?");
console.log(result.finalOutput);
await ledger.close();
