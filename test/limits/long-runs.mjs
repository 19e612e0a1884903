// Sends long runs through sync, a provider's error, a search and a checkpoint.
import { openLedger } from "runledger";

const RUN = 6e6;
const ledger = await openLedger(process.argv[2], { onNotice() {} });
const texts = [
  `a${" ".repeat(RUN)}b`,
  `https://host.example/?key=${"k".repeat(RUN)}`,
  `https://user:${"p".repeat(RUN)}@host.example`,
  `*** Add File: ${"f".repeat(RUN)}`,
];
for (const [index, text] of texts.entries()) {
  const session = await ledger.session(`s${index}`, { summariser: false });
  const patch = { id: "c", type: "function", function: { name: "patch", arguments: JSON.stringify({ text }) } };
  await session.sync("openai-chat", {
    messages: [
      { role: "user", content: "Go." },
      { role: "assistant", content: text, tool_calls: [patch] },
      { role: "tool", tool_call_id: "c", content: text },
      { role: "assistant", content: "Done." },
      { role: "user", content: "Next." },
    ],
  });
  await session.read({ ref: "ledger://search?q=a" });
  await session.compact();
  const refusal = Object.assign(new Error(text), { status: 400 });
  await session
    .callModel("openai-chat", () => Promise.reject(refusal))
    .catch((error) => {
      if (error !== refusal) throw error;
    });
}
if ((await ledger.verify()).ok) console.log("verified");
await ledger.close();
