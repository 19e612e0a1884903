import { count, digest, FORMAT_VERSION, ID_PATTERN, LIMITS } from "@runledger/events";
import * as z from "zod";

/** The version of the file's layout, which docs/events.md specifies. */
export const EXPORT_FORMAT = 1;
/** How much of a piece of media goes on one line. */
export const MEDIA_LINE_BYTES = 48 * 1024;

const id = z.string().regex(ID_PATTERN);
const seq = z.int().positive();
const flag = z.literal(true).optional();
const name = z
  .string()
  .min(1)
  .max(LIMITS.nameLength)
  .refine((text) => text.isWellFormed() && !text.includes("\0"));
const text = z.string().refine((value) => value.isWellFormed());
const identity = { format: z.literal(EXPORT_FORMAT), session: id, name, redacted: flag };

const opening = z.strictObject({ runledger: z.literal("export"), ...identity });
const media = z.strictObject({ runledger: z.literal("media"), digest: digest, data: z.string(), more: flag });
const event = z.strictObject({
  runledger: z.literal("event"),
  format: z.literal(FORMAT_VERSION),
  id,
  session: id,
  seq,
  type: name,
  version: count,
  time: z.int(),
  actor: name.optional(),
  causedBy: id.optional(),
  key: name.optional(),
  imported: flag,
  sourceTime: z.int().optional(),
  ignorable: flag,
  batchEnd: seq,
  prev: digest,
  digest: digest,
  structure: text.optional(),
  hash: digest,
  erased: flag,
  salt: z
    .string()
    .regex(/^[0-9a-f]{32}$/)
    .optional(),
  payload: text.optional(),
});
export const headRecord = z.strictObject({
  runledger: z.literal("head"),
  ...identity,
  seq,
  hash: digest,
  signature: z
    .string()
    .regex(/^[0-9a-f]{128}$/)
    .optional(),
});
export const exportRecord = z.discriminatedUnion("runledger", [opening, media, event, headRecord]);

export type ExportRecord = z.infer<typeof exportRecord>;
export type Opening = z.infer<typeof opening>;
export type MediaRecord = z.infer<typeof media>;
export type EventRecord = z.infer<typeof event>;

/** The last line of an export. Kept elsewhere, it shows later that the session was not cut or rewritten. */
export interface ExportHead {
  runledger: "head";
  format: 1;
  /** The session's uid. */
  session: string;
  name: string;
  /** The export withholds every payload. */
  redacted?: true;
  seq: number;
  hash: string;
  /** Ed25519, in hex. */
  signature?: string;
}

/** Characters that JSON does not escape, but that terminals interpret or that some readers treat as line breaks. */
const UNSAFE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** The one way to write a record. A reader accepts no other, so that no two parsers can disagree about a line. */
export function lineOf(record: object): string {
  return JSON.stringify(record).replace(UNSAFE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
