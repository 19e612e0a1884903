import { count } from "@runledger/events";
import * as z from "zod";

/** What a model accepts. It is plain data, recorded with each request so that the request can be rendered again. */
export const capabilities = z.strictObject({
  /** The context window in tokens, where it is known. */
  window: z.int().positive().optional(),
  maxRequestBytes: z.int().positive(),
  maxImages: count,
  /** The size of one image, before base64. */
  maxImageBytes: count.optional(),
  maxImageSide: count.optional(),
  /** A request with more than `count` images may hold none larger than `maxSide`. */
  manyImages: z.strictObject({ count: count, maxSide: count }).optional(),
  mediaTypes: z.array(z.string()),
  /** Whether a link can be sent only if it is to an image. */
  imageLinksOnly: z.boolean().optional(),
  /** Whether the model's own messages can hold media. */
  answerMedia: z.boolean().optional(),
  /** Call ids are exactly this many letters and digits. */
  exactCallIdLength: z.int().min(8).max(64).optional(),
  maxCallIdLength: z.int().min(16).optional(),
  maxToolNameLength: z.int().min(16),
  /** Whether a tool's name may hold `.` and `:`, and must start with a letter or `_`. */
  dottedToolNames: z.boolean().optional(),
  /** The length of one call's arguments and of one text, in UTF-16 units. A longer one is replaced by a notice. */
  maxArgumentLength: z.int().min(256).optional(),
  maxTextLength: z.int().min(256).optional(),
  maxCacheMarkers: count.optional(),
  /** Whether cache markers are added to the caller's own. */
  placeCacheMarkers: z.boolean().optional(),
  /** How long the prompt cache outlasts its last use: by the policy, else as the caller asks, else by default. */
  cacheLifetimeMs: count.optional(),
  /** The caller's marker that covers the history asks for an hour. Writes then cost more, and our markers ask the same. */
  longCacheMarkers: z.boolean().optional(),
  /** Parameters that the model refuses, as dotted paths. They are left out of the body. */
  unsupportedParams: z.array(z.string()).optional(),
  /** Those of `unsupportedParams` that the model does take at a reasoning effort of `none`. */
  paramsAtNoEffort: z.array(z.string()).optional(),
  /** Parameters that the model knows by another name. */
  renamedParams: z.record(z.string(), z.string()).optional(),
  /** What the model requires on each answer that has calls. A stand-in is sent where the answer has none. */
  callsNeed: z.enum(["signature", "reasoning"]).optional(),
  /** Whether its servers make ids in forms of their own, so that any id may be one that it issued. */
  ownIds: z.boolean().optional(),
  /** Whether nothing may stand between the calls of one answer. */
  callsTogether: z.boolean().optional(),
  /** Whether a history may end in the start of an answer, which the model goes on from. */
  prefill: z.boolean().optional(),
  /** Whether a system message in mid-history keeps its role, in a dialect where only some models allow that. */
  systemTurns: z.boolean().optional(),
  /** Whether its reasoning is a `thinking` block among the content of a Chat message. */
  thinkingBlocks: z.boolean().optional(),
  /** When it refuses a request that declares a function. */
  refusesFunctions: z.array(z.enum(["always", "json", "built-in-tools"])).optional(),
  /** Which of the model's own reasoning goes back to it. `bound` reasoning is void once its prefix has changed. */
  reasoning: z.enum(["all", "bound", "none"]),
});
export type Capabilities = z.infer<typeof capabilities>;
