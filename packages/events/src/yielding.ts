// SQLite's calls never wait, so long work would hold up every other session unless it let the event loop turn.
// A test that fakes the global timers would otherwise never see that work finish.
import { setImmediate } from "node:timers";

const SLICE_MS = 4;

/** When the work that began in this turn of the event loop is due to yield. All work shares it, so that loops nest. */
let dueMs: number | undefined;

/** Whether work should `await nextTurn()` before it goes on. It is cheap enough to ask for each event. */
export function shouldYield(): boolean {
  if (dueMs !== undefined) return performance.now() >= dueMs;
  dueMs = performance.now() + SLICE_MS;
  setImmediate(() => {
    dueMs = undefined;
  });
  return false;
}

export async function nextTurn(): Promise<void> {
  await new Promise((resolve) => setImmediate(resolve));
  // Start the slice now, so that the work before the next check counts towards it.
  shouldYield();
}

/** Passes items on, and yields between them when that is due. */
export async function* yielding<T>(items: AsyncIterable<T> | Iterable<T>): AsyncGenerator<T, void> {
  for await (const item of items) {
    yield item;
    if (shouldYield()) await nextTurn();
  }
}
