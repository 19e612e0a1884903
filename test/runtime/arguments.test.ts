import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endpoint, openLedger, RunledgerError, verifyExport } from "../../packages/runtime/src/index.ts";
import { answer, call, eventsOf, say, testSession } from "../support/harness.ts";

const first = (items) => items.next();
const send = () => expect.unreachable("a request was sent");
const tool = () => expect.unreachable("a tool was run");
const MODEL = { dialect: "anthropic", url: "http://127.0.0.1", model: "m" };

/** Every public call that takes options, with the least that it needs. */
async function calls() {
  const { store, session } = await testSession();
  const { ledger, dir } = store;
  await say(session, "Hello");
  const open = { eventId: (await answer(session, [call("pay")])).id, index: 0 };
  const message = [{ type: "user.message", payload: { content: "Again" } }];
  const takers = {
    openLedger: (options) => openLedger(join(dir, "other"), options),
    verifyExport: (options) => verifyExport(ledger.export("s"), options),
    endpoint: async (options) => endpoint(options),
    "ledger.session": (options) => ledger.session("new", options),
    "ledger.sessions": (options) => first(ledger.sessions(options)),
    "ledger.fork": (options) => ledger.fork("s", "new", options),
    "ledger.import": (options) => ledger.import(ledger.export("s"), options),
    "ledger.importFolder": (options) => ledger.importFolder(dir, options),
    "ledger.export": (options) => first(ledger.export("s", options)),
    "ledger.erase": (options) => ledger.erase("s", 2, options),
    "ledger.delete": (options) => ledger.delete("s", options),
    "ledger.expire": (options) => ledger.expire(options),
    "ledger.verify": (options) => ledger.verify("s", options),
    "ledger.rebuild": (options) => ledger.rebuild("s", options),
    "ledger.work": (options) => ledger.work(options),
    "session.append": (options) => session.append(message, options),
    "session.sync": (options) => session.sync("anthropic", { messages: [] }, options),
    "session.configure": (options) => session.configure(options),
    "session.events": (options) => first(session.events(options)),
    "session.follow": (options) => first(session.follow(options)),
    "session.context": (options) => session.context("anthropic", options),
    "session.callModel": (options) => session.callModel("anthropic", send, options),
    "session.runTool": (options) => session.runTool(open, tool, options),
    "session.claimCall": (options) => session.claimCall(options),
    "session.settle": (options) => session.settle(open, options),
    "session.resolveApproval": (options) => session.resolveApproval(open, options),
    "session.render": (options) => session.render("anthropic", options),
  };
  for (const name of ["status", "fit", "compact", "read"])
    takers[`session.${name}`] = (options) => session[name](options);
  for (const name of ["pin", "exclude", "rewind", "undo"])
    takers[`session.${name}`] = (options) => session[name](2, options);

  const state = async () => ({
    events: await eventsOf(session),
    created: await ledger.session("new", { create: false }).then(
      () => true,
      () => existsSync(join(dir, "other")),
    ),
  });
  const before = await state();
  return { ledger, session, takers, expectNoChange: async () => expect(await state()).toEqual(before) };
}

const refusal = (words) => ({ name: "RunledgerError", code: "invalid_input", message: expect.stringContaining(words) });

test("an unknown option, or options that are no object, are refused by name and change nothing", async () => {
  const { takers, expectNoChange } = await calls();
  for (const [name, take] of Object.entries(takers)) {
    await expect(take({ dryrun: true }), name).rejects.toMatchObject(refusal(`${name} has no option "dryrun"`));
    for (const options of [null, true, "dryRun", [], new AbortController().signal])
      await expect(take(options), name).rejects.toMatchObject(refusal(`${name} takes a plain object`));
  }
  await expectNoChange();
});

test("an option of the wrong type or out of range is refused, and changes nothing", async () => {
  const { takers, expectNoChange } = await calls();
  const cases = [
    ["openLedger", { cachedSessions: 0 }, "cachedSessions"],
    ["openLedger", { leaseMs: -1 }, "leaseMs"],
    ["openLedger", { now: 5 }, "now"],
    ["openLedger", { create: "false" }, "create"],
    ["endpoint", { ...MODEL, dialect: "ai-sdk" }, "dialect"],
    ["endpoint", { ...MODEL, model: undefined }, "model"],
    ["endpoint", { ...MODEL, timeoutMs: -1 }, "timeoutMs"],
    ["ledger.session", { summariser: "haiku" }, "summariser"],
    ["ledger.session", { tokenizer: {} }, "tokenizer"],
    ["ledger.session", { resources: [null] }, "resources[0]"],
    ["ledger.session", { resources: [{ prefix: "file://" }] }, "read function"],
    ["ledger.session", { spawnedBy: "s" }, "spawnedBy"],
    ["ledger.fork", { resources: [{ prefix: "file://" }] }, "read function"],
    ["ledger.fork", { at: null }, "at"],
    ["ledger.export", { redacted: 0 }, "redacted"],
    ["ledger.erase", { dryRun: 0 }, "dryRun"],
    ["ledger.delete", { dryRun: "" }, "dryRun"],
    ["ledger.expire", { olderThanMs: 0, prefix: [] }, "prefix"],
    ["ledger.expire", { olderThanMs: -1 }, "olderThanMs"],
    ["ledger.work", { summariseAhead: {} }, "summariseAhead.summariser"],
    ["session.sync", { secrets: "sk-secret" }, "secrets"],
    ["session.events", { types: "user.message" }, "types"],
    ["session.events", { types: ["user.mesage"] }, "types[0]"],
    ["session.events", { from: -10 }, "from"],
    ["session.callModel", { signal: new AbortController() }, "signal"],
    ["session.callModel", { retry: 3 }, "retry"],
    ["session.runTool", { approval: "always" }, "approval"],
    ["session.runTool", { repeatable: "false" }, "repeatable"],
    ["session.runTool", { timeoutMs: 2 ** 31 }, "timeoutMs"],
    ["session.claimCall", {}, "name"],
    ["session.settle", { outcome: "unknown" }, "outcome"],
    ["session.resolveApproval", {}, "approved"],
  ];
  for (const [name, options, words] of cases)
    await expect(takers[name](options), `${name} ${words}`).rejects.toMatchObject(refusal(words));
  await expectNoChange();
});

test("a first argument of the wrong type is a RunledgerError, and changes nothing", async () => {
  const { ledger, session, expectNoChange } = await calls();
  const methods = [
    [ledger, "session fork import importFolder export erase delete expire verify rebuild"],
    [
      session,
      "actingAs append sync context callModel runTool settle request render projection pin exclude rewind undo",
    ],
  ];
  for (const [owner, names] of methods) {
    for (const name of names.split(" ")) {
      for (const argument of [null, -1, name === "expire" ? "s" : { prefix: "s" }, ["s"]]) {
        const attempt = async () => {
          const result = await owner[name](argument);
          await result.next?.();
        };
        await expect(attempt(), `${name} ${JSON.stringify(argument)}`).rejects.toThrow(RunledgerError);
      }
    }
  }
  await expectNoChange();
});

test("an option that is undefined counts as absent", async () => {
  const { ledger } = await calls();
  expect(await ledger.delete("s", { dryRun: true, unset: undefined })).toEqual({ session: "s", events: 3 });
});

test("a malformed projector leaves no store behind", async () => {
  const { takers, expectNoChange } = await calls();
  await expect(takers.openLedger({ projectors: [{ name: "Bad name" }] })).rejects.toMatchObject(refusal("name"));
  await expectNoChange();
});
