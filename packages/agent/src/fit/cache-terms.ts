import { type JsonObject, lastStoredMarker, type PolicySettings, partsOf } from "@runledger/events";
import {
  type CacheTerms,
  DEFAULT_CACHE_LIFETIME_MS,
  termsOfBody,
  termsOfMarker,
  termsOfParams,
} from "@runledger/formats";
import type { Transcript } from "@runledger/projections";
import { modelOf, type Target, type TargetOptions } from "./target.ts";

export interface CacheOptions extends TargetOptions {
  /** Set when the plan is for a request that is about to be made, with its body if a caller composed it. */
  request?: { body?: JsonObject };
}

/** The target with the cache that its caller asks for. A plan that is for no request takes that of the last one. */
export function withCacheTerms(
  target: Target,
  transcript: Transcript,
  options: CacheOptions,
  policy: PolicySettings,
): Target {
  const capabilities = { ...target.capabilities, ...askedTerms(target, transcript, options) };
  const cacheLifetimeMs = policy.cacheLifetimeMs ?? capabilities.cacheLifetimeMs ?? DEFAULT_CACHE_LIFETIME_MS;
  return { ...target, capabilities: { ...capabilities, cacheLifetimeMs } };
}

function askedTerms(target: Target, { view, activity }: Transcript, { request, params }: CacheOptions): CacheTerms {
  const { dialect, capabilities } = target;
  const model = modelOf(target.params);
  if (request?.body) return termsOfBody(dialect, request.body, model);
  const inParams = termsOfParams(target.params, model);
  if (inParams) return inParams;
  const { lastCache: last, historyMarker } = activity;
  if (!request && last?.api === dialect && (modelOf(params) ?? last.model) === last.model) return last.terms;
  const { tools = [], system = [] } = view.config;
  // Where we mark the end of the history ourselves, a marker on the system prompt does not cover it.
  const inPrompt = capabilities.placeCacheMarkers ? undefined : lastStoredMarker([...tools, ...partsOf(system)]);
  const marker = [historyMarker, inPrompt].find((each) => each?.dialect === dialect);
  const isSent = dialect !== "openai-chat" || Boolean(capabilities.maxCacheMarkers);
  return marker && isSent ? termsOfMarker(marker, model) : {};
}

/** Whether only this call's `params` tell of its cache, so that no other process could know it. */
export function hasUnrecordedTerms({ target, activity }: Transcript & { target: Target }): boolean {
  const last = activity.lastCache?.terms;
  if (!last) return termsOfParams(target.params, modelOf(target.params))?.cacheLifetimeMs !== undefined;
  const { cacheLifetimeMs, longCacheMarkers } = target.capabilities;
  return last.cacheLifetimeMs !== cacheLifetimeMs || last.longCacheMarkers !== longCacheMarkers;
}
