import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ownToken } from "@runledger/server";
import OpenAI from "openai";
import { expect, onTestFinished, test, vi } from "vitest";
import { say, scratch } from "../ledger/support.ts";
import { startProvider } from "../provider/index.ts";
import { cli } from "../support/cli.ts";
import { eventsOf, testStore } from "../support/harness.ts";
import { ALL, at, spawnServe, testServer } from "./support.ts";

const HELLO = { model: "gpt-5.2", messages: [{ role: "user", content: "Hello." }] };
const modeOf = (path) => statSync(path).mode & 0o777;
const chat = (baseURL) => new OpenAI({ baseURL, apiKey: "the-key", maxRetries: 0 }).chat.completions.create(HELLO);

async function provider() {
  const started = await startProvider();
  onTestFinished(() => started.close());
  return started;
}

function stateHome(path = scratch()) {
  vi.stubEnv("XDG_STATE_HOME", path);
  onTestFinished(() => vi.unstubAllEnvs());
  return join(path, "runledger");
}

test("by default only the printed token reads or appends, and it outlives a restart", async () => {
  const { dir, ledger } = await testStore();
  await (await ledger.session("s")).append([say("Private.")]);
  const first = await spawnServe(dir);
  expect(first).toMatchObject({ url: new URL(first.url).origin, tokenFile: join(dir, "serve.token") });
  expect([readFileSync(first.tokenFile, "utf8"), modeOf(first.tokenFile)]).toEqual([`${first.token}\n`, 0o600]);
  await first.stop();

  const { url } = await spawnServe(dir);
  const statuses = async (more) => {
    const [target, headers] = [`${url}/ledger${at("s", "events")}`, { "content-type": "application/json", ...more }];
    const body = JSON.stringify({ events: [say("More.")] });
    return [(await fetch(target, { headers })).status, (await fetch(target, { method: "POST", headers, body })).status];
  };
  expect(await statuses({})).toEqual([401, 401]);
  expect(await statuses({ authorization: `Bearer ${first.token.slice(1)}` })).toEqual([401, 401]);
  expect(await statuses({ authorization: `Bearer ${first.token}` })).toEqual([200, 200]);
});

test("the token in a base URL opens the gateway, and reaches neither the provider, the log nor the ledger", async () => {
  const [{ dir, ledger }, upstream] = [await testStore(), await provider()];
  const { url, gateway, token, stop } = await spawnServe(dir, ["--upstream", upstream.url]);
  await chat(`${gateway}/s/named/v1`);
  await chat(`${gateway}/v1`);
  for (const wrong of ["", `/t/${token}0`, "/t/%zz", `/s/named/t/${token}`, `/${token}`])
    await expect(chat(`${url}${wrong}/v1`)).rejects.toMatchObject({ status: 401 });

  const events = [await eventsOf(await ledger.session("named")), await eventsOf(await ledger.session("default"))];
  expect(events.map((each) => each.at(-1).type)).toEqual(["model.responded", "model.responded"]);
  expect(upstream.requests).toMatchObject(Array(2).fill({ headers: { authorization: "Bearer the-key" } }));
  const log = await stop();
  expect(log).toContain('"path":"/t/[token]/s/named/v1/chat/completions"');
  expect(log + JSON.stringify([upstream.requests, events])).not.toContain(token);
});

test("a token of a token file is percent-encoded in a base URL, and keeps to its prefix", async () => {
  const token = "with/a?slash#and+more=";
  const grants = [{ name: "team", token, scopes: ALL, prefix: "team/" }];
  const { url, logs } = await testServer({ grants, upstream: new URL((await provider()).url) });
  const base = `${url}/t/${encodeURIComponent(token)}`;
  await chat(`${base}/s/team%2Fs/v1`);
  await expect(chat(`${base}/s/rival/v1`)).rejects.toMatchObject({ status: 403 });
  expect(JSON.stringify(logs)).not.toContain("slash");
});

test("--no-auth makes no token, and cannot be had with a token file", async () => {
  const store = scratch();
  const { url, token } = await spawnServe(store, ["--no-auth"]);
  const { status } = await fetch(`${url}/ledger/v1/sessions`);
  expect([status, token, existsSync(join(store, "serve.token"))]).toEqual([200, undefined, false]);
  expect(cli(store, ["serve", "--port", "0", "--no-auth", "--tokens", "tokens.json"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("cannot be used with"),
  });
});

test("servers that start together agree on one token", async () => {
  const store = scratch();
  const tokens = await Promise.all(Array.from({ length: 8 }, () => ownToken(store)));
  expect([new Set(tokens.map(({ secret }) => secret)).size, readdirSync(store)]).toEqual([1, ["serve.token"]]);
});

test("a token that others can read, that is damaged or that is a link is replaced", async () => {
  const store = scratch();
  const elsewhere = join(scratch(), "planted");
  writeFileSync(elsewhere, "a-planted-token-0123456789", { mode: 0o600 });
  const relink = (file) => [rmSync(file), symlinkSync(elsewhere, file)];
  for (const spoil of [(file) => chmodSync(file, 0o640), (file) => writeFileSync(file, ""), relink]) {
    const before = await ownToken(store);
    spoil(before.file);
    const { secret, file } = await ownToken(store);
    expect([secret, file, modeOf(file)]).toEqual([expect.stringMatching(/^[\da-f]{48}$/), before.file, 0o600]);
    expect(secret).not.toBe(before.secret);
  }
});

test("each URL and read-only folder has its own token in the user's folder, whatever the password", async () => {
  const [home, frozen] = [stateHome(), scratch()];
  chmodSync(frozen, 0o500);
  const stores = [frozen, "postgres://me:old@127.0.0.1/one", "postgres://me:old@127.0.0.1/two"];
  const tokens = await Promise.all(stores.map(ownToken));
  expect(await Promise.all(stores.map((store) => ownToken(store.replace(":old", ":new"))))).toEqual(tokens);
  expect(tokens.map(({ file }) => [dirname(file), modeOf(file)])).toEqual(Array(3).fill([home, 0o600]));
  expect([new Set(tokens.map(({ secret }) => secret)).size, modeOf(home), readdirSync(frozen)]).toEqual([3, 0o700, []]);
});

test("with nowhere to keep it, there is still a token", async () => {
  const file = join(scratch(), "a-file");
  writeFileSync(file, "");
  stateHome(file);
  expect(await ownToken("postgres://127.0.0.1/one")).toEqual({ secret: expect.stringMatching(/^[\da-f]{48}$/) });
});
