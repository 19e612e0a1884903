import { newId, sha256 } from "@runledger/events";
import { expect, it } from "vitest";
import { batch, readAll, record, seqs, start, withMedia } from "./records.ts";

const [SHARED, OWN] = [Buffer.from("shared media"), Buffer.from("its own media")];
const has = async (store, uid, bytes) => (await store.blob(uid, sha256(bytes))) !== undefined;
const forkOf = ({ uid }, seq, name = "f") => ({ uid: newId(1), name, createdAt: 1, parent: { uid, seq } });

/** What the `Upkeep` half of a ledger store must do. */
export function upkeepContract(setUp) {
  it("erases one record with the media that only it names, or says why it cannot and changes nothing", async () => {
    const { store } = await setUp();
    const { uid } = await start(store);
    await store.append(uid, withMedia(SHARED, OWN));
    await store.append(uid, withMedia(SHARED));
    const erased = record(2, "custom", Buffer.of(9));
    const can = store.cannotErase === undefined;
    if (can) for (const _ of [1, 2]) await store.erase(uid, erased);
    else await expect(store.erase(uid, erased)).rejects.toMatchObject({ code: "unsupported" });
    await store.scrub();
    expect(await readAll(store, uid)).toEqual([record(1), can ? erased : record(2), record(3)]);
    expect([await has(store, uid, SHARED), await has(store, uid, OWN)]).toEqual([true, !can]);
  });

  it("keeps a retired session readable by uid, frees its name, and takes no append or fork for it", async () => {
    const { store, connect } = await setUp();
    const info = await start(store);
    await store.append(info.uid, batch(1));
    const other = await connect();
    for (const _ of [1, 2]) expect(await other.setName(info.uid, undefined)).toBe(true);
    expect(await store.findSession({ uid: info.uid })).toEqual({ ...info, name: info.uid, retired: true });
    for (const name of ["s", info.uid]) expect(await store.findSession({ name })).toBeUndefined();
    const gone = { code: "session_not_found" };
    await expect(store.append(info.uid, batch(1))).rejects.toMatchObject(gone);
    await expect(store.createSession(forkOf(info, 1), record(2))).rejects.toMatchObject(gone);
    expect([await store.listSessions(""), await store.head(info.uid)]).toEqual([[], undefined]);
    expect([seqs(await readAll(store, info.uid)), await store.extent(info.uid)]).toEqual([[1, 2], 2]);

    const next = await start(store);
    expect(await store.setName(info.uid, "s")).toBe(false);
    expect(await store.setName(next.uid, "s")).toBe(true);
    expect(await store.setName(info.uid, "back")).toBe(true);
    await store.append(info.uid, batch(1));
    expect(await store.findSession({ name: "back" })).toEqual({ ...info, name: "back" });
    expect((await store.listSessions("")).map(({ name }) => name).sort()).toEqual(["back", "s"]);
    expect((await store.head(info.uid)).seq).toBe(3);
  });

  it("lists a session's own forks, retired or not", async () => {
    const { store } = await setUp();
    const parent = await start(store);
    const [kept, retired] = [forkOf(parent, 1, "kept"), forkOf(parent, 1, "retired")];
    for (const fork of [kept, retired]) await store.createSession(fork, record(2));
    await store.createSession(forkOf(kept, 2), record(3));
    await store.setName(retired.uid, undefined);
    expect(new Set(await store.forks(parent.uid))).toEqual(
      new Set([kept, { ...retired, name: retired.uid, retired: true }]),
    );
  });

  it("frees a retired session's records, keys and media, and no other session's", async () => {
    const { store } = await setUp();
    const [{ uid }, other] = [await start(store), await start(store, "other")];
    await store.append(uid, withMedia(SHARED, OWN));
    await store.append(uid, batch(2, { key: "k" }));
    await store.append(other.uid, withMedia(SHARED));
    await expect(store.truncate(uid, 0)).rejects.toMatchObject({ code: "conflict" });
    await store.setName(uid, undefined);

    await store.truncate(uid, 2);
    const kept = seqs(await readAll(store, uid));
    expect(kept).toEqual(store.cannotErase ? [1, 2, 3, 4] : [1, 2]);
    expect([await store.extent(uid), await has(store, uid, OWN)]).toEqual([kept.length, true]);
    for (const _ of [1, 2]) await store.truncate(uid, 0);
    expect([await readAll(store, uid), await store.extent(uid), await has(store, uid, OWN)]).toEqual([[], 0, false]);
    expect(await store.findSession({ uid })).toMatchObject({ retired: true });
    expect([seqs(await readAll(store, other.uid)), await has(store, other.uid, SHARED)]).toEqual([[1, 2], true]);

    await store.restore({ uid, createdAt: 1_700_000_000_000 }, [record(1)], new Map());
    await store.setName(uid, "s");
    expect(await store.append(uid, batch(1, { key: "k" }))).toEqual({ status: "appended" });
    expect(seqs(await readAll(store, uid))).toEqual([1, 2]);
  });

  it("restores sealed records with their keys and media, out of sight until the session is named", async () => {
    const { store } = await setUp();
    const [parent, none] = [{ uid: newId(1), createdAt: 5 }, new Map()];
    const fork = { uid: newId(2), createdAt: 6, parent: { uid: parent.uid, seq: 2 } };
    await expect(store.restore(parent, [record(2)], none)).rejects.toMatchObject({ code: "conflict" });
    await store.restore(parent, [record(1), record(2)], none);
    await store.restore(fork, [record(3), { ...record(4), key: "a" }], none);
    await store.restore(fork, [{ ...record(5), key: "b", media: [sha256(OWN)] }], withMedia(OWN).blobs);
    for (const seq of [5, 7])
      await expect(store.restore(fork, [record(seq)], none)).rejects.toMatchObject({ code: "conflict" });
    expect([await store.listSessions(""), await store.extent(fork.uid)]).toEqual([[], 5]);

    await store.setName(fork.uid, "f");
    expect(await store.listSessions("")).toEqual([{ ...fork, name: "f" }]);
    expect(await store.forks(parent.uid)).toEqual([{ ...fork, name: "f" }]);
    await store.restore(fork, [record(6)], none);
    expect(await store.head(fork.uid)).toEqual({ seq: 6, hash: record(6).hash });
    expect(await readAll(store, fork.uid)).toEqual([3, 4, 5, 6].map((seq) => record(seq)));
    expect(await store.append(fork.uid, batch(1, { key: "a" }))).toEqual({ status: "repeated", seq: 4 });
    expect(await has(store, fork.uid, OWN)).toBe(true);
  });

  it("keeps chores, oldest first, until they are ended", async () => {
    const { store, connect } = await setUp();
    const pendingOperations = [1, 2, 3].map((time) => ({
      id: newId(time),
      note: JSON.stringify({ time, text: "é'" }),
    }));
    for (const operation of [...pendingOperations, pendingOperations[0]]) await store.addPendingOperation(operation);
    for (const _ of [1, 2]) await store.endPendingOperation(pendingOperations[1].id);
    expect(await (await connect()).pendingOperations()).toEqual([pendingOperations[0], pendingOperations[2]]);
  });
}
