// An agent that uses only the built package. Its plan is its one argument, and it reports in lines of JSON.
import { subscribe } from "node:diagnostics_channel";
import { appendFileSync, readSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { endpoint, openLedger } from "../../dist/index.js";

const plan = JSON.parse(process.argv[2]);
const SETTINGS = {
  window: plan.window,
  tools: ["pay", "sync"].map((name) => ({ name, parameters: { type: "object" } })),
};
const model = endpoint({
  dialect: "anthropic",
  url: plan.url,
  apiKey: "test",
  model: "claude-opus-5-5",
  params: { max_tokens: 1000 },
});

// Both are synchronous, so a report outlives a kill and a wait holds the process exactly where it is.
const report = (type, fields) => writeSync(1, `${JSON.stringify({ type, ...fields })}\n`);
const waitForParent = () => readSync(0, Buffer.alloc(1));
const acknowledged = ({ seq, id, hash }) => report("acknowledged", { event: { seq, id, hash } });

/** The moments still to come. At the last of them the process signals itself, or else waits for its parent. */
const route = [...(plan.route ?? [])];
function reach(moment) {
  report("moment", { moment });
  if (moment !== route[0]) return;
  route.shift();
  if (route.length > 0) return;
  report("arrived");
  if (plan.signal) process.kill(process.pid, plan.signal);
  else waitForParent();
}
subscribe("runledger:failpoint", reach);

/** `pay` must never run twice, and `sync` is safe to repeat. */
async function run(session, call) {
  const tool = async ({ job, lines = 1 }, { idempotencyKey: key }) => {
    appendFileSync(plan.effects, `${JSON.stringify({ tool: call.name, job, key })}\n`, { flush: true });
    reach(`${call.name}.effect`);
    await sleep(1);
    return Array.from({ length: lines }, (_, line) => `${job} went through, says line ${line} of its log`).join("\n");
  };
  const { outcome } = await session.runTool(call, tool, { repeatable: call.name === "sync" });
  report("result", { eventId: call.eventId, index: call.index, outcome });
}

async function runAll(session, calls) {
  if (plan.parallel) await Promise.all(calls.map((call) => run(session, call)));
  else for (const call of calls) await run(session, call);
}

async function say(session, content) {
  const { events } = await session.append([{ type: "user.message", payload: { content } }], {
    idempotencyKey: content,
  });
  acknowledged(events[0]);
}

async function work(ledger) {
  const session = await ledger.session("s", SETTINGS);
  await say(session, "Settle the accounts.");
  const open = await session.openCalls();
  reach("resumed");
  await runAll(session, open);
  while (!plan.toolsOnly) {
    const answer = await session.callModel("anthropic", model.send, { params: model.params });
    acknowledged(answer);
    report("answered");
    if (answer.calls.length === 0) return;
    await runAll(session, answer.calls);
    if (answer.calls.length > 1) await say(session, `Carry on from ${answer.id}.`);
  }
}

report("opening");
for (let ledger; ; ) {
  try {
    ledger ??= await openLedger(plan.store, {
      leaseMs: plan.leaseMs,
      onNotice: (notice) => report("notice", notice),
    });
    await work(ledger);
    await ledger.close();
    break;
  } catch (error) {
    report("failed", { code: error.code, message: error.message });
    if (error.code !== plan.retryOn || !plan.retryOn) process.exit(1);
    if (error.code === "session_busy") await sleep(5);
    else waitForParent();
  }
}
