import { DEFAULT_WINDOW } from "@runledger/context";
import {
  type Dialect,
  findNonJson,
  formatPath,
  isJsonObject,
  type JsonObject,
  RunledgerError,
} from "@runledger/events";
import { type Capabilities, capabilitiesOf } from "@runledger/formats";
import type { Config } from "@runledger/projections";

/** Which provider a context is for. */
export interface TargetOptions {
  dialect?: Dialect;
  params?: JsonObject;
}

export interface Target {
  dialect: Dialect;
  model?: string;
  params: JsonObject;
  capabilities: Capabilities;
  window: number;
  windowSource: "configured" | "catalogue" | "default";
}

export function resolveTarget(config: Config, options: TargetOptions): Target {
  // With no dialect given, the one with the tightest limits stands for them all.
  const { dialect = "anthropic", params = {} } = options;
  const problem = isJsonObject(params) ? findNonJson(params) : { path: [], message: "an object is required" };
  if (problem)
    throw new RunledgerError("invalid_input", `Invalid ${formatPath("params", problem.path)}: ${problem.message}.`);
  const model = typeof params.model === "string" ? params.model : config.model;
  const capabilities = capabilitiesOf(dialect, model);
  const window = config.window ?? capabilities.window ?? DEFAULT_WINDOW;
  const windowSource = config.window ? "configured" : capabilities.window ? "catalogue" : "default";
  return { dialect, model, params, capabilities, window, windowSource };
}
