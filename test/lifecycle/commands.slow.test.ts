import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { decompress, UPKEEP_FAILPOINTS, unpack } from "@runledger/events";
import { openLedger } from "@runledger/runtime";
import { expect, onTestFinished, test } from "vitest";
import { CLI, cli, cliJson, cliText } from "../support/cli.ts";
import { answer, eventsOf, shown, testSession, validBodies } from "../support/harness.ts";
import { describePostgres, freshDatabase, sql } from "../support/postgres.ts";
import { filesWith, holding, leakInto, rowsOf, SECRET, summariser, tracesOf } from "./support.ts";

async function leakyStore() {
  const { store, session } = await testSession({ window: 16_000, summariser });
  const { leak } = await leakInto(session);
  await store.ledger.fork("s", "fork");
  return { store, session, leak, dir: store.dir };
}

function killedAt(failpoint, dir, ...args) {
  const command = ["--import", join(import.meta.dirname, "kill-at.mjs"), CLI, ...args, "--yes", "--store", dir];
  expect(spawnSync(process.execPath, command, { env: { ...process.env, KILL_AT: failpoint } }).signal).toBe("SIGKILL");
}

test.each(UPKEEP_FAILPOINTS.filter((name) => name.startsWith("erase")))(
  "an erasure that is killed at %s is no tampering meanwhile, and completes on the next open",
  async (failpoint) => {
    const { store, leak, dir } = await leakyStore();
    await store.reopen();
    const traces = tracesOf(dir, SECRET);
    killedAt(failpoint, dir, "erase", "s", leak.id);
    expect(await eventsOf(await store.ledger.session("fork"), "tool.finished")).toHaveLength(17);
    await store.ledger.close();

    const { ok, sessions } = cliJson(dir, "verify", "--requests");
    expect([ok, sessions.map(({ erased }) => erased.includes(leak.seq))]).toEqual([true, [true, true]]);
    expect([holding(dir, SECRET), filesWith(dir, ...traces), rowsOf(dir, "ledger.db", "SELECT * FROM chores")]).toEqual(
      [[], [], []],
    );
    expect(rowsOf(dir, "ledger.db", "SELECT session FROM events WHERE type = 'payload.erased'")).toHaveLength(2);
  },
);

test("a deletion that is killed completes on the next open", async () => {
  const { store, dir } = await leakyStore();
  await store.ledger.delete("fork");
  await store.ledger.close();
  const traces = tracesOf(dir, SECRET);
  killedAt("delete.retired", dir, "delete", "s");
  expect(filesWith(dir, ...traces)).not.toEqual([]);
  expect(cliJson(dir, "verify")).toEqual({ ok: true, sessions: [], findings: [] });
  expect(filesWith(dir, ...traces)).toEqual([]);
});

test("erase needs --yes, lists what quotes the event, and verify then says what is erased", async () => {
  const { session, leak, dir } = await leakyStore();
  const quote = await answer(session, `The key is ${SECRET}.`);
  expect(cli(dir, ["erase", "s", leak.id])).toMatchObject({ status: 2, stderr: expect.stringContaining("--yes") });
  expect(cli(dir, ["erase", "s", "9999", "--yes"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no event"),
  });
  expect(cliJson(dir, "erase", "s", leak.id, "--dry-run").quotedBy).toMatchObject([{ id: quote.id }]);
  expect(cliText(dir, "verify", "s")).not.toContain("erased");

  expect(cliText(dir, "erase", "s", String(leak.seq), "--yes")).toMatch(
    new RegExp(`^Erased event ${leak.seq}.*fork.*quote it.*${quote.id}`, "s"),
  );
  expect(cliText(dir, "verify", "s")).toMatch(/payloads erased: seq .*\n.* requests no longer reproducible/);
  const logged = cliText(dir, "log", "s", "--json").split("\n")[leak.seq - 1];
  expect(JSON.parse(logged)).toMatchObject({ id: leak.id, erased: true, payload: null });
  expect(cliText(dir, "log", "s").split("\n")[leak.seq - 1]).toContain("erased");
});

test("delete says what a fork keeps, and retention can be tried first", async () => {
  const { dir } = await leakyStore();
  for (const args of [
    ["s"],
    ["--yes"],
    ["s", "--older-than", "1d", "--yes"],
    ["--older-than", "soon", "--yes"],
    ["none", "--yes"],
    ["--prefix", "", "--yes"],
    ["s", "--prefix", "s", "--yes"],
  ])
    expect(cli(dir, ["delete", ...args]).status, args.join(" ")).toBe(2);
  expect(cliText(dir, "delete", "--older-than", "1d", "--yes")).toBe("No session is that old.\n");
  expect(cliText(dir, "delete", "--older-than", "0s", "--dry-run")).toMatch(/^Would delete s: .*\nWould delete fork/);
  expect(cliText(dir, "delete", "s", "--yes")).toMatch(
    /^Deleted s: .* are kept until .*: fork\.\n {2}Forks that stay.*: fork\n$/,
  );
  expect(cliJson(dir, "delete", "--older-than", "0s", "--yes")).toMatchObject({ deleted: [{ session: "fork" }] });
});

test("delete takes a prefix by itself, and forks and subagents when it is told to", async () => {
  const { store, dir } = await leakyStore();
  await store.ledger.session("helper", { spawnedBy: { session: "s" } });
  await store.ledger.session("other");
  expect(cliText(dir, "delete", "--prefix", "s", "--dry-run")).toMatch(
    /Forks that stay.*: fork\n.*Subagents.*: helper\n$/,
  );
  expect(cliJson(dir, "delete", "--prefix", "s", "--with-forks", "--with-subagents", "--yes").deleted).toMatchObject([
    { session: "s", forks: ["fork"], subagents: ["helper"] },
  ]);
  expect(cliJson(dir, "verify").sessions).toMatchObject([{ session: "other" }]);
  expect(cliText(dir, "delete", "--prefix", "s", "--yes")).toBe("No session's id starts with that.\n");
});

describePostgres("erasure and deletion on PostgreSQL", () => {
  test("reach forks and projections, and leave a store that verifies", async () => {
    const url = await freshDatabase();
    const ledger = await openLedger(url);
    onTestFinished(() => ledger.close());
    const { leak } = await leakInto(await ledger.session("s", { window: 16_000, summariser }));
    const fork = await ledger.fork("s", "fork");
    expect(await shown(fork)).toContain(SECRET);
    const holders = async () => {
      const records = (await sql(url, "SELECT record FROM runledger.events")).map(({ record }) => record);
      const chunks = (await sql(url, "SELECT data FROM runledger.chunks")).map(({ data }) => data);
      const packed = [...records.map((record) => unpack(record).at(-1)), ...chunks].filter(({ length }) => length > 0);
      return [...records, ...packed.map((bytes) => decompress(bytes))].filter((bytes) => bytes.includes(SECRET)).length;
    };
    expect(await holders()).toBeGreaterThan(1);

    await ledger.delete("s");
    await ledger.erase("fork", leak.id);
    expect(await holders()).toBe(0);
    expect((await validBodies(fork)).join()).not.toContain(SECRET);
    expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
    await ledger.delete("fork");
    expect(await sql(url, "SELECT FROM runledger.events UNION ALL SELECT FROM runledger.chunks")).toEqual([]);
  });
});
