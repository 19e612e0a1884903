import { expect, test } from "vitest";
import { readCounter, say, testSession } from "../support/harness.ts";

/** Rebuilds a session of messages of this size, and tells how many times it read the ledger. */
async function passesOver(messages, bytes) {
  const counter = readCounter();
  const { store, session } = await testSession({}, { wrap: counter.wrap, background: false });
  for (let count = 0; count < messages; count++) await say(session, ". ".repeat(bytes / 2));
  counter.read = 0;
  expect((await store.ledger.rebuild("s")).ok).toBe(true);
  const passes = counter.read / session.seq;
  expect((await store.ledger.verify("s")).findings).toEqual([]);
  return passes;
}

test("a rebuild reads a short session once", async () => {
  expect(await passesOver(300, 100)).toBeLessThan(1.1);
});

test("a rebuild keeps only the start of a long session in memory, and reads the rest again", async () => {
  const passes = await passesOver(600, 24_000);
  expect(passes).toBeGreaterThan(1.4);
  expect(passes).toBeLessThan(1.9);
});
