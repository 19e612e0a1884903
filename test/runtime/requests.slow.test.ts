import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { holding } from "../lifecycle/support.ts";
import { createProvider } from "../provider/index.ts";
import { cli, cliJson, cliText } from "../support/cli.ts";
import { ask, inTurn, refusals } from "../support/driver.ts";
import { DIALECTS, eventsOf, png, say, testSession, words } from "../support/harness.ts";

test("every request is reproduced exactly, after prunes, checkpoints, edits, a fork and a rebuild", async () => {
  const script = ({ purpose }) =>
    purpose === "summary" ? { text: "Notes." } : { thinking: true, calls: [{ name: "read_file", input: {} }] };
  const provider = createProvider({ window: 7000, binding: true, script });
  const { store, session } = await testSession({ window: 9000, system: "Be careful.", tools: [{ name: "read_file" }] });
  await say(session, [{ type: "text", text: "Go." }, png(40, 40)]);
  for (let step = 0; step < 100; step++) {
    const { calls, seq } = await ask(session, provider, DIALECTS[Math.floor(step / 20)]);
    await session.runTool(calls[0], () => words(step % 10 === 0 ? 5000 : 500, `step${step}`));
    if (step === 30) await session.exclude(seq - 4);
    if (step === 50) await session.undo((await session.compact()).seq);
    if (step === 70) await session.configure({ system: "Be quick." });
  }
  expect(provider.requests.some(({ purpose }) => purpose === "summary")).toBe(true);

  await store.ledger.fork("s", "fork");
  const fork = await (await store.reopen(store.deleteProjections)).session("fork");
  const requested = await eventsOf(fork, "model.requested");
  expect(requested).toHaveLength(provider.requests.length);
  for (const [index, { seq }] of requested.entries())
    expect(JSON.stringify(await fork.request(seq))).toBe(provider.requests[index].raw);

  expect(cliText(store.dir, "request", "s", String(requested[40].seq))).toBe(`${provider.requests[40].raw}\n`);
  expect(cli(store.dir, ["request", "s", "1"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("session.started"),
  });
  const each = { requests: requested.length };
  expect(cliJson(store.dir, "verify", "--requests")).toMatchObject({ ok: true, sessions: [each, each] });
});

test("a request that does not render to its hash fails verification, by its seq", async () => {
  const { store, session } = await testSession();
  await say(session, "Hello.");
  await ask(session, createProvider());
  const [{ type, payload }] = await eventsOf(session, "model.requested");
  const { seq } = await session.append([{ type, payload: { ...payload, params: { model: "another" } } }]);
  await expect(session.request(seq)).rejects.toMatchObject({ code: "request_mismatch" });
  expect((await store.ledger.verify("s")).ok).toBe(true);
  expect(await store.ledger.verify("s", { requests: true })).toMatchObject({
    ok: false,
    findings: [{ code: "request_mismatch", seq }],
  });
});

test("credentials in parameters, tools and errors are sent where they belong and never stored", async () => {
  const mcp = {
    type: "mcp",
    server_label: "crm",
    server_url: "https://crm.example/mcp",
    authorization: "TOOL-SECRET",
    headers: { "X-Team": "HEADER-SECRET" },
  };
  const tools = [
    { type: "opaque", dialect: "openai-responses", data: mcp },
    { name: "login", parameters: { type: "object", properties: { password: { type: "string" } } } },
  ];
  const message =
    "Incorrect API key provided: sk-proj-ECHOED-SECRET. See https://user:URL-SECRET@host.example/?key=QUERY-SECRET or PARAM-SECRET";
  const provider = createProvider({
    script: inTurn({
      error: { status: 401, headers: { "set-cookie": "COOKIE-SECRET" }, body: { error: { message } } },
    }),
  });
  const { store, session } = await testSession({ tools });
  await say(session, "Hello.");
  const options = { params: { metadata: { api_key: "PARAM-SECRET" } } };
  await expect(ask(session, provider, "openai-responses", options)).rejects.toThrow("ECHOED-SECRET");
  const { request } = await ask(session, provider, "openai-responses", options);
  expect(provider.requests.at(-1).body).toMatchObject({ metadata: { api_key: "PARAM-SECRET" }, tools: [mcp, {}, {}] });
  expect(refusals(provider)).toHaveLength(1);

  expect(JSON.stringify([await eventsOf(session), await session.request(request)])).not.toContain("SECRET");
  expect((await store.ledger.verify("s", { requests: true })).ok).toBe(true);
  const ledger = await store.reopen();
  for (const file of readdirSync(store.dir)) expect(readFileSync(join(store.dir, file)).includes("SECRET")).toBe(false);
  expect(holding(store.dir, "SECRET")).toEqual([]);

  await expect(ask(await ledger.session("s"), provider, "openai-responses")).rejects.toThrow("Pass `tools` again");
  await ask(await ledger.session("s", { tools }), provider, "openai-responses");
  expect(provider.requests.at(-1).body.tools[0]).toEqual(mcp);
  expect(await eventsOf(await ledger.session("s"), "session.configured")).toHaveLength(1);
});
