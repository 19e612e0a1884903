import { ReadableStream } from "node:stream/web";
import { untilAborted } from "@runledger/engine";
import type { StreamProgress } from "@runledger/formats";

/**
 * How long to wait for a stream's end once its answer is whole. While usage may still follow, the wait is longer. After
 * that, a short wait lets the connection close cleanly, so that it can be reused.
 */
const GRACE_MS = { whole: 2000, closed: 200 };

/**
 * The items of a stream. Once `progress` says that the answer is whole, a connection that breaks or stays open ends
 * them as if it had closed.
 */
export async function* untilWhole<T>(
  items: AsyncIterable<T>,
  progress: () => StreamProgress,
  signal?: AbortSignal,
): AsyncGenerator<T, void> {
  const iterator = items[Symbol.asyncIterator]();
  let [lastSteps, waitedMs] = [0, 0];
  try {
    for (;;) {
      const { stage, steps } = progress();
      // Pings must not keep a finished stream alive.
      if (steps !== lastSteps) [lastSteps, waitedMs] = [steps, 0];
      if (stage !== "open" && waitedMs >= GRACE_MS[stage]) return;
      const startedMs = performance.now();
      const coming = untilAborted(iterator.next(), signal);
      const next = await (stage === "open" ? coming : within(GRACE_MS[stage] - waitedMs, coming));
      if (!next || next.done) return;
      waitedMs += performance.now() - startedMs;
      yield next.value;
    }
  } finally {
    // It is not awaited, because a stream that hangs would hang it too.
    iterator.return?.()?.catch(() => undefined);
  }
}

/** What `coming` gives, unless it fails or is late. */
function within<T>(timeoutMs: number, coming: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    // After a busy spell, timers run before the bytes that came in time are read.
    const timer = setTimeout(() => setImmediate(resolve, undefined), timeoutMs);
    void coming.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}

const READ_AHEAD_BYTES = 1024 * 1024;

/**
 * A body's chunks, read from now on. A connection that breaks takes with it whatever has not been read, which may be
 * the end of the answer. Unlike leaving a loop, `close` also works while a read is waiting.
 */
export function readAhead(body: AsyncIterable<Uint8Array>): { chunks: AsyncIterable<Uint8Array>; close(): void } {
  const source = (body instanceof ReadableStream ? body : ReadableStream.from(body)).getReader();
  let failure: { error: unknown } | undefined;
  const ahead = new ReadableStream<Uint8Array>(
    {
      async pull(controller): Promise<void> {
        const next = await source.read().catch((error: unknown) => {
          failure = { error };
        });
        if (next && !next.done) controller.enqueue(next.value);
        else controller.close();
      },
    },
    { highWaterMark: READ_AHEAD_BYTES, size: (chunk) => Math.max(1, chunk.length) },
  );
  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    yield* ahead;
    if (failure) throw failure.error;
  }
  return { chunks: chunks(), close: () => void source.cancel().catch(() => undefined) };
}
