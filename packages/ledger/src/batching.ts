// A test that fakes the global timers would otherwise never see an append finish.
import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { Lock } from "@runledger/events";

/** A batch that takes longer than this no longer holds up the next. */
const MAX_WAIT_MS = 20;

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Groups calls into one round trip or commit: those of one tick, and those that come while a batch is under way. `send`
 * returns a result for each item, in order. `share` is the fraction of a batch that an item fills, so an item of 1 or
 * more goes alone. With `inOrder`, no batch overtakes a slow one.
 */
export function batching<Item, Result>(
  send: (items: Item[]) => Promise<Result[]>,
  share: (item: Item) => number,
  { inOrder = false } = {},
): (item: Item) => Promise<Result> {
  const lock = inOrder ? new Lock() : undefined;
  let waiting: Waiting<Item, Result>[] = [];
  let [taken, underWay] = [0, 0];
  let timer: NodeJS.Timeout | undefined;

  async function flush(): Promise<void> {
    clearTimeout(timer);
    const batch = waiting;
    waiting = [];
    taken = 0;
    if (batch.length === 0) return;
    underWay++;
    try {
      const items = batch.map(({ item }) => item);
      const results = await (lock ? lock.run(() => send(items)) : send(items));
      for (let at = 0; at < batch.length; at++) batch[at]?.resolve(results[at] as Result);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    underWay--;
    if (waiting.length > 0) setImmediate(flush);
  }

  return (item) =>
    new Promise((resolve, reject) => {
      const part = share(item);
      if (taken + part > 1) void flush();
      taken += part;
      if (waiting.push({ item, resolve, reject }) > 1) return;
      if (underWay === 0) setImmediate(flush);
      else if (!inOrder) timer = setTimeout(flush, MAX_WAIT_MS);
    });
}
