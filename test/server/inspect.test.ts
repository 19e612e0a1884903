import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Inspector } from "../../apps/server/src/inspect/inspector.ts";
import { alter, scratch, sql } from "../ledger/support.ts";
import { answer, call, finish, say, testStore, toolStep, work } from "../support/harness.ts";
import { at, outcome, raw, testServer, until } from "./support.ts";

test("the page and its assets take no token, come under a strict policy, and nothing else can be read", async () => {
  const inspectorFolder = scratch();
  mkdirSync(join(inspectorFolder, "ledger/assets/inner"), { recursive: true });
  const files = ["index.html", "private.txt", "ledger/assets/index-Ab3_d-f8.js", "ledger/assets/plain.css"];
  for (const name of files) writeFileSync(join(inspectorFolder, name), name);
  const { url } = await testServer({ inspectorFolder, grants: [{ name: "auditor", scopes: ["audit"] }] });

  for (const [path, type, cache] of [
    ["", "text/html", "no-cache"],
    [files[2], "text/javascript", "public, max-age=31536000, immutable"],
    [files[3], "text/css", "no-cache"],
  ]) {
    const response = await fetch(`${url}/${path}`);
    expect(await response.text()).toBe(path || "index.html");
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-type": `${type}; charset=utf-8`,
      "cache-control": cache,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
      "content-security-policy":
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; " +
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    });
  }
  for (const name of [
    "../../private.txt",
    "..%2F..%2Fprivate.txt",
    "..%5C..%5Cprivate.txt",
    "inner",
    "%00",
    "%",
    "x.js",
  ])
    expect([400, 404], name).toContain((await raw(url, `/ledger/assets/${name}`)).statusCode);
});

test("sessions are searched newest first, with a lineage that stays within the token's prefix", async () => {
  const grants = [
    { name: "all", scopes: ["audit"] },
    { name: "team", scopes: ["read"], prefix: "team/" },
  ];
  const { as, ledger } = await testServer({ grants });
  const rival = await ledger.session("rival");
  await ledger.fork("rival", "team/Root");
  await ledger.fork("team/Root", "rival-2");
  await ledger.fork("team/Root", "team/gone");
  await ledger.fork("team/gone", "team/orphan");
  await ledger.fork("team/Root", "team/branch");
  await ledger.delete("team/gone");
  await ledger.session("team/uprooted", { spawnedBy: { session: rival.id } });

  const listed = await as("team").ok("/v1/inspect/sessions");
  expect(listed.sessions.map(({ id, parent, spawner, forks }) => ({ id, parent, spawner, forks }))).toEqual([
    { id: "team/uprooted", spawner: {}, forks: [] },
    { id: "team/branch", parent: { id: "team/Root", seq: 2 }, forks: [] },
    { id: "team/orphan", parent: { deleted: true, seq: 3 }, forks: [] },
    { id: "team/Root", parent: { seq: 1 }, forks: [{ id: "team/branch", seq: 2 }] },
  ]);
  expect(JSON.stringify(listed)).not.toContain("rival");
  expect(await as("team").ok(at("team/Root", "inspect"))).toEqual(listed.sessions[3]);

  const first = await as("all").ok("/v1/inspect/sessions?q=ROOT&limit=1");
  expect(first).toMatchObject({ total: 2, sessions: [{ id: "team/uprooted", spawner: { id: "rival" } }] });
  expect(await as("all").ok(`/v1/inspect/sessions?q=ROOT&limit=1&before=${first.next}`)).toEqual({
    total: 2,
    sessions: [expect.objectContaining({ id: "team/Root", forkCount: 2, activeAt: expect.any(Number) })],
  });
});

test("rows can be had anywhere, filtered and followed, and a damaged event hides no other", async () => {
  const { api, ledger, store } = await testServer();
  const parent = await ledger.session("parent");
  await say(parent, `Find the\nNEEDLE ${"x".repeat(500)}`);
  const step = await answer(parent, [call("grep"), call("bash")]);
  await finish(parent, step, 0, `${"hay ".repeat(500)}needle`);
  const session = await ledger.fork("parent", "s");
  await finish(session, step, 1, "It broke.", "error");
  const get = (rest) => api.ok(at("s", `inspect/${rest}`));

  const { rows, head } = await get("rows?seqs=6,2,3,99");
  expect([head, rows[0].gist.length, rows[2].inherited]).toEqual([6, 200, undefined]);
  expect(rows).toMatchObject([
    { seq: 2, inherited: true, gist: expect.stringMatching(/^Find the NEEDLE x+…$/) },
    { seq: 3, tool: "grep, bash", prompt: 3 },
    { seq: 6, tool: "bash", outcome: "error", error: true, gist: "bash error: It broke." },
  ]);
  expect((await get("rows?from=6")).rows).toEqual([rows[2]]);
  for (const [filter, seqs] of [
    ["q=Needle", [2, 4]],
    ["q=needle&type=tool.finished", [4]],
    ["errors=true", [6]],
    ["q=content", []],
  ])
    expect(await get(`matches?${filter}`)).toEqual({ seqs, head });
  for (const bad of ["rows?from=1&seqs=2", "rows?seqs=x", `rows?seqs=${Array(501).fill(1)}`, "matches?type=nope"])
    expect(outcome(await api.get(at("s", `inspect/${bad}`)))).toEqual([400, "invalid_input"]);

  const stream = await api.subscribe(at("s", "inspect/rows/stream?after=5"));
  await say(session, "More.");
  await until(() => expect(stream.seqs()).toEqual([6, 7]));
  expect(JSON.parse(stream.messages[0].data)).toEqual(rows[2]);
  stream.stop();

  sql(store.dir, "DELETE FROM events WHERE seq = 4");
  expect((await get("rows?from=3&to=6")).rows).toMatchObject([{ seq: 3 }, { type: "damaged" }, { seq: 5 }, { seq: 6 }]);
  expect((await get("matches?errors=true")).seqs).toEqual([4, 6]);
  expect(await get("chart")).toMatchObject({ points: [{ seq: 3 }], problem: expect.stringContaining("4") });
  expect((await get("prompts/3")).check).toBe("reconstructed");
  expect(outcome(await api.get(at("s", "inspect/prompts/6")))).toEqual([500, "ledger_damaged"]);
});

test("calls are listed while their outcome is unknown, and afterwards with what settled them", async () => {
  const { api, ledger } = await testServer();
  const session = await ledger.session("s");
  await toolStep(session, ["Fine."]);
  const step = await answer(
    session,
    ["open", "lost", "late", "waiting"].map((name) => call(name, { to: name })),
  );
  const ref = (index) => ({ eventId: step.id, index });
  await session.append([0, 1, 2].map((index) => ({ type: "tool.started", payload: { call: ref(index) } })));
  await finish(session, step, 1, "Timed out.", "unknown");
  await finish(session, step, 2, "Timed out.", "unknown");
  expect((await api.ok(at("s", "inspect/calls"))).unsettled).toBe(3);
  await session.settle(ref(2), { outcome: "ok", content: "It was sent." });

  expect(await api.ok(at("s", "inspect/calls"))).toMatchObject({
    total: 3,
    unsettled: 2,
    calls: [
      { name: "open", arguments: '{"to":"open"}', state: "open", startedSeq: 5, foreign: false },
      { name: "lost", state: "unknown", unknownSeq: 8, idempotencyKey: `${step.id}-1` },
      { name: "late", state: "settled", unknownSeq: 9, settledSeq: 10, outcome: "ok" },
    ],
  });
  await ledger.fork("s", "t");
  expect((await api.ok(at("t", "inspect/calls"))).calls.at(-1)).toMatchObject({ name: "waiting", foreign: true });
});

test("a revision lasts while a session grows, and ends with any other change", async () => {
  const { api, ledger, store } = await testServer();
  const session = await ledger.session("s");
  const seen = [];
  const changesAfter = async (change) => {
    await change();
    const { revision } = await api.ok(at("s", "inspect/revision"));
    const isNew = !seen.includes(revision);
    seen.push(revision);
    return isNew;
  };
  await changesAfter(() => work(session, 3, 50));
  expect(await changesAfter(() => work(session, 3, 50))).toBe(false);
  expect(await changesAfter(() => ledger.erase("s", 3))).toBe(true);
  expect(await changesAfter(async () => ledger.erase("s", (await say(session, "Brief.")).id))).toBe(true);
  expect(await changesAfter(() => alter(store.dir, 5))).toBe(true);
  expect(await changesAfter(() => say(session, "More."))).toBe(false);
  expect(await changesAfter(async () => alter(store.dir, (await say(session, "New.")).seq))).toBe(true);
  expect(await changesAfter(() => sql(store.dir, "DELETE FROM events WHERE seq = 7"))).toBe(true);
  expect(await changesAfter(() => {})).toBe(false);
});

test("nothing is called sound while the chain is broken after it, where a rewritten event would show", async () => {
  const { api, ledger, store } = await testServer();
  const session = await ledger.session("s", { window: 8000 });
  await work(session, 8, 700);
  const { seq } = await session.compact();
  await session.callModel("openai-chat", () => ({ choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] }));
  const request = session.seq - 1;
  const last = await say(session, "Later.");
  const checks = async () =>
    Promise.all(
      [`checkpoints/${seq}`, `prompts/${request}`].map(
        async (rest) => (await api.ok(at("s", `inspect/${rest}`))).check,
      ),
    );
  expect(await checks()).toEqual(["matches", "verified"]);
  alter(store.dir, last.seq);
  expect(await checks()).toEqual(["unchecked", "unchecked"]);
  expect(outcome(await api.get(at("s", "inspect/checkpoints/2")))).toEqual([404, "not_found"]);
});

test("nothing is called sound in a session that has lost its tail, by a server that never saw it whole", async () => {
  const store = await testStore();
  const session = await store.ledger.session("s", { window: 8000 });
  await work(session, 8, 700);
  const { seq } = await session.compact();
  await session.callModel("openai-chat", () => ({ choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] }));
  const last = await say(session, "Later.");
  await session.status();
  const inspector = new Inspector(
    (await store.reopen(() => sql(store.dir, `DELETE FROM events WHERE seq = ${last.seq}`))).engine,
  );
  const prompt = await inspector.prompt("s", last.seq - 2, { show: "all", offset: 0, limit: 1 });
  const unchecked = { check: "unchecked", problem: expect.stringContaining(String(last.seq)) };
  expect([await inspector.checkpoint("s", seq), prompt]).toMatchObject([unchecked, unchecked]);
});

test("a checkpoint comes with the messages that it replaced, a page at a time", async () => {
  const { api, ledger } = await testServer();
  const session = await ledger.session("s", { window: 8000 });
  await say(session, "The task.");
  const results = await work(session, 8, 700);
  const { seq, summary, fromSeq, throughSeq } = await session.compact();
  expect((await api.ok(at("s", "checkpoints"))).checkpoints).toMatchObject([{ seq, summary, status: "in-force" }]);

  const blocks = [];
  for (let from = fromSeq; from; ) {
    const page = await api.ok(at("s", `inspect/messages?from=${from}&to=${throughSeq}&limit=3`));
    expect(page.blocks.length).toBeLessThanOrEqual(3);
    blocks.push(...page.blocks);
    from = page.next;
  }
  const covered = results.filter((result) => result.seq <= throughSeq);
  expect(covered.length).toBeGreaterThan(3);
  expect(blocks).toMatchObject([
    { role: "user", text: "The task." },
    ...covered.flatMap(({ seq, text }) => [{ kind: "call" }, { kind: "result", name: "read_file", seq, text }]),
  ]);
});
