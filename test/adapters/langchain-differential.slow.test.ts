// Each program runs twice, bare and under the adapter, and the provider must get the same requests.
import {
  AIMessage,
  anthropicPromptCachingMiddleware,
  createAgent,
  createMiddleware,
  dynamicSystemPromptMiddleware,
  HumanMessage,
  llmToolSelectorMiddleware,
  piiMiddleware,
  SystemMessage,
  summarizationMiddleware,
  ToolMessage,
} from "langchain";
import { describe, expect, onTestFinished, test } from "vitest";
import { ledgerMiddleware } from "../../packages/adapters/src/langchain/index.ts";
import { spokenText } from "../../packages/events/src/index.ts";
import { startProvider } from "../provider/index.ts";
import { refusals } from "../support/driver.ts";
import { allEvents, asWritten, EDITS } from "../support/faithful.ts";
import { png, testSession } from "../support/harness.ts";
import { chatModel, comparable, MODES, payTool, plainTool, repliesFor, run } from "./langchain-setup.ts";

const EMAIL = "ann@example.com";
const pay = (euros) => ({ thinking: true, calls: [{ name: "pay", input: { euros } }] });
const says = (text) => ({ thinking: true, text });
const human = (text) => new HumanMessage(text);
const wrap = (wrapModelCall) => createMiddleware({ name: "own", wrapModelCall });
const filter = (keep) => wrap((request, handler) => handler({ ...request, messages: keep(request.messages) }));

/** Asks each question in turn, with the history so far. */
async function talk({ go }, agent, ...questions) {
  let messages = [];
  for (const question of questions) messages = await go(agent, [...messages, human(question)]);
  return messages;
}

/**
 * `replies` are the agent's, in turn, and `aside` answers any request that holds its key. `main` and `threads` are what
 * the ledger should then hold, and `edits` the kinds of edit that it should have recorded.
 */
const PROGRAMS = {
  "media, names, settings and a system message in blocks": {
    replies: [{ ...pay(1), redacted: true, text: "Paying." }, says("Paid.")],
    program({ agent, go, api }) {
      const url = `data:image/png;base64,${png(8, 8).data.toString("base64")}`;
      const content = [
        { type: "text", text: "Pay." },
        { type: "image_url", image_url: { url, detail: "low" } },
      ];
      const systemPrompt = new SystemMessage({
        content: ["Be brief.", "Be kind."].map((text) => ({ type: "text", text })),
      });
      const own = [
        wrap((request, handler) => handler({ ...request, toolChoice: "auto", modelSettings: { stop: ["END"] } })),
        ...(api === "anthropic" ? [anthropicPromptCachingMiddleware({ minMessagesToCache: 1 })] : []),
      ];
      return go(agent(own, { systemPrompt }), [human("Hello."), new HumanMessage({ content, name: "ann" })]);
    },
    main: ["Hello.", "Pay.", "Paying.", "paid 1", "Paid."],
  },
  masking: {
    replies: [pay(1), says(`Wrote to ${EMAIL}.`), says("Bye.")],
    program(kit) {
      const pii = piiMiddleware("email", { applyToToolResults: true });
      const answers = filter((all) => all.map((each) => (each.text.includes(EMAIL) ? new AIMessage("Wrote.") : each)));
      return talk(
        kit,
        kit.agent([pii, answers], { tools: [payTool(() => `paid ${EMAIL}`)] }),
        `Pay ${EMAIL}.`,
        "Thanks.",
      );
    },
    main: ["Pay [REDACTED_EMAIL].", "", "paid [REDACTED_EMAIL]", "Wrote.", "Thanks.", "Bye."],
    edits: ["message.revised"],
    unsent: EMAIL,
  },
  "dropped steps, the latest among them": {
    replies: [pay(1), pay(2), pay(3), says("Paid.")],
    program(kit) {
      const isSecond = (each) => each.text === "paid 2" || each.tool_calls?.[0]?.args.euros === 2;
      return talk(kit, kit.agent([filter((all) => all.filter((each) => !isSecond(each)))]), "Pay.");
    },
    main: ["Pay.", "", "paid 1", "", "paid 2", "", "paid 3", "Paid."],
    edits: ["context.revised"],
    unsent: "paid 2",
  },
  "a sliding window": {
    replies: ["A.", "B.", "C.", "D."].map(says),
    program: (kit) => talk(kit, kit.agent([filter((all) => all.slice(-3))]), "1?", "2?", "3?", "4?"),
    main: ["1?", "A.", "2?", "B.", "3?", "C.", "4?", "D."],
    edits: ["context.revised"],
  },
  "edited arguments and answers": {
    replies: [pay(100), says("Paid, you fool."), says("Bye.")],
    program(kit) {
      const afterModel = ({ messages }) => {
        const { id, text, tool_calls: calls } = messages.at(-1);
        const capped = calls.map((call) => ({ ...call, args: { euros: 10 } }));
        return { messages: [new AIMessage({ id, content: text.replace(", you fool", ""), tool_calls: capped })] };
      };
      return talk(kit, kit.agent([createMiddleware({ name: "editor", afterModel })]), "Pay.", "Thanks.");
    },
    main: ["Pay.", "", "paid 10", "Paid.", "Thanks.", "Bye."],
    edits: ["message.revised"],
    unsent: "fool",
  },
  "a handoff with a filter": {
    replies: [pay(1), says("Over to billing."), says("Billed.")],
    async program(kit) {
      const messages = await talk(kit, kit.agent([], { systemPrompt: "You triage." }), "Pay.");
      const spoken = messages.filter((each) => !ToolMessage.isInstance(each) && !each.tool_calls?.length);
      const billing = kit.agent([], { systemPrompt: "You bill.", tools: [plainTool("bill", () => "billed")] });
      return kit.go(billing, [...spoken, human("Go on.")]);
    },
    main: ["Pay.", "", "paid 1", "Over to billing.", "Go on.", "Billed."],
    edits: ["context.revised"],
  },
  "an agent as a tool": {
    replies: [{ calls: [{ name: "delegate", input: {} }] }, pay(1), says("I paid."), says("It is paid.")],
    program(kit) {
      const clerk = kit.agent([], { systemPrompt: "You are a clerk." });
      const ask = async () => (await clerk.invoke({ messages: "Pay one." })).messages.at(-1).text;
      const delegate = plainTool("delegate", ask);
      return talk(kit, kit.agent([], { tools: [delegate] }), "Have it paid.");
    },
    main: ["Have it paid.", "", "I paid.", "It is paid."],
    threads: [["Pay one.", "", "paid 1", "I paid."]],
  },
  "a parallel guardrail": {
    replies: [pay(1), says("Paid.")],
    aside: { "You check.": "Safe." },
    program(kit) {
      const guard = kit.agent([], { systemPrompt: "You check.", tools: [] });
      const check = async (request, handler) => {
        const verdict = request.messages.length === 1 && guard.invoke({ messages: request.messages });
        return (await Promise.all([verdict, handler(request)]))[1];
      };
      return talk(kit, kit.agent([wrap(check)]), "Pay.");
    },
    main: ["Pay.", "", "paid 1", "Paid."],
    threads: [["Pay.", "Safe."]],
  },
  "a guardrail that runs first": {
    replies: [says("Hi.")],
    aside: { "You check.": "Safe." },
    program(kit) {
      const guard = kit.agent([], { systemPrompt: "You check." });
      const beforeAgent = async ({ messages }) => void (await guard.invoke({ messages }));
      return talk(kit, kit.agent([createMiddleware({ name: "guard", beforeAgent })]), "Hello.");
    },
    main: ["Hello.", "Hi."],
    threads: [["Hello.", "Safe."]],
  },
  "a title, asked of the request's model": {
    replies: [says("Hi."), says("Bye.")],
    aside: { "Give a title": "Greetings" },
    program(kit) {
      const title = async (request, handler) => {
        if (request.messages.length === 1) await request.model.invoke("Give a title.", { stop: ["END"] });
        return handler(request);
      };
      return talk(kit, kit.agent([wrap(title)]), "Hello.", "Thanks.");
    },
    main: ["Hello.", "Hi.", "Thanks.", "Bye."],
    threads: [["Give a title.", "Greetings"]],
    // Middleware that comes before ours has the model itself.
    threadsIfLast: [],
  },
  "a tool selector": {
    apis: ["chat"],
    replies: [{ text: '{"tools":["pay"]}' }, says("Hi.")],
    program: (kit) => talk(kit, kit.agent([llmToolSelectorMiddleware({})]), "Hello."),
    main: ["Hello.", "Hi."],
  },
  "summarisation middleware": {
    replies: ["A.", "B.", "C.", "D."].map(says),
    aside: { "Sum up": "They counted to three, slowly." },
    program(kit) {
      const options = { model: kit.model, trigger: { messages: 7 }, keep: { messages: 3 } };
      const summaries = summarizationMiddleware({ ...options, summaryPrompt: "Sum up {messages}" });
      return talk(kit, kit.agent([summaries]), "1?", "2?", "3?", "4?");
    },
    main: ["1?", "A.", "2?", "B.", expect.stringContaining("They counted to three"), "3?", "C.", "4?", "D."],
    edits: ["context.compacted", "context.revised", "message.revised"],
  },
  "a changing system prompt": {
    replies: [pay(1), says("Paid."), says("Bye.")],
    program(kit) {
      const prompt = dynamicSystemPromptMiddleware(({ messages }) => `There are ${messages.length} messages.`);
      return talk(kit, kit.agent([prompt]), "Pay.", "Thanks.");
    },
    main: ["Pay.", "", "paid 1", "Paid.", "Thanks.", "Bye."],
  },
  "an edited first message": {
    replies: [says("Hi."), says("Bye.")],
    async program(kit) {
      const agent = kit.agent();
      const [, answer] = await talk(kit, agent, "I am Ann.");
      return kit.go(agent, [human("I am Bob."), answer, human("Thanks.")]);
    },
    main: ["I am Bob.", "Hi.", "Thanks.", "Bye."],
    edits: ["message.revised"],
  },
  prefill: {
    fields: { anthropic: { model: "claude-sonnet-4-5", thinking: undefined } },
    replies: [{ text: " blue." }],
    program: ({ agent, go }) => go(agent(), [human("Which colour?"), new AIMessage("It is")]),
    main: ["Which colour?", "It is", " blue."],
  },
};

/** Runs a program. `place` puts the adapter, if there is one, among an agent's own middleware. */
async function play({ replies, aside = {}, fields, program }, { api, streams }, place) {
  const left = [...repliesFor(replies, { api, streams })];
  const script = ({ text }) => {
    const key = Object.keys(aside).find((each) => text.includes(each));
    return key ? { text: aside[key] } : left.shift();
  };
  const provider = await startProvider({ script });
  onTestFinished(() => provider.close());
  const model = chatModel(api, provider.url, fields?.[api]);
  const tools = [payTool(({ euros }) => `paid ${euros}`)];
  const agent = (own = [], more = {}) => createAgent({ model, tools, middleware: place(own), ...more });
  const go = async (which, messages) => (await run(which, messages, streams)).messages;
  const messages = await program({ agent, go, model, api });
  expect([refusals(provider), left]).toEqual([[], []]);
  // Calls that overlap may arrive in either order.
  const bodies = provider.requests.map(({ body }) => body);
  const isAside = (body) => Object.keys(aside).some((key) => JSON.stringify(body).includes(key));
  return {
    bodies: [...bodies.filter((body) => !isAside(body)), ...bodies.filter(isAside)],
    said: messages.map(({ type, text, tool_calls: calls }) => [type, text, calls?.map(({ args }) => args)]),
  };
}

async function textsOf(session) {
  const texts = [];
  for await (const { payload } of session.messages()) texts.push(spokenText(payload.content));
  return texts;
}

describe.each(Object.entries(PROGRAMS))("%s", (_, spec) => {
  const { apis, main, threads = [], threadsIfLast = threads, edits = [], unsent } = Object(spec);
  const modes = MODES.filter(({ api }) => apis?.includes(api) ?? true);
  const cases = modes.flatMap((mode) => [true, false].map((first) => ({ ...mode, first })));
  // Outside CI half of the cases stand for all, which still covers each mode, and each API in both places.
  const chosen = cases.filter(({ first }, at) => process.env.CI || first === at % 4 < 2);

  test.each(chosen)("$api, streaming: $streams, first in the list: $first", async ({ first, ...mode }) => {
    const { store, session } = await testSession();
    const bare = await play(Object(spec), mode, (own) => own);
    const ours = await play(Object(spec), mode, (own) =>
      own.toSpliced(first ? 0 : own.length, 0, ledgerMiddleware(session)),
    );

    const sent = ours.bodies.map((body, at) => asWritten(body, bare.bodies[at] ?? {}));
    expect(sent.map(comparable)).toEqual(bare.bodies.map(comparable));
    expect(JSON.stringify(ours.bodies).match(/cache_control/g)).toEqual(
      JSON.stringify(bare.bodies).match(/cache_control/g),
    );
    expect(ours.said).toEqual(bare.said);
    if (unsent) expect(JSON.stringify(ours.bodies)).not.toContain(unsent);

    expect(await textsOf(session)).toEqual(main);
    const names = await session.threads();
    const others = await Promise.all(names.map(async (name) => textsOf(await session.thread(name))));
    expect(others).toEqual(first ? threads : threadsIfLast);
    const recorded = (await allEvents(store.ledger, ...EDITS)).map(({ type }) => type);
    expect([...new Set(recorded)].sort()).toEqual(edits);
    expect(await store.ledger.verify(undefined, { requests: true })).toMatchObject({ ok: true });
  });
});
