// What the bill needs to know of a request until its outcome is recorded.
import {
  type EventOf,
  isJsonObject,
  type JsonObject,
  observes,
  type Payload,
  type PolicySettings,
  type Prices,
  type Usage,
} from "@runledger/events";
import { fingerprintOf, unmarkedJson } from "../fingerprints/fingerprint.ts";
import { CALLER } from "../fingerprints/turns.ts";

/** The part of a session's configuration that bears on its bill. */
export interface BillSettings {
  model?: string;
  window?: number;
  cacheLifetimeMs?: number;
  prices?: Partial<Prices>;
  /** The policy changes nothing, and adds no Read. */
  observes?: boolean;
  hasTools?: boolean;
  readTool?: string | false;
}

export interface BilledRequest {
  seq: number;
  time: number;
  model?: string;
  purpose?: "summary";
  /** Our estimate of its size. */
  tokens?: number;
  window?: number;
  cacheLifetimeMs?: number;
  /** A short hash of each parameter that the provider's cache depends on. Absent where they are not known. */
  params?: Record<string, string>;
  /** The name under which we added Read. */
  readTool?: string;
  /** The provider caches nothing without markers, and all of them were ours. */
  marked?: boolean;
  /** It is no part of the conversation's run of prompts. */
  unfitted?: boolean;
  /** Its edits are recorded after it, with its answer. */
  hasEdits?: boolean;
  /** A summary request that sends the history as new text, and so reads no cache. */
  resendsText?: boolean;
  imported?: boolean;
}

/** The others, such as the output cap or the temperature, can change without costing a hit. */
const CACHED_PARAMS = [
  ..."tool_choice toolChoice toolConfig parallel_tool_calls thinking reasoning reasoning_effort".split(" "),
  ..."output_config response_format responseFormat text prompt_cache_key service_tier speed".split(" "),
];
const MAX_MODEL_LENGTH = 256;

export function configure(settings: BillSettings, payload: Payload<"session.configured">): void {
  const { model, window, policy, tools, readTool } = payload;
  if (model !== undefined) settings.model = modelName(model);
  if (window !== undefined) settings.window = window ?? undefined;
  if (readTool !== undefined) settings.readTool = readTool;
  if (tools) settings.hasTools = tools.some(({ type }) => type !== "opaque");
  if (policy === undefined) return;
  const { cacheLifetimeMs, prices }: PolicySettings = typeof policy === "string" ? {} : policy;
  Object.assign(settings, { cacheLifetimeMs, prices, observes: observes(policy) });
}

export function modelName(model: unknown): string | undefined {
  return typeof model === "string" ? model.slice(0, MAX_MODEL_LENGTH).toWellFormed() : undefined;
}

export function requestOf(event: EventOf<"model.requested">, settings: BillSettings): BilledRequest {
  const { purpose, params, capabilities, tokens, caller, unfitted, summary, experiment } = event.payload;
  const model = modelName(params.model);
  const request = { seq: event.seq, time: event.sourceTime ?? event.time, model, tokens };
  if (purpose === "summary") return { ...request, purpose, resendsText: event.erased || summary?.chunk !== undefined };
  const limit = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);
  const rendered = !settings.observes && (settings.readTool ?? (settings.hasTools && "Read"));
  return {
    ...request,
    window: limit(capabilities.window),
    cacheLifetimeMs: limit(capabilities.cacheLifetimeMs),
    params: event.erased ? undefined : cachedParams(params),
    readTool: caller ? caller.readTool : rendered || undefined,
    // Other makers serve Anthropic's API too, and cache without markers.
    marked: caller?.markers === "all" && /claude/i.test(model ?? ""),
    unfitted: unfitted !== undefined,
    hasEdits: experiment?.edits !== undefined,
  };
}

/** For an answer whose request was not recorded. */
export function impliedRequest(event: EventOf<"model.responded">, settings: BillSettings): BilledRequest {
  const { seq, time, sourceTime, imported, payload } = event;
  const purpose = payload.purpose === "summary" ? "summary" : undefined;
  return { seq, time: sourceTime ?? time, model: modelOf(event) ?? settings.model, purpose, imported };
}

/** A caller's history holds answers that were paid for elsewhere. */
export function isResent({ actor, payload }: EventOf<"model.responded">): boolean {
  return payload.request === undefined && !payload.usage?.inputTokens && actor === CALLER;
}

export function modelOf({ payload }: EventOf<"model.responded">): string | undefined {
  return modelName(payload.origin?.model);
}

function cachedParams(params: JsonObject): Record<string, string> {
  const { generationConfig } = params;
  const values = [
    ...CACHED_PARAMS.map((name) => [name, params[name]] as const),
    ["thinkingConfig", isJsonObject(generationConfig) ? generationConfig.thinkingConfig : undefined] as const,
  ];
  return Object.fromEntries(
    values.flatMap(([name, value]) =>
      value === undefined ? [] : [[name, fingerprintOf(unmarkedJson(value)).slice(0, 8)]],
    ),
  );
}

/** What a summary request that got no usage has probably cost. */
export function guessedUsage({ tokens = 0, resendsText }: BilledRequest): Usage {
  return { inputTokens: tokens, cacheReadTokens: resendsText ? 0 : tokens, outputTokens: 0 };
}
