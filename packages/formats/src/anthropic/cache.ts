import { isJsonObject, type JsonObject } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import { deepCopy } from "../deep-copy.ts";
import { objectsOf } from "../json.ts";
import { kept } from "../render-cache.ts";

/** How many blocks back from a marker the API looks for an earlier entry. */
const LOOK_BACK = 20;

const MARKABLE = new Set<unknown>(["text", "image", "document", "tool_use", "tool_result"]);

/** A body whose lists are its own, though what they hold is shared with other requests. */
interface Draft {
  cache_control?: unknown;
  system?: unknown;
  tools?: object[];
  messages: { role: string; content?: string | object[] | null }[];
}

const unmarkedPieces = new WeakMap<object, object>();

/**
 * Limits and places a draft's markers. The few turns and tools that this can change are first replaced by copies.
 * With `paused`, the last turn gains none, because it must go back as it came.
 */
export function settleCacheMarkers(
  draft: Draft,
  { maxCacheMarkers: max = 0, placeCacheMarkers: places }: Capabilities,
  paused = false,
): void {
  const { messages, tools } = draft;
  const open: object[] = [];
  let markedTurns = 0;
  let spokenTurns = 0;
  for (let at = messages.length - 1, turn = messages[at]; turn; turn = messages[--at]) {
    const isMarked = holdsMarker(turn.content);
    const isRecent = turn.role !== "system" && spokenTurns++ < 3;
    if ((isMarked && markedTurns++ < max) || isRecent) {
      const copy = deepCopy(turn);
      messages[at] = copy;
      open.unshift(copy);
    } else if (isMarked) {
      // A joined turn is not kept, but its blocks are.
      messages[at] = kept.json.has(turn) ? unmarked(turn) : { ...turn, content: objectsOf(turn.content).map(unmarked) };
    }
  }
  const lastTool = draft.system ? undefined : objectsOf(tools).findLast((tool) => !tool.defer_loading);
  if (tools) draft.tools = tools.map((tool) => (tool === lastTool || holdsMarker(tool) ? deepCopy(tool) : tool));
  const changeable = { ...draft, messages: open };
  limitCacheMarkers(changeable, max);
  if (places) placeCacheMarkers(changeable, max, paused);
  // The body's own marker can be removed too.
  if (!("cache_control" in changeable) && "cache_control" in draft) delete draft.cache_control;
}

/** Whether `marked` could find anything here. It runs on every turn of every request, so it allocates nothing. */
function holdsMarker(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at++) if (holdsMarker(value[at])) return true;
    return false;
  }
  const { cache_control, content } = value as JsonObject;
  return Boolean(cache_control) || (typeof content === "object" && holdsMarker(content));
}

/** A turn or block whose markers are too old to stay. */
function unmarked<Piece extends object>(piece: Piece): Piece {
  if (!holdsMarker(piece)) return piece;
  const known = unmarkedPieces.get(piece);
  if (known) return known as Piece;
  const copy = deepCopy(piece);
  for (const block of marked(copy)) delete block.cache_control;
  if (kept.json.has(piece)) {
    unmarkedPieces.set(piece, copy);
    kept.addPieces([copy]);
  }
  return copy;
}

/**
 * Removes from a rendered body the cache markers that the API would refuse. A caller moves its marker on at every
 * step, so a stored history holds many: those on the tools and the system prompt stay, and then the newest.
 */
function limitCacheMarkers(body: unknown, max: number): void {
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
function placeCacheMarkers(body: unknown, max: number, paused: boolean): void {
  if (!isJsonObject(body)) return;
  const spoken = objectsOf(body.messages).filter(({ role }) => role !== "system");
  const turns = spoken.slice(0, paused ? -1 : undefined).map((message) => objectsOf(message.content));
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
  const lastLong = ordered.findLastIndex(isLong);
  const bare = wanted.filter((block) => block !== undefined).filter((block) => !block.cache_control);
  for (const block of bare.slice(0, Math.max(0, room))) {
    block.cache_control = { type: "ephemeral", ...(ordered.indexOf(block) < lastLong && { ttl: "1h" }) };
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
