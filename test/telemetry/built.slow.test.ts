// The built package and command, in processes of their own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { exported as exportedLines, python, pythonTest } from "../export/support.ts";
import { scratch } from "../ledger/support.ts";
import { createProvider, startProvider } from "../provider/index.ts";
import { CLI, cli } from "../support/cli.ts";
import { ask, inTurn } from "../support/driver.ts";
import { say, testSession, testStore } from "../support/harness.ts";
import { withoutPeers } from "../support/without-peers.ts";
import { expectExportToAgree, startReceiver, startTracing, tokensBilled, tokensIn } from "./support.ts";

const ROOT = join(CLI, "../..");

/** The manual's own set-up of the SDK, in a project that has its packages. */
function tracingModule() {
  const folder = scratch();
  const [, source] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/telemetry.md"), "utf8"));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  writeFileSync(join(folder, "tracing.mjs"), source);
  return join(folder, "tracing.mjs");
}

const sendingTo = ({ url }) => ({ ...process.env, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: url });

const AGENT = `
  const { openLedger } = await import(process.argv[1] + "/index.js");
  const notices = [];
  const ledger = await openLedger(process.argv[2], { onNotice: ({ code }) => notices.push(code) });
  const session = await ledger.session("s");
  await session.append([{ type: "user.message", payload: { content: "Go." } }]);
  const content = [{ type: "tool_use", id: "a", name: "ls", input: {} }];
  const { calls } = await session.callModel("anthropic", () => ({ content }), { params: { model: "m" } });
  await session.runTool(calls[0], () => "a.ts");
  let [traced, exported] = [0, 0];
  for await (const { payload } of session.events()) if (payload.trace) traced++;
  for await (const body of ledger.exportOtlp("s")) exported += JSON.parse(body).resourceSpans[0].scopeSpans[0].spans.length;
  await ledger.close();
  const { cache } = (await import("node:module")).createRequire(process.argv[1]);
  const loaded = Object.keys(cache).some((path) => path.includes("@opentelemetry"));
  console.log(JSON.stringify({ traced, exported, loaded, notices: notices.filter((code) => code.startsWith("tracing")) }));
`;

test.each([
  { peer: true, sdk: true, traced: 2, exported: 2, notices: [] },
  { peer: true, sdk: false, traced: 0, exported: 3, notices: [] },
  { peer: false, sdk: false, traced: 0, exported: 3, notices: [] },
  { peer: false, sdk: true, traced: 0, exported: 3, notices: ["tracing-unavailable"] },
])("with the peer: $peer, and an SDK: $sdk, $traced events are traced", async ({ peer, sdk, ...expected }) => {
  const receiver = await startReceiver();
  const dist = peer ? join(ROOT, "dist") : withoutPeers();
  const args = [...(sdk ? ["--import", tracingModule()] : []), "--input-type=module", "-e", AGENT, dist, scratch()];
  // The test runner's search path would find the peer.
  const env = { ...sendingTo(receiver), NODE_PATH: "" };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { env });
  expect([JSON.parse(stdout), stderr]).toEqual([{ ...expected, loaded: sdk }, ""]);
  expect(receiver.spans).toHaveLength(expected.traced);
});

test("`serve` with an SDK sends its spans under the caller's, at the latest when it is stopped", async () => {
  const [receiver, provider, store] = [await startReceiver(), await startProvider(), await testStore()];
  onTestFinished(() => provider.close());
  const flags = ["--no-auth", "--port", "0", "--json", "--store", store.dir, "--upstream", provider.url];
  const server = spawn(process.execPath, ["--import", tracingModule(), CLI, "serve", ...flags], {
    env: sendingTo(receiver),
  });
  onTestFinished(() => server.kill("SIGKILL"));
  const { url } = JSON.parse((await once(server.stdout, "data"))[0]);
  const caller = { traceId: "a".repeat(32), parentSpanId: "b".repeat(16) };
  const reply = await fetch(`${url}/s/s/v1/chat/completions`, {
    method: "POST",
    headers: { authorization: "Bearer test", traceparent: `00-${caller.traceId}-${caller.parentSpanId}-01` },
    body: JSON.stringify({ model: "gpt-5", messages: [{ role: "user", content: "Go." }] }),
  });
  expect(await reply.text()).toContain("Done.");
  server.kill("SIGTERM");
  expect(await once(server, "close")).toEqual([0, null]);

  expect(receiver.spans).toMatchObject([caller]);
  expect(tokensIn(receiver.spans)).toEqual(tokensBilled(provider));
  await expectExportToAgree(receiver.spans, store.ledger);
});

test("`export --format otlp` writes what a receiver takes, with content only on request, and masked", async () => {
  const key = `ghp_${"a1B2c3".repeat(6)}`;
  const { store, session } = await testSession();
  const provider = createProvider();
  await say(session, `Use the orchid key, ${key}.`);
  await ask(session, provider);
  await store.ledger.fork("s", "fork");
  const run = async (id, ...flags) => {
    const { status, stdout, stderr } = cli(store.dir, ["export", id, "--format", "otlp", ...flags]);
    expect(status, stderr).toBe(0);
    const { post, spans } = await startReceiver();
    await post(stdout);
    return { spans, stderr, shows: ["orchid", key].map((word) => stdout.includes(word)) };
  };

  const plain = await run("s");
  expect(plain).toMatchObject({ stderr: "", shows: [false, false] });
  expect(tokensIn(plain.spans)).toEqual(tokensBilled(provider));
  const saying = (words) => expect.stringContaining(words);
  expect(await run("s", "--content")).toMatchObject({ stderr: saying("Masked 1 secret"), shows: [true, false] });
  expect(await run("s", "--content", "--no-mask")).toMatchObject({
    stderr: saying("Nothing was"),
    shows: [true, true],
  });
  expect(await run("fork")).toMatchObject({ stderr: saying("There are no spans"), spans: [] });
  for (const [args, message] of [
    ["none --format otlp", '"none"'],
    ["s --content", "--content goes with --format otlp."],
  ])
    expect(cli(store.dir, ["export", ...args.split(" ")])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: saying(message),
    });
});

pythonTest("the Python verifier accepts an export whose events have traces", async () => {
  const tracing = await startTracing();
  const { store, session } = await testSession();
  await say(session, "Go.");
  const provider = createProvider({ script: inTurn({ calls: [{ name: "ls", input: {} }] }) });
  await tracing.under(async () => session.runTool((await ask(session, provider)).calls[0], () => "a.ts"));
  const lines = await exportedLines(store.ledger, "s");
  expect(lines).toContain("parentSpanId");
  expect(python(lines)).toMatchObject({ status: 0, stderr: "" });
});
