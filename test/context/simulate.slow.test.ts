import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { describe, expect, onTestFinished, test } from "vitest";
import { Bill } from "../../apps/cli/src/simulate/bill.ts";
import { simulate } from "../../apps/cli/src/simulate/index.ts";
import { scratch } from "../ledger/support.ts";
import { createProvider, startProvider } from "../provider/index.ts";
import { cli, cliJson } from "../support/cli.ts";
import { ask } from "../support/driver.ts";
import { eventsOf, png, say, testSession, toolStep, words } from "../support/harness.ts";

const stream = (text) => ({ name: "text", bytes: Readable.from([Buffer.from(text)]) });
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

/** A Claude Code log of `steps` steps that each add `grown` tokens by the provider's count, whatever their text. */
function counted(steps, { fixed = 30_000, grown = 2000, ttl = "1h", pauseAt = -1, pauseMs = 0, expires = true } = {}) {
  let time = 1_700_000_000_000;
  const records = [{ type: "user", message: { role: "user", content: "Go." } }];
  for (let step = 0; step < steps; step++) {
    const input = fixed + step * grown;
    const read = step === 0 || (step === pauseAt && expires) ? 0 : input - grown;
    const usage = {
      ...{
        input_tokens: 0,
        output_tokens: 20,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: input - read,
      },
      cache_creation: { [`ephemeral_${ttl}_input_tokens`]: input - read },
    };
    const content = [{ type: "tool_use", id: `c${step}`, name: "ls", input: {} }];
    const result = { type: "tool_result", tool_use_id: `c${step}`, content: words(900, `f${step}`) };
    records.push(
      {
        type: "assistant",
        pause: step === pauseAt,
        message: { id: `m${step}`, model: "claude-opus-4-6", content, usage },
      },
      { type: "user", message: { role: "user", content: [result] } },
    );
  }
  const lines = records.map(({ pause, ...record }, at) => {
    time += pause ? pauseMs : 5000;
    const timestamp = new Date(time).toISOString();
    return JSON.stringify({ ...record, uuid: `u${at}`, parentUuid: at ? `u${at - 1}` : null, timestamp });
  });
  return stream(`${lines.join("\n")}\n`);
}

describe("the bill", () => {
  const [a, b, c, x] = ["a", "b", "c", "x"].map((term) => ({ tokens: 100, terms: [term] }));

  test("reads the prefix that two prompts share, as far as the cache retains it, and writes the rest", () => {
    const bill = new Bill({ cacheRead: 0.5, cacheWrite: 2, output: 5 });
    const costOf = (charge) => {
      const before = bill.totals.cost;
      charge();
      return bill.totals.cost - before;
    };
    expect(costOf(() => bill.request([a]))).toBe(200);
    expect(costOf(() => bill.request([a, b, c]))).toBe(50 + 400);
    expect(costOf(() => bill.extension([a, b, x]))).toBe(100 + 200);
    expect([bill.totals.breaks, bill.holds("b"), bill.holds("x")]).toEqual([0, true, false]);
    expect(costOf(() => bill.request([a, x, c]))).toBe(50 + 400);
    expect(costOf(() => bill.request([a, x, c], 40))).toBe(20 + 520);
    expect(costOf(() => bill.plain(100, 10))).toBe(150);
    expect([bill.totals.breaks, bill.holds("b"), bill.holds("x")]).toEqual([1, false, true]);
  });
});

describe("recorded usage", () => {
  const run = (options, more) => simulate([counted(10, options)], { window: 200_000, ...more });
  /** Ten requests from 30,000 tokens on: 48,000 are written, and the first nine prompts are read. */
  const READ = 0.1 * (9 * 30_000 + 36 * 2000);

  test.each([
    ["1h", 2, 3_600_000],
    ["5m", 1.25, 300_000],
  ])("gives the fixed prompt, each step's size and the price of a write for %s", async (ttl, cacheWrite, lifetime) => {
    const result = await run({ ttl });
    const billed = READ + cacheWrite * 48_000;
    expect(result.recorded).toEqual({ billed, simulated: billed });
    expect(result.sessions).toMatchObject([{ fixedTokens: 29_995, prices: { cacheWrite }, cacheLifetimeMs: lifetime }]);
    expect(byName(result).baseline.costTokens).toBe(billed);
  });

  test("says whether the cache outlasted a pause", async () => {
    const costOf = async (options, more) => byName(await run({ pauseAt: 5, ...options }, more)).baseline.costTokens;
    const warm = READ + 2 * 48_000;
    expect(await costOf({ pauseMs: 600_000 })).toBe(warm + 1.9 * 38_000);
    expect(await costOf({ pauseMs: 7_200_000, expires: false })).toBe(warm);
    expect(await costOf({ pauseMs: 7_200_000 }, { pauses: false })).toBe(warm);
  });

  test("shows the model's error where a miss has no pause to explain it", async () => {
    const { billed, simulated } = (await run({ pauseAt: 5, pauseMs: 1000 })).recorded;
    expect(billed - simulated).toBe(1.9 * 38_000);
  });
});

describe("a simulation", () => {
  test("finds a long session cheaper by price, with what the agent looks back on still in view", async () => {
    const result = await simulate([stream(transcript(120))], { window: 150_000 });
    const { baseline, balanced, economy, masking, collapsing } = byName(result);
    expect(result.termsUsed).toBe(118);
    expect(baseline).toMatchObject({ cost: 1, inView: 1, requests: 120, cacheBreaks: 1, summaries: 1, waits: 1 });
    expect(balanced).toMatchObject({ inView: 1, requests: 120, rereads: 0, waits: 0 });
    expect(balanced.cost).toBeLessThan(0.7);
    expect(economy.cost).toBeLessThan(balanced.cost);
    expect([masking.cacheBreaks, masking.summaries, collapsing.cacheBreaks]).toEqual([109, 0, 3]);
  });

  test("charges for a re-read where the agent looks back past what a policy kept", async () => {
    const run = async (lookBack) => byName(await simulate([stream(transcript(70, { lookBack }))], { window: 200_000 }));
    const [near, far] = [await run(2), await run(30)];
    expect([far.baseline, near.masking]).toMatchObject([{ rereads: 0 }, { rereads: 0 }]);
    expect(far.masking).toMatchObject({ rereads: 40, requests: 70, inView: 0 });
    expect(far.masking.costTokens).toBeGreaterThan(1.2 * near.masking.costTokens);
  });

  test("pools files and names the worst, and without usage lets the cache expire by its lifetime", async () => {
    const slow = stream.bind(null, transcript(6, { pauseMs: 600_000 }));
    const costOf = async (inputs, options) =>
      byName(await simulate(inputs, { window: 200_000, ...options })).baseline.costTokens;
    const cold = await costOf([slow()]);
    expect(await costOf([slow(), slow()])).toBeCloseTo(2 * cold, -1);
    expect(await costOf([slow()], { pauses: false, prices: { cacheRead: 1.25 } })).toBe(cold);
    expect(await costOf([slow()], { pauses: false })).toBeLessThan(cold / 2);
    const pooled = await simulate([stream(transcript(80)), { ...slow(), name: "short" }], { window: 200_000 });
    expect(byName(pooled).balanced.worst.session).toBe("short");
    expect(pooled.recorded).toEqual({ billed: 0, simulated: 0 });
  });

  test("predicts from a session that was left alone what a policy then really costs", async () => {
    const sessionUnder = async (policy) => {
      let now = 1_800_000_000_000;
      const script = ({ purpose }) =>
        purpose === "summary" ? { text: words(1500, `notes${now}`) } : { calls: [{ name: "ls", input: {} }] };
      const provider = createProvider({ script, now: () => now, logBodies: false });
      const settings = { window: 400_000, policy, system: words(8000, "prompt"), tools: [{ name: "ls" }] };
      const { store, session } = await testSession(settings, { now: () => now });
      await say(session, "Go.");
      for (let step = 0; step < 90; step++) {
        const { calls } = await ask(session, provider, "openai-chat");
        await session.runTool(calls[0], () => words(1500, `file${step}`));
        await store.summarised();
        now += 20_000;
      }
      const cost = provider.requests.map(
        ({ usage, purpose }) => usage.input - 0.9 * usage.cacheRead + (purpose ? 8 * usage.output : 0),
      );
      return { store, cost: cost.reduce((sum, each) => sum + each) };
    };
    const alone = await sessionUnder("when-full");
    const predicted = byName(
      await simulate([{ name: "s", bytes: alone.store.ledger.export("s") }], { window: 400_000 }),
    );
    expect(predicted.baseline.costTokens / alone.cost).toBeCloseTo(1, 2);
    const { cost } = await sessionUnder("balanced");
    expect(cost / alone.cost).toBeLessThan(0.7);
    expect(Math.abs(predicted.balanced.costTokens / cost - 1)).toBeLessThan(0.1);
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
    const { baseline } = byName(await simulate([{ name: "s", bytes: store.ledger.export("s") }], { window: 200_000 }));
    expect(baseline).toMatchObject({ requests: 6, cacheBreaks: 0, summaries: 0, rereads: 1, inView: 0.5 });
  });
});

describe("the command line", () => {
  test("simulate prints the table or JSON, says what it is, and makes no store", () => {
    const dir = scratch();
    const [store, file] = [join(dir, "store"), join(dir, "session.jsonl")];
    writeFileSync(file, transcript(5));
    const { stdout } = cli(store, ["simulate", "-", "--window", "32000", "--from", "pi"], transcript(5));
    expect(stdout).toMatch(
      /baseline +1\.00 +0\.0 +100\.0% +5 +0 +0 +0\nbalanced .*\neconomy .*\nwhen-full .*\nmasking .*\ncollapsing /,
    );
    expect(stdout).toContain("a price model, not a bill or a measure of task success");
    const json = cliJson(store, "simulate", file, file, "--window", "32000", "--cache-write-price", "2");
    expect(json).toMatchObject({ window: 32_000, prices: { cacheRead: 0.1, cacheWrite: 2 } });
    expect(json.policies[0]).toMatchObject({ policy: "baseline", requests: 10 });
    expect(existsSync(store)).toBe(false);
  });

  test("simulate reads a session of the store with its threads, and records nothing", async () => {
    const { store, session } = await testSession();
    const provider = await startProvider();
    onTestFinished(() => provider.close());
    for (const thread of ["main", "title"]) {
      const body = JSON.stringify({ model: "gpt-5.2", messages: [{ role: "user", content: thread }] });
      await ledgerFetch(session, { thread })(`${provider.url}/v1/chat/completions`, { method: "POST", body });
    }
    const events = await eventsOf(session);
    const { sessions } = cliJson(store.dir, "simulate", "--session", "s", "--window", "32000");
    expect(sessions).toMatchObject([
      { session: "s", requests: 1 },
      { session: "s/thread/title", requests: 1 },
    ]);
    expect(await eventsOf(session)).toEqual(events);
  });

  test.each([
    [["--window", "8000"], "", "Give a transcript"],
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
