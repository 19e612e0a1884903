import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { dropProjections, open, say, scratch, sql, storeWith } from "../ledger/support.ts";
import { CLI, cli, cliJson, cliText } from "../support/cli.ts";

const result = (n) => `line of file ${n}, with é and 😀\n`.repeat(400);
const TRANSCRIPT = JSON.stringify([
  { role: "user", content: "Read the files" },
  ...Array.from({ length: 12 }, (_, n) => [
    {
      role: "assistant",
      content: `Thinking about file ${n}. `.repeat(60),
      tool_calls: [{ id: `c${n}`, type: "function", function: { name: "cat", arguments: `{"path":"${n}.txt"}` } }],
    },
    { role: "tool", tool_call_id: `c${n}`, content: result(n) },
  ]).flat(),
]);
const jsonLines = (output) =>
  output
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

function imported() {
  const store = scratch();
  const { stdout } = cli(store, ["import", "-", "--session", "s", "--json"], TRANSCRIPT);
  return { store, summary: JSON.parse(stdout) };
}

it("imports, lists, logs and reads back, in JSON and for people", () => {
  const { store, summary } = imported();
  expect(summary).toMatchObject({
    session: "s",
    events: expect.any(Number),
    toolCalls: 12,
    toolResults: 12,
    checkpoints: 0,
    skipped: {},
  });
  const file = join(scratch(), "chat.json");
  writeFileSync(file, TRANSCRIPT);
  expect(cliText(store, "import", file, "--session", "s")).toContain("already holds all");

  const events = jsonLines(cliText(store, "log", "s", "--json"));
  for (const [at, event] of events.entries()) {
    expect(event).toMatchObject({
      id: expect.any(String),
      seq: at + 1,
      type: expect.any(String),
      time: expect.any(Number),
      hash: expect.any(String),
      payload: expect.any(Object),
    });
  }
  expect(cliText(store, "log", "s", "--type", "tool.finished").trimEnd().split("\n")).toHaveLength(12);
  expect(cliJson(store, "sessions")).toMatchObject([{ id: "s", events: events.length }]);
  expect(cliText(store, "sessions")).toMatch(new RegExp(`^s +${events.length} `, "m"));

  const ref = `ledger://archive/${events.find(({ type }) => type === "tool.finished").id}`;
  const page = cliJson(store, "read", "s", ref, "--max-bytes", "1000");
  expect(page.text + cliText(store, "read", "s", page.next, "--all")).toBe(result(0));
});

it("fits a window, and prints the same context after a rebuild without recording anything", () => {
  const { store } = imported();
  const whole = cliText(store, "context", "s", "--to", "openai-chat");
  const [{ seq }] = sql(store, "SELECT max(seq) AS seq FROM events");
  const fit = cliJson(store, "fit", "s", "--window", "16000");
  expect(fit.tokensBefore).toBeGreaterThan(16000);
  expect(fit.tokensAfter).toBeLessThan(16000);
  expect(fit.actions).not.toEqual([]);
  expect(cliText(store, "fit", "s")).toContain("fits as it is");

  const rows = sql(store, "SELECT hash FROM events");
  const fitted = cliText(store, "context", "s", "--to", "openai-chat");
  expect(fitted.length).toBeLessThan(whole.length / 2);
  expect(cliJson(store, "rebuild")).toMatchObject({ ok: true, findings: [] });
  expect(cliText(store, "context", "s", "--to", "openai-chat", "--json")).toBe(fitted);
  expect(cliText(store, "context", "s", "--to", "openai-chat", "--at", `${seq}`)).toBe(whole);
  expect(cliText(store, "verify")).toContain(`Verified s: ${rows.length} events`);
  expect(sql(store, "SELECT hash FROM events")).toEqual(rows);
});

it("compacts, lists the checkpoint and forks before it", () => {
  const { store } = imported();
  expect(cliText(store, "compact", "s", "--dry-run")).toContain("would cover");
  const { id, seq, throughSeq, tokensBefore, tokensAfter } = cliJson(store, "compact", "s");
  expect(cliJson(store, "checkpoints", "s")).toMatchObject([
    { id, reason: "manual", method: "model-free", throughSeq, tokensBefore, tokensAfter },
  ]);
  expect(cliText(store, "checkpoints", "s")).toContain(id);
  expect(cliJson(store, "fork", "s", "f", "--before-checkpoint", id)).toMatchObject({
    session: "f",
    forkedFrom: { session: "s", seq: seq - 1 },
  });
  expect(cliText(store, "fork", "f", "g", "--at", "2")).toBe("Session g continues f from seq 2.\n");
});

it("exits 1 when the context cannot fit, and fits once the window is larger", async () => {
  const store = await storeWith([say("word ".repeat(500))]);
  expect(cli(store, ["fit", "s", "--window", "50"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("[context_too_large]"),
  });
  expect(cliText(store, "fit", "s", "--window", "8000")).toContain("fits");
});

it("exits 1 on damage, naming the seq, after printing the events before it", async () => {
  const store = await storeWith([say("a"), say("b"), say("c")]);
  sql(store, "DELETE FROM events WHERE seq = 3");
  const verified = cli(store, ["verify", "--json"]);
  expect(verified.status).toBe(1);
  expect(JSON.parse(verified.stdout)).toMatchObject({ ok: false, findings: [{ session: "s", seq: 3 }] });
  const logged = cli(store, ["log", "s", "--json"]);
  expect(logged).toMatchObject({ status: 1, stderr: expect.stringContaining('"s" is damaged at seq 3') });
  expect(jsonLines(logged.stdout)).toHaveLength(2);
});

it("imports a folder, creates no store until a file is sound, and exits 2 if one is not", () => {
  const folder = scratch();
  const store = join(folder, "store");
  writeFileSync(join(folder, "notes.txt"), "Nothing here.");
  expect(cli(store, ["import", folder])).toMatchObject({ status: 2, stderr: expect.stringContaining("no transcript") });
  expect(readdirSync(folder)).toEqual(["notes.txt"]);
  writeFileSync(join(folder, "chat.json"), TRANSCRIPT);
  expect(cliText(store, "import", folder)).toContain("Added 26 events from 1 file; 1 ignored.");
  writeFileSync(join(folder, "bad.json"), TRANSCRIPT.slice(0, -100));
  const { status, stdout } = cli(store, ["import", folder, "--json"]);
  expect({ status, ...JSON.parse(stdout) }).toMatchObject({
    status: 2,
    imported: [{ file: join(folder, "chat.json"), session: "chat", events: 0, toolCalls: 12 }],
    ignored: [{ file: join(folder, "notes.txt") }],
    failed: [
      { file: join(folder, "bad.json"), code: "invalid_transcript", message: expect.stringContaining("line 1") },
    ],
  });
});

it("exits 1 for a cut export in a folder, as it does for one alone", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "cut.jsonl"), cliText(await storeWith([say("a")]), "export", "s").replace(/.*\n$/, ""));
  writeFileSync(join(folder, "torn.json"), TRANSCRIPT.slice(0, -100));
  expect(cli(scratch(), ["import", folder])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/\[export_damaged\].*\[invalid_transcript\]/s),
  });
});

it("names the store in the command that takes a decision back, and takes --type more than once", async () => {
  const store = await storeWith([say("a")]);
  expect(cliText(store, "pin", "s", "2")).toContain(`runledger undo s 3 --store ${store}\n`);
  const listed = cliText(store, "log", "s", "--json", "--type", "user.message", "--type", "context.pinned,custom");
  expect(jsonLines(listed).map(({ seq }) => seq)).toEqual([2, 3]);
});

it("exits 1 on a lost tail until it is rebuilt", async () => {
  const store = await storeWith([say("a")], [say("b")]);
  sql(store, "DELETE FROM events WHERE seq = 3");
  expect(cli(store, ["log", "s"])).toMatchObject({ status: 1, stderr: expect.stringContaining("[ledger_regressed]") });
  expect(cliText(store, "rebuild", "s")).toContain("Rebuilt s: 2 events");
});

it.each([
  [["sessions"], "store_not_found"],
  [["rebuild"], "store_not_found"],
  [["import", "-"], "invalid_transcript"],
  [["context", "s"], "--to"],
  [["fit", "s", "--window", "1e3"], "whole number"],
  [["export", "s", "--redact", "hook.mjs"], "use --redacted"],
  [["serve", "--port", "0", "--allow-origin", "app.example"], "--allow-origin takes"],
  [["verify", CLI], "verify --file"],
  [["log", "s", "--from", "9", "--to", "3"], "--from must not"],
  [["fit", "s", "--summariser-api", "gemini"], "needs both"],
  [["sesions"], "Did you mean sessions"],
])("exits 2 for %j, and creates no store", (args, message) => {
  const folder = scratch();
  expect(cli(join(folder, "none"), args, "not a transcript")).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(folder)).toEqual([]);
});

it.each([[["fit", "x", "--window", "9000"]], [["verify", "x"]], [["fork", "x", "y"]]])(
  "exits 2 for %j on an unknown session, and creates nothing",
  async (args) => {
    const store = await storeWith();
    dropProjections(store);
    expect(cli(store, args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining("[session_not_found]") });
    expect(readdirSync(store)).toEqual(["ledger.db"]);
    expect(sql(store, "SELECT name FROM sessions")).toEqual([{ name: "s" }]);
  },
);

it("spells out terminal escapes in text, names and errors", async () => {
  const store = scratch();
  const escapes = "\x1b[2J\x9b1m\u202e\x07";
  const ledger = await open(store);
  await (await ledger.session(escapes)).append([say(escapes)]);
  for (const args of [["sessions"], ["log", escapes], ["log", `${escapes}?`], [escapes]]) {
    const { stdout, stderr } = cli(store, args);
    expect(stdout + stderr).toContain("\\u001b[2J\\u009b1m\\u202e\\u0007");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
});

it("ends quietly when its reader closes the pipe", async () => {
  const store = await storeWith(Array(200).fill(say("x".repeat(10_000))));
  const child = spawn(process.execPath, [CLI, "log", "s", "--json", "--store", store]);
  child.stdout.once("data", () => child.stdout.destroy());
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
});

it("imports a tool's credential as a placeholder, and still prints the context", () => {
  const store = scratch();
  const tool = { type: "mcp", server_label: "a", authorization: "FAKE-TOKEN", headers: { "X-Key": "FAKE-HEADER" } };
  const load = () =>
    cli(store, ["import", "-", "--session", "s", "--json"], JSON.stringify({ tools: [tool], input: "hi" }));
  expect([load(), load()].map(({ stdout }) => JSON.parse(stdout).events)).toEqual([3, 0]);
  expect(cliText(store, "export", "s")).not.toContain("FAKE-");
  expect(cliJson(store, "context", "s", "--to", "openai-responses").tools).toContainEqual(
    expect.objectContaining({ server_label: "a", authorization: expect.stringContaining("[credential ") }),
  );
});

it("fits for the window of the model that is named", () => {
  const { store } = imported();
  expect(cliJson(store, "fit", "s", "--model", "gpt-4o").actions).toEqual([]);
  const { tokensAfter } = cliJson(store, "fit", "s", "--model", "gpt-4");
  expect(tokensAfter).toBeLessThan(cliJson(store, "status", "s", "--model", "gpt-4").window);
});
