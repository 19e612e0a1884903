import { count, type Dialect } from "@runledger/events";
import * as z from "zod";

/** What a model accepts. It is plain data, recorded with each request so that the request can be rendered again. */
export const capabilities = z.strictObject({
  /** The context window in tokens, where it is known. */
  window: z.int().positive().optional(),
  maxRequestBytes: z.int().positive(),
  maxImages: count,
  /** Of one image, before base64. */
  maxImageBytes: count.optional(),
  maxImageSide: count.optional(),
  /** A request with more than `count` images may hold none larger than `maxSide`. */
  manyImages: z.strictObject({ count, maxSide: count }).optional(),
  mediaTypes: z.array(z.string()),
  maxCallIdLength: z.int().min(16).optional(),
  maxToolNameLength: z.int().min(16),
  /** Of one call's arguments and of one text, in UTF-16 units. A longer field is replaced by words. */
  maxArgumentLength: z.int().min(256).optional(),
  maxTextLength: z.int().min(256).optional(),
  maxCacheMarkers: count.optional(),
  /** How long the provider's prompt cache outlasts its last use, by default. */
  cacheLifetimeMs: count.optional(),
  /** Parameters that the model refuses, as dotted paths. They are left out of the body. */
  unsupportedParams: z.array(z.string()).optional(),
  /** Parameters that the model knows by another name. */
  renamedParams: z.record(z.string(), z.string()).optional(),
  /** Whether the model checks that each step of calls carries a thought signature. */
  signedCalls: z.boolean().optional(),
  /** Which of the model's own reasoning goes back to it. `bound` reasoning is void once its prefix has changed. */
  reasoning: z.enum(["all", "bound", "none"]),
});
export type Capabilities = z.infer<typeof capabilities>;

/** A dialect's limits, and where models depart from them. Every row that matches applies, in order. */
interface CapabilityTable {
  base: Capabilities;
  models: readonly (readonly [model: RegExp, differences: Partial<Capabilities>])[];
}

const IMAGES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

const ANTHROPIC: CapabilityTable = {
  base: {
    maxRequestBytes: 32_000_000,
    maxImages: 100,
    // The limit of 5 MB counts the base64.
    maxImageBytes: (5 * 1024 * 1024 * 3) / 4,
    maxImageSide: 8000,
    manyImages: { count: 20, maxSide: 2000 },
    mediaTypes: [...IMAGES, "application/pdf"],
    maxToolNameLength: 128,
    maxCacheMarkers: 4,
    // For a model that is not listed, lost thinking costs less than a refused request.
    reasoning: "bound",
  },
  models: [
    [/claude-(3|(opus|sonnet|haiku)-4)/, { window: 200_000, reasoning: "all" }],
    [/claude-(opus|sonnet|haiku|fable|mythos)-5(?![-.]\d(?!\d))/, { reasoning: "all" }],
  ],
};

const OPENAI_CHAT: CapabilityTable = {
  base: {
    // The lower of the limits that have been published.
    maxRequestBytes: 50_000_000,
    maxImages: 500,
    mediaTypes: [...IMAGES, "application/pdf", "audio/wav", "audio/mpeg"],
    maxCallIdLength: 40,
    maxToolNameLength: 64,
    reasoning: "all",
  },
  models: [
    [/(^|\/)(gpt-|o\d)(?!oss)/, { reasoning: "none" }],
    [/(^|\/)(gpt-[45]|o\d)(?!.*audio)/, { mediaTypes: [...IMAGES, "application/pdf"] }],
    [/(^|\/)gpt-4o/, { window: 128_000 }],
  ],
};

export const CAPABILITY_TABLES: Partial<Record<Dialect, CapabilityTable>> = {
  anthropic: ANTHROPIC,
  "openai-chat": OPENAI_CHAT,
};

export function resolveCapabilities(table: CapabilityTable, model = ""): Capabilities {
  const differences = table.models.filter(([pattern]) => pattern.test(model)).map(([, each]) => each);
  // Parsing copies the data, and puts its keys in one order.
  return capabilities.parse(Object.assign({}, table.base, ...differences));
}
