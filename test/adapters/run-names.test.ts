// A framework sends every step of a run with the same request id and the same expected seq.
import { expect, test } from "vitest";
import { refusals } from "../support/driver.ts";
import { fetchWorld } from "./fetch-clients.ts";

const user = (content) => ({ role: "user", content });
const tools = [{ type: "function", function: { name: "poll" } }];

/** Runs a tool loop from `opening`, and gives its messages and the seq of its last answer. */
async function run({ post }, opening, headers) {
  const messages = [...opening];
  for (let step = 0; step < 6; step++) {
    const response = await post("/v1/chat/completions", { model: "gpt-5.2", messages, tools }, { headers });
    if (!response.ok) return { status: response.status };
    const { content, tool_calls } = (await response.json()).choices[0].message;
    messages.push({ role: "assistant", content, tool_calls });
    if (!tool_calls) return { messages, seq: response.headers.get("runledger-seq") };
    messages.push({ role: "tool", tool_call_id: tool_calls[0].id, content: "Not yet." });
  }
  throw new Error("The run does not end.");
}

const poll = (id) => ({ calls: [{ name: "poll", input: {}, id }] });

test.each([
  ["ids of their own", ["call_a", "call_b"]],
  ["one id", ["call_0", "call_0"]],
])("a request id covers each step of a run whose calls have %s", async (_, ids) => {
  const world = await fetchWorld([...ids.map(poll), { text: "Ready." }]);
  const headers = { "runledger-request-id": "r1" };
  const first = await run(world, [user("Wait for it.")], headers);
  expect(first.messages).toHaveLength(6);
  expect(await run(world, [user("Wait for it.")], headers)).toEqual(first);
  // This provider refuses an id that is used twice, and takes the repaired request.
  expect(world.provider.requests.length - refusals(world.provider).length).toBe(3);
});

test("an expected seq holds for each step of its run, and not for a step that others have gone on from", async () => {
  const world = await fetchWorld([{ text: "Hello." }, poll("call_a"), poll("call_b"), { text: "Ready." }]);
  const { messages, seq } = await run(world, [user("Hi.")], {});
  const headers = { "runledger-expected-seq": seq };
  const second = await run(world, [...messages, user("Wait for it.")], headers);
  expect(second.messages.at(-1).content).toBe("Ready.");
  for (const stale of [[...messages, user("Stop.")], second.messages.slice(0, 5), second.messages.slice(0, 7)])
    expect(await run(world, stale, headers)).toEqual({ status: 409 });
  expect(world.provider.requests).toHaveLength(4);
});

test.each([
  [{ "runledger-request-id": "r1" }, 2],
  [{ "runledger-expected-seq": "0" }, 1],
])("a run goes on after each pause of the provider's, under %j", async (headers, times) => {
  const paused = { text: "Searching.", stop: "pause_turn" };
  const { anthropic, provider } = await fetchWorld([paused, paused, { text: "Found." }]);
  const params = { model: "claude-sonnet-4-5", max_tokens: 100, tools: [], thread: false, max_iterations: 5 };
  for (let time = 0; time < times; time++) {
    const { content } = await anthropic.beta.messages.toolRunner({ ...params, messages: [user("Look.")] }, { headers });
    expect(content).toMatchObject([{ text: "Found." }]);
  }
  expect(provider.requests).toHaveLength(3);
});
