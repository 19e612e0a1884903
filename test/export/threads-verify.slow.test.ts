import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openLedger, verifyExport } from "@runledger/runtime";
import { beforeAll, describe, expect, test } from "vitest";
import { all, scratch } from "../ledger/support.ts";
import { say, testStore, work } from "../support/harness.ts";
import { exported, keyPair, python, pythonTest, recordsOf, saved, streamOf, textOf } from "./support.ts";
import { idsUnder, startThread, threaded } from "./threads-support.ts";

const { privateKey, publicKey } = keyPair();
const verify = (text, options = {}) => verifyExport(streamOf(text), options);
const headOf = (text) => recordsOf(text).at(-1);
const TITLE = "s/thread/title";
const IDS = [...idsUnder("s"), "s/thread/compacted"].sort();
/** `older` was made before the title's last event. `other` is another store's session of the same id. */
const files = { good: "", redacted: "", older: "", other: "", title: "" };

async function withLedger(use) {
  const dir = mkdtempSync(join(tmpdir(), "runledger-"));
  const ledger = await openLedger(dir, { onNotice: () => {} });
  await use(ledger, await threaded(ledger));
  await ledger.close();
  rmSync(dir, { recursive: true });
}

beforeAll(async () => {
  await withLedger(async (ledger, { s, title, secret }) => {
    await ledger.erase("s", secret.id);
    await work(s, 8, 700);
    await (await startThread(ledger, "s", "compacted", "s")).compact();
    files.older = await exported(ledger, "s", { sign: privateKey });
    await say(title, "A better one.");
    files.good = await exported(ledger, "s", { sign: privateKey });
    files.redacted = await exported(ledger, "s", { sign: privateKey, redacted: true });
    files.title = await exported(ledger, TITLE, { sign: privateKey });
  });
  await withLedger(async (ledger) => {
    files.other = await exported(ledger, "s");
  });
});

/** Where a thread's first and last lines are. */
function span(records, name = TITLE) {
  const from = records.findIndex((each) => each.runledger === "thread" && each.name === name);
  return [from, records.findIndex((each) => each.runledger === "end" && each.session === records[from].session)];
}

function sectionOf(text, name) {
  const records = recordsOf(text);
  const [from, to] = span(records, name);
  return records.slice(from, to + 1);
}

/** The good file, with other lines in place of a thread's. With `relist`, the head is made to agree. */
function replaced(name, section, relist = false) {
  const records = recordsOf(files.good);
  const [from, to] = span(records, name);
  records.splice(from, to - from + 1, ...section);
  const threads = records.filter((each) => each.runledger === "thread").map(({ runledger: _, ...head }) => head);
  if (relist) records.at(-1).threads = threads;
  return textOf(records);
}

const LAST = "s/thread/last";
const title = () => sectionOf(files.good, TITLE);
const last = () => sectionOf(files.good, LAST);
const renamed = ([first, ...rest], name) => [{ ...first, name }, ...rest];

/** Each gives a file, the session that must be named, and the cause. */
const DAMAGE = {
  "a removed thread": [() => replaced(LAST, []), "s", /the thread "s\/thread\/last" is missing/],
  "a thread without its last event": [() => replaced(TITLE, title().toSpliced(-2, 1)), TITLE, /it is missing/],
  "a thread without its end": [() => replaced(LAST, last().slice(0, -1)), LAST, /stands in its place/],
  "a thread without its start": [() => replaced(LAST, last().slice(1)), "s", /a thread ends here/],
  "a thread without events": [() => replaced(LAST, [last()[0], last().at(-1)]), LAST, /it is missing/],
  "an older thread": [() => replaced(TITLE, sectionOf(files.older, TITLE)), "s", /not the one that the head/],
  "another session's thread": [() => replaced(TITLE, sectionOf(files.other, TITLE), true), "s", /another session/],
  "a repeated thread": [() => replaced(LAST, [...last(), ...last()], true), LAST, /has started before/],
  "a renamed thread": [() => replaced(LAST, renamed(last(), "s/thread/x")), "s", /not the one that the head/],
  "a thread outside the prefix": [() => replaced(LAST, renamed(last(), "admin"), true), "s", /another session/],
  "two threads of one id": [() => replaced(LAST, renamed(last(), TITLE), true), "s", /is repeated/],
  "a fork away from its fork point": [() => replaced(TITLE, [...last(), ...title()]), LAST, /stands in its place/],
  "an altered payload": [() => files.good.replace("A better", "A bitter"), TITLE, /does not match its digest/],
  "a cut after a thread": [() => textOf([recordsOf(files.good)[0], ...title()]), "s", /cut short/],
  "the format of a file without threads": [() => files.good.replaceAll('"format":2', '"format":1'), "s", /format 2/],
  "a stray field in the list": [() => files.good.replace('"threads":[{', '"threads":[{"__proto__":1,'), "s", /line/],
};

/** Consistent in themselves, so only a signature or a kept head shows them. */
const REWRITES = {
  "a removed thread": [() => replaced(LAST, [], true), LAST],
  "an older thread": [() => replaced(TITLE, sectionOf(files.older, TITLE), true), TITLE],
  "a renamed thread": [() => replaced(LAST, renamed(last(), "s/thread/x"), true), LAST],
};

const keyFile = () => saved(scratch(), "key.pub", publicKey);
const headFile = (text) => saved(scratch(), "head", textOf([headOf(text)]));
const provedIn = ({ sessions }) => sessions.filter(({ proof }) => proof).map(({ session }) => session);

test("the last line is the session's own head, and its signature proves every thread", async () => {
  expect(headOf(files.good)).toMatchObject({ runledger: "head", name: "s" });
  const { ok, sessions } = await verify(files.good, { key: publicKey });
  expect([ok, sessions[0].session, sessions.map(({ session }) => session).sort()]).toEqual([true, "s", IDS]);
  for (const { events, proof } of sessions) expect(proof).toEqual({ throughSeq: events, signed: true });
  expect(files.good).toContain('"type":"context.compacted"');
});

test("a redacted export withholds the payloads of the threads too", async () => {
  expect(recordsOf(files.redacted).filter((each) => each.payload ?? each.salt ?? each.data)).toEqual([]);
  expect((await verify(files.redacted)).ok).toBe(false);
  expect(provedIn(await verify(files.redacted, { redacted: true, key: publicKey })).sort()).toEqual(IDS);
});

test("an older head proves each thread as far as it went", async () => {
  const { sessions } = await verify(files.good, { head: headOf(files.older), key: publicKey });
  const { events, proof } = sessions.find(({ session }) => session === TITLE);
  expect(proof).toEqual({ throughSeq: events - 1, signed: true });
});

test("a hash, or a thread's own head, proves only the chain that holds it", async () => {
  const head = headOf(files.title);
  expect(provedIn(await verify(files.good, { head: headOf(files.good).hash }))).toEqual(["s"]);
  expect(provedIn(await verify(files.good, { head: head.hash }))).toEqual([TITLE]);
  expect(provedIn(await verify(files.good, { head, key: publicKey }))).toEqual([TITLE]);
  expect(provedIn(await verify(files.good, { head: head.hash, key: publicKey })).sort()).toEqual(IDS);
  expect((await verify(files.good, { head: head.hash, key: keyPair().publicKey })).ok).toBe(false);
  expect((await verify(files.older, { head: head.hash })).ok).toBe(false);
});

pythonTest("verify.py proves the same threads", async () => {
  const { sessions } = await verify(files.good);
  const lines = sessions.map(
    ({ session, events, head, erased = [] }) =>
      `Verified "${session}": ${events} events, ${erased.length} erased, head ${head}\nProved through seq ${events}\n`,
  );
  expect(python(files.good, "--key", keyFile())).toEqual({ status: 0, stdout: lines.join(""), stderr: "" });
  expect(python(files.redacted, "--redacted", "--key", keyFile()).status).toBe(0);
  expect(python(files.good, "--head", headFile(files.older), "--key", keyFile()).status).toBe(0);
  expect(python(files.good, "--head", headOf(files.title).hash).stdout.match(/Proved/g)).toHaveLength(1);
  expect(python(files.good, "--head", keyFile()).status).toBe(2);
});

describe.each(Object.entries(DAMAGE))("%s", (_, [make, session, message]) => {
  test("is found, and nothing is imported", async () => {
    const findings = [{ session, code: "export_damaged", message: expect.stringMatching(message) }];
    expect(await verify(make())).toMatchObject({ ok: false, sessions: [], findings });
    const { ledger } = await testStore();
    await expect(ledger.import(streamOf(make()))).rejects.toMatchObject({ code: "export_damaged" });
    expect(await all(ledger.sessions())).toEqual([]);
  });

  pythonTest("is found by verify.py", () => {
    const where = session === "s" ? "" : ` of thread "${session}"`;
    expect(python(make())).toMatchObject({ status: 1, stderr: expect.stringMatching(`^Damaged at seq \\d+${where}:`) });
  });
});

describe.each(Object.entries(REWRITES))("%s, with a head record that agrees", (_, [make, session]) => {
  test("fails against the key, and against the head that was kept", async () => {
    expect((await verify(make())).ok).toBe(true);
    expect(await verify(make(), { key: publicKey })).toMatchObject({ ok: false, findings: [{ code: "proof_failed" }] });
    const findings = [{ session, code: "proof_failed" }];
    expect(await verify(make(), { head: headOf(files.good) })).toMatchObject({ ok: false, findings });
    const { ledger } = await testStore();
    await expect(ledger.import(streamOf(make()), { key: publicKey })).rejects.toMatchObject({ code: "proof_failed" });
    await ledger.import(streamOf(make()));
    expect(await ledger.verify("s", { head: headOf(files.good) })).toMatchObject({ ok: false, findings });
  });

  pythonTest("fails in verify.py", () => {
    expect(python(make()).status).toBe(0);
    expect(python(make(), "--key", keyFile()).stderr).toMatch(/not signed/);
    expect(python(make(), "--head", headFile(files.good)).stderr).toContain(`"${session}" is not proved`);
  });
});

test("a signed head proves the threads in a store, under whatever id the session has there", async () => {
  const { ledger } = await testStore();
  await ledger.import(streamOf(files.good), { session: "new" });
  const report = await ledger.verify("new", { head: headOf(files.redacted), key: publicKey });
  expect([report.ok, provedIn(report).sort()]).toEqual([true, IDS.map((id) => id.replace("s", "new"))]);
});
