import { type Dialect, isJsonObject, type JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "../json.ts";

const SERVER_HISTORY = [
  "previous_response_id",
  "conversation",
  "background",
  "thread",
  "cachedContent",
  "cached_content",
  "continuationToken",
];

/** Why a request cannot be fitted. */
export interface Unfittable {
  /** The field that is the cause. */
  field: string;
  /** Part of its history is on the provider's server. */
  serverHistory: boolean;
}

/** Finds why a well-formed request cannot be treated as asking for one answer to the history that it holds. */
export function unfittable(dialect: Dialect, body: JsonObject): Unfittable | undefined {
  const held =
    SERVER_HISTORY.find((name) => body[name]) ??
    (objectOf(body.resumption).type === "enabled" ? "resumption" : undefined) ??
    (dialect === "openai-responses" && objectsOf(body.input).some(isReference) ? "item_reference" : undefined);
  if (held) return { field: held, serverHistory: true };
  const config = objectOf(body.generationConfig ?? body.generation_config);
  const calling = objectOf(objectOf(body.toolConfig).functionCallingConfig);
  const causes = {
    n: Number(body.n) > 1,
    candidateCount: Number(config.candidateCount ?? config.candidate_count) > 1,
    streamFunctionCallArguments: calling.streamFunctionCallArguments,
  };
  const [field] = Object.entries(causes).find(([, applies]) => applies) ?? [];
  return field === undefined ? undefined : { field, serverHistory: false };
}

function isReference(item: JsonObject): boolean {
  return (
    isJsonObject(item) && (item.type === "item_reference" || (!item.type && !item.role && typeof item.id === "string"))
  );
}
