import { expect, test } from "vitest";
import {
  answer,
  call,
  eventsOf,
  finish,
  inJson,
  pagesOf,
  readAll,
  refOf,
  say,
  shown,
  testSession,
  toolStep,
  validBodies,
  words,
  work,
} from "../support/harness.ts";

const start = (session, step, index) =>
  session.append([{ type: "tool.started", payload: { call: { eventId: step.id, index } } }]);

test("after an interrupt, each of three calls has its result directly after it, and then the user speaks", async () => {
  const { session } = await testSession();
  await say(session, "Do three things.");
  const step = await answer(session, [call("a", {}, "one"), call("b", {}, "two"), call("c", {}, "three")]);
  await start(session, step, 1);
  await finish(session, step, 0, "real result");
  await say(session, "Stop that.");
  await validBodies(session);
  expect((await session.context("openai-chat")).body.messages.slice(2)).toMatchObject([
    { tool_call_id: "one", content: "real result" },
    { tool_call_id: "two", content: expect.stringContaining("outcome is unknown") },
    { tool_call_id: "three", content: expect.stringContaining("not run") },
    { role: "user", content: "Stop that." },
  ]);
});

test("whatever the tail's budget, a cut falls between whole steps", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  const ends = [];
  for (let step = 0; step < 8; step++) {
    ends.push(
      (
        await toolStep(
          session,
          [0, 1, 2].slice(step % 3).map((each) => words(150, `s${step}r${each}`)),
        )
      ).results.at(-1).seq,
    );
  }
  const cuts = new Set();
  for (let tailTokens = 0; tailTokens < 3000; tailTokens += 100) {
    const fork = await store.ledger.fork("s", `fork${tailTokens}`);
    await fork.configure({ policy: { prune: false, tailTokens, reserveTokens: 0, summaryTokens: 20 } });
    await fork.fit({ window: (await fork.status()).tokens - 1 });
    cuts.add((await fork.checkpoints())[0].throughSeq);
    await validBodies(fork);
  }
  // The last step's results are yet to be seen.
  expect([...cuts].reverse()).toEqual(ends.slice(0, -1));
});

test("a checkpoint never covers a running call, and its result takes its place afterwards", async () => {
  const { session } = await testSession();
  await say(session, "Go.");
  await work(session, 4, 300);
  const step = await answer(session, [call("deploy")]);
  await start(session, step, 0);
  expect((await session.compact()).throughSeq).toBeLessThan(step.seq);
  await finish(session, step, 0, "deployed at last");
  await work(session, 1, 30);
  expect((await session.render("openai-chat")).messages).toContainEqual(
    expect.objectContaining({ role: "tool", content: "deployed at last" }),
  );
  await work(session, 4, 300, "more");
  expect((await session.compact()).throughSeq).toBeGreaterThan(step.seq);
  for (const body of await validBodies(session)) expect(body.match(/ledger:\/\/history\/1-/g)).toHaveLength(1);
});

test("a real result after a recovery marker stays in the ledger beside it, and reaches the model as a notice", async () => {
  const { session } = await testSession();
  await say(session, "Pay.");
  const step = await answer(session, [call("pay")]);
  await finish(session, step, 0, "No outcome was recorded.", "unknown");
  await finish(session, step, 0, "paid 40 EUR");
  expect(await eventsOf(session, "tool.finished")).toHaveLength(2);
  await validBodies(session);
  const { messages } = await session.render("openai-chat");
  expect(messages.filter(({ role }) => role === "tool")).toMatchObject([{ content: "No outcome was recorded." }]);
  expect(JSON.stringify(messages.at(-1))).toMatch(/Late result.*paid 40 EUR/);
  await work(session, 4, 2000);
  expect((await session.compact()).calls[0]).toMatch(/late result.*: ok, ledger:/);
});

test.each([
  ["in the same checkpoint", 1, false, [/^pay .*0.*: ok, ledger:/]],
  ["after a checkpoint", 1, true, [/^pay .*0.*: ok, ledger:/]],
  ["for one of two such calls", 2, false, [/^pay \(late result\): ok, ledger:/, /unknown$/, /unknown$/]],
])("a checkpoint tells a late outcome that came %s", async (_, count, between, lines) => {
  const { session } = await testSession();
  await say(session, "Pay.");
  const calls = Array.from({ length: count }, (_, n) => call("pay", { n }));
  const step = await answer(session, calls);
  for (const index of calls.keys()) await finish(session, step, index, "No outcome was recorded.", "unknown");
  await work(session, 2, 2000);
  if (between) await session.compact();
  await session.settle({ eventId: step.id, index: 0 }, { outcome: "ok" });
  await work(session, 3, 2000, "more");
  const told = (await session.compact()).calls.filter((line) => line.startsWith("pay"));
  expect(told).toEqual(lines.map((line) => expect.stringMatching(line)));
  await validBodies(session);
});

test("a result that was sent as missing stays so, across a restart too, and the late one comes at the end", async () => {
  const { store, session } = await testSession();
  await say(session, "Pay.");
  const step = await answer(session, [call("pay")]);
  await start(session, step, 0);
  const sent = (await session.context("openai-chat")).body.messages;
  const resumed = await (await store.reopen()).session("s");
  await finish(resumed, step, 0, "paid 40 EUR");
  const { messages } = (await resumed.context("openai-chat")).body;
  expect(messages.slice(0, -1)).toEqual(sent);
  expect(JSON.stringify(messages.at(-1))).toContain("paid 40 EUR");
});

test("a provider-run call and the client call that it spawned are kept or dropped together", async () => {
  const opaque = (tool, data) => ({ type: "opaque", dialect: "anthropic", tool, group: "srvtoolu_1", data });
  const { store, session } = await testSession();
  await say(session, "Go.");
  await work(session, 3, 400);
  const first = await answer(session, [
    opaque("call", { type: "server_tool_use", id: "srvtoolu_1", name: "code_execution", input: { code: "query()" } }),
    { ...call("query", {}, "toolu_1"), group: "srvtoolu_1" },
  ]);
  await finish(session, first, 0, words(400, "rows"));
  const content = { type: "code_execution_result", stdout: "ok", stderr: "", return_code: 0, content: [] };
  const second = await answer(session, [
    opaque("result", { type: "code_execution_tool_result", tool_use_id: "srvtoolu_1", content }),
    { type: "text", text: words(200) },
  ]);
  await say(session, "Thanks.");
  await work(session, 2, 200, "after");

  const sides = new Set();
  for (let tailTokens = 0; tailTokens < 1800; tailTokens += 100) {
    const fork = await store.ledger.fork("s", `fork${tailTokens}`);
    await fork.configure({ policy: { prune: false, tailTokens, reserveTokens: 0, summaryTokens: 20 } });
    await fork.fit({ window: (await fork.status()).tokens - 1 });
    const [{ throughSeq }] = await fork.checkpoints();
    sides.add(throughSeq < first.seq ? "kept" : throughSeq >= second.seq ? "dropped" : "parted");
    await validBodies(fork);
  }
  expect([...sides].sort()).toEqual(["dropped", "kept"]);
});

test.each([
  [
    "openai-responses",
    "input",
    { type: "mcp_approval_request", id: "ASKED", name: "pay", server_label: "bank", arguments: "{}" },
    { type: "mcp_approval_response", approval_request_id: "ASKED", approve: true },
  ],
  [
    "ai-sdk",
    "messages",
    {
      role: "assistant",
      content: [
        { type: "tool-call", toolCallId: "c1", toolName: "pay", input: {}, providerExecuted: true },
        { type: "tool-approval-request", approvalId: "ASKED", toolCallId: "c1" },
      ],
    },
    { role: "tool", content: [{ type: "tool-approval-response", approvalId: "ASKED", approved: true }] },
  ],
])("on %s an approval request and its response are kept or dropped together", async (dialect, field, asked, given) => {
  const { store, session } = await testSession();
  const talk = (label) => ["assistant", "user"].map((role) => ({ role, content: words(200, label + role) }));
  await session.sync(dialect, {
    [field]: [{ role: "user", content: "Go." }, ...talk("a"), ...talk("b"), asked, given, ...talk("c"), ...talk("d")],
  });
  const [request] = (await eventsOf(session)).filter((event) => JSON.stringify(event.payload).includes("ASKED"));
  const sides = new Set();
  for (let tailTokens = 600; tailTokens < 1100; tailTokens += 20) {
    const fork = await store.ledger.fork("s", `fork${tailTokens}`);
    await fork.configure({ policy: { prune: false, tailTokens, reserveTokens: 0, summaryTokens: 20 } });
    await fork.fit({ dialect, window: (await fork.status()).tokens - 1 });
    const [{ throughSeq }] = await fork.checkpoints();
    const shownIds = (await shown(fork, dialect)).match(/"ASKED"/g)?.length ?? 0;
    sides.add(`${throughSeq < request.seq ? "kept" : throughSeq > request.seq ? "dropped" : "parted"} ${shownIds}`);
    await validBodies(fork);
  }
  expect([...sides].sort()).toEqual(["dropped 0", "kept 2"]);
});

test("an emoji on the edge of a history page or of a search's excerpt stays whole", async () => {
  const { session } = await testSession();
  for (const shift of ["", "x", "xx", "xxx"]) {
    const text = `${"😀".repeat(300)}${shift}needle${shift}${"😀".repeat(300)}`;
    await say(session, text);
    await toolStep(session, [text]);
  }
  for (const ref of ["ledger://history/1-99", "ledger://search?q=needle"]) {
    for (const maxBytes of [256, 257, 258, 259, 4000]) {
      const texts = (await pagesOf(session, ref, maxBytes)).map(({ text }) => text);
      expect(texts.filter((text) => !text.isWellFormed() || /\ufffd|\\ud8/.test(text))).toEqual([]);
      expect(texts.join("")).toContain("needle😀");
    }
  }
});

test("an emoji on the edge of every excerpt, and a lone surrogate, never reach a request or a summariser broken", async () => {
  const asked = [];
  const summariser = ({ text }) => asked.push(text) && "notes";
  for (let shift = 0; shift < 4; shift++) {
    const { session } = await testSession({ window: 6000, summariser, policy: { summaryWindow: 1500 } });
    const emoji = (count) => "x".repeat(shift) + "😀".repeat(count);
    await say(session, emoji(700));
    await answer(session, emoji(400));
    await say(session, "Next.");
    const text = `\ud83d${emoji(9000)}\ude00`;
    const { results } = await toolStep(session, [text], { input: { path: emoji(100) } });
    await session.fit();
    await work(session, 1, 30);
    const excerpts = await validBodies(session);
    const { summary, calls } = await session.compact({ dryRun: true });
    await session.compact();
    for (const body of [...excerpts, ...(await validBodies(session))]) expect(body).not.toMatch(/(?<!\\)\\ud[89a-f]/);
    // Only the two that the tool returned are spelled out: no cut has made another.
    expect(excerpts[0].match(/\\\\ud[89a-f]/g)).toHaveLength(2);
    expect([summary, ...(calls ?? [])].join().isWellFormed()).toBe(true);
    expect(await readAll(session, refOf(results[0]))).toBe(text);
  }
  expect(asked.length).toBeGreaterThan(4);
  expect(asked.filter((text) => !text.isWellFormed())).toEqual([]);
});

test("binary output is stored exactly and shown with visible escapes; blank output is shown in words", async () => {
  const { session } = await testSession();
  await say(session, " \n");
  await answer(session, "");
  const binary = `a\0b\u2028${Buffer.from("héllo", "utf16le").toString("latin1")}`;
  const { results } = await toolStep(session, [binary, "", " "]);
  for (const body of await validBodies(session)) expect(body).toContain(inJson("a\\u0000b"));
  expect(await readAll(session, refOf(results[0]))).toBe(binary);
});

test("a step with a multi-megabyte argument is taken out of view by an event, and its result is still shown", async () => {
  const { session } = await testSession({ window: 1_000_000 });
  await say(session, "Write the file.");
  const input = { path: "big.txt", content: " ".repeat(2_000_000) };
  const step = await toolStep(session, ["wrote big.txt"], { name: "write", input });
  const { body, actions } = await session.context("openai-chat");
  expect(actions).toMatchObject([{ type: "compact" }]);
  expect(JSON.stringify(body).length).toBeLessThan(5000);
  expect(JSON.stringify(body)).toMatch(/big\.txt.*Write the file\..*wrote big\.txt/);
  expect(await readAll(session, `ledger://history/${step.seq}-${step.seq}`)).toContain(JSON.stringify(input));
});

test("calls that share one id, across turns and within a batch, each keep their own result under a stable id", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  for (const turn of ["a", "b"]) {
    const step = await answer(session, [
      call("get", { n: `${turn}0` }, "call_0"),
      call("get", { n: `${turn}1` }, "call_0"),
    ]);
    for (const index of [1, 0]) await finish(session, step, index, `result ${turn}${index}`);
  }
  await validBodies(session);
  const { messages } = await session.render("openai-chat");
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  expect(calls[0].id).toBe("call_0");
  expect(calls.map(({ id }) => messages.find((each) => each.tool_call_id === id).content)).toEqual([
    "result a0",
    "result a1",
    "result b0",
    "result b1",
  ]);
  const before = await shown(session, "openai-chat");
  expect(await shown(await (await store.reopen(store.deleteProjections)).session("s"), "openai-chat")).toBe(before);
});
