import { RunledgerError } from "@runledger/events";
import fc from "fast-check";

const { FUZZ_SEED = "1", FUZZ_SCALE = "1" } = process.env;

/** A longer campaign takes another `FUZZ_SEED`, and `FUZZ_SCALE` times the runs. */
export const campaign = (runs) => ({ seed: Number(FUZZ_SEED), numRuns: runs * Number(FUZZ_SCALE) });

/** What `work` gives, or the error that it raises with one of `codes`. Any other fails the test. */
export async function outcomeOf(work, ...codes) {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof RunledgerError && codes.includes(error.code)) return { error };
    throw error;
  }
}

// fc.nat leans to its bounds, and a place in a file should not.
const place = fc.noBias(fc.nat(1_000_000));
const TELLING = [...Buffer.from('"\\[]{},:\n\r\0 0-e'), 0x1f, 0x80, 0x8b, 0xc1, 0xc7, 0xd4, 0xdb, 0xdd, 0xed, 0xff];
const someBytes = fc.array(fc.oneof(fc.constantFrom(...TELLING), fc.nat(255)), { maxLength: 5 });

export const byteEdits = (maxLength) =>
  fc.array(fc.record({ kind: fc.constantFrom("set", "insert", "drop", "repeat", "cut"), at: place, someBytes }), {
    maxLength,
  });

export function editBytes(original, edits) {
  return edits.reduce((bytes, { kind, at, someBytes }) => {
    const start = at % (bytes.length + 1);
    const [before, added, after] = [bytes.subarray(0, start), Buffer.from(someBytes), bytes.subarray(start)];
    const span = (added[0] ?? 0) + 1;
    const pieces = {
      set: [before, added, after.subarray(added.length)],
      insert: [before, added, after],
      drop: [before, after.subarray(span)],
      repeat: [before, after.subarray(0, span), after],
      cut: [before],
    };
    return Buffer.concat(pieces[kind]);
  }, Buffer.from(original));
}

/** JSON text that JSON.stringify cannot write. In a value it stands as `RAW` and its index. */
const RAW_TEXTS = [
  "1e999",
  "-0",
  "123456789012345678901234567890",
  '{"a":1,"a":2}',
  ...[250, 257, 20_000].flatMap((depth) => [
    `${"[".repeat(depth)}${"]".repeat(depth)}`,
    `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`,
  ]),
];
export const toJson = (value, indent) =>
  JSON.stringify(value, null, indent).replace(/"RAW(\d)"/g, (_, index) => RAW_TEXTS[index]);

const INHERITED = ["__proto__", "constructor", "toString", "toJSON", "length"];
const odd = fc.oneof(
  fc.constantFrom(null, true, false, 0, -1, 0.5, 2 ** 32, 2 ** 53 - 1, 1e300, [], {}, [null], [[]], [{}], [""]),
  fc.constantFrom("", " ", "\0", "\ud800", "{", "[]", "data:", "x".repeat(600), "-000001-01-01", ...INHERITED),
  fc.constantFrom(
    ...RAW_TEXTS.map((_, index) => `RAW${index}`),
    { toString: 1 },
    JSON.parse('{"__proto__":{"type":1}}'),
  ),
  fc.jsonValue({ maxDepth: 2 }),
);

export const jsonEdits = (maxLength) =>
  fc.array(
    fc.record({
      kind: fc.constantFrom("set", "set", "drop", "add", "copy", "borrow", "borrow", "swap"),
      at: place,
      from: place,
      value: odd,
    }),
    { maxLength },
  );

/** Every member of every array and object, as its holder and its key. */
function slotsOf(holder) {
  if (typeof holder !== "object" || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [{ holder, key }, ...slotsOf(holder[key])]);
}

const clone = (value) => JSON.parse(JSON.stringify(value));
const define = (holder, key, value) =>
  Object.defineProperty(holder, key, { value: clone(value), enumerable: true, writable: true, configurable: true });
/** Ids and the links to them are one kind, so that borrowing makes cycles, forward links and repeats. */
const kindOf = (key) => (/id$/i.test(key) ? "id" : key.replace(/^\d+$/, "item"));

export function editJson(original, edits) {
  const root = clone(original);
  for (const { kind, at, from, value } of edits) {
    const slots = slotsOf(root);
    if (slots.length === 0) break;
    const { holder, key } = slots[at % slots.length];
    const sources = kind === "borrow" ? slots.filter((slot) => kindOf(slot.key) === kindOf(key)) : slots;
    const source = sources[from % sources.length];
    const isArray = Array.isArray(holder);
    if (kind === "set") define(holder, key, value);
    else if (kind === "drop") isArray ? holder.splice(Number(key), 1) : delete holder[key];
    else if (kind === "add" && !isArray) define(holder, from % 2 ? source.key : INHERITED[from % 5], value);
    else if (kind === "add") root.splice(at % root.length, 0, clone(root[from % root.length]));
    else if (kind === "swap") root.splice(at % root.length, 0, ...root.splice(from % root.length, 1));
    else define(holder, key, source.holder[source.key]);
  }
  return root;
}
