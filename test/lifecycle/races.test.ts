import { RunledgerError } from "@runledger/events";
import { expect, onTestFinished, test } from "vitest";
import { eventsOf, png, say, shown, testSession, testStore, toolStep } from "../support/harness.ts";
import { ask, holding, leakInto, rowsOf, SECRET, summariser } from "./support.ts";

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
