// The official clients behind one face, each with its own retries left on and its own stream helper.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { ledgerFetch } from "@runledger/adapters/fetch";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { startProvider } from "../provider/index.ts";
import { inTurn, PARAMS } from "../support/driver.ts";
import { testSession } from "../support/harness.ts";

export const KEY = "a-key-of-no-known-shape";
export const parameters = { type: "object" as const, properties: {} };

function openai(url, fetch) {
  return new OpenAI({ baseURL: `${url}/v1`, apiKey: KEY, fetch });
}

/** Each takes the texts of a conversation, the user's first, and gives the answer's text, calls and output tokens. */
const CLIENTS = {
  async "openai-chat"(url, fetch, texts, { stream, signal, onText }) {
    const { completions } = openai(url, fetch).chat;
    const tools = [{ type: "function" as const, function: { name: "ls", parameters } }];
    const params = { ...PARAMS["openai-chat"], messages: messagesOf(texts), tools };
    const { choices, usage } = await (stream
      ? completions
          .stream({ ...params, stream_options: { include_usage: true } }, { signal })
          .on("content", onText)
          .finalChatCompletion()
      : completions.create(params, { signal }));
    const { content, tool_calls = [] } = choices[0].message;
    const calls = tool_calls.map((call) => call.type === "function" && [call.function.name, call.function.arguments]);
    return { text: content ?? "", calls, tokens: usage.completion_tokens };
  },
  async "openai-responses"(url, fetch, texts, { stream, signal, onText }) {
    const { responses } = openai(url, fetch);
    const tools = [{ type: "function" as const, name: "ls", parameters, strict: false }];
    const params = { ...PARAMS["openai-responses"], input: messagesOf(texts), tools };
    const { output, output_text, usage } = await (stream
      ? responses.stream(params, { signal }).on("response.output_text.delta", onText).finalResponse()
      : responses.create(params, { signal }));
    const calls = output.flatMap((item) => (item.type === "function_call" ? [[item.name, item.arguments]] : []));
    return { text: output_text, calls, tokens: usage.output_tokens };
  },
  async anthropic(url, fetch, texts, { stream, signal, onText }) {
    const { messages } = new Anthropic({ baseURL: url, apiKey: KEY, fetch });
    const tools = [{ name: "ls", input_schema: parameters }];
    const params = { ...PARAMS.anthropic, messages: messagesOf(texts), tools };
    const { content, usage } = await (stream
      ? messages.stream(params, { signal }).on("text", onText).finalMessage()
      : messages.create(params, { signal }));
    const calls = content.flatMap((part) =>
      part.type === "tool_use" ? [[part.name, JSON.stringify(part.input)]] : [],
    );
    const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
    return { text, calls, tokens: usage.output_tokens };
  },
  async gemini(url, fetch, texts, { stream, signal, onText }) {
    const { models } = new GoogleGenAI({ apiKey: KEY, httpOptions: { baseUrl: url, fetch } });
    const contents = texts.map((text, index) => ({ role: index % 2 ? "model" : "user", parts: [{ text }] }));
    const config = { abortSignal: signal, tools: [{ functionDeclarations: [{ name: "ls" }] }] };
    const params = { ...PARAMS.gemini, contents, config };
    const answer = { text: "", calls: [], tokens: 0 };
    const chunks = stream ? await models.generateContentStream(params) : [await models.generateContent(params)];
    for await (const { candidates, usageMetadata } of chunks) {
      for (const { text, thought, functionCall: call } of candidates[0].content.parts) {
        if (call) answer.calls.push([call.name, JSON.stringify(call.args)]);
        if (!text || thought) continue;
        answer.text += text;
        onText();
      }
      answer.tokens = (usageMetadata?.candidatesTokenCount ?? 0) + (usageMetadata?.thoughtsTokenCount ?? 0);
    }
    return answer;
  },
};

export const HTTP_DIALECTS = Object.keys(CLIENTS);

function messagesOf(texts) {
  return texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
}

/** A session, and a provider that gives `replies` in turn. The ledger refuses the type of event in `disk.full`. */
export async function fetchWorld(replies = [], { provider: providerOptions = {}, window = 100_000, ...options } = {}) {
  const disk = { full: "" };
  const sealing = (request) => (head) => {
    const records = request.seal(head);
    if (records.some(({ type }) => type === disk.full)) throw new Error("The disk is full.");
    return records;
  };
  const wrap = (stores) => {
    const append = (uid, request) => stores.ledger.append(uid, { ...request, seal: sealing(request) });
    return { ...stores, ledger: { ...stores.ledger, append } };
  };
  const { store, session } = await testSession({ window }, { wrap });
  const provider = await startProvider({ script: inTurn(...replies), ...providerOptions });
  onTestFinished(() => provider.close());
  const fetch = ledgerFetch(session, { retry: { delayMs: 1 }, ...options });
  return {
    ...{ store, session, provider, fetch, disk },
    openai: openai(provider.url, fetch),
    anthropic: new Anthropic({ baseURL: provider.url, apiKey: KEY, fetch }),
    ask: (dialect, texts, { through = fetch, ...more } = {}) =>
      CLIENTS[dialect](provider.url, through, texts, { onText() {}, ...more }),
    post: (path, body, { through = fetch, ...init } = {}) =>
      through(provider.url + path, { method: "POST", body: JSON.stringify(body), ...init }),
  };
}
