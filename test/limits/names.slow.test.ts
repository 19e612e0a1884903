import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { commandLine } from "../../apps/cli/src/output.ts";
import { all, open, say } from "../ledger/support.ts";
import { startProvider } from "../provider/index.ts";
import { ALL, at, outcome, testServer } from "../server/support.ts";
import { CLI } from "../support/cli.ts";
import { eventsOf, testSession, testStore } from "../support/harness.ts";
import { ODD_NAMES } from "../support/odd-names.ts";

const idsIn = (sessions) => sessions.map(({ id }) => id).sort();

test("odd ids are told apart by routes, prefixes and exports, and reach neither file names nor metrics", async () => {
  const { api, ledger, store } = await testServer();
  const copy = await open();
  for (const id of ODD_NAMES) {
    await api.ok("/v1/sessions", { id });
    await api.ok(at(id, "events"), { events: [say(id)], idempotencyKey: id });
  }
  for (const id of ODD_NAMES) {
    expect((await api.ok(at(id, "events?from=2"))).events).toMatchObject([{ ...say(id), key: id }]);
    const { sessions } = await api.ok(`/v1/sessions?prefix=${encodeURIComponent(id)}`);
    expect(idsIn(sessions)).toEqual(ODD_NAMES.filter((each) => each.startsWith(id)).sort());
    await copy.import(ledger.export(id));
    expect(await eventsOf(await copy.session(id, { create: false }), "user.message")).toMatchObject([say(id)]);
  }
  expect(readdirSync(store.dir).filter((name) => !/^(ledger|projections)\.db/.test(name))).toEqual([]);
  expect(await api.ok("/metrics")).not.toMatch(/forged|DROP|outside|__proto__/);
});

test("a token's prefix is no pattern, and folds neither case nor accents", async () => {
  const prefixes = ["a%", "a_", "a*", "A", "caf\u00e9", "../"];
  const { as, ledger } = await testServer({
    grants: prefixes.map((prefix, n) => ({ name: `t${n}`, scopes: ALL, prefix })),
  });
  for (const id of ODD_NAMES) await ledger.session(id);
  for (const [n, prefix] of prefixes.entries()) {
    const { sessions } = await as(`t${n}`).ok("/v1/sessions");
    expect(idsIn(sessions)).toEqual(ODD_NAMES.filter((id) => id.startsWith(prefix)).sort());
    for (const id of ["a", "a-b", "cafe\u0301"])
      expect(outcome(await as(`t${n}`).get(at(id, "events")))).toEqual([403, "forbidden"]);
  }
});

test("the gateway finds the same session in a path and in a header, and tells the provider of neither", async () => {
  const provider = await startProvider();
  onTestFinished(() => provider.close());
  const { url, ledger } = await testServer({ upstream: new URL(provider.url) });
  const post = (path, headers = {}) =>
    fetch(`${url}${path}/v1/chat/completions`, {
      method: "POST",
      headers,
      body: JSON.stringify({ model: "gpt-5.2", messages: [{ role: "user", content: "Hello." }] }),
    });
  const ids = ["../../outside", "a%2Fb", "a?b=c#d", "$all", "caf\u00e9", "cafe\u0301", "😀"];
  for (const id of ids) {
    expect((await post(`/s/${encodeURIComponent(id)}`)).status).toBe(200);
    // These are the bytes that curl sends.
    expect((await post("", { "runledger-session": Buffer.from(id).toString("latin1") })).status).toBe(200);
  }
  expect((await post("", { "runledger-session": "caf\u00e9" })).status).toBe(200);
  expect((await json((await post("", { "runledger-session": ".." })).body)).error.code).toBe("invalid_input");
  expect(idsIn(await all(ledger.sessions()))).toEqual(ids.sort());
  expect(JSON.stringify(provider.requests)).not.toMatch(/outside|\$all/);
});

test("odd text is no ref, and in a search it matches only itself", async () => {
  const { session } = await testSession();
  const texts = ["../x", "' OR 1=1 --", ".*", "[a-z]", "$all", "50%_", "a&q=b#c", "__proto__", "\\d"];
  const { events } = await session.append(texts.map((text) => say(`<${text}>`)));
  for (const [index, text] of texts.entries()) {
    const page = await session.read({ ref: `ledger://search?q=${text}` });
    expect(page.text.match(/(?<=history\/)\d+/g), text).toEqual([String(events[index].seq)]);
    for (const ref of [text, `ledger://archive/${text}`, `ledger://history/${text}`, `file:///${text}`])
      await expect(session.read({ ref })).rejects.toMatchObject({ code: "invalid_ref" });
  }
});

test("a command that is suggested for an id which looks like a flag can be pasted into a shell", async () => {
  const { ledger, dir } = await testStore();
  const id = "--json $(echo no) 'a'";
  await (await ledger.session(id)).append([say("Hello.")]);
  const paste = async (line) => {
    const script = `node=$1 cli=$2; runledger() { "$node" "$cli" "$@"; }; ${line}`;
    const env = { ...process.env, RUNLEDGER_STORE: dir };
    return (await promisify(execFile)("sh", ["-c", script, "sh", process.execPath, CLI], { env })).stdout;
  };
  const pinned = await paste(commandLine("pin", [id, "2"], ["--reason", "a b"]));
  await paste(/runledger undo .*/.exec(pinned)[0]);
  expect((await eventsOf(await ledger.session(id))).slice(2).map(({ type }) => type)).toEqual([
    "context.pinned",
    "context.reverted",
  ]);
});
