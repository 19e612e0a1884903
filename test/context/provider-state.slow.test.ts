import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { endpoint } from "@runledger/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { createProvider, startProvider } from "../provider/index.ts";
import { ask, inTurn, PARAMS, refusals, sendTo, turn } from "../support/driver.ts";
import { eventsOf, finish, inJson, say, shown, testSession, words, work } from "../support/harness.ts";

function thinker(options = {}) {
  let count = 0;
  const script = ({ purpose, compact }) =>
    purpose === "summary" || compact
      ? { text: "THE NOTES" }
      : { thinking: `thought ${++count}`, calls: [{ name: "read_file", input: { count } }] };
  return createProvider({ binding: true, script, ...options });
}

async function steps(session, provider, count, dialect = "anthropic", options = {}) {
  const results = [];
  for (let index = 0; index < count; index++) {
    const text = words(500, `result${session.seq}`);
    results.push({ ...(await finish(session, await turn(session, provider, dialect, options), 0, text)), text });
  }
  return results;
}

const thoughtsIn = (provider) =>
  [...provider.requests.at(-1).raw.matchAll(/thought (\d+)/g)].map(([, count]) => Number(count));

describe("thinking that is bound to its prefix", () => {
  const pruneSecond = async (session) => {
    const [first] = await eventsOf(session, "tool.finished");
    await session.pin(first.seq);
    await session.fit({ window: 3400 });
    expect((await eventsOf(session, "context.pruned"))[0].payload.items[0].seq).toBe(first.seq + 2);
  };

  test.each([
    ["pruning the second result", pruneSecond, [1, 2]],
    ["a checkpoint", (session) => session.compact(), []],
    ["a changed tool list", (session) => session.configure({ tools: [{ name: "read_file" }, { name: "grep" }] }), []],
    [
      "excluding the third step",
      async (session) => session.exclude((await eventsOf(session, "model.responded"))[2].seq),
      [1, 2],
    ],
    ["a change of window", (session) => session.configure({ window: 90_000 }), [1, 2, 3, 4, 5]],
  ])("%s omits exactly the blocks that it invalidates, the same way ever after", async (_, edit, kept) => {
    const provider = thinker();
    const { store, session } = await testSession({ window: 100_000, tools: [{ name: "read_file" }] });
    await say(session, "Go.");
    await steps(session, provider, 5);
    await edit(session);
    await steps(session, provider, 1);
    expect(thoughtsIn(provider)).toEqual(kept);
    await steps(await (await store.reopen(store.deleteProjections)).session("s"), provider, 2);
    expect(thoughtsIn(provider)).toEqual([...kept, 6, 7]);
    expect(refusals(provider)).toEqual([]);
  });

  test("undoing an edit brings back the blocks from before it, and drops those that were made under it", async () => {
    const provider = thinker();
    const { session } = await testSession({ window: 100_000 });
    await say(session, "Go.");
    await steps(session, provider, 4);
    const { seq } = await session.compact();
    await steps(session, provider, 2);
    await session.undo(seq);
    await steps(session, provider, 2);
    expect([thoughtsIn(provider), refusals(provider)]).toEqual([[1, 2, 3, 4, 7], []]);
  });

  test("a model that does not bind keeps all of its thinking through an edit", async () => {
    const provider = thinker({ binding: false });
    const params = { model: "claude-sonnet-4-5", max_tokens: 1000 };
    const { session } = await testSession({ window: 100_000 });
    await say(session, "Go.");
    await steps(session, provider, 5, "anthropic", { params });
    await pruneSecond(session);
    await steps(session, provider, 1, "anthropic", { params });
    expect(thoughtsIn(provider)).toEqual([1, 2, 3, 4, 5]);
  });

  test("each model gets its own thinking back, when the session moves to another and returns", async () => {
    const provider = thinker();
    const { session } = await testSession({ window: 100_000 });
    await say(session, "Go.");
    await steps(session, provider, 2);
    await steps(session, provider, 2, "anthropic", { params: { model: "claude-sonnet-5-5", max_tokens: 1000 } });
    expect(thoughtsIn(provider)).toEqual([3]);
    for (const dialect of ["openai-responses", "gemini", "openai-chat", "anthropic"])
      await steps(session, provider, 1, dialect);
    expect([thoughtsIn(provider), refusals(provider)]).toEqual([[1, 2], []]);
  });
});

describe("reasoning on replay", () => {
  test("thinking whose stream died before its signature stays in the ledger, and is never sent", async () => {
    const provider = createProvider({ script: inTurn({ thinking: words(100, "UNSIGNED"), die: true, after: 1 }) });
    const { session } = await testSession();
    await say(session, "Go.");
    await expect(ask(session, provider, "anthropic", { stream: true, onEvent: () => {} })).rejects.toThrow(
      "terminated",
    );
    const [{ payload }] = await eventsOf(session, "model.responded");
    expect(payload).toMatchObject({
      stopReason: "error",
      content: [{ type: "reasoning", text: expect.stringContaining("the ") }],
    });
    await ask(session, provider, "anthropic");
    expect([provider.requests[1].body.messages.map(({ role }) => role), refusals(provider)]).toEqual([["user"], []]);
  });

  test("Gemini gets its signature back after a restart, and a stand-in for another provider's call", async () => {
    const calls = ["a", "b"].map((path) => ({ name: "read_file", input: { path } }));
    const provider = createProvider({ script: () => ({ calls }) });
    const { store, session: first } = await testSession();
    const step = async (session, dialect) => {
      for (const each of (await ask(session, provider, dialect)).calls) await session.runTool(each, () => "text");
    };
    await say(first, "Go.");
    await step(first, "gemini");
    const session = await (await store.reopen(store.deleteProjections)).session("s");
    for (const dialect of ["anthropic", "gemini"]) await step(session, dialect);
    const [{ thoughtSignature }] = provider.requests[0].response.candidates[0].content.parts;
    const sent = provider.requests[2].body.contents.flatMap(({ parts }) => parts.filter((part) => part.functionCall));
    expect(thoughtSignature).toBeTypeOf("string");
    expect(sent.map((part) => part.thoughtSignature)).toEqual([
      thoughtSignature,
      undefined,
      "skip_thought_signature_validator",
      undefined,
    ]);
    expect(refusals(provider)).toEqual([]);
  });

  test("DeepSeek gets back the plain reasoning of each step that a checkpoint has kept", async () => {
    const { session } = await testSession({ model: "deepseek-reasoner" });
    await say(session, "Go.");
    for (let step = 0; step < 8; step++) {
      const tool_calls = [{ id: `c${step}`, type: "function", function: { name: "read_file", arguments: "{}" } }];
      const message = { role: "assistant", content: null, reasoning_content: `thought ${step}`, tool_calls };
      const { calls } = await session.callModel("openai-chat", () => ({
        choices: [{ message, finish_reason: "tool_calls" }],
      }));
      await session.runTool(calls[0], () => words(500, `file${step}`));
    }
    await session.compact();
    const steps = (await session.render("openai-chat")).messages.filter(({ role }) => role === "assistant");
    expect(steps.length).toSatisfy((count) => count > 0 && count < 8);
    for (const { reasoning_content, tool_calls } of steps)
      expect(reasoning_content).toBe(`thought ${tool_calls[0].id.slice(1)}`);
  });
});

describe.each(["anthropic", "openai-responses"])("native checkpoints on %s", (dialect) => {
  async function compacted() {
    const provider = thinker({ window: 100_000 });
    const { store, session } = await testSession({ window: 100_000 });
    const own = {
      params: PARAMS[dialect],
      send: sendTo(provider, dialect),
      compact: sendTo(provider, dialect, { compact: true }),
    };
    await say(session, "THE TASK");
    const results = await steps(session, provider, 8, dialect);
    const checkpoint = await session.compact({ dialect, ...own });
    return { provider, store, session, own, results, checkpoint };
  }

  test("one is requested, stored opaque with its origin, sent back, and rolled forward", async () => {
    const { provider, store, own, results, checkpoint } = await compacted();
    expect(checkpoint).toMatchObject({
      method: "native",
      state: { origin: { api: dialect, model: PARAMS[dialect].model } },
    });
    const session = await (await store.reopen(store.deleteProjections)).session("s");
    await steps(session, provider, 8, dialect);
    expect(provider.requests.at(-1).text).toMatch(/THE NOTES.*THE TASK|THE TASK.*THE NOTES/s);
    expect(provider.requests.at(-1).text).not.toContain(results[0].text);
    expect(await session.compact({ dialect, ...own })).toMatchObject({ method: "native", predecessor: checkpoint.id });
    await steps(session, provider, 1, dialect);
    expect(refusals(provider)).toEqual([]);
  });

  test("another provider gets the original events instead", async () => {
    const { provider, session, results } = await compacted();
    const { seq } = session;
    expect(await shown(session, "gemini")).toContain(inJson(results[0].text));
    expect(session.seq).toBe(seq);
    await steps(session, provider, 1, "openai-chat");
    expect(provider.requests.at(-1).text).toContain(results[0].text);
    expect([(await session.checkpoints())[0].status, refusals(provider)]).toEqual(["reverted", []]);
  });

  test("when the provider will not compact, a text summary is made that has lost nothing", async () => {
    const { provider, session, own, results } = await compacted();
    await steps(session, provider, 8, dialect);
    const checkpoint = await session.compact({
      dialect,
      ...own,
      compact: () => Promise.reject(new Error("compaction_unavailable")),
    });
    expect(checkpoint).toMatchObject({ method: "summary", summary: "THE NOTES" });
    // Anthropic's state has a readable summary to roll forward; OpenAI's has none, so the originals are read again.
    expect(provider.requests.at(-1).text).toContain(
      dialect === "anthropic" ? "<earlier-notes>\nTHE NOTES" : results[0].text,
    );
    await steps(session, provider, 1, dialect);
    expect(refusals(provider)).toEqual([]);
  });
});

describe("ready summarisers", () => {
  const notes = { script: () => ({ text: "THE NOTES" }) };

  async function served(options) {
    const provider = await startProvider({ ...notes, ...options });
    onTestFinished(() => provider.close());
    return provider;
  }

  test("the session's own model summarises, without the parameters that would spoil a summary or be refused", async () => {
    const provider = createProvider({ ...notes, unsupportedParameters: ["temperature", "max_tokens"] });
    const { session } = await testSession({ window: 12_000, policy: { prune: false } });
    await say(session, "Go.");
    await work(session, 20, 500);
    const params = { model: "gpt-5.2", temperature: 0.2, max_tokens: 500, stream: true, tool_choice: "required" };
    const { actions } = await session.context("openai-chat", { params, send: sendTo(provider, "openai-chat") });
    expect(actions).toMatchObject([{ method: "summary" }]);
    expect(provider.requests).toMatchObject([{ purpose: "summary", status: 200, stream: true, toolNames: [] }]);
    const recorded = await eventsOf(session, "model.requested", "model.responded");
    expect(recorded.slice(-2).map(({ payload }) => payload.purpose)).toEqual(["summary", "summary"]);
  });

  test.each([
    ["openai-chat", "/v1", "authorization"],
    ["anthropic", "", "x-api-key"],
    ["openai-responses", "/v1", "authorization"],
    ["gemini", "", "x-goog-api-key"],
  ])("an %s endpoint summarises over HTTP, and its key is not recorded", async (dialect, path, header) => {
    const provider = await served();
    const summariser = endpoint({
      dialect,
      url: provider.url + path,
      model: PARAMS[dialect].model,
      apiKey: "the-secret-key",
    });
    const { session } = await testSession({ summariser });
    await work(session, 10, 500);
    expect(await session.compact()).toMatchObject({ method: "summary", summary: "THE NOTES" });
    expect(provider.requests).toMatchObject([
      { dialect, purpose: "summary", headers: { [header]: expect.stringContaining("the-secret-key") } },
    ]);
    expect(JSON.stringify(await eventsOf(session))).not.toContain("the-secret-key");
  });

  test("the command line summarises through an endpoint, shows the status, pins and undoes", async () => {
    const provider = await served();
    const { store, session } = await testSession({ window: 40_000 });
    const [first] = await work(session, 10, 500);
    const cli = async (...args) => {
      const command = [join(import.meta.dirname, "../../dist/cli.js"), "--store", store.dir, ...args];
      return (
        await promisify(execFile)(process.execPath, command, {
          env: { ...process.env, RUNLEDGER_SUMMARISER_KEY: "key-from-env" },
        })
      ).stdout;
    };
    const flags = ["--summariser", `${provider.url}/v1`, "--summariser-model", "small", "--focus", "file names"];
    const checkpoint = JSON.parse(await cli("compact", "s", "--json", ...flags));
    expect(checkpoint).toMatchObject({ method: "summary", summary: "THE NOTES" });
    expect(provider.requests).toMatchObject([
      { text: expect.stringContaining("file names"), headers: { authorization: "Bearer key-from-env" } },
    ]);
    await expect(cli("compact", "s", "--focus", "x")).rejects.toMatchObject({ code: 2 });

    expect(await cli("pin", "s", String(first.seq))).toContain("runledger undo s");
    expect(await cli("status", "s")).toMatch(
      /40,000 tokens \(configured\).*tool schemas.*Compactions +1, with .*pinned/s,
    );
    await cli("exclude", "s", first.id);
    await cli("undo", "s", checkpoint.id);
    expect(JSON.parse(await cli("status", "s", "--json"))).toMatchObject({ compactions: 1, breakdown: { summary: 0 } });
    expect(await shown(session)).not.toContain(inJson(first.text));
  });
});
