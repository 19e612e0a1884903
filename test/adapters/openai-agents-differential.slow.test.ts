// Each program runs bare and under the adapter, through one session, and the provider must get the same requests.
import { Agent, assistant, handoff, run, tool, user } from "@openai/agents";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { refusals } from "../support/driver.ts";
import { allEvents, asWritten } from "../support/faithful.ts";
import { calling, conversationOf, mapResults, setUp, WAYS, withoutSteps } from "./openai-agents-support.ts";

const SECRET = "4111-1111";
const isStep = ({ type }) => type === "function_call" || type === "function_call_result";
const masking = mapResults((text) => text.replace(SECRET, "[card]"));
const editing = (edit) => ({
  callModelInputFilter: ({ modelData }) => ({ ...modelData, input: edit(modelData.input) }),
});
const transfer = { calls: [{ name: "transfer_to_b", input: {} }] };
const passes = { text: '{"safe":true}' };

/** A guardrail that shows the run's input to an agent of its own. */
function guardrail({ model }, more = {}) {
  const agent = new Agent({ name: "guard", instructions: "GUARD", model, outputType: z.object({ safe: z.boolean() }) });
  const execute = async ({ input }) => ({ tripwireTriggered: !(await run(agent, input)).finalOutput.safe });
  return { name: "safe", execute, ...more };
}

async function twoTurns({ go }, agent, between = (history) => history, options = {}) {
  const { history } = await go("One.", agent, options);
  await go([...between(history), user("Two.")], agent, options);
}

// `replies` are those of each agent, by its instructions. `main` and `threads` are the texts that the ledger shows.
const PROGRAMS = {
  "two plain turns with reasoning, settings and an unknown item": {
    replies: { MAIN: [{ thinking: true, text: "On it.", ...calling(1, 2) }, { text: "A." }, { text: "B." }] },
    async program({ go, agentWith }) {
      const modelSettings = { parallelToolCalls: true, store: true, providerData: { user: "u", metadata: { a: "b" } } };
      const note = { type: "unknown", providerData: { role: "developer", content: "Note." } };
      const { history } = await go("One.", agentWith({ modelSettings }));
      await go([...history, note, user("Two.")], agentWith({ modelSettings }));
    },
    main: ["One.", "On it.", "result 1", "result 2", "A.", "Note.", "Two.", "B."],
  },
  masking: {
    replies: { MAIN: [calling(1), calling(2), { text: "A." }, { text: "B." }] },
    execute: ({ n }) => `card ${n} is ${SECRET}`,
    program: (world) => twoTurns(world, world.agentWith(), undefined, masking),
    main: ["One.", "card 1 is [card]", "card 2 is [card]", "A.", "Two.", "B."],
    hidden: SECRET,
  },
  "a tool's output guardrail": {
    replies: { MAIN: [calling(1), { text: "A." }] },
    execute: () => SECRET,
    outputGuardrails: [{ name: "pii", run: async () => ({ behavior: { type: "rejectContent", message: "No." } }) }],
    program: ({ go }) => go("One."),
    main: ["One.", "No.", "A."],
    hidden: SECRET,
  },
  "steps dropped between turns": {
    replies: { MAIN: [calling(1), { text: "A." }, { text: "B." }] },
    program: (world) => twoTurns(world, world.agentWith(), (history) => history.filter((item) => !isStep(item))),
    main: ["One.", "result 1", "A.", "Two.", "B."],
  },
  "every step dropped within a run": {
    replies: { MAIN: [calling(1), calling(2), { text: "A." }] },
    program: ({ go }) =>
      go(
        "One.",
        undefined,
        editing((input) => input.filter((item) => !isStep(item))),
      ),
    main: ["One.", "result 1", "result 2", "A."],
  },
  "a sliding window": {
    replies: { MAIN: [calling(1), calling(2), calling(3), { text: "A." }] },
    program: ({ go }) =>
      go(
        "One.",
        undefined,
        editing(([first, ...rest]) => [first, ...rest.slice(-2)]),
      ),
    main: ["One.", "result 1", "result 2", "result 3", "A."],
  },
  "edited arguments and answers": {
    replies: { MAIN: [calling(1234), { text: "A." }, { text: "B." }] },
    execute: () => "done",
    program(world) {
      const edit = (item) => {
        if (item.type === "function_call") return { ...item, arguments: '{"n":0}' };
        return item.role === "assistant" ? assistant("Edited.") : item;
      };
      return twoTurns(world, world.agentWith(), (history) => history.map(edit));
    },
    main: ["One.", "done", "Edited.", "Two.", "B."],
  },
  "a handoff": {
    replies: { MAIN: [calling(1), transfer], OTHER: [{ text: "A." }, { text: "B." }] },
    async program({ go, agentWith }) {
      const b = agentWith({ name: "b", instructions: "OTHER", tools: [] });
      const { history } = await go("One.", agentWith({ handoffs: [b] }));
      await go([...history, user("Two.")], b);
    },
    main: ["One.", "result 1", '{"assistant":"b"}', "A.", "Two.", "B."],
  },
  "a handoff with an inputFilter": {
    replies: { MAIN: [calling(1), transfer], OTHER: [calling(2), { text: "A." }] },
    program({ go, agentWith }) {
      const b = handoff(agentWith({ name: "b", instructions: "OTHER" }), { inputFilter: withoutSteps });
      return go("One.", agentWith({ handoffs: [b] }));
    },
    main: ["One.", "result 1", "result 2", "A."],
  },
  "an agent as a tool": {
    replies: {
      MAIN: [{ calls: ["Left.", "Right."].map((input) => ({ name: "ask", input: { input } })) }, { text: "A." }],
      SUB: ({ text, lastResults }) => (lastResults[0] ? { text: "Found." } : calling(text.includes("Left.") ? 1 : 2)),
    },
    program({ go, agentWith, guard }) {
      const ask = agentWith({ name: "sub", instructions: "SUB" }).asTool({ toolName: "ask", toolDescription: "Asks." });
      return go("One.", agentWith({ tools: guard([ask]) }));
    },
    main: ["One.", "Found.", "Found.", "A."],
    threads: [
      ["Left.", "result 1", "Found."],
      ["Right.", "result 2", "Found."],
    ],
  },
  ...Object.fromEntries(
    [
      ["a parallel input guardrail", {}, {}],
      ["a blocking input guardrail", { runInParallel: false }, {}],
      ["a parallel input guardrail on an agent without tools", {}, { tools: [] }],
    ].map(([name, options, config]) => [
      name,
      {
        replies: { MAIN: [{ text: "A." }, { text: "B." }], GUARD: [passes, passes] },
        program: (world) =>
          twoTurns(world, world.agentWith({ ...config, inputGuardrails: [guardrail(world, options)] })),
        main: ["One.", "A.", "Two.", "B."],
        threads: [
          ["One.", passes.text],
          ["One.", "A.", "Two.", passes.text],
        ],
      },
    ]),
  ),
  "side calls": {
    replies: {
      MAIN: [{ calls: [{ name: "rate", input: {} }] }, { text: "A." }, { text: "B." }],
      SIDE: [{ text: "Five." }, { text: "A title." }],
    },
    async program({ go, agentWith, guard }) {
      const side = agentWith({ name: "side", instructions: "SIDE", tools: [] });
      const execute = async () => (await run(side, "Rate it.")).finalOutput;
      const rate = tool({ name: "rate", description: "Rates.", parameters: z.object({}), execute });
      const agent = agentWith({ tools: guard([rate]) });
      const { history } = await go("One.", agent);
      await go([...history, user("Name this chat.")], side);
      await go([...history, user("Two.")], agent);
    },
    main: ["One.", "Five.", "A.", "Two.", "B."],
    threads: [
      ["One.", "Five.", "A.", "Name this chat.", "A title."],
      ["Rate it.", "Five."],
    ],
  },
  "a changing system prompt": {
    replies: { MAIN: [calling(1), { text: "A." }, { text: "B." }] },
    program(world) {
      let minute = 0;
      return twoTurns(world, world.agentWith({ instructions: () => `MAIN at minute ${++minute}` }));
    },
    main: ["One.", "result 1", "A.", "Two.", "B."],
  },
  "an edited first message": {
    replies: { MAIN: [calling(1), { text: "A." }, { text: "B." }] },
    program: (world) => twoTurns(world, world.agentWith(), ([, ...rest]) => [user("Uno."), ...rest]),
    main: ["Uno.", "result 1", "A.", "Two.", "B."],
  },
  prefill: {
    replies: { MAIN: [{ text: " is four." }] },
    program: ({ go }) => go([user("One."), assistant("The answer")]),
    main: ["One.", "The answer", " is four."],
  },
};

/** Runs a program, and gives its requests in an order that does not depend on which of two overlapping ones came first. */
async function play({ replies, program, execute, outputGuardrails }, way, wrapped) {
  const taken = new Map();
  const script = (request) => {
    const name = Object.keys(replies).find((each) => request.text.includes(each));
    taken.set(name, (taken.get(name) ?? -1) + 1);
    return Array.isArray(replies[name]) ? replies[name][taken.get(name)] : replies[name](request);
  };
  const work = { ...(execute && { execute }), outputGuardrails };
  const world = await setUp({ ...way, script, work, wrapped, instructions: "MAIN" });
  await program(world);
  expect(refusals(world.provider)).toEqual([]);
  return { ...world, bodies: world.provider.requests.map(({ body }) => body) };
}

/** The provider numbers its ids and signatures in the order of its requests, so they count by their first mention. */
function comparable(body) {
  const ids = [];
  const number = (id) => `id ${ids.includes(id) ? ids.indexOf(id) : ids.push(id) - 1}`;
  const isId = (key) => /^(id|call_id|tool_call_id|encrypted_content)$/.test(key);
  const sorted = (value) => Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)));
  return JSON.stringify(body, (key, value) =>
    isId(key) ? number(value) : value?.constructor === Object ? sorted(value) : value,
  );
}

describe.each(WAYS)("the $api model (streaming: $stream)", (way) => {
  test.each(Object.entries(PROGRAMS))("the provider gets the same with and without the ledger: %s", async (_, each) => {
    const bare = await play(each, way, false);
    const { bodies, session, store, runs } = await play(each, way, true);
    const written = bodies.map((body) => asWritten(body, body.tools ? { tools: [] } : {}));
    expect(written.map(comparable).sort()).toEqual(bare.bodies.map(comparable).sort());
    expect(runs.toSorted()).toEqual(bare.runs.toSorted());
    if (each.hidden) expect(JSON.stringify(bodies)).not.toContain(each.hidden);

    expect(await conversationOf(session)).toEqual(each.main);
    const threads = await Promise.all((await session.threads()).map((name) => session.thread(name)));
    expect((await Promise.all(threads.map(conversationOf))).sort()).toEqual((each.threads ?? []).toSorted());
    expect(await allEvents(store.ledger, "context.rewound")).toEqual([]);
    expect(await allEvents(store.ledger, "model.requested")).toHaveLength(bodies.length);
    for (const { id } of [session, ...threads])
      expect(await store.ledger.verify(id, { requests: true })).toMatchObject({ ok: true });
  });
});
