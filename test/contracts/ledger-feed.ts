import { expect, it, onTestFinished, vi } from "vitest";
import { batch, refusal, refuse, start } from "./records.ts";

/** A running watch: the highest seq that it has heard of for each session, and its last position. */
function watching(store, { from, during = async () => {} } = {}) {
  const controller = new AbortController();
  const watcher = {
    heard: {},
    position: from,
    stop: () => controller.abort() ?? done,
    hears: (seqs) => vi.waitFor(() => expect(watcher.heard).toMatchObject(seqs), { timeout: 20_000, interval: 5 }),
  };
  const done = store.watch({
    from,
    pollMs: 5,
    signal: controller.signal,
    async deliver(changes, position) {
      await during();
      for (const { uid, seq } of changes) watcher.heard[uid] = Math.max(watcher.heard[uid] ?? 0, seq);
      watcher.position = position ?? watcher.position;
    },
  });
  onTestFinished(watcher.stop);
  return watcher;
}

/** What one reading of the changes tells, and its last position. */
async function readChanges(store, from, takeOver = async () => {}) {
  const read = { heard: {}, position: from };
  async function deliver(changes, position) {
    for (const { uid, seq } of changes) read.heard[uid] = seq;
    read.position = position ?? read.position;
  }
  await store.changes({ from, deliver, takeOver });
  return read;
}

/** What `LedgerStore.watch` and `LedgerStore.changes` must do. */
export function feedContract(setUp) {
  it("tells a watcher of what was appended before it came, and of what other connections append after", async () => {
    const { store, connect } = await setUp();
    const [a, b] = [await start(store, "a"), await start(store, "b")];
    await store.append(a.uid, batch(2));
    const watcher = watching(await connect());
    await watcher.hears({ [a.uid]: 3, [b.uid]: 1 });
    await store.append(b.uid, batch(3));
    await watcher.hears({ [a.uid]: 3, [b.uid]: 4 });
  });

  it("does not lose an append that comes while its session is being delivered", async () => {
    const { store, connect } = await setUp();
    const { uid } = await start(store);
    let appends = 5;
    const during = async () => appends-- > 0 && store.append(uid, batch(1));
    await watching(await connect(), { during }).hears({ [uid]: 6 });
  });

  it("tells each reader of every change, whichever watcher or reader has heard of it before", async () => {
    const { store, connect } = await setUp();
    const [idle, busy, gone] = [await start(store, "idle"), await start(store, "busy"), await start(store, "gone")];
    const first = await readChanges(store);
    expect(first.heard).toEqual({ [idle.uid]: 1, [busy.uid]: 1, [gone.uid]: 1 });
    await store.append(busy.uid, batch(2));
    await store.setName(gone.uid, undefined);
    const watcher = watching(await connect());
    await watcher.hears({ [busy.uid]: 3 });
    await watcher.stop();
    const changed = { [busy.uid]: 3, [gone.uid]: 0 };
    const idleToo = { ...changed, [idle.uid]: 1 };
    expect((await readChanges(await connect())).heard).toEqual(idleToo);
    expect((await readChanges(store, first.position)).heard).toEqual(first.position ? changed : idleToo);
  });

  it("delivers again what a watcher failed to take", async () => {
    const { store } = await setUp();
    const { uid } = await start(store);
    const deliver = async (changes) => changes.length > 0 && refuse();
    await expect(store.watch({ pollMs: 5, signal: new AbortController().signal, deliver })).rejects.toBe(refusal);
    await watching(store).hears({ [uid]: 1 });
  });

  it("tells the next watcher nothing of sessions that have been idle since", async () => {
    const { store } = await setUp();
    const [idle, busy] = [await start(store, "idle"), await start(store, "busy")];
    const first = watching(store);
    await first.hears({ [idle.uid]: 1, [busy.uid]: 1 });
    await first.stop();
    await store.append(busy.uid, batch(1));
    const second = watching(store, { from: first.position });
    await second.hears({ [busy.uid]: 2 });
    expect(second.heard[idle.uid]).toBeUndefined();
  });
}
