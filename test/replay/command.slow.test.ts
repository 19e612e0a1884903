import { execFile } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { eventsOf } from "../support/harness.ts";
import { world } from "./support.ts";

const ROOT = join(import.meta.dirname, "../..");

function run(args, env = {}) {
  return new Promise((resolve) => {
    const options = { cwd: ROOT, env: { PATH: process.env.PATH, NO_COLOR: "1", ...env } };
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

const node = (code) => ["--", process.execPath, "--input-type=module", "-e", code];

/** A program that knows nothing of runledger. It asks each vendor's client once, and then does `after`. */
const program = (words = "Hi", after = "") =>
  node(`
    import Anthropic from "@anthropic-ai/sdk";
    import { GoogleGenAI } from "@google/genai";
    import OpenAI from "openai";
    const said = (content) => [{ role: "user", content }];
    const chat = await new OpenAI().chat.completions.create({ model: "gpt-5.2", messages: said("One") });
    const claude = await new Anthropic().messages.create({ model: "claude-opus-5-5", max_tokens: 99, messages: said("Two") });
    const gemini = await new GoogleGenAI({}).models.generateContent({ model: "gemini-3-pro", contents: ${JSON.stringify(words)} }).catch(() => ({}));
    console.log(chat.choices[0].message.content, claude.content[0].text, gemini.text);
    ${after}`);

async function recorded() {
  let count = 0;
  const shop = await world({ script: () => ({ text: `a${++count}` }) });
  const post = (path, body) => shop.recording(shop.provider.url + path, { method: "POST", body: JSON.stringify(body) });
  await shop.ask(shop.recording, "One");
  await post("/v1/messages", {
    model: "claude-opus-5-5",
    max_tokens: 99,
    messages: [{ role: "user", content: "Two" }],
  });
  await post("/v1beta/models/gemini-3-pro:generateContent", { contents: [{ role: "user", parts: [{ text: "Hi" }] }] });
  await shop.recorded();
  return { ...shop, replay: (args, env) => run([CLI, "--store", shop.store.dir, "replay", ...args], env) };
}

test("each vendor's client finds the gateway, needs no key, and ends with its own status", async () => {
  const shop = await recorded();
  const stderr = "Replayed 3 requests of session s, with no difference.\n";
  expect(await shop.replay(["s", ...program()])).toEqual({ status: 0, stdout: "a1 a2 a3\n", stderr });
  const after = "console.log(process.env.OPENAI_API_KEY); process.exit(7);";
  const fromFile = await run([CLI, "replay", await shop.exported(), "--json", ...program("Hi", after)], {
    OPENAI_API_KEY: "sk-real",
  });
  expect(fromFile).toMatchObject({ status: 7, stdout: "a1 a2 a3\nnot-a-key-in-a-replay\n" });
  expect(JSON.parse(fromFile.stderr)).toEqual({ ok: true, status: 7, requests: 3, results: 0 });
  await shop.expectUntouched();
});

test("a difference ends it with status 1, even if the program goes on, unless it is ignored", async () => {
  const shop = await recorded();
  const { status, stderr } = await shop.replay(["s", ...program("H\u001b[2Jo\u009b", "setInterval(() => {}, 1000);")]);
  expect(status).toBe(1);
  expect(stderr).toContain(
    'request 1 of session "s/thread/2" (seq 4) at contents[0].parts[0].text, in a user message:',
  );
  expect(stderr).toContain('  expected: "Hi"\n  got:      "H\\u001b[2Jo\\u009b"');
  for (const flag of ["--ignore=contents", "--ignore-text=H."])
    expect(await shop.replay(["s", flag, ...program("Ho")])).toMatchObject({ status: 0, stdout: "a1 a2 a3\n" });
  await shop.expectUntouched();
});

test("what a diverged program has started is ended with it", async () => {
  const shop = await recorded();
  // The output stays open for as long as this process lives, so the test would not end.
  const starts = `(await import("node:child_process")).spawn("sleep", ["600"], { stdio: "inherit" }).unref();`;
  expect((await shop.replay(["s", ...program("Ho", starts)])).status).toBe(1);
});

test("a program that ends early fails, whatever its own status", async () => {
  const shop = await recorded();
  const { status, stderr } = await shop.replay(["s", ...node("")]);
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/ended before request 1 of session "s" .*\[replay_diverged\]/),
  ]);
});

test("a live run forks, sends only what is new with the program's key, and can be compared", async () => {
  const shop = await recorded();
  const keys = { OPENAI_API_KEY: "k", ANTHROPIC_API_KEY: "k", GEMINI_API_KEY: "the-key" };
  const { status, stdout, stderr } = await shop.replay(
    ["s", "--live", "--upstream", shop.provider.url, ...program("Ho")],
    keys,
  );
  expect([status, stdout]).toEqual([0, "a1 a2 a4\n"]);
  expect(shop.provider.requests.slice(3).map(({ headers }) => headers["x-goog-api-key"])).toEqual(["the-key"]);
  const [, suggested] = /^ {2}runledger (diff s s-live-1 .*)$/m.exec(stderr);
  expect((await run([CLI, ...suggested.split(" ")])).stdout).toContain("s-live-1");
  expect(await eventsOf(await shop.store.ledger.session("s"), "model.requested")).toHaveLength(1);
});

test("the gateway takes no request without its token", async () => {
  const shop = await recorded();
  const probe = `console.log((await fetch(new URL("/v1/messages", process.env.RUNLEDGER_REPLAY_URL), { method: "POST" })).status)`;
  expect((await shop.replay(["s", ...node(probe)])).stdout).toBe("401\n");
});

test("a program that opens a ledger is refused before it can write or run a guarded tool", async () => {
  const shop = await recorded();
  const opens = `import { openLedger } from "runledger"; await openLedger(${JSON.stringify(shop.store.dir)}); console.log("opened");`;
  const { status, stdout, stderr } = await shop.replay(["s", ...node(opens)]);
  expect([status, stdout, stderr]).toEqual([1, "", expect.stringContaining("Give it a session from `replaySession`")]);
});

test.each([
  [["nobody", "--", "true"], /no session "nobody"/],
  [["s", "--", "no-such-program"], /Cannot run "no-such-program": ENOENT/],
  [["gone.jsonl", "--", "true"], /"gone.jsonl" does not exist/],
  [["s", "--ignore", "timestamp", "--", "true"], /Give one of .*timestamps/],
  [["s"], /missing required argument 'command'/],
  [["s", "--live", "--", "true"], /--live needs --upstream/],
  [["s", "--at", "3", "--", "true"], /go with --live/],
  [["s", "--ignore-text", "(", "--", "true"], /must be a regular expression/],
])("%j is bad usage", async (args, message) => {
  const { status, stderr } = await (await recorded()).replay(args);
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
