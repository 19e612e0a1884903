import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "@runledger/events";
import { describe, expect, it, onTestFinished } from "vitest";
import { CLI } from "../support/cli.ts";
import { scratch, sql } from "./support.ts";
import { startWriter } from "./writers.ts";

const IS_ROOT = process.getuid?.() === 0;

/** Root may write anywhere, so its auditor is nobody. */
function auditor() {
  const home = writable();
  return { cwd: "/", env: { HOME: home, TMPDIR: home }, ...(IS_ROOT && { uid: 65534, gid: 65534 }) };
}

function writable() {
  const folder = scratch();
  chmodSync(folder, 0o777);
  return folder;
}

function seal(store) {
  for (const file of readdirSync(store)) chmodSync(join(store, file), 0o444);
  chmodSync(store, 0o555);
  onTestFinished(() => chmodSync(store, 0o700));
}

const audit = (store, args, as = auditor()) =>
  spawnSync(process.execPath, [CLI, ...args, "--store", store], { ...as, encoding: "utf8" });

const ENDINGS = {
  "was closed": (writer) => writer.do(["close"]),
  "has a killed writer's WAL": (writer) => writer.kill(),
  "has a WAL and no -shm file": async (writer, store) => {
    await writer.kill();
    for (const file of ["ledger", "projections"]) rmSync(join(store, `${file}.db-shm`), { force: true });
  },
};

async function sealedStore(ending) {
  const store = scratch();
  const writer = await startWriter(store, "s");
  await writer.do(["status"], ["append", 4]);
  await ending(writer, store);
  seal(store);
  return store;
}

const canAudit =
  process.platform !== "win32" &&
  (!IS_ROOT || spawnSync(process.execPath, [CLI, "--version"], { uid: 65534 }).status === 0);

describe.runIf(canAudit)("a read-only folder", () => {
  it.each(Object.keys(ENDINGS))("that %s is verified, listed and exported, and stays as it is", async (ending) => {
    const store = await sealedStore(ENDINGS[ending]);
    const contents = () => readdirSync(store).map((file) => [file, sha256(readFileSync(join(store, file)))]);
    const [before, as] = [contents(), auditor()];
    for (const own of [[], ["--projections", writable()]]) {
      for (const command of [
        ["log", "s"],
        ["export", "s"],
        ["context", "s", "--to", "anthropic"],
      ])
        expect(audit(store, [...command, ...own], as)).toMatchObject({
          status: 0,
          stderr: "",
          stdout: expect.stringContaining("s 4"),
        });
      expect(JSON.parse(audit(store, ["verify", "--json", ...own], as).stdout)).toMatchObject({
        ok: true,
        sessions: [{ events: 5 }],
      });
    }
    const copy = writable();
    expect([audit(store, ["backup", copy], as).stderr, audit(copy, ["log", "s"]).stdout]).toEqual([
      "",
      expect.stringContaining("s 4"),
    ]);
    expect(audit(store, ["delete", "s", "--yes"], as)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("read-only"),
    });
    expect([contents(), readdirSync(as.env.TMPDIR)]).toEqual([before, []]);
  });

  it("still shows a lost tail by its projections", async () => {
    const store = await sealedStore(async (writer, folder) => {
      await writer.do(["close"]);
      sql(folder, "DELETE FROM events WHERE seq = 5");
    });
    expect(audit(store, ["verify"])).toMatchObject({ status: 1, stderr: expect.stringContaining("lost its tail") });
  });

  it.runIf(IS_ROOT)("is served, and followed as its owner's writers come and go", async () => {
    const store = await sealedStore(ENDINGS["was closed"]);
    const server = spawn(process.execPath, [CLI, "serve", "--store", store, "--port", "0", "--json"], auditor());
    onTestFinished(() => void server.kill("SIGKILL"));
    const { url, token } = JSON.parse((await once(server.stdout, "data"))[0]);
    const get = async (path) =>
      (await fetch(new URL(path, url), { headers: { authorization: `Bearer ${token}` } })).text();
    const shown = () =>
      Promise.all(["events", "context?dialect=anthropic"].map((part) => get(`/ledger/v1/sessions/s/${part}`)));
    expect(await shown()).toEqual(Array(2).fill(expect.stringContaining("s 4")));
    for (const last of [["status"], ["close"]]) {
      const writer = await startWriter(store, "s");
      await writer.do(["append", 2], last);
      expect(await shown()).toEqual(Array(2).fill(expect.stringContaining(`s ${writer.seq - 1}`)));
    }
  });
});
