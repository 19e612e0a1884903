// `npm start`: an agent reads this repository through a window far smaller than what it reads.
import { deepStrictEqual, ok } from "node:assert/strict";
import { openLedger } from "runledger";
import { scriptedModel } from "./scripted-model.mjs";
import { run, tools } from "./tools.mjs";

// The session is told of a larger window than the model really has, so that it meets an overflow.
const WINDOW = 16_000;
const REAL_WINDOW = 8000;
const store = process.argv[2] ?? "./.runledger";
const n = (value) => value.toLocaleString("en-US");

const ledger = await openLedger(store);
const id = `tour-${Date.now().toString(36)}`;
const session = await ledger.session(id, { window: WINDOW, system: "You review code.", tools });
console.log(`Session ${id} in ${store}, with a window of ${n(WINDOW)} tokens.`);
console.log("The model is SCRIPTED: no key, no network. The tools, the ledger and the context are real.");
console.log(`It refuses more than ${n(REAL_WINDOW)} tokens, which the session has not been told.\n`);

await session.append([{ type: "user.message", payload: { content: "Read the core packages and the lockfile." } }]);
const send = scriptedModel(REAL_WINDOW);
for (let step = 1; ; step++) {
  const { text, calls, actions } = await session.callModel("openai-chat", send, { params: { model: "scripted" } });
  for (const action of actions) report(step, action);
  for (const call of calls) await session.runTool(call, (input) => run(call.name, input));
  if (calls.length > 0) continue;
  console.log(`\nAfter ${step} steps the scripted model says: ${text}\n`);
  break;
}

for await (const { seq, payload } of session.events({ types: ["model.failed"] })) {
  console.log(
    `Recovered from an ${payload.kind} at seq ${seq}, and learned a window of ${n(payload.limit.tokens)} tokens.`,
  );
}

const { value: pruned } = await session.events({ types: ["context.pruned"] }).next();
const ref = `ledger://archive/${pruned.payload.items[0].eventId}`;
const pages = [];
for (let next = ref; next; next = pages.at(-1).next) pages.push(await session.read({ ref: next }));
deepStrictEqual(pages.map((page) => page.text).join(""), await run("read_file", { path: "pnpm-lock.yaml" }));
console.log(`Read back ${ref} in ${pages.length} pages: identical to the file.`);

const before = JSON.stringify(await session.render("anthropic"));
ok((await ledger.rebuild(id)).ok);
deepStrictEqual(JSON.stringify(await session.render("anthropic")), before);
console.log(`Dropped and rebuilt the projections: the next request is the same ${n(Buffer.byteLength(before))} bytes.`);

const verified = await ledger.verify(id, { requests: true });
deepStrictEqual(verified.findings, []);
const [{ events, requests }] = verified.sessions;
console.log(
  `Verified the chain of ${n(events)} events, and rendered all ${n(requests)} requests again to their hashes.`,
);
await ledger.close();

const cli = (command) => `  node dist/cli.js ${command}${process.argv[2] ? ` --store ${store}` : ""}`;
console.log("\nTry next:");
for (const command of [
  `status ${id}`,
  `log ${id}`,
  `checkpoints ${id}`,
  `context ${id} --to anthropic`,
  `read ${id} ${ref}`,
  "import YOUR_TRANSCRIPT.jsonl",
]) {
  console.log(cli(command));
}
console.log(`\nTo see it in the inspector, run\n${cli("serve")}`);
console.log(`then open the link that it prints, and choose ${id}`);

function report(step, { type, items, reason, throughSeq, tokensBefore, tokensAfter }) {
  const what = {
    bound: `archived ${items} oversized result, keeping its head and tail`,
    prune: `archived ${items} stale result${items === 1 ? "" : "s"}`,
    compact: `compacted events 1-${throughSeq} (${reason})`,
  }[type];
  console.log(
    `  step ${String(step).padStart(2)}: ${what.padEnd(56)}${n(tokensBefore).padStart(7)} → ${n(tokensAfter)} tokens`,
  );
}
