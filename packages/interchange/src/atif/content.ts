import {
  asBuffer,
  type CallPart,
  type ContentPart,
  type Json,
  type JsonObject,
  type MediaPart,
  type OpaquePart,
  type Part,
  stringifyExact,
  textOf,
  type UrlPart,
} from "@runledger/events";
import { argumentsObject, canonicalMediaType, objectOf, presentFields, REASONING_BREAK } from "@runledger/formats";

/** The media types that ATIF has, each with the extension of its file. */
const EXTENSIONS = new Map([
  ["image/jpeg", "jpg"],
  ["audio/mpeg", "mp3"],
  ["audio/mp4", "m4a"],
  ...["png", "gif", "webp"].map((type) => [`image/${type}`, type] as const),
  ...["wav", "aac", "ogg", "flac", "webm", "aiff"].map((type) => [`audio/${type}`, type] as const),
]);

/** Stores media beside a trajectory, and gives the path or URL to refer to it by. */
export type SaveMedia = (name: string, bytes: Uint8Array) => string | Promise<string>;

/** Where a piece of media is to be found. */
export type Locate = (part: MediaPart) => Promise<string>;

export function locator(media: (digest: string) => Uint8Array, save: SaveMedia | undefined): Locate {
  const saved = new Map<string, string>();
  return async ({ digest, mediaType }) => {
    const type = canonicalMediaType(mediaType);
    if (!save) return `data:${type.replace(/[^\w/.+-]/g, "")};base64,${asBuffer(media(digest)).toString("base64")}`;
    const name = `${digest}.${EXTENSIONS.get(type) ?? (type === "application/pdf" ? "pdf" : "bin")}`;
    const path = saved.get(name) ?? (await save(name, media(digest)));
    saved.set(name, path);
    return path;
  };
}

/** A message in ATIF's own fields. */
export interface Written {
  message: string | JsonObject[];
  reasoning?: string;
  /** The calls in order, those that the provider ran among them. */
  calls: { call: JsonObject; part: CallPart | OpaquePart }[];
  /** What an import needs besides to make the same parts again, if it needs anything. */
  layout?: JsonObject[];
}

export async function writeParts(parts: readonly Part[], isAnswer: boolean, locate: Locate): Promise<Written> {
  const said: JsonObject[] = [];
  const thoughts: string[] = [];
  const calls: Written["calls"] = [];
  const layout: JsonObject[] = [];
  const ids = new Set<string>();
  const addCall = (part: CallPart | OpaquePart, given: string | undefined, name: string, input: Json): string => {
    let id = given || `call_${calls.length + 1}`;
    while (ids.has(id)) id += "_";
    ids.add(id);
    calls.push({ part, call: { tool_call_id: id, function_name: name, arguments: input } });
    return id;
  };
  for (const part of parts) {
    if (part.type === "reasoning") {
      if (part.text) thoughts.push(part.text);
      layout.push({ type: part.type, length: part.text.length, native: part.native });
    } else if (part.type === "call") {
      const { id: given, name, arguments: written, ...rest } = part;
      const input = argumentsObject(part);
      const id = addCall(part, given, name, input);
      const isExact = stringifyExact(input) === written;
      layout.push({
        ...rest,
        id: id === given ? undefined : (given ?? null),
        arguments: isExact ? undefined : written,
      });
    } else if (part.type === "opaque" && isAnswer) {
      if (part.tool === "call") addCall(part, part.group, ...providerCall(part));
      layout.push(part);
    } else {
      const { shown, entry } = await writeContent(part, locate);
      said.push(shown);
      layout.push(entry);
    }
  }
  const [only] = said;
  return {
    message: said.length > 1 || (only && only.type !== "text") ? said : String(only?.text ?? ""),
    reasoning: thoughts.join(REASONING_BREAK) || undefined,
    calls,
    layout: isImplied(layout) ? undefined : layout,
  };
}

/** Whether the parts are plain, and in the order that an import assumes: one reasoning, the message, the calls. */
function isImplied(layout: readonly JsonObject[]): boolean {
  const isPlain = ({ type: _, length, ...rest }: JsonObject): boolean =>
    length !== 0 && Object.values(rest).every((value) => value === undefined);
  const order = layout.map(({ type }) => (type === "reasoning" ? "r" : type === "call" ? "c" : "m")).join("");
  return layout.every(isPlain) && /^r?m*c*$/.test(order);
}

async function writeContent(part: ContentPart, locate: Locate): Promise<{ shown: JsonObject; entry: JsonObject }> {
  const words = (text: string): JsonObject => ({ type: "text", text });
  if (part.type === "text") return { shown: words(part.text), entry: { type: part.type, native: part.native } };
  if (part.type === "opaque") return { shown: words(part.text ?? textOf([part])), entry: part };
  const { filename, native, mediaType = null } = part;
  const [type, path] = [typeOf(part), part.type === "url" ? part.url : await locate(part)];
  if (!EXTENSIONS.has(type))
    return { shown: words(textOf([part])), entry: { type: "file", path, mediaType, filename, native } };
  return {
    shown: { type: type.slice(0, type.indexOf("/")), source: { media_type: type, path } },
    entry: { type: "media", mediaType: mediaType === type ? undefined : mediaType, filename, native },
  };
}

/** ATIF needs a type, and a link to an image often comes without one. */
function typeOf(part: MediaPart | UrlPart): string {
  if (part.mediaType !== undefined && part.mediaType !== "image/*") return canonicalMediaType(part.mediaType);
  const extension = part.type === "url" ? /\.(png|gif|webp)([?#]|$)/i.exec(part.url)?.[1] : undefined;
  return `image/${extension?.toLowerCase() ?? "jpeg"}`;
}

/** The name and the arguments of a tool that the provider ran, wherever its dialect keeps them. */
function providerCall({ data }: OpaquePart): [name: string, input: JsonObject] {
  const { type, name, toolName, input, action, queries, code, arguments: written } = objectOf(data);
  const called = name ?? toolName ?? String(type ?? "provider_tool").replace(/_call$/, "");
  const given = presentFields(objectOf(input ?? action)) ?? presentFields({ queries, code, arguments: written });
  return [String(called), given ?? {}];
}

/** The result of a tool that the provider ran, as text. What is encrypted is of no use to a reader. */
export function providerResult({ data }: OpaquePart): string {
  const { content, output } = objectOf(data);
  return JSON.stringify(content ?? output ?? data, (key, value) => (key.startsWith("encrypted_") ? undefined : value));
}
