import { sha256 } from "@runledger/events";
import type { DerivedStores } from "@runledger/projections";
import { describe, expect, it, vi } from "vitest";

const ONE = { projector: "mine", version: 1 };
const TWO = { projector: "mine", version: 2 };
const LONG = 600_000;
const commit = (base, seq) => ({
  name: "a",
  base,
  cursor: { seq, hash: sha256(`${seq}`), rows: 1, check: "check" },
  rows: [{ key: `k${seq}`, value: Buffer.of(seq) }],
});
const sessionsOf = (jobs) => jobs.map(({ session }) => session).sort();
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

/** What the workers' queue must do, and how it fences the projection store. */
export function workStoreContract(
  engine: string,
  fresh: () => Promise<DerivedStores & { connect(): Promise<DerivedStores> }>,
) {
  /** `ONE` is enlisted, and unless `backfilling`, has nothing to backfill. */
  async function setUp({ backfilling = false, leaseMs = LONG } = {}) {
    const stores = await fresh();
    const { work } = stores;
    await work.enlist([ONE], leaseMs);
    if (!backfilling) await work.backfill(ONE, "", []);
    const claim = (holder, more = {}, from = work) =>
      from.claim({ holder, projectors: [ONE], leaseMs: LONG, live: 100, backfill: 100, graceMs: 0, ...more });
    const claimSoon = (holder, more = {}) =>
      eventually(async () => (await claim(holder, more))[0] ?? Promise.reject(new Error("nothing is due")));
    const finish = (job, status = "done", more = {}) => work.finish([{ job, outcome: { status, ...more } }]);
    return { ...stores, claim, claimSoon, finish };
  }

  describe(`the ${engine} work store`, () => {
    it("makes one job of any amount of news, for each projector and version, and keeps the feed's position", async () => {
      const { work, claim, connect } = await setUp();
      await work.enlist([TWO], LONG);
      expect(await work.position()).toBeUndefined();
      await work.announce(["A", "B", "A"], "7");
      await work.announce(["A"]);
      expect(await (await connect()).work.position()).toBe("7");
      expect(sessionsOf(await claim("w"))).toEqual(["A", "B"]);
      expect(await claim("w")).toEqual([]);
      expect(await claim("w", { projectors: [ONE, TWO] })).toMatchObject([TWO, TWO]);
    });

    it("gives each job to one of the workers that claim at once", async () => {
      const { work, claim, connect } = await setUp();
      const sessions = Array.from({ length: 60 }, (_, at) => `S${at}`).sort();
      await work.announce(sessions);
      const others = await Promise.all([connect(), connect(), connect()]);
      const claimed = await Promise.all(others.map((each, at) => claim(`w${at}`, { live: 20 }, each.work)));
      expect(sessionsOf(claimed.flat())).toEqual(sessions);
    });

    it.each(["done", "gone"])(
      "makes a job that is %s due again only if news came while it was held",
      async (status) => {
        const { work, claim, finish } = await setUp();
        await work.announce(["A", "B"]);
        const jobs = await claim("w");
        await work.announce(["B"]);
        expect(await claim("other")).toEqual([]);
        for (const job of jobs) await finish(job, status);
        expect(await claim("w")).toMatchObject([{ session: "B", kept: true, live: true }]);
        await work.announce(["A"]);
        expect(await claim("w")).toMatchObject([{ session: "A", kept: status === "done" }]);
      },
    );

    it("keeps a job for its last holder during the grace, and tells where its cursor is", async () => {
      const { work, projections, claim, finish } = await setUp();
      await work.announce(["A"]);
      const [job] = await claim("w");
      expect(job).toMatchObject({ kept: false, cursorSeq: 0, lapses: 0, failures: 0 });
      await projections.commit(job, commit(0, 3), job);
      await finish(job);
      await work.announce(["A"]);
      expect(await claim("other", { graceMs: LONG })).toEqual([]);
      expect(await claim("w", { graceMs: LONG })).toMatchObject([{ kept: true, cursorSeq: 3 }]);
    });

    it("hands over a job whose lease has run out, and refuses all that its old holder then does", async () => {
      const { work, projections, claim, claimSoon, finish } = await setUp();
      await work.announce(["A"]);
      const [stale] = await claim("old", { leaseMs: 1 });
      expect(await projections.commit(stale, commit(0, 1), stale)).toBe(true);
      const taken = await claimSoon("new");
      expect(taken).toMatchObject({ kept: false, lapses: 1, cursorSeq: 1 });
      expect(taken.epoch).toBeGreaterThan(stale.epoch);

      await expect(projections.commit(stale, commit(1, 2), stale)).rejects.toMatchObject({ code: "fenced" });
      await expect(projections.drop(stale, stale)).rejects.toMatchObject({ code: "fenced" });
      await work.renew([stale], -LONG);
      await finish(stale, "parked", { delayMs: 0, error: "stale" });
      expect(await projections.cursors("A")).toMatchObject([{ seq: 1 }]);
      expect((await projections.values(stale, ["k2"]))[0]).toBeUndefined();
      expect(await claim("third")).toEqual([]);
      expect(await projections.commit(taken, commit(1, 2), taken)).toBe(true);
      await projections.drop(taken, taken);
      expect(await projections.cursors("A")).toEqual([]);
    });

    it("keeps a job due that is reported done while its cursor is short", async () => {
      const { work, projections, claim, finish } = await setUp();
      await work.announce(["A"]);
      await finish((await claim("w"))[0], "done", { seq: 2 });
      const [again] = await claim("w");
      await projections.commit(again, commit(0, 2), again);
      await finish(again, "done", { seq: 2 });
      expect(await claim("w")).toEqual([]);
    });

    it("keeps a job whose lease is renewed", async () => {
      const { work, claim, claimSoon } = await setUp();
      await work.announce(["A", "B"]);
      const jobs = await claim("w", { leaseMs: 1 });
      await work.renew(
        jobs.filter(({ session }) => session === "A"),
        LONG,
      );
      expect(await claimSoon("other")).toMatchObject({ session: "B" });
      expect(await claim("other")).toEqual([]);
    });

    it("fences the worker of a session that is dropped, even if it claims the session again", async () => {
      const { work, projections, claim } = await setUp();
      await work.announce(["A"]);
      const [before] = await claim("w");
      await projections.dropSession("A");
      expect(await work.queue(ONE, 10)).toMatchObject({ pending: 0 });
      await work.announce(["A"]);
      expect(await claim("w")).toMatchObject([{ kept: false }]);
      await expect(projections.commit(before, commit(0, 1), before)).rejects.toMatchObject({ code: "fenced" });
    });

    it("puts an unfinished job behind those that were waiting", async () => {
      const { work, claim, finish } = await setUp();
      await work.announce(["A"]);
      const [long] = await claim("w");
      await work.announce(["B"]);
      const { lagMs } = await work.queue(ONE, 0);
      await eventually(async () => expect((await work.queue(ONE, 0)).lagMs).toBeGreaterThan(lagMs));
      await finish(long, "unfinished", { delayMs: 0 });
      expect(await claim("w", { live: 1 })).toMatchObject([{ session: "B" }]);
      expect(await claim("w", { live: 1 })).toMatchObject([{ session: "A", live: true }]);
    });

    it("lists parked jobs apart from the pending, whatever news comes, until they succeed", async () => {
      const { work, claim, finish } = await setUp();
      await work.announce(["A", "B"]);
      for (const job of await claim("w"))
        await finish(job, "parked", { delayMs: job.session === "A" ? 0 : LONG, error: "it's «bad»" });
      await work.announce(["B"]);
      const parked = [{ session: "A", error: "it's «bad»", failures: 1, retryAt: expect.any(Number) }];
      expect(await work.queue(ONE, 1)).toEqual({ pending: 0, lagMs: 0, parkedCount: 2, parked });
      const retried = await claim("w");
      expect(retried).toMatchObject([{ session: "A", failures: 1 }]);
      await finish(retried[0]);
      expect(await work.queue(ONE, 5)).toMatchObject({ parkedCount: 1, parked: [{ session: "B" }] });
    });

    it("takes each page of a backfill once, and keeps its jobs apart from the live ones", async () => {
      const { work, claim, finish } = await setUp({ backfilling: true });
      await work.backfill(ONE, "", ["A", "B"]);
      await work.enlist([ONE], LONG);
      await work.backfill(ONE, "", ["X"]);
      expect(await work.projectors()).toEqual([{ ...ONE, unattendedMs: 0, backfillAfter: "B", retired: false }]);
      await work.announce(["C"]);
      expect(await work.queue(ONE, 0)).toMatchObject({ pending: 3, lagMs: 0 });
      await work.announce(["B"]);
      expect(await claim("w", { backfill: 0 })).toMatchObject([{ session: "B", live: true }]);
      const rest = await claim("w", { live: 0 });
      expect(sessionsOf(rest)).toEqual(["A", "C"]);
      for (const job of rest) await finish(job);
      await work.backfill(ONE, "B", ["C"]);
      await work.backfill(ONE, "C", []);
      await work.enlist([ONE], LONG);
      expect((await work.projectors())[0].backfillAfter).toBeUndefined();
      expect(await claim("w")).toEqual([]);
    });

    it.each([true, false])(
      "retires a version that nobody attends, a page at a time (projections too: %s)",
      async (withProjections) => {
        const { work, projections, claim } = await setUp({ leaseMs: 1 });
        await work.enlist([TWO], LONG);
        await work.announce(["A", "B", "C"]);
        for (const job of await claim("w", { projectors: [ONE, TWO] }))
          await projections.commit(job, commit(0, 1), job);
        expect(await work.retire(TWO, { limit: 2, withProjections })).toBe(false);
        await eventually(async () => expect(await work.retire(ONE, { limit: 2, withProjections })).toBe(true));
        await work.announce(["D"]);
        expect(await work.queue(ONE, 0)).toMatchObject({ pending: 1 });
        expect(await work.retire(ONE, { limit: 2, withProjections })).toBe(false);
        expect(await work.projectors()).toMatchObject([TWO]);
        expect(await work.queue(TWO, 0)).toMatchObject({ pending: 4 });
        for (const session of ["A", "B", "C"])
          expect((await projections.cursors(session)).map(({ version }) => version).sort()).toEqual(
            withProjections ? [2] : [1, 2],
          );
      },
    );

    it("starts again for a version that comes back while it is being retired", async () => {
      const { work, claim, finish } = await setUp({ leaseMs: 1 });
      await work.announce(["A", "B"]);
      for (const job of await claim("w")) await finish(job);
      await eventually(async () => expect(await work.retire(ONE, { limit: 1, withProjections: true })).toBe(true));
      await work.enlist([ONE], LONG);
      expect(await work.projectors()).toMatchObject([{ retired: false, backfillAfter: "" }]);
      await work.backfill(ONE, "", ["A", "B"]);
      expect(sessionsOf(await claim("w"))).toEqual(["A", "B"]);
    });
  });
}
