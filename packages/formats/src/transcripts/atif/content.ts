import {
  type CallPart,
  decodeBase64,
  type Json,
  type JsonObject,
  type NewContentPart,
  type NewPart,
  stringifyExact,
} from "@runledger/events";
import { contentAt, malformed, objectAt, optionalStringAt, stringAt } from "../../parsing/fields.ts";
import { argumentsObject } from "../../repair/calls.ts";
import { canonicalMediaType, presentFields, REASONING_BREAK } from "./format.ts";

/** The bytes of the file at a path, or `undefined` if it is not read. */
export type LoadMedia = (path: string) => Promise<Uint8Array | undefined>;

/** What ATIF's own fields hold of a message. */
export interface Held {
  content: string | NewContentPart[];
  /** Only an answer has these. */
  answer?: { reasoning?: string; calls: CallPart[] };
}

/** A message or a result's content. `rest` has, for each part, the fields that no event has a place for. */
export async function parseContent(
  value: Json | undefined,
  path: string,
  load: LoadMedia,
): Promise<{ content: Held["content"]; rest?: Json[] }> {
  const blocks = contentAt(value ?? "", path, (block, at) => ({ block, at }));
  if (typeof blocks === "string") return { content: blocks };
  const content: NewContentPart[] = [];
  const rest: Json[] = [];
  for (const { block, at } of blocks) {
    const { type, ...fields } = block;
    if (type === "text") {
      const { text, ...others } = fields;
      content.push({ type, text: stringAt(text, `${at}.text`) });
      rest.push(presentFields(others) ?? null);
    } else if (type === "image" || type === "audio") {
      const { media_type, path: where, ...source } = objectAt(fields.source, `${at}.source`);
      const mediaType = canonicalMediaType(stringAt(media_type, `${at}.source.media_type`));
      if (!mediaType.startsWith(`${type}/`)) throw malformed(`${at}.source.media_type`, `an ${type} type is required`);
      content.push(await mediaAt(stringAt(where, `${at}.source.path`), mediaType, load));
      rest.push(presentFields({ ...fields, source: presentFields(source) }) ?? null);
    } else throw malformed(`${at}.type`, "text, image or audio is required");
  }
  return { content, rest: rest.some((each) => each !== null) ? rest : undefined };
}

/** Media from a `data:` URL or a file. Anything else stays a link, and is never fetched. */
async function mediaAt(path: string, mediaType: string | undefined, load: LoadMedia): Promise<NewContentPart> {
  const header = /^data:[^,]*;base64,/.exec(path)?.[0];
  const isLink = /^(https?:\/\/|data:)/i.test(path);
  const data = header ? decodeBase64(path.slice(header.length)) : isLink ? undefined : await load(path);
  return data && mediaType ? { type: "media", mediaType, data } : { type: "url", url: path, mediaType };
}

/** A message's parts in the order that ATIF implies. */
export function plainParts({ content, answer }: Held): string | NewPart[] {
  if (!answer) return content;
  const said: NewPart[] = typeof content !== "string" ? content : content ? [{ type: "text", text: content }] : [];
  const thought: NewPart[] = answer.reasoning ? [{ type: "reasoning", text: answer.reasoning }] : [];
  return [...thought, ...said, ...answer.calls];
}

/**
 * A message's parts as our own export laid them out. It is `undefined` if the layout no longer fits, because ATIF's
 * fields were edited: those always decide what a message says.
 */
export async function laidOutParts(
  layout: readonly JsonObject[],
  { content, answer }: Held,
  load: LoadMedia,
): Promise<NewPart[] | undefined> {
  const said: NewContentPart[] = typeof content === "string" ? [{ type: "text", text: content }] : [...content];
  const calls = [...(answer?.calls ?? [])];
  const reasoning = answer?.reasoning ?? "";
  const thoughts: string[] = [];
  let thoughtAt = 0;
  const next = async ({ type, length, path, ...fields }: JsonObject): Promise<object | undefined> => {
    if (type === "reasoning") {
      const text = reasoning.slice(thoughtAt, thoughtAt + Number(length));
      if (text) thoughtAt += text.length + REASONING_BREAK.length;
      if (text) thoughts.push(text);
      return text.length === length ? { ...fields, type, text } : undefined;
    }
    if (type === "call") return laidOutCall(calls.shift(), fields);
    if (type === "opaque" && answer) return { ...fields, type };
    const part = said.shift();
    if (!part || (part.type === "text") === (type === "media")) return undefined;
    if (type === "opaque") return { ...fields, type };
    if (type !== "file") return { ...part, ...fields };
    const mediaType = optionalStringAt(fields.mediaType, "extra.runledger.parts");
    return { ...(await mediaAt(stringAt(path, "extra.runledger.parts"), mediaType, load)), ...fields };
  };
  const parts: NewPart[] = [];
  for (const entry of layout) {
    const part = await next(entry);
    if (!part) return undefined;
    // Each is validated with its event.
    parts.push(Object.fromEntries(Object.entries(part).filter(([, value]) => value !== null)) as NewPart);
  }
  const isUsedUp = calls.length === 0 && (said.length === 0 || content === "");
  return isUsedUp && thoughts.join(REASONING_BREAK) === reasoning ? parts : undefined;
}

function laidOutCall(call: CallPart | undefined, fields: JsonObject): object | undefined {
  if (!call) return undefined;
  const { arguments: written = call.arguments, freeform } = fields;
  const exact: CallPart = { ...call, arguments: String(written), ...(freeform === true && { freeform }) };
  const isSame = written === call.arguments || stringifyExact(argumentsObject(exact)) === call.arguments;
  return isSame ? { ...call, ...fields } : undefined;
}
