import { ledgerFetch } from "@runledger/adapters/fetch";
import { RunledgerError } from "@runledger/events";
import { expect, onTestFinished, test } from "vitest";
import { openStores } from "../../packages/engine/src/stores.ts";
import { answer, call, eventsOf, png, say, shown, testSession, testStore, toolStep } from "../support/harness.ts";
import { ask, completion, holding, leakInto, parrot, rowsOf, SECRET, summariser } from "./support.ts";

/** A store in which `before(port, method, step)` has `step` run ahead of that method's next call. */
async function interceptedStore(options = {}) {
  const steps = new Map();
  const watched = (port, store) =>
    Object.fromEntries(
      Object.entries(store).map(([method, run]) => {
        const intercepted = async (...args) => {
          const step = steps.get(`${port}.${method}`);
          steps.delete(`${port}.${method}`);
          await step?.();
          return run(...args);
        };
        return [
          method,
          ["append", "blob", "put", "commit", "createSession", "read"].includes(method) ? intercepted : run,
        ];
      }),
    );
  const wrap = (stores) => ({
    ...stores,
    ...Object.fromEntries(["ledger", "archive", "projections"].map((port) => [port, watched(port, stores[port])])),
  });
  const store = await testStore({ wrap, background: false, ...options });
  return { store, before: (method, step) => steps.set(method, step) };
}

const outage = () => Promise.reject(new RunledgerError("store_failed", "The disk is away."));
const findings = async (store) => (await (await store.reopen()).verify(undefined, { requests: true })).findings;

test("an erasure that failed halfway and is asked for again leaves a session that verifies", async () => {
  const { store, before } = await interceptedStore();
  const { leak } = await leakInto(await store.ledger.session("s", { window: 16_000, summariser }));
  before("ledger.append", outage);
  await expect(store.ledger.erase("s", leak.seq)).rejects.toMatchObject({ code: "store_failed" });
  const { sessions } = await store.ledger.erase("s", leak.seq);
  expect(rowsOf(store.dir, "ledger.db", "SELECT id FROM chores")).toEqual([]);
  expect(await findings(store)).toEqual([]);
  expect((await store.ledger.verify("s")).sessions[0].erased).toEqual([leak.seq, ...sessions[0].derived]);
});

test("two processes that erase the same event at once leave a session that verifies", async () => {
  const { store, before } = await interceptedStore();
  const session = await store.ledger.session("s", { window: 16_000, summariser });
  const { leak } = await leakInto(session);
  const other = await store.open();
  before("ledger.append", () => other.erase("s", leak.seq));
  await store.ledger.erase("s", leak.seq);
  await other.close();
  expect([await findings(store), holding(store.dir, SECRET)]).toEqual([[], []]);
});

test("what an erasure takes while another process finishes it is recorded too", async () => {
  const { store, before } = await interceptedStore();
  const session = await store.ledger.session("s");
  const leak = await say(session, SECRET);
  const other = await store.open();
  // A request lands first, so the erasure takes that too, and then loses its second try to the other process.
  before("ledger.append", async () => {
    await ask(await other.session("s"));
    before("ledger.append", () => store.resume(other));
  });
  await store.ledger.erase("s", leak.seq);
  await other.close();
  expect(await findings(store)).toEqual([]);
});

test("a request that could not be rendered for an outage does not keep its hash", async () => {
  const { store, before } = await interceptedStore();
  const session = await store.ledger.session("s");
  const leak = await say(session, SECRET);
  await say(session, [png(2, 2)]);
  await ask(session);
  const [{ payload }] = await eventsOf(session, "model.requested");
  await store.reopen();
  before("ledger.blob", outage);
  await expect(store.ledger.erase("s", leak.seq)).rejects.toMatchObject({ code: "store_failed" });
  await store.resume();
  expect(holding(store.dir, payload.hash)).toEqual([]);
});

test.each([
  ["erased", "archive.put", (ledger, leak) => ledger.erase("s", leak.seq)],
  ["deleted", "archive.put", (ledger) => ledger.delete("s")],
  ["deleted", "projections.commit", (ledger) => ledger.delete("s")],
])("a process that was about to store what is %s meanwhile (%s) does not leave it", async (fate, method, remove) => {
  const { store, before } = await interceptedStore();
  const session = await store.ledger.session("s");
  const [leak] = (await toolStep(session, [SECRET])).results;
  const other = await store.open();
  before(method, () => remove(other, leak));
  await store.ledger.rebuild("s");
  await other.close();
  expect(holding(store.dir, SECRET)).toEqual([]);
  const [[cursors]] = rowsOf(store.dir, "projections.db", "SELECT count(*) FROM cursors");
  expect(cursors > 0).toBe(fate === "erased");
});

test("a fork that is deleted during an erasure does not stop it", async () => {
  const { store, before } = await interceptedStore();
  const leak = await say(await store.ledger.session("s"), SECRET);
  for (const id of ["gone", "stays"]) await ask(await store.ledger.fork("s", id));
  before("ledger.append", () => store.ledger.delete("gone"));
  await store.ledger.erase("s", leak.seq);
  expect([await findings(store), holding(store.dir, SECRET)]).toEqual([[], []]);
});

test("a handle on a deleted session whose prefix is kept says that it was deleted", async () => {
  const { store, session } = await testSession();
  await say(session, "Kept.");
  await store.ledger.fork("s", "fork");
  await say(session, "Gone.");
  await store.ledger.delete("s");
  for (const use of [() => say(session, "More."), () => shown(session), () => eventsOf(session)])
    await expect(use()).rejects.toMatchObject({ code: "session_not_found" });
});

test("an erasure makes the session forget neither its model nor that its failures were over", async () => {
  const { store, session } = await testSession();
  const leak = await say(session, SECRET);
  const params = { model: "claude-opus-5-5", max_tokens: 500 };
  const retry = { attempts: 1, breakerFailures: 3 };
  for (let round = 0; round < 3; round++) {
    await session.callModel("anthropic", () => Promise.reject(new Error("No.")), { params, retry }).catch(() => {});
    await ask(session);
    await say(session, "More.");
  }
  const { window } = await session.status();
  await store.ledger.erase("s", leak.seq);
  expect.soft((await session.status()).window).toEqual(window);
  const send = () => ({ role: "assistant", stop_reason: "end_turn", content: [{ type: "text", text: "Hi." }] });
  expect(await session.callModel("anthropic", send, { params, retry })).toMatchObject({ text: "Hi." });
});

const choresIn = (store) => rowsOf(store.dir, "ledger.db", "SELECT id FROM chores");

/** A session `s` with a secret in it, and another process. */
async function toFork(options) {
  const { store, before } = await interceptedStore(options);
  const leak = await say(await store.ledger.session("s"), SECRET);
  const other = await store.open();
  onTestFinished(() => other.close());
  return { store, before, other, leak, fork: (at = leak.seq) => store.ledger.fork("s", "fork", { at }) };
}

test("a fork that an outage keeps from seeing an erasure fails, and records it at the next open", async () => {
  const { store, before, other, leak, fork } = await toFork();
  before("ledger.createSession", async () => {
    await other.erase("s", leak.seq);
    before("ledger.read", outage);
  });
  await expect(fork()).rejects.toMatchObject({ code: "store_failed" });
  await store.resume(other);
  expect([await findings(store), choresIn(store)]).toEqual([[], []]);
});

test("a fork whose parent is deleted as soon as it is made succeeds", async () => {
  const { store, before, other, fork } = await toFork();
  before("ledger.createSession", () => before("ledger.read", () => other.delete("s")));
  await fork();
  expect([await findings(store), choresIn(store)]).toEqual([[], []]);
});

test("a process that opens the store during a fork leaves it able to be finished", async () => {
  const { store, before, other, leak, fork } = await toFork();
  await other.erase("s", leak.seq);
  before("ledger.createSession", async () => {
    await store.resume(other);
    before("ledger.append", outage);
  });
  await expect(fork()).rejects.toMatchObject({ code: "store_failed" });
  await store.resume(other);
  expect([await findings(store), choresIn(store)]).toEqual([[], []]);
});

test.each(["grows old", "is made at another seq"])("the note of a fork that failed goes when it %s", async (fate) => {
  let now = Date.now();
  const { store, before, other, leak, fork } = await toFork({ now: () => now });
  await other.erase("s", leak.seq);
  before("ledger.createSession", outage);
  await expect(fork()).rejects.toMatchObject({ code: "store_failed" });
  await store.resume(other);
  expect(choresIn(store)).toHaveLength(1);
  if (fate === "grows old") now += 2 * 60 * 60 * 1000;
  else await fork(leak.seq - 1);
  await store.resume(other);
  expect([await findings(store), choresIn(store)]).toEqual([[], []]);
});

test("an answer to a request that is erased meanwhile is not recorded", async () => {
  const { store, session } = await testSession();
  const leak = await say(session, SECRET);
  const send = (body) => store.ledger.erase("s", leak.seq).then(() => parrot(body));
  await expect(ask(session, send)).rejects.toMatchObject({ code: "fenced" });
  expect((await ask(session, parrot)).text).toBe("Nothing to note.");
  expect(holding(store.dir, SECRET)).toEqual([]);
});

test("an answer that lands in the middle of an erasure is listed, and so is a tool that is still running", async () => {
  const { store, before } = await interceptedStore();
  const session = await store.ledger.session("s");
  const leak = await say(session, SECRET);
  const step = await answer(session, [call("pay")]);
  await session.append([{ type: "tool.started", payload: { call: { eventId: step.id, index: 0 } } }]);
  before("ledger.append", () => answer(session, `Noted ${SECRET}.`));
  expect(await store.ledger.erase("s", leak.seq)).toMatchObject({
    quotedBy: [{ type: "model.responded", seq: step.seq + 2 }],
    underWay: [{ type: "tool.started" }],
  });
});

test("a caller's message that is erased just before its request is recorded is not sent", async () => {
  const { store, before } = await interceptedStore();
  const session = await store.ledger.session("s");
  const other = await store.open();
  onTestFinished(() => other.close());
  const sent = [];
  const fetch = ledgerFetch(session, { fetch: async (_url, { body }) => sent.push(body) && completion("Fine.") });
  before("ledger.append", () => before("ledger.append", () => other.erase("s", 2)));
  const body = JSON.stringify({ model: "gpt-5.2", messages: [{ role: "user", content: SECRET }] });
  expect((await fetch("http://127.0.0.1/v1/chat/completions", { method: "POST", body })).status).toBe(200);
  expect(sent).toEqual([expect.stringContaining("[This message was erased.]")]);
  expect([await findings(store), holding(store.dir, SECRET)]).toEqual([[], []]);
});

test("a first commit whose chunks an erasure has evicted leaves a whole archive", async () => {
  const { store, before } = await interceptedStore();
  await toolStep(await store.ledger.session("s"), ["A result."]);
  const stores = await openStores(store.dir, false);
  onTestFinished(() => Promise.all([stores.projections.close(), stores.ledger.close()]).then(() => {}));
  const { uid } = await store.ledger.session("s");
  before("archive.put", () => before("projections.commit", () => stores.archive.evict(uid)));
  await store.ledger.rebuild("s");
  expect(await findings(store)).toEqual([]);
});

test("a picture that is erased while verify is reading it is no damage", async () => {
  const { store, before } = await interceptedStore();
  const { seq } = await say(await store.ledger.session("s"), [png(2, 2)]);
  const other = await store.open();
  onTestFinished(() => other.close());
  before("ledger.blob", () => other.erase("s", seq));
  expect(await store.ledger.verify("s")).toMatchObject({ ok: true, sessions: [{ erased: [seq] }] });
});

test("a read beside a rebuild never takes another process's erasures for damage", async () => {
  const { store, session } = await testSession();
  const other = await store.open();
  onTestFinished(() => other.close());
  for (let ticks = 0; ticks < 120; ticks += 8) {
    await other.erase("s", (await say(session, SECRET)).seq);
    const read = async () => {
      for (let tick = 0; tick < ticks; tick++) await null;
      return eventsOf(session);
    };
    await Promise.all([store.ledger.rebuild("s"), read()]);
    expect(await eventsOf(session, "payload.erased", "user.message")).toHaveLength(2 * (ticks / 8 + 1));
  }
});
