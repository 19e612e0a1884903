import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { all } from "../ledger/support.ts";
import { eventsOf, say, testStore } from "../support/harness.ts";

/** A fork whose parent is deleted, and its export. `before` has a step run ahead of a method's next call. */
async function orphan() {
  const steps = new Map();
  const intercept = ([method, run]) => [
    method,
    typeof run !== "function" || method === "watch"
      ? run
      : async (...args) => {
          const step = steps.get(method);
          steps.delete(method);
          await step?.();
          return run(...args);
        },
  ];
  const wrap = (stores) => ({ ...stores, ledger: Object.fromEntries(Object.entries(stores.ledger).map(intercept)) });
  const { ledger } = await testStore({ wrap, background: false });
  await say(await ledger.session("parent"), "Inherited.");
  const fork = await ledger.fork("parent", "fork");
  await say(fork, "Its own.");
  await ledger.delete("parent");
  const [events, file] = [await eventsOf(fork), Buffer.concat(await all(ledger.export("fork")))];
  return {
    ledger,
    before: (method, step) => steps.set(method, step),
    restore: () => ledger.import(Readable.from([file])),
    async expectWhole() {
      expect(await eventsOf(await ledger.session("fork"))).toEqual(events);
      expect((await ledger.verify()).findings).toEqual([]);
    },
  };
}

test("an import that begins while its session is being deleted brings back all that it inherits", async () => {
  const { ledger, before, restore, expectWhole } = await orphan();
  let importing = Promise.resolve();
  // The second truncation is the parent's, for which no heir has been found.
  before("truncate", () =>
    before("truncate", async () => {
      importing = restore();
      await Promise.race([importing, sleep(200)]);
    }),
  );
  await ledger.delete("fork");
  await importing;
  await expectWhole();
});

test.each(["restore", "setName"])(
  "an import loses nothing to a sibling's deletion just before its %s",
  async (step) => {
    const { ledger, before, restore, expectWhole } = await orphan();
    await ledger.fork("fork", "sibling", { at: 2 });
    await ledger.delete("fork");
    before(step, () => ledger.delete("sibling"));
    await restore();
    await expectWhole();
  },
);

test("an import loses nothing to a deletion that looked for heirs just before the session had its name", async () => {
  const { ledger, before, restore, expectWhole } = await orphan();
  await ledger.fork("fork", "sibling", { at: 2 });
  await ledger.delete("fork");
  let deleting = Promise.resolve();
  before(
    "setName",
    () =>
      new Promise((nameIt) => {
        // The sibling is truncated first, then the fork, then the parent.
        const stall = () => Promise.all([nameIt(), sleep(200)]);
        before("truncate", () => before("truncate", () => before("truncate", stall)));
        deleting = ledger.delete("sibling");
      }),
  );
  await restore();
  await deleting;
  await expectWhole();
});
