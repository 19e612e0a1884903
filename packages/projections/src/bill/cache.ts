// Why a request missed the provider's cache.
import type { Usage } from "@runledger/events";
import type { CallerChange, MissCause } from "./account.ts";
import type { Changes } from "./changes.ts";
import type { BilledRequest } from "./requests.ts";

/** A request that was answered with a usage. */
export interface Metered extends BilledRequest {
  usage: Required<Usage>;
}

/** What a session's usages have shown of its provider's cache. */
export interface CacheUse {
  /** Some tokens have been read or written. */
  isUsed?: boolean;
  /** The provider reports writes, so it holds only what it has reported. */
  reportsWrites?: boolean;
  writesForAnHour?: boolean;
  /** The shortest prompt. No more than this can be shared with other sessions, which keep it warm. */
  shortestPrompt?: number;
  /** When a request last used the cache, with or without a usage. */
  usedAt?: number;
}

/** One request of a conversation, with what led from the one before to it. */
export interface Step {
  request: Metered;
  last?: Metered;
  changes: Changes;
  /** The pause before it, if that was longer than the cache lasts. */
  longPauseMs?: number;
}

const DEFAULT_LIFETIME_MS = 5 * 60_000;
const HOUR_MS = 60 * 60_000;
/** A provider caches in blocks and from a minimum size, so a smaller shortfall means nothing. */
const MIN_MISS_TOKENS = 2000;
const ALWAYS_LARGE_TOKENS = 10_000;

export function noteUse(cache: CacheUse, usage: Required<Usage>): void {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, cacheWrite1hTokens } = usage;
  cache.isUsed ||= cacheReadTokens + cacheWriteTokens > 0;
  cache.reportsWrites ||= cacheWriteTokens > 0;
  if (cacheWriteTokens > 0) cache.writesForAnHour = cacheWrite1hTokens === cacheWriteTokens;
  cache.shortestPrompt = Math.min(cache.shortestPrompt ?? inputTokens, inputTokens);
}

export function longPause(cache: CacheUse, time: number, lifetimeMs = DEFAULT_LIFETIME_MS): number | undefined {
  const pauseMs = time - (cache.usedAt ?? time);
  return pauseMs > Math.max(lifetimeMs, cache.writesForAnHour ? HOUR_MS : 0) ? pauseMs : undefined;
}

/** A cache often outlives its promised lifetime, which a read of more than the shared prefix shows. */
export function hasExpired({ request, longPauseMs }: Step, { shortestPrompt = 0 }: CacheUse): boolean {
  return longPauseMs !== undefined && request.usage.cacheReadTokens <= shortestPrompt;
}

export function isLargeShortfall(read: number, expected: number): boolean {
  return expected - read >= Math.max(MIN_MISS_TOKENS, Math.min(expected / 10, ALWAYS_LARGE_TOKENS));
}

/** The caller's change that reaches furthest back in the prompt. */
export function callerChange({ request, last, changes }: Step): Changes["caller"] {
  if (last?.model && request.model && last.model !== request.model) return { from: -2, why: { changed: "model" } };
  const [before, after] = [last?.params, request.params];
  const parameter =
    before && after && Object.keys({ ...before, ...after }).find((name) => before[name] !== after[name]);
  const why: CallerChange | undefined = parameter ? { changed: "parameter", parameter } : undefined;
  return why && (changes.caller?.from ?? 1) > 0 ? { from: 0, why } : changes.caller;
}

/** Whether we have added Read or taken it away. Tools come first in a prompt. */
export function changesRead({ request, last }: Step): boolean {
  return Boolean(request.params && last?.params && !request.readTool !== !last.readTool);
}

/** The step's miss, if it is a large one. `cache` is as the requests before it have shown it. */
export function missOf(step: Step, cache: CacheUse): (MissCause & { tokens: number }) | undefined {
  const { request, last } = step;
  if (!last) return undefined;
  const { inputTokens, cacheReadTokens } = request.usage;
  const held = cache.reportsWrites ? last.usage.cacheReadTokens + last.usage.cacheWriteTokens : last.usage.inputTokens;
  const expected = Math.min(held, inputTokens);
  if (!isLargeShortfall(cacheReadTokens, expected)) return undefined;
  const why = causeOf(step, cache);
  // A cache that has never been used may not exist, or a change in every request may keep it from working.
  return cache.isUsed || why.cause === "caller" ? { ...why, tokens: expected - cacheReadTokens } : undefined;
}

function causeOf(step: Step, cache: CacheUse): MissCause {
  const { request, changes, longPauseMs: pauseMs = 0 } = step;
  const caller = callerChange(step);
  if (caller?.why.changed !== "model" && hasExpired(step, cache)) return { cause: "expiry", pauseMs };
  if (caller && caller.from <= (changes.edit?.from ?? Infinity)) return { cause: "caller", ...caller.why };
  if (changes.edit) return changes.edit.why;
  if (changesRead(step)) return { cause: "edit", edit: "read-tool", seq: request.seq };
  return pauseMs > 0 ? { cause: "expiry", pauseMs } : { cause: "unknown" };
}
