import { describe, expect, it, onTestFinished } from "vitest";
import { batch, record, start } from "../contracts/records.ts";
import { connect, eventually, SHORT_DEADLINE, setUp } from "./support.ts";

function watch(store, { from, during = async () => {} } = {}) {
  const controller = new AbortController();
  const deliveries = [];
  const done = store.watch({
    from,
    pollMs: 5,
    signal: controller.signal,
    async deliver(changes, position) {
      deliveries.push({ changes, position });
      await during();
    },
  });
  const stop = () => controller.abort() ?? done;
  onTestFinished(() => stop().catch(() => {}));
  const heard = () => deliveries.flatMap(({ changes }) => changes);
  return { deliveries, done, stop, heard, hears: (change) => eventually(() => expect(heard()).toContainEqual(change)) };
}

const noise = (server, count) => {
  for (let at = 0; at < count; at++) server.log.put("another-application", "noise", {});
};
const commitOf = (position) => Number(position.split(":")[1]);

describe("watching a ledger in EventStoreDB", () => {
  it("gives no position ahead of an event that is still to be delivered, although checkpoints come early", async () => {
    const { server, store } = await setUp();
    const { uid } = await start(store);
    for (let round = 0; round < 8; round++) {
      await store.append(uid, batch(150));
      noise(server, 300);
    }
    // A watcher this slow has events waiting whenever a checkpoint arrives.
    const watcher = watch(store, { during: () => store.read(uid, { from: 1, to: 1200 }) });
    const places = server.log.all.filter(({ type }) => type === "record").map(({ position }) => position);
    await eventually(() => expect(commitOf(watcher.deliveries.at(-1).position)).toBeGreaterThan(places.at(-1)));
    let reached = 0;
    for (const { changes, position } of watcher.deliveries) {
      reached = changes[0]?.seq ?? reached;
      expect(reached).toBe(places.filter((place) => place <= commitOf(position)).length);
    }
  });

  it("holds the server back while the watcher is busy, and then hands over what waited in one delivery", async () => {
    const { server, store } = await setUp();
    const { uid } = await start(store);
    const wide = ({ seq }) => Array.from({ length: 500 }, (_, at) => record(seq + 1 + at, "custom", Buffer.alloc(900)));
    for (let round = 0; round < 6; round++) await store.append(uid, batch(0, { seal: wide }));
    let release = () => {};
    const busy = new Promise((resolve) => (release = resolve));
    onTestFinished(() => release());
    const watcher = watch(store, { during: () => busy });
    await eventually(() => expect(watcher.deliveries).toHaveLength(1));
    // Reading all of it over the same connection gives the subscription the time to do the same.
    for (let from = 1; from < 3000; from += 250) await store.read(uid, { from, to: from + 249 });
    const { sent } = [...server.subscriptions][0];
    release();
    expect(sent).toBeLessThan(2000);
    await watcher.hears({ uid, seq: 3001 });
    const [first, second] = watcher.heard();
    expect(second.seq - first.seq).toBeGreaterThan(100);
  });

  it.each([
    ["breaks", (server) => [...server.subscriptions][0].break()],
    ["goes silent", (server) => Object.assign([...server.subscriptions][0], { stuck: true })],
    ["loses its server", (server) => server.stop(0) ?? server.listen(0)],
  ])("goes on from where it was when the subscription %s", async (_, harm) => {
    const { server, store } = await setUp({ options: SHORT_DEADLINE });
    const [idle, busy] = [await start(store, "idle"), await start(store, "busy")];
    const watcher = watch(store);
    await watcher.hears({ uid: busy.uid, seq: 1 });
    await eventually(() => {
      expect(server.subscriptions.size).toBe(1);
      return harm(server);
    });
    await store.append(busy.uid, batch(1));
    await watcher.hears({ uid: busy.uid, seq: 2 });
    expect(watcher.heard().filter(({ uid, seq }) => uid === idle.uid && seq === 1)).toHaveLength(1);
    await watcher.stop();
    await eventually(() => expect(server.subscriptions.size).toBe(0));
  });

  it("fails on a server that stays silent, and stops at once when it is asked to or closed", async () => {
    const { server, store } = await setUp({ options: SHORT_DEADLINE });
    const patient = await connect(server.url("defaultDeadline=9999999"));
    server.fault = () => "silent";
    const [failing, stopped, closed] = [watch(store), watch(patient), watch(patient)];
    await expect(failing.done).rejects.toMatchObject({ code: "store_failed" });
    await stopped.stop();
    await patient.close();
    await expect(closed.done).rejects.toMatchObject({ code: "closed" });
  });

  it("starts over from a position of another ledger, or one that a restored backup has not reached", async () => {
    const { server, store } = await setUp();
    const { uid } = await start(store);
    const other = await connect(server.url("prefix=other"));
    const foreign = await start(other);
    const backup = server.log.all.length;
    await store.append(uid, batch(20));
    const [ours, theirs] = [watch(store), watch(other)];
    await Promise.all([ours.hears({ uid, seq: 21 }), theirs.hears({ uid: foreign.uid, seq: 1 })]);
    expect(ours.heard().filter((change) => change.uid !== uid)).toEqual([]);
    server.log.rollBack(backup);
    const last = ({ deliveries }) => deliveries.at(-1).position;
    for (const from of [last(theirs), last(ours), "nonsense"]) await watch(store, { from }).hears({ uid, seq: 1 });
  });
});
