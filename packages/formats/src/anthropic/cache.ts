import { isJsonObject, type JsonObject } from "@runledger/events";

/** How many blocks back from a marker the API looks for an earlier entry. */
const LOOK_BACK = 20;

const MARKABLE = new Set<unknown>(["text", "image", "document", "tool_use", "tool_result"]);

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
  for (const block of ordered.slice(0, ordered.findLastIndex(isLong) + 1)) {
    if (!isLong(block)) delete block.cache_control;
  }
}

/** Adds markers, the most useful first, in the room that the caller's own leave. */
export function placeCacheMarkers(body: unknown, max: number): void {
  if (!isJsonObject(body)) return;
  const turns = objects(body.messages).map((message) => objects(message.content));
  const isMarkable = (block: JsonObject): boolean => MARKABLE.has(block.type);
  // Roles alternate, so the request before this one ended two turns earlier.
  const earlierEnd = turns.at(-3)?.findLast(isMarkable);
  const added = turns.slice(-2).flat().length;
  const wanted = [
    body.cache_control ? undefined : turns.at(-1)?.findLast(isMarkable),
    objects(body.system).at(-1) ?? objects(body.tools).findLast((tool) => !tool.defer_loading),
    added >= LOOK_BACK ? earlierEnd : undefined,
  ];
  const ordered = [...blocksIn([body.tools, body.system, body.messages]), body];
  const room = max - ordered.filter((block) => block.cache_control).length;
  const lastLong = ordered.findLastIndex(isLong);
  const unmarked = wanted.filter((block) => block !== undefined).filter((block) => !block.cache_control);
  for (const block of unmarked.slice(0, Math.max(0, room))) {
    block.cache_control = { type: "ephemeral", ...(ordered.indexOf(block) < lastLong && { ttl: "1h" }) };
  }
}

function isLong(block: JsonObject): boolean {
  return isJsonObject(block.cache_control) && block.cache_control.ttl === "1h";
}

function objects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

function marked(value: unknown): JsonObject[] {
  return blocksIn(value).filter((block) => block.cache_control);
}

/** Every block, in the order in which they end. */
function blocksIn(value: unknown, found: JsonObject[] = []): JsonObject[] {
  if (Array.isArray(value)) {
    for (const each of value) blocksIn(each, found);
  } else if (isJsonObject(value)) {
    blocksIn(value.content, found);
    found.push(value);
  }
  return found;
}
