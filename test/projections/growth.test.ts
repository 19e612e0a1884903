import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { png, testStore, words } from "../support/harness.ts";

const ROUNDS = 10;
const STEPS = 100;

test("disk grows in step with a session of many checkpoints, repeated images and forks", async () => {
  const store = await testStore();
  const image = png(800, 600, 200_000, randomBytes(200_000));
  const steps = (round) =>
    Array.from({ length: STEPS }, (_, step) => [
      { type: "user.message", payload: { content: step === 0 ? [image] : words(30, `ask ${round} ${step}`) } },
      { type: "model.responded", payload: { content: words(30, `reply ${round} ${step}`) } },
    ]).flat();
  const grow = async (half) => {
    const session = await store.ledger.session("s", { summariser: () => "Notes." });
    for (let round = 0; round < ROUNDS / 2; round++) {
      await session.append(steps(`${half} ${round}`));
      await session.compact();
    }
    for (const name of ["a", "b"]) await store.ledger.fork("s", half + name);
    await store.reopen();
    return ["ledger.db", "projections.db"].map((file) => statSync(join(store.dir, file)).size);
  };
  const [first, second] = [await grow("first"), await grow("second")];
  expect(await (await store.ledger.session("s")).checkpoints()).toHaveLength(ROUNDS);
  // The image is in every round, so a second copy of it would show here, and so would a copy of the history.
  for (const file of [0, 1]) expect(second[file] - first[file]).toBeLessThan(first[file] - image.data.length / 2);
});
