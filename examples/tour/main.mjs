// `npm start`: an agent reads this repository through a window far smaller than what it reads.
import { deepStrictEqual, ok } from "node:assert/strict";
import { openLedger, pageContent } from "runledger";
import { scriptedModel } from "./scripted-model.mjs";
import { run, tools } from "./tools.mjs";

const WINDOW = 8000;
const store = process.argv[2] ?? "./.runledger";
const n = (value) => value.toLocaleString("en-US");

const ledger = await openLedger(store);
const id = `tour-${Date.now().toString(36)}`;
const session = await ledger.session(id, { window: WINDOW, system: "You review code.", tools });
console.log(`Session ${id} in ${store}, with a window of ${n(WINDOW)} tokens.`);
console.log("The model is SCRIPTED: no key, no network. The tools, the ledger and the context are real.\n");

await session.append([{ type: "user.message", payload: { content: "Read the core packages and the lockfile." } }]);
const model = scriptedModel();
for (let step = 1; ; step++) {
  const { body, actions } = await session.context("openai-chat");
  for (const action of actions) report(step, action);

  const { message } = (await model(body)).choices[0];
  const calls = (message.tool_calls ?? []).map((call) => ({ type: "call", id: call.id, ...call.function }));
  const { events } = await session.append([
    { type: "model.responded", payload: { content: message.content ?? calls } },
  ]);
  if (calls.length === 0) {
    console.log(`\nAfter ${step} steps the scripted model says: ${message.content}\n`);
    break;
  }
  for (const [index, { name, arguments: text }] of calls.entries()) {
    const call = { eventId: events[0].id, index };
    const input = JSON.parse(text);
    await session.append([{ type: "tool.started", payload: { call } }]);
    const content = name === "Read" ? pageContent(await session.read(input)) : await run(name, input);
    await session.append([{ type: "tool.finished", payload: { call, name, outcome: "ok", content } }]);
  }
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

const verified = await ledger.verify(id);
deepStrictEqual(verified.findings, []);
console.log(`Verified ${n(verified.sessions[0].events)} events, head ${verified.sessions[0].head.slice(0, 16)}….`);
await ledger.close();

const cli = (command) => `  node dist/cli.js ${command}${process.argv[2] ? ` --store ${store}` : ""}`;
console.log("\nTry next:");
for (const command of [
  `log ${id}`,
  `checkpoints ${id}`,
  `context ${id} --to anthropic`,
  `read ${id} ${ref}`,
  "import YOUR_TRANSCRIPT.jsonl",
]) {
  console.log(cli(command));
}

function report(step, { type, items, method, throughSeq, tokensBefore, tokensAfter }) {
  const what = {
    bound: `archived ${items} oversized result, keeping its head and tail`,
    prune: `archived ${items} stale result${items === 1 ? "" : "s"}`,
    compact: `compacted events 1-${throughSeq} (${method})`,
  }[type];
  console.log(
    `  step ${String(step).padStart(2)}: ${what.padEnd(56)}${n(tokensBefore).padStart(7)} → ${n(tokensAfter)} tokens`,
  );
}
