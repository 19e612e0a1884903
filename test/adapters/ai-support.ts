import { ledgerMiddleware, ledgerTools } from "@runledger/adapters/ai";
import { onTestFinished } from "vitest";
import { startProvider } from "../provider/index.ts";
import { inTurn } from "../support/driver.ts";
import { testSession } from "../support/harness.ts";
import { load } from "./agents/ai-models.mjs";

// The SDK logs each setting that a model ignores.
globalThis.AI_SDK_LOG_WARNINGS = false;

export const calls = (...names) => ({ calls: names.map((name) => ({ name, input: {} })) });
export const READ = { name: "Read", input: { ref: "ledger://search?q=anything" } };

/** The SDK of one major version, on a new session and a provider that gives `replies` in turn. */
export async function agent(major, replies, { vendor = "anthropic", limits = {}, storeOptions = {}, ...options } = {}) {
  const provider = await startProvider({ binding: true, script: inTurn(...replies), ...limits });
  onTestFinished(() => provider.close());
  const { sdk, model } = await load(major, vendor, provider.url);
  const { store, session } = await testSession({}, storeOptions);
  const on = (session) => {
    const middleware = ledgerMiddleware(session, { retry: { delayMs: 1, attempts: 3 }, ...options });
    const base = {
      model: sdk.wrapLanguageModel({ model, middleware }),
      maxOutputTokens: 1000,
      stopWhen: sdk.stepCountIs(10),
    };
    const settings = (more) => ({ ...base, ...(!more.messages && { prompt: "Go." }), ...more });
    const generate = (more = {}) => sdk.generateText(settings(more));
    const stream = (more = {}) => sdk.streamText({ onError: () => {}, ...settings(more) });
    return {
      session,
      model: base.model,
      generate,
      stream,
      /** Tools from their `execute`, or from their fields. */
      tools(all, guards) {
        const toolOf = (each) => ({
          inputSchema: sdk.jsonSchema({ type: "object", properties: {} }),
          ...(typeof each === "function" ? { execute: each } : each),
        });
        const tools = Object.entries(all).map(([name, each]) => [name, toolOf(each)]);
        return ledgerTools(session, Object.fromEntries(tools), guards);
      },
      /** The steps of a run, which throws its error whether it streams or not. */
      async steps(streams, more = {}) {
        if (!streams) return (await generate(more)).steps;
        const result = stream(more);
        for await (const part of result.fullStream) if (part.type === "error") throw part.error;
        return result.steps;
      },
    };
  };
  return { sdk, provider, store, bare: model, on, ...on(session) };
}

/** A store whose appends fail while `failing` accepts their records. */
export function failingStore(failing) {
  const wrap = (stores) => {
    const append = stores.ledger.append.bind(stores.ledger);
    stores.ledger.append = (uid, request) =>
      append(uid, {
        ...request,
        seal(head) {
          const records = request.seal(head);
          if (failing(records.map(({ type }) => type))) throw new Error("disk full");
          return records;
        },
      });
    return stores;
  };
  return { wrap };
}

/** `generateText`, `streamText` or a `ToolLoopAgent`, as one function that gives a run's text and the messages that it added. */
export function runner(sdk, model, streams, asAgent = false) {
  const viaAgent =
    (method) =>
    ({ system, prompt, messages, onError: _, ...settings }) =>
      new sdk.ToolLoopAgent({ ...settings, instructions: system })[method](messages ? { messages } : { prompt });
  const [generate, stream] = asAgent ? ["generate", "stream"].map(viaAgent) : [sdk.generateText, sdk.streamText];
  return async (more) => {
    const settings = { model, maxOutputTokens: 1000, stopWhen: sdk.stepCountIs(40), maxRetries: 0, ...more };
    const result = await (streams ? stream({ onError: () => {}, ...settings }) : generate(settings));
    if (streams) for await (const part of result.fullStream) if (part.type === "error") throw part.error;
    // In version 7, `response` has only the last step's messages.
    const messages = (await result.responseMessages) ?? (await result.response).messages;
    return { text: await result.text, messages, providerMetadata: await result.providerMetadata };
  };
}
