/** Anthropic refuses a request with more. */
export const MAX_CACHE_MARKERS = 4;
