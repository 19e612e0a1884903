import { ledgerFetch } from "@runledger/adapters/fetch";
import type { Deletion } from "@runledger/runtime";
import { serve } from "@runledger/server";
import { expect, onTestFinished, test } from "vitest";
import { CHAT, callerWorld, said, user } from "../adapters/caller.ts";
import { all } from "../ledger/support.ts";
import { eventsOf, png, readAll, refOf, say, shown, testSession, testStore, toolStep } from "../support/harness.ts";
import { completion, filesWith, holding, rowsOf, SECRET, tracesOf } from "./support.ts";

const DAY_MS = 86_400_000;
const idsOf = async (ledger) => (await all(ledger.sessions())).map(({ id }) => id).sort();
const countOf = (dir, file, table) => rowsOf(dir, file, `SELECT count(*) FROM ${table}`)[0][0];

test("a deleted session leaves no byte behind, frees its id, and refuses the handles that remain", async () => {
  const store = await testStore();
  const name = "patient-4711";
  const [session, other] = [await store.ledger.session(name), await store.ledger.session("other")];
  const [own] = (await toolStep(session, [[{ type: "text", text: SECRET }, png(2, 2)], "shared"])).results;
  const [shared] = (await toolStep(other, ["shared"])).results;
  await readAll(session, refOf(own));
  await shown(session);
  const traces = tracesOf(store.dir, SECRET);

  expect(await store.ledger.delete(name)).toEqual({ session: name, events: 4 });
  expect(filesWith(store.dir, ...traces, name, png(2, 2).data.subarray(0, 24))).toEqual([]);
  for (const use of [
    () => say(session, "More."),
    () => shown(session),
    () => eventsOf(session),
    () => store.ledger.delete(name),
  ])
    await expect(use()).rejects.toMatchObject({ code: "session_not_found" });
  expect(await readAll(other, refOf(shared))).toBe("shared");
  expect((await store.ledger.session(name)).seq).toBe(1);
  expect((await (await store.reopen()).verify()).findings).toEqual([]);
  expect(store.notices).toEqual([]);
});

test("only the prefix that live forks need is kept, and it goes with the last of them", async () => {
  const { store, session } = await testSession();
  const { ledger } = store;
  const [first, second] = [await say(session, "First words."), await say(session, "Second words.")];
  await say(session, SECRET);
  const middle = await ledger.fork("s", "middle", { at: second.seq });
  await say(middle, "Middle words.");
  const leaf = await ledger.fork("middle", "leaf", { at: first.seq });
  const before = await shown(leaf);
  const traces = tracesOf(store.dir, SECRET);
  const stays = () => ["First", "Second", "Middle"].filter((word) => holding(store.dir, `${word} words`).length > 0);

  const left = { forks: ["middle", "leaf"] };
  const kept = { throughSeq: second.seq, forks: ["middle"] };
  expect(await ledger.delete("s", { dryRun: true })).toEqual({ session: "s", events: 4, left, kept });
  expect(await idsOf(ledger)).toEqual(["leaf", "middle", "s"]);
  expect(await ledger.delete("s")).toEqual({ session: "s", events: 4, left, kept });
  expect([stays(), filesWith(store.dir, ...traces)]).toEqual([["First", "Second", "Middle"], []]);
  expect(await ledger.delete("middle")).toMatchObject({ kept: { throughSeq: first.seq, forks: ["leaf"] } });
  expect(stays()).toEqual(["First"]);

  await store.reopen(store.deleteProjections);
  expect(await shown(await store.ledger.session("leaf"))).toBe(before);
  expect((await store.ledger.verify()).findings).toEqual([]);
  await store.ledger.delete("leaf");
  expect([countOf(store.dir, "ledger.db", "events"), countOf(store.dir, "projections.db", "cursors")]).toEqual([0, 0]);
});

test("retention goes by a session's last use, which an erasure is not", async () => {
  let now = 100 * DAY_MS;
  const store = await testStore({ now: () => now });
  const { ledger } = store;
  for (const id of ["a/idle", "a/erased", "a/active", "b/idle"]) await say(await ledger.session(id), "Hello.");
  await ledger.fork("a/idle", "a/idle fork");
  now += 31 * DAY_MS;
  await say(await ledger.session("a/active"), "Again.");
  await ledger.erase("a/erased", 2);

  const options = { olderThanMs: 30 * DAY_MS, prefix: "a/" };
  const planned = await ledger.expire({ ...options, dryRun: true });
  expect(planned.map(({ session }) => session).sort()).toEqual(["a/erased", "a/idle", "a/idle fork"]);
  expect(await idsOf(ledger)).toHaveLength(5);
  expect(await ledger.expire(options)).toEqual(planned);
  expect(await idsOf(ledger)).toEqual(["a/active", "b/idle"]);
  await expect(ledger.expire({})).rejects.toMatchObject({ code: "invalid_input" });
});

test("a process that had yet to project a session takes its deletion quietly", async () => {
  const { store, session } = await testSession();
  await say(session, "Hello.");
  const other = await store.open();
  await other.delete("s");
  await other.close();
  await store.reopen();
  expect([(await store.ledger.verify()).findings, store.notices]).toEqual([[], []]);
});

/** A session with a thread, a fork and a subagent, each of which has a relative of its own. */
async function family() {
  const { store, chat } = await callerWorld();
  const { ledger } = store;
  await chat([user("Hello.")], { headers: { "runledger-thread": "title" } });
  await ledger.fork("s", "fork");
  await ledger.session("helper", { spawnedBy: { session: "s" } });
  await chat([user("Hello.")], { headers: { "runledger-session": "helper", "runledger-thread": "title" } });
  await ledger.session("fork's helper", { spawnedBy: { session: "fork" } });
  await ledger.fork("s/thread/title", "title's fork");
  await ledger.session("stranger");
  return ledger;
}

test.each([
  [{}, { left: { forks: ["fork", "title's fork"], subagents: ["helper", "fork's helper"] } }],
  [{ forks: true }, { forks: ["fork", "title's fork"], left: { subagents: ["helper", "fork's helper"] } }],
  [
    { subagents: true },
    { subagents: ["helper"], left: { forks: ["fork", "title's fork"], subagents: ["fork's helper"] } },
  ],
  [
    { forks: true, subagents: true },
    { forks: ["fork", "title's fork"], subagents: ["helper", "fork's helper"] },
  ],
])(
  "a deletion with %j lists the relatives that it takes and those that it leaves",
  async (options, expected: Partial<Deletion>) => {
    const ledger = await family();
    const planned = await ledger.delete("s", { ...options, dryRun: true });
    const { kept: _, ...deletion } = planned;
    const helperGoes = expected.subagents !== undefined;
    const threads = ["s/thread/title", ...(helperGoes ? ["helper/thread/title"] : [])];
    expect(deletion).toEqual({ session: "s", events: 2, threads, ...expected });
    expect(await ledger.delete("s", options)).toEqual(planned);
    const { forks = [], subagents = [] } = expected.left ?? {};
    const others = ["stranger", ...(helperGoes ? [] : ["helper/thread/title"])];
    expect(await idsOf(ledger)).toEqual([...forks, ...subagents, ...others].sort());
    expect((await ledger.verify()).findings).toEqual([]);
  },
);

test("a session expires with its threads, and is as young as the youngest", async () => {
  let now = 100 * DAY_MS;
  const { ledger } = await testStore({ now: () => now });
  const inThread = async (id, thread) => {
    const fetch = ledgerFetch(await ledger.session(id), { thread, fetch: async () => completion("Fine.") });
    await fetch(`http://127.0.0.1${CHAT}`, {
      method: "POST",
      body: JSON.stringify({ model: "m", messages: [user("Hi.")] }),
    });
  };
  for (const id of ["idle", "busy thread", "busy"]) await inThread(id, "old");
  now += 31 * DAY_MS;
  await inThread("busy thread", "new");
  await say(await ledger.session("busy"), "Again.");
  await ledger.erase(
    "idle/thread/old",
    (await eventsOf(await ledger.session("idle/thread/old"), "user.message"))[0].seq,
  );
  expect(await ledger.expire({ olderThanMs: 30 * DAY_MS })).toMatchObject([
    { session: "idle", threads: ["idle/thread/old"] },
  ]);
  expect(await idsOf(ledger)).toHaveLength(5);
  expect(await ledger.expire({ prefix: "busy t" })).toMatchObject([{ session: "busy thread" }]);
  expect(await idsOf(ledger)).toEqual(["busy", "busy/thread/old"]);
  await expect(ledger.expire({ prefix: "" })).rejects.toMatchObject({ code: "invalid_input" });
});

test("the gateway serves the id of a session that another process has deleted afresh, at the next request", async () => {
  const { store, provider } = await callerWorld();
  const server = await serve(store.ledger, { upstream: new URL(provider.url), host: "127.0.0.1", port: 0, log() {} });
  const other = await store.open();
  onTestFinished(() => Promise.all([server.close(), other.close()]).then(() => {}));
  const post = (text) =>
    fetch(`${server.url}/s/chat${CHAT}`, {
      method: "POST",
      body: JSON.stringify({ model: "gpt-5.2", messages: [user(text)] }),
    });
  expect((await post(SECRET)).status).toBe(200);
  await other.delete("chat");
  expect((await post("Anew.")).status).toBe(200);
  expect(await said(await other.session("chat"))).toEqual(["Anew.", "Done."]);
});
