import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { sha256 } from "@runledger/events";
import { openLedger } from "@runledger/runtime";
import { expect, it, onTestFinished } from "vitest";
import { connect } from "../../packages/store-sqlite/src/connection.ts";
import { LEDGER_LAYOUT } from "../../packages/store-sqlite/src/ledger-schema.ts";
import { all, open, say, scratch, sql, storeWith } from "./support.ts";

const WRITER = `
  import { openLedger } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url).href)};
  import { readdirSync, writeFileSync } from "node:fs";
  const [store, gate, name] = process.argv.slice(1);
  writeFileSync(gate + "/" + name, "");
  while (readdirSync(gate).length < 4) await new Promise((resolve) => setTimeout(resolve, 1));
  const ledger = await openLedger(store);
  const session = await ledger.session("s");
  const say = (content) => ({ type: "user.message", payload: { content } });
  for (let n = 0; n < 25; n++) {
    await session.append([say(name + n), say(name + n)]);
    await session.append([say("shared" + n)], { idempotencyKey: "key" + n });
  }
  await ledger.close();
`;

it("lets several processes create one store and append to one session at once", async () => {
  const [store, gate] = [join(scratch(), "new"), scratch()];
  const names = ["a", "b", "c", "d"];
  const run = (name) =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", WRITER, store, gate, name], {
      timeout: 100_000,
    });
  expect((await Promise.all(names.map(run))).map(({ stderr }) => stderr)).toEqual(["", "", "", ""]);
  const ledger = await open(store);
  const texts = (await all((await ledger.session("s")).events({ from: 2 }))).map(({ payload }) => payload.content);
  const numbered = (name) => Array.from({ length: 25 }, (_, n) => name + n);
  expect(texts.filter((text) => text.startsWith("shared"))).toEqual(numbered("shared"));
  for (const name of names) {
    expect(texts.filter((text) => text[0] === name)).toEqual(numbered(name).flatMap((text) => [text, text]));
    for (const text of numbered(name)) expect(texts[texts.indexOf(text) + 1]).toBe(text);
  }
  expect((await ledger.verify()).findings).toEqual([]);
});

it.skipIf(process.platform === "win32")("keeps its folder and every file to the owner", async () => {
  const store = join(scratch(), "new");
  await (await (await open(store)).session("s")).checkpoints();
  const modes = readdirSync(store)
    .sort()
    .map((name) => [name, statSync(join(store, name)).mode & 0o777]);
  expect(modes).toEqual(
    ["ledger.db", "projections.db"].flatMap((db) => ["", "-shm", "-wal"].map((end) => [db + end, 0o600])),
  );
  expect(statSync(store).mode & 0o777).toBe(0o700);
});

it("runs in WAL mode with full syncs, on a new file and on a reopened one", async () => {
  const path = join(scratch(), "ledger.db");
  for (const create of [true, false]) {
    const db = await connect(path, LEDGER_LAYOUT, create);
    const settings = ["journal_mode", "synchronous", "fullfsync"].map((name) => db.pragma(name, { simple: true }));
    db.close();
    expect(settings).toEqual(["wal", 2, 1]);
  }
});

it("migrates an older file once, all or none, with its events kept", async () => {
  const store = await storeWith([say("a")]);
  const upgrade = async (...later) => {
    const layout = { ...LEDGER_LAYOUT, migrations: [...LEDGER_LAYOUT.migrations, ...later] };
    (await connect(join(store, "ledger.db"), layout, false)).close();
  };
  const copy = "CREATE TABLE later AS SELECT * FROM events";
  await expect(upgrade(copy, "DROP TABLE missing")).rejects.toThrow("no such table");
  expect(sql(store, "PRAGMA user_version")).toEqual([{ user_version: 2 }]);
  await Promise.all([upgrade(copy), upgrade(copy)]);
  expect([sql(store, "PRAGMA user_version"), sql(store, "SELECT seq FROM later")]).toEqual([
    [{ user_version: 3 }],
    [{ seq: 1 }, { seq: 2 }],
  ]);
});

it("leaves every byte of the ledger as it was when a session is only read", async () => {
  const store = await storeWith([say("a")], [say("b")]);
  const before = sha256(readFileSync(join(store, "ledger.db")));
  const ledger = await open(store);
  const session = await ledger.session("s", { create: false });
  await Promise.all([session.render("anthropic"), session.status(), session.read({ ref: "ledger://history/1-3" })]);
  await Promise.all([all(session.events()), all(ledger.export("s")), ledger.verify()]);
  await ledger.close();
  expect(sha256(readFileSync(join(store, "ledger.db")))).toBe(before);
});

it("keeps to its folder when the working directory changes, and when the folder's name starts with a space", async () => {
  const [home, here, there] = [process.cwd(), scratch(), scratch()];
  onTestFinished(() => process.chdir(home));
  process.chdir(here);
  const ledger = await open(" store");
  process.chdir(there);
  await (await ledger.session("s")).checkpoints();
  await ledger.close();
  expect([readdirSync(join(here, " store")), readdirSync(there)]).toEqual([["ledger.db", "projections.db"], []]);
});

it("compresses payloads", async () => {
  const text = "a line of a build log\n".repeat(50_000);
  const store = await storeWith([say(text)]);
  expect(statSync(join(store, "ledger.db")).size).toBeLessThan(text.length / 10);
});

it("stores media once, however it is given and however many sessions hold it", async () => {
  const bytes = randomBytes(5000);
  const media = (data) => say([{ type: "media", mediaType: "image/png", data }]);
  const store = await storeWith([media(bytes), media(new Uint8Array(bytes))]);
  const other = await (await open(store)).session("other");
  await other.append([media(bytes.toString("base64"))]);
  expect(sql(store, "SELECT * FROM blobs")).toEqual([{ digest: sha256(bytes), bytes }]);
  const [{ payload }] = await all(other.events({ from: 2 }));
  expect(payload.content).toEqual([{ type: "media", mediaType: "image/png", digest: sha256(bytes), bytes: 5000 }]);
});

it.each([
  ["a newer format", "unsupported_format", (store) => sql(store, "PRAGMA user_version = 3")],
  ["another program's database", "unsupported_format", (store) => sql(store, "PRAGMA application_id = 7")],
  [
    "a file that is no database",
    "ledger_damaged",
    (store) => writeFileSync(join(store, "ledger.db"), "notes\n".repeat(99)),
  ],
])("refuses %s and leaves it untouched", async (_, code, change) => {
  const store = await storeWith([say("a")]);
  change(store);
  const contents = () => readdirSync(store).map((name) => [name, sha256(readFileSync(join(store, name)))]);
  const before = contents();
  await expect(openLedger(store)).rejects.toMatchObject({ code, message: expect.stringContaining("ledger.db") });
  expect(contents()).toEqual(before);
});

it.each([
  "jdbc:postgresql://u:hunter2@db/x",
  " postgres://u:hunter2@db/x",
  "postgres:/u:hunter2@db",
  "host=db password=hunter2",
  "sqlite:hunter2.db",
  "file:hunter2.db",
])("does not take the connection string %j for a folder, or repeat it", async (location) => {
  const error = await openLedger(location, { create: false }).catch((thrown) => thrown);
  expect([error.code, error.message.includes("hunter2")]).toEqual(["invalid_input", false]);
});

it.each([":memory:", "file::memory:?cache=shared"])(
  "refuses %s, and does not take it for a folder",
  async (location) => {
    const refusal = { code: "invalid_input", message: expect.stringContaining("no store in memory") };
    await expect(openLedger(location, { create: false })).rejects.toMatchObject(refusal);
    await expect(openLedger(scratch(), { projections: location })).rejects.toMatchObject(refusal);
  },
);

it("takes a clock that gives fractions of a millisecond", async () => {
  const ledger = await openLedger(scratch(), { now: () => 1_700_000_000_000.75 });
  const events = await all((await ledger.session("s")).events());
  await ledger.close();
  expect(events).toMatchObject([{ time: 1_700_000_000_000 }]);
});
