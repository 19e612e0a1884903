import { sha256 } from "@runledger/events";
import type { DerivedStores } from "@runledger/projections";
import { describe, expect, it, onTestFinished } from "vitest";
import { workStoreContract } from "./work-store.ts";

const owner = { projector: "transcript", version: 1, session: "A" };
const cursor = (seq, rows = 0) => ({ seq, hash: sha256(`${seq}`), rows, check: `check${seq}` });
const stored = (seq, rows = 0) => ({ projector: "transcript", version: 1, ...cursor(seq, rows) });
const row = (key) => ({ key, value: Buffer.from(`\0${key}\xff`, "latin1") });
const commit = (base, seq, keys = [], extra = {}) => ({
  name: "a",
  base,
  cursor: cursor(seq, keys.length),
  rows: keys.map(row),
  ...extra,
});
const chunk = (text) => ({ digest: sha256(text), data: Buffer.from(text) });
const bytesOf = (bytes) => bytes && Buffer.from(bytes);

/** What the projection, archive, lease and work stores must do. `fresh` makes empty ones, and gives a way to connect. */
export function projectionStoresContract(engine: string, fresh: () => Promise<() => Promise<DerivedStores>>) {
  async function setUp() {
    const connector = await fresh();
    const connect = async () => {
      const stores = await connector();
      onTestFinished(() => stores.projections.close());
      return stores;
    };
    return { ...(await connect()), connect };
  }

  workStoreContract(engine, setUp);

  describe(`the ${engine} projection store`, () => {
    it("commits cursor, snapshot and rows for another connection to read", async () => {
      const { projections, connect } = await setUp();
      expect(await projections.commit(owner, commit(0, 3, ["k"], { snapshot: Buffer.of(0, 1) }))).toBe(true);
      const other = (await connect()).projections;
      expect(await other.cursors("A")).toEqual([stored(3, 1)]);
      expect(bytesOf(await other.snapshot(owner))).toEqual(Buffer.of(0, 1));
      const values = await other.values(owner, ["K", "k", '"{,}\\', "k"]);
      expect(values.map((each) => each && bytesOf(each))).toEqual([
        undefined,
        row("k").value,
        undefined,
        row("k").value,
      ]);
    });

    it("takes a later snapshot at the cursor's own seq, and none from before it", async () => {
      const { projections } = await setUp();
      await projections.commit(owner, commit(0, 3, ["k"], { snapshot: Buffer.of(1) }));
      await projections.commit(owner, commit(0, 3, ["k"], { snapshot: Buffer.of(2) }));
      await projections.commit(owner, commit(0, 2, [], { snapshot: Buffer.of(3) }));
      expect(bytesOf(await projections.snapshot(owner))).toEqual(Buffer.of(2));
      expect(await projections.cursors("A")).toEqual([stored(3, 1)]);
    });

    it("gives each of many commits at once its own rows, snapshot and result", async () => {
      const { projections } = await setUp();
      const owners = Array.from({ length: 200 }, (_, at) => ({ ...owner, session: `S${(at * 7) % 200}` }));
      const keysOf = (at) => ["x", "y"].slice(0, at % 3).map((key) => key + at);
      const snapshotOf = (at) => (at % 2 ? Buffer.of(at) : undefined);
      const isGap = (at) => at % 5 === 0;
      const results = await Promise.all(
        owners.map((each, at) =>
          projections.commit(each, commit(Number(isGap(at)), 2, keysOf(at), { snapshot: snapshotOf(at) })),
        ),
      );
      expect(results).toEqual(owners.map((_, at) => !isGap(at)));
      for (const [at, each] of owners.entries()) {
        const rows = (await projections.rows(each, { after: "", before: "z" })).map(({ key, value }) => ({
          key,
          value: bytesOf(value),
        }));
        expect([rows, bytesOf(await projections.snapshot(each))]).toEqual(
          isGap(at) ? [[], undefined] : [keysOf(at).map(row), snapshotOf(at)],
        );
      }
    });

    it("keeps a snapshot until a commit brings another", async () => {
      const { projections } = await setUp();
      await projections.commit(owner, commit(0, 1, [], { snapshot: Buffer.of(1) }));
      await projections.commit(owner, commit(1, 2));
      expect(bytesOf(await projections.snapshot(owner))).toEqual(Buffer.of(1));
      await projections.commit(owner, commit(2, 3, [], { snapshot: Buffer.of(3) }));
      expect(bytesOf(await projections.snapshot(owner))).toEqual(Buffer.of(3));
    });

    it("never moves a cursor or a snapshot back", async () => {
      const { projections } = await setUp();
      await projections.commit(owner, commit(0, 5, [], { snapshot: Buffer.of(5) }));
      expect(await projections.commit(owner, commit(0, 3, [], { snapshot: Buffer.of(3) }))).toBe(true);
      expect(await projections.cursors("A")).toEqual([stored(5)]);
      expect(bytesOf(await projections.snapshot(owner))).toEqual(Buffer.of(5));
    });

    it("takes a commit that overlaps the stored one, and holds each row once", async () => {
      const { projections } = await setUp();
      await projections.commit(owner, commit(0, 2, ["a"]));
      expect(await projections.commit(owner, commit(0, 4, ["a", "b"]))).toBe(true);
      expect(await projections.isWhole(owner)).toBe(true);
    });

    it("writes nothing of a commit that would leave a gap or mix versions", async () => {
      const { projections } = await setUp();
      expect(await projections.commit(owner, commit(1, 2, ["x"]))).toBe(false);
      await projections.commit(owner, commit(0, 2));
      expect(await projections.commit(owner, commit(3, 4, ["x"]))).toBe(false);
      expect(await projections.commit({ ...owner, version: 2 }, commit(2, 4, ["x"]))).toBe(false);
      expect((await projections.values(owner, ["x"]))[0]).toBeUndefined();
      expect(await projections.cursors("A")).toEqual([stored(2)]);
    });

    it.each([false, true])(
      "pages through keys in byte order, without the bounds (descending: %s)",
      async (descending) => {
        const { projections } = await setUp();
        const keys = ["B", "a-", "a/", "aZ", "a_", ...Array.from({ length: 200 }, (_, at) => `k${at}`)].sort();
        await projections.commit(owner, commit(0, 1, ["A", "z", ...keys]));
        const found = [];
        const range = { after: "A", before: "z", descending };
        for (
          let page = await projections.rows(owner, range);
          page.length > 0;
          page = await projections.rows(owner, range)
        ) {
          found.push(...page.map(({ key, value }) => ({ key, value: bytesOf(value) })));
          range[descending ? "before" : "after"] = found.at(-1).key;
        }
        expect(found).toEqual((descending ? keys.toReversed() : keys).map(row));
      },
    );

    it("is not whole with fewer rows than its cursor counts", async () => {
      const { projections } = await setUp();
      await projections.commit(owner, commit(0, 1, ["a"], { cursor: cursor(1, 2) }));
      expect(await projections.isWhole(owner)).toBe(false);
    });

    it("drops one projector's view of one session, and leaves nothing of it for the next", async () => {
      const { projections } = await setUp();
      const others = [
        { ...owner, projector: "archive" },
        { ...owner, session: "B" },
        { ...owner, version: 2 },
      ];
      for (const each of [...others, owner])
        await projections.commit(each, commit(0, 2, ["k"], { snapshot: Buffer.of(1) }));
      await projections.drop(owner);
      expect((await projections.cursors("A")).map(({ projector, version }) => projector + version).sort()).toEqual([
        "archive1",
        "transcript2",
      ]);
      await projections.commit(owner, commit(0, 1));
      expect([(await projections.values(owner, ["k"]))[0], await projections.snapshot(owner)]).toEqual([
        undefined,
        undefined,
      ]);
      for (const each of others) expect(bytesOf((await projections.values(each, ["k"]))[0])).toEqual(row("k").value);
    });

    it("drops every projector's and version's view of a session, and no other session's", async () => {
      const { projections } = await setUp();
      const dropped = [owner, { ...owner, version: 2 }, { ...owner, projector: "mine" }];
      const other = { ...owner, session: "B" };
      for (const each of [other, ...dropped])
        await projections.commit(each, commit(0, 2, ["k"], { snapshot: Buffer.of(1) }));
      await projections.dropSession("A");
      expect(await projections.cursors("A")).toEqual([]);
      for (const each of dropped) {
        await projections.commit(each, commit(0, 1));
        expect([(await projections.values(each, ["k"]))[0], await projections.snapshot(each)]).toEqual([
          undefined,
          undefined,
        ]);
      }
      expect(bytesOf((await projections.values(other, ["k"]))[0])).toEqual(row("k").value);
    });

    it("lists each session that has a cursor once", async () => {
      const { projections } = await setUp();
      expect(await projections.sessions()).toEqual([]);
      await projections.commit(owner, commit(0, 1));
      await projections.commit({ ...owner, projector: "archive" }, commit(0, 1));
      await projections.commit({ ...owner, session: "B" }, commit(0, 1, [], { name: "b" }));
      expect((await projections.sessions()).map(({ uid }) => uid).sort()).toEqual(["A", "B"]);
      expect(await projections.sessions("a")).toEqual([{ uid: "A", name: "a" }]);
    });

    it("refuses any use once it is closed", async () => {
      const { projections } = await setUp();
      await projections.close();
      await expect(projections.sessions()).rejects.toMatchObject({ code: "closed" });
    });
  });

  describe(`the ${engine} archive store`, () => {
    it("frees a chunk when the last session that holds it is evicted", async () => {
      const { archive } = await setUp();
      const [own, shared] = [chunk("own"), chunk("shared")];
      await archive.put("A", [own, shared, shared]);
      await archive.put("B", [shared]);
      await archive.evict("never stored");
      expect(bytesOf((await archive.get([own.digest]))[0])).toEqual(own.data);
      await archive.evict("A");
      const found = await archive.get([own.digest, shared.digest]);
      expect(found.map((each) => each && bytesOf(each))).toEqual([undefined, shared.data]);
      await archive.evict("B");
      expect((await archive.get([shared.digest]))[0]).toBeUndefined();
    });

    it("repairs a chunk that is put again", async () => {
      const { archive, connect } = await setUp();
      await archive.put("A", [{ ...chunk("good"), data: Buffer.from("bad") }]);
      await archive.put("A", [chunk("good")]);
      expect(bytesOf((await (await connect()).archive.get([sha256("good")]))[0])).toEqual(Buffer.from("good"));
    });
  });

  describe(`the ${engine} lease store`, () => {
    const claim = (holder, now, more = {}) => ({ holder, now, until: now + 100, ...more });

    it("keeps a lease from others until it runs out, and a renewal puts that off", async () => {
      const { leases, connect } = await setUp();
      const other = (await connect()).leases;
      expect(await leases.claim("A", claim("one", 0))).toBe("one");
      expect(await other.claim("B", claim("two", 0))).toBe("two");
      expect(await leases.claim("A", claim("one", 50))).toBe("one");
      expect(await other.claim("A", claim("two", 149))).toBe("one");
      expect(await other.claim("A", claim("two", 150))).toBe("two");
      expect(await leases.claim("A", claim("one", 151))).toBe("two");
    });

    it("lets only the holder release it, and replaces only the holder that is named", async () => {
      const { leases } = await setUp();
      await leases.claim("A", claim("one", 0));
      await leases.release("A", "two");
      expect(await leases.claim("A", claim("two", 1, { replacing: "three" }))).toBe("one");
      expect(await leases.claim("A", claim("two", 1, { replacing: "one" }))).toBe("two");
      await leases.release("A", "two");
      expect(await leases.claim("A", claim("three", 2))).toBe("three");
    });
  });
}
