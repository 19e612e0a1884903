import { sha256 } from "@runledger/events";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { Database } from "../../packages/store-postgres/src/database.ts";
import { LEDGER_LAYOUT } from "../../packages/store-postgres/src/ledger-schema.ts";
import { batch, readAll, record, seqs, start, withMedia } from "../contracts/records.ts";
import { describePostgres, freshDatabase, sql } from "../support/postgres.ts";
import { holding, ledgerAt, projectionsAt, withParameters } from "./support.ts";

const versions = async (url) =>
  (await sql(url, "SELECT version FROM runledger.migrations WHERE part = 'ledger' ORDER BY 1")).map(
    (row) => row.version,
  );

async function upgrade(url, ...later) {
  const db = await Database.open(url, { ...LEDGER_LAYOUT, migrations: [...LEDGER_LAYOUT.migrations, ...later] }, true);
  onTestFinished(() => db.close());
}

it.each([
  ["postgres://me:secret@127.0.0.1:port/db", "percent-encoded"],
  ["postgres://me:secret@127.0.0.1:port/db?runledger_pool=0", "runledger_pool"],
  ["postgres://me:secret@127.0.0.1:port/db?runledger_retry_ms=soon", "runledger_retry_ms"],
])("refuses the URL %s without repeating its password", async (url, hint) => {
  const error = await ledgerAt(url).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_input", message: expect.stringContaining(hint) });
  expect([error.message.includes("secret"), error.cause]).toEqual([false, undefined]);
});

describePostgres("a PostgreSQL URL", () => {
  it("is refused if a password's own / ? or # would make parts of it the host and the database", async () => {
    const url = await freshDatabase();
    const { host } = new URL(url);
    for (const special of "/?#") {
      const error = await ledgerAt(`${url.slice(0, url.indexOf(host))}${host}${special}secret@${host}/db`).catch(
        (thrown) => thrown,
      );
      expect([error.code, error.message?.includes("secret")], special).toEqual(["invalid_input", false]);
    }
    await ledgerAt(`${url}${url.includes("?") ? "&" : "?"}application_name=me@here`);
  });
});

describePostgres("the PostgreSQL schema", () => {
  it("is made once when many open an empty database at once, and upgraded once with its events kept", async () => {
    const url = await freshDatabase();
    const many = (open) => Array.from({ length: 5 }, () => open(url));
    const [store] = await Promise.all([...many(ledgerAt), ...many(projectionsAt)]);
    const { uid } = await start(store);
    await Promise.all(many(() => upgrade(url, "CREATE TABLE runledger.later ()")));
    expect([await versions(url), await readAll(store, uid)]).toEqual([[1, 2, 3], [record(1)]]);
    await expect(ledgerAt(url)).rejects.toMatchObject({ code: "unsupported_format" });
    await projectionsAt(url);
  });

  it("keeps nothing of a migration that fails", async () => {
    const url = await freshDatabase();
    await ledgerAt(url);
    await expect(upgrade(url, "CREATE TABLE runledger.later ()", "SELECT 1/0")).rejects.toMatchObject({
      code: "store_failed",
    });
    expect([await versions(url), await sql(url, "SELECT FROM pg_tables WHERE tablename = 'later'")]).toEqual([
      [1, 2],
      [],
    ]);
  });

  it("opens without the migration lock, and in a read-only session, once it is up to date", async () => {
    const url = await freshDatabase();
    const info = await start(await ledgerAt(url));
    await holding(url, "SELECT pg_advisory_xact_lock(x'72756e6c65646772'::bigint)");
    const readOnly = withParameters(url, { options: "-c default_transaction_read_only=on -c search_path=" });
    expect(await (await ledgerAt(readOnly)).listSessions("")).toEqual([info]);
  });

  it("is not made unless asked for, and projections alone are no ledger", async () => {
    const url = await freshDatabase();
    const notFound = { code: "store_not_found" };
    await expect(ledgerAt(url, false)).rejects.toMatchObject(notFound);
    expect(await sql(url, "SELECT FROM pg_namespace WHERE nspname = 'runledger'")).toEqual([]);
    await projectionsAt(url);
    await expect(ledgerAt(url, false)).rejects.toMatchObject(notFound);
    const missing = new URL(url);
    missing.pathname += "_missing";
    await expect(ledgerAt(missing.href)).rejects.toMatchObject(notFound);
  });

  it("refuses its owner any change to events outside erasure and deletion", async () => {
    const url = await freshDatabase();
    const store = await ledgerAt(url);
    const { uid } = await start(store);
    await store.append(uid, withMedia(Buffer.of(1)));
    const tables = ["events", "sessions", "blobs", "blob_uses"].map((table) => `runledger.${table}`);
    for (const statement of [
      "UPDATE runledger.events SET record = ''",
      `SELECT runledger.erase_event('${uid}', 9, '', ''); DELETE FROM runledger.events`,
      ...tables.flatMap((table) => [`DELETE FROM ${table}`, `TRUNCATE ${table}`]),
    ])
      await expect(sql(url, statement)).rejects.toThrow("is append-only");
    expect(await readAll(store, uid)).toEqual([record(1), record(2)]);
  });

  it("orders keys by their bytes in a database that sorts text otherwise", async () => {
    const url = await freshDatabase("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'");
    const { projections } = await projectionsAt(url);
    const [owner, keys] = [{ projector: "p", version: 1, session: "A" }, ["B", "Z", "_", "a"]];
    const cursor = { seq: 1, hash: "h", rows: 4, check: "c" };
    await projections.commit(owner, {
      name: "a",
      base: 0,
      cursor,
      rows: keys.map((key) => ({ key, value: Buffer.of() })),
    });
    expect((await projections.rows(owner, { after: "A", before: "b" })).map(({ key }) => key)).toEqual(keys);
  });

  it.each(["hex", "escape"])("is read alike with bytea as %s, whatever the driver's global parsers", async (form) => {
    const url = withParameters(await freshDatabase(), { options: `-c bytea_output=${form}` });
    const { BOOL, BYTEA, INT4, INT8, TEXT } = pg.types.builtins;
    const parsers = [BOOL, BYTEA, INT4, INT8, TEXT].map((oid) => [oid, pg.types.getTypeParser(oid)]);
    try {
      for (const [oid] of parsers) pg.types.setTypeParser(oid, () => "the application's");
      const store = await ledgerAt(url);
      const info = await start(store);
      const second = record(2, "custom", Buffer.from([...Buffer.from("\\x\\101"), ...Array(256).keys()]));
      await store.append(info.uid, batch(0, { seal: () => [second] }));
      expect([await store.listSessions(""), await readAll(store, info.uid)]).toEqual([[info], [record(1), second]]);
    } finally {
      for (const [oid, parser] of parsers) pg.types.setTypeParser(oid, parser);
    }
  });

  it("stores a record of 64 MiB, and ends a page once it is large", async () => {
    const store = await ledgerAt(await freshDatabase());
    const { uid } = await start(store);
    const [huge, large] = [Buffer.alloc(64 * 1024 * 1024, "runledger\0\xff", "latin1"), Buffer.alloc(300_000)];
    await store.append(
      uid,
      batch(0, { seal: () => [huge, large, large, large].map((bytes, at) => record(at + 2, "big", bytes)) }),
    );
    const page = await store.read(uid, { from: 1, to: 9 });
    expect([seqs(page), sha256(page[1].bytes)]).toEqual([[1, 2], sha256(huge)]);
    expect(seqs(await store.read(uid, { from: 3, to: 9 }))).toEqual([3, 4]);
    expect(seqs(await store.read(uid, { from: 1, to: 9, unwanted: ["big"] }))).toEqual([1, 2, 3, 4, 5]);
  });
});
