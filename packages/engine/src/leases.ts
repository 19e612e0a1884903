import { readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { hasCode, newId, quote, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { LeaseStore } from "@runledger/projections";

interface Held {
  calls: number;
  heartbeat: NodeJS.Timeout;
  confirmedAt: number;
}

/**
 * Keeps a second process from starting a model or tool call in a session that one is already driving. A lease only
 * spares wasted work: what stops a call from being dispatched or answered twice is the check at each append.
 */
export class Leases {
  readonly #store: LeaseStore;
  readonly #now: () => number;
  readonly #lifetimeMs: number;
  readonly #holder = `${newId(Date.now())} ${process.pid} ${processSpace()}`;
  readonly #held = new Map<string, Held>();

  constructor(store: LeaseStore, now: () => number, lifetimeMs: number) {
    this.#store = store;
    this.#now = now;
    this.#lifetimeMs = lifetimeMs;
  }

  /** Runs `work` under the session's lease. Calls of this process share it. */
  async during<T>(log: SessionLog, work: () => Promise<T>): Promise<T> {
    const held = this.#held.get(log.uid) ?? { calls: 0, heartbeat: this.#heartbeat(log), confirmedAt: -Infinity };
    this.#held.set(log.uid, held);
    held.calls++;
    try {
      await this.confirm(log);
      return await work();
    } finally {
      if (--held.calls === 0) await this.#release(log.uid);
    }
  }

  /** Takes or renews the lease. It throws `session_busy` if another live process has it. */
  async confirm(log: SessionLog): Promise<void> {
    const held = this.#held.get(log.uid);
    const now = this.#now();
    // Nobody can have taken a lease that is still so fresh.
    if (held && Math.abs(now - held.confirmedAt) < this.#lifetimeMs / 10) return;
    let holder = await this.#claim(log.uid);
    if (holder !== this.#holder && hasExited(holder)) holder = await this.#claim(log.uid, holder);
    if (holder === this.#holder && held) held.confirmedAt = now;
    if (holder === this.#holder) return;
    throw new RunledgerError(
      "session_busy",
      `Session ${quote(log.name)} is being driven by process ${holder.split(" ")[1]}. Try again when its call has ended, ` +
        "or, if it has stalled, when its lease has run out.",
    );
  }

  async close(): Promise<void> {
    for (const uid of [...this.#held.keys()]) await this.#release(uid);
  }

  async #claim(uid: string, replacing?: string): Promise<string> {
    const now = this.#now();
    try {
      return await this.#store.claim(uid, { holder: this.#holder, now, until: now + this.#lifetimeMs, replacing });
    } catch (error) {
      // Leases are kept with the projections, whose failure must not stop an agent.
      if (hasCode(error, "store_failed") || hasCode(error, "projection_damaged")) return this.#holder;
      throw error;
    }
  }

  #heartbeat(log: SessionLog): NodeJS.Timeout {
    // A renewal that fails is found out by the next `confirm`.
    return setInterval(() => this.#claim(log.uid).catch(() => undefined), this.#lifetimeMs / 3).unref();
  }

  async #release(uid: string): Promise<void> {
    clearInterval(this.#held.get(uid)?.heartbeat);
    // A lease that cannot be released runs out.
    if (this.#held.delete(uid)) await this.#store.release(uid, this.#holder).catch(() => undefined);
  }
}

/** Identifies this host and PID namespace. Containers on one host may share its name, but cannot see each other's processes. */
function processSpace(): string {
  try {
    return `${hostname()} ${readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return hostname();
  }
}

/** A restart after a crash need not wait for the dead process's lease to run out. */
function hasExited(holder: string): boolean {
  const [, pid, ...space] = holder.split(" ");
  if (space.join(" ") !== processSpace() || !(Number(pid) > 0)) return false;
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return error instanceof Error && "code" in error && error.code === "ESRCH";
  }
}
