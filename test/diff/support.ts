import { diffSessions } from "@runledger/diff";
import { answer, call, finish, say, testStore } from "../support/harness.ts";

export const MODEL = "claude-sonnet-4-6";
export const SYSTEM = "You fix bugs.\nKeep changes small.\nBe brief.";
export const TOOLS = [
  {
    name: "read",
    description: "Reads a file.",
    parameters: { type: "object", properties: { path: { type: "string" } } },
  },
  { name: "bash", description: "Runs a command.", parameters: { type: "object" } },
];
/** At list prices this costs $0.0234. */
export const USAGE = { inputTokens: 10_000, cacheReadTokens: 5000, cacheWriteTokens: 2000, outputTokens: 360 };

let callIds = 0;

/** An answer with one call, and its result. Each call has an id that no other has. */
export async function step(session, tool, input, result, { outcome = "ok", text = "", model = MODEL } = {}) {
  const content = [{ type: "text", text }, call(tool, input, `call_${callIds++}`)];
  const made = await answer(session, content, { origin: { model }, usage: USAGE });
  return { ...made, result: result === undefined ? undefined : await finish(session, made, 0, result, outcome) };
}

/** A run of three steps, as any of `changes` make it. */
export async function recordRun(ledger, id, changes = {}) {
  const { system = SYSTEM, tools = TOOLS, model, prompt = "Fix the rounding of refunds.", ...second } = changes;
  const {
    tool = "bash",
    input = { command: "npm test", timeout: 60 },
    result = "1 failed\n9 passed",
    ...rest
  } = second;
  const session = await ledger.session(id, { system, tools });
  const asked = await say(session, prompt);
  const first = await step(session, "read", { path: "pay.ts" }, "round(x)", { model });
  const middle = await step(session, tool, input, result, { model, text: "I will run the tests.", ...rest });
  const last = await step(session, "read", { path: "pay.test.ts" }, "expect(x)", { model });
  return { session, asked, first, middle, last };
}

export async function diffStore(options = {}) {
  const store = await testStore(options);
  const { ledger } = store;
  return { store, ledger, diff: (a, b, page = {}) => diffSessions(ledger, a, b, page) };
}

/** The lines that differ, with their signs. */
export const changed = ({ lines }) =>
  lines
    .filter(({ side, gap }) => side !== "both" && !gap)
    .map(({ side, text }) => `${side === "a" ? "-" : "+"}${text}`);

/** A parent, and a fork that goes on from its first step with another system prompt. */
export async function recordFork(ledger) {
  const parent = await recordRun(ledger, "run");
  await step(parent.session, "bash", { command: "git diff" }, "+ round(x, 2)");
  await step(parent.session, "bash", { command: "git push" }, "Pushed.");
  const fork = await ledger.fork("run", "run/retry", { at: parent.first.result.seq });
  await fork.configure({ system: SYSTEM.replace("brief", "thorough") });
  await step(fork, "bash", { timeout: 60, command: "npm test" }, "Timed out", { outcome: "error" });
  await step(fork, "read", { path: "pay.test.ts" }, "expect(x)");
  await step(fork, "bash", { command: "git diff" }, "+ floor(x, 2)");
  await step(fork, "bash", { command: "npm run lint" }, "Clean.");
  await step(fork, "read", { path: "README.md" }, "Refunds");
  return { parent, fork };
}
