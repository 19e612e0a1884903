import { ledgerFetch } from "@runledger/adapters/fetch";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { exportHtml } from "../../packages/conversation/src/share/index.ts";
import { ALL, at, outcome, testServer } from "../server/support.ts";
import { answer, call, finish, say, testStore, work } from "../support/harness.ts";
import { AWKWARD, flip, LONG_LOG, PIXEL, recordChat, run } from "./support.ts";

async function served(options) {
  const server = await testServer(options);
  const get = (rest, params = {}, id = "s") =>
    server.api.ok(at(id, `conversation/${rest}?${new URLSearchParams(params)}`));
  const lines = async (params, id) =>
    (await get("entries", params, id)).entries.map(({ title, summary, flags }) =>
      [title, summary, ...flags.map(({ text }) => `(${text})`)].filter(Boolean).join(" "),
    );
  const blocks = async (seq, part = 0) =>
    (await get(`entries/${seq}`, { part })).blocks.map(({ label = "", style, text }) => [label, style, text]);
  return { ...server, get, lines, blocks };
}

async function servedSession() {
  const server = await served();
  return { ...server, session: await server.ledger.session("s", { metadata: { cwd: "/repo" } }) };
}

test("an answer comes as its reasoning, words and calls, and an edit unfolds to a diff beside its result", async () => {
  const { ledger, get, lines, blocks } = await served();
  const { asked, edit } = await recordChat(ledger, "s");
  expect(await lines({ from: asked.seq, limit: 5 })).toEqual([
    "User",
    "Reasoning Floats drift. Cents would be safer.",
    "Assistant",
    "Edit src/cart.ts",
    "Bash npm test (error)",
  ]);
  expect((await get("entries", { from: edit.seq, limit: 1 })).entries[2]).toMatchObject({ note: "+1 −1", blocks: [] });
  expect(await blocks(edit.seq, 2)).toEqual([
    ["file_path", "field", "/repo/src/cart.ts"],
    ["Change", "same", "start\n"],
    ["", "removed", "sum(prices)\n"],
    ["", "added", `${AWKWARD}\n`],
    ["Result", "code", "Edited."],
  ]);
});

test("a request that was forwarded untouched shows its messages, which the page to share masks", async () => {
  const { ledger, session, lines } = await servedSession();
  const output = [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }];
  const upstream = async () => Response.json({ id: "resp_2", object: "response", status: "completed", output });
  const client = new OpenAI({
    baseURL: "http://127.0.0.1/v1",
    apiKey: "test",
    fetch: ledgerFetch(session, { fetch: upstream }),
  });
  const input = "Use postgres://app:hunter22@db/orders";
  await client.responses.create({ model: "gpt-5", previous_response_id: "resp_1", input });
  expect(await lines({ from: 1 })).toEqual([`Sent ${input}`, "Assistant"]);
  let html = "";
  await exportHtml(ledger, "s", async (piece) => (html += piece));
  expect([html.includes("Use postgres://app:"), html.includes("hunter22")]).toEqual([true, false]);
});

test("a long result comes in pages that join to the whole, with no character split", async () => {
  const { session, get } = await servedSession();
  const text = `${"x".repeat(31_999)}😀${LONG_LOG}`;
  const { step } = await run(session, "cat", {}, text);
  const pages = [];
  for (let at = 0; at < text.length; at += 32_000) pages.push((await get(`entries/${step.seq}/text`, { at })).text);
  expect([pages.join("") === text, pages.every((page) => page.isWellFormed())]).toEqual([true, true]);
  expect((await get(`entries/${step.seq}`)).blocks[0]).toMatchObject({
    text: text.slice(0, 4000),
    length: text.length,
  });
});

test("arguments that parsing would change, or could not survive, are shown as they were written", async () => {
  const { session, blocks } = await servedSession();
  for (const text of [
    '{"id":12345678901234567890}',
    '{"a":1,"a":2}',
    '{"cut":"of',
    `{"a":${"[[],".repeat(900)}0${"]".repeat(900)}}`.slice(0, 4000),
  ]) {
    const { step } = await run(session, "t", text, "ok");
    expect((await blocks(step.seq))[0]).toEqual(["Arguments", "code", text]);
  }
});

test("a call says what it waits for, and gets a result that comes long after it", async () => {
  const { session, get, lines, blocks } = await servedSession();
  const step = await answer(session, [call("deploy", { target: "live" }), call("notify", {}, "second")]);
  const own = { eventId: step.id, index: 0 };
  const first = async (type, payload, actor) => {
    await session.append([{ type, payload: { call: own, ...payload }, actor }]);
    return (await lines({ from: step.seq, limit: 1 }))[0];
  };
  expect(await first("approval.requested", {})).toBe("deploy target: live (waits for approval)");
  await first("approval.resolved", { approved: true }, "ana");
  expect(await first("tool.started", { input: '{"target":"staging"}' })).toBe(
    "deploy target: staging (started, no outcome)",
  );
  await work(session, 150, 5);
  expect(await first("tool.finished", { outcome: "ok", content: "It went out.", settled: true }, "bo")).toBe(
    "deploy target: staging (settled)",
  );
  expect((await blocks(step.seq)).map(([label, , text]) => `${label}|${text}`)).toEqual([
    "target|live",
    "Approval requested|",
    "Approved by ana|",
    "Run as|deploy",
    "target|staging",
    "Result, settled by bo|It went out.",
  ]);
  expect(await get(`places/${session.seq}`, { q: "WENT" })).toEqual({
    seq: step.seq,
    part: 0,
    match: { block: 5, at: 3 },
  });
  const quickly = (from) => lines({ from, limit: 1, nearby: true });
  expect([(await quickly(step.seq))[0], await quickly(session.seq)]).toEqual([
    "deploy target: staging (started, no outcome)",
    ["Result It went out. (without its call) (settled)"],
  ]);
  expect([await lines({ from: session.seq }), (await lines({ from: step.seq }))[1]]).toEqual([
    [],
    "notify (no result)",
  ]);
});

test("the files changed come from each agent's own tools, and leave out what failed or only read", async () => {
  const { session, get } = await servedSession();
  const patch = (body) => `*** Begin Patch\n${body}\n*** End Patch\n`;
  const calls = [
    ["Write", { file_path: "/repo/a.ts", content: "1\n2\n" }],
    ["MultiEdit", { file_path: "/repo/a.ts", edits: [{ old_string: "1", new_string: "3\n4" }] }],
    ["edit", { path: "./b.go", edits: [{ oldText: "x\ny", newText: "x" }] }],
    ["str_replace_editor", { command: "str_replace", path: "/repository/c.py", old_str: "a", new_str: "b" }],
    ["apply_patch", patch("*** Add File: d\n+1\n*** Delete File: e\n*** Update File: f\n*** Move to: g\n@@\n-1\n+2")],
    ["shell", { command: ["bash", "-lc", `apply_patch <<'END'\n${patch("*** Update File: h\n@@\n 0\n+1")}END`] }],
    ["str_replace_editor", { command: "view", path: "/repo/read-only" }],
    ["Read", { file_path: "/repo/read-only" }],
    ["Bash", { command: `echo '${patch("*** Add File: only-printed\n+1")}'` }],
    ["Edit", { file_path: "/repo/failed", old_string: "a", new_string: "b" }, "No match.", "error"],
    ["apply_patch", patch("*** Update File: rejected\n-1"), "apply_patch verification failed: no such line"],
  ];
  for (const [name, input, result = "ok", how] of calls) await run(session, name, input, result, how);
  await answer(session, [call("Write", { file_path: "/repo/pending", content: "1" })]);
  const { changes } = await get("contents");
  expect(
    changes.map((each) => `${each.action} ${each.path} +${each.added} -${each.removed}${each.unconfirmed ? "?" : ""}`),
  ).toEqual([
    "written a.ts +2 -0",
    "edited a.ts +2 -1",
    "edited b.go +0 -1",
    "edited /repository/c.py +1 -1",
    "written d +1 -0",
    "deleted e +0 -0",
    "renamed f +0 -0",
    "renamed g +1 -1",
    "edited h +1 -0",
    "written pending +1 -0?",
  ]);
});

test("text is found literally, in any case, in messages, results and decoded arguments", async () => {
  const { ledger, get } = await served();
  const { edit, log, wrong, last } = await recordChat(ledger, "s");
  const found = async (q) => (await get("matches", { q })).matches.map(({ seq }) => seq);
  expect(await found("needle")).toEqual([log.result.seq, wrong.seq, last.seq]);
  expect([await found(AWKWARD.toUpperCase()), await found("n..dle"), await found("screenshot")]).toEqual([
    [edit.seq],
    [],
    [log.result.seq + 1],
  ]);
  expect(await get(`places/${edit.seq}`, { q: "cents", match: 1 })).toEqual({
    seq: edit.seq,
    part: 1,
    match: { block: 0, at: 16 },
  });
  expect(await get("places/1")).toEqual({ seq: 1 });
});

test("rewinds, exclusions, prunes and checkpoints are marked, until they are undone", async () => {
  const { ledger, lines } = await served();
  const session = await ledger.session("s", { window: 8000 });
  await say(session, "One.");
  const { step } = await run(session, "cat", {}, LONG_LOG);
  await session.fit();
  const toSeq = session.seq;
  await say(session, "Two.");
  const rewind = await session.append([{ type: "context.rewound", payload: { toSeq, reason: "a dead end" } }]);
  expect(await lines({ from: step.seq })).toEqual([
    "cat (pruned)",
    "Pruned 1 item from the context oversized",
    "User (rewound)",
    "Rewound to an earlier point a dead end",
  ]);
  await session.append([{ type: "context.reverted", payload: { seq: rewind.seq } }]);
  expect(await lines({ from: toSeq + 1 })).toEqual([
    "User",
    "Rewound to an earlier point a dead end (undone)",
    "Undid an edit of the context",
  ]);
});

test("what is erased shows as erased at once, and the result of an erased call is still itself", async () => {
  const { ledger, session, get, lines, blocks } = await servedSession();
  const asked = await say(session, "My secret.");
  const one = await run(session, "Write", { file_path: "secret.txt", content: "x" }, "Written.");
  const two = await run(session, "cat", {}, "A secret result.");
  expect((await get("matches", { q: "secret" })).matches).toHaveLength(3);
  for (const { seq } of [asked, one.step, two.result]) await ledger.erase("s", seq, { reason: "on request" });
  expect(await lines({ from: asked.seq, limit: 6 })).toEqual([
    "User This message was erased. (erased)",
    "Assistant This message was erased. (erased)",
    "Tool call (call erased)",
    "cat (result erased)",
    "Erased an event on request",
  ]);
  expect(await blocks(one.step.seq, 1)).toEqual([["Result", "code", "Written."]]);
  expect(JSON.stringify([await get("contents"), await get("matches", { q: "secret" })])).not.toMatch(/secret|count/);
});

test("a record that is changed after it was served shows as damaged, and its result is not lost with it", async () => {
  const { store, session, get, lines } = await servedSession();
  const { step } = await run(session, "Write", { file_path: "a", content: "x" }, "Written.");
  const last = await say(session, "Thanks.");
  const sound = await lines({ from: step.seq });
  expect(sound).toEqual(["Write a", "User"]);
  for (const { seq } of [step, last]) flip(store.dir, seq);
  expect(await lines({ from: step.seq })).toEqual([
    expect.stringContaining(`damaged at seq ${step.seq}`),
    "Result Written. (without its call)",
    expect.stringContaining(`damaged at seq ${last.seq}`),
  ]);
  expect([await get("contents"), await get("matches", { q: "thanks" })]).toEqual([
    { prompts: [], changes: [], unreadable: 2 },
    { matches: [], unreadable: 2 },
  ]);
  for (const { seq } of [step, last]) flip(store.dir, seq);
  expect(await lines({ from: step.seq })).toEqual(sound);
});

test("an imported entry has its source's time, or none", async () => {
  const { ledger, get } = await served();
  const line = {
    type: "user",
    uuid: "u",
    sessionId: "s",
    timestamp: "2025-03-04T05:06:07Z",
    message: { role: "user", content: "Hi" },
  };
  const bytes = async function* (value) {
    yield Buffer.from(`${JSON.stringify(value)}\n`);
  };
  await ledger.import(bytes(line), { session: "s" });
  await ledger.import(bytes([line.message]), { session: "bare" });
  const times = async (id) => (await get("entries", {}, id)).entries.map(({ time }) => time);
  expect([await times("s"), await times("bare")]).toEqual([[Date.parse(line.timestamp)], [undefined]]);
});

test("threads and subagents are placed where they began, and only those that exist and the token reaches", async () => {
  let now = 1_800_000_000_000;
  const { ledger, as } = await served({
    store: await testStore({ now: () => now++ }),
    grants: [
      { name: "all", scopes: ALL },
      { name: "team", scopes: ALL, prefix: "team/" },
    ],
  });
  const session = await ledger.session("team/s");
  const step = await answer(session, [call("a"), call("Task", {}, "second")]);
  await say(
    await ledger.session("other/helper", { spawnedBy: { session: "team/s", call: { eventId: step.id, index: 1 } } }),
    "Look.",
  );
  await ledger.session("other/nested", { spawnedBy: { session: "other/helper" } });
  const result = await finish(session, step, 0, "ok");
  await say(
    await ledger.engine.events
      .create("team/s/thread/title", { spawnedBy: { session: session.uid }, thread: "title" })
      .then(() => session.thread("title")),
    "Name this chat.",
  );
  await say(session, "Later.");
  await ledger.fork("team/s", "fork");
  const threads = async (token, id = "team/s") => (await as(token).ok(at(id, "conversation/threads"))).threads;
  const helper = { id: "other/helper", kind: "subagent", seq: step.seq, call: 1, title: "Look." };
  const nested = { id: "other/nested", parent: "other/helper" };
  const thread = { id: "team/s/thread/title", kind: "thread", seq: result.seq, title: "title: Name this chat." };
  expect(await threads("all")).toMatchObject([helper, nested, thread]);
  expect(await threads("all", "fork")).toMatchObject([{ ...helper, parent: "fork" }, nested]);
  expect(await threads("team")).toMatchObject([thread]);
  await ledger.delete("other/nested");
  expect(await threads("all")).toMatchObject([helper, thread]);
});

test("media is served only through an event that names it, and what is not there is refused", async () => {
  const { ledger, api, get } = await served();
  const { picture, asked } = await recordChat(ledger, "s");
  const [{ digest, image }] = (await get(`entries/${picture.step.seq}`)).blocks;
  expect([image, await get(`media/${picture.result.seq}`, { digest })]).toEqual([true, { data: PIXEL }]);
  const refusal = async (rest, id = "s") => outcome(await api.get(at(id, `conversation/${rest}`)));
  for (const rest of [
    `media/${asked.seq}?digest=${digest}`,
    "entries/9999",
    "places/9999",
    `entries/${asked.seq}/text?block=7`,
  ])
    expect(await refusal(rest), rest).toEqual([404, "not_found"]);
  for (const rest of ["entries?limit=201", "matches", "matches?q=", "entries/0"])
    expect(await refusal(rest), rest).toEqual([400, "invalid_input"]);
  expect(await refusal("entries", "absent")).toEqual([404, "session_not_found"]);
});
