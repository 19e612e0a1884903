import { randomBytes } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeRecord, newId, prepareEvent } from "@runledger/events";
import { describe, expect, it } from "vitest";
import { all, dropProjections, open, say, scratch, sql, storeWith } from "./support.ts";

const fiveEvents = () => storeWith([say("2")], [say("3"), say("4"), say("5")]);
const damagedAt = (seq, session = "s") => ({ code: "ledger_damaged", session, seq });
const regressed = { code: "ledger_regressed", session: "s" };

function flip(store, column, seq) {
  const [{ value }] = sql(store, `SELECT ${column} AS value FROM events WHERE seq = ?`, seq);
  const bytes = Buffer.from(value);
  bytes[bytes.length - 2] ^= 1;
  sql(store, `UPDATE events SET ${column} = ? WHERE seq = ?`, typeof value === "string" ? `${bytes}` : bytes, seq);
}

/** Reads up to the damage, and gives the seq that it is reported at. */
async function readUntilDamaged(session) {
  let last = 0;
  const reading = async () => {
    for await (const { seq } of session.events()) expect(seq).toBe(++last);
  };
  const error = await reading().catch((thrown) => thrown);
  expect(error).toMatchObject(damagedAt(last + 1));
  return last + 1;
}

describe("a damaged ledger", () => {
  it.each([
    ["a flipped type", 3, (store) => flip(store, "type", 3)],
    ["a flipped hash", 3, (store) => flip(store, "hash", 3)],
    ["a flipped record", 3, (store) => flip(store, "record", 3)],
    // It leaves a gap before its new place too.
    ["a flipped place", 3, (store) => sql(store, "UPDATE events SET place = place + 64 WHERE seq = 3"), [6, 67]],
    ["a missing row", 3, (store) => sql(store, "DELETE FROM events WHERE seq = 3")],
    ["a flipped last hash", 5, (store) => flip(store, "hash", 5)],
  ])("with %s names session and seq, is left as it is, and forks before it", async (_, seq, damage, later = []) => {
    const store = await fiveEvents();
    damage(store);
    const rows = sql(store, "SELECT * FROM events");
    const ledger = await open(store);
    const session = await ledger.session("s");
    expect(await readUntilDamaged(session)).toBe(seq);
    await expect(all(session.events({ types: ["user.message"] }))).rejects.toMatchObject(damagedAt(seq));
    expect(await ledger.verify()).toMatchObject({ ok: false, findings: [seq, ...later].map((at) => damagedAt(at)) });
    expect(await ledger.rebuild()).toMatchObject({ ok: false, findings: [damagedAt(seq)] });
    expect(sql(store, "SELECT * FROM events")).toEqual(rows);
    await ledger.fork("s", "saved", { at: seq - 1 });
    expect((await ledger.verify("saved")).ok).toBe(true);
  });

  it("gives no context that leaves the damaged event out", async () => {
    const store = await fiveEvents();
    flip(store, "record", 3);
    dropProjections(store);
    await expect((await (await open(store)).session("s")).context("anthropic")).rejects.toMatchObject(damagedAt(3));
  });

  it("chains nothing onto a damaged last event", async () => {
    const store = await fiveEvents();
    flip(store, "hash", 5);
    dropProjections(store);
    await expect((await (await open(store)).session("s")).append([say("6")])).rejects.toMatchObject(damagedAt(5));
  });

  it.each([20, 60])("with the page of event %i zeroed is read up to that page", async (seq) => {
    const store = await storeWith(Array.from({ length: 59 }, () => say(randomBytes(400).toString("hex"))));
    const [{ record }] = sql(store, "SELECT record FROM events WHERE seq = ?", seq);
    const file = readFileSync(join(store, "ledger.db"));
    const page = Math.floor(file.indexOf(record) / 4096) * 4096;
    writeFileSync(join(store, "ledger.db"), file.fill(0, page, page + 4096));
    const ledger = await open(store);
    const at = await readUntilDamaged(await ledger.session("s"));
    expect(at).toBeGreaterThan(seq - 8);
    expect(at).toBeLessThanOrEqual(seq);
    expect((await ledger.verify()).findings).toMatchObject([damagedAt(at)]);
    const before = await all((await ledger.session("s")).events({ to: at - 1 }));
    expect(before).toHaveLength(at - 1);
  });

  it("with 300 bytes zeroed in the middle resumes from no earlier point, and says how to save the sound part", async () => {
    const store = await storeWith(Array.from({ length: 9 }, () => say(randomBytes(900).toString("hex"))));
    const [{ record }] = sql(store, "SELECT record FROM events WHERE seq = 5");
    const file = readFileSync(join(store, "ledger.db"));
    const at = file.indexOf(record) + record.length - 400;
    writeFileSync(join(store, "ledger.db"), file.fill(0, at, at + 300));
    dropProjections(store);
    const ledger = await open(store);
    const error = await (await ledger.session("s")).context("anthropic").catch((thrown) => thrown);
    expect(error).toMatchObject({ ...damagedAt(5), message: expect.stringMatching(/seq 5.*fork/) });
    expect(await all((await ledger.fork("s", "saved", { at: 4 })).events({ types: ["user.message"] }))).toHaveLength(3);
    expect((await ledger.verify("saved")).ok).toBe(true);
  });

  it("reports altered media, and does not acknowledge the same media on top of it", async () => {
    const image = say([{ type: "media", mediaType: "image/png", data: randomBytes(99) }]);
    const store = await storeWith([image]);
    sql(store, "UPDATE blobs SET bytes = zeroblob(99)");
    const ledger = await open(store);
    expect((await ledger.verify()).findings).toMatchObject([damagedAt(2)]);
    await (await ledger.session("other")).append([image]);
    expect((await ledger.verify()).findings).toEqual([]);
  });

  it.each([2, 4])("reports a fork point that was changed from 3 to %i", async (seq) => {
    const store = await fiveEvents();
    const first = await open(store);
    await first.fork("s", "f", { at: 3 });
    await first.close();
    sql(store, "UPDATE sessions SET parent_seq = ? WHERE name = 'f'", seq);
    expect((await (await open(store)).verify()).findings).toMatchObject([{ code: "ledger_damaged", session: "f" }]);
  });
});

describe("a lost tail", () => {
  async function expectRegressedUntilRebuild(store, nextSeq) {
    const ledger = await open(store);
    const append = async () => (await ledger.session("s")).append([say("next")]);
    await expect(append()).rejects.toMatchObject(regressed);
    expect((await ledger.verify()).findings).toMatchObject([regressed]);
    await expect(append()).rejects.toMatchObject(regressed);
    expect((await ledger.rebuild("s")).findings).toEqual([]);
    expect((await append()).seq).toBe(nextSeq);
    expect((await ledger.verify()).findings).toEqual([]);
  }

  it("is reported after an older copy is restored", async () => {
    const store = await fiveEvents();
    const backup = join(scratch(), "backup.db");
    copyFileSync(join(store, "ledger.db"), backup);
    const ledger = await open(store);
    await (await ledger.session("s")).append([say("lost")]);
    await ledger.close();
    copyFileSync(backup, join(store, "ledger.db"));
    await expectRegressedUntilRebuild(store, 6);
  });

  it.each([true, false])("is reported when a batch is cut (projections kept: %s)", async (kept) => {
    const store = await fiveEvents();
    sql(store, "DELETE FROM events WHERE seq = 5");
    if (!kept) dropProjections(store);
    await expectRegressedUntilRebuild(store, 6);
  });

  it("is reported when the whole session is gone", async () => {
    const store = await fiveEvents();
    for (const table of ["events", "sessions"]) sql(store, `DELETE FROM ${table}`);
    await expectRegressedUntilRebuild(store, 2);
  });

  it("is noticed by a process that has the session open, whose key is then no repeat", async () => {
    const store = await fiveEvents();
    const ledger = await open(store);
    const session = await ledger.session("s");
    const keyed = () => session.append([say("6")], { idempotencyKey: "k" });
    await keyed();
    sql(store, "DELETE FROM events WHERE seq = 6");
    await expect(session.append([say("7")])).rejects.toMatchObject(regressed);
    await ledger.rebuild();
    await expect(keyed()).rejects.toMatchObject({ code: "idempotency_mismatch" });
  });
});

describe("an event type from a newer release", () => {
  async function withUnknown(ignorable) {
    const store = await fiveEvents();
    const ledger = await open(store);
    const session = await ledger.session("s");
    const [{ hash: prev }] = await all(session.events({ from: 5 }));
    const body = prepareEvent(say("new"), "event");
    const header = { format: 1, id: newId(1), session: session.uid, seq: 6, type: "future.thing", version: 1, time: 1 };
    const { type, hash, bytes } = encodeRecord({ ...header, batchEnd: 6, prev, digest: body.digest, ignorable }, body);
    sql(
      store,
      "INSERT INTO events (place, type, hash, record) SELECT max(place) + 1, ?, unhex(?), ? FROM events",
      type,
      hash,
      bytes,
    );
    await session.append([say("after")]);
    expect((await ledger.verify()).findings).toEqual([]);
    expect(await all(session.events({ raw: true, from: 6, to: 6 }))).toMatchObject([
      { type, payload: { content: "new" } },
    ]);
    return session;
  }

  it("verifies and allows appends, but stops projection", async () => {
    await expect((await withUnknown(undefined)).render("anthropic")).rejects.toMatchObject({ code: "unknown_event" });
  });

  it("is passed over when it is ignorable", async () => {
    expect(JSON.stringify(await (await withUnknown(true)).render("anthropic"))).toContain("after");
  });
});
