import { type Json, type JsonObject, setMember } from "@runledger/events";

/** Half a surrogate pair makes a body invalid JSON, and NUL ends a string on some servers. Both become visible. */
export function cleanText(text: string): string {
  const whole = text.isWellFormed()
    ? text
    : text.replace(/\p{Surrogate}/gu, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`);
  return whole.includes("\0") ? whole.replaceAll("\0", "\\u0000") : whole;
}

/** The text as it can be sent, or `undefined` if it is blank. Servers count some control characters as space. */
export function visibleText(text: string | undefined): string | undefined {
  const clean = cleanText(text ?? "");
  return /[^\s\p{Cc}]/u.test(clean) ? clean : undefined;
}

/** A copy with every key and string cleaned. */
export function cleanObject(value: JsonObject): JsonObject {
  return copyObject(value, cleanText);
}

/** An exact copy of data that no repair may touch, or `undefined` if it cannot be sent as it is. */
export function exactCopy(value: JsonObject): JsonObject | undefined {
  let sendable = true;
  const copy = copyObject(value, (text) => {
    sendable &&= text.isWellFormed();
    return text;
  });
  return sendable ? copy : undefined;
}

/** A copy that shares only strings with the original, which `structuredClone` would copy too. */
export function copyObject(value: JsonObject, map: (text: string) => string = (text) => text): JsonObject {
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    const child = value[key];
    if (child !== undefined) setMember(copy, map(key), copyJson(child, map));
  }
  return copy;
}

function copyJson(value: Json, map: (text: string) => string): Json {
  if (typeof value === "string") return map(value);
  if (typeof value !== "object" || value === null) return value;
  return Array.isArray(value) ? value.map((each) => copyJson(each, map)) : copyObject(value, map);
}

/** The sentence that ends a description of something left out. */
export function whereToRead(ref: string | undefined): string {
  return ref === undefined ? "" : ` It can be read at ${ref}`;
}

/** The text, or a notice in its place if it is over `maxLength`. */
export function boundedText(text: string, maxLength = Number.POSITIVE_INFINITY, ref?: string): string {
  if (text.length <= maxLength) return text;
  return `[A text of ${text.length} characters is not shown: it is too long to send.]${whereToRead(ref)}`;
}
