import { execFile, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { shellWord } from "../../apps/cli/src/output.ts";
import { CLI } from "../support/cli.ts";
import { answer, call, refOf, say, testStore, toolStep, words } from "../support/harness.ts";

const ESCAPES = "\x1b]0;t\x07\x9b2J\u202e\x7f";
const ANSWER = { choices: [{ message: { role: "assistant", content: ESCAPES }, finish_reason: "stop" }] };
/** The progress bar's own: save and restore the cursor, wrap lines or not, go to a column, and clear a line. */
const OURS = /␛(?:[78]|\[\?7[hl]|\[1G|\[[02]K)/g;

const hasScript = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes("util-linux");
if (!hasScript) console.warn("Skipping the tests under a terminal: there is no `script` from util-linux.");

test.skipIf(!hasScript)(
  "on a terminal, no command passes on a transcript's escape sequences",
  async () => {
    const { ledger, dir } = await testStore();
    const id = ESCAPES;
    const session = await ledger.session(id, { window: 8000, model: ESCAPES, system: ESCAPES });
    const message = await say(session, ESCAPES);
    const steps = [];
    for (const label of "abcdef")
      steps.push(await toolStep(session, [ESCAPES + words(700, label)], { name: ESCAPES, input: { path: ESCAPES } }));
    const requested = session.seq + 1;
    await session.callModel("openai-chat", () => ANSWER);
    await answer(session, [call(ESCAPES, { to: ESCAPES })]);
    const [sound, broken] = [join(dir, "sound.json"), join(dir, "broken.jsonl")];
    writeFileSync(sound, JSON.stringify({ messages: [{ role: "user", content: ESCAPES }] }));
    writeFileSync(broken, `${JSON.stringify({ messages: [{ role: ESCAPES }] })}\n${ESCAPES}\n`);

    const shows = async (args, status = 0) => {
      const command = [process.execPath, CLI, ...args, "--store", dir].map((word) => shellWord(String(word))).join(" ");
      const ran = await promisify(execFile)("script", ["-qec", command, "/dev/null"]).catch((error) => error);
      expect(ran.code ?? 0, `${args[0]}: ${ran.stdout}`).toBe(status);
      const rest = ran.stdout.replaceAll("\x1b", "␛").replace(OURS, "").replaceAll("\r\n", "\n");
      expect(rest, args[0]).not.toMatch(/[^\P{Cc}\n\t]|[␛\u202e]/u);
      return rest;
    };
    const readers = [
      ["sessions"],
      ["status", id],
      ["log", id],
      ["log", id, "--json"],
      ["context", id, "--to", "anthropic"],
      ["request", id, requested],
      ["read", id, refOf(steps[0].results[0])],
      ["calls", id],
      ["verify"],
      ["export", id],
      ["erase", id, message.seq, "--dry-run"],
      ["delete", id, "--dry-run"],
    ];
    for (const [index, text] of (await Promise.all(readers.map((args) => shows(args)))).entries())
      expect(text, readers[index][0]).toContain("\\u009b2J");
    await shows(["compact", id]);
    await Promise.all([
      shows(["checkpoints", id]),
      shows(["checkpoints", id, "--json"]),
      shows(["fit", id]),
      shows(["fork", id, `${id}2`]),
      shows(["import", sound, "--session", `${id}3`]),
      shows(["import", broken], 2),
    ]);
  },
  120_000,
);
