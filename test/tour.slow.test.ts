import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventsOf, testStore } from "./support/harness.ts";

test("the tour archives, compacts, recovers from an overflow, reads back, rebuilds and verifies", async () => {
  const store = await testStore();
  const output = execFileSync(process.execPath, [join(import.meta.dirname, "../examples/tour/main.mjs"), store.dir], {
    encoding: "utf8",
  });
  expect(output).toMatch(
    /SCRIPTED.*archived.*compacted.*overflow-retry.*lockfileVersion.*Recovered from an overflow.*identical.*the same.*Verified.*Try next/s,
  );

  const { value } = await store.ledger.sessions().next();
  const session = await store.ledger.session(value.id);
  expect((await eventsOf(session, "tool.finished")).length).toBeGreaterThan(50);
  expect((await session.checkpoints()).at(-1).status).toBe("in-force");
});
