import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { claude, codex, conversation, LOGS, ofType, payloads, pi, text, workbench } from "./fixtures/transcripts.ts";

describe("pi", () => {
  test("every event is marked as imported and carries its source time", async () => {
    const { result, events } = await (await workbench()).load([pi.header, pi.user("hi"), { type: "model_change" }]);
    expect(result).toMatchObject({ session: "pi-1", format: "pi", events: 2, skipped: { model_change: 1 } });
    const marks = { imported: true, sourceTime: Date.parse("2026-01-02T03:04:06.000Z") };
    expect(events).toMatchObject([marks, marks]);
  });

  test("an aborted reply keeps its usage, its cut-off call and its error, and nothing answers the call", async () => {
    const usage = { input: 1, output: 2, cacheRead: 30, cacheWrite: 400 };
    const more = { usage, stopReason: "aborted", errorMessage: "Stopped.", provider: "anthropic", model: "m" };
    const reply = pi.reply([{ ...pi.call("c1"), partialJson: '{"pa' }], more);
    const { events } = await (await workbench()).load([pi.header, reply, pi.reply([])]);
    expect(events.slice(1).map(({ payload }) => payload)).toEqual([
      {
        content: [{ type: "call", id: "c1", name: "ls", arguments: '{"pa' }],
        usage: { inputTokens: 431, outputTokens: 2, cacheReadTokens: 30, cacheWriteTokens: 400 },
        stopReason: "aborted",
        origin: { provider: "anthropic", api: "anthropic", model: "m" },
      },
      { name: "pi.errorMessage", data: "Stopped." },
      { content: [], origin: { api: "anthropic" } },
    ]);
  });

  test("a result names its call by index among the calls, and an orphan names none", async () => {
    const image = { type: "image", mimeType: "image/png", data: "AAAA" };
    const { events } = await (await workbench()).load([
      pi.header,
      pi.reply([text("both"), pi.call("c1"), pi.call("c2")]),
      pi.result("c2", "", { isError: true, content: [image] }),
      pi.result("c9", "lost"),
    ]);
    expect(payloads(events, "tool.finished")).toMatchObject([
      {
        call: { eventId: events[1].id, index: 1 },
        name: "ls",
        outcome: "error",
        content: [{ type: "media", bytes: 3 }],
      },
      { call: null, outcome: "ok" },
    ]);
  });

  test("thinking takes the form that its own dialect replays", async () => {
    const thinking = (thinkingSignature, more) => ({ type: "thinking", thinking: "hm", thinkingSignature, ...more });
    const item = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "e" };
    const { events } = await (await workbench()).load([
      pi.header,
      pi.reply([thinking("sig"), thinking(""), thinking("secret", { redacted: true })]),
      pi.reply([thinking("reasoning")], { api: "openai-completions" }),
      pi.reply([thinking(JSON.stringify(item)), pi.call("call_1|fc_1")], { api: "openai-codex-responses" }),
      pi.result("call_1|fc_1", "ok"),
    ]);
    expect(payloads(events, "model.responded").flatMap(({ content }) => content.map((part) => part.native))).toEqual([
      { dialect: "anthropic", fields: { signature: "sig" } },
      undefined,
      { dialect: "anthropic", fields: { type: "redacted_thinking", data: "secret" } },
      { dialect: "openai-chat", fields: { field: "reasoning" } },
      { dialect: "openai-responses", fields: item },
      { dialect: "openai-responses", fields: { id: "fc_1" } },
    ]);
    expect(events.at(-1).payload.call).toEqual({ eventId: events[3].id, index: 0 });
  });

  test("commands and custom messages are injected, unless pi keeps them from the model", async () => {
    const command = { role: "bashExecution", command: "make", output: "no rule", exitCode: 2 };
    const { events } = await (await workbench()).load([
      pi.header,
      pi.message(command),
      pi.message({ ...command, excludeFromContext: true }),
      { type: "custom_message", content: "note" },
      { type: "custom", customType: "state", data: 1 },
    ]);
    expect(payloads(events, "user.message")).toEqual([
      { content: "$ make\nno rule\n[exit code 2]", origin: "injected" },
      { content: "note", origin: "injected" },
    ]);
    expect(payloads(events, "custom").map(({ name }) => name)).toEqual(["pi.bashExecution", "pi.custom"]);
  });

  test("version 1 compactions cut at an index that counts the header, and chain to each other", async () => {
    const compaction = (summary, firstKeptEntryIndex) => ({ type: "compaction", summary, firstKeptEntryIndex });
    const log = [pi.header, pi.user("a"), { type: "model_change" }, pi.user("b"), compaction("one", 3)];
    const { events } = await (await workbench()).load([...log, pi.user("c"), compaction("two", 5)]);
    const [first, second] = ofType(events, "context.compacted");
    const common = { reason: "imported", method: "imported" };
    expect(first.payload).toEqual({ ...common, summary: "one", fromSeq: 1, throughSeq: 2, sourceHash: events[1].hash });
    expect(second.payload).toMatchObject({ fromSeq: 3, throughSeq: 4, sourceHash: first.hash, predecessor: first.id });
    expect(conversation(events)).toEqual(["summary: two", "c"]);
  });

  test("a compaction that names itself as the first kept entry keeps nothing", async () => {
    const compaction = { type: "compaction", id: "k", parentId: "a", summary: "all", firstKeptEntryId: "k" };
    const { events } = await (await workbench()).load([pi.header, pi.user("a", "a", null), compaction]);
    expect(conversation(events)).toEqual(["summary: all"]);
  });

  test("a dead branch is stored, then rewound", async () => {
    const { events } = await (await workbench()).load(LOGS.pi.slice(0, 6));
    expect(events.slice(4).map(({ payload }) => payload.content ?? payload.toSeq)).toEqual(["dead end", 4, "two"]);
  });

  test("for any tree, the conversation is the path to the last entry, behind the last compaction on it", async () => {
    const { load } = await workbench();
    let run = 0;
    const node = fc.record({ back: fc.nat(6), compacts: fc.nat(4), keeps: fc.nat(3) });
    const property = fc.asyncProperty(fc.array(node, { minLength: 1, maxLength: 25, size: "max" }), async (nodes) => {
      const paths = [];
      const log = nodes.map(({ back, compacts, keeps }, at) => {
        const before = paths[at - 1 - back] ?? [];
        const [id, parentId] = [`n${at}`, before.at(-1)?.id ?? null];
        const kept = before[before.length - keeps]?.id ?? id;
        const compaction = { type: "compaction", id, parentId, summary: id, firstKeptEntryId: kept };
        paths.push([...before, compacts === 0 ? compaction : pi.user(id, id, parentId)]);
        return paths[at].at(-1);
      });
      const path = paths.at(-1);
      const last = path.findLast(({ type }) => type === "compaction");
      const tail = last ? path.slice(path.findIndex(({ id }) => id === last.firstKeptEntryId)) : path;
      const shown = tail.filter(({ type }) => type === "message").map(({ id }) => id);
      const { events } = await load([pi.header, ...log], { session: `tree-${run++}` });
      expect(conversation(events)).toEqual(last ? [`summary: ${last.id}`, ...shown] : shown);
    });
    await fc.assert(property, { seed: 7, numRuns: 150 });
  });
});

describe("Claude Code", () => {
  test("the pieces of a reply merge across a result, and their usage is not summed", async () => {
    const usage = (output_tokens) => ({ usage: { input_tokens: 5, cache_read_input_tokens: 10, output_tokens } });
    const { result, events } = await (await workbench()).load([
      claude.piece("a1", null, "m1", claude.call("t1"), { ...usage(3), stop_reason: "tool_use" }),
      claude.result("r1", "a1", "t1", "first", { toolUseResult: "a copy" }),
      claude.piece("a2", "r1", "m1", claude.call("t2", "Grep"), { ...usage(8), stop_reason: null }),
      claude.result("r2", "a2", "t2", undefined),
    ]);
    expect(conversation(events)).toEqual(["Read+Grep", "first", ""]);
    expect(events[1].payload).toMatchObject({ usage: { inputTokens: 15, outputTokens: 8 }, stopReason: "calls" });
    expect(events[3].payload).toMatchObject({ call: { eventId: events[1].id, index: 1 }, name: "Grep" });
    expect(result.skipped).toEqual({ toolUseResult: 1 });
  });

  test("a chain that goes on through progress records loses no result", async () => {
    const { result, events } = await (await workbench()).load([
      claude.user("u1", null, "go"),
      claude.piece("a1", "u1", "m1", claude.call("t1")),
      claude.record("progress", "p1", "a1"),
      claude.result("r1", "a1", "t1", "found"),
      claude.piece("a2", "p1", "m2", text("done")),
      claude.record("progress", "p2", "a1"),
      claude.user("u2", "p2", "thanks"),
    ]);
    expect(conversation(events)).toEqual(["go", "Read", "found", "done", "thanks"]);
    expect(result.skipped).toEqual({ progress: 2 });
  });

  test("a message that continues an earlier step rewinds to it, and a second root rewinds everything", async () => {
    const { load } = await workbench();
    const log = [
      claude.user("u1", null, "go"),
      claude.piece("a1", "u1", "m1", text("ok")),
      claude.record("system", "s1", "a1", { subtype: "turn_duration" }),
      claude.user("u2", "s1", "wrong"),
      claude.piece("a2", "u2", "m2", text("oh")),
      claude.user("u3", "s1", "right"),
    ];
    expect(conversation((await load(log)).events)).toEqual(["go", "ok", "right"]);
    expect(conversation((await load([...log, claude.user("u4", null, "anew")])).events)).toEqual(["anew"]);
  });

  test("a compaction covers what came before it in the file, whatever later records name as parent", async () => {
    const { result, events } = await (await workbench()).load([
      ...LOGS["claude-code"],
      claude.user("u3", "a1", "last"),
    ]);
    expect(conversation(events)).toEqual(["summary: so far", "more", "last"]);
    expect(payloads(events, "context.compacted")).toMatchObject([{ throughSeq: 5, tokensBefore: 9 }]);
    expect(result.checkpoints).toBe(1);
  });

  test("harness text is injected, attachments are kept aside, and other records are counted", async () => {
    const { result, events } = await (await workbench()).load([
      { type: "summary", summary: "A title", leafUuid: "elsewhere" },
      { type: "__proto__" },
      claude.user("u1", null, "Caveat", { isMeta: true }),
      claude.user("u2", "u1", "<command-name>/clear</command-name>"),
      claude.user("u3", "u2", [text("[Request interrupted by user]")]),
      claude.record("attachment", "x1", "u3", { attachment: { type: "todo_reminder" } }),
      claude.record("attachment", "x2", "x1", { attachment: { type: "queued_command", prompt: "also this" } }),
      claude.user("u4", "x2", "typed"),
      claude.user("u4", "x2", "typed"),
    ]);
    const origins = payloads(events, "user.message").map(({ origin, content }) => origin ?? content);
    expect(origins).toEqual(["injected", "injected", "injected", "also this", "typed"]);
    expect(payloads(events, "custom")).toEqual([{ name: "claude-code.attachment", data: { type: "todo_reminder" } }]);
    expect(Object.entries(result.skipped).join(" ")).toBe("summary,1 __proto__,1 duplicate record,1");
  });

  test("an inline sidechain becomes a child session that names the call that spawned it", async () => {
    const bench = await workbench();
    const { result, events } = await bench.load(LOGS["claude-code"]);
    expect(result.children).toEqual(["cc-1.agent-s1"]);
    const child = await bench.events("cc-1.agent-s1");
    expect(conversation(child)).toEqual(["help", "helping+helped"]);
    const spawnedBy = { session: events[0].session, call: { eventId: events[2].id, index: 1 } };
    expect(child[0].payload.spawnedBy).toEqual(spawnedBy);
    expect(result.events).toBe(events.length + child.length);
  });

  test("a subagent's file gets its own name, and its parent when that is in the store", async () => {
    const log = [claude.user("s1", null, "help", { isSidechain: true, agentId: "a7" })];
    const alone = await (await workbench()).load(log);
    expect(alone.result.session).toBe("cc-1.agent-a7");
    expect(alone.events[0].payload.spawnedBy).toBeUndefined();
    const { load } = await workbench();
    const { events: parent } = await load(LOGS["claude-code"]);
    const spawnedBy = { session: parent[0].session, call: { eventId: parent[2].id, index: 1 } };
    expect((await load(log)).events[0].payload.spawnedBy).toEqual(spawnedBy);
  });
});

describe("Codex", () => {
  test("a run of items is one reply, and what is repeated for display is only counted", async () => {
    const { result, events } = await (await workbench()).load([
      codex.meta({ instructions: "Be brief." }),
      codex.meta({ id: "the-parent" }),
      codex.say("developer", "rules"),
      codex.say("user", "<environment_context>here</environment_context>"),
      codex.record("turn_context", { model: "gpt-x" }),
      codex.record("event_msg", { type: "agent_message", message: "on it" }),
      codex.say("assistant", "on it"),
      codex.item({ type: "web_search_call", action: { query: "q" } }),
      codex.item({ type: "custom_tool_call", call_id: "c1", name: "patch", input: "*** Begin" }),
      codex.output("c1", [{ type: "input_text", text: "applied" }]),
      codex.item({ type: "ghost_snapshot" }),
    ]);
    expect(events.slice(1)).toMatchObject([
      { type: "session.configured", payload: { system: "Be brief." } },
      { type: "system.message" },
      { payload: { origin: "injected" } },
      { payload: { content: [{}, { type: "opaque" }, { freeform: true }], origin: { model: "gpt-x" } } },
      { payload: { call: { index: 0 }, name: "patch", content: [{ text: "applied" }] } },
    ]);
    expect(result).toMatchObject({ session: "cx-1", toolCalls: 1, toolResults: 1 });
    const kinds = ["session_meta", "turn_context", "event_msg/agent_message", "response_item/ghost_snapshot"];
    expect(Object.keys(result.skipped)).toEqual(kinds);
  });

  test.each([
    ["before", (n) => [codex.count(n), codex.call(`c${n}`), codex.output(`c${n}`, ""), codex.count(n)]],
    ["after", (n) => [codex.call(`c${n}`), codex.count(n), codex.output(`c${n}`, ""), codex.count(n)]],
    ["after the result of", (n) => [codex.call(`c${n}`), codex.output(`c${n}`, ""), codex.count(n)]],
  ])("a token count written %s its reply goes to that reply", async (_, step) => {
    const { events } = await (await workbench()).load([codex.meta(), ...step(10), ...step(20)]);
    expect(payloads(events, "model.responded").map(({ usage }) => usage.inputTokens)).toEqual([10, 20]);
  });

  test("an encrypted compaction keeps its state and the messages that it names", async () => {
    const state = { type: "compaction", encrypted_content: "opaque" };
    const replacement_history = [codex.say("user", "go").payload, state];
    const compacted = codex.record("compacted", { message: "", replacement_history });
    const { events } = await (await workbench()).load([...LOGS.codex, compacted]);
    const origin = { provider: "openai", api: "openai-responses" };
    expect(events.at(-1).payload).toMatchObject({ method: "native", state: { origin, items: [state] }, keep: [3] });
  });

  test("a readable compaction's summary is not repeated as a message", async () => {
    const replacement_history = ["go", "a cut message", "so far"].map((words) => codex.say("user", words).payload);
    const compacted = codex.record("compacted", { message: "so far", replacement_history });
    const { events } = await (await workbench()).load([...LOGS.codex, compacted]);
    expect(conversation(events)).toEqual(["summary: so far", "go", "a cut message"]);
  });

  test("a rollback rewinds whole turns", async () => {
    const turns = ["a", "b", "c"].flatMap((words) => [codex.say("user", words), codex.say("assistant", "ok")]);
    const rollback = codex.record("event_msg", { type: "thread_rolled_back", num_turns: 2 });
    const { events } = await (await workbench()).load([codex.meta(), ...turns, rollback, codex.say("user", "d")]);
    expect(conversation(events)).toEqual(["a", "ok", "d"]);
  });

  test("a subagent names the session that spawned it", async () => {
    const { load } = await workbench();
    const parent = await load(LOGS.codex);
    const source = { subagent: { thread_spawn: { parent_thread_id: "cx-1" } } };
    const { events } = await load([codex.meta({ id: "cx-2", source }), codex.say("user", "count")]);
    expect(events[0].payload.spawnedBy).toEqual({ session: parent.events[0].session });
  });
});
