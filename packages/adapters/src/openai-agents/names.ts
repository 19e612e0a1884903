import type { ModelSettings } from "@openai/agents";
import { isJsonObject } from "@runledger/events";
import type { CallNames } from "@runledger/runtime";
import { checkNames, isOwnHeader, namesInHeaders } from "../core/names.ts";
import { secretsIn } from "../core/secrets.ts";

/** Where `providerData` may hold the headers of a request. */
export const HEADER_KEYS = ["extraHeaders", "extra_headers", "headers"];

/** A call's settings, split into the ledger's options and what goes on to the model. */
export interface SplitSettings {
  names: CallNames;
  modelSettings: ModelSettings;
  /** The credentials among its headers. */
  secrets: string[];
}

export function splitSettings(given: ModelSettings): SplitSettings {
  const { runledger = {}, ...providerData } = given.providerData ?? {};
  checkNames(runledger);
  const headers: [string, string][] = [];
  for (const key of HEADER_KEYS) {
    const entries = isJsonObject(providerData[key]) ? Object.entries(providerData[key]) : [];
    for (const [name, value] of entries) if (value !== undefined && value !== null) headers.push([name, String(value)]);
    const theirs = entries.filter(([name]) => !isOwnHeader(name));
    if (theirs.length === entries.length) continue;
    if (theirs.length > 0) providerData[key] = Object.fromEntries(theirs);
    else delete providerData[key];
  }
  const options = Object.entries(runledger).filter(([, value]) => value !== undefined);
  return {
    names: { ...namesInHeaders(headers), ...Object.fromEntries(options) },
    modelSettings: given.providerData ? { ...given, providerData } : given,
    secrets: secretsIn(headers),
  };
}
