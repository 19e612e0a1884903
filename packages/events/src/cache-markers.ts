// A cache marker says how far, and for how long, a provider is to cache a prompt. It stays among a block's own fields.
import { isJsonObject, type JsonObject } from "./json.ts";
import type { Dialect, Native, Part } from "./parts.ts";

/** Its name in Anthropic's API and at routers, in the AI SDK, and on Bedrock. */
export const CACHE_MARKER_KEYS: readonly string[] = ["cache_control", "cacheControl", "cachePoint"];

/** Where a block keeps its inner blocks, its options and what LangChain carries. A tool's own data is in none of them. */
const INNER_KEYS = ["content", "output", "function", "message", "block", "blocks"];

/** The marker that reaches furthest among these blocks, or in this one. */
export function lastCacheMarker(blocks: unknown): JsonObject | undefined {
  for (const block of Array.isArray(blocks) ? blocks.toReversed() : [blocks]) {
    if (!isJsonObject(block)) continue;
    const options = isJsonObject(block.providerOptions) ? Object.values(block.providerOptions) : [];
    const marker =
      CACHE_MARKER_KEYS.map((key) => block[key]).find(isJsonObject) ??
      lastCacheMarker(options) ??
      lastCacheMarker([...INNER_KEYS.map((key) => block[key]), block.type === "content" && block.value].flat());
    if (marker) return marker;
  }
  return undefined;
}

/** A stored marker. It goes out only in its own dialect. */
export interface StoredMarker {
  dialect: Dialect;
  ttl?: string;
}

type Holder = Part | { type?: "function"; native?: Native } | { type: "opaque"; dialect: Dialect; data: JsonObject };

/** The last marker among stored parts, tools or messages. */
export function lastStoredMarker(holders: readonly Holder[]): StoredMarker | undefined {
  for (const holder of holders.toReversed()) {
    const own = holder.type === "opaque" ? { dialect: holder.dialect, fields: holder.data } : holder.native;
    const marker = own && lastCacheMarker(own.fields);
    if (marker) return { dialect: own.dialect, ttl: typeof marker.ttl === "string" ? marker.ttl : undefined };
  }
  return undefined;
}
