import { openLedger } from "@runledger/runtime";
import { expect, it, onTestFinished, vi } from "vitest";
import { batch, readAll, seqs, start } from "../contracts/records.ts";
import { say, scratch } from "../ledger/support.ts";
import { describePostgres, freshDatabase, sql } from "../support/postgres.ts";
import { holding, ledgerAt, projectionsAt, waiters, withParameters } from "./support.ts";

/** Changes a default for the database's new connections. Those that are open keep theirs, like those to an old primary. */
const setReadOnly = (url, value) =>
  sql(
    withParameters(url, { options: "-c default_transaction_read_only=off" }),
    `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_read_only = ${value}`,
  );

const waitedLong = (url) =>
  vi.waitFor(
    async () => {
      const long = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
        AND clock_timestamp() - query_start > '1 s'`;
      expect(await sql(url, long)).toHaveLength(1);
    },
    { timeout: 20_000 },
  );

describePostgres("a role's timeouts", () => {
  it.each(["statement_timeout", "lock_timeout"])("do not cut the wait for a migration short: %s", async (setting) => {
    const url = await freshDatabase();
    const limited = withParameters(url, { options: `-c ${setting}=400` });
    for (const lock of ["SELECT pg_advisory_xact_lock(x'72756e6c65646772'::bigint)", "LOCK runledger.migrations"]) {
      const release = await holding(url, lock);
      const opening = ledgerAt(limited);
      await Promise.race([opening, waitedLong(url)]);
      await release();
      await start(await opening, lock.slice(0, 4));
    }
  });

  it("still apply to the statements after it, and do not fail an erasure's VACUUM", async () => {
    const url = await freshDatabase();
    const store = await ledgerAt(withParameters(url, { options: "-c lock_timeout=100", runledger_pool: 1 }));
    await holding(url, "LOCK runledger.events, runledger.sessions");
    await expect(store.listSessions("")).rejects.toThrow("55P03");
    expect(await store.scrub()).toHaveLength(2);
    await waiters(url, 0);
  });
});

describePostgres("a server that is read-only", () => {
  async function readOnly(retryMs) {
    const url = await freshDatabase();
    const { uid } = await start(await ledgerAt(url));
    await projectionsAt(url);
    await setReadOnly(url, "on");
    return { url, uid, patient: withParameters(url, { runledger_retry_ms: retryMs }) };
  }

  it("is tried again on new connections until one takes writes", async () => {
    const { url, uid, patient } = await readOnly(60_000);
    const [store, { leases }] = [await ledgerAt(patient), await projectionsAt(patient)];
    const writes = Promise.all([
      store.append(uid, batch(1)),
      start(store, "other"),
      leases.claim("l", { holder: "me", now: 0, until: 1 }),
    ]);
    await setReadOnly(url, "off");
    expect(await writes).toMatchObject([{ status: "appended" }, { name: "other" }, "me"]);
    expect(seqs(await readAll(store, uid))).toEqual([1, 2]);
  });

  it("fails a write in the end, and leaves no doubt that nothing was stored", async () => {
    const { uid, patient } = await readOnly(100);
    const error = await (await ledgerAt(patient)).append(uid, batch(1)).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "store_failed", message: expect.stringMatching(/25006.*primary\.$/) });
  });
});

describePostgres("a ledger on PostgreSQL", () => {
  it("says what an erasure and a deletion leave, and how to back it up", async () => {
    const ledger = await openLedger(await freshDatabase());
    onTestFinished(() => ledger.close());
    await (await ledger.session("s")).append([say("a")]);
    for (const { remains } of [await ledger.erase("s", 2), await ledger.delete("s")])
      expect(remains.map(({ code }) => code)).toEqual(["old-row-versions", "server-wal"]);
    await expect(ledger.backup(scratch())).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("pg_dump"),
    });
  });
});
