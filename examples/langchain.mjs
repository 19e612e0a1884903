// A LangChain agent on a ledger. Run it again with another question, and it carries the conversation on.
import { ChatAnthropic } from "@langchain/anthropic";
import { createAgent, tool } from "langchain";
import { openLedger } from "runledger";
import { ledgerMiddleware } from "runledger/langchain";

if (!process.env.ANTHROPIC_API_KEY) {
  console.error("Set ANTHROPIC_API_KEY to run this example.");
  process.exit(1);
}

const ledger = await openLedger(process.env.RUNLEDGER_STORE ?? "./.runledger");
const session = await ledger.session("langchain-example");

const clock = tool(() => new Date().toISOString(), {
  name: "clock",
  description: "Gives the current time.",
  schema: { type: "object", properties: {} },
});
const agent = createAgent({
  model: new ChatAnthropic({ model: "claude-sonnet-4-5" }),
  tools: [clock],
  middleware: [ledgerMiddleware(session, { history: "new", tools: { clock: { repeatable: true } } })],
});

const { messages } = await agent.invoke({ messages: process.argv[2] ?? "What time is it?" });
console.log(messages.at(-1)?.text);
await ledger.close();
