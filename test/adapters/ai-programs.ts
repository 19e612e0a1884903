// Programs that manage their own history, as applications of the AI SDK do. Each is written once, and is run both bare
// and under the adapter. `run(settings)` is `generateText` or `streamText`, and `guard(tools)` is `ledgerTools` or nothing.

const user = (content) => ({ role: "user", content });
export const CARD = /card-\d+/g;

/** A model that goes only by what is in the request, so that it answers a bare program and an adapted one alike. */
export function reader({ purpose, text, toolNames }) {
  if (purpose === "summary") return { text: "Pages are being fetched in order." };
  if (text.includes("Judge it in JSON.")) return { text: '{"allowed":true}' };
  const highest = (pattern) => Math.max(0, ...[...text.matchAll(pattern)].map(([, page]) => Number(page)));
  const done = highest(/PAGE (\d+)/g);
  if (toolNames.includes("research") && !text.includes("FINDINGS"))
    return { calls: [4, 2].map((pages) => ({ name: "research", input: { pages }, id: `call_research_${pages}` })) };
  if (!toolNames.includes("fetch") || done >= highest(/up to page (\d+)/g)) return { text: `I have read ${done}.` };
  const calls = [{ name: "fetch", input: { page: done + 1, note: "draft" }, id: `call_page_${done + 1}` }];
  return { thinking: true, calls, ...(done % 2 === 1 && { text: "On to the next." }) };
}

/** The tool of every program. It adds each page that it fetches to `runs`. */
export function fetchTool({ sdk, guard, runs }, padding = (_page) => "") {
  const inputSchema = sdk.jsonSchema({
    type: "object",
    properties: { page: { type: "number" }, note: { type: "string" } },
  });
  const execute = ({ page }) => {
    runs.push(page);
    return `PAGE ${page} holds card-${4000 + page}.${padding(page)}`;
  };
  return guard({ fetch: sdk.tool({ description: "Fetches a page.", inputSchema, execute }) });
}

/** The messages, with `change` applied to each of their parts. */
export function mapParts(messages, change) {
  return messages.map((each) => (Array.isArray(each.content) ? { ...each, content: each.content.map(change) } : each));
}

export function maskCards(part) {
  if (part.type !== "tool-result") return part;
  return { ...part, output: { ...part.output, value: part.output.value.replaceAll(CARD, "[masked]") } };
}

/** One run of four steps with calls, in which `prepare` makes each step's messages. */
const prepared = (prepare) => (app) =>
  app.run({
    tools: fetchTool(app),
    prompt: "Read up to page 4.",
    prepareStep: ({ messages, stepNumber }) => ({ messages: prepare(messages, stepNumber) }),
  });

/** Two turns, between which `edit` changes the history. */
const twoTurns = (edit) => async (app) => {
  const tools = fetchTool(app);
  const opening = [user("Read up to page 2.")];
  const first = await app.run({ tools, messages: opening });
  return app.run({ tools, messages: [...edit([...opening, ...first.messages]), user("Now up to page 3.")] });
};

export const PROGRAMS = {
  "an exact echo": twoTurns((messages) => messages),

  "masking in prepareStep": prepared((messages) => mapParts(messages, maskCards)),

  "masking of all but the newest result": prepared((messages) => [
    ...mapParts(messages.slice(0, -1), maskCards),
    messages.at(-1),
  ]),

  "masking in another middleware": (app) => {
    const transformParams = async ({ params }) => ({ ...params, prompt: mapParts(params.prompt, maskCards) });
    const model = app.sdk.wrapLanguageModel({ model: app.model, middleware: { transformParams } });
    return app.run({ model, tools: fetchTool(app), prompt: "Read up to page 3." });
  },

  "dropped steps": prepared((messages) => (messages.length > 3 ? [messages[0], ...messages.slice(-2)] : messages)),

  "a system prompt that stands for all steps": (app) =>
    app.run({
      tools: fetchTool(app),
      prompt: "Read up to page 4.",
      prepareStep: ({ messages, stepNumber }) => ({ system: `You have PAGE ${stepNumber}.`, messages: [messages[0]] }),
    }),

  "reasoning that the SDK's pruneMessages drops": (app) =>
    prepared((messages) => app.sdk.pruneMessages({ messages, reasoning: "before-last-message" }))(app),

  "a note that changes at every step": prepared((messages, step) => [
    ...messages.filter(({ content }) => !String(content).startsWith("Step ")),
    user(`Step ${step} of 10.`),
  ]),

  async "a sliding window"({ run }) {
    let messages = [];
    for (let turn = 1; turn <= 5; turn++) {
      messages = [...messages.slice(-4), user(`Question ${turn}?`)];
      messages.push(...(await run({ system: "Be brief.", messages })).messages);
    }
    return { text: messages.length };
  },

  "edited arguments": twoTurns((messages) =>
    mapParts(messages, (part) => (part.type === "tool-call" ? { ...part, input: { page: part.input.page } } : part)),
  ),

  "an edited answer": twoTurns((messages) => messages.with(-1, { role: "assistant", content: "I have skimmed two." })),

  "an edited first message": twoTurns((messages) => messages.with(0, user("Kindly read up to page 2."))),

  async "a handoff that filters out the tool steps"(app) {
    const opening = user("Read up to page 2.");
    const { text } = await app.run({ system: "You fetch.", tools: fetchTool(app), messages: [opening] });
    const messages = [opening, { role: "assistant", content: text }, user("Handed over.")];
    const tools = app.guard({
      invoice: { inputSchema: app.sdk.jsonSchema({ type: "object" }), execute: () => "Sent." },
    });
    return app.run({ system: "You write invoices.", tools, messages });
  },

  "an agent as a tool, twice at once, with guarded tools of its own": (app) => {
    const tools = fetchTool(app);
    const research = app.sdk.tool({
      inputSchema: app.sdk.jsonSchema({ type: "object", properties: { pages: { type: "number" } } }),
      async execute({ pages }) {
        const { text } = await app.run({ system: "You research.", tools, prompt: `Read up to page ${pages}.` });
        return `FINDINGS: ${text}`;
      },
    });
    return app.run({ system: "You lead.", tools: app.guard({ research }), prompt: "Find out." });
  },

  async "a parallel guardrail"(app) {
    const prompt = "Read up to page 2.";
    let verdict: Promise<{ text: string }> | undefined;
    // It starts while the agent's first request is under way.
    const transformParams = async ({ params }) => {
      verdict ??= app.run({ system: "Say whether this is allowed.", prompt });
      return params;
    };
    const model = app.sdk.wrapLanguageModel({ model: app.model, middleware: { transformParams } });
    const { text } = await app.run({ model, system: "You fetch.", tools: fetchTool(app), prompt });
    return { text: [text, (await verdict).text] };
  },

  async "a structured guardrail that runs first"(app) {
    const tools = fetchTool(app);
    await app.run({ prompt: "Judge it in JSON.", output: app.sdk.Output.json() });
    return app.run({ system: "You fetch.", tools, prompt: "Read up to page 2." });
  },

  async "side calls"(app) {
    const settings = { system: "You fetch.", tools: fetchTool(app) };
    const messages = [user("Read up to page 1.")];
    messages.push(...(await app.run({ ...settings, messages })).messages);
    await app.run({ system: "Classify it.", prompt: "A request to read." });
    await app.run({ prompt: "Give this chat a title." });
    await app.run({
      messages: [...messages, user("Suggest a next question.")],
      tools: settings.tools,
      toolChoice: "none",
    });
    return app.run({ ...settings, messages: [...messages, user("Now up to page 2.")] });
  },

  "a changing system prompt": (app) =>
    app.run({
      tools: fetchTool(app),
      prompt: "Read up to page 3.",
      prepareStep: ({ stepNumber }) => (stepNumber === 2 ? {} : { system: `It is minute ${stepNumber}.` }),
    }),

  async prefill({ run }) {
    const messages = [user("Give me JSON."), { role: "assistant", content: '{"pages":' }];
    const { text } = await run({ messages });
    return run({ messages: [messages[0], { role: "assistant", content: `{"pages":${text}` }, user("Again.")] });
  },

  "every setting": ({ run, ...app }) =>
    run({
      tools: fetchTool(app),
      prompt: "Read up to page 2.",
      temperature: 0.25,
      stopSequences: ["END"],
      seed: 7,
      providerOptions: {
        anthropic: { metadata: { userId: "u1" }, disableParallelToolUse: true },
        openai: { store: true, user: "u1", promptCacheKey: "k1" },
        google: { thinkingConfig: { includeThoughts: true } },
      },
    }),
};
