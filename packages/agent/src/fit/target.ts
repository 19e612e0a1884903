import { DEFAULT_WINDOW } from "@runledger/context";
import {
  type Dialect,
  findNonJson,
  formatPath,
  isJsonObject,
  type JsonObject,
  type MediaKind,
  type Origin,
  RunledgerError,
} from "@runledger/events";
import { type Capabilities, capabilitiesOf, RENDERER_VERSION } from "@runledger/formats";
import type { Config } from "@runledger/projections";

/** Which provider a context is for. */
export interface TargetOptions {
  /** The default is that of the session's last request. */
  dialect?: Dialect;
  /** The other fields of the request body, such as `model` and `max_tokens`. They must be JSON. */
  params?: object;
  /** A window for this call alone, in place of the session's. */
  window?: number;
}

/** All that a request depends on besides the context. It is recorded with the request. */
export interface Rendering<D extends Dialect = Dialect> {
  dialect: D;
  /** The renderer's version. */
  renderer: number;
  params: JsonObject;
  capabilities: Capabilities;
}

export interface Target<D extends Dialect = Dialect> extends Rendering<D> {
  /** Absent while the session has never been sent anywhere, and the caller names no dialect. */
  origin?: Origin;
  window: number;
  windowSource: "configured" | "catalogue" | "default" | "learned" | "allowance";
  /** What refusals have shown of the output cap: alone, and together with the input. */
  maxOutputTokens: number;
  maxTotalTokens: number;
  /** What refusals have shown of media: how many images the model takes, and which kinds it refuses. */
  maxImages: number;
  refusedMedia: MediaKind[];
  nativeRefused: boolean;
}

export function resolveTarget<D extends Dialect>(
  config: Config,
  options: TargetOptions & { dialect: D },
  last?: Origin,
): Target<D>;
export function resolveTarget(config: Config, options: TargetOptions, last?: Origin): Target;
export function resolveTarget(config: Config, options: TargetOptions, last?: Origin): Target {
  checkTarget(options);
  const api = options.dialect ?? last?.api;
  const model = modelOf(options.params) ?? config.model ?? (options.dialect ? undefined : last?.model);
  // With no dialect at all, the one with the tightest limits stands for them all.
  const dialect = api ?? "anthropic";
  refuseHistory(dialect, options.params);
  const capabilities = capabilitiesOf(dialect, model);
  const configured = options.window ?? config.window;
  return {
    dialect,
    renderer: RENDERER_VERSION,
    params: { ...options.params, model },
    capabilities,
    origin: api && { api, model },
    window: configured ?? capabilities.window ?? DEFAULT_WINDOW,
    windowSource: configured ? "configured" : capabilities.window ? "catalogue" : "default",
    maxOutputTokens: Infinity,
    maxTotalTokens: Infinity,
    maxImages: Infinity,
    refusedMedia: [],
    nativeRefused: false,
  };
}

export function changedParams(before: JsonObject, after: JsonObject): string[] {
  return Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );
}

export function modelOf(params: object | undefined): string | undefined {
  return isJsonObject(params) && typeof params.model === "string" ? params.model : undefined;
}

function checkTarget({ params = {}, window = 1 }: TargetOptions): void {
  const problem = isJsonObject(params) ? findNonJson(params) : { path: [], message: "an object is required" };
  if (problem)
    throw new RunledgerError("invalid_input", `Invalid ${formatPath("params", problem.path)}: ${problem.message}.`);
  if (!Number.isSafeInteger(window) || window < 1)
    throw new RunledgerError("invalid_input", `A window is a whole number of tokens, not ${window}.`);
}

const HISTORY_FIELDS: Record<Dialect, string> = {
  anthropic: "messages",
  "openai-chat": "messages",
  "openai-responses": "input",
  gemini: "contents",
  "ai-sdk": "prompt",
};

/** Refuses a history among `params`, because the rendered history would silently overwrite it. */
function refuseHistory(dialect: Dialect, params: object = {}): void {
  const field = HISTORY_FIELDS[dialect];
  if (Reflect.get(params, field) === undefined) return;
  throw new RunledgerError(
    "invalid_input",
    `params.${field} would not be sent, because the history comes from the session. Record it with \`append\` or \`sync\`.`,
  );
}

/** Whether provider-native state from `source` can be read at `target`. A model that is not named is trusted. */
export function canRead(target: Origin | undefined, source: Origin): boolean {
  return target?.api === source.api && (!target?.model || !source.model || target.model === source.model);
}
