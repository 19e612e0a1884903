import { count, digest, FORMAT_VERSION, ID_PATTERN, LIMITS } from "@runledger/events";
import * as z from "zod";

/** The newest layout, which docs/events.md specifies. Only a file with threads has it, so that older releases read the rest. */
export const EXPORT_FORMAT = 2;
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
const identity = { format: z.literal([1, EXPORT_FORMAT]), session: id, name, redacted: flag };
const threadHead = { session: id, name, seq, hash: digest };

const opening = z.strictObject({ runledger: z.literal("export"), ...identity });
const thread = z.strictObject({ runledger: z.literal("thread"), ...threadHead });
const end = z.strictObject({ runledger: z.literal("end"), session: id });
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
  threads: z.array(z.strictObject(threadHead)).min(1).optional(),
  signature: z
    .string()
    .regex(/^[0-9a-f]{128}$/)
    .optional(),
});
export const exportRecord = z.discriminatedUnion("runledger", [opening, thread, end, media, event, headRecord]);

export type ExportRecord = z.infer<typeof exportRecord>;
export type Opening = z.infer<typeof opening>;
export type MediaRecord = z.infer<typeof media>;
export type EventRecord = z.infer<typeof event>;

/** A thread of an exported session, and where it ends. */
export interface ThreadHead {
  /** The thread's uid. */
  session: string;
  /** Its whole id, such as `chat/thread/title`. */
  name: string;
  seq: number;
  hash: string;
}

/** The last line of an export. Kept elsewhere, it shows later that the session was not cut or rewritten. */
export interface ExportHead {
  runledger: "head";
  /** 2 if the export holds threads. */
  format: 1 | 2;
  /** The session's uid. */
  session: string;
  name: string;
  /** The export withholds every payload. */
  redacted?: true;
  seq: number;
  hash: string;
  /** The session's threads, in the order of the file. */
  threads?: ThreadHead[];
  /** Ed25519, in hex. */
  signature?: string;
}

/** Characters that JSON does not escape, but that terminals interpret or that some readers treat as line breaks. */
const UNSAFE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** The one way to write a record. A reader accepts no other, so that no two parsers can disagree about a line. */
export function lineOf(record: object): string {
  return JSON.stringify(record).replace(UNSAFE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
