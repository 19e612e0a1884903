// What the meter makes of a provider's counts, sound and absurd.
import { randomBytes } from "node:crypto";
import { estimateTokens } from "@runledger/context";
import { describe, expect, test } from "vitest";
import { answer, eventsOf, png, say, testSession, words } from "../support/harness.ts";

const TEXT = { type: "text", text: "Noted." };
const searches = (count) =>
  Array.from({ length: count }, (_, at) => [
    { type: "server_tool_use", id: `srvtoolu_${at}`, name: "web_search", input: { query: "mills" } },
    { type: "web_search_tool_result", tool_use_id: `srvtoolu_${at}`, content: [] },
  ]).flat();

/** For each API: its model, and an answer with this count, after `runs` runs of the provider's own tools. */
const APIS = {
  anthropic: {
    params: { model: "claude-sonnet-4-5", max_tokens: 500 },
    reply: (count, runs = 0) => ({
      content: [...searches(runs), TEXT],
      stop_reason: "end_turn",
      usage: { input_tokens: count, output_tokens: 5 },
    }),
  },
  "openai-responses": {
    params: { model: "gpt-5" },
    reply: (count, runs = 0) => ({
      output: [
        ...Array.from({ length: runs }, (_, at) => ({ type: "web_search_call", id: `ws_${at}`, status: "completed" })),
        { type: "message", role: "assistant", content: [{ type: "output_text", text: "Noted." }] },
      ],
      usage: { input_tokens: count, output_tokens: 5 },
    }),
  },
  "openai-chat": {
    params: { model: "a-model-of-no-catalogue" },
    reply: (count, runs = 0) => ({
      choices: [{ message: { role: "assistant", content: "Noted." }, finish_reason: "stop" }],
      usage: { prompt_tokens: count, completion_tokens: 5, server_tool_use: { web_search_requests: runs } },
    }),
  },
  gemini: {
    params: { model: "gemini-2.5-pro" },
    reply: (count, runs = 0) => {
      const run = [{ executableCode: { language: "PYTHON", code: "1" } }, { codeExecutionResult: { output: "1" } }];
      const parts = [...Array.from({ length: runs }, () => run).flat(), { text: "Noted." }];
      return {
        candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: count, candidatesTokenCount: 5 },
      };
    },
  },
  "ai-sdk": {
    params: { model: "claude-sonnet-4-5" },
    reply: (count, runs = 0) => ({
      content: [
        ...Array.from({ length: runs }, (_, at) => [
          { type: "tool-call", toolCallId: `s${at}`, toolName: "search", input: "{}", providerExecuted: true },
          { type: "tool-result", toolCallId: `s${at}`, toolName: "search", result: [] },
        ]).flat(),
        TEXT,
      ],
      finishReason: { unified: "stop" },
      usage: { inputTokens: { total: count }, outputTokens: { total: 5 } },
    }),
  },
};

/**
 * A chat that opens with `opening` tokens and adds `step` in each turn. `report(size, turn)` gives the count, or the
 * count and the runs of tools, for a prompt whose true size is `ratio` times our estimate.
 */
async function chat({ dialect = "anthropic", opening = 50_000, step = 300, turns = 8, ratio = 1, ...more }) {
  const { report = (size) => size, window = 200_000, first = undefined } = more;
  const { store, session } = await testSession({ window, policy: "when-full", summariser: false });
  if (first) await say(session, first);
  for (let at = 0; at < opening / 2000; at++) {
    await say(session, words(2000, `record${at}`));
    await answer(session, "Filed.");
  }
  const { params, reply } = APIS[dialect];
  const [sizes, counts] = [[], []];
  for (let turn = 0; turn < turns; turn++) {
    await say(session, words(step, `question${turn}`));
    const send = (body) => {
      const text = JSON.stringify(body, (key, value) => (key === "data" ? "" : value)).replaceAll("\\n", "\n");
      sizes.push(Math.round(estimateTokens(text) * ratio));
      const [count, runs] = [report(sizes.at(-1), turn)].flat();
      counts.push(Math.round(count));
      return reply(Math.round(count), runs);
    };
    await session.callModel(dialect, send, { params });
  }
  const edits = await eventsOf(session, "context.pruned", "context.compacted");
  const { tokens } = await session.status();
  const scale = async () => (await session.compact({ dryRun: true })).scale ?? 1;
  return { store, session, sizes, counts, edits, scale, error: Math.abs(tokens / sizes.at(-1) - 1) };
}

function runningTotal(start = 0) {
  let total = start;
  return (size) => {
    total += size;
    return total;
  };
}

async function expectUnmoved({ edits, error, scale }, ratio = 1) {
  expect(edits).toEqual([]);
  expect(error).toBeLessThan(0.1);
  expect(Math.abs((await scale()) / ratio - 1)).toBeLessThan(0.1);
}

describe("a count that is not the prompt's size", () => {
  test.each([
    [5.7, 0],
    [5.7, 3],
    [3.5, 0],
    [3.5, 3],
    [2, 3],
  ])("of %d times the prompt, in turn %d, moves nothing, and is recorded as it came", async (times, when) => {
    const run = await chat({ turns: when + 1, report: (size, turn) => size * (turn === when ? times : 1) });
    await expectUnmoved(run);
    expect((await run.session.fit()).actions).toEqual([]);
    const usages = (await eventsOf(run.session, "model.responded")).flatMap(({ payload }) => payload.usage ?? []);
    expect(usages.map(({ inputTokens }) => inputTokens)).toEqual(run.counts);
  });

  test("above the window in every turn moves nothing", async () => {
    await expectUnmoved(await chat({ report: (size) => size * 5 }));
  });

  test.each(Object.keys(APIS))(
    "on %s, that adds up the passes of tools in every turn, moves nothing",
    async (dialect) => {
      for (const runs of [1, 2])
        await expectUnmoved(
          await chat({ dialect, opening: 58_000, turns: 4, report: (size) => [size * (runs + 1), runs] }),
        );
    },
  );

  test.each([
    ["over a large prompt", { opening: 30_000, turns: 12 }, 0],
    ["from nothing", { opening: 0, step: 2500, turns: 20, window: 80_000 }, 0],
    ["from before the session", { opening: 6000, turns: 20 }, 90_000],
    ["of a dense tokenizer", { opening: 20_000, turns: 12, ratio: 2.2 }, 0],
  ])("that is a running total %s gives each prompt's size by its rise", async (_, options, start) => {
    const run = await chat({ ratio: 1, ...options, report: runningTotal(start) });
    expect(run.counts.at(-1)).toBeGreaterThan(200_000);
    await expectUnmoved(run, Object(options).ratio);
  });

  test("is judged the same by a session that is rebuilt", async () => {
    const { store, session } = await chat({ opening: 20_000, ratio: 2, report: runningTotal() });
    const live = await session.status();
    expect(await (await (await store.reopen(store.deleteProjections)).session("s")).status()).toEqual(live);
  });
});

describe("a count that is high and true", () => {
  const filling = { opening: 4000, step: 2500, turns: 30, window: 60_000 };

  test.each([1.4, 2, 2.8])("at %d times the estimate sets the scale, which the checkpoints keep", async (ratio) => {
    const { sizes, edits } = await chat({ ...filling, ratio });
    expect(Math.max(...sizes)).toBeLessThan(60_000);
    expect(Math.max(...sizes)).toBeGreaterThan(40_000);
    for (const { payload } of edits) expect(Math.abs(payload.scale / ratio - 1)).toBeLessThan(0.1);
  });

  test.each([
    ["a prompt that the provider adds", { report: (size) => size + 25_000 }],
    ["a prompt that the provider adds from some turn on", { report: (size, turn) => size + (turn > 3 ? 25_000 : 0) }],
    ["a dense tokenizer under a running total", { ratio: 2.2, report: runningTotal(), sized: true }],
    ["a dense tokenizer under tools in every turn", { ratio: 2.2, report: (size) => [size * 3, 2], sized: true }],
  ])("for %s keeps every request within the window", async (_, options) => {
    const { sizes, counts, edits } = await chat({ ...filling, ...options });
    expect(edits.length).toBeGreaterThan(0);
    expect(Math.max(...("sized" in options ? sizes : counts))).toBeLessThan(60_000);
  });

  test("for a script that takes more tokens than any scale is followed as it grows", async () => {
    const { sizes, session } = await chat({ opening: 4000, step: 2000, turns: 12, ratio: 5 });
    expect((await session.status()).tokens - sizes.at(-1)).toSatisfy((added) => added >= 0 && added < 100);
  });

  test("for a document is believed at once, and is kept out of the scale", async () => {
    const first = [{ type: "url", url: "https://example.com/report.pdf", mediaType: "application/pdf" }];
    const { session, counts, scale } = await chat({ first, turns: 1, report: (size) => size + 70_000 });
    expect((await session.status()).tokens - counts[0]).toSatisfy((added) => added >= 0 && added < 100);
    expect(await scale()).toBe(1);
  });

  test("by a moderate amount still shows in the estimate once an edit has ended the count", async () => {
    const { session, counts } = await chat({ opening: 2000, step: 4000, report: (size) => size + 15_000 });
    await session.compact();
    await session.undo((await session.checkpoints())[0].seq);
    expect(await session.status()).toMatchObject({
      tokenSource: "estimate",
      tokens: expect.toSatisfy((tokens) => Math.abs(tokens / counts.at(-1) - 1) < 0.02),
    });
  });

  test("for images that are dearer than we guess is believed in each turn", async () => {
    const { session } = await testSession({ window: 128_000 });
    for (let turn = 1; turn <= 3; turn++) {
      await say(session, [png(1024, 1024, 100, turn)]);
      await answer(session, "Seen.", { usage: { inputTokens: 25_500 * turn, outputTokens: 2 } });
    }
    expect(Math.floor((await session.status()).tokens / 1000)).toBe(76);
  });
});

describe("media in a provider's own block", () => {
  const data = Buffer.concat([png(600, 500).data, randomBytes(600_000)]).toString("base64");
  const pdf = Buffer.concat([Buffer.from("%PDF-1.4"), randomBytes(100_000)]).toString("base64");

  test.each([
    ["a generated image", { type: "image_generation_call", id: "ig_1", result: data }, 400],
    ["a chart", { type: "code_interpreter_call", outputs: [{ url: `data:image/png;base64,${data}` }] }, 400],
    [
      "a fetched document",
      { type: "web_fetch_tool_result", source: { media_type: "application/pdf", data: pdf } },
      2000,
    ],
    ["encrypted text, which is none,", { encrypted_content: Buffer.alloc(30_000, "mill").toString("base64") }, 10_000],
  ])("such as %s is weighed for what it is", async (_, block, tokens) => {
    const { session } = await testSession();
    await answer(session, [{ type: "opaque", dialect: "openai-responses", data: block }]);
    expect((await session.status()).tokens - tokens).toSatisfy((more) => more >= 0 && more < 100);
  });
});

describe("a low count", () => {
  const opaque = (data) => ({ type: "opaque", dialect: "anthropic", data });
  const compaction = opaque({ type: "compaction", content: "Notes." });
  const tools = (fields) => [{ name: "a", description: words(20_000), native: { dialect: "anthropic", fields } }];

  async function suspects({ settings = {}, said = "Go.", answered = "Gone.", reply = {} }: Record<string, never>) {
    const { store, session } = await testSession(settings);
    await say(session, said);
    await answer(session, answered);
    await say(session, "More.");
    const { params, reply: usual } = APIS.anthropic;
    await session.callModel("anthropic", () => ({ ...usual(500), ...reply }), { params });
    return [
      store.notices.some(({ code }) => code === "suspected-truncation"),
      (await session.status()).suspectedTruncation,
    ];
  }

  test.each([
    ["reasoning of an earlier turn", { answered: [{ type: "reasoning", text: words(9000) }, TEXT] }],
    ["reasoning in an answer's text", { answered: `<think>${words(9000)}</think>Gone.` }],
    ["media", { said: [png(2000, 2000, 100, 1), png(2000, 2000, 100, 2)] }],
    ["tools that are deferred", { settings: { tools: tools({ defer_loading: true }) } }],
    ["a history that the provider has compacted", { said: words(9000), answered: [compaction, TEXT] }],
    ["a compaction in this answer", { said: words(9000), reply: { content: [compaction.data, TEXT] } }],
    [
      "results that it was asked to clear",
      { said: words(9000), reply: { context_management: { applied_edits: [{}] } } },
    ],
  ])("is no sign of a cut for %s", async (_, options) => {
    expect(await suspects(Object(options))).toEqual([false, false]);
  });

  test.each([
    ["text", { said: words(9000) }],
    ["text beside media", { said: [{ type: "text", text: words(3000) }, png(2000, 2000)] }],
    ["tools", { settings: { tools: tools({}) } }],
  ])("is a sign of one for %s", async (_, options) => {
    expect(await suspects(Object(options))).toEqual([true, true]);
  });
});
