import { idempotencyKeyOf } from "@runledger/engine";
import { type CallRef, callsOf, type EventOf, type RuntimeEvent, textOf, yielding } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { clip } from "./clip.ts";
import { known, lineOf } from "./events.ts";
import type { UnknownCall, UnknownCalls } from "./types.ts";

/** Names and arguments are left in the ledger until a page is asked for. */
type Tracked = Omit<UnknownCall, "name" | "arguments" | "argumentsLength" | "idempotencyKey"> & { repeats?: CallRef };

const PAGE_CALLS = 500;

/** The calls whose outcome is, or once was, unknown. The transcript forgets those that were settled or passed by. */
export class CallTracker {
  /** The calls of the last answer that have not started. */
  #waiting = new Map<string, Tracked>();
  readonly #doubtful = new Map<string, Tracked>();

  get size(): number {
    return this.#doubtful.size;
  }

  get unsettled(): number {
    return [...this.#doubtful.values()].filter(({ state }) => state !== "settled").length;
  }

  apply(event: RuntimeEvent): void {
    if (event.type === "model.responded" && event.payload.purpose !== "summary") this.#made(event);
    else if (event.type === "session.started") {
      // The parent may yet run the calls that were waiting when it was forked.
      for (const key of this.#waiting.keys()) this.#doubt(key);
      for (const call of this.#doubtful.values()) call.foreign = true;
    } else if (event.type === "tool.started") {
      const call = this.#doubt(idempotencyKeyOf(event.payload.call));
      if (call) Object.assign(call, { startedSeq: event.seq, repeats: event.payload.repeats ?? call.repeats });
    } else if (event.type === "tool.finished" && event.payload.call) {
      const { outcome } = event.payload;
      const key = idempotencyKeyOf(event.payload.call);
      const call = this.#doubt(key);
      if (!call || call.state === "settled") return;
      // A reused result ran nothing. Any doubt belongs to the original call.
      if (event.payload.reused) this.#doubtful.delete(key);
      else if (outcome === "unknown")
        Object.assign(call, { state: "unknown", unknownSeq: call.unknownSeq ?? event.seq });
      else if (call.state === "open" && !event.payload.settled) this.#doubtful.delete(key);
      else Object.assign(call, { state: "settled", settledSeq: event.seq, outcome });
    }
  }

  async page(log: SessionLog, offset: number): Promise<UnknownCalls> {
    const all = [...this.#doubtful.values()].sort((a, b) => a.seq - b.seq || a.index - b.index);
    const calls: UnknownCall[] = [];
    for await (const call of yielding(all.slice(offset, offset + PAGE_CALLS))) calls.push(await described(log, call));
    const end = offset + PAGE_CALLS;
    return { calls, total: all.length, unsettled: this.unsettled, nextOffset: end < all.length ? end : undefined };
  }

  #made({ id: eventId, seq, imported, payload }: EventOf<"model.responded">): void {
    const calls = callsOf(payload.content).map(
      (_, index): Tracked => ({ seq, eventId, index, state: "open", foreign: imported ?? false }),
    );
    this.#waiting = new Map(calls.map((call) => [idempotencyKeyOf(call), call]));
    // Transcripts record no starts, so an imported call may have run unless its answer was cut short.
    if (imported && payload.stopReason !== "aborted" && payload.stopReason !== "error")
      for (const key of this.#waiting.keys()) this.#doubt(key);
  }

  #doubt(key: string): Tracked | undefined {
    const call = this.#waiting.get(key);
    if (call) this.#doubtful.set(key, call);
    this.#waiting.delete(key);
    return this.#doubtful.get(key);
  }
}

async function described(log: SessionLog, { repeats, ...call }: Tracked): Promise<UnknownCall> {
  const answer = known(log, await log.event(call.seq));
  const isReadable = answer?.type === "model.responded" && !answer.erased;
  const part = isReadable ? callsOf(answer.payload.content)[call.index] : undefined;
  const { text, length } = clip(part?.arguments ?? "");
  const settled = call.settledSeq ? known(log, await log.event(call.settledSeq)) : undefined;
  const result = settled?.type === "tool.finished" ? settled : undefined;
  return {
    ...call,
    name: lineOf(part?.name ?? result?.payload.name ?? ""),
    arguments: text,
    argumentsLength: length,
    erased: answer?.erased,
    idempotencyKey: idempotencyKeyOf(repeats ?? call),
    settlement: result && { actor: result.actor, time: result.time, ...clip(textOf(result.payload.content)) },
  };
}
