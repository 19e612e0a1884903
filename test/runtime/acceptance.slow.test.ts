import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { startProvider } from "../provider/index.ts";
import { cliJson } from "../support/cli.ts";
import { agentRequests } from "../support/driver.ts";
import { eventsOf, testStore, words } from "../support/harness.ts";

const LIMIT = 262_144;
const CONTENT = "the exact content\nof the file 😀\n";
const PROMPT = "PROMPT-MARKER: write report.txt";
const MARKER = "ASSISTANT-MARKER";
const SETTINGS = { window: 2_000_000, tools: [{ name: "write", parameters: { type: "object" } }] };

const FILLERS = {
  prose: (bytes, label) => words(bytes / 3, label).slice(0, bytes),
  "one repeated letter": (bytes) => "x".repeat(bytes),
};

const SENDERS = {
  "openai-chat": (url) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "test", maxRetries: 0 });
    return [(body, info) => client.chat.completions.create(body, info), { model: "gpt-5.2" }];
  },
  "openai-responses": (url) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "test", maxRetries: 0 });
    return [(body, info) => client.responses.create(body, info), { model: "gpt-5.2", store: false, stream: true }];
  },
  anthropic: (url) => {
    const client = new Anthropic({ baseURL: url, apiKey: "test", maxRetries: 0 });
    return [(body, info) => client.messages.create(body, info), { model: "claude-opus-5-5", max_tokens: 1000 }];
  },
};

function history(fill) {
  const user = (content) => ({ type: "user.message", payload: { content } });
  const assistant = (content) => ({ type: "model.responded", payload: { content } });
  const exchanges = Array.from({ length: 32 }, (_, index) => [
    user(fill(8192, `ask${index}`)),
    assistant(fill(8192, `reply${index}`)),
  ]);
  const blocks = Array.from({ length: 16 }, (_, index) => user(`BLOCK-${index}: ${fill(53 * 1024, `block${index}`)}`));
  return [...exchanges.flat(), ...blocks, assistant(MARKER)];
}

/** The scenario. With `restarts`, the ledger is closed and opened again after each request and each tool. */
async function play({ dialect, fill, writeFirst = false, restarts = false }) {
  const store = await testStore();
  const file = join(store.dir, "report.txt");
  const refusing = { maxBytes: LIMIT, bytesRefusal: "context_length_exceeded" };
  const script = ({ purpose, text }) => {
    if (purpose === "summary") return { text: "Notes on the earlier conversation." };
    return text.includes("WROTE")
      ? { text: "FINAL REPLY" }
      : { thinking: true, calls: [{ name: "write", input: { content: CONTENT } }] };
  };
  const provider = await startProvider({ script, binding: true, ...(writeFirst ? {} : refusing) });
  onTestFinished(() => provider.close());
  const [send, params] = SENDERS[dialect](provider.url);

  let session = await store.ledger.session("s", SETTINGS);
  await session.append(history(fill));
  for (let done = false, rounds = 0; !done; rounds++) {
    expect(rounds).toBeLessThan(8);
    if (restarts) session = await (await store.reopen()).session("s", SETTINGS);
    // A harness that retries delivers the prompt again each time.
    await session.append([{ type: "user.message", payload: { content: PROMPT } }], { idempotencyKey: "m1" });
    const [open] = await session.openCalls();
    if (open) {
      await session.runTool(open, ({ content }) => appendFileSync(file, content) ?? "WROTE");
      Object.assign(provider.options, refusing);
      continue;
    }
    const answer = await session
      .callModel(dialect, send, { params, retry: { attempts: restarts ? 1 : undefined } })
      .catch((error) => {
        if (!restarts || error.status !== 400) throw error;
      });
    done = answer?.calls.length === 0;
  }
  return { store, session, provider, file };
}

describe.each([
  { order: "the overflow first", dialect: "openai-chat", filler: "prose" },
  { order: "the overflow first", dialect: "anthropic", filler: "one repeated letter" },
  { order: "the overflow first", dialect: "openai-responses", filler: "prose" },
  { order: "the write first", dialect: "anthropic", filler: "prose", writeFirst: true },
  { order: "a restart between each pair of steps", dialect: "openai-chat", filler: "prose", restarts: true },
  {
    order: "the write first, with restarts",
    dialect: "openai-responses",
    filler: "one repeated letter",
    writeFirst: true,
    restarts: true,
  },
])("an overflow with no numbers, on $dialect with $filler", ({ order, filler, ...scenario }) => {
  test(`is recovered from in one retry, and the file is written once: ${order}`, async () => {
    const { store, session, provider, file } = await play({ ...scenario, fill: FILLERS[filler] });
    const { requests } = provider;
    const refused = agentRequests(provider).filter(({ refusal }) => refusal);
    expect(refused).toHaveLength(1);
    const after = requests.slice(requests.indexOf(refused[0]) + 1);
    const retryAt = after.findIndex(({ purpose }) => purpose !== "summary");
    expect(retryAt).toBeGreaterThan(0);
    expect(after.filter(({ refusal }) => refusal)).toEqual([]);

    const retry = after[retryAt];
    expect(retry.bytes).toBeLessThanOrEqual(LIMIT);
    expect(retry.text.match(/PROMPT-MARKER/g)).toHaveLength(1);
    // The checkpoint quotes the start of some earlier messages. Only the tail holds any whole.
    const tail = retry.text.slice(retry.text.indexOf("Notes on the earlier conversation."));
    const blocks = [...tail.matchAll(/BLOCK-(\d+):/g)].map(([, index]) => Number(index));
    expect(blocks.length).toBeGreaterThan(0);
    expect(blocks).toEqual(blocks.map((_, index) => 16 - blocks.length + index));
    expect(blocks).not.toContain(10);

    expect(readFileSync(file, "utf8")).toBe(CONTENT);
    const events = await eventsOf(session);
    for (const text of [PROMPT, "FINAL REPLY"])
      expect(events.filter(({ payload }) => JSON.stringify(payload.content)?.includes(text))).toHaveLength(1);

    const checkpoints = cliJson(store.dir, "checkpoints", "s");
    expect(checkpoints).toMatchObject([{ reason: "overflow-retry", method: "summary" }]);
    expect(checkpoints[0].tokensBefore).toBeGreaterThan(checkpoints[0].tokensAfter);
    const status = cliJson(store.dir, "status", "s");
    expect(status).toMatchObject({ compactions: 1, tokenSource: "provider", windowSource: "learned" });
    expect(status.tokens - requests.at(-1).tokens).toSatisfy((added) => added > 0 && added < 100);

    const fork = await store.ledger.fork("s", "before", { beforeCheckpoint: checkpoints[0].id });
    const { messages } = await fork.render("openai-chat");
    expect(messages.findLast(({ role, content }) => role === "assistant" && content).content).toBe(MARKER);
    expect(await store.ledger.verify("s", { requests: true })).toMatchObject({
      ok: true,
      sessions: [{ requests: requests.length }],
    });
  });
});
