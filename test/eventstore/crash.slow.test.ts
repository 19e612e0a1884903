import { newId, sha256 } from "@runledger/events";
import { describe, expect, it } from "vitest";
import { batch, readAll, record, seqs, start } from "../contracts/records.ts";
import { connect, crashes, holding, isCommit, once, setUp } from "./support.ts";

const SECRET = "a secret";
const secret = (bytes) => Buffer.alloc(bytes, SECRET);
const infoOf = (name, parent) => ({
  uid: newId(1),
  name,
  createdAt: 1,
  ...(parent && { parent: { uid: parent.uid, seq: 1 } }),
});

/** Records of every size, with a key and media, that are too many for one append. */
function bulky(from) {
  const media = secret(1000);
  const sizes = [10, 100_000, ...Array(10).fill(60_000)];
  const records = sizes.map((bytes, at) => record(from + at, "custom", secret(bytes)));
  Object.assign(records[0], { key: SECRET, media: [sha256(media)] });
  return { key: SECRET, blobs: new Map([[sha256(media), media]]), records, seal: () => records };
}

/** Runs a scenario with a crash after no write, one write, and so on. Gives the number of crashes. */
async function atEachWrite(scenario) {
  for (let writes = 0; ; writes++) {
    const { server, store } = await setUp();
    let crashed = false;
    await scenario(store, async (work) => (crashed = await crashes(server, writes, work)), server);
    if (!crashed) return writes;
  }
}

describe("a crash between two writes to EventStoreDB", () => {
  it("leaves no trace of a fork that was being made, and its name free", async () => {
    const count = await atEachWrite(async (store, crash) => {
      const parent = await start(store);
      const fork = infoOf("f", parent);
      const crashed = await crash((dying) => dying.createSession(fork, record(2)));
      for (const by of [{ name: "f" }, { uid: fork.uid }])
        expect(await store.findSession(by)).toEqual(crashed ? undefined : fork);
      expect(await store.listSessions("")).toEqual(crashed ? [parent] : [fork, parent]);
      expect(await store.createSession(infoOf("f"), record(1))).toBe(crashed);
      expect(await store.forks(parent.uid)).toEqual(crashed ? [] : [fork]);
    });
    expect(count).toBe(4);
  });

  it("leaves a session that was being renamed with one name, and the other free", async () => {
    const count = await atEachWrite(async (store, crash) => {
      const { uid } = await start(store, "old");
      const crashed = await crash((dying) => dying.setName(uid, "new"));
      expect((await store.listSessions("")).map(({ name }) => name)).toEqual([crashed ? "old" : "new"]);
      expect(await store.createSession(infoOf("new"), record(1))).toBe(crashed);
      expect(await store.createSession(infoOf("old"), record(1))).toBe(!crashed);
      await store.append(uid, batch(1));
      expect(seqs(await readAll(store, uid))).toEqual([1, 2]);
    });
    expect(count).toBe(2);
  });

  it("stores all of a large batch or none, and counts its key as used only then", async () => {
    const count = await atEachWrite(async (store, crash) => {
      const { uid } = await start(store);
      const crashed = await crash((dying) => dying.append(uid, bulky(2)));
      expect(await readAll(store, uid)).toHaveLength(crashed ? 1 : 13);
      // Another key takes the seq that the crashed append had announced.
      await store.append(uid, batch(1, { key: "other" }));
      const again = () => store.append(uid, batch(1, { key: SECRET }));
      expect(await again()).toEqual(crashed ? { status: "appended" } : { status: "repeated", seq: 2 });
      expect(await again()).toEqual({ status: "repeated", seq: crashed ? 3 : 2 });
    });
    expect(count).toBe(7);
  });

  it("restores all or nothing, and leaves nothing that freeing the session misses", async () => {
    const count = await atEachWrite(async (store, crash, server) => {
      const [info, { records, blobs }] = [infoOf(), bulky(1)];
      const crashed = await crash((dying) => dying.restore(info, records, blobs));
      expect([await store.extent(info.uid), await store.listSessions("")]).toEqual([crashed ? 0 : 12, []]);
      if (await store.findSession({ uid: info.uid })) await store.truncate(info.uid, 0);
      server.log.scavenge();
      expect(holding(server, SECRET)).toEqual([]);
    });
    expect(count).toBe(9);
  });

  it("lets freeing be finished, after which a scavenge leaves no payload and the uid can be restored", async () => {
    const count = await atEachWrite(async (store, crash, server) => {
      const info = await start(store, SECRET);
      await store.append(info.uid, bulky(2));
      await store.setName(info.uid, undefined);
      expect(holding(server, SECRET)).toHaveLength(2);
      if (await crash((dying) => dying.truncate(info.uid, 0))) await store.truncate(info.uid, 0);
      server.log.scavenge();
      expect(holding(server, SECRET)).toEqual([]);

      const { records, blobs } = bulky(1);
      await store.restore(info, records, blobs);
      server.log.scavenge();
      const digests = (list) => list.map(({ seq, bytes }) => [seq, sha256(bytes)]);
      expect(digests(await readAll(store, info.uid))).toEqual(digests(records));
      expect(await store.blob(info.uid, records[0].media[0])).toEqual(secret(1000));
    });
    expect(count).toBe(4);
  });
});

describe("a writer that stalls before its last write to EventStoreDB", () => {
  it("does not get a name that was given away meanwhile", async () => {
    const { server, store } = await setUp();
    const [slow, quick, other] = [infoOf("s"), infoOf("s"), await connect(server.url())];
    once(server, isCommit, async () => void (await other.createSession(quick, record(1))));
    expect(await store.createSession(slow, record(1, "custom", secret(100_000)))).toBe(false);
    expect([await store.listSessions(""), await store.findSession({ uid: slow.uid })]).toEqual([[quick], undefined]);
    server.log.scavenge();
    expect(holding(server, SECRET)).toEqual([]);
  });

  it("makes no fork of a parent that was retired and found to have none", async () => {
    const { server, store } = await setUp();
    const [parent, other] = [await start(store), await connect(server.url())];
    let forks = ["not asked"];
    once(server, isCommit, async () => {
      await other.setName(parent.uid, undefined);
      forks = await other.forks(parent.uid);
    });
    await expect(store.createSession(infoOf("f", parent), record(2))).rejects.toMatchObject({
      code: "session_not_found",
    });
    expect([forks, await store.forks(parent.uid), await store.listSessions("")]).toEqual([[], [], []]);
  });

  it("takes back the chunks that it wrote to a session that was freed meanwhile", async () => {
    const { server, store } = await setUp();
    const [{ uid }, other] = [await start(store), await connect(server.url())];
    once(
      server,
      ({ kind }) => kind === "append",
      async () => {
        await other.setName(uid, undefined);
        await other.truncate(uid, 0);
      },
    );
    await expect(store.append(uid, bulky(2))).rejects.toMatchObject({ code: "session_not_found" });
    server.log.scavenge();
    expect(holding(server, SECRET)).toEqual([]);
  });
});
