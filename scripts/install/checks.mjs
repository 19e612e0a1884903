// What a newcomer does in a project that has the package and none of its optional peers. They run in this order.
import { deepStrictEqual, match, ok, strictEqual } from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json as readJson } from "node:stream/consumers";
import { promisify } from "node:util";
import { chromiumPath, launchChromium, startServer } from "../../test/support/chromium.mjs";
import { attempt, manifestOf, PATH, root, run, tool } from "./project.mjs";

const WINDOW = 8000;
const FIRST_WORDS = "Why does the build fail?";
const logOf = (step) => Array.from({ length: 300 }, (_, line) => `step ${step}, line ${line}: compiled\n`).join("");

function transcript() {
  const steps = Array.from({ length: 12 }, (_, step) => {
    const call = { id: `call_${step}`, type: "function", function: { name: "build", arguments: `{"step":${step}}` } };
    return [
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content: logOf(step) },
    ];
  });
  return [{ role: "user", content: FIRST_WORDS }, ...steps.flat()];
}

/** The output of a command that succeeds with no warning from Node. */
function quietly(project, ...command) {
  const { status, stdout, stderr } = attempt(project, ...command);
  strictEqual(status, 0, `${command.join(" ")}: ${stdout}${stderr}`);
  ok(!/Warning|V8|flag/.test(stderr), stderr);
  return stdout;
}

function mainJob(project) {
  const cli = (...args) => quietly(project, tool("runledger", project), ...args);
  const json = (...args) => JSON.parse(cli(...args, "--json"));
  strictEqual(cli("--version").trim(), manifestOf(project, "runledger").version);

  writeFileSync(join(project, "chat.json"), JSON.stringify(transcript()));
  strictEqual(json("import", "chat.json", "--session", "demo").toolResults, 12);
  const { tokensBefore, tokensAfter } = json("fit", "demo", "--window", String(WINDOW));
  ok(tokensBefore > WINDOW && tokensAfter < WINDOW, `fit went from ${tokensBefore} to ${tokensAfter} tokens`);

  const { messages } = json("context", "demo", "--to", "anthropic");
  const [ref] = JSON.stringify(messages).match(/ledger:\/\/archive\/\w+/);
  const text = cli("read", "demo", ref, "--all");
  strictEqual(text, logOf(text.match(/\d+/)[0]));

  strictEqual(json("verify").ok, true);
  writeFileSync(join(project, "demo.jsonl"), cli("export", "demo"));
  strictEqual(json("verify", "--file", "demo.jsonl").ok, true);
}

function types(project) {
  const version = (name) => `${name}@${manifestOf(root, name).version}`;
  run(project, "npm", "install", "--save-dev", "--ignore-scripts", version("typescript"), version("@types/node"));
  const flags = ["--strict", "--target", "es2022", "--types", "node", "--skipDefaultLibCheck"];
  const tsc = (...args) => attempt(project, tool("tsc", project), ...flags, ...args).stdout;

  const subpaths = Object.keys(manifestOf(project, "runledger").exports).filter((path) => path !== "./package.json");
  const exporting = subpaths.map((path, index) => `export * as entry${index} from "runledger${path.slice(1)}";\n`);
  writeFileSync(join(project, "entries.mts"), exporting.join(""));
  const agent = readFileSync(join(project, "agent.mts"), "utf8");
  writeFileSync(join(project, "mistake.mts"), agent.replace('"user.message"', '"user.mesage"'));

  // A misspelt event type must be the only error. Each run also writes agent.mjs.
  for (const options of [
    ["--module", "esnext", "--moduleResolution", "bundler"],
    ["--module", "esnext", "--moduleResolution", "bundler", "--skipLibCheck"],
    ["--module", "nodenext"],
    ["--module", "nodenext", "--skipLibCheck"],
  ]) {
    const output = tsc(...options, "agent.mts", "entries.mts", "required.cts", "mistake.mts");
    deepStrictEqual(output.match(/^[^\s(]+/gm), ["mistake.mts"], `tsc ${options.join(" ")}:\n${output}`);
    match(output, /user\.mesage/);
  }
}

function programs(project) {
  strictEqual(quietly(project, process.execPath, "agent.mjs"), "2 + 3 = 5\n");
  strictEqual(quietly(project, process.execPath, "required.cjs"), "agent demo\n");
}

async function recordedRun(project) {
  const received = [];
  const provider = createServer(async (request, response) => {
    const { messages } = await readJson(request);
    received.push([request.url, request.headers.authorization, messages.length]);
    const message = { role: "assistant", content: `You said: ${messages.at(-1).content}` };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }] }));
  }).listen(0, "127.0.0.1");
  await once(provider, "listening");

  // An environment of its own, so that neither a real key nor the developer's own store is in reach.
  const env = {
    PATH,
    HOME: join(project, "home"),
    OPENAI_BASE_URL: `http://127.0.0.1:${provider.address().port}/v1`,
    OPENAI_API_KEY: "made-up",
  };
  const cli = (...args) =>
    promisify(execFile)(tool("runledger", project), args, { cwd: project, env, timeout: 120_000 });
  const { stdout, stderr } = await cli("run", "--", "node", "chat.mjs").finally(() => provider.close());
  strictEqual(stdout, "You said: Hello.\nYou said: Goodbye.\n");
  match(stderr, /^runledger recorded 2 requests in 1 session\./);
  deepStrictEqual(
    received,
    [1, 3].map((messages) => ["/v1/chat/completions", "Bearer made-up", messages]),
  );

  const { ok: sound, sessions } = JSON.parse((await cli("verify", "-u", "--requests", "--json")).stdout);
  deepStrictEqual([sound, sessions.length], [true, 1]);
  match((await cli("search", "-u", "Goodbye")).stdout, /You said: Goodbye/);
}

async function missingPeers(project) {
  const { exports, peerDependencies } = manifestOf(project, "runledger");
  // prom-client brings this peer along for the server. The library must load without it, so it is moved away.
  ok(manifestOf(project, "prom-client").dependencies["@opentelemetry/api"]);
  const tracingApi = join(project, "node_modules/@opentelemetry/api");
  renameSync(tracingApi, `${tracingApi}.away`);
  const installed = Object.keys(peerDependencies).filter((name) => existsSync(join(project, "node_modules", name)));
  deepStrictEqual(installed, []);

  // Only the LangChain adapter runs its framework's code.
  for (const path of Object.keys(exports).filter((path) => path !== "./package.json")) {
    const { status, stderr } = attempt(project, process.execPath, "-e", `import("runledger${path.slice(1)}")`);
    if (path === "./langchain") match(stderr, /Cannot find package '@?langchain/);
    else strictEqual(status, 0, stderr);
  }
  renameSync(`${tracingApi}.away`, tracingApi);

  // A port of our own, so that no database on this machine can be reached.
  const server = createServer().listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const address = `127.0.0.1:${server.address().port}`;
  const sessions = [tool("runledger", project), "sessions", "--projections", "projections"];
  const refusal = (store) => attempt(project, ...sessions, "--store", store).stderr;
  match(refusal(`postgres://${address}/ledger`), /npm install pg.*driver_missing/);
  match(refusal(`esdb://${address}`), /npm install @eventstore\/db-client.*driver_missing/);
}

function unbuiltSqlite(project) {
  const folders = ["build", "prebuilds"].map((name) => join(project, "node_modules/better-sqlite3", name));
  const binaries = folders.filter((folder) => existsSync(folder));
  for (const folder of binaries) renameSync(folder, `${folder}.away`);
  const { stderr } = attempt(project, tool("runledger", project), "sessions");
  for (const folder of binaries) renameSync(`${folder}.away`, folder);
  match(stderr, /npm rebuild better-sqlite3.*driver_missing/);
}

async function inspector(project) {
  const server = await startServer(join(project, ".runledger"), { cli: tool("runledger", project) });
  try {
    const html = await (await fetch(server.url)).text();
    const assets = [...html.matchAll(/(?:src|href)="(.*?)"/g)].map(([, path]) => new URL(path, server.url));
    for (const ending of [".js", ".css"]) ok(assets.join().includes(ending), html);
    for (const asset of assets) strictEqual((await fetch(asset)).status, 200, asset.href);
    if (chromiumPath() || process.env.CI) await browse(server.inspector);
    else console.log("  --  There is no Chromium on the PATH, so the page was only fetched.");
  } finally {
    await server.kill();
  }
}

async function browse(url) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(url);
    await page.getByRole("row", { name: "demo" }).getByRole("link").click();
    await page.getByRole("link", { name: "Verification" }).click();
    await page.getByText("Head hash", { exact: true }).waitFor();
    deepStrictEqual(errors, []);
  } finally {
    await browser.close();
  }
}

export const checks = {
  "the command imports, fits, renders, reads, verifies and exports": mainJob,
  "the types hold under nodenext and bundler resolution, and catch a mistake": types,
  "an agent runs by import, and its store opens by require": programs,
  "`runledger run` records a program in the user's own store": recordedRun,
  "only what needs a missing peer fails, and names it": missingPeers,
  "SQLite without its binary says how to build it": unbuiltSqlite,
  "the inspector shows the session": inspector,
};
