import { type Evidence, numberIn } from "./evidence.ts";
import type { Verdict } from "./failure.ts";

const BILLING_CODES = /^(insufficient_quota|billing_\w+|usage_limit_reached)$/m;
const BILLING_WORDS =
  /requires more credits|insufficient (credits|balance)|credit balance is too low|prompt tokens limit exceeded|extra usage is required|reached your specified [\w ]{0,20}usage limits/i;
const DAILY = /(tokens|requests)[ -]per[ -]day|\((TPD|RPD)\)|daily (token |request )?(quota|limit)/i;
const RATE_CODES = /rate_?limit|^RESOURCE_EXHAUSTED$|throttling|too_?many_?requests/im;
const RATE_WORDS =
  /rate limit|too many requests|too many tokens, please wait|resource (has been )?exhausted|quota exceeded for|exceeded your current quota|tokens per min/i;
const COUNTS_REQUESTS =
  /requests per (min|sec)|\(RPM\)|concurrent (requests|connections)|too many requests, please wait|metric: \S*requests/i;

/** Recognises a spent balance or quota, which neither a short wait nor a smaller request cures. */
export function billing({ status, codes, text, quotas }: Evidence): Verdict | undefined {
  // OpenAI says this of a spent balance, and Google of a minute's quota.
  const spent =
    /exceeded your current quota/i.test(text) &&
    quotas.length === 0 &&
    !/RESOURCE_EXHAUSTED|quota exceeded for|retry in|gemini/i.test(codes + text);
  const noQuota =
    quotas.some(({ id, value }) => value === 0 || /PerDay/i.test(id)) ||
    (/quota/i.test(text) && /\blimit: 0\b/.test(text));
  const stops = status === 402 || BILLING_CODES.test(codes) || BILLING_WORDS.test(text) || DAILY.test(text);
  return stops || spent || noQuota ? { kind: "billing" } : undefined;
}

export function rateLimit({ status, codes, text, quotas }: Evidence): Verdict | undefined {
  if (status !== 429 && !RATE_CODES.test(codes) && !RATE_WORDS.test(text)) return undefined;
  // Some providers send a 429 when they are busy themselves.
  if (/overloaded/i.test(codes + text)) return { kind: "unavailable" };
  const quota = quotas.find(({ id }) => /(?<!Output)Tokens.*PerMinute/i.test(id));
  const countsTokens = quota !== undefined || /tokens per min|\(TPM\)|token_count/i.test(text);
  if (
    !countsTokens &&
    (COUNTS_REQUESTS.test(text) || /^requests$/m.test(codes) || quotas.some(({ id }) => /Requests/.test(id)))
  ) {
    return { kind: "throttled", perRequest: true };
  }
  // An allowance of output says nothing about how large a prompt may be.
  if (/output tokens per min/i.test(text)) return { kind: "throttled" };
  const limitTokens =
    quota && quota.value > 0
      ? quota.value
      : numberIn(text, /\bLimit:? #, (?:Used|Requested)/, /# (?:input )?tokens per min/, /token_count, limit: #/);
  const inputTokens = numberIn(text, /, Requested:? ~?#/);
  const neverFits =
    limitTokens !== undefined && inputTokens !== undefined
      ? inputTokens > limitTokens
      : /request too large/i.test(text);
  return { kind: neverFits ? "over-allowance" : "throttled", limitTokens, inputTokens };
}

const UNIT_MS = new Map([
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
]);

/** Reads "9.8s", "20ms", "1m30s" and "6 seconds". */
function durationMs(text: string | undefined): number | undefined {
  let total: number | undefined;
  for (const [, amount, unit = ""] of (text ?? "").matchAll(/ ?(\d+(?:\.\d+)?) ?(ms|milliseconds?|[hms][a-z]*)/gy)) {
    total = (total ?? 0) + Number(amount) * (/^(ms|milli)/.test(unit) ? 1 : (UNIT_MS.get(unit.charAt(0)) ?? 0));
  }
  return total;
}

function headerMs(value: string | undefined, unitMs: number): number | undefined {
  return value !== undefined && /^\d+(\.\d+)?$/.test(value.trim()) ? Number(value) * unitMs : undefined;
}

export function retryAfterMs({ facts, text }: Evidence, now: number): number | undefined {
  const after = facts.get("retry-after");
  const date = after !== undefined && /[a-z]{3}/i.test(after) ? Date.parse(after) : Number.NaN;
  const wait =
    headerMs(facts.get("retry-after-ms"), 1) ??
    headerMs(after, 1000) ??
    (Number.isNaN(date) ? undefined : Math.max(0, date - now)) ??
    durationMs(facts.get("retryDelay")) ??
    durationMs(/(?:try again|retry) (?:in|after) (\d.{0,40})/i.exec(text)?.[1]);
  return wait !== undefined && Number.isFinite(wait) ? Math.round(wait) : undefined;
}
