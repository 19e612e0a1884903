// Claude caches only as far as a marker, which most clients do not set.
import type { Dialect, Json, JsonObject } from "@runledger/events";
import { objectOf } from "../json.ts";
import { historyKeyOf } from "./layouts.ts";

const MARKER = { type: "ephemeral" };
const MARKABLE = new Set<unknown>(["text", "image", "document", "tool_use", "tool_result"]);

/** Whether JSON text sets a cache marker. Inside a string, the quotes would be escaped. */
export function holdsCacheMarker(text: string): boolean {
  return /"(?:cache_control|cacheControl|cachePoint)":\{/.test(text);
}

/** `body` with a marker at the end of its history, and with `prompt` another at the end of what precedes that. */
export function withCacheMarkers(dialect: Dialect, body: JsonObject, prompt: boolean): JsonObject {
  const key = historyKeyOf(dialect, body);
  const history = [body[key] ?? []].flat();
  if (dialect === "ai-sdk") {
    const system = prompt ? history.findIndex((item) => objectOf(item).role !== "system") - 1 : -1;
    return {
      ...body,
      [key]: history.map((item, at) => (at === system || at === history.length - 1 ? withOption(item) : item)),
    };
  }
  const at = history.findLastIndex((item) => objectOf(item).role !== "system");
  const message = objectOf(history[at]);
  const content = marked(message.content, ({ type }) => MARKABLE.has(type));
  const system = prompt ? marked(body.system, () => true) : undefined;
  const tools = prompt && body.system === undefined ? marked(body.tools, (tool) => !tool.defer_loading) : undefined;
  return {
    ...body,
    ...(system && { system }),
    ...(tools && { tools }),
    // Plain text has no place for a marker, so the API is asked to put one at the end itself.
    ...(content ? { [key]: history.with(at, { ...message, content }) } : { cache_control: { ...MARKER } }),
  };
}

/** The list with a marker on the last entry that takes one, if it is a list and has any. */
function marked(list: Json | undefined, takesMarker: (entry: JsonObject) => boolean): Json[] | undefined {
  if (!Array.isArray(list)) return undefined;
  const at = list.findLastIndex((entry) => takesMarker(objectOf(entry)) && objectOf(entry).text !== "");
  return at === -1 ? undefined : list.with(at, { ...objectOf(list[at]), cache_control: { ...MARKER } });
}

function withOption(item: Json): Json {
  const message = objectOf(item);
  const options = objectOf(message.providerOptions);
  const anthropic = { ...objectOf(options.anthropic), cacheControl: { ...MARKER } };
  return { ...message, providerOptions: { ...options, anthropic } };
}
