// How a request that a caller composed is stored.
import * as z from "zod";
import { repair, seq } from "./fields.ts";
import { count } from "./parts.ts";

/** The seqs from one to another, both included. */
export const seqRanges = z.array(z.tuple([seq, seq]));
export type SeqRanges = z.infer<typeof seqRanges>;

/**
 * JSON text with holes where it repeats what its sources hold. A hole is the number of one of their texts, or that
 * number with the `[from, to)` of a slice.
 */
export const shape = z.array(z.union([z.string(), count, z.tuple([count, count, count])]));
export type Shape = z.infer<typeof shape>;

/** One part of a caller's request: its tools, its system prompt, or the items that hold one step or message. */
export const piece = z.strictObject({
  /** The field of the body that it is, unless it is part of the history. */
  field: z.string().optional(),
  /** The messages of the conversation that it holds. */
  of: z.array(seq),
  /** The events that fill its shape, where they are not those messages. */
  sources: z.array(seq).optional(),
  /** Of its JSON text. */
  fingerprint: z.string(),
  shape: shape,
});
export type Piece = z.infer<typeof piece>;

/** With the caller's pieces and the context at its position, this is all that decides a caller's request. */
export const callerRecipe = z.strictObject({
  /** The body without its pieces. Its source is the request's `params`. */
  frame: shape,
  /** The ledger supplied the history. */
  supplied: z.literal(true).optional(),
  /** The name under which Read was added. */
  readTool: z.string().optional(),
  /** Cache markers were added: `all` as the caller set none, or the `last` as an edit had removed its own. */
  markers: z.enum(["all", "last"]).optional(),
  repairs: z.array(repair).optional(),
  requestId: z.string().optional(),
});
export type CallerRecipe = z.infer<typeof callerRecipe>;

/** A text's length without white space, and at most 16 bits of its salted hash. */
const mark = z.tuple([count, count]);
export type Mark = z.infer<typeof mark>;

/** What recognises an erased message or prompt in a caller's request. Very many other texts give the same. */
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
