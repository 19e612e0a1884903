import type { JsonObject } from "@runledger/events";
import type { ModelMessage } from "ai";

/** A tool as data. `generateText` takes tools by name, each with its schema wrapped in `jsonSchema`. */
export type AiSdkTool = JsonObject & { type: string; name: string; description?: string; inputSchema?: JsonObject };

/** Options of `generateText`, as JSON. The model is an object of the caller's, so it is never among them. */
export interface AiSdkBody {
  system?: string;
  messages: ModelMessage[];
  tools?: AiSdkTool[];
}
