import { sha256 } from "@runledger/events";
import type { Forwarded } from "@runledger/requests";
import type { CallNames } from "@runledger/runtime";
import type { CallOptions, Generated } from "./spec.ts";

const MAX_REMEMBERED = 1024;

/**
 * The tool calls that one middleware has returned to the SDK in one session. A request may lack its turn's latest steps because the
 * run restarted, or because `prepareStep` dropped them. The ledger alone cannot tell which.
 */
export class GivenCalls {
  /** Each call's id, with the signal and the names of its run. */
  readonly #calls = new Map<string, { signal?: AbortSignal; run: string }>();
  readonly #asked = new Set<string>();
  /** The key of the last request, if its answer was replayed from the ledger. */
  #handedBack: string | undefined;

  /** The calls that this request may have dropped on purpose. None if it repeats a request, as a restarted run does. */
  droppable(params: CallOptions, names: CallNames): string[] {
    const key = keyOf(params);
    if (this.#asked.has(key) && key !== this.#handedBack) return [];
    const own = runOf(names);
    return [...this.#calls].flatMap(([id, { signal, run }]) => (signal?.aborted || run !== own ? [] : id));
  }

  answered(params: CallOptions, names: CallNames, { last }: Forwarded): void {
    const key = keyOf(params);
    // A replay is under way, so later steps are missing because they have not been replayed yet.
    if (last.recorded) this.#calls.clear();
    this.#handedBack = last.recorded ? key : undefined;
    this.#asked.add(key);
    for (const part of (last.response as Generated).content)
      if (part.type === "tool-call")
        this.#calls.set(part.toolCallId, { signal: params.abortSignal, run: runOf(names) });
    for (const all of [this.#asked, this.#calls])
      for (const oldest of all.keys()) if (all.size > MAX_REMEMBERED) all.delete(oldest);
  }

  /** The run has failed. The next request may restart it, so missing calls no longer count as dropped. */
  failed(): void {
    this.#calls.clear();
  }
}

/** These are the same at each step of a run, so a request with others is of another run. */
function runOf({ requestId, answerId, expectedSeq }: CallNames): string {
  return JSON.stringify([requestId, answerId, expectedSeq]);
}

/** Identifies a request by its length and system messages. The ledger compares the other messages itself. */
function keyOf({ prompt }: CallOptions): string {
  return sha256(
    JSON.stringify([prompt.length, prompt.flatMap(({ role, content }) => (role === "system" ? [content] : []))]),
  );
}
