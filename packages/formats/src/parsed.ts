import type {
  JsonObject,
  Native,
  NewContentPart,
  NewPart,
  Outcome,
  StopReason,
  ToolDefinition,
  Usage,
} from "@runledger/events";

/** One message of a provider's history. A provider message that holds several tool results gives one of these each. */
export type ParsedMessage =
  | { role: "user" | "system"; content: string | NewContentPart[]; native?: Native }
  | { role: "assistant"; content: string | NewPart[]; native?: Native }
  | {
      role: "tool";
      /** The provider's id of the call. Where there is none, results pair with calls by name and position. */
      callId?: string;
      name?: string;
      outcome: Outcome;
      content: string | NewContentPart[];
      native?: Native;
    };

export interface ParsedRequest {
  system?: string | NewContentPart[];
  tools?: ToolDefinition[];
  messages: ParsedMessage[];
  /** Every other field of the body, untouched. */
  params: JsonObject;
}

export interface ParsedResponse {
  content: NewPart[];
  usage?: Usage;
  stopReason: StopReason;
  model?: string;
  native?: Native;
}
