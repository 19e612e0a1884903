import { isJsonObject, type JsonObject } from "@runledger/events";

/**
 * Removes from a rendered body the cache markers that the API would refuse. A caller moves its marker on at every
 * step, so a stored history holds many: those on the tools and the system prompt stay, and then the newest.
 */
export function limitCacheMarkers(body: unknown, max: number): void {
  if (!isJsonObject(body)) return;
  const fixed = marked([body.tools, body.system]);
  const moving = marked(body.messages);
  const automatic = body.cache_control ? [body] : [];
  const ranked = [...fixed.toReversed(), ...moving.toReversed()];
  for (const block of ranked.slice(Math.max(0, max - automatic.length))) delete block.cache_control;

  // A short-lived marker may not come before a long-lived one.
  const ordered = [...fixed, ...moving, ...automatic];
  const isLong = (block: JsonObject): boolean => isJsonObject(block.cache_control) && block.cache_control.ttl === "1h";
  for (const block of ordered.slice(0, ordered.findLastIndex(isLong) + 1)) {
    if (!isLong(block)) delete block.cache_control;
  }
}

/** The blocks with a marker, in the order in which they end. */
function marked(value: unknown, found: JsonObject[] = []): JsonObject[] {
  if (Array.isArray(value)) {
    for (const each of value) marked(each, found);
  } else if (isJsonObject(value)) {
    marked(value.content, found);
    if (value.cache_control) found.push(value);
  }
  return found;
}
