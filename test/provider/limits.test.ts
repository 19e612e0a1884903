import { readFileSync } from "node:fs";
import { countTokens as exact } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { countTokens, createProvider } from "./index.ts";
import { ask, collect, DIALECTS, png, words } from "./support.ts";

const refusal = (options, dialect, body) =>
  createProvider(options)
    .send(dialect, body)
    .then(
      () => undefined,
      (error) => error,
    );
const saying = (status, text) => ({ status, message: expect.stringContaining(text) });
const WORDS = {
  anthropic: ["prompt is too long: 101 tokens > 100 maximum", 413, "of 100 input tokens per minute"],
  "openai-chat": ["is 100 tokens. However, your messages resulted in 101 tokens", 413, "Limit 100, Requested 101"],
  "openai-responses": ["Your input exceeds the context window", 413, "Limit 100, Requested 101"],
  gemini: ["(101) exceeds the maximum number of tokens allowed (100)", 400, '"quotaValue":"100"'],
  "ai-sdk": ["maximum context length is 100 tokens", 413, "Request too large"],
};

describe.each(DIALECTS)("%s", (dialect) => {
  const [overflow, bytesStatus, tooLarge] = WORDS[dialect];

  test("the window and the allowance take their last token and refuse the next", async () => {
    expect(await refusal({ window: 100, tokensPerMinute: 100 }, dialect, ask(dialect, words(100)))).toBeUndefined();
    expect(await refusal({ window: 100 }, dialect, ask(dialect, words(101)))).toMatchObject(saying(400, overflow));
    expect(await refusal({ tokensPerMinute: 100 }, dialect, ask(dialect, words(101)))).toMatchObject(
      saying(429, tooLarge),
    );
  });

  test("too many bytes are refused as such, or as an overflow with no numbers", async () => {
    const body = ask(dialect, "語".repeat(100));
    expect(await refusal({ maxBytes: 300 }, dialect, body)).toMatchObject(saying(bytesStatus, "size"));
    const error = await refusal({ maxBytes: 300, bytesRefusal: "context_length_exceeded" }, dialect, body);
    expect((error.error.error ?? error.error).message).toMatch(/^\D*(too long|exceeds the)\D*$/);
  });

  test("throttling says how long to wait, and ends then", async () => {
    let now = 0;
    const provider = createProvider({ tokensPerMinute: 100, now: () => now });
    const send = () => provider.send(dialect, ask(dialect, words(60)));
    await send();
    now = 20_000;
    const error = await send().catch((thrown) => thrown);
    expect(error.headers.get("retry-after") ?? error.error.details[1].retryDelay).toMatch(/^40s?$/);
    now = 60_000;
    await send();
    expect(provider.requests.map(({ status }) => status)).toEqual([200, 429, 200]);
  });

  test.each([
    [{ maxImages: 1 }, "too many images"],
    [{ maxImageBytes: 1000 }, "MB maximum"],
    [{ maxImageSide: 99 }, "99 pixels"],
    [{ maxStringLengths: { text: 1 } }, "[0].text"],
    [{ unsupportedParameters: (model) => (model === "m" ? ["extra.knob"] : []) }, "extra.knob"],
  ])("%o refuses a request that otherwise passes", async (options, text) => {
    const body = { ...ask(dialect, "hi", [png(100, 10, 3000), png(1, 1)]), model: "m", extra: { knob: 1 } };
    expect(await refusal({}, dialect, body)).toBeUndefined();
    expect(await refusal(options, dialect, body)).toMatchObject(saying(400, text));
  });

  test("an image costs by its pixels, not its bytes", async () => {
    const provider = createProvider();
    for (const image of [png(200, 200), png(200, 200, 300_000), png(1500, 1500)])
      await provider.send(dialect, ask(dialect, "hi", [image]));
    const [small, padded, large] = provider.requests.map(({ tokens }) => tokens);
    expect(padded).toBe(small);
    expect(large).toBeGreaterThan(small);
  });

  test("a repeated prefix is cached until it expires, in the API's own fields", async () => {
    let now = 0;
    const provider = createProvider({ now: () => now });
    const send = () => provider.send(dialect, { ...ask(dialect, words(3000)), cache_control: { type: "ephemeral" } });
    await send();
    const { usage, usageMetadata } = await send();
    expect(usage ?? usageMetadata).toMatchObject(
      {
        anthropic: { input_tokens: 0, cache_read_input_tokens: 3000, cache_creation_input_tokens: 0 },
        "openai-chat": { prompt_tokens: 3000, prompt_tokens_details: { cached_tokens: 3000 } },
        "openai-responses": { input_tokens: 3000, input_tokens_details: { cached_tokens: 3000 } },
        gemini: { promptTokenCount: 3000, cachedContentTokenCount: 3000 },
        "ai-sdk": { inputTokens: { total: 3000, cacheRead: 3000 } },
      }[dialect],
    );
    now = 300_000;
    await send();
    expect(provider.requests.map((request) => request.usage.cacheRead)).toEqual([0, 3000, 0]);
  });

  test("a broken rule is a 400, and the script is not asked", async () => {
    const script = () => expect.unreachable();
    expect(await refusal({ script }, dialect, ask(dialect, "\ud800"))).toMatchObject(saying(400, "surrogate"));
  });

  test("an overflow can arrive inside the stream", async () => {
    const provider = createProvider({ window: 100, refuseInStream: true });
    const events = await provider.send(dialect, { ...ask(dialect, words(101)), stream: true });
    expect(await collect(events).then(JSON.stringify, String)).toContain(overflow);
    expect(provider.requests).toMatchObject([{ status: 200, refusal: { kind: "window" }, disconnected: false }]);
  });
});

test("Anthropic counts the output cap against the window, and Chat does on request", async () => {
  const body = { ...ask("anthropic", words(60)), max_tokens: 41 };
  expect(await refusal({ window: 100 }, "anthropic", body)).toMatchObject(saying(400, "60 + 41 > 100"));
  expect(await refusal({ window: 100 }, "openai-chat", body)).toBeUndefined();
  expect(await refusal({ window: 100, windowCountsOutput: true }, "openai-chat", body)).toMatchObject(
    saying(400, "41 in the completion"),
  );
});

test.each([
  ["anthropic", ask("anthropic", "hi", Array(21).fill(png(2001, 1))), "many-image requests: 2000 pixels"],
  ["anthropic", { max_tokens: 5001 }, "5001 > 5000"],
  ["anthropic", { max_tokens: 0 }, "positive integer"],
  ["anthropic", { max_tokens: 1024, thinking: { type: "enabled", budget_tokens: 1024 } }, "budget_tokens"],
  ["openai-chat", { stream_options: {} }, "only allowed with 'stream'"],
  ["openai-chat", { tool_choice: "auto" }, "only allowed with 'tools'"],
  ["openai-responses", { max_tokens: 5 }, "Unsupported parameter"],
  ["openai-responses", { previous_response_id: "resp_1" }, "not found"],
  ["gemini", { config: {} }, "Unknown name"],
])("%s refuses a bad parameter or image (%#)", async (dialect, extra, text) => {
  expect(await refusal({ maxOutputTokens: 5000 }, dialect, { ...ask(dialect, "hi"), ...extra })).toMatchObject(
    saying(400, text),
  );
});

test("Anthropic caches only at a marker, and looks back 20 blocks from one", async () => {
  const provider = createProvider();
  for (const [blocks, marked] of [
    [0, false],
    [0, true],
    [21, true],
    [20, true],
  ]) {
    const content = [words(2000), ...Array(blocks).fill(`run${blocks}`)].map((text) => ({ type: "text", text }));
    if (marked) content.at(-1).cache_control = { type: "ephemeral" };
    await provider.send("anthropic", { messages: [{ role: "user", content }] });
  }
  expect(provider.requests.map(({ usage }) => usage.cacheRead)).toEqual([0, 0, 0, 2000]);
  expect(provider.requests.slice(0, 2).map(({ usage }) => usage.cacheWrite)).toEqual([0, 2000]);
});

test("a reply over the output cap is cut off", async () => {
  const provider = createProvider({ script: () => ({ text: words(50) }), logBodies: false });
  const response = await provider.send("anthropic", { ...ask("anthropic", "hi"), max_tokens: 10 });
  expect(response).toMatchObject({ stop_reason: "max_tokens", content: [{ text: words(10) }] });
  expect(provider.requests).toMatchObject([{ raw: "", tokens: 1 }]);
});

test("without HTTP, an abort and a stream left early are disconnects", async () => {
  const provider = createProvider({ script: () => ({ text: "abc", hold: new Promise(() => {}) }) });
  const client = new AbortController();
  const sending = provider.send("gemini", ask("gemini", "hi"), { signal: client.signal });
  client.abort(new Error("enough"));
  await expect(sending).rejects.toThrow("enough");
  for await (const _ of await provider.send("gemini", ask("gemini", "hi"), { stream: true })) break;
  expect(provider.requests.map(({ disconnected }) => disconnected)).toEqual([true, true]);
});

test("counting in slices stays within 1% of o200k, and takes long runs and special tokens", () => {
  const code = readFileSync(new URL("engine.ts", import.meta.url), "utf8");
  expect(Math.abs(countTokens(code) / exact(code) - 1)).toBeLessThan(0.01);
  expect(countTokens("x".repeat(4_096_000))).toBe(1000 * exact("x".repeat(4096)));
  expect(countTokens("<|endoftext|>")).toBeGreaterThan(1);
});
