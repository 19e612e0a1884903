import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { startProvider } from "../provider/index.ts";
import { eventsOf, testStore } from "../support/harness.ts";
import { BLOCKS, ROOT } from "./pages.ts";

/** A user's folder that has the package, and an environment whose providers are the strict stand-in. */
async function project(script?) {
  const store = await testStore();
  const provider = await startProvider({ script });
  onTestFinished(() => provider.close());
  const cwd = join(store.dir, "project");
  mkdirSync(join(cwd, "node_modules"), { recursive: true });
  symlinkSync(ROOT, join(cwd, "node_modules/runledger"));
  symlinkSync(join(ROOT, "node_modules/openai"), join(cwd, "node_modules/openai"));
  symlinkSync(join(ROOT, "dist"), join(cwd, "dist"));
  symlinkSync(join(ROOT, "examples"), join(cwd, "examples"));
  symlinkSync(store.dir, join(cwd, ".runledger"));
  const env = {
    PATH: process.env.PATH,
    OPENAI_BASE_URL: `${provider.url}/v1`,
    OPENAI_API_KEY: "test",
    ANTHROPIC_BASE_URL: provider.url,
    ANTHROPIC_API_KEY: "test",
  };
  const run = async (file, ...args) => (await promisify(execFile)(file, args, { cwd, env })).stdout;
  return { ledger: store.ledger, provider, cwd, run };
}

const inReadme = (words) => BLOCKS.find(({ page, code }) => page === "README.md" && code.includes(words)).code;

test("the README's ten lines run as they stand, and are recorded", async () => {
  const { ledger, provider, cwd, run } = await project();
  const code = inReadme("ledgerFetch");
  expect(code.trim().split("\n").filter(Boolean).length).toBeLessThanOrEqual(10);
  writeFileSync(join(cwd, "adopt.mjs"), code);
  expect(await run(process.execPath, "adopt.mjs")).toBe("Done.\n");
  expect(provider.requests.map(({ status }) => status)).toEqual([200]);
  const session = await ledger.session("chat-42", { create: false });
  expect(await eventsOf(session, "user.message", "model.requested", "model.responded")).toHaveLength(3);
});

test("the README's commands import a transcript, fit it, render it and verify it", async () => {
  const { ledger, cwd, run } = await project();
  const turn = (index) => [
    { role: "user", content: `Question ${index}. ${"Some more words. ".repeat(600)}` },
    { role: "assistant", content: `Answer ${index}.` },
  ];
  const lines = Array.from({ length: 20 }, (_, index) => turn(index)).flat();
  writeFileSync(join(cwd, "session.jsonl"), lines.map((line) => JSON.stringify(line)).join("\n"));
  const output = await run("sh", "-ec", inReadme("dist/cli.js import"));
  expect(output).toContain("Answer 19.");
  expect(await (await ledger.session("demo", { create: false })).checkpoints()).toHaveLength(1);
});

test("the example agent stops for an approval, pays once when it is given, and then has nothing to do", async () => {
  const { ledger, provider, cwd, run } = await project(({ lastResults }) =>
    lastResults.length > 0 ? { text: "Paid." } : { calls: [{ name: "pay", input: { invoice: "7" } }] },
  );
  const agent = (...args) => run(process.execPath, "examples/agent.mjs", ...args);
  expect(await agent("Pay invoice 7.")).toContain("waits for approval");
  const session = await ledger.session("agent-example");
  const [call] = await session.openCalls();
  await session.resolveApproval(call, { approved: true });
  expect(await agent()).toBe("Paid.\n");
  expect(await agent()).toBe("\n");
  expect(readFileSync(join(cwd, "payments.txt"), "utf8")).toBe(`${call.idempotencyKey} 7\n`);
  expect(provider.requests.map(({ status }) => status)).toEqual([200, 200]);
});
