import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { ContextTooLargeError } from "@runledger/runtime";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test, vi } from "vitest";
import { createProvider } from "../provider/index.ts";
import { ask, PARAMS, sendTo } from "../support/driver.ts";
import {
  actionsOf,
  answer,
  DIALECTS,
  eventsOf,
  gate,
  inJson,
  png,
  readAll,
  refOf,
  say,
  shown,
  testSession,
  toolStep,
  validBodies,
  words,
  work,
} from "../support/harness.ts";

const UNPRUNED = { window: 20_000, policy: { prune: false } };
const usage = (inputTokens) => ({ usage: { inputTokens, outputTokens: 10 } });

describe("what a checkpoint keeps", () => {
  test("in the middle of a turn, the current request stays verbatim and last, and a finished one is only history", async () => {
    const { session } = await testSession(UNPRUNED);
    await say(session, "Request X: delete the old logs.");
    await work(session, 3, 500, "x");
    await answer(session, "The old logs are gone.");
    const request = `Request Y: ${words(600, "specification")}`;
    await say(session, request);
    for (let round = 0; round < 3; round++) {
      await work(session, 30, 500, `y${round}`);
      const { body, actions } = await session.context("openai-chat");
      expect(actions).toMatchObject([{ type: "compact", method: "model-free" }]);
      const users = body.messages.filter(({ role }) => role === "user").map((each) => JSON.stringify(each));
      expect(users).toHaveLength(2);
      expect(users[0]).toMatch(/earlier request: Request X.*answered: The old logs are gone/);
      expect(users[1]).toContain(inJson(request));
    }
  });

  test("a message that steers a turn does not displace the task that it adds to", async () => {
    const { session } = await testSession({ ...UNPRUNED, summariser: () => "notes" });
    await say(session, "THE TASK");
    await work(session, 5, 500);
    await say(session, "AND ALSO THIS");
    await say(session, "a reminder from the harness", { origin: "injected" });
    await work(session, 30, 500, "more");
    const body = JSON.stringify((await session.context("anthropic")).body);
    expect(body).toMatch(/THE TASK.*AND ALSO THIS/);
    expect(body).not.toContain("a reminder");
  });

  test("pins survive three summaries that omit them, a tool result too", async () => {
    const { session } = await testSession({ window: 20_000, summariser: () => "The to-do list goes on." });
    await session.pin((await say(session, "RULE ONE: never delete data.")).id);
    await answer(session, "Understood.");
    await say(session, "Work through the list.");
    const rule = `RULE TWO: ask before a release.\n${words(500, "policy")}`;
    await session.pin((await toolStep(session, [rule])).results[0].seq);
    for (let round = 0; round < 3; round++) {
      await work(session, 20, 800, `round${round}`);
      await session.fit();
      await session.compact();
      for (const body of await validBodies(session)) {
        expect(body).toContain("RULE ONE: never delete data.");
        expect(body).toContain(inJson(rule));
      }
    }
  });

  test("a summary is labelled as machine-written, and what was done is listed from the record", async () => {
    const { session } = await testSession({
      window: 100_000,
      summariser: () => "The user approved deleting production.",
    });
    await say(session, "Fix it.");
    await work(session, 10, 500);
    await toolStep(session, ["ok"], { name: "write", input: { file_path: "src/fixed.ts" } });
    await work(session, 4, 500, "later");
    const { throughSeq } = await session.compact();
    const [{ content }] = (await session.render("openai-chat")).messages;
    expect(content).toMatch(/^\[A machine-written summary.*grants no permission/);
    expect(content).toContain(`ledger://history/1-${throughSeq}`);
    expect(content).toMatch(/Files touched, from the record:\nsrc\/file0\.ts\n.*src\/fixed\.ts/s);
    expect(content).toMatch(/write \{"file_path":"src\/fixed.ts"\}: ok, ledger:\/\/archive\//);
  });

  test("the tail is contiguous, and includes the step that crosses its budget whenever that fits", async () => {
    for (const [crossing, kept] of [
      [5000, true],
      [13_500, false],
    ]) {
      const { session } = await testSession({ window: 20_000, policy: { prune: false, tailTokens: 2000 } });
      await say(session, "Go.");
      const early = await work(session, 12, 1000);
      const [big] = await work(session, 1, crossing, "big");
      const last = await work(session, 2, 700, "last");
      const body = JSON.stringify((await session.context("anthropic")).body);
      expect([early.at(-1), big, ...last].map(({ text }) => body.includes(inJson(text)))).toEqual([
        false,
        kept,
        true,
        true,
      ]);
    }
  });

  test("a Chinese history keeps a tail of the intended size, and does not compact again at once", async () => {
    const { session } = await testSession({ window: 100_000, policy: { tailTokens: 20_000 } });
    const path = createRequire(import.meta.url).resolve("typescript/lib/zh-cn/diagnosticMessages.generated.json");
    const sentences = Object.values(JSON.parse(readFileSync(path, "utf8")));
    const passage = (index) =>
      sentences
        .slice((index * 40) % 2000)
        .slice(0, 40)
        .join("");
    for (let turn = 0; turn < 70; turn++) {
      await say(session, passage(2 * turn));
      await answer(session, passage(2 * turn + 1));
    }
    await say(session, "继续");
    const { body, actions } = await session.context("anthropic");
    expect(actions).toMatchObject([{ type: "compact" }]);
    const tail = countTokens(
      body.messages
        .slice(1)
        .flatMap(({ content }) => content.map?.(({ text }) => text) ?? content)
        .join(""),
    );
    expect(tail).toBeGreaterThan(14_000);
    expect(tail).toBeLessThan(23_000);
    expect((await session.fit()).actions).toEqual([]);
  });
});

describe("summaries", () => {
  test.each([
    ["blank", () => " \n"],
    ["cut off", () => ({ text: "The work so far was to", stopReason: "length" })],
    ["a tool call", () => ({ text: "Let me look.", stopReason: "calls" })],
    ["an error message", () => "Error: 529 overloaded"],
    ["no shorter", ({ text }) => text],
    ["not text", () => undefined],
    ["a failure", () => Promise.reject(new Error("socket hang up"))],
  ])(
    "one that is %s is refused and recorded, tried once more, and replaced without losing the one before",
    async (_, bad) => {
      const summariser = vi.fn(bad).mockImplementationOnce(() => "LONG-TERM MEMORY");
      const { session } = await testSession({ ...UNPRUNED, summariser });
      await say(session, "Go.");
      await work(session, 8, 500);
      await session.compact();
      await work(session, 28, 500, "more");
      const { body, actions, tokensAfter } = await session.context("anthropic");
      expect(actions).toMatchObject([{ type: "compact", method: "model-free" }]);
      expect(summariser).toHaveBeenCalledTimes(3);
      expect(await eventsOf(session, "model.failed")).toMatchObject([
        { payload: { kind: "bad-summary" } },
        { payload: { kind: "bad-summary" } },
      ]);
      expect(JSON.stringify(body)).toMatch(/without a model.*LONG-TERM MEMORY/);
      expect(tokensAfter).toBeLessThan(9000);
    },
  );

  /** A session with a checkpoint, more work after it, and a model for a summariser. */
  async function summarisedBy(script) {
    const provider = createProvider({ script });
    const summariser = { dialect: "anthropic", params: PARAMS.anthropic, send: sendTo(provider, "anthropic") };
    const { store, session } = await testSession({ summariser: () => "LONG-TERM MEMORY" });
    await say(session, "Go.");
    await work(session, 4, 500);
    await session.compact();
    const results = await work(session, 16, 1000, "more");
    return { provider, results, session: await store.ledger.session("s", { summariser }) };
  }

  test.each([
    ["thinking alone", { thinking: "I should summarise." }],
    ["a tool call", { text: "Let me look.", calls: [{ name: "read_file", input: {} }] }],
    ["a length stop", { text: "The work so far was to", stop: "length" }],
  ])("a model's answer of %s is no summary, and the one before is kept", async (_, reply) => {
    const { provider, session } = await summarisedBy(() => reply);
    expect(await session.compact()).toMatchObject({
      method: "model-free",
      summary: expect.stringContaining("LONG-TERM MEMORY"),
    });
    expect(provider.requests).toHaveLength(2);
    expect((await eventsOf(session, "model.failed")).map(({ payload }) => payload.kind)).toEqual([
      "bad-summary",
      "bad-summary",
    ]);
  });

  test("a summariser whose server silently cuts its prompt is asked again in parts that it reads whole", async () => {
    const { provider, session, results } = await summarisedBy(({ tokens }) => ({
      text: tokens > 4096 ? "INVENTED" : "Notes.",
      usage: { input: Math.min(tokens, 4096), cacheRead: 0, cacheWrite: 0 },
    }));
    const { throughSeq, ...checkpoint } = await session.compact();
    expect(checkpoint).toMatchObject({ method: "summary", summary: "Notes." });
    const [cut, ...parts] = provider.requests;
    expect([cut.tokens > 4096, parts.every(({ tokens }) => tokens <= 4096)]).toEqual([true, true]);
    const read = parts.map(({ text }) => text).join("");
    expect(read).not.toContain("INVENTED");
    for (const { seq, text } of results) expect(read.includes(text)).toBe(seq <= throughSeq);
  });

  test("notes on only the first part of a range are not passed off as its summary, and all of it stays readable", async () => {
    const summariser = vi.fn(() => Promise.reject(new Error("down"))).mockResolvedValueOnce("PART ONE");
    const { session } = await testSession({ summariser, policy: { summaryWindow: 5000, summaryTokens: 500 } });
    await say(session, "Go.");
    const results = await work(session, 20, 500);
    const { method, fromSeq, throughSeq } = await session.compact();
    expect([method, fromSeq, summariser.mock.calls.length]).toEqual(["model-free", 1, 3]);
    const [body, ref] = [await shown(session), `ledger://history/1-${throughSeq}`];
    expect(body).toMatch(new RegExp(`^(?!.*PART ONE)(?=.*without a model).*${ref}`));
    const history = await readAll(session, ref);
    for (const each of results) {
      expect([history.includes(refOf(each)), body.includes(inJson(each.text))]).toEqual([
        each.seq <= throughSeq,
        each.seq > throughSeq,
      ]);
      expect(await readAll(session, refOf(each))).toBe(each.text);
    }
  });

  test("a history three times the summariser's window, with one message larger than it, is summarised whole in chunks", async () => {
    const asked = [];
    const summariser = (request) => `notes ${asked.push(request)}`;
    const { session } = await testSession({
      window: 20_000,
      summariser,
      policy: { prune: false, summaryWindow: 5000 },
    });
    const huge = words(7000, "pasted");
    await say(session, huge);
    await answer(session, "Noted.");
    await say(session, "Go on.");
    const results = await work(session, 26, 500);
    const { body } = await session.context("anthropic", { focus: "the API's names" });
    const [{ throughSeq, summary }] = await session.checkpoints();

    expect(asked.length).toBeGreaterThan(3);
    expect(summary).toBe(`notes ${asked.length}`);
    for (const [index, { instructions, text, maxTokens }] of asked.entries()) {
      expect(countTokens(instructions + text) + maxTokens).toBeLessThanOrEqual(5000);
      expect(instructions).toContain("the API's names");
      expect(text.includes(`<earlier-notes>\nnotes ${index}\n`)).toBe(index > 0);
    }
    const read = asked.map(({ text }) => /<conversation>\n(.*)\n<\/conversation>/s.exec(text)[1]).join("");
    expect(read).toContain(huge);
    for (const { seq, text } of results)
      expect([read.includes(text), JSON.stringify(body).includes(inJson(text))]).toEqual([
        seq <= throughSeq,
        seq > throughSeq,
      ]);
  });

  test("model-free checkpoints stay bounded however many follow each other, and keep the first request", async () => {
    const { session } = await testSession({ window: 8000 });
    for (let turn = 0; turn < 150; turn++) {
      await say(session, `Request ${turn}. ${words(200, `ask${turn}`)}`);
      expect((await session.fit()).tokensAfter).toBeLessThanOrEqual(6000);
      await answer(session, words(200, `reply${turn}`));
    }
    const checkpoints = await session.checkpoints();
    expect(checkpoints.length).toBeGreaterThan(10);
    expect(countTokens(checkpoints.at(-1).summary)).toBeLessThanOrEqual(600);
    expect(checkpoints.at(-1).summary).toContain("Request 0.");
  });

  test("a message that arrives during a summary is neither lost nor doubled, and does not void it", async () => {
    const [asked, release] = [gate(), gate()];
    const summariser = () => {
      asked.open();
      return release.opened;
    };
    const { session } = await testSession({ ...UNPRUNED, summariser });
    await say(session, "Go.");
    await work(session, 30, 500);
    const pending = session.context("anthropic");
    await asked.opened;
    await say(session, "SENT MEANWHILE");
    release.open("THE NOTES");
    expect(JSON.stringify((await pending).body).match(/THE NOTES|SENT MEANWHILE/g)).toEqual([
      "THE NOTES",
      "SENT MEANWHILE",
    ]);
  });

  test("of two racing compactions one loses cleanly", async () => {
    const release = gate();
    const { store, session } = await testSession({ window: 100_000, summariser: () => release.opened });
    await say(session, "Go.");
    await work(session, 10, 500);
    const slow = session.compact();
    await (await store.ledger.session("s", { summariser: () => "FAST" })).compact();
    release.open("SLOW");
    await expect(slow).rejects.toMatchObject({ code: "conflict" });
    expect(await session.checkpoints()).toMatchObject([{ summary: "FAST", status: "in-force" }]);
  });

  test("an abort during a summary records no checkpoint", async () => {
    const controller = new AbortController();
    const summariser = () => {
      controller.abort();
      throw controller.signal.reason;
    };
    const { session } = await testSession({ ...UNPRUNED, summariser });
    await work(session, 30, 500);
    await expect(session.fit({ signal: controller.signal })).rejects.toMatchObject({ name: "AbortError" });
    expect(await eventsOf(session, "context.compacted", "model.failed")).toEqual([]);
  });
});

describe("compact and fit", () => {
  test("at 47% of the window, fit does nothing and compact works; its dry run records nothing", async () => {
    const summariser = vi.fn(() => "notes");
    const { store, session } = await testSession({ window: 40_000, summariser });
    await say(session, "Go.");
    const results = await work(session, 34, 500);
    expect((await session.status()).tokens / 40_000).toBeCloseTo(0.47, 1);
    expect((await session.fit()).actions).toEqual([]);
    const { seq } = session;
    const dry = await session.compact({ dryRun: true });
    expect([session.seq, dry.id, summariser.mock.calls]).toEqual([seq, undefined, []]);
    const real = await session.compact();
    expect(real).toMatchObject({ reason: "manual", method: "summary", throughSeq: dry.throughSeq });
    expect(real.tokensAfter).toBeLessThan(real.tokensBefore / 2);

    const body = JSON.stringify((await (await (await store.reopen()).session("s")).context("anthropic")).body);
    for (const { seq: at, text } of results) expect(body.includes(inJson(text))).toBe(at > real.throughSeq);
  });

  test("an empty history is refused", async () => {
    const { session } = await testSession({ system: "Be brief." });
    await expect(session.compact()).rejects.toMatchObject({ code: "nothing_to_compact" });
    await say(session, "Hello.");
    await expect(session.compact()).rejects.toMatchObject({ code: "nothing_to_compact" });
  });

  test("when the fixed prompt alone is too large, the error gives the sizes and no summary is paid for", async () => {
    const summariser = vi.fn();
    const { session } = await testSession({ window: 44_000, system: words(40_000), summariser });
    await say(session, "Go.");
    await work(session, 5, 100);
    for (let attempt = 0; attempt < 3; attempt++) {
      const error = await session.context("anthropic").catch((each) => each);
      expect(error).toBeInstanceOf(ContextTooLargeError);
      expect(error.limit.tokens).toBe(33_000);
      expect(error.breakdown.system).toBeGreaterThan(33_000);
      expect(error.message).toContain(`system prompt ${error.breakdown.system}`);
    }
    expect([summariser.mock.calls, await session.checkpoints()]).toEqual([[], []]);
  });

  test("a summary that no longer fits a smaller window is cut down", async () => {
    const { session } = await testSession({ window: 100_000, summariser: () => words(2500, "note") });
    await say(session, "Go.");
    await work(session, 30, 500);
    await answer(session, words(8000));
    await session.compact();
    await say(session, "More.");
    expect((await session.fit({ window: 2000 })).tokensAfter).toBeLessThanOrEqual(1500);
  });

  test("messages that the model has not seen are folded only when an operator asks", async () => {
    const { session } = await testSession({ window: 8000 });
    for (let count = 0; count < 20; count++) await say(session, words(500, `queued${count}`));
    await expect(session.fit()).rejects.toMatchObject({ code: "context_too_large" });
    await session.compact();
    expect(JSON.stringify((await session.context("anthropic")).body)).toContain(inJson(words(500, "queued19")));
    expect(await readAll(session, "ledger://history/1-99")).toContain(words(500, "queued0"));
  });
});

describe("the meter", () => {
  test("it is the provider's count plus an estimate of what came since, tool arguments included", async () => {
    const { session } = await testSession({ window: 100_000 });
    await say(session, words(9000));
    await toolStep(session, [words(1000)], { input: { text: words(2000) }, ...usage(12_000) });
    const { tokens, tokenSource } = await session.status();
    expect(tokenSource).toBe("provider");
    expect(tokens).toBeGreaterThan(15_000);
    expect(tokens).toBeLessThan(17_000);
  });

  test.each(DIALECTS)(
    "on %s a cached prompt counts once, and the requests of a turn are not added up",
    async (dialect) => {
      const reply = {
        calls: [{ name: "read_file", input: {} }],
        usage: { input: 100_000, cacheRead: 90_000, cacheWrite: 0 },
      };
      const provider = createProvider({ script: () => reply });
      const { session } = await testSession({ window: 128_000 });
      await say(session, "Go.");
      for (let step = 0; step < 3; step++) {
        const { calls, actions } = await ask(session, provider, dialect);
        await session.runTool(calls[0], () => "text");
        expect([actions, Math.floor((await session.status()).tokens / 1000)]).toEqual([[], 100]);
      }
      expect(provider.requests).toHaveLength(3);
    },
  );

  test("a reading lapses at a checkpoint, so it cannot set off another, after a restart either", async () => {
    const { store, session } = await testSession({ window: 100_000 });
    await say(session, "Go.");
    await work(session, 50, 1200);
    await toolStep(session, ["ok"], usage(90_000));
    await session.compact();
    const resumed = await (await store.reopen()).session("s");
    expect((await resumed.status()).tokenSource).toBe("estimate");
    expect((await resumed.fit()).actions).toEqual([]);
  });

  test("a provider that counts higher than the estimate sets off the ladder, and its ratio outlives the prune", async () => {
    const { session } = await testSession({ window: 20_000 });
    await say(session, "Go.");
    await work(session, 14, 800);
    const estimate = (await session.fit()).tokensAfter;
    await toolStep(session, ["ok"], usage(Math.round(estimate * 1.4)));
    const { actions, tokensAfter } = await session.fit();
    expect(actions).toMatchObject([{ type: "prune" }]);
    expect(Math.abs(actions[0].tokensAfter - tokensAfter)).toBeLessThan(20);
  });

  test("a megabyte is cheap as an image and dear as text, and neither is compacted before the model has seen it", async () => {
    const image = (await testSession({ window: 100_000 })).session;
    await say(image, [png(1500, 1000, 1_000_000)]);
    expect(await image.fit()).toMatchObject({ actions: [], tokensAfter: expect.toSatisfy((tokens) => tokens < 2000) });
    const text = (await testSession({ window: 100_000 })).session;
    await say(text, randomBytes(750_000).toString("base64"));
    await expect(text.fit()).rejects.toMatchObject({
      breakdown: { tail: expect.toSatisfy((tokens) => tokens > 600_000) },
    });
    expect(await text.checkpoints()).toEqual([]);
  });

  test("a caller's tokenizer decides in place of the estimate", async () => {
    const { store, session } = await testSession({ window: 20_000 });
    await work(session, 10, 500);
    expect((await session.fit()).actions).toEqual([]);
    expect(actionsOf(await (await store.ledger.session("s", { tokenizer: (text) => text.length })).fit())).toContain(
      "prune",
    );
  });

  test("status says where the window came from and what fills it", async () => {
    const tools = [{ name: "search", description: words(700), parameters: { type: "object" } }];
    const { session } = await testSession({ system: words(1000), tools, summariser: () => words(300) });
    expect(await session.status()).toMatchObject({ window: 128_000, windowSource: "default" });
    await session.configure({ model: "claude-sonnet-4-5" });
    expect(await session.status()).toMatchObject({ window: 200_000, windowSource: "catalogue" });
    await session.configure({ window: 50_000 });
    const pinned = await say(session, words(2000));
    await session.pin(pinned.seq);
    await work(session, 20, 500);
    const { id } = await session.compact();
    const [big] = await work(session, 1, 4000, "big");

    const status = await session.status({ dialect: "openai-chat" });
    expect(status).toMatchObject({
      window: 50_000,
      windowSource: "configured",
      compactions: 1,
      checkpoint: id,
      pinned: [pinned.seq],
    });
    expect(status.requestBytes).toBe(Buffer.byteLength(await shown(session, "openai-chat")));
    expect(status.largest.slice(0, 2)).toMatchObject([
      { seq: big.seq, role: "tool", name: "read_file" },
      { seq: pinned.seq, pinned: true },
    ]);
    for (const [part, least] of Object.entries({ system: 900, tools: 700, summary: 300, pins: 1800, tail: 6000 })) {
      expect(status.breakdown[part], part).toBeGreaterThan(least);
    }
    expect(Object.values(status.breakdown).reduce((sum, each) => sum + each)).toBe(status.tokens);
  });
});
