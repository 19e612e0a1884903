// What a caller asks of the provider's prompt cache.
import { type Dialect, type Json, type JsonObject, lastCacheMarker } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import { fieldsUnder, objectOf } from "../json.ts";
import { historyKeyOf } from "../wire/layouts.ts";
import { CLAUDE, GEMINI, OPENAI } from "./families.ts";

/** How a request departs from its model's usual cache. */
export type CacheTerms = Pick<Capabilities, "cacheLifetimeMs" | "longCacheMarkers">;

/** The price of a write that is kept for an hour, as a multiple of the plain input price. */
export const LONG_CACHE_WRITE_PRICE = 2;

/** Assumed for a model whose cache is not known. */
export const DEFAULT_CACHE_LIFETIME_MS = 5 * 60_000;

const HOUR_MS = 3_600_000;

/** The terms that a marker sets. OpenAI's and Google's models have caches of their own, which no marker changes. */
export function termsOfMarker({ ttl }: { ttl?: Json }, model = ""): CacheTerms {
  if (ttl !== "1h" || OPENAI.test(model) || GEMINI.test(model)) return {};
  return { cacheLifetimeMs: HOUR_MS, longCacheMarkers: true };
}

/** The terms that a request's parameters set, if they set any. A marker among them covers the whole prompt. */
export function termsOfParams(params: JsonObject, model = ""): CacheTerms | undefined {
  const holders = [params, ...Object.values(fieldsUnder(params, "providerOptions")).map(objectOf)];
  const lifetimes = holders.flatMap((each) => [
    durationMs(each.prompt_cache_retention ?? each.promptCacheRetention),
    durationMs(objectOf(each.prompt_cache_options ?? each.promptCacheOptions).ttl),
  ]);
  const cacheLifetimeMs = Math.max(...lifetimes);
  if (cacheLifetimeMs > 0 && !CLAUDE.test(model)) return { cacheLifetimeMs };
  const marker = lastCacheMarker(params);
  return marker && termsOfMarker(marker, model);
}

/** The terms that a caller's whole request sets. Its last marker decides, since that one covers the history. */
export function termsOfBody(dialect: Dialect, body: JsonObject, model?: string): CacheTerms {
  const inPrompt = (): JsonObject | undefined =>
    lastCacheMarker(body[historyKeyOf(dialect, body)]) ?? lastCacheMarker(body.system) ?? lastCacheMarker(body.tools);
  return termsOfParams(body, model) ?? termsOfMarker(inPrompt() ?? {}, model);
}

/** Zero unless it is a duration such as `30m` or `24h`. */
function durationMs(value: Json | undefined): number {
  const [, amount = 0, unit] = /^(\d{1,4})([mh])$/.exec(typeof value === "string" ? value : "") ?? [];
  return Number(amount) * (unit === "h" ? HOUR_MS : 60_000);
}
