// Each subject makes one call with a history, bare or, given a session, through its adapter. With `onText` it streams.
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, streamText, wrapLanguageModel } from "ai";
import OpenAI from "openai";
import { ledgerFetch } from "runledger/fetch";

const apiKey = "none";
const model = "gpt-5.2";

export function chat(client) {
  return async (messages, onText) => {
    const response = await client.chat.completions.create({ model, messages, stream: Boolean(onText) });
    if (onText) for await (const chunk of response) if (chunk.choices[0]?.delta.content) onText();
  };
}

export const SUBJECTS = {
  "fetch, OpenAI Chat": ({ url, session }) =>
    chat(new OpenAI({ baseURL: `${url}/v1`, apiKey, fetch: session && ledgerFetch(session) })),

  "fetch, Anthropic": ({ url, session }) => {
    const client = new Anthropic({ baseURL: url, apiKey, fetch: session && ledgerFetch(session) });
    return async (messages, onText) => {
      const response = await client.messages.create({
        model: "claude-opus-5-5",
        max_tokens: 100,
        messages,
        stream: Boolean(onText),
      });
      if (onText) for await (const event of response) if (event.type === "content_block_delta") onText();
    };
  },

  Gateway: ({ url, through = url }) => chat(new OpenAI({ baseURL: `${through}/v1`, apiKey })),

  "AI SDK": async ({ url, session }) => {
    const { ledgerMiddleware } = await import("runledger/ai");
    const bare = createOpenAI({ baseURL: `${url}/v1`, apiKey }).chat(model);
    const wrapped = session ? wrapLanguageModel({ model: bare, middleware: ledgerMiddleware(session) }) : bare;
    return async (messages, onText) => {
      if (!onText) await generateText({ model: wrapped, messages });
      else for await (const _ of streamText({ model: wrapped, messages }).textStream) onText();
    };
  },

  "OpenAI Agents": async ({ url, session }) => {
    const { Agent, assistant, OpenAIChatCompletionsModel, run, setTracingDisabled, user } = await import(
      "@openai/agents"
    );
    const { ledgerModel } = await import("runledger/openai-agents");
    setTracingDisabled(true);
    const bare = new OpenAIChatCompletionsModel(new OpenAI({ baseURL: `${url}/v1`, apiKey }), model);
    const agent = new Agent({ name: "bench", model: session ? ledgerModel(session, bare) : bare });
    return async (messages, onText) => {
      const items = messages.map(({ role, content }) => (role === "user" ? user : assistant)(content));
      const result = await run(agent, items, { stream: Boolean(onText) });
      if (onText) for await (const event of result) if (event.data?.type === "output_text_delta") onText();
    };
  },

  LangChain: async ({ url, session }) => {
    const [{ createAgent }, { ChatOpenAI }] = await Promise.all([import("langchain"), import("@langchain/openai")]);
    const { ledgerMiddleware } = await import("runledger/langchain");
    const chatModel = new ChatOpenAI({
      model,
      apiKey,
      useResponsesApi: false,
      configuration: { baseURL: `${url}/v1` },
    });
    const agent = createAgent({ model: chatModel, middleware: session ? [ledgerMiddleware(session)] : [] });
    return async (messages, onText) => {
      if (!onText) await agent.invoke({ messages });
      else
        for await (const [chunk] of await agent.stream({ messages }, { streamMode: "messages" }))
          if (chunk.text) onText();
    };
  },
};
