import { newId, sha256 } from "@runledger/events";
import { expect, it, vi } from "vitest";
import { batch, readAll, record, refuse, seqs, start } from "../contracts/records.ts";
import { all, open, say } from "../ledger/support.ts";
import { describePostgres, sql } from "../support/postgres.ts";
import { faultyProxy } from "../support/postgres-proxy.ts";
import { holding, ledgerAt, projectionsAt, suiteCluster, waiters, withParameters } from "./support.ts";

/** A batch whose hash is new each time it is sealed, as a real one's is. */
const unique = ({ key, expectedSeq } = {}) => ({
  key,
  blobs: new Map(),
  seal: ({ seq }) => (seq === (expectedSeq ?? seq) ? [{ ...record(seq + 1), hash: sha256(newId(1)), key }] : refuse()),
});
const APPENDED = { status: "appended" };
const IMPATIENT = { runledger_retry_ms: 100, runledger_silence_ms: 1500 };

describePostgres(
  "PostgreSQL over a connection that fails",
  () => {
    // The server's default would lose commits in a crash, and the WAL writer is too slow to hide that.
    const cluster = suiteCluster({ synchronous_commit: "off", wal_writer_delay: "10s", fsync: "off" });

    async function setUp(parameters = {}) {
      const url = await cluster.freshDatabase();
      const [direct, proxy] = [await ledgerAt(url), await faultyProxy(url)];
      const store = await ledgerAt(withParameters(proxy.url, parameters));
      const { uid } = await start(store);
      return { url, proxy, store, direct, uid, stored: async () => seqs(await readAll(direct, uid)) };
    }

    it("takes one round trip for an append, with or without a key", async () => {
      const { proxy, store, uid } = await setUp();
      proxy.roundTrips = 0;
      for (const count of [1, 3])
        for (const key of [undefined, `k${count}`]) await store.append(uid, batch(count, { key }));
      expect(proxy.roundTrips).toBe(4);
    });

    it.each(["request", "reply"])("stores a batch once when its %s is lost, and sees no conflict", async (moment) => {
      const { proxy, store, uid, stored } = await setUp();
      for (const options of [{}, { key: "k" }, { expectedSeq: 3 }]) {
        const cuts = [proxy.cut("append_event", moment), proxy.cut("append_event", moment)];
        expect(await store.append(uid, unique(options))).toEqual(APPENDED);
        await Promise.all(cuts);
      }
      expect(await stored()).toEqual([1, 2, 3, 4]);
    });

    it("finds its unheard batch under later events, in a session that has been retired since", async () => {
      const { proxy, store, direct, uid, stored } = await setUp();
      const overtaken = proxy.cut("append_event", "reply").then(async () => {
        proxy.before = () => overtaken;
        await direct.append(uid, unique());
        await direct.setName(uid, undefined);
      });
      expect(await store.append(uid, unique({ expectedSeq: 1 }))).toEqual(APPENDED);
      expect(await stored()).toEqual([1, 2, 3]);
    });

    it("stores a batch once when it is sent again while its first attempt still runs", async () => {
      const { url, proxy, store, uid, stored } = await setUp();
      const release = await holding(url, "LOCK runledger.events IN SHARE MODE");
      proxy.cut("append_event", "running");
      const appended = store.append(uid, unique());
      await waiters(url, 2);
      await release();
      expect(await appended).toEqual(APPENDED);
      expect(await stored()).toEqual([1, 2]);
    });

    it.each(["request", "reply"])("stores each append of a shared commit once when its %s is lost", async (moment) => {
      const { proxy, store, direct } = await setUp();
      const uids = [];
      for (const name of ["a", "b", "c"]) uids.push((await start(store, name)).uid);
      // The store's head for this one is stale, so the shared commit declines it.
      await direct.append(uids[1], unique());
      const cut = proxy.cut("unnest", moment);
      expect(await Promise.all(uids.map((uid) => store.append(uid, unique())))).toEqual(Array(3).fill(APPENDED));
      await cut;
      expect(await Promise.all(uids.map((uid) => direct.extent(uid)))).toEqual([2, 3, 2]);
    });

    it("lets other sessions append while one is locked", async () => {
      const { url, store, uid, stored } = await setUp();
      const other = await start(store, "other");
      const release = await holding(url, `SELECT FROM runledger.sessions WHERE uid = '${uid}' FOR UPDATE`);
      const held = store.append(uid, unique());
      expect(await store.append(other.uid, unique())).toEqual(APPENDED);
      await release();
      expect([await held, await stored()]).toEqual([APPENDED, [1, 2]]);
    });

    it("stores a batch once when its first attempt arrives after the second", async () => {
      const { proxy, store, uid, stored } = await setUp();
      const cut = proxy.cut("append_event", "delayed");
      expect(await store.append(uid, unique())).toEqual(APPENDED);
      await (await cut).deliver();
      expect(await stored()).toEqual([1, 2]);
    });

    it.each(["request", "reply"])(
      "gets past a writer that always wins, though the COMMIT's %s is lost",
      async (moment) => {
        const { url, proxy, store, direct, uid, stored } = await setUp();
        let rivals = 0;
        const isFree = "SELECT FROM runledger.sessions FOR UPDATE SKIP LOCKED";
        proxy.before = async (request) => {
          if (!request.includes("append_event") || (await sql(url, isFree)).length === 0) return;
          await direct.append(uid, unique());
          rivals++;
        };
        const cut = proxy.cut("COMMIT\0", moment);
        expect(await store.append(uid, unique())).toEqual(APPENDED);
        await cut;
        expect(rivals).toBeGreaterThan(2);
        expect(await stored()).toHaveLength(rivals + 2);
      },
    );

    it("creates and restores once when the reply is lost", async () => {
      const { proxy, store, direct } = await setUp();
      const cuts = [proxy.cut("create_session", "reply"), proxy.cut("restore_events", "reply")];
      const { uid } = await start(store, "another");
      await store.restore({ uid, createdAt: 1 }, [record(2)], new Map());
      await Promise.all(cuts);
      expect(seqs(await readAll(direct, uid))).toEqual([1, 2]);
    });

    it("gives up on a silent server, says that the outcome is unknown, and works again afterwards", async () => {
      const { proxy, store, uid, stored } = await setUp(IMPATIENT);
      proxy.silent = true;
      const failures = await Promise.all(
        [store.append(uid, unique()), store.append(uid, unique())].map((call) => call.catch((error) => error)),
      );
      expect(failures).toMatchObject([
        { code: "store_failed", message: expect.stringMatching(/timeout.*outcome of the write is unknown/) },
        { code: "store_failed", message: expect.stringContaining("was not sent") },
      ]);
      proxy.silent = false;
      await store.append(uid, unique());
      expect(await stored()).toEqual([1, 2]);
    });

    it("fails while the server stays down, without the password and without doubt about what was never sent", async () => {
      const url = await cluster.freshDatabase();
      const store = await ledgerAt(withParameters(url, { runledger_retry_ms: 100 }));
      const { uid } = await start(store);
      await cluster.stop();
      const failures = [];
      for (const call of [
        () => store.head(uid),
        () => store.append(uid, unique()),
        () => ledgerAt(withParameters(url, IMPATIENT)),
      ])
        failures.push(await call().catch((error) => error));
      await cluster.start();
      for (const { code, message } of failures) {
        expect([code, message]).toEqual(["store_failed", expect.stringContaining("ECONNREFUSED")]);
        expect(message).not.toMatch(new RegExp(`unknown|${new URL(url).password}`));
      }
    });

    it("keeps archived chunks through a crash, since the commit that names them may come after it", async () => {
      const { archive } = await projectionsAt(await cluster.freshDatabase());
      await cluster.restart("fast");
      const chunk = { digest: sha256("result"), data: Buffer.from("result") };
      await archive.put("session", [chunk]);
      await cluster.restart("immediate");
      expect(await archive.get([chunk.digest])).toEqual([chunk.data]);
    });

    it("rides out a restart and a crash with every acknowledged event stored once", async () => {
      const url = await cluster.freshDatabase();
      const ledgers = [await open(url), await open(url)];
      const acknowledged = [];
      let going = true;
      const writers = ["shared", "shared", "a", "b"].map(async (name, writer) => {
        const session = await ledgers[writer % 2].session(name);
        for (let n = 0; going; n++) {
          const { seq } = await session.append([say(`${writer}/${n}`)]);
          acknowledged.push(`${name} ${seq} ${writer}/${n}`);
        }
      });
      for (const mode of ["fast", "immediate", undefined]) {
        const enough = acknowledged.length + 40;
        await Promise.race([...writers, vi.waitUntil(() => acknowledged.length > enough, { timeout: 60_000 })]);
        if (mode) await cluster.restart(mode);
      }
      going = false;
      await Promise.all(writers);

      const stored = [];
      for (const name of ["shared", "a", "b"]) {
        for (const { seq, type, payload } of await all((await ledgers[0].session(name)).events()))
          if (type === "user.message") stored.push(`${name} ${seq} ${payload.content}`);
      }
      expect(stored.sort()).toEqual(acknowledged.sort());
      expect(await ledgers[1].verify()).toMatchObject({ ok: true });
    });
  },
  "cluster",
);
