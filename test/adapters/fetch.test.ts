import { describe, expect, test, vi } from "vitest";
import { agentRequests, refusals } from "../support/driver.ts";
import { eventsOf, gate, words } from "../support/harness.ts";
import { fetchWorld, HTTP_DIALECTS, KEY } from "./fetch-clients.ts";

const read = { name: "Read", input: { ref: "ledger://search?q=needle" } };
const ls = (path) => ({ name: "ls", input: { path } });
const LONG = "This answer is long enough to come in several pieces.";
const MODES = HTTP_DIALECTS.flatMap((dialect) => [false, true].map((stream) => ({ dialect, stream })));

describe.each(MODES)("$dialect, streaming: $stream", ({ dialect, stream }) => {
  test("rounds of Read and a mixed batch give one answer, with the caller's calls and the last round's usage", async () => {
    const { ask, provider, session } = await fetchWorld([
      { thinking: true, text: "Looking.", calls: [read] },
      { calls: [read, read] },
      { thinking: true, text: "Found.", calls: [read, ls("a"), read, ls("b"), read] },
    ]);
    const { text, calls, tokens } = await ask(dialect, ["Find the needle."], { stream });
    // With no ref in the request, a stream waits only a moment to see whether its first round is one of Read.
    expect(text).toMatch(stream ? /^(Looking\.\s*)?Found\.$/ : /^Found\.$/);
    expect(calls).toEqual([
      ["ls", '{"path":"a"}'],
      ["ls", '{"path":"b"}'],
    ]);
    expect(provider.requests.map(({ lastResults }) => lastResults.length)).toEqual([0, 1, 2]);
    const outputs = provider.requests.map(({ usage }) => usage.output);
    expect(tokens).toBe(outputs.at(-1));
    expect((await eventsOf(session, "model.responded")).map(({ payload }) => payload.usage.outputTokens)).toEqual(
      outputs,
    );
  });

  test("a history that is resent or edited is recorded once", async () => {
    const { ask, provider, session } = await fetchWorld([{ text: "Looking.", calls: [read] }, { text: "One." }]);
    const { text } = await ask(dialect, ["First?"], { stream });
    await ask(dialect, ["First?", text, "Second?"], { stream });
    await ask(dialect, ["First?", text, "Second?", "Done.", "Third?"], { stream });
    expect(provider.requests.at(-1).text).toMatch(/First\?.*One\..*Second\?.*Third\?/s);
    await ask(dialect, ["First?", text, "Other?"], { stream });
    expect(provider.requests.at(-1).text).not.toContain("Second?");
    const events = await eventsOf(session, "user.message", "context.rewound");
    const types = events.map(({ type }) => type.split(".")[0]);
    expect(types).toEqual(["user", "user", "user", "context", "user"]);
  });

  test("an overflow is recovered with a summary that is streamed if the call is", async () => {
    const { ask, provider } = await fetchWorld([], { provider: { window: 8000, refuseInStream: stream } });
    const history = Array.from({ length: 13 }, (_, index) => words(800, `part${index}`));
    expect((await ask(dialect, history, { stream })).text).toBe("Done.");
    expect(refusals(provider)).toHaveLength(1);
    const summaries = provider.requests.filter(({ purpose }) => purpose === "summary");
    expect(new Set(summaries.map((each) => `${each.status} ${each.stream}`))).toEqual(new Set([`200 ${stream}`]));
  });

  test("the client's retries do not multiply ours, and its key is not recorded", async () => {
    const error = { status: 503, body: { error: { code: 503, message: `Overloaded, for ${KEY}` } } };
    const provider = { script: () => ({ error }) };
    const world = await fetchWorld([], { provider, retry: { attempts: 2, delayMs: 1 } });
    await expect(world.ask(dialect, ["Hi"], { stream })).rejects.toMatchObject({ status: 503 });
    expect(world.provider.requests).toHaveLength(2);
    expect(JSON.stringify(await eventsOf(world.session))).toContain("Overloaded, for [credential]");
  });

  test("an answer that cannot be recorded fails, so none of its tools runs", async () => {
    const { ask, disk, provider } = await fetchWorld([{ text: LONG, calls: [ls("a")] }]);
    disk.full = "model.responded";
    await expect(ask(dialect, ["Hi"], { stream })).rejects.toThrow("The disk is full.");
    expect(provider.requests).toHaveLength(1);
  });

  test("an abort reaches the provider, and the session goes on", async () => {
    const { ask, provider } = await fetchWorld([{ text: LONG, hold: gate().opened }]);
    const client = new AbortController();
    const asked = ask(dialect, ["Hi"], { stream, signal: client.signal, onText: () => client.abort() });
    const rejected = expect(asked).rejects.toThrow(/abort/i);
    if (!stream) await vi.waitUntil(() => provider.requests.length > 0).then(() => client.abort());
    await rejected;
    await vi.waitUntil(() => provider.requests[0].disconnected);
    expect((await ask(dialect, ["Hi"], { stream })).text).toBe("Done.");
  });
});

describe.each(HTTP_DIALECTS)("a stream of %s", (dialect) => {
  test("brings its first text before the provider has finished", async () => {
    const { open, opened } = gate();
    const { ask } = await fetchWorld([{ text: LONG, hold: opened }]);
    expect((await ask(dialect, ["Hi"], { stream: true, onText: open })).text).toBe(LONG);
  });

  test.each([
    ["the provider's error", { streamError: { status: 500, body: { error: { code: 500, message: "Melted" } } } }],
    ["a broken connection", { die: true }],
  ])("ends with an error after %s, and is not repeated", async (_, fault) => {
    const { ask, provider } = await fetchWorld([{ text: LONG, ...fault }]);
    await expect(ask(dialect, ["Hi"], { stream: true })).rejects.toThrow("die" in fault ? "No answer came" : "Melted");
    expect(provider.requests).toHaveLength(1);
  });

  test("ends with an error when the model calls nothing but Read", async () => {
    const provider = { script: () => ({ text: "Again.", calls: [read] }) };
    const world = await fetchWorld([], { provider, maxReadRounds: 2 });
    await expect(world.ask(dialect, ["Hi"], { stream: true })).rejects.toThrow("maxReadRounds");
    expect(agentRequests(world.provider)).toHaveLength(3);
  });
});
