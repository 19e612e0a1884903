import { verify as check, createPrivateKey } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { hashHeader, PAYLOADS, sha256 } from "@runledger/events";
import { openLedger, verifyExport } from "@runledger/runtime";
import { beforeAll, describe, expect, test } from "vitest";
import { scratch } from "../ledger/support.ts";
import { answer, call, say, testStore, toolStep, words } from "../support/harness.ts";
import {
  AWKWARD,
  eventAt,
  exported,
  family,
  keyPair,
  python,
  pythonTest,
  recordsOf,
  resealed,
  saved,
  streamOf,
  textOf,
} from "./support.ts";

const { privateKey, publicKey } = keyPair();
const verify = (text, options) => verifyExport(streamOf(text), options);
let good = "";
let redacted = "";
/** The seqs of the fork's start, its checkpoint, its erased event and its last. */
let at = { fork: 0, checkpoint: 0, erased: 0, last: 0 };

beforeAll(async () => {
  const dir = mkdtempSync(join(tmpdir(), "runledger-"));
  const ledger = await openLedger(dir, { onNotice: () => {} });
  const { secret } = await family(ledger);
  await ledger.erase("f", secret.id);
  good = await exported(ledger, "f", { sign: privateKey });
  redacted = await exported(ledger, "f", { sign: privateKey, redacted: true });
  await ledger.close();
  rmSync(dir, { recursive: true });
  const last = (type) => recordsOf(good).findLast((record) => record.type === type).seq;
  at = {
    fork: last("session.started"),
    checkpoint: last("context.compacted"),
    erased: secret.seq,
    last: last("payload.erased"),
  };
});

const edited = (edit) => () => {
  const records = recordsOf(good);
  edit(records);
  return textOf(records);
};
const rewritten = (edit) =>
  edited((records) => {
    edit(records);
    resealed(records);
  });
const set = (seq, fields) => (records) => Object.assign(eventAt(records, seq), fields);
const drop = (records, record) => records.splice(records.indexOf(record), 1);
const mediaIn = (records) => records.find((record) => record.runledger === "media");
const BARE = { salt: undefined, payload: undefined };
const OTHER_UID = "01ARZ3NDEKTSV4RRFFQ69G5FAV";

/** Each gives a file, and the seq that must be named. Events 4 and 5 are one batch, and 5 has media. */
const DAMAGE = {
  "a lost head": [edited((records) => records.pop()), () => at.last + 1],
  "a cut inside a line": [() => good.slice(0, good.indexOf("nul ")), () => 3],
  "a lost opening": [edited((records) => records.shift()), () => 1],
  "a dropped last event": [edited((records) => drop(records, eventAt(records, at.last))), () => at.last],
  "a dropped event": [edited((records) => drop(records, eventAt(records, 3))), () => 3],
  "an altered payload": [() => good.replace("nul ", "nil "), () => 3],
  "an altered actor": [() => good.replace("Zoë", "Zoe"), () => 3],
  "one event hashed again": [
    edited((records) => {
      const event = set(3, { actor: "Eve" })(records);
      event.hash = hashHeader(event);
    }),
    () => 4,
  ],
  "a repeated field": [() => good.replace('"actor":', '"actor":"Eve","actor":'), () => 3],
  "an extra field": [edited(set(3, { note: "approved" })), () => 3],
  "a __proto__ field": [() => good.replace('"actor":', '"__proto__":"x","actor":'), () => 3],
  "a repeated key in a payload": [rewritten(set(3, { payload: '{"content":"yes","content":"no"}' })), () => 3],
  "a structure that belies its payload": [rewritten(set(5, { structure: '{"origin":"injected"}' })), () => 5],
  "altered media": [edited((records) => Object.assign(mediaIn(records), { data: "AAAA" })), () => 5],
  "missing media": [() => textOf(recordsOf(good).filter((record) => record.runledger !== "media")), () => 5],
  "media that nothing names": [
    edited((records) => records.splice(3, 0, { runledger: "media", digest: sha256("abc"), data: "YWJj" })),
    () => 3,
  ],
  "a payload that is only said to be erased": [edited(set(3, { ...BARE, erased: true })), () => 3],
  "a payload that is left out": [edited(set(3, BARE)), () => 3],
  "a payload beside the erased mark": [
    edited((records) => set(at.erased, { payload: "{}" })(records)),
    () => at.erased,
  ],
  "a payload that outlives its erasure": [
    rewritten((records) => {
      const fact = eventAt(records, at.last);
      for (const field of ["structure", "payload"]) fact[field] = fact[field].replace(`"seq":${at.erased}`, '"seq":3');
    }),
    () => 3,
  ],
  "a batch that lost its end": [rewritten(set(4, { batchEnd: 6 })), () => 5],
  "a change of uid with no fork": [rewritten(set(3, { session: OTHER_UID })), () => 3],
  "a fork from another history": [rewritten((records) => set(at.fork - 1, { time: 1 })(records)), () => at.fork],
  "a checkpoint of another history": [
    rewritten((records) => {
      const checkpoint = eventAt(records, at.checkpoint);
      checkpoint.payload = checkpoint.payload.replace(/"sourceHash":"\w+"/, `"sourceHash":"${"1".repeat(64)}"`);
      records.splice(records.indexOf(checkpoint) + 1, Infinity, records.at(-1));
      for (const record of [records[0], records.at(-1)]) record.session = checkpoint.session;
    }),
    () => at.checkpoint,
  ],
  "a rewrite that a checkpoint exposes before a fork does": [rewritten(set(3, { actor: "Eve" })), () => at.checkpoint],
  "a source time that is no integer": [rewritten(set(3, { sourceTime: 1.5 })), () => 3],
  "an id that is no ULID": [rewritten(set(3, { id: "three" })), () => 3],
  "a reformatted structure": [rewritten(set(5, { structure: '{"origin": "typed"}' })), () => 5],
  "an empty structure": [rewritten(set(3, { structure: "{}" })), () => 3],
  "a line that does not start with its kind": [
    () => good.replace('"runledger":"event","seq":3,', '"seq":3,"runledger":"event",'),
    () => 3,
  ],
  "an empty line of media": [
    edited((records) => records.splice(records.indexOf(mediaIn(records)), 0, { ...mediaIn(records), data: "" })),
    () => 5,
  ],
  "spare bits set in base64": [
    edited((records) => {
      const media = mediaIn(records);
      const bytes = Buffer.from(media.data, "base64");
      const first = { ...media, data: bytes.toString("base64", 0, 1).replace("Q==", "R==") };
      records.splice(records.indexOf(media), 1, first, { ...media, data: bytes.toString("base64", 1) });
    }),
    () => 5,
  ],
  "a signature that is not hex": [() => good.replace('"signature":"', '"signature":"x'), () => at.last + 1],
  "indented lines": [() => JSON.stringify(recordsOf(good)[0], null, 2) + good.slice(good.indexOf("\n")), () => 1],
  "another name in the opening": [() => good.replace('"name":"f"', '"name":"g"'), () => at.last],
  "a line after the head": [() => `${good}${good.split("\n").at(-2)}\n`, () => at.last + 1],
};

describe.each(Object.entries(DAMAGE))("an export with %s", (_name, [make, seq]) => {
  test("fails at its first bad event", async () => {
    const { findings, ...report } = await verify(make());
    expect({ ...report, first: findings[0] }).toMatchObject({ ok: false, sessions: [], first: { seq: seq() } });
  });
  pythonTest("fails there in Python too", () => {
    expect(python(make())).toMatchObject({ status: 1, stderr: expect.stringContaining(`Damaged at seq ${seq()}:`) });
  });
});

const forms = () => [
  good,
  `\ufeff${good.replaceAll("\n", "\r\n")}\r\n`,
  good.trimEnd(),
  gzipSync(good),
  "\n".repeat(100) + good.replaceAll("\n", "\n \t\n"),
];

pythonTest("both verifiers refuse text that follows a gzip stream", async () => {
  const file = Buffer.concat([gzipSync(good), Buffer.from(good.split("\n").at(-3))]);
  expect([(await verify(file)).ok, python(file).status]).toEqual([false, 1]);
});

test("a signed fork with an erasure verifies, also with a BOM, CRLF, blank lines or gzip", async () => {
  for (const form of forms()) {
    const { sessions } = await verify(form, { key: publicKey });
    expect(sessions).toMatchObject([{ session: "f", events: at.last, proof: { throughSeq: at.last, signed: true } }]);
    expect(sessions[0].erased).toContain(at.erased);
  }
});

test("an export in UTF-16 verifies, and one in a cut gzip fails though no text is missing", async () => {
  expect((await verify(gzipSync(Buffer.from(`\ufeff${good}`, "utf16le")), { key: publicKey })).ok).toBe(true);
  for (const end of [-1, -20, 12])
    expect(await verify(gzipSync(good).subarray(0, end))).toMatchObject({ findings: [{ code: "export_damaged" }] });
  await expect(verify("")).rejects.toThrow("is empty");
});

test("an export holds exact payloads, each piece of media once, nothing erased and nothing that a terminal obeys", () => {
  const records = recordsOf(good);
  expect(JSON.parse(eventAt(records, 3).payload).content).toBe(AWKWARD);
  expect(eventAt(records, 4).payload).toContain('"__proto__":{"a":1e+21}');
  expect(records.filter(({ runledger, more }) => runledger === "media" && !more)).toHaveLength(2);
  expect(Math.max(...good.split("\n").map(({ length }) => length))).toBeLessThan(70_000);
  expect(good).not.toMatch(/swordfish|Only the parent|(?!\n)[\p{Cc}\u2028-\u202e]/u);
  expect(eventAt(records, at.erased)).not.toHaveProperty("salt");
});

const withoutTail = rewritten((records) => {
  records.splice(records.indexOf(eventAt(records, 5)) + 1, Infinity, records.at(-1));
  for (const record of [records[0], records.at(-1)]) record.session = records[1].session;
});
const FORGERIES = [
  withoutTail,
  edited((records) => delete records.at(-1).signature),
  () => good.replaceAll('"name":"f"', '"name":"g"'),
  rewritten((records) => set(at.last, { actor: "Eve" })(records)),
];

test("a dropped tail, a rewrite, a new name or a stripped signature passes alone, and fails under the key", async () => {
  for (const forge of FORGERIES) {
    expect((await verify(forge())).ok).toBe(true);
    expect(await verify(forge(), { key: publicKey })).toMatchObject({
      ok: false,
      findings: [{ code: "proof_failed" }],
    });
  }
  expect((await verify(good, { key: keyPair().publicKey })).ok).toBe(false);
});

test("a head that was kept elsewhere proves an export as far as it reaches", async () => {
  const records = recordsOf(good);
  expect((await verify(withoutTail(), { head: records.at(-1).hash })).ok).toBe(false);
  const { sessions } = await verify(good, { head: eventAt(records, 5).hash });
  expect(sessions[0].proof).toEqual({ throughSeq: 5, signed: false });
});

test("a redacted export holds no content, passes only as redacted, and cannot be imported", async () => {
  expect(redacted).not.toMatch(/"payload":|"salt":|"media"/);
  expect((await verify(redacted, { key: publicKey })).ok).toBe(false);
  const { sessions } = await verify(redacted, { key: publicKey, redacted: true });
  expect(sessions).toMatchObject([{ redacted: true, head: recordsOf(good).at(-1).hash }]);
  expect((await verify(redacted.replaceAll(',"redacted":true', ""), { redacted: true })).ok).toBe(false);
  await expect((await testStore()).ledger.import(streamOf(redacted))).rejects.toThrow(/is redacted/);
});

pythonTest("Python agrees on sound, forged and redacted exports", () => {
  const key = ["--key", saved(scratch(), "key.pub", publicKey)];
  for (const form of forms()) expect(python(form, ...key)).toMatchObject({ status: 0, stderr: "" });
  for (const forge of FORGERIES) expect([python(forge()).status, python(forge(), ...key).status]).toEqual([0, 1]);
  const head = ["--head", recordsOf(good).at(-1).hash];
  expect([python(good, ...head).status, python(withoutTail(), ...head).status]).toEqual([0, 1]);
  expect([python(redacted).status, python(redacted, "--redacted", ...key).status]).toEqual([1, 0]);
  expect([python('{"role":"user"}').status, python(good, "--head", "abc").status]).toEqual([2, 2]);
});

pythonTest("Python accepts every type of event, and one that nobody knows", async () => {
  const { ledger } = await testStore();
  const { s, secret } = await family(ledger);
  await toolStep(s, [words(80_000)]);
  await s.fit();
  const ref = { eventId: (await answer(s, [call("run")])).id, index: 0 };
  const events = [
    ["approval.requested", { call: ref }],
    ["approval.resolved", { call: ref, approved: false }],
    ["tool.started", { call: ref }],
    ["tool.finished", { call: ref, outcome: "not-run", content: "" }],
    ["system.message", { content: "Be brief." }],
    ["model.failed", { kind: "other", message: "No.", request: 6 }],
    ...["pinned", "excluded", "reverted"].map((verb) => [`context.${verb}`, { seq: 3 }]),
    ["context.rewound", { toSeq: 5 }],
    ["session.described", { title: "A title" }],
    ["summary.prepared", { throughSeq: 3, covers: "0".repeat(64), keep: [], reason: "price", summary: "Notes." }],
  ];
  const model = async () => Response.json({ choices: [{ message: { content: "Yes." }, finish_reason: "stop" }] });
  const post = (first, more) => {
    const messages = [
      { role: "user", content: first },
      { role: "assistant", content: "Well?" },
      { role: "user", content: "So." },
    ];
    const body = JSON.stringify({ model: "m", messages, ...more });
    return ledgerFetch(s, { fetch: model, thread: "main" })("http://127.0.0.1/v1/chat/completions", {
      method: "POST",
      body,
    });
  };
  await ledger.erase("s", secret.id);
  await s.append(events.map(([type, payload]) => ({ type, payload })));
  for (const [first, more] of [["One."], ["Two."], ["Two.", { n: 2 }]]) await post(first, more);
  await s.sync("openai-chat", {
    messages: [
      { role: "assistant", content: "Well?" },
      { role: "user", content: "So." },
    ],
  });
  await say(s, "This becomes an unknown event.");
  const records = recordsOf(await exported(ledger, "s"));
  expect(new Set(records.flatMap(({ type }) => type ?? []))).toEqual(new Set(Object.keys(PAYLOADS)));
  records.at(-2).type = "future.thing";
  const text = textOf(resealed(records));
  expect(python(text)).toMatchObject({ status: 0, stderr: "" });

  const other = await testStore();
  await other.ledger.import(streamOf(text));
  expect(await exported(other.ledger, "s")).toBe(text);
});

describe("the format page's vectors", () => {
  const page = readFileSync(join(import.meta.dirname, "../../docs/events.md"), "utf8").split("### Test vectors")[1];
  const [vector, steps, signed, pem] = [...page.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, block]) => block);

  test("are what runledger reads and writes", async () => {
    const { ledger } = await testStore();
    await ledger.import(streamOf(vector), { key: pem });
    const der = Buffer.from(`302e020100300506032b657004220420${"01".repeat(32)}`, "hex");
    const sign = createPrivateKey({ key: der, format: "der", type: "pkcs8" }).export({ type: "pkcs8", format: "pem" });
    expect(await exported(ledger, "demo", { sign })).toBe(vector);

    const records = recordsOf(vector);
    const [payload, header, hash] = steps.split("\n");
    expect(eventAt(records, 2)).toMatchObject({ payload: payload.replace("<U+2028>", "\u2028"), hash });
    expect(sha256(header)).toBe(hash);
    expect(check(null, Buffer.from(signed.trimEnd()), pem, Buffer.from(records.at(-1).signature, "hex"))).toBe(true);
  });

  pythonTest("verify in Python", () => {
    expect(python(vector, "--key", saved(scratch(), "key.pub", pem)).stdout).toContain("Proved through seq 4");
  });
});

test("a fault names the session of the first line, if that can be read", async () => {
  const sessionOf = async (text) => (await verify(text)).findings.map(({ session }) => session);
  expect(await sessionOf(textOf(recordsOf(good).slice(0, -1)))).toEqual(["f"]);
  expect(await sessionOf(textOf(recordsOf(good).slice(1)))).toEqual([""]);
});
