import { Readable } from "node:stream";
import { diffSessions } from "@runledger/diff";
import { openLedger } from "@runledger/runtime";
import { expect, onTestFinished, test } from "vitest";
import { alter } from "../ledger/support.ts";
import { outcome, testServer } from "../server/support.ts";
import { cli, cliJson, cliText } from "../support/cli.ts";
import { answer, testStore } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { diffStore, recordFork, recordRun, step } from "./support.ts";

test("the command prints the parting, the calls, the outcomes and the cost", async () => {
  const { store, ledger } = await diffStore();
  await recordFork(ledger);
  await expect(cliText(store.dir, "diff", "run", "run/retry")).toMatchFileSnapshot("snapshots/fork.txt");
  expect(cliText(store.dir, "diff", "run", "run/retry", "--same", "--limit", "2")).toMatch(
    /pay.test.ts +== .*\n {2}⋯ 3 more rows. --limit 5 shows all./,
  );
});

test("tokens and costs that are not known are printed as unknown", async () => {
  const { store, ledger } = await diffStore();
  await recordRun(ledger, "run");
  await answer(await ledger.fork("run", "fork"), "Done.");
  const text = cliText(store.dir, "diff", "run", "fork");
  expect(text).toMatch(/^Input tokens +0 +unknown +unknown +30,000 +30,000 +0$/m);
  expect(text).toMatch(/^Cost +\$0.00 +unknown +unknown .*B has 1 request with no recorded usage/ms);
});

test("the command's JSON is the route's, which refuses bad input by name", async () => {
  const { api, store, ledger } = await testServer();
  await recordFork(ledger);
  const served = await api.ok("/v1/diff?a=run&b=run%2Fretry");
  expect([served.calls.rows.length, cliJson(store.dir, "diff", "run", "run/retry")]).toEqual([4, served]);
  const refused = await Promise.all(
    ["a=run", "a=run&b=absent", "a=run&b=run&limit=1001"].map((query) => api.get(`/v1/diff?${query}`)),
  );
  expect(refused.map((reply) => [...outcome(reply), reply.body.error.message])).toEqual([
    [400, "invalid_input", expect.stringContaining("query.b")],
    [404, "session_not_found", expect.stringContaining('"absent"')],
    [400, "invalid_input", expect.stringContaining("query.limit")],
  ]);
});

test("a difference fails only with --exit-code, damage always, and an unknown session is bad input", async () => {
  const { store, ledger } = await diffStore();
  const { fork } = await recordFork(ledger);
  await ledger.fork("run", "copy", { at: 13 });
  const statusOf = (...args) => cli(store.dir, ["diff", ...args]).status;
  expect([statusOf("run", "run/retry", "--exit-code"), statusOf("run", "copy", "--exit-code")]).toEqual([1, 0]);
  expect([statusOf("run", "absent"), statusOf("run")]).toEqual([2, 2]);
  alter(store.dir, fork.seq);
  expect(cli(store.dir, ["diff", "run", "run/retry"])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/\[damaged\] read README.md.*Cost .* \+ unknown +unknown/s),
    stderr: expect.stringContaining("1 event of run/retry could not be read"),
  });
});

test("recorded text cannot drive the terminal or pass for a line of the report, and what draws nothing is spelled out", async () => {
  const { store, ledger } = await diffStore();
  const hostile = "\u001b[2J\u202e\r\nThey do not part";
  await recordRun(ledger, "a");
  await recordRun(ledger, "b\u001b[2J", {
    prompt: hostile,
    tool: hostile,
    input: { [hostile]: hostile },
    model: hostile,
  });
  const text = cliText(store.dir, "diff", "a", "b\u001b[2J");
  expect(text).toContain("+ \\u001b[2J\\u202e\\u000d\n");
  expect(text).not.toMatch(/(?!\n)\p{Cc}|\u202e|^They do not/mu);
  await recordRun(ledger, "c", { prompt: "Fix the\u200b rounding of refunds. " });
  expect(cliText(store.dir, "diff", "a", "c")).toContain("+ Fix the\\u200b rounding of refunds.\\u0020\n");
});

test("a session of 100,000 events is compared, and other requests are answered meanwhile", async () => {
  const { api, ledger } = await testServer({ store: await testStore({ background: false }) });
  const messages = Array.from({ length: 50_000 }, (_, at) => {
    const [name, input] = at % 2 === 0 ? ["poll", {}] : ["read", { path: `file${at}` }];
    const made = { id: `call_${at}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
    return [
      { role: "assistant", content: null, tool_calls: [made] },
      { role: "tool", tool_call_id: made.id, content: "Done." },
    ];
  });
  const transcript = (steps) => Readable.from(Buffer.from(JSON.stringify(steps.flat())));
  await ledger.import(transcript(messages), { session: "a" });
  await ledger.import(transcript(messages.filter((_, at) => at % 10 === 2 || at % 10 === 3)), { session: "b" });
  let isDone = false;
  const compared = api.ok("/v1/diff?a=a&b=b&offset=30000").finally(() => {
    isDone = true;
  });
  let answered = 0;
  for (; !isDone; answered++) await api.ok("/health");
  const { calls, usage } = await compared;
  const { same, onlyA, onlyB } = calls.counts;
  expect([same + onlyA, same + onlyB, usage.total.a.requests]).toEqual([49_999, 9999, 50_000]);
  expect([same >= 5000, calls.rows.length]).toEqual([true, 100]);
  expect(answered).toBeGreaterThan(20);
}, 600_000);

describePostgres("a comparison on PostgreSQL", () => {
  test("gives what SQLite gives, with an erasure and a thread", async () => {
    const ledgers = [(await diffStore()).ledger, await openLedger(await freshDatabase())];
    onTestFinished(() => ledgers[1].close());
    const diffs = [];
    for (const ledger of ledgers) {
      const { parent, fork } = await recordFork(ledger);
      await ledger.erase("run", parent.last.result.seq);
      await step(
        await ledger.session("run/retry/thread/helper", { spawnedBy: { session: fork.id } }),
        "read",
        {},
        "Text.",
      );
      diffs.push(await diffSessions(ledger, "run", "run/retry"));
    }
    expect(diffs[1]).toMatchObject({ b: { threads: 1 }, calls: { counts: { unknown: 1 } } });
    expect(diffs[1]).toEqual(diffs[0]);
  });
});
