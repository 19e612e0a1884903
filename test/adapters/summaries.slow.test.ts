// Real clients, whose own model summarises beside the run by extending the cached prompt.
import { describe, expect, test } from "vitest";
import { refusals } from "../support/driver.ts";
import { eventsOf, gate, words } from "../support/harness.ts";
import * as ai from "./ai-support.ts";
import { fetchWorld, HTTP_DIALECTS, parameters } from "./fetch-clients.ts";
import * as langchain from "./langchain-setup.ts";
import * as agents from "./openai-agents-support.ts";

const NOTES = "Notes that the model took.";
const STEPS = 16;
const policy = {
  prune: false,
  tailTokens: 1500,
  minSavingTokens: 500,
  summaryTokens: 200,
  termTokens: 100,
  prices: { cacheRead: 1 },
};
let outputs = 0;
const output = () => words(700, `file${++outputs}`);
/** The Chat model of OpenAI Agents takes no header, so a summary request is known by its words. */
const isSummary = ({ text }) => text.includes("summarise the conversation above");

/** A model that makes `STEPS` steps. Its first summary takes until two further steps are over. */
function model(step = {}) {
  const summary = gate();
  let [steps, askedAt] = [0, Infinity];
  const script = (request) => {
    if (isSummary(request)) {
      askedAt = Math.min(askedAt, steps);
      return { text: NOTES, hold: summary.opened };
    }
    if (++steps > askedAt + 2) summary.open(0);
    return steps > STEPS ? { text: "Done." } : step;
  };
  return { script, minCacheTokens: 100 };
}

async function expectExtended({ store, session, provider }, { stream, cached = true }) {
  await store.summarised();
  const summaries = provider.requests.filter(isSummary);
  const [first] = summaries;
  const last = provider.requests.findLast((request) => !isSummary(request));
  expect(refusals(provider)).toEqual([]);
  expect(first).toMatchObject({ stream: Boolean(stream), toolNames: last.toolNames });
  if (cached) expect(first.usage.cacheRead / first.usage.input).toBeGreaterThan(0.8);
  expect((await session.checkpoints())[0]).toMatchObject({ reason: "price", method: "summary", summary: NOTES });
  expect(last.text).toContain(NOTES);
  expect(await eventsOf(session, "model.failed", "context.rewound")).toEqual([]);
  expect(await session.threads()).toEqual([]);
  expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
  return summaries;
}

describe.each([false, true])("streaming: %s", (stream) => {
  test.each(HTTP_DIALECTS)("the official client of %s", async (dialect) => {
    const world = await fetchWorld([], { provider: model({ text: "Noted." }) });
    await world.session.configure({ policy });
    const texts = [];
    for (let turn = 0; turn < STEPS; turn++) {
      texts.push(output());
      texts.push((await world.ask(dialect, texts, { stream })).text);
    }
    expect(texts.filter((_, at) => at % 2)).toEqual(Array(STEPS).fill("Noted."));
    await expectExtended(world, { stream });
  });

  test.each([
    [6, "anthropic"],
    [7, "openai"],
  ])("AI SDK %i with %s", async (major, vendor) => {
    const made = await ai.agent(major, [], { vendor, limits: model(ai.calls("read")) });
    await made.session.configure({ policy });
    const steps = await made.steps(stream, { tools: made.tools({ read: output }), stopWhen: made.sdk.stepCountIs(40) });
    expect(steps.map(({ text }) => text).join("")).toBe("Done.");
    await expectExtended(made, { stream });
  });

  test.each(["responses", "chat"])("OpenAI Agents on %s", async (api) => {
    const made = await agents.setUp({ api, stream, work: { execute: output }, ...model(agents.calling(1)) });
    await made.session.configure({ policy });
    expect((await made.go("Go.", undefined, { maxTurns: 40 })).finalOutput).toBe("Done.");
    expect(JSON.stringify(made.events)).not.toContain(NOTES);
    await expectExtended(made, { stream });
  });
});

test.each(langchain.MODES)("LangChain on $api, streaming: $streams", async ({ api, streams }) => {
  const made = await langchain.setUp([], { api, pay: output, limits: model(langchain.PAY), settings: { policy } });
  const ran = await langchain.run(made.agent, [{ role: "user", content: "Go." }], streams, { recursionLimit: 200 });
  expect(ran.messages.at(-1).text).toBe("Done.");
  expect(JSON.stringify(ran)).not.toContain(NOTES);
  // Its Claude is given no cache marker unless the program sets one.
  await expectExtended(made, { stream: streams, cached: api !== "anthropic" });
});

test("a caller's own marker, which has moved on, is put back at the cut with its lifetime", async () => {
  const world = await fetchWorld([], { provider: model({ calls: [{ name: "ls", input: {} }] }) });
  await world.session.configure({ policy });
  const marker = { type: "ephemeral", ttl: "1h" };
  const messages = [{ role: "user", content: [{ type: "text", text: "Go." }] }];
  for (let step = 0; step < STEPS; step++) {
    const marked = { role: "user", content: [{ ...messages.at(-1).content[0], cache_control: marker }] };
    const { content } = await world.anthropic.messages.create({
      model: "claude-opus-4-6",
      max_tokens: 1000,
      tools: [{ name: "ls", input_schema: parameters }],
      messages: messages.with(-1, marked),
    });
    const result = { type: "tool_result", tool_use_id: content[0].id, content: output() };
    messages.push({ role: "assistant", content }, { role: "user", content: [result] });
  }
  const [{ body }] = await expectExtended(world, { stream: false });
  expect(JSON.stringify(body).match(/"cache_control":\{[^}]*\}/g)).toEqual([
    `"cache_control":${JSON.stringify(marker)}`,
  ]);
});
