// Claude caches only as far as a marker, which most clients do not set.
import type { Dialect, Json, JsonObject } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import { objectOf } from "../json.ts";
import { historyKeyOf } from "./layouts.ts";

const MARKABLE = new Set<unknown>(["text", "image", "document", "tool_use", "tool_result"]);

/** Whether JSON text sets a cache marker. Inside a string, the quotes would be escaped. */
export function holdsCacheMarker(text: string): boolean {
  return /"(?:cache_control|cacheControl|cachePoint)":\{/.test(text);
}

/** `body` with a marker at the end of its history, and with `prompt` another at the end of what precedes that. */
export function withCacheMarkers(
  dialect: Dialect,
  body: JsonObject,
  prompt: boolean,
  { longCacheMarkers }: Capabilities,
): JsonObject {
  const marker: JsonObject = { type: "ephemeral", ...(longCacheMarkers && { ttl: "1h" }) };
  const key = historyKeyOf(dialect, body);
  const history = [body[key] ?? []].flat();
  if (dialect === "ai-sdk") {
    const system = prompt ? history.findIndex((item) => objectOf(item).role !== "system") - 1 : -1;
    return {
      ...body,
      [key]: history.map((item, at) => (at === system || at === history.length - 1 ? withOption(item, marker) : item)),
    };
  }
  const at = history.findLastIndex((item) => objectOf(item).role !== "system");
  const message = objectOf(history[at]);
  const content = marked(message.content, marker, ({ type }) => MARKABLE.has(type));
  const system = prompt ? marked(body.system, marker, () => true) : undefined;
  const tools =
    prompt && body.system === undefined ? marked(body.tools, marker, (tool) => !tool.defer_loading) : undefined;
  return {
    ...body,
    ...(system && { system }),
    ...(tools && { tools }),
    // Plain text has no place for a marker, so the API is asked to put one at the end itself.
    ...(content ? { [key]: history.with(at, { ...message, content }) } : { cache_control: { ...marker } }),
  };
}

/** The list with a marker on the last entry that takes one, if it is a list and has any. */
function marked(
  list: Json | undefined,
  marker: JsonObject,
  takesMarker: (entry: JsonObject) => boolean,
): Json[] | undefined {
  if (!Array.isArray(list)) return undefined;
  const at = list.findLastIndex((entry) => takesMarker(objectOf(entry)) && objectOf(entry).text !== "");
  return at === -1 ? undefined : list.with(at, { ...objectOf(list[at]), cache_control: { ...marker } });
}

function withOption(item: Json, marker: JsonObject): Json {
  const message = objectOf(item);
  const options = objectOf(message.providerOptions);
  const anthropic = { ...objectOf(options.anthropic), cacheControl: { ...marker } };
  return { ...message, providerOptions: { ...options, anthropic } };
}
