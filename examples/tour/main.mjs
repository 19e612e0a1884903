// `npm start`: an agent reads this repository through a window far smaller than what it reads.
import { deepStrictEqual, fail, ok } from "node:assert/strict";
import { openLedger } from "runledger";
import { replaySession } from "runledger/replay";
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

/** The agent's own loop. */
async function review(on, send, runTool) {
  await on.append([{ type: "user.message", payload: { content: "Read the core packages and the lockfile." } }]);
  for (let steps = 1; ; steps++) {
    const { text, calls } = await on.callModel("openai-chat", send, { params: { model: "scripted" } });
    for (const call of calls) await on.runTool(call, (input) => runTool(call.name, input));
    if (calls.length === 0) return { text, steps };
  }
}

async function payloadsOf(type) {
  const payloads = [];
  for await (const { payload } of session.events({ types: [type] })) payloads.push(payload);
  return payloads;
}

console.log(
  `\nAn agent reads this repository. Its model is scripted, and takes ${n(REAL_WINDOW)} tokens; the rest is real.\n`,
);
const answer = await review(session, scriptedModel(REAL_WINDOW), run);
tell("Answered", `After ${answer.steps} steps: ${answer.text}`);

const [{ limit }] = await payloadsOf("model.failed");
tell(
  "Recovered",
  `runledger expected ${n(WINDOW)} tokens. A refusal taught it ${n(limit.tokens)}, and the run went on.`,
);

const pruned = (await payloadsOf("context.pruned")).flatMap(({ items }) => items);
const summaries = (await session.checkpoints()).length;
const archived = new Set(pruned.map(({ eventId }) => eventId)).size;
tell("Fitted", `${archived} tool results were archived, and early steps were summarised ${summaries} times.`);

const pages = [];
for (let ref = `ledger://archive/${pruned[0].eventId}`; ref; ref = pages.at(-1).next)
  pages.push(await session.read({ ref }));
deepStrictEqual(pages.map((page) => page.text).join(""), await run("read_file", { path: "pnpm-lock.yaml" }));
tell("Read back", `The archived lockfile, in ${pages.length} pages, is identical to the file.`);

const before = JSON.stringify(await session.render("anthropic"));
ok((await ledger.rebuild(id)).ok);
deepStrictEqual(JSON.stringify(await session.render("anthropic")), before);
tell("Rebuilt", `From the ledger alone, the next request is the same ${n(Buffer.byteLength(before))} bytes.`);

const verified = await ledger.verify(id, { requests: true });
deepStrictEqual(verified.findings, []);
const [{ events, requests }] = verified.sessions;
tell("Verified", `${n(events)} events are unaltered, and all ${n(requests)} requests reproduce exactly.`);

const replay = await replaySession(session);
const never = () => fail("A replay calls neither the model nor a tool.");
deepStrictEqual(await review(replay, never, never), answer);
tell("Replayed", `The same code took the same ${(await replay.finish()).requests} steps, with no model and no tool.`);
await ledger.close();

const cli = (command) => `node dist/cli.js ${command}${process.argv[2] ? ` --store ${store}` : ""}`;
console.log("\nTry next:");
tell("Inspect", `${cli("serve")}, and open its link`);
tell("Measure", cli(`status ${id}`));
tell("Record", "node dist/cli.js run -- claude");

function tell(label, text) {
  console.log(`  ${label.padEnd(11)}${text}`);
}
