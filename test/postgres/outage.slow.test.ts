import pg from "pg";
import { expect, it, onTestFinished, vi } from "vitest";
import { describePostgres } from "../support/postgres.ts";
import { eventually, runtimeAt, work } from "../workers/support.ts";
import { projectionsAt, suiteCluster, withParameters } from "./support.ts";

describePostgres(
  "while PostgreSQL is down",
  () => {
    const cluster = suiteCluster({ fsync: "off" });
    const database = async (retryMs) => withParameters(await cluster.freshDatabase(), { runledger_retry_ms: retryMs });

    async function down(during) {
      await cluster.stop();
      try {
        await during();
      } finally {
        await cluster.start();
      }
    }

    it("only the first call waits for the projections, and calls are patient again once they are back", async () => {
      const { projections } = await projectionsAt(await database(300));
      const connect = vi.spyOn(pg.Pool.prototype, "connect");
      onTestFinished(() => connect.mockRestore());
      const attempts = async () => {
        connect.mockClear();
        await expect(projections.cursors("s")).rejects.toMatchObject({ code: "store_failed" });
        return connect.mock.calls.length;
      };
      for (let outage = 0; outage < 2; outage++) {
        await down(async () => expect([(await attempts()) > 1, await attempts()]).toEqual([true, 1]));
        expect(await projections.cursors("s")).toEqual([]);
      }
    });

    it("a worker logs each outage and its end, though nothing is appended", async () => {
      const { ledger } = await runtimeAt(await database(0));
      const worker = work(ledger, { leaseMs: 400 });
      const count = (name) => worker.events().filter((event) => event === name).length;
      await worker.logged("started");
      for (let outage = 0; outage < 2; outage++) {
        const before = count("store-failed");
        await down(() => eventually(() => expect(count("store-failed")).toBeGreaterThan(before)));
        await eventually(() => expect(worker.events().at(-1)).toBe("store-recovered"));
      }
    });

    it("a worker that is told to stop does not wait for it", async () => {
      const { ledger } = await runtimeAt(await database(600_000));
      const worker = work(ledger);
      await worker.logged("started");
      await down(() => ledger.close());
      expect(worker.entries).toContainEqual(expect.objectContaining({ event: "stopped", level: "warning" }));
    });
  },
  "cluster",
);
