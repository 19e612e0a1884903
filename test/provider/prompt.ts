import { imageDimensionsFromData } from "image-dimensions";
import type { Fields } from "./rules/checks.ts";
import { countTokens, digest } from "./tokens.ts";
import type { ModelRequest } from "./types.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Media {
  image: boolean;
  /** Base64, or a URL or file id when `remote`. */
  data: string;
  remote: boolean;
  size: Size | undefined;
}

/** What the model gets from a block: text to read, or media. */
export type Content = string | Media;

/** One block of a request, in no API's terms. */
export interface Piece {
  role: "tools" | "system" | "user" | "model";
  content: Content[];
  tool?: string;
  call?: { id: unknown; name: unknown };
  result?: { id: unknown; name?: unknown };
  /** The lifetime that an explicit cache marker asks for. */
  cacheMs?: number | undefined;
}

/** The request up to and including a piece. */
export interface Prefix {
  key: string;
  tokens: number;
  cacheMs: number | undefined;
}

const DOCUMENT_TOKENS = 1500;
const UNKNOWN_SIZE = { width: 1024, height: 1024 };
const HEADER_CHARS = 256 * 1024;

export const textOf = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
const optional = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** `source` is base64, a data URL, another URL or a file id. */
export function media(image: boolean, source: unknown): Media {
  const text = source instanceof Uint8Array ? Buffer.from(source).toString("base64") : String(source);
  const data = text.replace(/^data:[^,]*,/, "");
  const remote = /^(\w+:\/\/|file[-_]|files\/)/.test(data);
  const header = image && !remote && new Uint8Array(Buffer.from(data.slice(0, HEADER_CHARS), "base64"));
  return { image, data, remote, size: header ? imageDimensionsFromData(header) : undefined };
}

/** A tool or an unfamiliar block as JSON, less what no model reads. */
export function readable(block: Fields): string {
  const hidden = /^(cache_control|signature|thoughtSignature|encrypted_\w+|providerOptions)$/;
  return JSON.stringify(block, (key, value) => (hidden.test(key) ? undefined : value));
}

export function toolPiece(tool: Fields, name: unknown): Piece {
  return { role: "tools", content: [readable(tool)], tool: textOf(name ?? tool.type) };
}

export function prefixesOf(pieces: Piece[], model: string, imageTokens: (size: Size) => number): Prefix[] {
  let key = model;
  let tokens = 0;
  return pieces.map(({ role, content, cacheMs }) => {
    const keys = content.map((each) => {
      const own = digest(typeof each === "string" ? each : each.data);
      if (typeof each === "string") tokens += countTokens(each, own);
      else tokens += each.image ? imageTokens(each.size ?? UNKNOWN_SIZE) : DOCUMENT_TOKENS;
      return own;
    });
    key = digest(`${key} ${role} ${keys.join(" ")}`);
    return { key, tokens, cacheMs };
  });
}

export function describePrompt(pieces: Piece[]): Pick<ModelRequest, "text" | "toolNames" | "lastResults"> {
  const join = (some: Piece[]): string =>
    some.flatMap((piece) => piece.content.filter((each) => typeof each === "string")).join("\n");
  const names = new Map(pieces.flatMap(({ call }) => (call ? [[call.id, call.name] as const] : [])));
  const latest = pieces.slice(pieces.findLastIndex((piece) => piece.role === "model") + 1);
  return {
    text: join(pieces),
    toolNames: pieces.flatMap((piece) => piece.tool ?? []),
    lastResults: latest.flatMap((piece) => {
      if (!piece.result) return [];
      const { id, name = names.get(id) } = piece.result;
      return [{ id: optional(id), name: optional(name), text: join([piece]) }];
    }),
  };
}
