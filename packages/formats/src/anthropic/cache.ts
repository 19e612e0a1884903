import { isJsonObject, type JsonObject } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import { objectOf, objectsOf } from "../json.ts";

/** How many blocks back from a marker the API looks for an earlier entry. */
const LOOK_BACK = 20;

const MARKABLE = new Set<unknown>(["text", "image", "document", "tool_use", "tool_result"]);

/**
 * Limits a rendered body's cache markers and adds our own, in place. With `paused`, the last turn gains none, because
 * it must go back as it came.
 */
export function settleCacheMarkers(
  body: object,
  { maxCacheMarkers: max = 0, placeCacheMarkers: places, longCacheMarkers = false }: Capabilities,
  paused = false,
): void {
  const fields = objectOf(body);
  const turns = markableTurns(objectsOf(fields.messages), max);
  limitCacheMarkers(fields, max);
  if (places) placeCacheMarkers(fields, paused ? turns.slice(0, -1) : turns, max, longCacheMarkers);
}

/** The blocks of the turns that may gain a marker: the last three, and the newest `max` that the caller marked. */
function markableTurns(messages: JsonObject[], max: number): JsonObject[][] {
  const newestMarked = messages.filter((turn) => marked(turn).length > 0).slice(-max);
  return messages
    .filter(({ role }) => role !== "system")
    .filter((turn, at, spoken) => at >= spoken.length - 3 || newestMarked.includes(turn))
    .map((turn) => objectsOf(turn.content));
}

/**
 * Removes from a rendered body the cache markers that the API would refuse. A caller moves its marker on at every
 * step, so a stored history holds many: those on the tools and the system prompt stay, and then the newest.
 */
function limitCacheMarkers(body: JsonObject, max: number): void {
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

/** Adds markers, the most useful first, in the room that the caller's own leave. With `long` they last an hour. */
function placeCacheMarkers(body: JsonObject, turns: JsonObject[][], max: number, long: boolean): void {
  const isMarkable = (block: JsonObject): boolean => MARKABLE.has(block.type);
  // Roles alternate, so the request before this one ended two turns earlier.
  const earlierEnd = turns.at(-3)?.findLast(isMarkable);
  const added = turns.slice(-2).flat().length;
  const wanted = [
    body.cache_control ? undefined : turns.at(-1)?.findLast(isMarkable),
    objectsOf(body.system).at(-1) ?? objectsOf(body.tools).findLast((tool) => !tool.defer_loading),
    added >= LOOK_BACK ? earlierEnd : undefined,
  ];
  const ordered = [...blocksIn([body.tools, body.system, body.messages]), body];
  const room = max - ordered.filter((block) => block.cache_control).length;
  const firstShort = ordered.findIndex((block) => block.cache_control && !isLong(block));
  const longUntil = !long ? ordered.findLastIndex(isLong) : firstShort === -1 ? Infinity : firstShort;
  const bare = wanted.filter((block) => block !== undefined).filter((block) => !block.cache_control);
  for (const block of bare.slice(0, Math.max(0, room))) {
    block.cache_control = { type: "ephemeral", ...(ordered.indexOf(block) < longUntil && { ttl: "1h" }) };
  }
}

function isLong(block: JsonObject): boolean {
  return isJsonObject(block.cache_control) && block.cache_control.ttl === "1h";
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
