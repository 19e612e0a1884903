import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { said } from "../adapters/caller.ts";
import { eventsOf, png, testStore, validBodies } from "../support/harness.ts";
import { agent, boundary, calling, copied, image, observing, system, trajectory, user, working } from "./fixtures.ts";
import { expectLines, roundTrip, text, trajectoryOf, writeIn } from "./support.ts";

/** A store, with `files` in one folder beside it. */
async function world(files = {}) {
  const store = await testStore();
  const { ledger } = store;
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  for (const [name, data] of Object.entries(files)) writeIn(store, name, data);
  const session = (id = "run") => ledger.session(id, { create: false });
  return {
    ...{ store, ledger, warnings, session, onWarning, folder: join(store.dir, "files") },
    load: (data, { name = "trajectory.json", ...options } = {}) =>
      ledger.import(writeIn(store, name, data), { onWarning, ...options }),
    payloads: async (type, id?) => (await eventsOf(await session(id), type)).map(({ payload }) => payload),
    said: async (id?) => said(await session(id)),
    context: async () => (await (await session()).render("openai-chat")).messages.map(({ content }) => content),
  };
}

const hello = [user("Hi."), agent("Hello.")];
const delegating = (ref) => working("t", "Found.", { subagent_trajectory_ref: [ref] });

describe("steps", () => {
  test("become the prompt, the tools, the messages, the calls, the results and the usage", async () => {
    const w = await world();
    const ls = { name: "ls", description: "Lists.", parameters: { type: "object" } };
    const metrics = { prompt_tokens: 90, completion_tokens: 7, cached_tokens: 40 };
    const steps = [
      system("Be brief."),
      user("Go.", { timestamp: "2026-01-02T03:04:05.5" }),
      agent("Looking.", {
        reasoning_content: "Two folders.",
        tool_calls: [calling("a", "ls", { path: "a" }), calling("b", "ls", { path: "b" })],
        ...observing(
          { source_call_id: "b", content: "no b", extra: { is_error: true } },
          { source_call_id: "a", content: "x" },
        ),
        metrics: { ...metrics, extra: { cache_creation_input_tokens: 30 } },
      }),
      system("Time is short."),
      agent("Done.", { model_name: "o3" }),
    ];
    const tool_definitions = [{ type: "function", function: ls }];
    const result = await w.load(trajectory(steps, { agent: { ...trajectory([]).agent, tool_definitions } }));
    expect(result).toMatchObject({ session: "run", format: "atif", toolCalls: 2, toolResults: 2, skipped: {} });
    expect(await w.payloads("session.configured")).toEqual([{ tools: [ls] }, { system: "Be brief." }]);
    expect(await eventsOf(await w.session(), "user.message")).toMatchObject([
      { imported: true, sourceTime: Date.UTC(2026, 0, 2, 3, 4, 5, 500) },
    ]);
    expect(await w.payloads("model.responded")).toMatchObject([
      {
        content: [
          { type: "reasoning", text: "Two folders." },
          text("Looking."),
          { id: "a" },
          { arguments: '{"path":"b"}' },
        ],
        usage: { inputTokens: 90, outputTokens: 7, cacheReadTokens: 40, cacheWriteTokens: 30 },
        origin: { model: "gpt-4o" },
      },
      { origin: { model: "o3" } },
    ]);
    expect(await w.payloads("tool.finished")).toMatchObject([
      { call: { index: 1 }, outcome: "error", content: "no b", name: "ls" },
      { call: { index: 0 }, outcome: "ok", content: "x" },
    ]);
    expect(await w.payloads("system.message")).toEqual([{ content: "Time is short." }]);
    await validBodies(await w.session());
    await roundTrip(w.ledger, "run");
  });

  test("keep every field that no event has a place for, and an export gives ATIF's own back", async () => {
    const w = await world();
    const metrics = { prompt_tokens: 5, completion_tokens: 2, cost_usd: 0.5, logprobs: [-0.25], extra: { beams: 3 } };
    const step = agent("", {
      reasoning_effort: "high",
      llm_call_count: 2,
      later_field: "from a newer version",
      extra: { reward: 1 },
      metrics,
      tool_calls: [{ ...calling("a"), extra: { timeout: 9 } }],
      ...observing({ source_call_id: "a", content: "x", extra: { score: 0.75 } }),
    });
    const root = { schema_version: "ATIF-v1.9", notes: "A note.", final_metrics: { total_steps: 2 } };
    await w.load(trajectory([user("Go."), step], root));
    const stored = JSON.stringify((await eventsOf(await w.session())).map(({ payload }) => payload));
    for (const words of ["from a newer version", "A note.", '"total_steps":2', "tester"])
      expect(stored).toContain(words);
    const { trajectory: written } = await trajectoryOf(w.ledger, "run");
    const { later_field: _, ...known } = step;
    expect(written).toMatchObject({ agent: { name: "tester", version: "2.0" }, steps: [{}, known] });
    expect(written.final_metrics.total_cost_usd).toBe(0.5);
  });

  test("may use tools in a provider's own form, and one that is no function is counted", async () => {
    const w = await world();
    const tool_definitions = [{ name: "ls", input_schema: { type: "object" } }, { type: "web_search" }];
    const { skipped } = await w.load(trajectory(hello, { agent: { name: "a", version: "1", tool_definitions } }));
    expect(await w.payloads("session.configured")).toEqual([
      { tools: [{ name: "ls", parameters: { type: "object" } }] },
    ]);
    expect(skipped).toEqual({ "tool definition": 1 });
    expect(JSON.stringify(await w.payloads("custom"))).toContain("web_search");
  });

  test("keep the digits of their arguments", async () => {
    const w = await world();
    const file = JSON.stringify(trajectory([user("Go."), agent("", { tool_calls: [calling("a", "ls", { id: 0 })] })]));
    await w.load(file.replace('"id":0', '"id":9007199254740993,"ratio":1.0'));
    expect(await w.said()).toEqual(["Go.", '{"id":9007199254740993,"ratio":1.0}']);
    expect((await trajectoryOf(w.ledger, "run")).json).toContain('{"id":9007199254740993,"ratio":1.0}');
  });

  test("may have nulls, sorted keys, no version, and a gzip around them", async () => {
    const w = await world();
    const empty = { tool_calls: null, observation: null, metrics: null, extra: null, model_name: null };
    const { steps, agent: author } = trajectory([user("Hi.", empty), agent("Hello.", empty)]);
    await w.load(gzipSync(JSON.stringify({ steps, agent: author, notes: null })), { name: "run.json.gz" });
    expect(await w.said()).toEqual(["Hi.", "Hello."]);
    expect(await w.payloads("custom")).toEqual([{ name: "atif.trajectory", data: { agent: author } }]);
  });

  test("give output that names no call to the model all the same", async () => {
    const w = await world();
    const steps = [
      user("Go."),
      agent("$ ls", observing({ content: "a.txt" })),
      agent("", { tool_calls: [calling("a")], ...observing({ content: "b.txt" }) }),
      system("", observing({ content: "The sandbox was reset." })),
      agent("Done."),
    ];
    await w.load(trajectory(steps));
    expect(await w.payloads("tool.finished")).toMatchObject([{ call: null }, { call: { index: 0 } }]);
    const lines = ["user: Go.", "assistant: $ ls", "user: a.txt", "call: ls {}", "tool: b.txt"];
    await expectLines(w.ledger, [...lines, "user: The sandbox was reset.", "assistant: Done."], "run");
    await roundTrip(w.ledger, "run");
  });

  test("are added to when the file has grown, and refused when it differs", async () => {
    const w = await world();
    const open = agent("", { tool_calls: [calling("a")] });
    await w.load(trajectory([user("Go."), open], { final_metrics: { total_steps: 2 } }));
    const grown = trajectory([user("Go."), working("a", "x"), agent("Done.")], { final_metrics: { total_steps: 3 } });
    expect(await w.load(grown)).toMatchObject({ events: 2 });
    expect(await w.said()).toEqual(["Go.", "{}", "x", "Done."]);
    await expect(w.load(trajectory(hello))).rejects.toMatchObject({ code: "session_exists" });
  });
});

describe("a compaction", () => {
  const work = [system("Be brief."), user("Go."), working("a", "first"), working("b", "second")];

  test("is a checkpoint that keeps the steps which were copied across it, and stores none twice", async () => {
    const w = await world();
    const copies = [work[0], work[1], work[3]].map(copied);
    const result = await w.load(
      trajectory([...work, boundary({ content: "So far: one." }), ...copies, agent("Done.")]),
    );
    expect(result).toMatchObject({ checkpoints: 1, toolCalls: 2, skipped: { "copied step": 3 } });
    expect(await w.said()).toEqual(["Go.", "{}", "first", "{}", "second", "Done."]);
    const context = JSON.stringify(await w.context());
    expect(context).toMatch(/Be brief\..*So far: one\..*Go\..*second.*Done\./);
    expect(context).not.toContain("first");
    const { copy } = await roundTrip(w.ledger, "run");
    expect(await (await copy.session("run")).checkpoints()).toHaveLength(1);
  });

  test.each([
    ["a boundary", [boundary()], "trajectory.json", "trajectory.cont-1.json"],
    ["no boundary, as before version 1.7", [], "trajectory.json", "trajectory.cont-1.json"],
    ["files that were given a prefix", [boundary()], "x.trajectory.json", "x.trajectory.cont-1.json"],
  ])("goes on in a continuation file, with %s", async (_, end, name, next) => {
    const rest = trajectory([copied(user("Go.")), copied(user("Handoff: two done.")), agent("Done.")]);
    const w = await world({ [next]: rest });
    await w.load(trajectory([...work, ...end], { continued_trajectory_ref: "trajectory.cont-1.json" }), { name });
    expect(w.warnings).toEqual([]);
    const context = JSON.stringify(await w.context());
    expect(context).toMatch(/Go\..*Handoff: two done\..*Done\./);
    expect(context).not.toContain("second");
    const calls = ["call: ls {}", "tool: first", "call: ls {}", "tool: second"];
    await expectLines(w.ledger, ["user: Go.", ...calls, "assistant: Done."], "run");
    await roundTrip(w.ledger, "run");
  });
});

describe("subagents", () => {
  test("become sessions under the calls that started them, embedded or in files, at any depth", async () => {
    const inner = trajectory([user("Deeper."), agent("Deepest.")], { session_id: "old" });
    const w = await world({ "more/inner.json": inner });
    const helper = trajectory([user("Find."), delegating({ session_id: "old", trajectory_path: "more/inner.json" })], {
      trajectory_id: "helper",
    });
    const unnamed = trajectory(hello, { trajectory_id: "side/1" });
    const steps = [user("Go."), delegating({ trajectory_id: "helper" })];
    const { children } = await w.load(trajectory(steps, { subagent_trajectories: [unnamed, helper] }));
    expect(children).toEqual(["run.agent-helper", "run.agent-helper.agent-old", "run.agent-side_1"]);
    expect(await w.said(children[1])).toEqual(["Deeper.", "Deepest."]);
    for (const [child, parent] of [
      [children[0], "run"],
      [children[1], children[0]],
    ]) {
      const [answer] = await eventsOf(await w.session(parent), "model.responded");
      expect(await w.payloads("session.started", child)).toMatchObject([
        { spawnedBy: { session: answer.session, call: { eventId: answer.id, index: 0 } } },
      ]);
    }
    expect((await roundTrip(w.ledger, "run")).result.children.toSorted()).toEqual(children);
  });

  test("that are missing are named in a warning, and their references are kept", async () => {
    const w = await world({ "other.json": { not: "a trajectory" } });
    const refs = [{ trajectory_id: "lost" }, { trajectory_path: "gone.json" }, { trajectory_path: "other.json" }];
    const result = await w.load(trajectory([user("Go."), ...refs.map(delegating)]));
    expect(result).toMatchObject({ children: [], skipped: { "reference/subagent": 3 } });
    expect(w.warnings.join()).toMatch(
      /"lost", but it is not in the file.*"gone.json", but it does not exist.*not ATIF/,
    );
    expect(JSON.stringify(await w.payloads("custom"))).toContain("gone.json");
  });
});

describe("a reference", () => {
  const picture = png(3, 2).data;

  test("to media is read from the folder or from a data URL, and a web address stays a link", async () => {
    const w = await world({ "images/a.png": picture, "q.mp3": Buffer.from("sound") });
    const sound = { type: "audio", source: { media_type: "audio/mp3", path: "q.mp3", duration_sec: 3.5 } };
    const paths = [
      "images/a.png",
      join(w.folder, "images/a.png"),
      `data:image/png;base64,${picture.toString("base64")}`,
    ];
    await w.load(trajectory([user([...paths.map(image), sound, image("https://example.invalid/b.png")])]));
    const stored = { type: "media", mediaType: "image/png", width: 3, height: 2 };
    const link = { type: "url", url: "https://example.invalid/b.png" };
    expect(await w.payloads("user.message")).toMatchObject([
      { content: [stored, stored, stored, { mediaType: "audio/mpeg", bytes: 5 }, link] },
    ]);
    expect(w.warnings).toEqual([]);
    expect(JSON.stringify(await w.payloads("custom"))).toContain('"duration_sec":3.5');
  });

  test.each([
    ["a path that climbs out", () => "../secret.json", "outside the trajectory's folder"],
    ["an absolute path", (folder) => join(folder, "secret.json"), "outside the trajectory's folder"],
    ["a folder whose name starts the same", () => "../run2/secret.json", "outside the trajectory's folder"],
    ["a link", () => "link.json", "outside the trajectory's folder"],
    ["a linked folder", () => "up/secret.json", "outside the trajectory's folder"],
    ["a hidden file", () => ".private/secret.json", "it is hidden"],
    ["a store's file", () => "ledger.db", "it belongs to a store"],
    ["a folder", () => ".", "not a regular file"],
    ["a file URL", (folder) => `file://${folder}/secret.json`, "fetches no URL"],
    ["a bucket", () => "s3://bucket.invalid/secret.json", "fetches no URL"],
  ])("is not followed through %s", async (_, pathIn, problem) => {
    const secret = trajectory([user("THE SECRET")]);
    const names = ["secret.json", "run2/secret.json", "run/.private/secret.json", "run/ledger.db"];
    const w = await world(Object.fromEntries(names.map((name) => [name, secret])));
    symlinkSync("../secret.json", join(w.folder, "run/link.json"));
    symlinkSync("..", join(w.folder, "run/up"));
    const path = pathIn(w.folder);
    const steps = [user([image(path)]), delegating({ trajectory_path: path })];
    const result = await w.load(trajectory(steps, { continued_trajectory_ref: path }), { name: "run/t.json" });
    expect(result.children).toEqual([]);
    expect(result.skipped).toEqual({ "reference/media": 1, "reference/subagent": 1, "reference/continuation": 1 });
    expect(w.warnings).toEqual(Array(3).fill(expect.stringContaining(problem)));
    expect(await w.payloads("user.message")).toEqual([
      { content: [{ type: "url", url: path, mediaType: "image/png" }] },
    ]);
  });

  test("from a stream has no folder to lead into", async () => {
    const w = await world();
    const bytes = Buffer.from(JSON.stringify(trajectory([user([image("package.json")])])));
    await w.ledger.import(Readable.from([bytes]), { onWarning: w.onWarning });
    expect(w.warnings).toEqual([expect.stringContaining("a stream has no folder")]);
    expect(await w.payloads("user.message")).toMatchObject([{ content: [{ type: "url" }] }]);
  });

  test.each(["trajectory.json", "next.json"])("that leads back to %s ends there", async (back) => {
    const w = await world({ "next.json": trajectory([user("More.")], { continued_trajectory_ref: back }) });
    await w.load(trajectory(hello, { continued_trajectory_ref: "next.json" }));
    expect(await w.said()).toEqual(["Hi.", "Hello.", "More."]);
    expect(w.warnings).toHaveLength(1);
  });

  test("keeps a folder's import from storing its file a second time", async () => {
    const steps = [user([image("images/a.png")]), delegating({ trajectory_path: "a-helper.json" })];
    const w = await world({
      "a-helper.json": trajectory(hello, { session_id: "helper" }),
      "images/a.png": picture,
      "trajectory.cont-1.json": trajectory([agent("Done.")]),
      "trajectory.json": trajectory(steps, { continued_trajectory_ref: "trajectory.cont-1.json" }),
      "unrelated.json": trajectory(hello, { session_id: "other" }),
    });
    const imported = [{ session: "run", children: ["run.agent-a-helper"] }, { session: "other" }];
    expect(await w.ledger.importFolder(w.folder)).toMatchObject({ imported, ignored: [], failed: [] });
    expect(await w.ledger.importFolder(w.folder)).toMatchObject({ imported: [{ events: 0 }, { events: 0 }] });
  });

  test("is imported once, too, where two runs in a folder have one id", async () => {
    const files = ["a", "b"].flatMap((run) => [
      [`${run}/helper.json`, trajectory(hello, { session_id: `helper-${run}` })],
      [`${run}/trajectory.json`, trajectory([user(run), delegating({ trajectory_path: "helper.json" })])],
    ]);
    const w = await world(Object.fromEntries(files));
    const { imported } = await w.ledger.importFolder(w.folder);
    expect(imported.map(({ children }) => children)).toEqual([
      ["run.agent-helper"],
      ["b/trajectory.json.agent-helper"],
    ]);
  });
});

test("an answer that was copied from another trajectory is not counted as a request", async () => {
  const w = await world();
  const own = agent("Again.", { metrics: { prompt_tokens: 5, completion_tokens: 2 } });
  await w.load(trajectory([...hello.map((step) => ({ ...step, is_copied_context: true })), user("More."), own]));
  const { cost } = await (await w.session()).status();
  expect(cost.total).toMatchObject({ requests: 1, withoutUsage: 0 });
});

describe("damage", () => {
  test.each([
    [{ source: "robot", message: "x" }, 'steps[1].source: "robot" is not a source'],
    [user(7), "steps[1].message: a string or an array"],
    [user([{ type: "video" }]), "steps[1].message[0].type: text, image or audio"],
    [user([{ ...image("a.png"), type: "audio" }]), "steps[1].message[0].source.media_type: an audio type"],
    [agent("", { tool_calls: [{ tool_call_id: "a" }] }), "steps[1].tool_calls[0].function_name"],
    [agent("", { observation: { results: "x" } }), "steps[1].observation.results: an array"],
    [agent("", { metrics: { prompt_tokens: "many" } }), "steps[1].metrics.prompt_tokens: a number"],
    [agent("", { metrics: { prompt_tokens: -5 } }), 'steps[1].metrics.prompt_tokens: "-5" is not a count'],
    [agent("", { metrics: { completion_tokens: 1.5 } }), 'steps[1].metrics.completion_tokens: "1.5" is not a count'],
    [agent("", { metrics: { prompt_tokens: 5, cached_tokens: -1 } }), 'steps[1].metrics.cached_tokens: "-1" is not'],
  ])("to a step is refused by its line and field, or salvaged: %#", async (bad, problem) => {
    const w = await world();
    const file = trajectory([hello[0], bad, hello[1]]);
    await expect(w.load(file)).rejects.toMatchObject({
      code: "invalid_transcript",
      message: expect.stringContaining(`at line 15: ${problem}`),
    });
    await expect(w.session()).rejects.toMatchObject({ code: "session_not_found" });
    expect(await w.load(file, { salvage: true })).toMatchObject({ skipped: { "damaged record": 1 } });
    expect(await w.said()).toEqual(["Hi.", "Hello."]);
  });

  test("in another file names that file", async () => {
    const w = await world({ "next.json": trajectory([{ source: "robot" }]) });
    await expect(w.load(trajectory(hello, { continued_trajectory_ref: "next.json" }))).rejects.toThrow(
      'in its continuation "next.json" at line 10, steps[0].source',
    );
  });

  test("that cuts the file off leaves its whole steps to salvage", async () => {
    const w = await world();
    const cut = JSON.stringify(trajectory([...hello, user("Lost.")]), null, 2).slice(0, -20);
    await expect(w.load(cut)).rejects.toThrow("ends before its JSON is closed");
    await w.load(cut, { salvage: true });
    expect(await w.said()).toEqual(["Hi.", "Hello."]);
  });

  test.each([
    [trajectory(hello, { schema_version: "ATIF-v2.0" }), {}, '"ATIF-v2.0" is not known here'],
    [trajectory([]), {}, "steps: an array of one step or more is required"],
    [trajectory(hello), { from: "codex" }, "is in the format atif, not codex"],
    [[{ role: "user", content: "Hi." }], { from: "atif" }, "is in the format openai-chat, not atif"],
    [{ name: "a workflow", steps: [{ run: "make" }] }, {}, "holds no messages in a known format"],
  ])("to the whole is refused with its cause: %#", async (file, options, problem) => {
    await expect((await world()).load(file, options)).rejects.toThrow(problem);
  });
});
