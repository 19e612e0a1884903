// SQLite's calls are synchronous, so long work must yield to the event loop or it stalls every other session.
// `setImmediate` is imported because the global one never fires in a test that fakes timers.
import { setImmediate } from "node:timers";

const SLICE_MS = 4;

/** When the current time slice ends. All work shares it, so nested loops yield together. */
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
