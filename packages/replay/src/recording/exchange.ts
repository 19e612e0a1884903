import type { SessionReader } from "@runledger/engine";
import type { Dialect, Json, JsonObject, Payload } from "@runledger/events";

/** One conversation of a recording: the session's own, or one of its threads. */
export interface RecordedThread {
  name: string;
  reader: SessionReader;
  exchanges: Exchange[];
  /** The last event before the messages of its first request. */
  startSeq: number;
  /** It had a history before the seq that the replay is `from`. */
  isUnderWay?: boolean;
  /** The settings at that point. */
  settings: Payload<"session.configured">;
  /** By seq, the gist of each answer that followed a round of Read. */
  afterRead: Map<number, Json>;
  /** The first event that is erased. Nothing from there on can be replayed. */
  erasedSeq?: number;
}

/** A call of a tool, as far as the ledger saw it. */
export interface RecordedCall {
  /** It ran through `runTool` from this time, until its result or its thread's next request. */
  startedAt?: number;
  endedAt?: number;
  /** What its tool got, where that was not what the model wrote. */
  input?: string;
  approval?: "requested" | "approved" | "denied";
  /** Its results until the next request, such as a timeout and then a late one. If it had none by then, its first. */
  resultSeqs: number[];
}

/** One call that the caller made, however many requests it took us. */
export interface Exchange {
  thread: RecordedThread;
  /** Its place in its thread, from 1, and the seq and time of its first event. */
  number: number;
  seq: number;
  time: number;
  kind: "fitted" | "unfitted" | "callModel";
  dialect: Dialect;
  /** Its first request. There is none if it could not be made to fit. */
  request?: Payload<"model.requested">;
  /** What makes its pieces out of those of the exchange before. */
  sent: Payload<"history.sent">[];
  /** For `callModel`: the prompt and tools, and the seqs of the caller's events since the last answer. */
  prompt: JsonObject;
  inputs: readonly number[];
  /** With both, the answer is the part of a stream that was shown before it failed. */
  answerSeq?: number;
  failureSeq?: number;
  calls: RecordedCall[];
  /** The last event that belongs to it: its outcome, or the last result of a tool that we ran for it. */
  endSeq: number;
  /**
   * The run need not make it: nobody waited for its answer, the client's own retry has replaced it, or it was made
   * inside a guarded tool.
   */
  isOptional: boolean;
  /** It comes after the seq at which the run is to go live. */
  isLive?: boolean;
}
