import type { ContentPart, MediaPart } from "@runledger/events";
import { partsOf } from "@runledger/events";
import type { Block, Entry, TextBlock } from "../schemas.ts";
import type { Edit } from "./edits.ts";

/** An entry whose blocks are made only if they are wanted. */
export interface Draft extends Omit<Entry, "part" | "time" | "blocks" | "flags" | "seq"> {
  flags?: Entry["flags"];
  blocks?(): Block[];
  /** What a call changed, unless it failed. */
  edits?: Edit[];
  unconfirmed?: true;
}

/** SVG is left out: opened from the image's menu, it could run scripts. */
const RASTER = /^image\/(png|jpeg|gif|webp|avif|bmp)$/;

export function textBlock(seq: number, style: TextBlock["style"], text: string, label?: string): TextBlock {
  return { type: "text", seq, label, style, text, at: 0, length: text.length };
}

export function contentBlocks(seq: number, content: string | ContentPart[], style: "prose" | "code"): Block[] {
  return partsOf(content).flatMap((part): Block | Block[] => {
    switch (part.type) {
      case "text":
        return part.text === "" ? [] : textBlock(seq, style, part.text);
      case "media":
        return mediaBlock(seq, part);
      case "url":
        return textBlock(seq, "field", part.url, part.mediaType ?? "media");
      default:
        return textBlock(seq, "code", indented(part.data));
    }
  });
}

function mediaBlock(seq: number, { digest, mediaType, filename, bytes, width, height }: MediaPart): Block {
  const image = RASTER.test(mediaType) || undefined;
  return { type: "media", seq, digest, mediaType, filename, bytes, width, height, image };
}

/** The blocks under a heading, which the first one carries. */
export function labelled(label: string, blocks: Block[]): Block[] {
  const [first, ...rest] = blocks;
  if (!first) return [];
  return first.label === undefined
    ? [{ ...first, label }, ...rest]
    : [textBlock(first.seq, "field", "", label), ...blocks];
}

/** A JSON value as indented lines. Its strings are not escaped, so they read, and are found, as they were meant. */
export function indented(value: unknown, margin = ""): string {
  if (typeof value === "string") return value;
  const fields = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (fields.length === 0) return JSON.stringify(value) ?? "";
  const lines = fields.map(([name, each]) => {
    const text = indented(each, `${margin}  `);
    if (Array.isArray(value)) return `- ${text}`;
    const isNested = typeof each === "object" && each !== null && Object.keys(each).length > 0;
    return isNested ? `${name}:\n${margin}  ${text}` : `${name}: ${text}`;
  });
  return lines.join(`\n${margin}`);
}
