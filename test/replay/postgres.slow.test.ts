import { ledgerFetch } from "@runledger/adapters/fetch";
import { replaySession } from "@runledger/replay";
import { openLedger } from "@runledger/runtime";
import { expect, test } from "vitest";
import { eventsOf } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { world } from "./support.ts";

describePostgres("a source in PostgreSQL", () => {
  test("replays with its threads, and goes live twice at once", async () => {
    const shop = await world({
      script: (r) =>
        r.toolNames.includes("refund") && !r.lastResults.length
          ? { calls: [{ name: "refund", input: { order: 7 } }] }
          : { text: "Ok." },
    });
    const ledger = await openLedger(await freshDatabase());
    const source = await ledger.session("p");
    const run = async (session, word) => {
      await shop.agent(ledgerFetch(session), session);
      await shop.ask(ledgerFetch(session), "T");
      await shop.ask(ledgerFetch(session), ["T", "Ok.", word]);
    };
    await run(source, "A");
    const before = await eventsOf(source);
    const replay = await replaySession(source);
    await run(replay, "A");
    expect(await replay.finish()).toEqual({ requests: 4, results: 1 });
    const forks = await Promise.all(
      ["B", "C"].map(async (word) => {
        const live = await replaySession(source, { live: true });
        await run(live, word);
        return (await live.finish()).fork.session;
      }),
    );
    expect([forks.sort(), shop.effects, await eventsOf(source)]).toEqual([
      ["p-live-1", "p-live-2"],
      ["refund"],
      before,
    ]);
    const again = await replaySession(await ledger.session("p-live-1"), { ignore: [/^[BC]$/] });
    await run(again, "B");
    await again.finish();
    expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
    await ledger.close();
  });
});
