import { expect, test } from "vitest";
import { all } from "../ledger/support.ts";
import { eventsOf, png, readAll, refOf, say, shown, testSession, testStore, toolStep } from "../support/harness.ts";
import { filesWith, holding, rowsOf, SECRET } from "./support.ts";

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

  expect(await store.ledger.delete(name)).toEqual({ session: name, events: 4 });
  expect(filesWith(store.dir, SECRET, name, png(2, 2).data.subarray(0, 24))).toEqual([]);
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
  const stays = () => ["First", "Second", "Middle"].filter((word) => holding(store.dir, `${word} words`).length > 0);

  const kept = { throughSeq: second.seq, forks: ["middle"] };
  expect(await ledger.delete("s", { dryRun: true })).toEqual({ session: "s", events: 4, kept });
  expect(await idsOf(ledger)).toEqual(["leaf", "middle", "s"]);
  expect(await ledger.delete("s")).toEqual({ session: "s", events: 4, kept });
  expect([stays(), filesWith(store.dir, SECRET)]).toEqual([["First", "Second", "Middle"], []]);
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
