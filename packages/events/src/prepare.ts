import * as z from "zod";
import { sha256 } from "./bytes.ts";
import { type EventType, isEventType, PAYLOADS } from "./catalogue.ts";
import { compressJson } from "./compression.ts";
import { InvalidEventError, quote, RunledgerError } from "./errors.ts";
import type { Header } from "./event.ts";
import { id } from "./fields.ts";
import { newSalt } from "./ids.ts";
import { firstProblem, formatPath, type Problem, STOP_EARLY } from "./json.ts";
import { findNonJson } from "./json-check.ts";
import { LIMITS, overLimit } from "./limits.ts";
import { type Blobs, detachMedia, mediaBytesIn } from "./media.ts";
import { structureOf } from "./structure.ts";

/** A valid event that is serialised, salted and compressed, and lacks only its place in the chain. */
export interface PreparedEvent extends Pick<Header, "actor" | "causedBy" | "digest" | "structure"> {
  type: EventType;
  /** The payload's JSON text. */
  text: string;
  /** The size of that text and of its media. */
  bytes: number;
  salt: Uint8Array;
  compressed: Uint8Array;
  blobs: Blobs;
}

/** Names are hashed as canonical JSON and used as keys by every store, so they must be plain Unicode. */
function nameProblem(value: unknown): string | undefined {
  if (typeof value !== "string" || value === "") return "a string that is not empty is required";
  if (value.length > LIMITS.nameLength)
    return `it has ${value.length} characters, over the limit of ${LIMITS.nameLength}`;
  return value.isWellFormed() && !value.includes("\0") ? undefined : "it may not hold NUL or half a surrogate pair";
}

const newEvent = z.strictObject({
  type: z.string(),
  payload: z.unknown(),
  actor: z.custom<string>((value) => !nameProblem(value), { error: ({ input }) => nameProblem(input) }).optional(),
  causedBy: id.optional(),
});

/** Refuses a session name or idempotency key that a store could not keep exactly. */
export function checkName(what: string, value: unknown): asserts value is string {
  const problem = nameProblem(value);
  if (problem) throw new RunledgerError("invalid_input", `Invalid ${what}: ${problem}.`);
}

/** Validates and serialises an event. `path` names it in errors. */
export function prepareEvent(input: unknown, path: string): PreparedEvent {
  const refuse = (root: string, problem: Problem): InvalidEventError =>
    new InvalidEventError(formatPath(root, problem.path), problem.message);

  const outer = newEvent.safeParse(input);
  if (!outer.success) throw refuse(path, firstProblem(outer.error.issues));
  const { type, actor, causedBy } = outer.data;
  if (!isEventType(type)) {
    throw new InvalidEventError(`${path}.type`, `${quote(type)} is not an event type; use "custom" for your own facts`);
  }

  // Sizes come first, so that nothing too large is copied.
  const mediaBytes = mediaBytesIn(outer.data.payload);
  if (mediaBytes > LIMITS.payloadBytes) throw tooLarge(path);
  const blobs: Blobs = new Map();
  const payload = detachMedia(outer.data.payload, blobs, `${path}.payload`);
  const nonJson = findNonJson(payload ?? null);
  if (nonJson) throw nonJson.tooLarge ? tooLarge(path) : refuse(`${path}.payload`, nonJson);
  const checked = PAYLOADS[type].safeParse(payload, STOP_EARLY);
  if (!checked.success) throw refuse(`${path}.payload`, firstProblem(checked.error.issues));

  // zod's copy has its keys in schema order, so equal payloads give equal text.
  const text = JSON.stringify(checked.data);
  const size = Buffer.byteLength(text);
  const bytes = size + mediaBytes;
  if (bytes > LIMITS.payloadBytes) throw tooLarge(path);
  const salt = newSalt();
  const salted = Buffer.allocUnsafe(salt.length + size);
  salted.write(text, salt.copy(salted));
  const compressed = compressJson(salted.subarray(salt.length));
  const structure = structureOf(type, checked.data);
  return { type, actor, causedBy, text, bytes, salt, digest: sha256(salted), compressed, structure, blobs };
}

function tooLarge(path: string): RunledgerError {
  return overLimit(`${path}.payload`, LIMITS.payloadBytes, "bytes", "Nothing of the batch was stored.");
}
