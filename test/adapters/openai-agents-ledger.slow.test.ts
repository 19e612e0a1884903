// What a program can say to the ledger, and what it gets back from it.
import { handoff, Runner, run, user } from "@openai/agents";
import { describe, expect, test } from "vitest";
import { ledgerModel } from "../../packages/adapters/src/openai-agents/index.ts";
import { refusals } from "../support/driver.ts";
import { eventsOf, png, words } from "../support/harness.ts";
import { calling, conversationOf, inTurn, mapResults, setUp, WAYS, withoutSteps } from "./openai-agents-support.ts";

const saying = (runledger) => ({ modelSettings: { providerData: { runledger } } });
const masking = mapResults((text) => text.replaceAll(/secret-\d+/g, "[masked]"));
const refused = { error: { status: 401 } };
const read = (ref) => ({ name: "Read", input: { ref } });

describe.each(WAYS)("the $api model (streaming: $stream)", (way) => {
  const NAMED = {
    "the adapter's options": ({ session, bare }, names) => ({ model: ledgerModel(session, bare, names) }),
    "providerData.runledger": (_, names) => saying(names),
    headers(_, { session, thread }) {
      const extraHeaders = { "Runledger-Session": session, "runledger-thread": thread };
      return { modelSettings: { providerData: { extraHeaders } } };
    },
  };
  test.each(Object.keys(NAMED))("a session and a thread in %s are followed, and not forwarded", async (how) => {
    const world = await setUp({ ...way, script: inTurn(calling(1)) });
    const agent = world.agentWith(NAMED[how](world, { session: "other", thread: "aside" }));
    const result = await world.go("One.", agent);
    await world.go([...result.history, user("Two.")], agent);
    expect(world.positionOf(result)).toEqual({ seq: expect.any(Number), thread: "aside" });
    const thread = await (await world.store.ledger.session("other")).thread("aside");
    expect(await conversationOf(thread)).toEqual(["One.", "result 1", "Done.", "Two.", "Done."]);
    expect(await conversationOf(world.session)).toEqual([]);
    const sent = world.provider.requests.map(({ body: { tools: _, ...body }, headers }) => [body, headers]);
    expect(JSON.stringify(sent)).not.toMatch(/runledger|extraHeaders|aside/i);
  });

  test("a repeat of a run's request id gets every recorded step, and nothing is sent or run again", async () => {
    const script = inTurn({
      thinking: true,
      text: "On it.",
      calls: [read("ledger://search?q=One"), ...calling(1).calls],
    });
    const { go, agentWith, provider, runs, events, positionOf } = await setUp({ ...way, script });
    const agent = agentWith(saying({ requestId: "r" }));
    const first = await go("One.", agent);
    const shown = () => events.splice(0).flatMap(({ data }) => (data?.type === "output_text_delta" ? data.delta : []));
    const [position, text] = [positionOf(first), shown().join("")];
    const again = await go("One.", agent);
    expect([again.finalOutput, runs, provider.requests.length]).toEqual(["Done.", [1], 2]);
    expect([positionOf(again), shown().join("")]).toEqual([position, text]);

    for (const { history } of [first, again]) await go([...history, user("Two.")]);
    const [fromFirst, fromRepeat] = provider.requests.slice(2).map(({ body }) => body);
    expect(fromRepeat).toEqual(fromFirst);
    expect(refusals(provider)).toEqual([]);
  });

  test("an expected seq holds for a whole run, and a stale one is refused before any request", async () => {
    const script = inTurn({ text: "A." }, calling(1), { calls: [{ name: "transfer_to_b", input: {} }] });
    const { go, agentWith, provider, positionOf } = await setUp({ ...way, script });
    const first = await go("One.");
    const expecting = saying({ expectedSeq: positionOf(first).seq });
    const b = handoff(agentWith({ name: "b", ...expecting }), { inputFilter: withoutSteps });
    const agent = agentWith({ ...expecting, handoffs: [b] });
    expect((await go([...first.history, user("Two.")], agent)).finalOutput).toBe("Done.");
    await expect(go([...first.history, user("Stale.")], agent)).rejects.toMatchObject({ code: "conflict" });
    expect(provider.requests).toHaveLength(4);
  });

  test("an unfinished turn is handed back, so that the caller's filter masks its results and no tool runs twice", async () => {
    const ran = [];
    const work = { execute: ({ n }) => `secret-${ran.push(n)}` };
    const script = inTurn({ thinking: true, text: "First.", ...calling(1) }, calling(2, 3), refused);
    const { go, provider, session, store } = await setUp({ ...way, script, work });
    await expect(go("One.", undefined, masking)).rejects.toMatchObject({ status: 401 });
    const result = await go("One.", undefined, masking);
    expect([result.finalOutput, ran, provider.requests.length]).toEqual(["Done.", [1, 2, 3], 4]);
    expect(provider.requests[3].body).toEqual(provider.requests[2].body);
    expect(provider.requests[3].text.match(/\[masked]|secret-/g)).toEqual(["[masked]", "[masked]", "[masked]"]);
    expect(JSON.stringify(result.history)).toContain("secret-3");
    expect([await session.threads(), await eventsOf(session, "context.rewound")]).toEqual([[], []]);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  });

  test.each([undefined, withoutSteps])(
    "an unfinished turn goes on through its handoff (filter: %o)",
    async (inputFilter) => {
      const transfer = { calls: [{ name: "transfer_to_b", input: {} }] };
      const { go, agentWith, provider, runs, session } = await setUp({
        ...way,
        script: inTurn(calling(1), transfer, calling(2), refused),
      });
      const b = agentWith({ name: "b", instructions: "Be b." });
      const agent = agentWith({ handoffs: [handoff(b, { inputFilter })] });
      await expect(go("One.", agent)).rejects.toMatchObject({ status: 401 });
      const { lastAgent } = await go("One.", agent);
      expect([lastAgent.name, runs, provider.requests.length]).toEqual(["b", [1, 2], 5]);
      expect(provider.requests[4].body).toEqual(provider.requests[3].body);
      expect(await session.threads()).toEqual([]);
    },
  );

  test("a round of Read is hidden whole, with its reasoning and its words", async () => {
    const looking = { thinking: "Pondering.", text: "Let me look.", calls: [read("ledger://search?q=line")] };
    const work = { execute: () => words(30_000) };
    const { go, provider, events } = await setUp({ ...way, work, script: inTurn(calling(1), looking) });
    const result = await go("One.");
    await go([...result.history, user("Two.")]);
    const shown = JSON.stringify([result.history, result.rawResponses, events.map(({ data }) => data)]);
    expect(shown).not.toMatch(/Pondering|Let me|q=line/);
    expect(provider.requests.slice(2).map(({ text }) => text.includes("Let me look."))).toEqual([true, true]);
    expect(refusals(provider)).toEqual([]);
  });

  test.each([
    ["masked", masking],
    ["dropped", { callModelInputFilter: withoutSecondStep }],
  ])("%s text comes back neither through Read nor in a summary", async (how, filter) => {
    const work = { execute: ({ n }) => `key ${n === 2 ? "secret-2" : `plain-${n}`}\n${words(700, `part${n}`)}` };
    const seen = [];
    let step = 0;
    let probes = null;
    const isSummary = ({ text }) => text.includes("Write the notes");
    const script = async (request) => {
      const { lastResults } = request;
      if (isSummary(request)) return { text: "A summary." };
      if (step < 12) return { calls: [{ name: "work", input: { n: ++step }, id: `call_${step}` }] };
      if (probes) seen.push(...lastResults.map(({ text }) => text));
      const stored = await eventsOf(session, "tool.finished", "message.revised");
      const ofSecond = stored.filter(({ payload }) => JSON.stringify(payload).includes("part2 "));
      probes ??= [
        "ledger://search?q=key plain-1",
        "ledger://search?q=key secret",
        ...ofSecond.flatMap(({ id, seq }) => [`ledger://archive/${id}`, `ledger://history/${seq}-${seq}`]),
      ];
      return probes.length > 0 ? { calls: [read(probes.shift())] } : { text: "Done." };
    };
    const { go, provider, session, store } = await setUp({ ...way, script, work });
    await session.configure({ window: 6000, policy: { prune: false } });
    expect((await go("One.", undefined, { ...filter, maxTurns: 20 })).finalOutput).toBe("Done.");
    expect(provider.requests.some(isSummary)).toBe(true);
    expect(seen[0]).toContain("plain-1");
    expect(seen.join().includes("[masked]")).toBe(how === "masked");
    expect(provider.requests.filter(({ raw }) => raw.includes("secret-2"))).toHaveLength(0);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({ ok: true });
  });
});

function withoutSecondStep({ modelData }) {
  return { ...modelData, input: modelData.input.filter(({ callId }) => callId !== "call_2") };
}

test("a subagent that inherits a request id gets its own answers, and a repeat of the run gets them all", async () => {
  const ask = (input) => ({ calls: [{ name: "ask", input: { input } }] });
  const script = inTurn(ask("Left."), { text: "L." }, ask("Right."), { text: "R." });
  const { agentWith, provider } = await setUp({ script });
  const sub = agentWith({ name: "sub", instructions: "Help." }).asTool({ toolName: "ask", toolDescription: "Asks." });
  for (const _ of ["first", "repeat"]) {
    const { history } = await new Runner(saying({ requestId: "r" })).run(agentWith({ tools: [sub] }), "One.");
    expect(history.flatMap(({ output }) => output?.text ?? [])).toEqual(["L.", "R."]);
    expect(provider.requests).toHaveLength(5);
  }
});

test("a result that is handed back keeps its images and files", async () => {
  const execute = () => [
    { type: "text", text: "Here." },
    { type: "image", image: { data: png(8, 8).data, mediaType: "image/png" }, detail: "low" },
    { type: "image", image: { fileId: "file-1" } },
    { type: "file", file: { data: Buffer.from("%PDF-1.4"), mediaType: "application/pdf", filename: "a.pdf" } },
  ];
  const { go, provider } = await setUp({ work: { execute }, script: inTurn(calling(1), refused) });
  await expect(go("One.")).rejects.toMatchObject({ status: 401 });
  await go("One.");
  expect(provider.requests[1].body.input.at(-1).output).toHaveLength(4);
  expect(provider.requests[2].body).toEqual(provider.requests[1].body);
});

test.each([true, false])(
  'under history "new", a guardrail and a subagent are not shown the main conversation (parallel: %s)',
  async (runInParallel) => {
    const main = inTurn({ text: "A." }, { calls: [{ name: "ask", input: { input: "Find it." } }] });
    const script = ({ text }) => (text.includes("Be brief.") ? main() : { text: "Aside." });
    const { go, agentWith, guard, provider, session } = await setUp({ history: "new", script });
    const other = agentWith({ name: "other", instructions: "Help.", tools: [] });
    const execute = async ({ input }) => ({ tripwireTriggered: !(await run(other, input)).finalOutput });
    const tools = guard([other.asTool({ toolName: "ask", toolDescription: "Asks." })]);
    await go("One.", agentWith({ tools }));
    await go("Two.", agentWith({ tools, inputGuardrails: [{ name: "safe", execute, runInParallel }] }));
    expect(await conversationOf(session)).toEqual(["One.", "A.", "Two.", "Aside.", "Done."]);
    const others = provider.requests.filter(({ text }) => text.includes("Help."));
    expect(others.map(({ body }) => body.input.map(({ content }) => content))).toEqual([["Two."], ["Find it."]]);
  },
);

test.each(["responses", "chat"])("what the ledger redacts does not reach the %s model's provider", async (api) => {
  const store = { redact: (text) => text.replaceAll("hunter2", "[redacted]") };
  const work = { description: "Works for hunter2.", execute: () => "It is hunter2." };
  const script = inTurn({ text: "Is it hunter2?", ...calling(1) });
  const { go, provider } = await setUp({ api, store, work, script, instructions: "Never say hunter2." });
  await go("Mine is hunter2.");
  expect(provider.requests[1].raw.match(/hunter2|\[redacted]/g)).toEqual(Array(5).fill("[redacted]"));
});

test("a misspelt name is refused before any request", async () => {
  const { go, agentWith, provider } = await setUp();
  await expect(go("One.", agentWith(saying({ thraed: "a" })))).rejects.toThrow('no option "thraed"');
  expect(provider.requests).toEqual([]);
});
