import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { Bill, noTotals } from "../../apps/cli/src/simulate/bill.ts";
import { simulate } from "../../apps/cli/src/simulate/index.ts";
import { scratch } from "../ledger/support.ts";
import { cli, cliJson } from "../support/cli.ts";
import { eventsOf, png, say, testSession, toolStep, words } from "../support/harness.ts";

const stream = (text) => Readable.from([Buffer.from(text)]);
const byName = ({ policies }) => Object.fromEntries(policies.map((each) => [each.policy, each]));

/** A pi session whose agent reads files of seeded sizes, and each time names something from `lookBack` steps ago. */
function transcript(steps, { lookBack = 2, pauseMs = 1000 } = {}) {
  let seed = 7;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const messages = [{ role: "user", content: "Fix the build." }];
  for (let step = 0; step < steps; step++) {
    const input = { pattern: `found_in_result_${step - lookBack}` };
    const text = `found_in_result_${step}\n${words(300 + random() * 2400, `f${step}`)}`;
    messages.push(
      { role: "assistant", content: [{ type: "toolCall", id: `c${step}`, name: "grep", arguments: input }] },
      { role: "toolResult", toolCallId: `c${step}`, toolName: "grep", content: [{ type: "text", text }] },
    );
  }
  const timestamp = (at) => new Date(1_700_000_000_000 + at * pauseMs).toISOString();
  return [
    { type: "session", id: "synthetic", timestamp: timestamp(0), cwd: "/" },
    ...messages.map((message, at) => ({ type: "message", timestamp: timestamp(at), message })),
  ]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join("");
}

describe("the bill", () => {
  const message = (letter, more = {}) => ({
    role: "user",
    content: [{ type: "text", text: letter.repeat(384), ...more }],
  });

  test("reads the prefix that two bodies share, whatever their cache markers, and writes the rest", () => {
    const totals = noTotals();
    const bill = new Bill(totals, { cacheRead: 0.5, cacheWrite: 2, output: 5 });
    const costOf = (messages, cold = false) => {
      const before = totals.cost;
      bill.request({ messages }, [], cold);
      return totals.cost - before;
    };
    // A message is 4 tokens of frame and 96 of text.
    expect(costOf([message("a", { cache_control: { type: "ephemeral" } })])).toBe(200);
    expect(costOf([message("a"), message("b"), message("c")])).toBe(50 + 400);
    expect(totals.breaks).toBe(0);
    expect(costOf([message("a"), message("x"), message("c")])).toBe(52 + 392);
    expect(costOf([message("a"), message("x"), message("c")], true)).toBe(600);
    bill.summary("p".repeat(400), "s".repeat(40));
    expect(totals).toMatchObject({ cost: 1694 + 100 + 50, requests: 4, breaks: 1 });
  });

  test("counts a term as in view only while the body holds it", () => {
    const totals = noTotals();
    const bill = new Bill(totals, { cacheRead: 0.1, cacheWrite: 1.25, output: 5 });
    const used = ["src/first-file.ts", "src/second-file.ts"];
    bill.request(
      { messages: [{ content: used[0] }, { arguments: JSON.stringify({ text: `\n${used[1]}` }) }] },
      used,
      false,
    );
    expect(totals).toMatchObject({ used: 2, inView: 2 });
    bill.request({ messages: [{ content: used[0] }, { content: "[archived]" }] }, used, false);
    expect(totals).toMatchObject({ used: 4, inView: 3 });
  });
});

describe("a simulation", () => {
  test("finds a long session cheaper by price, with what the agent looks back on still in view", async () => {
    const result = await simulate([stream(transcript(120))], { window: 150_000 });
    const { baseline, balanced, economy } = byName(result);
    expect(result.termsUsed).toBe(118);
    expect(baseline).toMatchObject({ cost: 1, inView: 1, requests: 120, cacheBreaks: 1, summaries: 1 });
    expect(balanced).toMatchObject({ inView: 1, requests: 120 });
    expect(balanced.cost).toBeLessThan(0.7);
    expect(economy.cost).toBeLessThan(balanced.cost);
  });

  test("shows the loss where the agent looks far back", async () => {
    const { baseline, balanced } = byName(
      await simulate([stream(transcript(70, { lookBack: 30 }))], { window: 200_000 }),
    );
    expect(baseline.inView).toBe(1);
    expect(balanced.inView).toBeLessThan(0.5);
  });

  test("finds no difference in a short session, pools files, and lets the cache expire only if asked", async () => {
    const slow = transcript(6, { pauseMs: 600_000 });
    const run = (inputs, options) => simulate(inputs.map(stream), { window: 200_000, ...options });
    const warm = await run([slow]);
    expect(warm.policies.map(({ cost }) => cost)).toEqual([1, 1, 1, 1]);
    const { costTokens } = byName(warm).baseline;
    expect(byName(await run([slow, slow])).baseline.costTokens).toBeCloseTo(2 * costTokens, -1);
    const uncached = byName(await run([slow], { prices: { cacheRead: 1.25 } })).baseline.costTokens;
    expect(uncached).toBeGreaterThan(2 * costTokens);
    expect(byName(await run([slow], { pauses: true })).baseline.costTokens).toBe(uncached);
  });

  test("replays an export with its media and rewinds, and without its checkpoints", async () => {
    const { store, session } = await testSession();
    const request = await say(session, [png(800, 600, 3000)]);
    await toolStep(session, ["only_on_a_dead_branch"]);
    await session.rewind(request.seq);
    await toolStep(session, [`before_the_checkpoint ${words(2000)}`]);
    for (let step = 0; step < 3; step++) await toolStep(session, [words(2000)]);
    await session.compact();
    await toolStep(session, ["ok"], { input: { text: "only_on_a_dead_branch before_the_checkpoint" } });
    const { baseline } = byName(await simulate([store.ledger.export("s")], { window: 200_000 }));
    expect(baseline).toMatchObject({ requests: 6, cacheBreaks: 0, summaries: 0, inView: 0.5 });
  });
});

describe("the command line", () => {
  test("simulate prints the table or JSON, says what it is, and makes no store", () => {
    const dir = scratch();
    const [store, file] = [join(dir, "store"), join(dir, "session.jsonl")];
    writeFileSync(file, transcript(5));
    const { stdout } = cli(store, ["simulate", "-", "--window", "32000", "--from", "pi"], transcript(5));
    expect(stdout).toMatch(/baseline +1\.00 +100\.0% +5 +0 +0\nbalanced .*\neconomy .*\nwhen-full /);
    expect(stdout).toContain("a price model, not a bill or a measure of task success");
    const json = cliJson(store, "simulate", file, file, "--window", "32000", "--cache-write-price", "2");
    expect(json).toMatchObject({ window: 32_000, prices: { cacheRead: 0.1, cacheWrite: 2 } });
    expect(json.policies[0]).toMatchObject({ policy: "baseline", requests: 10 });
    expect(existsSync(store)).toBe(false);
  });

  test.each([
    [["-"], "", "--window"],
    [["missing.jsonl", "--window", "8000"], "", "does not exist"],
    [["-", "--window", "8000", "--cache-read-price", "cheap"], "", "such as 0.1"],
    [["-", "--window", "8000"], '[{"role":"user","content":"Hello"}]', "never answers"],
    [["-", "--window", "1000"], '[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hi"}]', "too small"],
  ])("simulate %j is bad input", (args, input, problem) => {
    const { status, stderr } = cli(scratch(), ["simulate", ...args], input);
    expect([status, stderr]).toEqual([2, expect.stringContaining(problem)]);
  });

  test("fit takes a policy by name or as settings, and the session keeps it", async () => {
    const { store, session } = await testSession();
    await say(session, "Hello.");
    for (const policy of ["economy", '{"prune":false}']) cliJson(store.dir, "fit", "s", "--policy", policy);
    for (const policy of ["cheap", '{"prune":1}'])
      expect(cli(store.dir, ["fit", "s", "--policy", policy]).status).toBe(2);
    const recorded = (await eventsOf(session, "session.configured")).map(({ payload }) => payload.policy);
    expect(recorded).toEqual(["economy", { prune: false }]);
  });

  test("fit works by the policy that it is given, and the session does not keep one that fails", async () => {
    const { store, session } = await testSession({ window: 8000 });
    await say(session, "word ".repeat(500));
    const { status, stderr } = cli(store.dir, ["fit", "s", "--policy", '{"reserveTokens":7900}']);
    expect([status, stderr]).toEqual([1, expect.stringContaining("context_too_large")]);
    expect(await eventsOf(session, "session.configured")).toHaveLength(1);
  });
});

test("a transcript whose tools hold a credential is priced without it", async () => {
  const body = {
    tools: [{ type: "mcp", server_label: "crm", server_url: "https://crm.example", authorization: "TOOL-SECRET" }],
    input: [
      { role: "user", content: "Hello." },
      { type: "message", role: "assistant", content: [{ type: "output_text", text: "Hi." }] },
    ],
  };
  expect(await simulate([stream(JSON.stringify(body))], { window: 32_000 })).toHaveProperty("policies.0.requests", 1);
});
