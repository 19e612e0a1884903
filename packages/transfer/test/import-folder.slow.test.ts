import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { exported } from "../../../test/export/support.ts";
import { eventsOf, say, testStore } from "../../../test/support/harness.ts";
import { claude, codex, jsonl, LOGS, pi } from "./fixtures/transcripts.ts";

const chat = (content) => JSON.stringify([{ role: "user", content }]);

/** A store, and a folder of the given files. */
async function folderOf(files) {
  const { dir, ledger } = await testStore();
  const root = join(dir, "logs");
  const put = (name, data) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), Array.isArray(data) ? jsonl(data) : data);
  };
  for (const [name, data] of Object.entries(files)) put(name, data);
  const warnings = [];
  const run = async (options, folder = root) => {
    const result = await ledger.importFolder(folder, { onWarning: (each) => warnings.push(each), ...options });
    const by = (list, field) => list.map((each) => [relative(root, each.file), each[field]]);
    const { imported, ignored, failed } = result;
    return {
      sessions: by(imported, "session"),
      events: imported.map(({ events }) => events),
      ignored: Object.fromEntries(by(ignored, "message")),
      failed: Object.fromEntries(by(failed, "message")),
    };
  };
  const stored = async () => {
    const all = [];
    for await (const { id } of ledger.sessions()) all.push(id);
    return all.sort();
  };
  return { dir, root, ledger, put, run, warnings, stored };
}

const saying = (words) => expect.stringContaining(words);

test("a folder imports at any depth, and again only what is new", async () => {
  const other = await testStore();
  await say(await other.ledger.session("moved"), "hello");
  const { root, put, run } = await folderOf({
    "b/chat.json": chat("b"),
    "a/deep/chat.json.gz": gzipSync(chat("a")),
    "a/pi.jsonl": LOGS.pi,
    z: await exported(other.ledger, "moved"),
  });
  const seen = [];
  const first = await run({ onProgress: (done, total) => seen.push(done / total) });
  expect(first.sessions).toEqual([
    ["z", "moved"],
    ["a/pi.jsonl", "pi-1"],
    ["a/deep/chat.json.gz", "a/deep/chat"],
    ["b/chat.json", "b/chat"],
  ]);
  expect([seen, seen.at(-1)]).toEqual([seen.toSorted((a, b) => a - b), 1]);
  appendFileSync(join(root, "a/pi.jsonl"), jsonl([pi.user("four", "h", "g")]));
  put("c.json", chat("c"));
  expect((await run()).events).toEqual([2, 0, 1, 0, 0]);
});

test("a parent is imported before its subagents, however their files are named", async () => {
  const rollout = (id, parent_thread_id) => [
    codex.meta({ id, source: { subagent: { thread_spawn: { parent_thread_id } } } }),
    codex.say("user", id),
  ];
  const { ledger, run, warnings } = await folderOf({
    "1": rollout("grandchild", "child"),
    "2": rollout("child", "root"),
    "3": rollout("root"),
    "4": rollout("hen", "egg"),
    "5": rollout("egg", "hen"),
    "agent-x.jsonl": `${jsonl([claude.user("s1", null, "help", { isSidechain: true, agentId: "x" })])}{"ty`,
    "cc-1.jsonl": [claude.user("u1", null, "go")],
  });
  const order = (await run()).sessions.map(([, session]) => session);
  expect(order).toEqual(["root", "cc-1", "child", "grandchild", "egg", "hen", "cc-1.agent-x"]);
  const started = async (id) => (await eventsOf(await ledger.session(id), "session.started"))[0];
  for (const [child, parent] of Object.entries({ grandchild: "child", child: "root", "cc-1.agent-x": "cc-1" }))
    expect((await started(child)).payload.spawnedBy.session).toBe((await started(parent)).session);
  expect(warnings).toEqual([saying("incomplete record")]);
});

test("a damaged file stores nothing and stops no other, and other files are passed over", async () => {
  const { run, stored } = await folderOf({
    "1-damaged.jsonl": jsonl(LOGS.pi).replace('"dead end"', "oops"),
    "2-empty.jsonl": "",
    "3-titles.jsonl": [{ type: "summary", summary: "A title", leafUuid: "u" }],
    "4-notes.md": '# Notes\n\n```json\n{"role": "user", "content": "hi"}\n```\n',
    "5-picture.png": Buffer.from("89504e470d0a1a0a0000", "hex"),
    "6.jsonl": LOGS.codex,
    "node_modules/chat.json": chat("no"),
  });
  const { ignored, failed } = await run();
  expect(failed).toEqual({ "1-damaged.jsonl": saying("line 5") });
  expect(ignored).toEqual({
    "2-empty.jsonl": saying("is empty"),
    "3-titles.jsonl": saying("holds no messages"),
    "4-notes.md": saying("does not start as JSON"),
    "5-picture.png": saying("known format"),
    node_modules: saying("is not searched"),
  });
  expect(await stored()).toEqual(["cx-1"]);
  expect((await run({ from: "pi", salvage: true })).ignored["6.jsonl"]).toContain("codex, not pi");
  expect(await stored()).toEqual(["cx-1", "pi-1"]);
});

test("files that share an id and differ are both kept, whichever comes first", async () => {
  const log = (...words) => [pi.header, ...words.map((each) => pi.user(each))];
  const { put, run, warnings, stored } = await folderOf({ b: log("one", "two"), c: log("other"), d: log("one") });
  expect(Object.fromEntries((await run()).sessions)).toEqual({ b: "pi-1", c: "c", d: "pi-1" });
  expect(warnings).toEqual([expect.stringMatching(/\/c" differs from .*\/b", which has the session "pi-1"/)]);
  put("a", log("a third"));
  expect(await run()).toMatchObject({ events: [0, 0, 2, 0], failed: {} });
  expect(await stored()).toEqual(["a", "c", "pi-1"]);
});

test("a file that differs from a session of no other file fails", async () => {
  const { ledger, run, stored } = await folderOf({ "chat.json": chat("theirs") });
  await say(await ledger.session("chat"), "ours");
  expect((await run()).failed).toEqual({ "chat.json": saying("does not continue the existing session") });
  expect(await stored()).toEqual(["chat"]);
});

test("links are followed once, and neither a pipe nor the store's own files are opened", async () => {
  const { dir, root, run } = await folderOf({ "real/chat.json": chat("in"), "../outside/chat.json": chat("out") });
  const links = { alias: "real", broken: "absent", db: "../ledger.db", loop: "loop", out: "../outside", up: ".." };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  symlinkSync(".", join(dir, "outside/again"));
  execFileSync("mkfifo", [join(root, "pipe")]);
  const { sessions, ignored, failed } = await run();
  expect([sessions.map(([, session]) => session), failed]).toEqual([["out/chat", "real/chat"], {}]);
  expect(Object.keys(ignored)).toEqual(["alias", "broken", "loop", "pipe", "up", "out/again"]);
  expect(Object.keys((await run({}, dir)).ignored).filter((name) => name.includes("db"))).toEqual([]);
});

test("what is wrong with the call or the store is thrown, and not laid on a file", async () => {
  const { root, ledger, run } = await folderOf({ "chat.json": chat("hi") });
  await expect(run({ session: "s" })).rejects.toThrow("each file has its own session");
  await expect(run({ from: "yaml" })).rejects.toThrow("not a transcript format");
  await expect(run({}, join(root, "absent"))).rejects.toThrow("does not exist");
  await expect(run({}, join(root, "chat.json"))).rejects.toThrow("not a folder");
  await ledger.close();
  await expect(run()).rejects.toMatchObject({ code: "closed" });
});
