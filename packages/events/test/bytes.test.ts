import { compress, decodeText, decompress, encodeText } from "@runledger/events";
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
