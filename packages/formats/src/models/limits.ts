import type { Dialect } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import { lookUp } from "../look-up.ts";
import {
  CLAUDE,
  CLAUDE_UNBOUND,
  CLAUDE_WITH_PREFILL,
  CLAUDE_WITH_SYSTEM_TURNS,
  CLAUDE_WITHOUT_SAMPLING,
  DEEPSEEK,
  GEMINI,
  GEMINI_UNSIGNED,
  MISTRAL,
  NOT_CLAUDE,
  OPENAI,
  OPENAI_PLAIN,
  OPENAI_REASONING,
  SONAR,
  WITH_OWN_IDS,
} from "./families.ts";
import { windowOf } from "./windows.ts";

/** A dialect's limits, and where models depart from them. Every row that matches applies, in order. */
interface CapabilityTable {
  base: Capabilities;
  models: readonly (readonly [model: RegExp, differences: Partial<Capabilities>])[];
}

const MINUTE_MS = 60_000;
const IMAGES = ["image/jpeg", "image/png", "image/gif", "image/webp"];
const IMAGES_AND_PDF = [...IMAGES, "application/pdf"];
const under = (kind: string, subtypes: string): string[] => subtypes.split(" ").map((each) => `${kind}/${each}`);

const CLAUDE_LIMITS = {
  maxRequestBytes: 32_000_000,
  maxImages: 100,
  // The limit of 5 MB counts the base64.
  maxImageBytes: (5 * 1024 * 1024 * 3) / 4,
  maxImageSide: 8000,
  manyImages: { count: 20, maxSide: 2000 },
  mediaTypes: IMAGES_AND_PDF,
  cacheLifetimeMs: 5 * MINUTE_MS,
};
const CLAUDE_SAMPLING = { unsupportedParams: ["temperature", "top_p", "top_k"] };

const OPENAI_FIELDS = { maxToolNameLength: 64, maxArgumentLength: 1_048_576, maxTextLength: 10_485_760 };
// The lower of the limits that have been published.
const OPENAI_LIMITS = { ...OPENAI_FIELDS, maxRequestBytes: 50_000_000, maxImages: 500 };
const OPENAI_CACHES: CapabilityTable["models"] = [
  // An entry lasts for five to ten idle minutes.
  [OPENAI, { cacheLifetimeMs: 10 * MINUTE_MS }],
  [/(^|\/)gpt-(5\.[6-9]|[6-9])/, { cacheLifetimeMs: 30 * MINUTE_MS }],
];
const OPENAI_SAMPLING = ["temperature", "top_p", "top_logprobs", "presence_penalty", "frequency_penalty"];
const OPENAI_EFFORTLESS = /(^|\/)gpt-5\.\d/;
const OFFICE = "vnd.openxmlformats-officedocument";
const OPENAI_FILES = [
  ...IMAGES_AND_PDF,
  ...under("text", "plain markdown html csv tsv xml rtf css javascript x-python"),
  ...under("application", "json rtf msword vnd.ms-excel vnd.ms-powerpoint vnd.oasis.opendocument.text"),
  ...under("application", `${OFFICE}.wordprocessingml.document ${OFFICE}.spreadsheetml.sheet`),
  `application/${OFFICE}.presentationml.presentation`,
];

/** Rows shared by the dialects that serve models from many vendors. */
const ANY_MAKER: CapabilityTable["models"] = [
  // A name does not tell which server has an open model, and some of them refuse tools in JSON mode.
  [/^(?!.*(claude-|gemini-))./, { refusesFunctions: ["json"] }],
  [OPENAI, { refusesFunctions: undefined, prefill: true }],
  [GEMINI_UNSIGNED, { refusesFunctions: ["json", "built-in-tools"] }],
  [SONAR, { refusesFunctions: ["always"] }],
  [CLAUDE_WITH_PREFILL, { prefill: true }],
  [WITH_OWN_IDS, { ownIds: true }],
];

const GEMINI_MEDIA = [
  ...under("image", "jpeg png webp heic heif"),
  ...under("audio", "wav mp3 mpeg mpga m4a mp4 aiff aac ogg opus flac pcm webm"),
  ...under("video", "mp4 mpeg mpg mpegps mov quicktime avi x-flv wmv 3gpp webm"),
  ...under("text", "plain markdown html csv xml rtf css javascript"),
  ...under("application", "pdf json"),
];

const TABLES: Record<Dialect, CapabilityTable> = {
  anthropic: {
    base: {
      ...CLAUDE_LIMITS,
      maxToolNameLength: 128,
      maxCacheMarkers: 4,
      placeCacheMarkers: true,
      // For a Claude that is not listed, lost thinking costs less than a refused request.
      reasoning: "bound",
    },
    models: [
      [CLAUDE_UNBOUND, { reasoning: "all" }],
      [NOT_CLAUDE, { reasoning: "all" }],
      [CLAUDE_WITHOUT_SAMPLING, CLAUDE_SAMPLING],
      [CLAUDE_WITH_PREFILL, { prefill: true }],
      [CLAUDE_WITH_SYSTEM_TURNS, { systemTurns: true }],
      [WITH_OWN_IDS, { ownIds: true }],
    ],
  },
  "openai-chat": {
    base: {
      ...OPENAI_LIMITS,
      mediaTypes: [...IMAGES_AND_PDF, "audio/wav", "audio/mpeg"],
      imageLinksOnly: true,
      maxCallIdLength: 40,
      reasoning: "all",
    },
    models: [
      ...OPENAI_CACHES,
      ...ANY_MAKER,
      [OPENAI, { reasoning: "none" }],
      [/(^|\/)(gpt-[4-9]|o\d)(?!.*audio)/, { mediaTypes: IMAGES_AND_PDF }],
      [OPENAI_PLAIN, { unsupportedParams: ["reasoning_effort", "verbosity"] }],
      [
        OPENAI_REASONING,
        {
          unsupportedParams: [...OPENAI_SAMPLING, "logprobs", "logit_bias", "stop"],
          renamedParams: { max_tokens: "max_completion_tokens" },
        },
      ],
      [/(^|\/)(o3-mini|o1(?!-mini|-preview))/, { unsupportedParams: [...OPENAI_SAMPLING, "logprobs", "logit_bias"] }],
      [OPENAI_EFFORTLESS, { paramsAtNoEffort: [...OPENAI_SAMPLING, "logprobs"] }],
      [CLAUDE_WITHOUT_SAMPLING, CLAUDE_SAMPLING],
      // A router passes the caller's markers on to these.
      [/claude-|gemini-|qwen/, { maxCacheMarkers: 4 }],
      [/gemini-[3-9]/, { callsNeed: "signature" }],
      [DEEPSEEK, { callsNeed: "reasoning", renamedParams: { max_completion_tokens: "max_tokens" } }],
      [MISTRAL, { exactCallIdLength: 9, thinkingBlocks: true, renamedParams: { max_completion_tokens: "max_tokens" } }],
    ],
  },
  "openai-responses": {
    base: {
      ...OPENAI_LIMITS,
      mediaTypes: OPENAI_FILES,
      maxCallIdLength: 64,
      renamedParams: { max_tokens: "max_output_tokens", max_completion_tokens: "max_output_tokens" },
      reasoning: "all",
    },
    models: [
      ...OPENAI_CACHES,
      ...ANY_MAKER,
      [OPENAI_PLAIN, { reasoning: "none", unsupportedParams: ["reasoning", "text.verbosity"] }],
      [OPENAI_REASONING, { unsupportedParams: OPENAI_SAMPLING }],
      [OPENAI_EFFORTLESS, { paramsAtNoEffort: OPENAI_SAMPLING }],
      [DEEPSEEK, { callsTogether: true }],
    ],
  },
  gemini: {
    base: {
      // The lower of the limits that have been published.
      maxRequestBytes: 20_000_000,
      maxImages: 900,
      maxImageBytes: 7_000_000,
      mediaTypes: GEMINI_MEDIA,
      answerMedia: true,
      maxToolNameLength: 128,
      dottedToolNames: true,
      callsNeed: "signature",
      reasoning: "all",
    },
    models: [
      [GEMINI_UNSIGNED, { callsNeed: undefined, unsupportedParams: ["generationConfig.thinkingConfig.thinkingLevel"] }],
      [GEMINI_UNSIGNED, { refusesFunctions: ["json", "built-in-tools"] }],
      [/gemini-(1\.|2\.0)/, { unsupportedParams: ["generationConfig.thinkingConfig"] }],
    ],
  },
  // Any provider may be behind the SDK, so the tightest limits of the others hold until a name says which.
  "ai-sdk": {
    base: {
      ...CLAUDE_LIMITS,
      ...OPENAI_FIELDS,
      cacheLifetimeMs: undefined,
      answerMedia: true,
      maxCallIdLength: 40,
      reasoning: "all",
    },
    models: [
      ...OPENAI_CACHES,
      ...ANY_MAKER,
      [CLAUDE, { ...CLAUDE_LIMITS, mediaTypes: [...IMAGES_AND_PDF, "text/plain"], reasoning: "bound" }],
      [CLAUDE_UNBOUND, { reasoning: "all" }],
      [CLAUDE_WITHOUT_SAMPLING, { unsupportedParams: ["temperature", "topP", "topK"] }],
      [OPENAI_REASONING, { unsupportedParams: ["temperature", "topP", "presencePenalty", "frequencyPenalty"] }],
      [OPENAI_EFFORTLESS, { paramsAtNoEffort: ["temperature", "topP", "presencePenalty", "frequencyPenalty"] }],
      [GEMINI, { maxRequestBytes: 20_000_000, mediaTypes: GEMINI_MEDIA, dottedToolNames: true }],
      [MISTRAL, { exactCallIdLength: 9 }],
    ],
  },
};

/** What a model accepts. One that is not known gets its dialect's cautious defaults, and no window. */
export function capabilitiesOf(dialect: Dialect, model = ""): Capabilities {
  const { base, models } = lookUp(TABLES, dialect, "render");
  const differences = models.filter(([pattern]) => pattern.test(model)).map(([, each]) => each);
  const merged: Capabilities = Object.assign({ window: windowOf(model) }, base, ...differences);
  // A copy, as it will be recorded: without the limits that are undefined.
  return JSON.parse(JSON.stringify(merged));
}
