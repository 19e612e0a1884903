import { decodeRecord, encodeRecord, GENESIS_HASH, hashHeader, newId, prepareEvent, sha256 } from "@runledger/events";
import canonicalize from "canonicalize";
import fc from "fast-check";
import { expect, it } from "vitest";

const body = prepareEvent({ type: "user.message", payload: { content: "hello", origin: "typed" } }, "event");
const header = {
  format: 1,
  id: newId(1),
  session: newId(1),
  seq: 7,
  type: body.type,
  version: 1,
  time: 1_700_000_000_000,
  batchEnd: 9,
  prev: GENESIS_HASH,
  digest: body.digest,
};

it("hashes any header as RFC 8785 has it, and reads it back", () => {
  const text = fc.string({ unit: "binary" });
  const optional = fc.record(
    {
      actor: text,
      key: text,
      causedBy: fc.ulid(),
      imported: fc.constant(true),
      ignorable: fc.constant(true),
      sourceTime: fc.maxSafeInteger(),
      structure: fc.constant(body.structure),
    },
    { requiredKeys: [] },
  );
  const property = fc.property(optional, (fields) => {
    const full = { ...header, ...fields };
    expect(hashHeader(full)).toBe(sha256(canonicalize(full)));
    expect(decodeRecord(encodeRecord(full, body), header.session, "s")).toMatchObject(full);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

it("digests a fresh salt and then the payload's text", () => {
  expect(body.digest).toBe(sha256(Buffer.concat([body.salt, Buffer.from('{"content":"hello","origin":"typed"}')])));
  expect(prepareEvent({ type: body.type, payload: JSON.parse(body.text) }, "event").digest).not.toBe(body.digest);
});

it("reports every single flipped bit of a record as damage", () => {
  const record = encodeRecord({ ...header, actor: "agent", structure: body.structure }, body);
  const missed = [];
  for (let bit = 0; bit < record.bytes.length * 8; bit++) {
    const bytes = Buffer.from(record.bytes);
    bytes[bit >> 3] ^= 1 << (bit & 7);
    try {
      decodeRecord({ ...record, bytes }, header.session, "s");
      missed.push([bit, "read"]);
    } catch (error) {
      if (error.code !== "ledger_damaged" || error.seq !== 7) missed.push([bit, error.message]);
    }
  }
  expect(missed).toEqual([]);
});

it("tells a record of a newer format from a damaged one", () => {
  const newer = encodeRecord({ ...header, format: 2 }, body);
  expect(() => decodeRecord(newer, header.session, "s")).toThrow(
    expect.objectContaining({ code: "unsupported_format" }),
  );
});
