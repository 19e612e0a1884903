import type OpenAI from "openai";
import { expect, test } from "vitest";
import { assistant, system, user } from "../adapters/caller.ts";
import { fetchWorld, parameters } from "../adapters/fetch-clients.ts";
import { eventsOf, png, testStore } from "../support/harness.ts";
import { expectLines, linesOf, messagesOf, trajectoryOf, writeIn } from "./support.ts";

const model = "gpt-5";
const tools = [{ type: "function" as const, name: "ls", parameters, strict: false }];
const listing = { calls: [{ name: "ls", input: {} }] };
const RUN = ["user: Go.", "call: ls {}", "tool: a.txt", "assistant: One.", "user: Go.", "assistant: Two."];

/** A client whose requests go on from its last response, or else are in a conversation that the provider holds. */
async function chain(replies, held?: object) {
  const world = await fetchWorld(replies);
  let last: OpenAI.Responses.Response | undefined;
  const send = async (input, more = {}) => {
    const link = held ?? { previous_response_id: last?.id };
    last = await world.openai.responses.create({ model, instructions: "Be brief.", tools, input, ...link, ...more });
    return last;
  };
  const results = (...outputs) =>
    last.output
      .filter((item) => item.type === "function_call")
      .map(({ call_id }, at) => ({ type: "function_call_output", call_id, output: outputs[at] }));
  return { ...world, ledger: world.store.ledger, send, results };
}

async function run(held?: object) {
  const w = await chain([listing, { text: "One." }, { text: "Two." }], held);
  await w.send("Go.");
  await w.send(w.results("a.txt"));
  await w.send("Go.");
  return w;
}

/** A client that resends its history, and asks for two answers unless it is told otherwise. */
async function resending(...texts) {
  const world = await fetchWorld(texts.map((text) => ({ text })));
  const send = (messages, n = 2) => world.openai.chat.completions.create({ model, messages, n });
  return { ...world, ledger: world.store.ledger, send };
}

const seqOf = async (session, type, at = 0) => (await eventsOf(session, type))[at].seq;

async function expectAbsent(ledger, words) {
  expect((await trajectoryOf(ledger)).json).not.toContain(words);
  expect((await messagesOf(ledger, "openai-chat")).json).not.toContain(words);
}

test.each([
  ["whose first request is fitted and whose later ones are chained", undefined],
  ["in a conversation that the provider holds", { conversation: "conv_1" }],
])("a run %s is exported whole, and comes back from ATIF", async (_name, held) => {
  const { ledger } = await run(held);
  const { json, trajectory, omitted } = await trajectoryOf(ledger);
  expect(omitted).toEqual({});
  expect(trajectory.steps.map(({ source }) => source)).toEqual(["system", "user", "agent", "agent", "user", "agent"]);
  const copy = await testStore();
  await copy.ledger.import(writeIn(copy, "trajectory.json", json));
  for (const each of [ledger, copy.ledger]) {
    const { parsed } = await messagesOf(each, "openai-chat");
    expect(linesOf(parsed)).toEqual(RUN);
    expect(parsed).toMatchObject({ system: "Be brief.", tools: [{ name: "ls" }] });
  }
});

test("results pair with their calls in whatever order they are sent", async () => {
  const w = await chain([{ calls: ["a", "b"].map((path) => ({ name: "ls", input: { path } })) }]);
  await w.send("Go.");
  await w.send(w.results("in a", "in b").reverse());
  const { tool_calls, observation } = (await trajectoryOf(w.ledger)).trajectory.steps[2];
  expect(observation.results).toMatchObject([
    { source_call_id: tool_calls[0].tool_call_id, content: "in a" },
    { source_call_id: tool_calls[1].tool_call_id, content: "in b" },
  ]);
});

test("a request that failed and was sent again is there once, and one that failed last is there too", async () => {
  const w = await chain([{ text: "One." }, { text: "Two." }], { conversation: "conv_1" });
  const refused = (input) => expect(w.send(input, { temperature: -1 })).rejects.toThrow();
  await w.send("1?");
  await refused("2?");
  await w.send("2?");
  await refused("3?");
  await refused("3?");
  await expectLines(w.ledger, ["user: 1?", "assistant: One.", "user: 2?", "assistant: Two.", "user: 3?"]);
});

test("a system message that opens a chained request does not replace the prompt", async () => {
  const w = await chain([{ text: "One." }, { text: "Two." }]);
  await w.send("1?");
  await w.send([{ role: "developer", content: "In French." }, user("2?")]);
  const { parsed } = await messagesOf(w.ledger, "openai-chat");
  expect(parsed.system).toBe("Be brief.");
  expect(linesOf(parsed).slice(2)).toEqual(["system: In French.", "user: 2?", "assistant: Two."]);
});

test.each([2, 1])("history that is resent is there once, if the last request has n = %i", async (n) => {
  const w = await resending("One.", "Two.");
  const opening = [system("Be brief."), user("0?"), assistant("Zero."), user("1?")];
  await w.send(opening);
  await w.send([...opening, assistant("One."), user("1?")], n);
  const lines = ["user: 0?", "assistant: Zero.", "user: 1?", "assistant: One.", "user: 1?", "assistant: Two."];
  await expectLines(w.ledger, lines);
});

test("of several answers, the one that the caller went on with is exported", async () => {
  const w = await resending("One.", "Two.");
  await w.send([user("1?")]);
  await w.send([user("1?"), assistant("Uno."), user("2?")]);
  await expectLines(w.ledger, ["user: 1?", "assistant: Uno.", "user: 2?", "assistant: Two."]);
});

test("a question that is asked again after another stands before its new answer", async () => {
  const w = await resending("A.", "B.", "C.");
  for (const question of ["1?", "2?", "1?"]) await w.send([user(question)]);
  await expectLines(w.ledger, ["user: 1?", "assistant: A.", "user: 2?", "assistant: B.", "user: 1?", "assistant: C."]);
});

test("a body's secrets are masked, and its media are exported", async () => {
  const w = await chain([], { conversation: "conv_1" });
  const [key, image_url] = [
    `ghp_${"a1B2".repeat(9)}`,
    `data:image/png;base64,${Buffer.from(png(4, 4).data).toString("base64")}`,
  ];
  const content = [
    { type: "input_text", text: `Use ${key}` },
    { type: "input_image", image_url },
  ];
  await w.send([{ role: "user", content }], { instructions: `Know ${key}` });
  await expectAbsent(w.ledger, key);
  expect(await trajectoryOf(w.ledger)).toMatchObject({ masked: 1, json: expect.stringContaining(image_url) });
});

test("a body that cannot be parsed is counted as left out", async () => {
  const w = await resending("One.");
  await w.send([user("1?")]);
  await w.post("/v1/chat/completions", { model, messages: [{ role: "robot", content: "2?" }] });
  expect((await trajectoryOf(w.ledger)).omitted).toEqual({ "unfitted request": 1 });
});

test("an erased request does not come back from a later one that repeats it", async () => {
  const w = await resending("One.", "Again.", "Two.");
  await w.send([user("A secret.")]);
  await w.send([user("A secret.")]);
  await w.send([user("A secret."), assistant("Again."), user("2?")]);
  await w.ledger.erase("s", await seqOf(w.session, "model.requested"));
  await expectAbsent(w.ledger, "secret");
  const { parsed, omitted } = await messagesOf(w.ledger, "openai-chat");
  expect(linesOf(parsed).slice(-2)).toEqual(["user: 2?", "assistant: Two."]);
  expect(omitted).toEqual({ "erased message": 1, "unfitted request": 1 });
});

const REMOVALS = [
  ["erased", (w, seq) => w.ledger.erase("s", seq)],
  ["excluded", (w, seq) => w.session.exclude(seq)],
] as const;

test.each(REMOVALS)("an %s answer does not come back from resent history", async (_name, remove) => {
  const w = await resending("A secret.", "Two.");
  await w.send([user("1?")]);
  await w.send([user("1?"), assistant("A secret."), user("2?")]);
  await remove(w, await seqOf(w.session, "model.responded"));
  const { trajectory } = await trajectoryOf(w.ledger);
  expect(trajectory.steps.map(({ message }) => message)).toEqual(["1?", "2?", "Two."]);
});

test.each(REMOVALS)("an %s message does not come back from a thread's request", async (_name, remove) => {
  const w = await resending("One.", "Two.");
  await w.send([user("A secret.")], 1);
  await w.send([user("A secret."), assistant("One."), user("2?")]);
  await remove(w, await seqOf(w.session, "user.message"));
  await expectAbsent(w.ledger, "secret");
});

test.each(REMOVALS)("the result of an %s call is left out", async (_name, remove) => {
  const w = await run();
  await remove(w, await seqOf(w.session, "model.responded"));
  await expectAbsent(w.ledger, "a.txt");
});

test.each(REMOVALS)("a result that was also recorded is there once, and not at all when %s", async (_name, remove) => {
  const w = await chain([listing, { text: "One." }]);
  await w.send("Go.");
  await w.session.runTool(await w.session.claimCall({ name: "ls" }), () => "a.txt");
  await w.send(w.results("a.txt"));
  expect(linesOf((await messagesOf(w.ledger, "openai-chat")).parsed)).toEqual(RUN.slice(0, 4));
  await remove(w, await seqOf(w.session, "tool.finished"));
  await expectAbsent(w.ledger, "a.txt");
});

test("an erased system prompt does not come back from a chained request", async () => {
  const w = await run();
  const configured = await eventsOf(w.session, "session.configured");
  await w.ledger.erase("s", configured.find(({ payload }) => payload.system).seq);
  await expectAbsent(w.ledger, "Be brief.");
});

test("what a rewound request said is left out", async () => {
  const w = await run();
  await w.session.rewind(await seqOf(w.session, "model.responded", 1));
  expect(linesOf((await messagesOf(w.ledger, "openai-chat")).parsed)).toEqual(RUN.slice(0, 4));
});
