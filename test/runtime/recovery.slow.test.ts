import { CircuitOpenError, ContextTooLargeError } from "@runledger/runtime";
import { describe, expect, test, vi } from "vitest";
import { createProvider } from "../provider/index.ts";
import { agentRequests, ask, inTurn, refusals, sendTo } from "../support/driver.ts";
import {
  answer,
  DIALECTS,
  eventsOf,
  gate,
  png,
  say,
  shown,
  testSession,
  toolStep,
  words,
  work,
} from "../support/harness.ts";

const refuse = (status, message, more = {}, headers = {}) => ({
  error: { status, headers, body: { error: { message, ...more } } },
});
const THROTTLED = refuse(429, "Rate limit exceeded.", { type: "rate_limit_error" });
const changesOf = (session) => eventsOf(session, "context.pruned", "context.compacted");
const kindsOf = async (session) => (await eventsOf(session, "model.failed")).map(({ payload }) => payload.kind);
const statuses = (provider) => agentRequests(provider).map(({ status }) => status);

async function sized(steps, tokens, options = {}, storeOptions = {}) {
  const made = await testSession({ window: 200_000, ...options }, storeOptions);
  await say(made.session, "THE TASK");
  await work(made.session, steps, tokens);
  return made;
}

describe("overflow", () => {
  test.each(DIALECTS)("on %s one retry is enough, and the limit is kept to from then on", async (dialect) => {
    const provider = createProvider({ window: 30_000, script: inTurn() });
    const { store, session } = await sized(50, 1000);
    expect((await ask(session, provider, dialect)).text).toBe("Done.");
    expect(statuses(provider)).toEqual([400, 200]);
    expect(provider.requests.at(-1).text).toContain("THE TASK");
    expect(await session.checkpoints()).toMatchObject([{ reason: "overflow-retry" }]);

    const resumed = await (await store.reopen(store.deleteProjections)).session("s");
    expect((await resumed.status()).windowSource).toBe("learned");
    await work(resumed, 60, 1000, "more");
    await ask(resumed, provider, dialect);
    expect(refusals(provider)).toHaveLength(1);
  });

  test("a learned limit expires, and binds only the model that revealed it", async () => {
    let now = 1_800_000_000_000;
    const { session } = await sized(50, 1000, {}, { now: () => now });
    await ask(session, createProvider({ window: 30_000, script: inTurn() }));
    expect(await session.status()).toMatchObject({ window: 30_000, windowSource: "learned" });
    expect((await session.status({ dialect: "openai-chat", params: { model: "another" } })).window).toBe(200_000);
    now += 3_600_001;
    expect(await session.status()).toMatchObject({ window: 200_000, windowSource: "configured" });
  });

  test("a result that was bounded for a window far too large is bounded again", async () => {
    const provider = createProvider({ window: 8000, script: inTurn() });
    const { session } = await sized(1, 100_000);
    await ask(session, provider);
    expect(statuses(provider)).toEqual([400, 200]);
  });

  test("one that arrives inside a stream is recovered from before the caller hears anything", async () => {
    const provider = createProvider({ window: 30_000, refuseInStream: true, script: inTurn() });
    const { session } = await sized(50, 1000);
    const heard = [];
    await ask(session, provider, "openai-responses", { stream: true, onEvent: ({ type }) => heard.push(type) });
    expect(await kindsOf(session)).toEqual(["overflow"]);
    expect(heard.filter((type) => /^response\.(created|completed|failed)|^error/.test(type))).toEqual([
      "response.created",
      "response.completed",
    ]);
  });

  test("an answer that stops because the window is full is not kept, and is asked for again in a smaller context", async () => {
    const provider = createProvider({ script: inTurn({ text: "half an ans", stop: "model_context_window_exceeded" }) });
    const { session } = await sized(30, 1000);
    expect((await ask(session, provider, "anthropic")).text).toBe("Done.");
    expect(await session.checkpoints()).toMatchObject([{ reason: "overflow-retry" }]);
    expect(await shown(session)).not.toContain("half an ans");
  });

  test("a proxy that twice answers a large request with nothing is taken to have overflowed", async () => {
    const nothing = { text: "", usage: { input: 1, output: 0 } };
    const provider = createProvider({ script: inTurn(nothing, nothing) });
    const { session } = await sized(30, 1000);
    await ask(session, provider);
    expect(await kindsOf(session)).toEqual(["unavailable", "overflow"]);
  });

  test("when nothing more can be dropped, the refused body is not sent again, in this call or a later one", async () => {
    const provider = createProvider({ script: () => refuse(400, "too big", { code: "context_length_exceeded" }) });
    const { session } = await testSession({ window: 200_000, system: words(5000) });
    await say(session, "Go.");
    const error = await ask(session, provider).catch((each) => each);
    expect(error).toBeInstanceOf(ContextTooLargeError);
    expect(error.cause.status).toBe(400);
    await expect(ask(session, provider, "openai-chat", { retry: { limitLifetimeMs: 0 } })).rejects.toBeInstanceOf(
      ContextTooLargeError,
    );
    expect(provider.requests).toHaveLength(1);
  });

  test("not even once the limit has expired", async () => {
    const provider = createProvider({ script: () => refuse(400, "too big", { code: "context_length_exceeded" }) });
    const { session } = await testSession({ window: 200_000, system: words(5000) });
    await say(session, "Go.");
    await expect(ask(session, provider, "openai-chat", { retry: { limitLifetimeMs: 0 } })).rejects.toBeInstanceOf(
      ContextTooLargeError,
    );
    expect(provider.requests).toHaveLength(1);
  });

  test("a count far below what was sent is flagged as truncation, and does not calibrate the meter", async () => {
    const provider = createProvider({ script: inTurn({ text: "An invented answer.", usage: { input: 16_000 } }) });
    const { store, session } = await sized(50, 1000);
    await ask(session, provider);
    expect(store.notices).toContainEqual(expect.objectContaining({ level: "warning", code: "suspected-truncation" }));
    const status = await session.status();
    expect(status).toMatchObject({ suspectedTruncation: true, tokenSource: "estimate" });
    expect(status.tokens).toBeGreaterThan(45_000);
  });
});

describe("rate limits", () => {
  test("throttling that speaks of too many tokens is waited out, and history is left alone", async () => {
    const bedrock = {
      error: {
        status: 429,
        headers: { "x-amzn-errortype": "ThrottlingException" },
        body: { message: "Too many tokens, please wait before trying again." },
      },
    };
    const provider = createProvider({ script: inTurn(bedrock, bedrock) });
    const { session } = await sized(5, 500);
    await ask(session, provider, "anthropic");
    expect(statuses(provider)).toEqual([429, 429, 200]);
    expect(new Set(provider.requests.map(({ raw }) => raw)).size).toBe(1);
    expect(await changesOf(session)).toEqual([]);
  });

  test("Retry-After is honoured, and one that is too long is passed on", async () => {
    const times = [];
    const after = (value) => () => times.push(performance.now()) && refuse(429, "Slow down.", {}, value);
    const provider = createProvider({
      script: inTurn(after({ "retry-after-ms": "150" }), after({ "retry-after": "3600" })),
    });
    const { session } = await sized(1, 100);
    await expect(ask(session, provider)).rejects.toMatchObject({ status: 429 });
    expect(times).toHaveLength(2);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(145);
  });

  test.each(["openai-chat", "anthropic", "gemini"])(
    "on %s a request over the whole allowance shrinks at once, at 47%% of the window, and so do its summaries",
    async (dialect) => {
      // Each request meets a fresh minute, so only the size of one can be at fault.
      let minutes = 0;
      const provider = createProvider({ tokensPerMinute: 30_000, now: () => ++minutes * 61_000, script: inTurn() });
      const { session } = await sized(44, 1000, { window: 100_000, policy: { prune: false } });
      expect((await session.status()).tokens / 100_000).toBeCloseTo(0.47, 1);
      await ask(session, provider, dialect);
      expect(statuses(provider)).toEqual([429, 200]);
      expect(refusals(provider)).toHaveLength(1);
      expect(await session.checkpoints()).toMatchObject([{ reason: "rate-limit", method: "summary" }]);
      expect(await session.status()).toMatchObject({ window: 30_000, windowSource: "allowance" });
    },
  );

  test("a request that fits the allowance, which is merely used up, waits", async () => {
    const message =
      "Rate limit reached for gpt on tokens per min (TPM): Limit 30000, Used 25000, Requested 10000. Please try again in 20ms.";
    const provider = createProvider({
      script: inTurn(refuse(429, message, { type: "tokens", code: "rate_limit_exceeded" })),
    });
    const { session } = await sized(10, 1000);
    await ask(session, provider);
    expect([await kindsOf(session), await changesOf(session)]).toEqual([["throttled"], []]);
  });

  test("a fixed prompt over the allowance is a typed error, and another model can then be tried", async () => {
    const { session } = await testSession({ window: 200_000, system: words(45_000) });
    await say(session, "Go.");
    const provider = createProvider({ tokensPerMinute: 30_000 });
    await expect(ask(session, provider)).rejects.toMatchObject({ code: "context_too_large" });
    expect(provider.requests).toHaveLength(1);
    expect((await ask(session, createProvider(), "anthropic")).text).toBe("Done.");
  });

  test("with no sizes given, a large body is sent unchanged only twice, across calls too", async () => {
    const provider = createProvider({
      script: (request) => (request.bytes > 256 * 1024 ? THROTTLED : inTurn()(request)),
    });
    const { session } = await sized(90, 1000);
    await expect(ask(session, provider, "openai-chat", { retry: { attempts: 1 } })).rejects.toMatchObject({
      status: 429,
    });
    await ask(session, provider);
    expect(statuses(provider)).toEqual([429, 429, 200]);
    expect(await session.checkpoints()).toMatchObject([{ reason: "rate-limit" }]);
  });

  test("a request-size threshold compacts ahead of any refusal", async () => {
    const provider = createProvider({ script: inTurn() });
    const { session } = await sized(90, 1000, { policy: { prune: false, maxRequestBytes: 200_000 } });
    await ask(session, provider);
    expect(await session.checkpoints()).toMatchObject([{ reason: "request-size", method: "summary" }]);
    expect(Math.max(...provider.requests.map(({ bytes }) => bytes))).toBeLessThanOrEqual(200_000);
  });

  test("a summary request that is too large is halved, and none is sent twice", async () => {
    const small = createProvider({ maxBytes: 20_000, bytesRefusal: "context_length_exceeded", script: inTurn() });
    const summariser = { dialect: "openai-chat", params: { model: "small" }, send: sendTo(small, "openai-chat") };
    const { session } = await sized(30, 1000, { summariser });
    expect((await session.compact()).method).toBe("summary");
    expect(refusals(small).length).toBeGreaterThan(0);
    expect(new Set(small.requests.map(({ raw }) => raw)).size).toBe(small.requests.length);
    expect((await session.status({ dialect: "openai-chat", params: { model: "gpt-5.2" } })).window).toBe(200_000);
  });
});

describe("other refusals", () => {
  test("too many bytes sheds the oldest media, with no summary", async () => {
    const provider = createProvider({ maxBytes: 1_500_000, script: inTurn() });
    const { session } = await sized(0, 0);
    for (let count = 0; count < 10; count++) await toolStep(session, [[png(800, 600, 200_000, count)]]);
    await ask(session, provider, "anthropic");
    expect(provider.requests.map(({ status }) => status)).toEqual([413, 200]);
    expect((await changesOf(session)).flatMap(({ payload }) => payload.items.map(({ reason }) => reason))).toSatisfy(
      (reasons) => reasons.length > 4 && reasons.every((each) => each === "media"),
    );
  });

  test("an image over a limit that only the refusal reveals is described instead", async () => {
    const provider = createProvider({ maxImageSide: 1000, script: inTurn() });
    const { session } = await testSession();
    await say(session, [png(1500, 1500)]);
    await ask(session, provider, "anthropic");
    expect(statuses(provider)).toEqual([400, 200]);
  });

  test.each([
    ["that leaves no room for the input", { window: 128_000 }, 128_000, (cap) => cap > 100_000 && cap < 120_000],
    ["beyond what the model can write", { maxOutputTokens: 8192 }, 64_000, (cap) => cap === 8192],
  ])("an output cap %s is lowered, now and from then on, and nothing is compacted", async (_, limits, cap, isRight) => {
    const provider = createProvider({ ...limits, script: inTurn() });
    const { session } = await sized(8, 1000, { window: 128_000 });
    for (let call = 0; call < 2; call++) {
      await ask(session, provider, "anthropic", { params: { max_tokens: cap } });
      expect(provider.requests.at(-1).body.max_tokens).toSatisfy(isRight);
      await work(session, 2, 1000, `call${call}`);
    }
    expect([statuses(provider), await changesOf(session)]).toEqual([[400, 200, 200], []]);
  });

  test("where no useful cap would fit, the input gives way instead", async () => {
    const provider = createProvider({ window: 30_000, script: inTurn() });
    const { session } = await sized(0, 0);
    await work(session, 1, 10);
    while ((await session.status()).tokens < 31_000) await work(session, 1, 300, `at${session.seq}`);
    await ask(session, provider, "anthropic", { params: { max_tokens: 4000 } });
    expect([statuses(provider), await kindsOf(session)]).toEqual([[400, 200], ["overflow"]]);
  });

  test.each([
    ["billing", refuse(402, "This request requires more credits, or fewer max_tokens.")],
    ["other", refuse(400, "Something that nobody has seen before.")],
  ])("a %s error surfaces as the very error that the client threw, after one request", async (kind, reply) => {
    const provider = createProvider({ script: () => reply });
    const { session } = await sized(5, 500);
    const send = vi.fn(sendTo(provider, "openai-chat"));
    const error = await session.callModel("openai-chat", send, { params: { model: "m" } }).catch((each) => each);
    expect(send.mock.settledResults).toHaveLength(1);
    expect(error).toBe(send.mock.settledResults[0].value);
    expect([await kindsOf(session), await changesOf(session)]).toEqual([[kind], []]);
  });

  test.each(["anthropic", "openai-responses"])(
    "reasoning that %s stops accepting is left out, then and after a restart",
    async (dialect) => {
      const thinking = { thinking: true, text: "Thought about it." };
      const provider = createProvider({ script: inTurn(thinking, thinking) });
      const { store, session } = await sized(0, 0);
      await ask(session, provider, dialect);
      provider.revoke();
      await ask(session, provider, dialect);
      await ask(await (await store.reopen(store.deleteProjections)).session("s"), provider, dialect);
      expect(statuses(provider)).toEqual([200, 400, 200, 200]);
    },
  );

  test.each(["anthropic", "openai-responses"])(
    "a native checkpoint that %s stops accepting is replaced by text from the ledger, for good",
    async (dialect) => {
      const provider = createProvider({ window: 20_000, script: inTurn() });
      const options = { compact: sendTo(provider, dialect, { compact: true }) };
      const { store, session } = await sized(16, 1000, { window: 20_000, policy: { prune: false } });
      await ask(session, provider, dialect, options);
      expect(await session.checkpoints()).toMatchObject([{ method: "native", status: "in-force" }]);
      provider.revoke();
      await ask(session, provider, dialect, options);
      expect(await kindsOf(session)).toEqual(["bad-state"]);
      expect(await session.checkpoints()).toMatchObject([
        { status: "reverted" },
        { method: "summary", status: "in-force" },
      ]);

      const resumed = await (await store.reopen(store.deleteProjections)).session("s");
      await work(resumed, 16, 1000, "more");
      await ask(resumed, provider, dialect, options);
      expect(provider.requests.filter(({ compact }) => compact)).toHaveLength(1);
      expect(refusals(provider)).toHaveLength(1);
      expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
    },
  );
});

describe("odd responses", () => {
  const choices = [{ message: { role: "assistant", content: "Kept." }, finish_reason: "stop" }];

  test("an answer is kept when its usage is only roughly a count", async () => {
    const { session } = await sized(0, 0);
    const answered = await session.callModel("openai-chat", () => ({
      choices,
      usage: { prompt_tokens: "120.6", completion_tokens: -1 },
    }));
    expect(answered).toMatchObject({ text: "Kept.", usage: { inputTokens: 121, outputTokens: 0 } });
  });

  test("something that is no response of the dialect is the provider's fault, not the caller's input", async () => {
    const { session } = await sized(0, 0);
    await expect(session.callModel("anthropic", () => ({ choices }))).rejects.toMatchObject({
      code: "invalid_response",
    });
  });

  test("the bare JSON with which a Gemini stream fails is read as its error", async () => {
    const { session } = await sized(0, 0);
    const text = JSON.stringify(
      { error: { code: 400, status: "INVALID_ARGUMENT", message: "It went wrong." } },
      null,
      2,
    );
    const send = () => new Response(text, { headers: { "content-type": "text/event-stream" } });
    await expect(session.callModel("gemini", send)).rejects.toThrow("It went wrong.");
  });
});

describe("bounds", () => {
  test("retries are bounded, and repeated failures open a breaker that a cooldown half closes", async () => {
    let now = 1_800_000_000_000;
    const provider = createProvider({ script: () => refuse(503, "Overloaded") });
    const { store, session } = await sized(1, 100, {}, { now: () => now });
    for (let call = 0; call < 2; call++) await expect(ask(session, provider)).rejects.toMatchObject({ status: 503 });
    expect(provider.requests).toHaveLength(12);
    const resumed = await (await store.reopen()).session("s");
    await expect(ask(resumed, provider)).rejects.toBeInstanceOf(CircuitOpenError);
    expect(provider.requests).toHaveLength(12);

    now += 30_001;
    await expect(ask(resumed, provider)).rejects.toMatchObject({ code: "circuit_open", retryAfterMs: 30_000 });
    expect(provider.requests).toHaveLength(13);
    now += 30_001;
    provider.options.script = inTurn(refuse(503, "Overloaded"));
    await ask(resumed, provider, "anthropic");
    await ask(resumed, provider);
  });

  test.each([
    ["while waiting to retry", () => refuse(429, "Slow down.", {}, { "retry-after": "60" })],
    ["while the request hangs", () => ({ text: "never", hold: new Promise(() => {}) })],
  ])("an abort %s ends the call at once, and the session goes on", async (_, reply) => {
    const controller = new AbortController();
    const provider = createProvider({
      script: inTurn(() => setTimeout(() => controller.abort(new Error("stop")), 50) && reply()),
    });
    const { session } = await sized(1, 100);
    await expect(ask(session, provider, "openai-chat", { signal: controller.signal })).rejects.toThrow("stop");
    expect((await ask(session, provider)).text).toBe("Done.");
    expect(provider.requests[1].raw).toBe(provider.requests[0].raw);
  });

  test("a second call in the same session is refused before it sends anything", async () => {
    const held = gate();
    const provider = createProvider({ script: inTurn({ text: "first", hold: held.opened }) });
    const { session } = await sized(1, 100);
    const first = ask(session, provider);
    await expect(ask(session, provider)).rejects.toMatchObject({ code: "session_busy" });
    held.open();
    expect([(await first).text, provider.requests.length]).toEqual(["first", 1]);
  });

  test("a message that arrives during a request goes after the answer, whose thinking then stays valid", async () => {
    const { session } = await sized(0, 0);
    const interrupting = async () => (await say(session, "MEANWHILE")) && { thinking: "THOUGHT", text: "ANSWER" };
    const provider = createProvider({ binding: true, script: inTurn(interrupting) });
    await ask(session, provider, "anthropic");
    await ask(session, provider, "anthropic");
    expect(provider.requests[1].raw).toMatch(/THE TASK.*THOUGHT.*ANSWER.*MEANWHILE/);
    expect(refusals(provider)).toEqual([]);
  });

  test("an answer to a conversation that was rewound meanwhile is fenced out", async () => {
    const { session } = await sized(0, 0);
    const { seq } = await answer(session, "First.");
    await say(session, "A question to take back.");
    const provider = createProvider({ script: inTurn(async () => (await session.rewind(seq)) && { text: "STALE" }) });
    await expect(ask(session, provider)).rejects.toMatchObject({ code: "fenced" });
    expect(JSON.stringify(await eventsOf(session))).not.toContain("STALE");
  });
});

describe.each(DIALECTS)("streaming on %s", (dialect) => {
  const reply = { thinking: true, text: words(100, "answer"), calls: [{ name: "read_file", input: { path: "a.ts" } }] };

  test("output reaches the caller as it comes, and the closing event only once the answer is durable", async () => {
    const held = gate();
    const provider = createProvider({ binding: true, script: inTurn({ ...reply, hold: held.opened, after: 2 }) });
    const { session } = await sized(0, 0);
    const recordedAt = [];
    const onEvent = async () => {
      held.open();
      recordedAt.push((await eventsOf(session, "model.responded")).length);
    };
    const { text, calls } = await ask(session, provider, dialect, { stream: true, onEvent });
    expect([text, calls]).toMatchObject([reply.text, [{ name: "read_file", input: { path: "a.ts" } }]]);
    expect([recordedAt[0], recordedAt.at(-1)]).toEqual([0, 1]);
    await session.runTool(calls[0], () => "text");
    await ask(session, provider, dialect, { stream: true });
    expect(refusals(provider)).toEqual([]);
  });

  test("a stream that dies after output is not repeated; what was shown is kept, and the session goes on", async () => {
    const provider = createProvider({
      binding: true,
      script: inTurn({ text: words(100, "answer"), die: true, after: 2 }, { ...reply, die: true, after: 1 }),
    });
    const { session } = await sized(0, 0);
    for (const count of [1, 2]) {
      await expect(ask(session, provider, dialect, { stream: true, onEvent: () => {} })).rejects.toThrow("terminated");
      expect(provider.requests).toHaveLength(count);
    }
    await ask(session, provider, dialect);
    expect(provider.requests.at(-1).text).toContain("the answer");
    expect(refusals(provider)).toEqual([]);
  });

  test("a stream that dies unheard is repeated", async () => {
    const provider = createProvider({ script: inTurn({ ...reply, die: true, after: 2 }) });
    const { session } = await sized(0, 0);
    expect((await ask(session, provider, dialect, { stream: true })).text).toBe("Done.");
    expect(await eventsOf(session, "model.responded")).toHaveLength(1);
  });
});
