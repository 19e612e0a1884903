// How a request that a caller composed is stored.
import * as z from "zod";
import { repair, seq } from "./fields.ts";
import { count } from "./parts.ts";

/** Ranges of seqs, each `[first, last]` inclusive. */
export const seqRanges = z.array(z.tuple([seq, seq]));
export type SeqRanges = z.infer<typeof seqRanges>;

/**
 * JSON text in which whatever the ledger already stores is replaced by a hole. A hole is the index of a source event's
 * text, or that index with the `[from, to)` of a slice.
 */
export const shape = z.array(z.union([z.string(), count, z.tuple([count, count, count])]));
export type Shape = z.infer<typeof shape>;

/** One part of a caller's request: its tools, its system prompt, or the items that hold one step or message. */
export const piece = z.strictObject({
  /** The body field that this piece is, such as `tools`. Absent for a piece of the history. */
  field: z.string().optional(),
  /** The seqs of the messages that this piece holds. */
  of: z.array(seq),
  /** The events that fill its shape, where they are not those messages. */
  sources: z.array(seq).optional(),
  /** A hash of the piece's JSON text. */
  fingerprint: z.string(),
  shape: shape,
});
export type Piece = z.infer<typeof piece>;

/** What reproduces a caller's request, together with its pieces and the context at its position. */
export const callerRecipe = z.strictObject({
  /** The body without its pieces. Its holes are filled from the request's `params`. */
  frame: shape,
  /** The ledger supplied the history. */
  supplied: z.literal(true).optional(),
  /** The name under which Read was added. */
  readTool: z.string().optional(),
  /** Which cache markers we added: `all` if the caller set none, `last` if an edit had removed the caller's. */
  markers: z.enum(["all", "last"]).optional(),
  repairs: z.array(repair).optional(),
  /** If this is set, no step that the caller lacks was added but these, and so no earlier round of Read. */
  onlySteps: z.array(seq).optional(),
  requestId: z.string().optional(),
});
export type CallerRecipe = z.infer<typeof callerRecipe>;

/** A text's length without white space, and at most 16 bits of its salted hash. */
const mark = z.tuple([count, count]);
export type Mark = z.infer<typeof mark>;

/** Recognises an erased message or prompt if a caller sends it again. It is too short to identify the text. */
export const erasedFingerprint = z.strictObject({
  salt: z.string(),
  /** Absent for a system prompt. */
  role: z.enum(["user", "system", "assistant", "tool"]).optional(),
  parts: z.array(mark),
  tools: z.array(mark).optional(),
});
export type ErasedFingerprint = z.infer<typeof erasedFingerprint>;

/** A request that was forwarded untouched, because it could not be fitted. */
export const unfitted = z.strictObject({ reason: z.string(), body: z.string(), requestId: z.string().optional() });
