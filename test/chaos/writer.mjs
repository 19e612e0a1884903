// Appends until its input closes, to a session of its own and to one that all writers share. It prints each receipt.
import { openLedger } from "runledger";

const [url, name] = process.argv.slice(2);
const ledger = await openLedger(url, { background: false, onNotice: () => {} });
const own = await ledger.session(name, { window: 8000, summariser: false });
const shared = await ledger.session("shared");
let stopping = false;
process.stdin.on("end", () => (stopping = true)).resume();

// There is no retry and no idempotency key here: riding out a restart without a double is the store's job.
async function append(session, events) {
  const receipts = (await session.append(events)).events;
  for (const receipt of receipts) console.log(JSON.stringify({ session: session.id, ...receipt }));
  return receipts;
}

await append(own, [{ type: "user.message", payload: { content: `The task of ${name}.` } }]);
for (let step = 1; !stopping; step++) {
  const call = { type: "call", id: "call_0", name: "read", arguments: JSON.stringify({ step }) };
  const [answer] = await append(own, [{ type: "model.responded", payload: { content: [call] } }]);
  const content = `${name} found this at step ${step}.\n`.repeat(step % 10 === 0 ? 3000 : 40);
  const payload = { call: { eventId: answer.id, index: 0 }, outcome: "ok", content };
  await append(own, [{ type: "tool.finished", payload }]);
  const said = (half) => ({ type: "user.message", payload: { content: `${name}, step ${step}, ${half} half` } });
  await append(shared, [said("first"), said("second")]);
  if (step % 25 === 0) await own.compact();
  await new Promise((resolve) => setTimeout(resolve, 15));
}
await ledger.close();
