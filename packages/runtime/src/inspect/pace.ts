import { setImmediate } from "node:timers/promises";
import type { SessionLog } from "@runledger/ledger";
import type { Source } from "@runledger/projections";

const SLICE_MS = 10;

/** Passes items on, and lets other requests run now and then: SQLite's reads never wait, so nothing else would. */
export async function* paced<T>(items: AsyncIterable<T> | Iterable<T>): AsyncGenerator<T, void> {
  let dueMs = performance.now() + SLICE_MS;
  for await (const item of items) {
    yield item;
    if (performance.now() < dueMs) continue;
    await setImmediate();
    dueMs = performance.now() + SLICE_MS;
  }
}

export function pacedSource(log: SessionLog): Source {
  return {
    name: log.name,
    read: (options) => paced(log.read(options)),
    event: (seq) => log.event(seq),
    hashAt: (seq) => log.hashAt(seq),
    blob: (digest, seq) => log.blob(digest, seq),
  };
}
