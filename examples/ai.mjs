// An AI SDK agent whose history is in a ledger. Run it again with another question, and it remembers the first.
//   ANTHROPIC_API_KEY=... node examples/ai.mjs "Which files are here?"
import { readdir } from "node:fs/promises";
import { anthropic } from "@ai-sdk/anthropic";
import { generateText, stepCountIs, tool, wrapLanguageModel } from "ai";
import { openLedger } from "runledger";
import { ledgerMiddleware, ledgerTools } from "runledger/ai";
import * as z from "zod";

if (!process.env.ANTHROPIC_API_KEY) {
  console.error("Set ANTHROPIC_API_KEY to run this example.");
  process.exit(2);
}

const listFiles = tool({
  description: "Lists the files in the current folder.",
  inputSchema: z.object({}),
  execute: () => readdir("."),
});

const ledger = await openLedger(process.env.RUNLEDGER_STORE ?? "./.runledger");
const session = await ledger.session("ai-example");
// This program sends only the new question, so the ledger supplies the history.
const middleware = ledgerMiddleware(session, { history: "new" });
const { text } = await generateText({
  model: wrapLanguageModel({ model: anthropic("claude-sonnet-4-5"), middleware }),
  tools: ledgerTools(session, { listFiles }, { listFiles: { repeatable: true } }),
  stopWhen: stepCountIs(20),
  prompt: process.argv[2] ?? "Which files are here?",
});
console.log(text);
await ledger.close();
