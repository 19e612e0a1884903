import { spawnSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, cli } from "../support/cli.ts";
import { answer, call, png, say, testSession } from "../support/harness.ts";
import { atifViolations } from "./atif-rules.ts";
import { conversationOf, text } from "./support.ts";

const KEY = `AKIA${"QWERTY12".repeat(2)}`;

async function recorded() {
  const { store, session } = await testSession();
  await say(session, [text(`Use ${KEY}.`), png(2, 2)]);
  await answer(session, [text("Trying."), call("ls")]);
  await answer(session, "Done.");
  await say(await store.ledger.session("s/thread/title", { spawnedBy: { session: "s" } }), "Name this.");
  return store;
}

test("--format atif writes a masked trajectory, which import takes from standard input", async () => {
  const { dir } = await recorded();
  const { status, stdout, stderr } = cli(dir, ["export", "s", "--format", "atif"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringMatching(/^Masked 1 secret \(aws\)\./) });
  expect(atifViolations(JSON.parse(stdout))).toEqual([]);
  expect(stdout).toContain("Use [masked: aws].");
  expect(cli(dir, ["import", "-", "--session", "copy"], stdout).stdout).toContain("Child sessions: copy/thread/title");
});

test("--media-dir writes files that import finds beside the trajectory", async () => {
  const { dir, ledger } = await recorded();
  const args = [CLI, "export", "s", "--format", "atif", "--no-mask", "--media-dir", "images", "--store", dir];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: dir, encoding: "utf8" });
  expect(stderr).toMatch(/^Nothing was masked/);
  expect(stdout).toContain(`"path":"images/${readdirSync(join(dir, "images"))}"`);
  writeFileSync(join(dir, "trajectory.json"), stdout);
  expect(cli(dir, ["import", join(dir, "trajectory.json"), "--session", "copy"])).toMatchObject({
    status: 0,
    stderr: "",
  });
  expect(await conversationOf(ledger, "copy")).toEqual(await conversationOf(ledger, "s"));
});

test("--format messages writes one line, and says what it masked and left out", async () => {
  const { dir } = await recorded();
  const { status, stdout, stderr } = cli(dir, ["export", "s", "--format", "messages", "--to", "openai-chat"]);
  expect(status).toBe(0);
  expect(stdout.split("\n")).toHaveLength(2);
  expect(JSON.parse(stdout).messages.map(({ role }) => role)).toEqual(["user", "assistant", "assistant"]);
  expect(stdout).not.toContain(KEY);
  expect(stderr).toMatch(/^Masked 1 secret \(aws\).*\nLeft out: call without a result \(1\)\n.*: s\/thread\/title\n$/);
});

test("jsonl is the default, and --html is --format html", async () => {
  const { dir } = await recorded();
  const written = (...flags) => cli(dir, ["export", "s", ...flags]).stdout;
  expect(written("--format", "jsonl")).toContain(KEY);
  expect(written("--format", "jsonl")).toBe(written());
  expect(written("--format", "html")).toMatch(/^<!doctype html>/);
  expect(written("--format", "html")).toBe(written("--html"));
});

test("a flag that does not fit the format is refused, and nothing is written", async () => {
  const { dir } = await recorded();
  for (const [flags, problem] of [
    ["--format csv", "Allowed choices are jsonl, html, atif, messages"],
    ["--format messages", "needs a dialect"],
    ["--format messages --to chatml", "Allowed choices are anthropic"],
    ["--to gemini", "--to goes with --format messages."],
    ["--format atif --html", "Give one of them"],
    ["--format atif --sign key.pem", "--sign goes with --format jsonl."],
    ["--format messages --to gemini --redacted", "--redacted goes with --format jsonl."],
    ["--format atif --no-threads", "--no-threads goes with --format jsonl."],
    ["--html --media-dir images", "--media-dir goes with --format atif."],
    [`--format atif --media-dir ${join(dir, "ledger.db/images")}`, "The media cannot be written"],
  ]) {
    const result = cli(dir, ["export", "s", ...flags.split(" ")]);
    expect(result, flags).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(problem) });
  }
});
