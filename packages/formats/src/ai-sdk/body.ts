import type { JsonObject } from "@runledger/events";
import type { ModelMessage, SystemModelMessage } from "ai";

/** A tool as data. `generateText` takes tools by name, each with its schema wrapped in `jsonSchema`. */
export type AiSdkTool = JsonObject & { type: string; name: string; description?: string; inputSchema?: JsonObject };

/** Options of `generateText`, as JSON. The model is an object of the caller's, so it is never among them. */
export interface AiSdkBody {
  /** Messages, where the prompt was given as several or with provider options. */
  system?: string | SystemModelMessage[];
  messages: ModelMessage[];
  tools?: AiSdkTool[];
}
