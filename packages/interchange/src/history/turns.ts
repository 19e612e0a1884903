import type {
  ContentPart,
  JsonObject,
  Native,
  Origin,
  Outcome,
  Part,
  Payload,
  StopReason,
  Usage,
} from "@runledger/events";

export interface Recorded {
  seq: number;
  /** Its position in the order of seqs, which differs from its own where a caller inserted it. */
  place: number;
  time?: number;
  /** It came to a fork from its parent. */
  inherited?: boolean;
  /** The fields of the ATIF step or result that it was imported from, for which its event had no place. */
  atifFields?: JsonObject;
}

export interface Input extends Recorded {
  kind: "user" | "system";
  content: ContentPart[];
  injected?: boolean;
  native?: Native;
}

/** A tool's result. It is a turn of its own only if it has no call. */
export interface Result extends Recorded {
  kind: "result";
  content: ContentPart[];
  outcome: Outcome;
  name?: string;
  native?: Native;
  /** It is our own words on why there is no result. */
  isNotice: boolean;
}

/** A model's answer, with the results of its calls however late they came. */
export interface Answer extends Recorded {
  kind: "answer";
  content: Part[];
  /** One for each call in `content`. `index` is the one that the call had when it was recorded. */
  calls: { index: number; result?: Result; isRead: boolean; isResultRemoved?: boolean }[];
  origin?: Origin;
  usage?: Usage;
  stopReason?: StopReason;
  native?: Native;
}

/** The system prompt from here on. */
export interface Prompt extends Recorded {
  kind: "prompt";
  content: ContentPart[];
}

export interface Checkpoint extends Recorded, Pick<Payload<"context.compacted">, "summary" | "state"> {
  kind: "checkpoint";
  /** The places that the summary stands for, and the seqs among them that stay in the context. */
  covers: [from: number, to: number];
  keep: number[];
}

/** A request that was paid for, and whose answer is no part of the conversation. */
export interface OtherRequest extends Recorded {
  kind: "request";
  purpose: "summary" | "discarded";
  origin?: Origin;
  usage?: Usage;
}

export type Turn = Input | Result | Answer | Prompt | Checkpoint | OtherRequest;
