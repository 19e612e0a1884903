import { setTimeout as sleep } from "node:timers/promises";

/** Settles as `work` does, or rejects at once when `signal` aborts, whether or not the work heeds it. */
export async function untilAborted<T>(work: T | PromiseLike<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  let onAbort = (): void => undefined;
  const aborted = new Promise<never>((_, reject) => {
    onAbort = () => reject(signal.reason);
    if (signal.aborted) onAbort();
    else signal.addEventListener("abort", onAbort, { once: true });
  });
  try {
    return await Promise.race([work, aborted]);
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}

/** Waits, or throws the signal's own reason. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** A signal that aborts with `signal`, or after `ms`. It does not keep the process alive. */
export function withTimeout(signal: AbortSignal | undefined, ms: number): AbortSignal {
  const timeout = AbortSignal.timeout(ms);
  // Node.js collects a timeout that only `any` refers to, unless it has a listener.
  timeout.addEventListener("abort", () => undefined);
  return signal ? AbortSignal.any([signal, timeout]) : timeout;
}
