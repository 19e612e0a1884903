import { sha256 } from "@runledger/events";
import type { Forwarded } from "@runledger/requests";
import type { CallOptions, Generated } from "./spec.ts";

const MAX_REMEMBERED = 1024;

/**
 * The calls that one middleware has given the SDK. A request that lacks its turn's latest steps is either that of a run
 * which starts again, or one from which `prepareStep` has dropped them, and the ledger alone cannot tell which.
 */
export class GivenCalls {
  /** Each call's id, with the signal of its run. */
  readonly #calls = new Map<string, AbortSignal | undefined>();
  readonly #asked = new Set<string>();
  /** The request that was last answered, if that was from the ledger. */
  #handedBack: string | undefined;

  /** The calls that a request leaves out on purpose, if it lacks them. A run that starts again asks as it did before. */
  droppable(params: CallOptions): string[] {
    const key = keyOf(params);
    if (this.#asked.has(key) && key !== this.#handedBack) return [];
    return [...this.#calls].flatMap(([id, signal]) => (signal?.aborted ? [] : id));
  }

  answered(params: CallOptions, { last }: Forwarded): void {
    const key = keyOf(params);
    // The steps after this one are still to be handed back.
    if (last.recorded) this.#calls.clear();
    this.#handedBack = last.recorded ? key : undefined;
    this.#asked.add(key);
    for (const part of (last.response as Generated).content)
      if (part.type === "tool-call") this.#calls.set(part.toolCallId, params.abortSignal);
    for (const all of [this.#asked, this.#calls])
      for (const oldest of all.keys()) if (all.size > MAX_REMEMBERED) all.delete(oldest);
  }

  /** The run is over, and whatever comes next may be its start again. */
  failed(): void {
    this.#calls.clear();
  }
}

/** The ledger compares the other messages itself. */
function keyOf({ prompt }: CallOptions): string {
  return sha256(
    JSON.stringify([prompt.length, prompt.flatMap(({ role, content }) => (role === "system" ? [content] : []))]),
  );
}
