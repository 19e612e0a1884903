import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { CLI } from "../support/cli.ts";
import { all, open, say, scratch, sql } from "./support.ts";
import { startWriter } from "./writers.ts";

const node = (code, store) => ["run", process.execPath, "--input-type=module", "-e", code, store];
const LIBRARY = JSON.stringify(new URL("../../dist/index.js", import.meta.url).href);

/** Steps in which another process opens the store and goes away. */
const VISITORS = {
  "a command": (store) => ["run", process.execPath, CLI, "sessions", "--store", store],
  "another program": (store) =>
    node(
      `import Sqlite from "better-sqlite3";
       for (const file of ["ledger", "projections"]) { const db = new Sqlite(process.argv[1] + "/" + file + ".db"); db.pragma("schema_version"); db.close(); }`,
      store,
    ),
};

/** A step in which another process stores five events in the session "visitor", and exits with its WAL in place. */
const visitingWriter = (store) =>
  node(
    `const session = await (await (await import(${LIBRARY})).openLedger(process.argv[1])).session("visitor");
     for (let n = 0; n < 4; n++) await session.append([{ type: "user.message", payload: { content: "v" } }]);
     process.removeAllListeners("exit");
     process.exit(0);`,
    store,
  );

async function expectKept(store, ...writers) {
  const ledger = await open(store);
  const stored = Object.fromEntries((await all(ledger.sessions())).map(({ id, events }) => [id, events]));
  expect(stored).toEqual(Object.fromEntries(writers.map(({ name, seq }) => [name, seq])));
  expect((await ledger.verify()).findings).toEqual([]);
  expect(sql(store, "PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
}

describe.skipIf(process.platform === "win32")("a process that reads its own store's files", () => {
  it.each(Object.keys(VISITORS))("loses nothing to %s and a kill", async (visitor) => {
    const store = scratch();
    const writer = await startWriter(store, "a");
    await writer.do(["append", 5], ["status"], ["read"], VISITORS[visitor](store), ["append", 20], ["status"]);
    await writer.kill();
    expect([writer.seq, writer.notices]).toEqual([26, []]);
    await expectKept(store, writer);
  });

  it.each(["close", "leave", "append"])(
    "does not take a later writer's WAL for its own at its next %s",
    async (end) => {
      const store = scratch();
      const writer = await startWriter(store, "a");
      const last = { close: [["close"]], append: [["append", 3], ["close"]], leave: [] }[end];
      await writer.do(["append", 5], ["read"], VISITORS["a command"](store), visitingWriter(store), ...last);
      await writer.leave();
      await expectKept(store, writer, { name: "visitor", seq: 5 });
    },
  );

  it("shares the store with other writers that do the same in the middle of their commits", async () => {
    const store = scratch();
    const writers = await Promise.all(["a", "b", "c"].map((name) => startWriter(store, name)));
    await Promise.all(
      writers.map(async (writer, index) => {
        if (index > 0) await writer.do(["keepReading"]);
        for (let round = 0; round < 4; round++) await writer.do(["append", 100], ["status"]);
        if (index === 0) await writer.do(["close"]);
        await writer.kill();
      }),
    );
    expect(writers.map(({ seq, notices }) => [seq, notices])).toEqual(Array(3).fill([401, []]));
    await expectKept(store, ...writers);
  });

  it("goes on with two ledgers on the store", async () => {
    const store = scratch();
    const sessions = [await (await open(store)).session("a"), await (await open(store)).session("b")];
    for (const file of readdirSync(store)) readFileSync(join(store, file));
    const [, program, ...args] = VISITORS["a command"](store);
    spawnSync(program, args);
    for (const session of sessions) await session.append([say("after")]);
    const copy = scratch();
    cpSync(store, copy, { recursive: true });
    await expectKept(copy, { name: "a", seq: 2 }, { name: "b", seq: 2 });
  });
});

describe.skipIf(process.platform === "win32")("under a live writer", () => {
  const inStore = (change) => (store, older) => change(join(store, "ledger.db"), older);

  it.each([
    ["the folder is deleted", (store) => rmSync(store, { recursive: true })],
    ["the folder is moved", (store) => renameSync(store, join(scratch(), "moved"))],
    ["ledger.db is deleted", inStore((file) => rmSync(file))],
    ["ledger.db is replaced", inStore((file, older) => renameSync(older, file))],
    ["ledger.db is written over", inStore((file, older) => copyFileSync(older, file))],
  ])("an append fails once %s", async (_, change) => {
    const store = scratch();
    const ledger = await open(store);
    const session = await ledger.session("s");
    const older = await ledger.backup(scratch());
    await session.append([say("a")]);
    await vi.waitFor(() => expect(statSync(join(store, "ledger.db-wal")).size).toBe(0), { timeout: 20_000 });
    const writer = await startWriter(store, "w");
    await vi.waitFor(() => expect(statSync(join(store, "ledger.db-wal")).size).toBe(0), { timeout: 20_000 });
    change(store, older.path);
    await expect(session.append([say("b")])).rejects.toMatchObject({
      code: expect.stringMatching(/store_failed|ledger_regressed/),
    });
    await expect(writer.do(["append", 1])).rejects.toMatchObject({
      code: expect.stringMatching(/store_failed|ledger_regressed|ledger_damaged/),
    });
  });

  it.each([[["-wal"]], [["-shm"]], [["-wal", "-shm"]]])("deleting %j loses nothing", async (suffixes) => {
    const store = scratch();
    const writer = await startWriter(store, "a");
    const files = suffixes.map((suffix) => join(store, `ledger.db${suffix}`));
    await writer.do(["append", 5], ["run", "rm", ...files], ["append", 5]);
    await writer.kill();
    await expectKept(store, { name: "a", seq: 11 });
  });

  it("an append fails once another writer has gone on without a deleted WAL", async () => {
    const store = scratch();
    const writer = await startWriter(store, "a");
    const remove = ["run", "rm", join(store, "ledger.db-wal"), join(store, "ledger.db-shm")];
    await vi.waitFor(() => expect(statSync(join(store, "ledger.db-wal")).size).toBe(0), { timeout: 20_000 });
    await expect(writer.do(["append", 5], remove, visitingWriter(store), ["append", 1])).rejects.toMatchObject({
      code: "store_failed",
      message: expect.stringContaining("lost events"),
    });
    await writer.do(["close"]);
    expect(sql(store, "SELECT count(*) AS count FROM events WHERE session = 2")).toEqual([{ count: 5 }]);
  });
});

it("moves everything into ledger.db once it is idle", async () => {
  const [store, copy] = [scratch(), scratch()];
  const writer = await startWriter(store, "a");
  await writer.do(["append", 5]);
  await vi.waitFor(() => expect(statSync(join(store, "ledger.db-wal")).size).toBe(0), { timeout: 20_000 });
  copyFileSync(join(store, "ledger.db"), join(copy, "ledger.db"));
  await expectKept(copy, writer);
});

it("keeps the default folder out of git's status", async () => {
  const project = scratch();
  const git = (...args) => spawnSync("git", args, { cwd: project, encoding: "utf8" });
  expect(git("init").status).toBe(0);
  for (const name of [".runledger", "other"]) await (await open(join(project, name))).session("s");
  expect(git("status", "--porcelain").stdout).toBe("?? other/\n");
});
