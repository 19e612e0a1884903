// The suite's strict provider, with what only these agents ask of one.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { anthropic } from "../provider/apis/anthropic.ts";
import { gemini } from "../provider/apis/gemini.ts";
import { openaiChat } from "../provider/apis/openai-chat.ts";
import { openaiResponses } from "../provider/apis/openai-responses.ts";
import { Issuer } from "../provider/issuer.ts";
import { prefixesOf } from "../provider/prompt.ts";
import { violations } from "../provider/rules/index.ts";
import { listen, noted } from "./http.mjs";

const ROUTES = [
  [/\/messages(\/count_tokens)?$/, "anthropic", anthropic],
  [/\/chat\/completions$/, "openai-chat", openaiChat],
  [/\/responses$/, "openai-responses", openaiResponses],
  [/:(generateContent|streamGenerateContent|countTokens)$/, "gemini", gemini],
];

/** Codex sends this on its messages, and no public API describes it. */
const CODEX_FIELD = "unknown field internal_chat_message_metadata_passthrough";

/** Why the provider would refuse a body as malformed. It is empty if it would not. */
export const brokenRules = (dialect, body) =>
  violations(dialect, body)
    .filter((each) => !each.endsWith(CODEX_FIELD))
    .join("; ");

/** Every tool that a request declares, in its `tools` or among its input. */
function declaredTools(body) {
  const items = Array.isArray(body.input) ? body.input.filter(({ type }) => type === "additional_tools") : [];
  return [body, ...items]
    .flatMap(({ tools = [] }) => tools)
    .flatMap((tool) =>
      tool.type === "namespace"
        ? tool.tools.map((inner) => ({ ...inner, namespace: tool.name }))
        : (tool.functionDeclarations ?? [tool.function ?? tool]),
    );
}

/** To the model, what another agent says is like what a user says. */
function asHeard(item) {
  if (item.type !== "agent_message") return item;
  return { role: "user", content: item.content.map((part) => part.text ?? part.encrypted_content).join("") };
}

/** Responses has calls with free text, and calls in a namespace. */
function completeCalls(response, tools, issuer) {
  for (const item of response.output.filter(({ type }) => type === "function_call")) {
    const { type, namespace } = tools.find(({ name }) => name === item.name);
    if (namespace) item.namespace = namespace;
    if (type !== "custom") continue;
    Object.assign(item, { id: issuer.id("ctc"), type: "custom_tool_call", input: item.arguments });
    delete item.arguments;
  }
}

function eventStream(dialect, api, response, body) {
  const whole = (item) => item?.type === "custom_tool_call";
  const events = api
    .events(response, body)
    .map((event) => (whole(event.item) ? { ...event, item: response.output[event.output_index] } : event));
  const lines = events.map(
    (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
  return lines.join("") + (dialect === "openai-chat" ? "data: [DONE]\n\n" : "");
}

/** `script` is the model. With a `window`, a longer request is refused. */
export async function startProvider({ script, window = Number.POSITIVE_INFINITY }) {
  const requests = [];
  const issuer = new Issuer();

  async function answer(entry) {
    const { pathname } = new URL(entry.url, "http://provider");
    const [, dialect, api] = ROUTES.find(([pattern]) => pattern.test(pathname)) ?? [];
    if (!api || entry.method !== "POST") return { status: 404, body: { error: { message: "No such route." } } };
    const body = JSON.parse(entry.body);
    // Gemini CLI shows one model's signatures to another of the same generation.
    const model = body.model ?? /gemini-\d+/.exec(pathname)[0];
    const exchange = { body, model, issuer, headers: entry.headers, options: {}, compact: false };
    const pieces = api.read(
      Array.isArray(body.input) ? { ...exchange, body: { ...body, input: body.input.map(asHeard) } } : exchange,
    );
    const input = prefixesOf(pieces, model, api.imageTokens).at(-1)?.tokens ?? 0;
    if (/count_?tokens$/i.test(pathname)) {
      return { body: dialect === "gemini" ? { totalTokens: input } : { input_tokens: input } };
    }
    const tools = declaredTools(body);
    Object.assign(entry, { dialect, tokens: input, tools: tools.map(({ name }) => name) });
    const broken = brokenRules(dialect, body);
    const problem =
      (broken ? { kind: "invalid", message: broken } : api.verify(exchange)) ??
      (input > window ? { kind: "window", sizes: { input, limit: window } } : undefined);
    if (problem) {
      entry.refusal = problem.message ?? `${input} tokens are over the window`;
      return api.refuse(problem, model);
    }
    const { task, text, thinking, calls = [] } = await script({ body, pieces, tools, headers: entry.headers });
    const undeclared = calls.find(({ name }) => !entry.tools.includes(name));
    if (undeclared) throw new Error(`The script needs ${undeclared.name}, which the request does not declare.`);
    Object.assign(entry, { task, calls: calls.map(({ name }) => name) });
    const usage = { input, cacheRead: 0, cacheWrite: 0, output: 20, thinking: 0 };
    const response = api.respond(exchange, { text, thinking, calls, usage });
    if (dialect === "openai-responses") completeCalls(response, tools, issuer);
    const streamed = body.stream || pathname.endsWith(":streamGenerateContent");
    return streamed ? { stream: eventStream(dialect, api, response, body) } : { body: response };
  }

  const server = createServer(async (request, response) => {
    const entry = noted(request, await buffer(request));
    requests.push(entry);
    const { status, body, stream } = await answer(entry).catch((error) => {
      entry.refusal = error.message;
      return { status: 400, body: { error: { type: "invalid_request_error", message: error.message } } };
    });
    entry.answer = stream ?? JSON.stringify(body);
    response.writeHead(status ?? 200, { "content-type": stream ? "text/event-stream" : "application/json" });
    response.end(entry.answer);
  });
  return { url: await listen(server), requests };
}
