import { newId, sha256 } from "@runledger/events";
import type { LedgerStore } from "@runledger/ledger";
import { describe, expect, it, onTestFinished } from "vitest";
import { ODD_NAMES } from "../support/odd-names.ts";
import { feedContract } from "./ledger-feed.ts";
import { upkeepContract } from "./ledger-upkeep.ts";
import { batch, readAll, record, refusal, refuse, seqs, start } from "./records.ts";

/** What every `LedgerStore` must do. `fresh` makes an empty store, and gives a function that connects to it. */
export function ledgerStoreContract(engine: string, fresh: () => Promise<() => Promise<LedgerStore>>) {
  async function setUp() {
    const connector = await fresh();
    const connect = async () => {
      const store = await connector();
      onTestFinished(() => store.close());
      return store;
    };
    return { store: await connect(), connect };
  }

  describe(`the ${engine} ledger store`, () => {
    feedContract(setUp);
    upkeepContract(setUp);

    it("finds a session by its exact name or uid, and nothing else", async () => {
      const { store } = await setUp();
      const info = await start(store, "Caf\u00e9 '%_/$ 😀");
      expect(await store.findSession({ name: info.name })).toEqual(info);
      expect(await store.findSession({ uid: info.uid })).toEqual(info);
      for (const name of [info.name.toLowerCase(), info.name.normalize("NFD"), `${info.name} `, "%"]) {
        expect(await store.findSession({ name })).toBeUndefined();
      }
      expect(await store.head(newId(1))).toBeUndefined();
      expect(await readAll(store, newId(1))).toEqual([]);
    });

    it("takes no name or idempotency key for syntax, or for another", async () => {
      const { store } = await setUp();
      const infos = [];
      for (const name of ODD_NAMES) infos.push(await start(store, name));
      for (const info of infos) expect(await store.findSession({ name: info.name })).toEqual(info);
      expect((await store.listSessions("")).map(({ name }) => name).sort()).toEqual(ODD_NAMES.toSorted());
      const { uid } = infos[0];
      for (const key of ODD_NAMES) expect(await store.append(uid, batch(1, { key }))).toEqual({ status: "appended" });
      for (const [at, key] of ODD_NAMES.entries())
        expect(await store.append(uid, batch(1, { key }))).toEqual({ status: "repeated", seq: at + 2 });
    });

    it("gives a name to one of several racing sessions, and stores nothing of the rest", async () => {
      const { store, connect } = await setUp();
      const racers = [store, await connect(), await connect()].map((each) => ({ each, uid: newId(1) }));
      const won = await Promise.all(
        racers.map(({ each, uid }) => each.createSession({ uid, name: "s", createdAt: 1 }, record(1))),
      );
      expect(won.filter(Boolean)).toHaveLength(1);
      for (const [at, { uid }] of racers.entries()) expect(await readAll(store, uid)).toHaveLength(won[at] ? 1 : 0);
    });

    it("lists every session once, in the order of uids", async () => {
      const { store } = await setUp();
      const uids = [];
      for (let at = 0; at < 260; at++) uids.push((await start(store, `s${at}`)).uid);
      const listed = [];
      for (let page = await store.listSessions(""); page.length > 0; page = await store.listSessions(listed.at(-1))) {
        listed.push(...page.map(({ uid }) => uid));
      }
      expect(listed).toEqual(uids.sort());
    });

    it("lists every session of a folder, in the order of uids", async () => {
      const { store } = await setUp();
      const uids = [];
      for (const name of ["a%", "a%.", "a%0", "ab/1", "b"]) await start(store, name);
      for (const name of ["a%/z", "a%/", "a%/\u{10ffff}", "a%/b/c"]) uids.push((await start(store, name)).uid);
      const inFolder = async (after) =>
        (await store.listSessions(after, "a%/")).filter(({ name }) => name.startsWith("a%/")).map(({ uid }) => uid);
      expect(await inFolder("")).toEqual(uids.sort());
      expect(await inFolder(uids[1])).toEqual(uids.slice(2));
    });

    it("keeps only a fork's own records, numbered on from its parent's", async () => {
      const { store } = await setUp();
      const parent = await start(store);
      await store.append(parent.uid, batch(5));
      const fork = { uid: newId(1), name: "f", createdAt: 1, parent: { uid: parent.uid, seq: 3 } };
      await store.createSession(fork, record(4));
      await store.append(fork.uid, batch(1));
      expect(await store.findSession({ name: "f" })).toEqual(fork);
      expect(seqs(await readAll(store, fork.uid))).toEqual([4, 5]);
      expect(await store.head(parent.uid)).toEqual({ seq: 6, hash: record(6).hash });
    });

    it("gives back records, media and keys exactly after a reconnect", async () => {
      const { store, connect } = await setUp();
      const { uid } = await start(store);
      const bytes = Buffer.from(Array.from({ length: 3 * 1024 * 1024 }, (_, at) => (at * 7) % 256));
      const records = [record(2, "a.type", bytes), record(3)];
      await store.append(uid, {
        key: "k",
        blobs: new Map([[sha256(bytes), bytes]]),
        seal: () => [{ ...records[0], key: "k", media: [sha256(bytes)] }, records[1]],
      });
      await store.close();
      const again = await connect();
      const comparable = (each) => ({ ...each, bytes: sha256(each.bytes) });
      expect((await readAll(again, uid, { from: 2 })).map(comparable)).toEqual(records.map(comparable));
      expect(sha256(await again.blob(uid, sha256(bytes)))).toBe(sha256(bytes));
      expect(await again.blob(uid, sha256("other"))).toBeUndefined();
      expect(await again.append(uid, batch(1, { key: "k" }))).toEqual({ status: "repeated", seq: 2 });
    });

    it("reads a long range in pages, with both ends included", async () => {
      const { store } = await setUp();
      const { uid } = await start(store);
      await store.append(uid, batch(700));
      expect(seqs(await readAll(store, uid, { from: 5, to: 650 }))).toEqual(
        Array.from({ length: 646 }, (_, n) => n + 5),
      );
      expect(await readAll(store, uid, { from: 702 })).toEqual([]);
    });

    it("still lists the records whose bytes are unwanted", async () => {
      const { store } = await setUp();
      const { uid } = await start(store);
      await store.append(uid, batch(0, { seal: () => [record(2, "wanted"), record(3)] }));
      const found = await readAll(store, uid, { unwanted: ["custom"] });
      expect(seqs(found)).toEqual([1, 2, 3]);
      expect(found[1]).toEqual(record(2, "wanted"));
    });

    it("passes on a refusal, and leaves the session and the key as they were", async () => {
      const { store } = await setUp();
      const { uid } = await start(store);
      await expect(store.append(uid, batch(1, { key: "k", seal: refuse }))).rejects.toBe(refusal);
      expect((await store.head(uid)).seq).toBe(1);
      expect(await store.append(uid, batch(1, { key: "k" }))).toEqual({ status: "appended" });
    });

    it("sees a used key before it seals, and only in the session that used it", async () => {
      const { store } = await setUp();
      const [a, b] = [await start(store, "a"), await start(store, "b")];
      await store.append(a.uid, batch(2, { key: "k" }));
      await store.append(a.uid, batch(1));
      expect(await store.append(a.uid, batch(1, { key: "k", seal: refuse }))).toEqual({ status: "repeated", seq: 2 });
      expect(await store.append(b.uid, batch(1, { key: "k" }))).toEqual({ status: "appended" });
    });

    it("seals racing batches each on the last, and takes a raced key once", async () => {
      const { store, connect } = await setUp();
      const { uid } = await start(store);
      const stores = [store, await connect(), await connect()];
      const outcomes = await Promise.all(
        stores.flatMap((each) => [each.append(uid, batch(2)), each.append(uid, batch(1, { key: "k" }))]),
      );
      expect(outcomes.filter(({ status }) => status === "repeated")).toHaveLength(2);
      expect(seqs(await readAll(store, uid))).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    });

    it("judges a batch by the real head, whatever head it last saw", async () => {
      const { store, connect } = await setUp();
      const { uid } = await start(store);
      await store.append(uid, batch(1));
      await (await connect()).append(uid, batch(2));
      const expecting = (seq) => batch(0, { seal: (head) => (head.seq === seq ? [record(seq + 1)] : refuse()) });
      expect(await store.append(uid, expecting(4))).toEqual({ status: "appended" });
      await (await connect()).append(uid, batch(1));
      await expect(store.append(uid, expecting(5))).rejects.toBe(refusal);
      expect(seqs(await readAll(store, uid))).toEqual([1, 2, 3, 4, 5, 6]);
    });

    it("refuses an append to an unknown session, and any use once it is closed", async () => {
      const { store } = await setUp();
      await expect(store.append(newId(1), batch(1))).rejects.toMatchObject({ code: "session_not_found" });
      await store.close();
      await expect(store.listSessions("")).rejects.toMatchObject({ code: "closed" });
    });
  });
}
