import { RunledgerError } from "@runledger/events";
import { expect, it } from "vitest";
import { say as message, scratch } from "../ledger/support.ts";
import { gate, say, shown, words } from "../support/harness.ts";
import { BUILT_IN, counter, eventually, idle, runtimeAt, work } from "./support.ts";

function spin(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

/** Takes what the feed holds, as the workers of earlier projectors would have. */
async function drainFeed({ ledger }) {
  const stopping = new AbortController();
  await ledger.watch({ pollMs: 1, signal: stopping.signal, deliver: async () => stopping.abort() });
}

it("a ledger without background projection stores none, and still reads what was appended", async () => {
  const location = scratch();
  const { ledger } = await runtimeAt(location);
  const session = await ledger.session("s");
  await say(session, "hello");
  expect(await shown(session)).toContain("hello");
  await ledger.close();
  const reopened = await runtimeAt(location);
  expect(await reopened.cursors(session)).toEqual({});
  expect(await reopened.ledger.backlog()).toEqual([]);
});

it("a backfill goes on where it stopped, and lets a busy session go first", async () => {
  const seen = [];
  const location = scratch();
  const projectors = [counter(1, ({ payload }) => seen.push(payload.content) && spin(3))];
  const { ledger, stores, projected } = await runtimeAt(location, { projectors });
  const sessions = [];
  for (let at = 0; at < 150; at++) sessions.push(await ledger.session(`s${at}`));
  for (const session of sessions) await say(session, "old");
  await drainFeed(stores);

  const first = work(ledger, { projectors: ["counter"] });
  await eventually(() => expect(seen.length).toBeGreaterThan(0));
  await first.stop();
  const busy = sessions.at(-1);
  await stores.work.announce([busy.uid]);
  await say(busy, "new");
  const before = seen.length;
  work((await runtimeAt(location, { projectors })).ledger, { projectors: ["counter"] });
  await idle(ledger);
  for (const session of sessions) await projected(session, "counter 1");
  expect(seen).toHaveLength(151);
  expect(seen.indexOf("new") - before).toBeLessThan(20);
  expect(before).toBeLessThan(120);
});

it("a long replay takes turns with other sessions, and outlasts its lease without losing it", async () => {
  const seen = [];
  const projectors = [counter(1, ({ payload }) => seen.push(payload.content) && spin(4))];
  const { ledger, projected } = await runtimeAt(scratch(), { projectors });
  const [long, short] = [await ledger.session("long"), await ledger.session("short")];
  await long.append(Array(300).fill(message("long")));
  const worker = work(ledger, { projectors: ["counter"], leaseMs: 600 });
  await eventually(() => expect(seen).not.toEqual([]));
  await say(short, "short");
  await projected(long, "counter 1");
  expect(seen).toHaveLength(301);
  expect(seen.at(-1)).toBe("long");
  expect(worker.events()).not.toContain("taken-over");
});

it("a job that waits on a slow store keeps its lease", async () => {
  let renewals = 0;
  const { opened: held, open: release } = gate();
  const wrap = (stores) => ({
    ...stores,
    projections: { ...stores.projections, commit: (...args) => held.then(() => stores.projections.commit(...args)) },
    work: { ...stores.work, renew: (...args) => stores.work.renew(...args).then(() => ++renewals === 6 && release(0)) },
  });
  const { ledger, projected } = await runtimeAt(scratch(), { wrap });
  const session = await ledger.session("s");
  const worker = work(ledger, { leaseMs: 1000 });
  await projected(session, ...BUILT_IN);
  expect(worker.events()).not.toContain("taken-over");
});

it("the projectors read a session's new events once, and seldom write its snapshot", async () => {
  const location = scratch();
  const counts = { records: 0, snapshots: 0, commits: 0 };
  const wrap = (stores) => ({
    ...stores,
    ledger: {
      ...stores.ledger,
      read: async (...args) => {
        const records = await stores.ledger.read(...args);
        counts.records += records.length;
        return records;
      },
    },
    projections: {
      ...stores.projections,
      commit(owner, commit, fence) {
        if (owner.projector === "transcript") counts.commits++;
        if (owner.projector === "transcript" && commit.snapshot) counts.snapshots++;
        return stores.projections.commit(owner, commit, fence);
      },
    },
  });
  const { ledger, projected } = await runtimeAt(location);
  work((await runtimeAt(location, { wrap })).ledger);
  await idle(ledger);
  const session = await ledger.session("s");
  for (let round = 0; round < 20; round++) {
    await session.append(Array(5).fill(message(words(200))));
    await projected(session, ...BUILT_IN);
  }
  expect(counts.records).toBeLessThan(1.5 * session.seq);
  expect(counts.commits).toBeGreaterThanOrEqual(20);
  expect(counts.snapshots).toBeLessThan(5);
});

it("a store that fails parks nothing, and is reported once", async () => {
  let refusals = 0;
  const refuse = () => Promise.reject(new RunledgerError("store_failed", `Refusal ${++refusals}.`));
  const wrap = (stores) => ({
    ...stores,
    projections: {
      ...stores.projections,
      commit: (...args) => (refusals < 2 * BUILT_IN.length ? refuse() : stores.projections.commit(...args)),
    },
  });
  const { ledger, projected } = await runtimeAt(scratch(), { wrap });
  const session = await ledger.session("s");
  const worker = work(ledger);
  await projected(session, ...BUILT_IN);
  expect(worker.events().filter((event) => /store|parked/.test(event))).toEqual(["store-failed", "store-recovered"]);
});

it("a parked session waits longer after each failure", async () => {
  const { ledger } = await runtimeAt(scratch(), { projectors: [counter(1, () => JSON.parse("\0\ud800"))] });
  await say(await ledger.session("s"), "one");
  const worker = work(ledger, { projectors: ["counter"] });
  await eventually(async () =>
    expect((await ledger.backlog())[0]?.parked).toMatchObject([{ session: "s", failures: 2 }]),
  );
  const [first, second] = worker.entries
    .flatMap(({ message: text }) => /in (\d+) ms/.exec(text)?.[1] ?? [])
    .map(Number);
  expect(second).toBeGreaterThanOrEqual(1.5 * first);
});

it("a session whose workers keep dying is parked before it takes another", async () => {
  const { ledger, stores, projected } = await runtimeAt(scratch());
  const session = await ledger.session("s");
  const projectors = [{ projector: "archive", version: 1 }];
  await stores.work.enlist(projectors, 1);
  await stores.work.announce([session.uid]);
  for (const holder of ["a", "b", "c"])
    await eventually(async () =>
      expect(
        await stores.work.claim({ holder, projectors, leaseMs: 1, live: 1, backfill: 1, graceMs: 0 }),
      ).toHaveLength(1),
    );
  await work(ledger).logged("parked", { projector: "archive", message: expect.stringContaining("keep dying") });
  await projected(session, "archive 1");
});

it("closing a ledger stops its workers", async () => {
  const { ledger } = await runtimeAt(scratch());
  const worker = work(ledger);
  await worker.logged("started");
  await ledger.close();
  expect(worker.events().at(-1)).toBe("stopped");
});

it("a worker ends with the error that keeps it from renewing its leases", async () => {
  const [error, renewing] = [new Error("No renewal."), gate()];
  const wrap = (stores) => {
    const renew = async () => {
      renewing.open();
      throw error;
    };
    // The job lasts until a renewal is due.
    const commit = (...args) => renewing.opened.then(() => stores.projections.commit(...args));
    return { ...stores, work: { ...stores.work, renew }, projections: { ...stores.projections, commit } };
  };
  const { ledger } = await runtimeAt(scratch(), { wrap });
  await say(await ledger.session("s"), "one");
  const signal = AbortSignal.timeout(10_000);
  await expect(ledger.work({ leaseMs: 200, signal })).rejects.toBe(error);
  expect(signal.aborted).toBe(false);
});
