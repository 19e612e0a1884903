import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { verifyExport } from "@runledger/runtime";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { scratch } from "../ledger/support.ts";
import { holding, SECRET } from "../lifecycle/support.ts";
import { CLI, cli, cliJson, cliText } from "../support/cli.ts";
import { answer, call, say, testSession, testStore, words } from "../support/harness.ts";
import { exported, KEYED, keyPair, recordsOf, resealed, saved, streamOf, textOf } from "./support.ts";
import { idsUnder, threaded } from "./threads-support.ts";

const { privateKey, publicKey } = keyPair();

function importKilledAt(failpoint, file, store) {
  const preload = new URL("../lifecycle/kill-at.mjs", import.meta.url).href;
  const command = ["--import", preload, CLI, "import", file, "--store", store];
  expect(spawnSync(process.execPath, command, { env: { ...process.env, KILL_AT: failpoint } }).signal).toBe("SIGKILL");
}

test("verify --file creates no store, and exits 1 for damage and 2 for a file that is no export", async () => {
  const { store, session } = await testSession();
  await say(session, "Fix the build");
  const [key, pub] = [saved(store.dir, "key.pem", privateKey), saved(store.dir, "key.pub", publicKey)];
  const text = cliText(store.dir, "export", "s", "--sign", key);
  const nowhere = join(store.dir, "nowhere");
  const verify = (input, ...args) => cli(nowhere, ["verify", "--file", "-", ...args], input);
  expect(verify(text, "--key", pub)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("proved through seq 2"),
  });
  expect(verify(text.replace("Fix", "Mix"))).toMatchObject({ status: 1, stderr: expect.stringContaining("at seq 2") });
  expect(verify('{"role":"user"}')).toMatchObject({ status: 2, stderr: expect.stringContaining("is not an export") });
  expect(cli(nowhere, ["import", "-"], text.slice(0, -9)).status).toBe(1);
  expect(existsSync(nowhere)).toBe(false);

  await say(session, "And the tests");
  const head = saved(store.dir, "head.json", text.split("\n").at(-2));
  expect(cliText(store.dir, "verify", "--key", pub, "--head", head)).toContain("not the 1 event after it");
  expect(cli(store.dir, ["verify", "s", "--key", pub]).status).toBe(2);
});

test("the commands move a session with its threads, and its last line proves them in the new store", async () => {
  const { ledger, dir } = await testStore();
  await threaded(ledger);
  const [key, pub] = [saved(dir, "key.pem", privateKey), saved(dir, "key.pub", publicKey)];
  const text = cliText(dir, "export", "s", "--sign", key);
  const [file, head] = [saved(dir, "s.jsonl", text), saved(dir, "s.head", text.split("\n").at(-2))];
  const byHash = cliText(dir, "verify", "--file", file, "--head", recordsOf(text).at(-1).hash);
  expect(byHash).toContain("The given head does not cover 5 sessions of these.");
  const target = scratch();
  cliText(target, "import", file, "--session", "new", "--key", pub);
  const { sessions } = cliJson(target, "verify", "new", "--head", head, "--key", pub, "--requests");
  const signed = sessions.filter(({ proof }) => proof.signed).map(({ session }) => session);
  expect(signed.sort()).toEqual(idsUnder("new").sort());
});

test("a damaged thread ends the export without a head, and --no-threads saves the session", async () => {
  const { ledger, dir } = await testStore();
  const { title } = await threaded(ledger);
  await ledger.engine.events.blank([title.uid, 3]);
  const { status, stdout, stderr } = cli(dir, ["export", "s"]);
  expect([status, stdout.includes('{"runledger":"head"')]).toEqual([1, false]);
  expect(stderr).toContain("s/thread/title");
  const alone = await verifyExport(streamOf(cliText(dir, "export", "s", "--no-threads")));
  expect(alone).toMatchObject({ ok: true, sessions: [{ session: "s" }] });
  expect(cli(dir, ["export", "s", "--no-threads", "--html"]).status).toBe(2);
});

test("a key of the wrong kind is refused before anything is written", async () => {
  const { store } = await testSession();
  const first = (sign) => store.ledger.export("s", { sign }).next();
  await expect(first(keyPair("ed448").privateKey)).rejects.toThrow(/Ed25519 private key.*type ed448/);
  await expect(first(publicKey)).rejects.toThrow(/Ed25519 private key/);
  await expect(verifyExport(streamOf(""), { key: "junk" })).rejects.toThrow(/Ed25519 public key/);
});

test("a head exposes a store that lost its tail, was rewritten, or lost the session", async () => {
  const { store, session } = await testSession();
  await say(session, "Refund 10");
  const older = await exported(store.ledger, "s");
  await say(session, "Approved");
  const text = await exported(store.ledger, "s", { sign: privateKey });
  const head = recordsOf(text).at(-1);
  const failed = { ok: false, sessions: [], findings: [{ code: "proof_failed" }] };
  for (const forged of [older, textOf(resealed(recordsOf(text.replace("Refund 10", "Refund 99"))))]) {
    const { ledger } = await testStore();
    expect(await ledger.verify("s", { head })).toMatchObject(failed);
    await ledger.import(streamOf(forged));
    expect((await ledger.verify("s")).ok).toBe(true);
    for (const options of [{ head: head.hash }, { head, key: publicKey }])
      expect(await ledger.verify("s", options)).toMatchObject(failed);
  }
  expect(await store.ledger.verify("s", { head, key: keyPair().publicKey })).toMatchObject(failed);
  await store.ledger.fork("s", "f");
  expect(await store.ledger.verify("f", { head })).toMatchObject(failed);
});

test("an export ends at the head that it started with, and has none if an erasure or damage is in its way", async () => {
  const { store, session } = await testSession();
  for (let count = 0; count < 6; count++) await say(session, words(10_000, `text${count}`));
  const expected = await exported(store.ledger, "s");
  let text = "";
  for await (const chunk of store.ledger.export("s")) {
    text += chunk;
    await say(session, "Meanwhile.");
  }
  expect(text).toBe(expected);

  // More than a page of the store lies between what has been read and the erased event.
  const { seq } = await session.append(Array.from({ length: 3000 }, () => KEYED[0]));
  const racing = store.ledger.export("s");
  await racing.next();
  await store.ledger.erase("s", seq);
  await expect(Readable.from(racing).toArray()).rejects.toThrow(/was being erased during the export/);

  const db = new Sqlite(join(store.dir, "ledger.db"));
  db.exec("DELETE FROM events WHERE place & 4294967295 = 5");
  db.close();
  await expect(exported(store.ledger, "s")).rejects.toMatchObject({ code: "ledger_damaged", seq: 5 });
});

test.each(["import.batch", "import.stored"])(
  "an import that is killed at %s shows nothing, and resumes",
  async (failpoint) => {
    const { store, session } = await testSession();
    await session.append(Array.from({ length: 450 }, () => KEYED[0]));
    const { seq, hash } = await answer(session, [call("pay")]);
    const [file, to] = [saved(store.dir, "s.jsonl", await exported(store.ledger, "s")), scratch()];
    importKilledAt(failpoint, file, to);
    expect(cliJson(to, "sessions")).toEqual([]);
    expect(cliJson(to, "import", file).events).toBe(failpoint === "import.batch" ? seq + 1 - 200 : 0);
    expect(cliJson(to, "verify", "s", "--head", hash).sessions).toMatchObject([{ events: seq + 1 }]);
    expect(cliJson(to, "calls", "s")).toMatchObject([{ foreign: true }]);
  },
);

test("a killed import into a session in use leaves no call open that the first store has run", async () => {
  const [{ store, session }, to] = [await testSession(), await testStore()];
  await to.ledger.import(store.ledger.export("s"));
  await to.ledger.close();
  // The answer fills the import's first write.
  await session.append(Array.from({ length: 199 }, () => KEYED[0]));
  const { id } = await answer(session, [call("pay")]);
  await session.runTool({ eventId: id, index: 0 }, () => "paid");
  const { seq } = await say(session, "Thanks.");
  const file = saved(store.dir, "s.jsonl", await exported(store.ledger, "s"));
  importKilledAt("import.batch", file, to.dir);
  expect(cliJson(to.dir, "calls", "s")).toEqual([]);
  expect(cliJson(to.dir, "import", file).events).toBe(1);
  expect(cliJson(to.dir, "verify").sessions).toMatchObject([{ events: seq }]);
});

test("the erasure that a killed import carried is finished by the next open", async () => {
  const [{ store, session }, to] = [await testSession(), await testStore()];
  const { id } = await say(session, SECRET);
  await to.ledger.import(store.ledger.export("s"));
  await to.ledger.rebuild();
  await to.ledger.close();
  await store.ledger.erase("s", id);
  importKilledAt("import.named", saved(store.dir, "s.jsonl", await exported(store.ledger, "s")), to.dir);
  expect(holding(to.dir, SECRET)).not.toEqual([]);
  expect(cliJson(to.dir, "verify").sessions).toMatchObject([{ events: 3, erased: [2] }]);
  expect(holding(to.dir, SECRET)).toEqual([]);
});
