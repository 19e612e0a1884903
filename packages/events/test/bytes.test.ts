import { compress, compressJson, decodeText, decompress, encodeText, sha256 } from "@runledger/events";
import fc from "fast-check";
import { expect, it } from "vitest";

const unit = fc.oneof(fc.constantFrom(0, 0xfeff, 0xd7ff, 0xd800, 0xdbff, 0xdc00, 0xdfff, 0xfffd), fc.nat(0xffff));
const anyText = fc.array(unit, { maxLength: 40 }).map((units) => String.fromCharCode(...units));

it("decodes any string as it was encoded, in as many bytes as UTF-8 takes", () => {
  const property = fc.property(anyText, (text) => {
    expect(decodeText(encodeText(text))).toBe(text);
    expect(encodeText(text).length).toBe(Buffer.byteLength(text));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it("gives compressed bytes back, and never grows them by more than the tag", () => {
  const property = fc.property(fc.uint8Array({ maxLength: 600, size: "max" }), fc.nat(4), (bytes, times) => {
    const input = Buffer.concat(Array(times).fill(bytes));
    expect(decompress(compress(input)).equals(input)).toBe(true);
    expect(compress(input).length).toBeLessThanOrEqual(input.length + 1);
  });
  fc.assert(property, { seed: 2 });
});

it("refuses to inflate past a bound", () => {
  expect(() => decompress(compress(Buffer.alloc(2001)), 2000)).toThrow(/larger than 2000/);
});

it("gives back any mix of phrases, digests, control bytes and other bytes", () => {
  const piece = fc.oneof(
    fc.constantFrom('{"type":"', ',"index":0}', '"', "000", "0000000", "null", "\0", "\x01", "\x7f", "é".repeat(200)),
    fc.stringMatching(/^[0-9a-f]{60,70}$/),
    fc.string({ unit: "binary" }),
  );
  const property = fc.property(fc.array(piece, { maxLength: 40, size: "max" }), fc.uint8Array(), (pieces, bytes) => {
    const input = Buffer.concat([Buffer.from(pieces.join("")), bytes]);
    expect(decompress(compressJson(input)).equals(input)).toBe(true);
    expect(compressJson(input).length).toBeLessThanOrEqual(input.length + 1);
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});

it("reads every phrase as the first format wrote it", () => {
  const codes = [...Array(256).keys()].filter((code) => (code > 1 && code < 32) || (code >= 128 && code < 247));
  const phrases = codes.map((code) => decompress(Buffer.of(2, code)).toString());
  expect(sha256(phrases.join("\n"))).toBe("7a02c4da5cb437dc3f89f34f5cc462713b402f91c1040a39d3ea82fa5f942a98");
  expect(() => decompress(Buffer.of(2, 247))).toThrow("unknown phrase 247");
});

it("reads literals and digests as the first format wrote them", () => {
  const stored = Buffer.of(2, 2, 0x61, 0, 2, 0xc3, 0xa9, 1, ...Array(32).fill(0x0f));
  expect(decompress(stored).toString()).toBe(`{"type":"aé${"0f".repeat(32)}`);
});

it("reads what was deflated with the dictionary as it was first written", () => {
  expect(decompress(Buffer.from("0388a5199e23a2f4ca48cdc9c957aa8dc55a1cd40200", "hex")).toString()).toBe(
    '{"content":[{"type":"text","text":"hello"}],"stopReason":"calls"}',
  );
});

it.each([
  ["a cut digest", [2, 1, 7]],
  ["nothing shortened", [2, 0x7b, 0x7d]],
  ["a cut literal", [2, 0, 9, 200]],
  ["more text than is ever shortened", [2, ...Array(1000).fill(2)]],
])("refuses phrases with %s", (_, bytes) => {
  expect(() => decompress(Buffer.from(bytes))).toThrow("malformed phrases");
});
