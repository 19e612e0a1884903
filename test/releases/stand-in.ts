// The model that the fixtures' sessions talk to.
import { createHash } from "node:crypto";
import { createProvider } from "../provider/index.ts";
import { CLIENTS } from "./clients.ts";

export const sha256 = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

export const PARAMS = {
  anthropic: { model: "claude-opus-5-5", max_tokens: 1000 },
  "openai-chat": { model: "gpt-5.2" },
  "openai-responses": { model: "gpt-5.2", store: false },
  gemini: { model: "gemini-3-pro" },
  "ai-sdk": { model: "any-model" },
};
export const SUMMARY = "The shelves so far are counted.";

export const shelf = (name, lines) =>
  Array.from({ length: lines }, (_, bin) => `shelf ${name}, bin ${bin}: ${bin % 7} left`).join("\n");
export const calling = (name, ...shelves) => ({
  thinking: true,
  calls: shelves.map((each) => ({ name, input: { shelf: each } })),
});

/** Gives each of `replies` in turn, and then "Noted." `sent` has the hash of every body that reached it. */
export function standIn() {
  const replies = [];
  const sent = new Set();
  const script = (request) => {
    if (request.purpose === "summary" || request.compact)
      return { text: `${SUMMARY}\n<decisions>\n- Empty bins count too.\n</decisions>` };
    const reply = replies.shift() ?? { text: "Noted." };
    return typeof reply === "function" ? reply(request) : reply;
  };
  const provider = createProvider({ script, foreignSignatures: "accept" });
  const reach =
    (dialect, options = {}) =>
    (body, { headers } = {}) => {
      sent.add(sha256(body));
      // The AI SDK gives a model its messages as `prompt`.
      const request = body.prompt ? { ...body, messages: body.prompt } : body;
      return provider.send(dialect, request, { model: PARAMS[dialect].model, headers, ...options });
    };
  const model = (dialect) => ({ dialect, params: PARAMS[dialect], send: reach(dialect) });
  return {
    replies,
    sent,
    requests: provider.requests,
    model,
    native: (dialect) => ({ ...model(dialect), compact: reach(dialect, { compact: true }) }),
    /** The `fetch` behind an adapter. */
    async fetch(url, { body, headers }) {
      const dialect = Object.keys(CLIENTS).find((name) => String(url).endsWith(CLIENTS[name].path));
      const request = JSON.parse(await new Response(body).text());
      return reach(dialect)(request, { headers: Object.fromEntries(new Headers(headers)) }).then(
        (answer) => Response.json(answer),
        ({ error, status }) => Response.json(error.error ? error : { error }, { status }),
      );
    },
    ask(session, dialect, ...script) {
      replies.push(...script);
      return session.callModel(dialect, reach(dialect), { params: PARAMS[dialect], retry: { delayMs: 1 } });
    },
  };
}
