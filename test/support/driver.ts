import { parseResponse } from "@runledger/formats";

/** A model of each API. The Anthropic one binds its thinking to the prefix. */
export const PARAMS = {
  anthropic: { model: "claude-opus-5-5", max_tokens: 1000 },
  "openai-chat": { model: "gpt-5.2" },
  "openai-responses": { model: "gpt-5.2", store: false },
  gemini: { model: "gemini-3-pro" },
  "ai-sdk": { model: "any-model" },
};

/** A `send` to the strict provider, without HTTP. */
export function sendTo(provider, dialect, { model = PARAMS[dialect].model, ...options } = {}) {
  return (body, { headers, signal } = {}) => provider.send(dialect, body, { model, headers, signal, ...options });
}

/** One request and its answer, in a loop that records for itself. */
export async function turn(session, provider, dialect, { params = PARAMS[dialect], ...options } = {}) {
  const context = await session.context(dialect, { params, ...options });
  const { model: _, ...answer } = parseResponse(
    dialect,
    await sendTo(provider, dialect, { model: params.model })(context.body, context),
  );
  const payload = { ...answer, origin: { api: dialect, model: params.model } };
  return { ...(await session.append([{ type: "model.responded", payload }])).events[0], context };
}

export const refusals = (provider) => provider.requests.flatMap(({ refusal }) => (refusal ? [refusal.message] : []));

/** A body as the run of blocks that a prompt cache sees, without its cache markers. */
export function blocksOf(body) {
  const { system, systemInstruction, instructions, tools, messages, input, contents } = body;
  const blocks = (messages ?? input ?? contents).flatMap(({ content, parts = content, ...rest }) =>
    (typeof parts === "string" ? [{ type: "text", text: parts }] : (parts ?? [null])).map((part) => [rest, part]),
  );
  return [tools, system ?? systemInstruction ?? instructions, ...blocks].map((block) =>
    JSON.stringify(block, (key, value) => (key === "cache_control" ? undefined : value)),
  );
}

/** `callModel` against the strict provider, with waits short enough for a test. */
export function ask(session, provider, dialect = "openai-chat", { params, retry, stream, ...options } = {}) {
  const all = {
    ...PARAMS[dialect],
    ...params,
    ...(stream && dialect !== "gemini" && dialect !== "ai-sdk" && { stream }),
  };
  const send = sendTo(provider, dialect, { model: all.model, stream });
  return session.callModel(dialect, send, { params: all, retry: { delayMs: 1, ...retry }, ...options });
}

/** A script that gives `replies` to the agent in turn, then "Done.", and notes to any summary request. */
export function inTurn(...replies) {
  return (request) => {
    if (request.purpose === "summary" || request.compact) return { text: "Notes on the work so far." };
    const reply = replies.shift() ?? { text: "Done." };
    return typeof reply === "function" ? reply(request) : reply;
  };
}

export const agentRequests = (provider) => provider.requests.filter(({ purpose }) => purpose !== "summary");
