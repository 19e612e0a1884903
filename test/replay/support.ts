// A small shop assistant on the official OpenAI client, to be recorded and then replayed with changes.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import OpenAI from "openai";
import { expect, onTestFinished } from "vitest";
import { startProvider } from "../provider/index.ts";
import { eventsOf, testSession } from "../support/harness.ts";

/** Looks the order up, refunds it, and says so. */
export function clerk({ lastResults: [last] }) {
  if (!last) return { calls: [{ name: "lookup", input: { order: 7 } }] };
  return last.text.includes("refunded") ? { text: "Refunded." } : { calls: [{ name: "refund", input: { order: 7 } }] };
}

const declare = (name, type = "number") => ({
  type: "function",
  function: { name, parameters: { type: "object", properties: { order: { type } } } },
});

export async function world({ script = clerk, settings = {}, store: options = {}, provider: more = {} } = {}) {
  const { store, session } = await testSession(settings, options);
  const provider = await startProvider({ script, ...more });
  onTestFinished(() => provider.close());
  const effects = [];
  const clientOn = (fetch) => new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "test", fetch });

  /** `refund` is guarded with `guard`, and `lookup` is not guarded. */
  async function agent(fetch, guard, changes = {}) {
    const {
      system = "You handle refunds for the shop.",
      task = "Refund order 7.",
      found = "Order 7 was paid.",
    } = changes;
    const { orderType, steps = 9, params, parse = JSON.parse, pay = ({ order }) => ({ refunded: order }) } = changes;
    const refund = guardTool(guard, "refund", (input) => effects.push("refund") && pay(input));
    const tools = {
      lookup: async () => effects.push("lookup") && found,
      refund: (input, call) => refund(input, call).then(JSON.stringify, String),
    };
    const messages = [
      { role: "system", content: system },
      { role: "user", content: task },
    ];
    for (let step = 1; ; step++) {
      const body = { model: "gpt-5.2", messages, tools: [declare("lookup"), declare("refund", orderType)], ...params };
      const { completions } = clientOn(fetch).chat;
      const answer = await (changes.stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
      const [{ message }] = answer.choices;
      if (!message.tool_calls?.length || step === steps) return message.content;
      messages.push(message);
      for (const call of message.tool_calls) {
        const content = await tools[call.function.name](parse(call.function.arguments), call);
        messages.push({ role: "tool", tool_call_id: call.id, content });
      }
    }
  }

  const recording = ledgerFetch(session, { retry: { delayMs: 1, attempts: 3 } });
  let before = {};
  const state = async () => ({ requests: provider.requests.length, events: await eventsOf(session) });
  return {
    ...{ store, session, provider, effects, agent, recording },
    /** One request with no tools. It gives the answer's text. */
    async ask(fetch, texts, { headers, ...params } = {}) {
      const messages = [texts].flat().map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
      const answer = await clientOn(fetch).chat.completions.create(
        { model: "gpt-5.2", messages, ...params },
        { headers },
      );
      return answer.choices[0].message.content;
    },
    async record(changes) {
      await agent(recording, session, changes);
      await this.recorded();
    },
    async recorded() {
      await store.summarised();
      effects.length = 0;
      before = await state();
    },
    /** Neither the provider nor the source has heard anything since the recording. */
    async expectUntouched() {
      expect(await state()).toEqual(before);
    },
    async exported(id = "s") {
      const file = join(store.dir, "run.jsonl");
      await writeFile(file, store.ledger.export(id));
      return file;
    },
  };
}

/** What `finish` throws after a run, whatever the run itself threw. */
export async function failureOf(replay, running) {
  await running?.catch(() => {});
  const error = await replay.finish().then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(Error);
  return error;
}
