import { newId, sha256 } from "@runledger/events";
import { describe, expect, it } from "vitest";
import { batch, readAll, record, start, withMedia } from "../contracts/records.ts";
import { describePostgres, freshDatabase, sql } from "../support/postgres.ts";
import { ledgerAt, projectionsAt, race } from "./support.ts";

const MEDIA = Buffer.from("media");
const owner = { projector: "p", version: 1, session: "A" };
const commit = (base, seq) => ({
  name: "a",
  base,
  cursor: { seq, hash: "h", rows: seq, check: "c" },
  snapshot: Buffer.of(seq),
  rows: [{ key: `k${seq}`, value: Buffer.of(seq) }],
});
const chunk = (text) => ({ digest: sha256(text), data: Buffer.from(text) });

describePostgres("PostgreSQL with two transactions at once", () => {
  describe.each(["read committed", "repeatable read"])("where the default isolation is %s", (isolation) => {
    it.each(["append", "erasure"])("keeps media that an append names as they are erased (%s first)", async (first) => {
      const url = await freshDatabase();
      await sql(
        url,
        `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_isolation = '${isolation}'`,
      );
      const store = await ledgerAt(url);
      const [a, b] = [await start(store, "a"), await start(store, "b")];
      await store.append(a.uid, withMedia(MEDIA));
      const steps = [() => store.append(b.uid, withMedia(MEDIA)), () => store.erase(a.uid, record(2))];
      if (first === "erasure") steps.reverse();
      const outcomes = await race(url, "INSERT OR UPDATE ON runledger.events", ...steps);
      expect(new Set(outcomes)).toEqual(new Set([{ status: "appended" }, undefined]));
      expect(await store.blob(b.uid, sha256(MEDIA))).toEqual(MEDIA);
    });
  });

  it("frees media when their last two records are erased at once", async () => {
    const url = await freshDatabase();
    const store = await ledgerAt(url);
    const uids = [(await start(store, "a")).uid, (await start(store, "b")).uid];
    for (const uid of uids) await store.append(uid, withMedia(MEDIA));
    await race(url, "UPDATE ON runledger.events", ...uids.map((uid) => () => store.erase(uid, record(2))));
    expect(await store.blob(uids[0], sha256(MEDIA))).toBeUndefined();
  });

  it.each(["fork", "retirement"])(
    "either lists a fork of a retired session or refuses it (%s first)",
    async (first) => {
      const url = await freshDatabase();
      const store = await ledgerAt(url);
      const { uid } = await start(store);
      const info = { uid: newId(1), name: "f", createdAt: 1, parent: { uid, seq: 1 } };
      const fork = () => store.createSession(info, record(2));
      const retire = () => store.setName(uid, undefined).then(() => store.forks(uid));
      const change = "INSERT OR UPDATE ON runledger.sessions";
      if (first === "fork") expect(await race(url, change, fork, retire)).toEqual([true, [info]]);
      else expect(await race(url, change, retire, fork)).toMatchObject([[], { code: "session_not_found" }]);
    },
  );

  it("keeps the order of one process's calls, and loses none of many writers' appends to one session", async () => {
    const url = await freshDatabase();
    const stores = await Promise.all(Array.from({ length: 6 }, () => ledgerAt(url)));
    const { uid } = await start(stores[0]);
    const turns = Array.from({ length: 20 }, (_, n) => n);
    const typed = (type) => batch(0, { seal: ({ seq }) => [record(seq + 1, type)] });
    await Promise.all(stores.flatMap((store, writer) => turns.map((n) => store.append(uid, typed(`${writer}/${n}`)))));
    const types = (await readAll(stores[0], uid)).map(({ type }) => type);
    for (const writer of stores.keys())
      expect(types.filter((type) => type.startsWith(`${writer}/`))).toEqual(turns.map((n) => `${writer}/${n}`));
  });

  it.each(["commit", "drop"])(
    "leaves nothing of a projection that is dropped as it grows (%s first)",
    async (first) => {
      const url = await freshDatabase();
      const { projections } = await projectionsAt(url);
      await projections.commit(owner, commit(0, 1));
      const steps = [() => projections.commit(owner, commit(1, 2)), () => projections.drop(owner)];
      const outcomes = await race(
        url,
        "UPDATE OR DELETE ON runledger.cursors",
        ...(first === "drop" ? steps.reverse() : steps),
      );
      expect(outcomes).toEqual(first === "drop" ? [undefined, false] : [true, undefined]);
      for (const table of ["cursors", "rows", "snapshots"])
        expect(await sql(url, `TABLE runledger.${table}`)).toEqual([]);
    },
  );

  it.each(["put", "eviction"])(
    "keeps a chunk that one session puts as another is evicted (%s first)",
    async (first) => {
      const url = await freshDatabase();
      const { archive } = await projectionsAt(url);
      const chunks = ["x", "y", "z"].map(chunk);
      await archive.put("A", chunks);
      const steps = [() => archive.put("B", chunks.toReversed()), () => archive.evict("A")];
      if (first === "eviction") steps.reverse();
      expect(await race(url, "INSERT OR DELETE ON runledger.chunk_uses", ...steps)).toEqual([undefined, undefined]);
      for (const { digest, data } of chunks) expect((await archive.get([digest]))[0]).toEqual(data);
    },
  );
});
