import { inspect } from "node:util";
import { isJsonObject, LIMITS, type NewContentPart } from "@runledger/events";

/** A result this long could not be stored even if JSON had to escape none of it. */
const MAX_LENGTH = LIMITS.payloadBytes / 8;

function isParts(value: unknown): value is NewContentPart[] {
  const isPart = (part: unknown): boolean =>
    isJsonObject(part) &&
    ((part.type === "text" && typeof part.text === "string") || ["media", "url", "opaque"].includes(String(part.type)));
  return Array.isArray(value) && value.length > 0 && value.every(isPart);
}

/** What a tool returned, as content: text and parts as they are, and anything else as JSON. */
export function contentOf(value: unknown): string | NewContentPart[] {
  return typeof value === "string" || isParts(value) ? value : asText(value);
}

/** What a tool threw, which need not be an `Error`. */
export function errorText(error: unknown): string {
  return error instanceof Error ? error.message || error.name : asText(error);
}

/** JSON would give `{}` for each of these. */
function spellOut(_key: string, value: unknown): unknown {
  if (value instanceof Error) return String(value);
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

function asText(value: unknown): string {
  if (typeof value === "string") return value;
  try {
    return JSON.stringify(value, spellOut) ?? "";
  } catch {
    return inspect(value, { depth: 8 });
  }
}

/** For output that the ledger refuses. The tool has run, so its outcome must be recorded in some form. */
export function fallbackContent(value: unknown, problem: string): string {
  const text = asText(value);
  return text.length <= MAX_LENGTH
    ? text
    : `${text.slice(0, MAX_LENGTH)}\n[The rest of this output could not be stored: ${problem}]`;
}
