import { textOf } from "@runledger/events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { eventsOf, readAll, refOf, shown, testSession } from "../support/harness.ts";
import { allow, moves, Player } from "../support/histories.ts";
import { violations } from "../support/wire-rules.ts";

const BINDING = { params: { model: "claude-opus-5-5" } };

async function stateOf(session) {
  const results = [];
  for (const event of await eventsOf(session, "tool.finished")) {
    const text = await readAll(session, refOf(event)).catch(allow("ref_not_found"));
    if (text !== undefined) expect(text).toBe(textOf(event.payload.content));
    results.push(text);
  }
  return {
    anthropic: await shown(session, "anthropic", BINDING),
    chat: await shown(session, "openai-chat"),
    checkpoints: await session.checkpoints(),
    history: await readAll(session, `ledger://history/1-${session.seq}`),
    results,
  };
}

test("live, reopened, rebuilt and forked sessions agree, whatever happened in them", async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(moves(60), fc.constantFrom(4000, 9000, 30_000), async (history, window) => {
      const { store, session } = await testSession({ window });
      const player = new Player(store, session);
      const past = new Map();
      for (const move of history) {
        await player.play(move);
        const body = await player.session.render("anthropic", BINDING);
        expect(violations("anthropic", body)).toEqual([]);
        past.set(player.session.seq, JSON.stringify(body));
      }
      for (const { type } of await eventsOf(player.session)) seen.add(type);
      // Folding afresh at any past position gives what was shown then.
      for (const [at, body] of past) expect(await shown(player.session, "anthropic", { ...BINDING, at })).toBe(body);

      const live = await stateOf(player.session);
      expect(await stateOf(await (await store.reopen()).session("s"))).toEqual(live);
      // These projections were stored bit by bit, with their views folded again at other points than a replay's.
      expect((await store.ledger.verify()).findings).toEqual([]);
      expect(await stateOf(await (await store.reopen(store.deleteProjections)).session("s"))).toEqual(live);
      expect((await store.ledger.rebuild()).ok).toBe(true);
      expect(await stateOf(await store.ledger.session("s"))).toEqual(live);
      const { history: inherited, results, checkpoints } = await stateOf(await store.ledger.fork("s", "fork"));
      expect([inherited, results, checkpoints]).toEqual([live.history, live.results, live.checkpoints]);
      expect((await store.ledger.verify()).findings).toEqual([]);
      await store.dispose();
    }),
    { seed: Number(process.env.SEED ?? 20), numRuns: Number(process.env.RUNS ?? 40) },
  );
  expect([...seen]).toEqual(
    expect.arrayContaining(["context.pruned", "context.compacted", "context.reverted", "model.requested"]),
  );
});
