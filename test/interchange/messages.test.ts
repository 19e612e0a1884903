import { ledgerFetch } from "@runledger/adapters/fetch";
import { parseRequest } from "@runledger/formats";
import { exportMessages } from "@runledger/interchange";
import { readToolDefinition } from "@runledger/runtime";
import { expect, test } from "vitest";
import { assistant, callerWorld, result, system, toolsOf, user } from "../adapters/caller.ts";
import { fetchWorld } from "../adapters/fetch-clients.ts";
import {
  answer,
  call,
  DIALECTS,
  eventsOf,
  finish,
  png,
  say,
  shown,
  testSession,
  toolStep,
  work,
} from "../support/harness.ts";
import { expectLines, linesOf, messagesOf, text, trajectoryOf } from "./support.ts";

const LS = { name: "ls", description: "Lists.", parameters: { type: "object", properties: {} } };

test("every message is whole after prunes and a summary, with the system prompt and the tools but not Read", async () => {
  const summariser = () => "THE SUMMARY";
  const { store, session } = await testSession({ system: "Be brief.", tools: [LS], window: 8000, summariser });
  await say(session, "Go.");
  const results = await work(session, 8, 1500);
  await session.context("anthropic");
  await session.compact();
  await answer(session, "Done.");
  expect(await eventsOf(session, "context.pruned")).not.toEqual([]);
  expect(await shown(session)).toMatch(/"Read".*THE SUMMARY/);

  const steps = results.flatMap((each, at) => [`call: read_file {"path":"src/file${at}.ts"}`, `tool: ${each.text}`]);
  for (const dialect of DIALECTS) {
    const { parsed, json, body, omitted } = await messagesOf(store.ledger, dialect);
    expect(linesOf(parsed)).toEqual(["user: Go.", ...steps, "assistant: Done."]);
    expect(JSON.stringify(parsed.system)).toContain("Be brief.");
    expect(parsed.tools).toMatchObject([LS]);
    expect(parsed.params).toEqual({});
    expect(json).toBe(JSON.stringify(body));
    expect(json).not.toMatch(/THE SUMMARY|cache_control/);
    expect(omitted).toEqual({});
  }
});

test("rounds of Read are left out, and so is a call of Read beside the application's own", async () => {
  const { store, session } = await testSession({ tools: [LS, readToolDefinition()] });
  const read = (ref, id) => call("Read", { ref }, id);
  await say(session, "Go.");
  const first = await answer(session, [text("Let me look."), read("ledger://history/1-3", "a")]);
  await finish(session, first, 0, "A page.");
  const mixed = await answer(session, [read("ledger://search?q=go", "b"), call("ls", {}, "c")]);
  await finish(session, mixed, 0, "A hit.");
  await finish(session, mixed, 1, "a.txt");
  await answer(session, "Done.");
  await expectLines(store.ledger, ["user: Go.", "call: ls {}", "tool: a.txt", "assistant: Done."]);
  const { parsed, omitted } = await messagesOf(store.ledger, "gemini");
  expect(parsed.tools).toMatchObject([LS]);
  expect(omitted).toEqual({ "Read call": 2 });
});

test("a call of our Read that names no ref is left out too, but an application's own Read is not", async () => {
  const world = await callerWorld([{ calls: [{ name: "Read", input: { ref: "page 2" } }] }]);
  await world.chat([user("Go.")], { tools: toolsOf("ls") });
  expect(await eventsOf(world.session, "tool.finished")).toHaveLength(1);
  await expectLines(world.store.ledger, ["user: Go.", "assistant: Done."]);

  const { store, session } = await testSession({ tools: [{ name: "Read" }] });
  const { seq } = await say(session, "Go.");
  await finish(
    session,
    await answer(session, [call("Read", { path: "a" })], { request: seq }),
    0,
    "No such file.",
    "error",
  );
  expect(linesOf((await messagesOf(store.ledger, "openai-chat")).parsed).slice(1)).toEqual([
    'call: Read {"path":"a"}',
    "tool: No such file.",
  ]);
});

test("a read of the application's own resource stays, since it is how the model knew", async () => {
  const world = await callerWorld([{ calls: [{ name: "Read", input: { ref: "doc://manual" } }] }]);
  const resources = [{ prefix: "doc://", read: () => "The manual." }];
  const through = ledgerFetch(await world.store.ledger.session("s", { resources }));
  await world.chat([user("Go.")], { tools: toolsOf("ls"), through });
  const read = ['call: Read {"ref":"doc://manual"}', expect.stringContaining("The manual.")];
  await expectLines(world.store.ledger, ["user: Go.", ...read, "assistant: Done."]);
});

test("a late result stands by its call, and a call that has none is left out", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  const calls = ["slow", "lost", "crashed", "denied"].map((name) => call(name, {}, name));
  const step = await answer(session, [text("Four."), ...calls]);
  await finish(session, step, 0, "Interrupted.", "unknown");
  await finish(session, step, 2, "Interrupted.", "unknown");
  const denied = { eventId: step.id, index: 3 };
  await session.runTool(denied, () => "ran", { approval: true });
  await session.resolveApproval(denied, { approved: false });
  expect(await session.runTool(denied, () => "ran", { approval: true })).toMatchObject({ outcome: "not-run" });
  await answer(session, "Waiting.");
  await finish(session, step, 0, "At last.");
  await expectLines(store.ledger, [
    "user: Go.",
    "assistant: Four.",
    "call: slow {}",
    "tool: At last.",
    "assistant: Waiting.",
  ]);
  expect((await messagesOf(store.ledger, "anthropic")).omitted).toEqual({ "call without a result": 3 });
});

test.each(DIALECTS)("a conversation that ends with calls keeps them, with no result, in %s", async (dialect) => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  await toolStep(session, ["x"], { name: "ls" });
  await answer(session, [call("submit", { n: 1 }, "a"), call("submit", { n: 2 }, "b")]);
  const { body, omitted } = await exportMessages(store.ledger, "s", dialect);
  expect(linesOf(parseRequest(dialect, body)).slice(2)).toEqual([
    "tool: x",
    'call: submit {"n":1}',
    'call: submit {"n":2}',
  ]);
  expect(omitted).toEqual({});
});

test("no words are put between two answers, into an empty result, or before a failure", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  await answer(session, "One.");
  const step = await answer(session, [call("ls", {}, "a"), call("ls", {}, "b")]);
  await finish(session, step, 0, "");
  await finish(session, step, 1, "No such folder.", "error");
  for (const dialect of DIALECTS) {
    const { parsed } = await messagesOf(store.ledger, dialect);
    expect(linesOf(parsed).slice(1)).toEqual([
      "assistant: One.",
      "call: ls {}",
      "call: ls {}",
      "tool: ",
      "tool: No such folder.",
    ]);
    expect(parsed.messages.at(-1).outcome).toBe(dialect.startsWith("openai") ? "ok" : "error");
  }
});

test("a message that came while the model was answering follows that answer", async () => {
  const { store, session } = await testSession();
  const { seq } = await say(session, "First.");
  await say(session, "Second.");
  await answer(session, "To the first.", { request: seq });
  await expectLines(store.ledger, ["user: First.", "assistant: To the first.", "user: Second."]);
});

test("what was erased, excluded or rewound is left out, with whatever depends on it", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  const erased = await say(session, "An erased message.");
  const [a, b, c, d] = [
    await toolStep(session, ["A"]),
    await toolStep(session, ["B"]),
    await toolStep(session, ["C"]),
    await toolStep(session, ["D"]),
  ];
  const kept = await answer(session, "Kept.");
  await say(session, "A rewound message.");
  await session.rewind(kept.seq);
  await session.exclude(a.seq);
  await session.exclude(b.results[0].seq);
  for (const { seq } of [erased, c, d.results[0]]) await store.ledger.erase("s", seq);
  await expectLines(store.ledger, ["user: Go.", "assistant: Kept."]);
  expect((await messagesOf(store.ledger, "anthropic")).omitted).toEqual({
    "erased message": 3,
    "result of a removed call": 1,
    "call without a result": 2,
  });
});

test("a caller's own edits are followed, and its erased wording does not come back", async () => {
  const calls = ["ls", "cat"].map((name) => ({ name, input: {} }));
  const world = await callerWorld([{ calls }, { text: "One." }, { text: "Two." }]);
  const [go, tools] = [user("Go."), { tools: toolsOf("ls", "cat") }];
  const step = await world.chat([go], tools);
  const [ls, cat] = step.tool_calls;
  const history = [result(cat, "Jo's address"), assistant("One."), user("More.")];
  await world.chat([go, step, result(ls, "a.txt"), history[0]], tools);
  await world.chat([go, { ...step, tool_calls: [cat] }, result(cat, "[hidden]"), ...history.slice(1)], tools);
  const end = ["assistant: One.", "user: More.", "assistant: Two."];
  await expectLines(world.store.ledger, ["user: Go.", "call: cat {}", "tool: [hidden]", ...end]);
  const revisions = await eventsOf(world.session, "message.revised");
  await world.store.ledger.erase("s", revisions.find(({ payload }) => payload.role === "tool").seq);
  await expectLines(world.store.ledger, ["user: Go.", ...end]);
});

test("a client's own summary is left out, since the messages that it stands for are there", async () => {
  const notes = "The user asked for one and then for two.";
  const world = await callerWorld([{ text: "One." }, { text: "Two." }, { text: notes }, { text: "Three." }]);
  const history = [system("Count."), user("1?")];
  history.push(await world.chat(history), user("2?"));
  history.push(await world.chat(history));
  await world.chat([...history, user("Write a summary of the conversation.")], {
    headers: { "runledger-thread": "notes" },
  });
  await world.chat([
    history[0],
    user([text(`A summary of the conversation: ${notes}`), text("Go on.")]),
    history[4],
    user("3?"),
  ]);
  expect(await eventsOf(world.session, "context.compacted")).toMatchObject([{ payload: { method: "client" } }]);
  const lines = [
    "user: 1?",
    "assistant: One.",
    "user: 2?",
    "user: Go on.",
    "assistant: Two.",
    "user: 3?",
    "assistant: Three.",
  ];
  await expectLines(world.store.ledger, lines);
  expect((await messagesOf(world.store.ledger, "gemini")).threads).toEqual(["s/thread/notes"]);
  const { steps } = (await trajectoryOf(world.store.ledger)).trajectory;
  expect(steps.find(({ extra }) => extra?.context_management).observation.results[0].content).toContain(notes);
});

test("a provider's compaction item is no message, and in ATIF is a boundary", async () => {
  const { store, session } = await testSession();
  const item = { type: "compaction", encrypted_content: "c2VhbGVk" };
  await say(session, "Go.");
  const { seq: throughSeq, hash: sourceHash } = await answer(session, "One.");
  const { seq: summarySeq } = await answer(session, [{ type: "opaque", dialect: "openai-responses", data: item }]);
  const payload = { fromSeq: 1, throughSeq, sourceHash, reason: "manual", method: "client", summary: "", summarySeq };
  await session.append([{ type: "context.compacted", payload }]);
  await say(session, "More.");
  await expectLines(store.ledger, ["user: Go.", "assistant: One.", "user: More."]);
  const { extra } = (await trajectoryOf(store.ledger)).trajectory.steps[2];
  expect(extra).toMatchObject({ context_management: { boundary: "replace" }, runledger: { state: { items: [item] } } });
});

test("what a dialect has no place for is left out and counted, not described", async () => {
  const { store, session } = await testSession();
  const video = { type: "media", mediaType: "video/mp4", data: Buffer.from("film") };
  const native = { dialect: "anthropic", fields: { signature: "c2lnbmVk" } };
  const search = { type: "opaque", dialect: "anthropic", data: { type: "later_block" }, text: "[A block.]" };
  await say(session, [text("Go."), png(2, 2), video]);
  await toolStep(session, [[text("A shot."), png(4, 4)]], {
    before: [{ type: "reasoning", text: "Hm.", native }, search],
  });
  const foreign = { reasoning: 1, "provider's own block": 1 };
  const expected = {
    anthropic: { media: 1 },
    "openai-chat": { ...foreign, media: 2 },
    "openai-responses": { ...foreign, media: 1 },
    gemini: foreign,
    "ai-sdk": foreign,
  };
  for (const dialect of DIALECTS) {
    const { parsed, omitted, json } = await messagesOf(store.ledger, dialect);
    expect(omitted, dialect).toEqual(expected[dialect]);
    expect(linesOf(parsed).filter((line) => line.endsWith("(media)"))).toHaveLength(3 - (omitted.media ?? 0));
    expect(parsed.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
    expect(json).not.toContain("[A block.]");
  }
});

test("a request that went out untouched is exported with its messages, and nothing is counted as left out", async () => {
  const { store, openai } = await fetchWorld([{ text: "One." }, { text: "Two." }]);
  const messages = [user("1?")];
  await openai.chat.completions.create({ model: "gpt-5", messages });
  expect((await trajectoryOf(store.ledger)).omitted).toEqual({});
  await openai.chat.completions.create({ model: "gpt-5", messages: [...messages, user("2?")], n: 2 });
  const { omitted, trajectory } = await trajectoryOf(store.ledger);
  expect(omitted).toEqual({});
  expect(trajectory.subagent_trajectories[0].steps.map(({ message }) => message)).toEqual(["1?", "2?", "Two."]);
});

test("a tool that was called and then withdrawn is still declared", async () => {
  const { store, session } = await testSession({ tools: [LS, { name: "unused" }] });
  await say(session, "Go.");
  await toolStep(session, ["x"], { name: "ls" });
  await session.configure({ tools: [{ name: "cat" }] });
  expect((await messagesOf(store.ledger, "anthropic")).parsed.tools.map(({ name }) => name)).toEqual(["cat", "ls"]);
});

test("bad input is refused with its cause", async () => {
  const { ledger } = (await testSession()).store;
  await expect(exportMessages(ledger, "s", "gemini")).rejects.toThrow('Session "s" has no messages to export.');
  await expect(exportMessages(ledger, "absent", "gemini")).rejects.toMatchObject({ code: "session_not_found" });
  await expect(exportMessages(ledger, "s", "chatml")).rejects.toThrow('"chatml" is not a dialect');
  await expect(exportMessages(ledger, "s", "gemini", { masks: false })).rejects.toThrow('no option "masks"');
});
