// A user's agent: one tool, and a scripted model behind the fetch adapter and `callModel`.
import { ok } from "node:assert/strict";
import { openLedger } from "runledger";
import { ledgerFetch } from "runledger/fetch";

const reply = (message: object) => ({ choices: [{ message: { role: "assistant", ...message } }] });
const ADD = { id: "call_1", type: "function", function: { name: "add", arguments: "[2,3]" } };

const ledger = await openLedger("./.runledger");
const session = await ledger.session("agent", { window: 32_000 });
await session.append([{ type: "user.message", payload: { content: "Add 2 and 3." } }]);

const { calls } = await session.callModel("openai-chat", async () => reply({ tool_calls: [ADD] }), {
  params: { model: "scripted" },
});
for (const call of calls) await session.runTool(call, () => "5");

const { body } = await session.context("openai-chat");
const provider: typeof fetch = async (url, init) => {
  const { messages } = JSON.parse(await new Request(url, init).text());
  return Response.json(reply({ content: `2 + 3 = ${messages.at(-1).content}` }));
};
const response = await ledgerFetch(session, { fetch: provider })("https://provider.invalid/v1/chat/completions", {
  method: "POST",
  body: JSON.stringify({ ...body, model: "scripted" }),
});
console.log(JSON.parse(await response.text()).choices[0].message.content);

ok((await ledger.verify("agent", { requests: true })).ok);
await ledger.close();
