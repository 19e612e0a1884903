// An agent with a loop of its own. It streams, waits for approval, and goes on after a crash.
//
//   ANTHROPIC_API_KEY=... node examples/agent.mjs "Pay invoice 7."
//   runledger calls agent-example && runledger approve agent-example CALL
//   ANTHROPIC_API_KEY=... node examples/agent.mjs
import { appendFile } from "node:fs/promises";
import Anthropic from "@anthropic-ai/sdk";
import { openLedger } from "runledger";

if (!process.env.ANTHROPIC_API_KEY) {
  console.error("Set ANTHROPIC_API_KEY to run this example.");
  process.exit(2);
}

const client = new Anthropic({ maxRetries: 0 });
const ledger = await openLedger(process.env.RUNLEDGER_STORE ?? "./.runledger");
const session = await ledger.session("agent-example", {
  system: "You pay invoices.",
  tools: [{ name: "pay", parameters: { type: "object", properties: { invoice: { type: "string" } } } }],
});

async function pay({ invoice }, { idempotencyKey }) {
  await appendFile("payments.txt", `${idempotencyKey} ${invoice}\n`);
  return { paid: invoice };
}

function noSuchTool() {
  throw new Error("There is no such tool.");
}

/** Runs the calls, and says whether none of them waits for approval. */
async function runAll(calls) {
  // Every call goes through runTool, which answers those of Read itself.
  const run = (call) =>
    call.name === "pay" ? session.runTool(call, pay, { approval: true }) : session.runTool(call, noSuchTool);
  const results = await Promise.all(calls.map(run));
  return results.every(({ outcome }) => outcome !== "pending");
}

/** Whether the model has had the last word. */
async function isAnswered() {
  let last;
  for await (const message of session.messages()) last = message;
  return !last || (last.type === "model.responded" && last.payload.stopReason === "end");
}

let ready = await runAll(await session.openCalls());
if (process.argv[2]) {
  // A new message passes over any call that still waits.
  await session.append([{ type: "user.message", payload: { content: process.argv[2] } }]);
  ready = true;
}
for (let done = await isAnswered(); ready && !done; ) {
  const { calls } = await session.callModel("anthropic", (body, info) => client.messages.create(body, info), {
    params: { model: "claude-sonnet-4-5", max_tokens: 4096, stream: true },
    onEvent(event) {
      if (event.type === "content_block_delta" && event.delta.type === "text_delta")
        process.stdout.write(event.delta.text);
    },
  });
  done = calls.length === 0;
  ready = await runAll(calls);
}
console.log(ready ? "" : "A payment waits for approval.");
await ledger.close();
