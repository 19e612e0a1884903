import {
  compress,
  compressJson,
  decodeRecord,
  decompress,
  encodeRecord,
  GENESIS_HASH,
  newId,
  pack,
  prepareEvent,
  unpack,
} from "@runledger/events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_PHRASED_BYTES, PHRASES } from "../../packages/events/src/phrases.ts";
import { words } from "../support/harness.ts";
import { byteEdits, campaign, editBytes, outcomeOf } from "./support.ts";

const session = newId(1);

/** A record in each of the three codings. */
const RECORDS = ["", "hello é 😀 ".repeat(3), words(900)].map((content) => {
  const body = prepareEvent({ type: "user.message", payload: { content, origin: "typed" } }, "event");
  const { type, digest, structure } = body;
  const chain = { format: 1, id: session, session, seq: 7, batchEnd: 9, prev: GENESIS_HASH, digest };
  const record = encodeRecord({ ...chain, type, version: 1, time: 1e12, structure, actor: "Zoë" }, body);
  return { record, event: decodeRecord(record, session, "s") };
});
const sample = fc.nat(RECORDS.length - 1);

async function expectSameOrRefused({ record, event }, bytes) {
  const read = () => decodeRecord({ ...record, bytes }, session, "s");
  const { value } = await outcomeOf(read, "ledger_damaged", "unsupported_format");
  // Without its salt and payload a record reads as erased, and the chain's rules then ask for the erasure's event.
  if (value) expect(value).toEqual(value.erased ? { ...event, erased: true, payload: null, payloadBytes: 0 } : event);
  // The decoder is shared, so nothing that it has seen may change what it does next.
  expect(decodeRecord(record, session, "s").hash).toBe(event.hash);
}

test("a record with damaged bytes is refused, or reads as it was written", async () => {
  const property = fc.asyncProperty(sample, byteEdits(3), (at, edits) =>
    expectSameOrRefused(RECORDS[at], editBytes(RECORDS[at].record.bytes, edits)),
  );
  await fc.assert(property, campaign(1500));
});

test("so is any other frame, and any bytes at all", async () => {
  const anything = fc.oneof(
    fc.uint8Array(),
    fc.anything({ withBigInt: true, withDate: true, withMap: true, maxDepth: 2 }),
  );
  const property = fc.asyncProperty(sample, fc.nat(11), anything, fc.uint8Array(), async (at, field, value, bytes) => {
    const fields = unpack(RECORDS[at].record.bytes);
    // MessagePack has no integers beyond 64 bits.
    const frame = await Promise.resolve()
      .then(() => pack(fields.toSpliced(field, 1, value)))
      .catch(() => bytes);
    await expectSameOrRefused(RECORDS[at], frame);
    await expectSameOrRefused(RECORDS[at], bytes);
  });
  await fc.assert(property, campaign(500));
});

const phrases = PHRASES.map((phrase) => Buffer.from(phrase));
const piece = fc.oneof(
  fc.constantFrom(...phrases),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  fc
    .tuple(fc.constantFrom("a", "0f", "\0", "é", "\x7f"), fc.nat(300))
    .map(([unit, count]) => Buffer.from(unit.repeat(count))),
);
const content = fc.array(piece, { maxLength: 30, size: "max" }).map((pieces) => Buffer.concat(pieces));

test("any bytes come back from either compression, which adds one byte at most", () => {
  const property = fc.property(content, (bytes) => {
    for (const stored of [compress(bytes), compressJson(bytes)])
      expect([decompress(stored).equals(bytes), stored.length <= bytes.length + 1]).toEqual([true, true]);
  });
  fc.assert(property, campaign(500));
});

test("damaged compressed bytes never grow past their bound", () => {
  const property = fc.property(content, byteEdits(3), fc.boolean(), (bytes, edits, asPhrases) => {
    // Any bytes can be read as phrases, which are no longer written.
    const stored = editBytes(asPhrases ? Buffer.concat([Buffer.of(2), bytes]) : compressJson(bytes), edits);
    let length = 0;
    try {
      length = decompress(stored, 4096).length;
    } catch (error) {
      expect(`${error.code} ${error.message}`).toMatch(
        /^(Z_|ERR_BUFFER_TOO_LARGE)|unknown (phrase|compression)|malformed/,
      );
    }
    expect(length).toBeLessThanOrEqual([stored.length, 4096, MAX_PHRASED_BYTES, 4096][stored[0]] ?? 0);
  });
  fc.assert(property, campaign(500));
});
