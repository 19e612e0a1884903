import { findThread, type SessionWriter, threadPrefix } from "@runledger/engine";
import { hasCode, type Payload, quote, RunledgerError, sha256 } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { requestState } from "../state.ts";

const FOR_ID = "request-";

/** Forks `source` at its head, as the session `id`. */
export type Fork = (source: SessionLog, id: string, started: Payload<"session.started">) => Promise<SessionLog>;

/** The thread that a request opens under this id, so that a repeat finds it without a search. */
export function threadForId(requestId: string): string {
  return `${FOR_ID}${sha256(requestId).slice(0, 16)}`;
}

/** Starts and lists the threads of one session. */
export class Threads {
  /** The session's own conversation. */
  readonly root: SessionWriter;
  readonly #fork: Fork;
  readonly #prefix: string;

  constructor(root: SessionWriter, fork: Fork) {
    this.root = root;
    this.#fork = fork;
    this.#prefix = threadPrefix(root.log.name);
  }

  /** The thread with this name. If there is none, it is started, empty or as a fork of `source`. */
  async open(name: string, source?: SessionWriter): Promise<SessionWriter> {
    const { root } = this;
    const thread =
      (await findThread(root, name)) ?? (await this.#start(name, source)) ?? (await findThread(root, name));
    if (thread) return thread;
    throw new RunledgerError(
      "session_exists",
      `There is a session ${quote(this.#prefix + name)} that is no thread of this one. Choose another name for the thread.`,
    );
  }

  /** Starts a thread that no caller has named. */
  async openUnnamed(requestId: string | undefined, source: SessionWriter | undefined): Promise<SessionWriter> {
    if (requestId !== undefined) return this.open(threadForId(requestId), source);
    for (let number = (await this.#countNumbered()) + 1; ; number++) {
      const thread = await this.#start(String(number), source);
      if (thread) return thread;
    }
  }

  /** The threads that no caller has named: those that were used last, and then the newest. */
  async *unnamed(limit: number, withIds = false): AsyncGenerator<SessionWriter, void> {
    const { events, log } = this.root;
    const recent = [...requestState(log).recentThreads].reverse().filter((name) => /^(\d+|request-\w+)$/.test(name));
    const count = await this.#countNumbered();
    const newest = Array.from({ length: Math.min(count, limit) }, (_, at) => String(count - at));
    const names = new Set([...recent.slice(0, limit), ...newest]);
    yield* this.#named(names);
    if (!withIds) return;
    // Only a listing finds those that another process opened under a request's id, so they come last.
    const listed: string[] = [];
    for await (const { name } of events.list({ prefix: this.#prefix + FOR_ID }))
      listed.unshift(name.slice(this.#prefix.length));
    yield* this.#named(listed.slice(0, limit).filter((name) => !names.has(name)));
  }

  async *#named(names: Iterable<string>): AsyncGenerator<SessionWriter, void> {
    for (const name of names) {
      const thread = await findThread(this.root, name);
      if (thread) yield thread;
    }
  }

  /** Gives `undefined` if the name is taken. */
  async #start(name: string, source?: SessionWriter): Promise<SessionWriter | undefined> {
    const { root } = this;
    const id = this.#prefix + name;
    const started = { spawnedBy: { session: root.log.uid }, thread: name };
    // This throws if the session has been deleted. A thread of it would be in the way of the next session of its name.
    await root.log.head();
    try {
      return root.on(await (source ? this.#fork(source.log, id, started) : root.events.create(id, started)));
    } catch (error) {
      if (hasCode(error, "session_exists")) return undefined;
      throw error;
    }
  }

  /** Unnamed threads are numbered from 1, so a binary search counts them without a listing. */
  async #countNumbered(): Promise<number> {
    const exists = async (number: number): Promise<boolean> =>
      (await this.root.events.store.findSession({ name: this.#prefix + number })) !== undefined;
    let [low, high] = [0, 1];
    while (await exists(high)) [low, high] = [high, high * 2];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (await exists(middle)) low = middle;
      else high = middle;
    }
    return low;
  }
}
