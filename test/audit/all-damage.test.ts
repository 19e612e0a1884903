import { randomBytes } from "node:crypto";
import { bodyOf, decodeRecord, ERASED_BODY, encodeRecord } from "@runledger/events";
import { expect, test } from "vitest";
import { alter, sql } from "../ledger/support.ts";
import { at, testServer } from "../server/support.ts";
import { say } from "../support/harness.ts";

/** Twenty events, of which the twelfth has an image. */
async function recorded() {
  const server = await testServer();
  const session = await server.ledger.session("s");
  const image = [{ type: "media", mediaType: "image/png", data: randomBytes(99) }];
  while (session.seq < 20) await say(session, session.seq === 11 ? image : `message ${session.seq + 1}`);
  const { dir } = server.store;
  const recordAt = (seq) =>
    sql(dir, "SELECT seq, type, lower(hex(hash)) hash, record bytes FROM events WHERE seq = ?", seq)[0];
  const put = ({ seq, hash, bytes }) =>
    sql(dir, "UPDATE events SET hash = unhex(?), record = ? WHERE seq = ?", hash, bytes, seq);
  /** Stores the event again, with hashes that fit it. */
  const reseal = (seq, changes, body = bodyOf(recordAt(seq))) =>
    put(encodeRecord({ ...decodeRecord(recordAt(seq), session.uid, "s"), ...changes }, body));
  const faults = async (id = "s") =>
    (await server.ledger.verify(id)).findings.map(({ message }) => /at seq (.*?)\. Restore/.exec(message)[1]);
  return { ...server, session, dir, recordAt, put, reseal, faults };
}

test("verify reports damage of every kind, in order, through the library and over HTTP", async () => {
  const { api, ledger, dir, reseal, faults } = await recorded();
  alter(dir, 2, 3, 20);
  sql(dir, "DELETE FROM events WHERE seq IN (5, 7, 8, 9)");
  sql(dir, "UPDATE blobs SET bytes = zeroblob(99)");
  reseal(14, { actor: "someone else" });
  reseal(17, {}, ERASED_BODY);
  expect(await faults()).toEqual([
    "2: its record cannot be read",
    "3: its record cannot be read",
    "5: it is missing or unreadable",
    "7: it is missing or unreadable, and so are the events up to seq 9",
    expect.stringMatching(/^12: its media \w+ was altered$/),
    "15: it does not follow the event before it",
    "17: its payload is missing, and no event records its erasure",
    "20: its record cannot be read",
  ]);
  expect(await api.ok(at("s", "verify?requests=true"))).toEqual(await ledger.verify("s"));
});

test("an erased payload is no damage beside other damage, and one that was put back is", async () => {
  const { ledger, dir, recordAt, put, faults } = await recorded();
  const originals = [6, 8].map(recordAt);
  for (const seq of [4, 6, 8, 10]) await ledger.erase("s", seq);
  originals.forEach(put);
  sql(dir, "DELETE FROM events WHERE seq IN (3, 4)");
  // The payload that this erasure took is not blamed for it.
  alter(dir, 24);
  expect(await faults()).toEqual([
    "3: it is missing or unreadable, and so are the events up to seq 4",
    "6: its payload is there, though event 22 erased it",
    "8: its payload is there, though event 23 erased it",
    expect.stringMatching(/^24: /),
  ]);
});

test("a fork has the damage that it inherits and its own, and none from after the fork point", async () => {
  const { ledger, dir, faults } = await recorded();
  const fork = await ledger.fork("s", "f", { at: 10 });
  while (fork.seq < 25) await say(fork, "in the fork");
  alter(dir, 4, 23);
  sql(dir, "DELETE FROM events WHERE seq = 15 AND session = 1");
  expect((await faults("f")).map((fault) => Number.parseInt(fault, 10))).toEqual([4, 23]);
});

test("a gap of a billion seqs is one finding, and is not walked through", async () => {
  const { dir, faults } = await recorded();
  sql(dir, "UPDATE events SET place = place + 1000000000 WHERE seq = 20");
  expect(await faults()).toEqual([
    "20: it is missing or unreadable, and so are the events up to seq 1000000019",
    "1000000020: its header does not match its hash",
  ]);
});
