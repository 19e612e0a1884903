import { expect, test } from "vitest";
import { at, testServer } from "../server/support.ts";
import { cliJson, cliText } from "../support/cli.ts";
import { answer, testSession } from "../support/harness.ts";
import { CLAUDE, MINUTE_MS, scriptedAgent } from "./support.ts";

const costLines = (store) => cliText(store.dir, "status", "s").replace(/^[\s\S]*?^(?=Cost)/m, "");

test("the command prints the cost, the estimate and the misses, and its JSON is the library's", async () => {
  const agent = await scriptedAgent({ policy: "when-full", readsAt: [21] });
  await agent.run(20);
  agent.clock.now += 12 * MINUTE_MS;
  await agent.run(1, 25_000);
  await agent.compact();
  await agent.run(2);
  await agent.run(1, 1500, { "runledger-thread": "helper" });
  const cost = await agent.cost();
  const text = costLines(agent.store);
  expect(text).toContain(
    `Cost         $${cost.total.usd.toFixed(2)}, or ${cost.total.tokens.toLocaleString("en-US")} plain`,
  );
  expect(text).toMatch(/^ {2}our summaries +1 request +\$0\.\d+\n {2}our Read rounds +1 request +\$0\.\d+$/m);
  expect(text).toMatch(/^ {2}Of that, \$0\.\d+ is in 1 thread\.$/m);
  expect(text).toMatch(/^Untouched .*\(estimate\)\nSaving {7}-?\$0\.\d+, or -?[\d.]+% \(estimate\)/m);
  expect(text).toMatch(/tokens: expired in a pause of 12 min\n.* tokens: our checkpoint at #\d+$/m);
  expect(cliJson(agent.store.dir, "status", "s").cost).toEqual(cost);
});

test("the command shows a loss as one, and an unknown cost as unknown", async () => {
  const agent = await scriptedAgent();
  expect(costLines(agent.store)).toBe("Cost         no request is recorded\n");
  await agent.run(2);
  expect(costLines(agent.store)).toMatch(
    /^Saving +-\$0\.000\d+, or -[\d.]+% \(estimate\): it cost more with runledger$/m,
  );

  const { session, store } = await testSession();
  await answer(session, "Done.");
  expect(costLines(store)).toBe("Cost         unknown: no usage is recorded for 1 request\n");
  await answer(session, "Done.", { origin: { model: "mine\u001b[2J" }, usage: { inputTokens: 900, outputTokens: 20 } });
  const text = costLines(store);
  expect(text).toContain("Cost         1,000 plain input tokens;");
  expect(text).toContain("The cost in money is unknown, because mine\\u001b[2J has no known price.");
  expect(text).not.toContain("$");
});

test("the HTTP API gives the library's cost, in the form that its document describes", async () => {
  const { api, ledger } = await testServer();
  const session = await ledger.session("s");
  const usage = { inputTokens: 9000, cacheReadTokens: 0, cacheWriteTokens: 9000, outputTokens: 1 };
  for (const model of [CLAUDE, CLAUDE, "our-own"]) await answer(session, "Done.", { origin: { model }, usage });
  const { cost } = await api.ok(at("s", "status"));
  expect(cost).toEqual((await session.status()).cost);
  expect([cost.total.usd, cost.cacheMisses.latest.map(({ cause }) => cause)]).toEqual([null, ["unknown", "caller"]]);
});
