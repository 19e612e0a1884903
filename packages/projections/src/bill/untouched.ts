// Estimates the request that the caller would have sent without us. It starts from the real usage and takes back only
// what we changed, so where we changed nothing the two are equal.
import type { Usage } from "@runledger/events";
import { type CacheUse, callerChange, changesRead, hasExpired, isLargeShortfall, type Step } from "./cache.ts";
import { BYTES_PER_TOKEN, isCheckpoint, joined, type Removed } from "./changes.ts";

/** The run of prompts that the caller would have sent. */
export interface Untouched {
  /** The size of the last. */
  tokens: number;
  /** How it differs from ours. */
  removed: Removed[];
  /** The share of the prompt before that each of the last two read from the cache, where we had changed nothing. */
  hitShares: number[];
  /** New messages, by their size and by the provider's count. */
  growth: { bytes: number; tokens: number };
}

/** What the definition of Read adds to a prompt. */
const READ_TOOL_TOKENS = 90;
/** What a caller that compacts its own history is taken to keep of it, at most. */
const TAIL_TOKENS = 20_000;
const MAX_RANGES = 32;
const MIN_SAMPLE_BYTES = 1000;
/** No tokenizer counts this many times what we estimate, so a larger difference comes from an unsound usage. */
const MAX_ESTIMATE_ERROR = 3;

export function startUntouched(): Untouched {
  return { tokens: 0, removed: [], hitShares: [], growth: { bytes: 2000, tokens: 2000 / BYTES_PER_TOKEN } };
}

/** Moves on by one request. `cache` includes that request's usage. */
export function nextUntouched(
  untouched: Untouched,
  step: Step,
  cache: CacheUse,
  window: number,
): { usage: Required<Usage>; overflowed: boolean } {
  const { usage, readTool, marked, seq } = step.request;
  const previous = untouched.tokens;
  const ours = Math.max(1, usage.inputTokens - (readTool ? READ_TOOL_TOKENS : 0));
  const shortest = Math.min(ours, cache.shortestPrompt ?? ours);
  if (step.changes.ours) addRemoved(untouched, step, step.changes.ours, ours);
  else learnGrowth(untouched, step);

  let tokens = Math.max(shortest, ours + totalOf(untouched.removed));
  const overflowed = tokens > Math.max(window, ours);
  if (overflowed) {
    // The provider would have refused it, so the caller would have compacted. That is not charged for.
    tokens = ours > window ? ours : Math.min(ours, shortest + Math.floor(Math.min(TAIL_TOKENS, window / 4)));
    untouched.removed = [{ from: 1, to: seq, tokens: tokens - ours }];
  }
  untouched.tokens = tokens;
  const read = overflowed ? Math.min(usage.cacheReadTokens, shortest) : cacheRead(untouched, step, cache, previous);
  const none = { cacheReadTokens: 0, cacheWriteTokens: 0, cacheWrite1hTokens: 0 };
  return { usage: marked ? { ...usage, ...none, inputTokens: tokens } : withPrompt(usage, tokens, read), overflowed };
}

function totalOf(removed: readonly Removed[]): number {
  return removed.reduce((sum, { tokens }) => sum + tokens, 0);
}

/**
 * The provider counted the prompts before and after our change, so only the messages between them need an estimate.
 * If the caller changed something too, the counts cannot tell the two apart, and our events' own figures serve.
 */
function addRemoved(untouched: Untouched, step: Step, change: Removed, ours: number): void {
  const { growth, removed } = untouched;
  const { bytes, undone, edit } = step.changes;
  if (step.last && !callerChange(step)) {
    const measured = untouched.tokens + Math.round((bytes * growth.tokens) / growth.bytes) - ours - totalOf(removed);
    // No provider has counted what was cut from an oversized result, so the lower of the two estimates serves.
    const most = change.tokens > 0 ? change.tokens * (edit ? MAX_ESTIMATE_ERROR : 1) : Infinity;
    removed.push({ ...change, tokens: Math.min(measured, most) });
  } else if (undone) {
    // A caller's change reverts the checkpoints that it touches, and leaves the prunes.
    untouched.removed = [...removed.filter((each) => !isCheckpoint(each)), change];
  } else removed.push(change);
  const { length } = untouched.removed;
  const merged = undone && !callerChange(step) ? length : length - MAX_RANGES + 1;
  if (merged > 1) untouched.removed.unshift(untouched.removed.splice(0, merged).reduce(joined));
}

function learnGrowth({ growth }: Untouched, step: Step): void {
  const { request, last, changes } = step;
  if (!last || changes.bytes < MIN_SAMPLE_BYTES || callerChange(step)) return;
  const tokens = request.usage.inputTokens - last.usage.inputTokens;
  // Outside this range something else has changed, such as reasoning that the provider keeps or drops.
  if (tokens < changes.bytes / 8 || tokens > changes.bytes) return;
  growth.bytes += changes.bytes;
  growth.tokens += tokens;
}

/** How much the untouched prompt would have read from the cache, after one of `previous` tokens. */
function cacheRead(untouched: Untouched, step: Step, cache: CacheUse, previous: number): number {
  const { request, last, changes } = step;
  const { inputTokens, cacheReadTokens: read } = request.usage;
  if (!last) return read;
  if (changes.edit || changesRead(step)) {
    // The real hit tells nothing here. The cache would have served as it lately has, unless it was lost anyway.
    if (hasExpired(step, cache) || (callerChange(step)?.from ?? 1) < 1) return read;
    const share = untouched.hitShares.length > 0 ? Math.max(...untouched.hitShares) : Number(cache.isUsed);
    return Math.max(read, Math.round(previous * share));
  }
  // What we removed lies among the messages, so it would have been read as far as they were.
  const [sent, shared] = [last.usage.inputTokens, cache.shortestPrompt ?? 0];
  const isHit = read > 0 && !isLargeShortfall(read, Math.min(sent, inputTokens));
  const share = isHit ? 1 : Math.min(1, Math.max(0, read - shared) / Math.max(1, sent - shared));
  const difference = changes.ours ? previous - sent : untouched.tokens - inputTokens;
  const wouldRead = read + Math.round(difference * share);
  if (step.longPauseMs === undefined)
    untouched.hitShares = [...untouched.hitShares.slice(-1), Math.min(1, Math.max(0, wouldRead) / previous)];
  return wouldRead;
}

/** A usage with another prompt, whose uncached part is written to the cache if the real one's was. */
function withPrompt(usage: Required<Usage>, inputTokens: number, read: number): Required<Usage> {
  const cacheReadTokens = Math.max(0, Math.min(read, inputTokens));
  const fresh = inputTokens - cacheReadTokens;
  const plain = usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens;
  // Where most went in plain, the caller's markers stop short of the messages.
  const written = usage.cacheWriteTokens > plain ? fresh - plain : usage.cacheWriteTokens;
  const cacheWriteTokens = Math.max(0, Math.min(written, fresh));
  const cacheWrite1hTokens = Math.round((cacheWriteTokens * usage.cacheWrite1hTokens) / (usage.cacheWriteTokens || 1));
  return { ...usage, inputTokens, cacheReadTokens, cacheWriteTokens, cacheWrite1hTokens };
}
