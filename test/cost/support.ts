import { pricesOf } from "@runledger/formats";
import { ledgerFetch } from "../../packages/adapters/src/fetch/index.ts";
import { createProvider } from "../provider/index.ts";
import { testSession, words } from "../support/harness.ts";

export const CLAUDE = "claude-sonnet-4-6";
export const MINUTE_MS = 60_000;
const MARKER = { cache_control: { type: "ephemeral" } };
const SCHEMA = { type: "object", properties: { step: { type: "number" } } };

/** How an agent of each API writes its request, and takes an answer and a tool's output into its history. */
const AGENTS = {
  anthropic: {
    path: "/v1/messages",
    model: CLAUDE,
    body: ({ system, tools, messages, marks }) => ({
      max_tokens: 1000,
      system: [{ type: "text", text: system, ...(marks && MARKER) }],
      tools: tools.map((name) => ({ name, input_schema: SCHEMA })),
      messages,
      ...(marks === true && MARKER),
    }),
    step: ({ content }, output) => [
      { role: "assistant", content },
      { role: "user", content: [{ type: "tool_result", tool_use_id: content.at(-1).id, content: output }] },
    ],
  },
  "openai-chat": {
    path: "/v1/chat/completions",
    model: "gpt-5.2",
    body: ({ system, tools, messages }) => ({
      tools: tools.map((name) => ({ type: "function", function: { name, parameters: SCHEMA } })),
      messages: [{ role: "system", content: system }, ...messages],
    }),
    step: ({ choices: [{ message }] }, output) => [
      message,
      { role: "tool", tool_call_id: message.tool_calls[0].id, content: output },
    ],
  },
};

/** Prose, or text with twice the tokens for its size. */
function outputOf(step, tokens) {
  if (step % 3 > 0) return words(tokens, `file${step}`);
  return Array.from({ length: tokens / 10 }, (_, line) => `${step * 7919 + line}: x${line}=[${line % 7}];`).join("\n");
}

/**
 * A scripted agent at a provider with a prefix cache, through runledger or `direct`. The model calls a tool at each
 * step. At the steps in `readsAt` it first reads a ref, if it is shown one.
 */
export async function scriptedAgent({
  direct = false,
  dialect = "anthropic",
  marks = true,
  readsAt = [],
  provider: limits = {},
  reply = () => ({}),
  ...options
} = {}) {
  const clock = { now: Date.UTC(2026, 11, 1) };
  const now = () => clock.now;
  const { path, model, body, step: taken } = AGENTS[dialect];
  const reads = new Set(readsAt);
  let step = 0;
  const script = ({ purpose, text }) => {
    if (purpose === "summary") return { text: words(400, "summary") };
    const [ref] = /ledger:\/\/archive\/\w{26}/.exec(text) ?? [];
    if (ref && reads.delete(step)) return { calls: [{ name: "Read", input: { ref }, id: `read_${step}` }] };
    return {
      text: `On to step ${step}.`,
      calls: [{ name: "run", input: { step }, id: `call_${step}` }],
      ...reply(step),
    };
  };
  const provider = createProvider({ script, now, logBodies: false, ...limits });
  const upstream = async (url, init) => {
    const request = new Request(url, init);
    const purpose = request.headers.get("runledger-purpose") ?? undefined;
    return Response.json(await provider.send(dialect, await request.json(), { purpose }));
  };
  const { store, session } = direct ? {} : await testSession(options, { now });
  const send = direct ? upstream : ledgerFetch(session, { fetch: upstream });
  const agent = {
    store,
    session,
    provider,
    clock,
    marks,
    system: words(3000, "instruction"),
    tools: ["run"],
    params: { model },
    messages: [{ role: "user", content: "Fix the build." }],
    async run(steps, tokens = 1500, headers = {}) {
      for (const end = step + steps; step < end; step++) {
        const init = { method: "POST", headers, body: JSON.stringify({ ...agent.params, ...body(agent) }) };
        const response = await (await send(`http://provider.test${path}`, init)).json();
        agent.messages.push(...taken(response, outputOf(step, tokens)));
        clock.now += 10_000;
      }
    },
    compact: () =>
      session?.compact({
        dialect,
        params: { model },
        send: (sent, info) => provider.send(dialect, sent, { purpose: info.purpose }),
      }),
    cost: async () => (await session.status()).cost,
    /** What the provider itself has billed, in plain input tokens. */
    billed: () =>
      provider.requests.reduce((sum, { model: name, usage }) => {
        if (!usage) return sum;
        const { input, cacheRead, cacheWrite, output } = usage;
        const prices = pricesOf(name);
        const cached = cacheRead * prices.cacheRead + cacheWrite * prices.cacheWrite;
        return sum + input - cacheRead - cacheWrite + cached + output * prices.output;
      }, 0),
  };
  return agent;
}
