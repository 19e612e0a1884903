import { expect, it } from "vitest";
import { moment } from "../../apps/cli/src/index-query.ts";
import { scratch } from "../ledger/support.ts";
import { at, outcome, testServer } from "../server/support.ts";
import { cli, cliJson, cliText } from "../support/cli.ts";
import { eventsOf } from "../support/harness.ts";
import { chat, DAY_MS, leaveCall, ledgerAt, MARCH, paid } from "./support.ts";

async function record(ledger, clock = {}) {
  const first = await chat(ledger, "acme/1", "Refund order 48213977\u001b[2J", { metadata: { tenant: "acme" } });
  await paid(first, "Done.", 1000);
  clock.time = MARCH + DAY_MS;
  const second = await chat(ledger, "zeta/1", "Where is order 48213977?", { metadata: { tenant: "zeta" } });
  await paid(second, "Gone.", 2000, { model: "our-own-model" });
  await leaveCall(second, "refund", "approval.requested");
}

async function recorded() {
  const store = scratch();
  const { ledger, clock } = await ledgerAt(store);
  await record(ledger, clock);
  return store;
}

it("`sessions` catches up first, and filters, sorts and pages", async () => {
  const store = await recorded();
  const ids = (...flags) => cliJson(store, "sessions", ...flags).map(({ id }) => id);
  expect(ids("--newest")).toEqual(["zeta/1", "acme/1"]);
  expect(ids("--metadata", "tenant=zeta", "--waiting", "--since", "2026-03-02")).toEqual(["zeta/1"]);
  expect(ids("--until", "2026-03-02T00:00")).toEqual(["acme/1"]);
  const page = cli(store, ["sessions", "--limit", "1"]);
  expect(page.stdout).toMatch(
    /acme\/1 +3 +2026-03-01T12:00:00Z +claude-sonnet-4-5 +1,100 +\$0.0045 +Refund order 48213977\\u001b/,
  );
  expect(ids("--after", /--after (\S+)/.exec(page.stderr)[1])).toEqual(["zeta/1"]);
  expect(cliText(store, "sessions", "--failures")).toBe("No session matches.\n");
  for (const flags of [
    ["--since", "2026-02-30"],
    ["--metadata", "tenant"],
    ["--sort", "colour"],
    ["--after", "x"],
  ])
    expect(cli(store, ["sessions", ...flags]), flags[0]).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/must be|sorted by|`next`/),
    });
});

it("`search` and `usage` give the documented JSON, and tables for people", async () => {
  const store = await recorded();
  expect(cliJson(store, "search", "ORDER 4821", "--prefix", "zeta/")).toEqual([
    { session: "zeta/1", seq: 2, type: "user.message", excerpt: "Where is order 48213977?" },
  ]);
  expect(cliText(store, "search", "amount")).toMatch(/zeta\/1 +4 +call of refund +\{"amount":120\}/);
  expect(cliText(store, "search", "48213977")).not.toContain("\u001b");
  expect(cli(store, ["search", "order", "--session", "zeta/2"]).stderr).toContain("zeta/2");
  expect(cliJson(store, "usage", "--by", "metadata.tenant", "--until", "2026-03-02")).toEqual([
    {
      key: "acme",
      requests: 1,
      inputTokens: 1000,
      cacheReadTokens: 0,
      cacheWriteTokens: 0,
      outputTokens: 100,
      cost: 0.0045,
    },
  ]);
  expect(cliText(store, "usage")).toMatch(/2026-03-02 +2 +2,000 .* unknown\nTotal +3 +3,000 .* \$0.0045 \+ unknown\n/);
});

it("`describe` changes a title and metadata", async () => {
  const store = await recorded();
  expect(cliJson(store, "describe", "acme/1", "--title", "Refund", "--set", "plan=a=b", "--unset", "tenant")).toEqual({
    title: "Refund",
    metadata: { plan: "a=b" },
  });
  expect(cliJson(store, "sessions", "--metadata", "plan=a=b")).toMatchObject([{ id: "acme/1", title: "Refund" }]);
});

it("a time is read in UTC, or as an age", () => {
  const read = (text) => new Date(moment(text, MARCH)).toISOString().slice(5, 16);
  expect(["today", "yesterday", "36h", "2026-03-05 09:30", "2026-03-05T09:30:00+02:00"].map(read)).toEqual([
    ...["03-01T00:00", "02-28T00:00", "02-28T00:00", "03-05T09:30", "03-05T07:30"],
  ]);
});

it("over HTTP, a token's prefix limits every query", async () => {
  const grants = [
    { name: "acme", scopes: ["read", "append"], prefix: "acme/" },
    { name: "writer", scopes: ["append"] },
  ];
  const { as, ledger } = await testServer({ grants });
  await record(ledger);
  await ledger.fork("zeta/1", "acme/fork", { at: 1 });
  const acme = as("acme");
  const replies = [];
  for (const path of ["sessions?", "search?q=48213977&", "usage?by=session&", "usage?by=prefix&", "calls?"]) {
    replies.push(await acme.ok(`/v1/index/${path}prefix=ac`));
    expect(outcome(await acme.get(`/v1/index/${path}prefix=zeta/`)), path).toEqual([403, "forbidden"]);
    expect(outcome(await as("writer").get(`/v1/index/${path}prefix=`)), path).toEqual([403, "forbidden"]);
  }
  expect(replies).toMatchObject([
    { sessions: [{ id: "acme/1" }, { id: "acme/fork" }] },
    { hits: [{ session: "acme/1" }] },
    { rows: [{ key: "acme/1", inputTokens: 1000 }] },
    { rows: [{ key: "acme/" }] },
    { calls: [], total: 0 },
  ]);
  expect(JSON.stringify(replies)).not.toContain("zeta/");
  expect((await acme.ok("/v1/index/search?q=order&id=zeta/1")).hits).toEqual([]);
  expect((await acme.ok("/v1/index/sessions?metadata=tenant=acme&since=2020-01-01")).sessions).toHaveLength(1);
  expect(outcome(await acme.get("/v1/index/usage?since=soon"))).toEqual([400, "invalid_input"]);

  await acme.ok("/v1/sessions", { id: "acme/1", title: "Refund" });
  expect((await acme.ok(at("acme/1", "index"))).session.title).toBe("Refund");
  expect(await eventsOf(await ledger.session("acme/1"), "session.described")).toMatchObject([{ actor: "acme" }]);
  expect(outcome(await acme.get(at("acme/2", "index")))).toEqual([404, "session_not_found"]);
});
