import fc from "fast-check";
import { expect, test } from "vitest";
import { archiveRef, historyRef, parseRef, searchRef } from "../../packages/context/src/read/refs.ts";
import { png, say, testSession, toolStep } from "../support/harness.ts";
import { byteEdits, campaign, editBytes, outcomeOf } from "./support.ts";

const TOKENS = [
  ..."?&=-/#%+\\()[]{}*.^$|\n\0 é😀ſİ\ud800",
  ...["ledger://", "archive/", "history/", "search?", "q=", "at=", "from=", "%00", "%ff", "%2B", "%ED%A0%80"],
  ...["0", "1", "9999999999", "1e9", "__proto__", "../", "a".repeat(1999)],
];
const junk = fc.string({ unit: fc.constantFrom(...TOKENS), maxLength: 6 });
const number = fc.oneof(fc.nat(8), fc.nat(2000), fc.constant(9_999_999_999));

function refs(ids) {
  const wellFormed = fc.oneof(
    fc.tuple(fc.constantFrom(...ids), number).map((parts) => archiveRef(...parts)),
    fc.tuple(number, number, number).map((parts) => historyRef(...parts)),
    fc.tuple(junk, number, number).map((parts) => searchRef(...parts)),
    junk.map((query) => `ledger://search?q=${query}`),
  );
  const edited = fc.tuple(wellFormed, byteEdits(2)).map(([ref, edits]) => editBytes(ref, edits).toString());
  return fc.oneof(
    wellFormed,
    edited,
    junk,
    fc.tuple(wellFormed, junk).map((parts) => parts.join("")),
  );
}

function written({ kind, eventId, from, to, at, query }) {
  if (kind === "archive") return archiveRef(eventId, at);
  if (kind === "history") return historyRef(from, to, at);
  return from === undefined ? `ledger://search?q=${query}` : searchRef(query, from, at);
}

test("any text is an invalid ref, or one that means the same when it is written again", async () => {
  const property = fc.asyncProperty(refs(["01ARZ3NDEKTSV4RRFFQ69G5FAV"]), async (ref) => {
    const { value, error } = await outcomeOf(() => parseRef(ref), "invalid_ref");
    if (error) expect(error.message.length).toBeLessThan(1400);
    else expect(parseRef(written(value))).toEqual(value);
  });
  await fc.assert(property, campaign(2000));
});

test("reading any ref gives a typed error, or pages that fit and come to an end", async () => {
  const { session } = await testSession();
  const text = `${TOKENS.slice(0, -1).join("")} `.repeat(6);
  const message = await say(session, [{ type: "text", text }, png(4, 4)]);
  const step = await toolStep(session, [text, [png(4, 4), { type: "text", text }], ""]);
  const ids = [message, step, ...step.results].map(({ id }) => id);
  const property = fc.asyncProperty(refs(ids), async (ref) => {
    const read = (each) => session.read({ ref: each, maxBytes: 256 });
    let { value: page } = await outcomeOf(() => read(ref), "invalid_ref", "ref_not_found");
    for (let pages = 0; page; page = page.next && (await read(page.next))) {
      expect(Buffer.byteLength(page.text)).toBeLessThanOrEqual(256);
      expect(++pages).toBeLessThan(200);
    }
  });
  await fc.assert(property, campaign(300));
});
