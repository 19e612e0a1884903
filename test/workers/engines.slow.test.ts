import { expect, it } from "vitest";
import { say } from "../support/harness.ts";
import { BUILT_IN, counter, idle, onEachEngine, runtimeAt, work } from "./support.ts";

onEachEngine("a worker", (fresh) => {
  it("builds a new version beside the old, which is read meanwhile and removed once no worker runs it", async () => {
    const location = await fresh();
    const [old, next] = [
      await runtimeAt(location, { projectors: [counter(1)] }),
      await runtimeAt(location, { projectors: [counter(2)] }),
    ];
    const session = await old.ledger.session("s");
    await say(session, "one");
    const options = { projectors: ["counter"], leaseMs: 1000 };
    const oldWorker = work(old.ledger, options);
    await old.projected(session, "counter 1");
    await idle(old.ledger);

    const nextWorker = work(next.ledger, options);
    await old.projected(session, "counter 1", "counter 2");
    await say(session, "two");
    await old.projected(session, "counter 1", "counter 2");
    expect(await session.projection(counter(1)).get("last")).toBe(2);
    expect(await (await next.ledger.session("s")).projection(counter(2)).get("last")).toBe(4);

    await Promise.all([oldWorker.stop(), nextWorker.stop()]);
    await work(next.ledger, { ...options, retireAfterMs: 1 }).logged("retired", { projector: "counter", version: 1 });
    expect(await old.cursors(session)).toEqual({ "counter 2": session.seq });
    expect(await next.ledger.backlog()).toMatchObject([{ version: 2 }]);
    expect(await session.projection(counter(1)).get("last")).toBe(2);
  });

  it("rebuilds a projection of its own that another process's rebuild has dropped", async () => {
    const location = await fresh();
    const { ledger, projected } = await runtimeAt(location, { projectors: [counter(1)] });
    const session = await ledger.session("s");
    await say(session, "one");
    const worker = work(ledger);
    await projected(session, "counter 1");
    await worker.stop();
    const operator = await runtimeAt(location);
    await operator.ledger.rebuild("s");
    expect(Object.keys(await operator.cursors(session)).sort()).toEqual(BUILT_IN.toSorted());
    work(ledger);
    await projected(session, "counter 1");
  });

  it("ends the jobs of a session that is retired or missing", async () => {
    const { ledger, stores, cursors } = await runtimeAt(await fresh());
    const session = await ledger.session("s");
    await stores.ledger.setName(session.uid, undefined);
    const worker = work(ledger);
    await worker.logged("started");
    await stores.work.announce([session.uid, "01ARZ3NDEKTSV4RRFFQ69G5FAV"]);
    await idle(ledger);
    expect(worker.entries.filter(({ level }) => level === "warning")).toEqual([]);
    expect(await cursors(session)).toEqual({});
  });
});
