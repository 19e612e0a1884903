import { randomBytes } from "node:crypto";
import { LIMITS, newId, sha256 } from "@runledger/events";
import { describe, expect, it } from "vitest";
import { batch, readAll, record, seqs, start } from "../contracts/records.ts";
import { callsOf, connect, isCommit, once, setUp } from "./support.ts";

const sent = (calls) => calls.reduce((sum, call) => sum + (call.sent ?? 0), 0);
const sized = (count, bytes) =>
  batch(0, {
    seal: ({ seq }) =>
      Array.from({ length: count }, (_, at) => record(seq + 1 + at, "custom", Buffer.alloc(bytes, at))),
  });

describe("the streams of a ledger in EventStoreDB", () => {
  it("are never named with a user's text", async () => {
    const { server, store } = await setUp();
    const names = ["$all", "$$x", "a-b", "\ud800", "\ud801", "\ufffd", "a\0b", "😀".repeat(256)];
    for (const name of names) await store.append((await start(store, name)).uid, batch(1, { key: name }));
    for (const name of names) expect((await store.findSession({ name })).name).toBe(name);
    for (const { stream } of server.log.all)
      expect(stream).toMatch(/^runledger\.(ledger|catalogue|session-[0-9A-Z]{26}|(name|key)-[0-9a-f]{64})$/);
  });

  it("take the largest batch in one append, and find a seq, the head or a key in it in a few events", async () => {
    const { server, store } = await setUp();
    const { uid } = await start(store);
    await store.append(uid, batch(1, { key: "early" }));
    await store.setName(uid, "renamed");
    const writes = await callsOf(server, () => store.append(uid, sized(LIMITS.batchEvents, 200)));
    expect(writes.filter(isCommit)).toHaveLength(1);

    const cold = await connect(server.url());
    const calls = await callsOf(server, async () => {
      expect((await cold.head(uid)).seq).toBe(10_002);
      const [found] = await readAll(cold, uid, { from: 5003, to: 5003 });
      expect(found).toEqual(record(5003, "custom", Buffer.alloc(200, 5000)));
      expect(await cold.append(uid, batch(1, { key: "early" }))).toEqual({ status: "repeated", seq: 2 });
      expect(await cold.append(uid, batch(1, { key: "new" }))).toEqual({ status: "appended" });
    });
    expect(sent(calls)).toBeLessThan(20);
    expect(await callsOf(server, () => cold.append(uid, batch(1)))).toHaveLength(1);
    expect(seqs(await readAll(cold, uid, { from: 9500 }))).toEqual(Array.from({ length: 505 }, (_, at) => 9500 + at));
  });

  it("hold the largest payload, send it once despite a lost race, and do not fetch it unless it is wanted", async () => {
    const { server, store } = await setUp();
    const [{ uid }, other] = [await start(store), await connect(server.url())];
    const payload = randomBytes(LIMITS.payloadBytes);
    const bytesAt = (seq) => Buffer.concat([Buffer.of(seq), payload]);
    once(server, isCommit, async () => void (await other.append(uid, batch(1))));
    await store.append(uid, batch(0, { seal: ({ seq }) => [record(seq + 1, "big", bytesAt(seq + 1))] }));
    expect(server.log.all.filter(({ type }) => type === "chunk")).toHaveLength(130);
    const [big] = await other.read(uid, { from: 3, to: 3 });
    expect(sha256(big.bytes)).toBe(sha256(bytesAt(3)));
    const calls = await callsOf(server, () => readAll(other, uid, { unwanted: ["big"] }));
    expect(calls.filter(({ stream }) => stream.includes("chunks"))).toEqual([]);
  });

  it.each([1, 40])("give pages of bounded size, from batches of %i", async (count) => {
    const { store } = await setUp();
    const { uid } = await start(store);
    for (let done = 0; done < 40; done += count) await store.append(uid, sized(count, 60_000));
    expect(await store.read(uid, { from: 2, to: 41 })).toHaveLength(9);
    expect(seqs(await readAll(store, uid))).toEqual(Array.from({ length: 41 }, (_, at) => at + 1));
  });

  it("show a damaged event or a lost chunk as damage, after the sound records before it", async () => {
    const { server, store } = await setUp();
    const { uid } = await start(store);
    for (const bytes of [10, 10, 100_000]) await store.append(uid, sized(1, bytes));
    server.log.all.filter(({ type }) => type === "record")[2].data = Uint8Array.of(0xc1);
    server.log.softDelete(`runledger.chunks-${uid}-0`);
    expect(seqs(await store.read(uid, { from: 1, to: 4 }))).toEqual([1, 2]);
    for (const from of [3, 4])
      await expect(store.read(uid, { from, to: 4 })).rejects.toMatchObject({ code: "ledger_damaged" });
  });

  it("keep an operator's access list when they are freed, and forget ended chores", async () => {
    const { server, store } = await setUp();
    const { uid } = await start(store);
    const [stream, $acl] = [`runledger.session-${uid}`, { $r: "auditors" }];
    server.log.put(`$$${stream}`, "$metadata", { $acl });
    await store.setName(uid, undefined);
    await store.truncate(uid, 0);
    expect(server.log.metadataOf(stream)).toEqual({ $acl, $tb: 3 });
    for (const id of [newId(1), newId(2)]) {
      await store.addPendingOperation({ id, note: "{}" });
      await store.endPendingOperation(id);
    }
    expect(sent(await callsOf(server, () => store.pendingOperations()))).toBe(1);
  });
});
