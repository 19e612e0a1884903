import { openLedger } from "@runledger/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { StandIn } from "../eventstore/server.ts";
import { scratch } from "../ledger/support.ts";
import { holding, leakInto, rowsOf, SECRET, summariser } from "../lifecycle/support.ts";
import { answer, call, say, shown, testStore, validBodies, work } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { exported, family, KEYED, streamOf } from "./support.ts";

const fresh = async () => (await testStore()).ledger;
const move = async (from, id, to, options) => to.import(streamOf(await exported(from, id)), options);

async function listed(ledger) {
  const sessions = [];
  for await (const session of ledger.sessions()) sessions.push(session);
  return sessions;
}

async function expectSound(ledger) {
  expect(await ledger.verify(undefined, { requests: true })).toMatchObject({ ok: true, findings: [] });
}

function movesInto(open) {
  test.each([
    ["s", "f"],
    ["f", "s"],
  ])("importing %s and then %s gives the same sessions, hashes and requests", async (first, second) => {
    const [from, to] = [await fresh(), await open()];
    const { secret } = await family(from);
    await from.erase("s", secret.id);
    await move(from, first, to);
    expect((await listed(to)).map(({ id }) => id)).toEqual([first]);
    await expectSound(to);
    await move(from, second, to);

    expect(await listed(to)).toEqual(await listed(from));
    for (const id of ["s", "f"]) {
      expect(await exported(to, id)).toBe(await exported(from, id));
      expect(await shown(await to.session(id))).toBe(await shown(await from.session(id)));
    }
    await expectSound(to);
    expect(await (await to.session("s")).append(KEYED, { idempotencyKey: "clé" })).toMatchObject({
      seq: 3,
      repeated: true,
    });

    await say(await from.session("f"), "One more.");
    expect([(await move(from, "f", to)).events, (await move(from, "f", to)).events]).toEqual([1, 0]);
    expect((await say(await to.session("f"), "Here now.")).seq).toBe((await listed(from))[1].events + 1);
  });
}

async function opened(location, options) {
  const ledger = await openLedger(location, options);
  onTestFinished(() => ledger.close());
  return ledger;
}

describe("on SQLite", () => movesInto(fresh));
describePostgres("an export on PostgreSQL", () => movesInto(async () => opened(await freshDatabase())));
describe("on EventStoreDB", () => {
  const open = async () => opened((await StandIn.start()).url(), { projections: scratch() });
  movesInto(open);

  test("an export that would need an erasure there is refused whole", async () => {
    const [from, to] = [await fresh(), await open()];
    const { id } = await say(await from.session("s"), SECRET);
    await move(from, "s", to);
    await from.erase("s", id);
    await expect(move(from, "s", to)).rejects.toMatchObject({ code: "unsupported" });
    expect(await listed(to)).toMatchObject([{ events: 2 }]);
  });
});

test("a damaged export, a taken name and a divergent history are refused, and store nothing", async () => {
  const [from, store] = [await fresh(), await testStore()];
  const to = store.ledger;
  const { f } = await family(from);
  const count = () => rowsOf(store.dir, "ledger.db", "SELECT count(*) FROM events")[0][0];
  const cut = (await exported(from, "f")).slice(0, -30);
  await expect(to.import(streamOf(cut))).rejects.toMatchObject({ code: "export_damaged" });
  await to.session("f");
  await expect(move(from, "f", to)).rejects.toMatchObject({ code: "session_exists" });
  expect(count()).toBe(1);

  expect(await move(from, "f", to, { session: "g" })).toMatchObject({ session: "g", format: "export" });
  await expect(move(from, "f", to, { session: "h" })).rejects.toMatchObject({ code: "session_exists" });
  const { seq } = await say(await to.session("g"), "Here.");
  await say(f, "There.");
  await expect(move(from, "f", to)).rejects.toThrow(`differs from the export at seq ${seq}`);
  expect(count()).toBe(seq + 1);
});

test("a deleted session comes back from an older export", async () => {
  const ledger = await fresh();
  const session = await ledger.session("s");
  const older = await exported(ledger, "s");
  await say(session, "Later.");
  await ledger.delete("s");
  await ledger.import(streamOf(older));
  expect((await say(await ledger.session("s"), "Again.")).seq).toBe(2);
});

test("a fork that was made within what its parent inherits moves too", async () => {
  const [from, to] = [await fresh(), await fresh()];
  await family(from);
  await from.fork("f", "g", { at: 4 });
  for (const id of ["g", "f", "s"]) await move(from, id, to);
  expect(await exported(to, "g")).toBe(await exported(from, "g"));
  await expectSound(to);
});

test("a fork never leaves its parent ending inside a batch, whichever comes first", async () => {
  const from = await fresh();
  const session = await from.session("s");
  const older = await exported(from, "s");
  await session.append([...KEYED, ...KEYED]);
  await from.fork("s", "f", { at: 2 });
  const files = [older, await exported(from, "f")];
  for (const [first, second] of [files, files.toReversed()]) {
    const to = await fresh();
    await to.import(streamOf(first));
    await expect(to.import(streamOf(second))).rejects.toThrow(/Import a newer export/);
    await move(from, "s", to);
    await to.import(streamOf(second));
    await expectSound(to);
  }
});

test.each([[["s"]], [["f", "s"]]])(
  "an open call is never run after importing %j, even if its mark is erased",
  async (ids) => {
    const [from, to] = [await fresh(), await fresh()];
    const original = await from.session("s");
    await say(original, "Pay the bill.");
    const step = await answer(original, [call("pay")]);
    await from.fork("s", "f");
    const onWarning = vi.fn();
    for (const id of [...ids, "s"]) await move(from, id, to, { onWarning });
    expect(onWarning.mock.calls).toEqual([[expect.stringContaining("open calls")]]);
    expect(await to.verify("s", { head: step.hash })).toMatchObject({ sessions: [{ events: step.seq + 1 }] });
    await to.erase("s", step.seq + 1);

    const session = await to.session("s");
    const [open] = await session.openCalls();
    const pay = vi.fn(() => "paid");
    expect(await session.runTool(open, pay)).toMatchObject({ outcome: "unknown" });
    expect(pay).not.toHaveBeenCalled();
    await validBodies(session);

    expect((await move(from, "s", from)).events).toBe(0);
    expect(await original.runTool((await original.openCalls())[0], pay)).toMatchObject({ outcome: "ok" });
  },
);

describe("erasures", () => {
  async function leaky() {
    const [from, to] = [await fresh(), await testStore()];
    const { leak } = await leakInto(await from.session("s", { summariser }));
    await from.fork("s", "f");
    await move(from, "s", to.ledger);
    await to.ledger.rebuild();
    return { from, to, leak };
  }

  async function expectGone(store, ids) {
    await expectSound(store.ledger);
    for (const id of ids) expect(await exported(store.ledger, id)).not.toContain(SECRET);
    await store.reopen();
    expect([holding(store.dir, SECRET), rowsOf(store.dir, "ledger.db", "SELECT * FROM chores")]).toEqual([[], []]);
  }

  test("an older export brings back neither an erased payload nor the summaries made from it", async () => {
    const { from, to, leak } = await leaky();
    const fork = await from.session("f", { summariser });
    await work(fork, 8, 700, "c");
    await fork.compact();
    await to.ledger.erase("s", leak.id);
    const later = await to.ledger.session("s");
    await later.compact();
    const before = await exported(to.ledger, "s");

    for (const id of ["s", "f"]) await move(from, id, to.ledger);
    expect(await exported(to.ledger, "s")).toBe(before);
    await expectGone(to, ["s", "f"]);
  });

  test("an export that records an erasure applies it, to the store's own forks too", async () => {
    const { from, to, leak } = await leaky();
    await to.ledger.fork("s", "local");
    await to.reopen();
    expect(holding(to.dir, SECRET)).not.toEqual([]);
    await from.erase("s", leak.id);
    await move(from, "s", to.ledger);
    expect(await exported(to.ledger, "s")).toBe(await exported(from, "s"));
    await expectGone(to, ["s", "local"]);
  });
});
