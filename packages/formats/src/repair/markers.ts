import { isJsonObject } from "@runledger/events";
import { fieldsUnder, objectsOf } from "../json.ts";

const MARKERS = ["cache_control", "prompt_cache_breakpoint"];
/** The same, as the AI SDK's providers name them among their options. */
const MARKER_OPTIONS = ["cacheControl", "cache_control", "cachePoint", "promptCacheBreakpoint"];

/** Removes every cache marker from a rendered history, in any dialect. It never looks into a tool's own data. */
export function dropCacheMarkers(history: unknown): void {
  for (const block of objectsOf(history)) {
    for (const key of MARKERS) delete block[key];
    const providers = fieldsUnder(block, "providerOptions");
    for (const [name, options] of Object.entries(providers)) {
      if (!isJsonObject(options) || !MARKER_OPTIONS.some((key) => key in options)) continue;
      for (const key of MARKER_OPTIONS) delete options[key];
      if (Object.keys(options).length === 0) delete providers[name];
      if (Object.keys(providers).length === 0) delete block.providerOptions;
    }
    const { content, output } = block;
    dropCacheMarkers(content);
    dropCacheMarkers(isJsonObject(output) ? [output] : output);
    if (block.type === "content") dropCacheMarkers(block.value);
  }
}
