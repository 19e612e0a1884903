import { isJsonObject, type JsonObject } from "@runledger/events";
import { MAX_CACHE_MARKERS } from "../core/cache.ts";
import type { CallOptions } from "./spec.ts";

/**
 * Sets Anthropic's cache markers on a rendered request, in place. A caller moves its marker on at every step, so a
 * stored history holds stale ones, and lacks the newest where a wrapped tool recorded the result. Of too many, the
 * provider package would keep the oldest.
 */
export function markForCache(request: CallOptions, original: CallOptions): void {
  const system = request.prompt.filter(({ role }) => role === "system");
  const messages = request.prompt.slice(system.length);
  const fixed = markersIn([request.tools, system]);
  const moving = markersIn(messages);
  const room = MAX_CACHE_MARKERS - fixed.length;
  for (const options of moving.splice(0, moving.length - Math.max(0, room - 1))) {
    delete options.cacheControl;
    delete options.cache_control;
  }
  if (room < 1 || request.providerOptions?.anthropic?.cacheControl) return;

  const kept = [...fixed, ...moving];
  const all = [...kept, ...markersIn(original.prompt)];
  // A long-lived marker may not follow a short-lived one.
  const cacheControl = { type: "ephemeral", ...(all.length > 0 && all.every(isLong) && { ttl: "1h" }) };
  for (const message of [kept.length === 0 ? system.at(-1) : undefined, messages.at(-1)]) {
    if (!message) continue;
    const { providerOptions } = message;
    message.providerOptions = { ...providerOptions, anthropic: { cacheControl, ...providerOptions?.anthropic } };
  }
}

function isLong({ cacheControl, cache_control: marker = cacheControl }: JsonObject): boolean {
  return isJsonObject(marker) && marker.ttl === "1h";
}

/** Each `providerOptions.anthropic` that holds a marker, in the order of the prompt. */
function markersIn(holder: unknown): JsonObject[] {
  if (Array.isArray(holder)) return holder.flatMap(markersIn);
  if (!isJsonObject(holder)) return [];
  const inner = markersIn(holder.type === "content" ? holder.value : (holder.content ?? holder.output));
  const options = isJsonObject(holder.providerOptions) ? holder.providerOptions.anthropic : undefined;
  return isJsonObject(options) && (options.cacheControl || options.cache_control) ? [...inner, options] : inner;
}
