import { exportAtif, exportMessages } from "@runledger/interchange";
import { expect, test } from "vitest";
import { claude, jsonl, LOGS, pi } from "../../packages/transfer/test/fixtures/transcripts.ts";
import { callerWorld, system, user } from "../adapters/caller.ts";
import {
  answer,
  call,
  eventsOf,
  finish,
  png,
  say,
  testSession,
  testStore,
  toolStep,
  work,
} from "../support/harness.ts";
import { calling, trajectory as foreign, agent as foreignAnswer, user as foreignUser, observing } from "./fixtures.ts";
import { conversationOf, roundTrip, text, trajectoryOf, writeIn } from "./support.ts";

const origin = { api: "anthropic", model: "claude-sonnet-4-5" };
const ownSteps = ({ steps }) => steps.filter((step) => !step.is_copied_context);

test("a session is written in ATIF's own fields", async () => {
  const ls = { name: "ls", description: "Lists.", parameters: { type: "object" } };
  const { store, session } = await testSession({ system: "Be brief.", tools: [ls] });
  await say(session, "Go.");
  const usage = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 600, cacheWriteTokens: 200 };
  const content = [{ type: "reasoning", text: "Hm." }, text("Looking."), call("ls", { path: "a" }, "c1")];
  await finish(session, await answer(session, content, { usage, origin }), 0, "No a.", "error");
  await answer(session, "Done.", { usage: { inputTokens: 1200, outputTokens: 5 }, origin });
  const { trajectory } = await roundTrip(store.ledger);
  expect(trajectory).toMatchObject({
    session_id: "s",
    agent: { name: "runledger", model_name: origin.model, tool_definitions: [{ type: "function", function: ls }] },
    steps: [
      { source: "system", message: "Be brief." },
      { source: "user", message: "Go.", timestamp: expect.any(String) },
      {
        source: "agent",
        message: "Looking.",
        reasoning_content: "Hm.",
        tool_calls: [{ tool_call_id: "c1", function_name: "ls", arguments: { path: "a" } }],
        observation: { results: [{ source_call_id: "c1", content: "No a.", extra: { is_error: true } }] },
        metrics: {
          prompt_tokens: 1000,
          completion_tokens: 100,
          cached_tokens: 600,
          extra: { cache_creation_input_tokens: 200 },
        },
      },
      { source: "agent", message: "Done." },
    ],
    final_metrics: {
      total_prompt_tokens: 2200,
      total_completion_tokens: 105,
      total_cached_tokens: 600,
      total_steps: 4,
    },
  });
  expect(trajectory.final_metrics.total_cost_usd).toBeGreaterThan(0);
  expect(trajectory.final_metrics.total_cost_usd).toBeCloseTo((await session.status()).cost.total.usd, 6);
});

test.each(Object.keys(LOGS))("a %s log survives a round trip, and names its agent", async (format) => {
  const store = await testStore();
  const { session, children } = await store.ledger.import(writeIn(store, "log.jsonl", jsonl(LOGS[format])));
  const { trajectory, result } = await roundTrip(store.ledger, session);
  expect(trajectory.agent.name).toBe(format);
  expect(result.children).toEqual(children);
});

test("a log that branched off another does not come to be billed for the answers that it copied", async () => {
  const store = await testStore();
  const header = { ...pi.header, timestamp: "2026-02-01T00:00:00.000Z", parentSession: "/older.jsonl" };
  const log = [header, pi.user("Go."), pi.reply([text("Done.")], { usage: { input: 9, output: 1 } })];
  await store.ledger.import(writeIn(store, "log.jsonl", jsonl(log)));
  const { copy } = await roundTrip(store.ledger, "pi-1");
  expect((await (await copy.session("pi-1")).status()).cost.total.usage.inputTokens).toBe(0);
});

/** A session whose parts ATIF has no fields for. */
async function unusualSession() {
  const { store, session } = await testSession({
    tools: [{ type: "opaque", dialect: "anthropic", data: { type: "web" } }],
  });
  const signed = (words) => ({
    type: "reasoning",
    text: words,
    native: { dialect: "anthropic", fields: { signature: "c2ln" } },
  });
  const provider = (tool, data) => ({ type: "opaque", dialect: "anthropic", tool, group: "srv", data });
  const pdf = { type: "media", mediaType: "application/pdf", filename: "a.pdf", data: Buffer.from("%PDF") };
  const sound = { type: "media", mediaType: "audio/mp3", data: Buffer.from("sound") };
  await say(session, [text("Go."), png(2, 2), pdf, sound, { type: "url", url: "https://example.invalid/a.png" }], {
    origin: "injected",
  });
  const step = await answer(session, [
    signed("First."),
    provider("call", { type: "server_tool_use", id: "srv", name: "web_search", input: { query: "rain" } }),
    provider("result", {
      type: "web_search_tool_result",
      tool_use_id: "srv",
      content: [{ title: "Wet", encrypted_content: "ZZ" }],
    }),
    signed(""),
    signed("Second."),
    { type: "call", name: "no_id", arguments: '{ "spaced": 1 }' },
    text("Between."),
    { type: "call", id: "same", name: "patch", arguments: "*** Begin", freeform: true },
    { type: "call", id: "same", name: "cut", arguments: '{"a":' },
  ]);
  await finish(session, step, 2, "Not JSON.", "not-run");
  await finish(session, step, 0, [png(3, 3), text("A shot.")]);
  return store;
}

test("signatures, the order of parts, odd calls and all media survive a round trip", async () => {
  const { trajectory, copy } = await roundTrip((await unusualSession()).ledger);
  const [asked, answered] = trajectory.steps;
  expect(asked.message.map(({ type, source }) => source?.media_type ?? type)).toEqual([
    "text",
    "image/png",
    "text",
    "audio/mpeg",
    "image/png",
  ]);
  expect(answered).toMatchObject({
    message: "Between.",
    reasoning_content: "First.\n\nSecond.",
    tool_calls: [{ query: "rain" }, { spaced: 1 }, { input: "*** Begin" }, { invalid_arguments: '{"a":' }].map(
      (input) => ({ arguments: input }),
    ),
  });
  expect(answered.observation.results[0]).toMatchObject({ source_call_id: "srv", content: '[{"title":"Wet"}]' });
  expect((await (await copy.session("s")).render("anthropic")).tools).toMatchObject([{ type: "web" }]);
});

test.each([
  ["arguments", (step) => Object.assign(step.tool_calls[1], { arguments: { spaced: 2 } }), '{\\"spaced\\":2}', "1 }"],
  ["reasoning", (step) => Object.assign(step, { reasoning_content: "Other." }), "Other.", "c2ln"],
])("where %s were edited in a file, ATIF's own field decides", async (_, edit, present, absent) => {
  const store = await unusualSession();
  const { trajectory } = await trajectoryOf(store.ledger);
  edit(trajectory.steps[1]);
  await store.ledger.import(writeIn(store, "edited.json", trajectory), { session: "edited" });
  const imported = JSON.stringify(await conversationOf(store.ledger, "edited"));
  expect(imported).toContain(present);
  expect(imported).not.toContain(absent);
});

test("media can be saved as files, each once, and are imported from there", async () => {
  const store = await unusualSession();
  await say(await store.ledger.session("s"), [png(2, 2)]);
  const names = [];
  const saveMedia = (name, bytes) => {
    names.push(name);
    writeIn(store, `media/${name}`, Buffer.from(bytes));
    return `media/${name}`;
  };
  const { json } = await trajectoryOf(store.ledger, "s", { saveMedia });
  expect(json).not.toContain("base64");
  expect(names.map((name) => name.slice(64))).toEqual([".png", ".pdf", ".mp3", ".png"]);
  await store.ledger.import(writeIn(store, "t.json", json), { session: "copy" });
  expect(await conversationOf(store.ledger, "copy")).toEqual(await conversationOf(store.ledger, "s"));
});

test("a checkpoint is a boundary, after which come copies of what stayed in the context", async () => {
  const { store, session } = await testSession({
    system: "Be brief.",
    window: 20_000,
    summariser: () => "THE SUMMARY",
  });
  await say(session, "Go.");
  await work(session, 8, 1000);
  await session.compact();
  await answer(session, "Done.");
  const { trajectory, copy } = await roundTrip(store.ledger);
  const at = trajectory.steps.findIndex(({ extra }) => extra?.context_management?.boundary === "replace");
  expect(at).toBe(10);
  expect(trajectory.steps[at].observation.results).toEqual([{ content: "THE SUMMARY" }]);
  const after = trajectory.steps.slice(at + 1);
  expect(ownSteps({ steps: after })).toMatchObject([{ message: "Done." }]);
  expect(after.slice(0, 2)).toMatchObject([{ message: "Be brief." }, { message: "Go." }]);

  const resultsIn = async (each) =>
    (await each.render("openai-chat")).messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  const tail = await resultsIn(session);
  expect(tail.length).toBeGreaterThan(0);
  expect(after.flatMap(({ observation }) => observation?.results[0].content ?? [])).toEqual(tail);
  expect(await resultsIn(await copy.session("s"))).toEqual(tail);
});

test("each system prompt stands where it took effect", async () => {
  const { store, session } = await testSession({ system: "Never used." });
  await session.configure({ system: "First." });
  await say(session, "Go.");
  await session.configure({ system: "Second." });
  await answer(session, "Done.");
  const { trajectory, copy } = await roundTrip(store.ledger);
  expect(trajectory.steps.map(({ message }) => message)).toEqual(["First.", "Go.", "Second.", "Done."]);
  expect((await (await copy.session("s")).render("openai-responses")).instructions).toBe("Second.");
});

test("answers that were taken back are not steps, and their usage is kept without their words", async () => {
  const { store, session } = await testSession();
  const asked = await say(session, "Go.");
  await answer(session, "A WRONG ANSWER", { usage: { inputTokens: 70, outputTokens: 7 }, origin });
  await session.rewind(asked.seq);
  await answer(session, "Done.", { usage: { inputTokens: 30, outputTokens: 3 }, origin });
  const { trajectory } = await roundTrip(store.ledger);
  expect(JSON.stringify(trajectory)).not.toContain("WRONG");
  expect(trajectory.final_metrics).toMatchObject({ total_prompt_tokens: 30, extra: { other_prompt_tokens: 70 } });
});

test("a reply that was imported before it was complete is paid for once", async () => {
  const store = await testStore();
  const piece = (uuid, parent, words, output_tokens) =>
    claude.piece(uuid, parent, "m1", text(words), { usage: { input_tokens: 50, output_tokens } });
  const log = [claude.user("u", null, "Go."), piece("a", "u", "One.", 1), piece("b", "a", "Two.", 2)];
  for (const lines of [log.slice(0, 2), log]) await store.ledger.import(writeIn(store, "log.jsonl", jsonl(lines)));
  expect(await eventsOf(await store.ledger.session("cc-1"), "model.responded")).toHaveLength(2);
  const { trajectory } = await roundTrip(store.ledger, "cc-1");
  expect(trajectory.final_metrics).toEqual({
    total_prompt_tokens: 50,
    total_completion_tokens: 2,
    total_cached_tokens: 0,
    total_steps: 2,
  });
});

test("subagents are embedded under their calls, answered or not, and threads where they began", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  const step = await answer(session, [call("task", {}, "a"), call("task", {}, "b")]);
  for (const index of [0, 1]) {
    const spawnedBy = { session: "s", call: { eventId: step.id, index } };
    await say(await store.ledger.session(`s.helper${index}`, { spawnedBy }), `Help ${index}.`);
  }
  await store.ledger.session("s.silent", { spawnedBy: { session: "s" } });
  await finish(session, step, 0, "Helped.");
  await say(await store.ledger.session("s/thread/title", { spawnedBy: { session: "s" } }), "Name this.");
  const { trajectory, result, copy } = await roundTrip(store.ledger);
  expect(result.children).toEqual(["s.helper0", "s.helper1", "s/thread/title"]);
  expect(trajectory.steps[1].observation.results).toMatchObject([
    { source_call_id: "a", content: "Helped.", subagent_trajectory_ref: [{ trajectory_id: "s.helper0" }] },
    { source_call_id: "b", subagent_trajectory_ref: [{ trajectory_id: "s.helper1" }] },
  ]);
  expect(await (await copy.session("s")).threads()).toEqual(["title"]);
});

test("what a fork inherits is marked as copied, and is not counted again", async () => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  await answer(session, "One.", { usage: { inputTokens: 70, outputTokens: 7 } });
  await answer(await store.ledger.fork("s", "f"), "Two.", { usage: { inputTokens: 30, outputTokens: 3 } });
  const { trajectory } = await roundTrip(store.ledger, "f");
  expect(ownSteps(trajectory)).toMatchObject([{ message: "Two." }]);
  expect(trajectory.final_metrics.total_prompt_tokens).toBe(30);
});

test.each(["exclude", "erase"])("after an %s, no summary, page of Read or subagent repeats the text", async (how) => {
  const { store, session } = await testSession({ window: 20_000, summariser: () => "Notes on JO'S ADDRESS." });
  await say(session, "Go.");
  const step = await toolStep(session, ["Sent."], { name: "task", input: { prompt: "Write to JO'S ADDRESS" } });
  const spawnedBy = { session: "s", call: { eventId: step.id, index: 0 } };
  await say(await store.ledger.session("s.helper", { spawnedBy }), "Write to JO'S ADDRESS");
  const ref = `ledger://history/${step.seq}-${step.seq}`;
  await toolStep(session, [(await session.read({ ref })).text], { name: "Read", input: { ref } });
  await work(session, 8, 1000);
  await session.compact();
  expect((await trajectoryOf(store.ledger)).json.match(/JO'S ADDRESS/g)).toHaveLength(4);
  await (how === "erase" ? store.ledger.erase("s", step.seq) : session.exclude(step.seq));
  const { json, omitted } = await trajectoryOf(store.ledger);
  expect(json).not.toMatch(/JO'S ADDRESS|was erased/);
  expect(omitted).toMatchObject({ "subagent of a removed call": 1 });
});

test.each(["exclude", "erase"])("after an %s of a call's result, its subagent does not repeat it", async (how) => {
  const { store, session } = await testSession();
  await say(session, "Go.");
  const step = await toolStep(session, ["JO'S ADDRESS"], { name: "task" });
  const spawnedBy = { session: "s", call: { eventId: step.id, index: 0 } };
  await answer(await store.ledger.session("s.helper", { spawnedBy }), "JO'S ADDRESS");
  expect((await trajectoryOf(store.ledger)).json.match(/JO'S ADDRESS/g)).toHaveLength(2);
  const [{ seq }] = await eventsOf(session, "tool.finished");
  await (how === "erase" ? store.ledger.erase("s", seq) : session.exclude(seq));
  const { json, omitted } = await trajectoryOf(store.ledger);
  expect(json).not.toContain("JO'S ADDRESS");
  expect(omitted).toMatchObject({ "subagent of a removed call": 1 });
});

test.each(["exclude", "erase"])("after an %s, a client's own summary does not repeat the text", async (how) => {
  const world = await callerWorld([{ text: "One." }, { text: "Two." }, { text: "Three." }]);
  const history = [system("Count."), user("Write to JO'S ADDRESS.")];
  history.push(await world.chat(history), user("2?"));
  history.push(await world.chat(history));
  await world.chat([
    history[0],
    user("A summary of the conversation: it is about JO'S ADDRESS."),
    history[4],
    user("3?"),
  ]);
  expect(await eventsOf(world.session, "context.compacted")).toMatchObject([{ payload: { method: "client" } }]);
  const [{ seq }] = await eventsOf(world.session, "user.message");
  await (how === "erase" ? world.store.ledger.erase("s", seq) : world.session.exclude(seq));
  const { json } = await trajectoryOf(world.store.ledger);
  expect(json).not.toContain("JO'S ADDRESS");
  expect(json).toContain("Three.");
});

test("the note that is stored for erased text which a client sends again is in no export", async () => {
  const world = await callerWorld([{ text: "One." }, { text: "Two." }, { text: "A title." }]);
  const history = [system("You are the assistant of JO."), user("Write to JO'S ADDRESS.")];
  history.push(await world.chat(history), user("2?"));
  const [configured] = (await eventsOf(world.session, "session.configured")).filter(({ payload }) => payload.system);
  const [asked] = await eventsOf(world.session, "user.message");
  for (const { seq } of [configured, asked]) await world.store.ledger.erase("s", seq);
  await world.chat(history);
  await world.chat([system("Write a title."), history[1]], { headers: { "runledger-thread": "title" } });
  const { json, trajectory } = await trajectoryOf(world.store.ledger);
  expect(trajectory.subagent_trajectories).toHaveLength(1);
  expect(json).not.toMatch(/JO|was erased/);
  expect((await exportMessages(world.store.ledger, "s", "openai-chat")).json).not.toMatch(/JO|was erased/);
});

test("a thread that was forked from the conversation does not repeat what that has excluded since", async () => {
  const world = await callerWorld([{ text: "JO'S ADDRESS" }, { text: "Fine." }, { text: "Safe." }]);
  const history = [system("Help."), user("Where?")];
  history.push(await world.chat(history), user("Thanks."));
  history.push(await world.chat(history));
  await world.chat([...history, user("Is it safe?")], { headers: { "runledger-thread": "check" } });
  const { trajectory } = await roundTrip(world.store.ledger);
  expect(trajectory.subagent_trajectories[0].steps[2]).toMatchObject({
    message: "JO'S ADDRESS",
    is_copied_context: true,
  });
  await world.session.exclude((await eventsOf(world.session, "model.responded"))[0].seq);
  expect((await trajectoryOf(world.store.ledger)).json).not.toContain("JO'S ADDRESS");
  expect((await trajectoryOf(world.store.ledger, "s/thread/check")).json).not.toContain("JO'S ADDRESS");
  const { json } = await exportMessages(world.store.ledger, "s/thread/check", "openai-chat");
  expect(json).toContain("Is it safe?");
  expect(json).not.toContain("JO'S ADDRESS");
});

test("an imported step's extra does not bring back a result that was excluded", async () => {
  const store = await testStore();
  const result = observing({ source_call_id: "a", content: "JO'S ADDRESS" });
  const step = foreignAnswer("", { tool_calls: [calling("a")], ...result, extra: { raw: "JO'S ADDRESS" } });
  await store.ledger.import(writeIn(store, "t.json", foreign([foreignUser("Go."), step])));
  const session = await store.ledger.session("run");
  await session.exclude((await eventsOf(session, "tool.finished"))[0].seq);
  expect((await trajectoryOf(store.ledger, "run")).json).not.toContain("JO'S ADDRESS");
});

test("bad input is refused with its cause", async () => {
  const { ledger } = (await testSession()).store;
  await expect(exportAtif(ledger, "s")).rejects.toThrow('Session "s" has no messages to export.');
  await expect(exportAtif(ledger, "absent")).rejects.toMatchObject({ code: "session_not_found" });
  await expect(exportAtif(ledger, "s", { saveMedia: "images" })).rejects.toThrow("a function is required");
});
