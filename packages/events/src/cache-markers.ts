// A cache marker says how far, and for how long, a provider is to cache a prompt. It stays among a block's own fields.
import { isJsonObject, type JsonObject } from "./json.ts";
import type { Dialect, Native, Part } from "./parts.ts";

/** Its name in Anthropic's API and at routers, in the AI SDK, and on Bedrock. */
export const CACHE_MARKER_KEYS: readonly string[] = ["cache_control", "cacheControl", "cachePoint"];

/** Where a block keeps inner blocks and what LangChain carries, last first. A tool's own data is in none of them. */
const INNER_KEYS = ["blocks", "block", "message", "function", "output", "content"];

/** The marker that reaches furthest among these blocks, or in this one. */
export function lastCacheMarker(blocks: unknown): JsonObject | undefined {
  if (isJsonObject(blocks)) return markerOf(blocks);
  for (const block of Array.isArray(blocks) ? blocks.toReversed() : []) {
    const marker = isJsonObject(block) && markerOf(block);
    if (marker) return marker;
  }
  return undefined;
}

function markerOf(block: JsonObject): JsonObject | undefined {
  for (const key of CACHE_MARKER_KEYS) if (isJsonObject(block[key])) return block[key];
  let marker = isJsonObject(block.providerOptions) ? lastCacheMarker(Object.values(block.providerOptions)) : undefined;
  if (block.type === "content") marker ??= lastCacheMarker(block.value);
  for (const key of INNER_KEYS) marker ??= lastCacheMarker(block[key]);
  return marker;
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
