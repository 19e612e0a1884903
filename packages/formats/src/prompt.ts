import type { ContentPart, Json, Native, Origin, Outcome, Part, ToolDefinition } from "@runledger/events";

/**
 * What the model is to see, in no provider's terms. A renderer turns any such value into a valid request, so
 * nothing here needs to be well formed: text may be blank, ids illegal or reused, arguments cut off.
 */
export interface Prompt {
  system: readonly ContentPart[];
  tools: readonly ToolDefinition[];
  /** Compaction items of the target's own dialect. They are sent as they are, ahead of `messages`. */
  state?: readonly Json[];
  messages: readonly Message[];
}

export type Message = InputMessage | AssistantMessage;

export interface InputMessage {
  role: "user" | "system";
  content: readonly ContentPart[];
  /** Where the content can be read. A description of omitted media names it. */
  ref?: string;
  native?: Native;
}

/** A model's answer together with its results, so that a call and its result cannot come apart. */
export interface AssistantMessage {
  role: "assistant";
  content: readonly Part[];
  /** Exactly one for each call in `content`, in the same order. */
  results: readonly ToolResult[];
  origin?: Origin;
  /** A caller wrote it, so at the end of a history it is the start of the answer that is asked for. */
  written?: boolean;
  /** What precedes this message is no longer what the model saw when it wrote it. */
  prefixChanged?: boolean;
  /** The provider has refused its signed or encrypted state, so that is left out, with whatever depends on it. */
  opaqueRefused?: boolean;
  native?: Native;
}

export interface ToolResult {
  outcome: Outcome;
  content: readonly ContentPart[];
  /** Where the content can be read. A description of omitted media names it. */
  ref?: string;
  native?: Native;
}
