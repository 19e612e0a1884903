import { type Listing, listingsOf, ownListing } from "./listings.ts";

type Rows = readonly (readonly [model: RegExp, tokens: number | undefined])[];

/** Where the package is wrong. The first row that matches applies. */
const CORRECTIONS: Rows = [
  // These variants have far smaller windows than their families, whose windows the package gives some of them.
  [/(gpt|gemini)-.*(realtime|transcribe|tts|live|image|embed|spark|turbo-instruct)/, undefined],
  [/gpt-[56][\d.-]*-chat/, 128_000],
  // OpenRouter serves V3 under this name, and LiteLLM means DeepSeek's alias of V4 by it.
  [/deepseek\/deepseek-(chat|reasoner)$/, 128_000],
];

/** For names that the package lacks or has no window for, such as a new version, a fine-tune or a deployment. */
const FAMILIES: Rows = [
  [/claude-(opus|sonnet|haiku|fable)-5/, 1_000_000],
  [/claude-([34]|(opus|sonnet|haiku)-4|mythos-5)/, 200_000],
  [/gpt-[56]/, 272_000],
  [/gpt-4\.1/, 1_000_000],
  [/gpt-4o/, 128_000],
  [/gpt-3\.5-turbo/, 16_385],
  [/gemini-(1\.5|2\.[05]|[34](\.\d)?)-(flash|pro|argon)/, 1_000_000],
  [/grok-4/, 256_000],
];

/** These take this much less input than their window, however little output is asked for. */
const OUTPUT_ROOM = { models: /gpt-[5-9]/, fromWindow: 400_000, tokens: 128_000 };
/** Open models are served by many, so the entry under the maker's name does not tell the size. */
const OPEN_WEIGHTS = /gpt-oss|gemma|deepseek-(r1|v3|chat-v3)/;

/** The input window of a well-known model, under its own name or a router's or cloud's name for it. */
export function windowOf(model: string): number | undefined {
  const name = model.toLowerCase();
  const rowIn = (rows: Rows): Rows[number] | undefined => rows.find(([pattern]) => pattern.test(name));
  const correction = rowIn(CORRECTIONS);
  if (correction) return correction[1];
  const window =
    (OPEN_WEIGHTS.test(name) ? safeWindow(listingsOf(model).all) : undefined) ??
    ownListing(model)?.model.context_window ??
    rowIn(FAMILIES)?.[1] ??
    safeWindow(listingsOf(model).all) ??
    safeWindow(listingsOf(model).sized);
  const hasRoom = window !== undefined && window >= OUTPUT_ROOM.fromWindow && OUTPUT_ROOM.models.test(name);
  return hasRoom ? window - OUTPUT_ROOM.tokens : window;
}

/**
 * The smallest size at which a model is served. A host with under half the median is passed over: its users recover
 * from one refusal, whereas everyone else would lose most of the window for good.
 */
function safeWindow(listings: readonly Listing[]): number | undefined {
  const sizes = listings.flatMap(({ model }) => model.context_window ?? []).sort((a, b) => a - b);
  const median = sizes[(sizes.length - 1) >> 1] ?? 0;
  return sizes.find((size) => size >= median / 2);
}
