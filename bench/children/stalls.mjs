// Heavy work on one long session, while another session of the same process is read.
import { setTimeout as sleep } from "node:timers/promises";
import { openLedger } from "runledger";
import { serve } from "../support/child.mjs";
import { sourceText } from "../workload.mjs";

const CALLS_PER_STEP = 4;
const STEPS_PER_TURN = 20;
const BATCH_EVENTS = 10_000;

const said = (content) => ({ type: "user.message", payload: { content } });

async function drain(items) {
  for await (const _ of items);
}

async function search(session) {
  for (let ref = "ledger://search?q=no-such-text"; ref; ) ref = (await session.read({ ref })).next;
}

/** Each gives the work to measure. They run in this order, on one copy of the store. */
const WORK = {
  "First status": (_, session) => () => session.status(),
  Verify: (ledger) => () => ledger.verify("long"),
  Rebuild: (ledger) => () => ledger.rebuild("long"),
  Search: (_, session) => () => search(session),
  Export: (ledger) => () => drain(ledger.export("long")),
  "Export and import": (ledger, _, other) => () => other.import(ledger.export("long")),
  "All messages": (_, session) => () => drain(session.messages()),
  "First context": (_, session) => () => session.context("anthropic"),
  "Append of 10,000 events"(_, session) {
    const events = Array.from({ length: BATCH_EVENTS }, (_, at) => said(sourceText(at * 1000, 1000)));
    return () => session.append(events);
  },
  Erase: (ledger) => () => ledger.erase("long", 4),
  Delete: (ledger) => () => ledger.delete("long"),
};

serve({
  names: () => Object.keys(WORK),

  /** The session has no checkpoint and no projections, as after an import. */
  async build(folder, events) {
    const ledger = await openLedger(folder, { background: false });
    await (await ledger.session("other")).append([said("Hello.")]);
    const session = await ledger.session("long", { window: 200_000 });
    for (let step = 0; session.seq < events; step++) {
      const ids = Array.from({ length: CALLS_PER_STEP }, (_, index) => `call_${step}_${index}`);
      const content = ids.map((id) => ({ type: "call", id, name: "read_file", arguments: `{"path":"${id}"}` }));
      const asked = step % STEPS_PER_TURN === 0 ? [said(`Review part ${step}.`)] : [];
      const { events: receipts } = await session.append([...asked, { type: "model.responded", payload: { content } }]);
      const results = ids.map((_, index) => ({
        call: { eventId: receipts.at(-1).id, index },
        outcome: "ok",
        content: sourceText((session.seq + index) * 400, 400),
      }));
      await session.append(results.map((payload) => ({ type: "tool.finished", payload })));
    }
    await ledger.close();
  },

  /** How long the work takes, the longest that a read waited from when it was due, and the event loop's longest block. */
  async measure(folder, name) {
    const [ledger, second] = [await openLedger(folder), await openLedger(`${folder}-second`)];
    const other = await ledger.session("other");
    const read = () => drain(other.events({ from: 2 }));
    await read();
    const work = WORK[name](ledger, await ledger.session("long"), second);
    const worst = { waitMs: 0, blockMs: 0 };
    let running = true;
    const probe = (async () => {
      while (running) {
        const dueMs = performance.now() + 1;
        await sleep(1);
        worst.blockMs = Math.max(worst.blockMs, performance.now() - dueMs);
        await read();
        worst.waitMs = Math.max(worst.waitMs, performance.now() - dueMs);
      }
    })();
    const start = performance.now();
    await work();
    const ms = performance.now() - start;
    running = false;
    await probe;
    await Promise.all([ledger.close(), second.close()]);
    return { ms, ...worst };
  },
});
